/* A process may end with jobs armed. */
#include "jobs.h"

enum { CHILD_STATUS = 42 };

static int leave_jobs_armed(void) {
    open_layout("a=2,b=rest");
    const smlane_job_options options = SMLANE_JOB_OPTIONS(.hold_up_ns = SML_MS);
    const test_job armed = make_job(lane("a"), ONE_KERNEL_EACH, options, nullptr, nullptr);
    const test_job resident = make_job(lane("a"), RESIDENT, options, nullptr, nullptr);
    spin_for(5 * SML_MS);
    return smlane_job_why_unarmed(armed.job) || smlane_job_why_unarmed(resident.job) ? 1
                                                                                     : CHILD_STATUS;
}

static void exit_is_clean(void **state) {
    (void)state;
    for (int i = 0; i < 2; i++)
        assert_int_equal(run_again("child"), CHILD_STATUS);
}

int main(int argc, char **argv) {
    (void)argv;
    const struct CMUnitTest tests[] = {cmocka_unit_test(exit_is_clean)};
    start_gpu();
    return argc > 1 ? leave_jobs_armed() : cmocka_run_group_tests(tests, nullptr, nullptr);
}
