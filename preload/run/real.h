/* What lies behind the hooks. */
#ifndef RUN_REAL_H
#define RUN_REAL_H

#include "hook.h"

#define RUN_EXPORT [[gnu::visibility("default")]]

typedef void *dlsym_function(void *library, const char *name);
dlsym_function *real_dlsym(void);
void *real_libc(const char *name);
/* The same, kept in a variable `next_NAME` of type `void *_Atomic`. */
#define REAL_NEXT(name) real_libc_once(&next_##name, #name)
void *real_libc_once(void *_Atomic *found, const char *name);

/* The driver's library, or NULL if the program has not loaded it. */
void *real_driver_if_loaded(void);
/* Loads the driver if it must. NULL if that lacks the function. */
void *real_function(const hook *hooked);
/* Whether any hook has been called or handed out. */
bool real_is_known(void);

/* What the handlers need beyond `sml_cu`. */
#define RUN_DRIVER_CALLS(X)                                                                        \
    X(CtxGetCurrent, 4000)                                                                         \
    X(CtxGetFlags, 7000)                                                                           \
    X(CtxRecordEvent, 12050)                                                                       \
    X(CtxSynchronize, 13000)                                                                       \
    X(DevicePrimaryCtxSetFlags, 11000)                                                             \
    X(StreamGetCtx, 12050)                                                                         \
    X(FuncGetModule, 11000)                                                                        \
    X(ModuleGetGlobal, 3020)                                                                       \
    X(LibraryGetGlobal, 12000)

#define RUN_DRIVER_FIELD(name, version) PFN_cu##name##_v##version name;
typedef struct run_driver {
    RUN_DRIVER_CALLS(RUN_DRIVER_FIELD)
} run_driver;
#undef RUN_DRIVER_FIELD

extern run_driver run_cu;
/* Fills both tables. */
smlane_status real_start(void);

#endif
