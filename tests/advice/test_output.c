#include <stdlib.h>

#include "plots.h"

static char *text_of(const advice *found) {
    char *text;
    size_t length;
    FILE *file = open_memstream(&text, &length);
    advice_print(found, file);
    assert_int_equal(fclose(file), 0);
    return text;
}

/* It outlasts the model. */
static advice advice_on(const char *kernel) {
    struct trace model = {0};
    stage on = set_stage(&model);
    play(plot_of("block-size"), &on, 3, 8 * MS, false);
    for (size_t i = 0; i < model.kernels.count; i++)
        model.kernels.at[i].name = kernel;
    advice found = advise(&model);
    discard(&model);
    return found;
}

TEST(text_has_every_part) {
    advice found = advice_on("scale(float*)");
    char *text = text_of(&found);
    assert_contains(text, "1. A block size is no multiple of 32 [block-size]\n"
                          "   Subject   scale(float*)\n"
                          "   Cost      about 6 ms in 3 repeats, the worst at 0.001006 s\n"
                          "   Evidence  A block of 48 threads");
    assert_contains(text, "\n   Cure      Use a multiple of 32");
    free(text);
    advice_free(&found);
    text = text_of(&found);
    assert_contains(text, "No advice");
    free(text);
}

TEST(a_name_neither_steers_nor_floods_the_terminal) {
    char name[5000] = "\x1b[2J\n";
    memset(name + strlen(name), 'x', 4000);
    advice found = advice_on(name);
    char *text = text_of(&found);
    assert_contains(text, "?[2J?xxx");
    for (const char *line = text; *line; line = strchr(line, '\n') + 1)
        assert_in_range(strcspn(line, "\n"), 0, 80);
    free(text);
    advice_free(&found);
}

TEST(a_name_keeps_its_letters) {
    char name[300] = "größe\xc2\x9b", *end = name + strlen(name);
    for (int i = 0; i < 60; i++)
        end = stpcpy(end, "核");
    advice found = advice_on(name);
    char *text = text_of(&found);
    assert_contains(text, "Subject   größe?核核");
    assert_contains(text, "核...\n");
    free(text);
    advice_free(&found);
}

TEST(json_has_every_field) {
    advice found = advice_on("scale(float*)");
    json_t *list = advice_json(&found);
    const char *rule, *subject, *lane, *text;
    double cost, start, end;
    int count;
    assert_int_equal(json_unpack(list, "[{ss ss ss ss ss sf si sf sf ss!}!]", "rule", &rule,
                                 "title", &text, "subject", &subject, "evidence", &text, "cure",
                                 &text, "cost_us", &cost, "count", &count, "start_us", &start,
                                 "end_us", &end, "lane", &lane),
                     0);
    assert_string_equal(rule, "block-size");
    assert_string_equal(subject, "scale(float*)");
    assert_string_equal(lane, "device");
    assert_true(cost == 6000 && count == 3 && start == 1006 && end == 9006);
    json_decref(list);
    advice_free(&found);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(text_has_every_part),
        cmocka_unit_test(a_name_neither_steers_nor_floods_the_terminal),
        cmocka_unit_test(a_name_keeps_its_letters), cmocka_unit_test(json_has_every_field)};
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
