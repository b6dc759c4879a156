#include "start.h"

#include "lanes.h"
#include "real.h"
#include "setting.h"
#include "sharing.h"
#include "stop.h"

atomic_bool run_started;
static thread_local bool is_starting; /* a profiler may call the hooks from inside the driver */

static void start(void) {
    run_must(real_start());
    run_must(setting_parse(setting_text()));
    lanes_start();
    sharing_start();
    run_started = true;
}

static bool start_once(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (!setting_text() || is_starting)
        return false;
    is_starting = true;
    pthread_once(&once, start);
    is_starting = false;
    return true;
}

bool run_start_if_driver_has(void) {
    int any;
    const call question = {&hooks[HOOK_cuDeviceGetAttribute],
                           {{.pointer = &any}, {CU_DEVICE_ATTRIBUTE_WARP_SIZE}}};
    return !is_starting && forward(&question) == CUDA_SUCCESS && start_once();
}

CUresult on_init(call *self) {
    const bool was_starting = is_starting;
    is_starting = true;
    const CUresult result = forward(self);
    is_starting = was_starting;
    if (result == CUDA_SUCCESS)
        (void)start_once();
    return result;
}

/* The driver calls this as it starts, even if the program found it some other way. */
RUN_EXPORT int InitializeInjection(void);
int InitializeInjection(void) {
    if (setting_text() && !real_is_known())
        run_stop(RUN_FAILED,
                 "it reaches CUDA past smlane's hooks, so it would run outside its lane. That "
                 "happens where LD_PRELOAD is dropped, and with dlvsym(), dlmopen() and "
                 "RTLD_DEEPBIND");
    return 1;
}
