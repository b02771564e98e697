/* The library inside a program that has chosen a locale of its own. */
#include "base/text.h"
#include "harness/check.h"
#include "table/schema.h"

#include <ctype.h>
#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void expect_the_hosts_locale(void) {
    char text[8];
    snprintf(text, sizeof text, "%g", 0.5);
    assert_string_equal(text, "0,5");
    assert_int_not_equal(tolower('I'), 'i');
}

static int choose_the_locale(void **state) {
    (void)state;
    const bool chosen = setlocale(LC_NUMERIC, "awkward") && setlocale(LC_CTYPE, "awkward");
    return !chosen || unsetenv("LOCPATH") != 0; /* glibc's newlocale would leak its copy */
}

static void numbers_keep_their_point(void **state) {
    (void)state;
    expect_the_hosts_locale();
    bregman_model *model = NULL;
    bregman_error error;
    const char *options[] = {"set=box:-1.5,0.25", "start=-9,0.125,9", NULL};
    assert_int_equal(bregman_create("play", options, NULL, &model, &error), BREGMAN_OK);
    expect_all_near(3, bregman_decision(model), ((double[]){-1.5, 0.125, 0.25}), 0);
    bregman_destroy(model);

    assert_int_equal(
        bregman_create("play", (const char *[]){"set=ball:-0.5", NULL}, NULL, NULL, &error),
        BREGMAN_BAD_OPTION);
    assert_string_equal(error.message, "--set ball:-0.5 needs a positive radius");
    char text[WRITTEN_NUMBER_SIZE];
    assert_string_equal(bregman_write_number(text, 1234.1), "1234.1");
    assert_string_equal(bregman_write_number(text, 0.1 + 0.2), "0.30000000000000004");
    expect_the_hosts_locale();
}

static void names_match_in_any_case(void **state) {
    (void)state;
    struct arena arena = {0};
    const char *written = " \tPRIX ÉTÉ \xC3 ";
    assert_string_equal(bregman_fold(&arena, written, strlen(written)), "prix été \xC3");
    assert_true(bregman_same_word("ID_2", "id_2"));
    assert_false(bregman_same_word("id", "id2") || bregman_same_word("id2", "id") ||
                 bregman_same_word("a[", "a{"));
    assert_string_equal(bregman_fold(&arena, "PERIOD", 6), "period");
    bregman_arena_clear(&arena);
    expect_the_hosts_locale();
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(numbers_keep_their_point),
        cmocka_unit_test(names_match_in_any_case),
    };
    return cmocka_run_group_tests(tests, choose_the_locale, NULL);
}
