#include "lane/keeper.h"

#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/error.h"

/* No keeper may be inside the driver while the driver's own exit handlers run. */
static pthread_rwlock_t launching = PTHREAD_RWLOCK_INITIALIZER;
static atomic_bool exiting;
static pid_t owner;

static void stop_launching(void) {
    if (getpid() != owner) /* a forked child has no keepers, but may have inherited their lock */
        return;
    exiting = true;
    pthread_rwlock_wrlock(&launching);
    pthread_rwlock_unlock(&launching);
}

static void watch_exit(void) {
    owner = getpid();
    (void)atexit(stop_launching);
}

/* Returns when the next is due. */
static uint64_t do_chores(sml_keeper *keeper) {
    const uint64_t now = sml_now();
    uint64_t next = SML_NEVER;
    pthread_rwlock_rdlock(&launching);
    for (sml_chore *chore = keeper->chores; chore && !exiting; chore = chore->next) {
        if (chore->due <= now)
            chore->due = chore->run(chore->argument, now);
        next = sml_earlier(next, chore->due);
    }
    pthread_rwlock_unlock(&launching);
    return next;
}

static void *keep(void *argument) {
    sml_keeper *keeper = argument;
    (void)pthread_setname_np(pthread_self(), "smlane-keeper");
    (void)prctl(PR_SET_TIMERSLACK, 1UL);
    pthread_mutex_lock(&keeper->lock);
    while (keeper->running) {
        const struct timespec next = sml_timespec(do_chores(keeper));
        (void)pthread_cond_clockwait(&keeper->changed, &keeper->lock, CLOCK_MONOTONIC, &next);
    }
    pthread_mutex_unlock(&keeper->lock);
    return nullptr;
}

static smlane_status start(sml_keeper *keeper) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    sigset_t all;
    sigset_t callers;
    (void)pthread_once(&once, watch_exit);
    (void)sigfillset(&all); /* the program's signals belong to its own threads */
    (void)pthread_sigmask(SIG_SETMASK, &all, &callers);
    const int error = pthread_create(&keeper->thread, nullptr, keep, keeper);
    (void)pthread_sigmask(SIG_SETMASK, &callers, nullptr);
    if (error)
        return sml_fail(SMLANE_NO_RESOURCES, "cannot start the thread for jobs and descriptors: %s",
                        strerror(error));
    keeper->running = true;
    return SMLANE_OK;
}

smlane_status sml_keeper_add(sml_keeper *keeper, sml_chore *chore) {
    pthread_mutex_lock(&keeper->lock);
    const smlane_status status = keeper->running ? SMLANE_OK : start(keeper);
    if (!status) {
        chore->next = keeper->chores;
        keeper->chores = chore;
        pthread_cond_signal(&keeper->changed);
    }
    pthread_mutex_unlock(&keeper->lock);
    return status;
}

void sml_keeper_remove(sml_keeper *keeper, sml_chore *chore) {
    pthread_mutex_lock(&keeper->lock);
    sml_chore **link = &keeper->chores;
    while (*link && *link != chore)
        link = &(*link)->next;
    if (*link)
        *link = chore->next;
    pthread_mutex_unlock(&keeper->lock);
}

void sml_keeper_stop(sml_keeper *keeper) {
    pthread_mutex_lock(&keeper->lock);
    const bool was_running = keeper->running;
    keeper->running = false;
    for (; keeper->chores; keeper->chores = keeper->chores->next)
        if (keeper->chores->due != SML_NEVER)
            (void)keeper->chores->run(keeper->chores->argument, SML_CLOSING);
    pthread_cond_signal(&keeper->changed);
    pthread_mutex_unlock(&keeper->lock);
    if (was_running)
        (void)pthread_join(keeper->thread, nullptr);
}
