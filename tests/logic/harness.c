#include "harness.h"

#include <fnmatch.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { HANG_SECONDS = 240 };

/* ThreadSanitizer sleeps a second at each exit, and there are thousands. */
const char *__tsan_default_options(void);
const char *__tsan_default_options(void) {
    return "atexit_sleep_ms=0";
}

#ifdef __SANITIZE_THREAD__
/* GCC's ThreadSanitizer follows only the older call, whose clock is the calendar's. */
int pthread_mutex_clocklock(pthread_mutex_t *mutex, clockid_t clock, const struct timespec *end) {
    struct timespec now, then = *end;
    clock_gettime(clock, &now);
    then.tv_sec += time(nullptr) - now.tv_sec + 2;
    return pthread_mutex_timedlock(mutex, &then);
}
#endif

void fail_at(const char *file, int line, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vprint_error(format, arguments);
    va_end(arguments);
    print_error("\n");
    _fail(file, line);
    abort();
}

void check_contains(const char *text, const char *words, const char *file, int line) {
    if (!text || !strstr(text, words))
        fail_at(file, line, "`%s` is not in: %s", words, text ? text : "NULL");
}

void check_status(smlane_status status, smlane_status expected, const char *words, const char *file,
                  int line) {
    if (status != expected)
        fail_at(file, line, "%s instead of %s: %s", smlane_status_name(status),
                smlane_status_name(expected), status ? smlane_last_error() : "");
    if (words)
        check_contains(smlane_last_error(), words, file, line);
}

bool passes_in_child(void (*body)(void *), void *argument) {
    int status;
    fflush(nullptr);
    const pid_t child = fork();
    if (child == 0) {
        alarm(HANG_SECONDS);
        body(argument);
        exit(EXIT_SUCCESS);
    }
    if (child < 0 || waitpid(child, &status, 0) != child)
        return false;
    if (WIFSIGNALED(status))
        print_error("the process ended by a signal: %s\n", strsignal(WTERMSIG(status)));
    return status == 0;
}

unsigned one_case_in(void) {
    const char *setting = getenv("SMLANE_TEST_ONE_IN");
    const long count = setting ? strtol(setting, nullptr, 10) : 1;
    return count > 1 ? (unsigned)count : 1;
}

static void run_one(void *test) {
    if (_cmocka_run_group_tests("isolated", test, 1, nullptr, nullptr) != 0)
        exit(EXIT_FAILURE);
}

int run_isolated(const struct CMUnitTest *tests, size_t count, CMFixtureFunction after_each,
                 char **arguments) {
    size_t run = 0, failed = 0;
    unsetenv("CUDA_DEVICE_MAX_CONNECTIONS");
    unsetenv("CUDA_LAUNCH_BLOCKING");
    for (size_t i = 0; i < count; i++) {
        struct CMUnitTest test = tests[i];
        if (arguments[1] && fnmatch(arguments[1], test.name, 0) != 0)
            continue;
        test.teardown_func = after_each;
        run++;
        if (!passes_in_child(run_one, &test)) {
            print_error("failed: %s\n", test.name);
            failed++;
        }
    }
    print_message("%zu of %zu tests passed\n", run - failed, run);
    return run && !failed ? EXIT_SUCCESS : EXIT_FAILURE;
}
