/* What every file of the stand-in uses. One lock guards all of its state: the functions declared in
 * these headers need it held, unless they say otherwise. */
#ifndef FAKE_CORE_H
#define FAKE_CORE_H

#include <pthread.h>

#include "driver/newer.h"
#include "fake_cuda.h"

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

#define TRY(call)                                                                                  \
    do {                                                                                           \
        const CUresult tried = (call);                                                             \
        if (tried != CUDA_SUCCESS)                                                                 \
            return tried;                                                                          \
    } while (0)

#define REQUIRE(condition, error)                                                                  \
    do {                                                                                           \
        if (!(condition))                                                                          \
            return (error);                                                                        \
    } while (0)

#define VALID(condition) REQUIRE(condition, CUDA_ERROR_INVALID_VALUE)
#define FOUND(object) REQUIRE(object, CUDA_ERROR_INVALID_HANDLE)

/* ---- entry.c ---- */

extern pthread_mutex_t driver_lock;

struct entry;
/* These two take the lock, whatever they return. */
CUresult enter_call(const struct entry **cached, const char *symbol);
CUresult enter_control(void);
void leave(const CUresult *entered);

/* Starts an entry point: holds the lock until it returns, and checks what its row asks for. */
#define ENTER()                                                                                    \
    static const struct entry *own_entry;                                                          \
    [[gnu::cleanup(leave)]] const CUresult entered = enter_call(&own_entry, __func__);             \
    TRY(entered)
/* The same for a function that is no entry point. */
#define LOCKED() [[gnu::cleanup(leave), maybe_unused]] const CUresult entered = enter_control()

/* The entry point that this thread is in, or NULL. */
const char *current_call(void);
CUresult injected_failure(void);

/* ---- failure.c ---- */

void order_failure(fake_failure failure);
CUresult failure_for(const char *call, bool is_clean_up);

/* ---- violation.c ---- */

[[gnu::format(printf, 1, 2)]] void record_violation(const char *format, ...);
#define violation(error, ...) (record_violation(__VA_ARGS__), (error))
/* For a test that sets the stand-in up wrongly, and for a machine with no memory left. */
[[gnu::format(printf, 1, 2)]] [[noreturn]] void give_up(const char *format, ...);

/* ---- settings.c ---- */

struct settings {
    int driver;
    size_t device_count;
    smlane_device devices[FAKE_MAX_DEVICES];
};

extern struct settings settings;
void read_environment_once(void);

/* ---- object.c ---- */

/* The first member of whatever has a handle. A handle is a number that is never used again, so one
 * that is stale or made up is caught without being followed. */
struct object {
    struct object *next, *previous;
    fake_kind kind;
    void *handle;
};

#define FOR_EACH(kind, each)                                                                       \
    for ((each) = newest_object(kind); (each); (each) = (void *)(each)->object.next)

/* The body may destroy `each`. */
#define FOR_EACH_SAFELY(kind, each)                                                                \
    for (struct object *after_ = newest_object(kind);                                              \
         ((each) = (void *)after_) && (after_ = after_->next, true);)

void *zeroed(size_t bytes);
/* Makes room for one more than `count` items. */
void *grown(void *items, size_t count, size_t item_bytes);
uint64_t unique_number(void);

void *create_object(fake_kind kind, size_t bytes);
/* Ends the handle and leaves the memory to the caller. */
void retire_object(struct object *object);
void destroy_object(struct object *object);
void swap_handles(struct object *one, struct object *other);
/* Both return NULL for a bad handle, which for the second is a violation. */
void *peek_object(fake_kind kind, const void *handle);
void *find_object(fake_kind kind, const void *handle);
void *newest_object(fake_kind kind);

#if CUDA_VERSION < 13010
typedef sml_group_params CU_DEV_SM_RESOURCE_GROUP_PARAMS;
typedef sml_split_fn PFN_cuDevSmResourceSplit_v13010;
CUresult cuDevSmResourceSplit(CUdevResource *result, unsigned count, const CUdevResource *input,
                              CUdevResource *remainder, unsigned flags,
                              CU_DEV_SM_RESOURCE_GROUP_PARAMS *params);
#endif

#endif
