#include "support.h"

typedef struct example {
    const char *layout;
    unsigned column;
    const char *message;
} example;

static void assert_refusals(const example *examples, size_t count) {
    for (const example *e = examples; e < examples + count; e++) {
        sml_writer column = SML_WRITER(64), excerpt = SML_WRITER(256);
        sml_write(&column, "line 1, column %u", e->column);
        sml_write(&excerpt, "\n  %s\n  %*s", e->layout, (int)e->column, "^");
        const char *message = refusal(&h100, e->layout);
        assert_contains(message, e->message);
        assert_contains(message, column.text);
        assert_contains(message, excerpt.text);
    }
}

TEST(an_empty_layout_gets_an_example) {
    assert_contains(refusal(&h100, ""), "train=rest");
    assert_contains(refusal(&h100, "\357\273\277 \r\n\t\n"), "is empty");
}

TEST(malformed_lanes) {
    static const example examples[] = {
        {",", 1, "a lane is empty"},
        {"a=2,,b=2", 5, "a lane is empty"},
        {"a=2, ,", 6, "a lane is empty"},
        {"=2", 1, "no name"},
        {"a", 2, "needs `=` and a size"},
        {"a:2", 2, "needs `=` and a size"},
        {"my lane=2", 3, "not a name"},
        {"a=2,a=4", 5, "two lanes are named `a`"},
        {"a=2,Priority=high", 5, "after a colon, not a comma"},
        {"a=2,rest", 5, "write NAME=rest"},
        {"a=2 b=rest", 5, "a comma goes before a lane"},
        {"a=2;b=rest", 4, "not `;`"},
        {"a==2", 3, "one `=` too many"},
    };
    assert_refusals(examples, COUNT_OF(examples));
}

TEST(malformed_sizes) {
    static const example examples[] = {
        {"a=", 3, "the size is missing"},
        {"a=0", 3, "not a size"},
        {"a=-2", 3, "not a size"},
        {"a=2.5", 3, "not a size"},
        {"a=1.000", 3, "not a size"},
        {"a=0x10", 3, "not a size"},
        {"a=1e1", 3, "not a size"},
        {"a=1 6", 3, "not a size"},
        {"a=%", 3, "not a size"},
        {"a=0%", 3, "above 0%"},
        {"a=100.1%", 3, "up to 100%"},
        {"a=rset", 3, "did you mean `rest`?"},
        {"a=rest,b=rest", 10, "lane `b`: `a` takes the rest already"},
    };
    assert_refusals(examples, COUNT_OF(examples));
}

TEST(unknown_keys_and_values) {
    static const example examples[] = {
        {"a=2:priorty=high", 5, "did you mean `priority`?"},
        {"a=2:prio=high", 5, "did you mean `priority`?"},
        {"a=2:Stream=2", 5, "did you mean `streams`?"},
        {"a=2:colour=red", 5, "is not a key: use priority, cluster,"},
        {"a=2:high", 5, "did you mean `priority=high`?"},
        {"a=2:", 5, "a key is missing"},
        {"a=2:wait", 9, "a value is missing"},
        {"a=2:wait=", 10, "a value is missing"},
        {"a=2:priority=hgih", 14, "did you mean `high`?"},
        {"a=2:wait=yeild", 10, "did you mean `yield`?"},
        {"a=2:borrow=true", 12, "takes no or yes"},
        {"a=2:borrow=on", 12, "not a value for `borrow`: "},
        {"a=2:cluster=0", 13, "1 to 16"},
        {"a=2:cluster=17", 13, "1 to 16"},
        {"a=2:streams=0", 13, "1 to 128"},
        {"a=2:streams=129", 13, "1 to 128"},
        {"a=2:streams=1.000", 13, "1 to 128"},
        {"a=2:period=10", 12, "with its unit"},
        {"a=2:period=0ms", 12, "from 1ns"},
        {"a=2:deadline=5", 14, "with its unit"},
        {"a=2:deadline=5MB", 14, "such as 10ms"},
        {"a=2:deadline=3601s", 14, "to 3600s"},
        {"a=2:poll-every=0us", 16, "from 1ns"},
        {"a=2:poll_every=1ms", 5, "did you mean `poll-every`?"},
        {"a=2:memory=1GB", 5, "did you mean `memory-cap`?"},
        {"a=2:memory-cap=512", 16, "with its unit"},
        {"a=2:memory-cap=512M", 16, "such as 512MiB"},
        {"a=2:memory-cap=5ms", 16, "such as 512MiB"},
        {"a=2:memory-cap=0.5B", 16, "from 1B"},
        {"a=2:memory-cap=1025TiB", 16, "to 1024TiB"},
        {"a=2:wait=spin:WAIT=spin", 15, "`wait` is given twice"},
    };
    assert_refusals(examples, COUNT_OF(examples));
}

TEST(impossible_sizes_name_ones_that_work) {
    static const example examples[] = {
        {"a=133", 3, "would work: `a=132`"},
        {"a=200,b=rest", 3, "would work: `a=128`"},
        {"a=130,b=rest", 3, "`a=128`, or `cluster=2` on `a`"},
        {"a=66,b=66", 8, "`a` rounds up from 66 to 72"},
        {"a=66,b=66", 8, "would work: `b=56`"},
        {"a=1%", 3, "would work: `a=2`"},
        {"a=8:floor=9", 11, "`floor=8` on `a`, or `a=16`"},
        {"a=200,b=200", 3, "no size above 64"},
    };
    assert_refusals(examples, COUNT_OF(examples));
}

TEST(too_many_lanes_for_a_small_card_are_counted) {
    smlane_device small = a100;
    small.sms = 16;
    assert_contains(refusal(&small, many_lanes(10, "2", "")), "only the lanes up to `l7`");
}

TEST(the_place_is_counted_as_an_editor_does) {
    assert_contains(refusal(&h100, "a=2\r\n\r\nb=x\r\nc=2"), "line 3, column 3, lane `b`");
    assert_contains(smlane_last_error(), "\n  b=x\n    ^");
    assert_contains(refusal(&h100, "\357\273\277a=\302\240x"), "line 1, column 4");
    assert_contains(smlane_last_error(), "\n  a= x\n     ^");
}

TEST(a_long_line_is_shown_around_the_place) {
    const char *message = refusal(&h100, many_lanes(40, "2", "z=@"));
    const char *excerpt = strstr(message, "\n  ..."), *caret_line = strrchr(message, '\n');
    assert_non_null(excerpt);
    assert_int_equal(strchr(excerpt, '@') - excerpt, strchr(caret_line, '^') - caret_line);
    assert_true(caret_line - excerpt < 80);
}

TEST(control_characters_are_harmless) {
    assert_contains(refusal(&h100, "a\033[2J\302\233=2"), "\n  a?[2J?=2\n   ^");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_empty_layout_gets_an_example),
        cmocka_unit_test(malformed_lanes),
        cmocka_unit_test(malformed_sizes),
        cmocka_unit_test(unknown_keys_and_values),
        cmocka_unit_test(impossible_sizes_name_ones_that_work),
        cmocka_unit_test(too_many_lanes_for_a_small_card_are_counted),
        cmocka_unit_test(the_place_is_counted_as_an_editor_does),
        cmocka_unit_test(a_long_line_is_shown_around_the_place),
        cmocka_unit_test(control_characters_are_harmless),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
