/* Where the program has a default action that ends it, the kernel has our handler. The program
 * still sees SIG_DFL, and can still set it. */
#include <errno.h>
#include <pthread.h>
#include <unistd.h>

#include "ending.h"
#include "real.h"

typedef int action_function(int, const struct sigaction *, struct sigaction *);
typedef sighandler_t signal_function(int, sighandler_t);

/* In strict ISO C, signal() is the last of these. */
#define SIGNAL_FORMS(X) X(signal) X(ssignal) X(bsd_signal) X(sigset) X(sysv_signal) X(__sysv_signal)

#define DECLARE(name) static void *_Atomic next_##name;
SIGNAL_FORMS(DECLARE)
DECLARE(sigaction)

/* The program's handlers that the kernel takes away as it calls them. */
static void (*_Atomic one_shots[NSIG])(int, siginfo_t *, void *);

/* A signal handler may call these, where it is too late to look them up. */
[[gnu::constructor]] static void find_next(void) {
#define FIND(name) (void)REAL_NEXT(name);
    SIGNAL_FORMS(FIND)
    FIND(sigaction)
}

static int set_action(int number, const struct sigaction *action, struct sigaction *old) {
    return ((action_function *)REAL_NEXT(sigaction))(number, action, old);
}

static void guard(int number);

static void on_one_shot(int number, siginfo_t *origin, void *context) {
    void (*const theirs)(int, siginfo_t *, void *) = one_shots[number];
    guard(number);
    theirs(number, origin, context);
}

static struct sigaction as_the_program_set(int number, struct sigaction action) {
    if (action.sa_sigaction == on_one_shot)
        action.sa_sigaction = one_shots[number];
    return action.sa_sigaction == ending_on_signal ? (struct sigaction){.sa_handler = SIG_DFL}
                                                   : action;
}

/* False if the action can stay. */
static bool choose_stand_in(int number, const struct sigaction *now, struct sigaction *ours) {
    if (now->sa_handler == SIG_DFL) {
        *ours = (struct sigaction){.sa_sigaction = ending_on_signal,
                                   .sa_flags = SA_SIGINFO | SA_RESTART | SA_ONSTACK};
        sigfillset(&ours->sa_mask);
        return true;
    }
    if (!(now->sa_flags & SA_RESETHAND) || now->sa_handler == SIG_IGN ||
        now->sa_sigaction == on_one_shot)
        return false;
    one_shots[number] = now->sa_sigaction;
    *ours = *now;
    ours->sa_sigaction = on_one_shot;
    return true;
}

static bool ends_the_process(int number) {
    switch (number) {
    case SIGCHLD:
    case SIGCONT:
    case SIGTSTP:
    case SIGTTIN:
    case SIGTTOU:
    case SIGURG:
    case SIGWINCH:
        return false;
    default:
        return getpid() != 1; /* the kernel drops such signals for a container's first process */
    }
}

/* libc refuses those that cannot be caught, and its own. */
static void guard(int number) {
    const int error = errno;
    struct sigaction seen, ours, old;
    if (ending_is_watching() && ends_the_process(number) &&
        set_action(number, nullptr, &seen) == 0 && choose_stand_in(number, &seen, &ours) &&
        set_action(number, &ours, &old) == 0 && old.sa_handler != seen.sa_handler)
        set_action(number, &old, nullptr); /* another thread came in between */
    errno = error;
}

void signals_guard_all(void) {
    for (int number = 1; number < NSIG; number++)
        guard(number);
}

void signals_die(int number) {
    sigset_t just_this;
    sigemptyset(&just_this);
    sigaddset(&just_this, number);
    set_action(number, &(struct sigaction){.sa_handler = SIG_DFL}, nullptr);
    pthread_sigmask(SIG_UNBLOCK, &just_this, nullptr);
    (void)raise(number);
}

RUN_EXPORT int sigaction(int sig, const struct sigaction *act, struct sigaction *oact) {
    const int result = set_action(sig, act, oact);
    if (result == 0 && oact)
        *oact = as_the_program_set(sig, *oact);
    if (act)
        guard(sig);
    return result;
}

static sighandler_t set_handler(signal_function *next, int number, sighandler_t action) {
    const struct sigaction old =
        as_the_program_set(number, (struct sigaction){.sa_handler = next(number, action)});
    guard(number);
    return old.sa_handler;
}

/* The labels keep clear of libc's own declarations, which rename and deprecate some of these. */
#define DEFINE(name)                                                                               \
    RUN_EXPORT signal_function hooked_##name __asm__(#name);                                       \
    sighandler_t hooked_##name(int number, sighandler_t action) {                                  \
        return set_handler((signal_function *)REAL_NEXT(name), number, action);                    \
    }
SIGNAL_FORMS(DEFINE)
