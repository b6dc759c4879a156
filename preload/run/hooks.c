/* The exported hooks, generated from the table. */
#include "hook.h"
#include "real.h"
#include "sharing.h"
#include "start.h"

#define LIST_1(each) each(0)
#define LIST_2(each) LIST_1(each), each(1)
#define LIST_3(each) LIST_2(each), each(2)
#define LIST_4(each) LIST_3(each), each(3)
#define LIST_5(each) LIST_4(each), each(4)
#define LIST_6(each) LIST_5(each), each(5)
#define LIST_7(each) LIST_6(each), each(6)
#define LIST_8(each) LIST_7(each), each(7)
#define LIST_9(each) LIST_8(each), each(8)
#define LIST_10(each) LIST_9(each), each(9)
#define LIST_11(each) LIST_10(each), each(10)
#define LIST_0(each) each##_NONE
#define PARAMETER(index) argument a##index
#define PARAMETER_NONE void
#define VALUE(index) a##index
#define VALUE_NONE {0}
#define GIVEN(index) self->at[index]

typedef CUresult any_function(LIST_11(PARAMETER));

/* A function that takes fewer arguments overlooks the rest. */
CUresult forward(const call *self) {
    any_function *function = (any_function *)real_function(self->hook);
    return function ? function(LIST_11(GIVEN)) : CUDA_ERROR_NOT_FOUND;
}

static CUresult dispatch(call *self) {
    handler *handle = self->hook->handle;
    if (atomic_load_explicit(&sharing_is_ending, memory_order_relaxed))
        return sharing_refuse_call();
    if (run_has_started() || handle == on_init || handle == on_lookup)
        return handle(self);
    return forward(self);
}

/* The label names the symbol, since cuda.h declares that name with its real types. */
#define DEFINE(function, id, name, arguments)                                                      \
    RUN_EXPORT CUresult function(LIST_##arguments(PARAMETER)) __asm__(name);                       \
    CUresult function(LIST_##arguments(PARAMETER)) {                                               \
        return dispatch(&(call){&hooks[id], {LIST_##arguments(VALUE)}});                           \
    }
#define ONE_HOOK(symbol, arguments, ...) DEFINE(hook_##symbol, HOOK_##symbol, #symbol, arguments)
#define TWO_HOOKS(symbol, suffix, arguments, ...)                                                  \
    DEFINE(hook_##symbol, HOOK_##symbol, #symbol, arguments)                                       \
    DEFINE(hook_##symbol##suffix, HOOK_##symbol##suffix, #symbol #suffix, arguments)
RUN_HOOKS(ONE_HOOK, TWO_HOOKS)

#define ONE_ROW(symbol, arguments, handle, detail)                                                 \
    {#symbol, (void *)hook_##symbol, handle, arguments, detail, false},
#define TWO_ROWS(symbol, suffix, arguments, handle, detail)                                        \
    {#symbol, (void *)hook_##symbol, handle, arguments, detail, false},                            \
        {#symbol #suffix, (void *)hook_##symbol##suffix, handle, arguments, detail, true},
const hook hooks[HOOK_COUNT] = {RUN_HOOKS(ONE_ROW, TWO_ROWS)};
