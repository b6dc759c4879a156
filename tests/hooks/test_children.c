/* Children stay in the lane, however they are started and whatever environment they get. */
#include <fcntl.h>
#include <pthread.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "program.h"

#define CHILD "is_in_the_lane"
#define NESTED_CHILD "is_in_a_quarter_of_the_lane"
#define CHILD_WITH_WRAPPER "has_its_own_variables"

/* clang-format off */
#define WAYS(X)                                                                                    \
    X(execv) X(execvp) X(execve) X(execvpe) X(execl) X(execlp) X(execle) X(fexecve) X(execveat)    \
    X(posix_spawn) X(posix_spawnp) X(vfork) X(system) X(popen)
/* clang-format on */
#define WAY_CODE(name) BY_##name,
enum way { WAYS(WAY_CODE) };

static void is_in_the_lane(void **state) {
    (void)state;
    use_device(0);
    assert_int_equal(sms_used(nullptr), LANE_SMS);
}

static void is_in_a_quarter_of_the_lane(void **state) {
    (void)state;
    use_device(0);
    assert_int_equal(sms_used(nullptr), LANE_SMS / 4);
}

static void has_its_own_variables(void **state) {
    is_in_the_lane(state);
    assert_string_equal(getenv("LD_PRELOAD"), WRAPPER_PATH ":" RUN_LIBRARY_PATH);
    assert_string_equal(getenv("GIVEN"), "a b");
}

static void execute(enum way way, char **argv, char **envp) {
    const char *path = argv[0];
    if (way == BY_execv || way == BY_execvp)
        (way == BY_execv ? execv : execvp)(path, argv);
    else if (way == BY_execve || way == BY_execvpe)
        (way == BY_execve ? execve : execvpe)(path, argv, envp);
    else if (way == BY_execl || way == BY_execlp)
        (way == BY_execl ? execl : execlp)(path, path, argv[1], argv[2], nullptr);
    else if (way == BY_execle)
        execle(path, path, argv[1], argv[2], nullptr, envp);
    else if (way == BY_fexecve)
        fexecve(open(path, O_RDONLY), argv, envp);
    else
        execveat(AT_FDCWD, path, argv, envp, 0);
    _exit(127);
}

static pid_t start_by_vfork(char **argv, char **envp) {
    /* NOLINTNEXTLINE(*.vfork,bugprone-unsafe-functions,cert-msc*): it is what is tested */
    const pid_t child = vfork();
    if (child == 0) {
        execve(argv[0], argv, envp);
        _exit(127);
    }
    return child;
}

static int status_of(pid_t child) {
    int status = -1;
    assert_int_equal(waitpid(child, &status, 0), child);
    return status;
}

static int run_in_shell(enum way way, char **argv) {
    char command[2 * PATH_MAX];
    snprintf(command, sizeof command, "'%s' %s %s >&2", argv[0], argv[1], argv[2]);
    /* NOLINTNEXTLINE(cert-env33-c,*-command-processor): these two are what is tested */
    return way == BY_system ? system(command) : pclose(popen(command, "r"));
}

/* Ways that take no environment use the process's own. */
static int run_child(enum way way, char *test, char **envp) {
    char *argv[] = {own_path(), INSIDE, test, nullptr};
    pid_t child = -1;
    if (way == BY_system || way == BY_popen)
        return run_in_shell(way, argv);
    if (way == BY_posix_spawn || way == BY_posix_spawnp)
        (way == BY_posix_spawn ? posix_spawn : posix_spawnp)(&child, argv[0], nullptr, nullptr,
                                                             argv, envp);
    else if (way == BY_vfork)
        child = start_by_vfork(argv, envp);
    else if ((child = fork()) == 0)
        execute(way, argv, envp);
    return status_of(child);
}

static void a_child_stays_in_the_lane(void **state) {
    is_in_the_lane(state);
    assert_int_equal(run_child(test_value(), CHILD, environ), 0);
    clearenv();
    assert_int_equal(run_child(test_value(), CHILD, (char *[]){nullptr}), 0);
}

static void a_child_cannot_be_given_another_lane(void **state) {
    (void)state;
    static char *const settings[] = {"SMLANE_RUN=", "SMLANE_RUN=run@@run=64",
                                     "SMLANE_RUN=" USUAL_LANES "%", "LD_PRELOAD="};
    for (size_t i = 0; i < COUNT_OF(settings); i++)
        assert_int_equal(run_child(BY_execve, CHILD, (char *[]){settings[i], nullptr}), 0);
    assert_int_equal(run_child(BY_execve, CHILD, nullptr), 0);
}

static void a_child_can_be_given_a_part_of_the_lane(void **state) {
    (void)state;
    char *variables[] = {"SMLANE_RUN=" USUAL_LANES ";run@@run=25%", nullptr};
    assert_int_equal(run_child(BY_execve, NESTED_CHILD, variables), 0);
}

static void a_child_keeps_the_variables_that_it_is_given(void **state) {
    (void)state;
    char *variables[] = {"LD_PRELOAD=" WRAPPER_PATH, "GIVEN=a b", nullptr};
    assert_int_equal(run_child(BY_execve, CHILD_WITH_WRAPPER, variables), 0);
}

static void a_program_that_empties_its_environment_stays_in_the_lane(void **state) {
    clearenv();
    is_in_the_lane(state);
}

static void a_child_that_is_forked_early_has_the_lane(void **state) {
    const pid_t child = fork();
    is_in_the_lane(state);
    if (child)
        assert_int_equal(status_of(child), 0);
}

/* As a data loader's worker is. */
static void a_child_that_is_forked_late_gets_cudas_error(void **state) {
    probe seen = {0};
    CUcontext context;
    is_in_the_lane(state);
    const pid_t child = fork();
    if (child == 0)
        exit(cuInit(0) != CUDA_ERROR_NOT_INITIALIZED ||
             cuDevicePrimaryCtxRetain(&context, 0) != CUDA_ERROR_NOT_INITIALIZED ||
             launch_by(cuLaunchKernel, nullptr, &seen) != CUDA_ERROR_NOT_INITIALIZED ||
             cuCtxSynchronize() != CUDA_ERROR_NOT_INITIALIZED ||
             cuDevicePrimaryCtxRelease(0) != CUDA_ERROR_NOT_INITIALIZED ||
             cuDevicePrimaryCtxReset(0) != CUDA_ERROR_NOT_INITIALIZED);
    assert_int_equal(status_of(child), 0);
    assert_int_equal(sms_used(nullptr), LANE_SMS);
}

static atomic_bool is_forking = true;

static void *take_turns(void *stream) {
    CUevent event = (use_device(0), new_event());
    while (is_forking) {
        assert_cu(cuEventRecord(event, stream));
        assert_cu(cuEventRecord(event, nullptr));
        assert_cu(cuStreamSynchronize(nullptr));
    }
    return nullptr;
}

/* The child gets the locks as they were, without the thread that would free them. */
static void a_child_that_is_forked_beside_a_busy_thread_does_not_hang(void **state) {
    enum { CHILDREN = 200, HANG_SECONDS = 20 };
    pthread_t thread;
    int status = 0;
    is_in_the_lane(state);
    CUstream stream = new_stream(CU_STREAM_DEFAULT);
    assert_int_equal(pthread_create(&thread, nullptr, take_turns, stream), 0);
    for (int i = 0; i < CHILDREN && !status; i++) {
        const pid_t child = fork();
        if (child == 0) {
            alarm(HANG_SECONDS);
            _exit(cuStreamDestroy(stream) != CUDA_ERROR_NOT_INITIALIZED);
        }
        status = status_of(child);
    }
    is_forking = false;
    pthread_join(thread, nullptr);
    assert_int_equal(status, 0);
}

#define BY(way) HOOK_CASE(a_child_stays_in_the_lane, #way, .value = BY_##way),

int main(int count, char **arguments) {
    (void)count;
    const hook_test tests[] = {
        HOOK_TEST(is_in_the_lane),
        HOOK_TEST(is_in_a_quarter_of_the_lane, .lanes = "run@@run=8"),
        HOOK_TEST(has_its_own_variables, .preload = WRAPPER_PATH, .variables = {"GIVEN=a b"}),
        HOOK_TEST(a_child_cannot_be_given_another_lane),
        HOOK_TEST(a_child_can_be_given_a_part_of_the_lane),
        HOOK_TEST(a_child_keeps_the_variables_that_it_is_given),
        HOOK_TEST(a_program_that_empties_its_environment_stays_in_the_lane),
        HOOK_TEST(a_child_that_is_forked_early_has_the_lane),
        HOOK_TEST(a_child_that_is_forked_late_gets_cudas_error),
        HOOK_CASE(a_child_that_is_forked_late_gets_cudas_error, "block",
                  .lanes = "run@block@run=32"),
        HOOK_TEST(a_child_that_is_forked_beside_a_busy_thread_does_not_hang),
        WAYS(BY)};
    return RUN_HOOK_TESTS(tests, arguments);
}
