#include "streams.h"

#include "lanes.h"

CUresult redirect_at(call *self, unsigned place, route *to) {
    RUN_TRY(route_find(self->at[place].pointer, self->hook->per_thread, to));
    self->at[place].pointer = to->stream;
    return CUDA_SUCCESS;
}

CUresult redirect_config(call *self, CUlaunchConfig *copy, route *to) {
    const CUlaunchConfig *given = detail_of(self)->pointer;
    if (!given)
        return CUDA_ERROR_INVALID_VALUE;
    RUN_TRY(route_find(given->hStream, self->hook->per_thread, to));
    *copy = *given;
    copy->hStream = to->stream;
    detail_of(self)->pointer = copy;
    return CUDA_SUCCESS;
}

CUresult submit(const call *self, const route *to) {
    RUN_TRY(route_begin(to));
    RUN_TRY(forward(self));
    route_end(to);
    return CUDA_SUCCESS;
}

CUresult on_work(call *self) {
    route to;
    RUN_TRY(redirect_at(self, self->hook->detail, &to));
    return submit(self, &to);
}

CUresult on_stream_use(call *self) {
    route to;
    RUN_TRY(redirect_at(self, 0, &to));
    return forward(self);
}

CUresult on_stream_pair(call *self) {
    route from;
    RUN_TRY(redirect_at(self, 1, &from));
    return on_stream_use(self);
}

CUresult on_stream_create(call *self) {
    CUstream *stream = self->at[0].pointer;
    const unsigned flags = self->at[1].flags;
    run_lane *lane = lane_of_context(nullptr);
    if (!lane)
        return forward(self);
    if (!stream || flags > CU_STREAM_NON_BLOCKING)
        return CUDA_ERROR_INVALID_VALUE;
    return order_add_stream(&lane->order, flags == CU_STREAM_DEFAULT, self->at[2].number, stream);
}

CUresult on_stream_destroy(call *self) {
    order_drop_stream(self->at[0].pointer);
    return forward(self);
}

CUresult on_stream_query(call *self) {
    route to;
    RUN_TRY(redirect_at(self, 0, &to));
    RUN_TRY(route_query(&to));
    return forward(self);
}

CUresult on_stream_flags(call *self) {
    route to;
    RUN_TRY(redirect_at(self, 0, &to));
    RUN_TRY(forward(self));
    if (to.order)
        *(unsigned *)self->at[1].pointer = CU_STREAM_DEFAULT;
    return CUDA_SUCCESS;
}

/* The lane's green context is kept from the program, which could make it current on two threads.
 * Default streams answer for the current context by themselves. */
CUresult on_stream_context(call *self) {
    RUN_TRY(forward(self));
    const run_lane *lane = lane_of_stream(self->at[0].pointer);
    if (lane)
        *(CUcontext *)self->at[1].pointer = lane->primary;
    return CUDA_SUCCESS;
}

CUresult on_stream_green_context(call *self) {
    CUgreenCtx *green = detail_of(self)->pointer;
    RUN_TRY(forward(self));
    if (green && lane_of_green(*green))
        *green = nullptr;
    return CUDA_SUCCESS;
}
