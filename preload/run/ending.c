#include "ending.h"

#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/clock.h"
#include "lanes.h"
#include "real.h"
#include "sharing.h"

constexpr uint64_t IDLE_PATIENCE_NS = 50 * SML_MS;
constexpr uint64_t BRIEFLY_NS = 100 * SML_MS;
constexpr uint64_t PATIENCE_NS = 5 * SML_SECOND;
enum { QUERY_PATIENCE_MS = 1000, TERMINATE_PATIENCE_MS = 2500 };

atomic_bool sharing_is_ending;

static const mps_control *control;
static _Atomic pid_t watched;
static sem_t request;
static atomic_int fatal_signal;
static atomic_bool handler_waits, is_safe;

static bool lists(const mps_reply *reply, pid_t pid) {
    const char *at = reply->text;
    for (int id; (id = mps_next_id(&at));)
        if (id == pid)
            return true;
    return false;
}

static bool serves_this_process(int server) {
    char command[64];
    mps_reply clients;
    (void)snprintf(command, sizeof command, "get_client_list %d", server);
    /* The ids of a server in another PID namespace would name someone else. */
    return (kill(server, 0) == 0 || errno != ESRCH) &&
           mps_ask(control, command, QUERY_PATIENCE_MS, &clients) == MPS_DONE &&
           lists(&clients, watched);
}

static void terminate_client(void) {
    char command[64];
    mps_reply servers, reply;
    if (mps_ask(control, "get_server_list", QUERY_PATIENCE_MS, &servers) != MPS_DONE)
        return;
    const char *at = servers.text;
    int server;
    while ((server = mps_next_id(&at)) && !serves_this_process(server))
        continue;
    (void)snprintf(command, sizeof command, "terminate_client %d %d", server, watched);
    if (server)
        mps_ask(control, command, TERMINATE_PATIENCE_MS, &reply);
}

static void *watch(void *unused) {
    for (;;) {
        if (sem_wait(&request) != 0)
            continue;
        sharing_is_ending = true;
        if (!is_safe && (fatal_signal || !lanes_are_idle(IDLE_PATIENCE_NS)))
            terminate_client();
        is_safe = true;
        if (fatal_signal && !handler_waits)
            signals_die(fatal_signal);
    }
    return unused;
}

bool ending_is_watching(void) {
    return watched && watched == getpid();
}

static bool await_safety(uint64_t patience_ns) {
    const uint64_t give_up = sml_now() + patience_ns;
    while (!is_safe && sml_now() < give_up)
        sml_sleep(200 * SML_US);
    return is_safe;
}

/* A signal outranks an exit, which may be the program's answer to losing its context. */
static void await_ending(void) {
    await_safety(PATIENCE_NS);
    is_safe = true; /* as it will get, so nobody waits again */
    if (fatal_signal)
        signals_die(fatal_signal);
}

static void before_exit(void) {
    if (!ending_is_watching())
        return;
    sem_post(&request);
    await_ending();
}

static void *_Atomic next__exit, *_Atomic next__Exit;

/* A signal handler or a child of vfork() may call these, where it is too late to look them up. */
[[gnu::constructor]] static void find_exits(void) {
    (void)REAL_NEXT(_exit);
    (void)REAL_NEXT(_Exit);
}

[[noreturn]] static void leave_by(void *next, int status) {
    before_exit();
    ((void (*)(int))next)(status);
    abort();
}

RUN_EXPORT void _exit(int status) {
    leave_by(REAL_NEXT(_exit), status);
}

RUN_EXPORT void _Exit(int status) {
    leave_by(REAL_NEXT(_Exit), status);
}

/* A fault would come again, and abort(), raise() and a write to a broken pipe must not return. */
static bool can_return(const siginfo_t *origin) {
    const int number = origin->si_signo;
    if (origin->si_code <= 0)
        return origin->si_pid != watched;
    return number != SIGSEGV && number != SIGBUS && number != SIGILL && number != SIGFPE &&
           number != SIGTRAP && number != SIGSYS;
}

/* The interrupted thread may hold a lock of the driver's that the ending needs, so it goes on after
 * a while if it can. Otherwise it dies itself, so that a core dump shows it first. */
void ending_on_signal(int number, siginfo_t *origin, void *context) {
    (void)context;
    const int error = errno;
    int none = 0;
    if (!ending_is_watching()) {
        signals_die(number);
        return;
    }
    const bool stays = !origin || !can_return(origin);
    if (stays)
        handler_waits = true;
    atomic_compare_exchange_strong(&fatal_signal, &none, number);
    sharing_is_ending = true;
    sem_post(&request);
    if (await_safety(stays ? PATIENCE_NS : BRIEFLY_NS) || stays)
        signals_die(fatal_signal);
    errno = error;
}

/* The error is the driver's own after its exit handler. */
CUresult sharing_refuse_call(void) {
    if (ending_is_watching())
        await_ending();
    return CUDA_ERROR_DEINITIALIZED;
}

int ending_start(const mps_control *to_ask) {
    pthread_t thread;
    sigset_t all, before;
    control = to_ask;
    sem_init(&request, 0, 0);
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    const int error = pthread_create(&thread, nullptr, watch, nullptr);
    pthread_sigmask(SIG_SETMASK, &before, nullptr);
    if (error)
        return error;
    pthread_setname_np(thread, "smlane-ending");
    watched = getpid();
    signals_guard_all();
    /* The driver has registered its own handler by now, so this one runs before that. */
    return atexit(before_exit) || at_quick_exit(before_exit) ? ENOMEM : 0;
}
