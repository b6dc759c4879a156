/* Preloaded into `smlane check`, this gives the stand-in driver twins of cli/check/kernels.cu.
 * TWINS_DEFECT makes the card misbehave: overlap, serial, starve or fault. */
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "check/kernels.h"
#include "fake_cuda.h"

constexpr uint64_t STARVE_NS = 600 * SML_MS;
enum { MEET_BLOCKS_PER_SM = 2, FIRST_SHARED_SM = 130 };

static atomic_bool neighbour_started, starved;

static bool has_defect(const char *name) {
    const char *defect = getenv("TWINS_DEFECT");
    return defect && strcmp(defect, name) == 0;
}

static void reply(void **arguments) {
    if (neighbour_started && has_defect("starve") && !atomic_exchange(&starved, true))
        sml_sleep(STARVE_NS);
    __atomic_store_n(*(uint32_t **)arguments[0], *(uint32_t *)arguments[1], __ATOMIC_RELEASE);
}

static void burn(void **arguments) {
    neighbour_started = true;
    if (has_defect("fault"))
        fake_trap();
    sml_sleep(*(uint32_t *)arguments[0]);
}

static void attend(void **arguments) {
    _Atomic uint32_t *arrived = *(_Atomic uint32_t **)arguments[0];
    const uint64_t give_up_at = sml_now() + *(uint32_t *)arguments[2];
    unsigned ids[FAKE_MAX_SMS];
    if (atomic_fetch_add(arrived, fake_sm_ids(ids) * MEET_BLOCKS_PER_SM) & CHECK_MEETING_OVER)
        **(uint32_t **)arguments[3] = 1;
    for (; *arrived < *(uint32_t *)arguments[1]; fake_pause())
        if (sml_now() > give_up_at)
            *arrived |= CHECK_MEETING_OVER;
}

static void meet_in_turn(void **arguments) {
    static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&turn);
    attend(arguments);
    pthread_mutex_unlock(&turn);
}

/* A check never reads what it copies, and a CPU would take too long over it. */
static void copy(void **arguments) {
    (void)arguments;
    fake_pause();
}

static void probe_two_more(void **arguments) {
    unsigned ids[FAKE_MAX_SMS + 2] = {FIRST_SHARED_SM, FIRST_SHARED_SM + 1};
    for (size_t count = fake_sm_ids(ids + 2) + 2; count--;)
        (*(uint32_t **)arguments[0])[ids[count]] = *(uint32_t *)arguments[1];
}

#define TWIN(label, function, ...)                                                                 \
    fake_add_kernel(                                                                               \
        &(fake_kernel){.name = (label), .run = (function), .parameter_bytes = {__VA_ARGS__}})

[[gnu::constructor]] static void add_twins(void) {
    TWIN("check_reply", reply, 8, 4);
    TWIN("check_burn", burn, 4);
    TWIN("check_meet", has_defect("serial") ? meet_in_turn : attend, 8, 4, 4, 8);
    TWIN("sml_copy", copy, 8, 8, 8);
    if (has_defect("overlap"))
        TWIN("sml_probe", probe_two_more, 8, 4, 4);
}
