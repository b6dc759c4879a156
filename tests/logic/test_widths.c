/* Which SMs a borrower gets, and what is counted. */
#include <stdio.h>
#include <stdlib.h>

#include "trail.h"

static smlane_gpu *gpu;
static smlane_lane *owner, *guest;

static void open_lanes(const char *layout) {
    gpu = open_layout(layout);
    owner = smlane_find(gpu, "owner");
    guest = smlane_find(gpu, "guest");
}

static void assert_takes_only_what_is_lent(const footprint *taken, smlane_lane *lane) {
    const smlane_grant *grant = smlane_lane_grant(lane);
    const footprint own = sms_of(lane);
    const unsigned lent = grant->lends ? grant->sms - grant->floor : 0;
    assert_int_equal(common_sms(taken, &own), lane == guest ? grant->sms : lent);
}

static void check_widths(const char *layout, unsigned widest) {
    workload busy = {0};
    print_message("%s\n", layout);
    open_lanes(layout);
    assert_lanes_apart(gpu);
    const footprint owned = sms_of(owner);
    assert_int_equal(lending_of(guest).widest_sms, widest);
    for (size_t i = 0; i < smlane_plan_count(smlane_gpu_plan(gpu)); i++)
        assert_ok(smlane_wait(smlane_lane_at(gpu, i), PATIENCE));
    const footprint wide = stepped_on(guest, 0);
    assert_int_equal(wide.sms, widest);
    for (size_t i = 0; i < smlane_plan_count(smlane_gpu_plan(gpu)); i++)
        assert_takes_only_what_is_lent(&wide, smlane_lane_at(gpu, i));
    occupy(owner, &busy);
    const footprint narrow = stepped_on(guest, 0);
    assert_int_equal(common_sms(&narrow, &owned), 0);
    release(owner, &busy);
    assert_int_equal(busy.sms, owned.sms);
    assert_int_equal(stepped_on(guest, 0).sms, widest);
    assert_ok(smlane_close(gpu));
}

static void a_borrower_takes_what_is_lent_and_no_floor_or_third_lane(void **state) {
    (void)state;
    check_widths("owner=64:floor=0,guest=rest:borrow=yes", 132);
    check_widths("owner=2:floor=0,guest=rest:borrow=yes", 132);
    check_widths("owner=64:floor=16,guest=rest:borrow=yes", 116);
    check_widths("owner=6:floor=2,guest=rest:borrow=yes", 130);
    check_widths("guest=48:borrow=yes,owner=rest:floor=0", 132);
    check_widths("owner=32:floor=0,third=16,guest=rest:borrow=yes", 116);
    check_widths("owner=32:floor=0,third=2,guest=rest:borrow=yes", 130);
    check_widths("guest=48:borrow=yes,third=8,owner=rest:floor=0", 124);
    check_widths("owner=32:floor=0,guest=16:borrow=yes,third=rest", 48);
    check_widths("owner=32:floor=8,guest=16:borrow=yes,third=rest", 40);
    check_widths("owner=32:floor=8,other=16:floor=0,third=8,guest=rest:borrow=yes", 116);
    check_widths("owner=32:floor=0,guest=16:borrow=yes,other=rest:borrow=yes", 48);
    check_widths("owner=32:floor=0,other=16:borrow=yes,guest=rest:borrow=yes", 116);
}

static void write_random_layout(char text[256], unsigned short seed[3]) {
    static const char *const names[] = {"guest", "owner", "c", "d"};
    static const char *const sizes[] = {"2", "6", "8", "16", "32", "10:cluster=2", "16:cluster=16"};
    static const char *const roles[] = {":floor=0", ":floor=2", "", ":borrow=yes"};
    const long count = 2 + nrand48(seed) % 3, rest = nrand48(seed) % (count + 1);
    for (long i = 0, used = 0; i < count; i++) {
        const char *role = i == 0 ? ":borrow=yes" : roles[nrand48(seed) % (i == 1 ? 2 : 4)];
        used += snprintf(text + used, (size_t)(256 - used), "%s=%s%s,", names[i],
                         i == rest ? "rest" : sizes[(size_t)nrand48(seed) % COUNT_OF(sizes)], role);
    }
}

static void a_random_layout_is_refused_or_keeps_every_floor(void **state) {
    (void)state;
    unsigned short seed[3] = {1, 2, 3};
    unsigned opened = 0;
    for (int i = 0; i < 600; i++) {
        char layout[256];
        write_random_layout(layout, seed);
        const smlane_status status = smlane_open(0, layout, &gpu);
        if (status == SMLANE_UNSUPPORTED || status == SMLANE_BAD_LAYOUT)
            continue;
        if (status)
            fail_with("`%s` failed: %s", layout, smlane_last_error());
        guest = smlane_find(gpu, "guest");
        const footprint wide = stepped_on(guest, 0);
        for (size_t at = 1; at < smlane_plan_count(smlane_gpu_plan(gpu)); at++) {
            const smlane_grant *grant = smlane_lane_grant(smlane_lane_at(gpu, at));
            const footprint own = sms_of(smlane_lane_at(gpu, at));
            if (common_sms(&wide, &own) > (grant->lends ? grant->sms - grant->floor : 0))
                fail_with("in `%s`, the guest took SMs that %s keeps", layout, grant->name);
        }
        assert_ok(smlane_close(gpu));
        opened++;
    }
    assert_true(opened > 200);
}

static void one_busy_lender_leaves_the_nearer_one_to_be_borrowed(void **state) {
    (void)state;
    workload busy = {0};
    open_lanes("owner=16:floor=0,other=32:floor=0,guest=rest:borrow=yes");
    occupy(owner, &busy);
    assert_int_equal(stepped_on(guest, 0).sms, 116);
    release(owner, &busy);
    assert_ok(smlane_close(gpu));
}

static void with_nothing_lent_a_borrower_is_an_ordinary_lane(void **state) {
    (void)state;
    open_lanes("owner=64:floor=64,guest=rest:borrow=yes");
    assert_int_equal(stepped_on(guest, 0).sms, 68);
    assert_int_equal(lending_of(guest).widest_sms, 68);
    assert_ok(smlane_close(gpu));
}

static void open_requests_raw_work_and_keep_width_keep_a_step_at_home(void **state) {
    (void)state;
    workload raw = {.held = true};
    open_lanes("owner=64:floor=0,guest=rest:borrow=yes");
    assert_int_equal(stepped_on(guest, SMLANE_KEEP_WIDTH).sms, 68);
    begin_step(owner, 0);
    assert_int_equal(stepped_on(guest, 0).sms, 68);
    assert_ok(smlane_step_end(owner));
    assert_int_equal(stepped_on(guest, 0).sms, 132);
    launch(next_stream(owner), &raw);
    assert_int_equal(stepped_on(guest, 0).sms, 68);
    release(owner, &raw);
    assert_int_equal(lending_of(owner).requests, 2);
    assert_true(lending_of(guest).home_pieces == 3 && lending_of(guest).wide_pieces == 1);
    assert_int_equal(sms_of(guest).sms, 68);
    assert_ok(smlane_close(gpu));
}

static void a_step_that_would_outlast_an_announcement_stays_at_home(void **state) {
    (void)state;
    static trail path;
    open_lanes("owner=64:floor=0,guest=rest:borrow=yes");
    step(guest, &path, 0, 300 * MS);
    assert_ok(smlane_wait(guest, PATIENCE));
    stepped_on(guest, SMLANE_KEEP_WIDTH);
    assert_ok(smlane_announce(owner, now() + 150 * MS));
    assert_int_equal(stepped_on(guest, 0).sms, 68);
    assert_ok(smlane_announce(owner, now() + PATIENCE));
    assert_int_equal(stepped_on(guest, 0).sms, 132);
    assert_ok(smlane_close(gpu));
}

static void a_request_that_finds_the_borrower_in_is_counted_as_late(void **state) {
    (void)state;
    static trail path;
    workload borrowed = {0};
    open_lanes("owner=64:floor=0,guest=rest:borrow=yes");
    step(guest, &path, 0, 2 * MS);
    assert_ok(smlane_wait(guest, PATIENCE));
    stepped_on(owner, 0);
    assert_int_equal(lending_of(owner).late_reclaims, 0);
    occupy(guest, &borrowed);
    stepped_on(owner, 0);
    release(guest, &borrowed);
    const smlane_lending counts = lending_of(owner);
    assert_true(counts.requests == 2 && counts.late_reclaims == 1);
    assert_in_range(counts.reclaim_bound_ns, 1, PATIENCE);
    assert_ok(smlane_close(gpu));
}

static void a_wide_stream_is_the_lanes_own_until_its_step_ends(void **state) {
    (void)state;
    const char sent[] = "wide";
    char received[sizeof sent] = "";
    void *memory;
    open_lanes("owner=64:floor=0,guest=rest:borrow=yes");
    CUstream stream = begin_step(guest, 0);
    assert_ptr_not_equal(stream, smlane_stream(guest));
    assert_ok(smlane_alloc(guest, stream, sizeof sent, &memory));
    assert_ok(smlane_copy(guest, stream, memory, sent, sizeof sent, PATIENCE));
    assert_ok(smlane_copy(guest, stream, received, memory, sizeof sent, PATIENCE));
    assert_ok(smlane_free(guest, stream, memory));
    assert_ok(smlane_step_end(guest));
    assert_refused(smlane_alloc(guest, stream, sizeof sent, &memory), "not one of lane");
    assert_ok(smlane_close(gpu));
    assert_string_equal(received, sent);
}

static const char *try_to_end_step(void *lane, unsigned index) {
    (void)index;
    return smlane_step_end(lane) == SMLANE_BAD_ARGUMENT ? nullptr : "it was not refused";
}

static void another_thread_cannot_end_a_borrowers_step(void **state) {
    (void)state;
    open_lanes("owner=64:floor=0,guest=rest:borrow=yes");
    begin_step(guest, 0);
    join_crew(start_crew(1, try_to_end_step, guest));
    assert_ok(smlane_step_end(guest));
    assert_ok(smlane_close(gpu));
}

static void an_update_that_is_refused_in_a_step_changes_nothing(void **state) {
    (void)state;
    static trail path;
    open_lanes("owner=64:floor=0,guest=rest:borrow=yes");
    smlane_graph *graph = bind_to(guest, chain(&path, 0, 1, 0));
    assert_ok(smlane_graph_keep_width(graph));
    begin_step(guest, 0);
    assert_refused(smlane_graph_update(graph, chain(&path, 1, 1, 0)), "end it first");
    assert_ok(smlane_step_end(guest));
    run_graph(guest, graph);
    assert_int_equal(last_print(&path)->number, 0);
    assert_ok(smlane_close(gpu));
}

static void shared_lanes_run_everywhere(void **state) {
    (void)state;
    open_lanes("owner=shared:priority=high,guest=shared");
    assert_true(stepped_on(owner, 0).sms == 132 && stepped_on(guest, 0).sms == 132);
    assert_ptr_not_equal(smlane_stream(owner), smlane_stream(guest));
    assert_ok(smlane_close(gpu));
}

static void misuse_is_refused(void **state) {
    (void)state;
    static trail path;
    CUstream stream = nullptr;
    assert_fails(
        smlane_open(0, "a=8:floor=0,b=8:borrow=yes,c=8:borrow=yes,d=rest:borrow=yes", &gpu),
        SMLANE_UNSUPPORTED, "borrow");
    open_lanes("owner=64:floor=0,guest=rest:borrow=yes");
    smlane_graph *graph = bind_to(guest, chain(&path, 0, 1, 0));
    assert_refused(smlane_step_begin(nullptr, 0, &stream), "`lane`");
    assert_refused(smlane_step_begin(guest, 0, nullptr), "`stream`");
    assert_refused(smlane_step_begin(guest, 2, &stream), "`flags`");
    assert_refused(smlane_step_end(nullptr), "`lane`");
    assert_refused(smlane_step_end(guest), "in no step");
    assert_refused(smlane_step_end(owner), "in no step");
    assert_refused(smlane_announce(nullptr, 1), "`lane`");
    assert_refused(smlane_graph_keep_width(nullptr), "`graph`");
    assert_refused(smlane_lane_lending(guest, nullptr), "`lending`");
    assert_refused(smlane_lane_lending(guest, &(smlane_lending){0}), "SMLANE_LENDING");
    begin_step(guest, 0);
    assert_refused(smlane_step_begin(guest, 0, &stream), "end it first");
    assert_refused(smlane_graph_launch(graph, nullptr), "end it first");
    assert_ok(smlane_step_end(guest));
    assert_null(stream);
    assert_ok(smlane_close(gpu));
    assert_int_equal(path.count, 0);
}

int main(int count, char **arguments) {
    (void)count;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_borrower_takes_what_is_lent_and_no_floor_or_third_lane),
        cmocka_unit_test(a_random_layout_is_refused_or_keeps_every_floor),
        cmocka_unit_test(one_busy_lender_leaves_the_nearer_one_to_be_borrowed),
        cmocka_unit_test(with_nothing_lent_a_borrower_is_an_ordinary_lane),
        cmocka_unit_test(open_requests_raw_work_and_keep_width_keep_a_step_at_home),
        cmocka_unit_test(a_step_that_would_outlast_an_announcement_stays_at_home),
        cmocka_unit_test(a_request_that_finds_the_borrower_in_is_counted_as_late),
        cmocka_unit_test(a_wide_stream_is_the_lanes_own_until_its_step_ends),
        cmocka_unit_test(another_thread_cannot_end_a_borrowers_step),
        cmocka_unit_test(an_update_that_is_refused_in_a_step_changes_nothing),
        cmocka_unit_test(shared_lanes_run_everywhere),
        cmocka_unit_test(misuse_is_refused),
    };
    return RUN_TESTS(tests, arguments);
}
