#include "stress.h"

#include <execinfo.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

enum { MOST_PRINTED = 40, PROGRESS_SECONDS = 10 };

atomic_uint failures;
static void (*stress_body)(void);
static void (*print_progress)(void);

bool expect(bool holds, const char *format, ...) {
    char text[1024];
    va_list arguments;
    if (holds || ++failures > MOST_PRINTED)
        return holds;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    printf("FAILED: %s\n", text);
    return false;
}

bool expect_status(smlane_status status, const char *call) {
    return !status ||
           expect(false, "%s: %s: %s", call, smlane_status_name(status), smlane_last_error());
}

bool expect_cuda_status(cudaError_t status, const char *call) {
    return !status || expect(false, "%s: %s", call, cudaGetErrorName(status));
}

uint64_t number_argument(int argc, char **argv, int index, uint64_t otherwise, const char *usage) {
    char *end;
    if (index >= argc)
        return otherwise;
    const long long number = strtoll(argv[index], &end, 10);
    if (number > 0 && number <= INT32_MAX && !*end)
        return number;
    fprintf(stderr, "\"%s\" is not a number from 1 to %d\nusage: %s\n", argv[index], INT32_MAX,
            usage);
    exit(2);
}

uint32_t draw_below(unsigned short seed[3], uint32_t limit) {
    return (uint32_t)(erand48(seed) * limit);
}

static void give_up(int number) {
    static const char text[] = "FAILED: the program hangs\n";
    (void)number;
    (void)!write(STDOUT_FILENO, text, sizeof text - 1);
    _exit(1);
}

static void show_stack(int number) {
    void *frames[MOST_PRINTED];
    backtrace_symbols_fd(frames, backtrace(frames, MOST_PRINTED), STDOUT_FILENO);
    raise(number);
}

static void stress(void **state) {
    const struct sigaction once = {.sa_handler = show_stack, .sa_flags = SA_RESETHAND};
    (void)state;
    /* cmocka's handlers work only on the thread and in the process that runs the test. */
    sigaction(SIGSEGV, &once, nullptr);
    sigaction(SIGBUS, &once, nullptr);
    stress_body();
    assert_int_equal(failures, 0);
}

int run_stress(void (*body)(void), unsigned most_seconds) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(stress)};
    setvbuf(stdout, nullptr, _IOLBF, 0);
    signal(SIGALRM, give_up);
    alarm(most_seconds);
    start_gpu();
    stress_body = body;
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}

static void *keep_reporting(void *unused) {
    for (unsigned seconds = PROGRESS_SECONDS; seconds; seconds += PROGRESS_SECONDS) {
        sml_sleep(PROGRESS_SECONDS * SML_SECOND);
        flockfile(stdout);
        if (print_progress) {
            printf("%u s, %u failures: ", seconds, failures);
            print_progress();
        }
        funlockfile(stdout);
    }
    return unused;
}

void report_progress(void (*print)(void)) {
    pthread_t thread;
    print_progress = print;
    assert_int_equal(pthread_create(&thread, nullptr, keep_reporting, nullptr), 0);
    pthread_detach(thread);
}

void end_progress(void) {
    flockfile(stdout);
    print_progress = nullptr;
    funlockfile(stdout);
}
