#include "support.h"

TEST(every_key_is_reported) {
    assert_string_equal(
        everything_in(
            "vision=64:floor=0:period=10ms:priority=high,train=rest:borrow=yes:wait=poll"),
        "vision=64,high,adaptive,floor 0,10000000 ns train=68,normal,poll,borrows");
    assert_string_equal(everything_in("a=2:priority=low:wait=spin:borrow=no,b=2:wait=yield,"
                                      "c=2:wait=block,d=2:wait=auto:priority=normal"),
                        "a=2,low,spin b=2,normal,yield c=2,normal,block d=2,normal,auto");
}

TEST(text_as_people_type_or_save_it_gives_the_clean_result) {
    static const char *const spellings[] = {
        "a=25%:priority=high,b=rest",
        "a=25%:priority=high,b=rest,",
        "a=25%:priority=high\nb=rest\n",
        "a=25%:priority=high,\r\nb=rest,\r\n",
        "a=25%:priority=high\rb=rest\r",
        "a=25%:priority=high\n, b=rest",
        "\n\n  a=25%:priority=high  \n \t\n\n  b=rest\n\n",
        "\357\273\277a=25%:priority=high\r\nb=rest",
        " a = 25 % : priority = high , b = rest ",
        "a\t=\t25%\t:\tpriority\t=\thigh\t,\tb\t=\trest",
        "a=25\302\240%:priority=high,\302\240b=rest\302\240",
        "a=25\342\200\257%:priority=high,b=rest\342\200\213",
        "a=25%:PRIORITY=High,b=REST",
        "a=025.00%:priority=high,b=rest",
    };
    for (size_t i = 0; i < COUNT_OF(spellings); i++)
        assert_string_equal(everything_in(spellings[i]),
                            "a=32,high,adaptive b=100,normal,adaptive");
}

TEST(leading_zeros_are_decimal) {
    assert_string_equal(sizes_of(&h100, "a=010:cluster=02,b=000000000000000000000000008"), "10 8");
    assert_string_equal(streams_of(&h100, "a=2:streams=010"), "10");
}

TEST(periods_take_units_and_fractions) {
    static const char *const periods[] = {"a=2:period=2500us",        "a=2:period=2.5 ms",
                                          "a=2:period=2.5MS",         "a=2:period=.0025s",
                                          "a=2:period=2500000ns",     "a=2:period=2500\302\265s",
                                          "a=2:period=2500 \316\274s"};
    for (size_t i = 0; i < COUNT_OF(periods); i++)
        assert_string_equal(everything_in(periods[i]), "a=2,normal,adaptive,2500000 ns");
    assert_contains(everything_in("a=2:period=3600s"), "3600000000000 ns");
}

static smlane_grant first_lane_of(const char *layout) {
    smlane_plan *plan = must_plan(&h100, layout);
    const smlane_grant lane = *smlane_plan_lane(plan, 0);
    smlane_plan_destroy(plan);
    return lane;
}

TEST(a_period_for_polling_is_the_only_limit_with_a_default) {
    const smlane_grant usual = first_lane_of("a=2");
    assert_int_equal(usual.poll_ns, 50000);
    assert_int_equal(usual.deadline_ns + usual.memory_cap, 0);
    const smlane_grant given = first_lane_of("a=2:Poll-Every=0.2ms:DEADLINE = 1.5 s");
    assert_int_equal(given.poll_ns, 200000);
    assert_int_equal(given.deadline_ns, 1500000000);
}

TEST(caps_take_binary_and_decimal_units) {
    static const struct {
        const char *layout;
        uint64_t bytes;
    } caps[] = {
        {"a=2:memory-cap=1B", 1},
        {"a=2:memory-cap=2kB", 2000},
        {"a=2:memory-cap=2KiB", 2048},
        {"a=2:memory-cap=3 mb", 3000000},
        {"a=2:memory-cap=.5MiB", 524288},
        {"a=2:memory-cap=1.5GB", 1500000000},
        {"a=2:memory-cap=1.5gib", 1610612736},
        {"a=2:memory-cap=2TB", 2000000000000},
        {"a=2:memory-cap=0.75TiB", UINT64_C(3) << 38},
        {"a=2:memory-cap=1024TiB", UINT64_C(1) << 50},
    };
    for (size_t i = 0; i < COUNT_OF(caps); i++)
        assert_int_equal(first_lane_of(caps[i].layout).memory_cap, caps[i].bytes);
}

TEST(numbers_never_wrap_around) {
    static const char *const layouts[] = {
        "a=4294967298",
        "a=18446744073709551618",
        "a=18446744073709551666%",
        "a=18446744074%",
        "a=2:cluster=4294967298",
        "a=2:streams=18446744073709551617",
        "a=2:floor=4294967296",
        "a=2:floor=4294967295",
        "a=2:period=18446744074s",
        "a=2:period=18446744073709551617ns",
        "a=2:deadline=18446744074s",
        "a=2:poll-every=18446744073709551617ns",
        "a=2:memory-cap=16777217TiB",
        "a=2:memory-cap=18446744073709551617B",
        "a=2147483648,b=2147483648,c=2",
    };
    for (size_t i = 0; i < COUNT_OF(layouts); i++)
        refusal(&h100, layouts[i]);
}

TEST(names_keep_their_case_and_may_be_long) {
    assert_string_equal(everything_in("A=2,a=4"), "A=2,normal,adaptive a=4,normal,adaptive");
    assert_contains(everything_in("0_net-v1.2=2"), "0_net-v1.2=2");
    sml_writer layout = SML_WRITER(128);
    sml_write(&layout, "%064d=2", 0);
    assert_contains(everything_in(layout.text + 1), layout.text + 1);
    assert_contains(refusal(&h100, layout.text), "longer than 63");
}

TEST(sixty_four_lanes_are_the_most) {
    smlane_plan *plan = must_plan(&h100, many_lanes(64, "2", ""));
    assert_int_equal(smlane_plan_count(plan), 64);
    assert_string_equal(smlane_plan_lane(plan, 63)->name, "l63");
    assert_null(smlane_plan_lane(plan, 64));
    smlane_plan_destroy(plan);
    assert_contains(refusal(&h100, many_lanes(65, "2", "")), "`l64` is one lane too many");
}

TEST(oversized_text_is_refused_without_reading_to_its_end) {
    char text[SMLANE_MAX_LAYOUT + 1] = "a=2";
    memset(text + 3, ' ', sizeof text - 3);
    assert_contains(refusal(&h100, text), "4096 bytes");
    text[SMLANE_MAX_LAYOUT] = '\0';
    assert_string_equal(sizes_of(&h100, text), "2");
}

TEST(text_is_checked_without_a_device) {
    assert_int_equal(sml_layout_check("a=5000,b=rest"), SMLANE_OK);
    assert_int_equal(sml_layout_check("a=rest,b=rest"), SMLANE_BAD_LAYOUT);
    assert_int_equal(sml_layout_check(nullptr), SMLANE_BAD_ARGUMENT);
}

TEST(values_outside_their_enums_have_a_name) {
    assert_string_equal(smlane_priority_name((smlane_priority)2), "unknown");
    assert_string_equal(smlane_priority_name((smlane_priority)-2), "unknown");
    assert_string_equal(smlane_wait_mode_name(SMLANE_WAIT_AUTO + 1), "unknown");
    assert_string_equal(smlane_wait_mode_name(SMLANE_WAIT_DEFAULT), "adaptive");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_key_is_reported),
        cmocka_unit_test(text_as_people_type_or_save_it_gives_the_clean_result),
        cmocka_unit_test(leading_zeros_are_decimal),
        cmocka_unit_test(periods_take_units_and_fractions),
        cmocka_unit_test(a_period_for_polling_is_the_only_limit_with_a_default),
        cmocka_unit_test(caps_take_binary_and_decimal_units),
        cmocka_unit_test(numbers_never_wrap_around),
        cmocka_unit_test(names_keep_their_case_and_may_be_long),
        cmocka_unit_test(sixty_four_lanes_are_the_most),
        cmocka_unit_test(oversized_text_is_refused_without_reading_to_its_end),
        cmocka_unit_test(text_is_checked_without_a_device),
        cmocka_unit_test(values_outside_their_enums_have_a_name),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
