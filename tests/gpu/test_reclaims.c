/* A borrower is out before a request that it knows of, and the others are counted. */
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>

#include "runners.h"

enum { ANNOUNCED, PERIODIC, UNANNOUNCED };
enum { WARM_UP = 5, REQUESTS = 100, NOISY_REQUESTS = 8, BULK_KERNELS = 40 };
constexpr uint64_t PERIOD_NS = 4 * SML_MS;
constexpr uint64_t KERNEL_NS = 50 * SML_US;

static pthread_t feeder;
static atomic_bool feeding;
static char feeder_error[512];

static void give_bulk(cudaStream_t stream, task unused) {
    (void)unused;
    for (int i = 0; i < BULK_KERNELS; i++)
        launch_delay(stream, KERNEL_NS);
}

static void *feed(void *graph) {
    while (feeding && !*feeder_error)
        if (smlane_graph_launch(graph, nullptr) != SMLANE_OK)
            snprintf(feeder_error, sizeof feeder_error, "%s", smlane_last_error());
    return nullptr;
}

static void start_feeding(void) {
    const runner bulk = prepare_runner((runner){lane("b"), AS_GRAPH, .give = give_bulk});
    submit(&bulk);
    *feeder_error = 0;
    feeding = true;
    assert_int_equal(pthread_create(&feeder, nullptr, feed, bulk.graph), 0);
}

/* The thread must end before its graph goes, even after a failure. */
static int stop_feeding(void **state) {
    if (atomic_exchange(&feeding, false))
        pthread_join(feeder, nullptr);
    assert_string_equal(feeder_error, "");
    return close_layout(state);
}

static void give_request(cudaStream_t stream, task unused) {
    (void)unused;
    launch_delay(stream, 4 * KERNEL_NS);
}

static void send_requests(int kind, unsigned count, uint64_t *due) {
    const runner request = {lane("a"), AS_STEP, .give = give_request};
    for (unsigned i = 0; i < count; i++) {
        do
            *due += kind == PERIODIC ? PERIOD_NS : PERIOD_NS / 2 + random_below(PERIOD_NS);
        while (*due < smlane_now() + PERIOD_NS / 4);
        if (kind == ANNOUNCED)
            assert_ok(smlane_announce(request.lane, *due));
        while (smlane_now() < *due) {
        }
        submit(&request);
        assert_ok(smlane_wait(request.lane, TIMEOUT));
    }
}

static void only_unannounced_requests_find_the_borrower(void **state) {
    const int kind = case_of(state);
    open_layout(kind == PERIODIC ? "a=8:floor=0:period=4ms,b=rest:borrow=yes"
                                 : "a=8:floor=0,b=rest:borrow=yes");
    start_feeding();
    uint64_t due = smlane_now();
    send_requests(kind, WARM_UP, &due);
    const smlane_lending before = lending_of(lane("a"));
    const uint64_t wide_before = lending_of(lane("b")).wide_pieces;
    send_requests(kind, REQUESTS, &due);
    const smlane_lending after = lending_of(lane("a"));
    const unsigned requests = after.requests - before.requests;
    const unsigned late = after.late_reclaims - before.late_reclaims;
    const unsigned wide = lending_of(lane("b")).wide_pieces - wide_before;
    print_message("  %u requests, %u late, %u wide pieces, a bound of %.0f us\n", requests, late,
                  wide, (double)after.reclaim_bound_ns / SML_US);
    assert_in_range(requests, REQUESTS, REQUESTS + NOISY_REQUESTS);
    assert_true(wide >= REQUESTS);
    assert_in_range(after.reclaim_bound_ns, 2 * KERNEL_NS, TIMEOUT);
    if (kind == UNANNOUNCED)
        assert_in_range(late, REQUESTS / 2, requests);
    else
        assert_in_range(late, 0, NOISY_REQUESTS);
}

static void give_hold(cudaStream_t stream, task unused) {
    (void)unused;
    launch_hold(stream, holds_released);
}

static void a_request_is_late_just_while_a_borrowed_piece_runs(void **state) {
    open_layout("a=8:floor=0,b=rest:borrow=yes");
    const runner request =
        prepare_runner((runner){lane("a"), case_of(state), .give = give_request});
    sml_sleep(SML_MS); /* until the upload of the request has left the lender's stream */
    *holds_released = 0;
    submit(&(runner){lane("b"), AS_STEP, .give = give_hold});
    assert_int_equal(lending_of(lane("b")).wide_pieces, 1);
    submit(&request);
    assert_int_equal(lending_of(lane("a")).late_reclaims, 1);
    *holds_released = 1;
    assert_ok(smlane_wait(lane("b"), TIMEOUT));
    submit(&request);
    assert_int_equal(lending_of(lane("a")).requests, 2);
    assert_int_equal(lending_of(lane("a")).late_reclaims, 1);
}

#define FED_CASE(kind)                                                                             \
    {                                                                                              \
        "requests beside a borrower, " #kind, only_unannounced_requests_find_the_borrower,         \
            nullptr, stop_feeding, &(int) {                                                        \
            kind                                                                                   \
        }                                                                                          \
    }

int main(void) {
    const struct CMUnitTest tests[] = {
        FORM_CASES(a_request_is_late_just_while_a_borrowed_piece_runs), FED_CASE(ANNOUNCED),
        FED_CASE(PERIODIC), FED_CASE(UNANNOUNCED)};
    start_gpu();
    alarm(ALARM_SECONDS);
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
