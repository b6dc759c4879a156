/* Steps: pieces that a program submits itself. */
#include <errno.h>

#include "lend/lend.h"

static CUstream begin_plainly(smlane_lane *lane) {
    sml_yield_to_resize(&lane->holds_steps_back);
    sml_lane_stay(lane);
    sml_thread_stays++;
    lane->open_steps++;
    (void)sml_lane_let_go(lane, SMLANE_OK);
    sml_request_begin(lane);
    return sml_main_stream(lane);
}

static smlane_status begin(sml_borrower *borrower, unsigned flags, CUstream *stream) {
    SML_TRY(sml_turn_begin(borrower));
    borrower->step_keeps_width = flags & SMLANE_KEEP_WIDTH;
    const smlane_status status = sml_piece_begin(
        borrower, borrower->step_keeps_width ? nullptr : &borrower->step_lengths, stream);
    if (status)
        return sml_turn_end(borrower, status);
    borrower->lane->step_channel = borrower->widths[borrower->width].channel;
    return SMLANE_OK;
}

smlane_status smlane_step_begin(smlane_lane *lane, unsigned flags, CUstream *stream) {
    sml_scope scope;
    SML_NEED(lane);
    SML_NEED(stream);
    if (flags & ~(unsigned)SMLANE_KEEP_WIDTH)
        return sml_fail(SMLANE_BAD_ARGUMENT, "`flags` is 0 or SMLANE_KEEP_WIDTH, not %u", flags);
    if (!lane->borrower) {
        SML_TRY(sml_refuse_fork());
        *stream = begin_plainly(lane);
        return SMLANE_OK;
    }
    SML_TRY(sml_device_enter(lane->gpu->device, &scope));
    return sml_scope_leave(&scope, begin(lane->borrower, flags, stream));
}

static smlane_status refuse_end(const smlane_lane *lane) {
    return sml_fail(SMLANE_BAD_ARGUMENT,
                    "this thread is in no step of lane \"%s\": call smlane_step_begin()",
                    lane->grant->name);
}

static smlane_status end_plainly(smlane_lane *lane) {
    unsigned open = lane->open_steps;
    while (open && !atomic_compare_exchange_weak(&lane->open_steps, &open, open - 1)) {
    }
    if (!open)
        return refuse_end(lane);
    sml_thread_stays -= sml_thread_stays > 0;
    lane->ended_steps++;
    sml_request_end(lane);
    return SMLANE_OK;
}

static smlane_status end(sml_borrower *borrower) {
    /* Unlike a try, this tells who has the turn, and it does not wait either. */
    const int taken = pthread_mutex_timedlock(&borrower->turn, &(struct timespec){0});
    if (taken == 0)
        pthread_mutex_unlock(&borrower->turn);
    if (taken != EDEADLK)
        return refuse_end(borrower->lane);
    borrower->lane->step_channel = nullptr;
    return sml_turn_end(
        borrower,
        sml_piece_end(borrower, borrower->step_keeps_width ? nullptr : &borrower->step_lengths));
}

smlane_status smlane_step_end(smlane_lane *lane) {
    sml_scope scope;
    SML_NEED(lane);
    if (!lane->borrower)
        return end_plainly(lane);
    SML_TRY(sml_device_enter(lane->gpu->device, &scope));
    return sml_scope_leave(&scope, end(lane->borrower));
}
