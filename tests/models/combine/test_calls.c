#include "base/checksum.h"
#include "base/generator.h"
#include "harness/check.h"

#include <bregman/course.h>
#include <bregman/experts.h>

#include <math.h>
#include <stdio.h>
#include <string.h>

enum { ROWS = 60, EXPERTS = 3 };

static const char *const RULES[] = {"rule=auto", "rule=mean",       "rule=median",
                                    "rule=ogd",  "rule=adahedge",   "rule=mlpol",
                                    "rule=boa",  "rule=fixed-share"};

static bregman_error error;
#define succeed(call) expect((call) == BREGMAN_OK, "%s", error.message)

struct history {
    double x[ROWS * EXPERTS], y[ROWS];
};

static struct history make_history(double absent) {
    struct generator generator = bregman_seed_generator(1, 0);
    struct history history;
    for (size_t t = 0; t < ROWS; t++) {
        history.y[t] = 10 + bregman_random_normal(&generator);
        for (size_t k = 0; k < EXPERTS; k++)
            history.x[t * EXPERTS + k] =
                random_uniform(&generator) < absent
                    ? NAN
                    : history.y[t] + (double)k - 0.7 + bregman_random_normal(&generator);
        history.y[t] = random_uniform(&generator) < absent / 2 ? NAN : history.y[t];
    }
    return history;
}

static bregman_model *create(const char *kind, const char *first, const char *second,
                             const bregman_callbacks *callbacks) {
    bregman_model *model = NULL;
    succeed(bregman_create(kind, (const char *[]){first, second, NULL}, callbacks, &model, &error));
    return model;
}

static bregman_model *reload(bregman_model *model) {
    const void *bytes = NULL;
    size_t size = 0;
    bregman_model *copy = NULL;
    succeed(bregman_to_bytes(model, &bytes, &size, &error));
    succeed(bregman_from_bytes(bytes, size, NULL, NULL, NULL, &copy, &error));
    bregman_destroy(model);
    return copy;
}

static uint64_t state_of(bregman_model *model) {
    const void *bytes = NULL;
    size_t size = 0;
    succeed(bregman_to_bytes(model, &bytes, &size, &error));
    return bregman_xxh64(bytes, size, 0);
}

/* Destroys the model. */
static bregman_guarantee run_batch(bregman_model *model, const struct history *history,
                                   double *combined) {
    bregman_guarantee guarantee;
    succeed(
        bregman_combine_rows(model, ROWS, EXPERTS, NULL, history->x, history->y, combined, &error));
    succeed(bregman_certificate(model, &guarantee, &error));
    bregman_destroy(model);
    return guarantee;
}

static void check_single_rows(bregman_model *model, const struct history *history, bool timed,
                              const double *expected, double bound) {
    for (size_t t = 0; t < ROWS; t++) {
        char time[20];
        double combined = 0;
        snprintf(time, sizeof time, "%zu", t);
        succeed(bregman_forecast(model, timed ? time : NULL, EXPERTS, NULL,
                                 history->x + t * EXPERTS, &combined, &error));
        expect_same(combined, expected[t], 1e-11);
        model = t % 3 == 0 ? reload(model) : model;
        succeed(bregman_observe(model, timed ? time : NULL, history->y[t], &error));
    }
    bregman_guarantee guarantee;
    succeed(bregman_certificate(model, &guarantee, &error));
    expect_same(guarantee.bound.value, bound, 1e-9);
    bregman_destroy(model);
}

static void check_table(bregman_model *model, const struct history *history,
                        const double *expected) {
    double x[EXPERTS][ROWS];
    for (size_t t = 0; t < ROWS; t++)
        for (size_t k = 0; k < EXPERTS; k++)
            x[k][t] = history->x[t * EXPERTS + k];
    const bregman_column columns[] = {
        {"y", history->y, NULL}, {"a", x[0], NULL}, {"b", x[1], NULL}, {"c", x[2], NULL}};
    bregman_table results;
    succeed(bregman_feed(model, &(bregman_table){ROWS, COUNT(columns), columns}, &results, NULL,
                         &error));
    for (size_t t = 0; t < ROWS; t++)
        expect_same(results.columns[1].numbers[t], expected[t], 1e-11);
    bregman_destroy(model);
}

static void batches_rows_and_tables_agree(void **state) {
    (void)state;
    const char *options[] = {NULL, "delay=2", "block=4", "loss=absolute", "loss=pinball:0.3"};
    for (size_t rule = 0; rule < COUNT(RULES); rule++)
        for (size_t i = 0; i < 2 * COUNT(options); i++) {
            const struct history history = make_history(i % 2 ? 0.4 : 0);
            const char *option = options[i / 2];
            double expected[ROWS];
            describe_case("%s, setting %zu", RULES[rule], i);
            const double bound =
                run_batch(create("combine", RULES[rule], option, NULL), &history, expected)
                    .bound.value;
            check_single_rows(create("combine", RULES[rule], option, NULL), &history, false,
                              expected, bound);
            check_single_rows(create("combine", RULES[rule], option, NULL), &history, true,
                              expected, bound);
            check_table(create("combine", RULES[rule], option, NULL), &history, expected);
        }
}

static void a_long_batch_leaves_the_state_that_single_rows_do(void **state) {
    (void)state;
    const double spoilers[] = {NAN, 1e70, 10};
    for (size_t i = 0; i < 2 * COUNT(spoilers); i++) {
        struct history history = make_history(0);
        history.x[70] = history.x[90] = history.x[91] = history.x[92] = spoilers[i / 2];
        history.y[50] = i % 2 ? NAN : 10;
        bregman_model *batch = create("combine", "rule=mlpol", "remember=3", NULL);
        bregman_model *single = create("combine", "rule=mlpol", "remember=3", NULL);
        double together[ROWS], alone = 0;
        succeed(bregman_combine_rows(batch, ROWS, EXPERTS, NULL, history.x, history.y, together,
                                     &error));
        for (size_t t = 0; t < ROWS; t++) {
            succeed(bregman_combine_rows(single, 1, EXPERTS, NULL, history.x + t * EXPERTS,
                                         history.y + t, &alone, &error));
            describe_case("setting %zu, row %zu", i, t);
            expect_same(together[t], alone, 0);
        }
        assert_int_equal(state_of(batch), state_of(single));
        bregman_destroy(batch);
        bregman_destroy(single);
    }
}

static int absolute(void *user, double forecast, double outcome, double *value, double *slope) {
    *value = fabs(forecast - outcome);
    *slope = (forecast > outcome) - (forecast < outcome);
    return user && outcome == *(double *)user;
}

static int quartic(void *user, double forecast, double outcome, double *value, double *slope) {
    (void)user;
    *value = pow(forecast - outcome, 4);
    *slope = 4 * pow(forecast - outcome, 3);
    return 0;
}

static void an_own_loss_does_what_the_built_in_one_does(void **state) {
    (void)state;
    const struct history history = make_history(0.2);
    const bregman_callbacks own = {sizeof own, .loss = absolute};
    for (size_t rule = 0; rule < COUNT(RULES); rule += 5) {
        double ours[ROWS], theirs[ROWS];
        describe_case("%s", RULES[rule]);
        const bregman_guarantee built_in =
            run_batch(create("combine", RULES[rule], "loss=absolute", NULL), &history, ours);
        const bregman_guarantee called =
            run_batch(create("combine", RULES[rule], NULL, &own), &history, theirs);
        for (size_t t = 0; t < ROWS; t++)
            expect_same(theirs[t], ours[t], 1e-11);
        expect_near(called.regret.value, built_in.regret.value, 1e-6 + called.comparator_gap.value);
        expect_at_most(called.comparator_gap.value, 1e-3);
    }
}

static void an_own_loss_is_certified_against_a_grid_of_mixes(void **state) {
    (void)state;
    const struct history history = make_history(0);
    const bregman_callbacks own = {sizeof own, .loss = quartic};
    double combined[ROWS], regret = -INFINITY;
    const bregman_guarantee guarantee =
        run_batch(create("combine", NULL, NULL, &own), &history, combined);
    for (int a = 0; a <= 200; a++)
        for (int b = 0; a + b <= 200; b++) {
            double difference = 0;
            for (size_t t = 0; t < ROWS; t++) {
                const double *x = history.x + t * EXPERTS;
                const double mix = (a * x[0] + b * x[1] + (200 - a - b) * x[2]) / 200;
                difference += pow(combined[t] - history.y[t], 4) - pow(mix - history.y[t], 4);
            }
            regret = fmax(regret, difference);
        }
    expect_at_most(regret, guarantee.regret.value + 1e-6);
    expect_at_most(guarantee.regret.value, regret + 0.01);
    expect_at_most(guarantee.regret.value, guarantee.linearized_regret.value);
    expect_at_most(guarantee.linearized_regret.value, guarantee.bound.value);
}

static void a_batch_that_is_stopped_keeps_the_rows_before(void **state) {
    (void)state;
    struct history history = make_history(0);
    double refused = history.y[20], combined[ROWS], expected[ROWS];
    const bregman_callbacks own = {sizeof own, &refused, .loss = absolute};
    bregman_model *model = create("combine", NULL, NULL, &own);
    assert_int_equal(
        bregman_combine_rows(model, ROWS, EXPERTS, NULL, history.x, history.y, combined, &error),
        BREGMAN_STOPPED);
    assert_int_equal(error.row, 20);
    refused = NAN;
    succeed(bregman_combine_rows(model, ROWS - 20, EXPERTS, NULL, history.x + (size_t)20 * EXPERTS,
                                 history.y + 20, combined + 20, &error));
    bregman_destroy(model);
    run_batch(create("combine", NULL, NULL, &own), &history, expected);
    expect_all_near(ROWS, combined, expected, 1e-12);
}

static void a_batch_may_name_its_experts_in_another_order(void **state) {
    (void)state;
    struct history history = make_history(0), turned;
    const size_t tie = 30; /* nothing is learned from a row on which all agree */
    history.x[tie * EXPERTS] = history.x[tie * EXPERTS + 1] = history.x[tie * EXPERTS + 2];
    for (size_t i = 0; i < COUNT(turned.x); i++)
        turned.x[i] = history.x[i / EXPERTS * EXPERTS + EXPERTS - 1 - i % EXPERTS];
    const char *names[] = {"x3", "x2", "x1"};
    bregman_model *models[2];
    for (size_t i = 0; i < 2; i++) {
        models[i] = create("combine", "rule=mlpol", NULL, NULL);
        succeed(bregman_combine_rows(models[i], ROWS, EXPERTS, NULL, history.x, history.y, NULL,
                                     &error));
        succeed(bregman_combine_rows(models[i], ROWS, EXPERTS, i ? names : NULL,
                                     i ? turned.x : history.x, history.y, NULL, &error));
    }
    assert_int_equal(state_of(models[0]), state_of(models[1]));
    bregman_destroy(models[0]);
    bregman_destroy(models[1]);
}

static void a_loss_whose_gains_would_overflow_is_refused(void **state) {
    (void)state;
    const bregman_callbacks own = {sizeof own, .loss = quartic};
    bregman_model *model = create("combine", NULL, NULL, &own);
    succeed(bregman_forecast(model, NULL, 2, NULL, (double[]){1e50, 3e50}, NULL, &error));
    assert_int_equal(bregman_observe(model, NULL, 0, &error), BREGMAN_BAD_DATA);
    assert_non_null(strstr(error.message, "too steep"));
    bregman_destroy(model);
}

static void a_refused_call_changes_nothing(void **state) {
    (void)state;
    const double x[] = {1, 2};
    bregman_model *model = create("combine", NULL, NULL, NULL);
    succeed(bregman_forecast(model, "2024-01-01", 2, NULL, x, NULL, &error));
    const uint64_t before = state_of(model);
    const bregman_status refusals[] = {
        bregman_forecast(model, "2024-01-02", 2, NULL, (double[]){1, INFINITY}, NULL, NULL),
        bregman_forecast(model, "2024-01-02", 2, (const char *[]){"x1", "X1"}, x, NULL, NULL),
        bregman_forecast(model, "2024-01-01 10:00", 2, NULL, x, NULL, NULL),
        bregman_forecast(model, "soon", 2, NULL, x, NULL, NULL),
        bregman_forecast(model, "7", 2, NULL, x, NULL, NULL),
        bregman_forecast(model, NULL, 2, NULL, x, NULL, NULL),
        bregman_observe(model, "2024-01-01", INFINITY, NULL),
        bregman_observe(model, "2024-01-02", 1, NULL),
    };
    for (size_t i = 0; i < COUNT(refusals); i++)
        assert_int_equal(refusals[i], BREGMAN_BAD_DATA);
    assert_int_equal(bregman_invest(model, 1, 2, NULL, x, NULL, NULL), BREGMAN_UNSUPPORTED);
    assert_int_equal(state_of(model), before);
    succeed(bregman_observe(model, "2024-01-01", 1, &error));
    bregman_destroy(model);
}

static double forecast_after(double first_report, double outcome) {
    const char *days[] = {"2024-01-01", "2024-01-02", "2024-01-03"};
    bregman_model *model = create("combine", NULL, NULL, NULL);
    double combined = 0;
    for (size_t t = 0; t < COUNT(days); t++) {
        for (size_t earlier = 0; t == 2 && earlier < t; earlier++)
            succeed(bregman_observe(model, days[earlier], outcome, &error));
        succeed(bregman_forecast(model, days[t], 2, NULL, (double[]){5, 10}, &combined, &error));
        succeed(bregman_observe(model, days[t], first_report, &error));
    }
    bregman_destroy(model);
    return combined;
}

static void another_outcome_for_a_time_revises_it(void **state) {
    (void)state;
    expect_near(forecast_after(5, 10), forecast_after(10, 10), 1e-12);
    assert_true(forecast_after(5, 5) < 5.5 && forecast_after(5, 10) > 9.5);
}

static void a_far_date_is_refused_in_a_single_row_too(void **state) {
    (void)state;
    const char *dates[] = {"2024-01-01", "2024-01-02", "2024-01-03"};
    const double x[] = {1, 2};
    bregman_model *model = create("combine", NULL, NULL, NULL);
    for (size_t t = 0; t < COUNT(dates); t++)
        succeed(bregman_forecast(model, dates[t], 2, NULL, x, NULL, &error));
    const uint64_t before = state_of(model);
    assert_int_equal(bregman_forecast(model, "2204-01-04", 2, NULL, x, NULL, NULL),
                     BREGMAN_BAD_DATA);
    assert_int_equal(state_of(model), before);
    bregman_destroy(model);
}

static void a_single_row_waits_for_its_outcome(void **state) {
    (void)state;
    enum { HOURS = 168 };
    char times[HOURS][8];
    bregman_model *model = create("combine", "rule=mean", NULL, NULL);
    for (int t = 0; t < HOURS; t++) {
        snprintf(times[t], sizeof times[t], "%d", t);
        succeed(bregman_forecast(model, times[t], 2, NULL, (double[]){1, 3}, NULL, &error));
    }
    model = reload(model);
    for (int t = 0; t < HOURS; t++)
        succeed(bregman_observe(model, times[t], 1, &error));
    bregman_guarantee guarantee;
    succeed(bregman_certificate(model, &guarantee, &error));
    expect_near(guarantee.regret.value, HOURS, 1e-9);
    bregman_destroy(model);
}

/* The mark that ends a course counts outcomes that are not yet due, so it must not stay. */
static void a_course_may_be_asked_for_between_single_rows(void **state) {
    (void)state;
    const struct history history = make_history(0);
    bregman_model *model = create("combine", "delay=3", NULL, NULL);
    succeed(bregman_keep_course(model, &error));
    for (size_t t = 0; t < 20; t += 5) {
        const bregman_value *course = NULL;
        bregman_guarantee guarantee;
        succeed(bregman_combine_rows(model, 5, EXPERTS, NULL, history.x + t * EXPERTS,
                                     history.y + t, NULL, &error));
        succeed(bregman_certificate(model, &guarantee, &error));
        succeed(bregman_course(model, &course, &error));
        const bregman_value *regrets = bregman_item(bregman_item(course, "figures"), "regret");
        assert_int_equal(regrets->count, 1);
        expect_near(regrets->items[0].number, guarantee.regret.value, 1e-12);
    }
    bregman_destroy(model);
}

static void assets_are_matched_by_name(void **state) {
    (void)state;
    double weights[2];
    const bregman_value *summary = NULL;
    bregman_model *model = create("portfolio", "rule=hold", NULL, NULL);
    succeed(
        bregman_invest(model, 1, 2, (const char *[]){"a", "b"}, (double[]){3, 1}, NULL, &error));
    model = reload(model);
    const char *names[] = {"B", "a"};
    assert_int_equal(bregman_invest(model, 2, 2, names, (double[]){2, 1, 1, -1}, weights, &error),
                     BREGMAN_BAD_DATA);
    assert_true(error.row == 1 && error.column == 1);
    expect_all_near(2, weights, ((double[]){0.25, 0.75}), 1e-15);
    succeed(bregman_summary(model, &summary, &error));
    expect_near(bregman_item(summary, "wealth")->number, 2.5, 1e-15);
    bregman_destroy(model);
}

static bregman_status play_some(bregman_model *model, const struct history *history) {
    if (strcmp(bregman_kind(model), "portfolio") == 0)
        return bregman_invest(model, 6, EXPERTS, NULL, history->x, NULL, NULL);
    return bregman_combine_rows(model, 6, EXPERTS, NULL, history->x, history->y, NULL, NULL);
}

/* Long enough for two snapshots. Played again, it revises the outcomes. */
static bregman_status play_days(bregman_model *model, const struct history *history) {
    const bregman_value *summary = NULL;
    bregman_status status = bregman_summary(model, &summary, NULL);
    const size_t first =
        status == BREGMAN_OK && bregman_item(summary, "lifetime_rounds")->count > 0 ? 32 : 0;
    for (size_t t = first; t < (first > 0 ? 36 : 34) && status == BREGMAN_OK; t++) {
        const char day[] = {(char)('0' + t / 10), (char)('0' + t % 10), '\0'};
        const double x[] = {history->y[t % ROWS] - 1, 10};
        status = bregman_forecast(model, day, COUNT(x), NULL, x, NULL, NULL);
        if (status == BREGMAN_OK)
            status = bregman_observe(model, day, history->y[t % ROWS] + (first > 0), NULL);
    }
    return status;
}

typedef bregman_status player(bregman_model *, const struct history *);

/* The checksum is made to fit, so that only the checks on what is read stand in the way. */
static void damage_in_turn(bregman_model *model, player *play) {
    static unsigned char damaged[1 << 15];
    const struct history history = make_history(0.3);
    const void *bytes = NULL;
    size_t size = 0, loaded = 0, tried = 0;
    assert_int_equal(play(model, &history), BREGMAN_OK);
    succeed(bregman_to_bytes(model, &bytes, &size, &error));
    assert_true(size <= sizeof damaged);
    for (size_t at = 0; at + 8 < size; at += size > 4000 ? 3 : 1, tried++) {
        memcpy(damaged, bytes, size);
        damaged[at] ^= (unsigned char)(at % 5 < 3 ? 1 + at % 5 : 0x7F);
        const uint64_t checksum = bregman_xxh64(damaged, size - 8, 0);
        for (size_t i = 0; i < 8; i++)
            damaged[size - 8 + i] = (unsigned char)(checksum >> 8 * i);
        bregman_model *copy = NULL;
        if (bregman_from_bytes(damaged, size, NULL, NULL, NULL, &copy, NULL) != BREGMAN_OK)
            continue;
        const bregman_value *summary = NULL;
        play(copy, &history);
        bregman_summary(copy, &summary, NULL);
        bregman_destroy(copy);
        loaded++;
    }
    assert_true(loaded > 0 && loaded < tried);
    bregman_destroy(model);
}

/* The experts are 2 from their mean, and then the outcome is too. See bregman_base_radius. */
static void a_single_row_has_its_interval(void **state) {
    (void)state;
    const char *const times[][2] = {{NULL, NULL}, {"2024-01-01", "2024-01-02"}};
    const double radii[] = {4, exp(-0.25 * 0.03 / sqrt(3.0 / 16)) * (cbrt(4) - 1) * 6};
    for (size_t i = 0; i < COUNT(times); i++) {
        bregman_model *model = create("combine", "rule=mean", "interval=0.75", NULL);
        double lower = 0, upper = 0;
        for (size_t t = 0; t < 2; t++) {
            succeed(bregman_forecast(model, times[i][t], 2, NULL, (double[]){8, 12}, NULL, &error));
            model = reload(model);
            succeed(bregman_interval(model, times[i][t], &lower, &upper, &error));
            expect_near(lower, 10 - radii[t], 1e-12);
            expect_near(upper, 10 + radii[t], 1e-12);
            succeed(bregman_observe(model, times[i][t], 12, &error));
        }
        assert_int_equal(bregman_interval(model, "2024-01-03", &lower, &upper, NULL),
                         BREGMAN_BAD_DATA);
        bregman_destroy(model);
    }
}

static void no_damaged_state_leads_out_of_bounds(void **state) {
    (void)state;
    for (size_t rule = 0; rule < COUNT(RULES); rule++)
        damage_in_turn(create("combine", RULES[rule], "block=2", NULL), play_some);
    damage_in_turn(create("combine", "interval=0.9", "block=2", NULL), play_some);
    damage_in_turn(create("portfolio", "rule=ons", NULL, NULL), play_some);
    damage_in_turn(create("portfolio", "rule=eg:0.1", NULL, NULL), play_some);
    damage_in_turn(create("combine", "interval=0.9", "remember=2", NULL), play_days);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(another_outcome_for_a_time_revises_it),
        cmocka_unit_test(batches_rows_and_tables_agree),
        cmocka_unit_test(a_long_batch_leaves_the_state_that_single_rows_do),
        cmocka_unit_test(an_own_loss_does_what_the_built_in_one_does),
        cmocka_unit_test(an_own_loss_is_certified_against_a_grid_of_mixes),
        cmocka_unit_test(a_batch_that_is_stopped_keeps_the_rows_before),
        cmocka_unit_test(a_batch_may_name_its_experts_in_another_order),
        cmocka_unit_test(a_loss_whose_gains_would_overflow_is_refused),
        cmocka_unit_test(a_refused_call_changes_nothing),
        cmocka_unit_test(a_far_date_is_refused_in_a_single_row_too),
        cmocka_unit_test(a_single_row_waits_for_its_outcome),
        cmocka_unit_test(a_course_may_be_asked_for_between_single_rows),
        cmocka_unit_test(assets_are_matched_by_name),
        cmocka_unit_test(a_single_row_has_its_interval),
        cmocka_unit_test(no_damaged_state_leads_out_of_bounds),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
