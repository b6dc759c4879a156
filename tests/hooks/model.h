/* The order that CUDA promises, and kernels that show the order that there is: each one stays until
 * the test releases it. So at rest, just those run whose predecessors have all been released. */
#ifndef HOOKS_MODEL_H
#define HOOKS_MODEL_H

#include "program.h"

enum { MAX_KERNELS = 64 };
typedef uint64_t kernel_set; /* a bit for each */

typedef enum stream_kind { LEGACY, BLOCKING, NON_BLOCKING } stream_kind;

typedef struct model_stream {
    stream_kind kind;
    kernel_set behind; /* what its latest action comes after, or is */
} model_stream;

/* Starts again. The kernels of the last program must have ended. */
void reset_model(void);
model_stream *legacy_stream(void);
/* What the stream's next action will come after. */
kernel_set next_behind(const model_stream *stream);
/* An action in the stream, which also comes after `awaited`. */
void act_in(model_stream *stream, kernel_set awaited);

/* Takes the address of a kernel's gate for its parameter. */
CUfunction gate_kernel(void);
unsigned kernels_made(void);
void *make_gate(void);
void launch_in(model_stream *stream, const void *given_gate);
kernel_set unreleased_kernels(void);
kernel_set running_kernels(void);
void release_kernel(unsigned index);

/* Lets the driver come to rest, and fails unless the right kernels run. */
void check_order(void);

/* Adds a line to the listing of the program, which a failure prints. */
[[gnu::format(printf, 1, 2)]] void list_step(const char *format, ...);
[[noreturn]] void fail_program(const char *what, kernel_set kernels);

#endif
