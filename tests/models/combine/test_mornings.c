/* Under every rule, many short runs with a saved state give what one long run does. */
#include "harness/check.h"
#include "harness/sheets.h"

static const char *const RULES[] = {"rule=auto", "rule=mean",       "rule=median",
                                    "rule=ogd",  "rule=adahedge",   "rule=mlpol",
                                    "rule=boa",  "rule=fixed-share"};

static const struct shape SHAPES[] = {
    {1, 1, 0, 1, 1, {NULL}},
    {2, 2, 0, 1, 3, {"delay=2"}},
    {2, 1, 3, 1, 0, {NULL}},
    {1, 1, 0, 2, 1, {"block=day"}},
    /* These are only cut. */
    {2, 1, 0, 1, 0, {"block=2"}},
    {1, 1, 0, 1, 0, {"time=none"}},
    {2, 1, 0, 1, 0, {"block=3", "delay=1"}},
    {1, 1, 0, 0, 0, {"block=3", "delay=1"}},
};
enum { DAILY_SHAPES = 4 };

static bregman_error error;
#define succeed(call) expect((call) == BREGMAN_OK, "%s", error.message)

static bregman_model *create(const char *rule, const struct shape *shape) {
    const char *options[] = {rule, shape->options[0], shape->options[1], NULL};
    bregman_model *model = NULL;
    succeed(bregman_create("combine", options, NULL, &model, &error));
    return model;
}

/* Plays the table, if there is one, then saves the model and loads it again. */
static void run(bregman_model **model, const bregman_table *table, const bregman_table *outcomes,
                double *forecasts) {
    bregman_table results;
    succeed(bregman_combine(
        *model, &(bregman_combination){table != NULL, table, outcomes, &results, NULL, NULL, 0},
        &error));
    for (size_t i = 0; i < results.rows; i++)
        forecasts[i] = results.columns[results.width - 1].numbers[i];
    const void *bytes = NULL;
    size_t size = 0;
    bregman_model *saved = *model;
    succeed(bregman_to_bytes(saved, &bytes, &size, &error));
    succeed(bregman_from_bytes(bytes, size, NULL, NULL, NULL, model, &error));
    bregman_destroy(saved);
}

/* Destroys the first model. */
static void expect_same_end(bregman_model *model, bregman_model *whole) {
    bregman_guarantee ours, theirs;
    succeed(bregman_certificate(model, &ours, &error));
    succeed(bregman_certificate(whole, &theirs, &error));
    expect_same(ours.linearized_regret.value, theirs.linearized_regret.value, 1e-10);
    expect_same(ours.bound.value, theirs.bound.value, 1e-10);
    expect_same(ours.worst_case_bound.value, theirs.worst_case_bound.value, 1e-10);
    const bregman_value *summary = NULL, *expected = NULL;
    succeed(bregman_summary(model, &summary, &error));
    succeed(bregman_summary(whole, &expected, &error));
    assert_int_equal(bregman_item(summary, "pending")->count, 0);
    for (size_t k = 0; k < EXPERTS; k++)
        expect_near(bregman_item(summary, "weights")->items[k].number,
                    bregman_item(expected, "weights")->items[k].number, 1e-10);
    bregman_destroy(model);
}

/* Each morning's job runs twice: on all rows so far, or on the new ones and a table of outcomes. */
static bregman_model *every_morning(const char *rule, const struct history *history, bool joined,
                                    const double *expected) {
    bregman_model *model = create(rule, history->shape);
    struct sheet rows, outcomes;
    double forecasts[MOST_ROWS] = {0};
    for (size_t first = 0, end = 0; end < history->rows; first = joined ? end : 0) {
        const int today = history->made[end], known = today - history->shape->lag;
        while (end < history->rows && history->made[end] == today)
            end++;
        fill_sheet(&rows, history, first, end, joined ? -1 : known);
        fill_sheet(&outcomes, history, 0, history->rows, known);
        for (int again = 0; again < 2; again++) {
            run(&model, &rows.table, joined ? &outcomes.table : NULL, forecasts);
            expect_all_near(end - first, forecasts, expected + first, 1e-11);
        }
    }
    run(&model, NULL, fill_sheet(&outcomes, history, 0, history->rows, 2 * TIMES), forecasts);
    return model;
}

static void check_cuts(const char *rule, const struct history *history, bregman_model *whole,
                       const double *expected) {
    struct sheet sheet;
    double forecasts[MOST_ROWS] = {0};
    const size_t levels = (size_t)history->shape->levels; /* a row's are sorted together */
    for (size_t cut = levels; cut < history->rows && cut <= 15; cut += levels) {
        bregman_model *model = create(rule, history->shape);
        run(&model, fill_sheet(&sheet, history, 0, cut, 2 * TIMES), NULL, forecasts);
        run(&model, fill_sheet(&sheet, history, cut, history->rows, 2 * TIMES), NULL,
            forecasts + cut);
        expect_all_near(history->rows, forecasts, expected, 0);
        expect_same_end(model, whole);
    }
}

static void short_runs_give_what_one_long_run_does(void **state) {
    (void)state;
    static struct history history;
    for (size_t i = 0; i < COUNT(SHAPES) * COUNT(RULES); i++) {
        const size_t shape = i / COUNT(RULES);
        const char *rule = RULES[i % COUNT(RULES)];
        describe_case("%s, shape %zu", rule, shape);
        make_history(&history, &SHAPES[shape]);
        struct sheet sheet;
        double expected[MOST_ROWS] = {0};
        bregman_model *whole = create(rule, history.shape);
        run(&whole, fill_sheet(&sheet, &history, 0, history.rows, 2 * TIMES), NULL, expected);
        check_cuts(rule, &history, whole, expected);
        for (int joined = 0; shape < DAILY_SHAPES && joined < 2; joined++)
            expect_same_end(every_morning(rule, &history, joined, expected), whole);
        bregman_destroy(whole);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(short_runs_give_what_one_long_run_does)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
