/* The thread that flushes, so that a crash loses little. */
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <time.h>

#include "recorder.h"

constexpr uint64_t PERIOD_NS = 100 * SML_MS;
enum { PATIENCE_MS = 2000 }; /* the dying thread may hold a lock that a flush needs */

static const int fatal_signals[] = {SIGHUP, SIGINT, SIGQUIT, SIGILL,  SIGTRAP, SIGABRT,
                                    SIGBUS, SIGFPE, SIGSEGV, SIGPIPE, SIGALRM, SIGTERM};
static sem_t dying;
static atomic_bool has_flushed;

static void *keep_flushing(void *unused) {
    for (bool is_last = false; !is_last;) {
        const struct timespec until = sml_timespec(sml_now() + PERIOD_NS);
        is_last = sem_clockwait(&dying, CLOCK_MONOTONIC, &until) == 0;
        activities_flush(is_last);
        spool_flush(is_last);
    }
    has_flushed = true;
    return unused;
}

/* A handler that the program sets later may call this one, which must then do as little as the
 * default that it took for one. */
static void flush_and_die(int number) {
    struct sigaction present;
    if (sigaction(number, nullptr, &present) != 0 || present.sa_handler != flush_and_die)
        return;
    (void)sem_post(&dying);
    for (int waited = 0; spool_is_open() && !has_flushed && waited < PATIENCE_MS; waited++)
        sml_sleep(SML_MS);
    (void)signal(number, SIG_DFL);
    (void)raise(number);
}

static void catch_unhandled_signals(void) {
    for (size_t i = 0; i < sizeof fatal_signals / sizeof *fatal_signals; i++) {
        struct sigaction present;
        if (sigaction(fatal_signals[i], nullptr, &present) == 0 && present.sa_handler == SIG_DFL)
            (void)sigaction(
                fatal_signals[i],
                &(struct sigaction){.sa_handler = flush_and_die, .sa_flags = SA_ONSTACK}, nullptr);
    }
}

static void flush_at_exit(void) {
    spool_flush(true);
}

void flusher_start(void) {
    sigset_t all, theirs;
    pthread_t thread;
    (void)sem_init(&dying, 0, 0);
    (void)atexit(flush_at_exit);
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &theirs);
    const bool started = pthread_create(&thread, nullptr, keep_flushing, nullptr) == 0;
    pthread_sigmask(SIG_SETMASK, &theirs, nullptr);
    if (!started)
        return;
    (void)pthread_setname_np(thread, "smlane-trace");
    (void)pthread_detach(thread);
    catch_unhandled_signals();
}
