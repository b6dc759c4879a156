/* A job is a binding and a trigger. smlane_device.h has the GPU's half of the trigger. */
#ifndef SML_JOB_H
#define SML_JOB_H

#include <stdatomic.h>

#include "graph/binding.h"
#include "lane/nvtx.h"
#include "lend/lend.h"

/* Kept for the next job, since freeing either part would wait for the whole device. */
typedef struct sml_job_memory {
    struct sml_job_memory *next;
    sml_history history; /* these two are here since a mark may outlast its job */
    sml_stopwatch stopwatches[SMLANE_MAX_PENDING];
    smlane_wire_state *state;
    struct sml_job_page {
        smlane_wire_mailbox mailbox;
        smlane_port port;
    } *page;
} sml_job_memory;

typedef enum sml_job_stage { SML_JOB_EMPTY, SML_JOB_RECORDING, SML_JOB_READY } sml_job_stage;

struct smlane_job {
    smlane_lane *lane;
    smlane_job_options options;
    smlane_port port;
    sml_job_stage stage;
    pthread_t recorder;
    bool armed; /* set under the lane's lock, as it takes a stream of the budget */
    bool uses_main_stream;
    unsigned poller_room;
    _Atomic uint64_t fired, known_finished, launched_fires;
    _Atomic uint32_t shift_at_last_fire;
    atomic_bool collecting[SMLANE_MAX_PENDING]; /* slots whose reply a call has yet to read */

    pthread_mutex_t launch_lock; /* keeps shifts in the order of their numbers */
    CUstream own_stream;         /* records the work, and then carries the shifts */
    sml_partition *partition;    /* that stream's */
    sml_binding launched;        /* what the host launches */
    sml_binding repeated;        /* its copy, which the GPU launches after each fire */
    sml_binding nested;          /* what their gates launch, if anything */
    sml_course *course;          /* in a lane that borrows */
    sml_job_memory *memory;
    smlane_job *next;
    char why_unarmed[SML_ERROR_BYTES / 2];
    char label[SML_LABEL_BYTES]; /* for profilers */

    sml_chore chore;
    uint64_t period_ns;
};

/* job.c: gives the job a stream where its lane is now, which a resize may have changed. */
smlane_status sml_job_seat(smlane_job *job);

/* memory.c */
smlane_status sml_job_memory_take(smlane_gpu *gpu, sml_job_memory **memory);
void sml_job_memory_give_back(smlane_gpu *gpu, sml_job_memory *memory);

/* Destroying a graph that the device can launch waits for the whole device, and holds up every
 * launch meanwhile. So such bindings are put by, until the layout closes or too many are. */
void sml_job_unbind(smlane_job *job);
void sml_job_clear_retired(smlane_gpu *gpu);

/* arm.c: makes the job ready, in the fastest form that its work allows. Takes `work` over. */
smlane_status sml_job_prepare(smlane_job *job, CUgraph work);
void sml_job_release_room(smlane_job *job);

/* graphs.c: each form fills the job's bindings around a graph. The partition is entered. */
smlane_status sml_job_bind_inline(smlane_job *job, CUgraph work);
smlane_status sml_job_bind_nested(smlane_job *job, CUgraph work);
smlane_status sml_job_bind_resident(smlane_job *job, CUgraph work);
/* Takes `work` over, since a graph that could not be armed may not be copied either. */
smlane_status sml_job_bind_plain(smlane_job *job, CUgraph work);

/* shift.c */
/* From now on, the keeper queues the next shift before the last runs out. */
smlane_status sml_shift_keep(smlane_job *job);
/* The first shift that may take the next request. */
uint32_t sml_shift_for_fire(smlane_job *job);
/* After a ring: launches a shift unless one is sure to see it. */
smlane_status sml_shift_ensure(smlane_job *job, bool *launched);
/* Launches a shift that starts after the lane's work so far. The lane is entered. */
smlane_status sml_shift_behind_lane(smlane_job *job, uint32_t *number);
/* Asks all shifts to end once they have served what was rung. */
void sml_shift_dismiss(smlane_job *job);

/* fire.c: tickets stay good after the job is destroyed. */
sml_ticket sml_job_ticket(const smlane_job *job, smlane_ticket fire);
sml_ticket sml_job_latest(const smlane_job *job);
/* Until all that the latest fire writes to the mailbox has arrived, which is in any order. */
smlane_status sml_job_await_last_words(smlane_job *job);
smlane_status sml_job_check_ticket(const smlane_job *job, smlane_ticket fire);
/* NULL if there is no such fire, or a later one has its slot. */
sml_stopwatch *sml_job_stopwatch(const smlane_job *job, smlane_ticket fire);

#endif
