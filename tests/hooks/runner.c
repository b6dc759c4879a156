#include "runner.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { HANG_SECONDS = 100, OUTPUT_BYTES = 1 << 16 };

static const hook_test *running;

unsigned test_value(void) {
    return running->value;
}

bool is_preloaded(void) {
    return !running->is_alone;
}

char *own_path(void) {
    static char path[PATH_MAX];
    assert_non_null(realpath("/proc/self/exe", path));
    return path;
}

static void set_variables(const hook_test *test) {
    char preloads[2 * PATH_MAX];
    for (size_t i = 0; i < COUNT_OF(test->variables) && test->variables[i]; i++)
        putenv((char *)test->variables[i]);
    if (test->is_alone)
        return;
    snprintf(preloads, sizeof preloads, "%s%s%s", test->preload ? test->preload : "",
             test->preload ? ":" : "", RUN_LIBRARY_PATH);
    setenv("LD_PRELOAD", preloads, true);
    setenv("SMLANE_RUN", test->lanes ? test->lanes : USUAL_LANES, true);
    if (test->is_injected)
        setenv("CUDA_INJECTION64_PATH", RUN_LIBRARY_PATH, true);
}

/* Returns as waitpid() does. */
static int run_program(const hook_test *test, int output) {
    int status = -1;
    const char *path = own_path();
    const pid_t child = fork();
    if (child == 0) {
        set_variables(test);
        dup2(output, STDOUT_FILENO);
        dup2(output, STDERR_FILENO);
        alarm(HANG_SECONDS);
        execl(path, path, INSIDE, test->name, nullptr);
        _exit(127);
    }
    assert_int_equal(waitpid(child, &status, 0), child);
    return status;
}

static bool says_what_it_should(const hook_test *test, const char *output) {
    const char *line = strstr(output, "smlane: ");
    if (!line || !test->says)
        return !line && !test->says;
    return memmem(line, strcspn(line, "\n"), test->says, strlen(test->says)) &&
           !strstr(line + 1, "\nsmlane: ");
}

static void run_outside(void **state) {
    static char output[OUTPUT_BYTES];
    const hook_test *test = *state;
    const int file = memfd_create("output", MFD_CLOEXEC);
    const int status = run_program(test, file);
    assert_true(pread(file, output, sizeof output - 1, 0) >= 0);
    if (WIFEXITED(status) && WEXITSTATUS(status) == test->status &&
        says_what_it_should(test, output))
        return;
    fputs(output, stderr);
    fail_with("expected status %d and %s; the wait status is %#x", test->status,
              test->says ? test->says : "no message", (unsigned)status);
}

static int run_inside(const hook_test *tests, size_t count, CMFixtureFunction after_each,
                      const char *name) {
    /* Apart from every status that smlane ends a program with. */
    enum { FAILED = 3 };
    for (running = tests; running < tests + count; running++)
        if (strcmp(running->name, name) == 0) {
            const struct CMUnitTest test = {name, running->body, nullptr, after_each, nullptr};
            return _cmocka_run_group_tests("inside", &test, 1, nullptr, nullptr) ? FAILED : 0;
        }
    return FAILED;
}

int run_hook_tests(const hook_test *tests, size_t count, CMFixtureFunction after_each,
                   char **arguments) {
    if (arguments[1] && strcmp(arguments[1], INSIDE) == 0)
        return run_inside(tests, count, after_each, arguments[2]);
    struct CMUnitTest outer[count];
    for (size_t i = 0; i < count; i++)
        outer[i] =
            (struct CMUnitTest){tests[i].name, run_outside, nullptr, nullptr, (void *)&tests[i]};
    return run_isolated(outer, count, nullptr, arguments);
}
