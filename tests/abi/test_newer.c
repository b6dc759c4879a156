#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#include "facts.h"

static void declarations_match_the_newer_headers(void **state) {
    (void)state;
    unsigned differences = 0;
    const abi_fact *newer = newer_facts;
    for (const abi_fact *ours = our_facts; ours->expression; ours++, newer++) {
        if (ours->value == newer->value)
            continue;
        print_error("%s is %zu, but %s is %zu in the newer headers\n", ours->expression,
                    ours->value, newer->expression, newer->value);
        differences++;
    }
    assert_int_equal(differences, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(declarations_match_the_newer_headers)};
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
