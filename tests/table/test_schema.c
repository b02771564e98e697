#include "harness/check.h"
#include "table/schema.h"

#include <bregman/host.h>

#include <math.h>
#include <string.h>

enum { TARGET, TIME, LABELS, REST, ROLE_COUNT };

static const struct column_role ROLES[] = {
    [TARGET] = {.option.name = "target",
                .type = BREGMAN_USE_NUMBERS,
                .usual = NAMES("y", "outcome")},
    [TIME] = {.option = {"time", "COL", NULL, "the time, or none"},
              .type = BREGMAN_USE_TIME,
              .usual = bregman_time_names,
              .takes_dates = true},
    [LABELS] = {.type = BREGMAN_USE_LABEL, .leading = NAMES("day"), .takes_row_labels = true},
    [REST] = {.type = BREGMAN_USE_ANY, .takes_the_rest = true},
};

static const struct option_spec OPTIONS[] = {
    {{"target", "COL", NULL, ""}, OPTION_TEXT, OPTION_FIXED},
    {{"time", "COL", NULL, ""}, OPTION_TEXT, OPTION_FIXED},
    {{"ignore", "A,B", NULL, ""}, OPTION_TEXT, OPTION_FIXED},
    {{NULL, NULL, NULL, NULL}, OPTION_TEXT, OPTION_UNSAVED}};

static const double NUMBERS[] = {1, 2};
static const char *const DATES[] = {"1970-01-02", "1970-01-03 00:01"}, *const BLANKS[] = {NULL,
                                                                                          NULL};

static struct arena arena;
static struct binding bound;
static bregman_error error;

static bregman_status bind_columns(const char *option, const bregman_column *columns,
                                   size_t width) {
    struct options options = {.specs = OPTIONS, .arena = &arena};
    struct schema schema = {0};
    assert_int_equal(bregman_options_apply(&options, NAMES(option), NULL), BREGMAN_OK);
    assert_int_equal(bregman_open_schema(&schema, ROLES, ROLE_COUNT, &options, NULL, NULL),
                     BREGMAN_OK);
    return bregman_bind(&schema, &(bregman_table){2, width, columns}, &bound, &arena, &error);
}

static void each_rule_gives_way_to_those_before_it(void **state) {
    (void)state;
    const bregman_column columns[] = {{"", NUMBERS, NULL},
                                      {"Day", NUMBERS, NULL},
                                      {"a", NUMBERS, NULL},
                                      {"when", NULL, DATES},
                                      {" Y ", NUMBERS, NULL}};
    static const struct {
        const char *option;
        size_t roles[5];
    } cases[] = {{NULL, {LABELS, LABELS, REST, TIME, TARGET}},
                 {"target=DAY", {LABELS, TARGET, REST, TIME, REST}},
                 {"time=none", {LABELS, LABELS, REST, REST, TARGET}},
                 {"time=(unnamed)", {TIME, LABELS, REST, REST, TARGET}},
                 {"ignore=w*,y", {LABELS, LABELS, REST, IGNORED_COLUMN, IGNORED_COLUMN}}};
    for (size_t c = 0; c < sizeof cases / sizeof *cases; c++) {
        assert_int_equal(bind_columns(cases[c].option, columns, 5), BREGMAN_OK);
        for (size_t i = 0; i < 5; i++)
            expect(bound.columns[i].role == cases[c].roles[i], "case %zu, column %zu", c, i);
    }
    assert_int_equal(bind_columns(NULL, (bregman_column[]){columns[2], columns[1]}, 2), BREGMAN_OK);
    assert_int_equal(bound.rest_count, 2); /* "Day" is not in front */
}

static void columns_come_typed(void **state) {
    (void)state;
    const bregman_column columns[] = {{"y", NULL, BLANKS}, {"date", NULL, DATES}};
    assert_int_equal(bind_columns(NULL, columns, 2), BREGMAN_OK);
    assert_true(isnan(bound.of[TARGET]->numbers[1]));
    expect_near(bound.of[TIME]->times[1].second, 2 * 86400 + 60, 0);
}

static void expect_refusal(const char *option, bregman_column second, const char *words, size_t row,
                           size_t column) {
    const bregman_column columns[] = {{"y", NUMBERS, NULL}, second};
    assert_int_equal(bind_columns(option, columns, 2), BREGMAN_BAD_DATA);
    expect(strstr(error.message, words) && error.row == row && error.column == column, "%s",
           error.message);
}

static void a_refusal_names_its_place(void **state) {
    (void)state;
    const size_t nowhere = BREGMAN_NOWHERE;
    expect_refusal(NULL, (bregman_column){"Y", NUMBERS, NULL}, "two columns", nowhere, 1);
    expect_refusal(NULL, (bregman_column){"outcome", NUMBERS, NULL}, "--target", nowhere, 1);
    expect_refusal("target=y*", (bregman_column){"a", NUMBERS, NULL}, "no such", nowhere, nowhere);
    expect_refusal("target=a", (bregman_column){"a", NULL, NAMES(NULL, "x")}, "is text", 1, 1);
    expect_refusal(NULL, (bregman_column){"ds", NULL, NAMES("2024-03", "soon")}, "not a time", 1,
                   1);
    expect_refusal(NULL, (bregman_column){"ds", NULL, BLANKS}, "time is missing", 0, 1);
}

static void a_mark_is_a_whole_cell(void **state) {
    (void)state;
    assert_true(bregman_is_missing("", 0) && bregman_is_missing("-NaN", 4));
    assert_true(bregman_is_missing("NATO", 2));
    assert_false(bregman_is_missing("NATO", 4) || bregman_is_missing("NA", 1));
    assert_false(bregman_is_missing("NA\0", 3) || bregman_is_missing("-1", 2));
}

static int clear_arena(void **state) {
    (void)state;
    bregman_arena_clear(&arena);
    return 0;
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_rule_gives_way_to_those_before_it),
        cmocka_unit_test(columns_come_typed),
        cmocka_unit_test(a_refusal_names_its_place),
        cmocka_unit_test(a_mark_is_a_whole_cell),
    };
    return cmocka_run_group_tests(tests, NULL, clear_arena);
}
