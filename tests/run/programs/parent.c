/* A program with dynamic parallelism, which cannot be confined. */
#include "../../gpu/parent_kernels.h"
#include "check.h"

static void launch_from_a_kernel(void) {
    uint32_t *marks = nullptr;
    if (!SUCCEEDS(
            cudaHostAlloc((void **)&marks, (SM_IDS + 1) * sizeof *marks, cudaHostAllocMapped)))
        return;
    memset(marks, 0, SM_IDS * sizeof *marks);
    SUCCEEDS(launch_parent(nullptr, marks, &marks[SM_IDS]));
    puts("launched");
    SUCCEEDS(cudaDeviceSynchronize());
    SUCCEEDS(marks[SM_IDS]);
    expect_whole_lane(marks, "the child kernel");
}

int main(int argc, char **argv) {
    return run_groups(argc, argv, &(group){"children", launch_from_a_kernel}, 1);
}
