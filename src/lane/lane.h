#ifndef SML_LANE_H
#define SML_LANE_H

#include "graph/binding.h"
#include "lane/channel.h"
#include "memory/traits.h"
#include "plan/plan.h"
#include "wait/tally.h"
#include "wait/watch.h"

#define SML_GAVE_A_STREAM "it has given out a stream: give it work in steps instead"

enum { SML_MOST_RETIRED = 256 };

/* A partition that a lane has been resized to, with its main channel there. */
typedef struct sml_seat {
    struct sml_seat *next;
    sml_partition *partition;
    sml_channel *channel;
} sml_seat;

struct smlane_lane {
    smlane_gpu *gpu;
    const smlane_grant *grant;
    sml_partition *partition;
    struct sml_lender *lender; /* these two are NULL where it does not */
    struct sml_borrower *borrower;
    pthread_rwlock_t staying; /* a resize writes; taken before any other lock */
    const char *_Atomic pinned_by;
    atomic_uint open_steps, ended_steps; /* these three are for a lane that does not borrow */
    atomic_bool holds_steps_back;        /* for a resize */
    atomic_bool holds_calls_back;        /* likewise */
    sml_channel *_Atomic step_channel;   /* a borrower's, during its step */
    sml_history history;
    sml_tally tally;
    pthread_mutex_t pool_lock;
    struct sml_pool *pool;
    pthread_mutex_t lock; /* guards all below; a counted channel stays, and needs none to be read */
    sml_channel *_Atomic channels[SMLANE_MAX_STREAMS];
    atomic_uint channel_count;
    sml_channel *capture_channels; /* a list */
    sml_seat *other_seats;
    CUstream default_proxy;
    _Atomic uint64_t proxy_waits, proxy_waits_done; /* given to it, and seen to be over */
    unsigned armed_jobs;  /* each keeps a stream busy, so it counts against the budget */
    unsigned poller_room; /* what their pollers take of the SMs */
    unsigned next_reused;
    bool follows_others; /* so a new stream must start behind the main one, which has that order */
    smlane_job *jobs;
    smlane_graph *graphs;
    sml_traits traits;
};

struct smlane_gpu {
    sml_device *device;
    smlane_plan *plan;
    int claim;
    bool adopted;
    pthread_mutex_t resize_lock;
    sml_shared_traits traits;
    pthread_mutex_t job_memory_lock; /* guards the retired bindings too */
    sml_binding retired[SML_MOST_RETIRED];
    size_t retired_count;
    smlane_grant whole_grant;
    smlane_lane lanes[]; /* the plan's, then the whole device */
};

smlane_status sml_lane_start(smlane_lane *lane, smlane_gpu *gpu, const smlane_grant *grant,
                             sml_partition *partition);
/* Waits for the lane's work and gives back what it holds. Safe on a lane that did not start. */
smlane_status sml_lane_stop(smlane_lane *lane);
/* The same for one channel. Returns its own failure, or else `status`. */
smlane_status sml_lane_retire(const smlane_lane *lane, sml_partition *partition,
                              sml_channel *channel, smlane_status status);

/* Takes the lane's lock and enters the primary context: what submitting to its channels needs. */
smlane_status sml_lane_enter(smlane_lane *lane, sml_scope *scope);
smlane_status sml_lane_leave(smlane_lane *lane, sml_scope *scope, smlane_status status);

/* Later work in each of the lane's streams but `stream` waits for earlier work in `stream`, and the
 * other way round. The lane is entered. */
smlane_status sml_lane_follow(smlane_lane *lane, CUstream stream);
smlane_status sml_lane_precede(smlane_lane *lane, CUstream stream);
/* The same, for a stream that is a channel's. */
smlane_status sml_lane_precede_channel(smlane_lane *lane, sml_channel *later);

/* Whether the default stream is done waiting for the lane. Needs a scope. */
smlane_status sml_lane_proxy_is_idle(smlane_lane *lane, bool *idle);

/* Refuses a lane with a stream that is being captured. The lane is entered. */
smlane_status sml_lane_check_live(const smlane_lane *lane);
/* A stream that is being captured counts as busy. Needs a scope. */
smlane_status sml_lane_is_idle(const smlane_lane *lane, bool *idle);

/* A spare or new channel, with the lane's traits. The lane is entered. */
smlane_status sml_lane_take_channel(smlane_lane *lane, sml_channel **channel);
/* The channel of one of the lane's streams or its open step, where NULL is the main one; or else
 * NULL. */
sml_channel *sml_lane_channel_of(const smlane_lane *lane, CUstream stream);
/* The same, with an error for any other stream. */
smlane_status sml_lane_find_channel(const smlane_lane *lane, CUstream stream,
                                    sml_channel **channel);
/* The same, if it is not being captured. Needs a scope. */
smlane_status sml_lane_find_live_channel(const smlane_lane *lane, CUstream stream,
                                         sml_channel **channel);

/* Accepts a stream of the lane, NULL for its main one, or any that is being captured, whose work
 * moves into a lane when it is bound. Needs a scope. */
smlane_status sml_lane_stream_for(const smlane_lane *lane, CUstream *stream, bool *capturing);

/* probe.c: smlane_probe(), with blocks enough for so many SMs. */
smlane_status sml_lane_probe(smlane_lane *lane, unsigned sms, unsigned *ids, size_t capacity,
                             size_t *count, uint64_t timeout_ns);

/* seat.c: no resize happens between the first two calls. */
void sml_lane_stay(smlane_lane *lane);
smlane_status sml_lane_let_go(smlane_lane *lane, smlane_status status);
/* The calls and steps that this thread is in, and that a resize waits for. */
extern thread_local unsigned sml_thread_stays;
void sml_yield_to_resize(const atomic_bool *holds_back);
/* The program now holds something that runs on the lane's present SMs for good. */
void sml_lane_pin(const smlane_lane *lane, const char *reason);
/* Both need the lane entered. After a move, the seat is the one that was left. */
smlane_status sml_lane_seat(smlane_lane *lane, sml_partition *partition, sml_seat **seat);
void sml_lane_move(smlane_lane *lane, sml_seat *seat);
/* Gives a grant the clusters that its partition runs, unless they are smaller than it needs. */
smlane_status sml_grant_measured(smlane_grant *grant, const sml_partition *partition);

static inline CUstream sml_main_stream(const smlane_lane *lane) {
    return lane->channels[0]->stream;
}

static inline bool sml_lane_has_free_stream(const smlane_lane *lane) {
    return lane->channel_count + lane->armed_jobs < lane->grant->streams;
}

#endif
