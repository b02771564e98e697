/* The simulator through the C library. test_simulator.py holds its figures against the theory. */
#include "harness/model.h"

#include <bregman/bandit.h>
#include <bregman/simulate.h>

#include <math.h>
#include <pthread.h>

static bregman_model *create_kind(const char *kind, const char *const *options,
                                  const bregman_callbacks *callbacks) {
    bregman_model *model = NULL;
    bregman_error error;
    expect_ok(bregman_create(kind, options, callbacks, &model, &error), &error);
    return model;
}

static void the_figures_are_those_of_single_runs(void **state) {
    (void)state;
    enum { RUNS = 5, POINTS = 3 };
    bregman_error error;
    double regrets[RUNS][POINTS], bound = 0;
    for (size_t run = 0; run < RUNS; run++) {
        bregman_model *bandit =
            create_kind("bandit", (const char *[]){"rule=exp3", "seed=4", NULL}, NULL);
        expect_ok(bregman_simulate_bandit(bandit, "gap", 1000, run, POINTS, regrets[run], &error),
                  &error);
        bregman_guarantee guarantee;
        expect_ok(bregman_certificate(bandit, &guarantee, &error), &error);
        bound += guarantee.bound.value / RUNS;
        bregman_destroy(bandit);
    }
    const char *options[] = {"rules=auto,exp3", "seed=4",   "rounds=1000",
                             "runs=5",          "points=3", NULL};
    bregman_model *model = create_kind("simulate", options, NULL);
    bregman_table curves;
    expect_ok(bregman_simulate(model, "gap", &curves, &error), &error);
    assert_int_equal(curves.rows, 2 * POINTS);
    for (size_t point = 0, row = POINTS; point < POINTS; point++, row++) {
        double mean = 0, squares = 0;
        for (size_t run = 0; run < RUNS; run++)
            mean += regrets[run][point] / RUNS;
        for (size_t run = 0; run < RUNS; run++)
            squares += pow(regrets[run][point] - mean, 2);
        assert_string_equal(curves.columns[0].text[row], "exp3");
        expect_near(curves.columns[1].numbers[row], ((double[]){333, 667, 1000})[point], 0);
        expect_near(curves.columns[2].numbers[row], mean, 1e-9);
        expect_near(curves.columns[3].numbers[row], sqrt(squares / (RUNS - 1) / RUNS), 1e-9);
    }
    expect_near(curves.columns[4].numbers[curves.rows - 1], bound, 1e-9);
    bregman_destroy(model);
}

struct watcher {
    pthread_t caller;
    size_t calls, strays;
};

static int stop_at_the_second_call(void *user, size_t done, size_t total) {
    struct watcher *watcher = user;
    watcher->strays += !pthread_equal(pthread_self(), watcher->caller) || done > total;
    return ++watcher->calls >= 2;
}

/* Left alone, each would take days. */
static void the_caller_can_stop_the_threads(void **state) {
    (void)state;
    const char *const scenarios[] = {"signs", "gap"};
    for (size_t i = 0; i < COUNT(scenarios); i++) {
        struct watcher watcher = {.caller = pthread_self()};
        const bregman_callbacks callbacks = {sizeof callbacks, &watcher,
                                             .progress = stop_at_the_second_call};
        const char *options[] = {"rounds=1000000000", "runs=10000", "threads=3", NULL};
        bregman_model *model = create_kind("simulate", options, &callbacks);
        bregman_error error;
        bregman_table curves;
        const bregman_value *summary = NULL;
        expect_error(bregman_simulate(model, scenarios[i], &curves, &error), BREGMAN_STOPPED,
                     &error, "progress");
        assert_int_equal(watcher.calls, 2);
        assert_int_equal(watcher.strays, 0);
        assert_int_equal(curves.rows, 0);
        expect_ok(bregman_summary(model, &summary, &error), &error);
        assert_int_equal(bregman_item(summary, "results")->type, BREGMAN_NULL);
        bregman_destroy(model);
    }
}

static void other_calls_are_refused_and_the_model_goes_on(void **state) {
    (void)state;
    bregman_model *model = create_kind("simulate", (const char *[]){"rounds=10", NULL}, NULL);
    bregman_model *game = create("", NULL);
    bregman_error error;
    const bregman_table empty = {0};
    expect_error(bregman_feed(model, &empty, NULL, NULL, &error), BREGMAN_UNSUPPORTED, &error,
                 "tables");
    expect_error(bregman_guess(model, &empty, &error), BREGMAN_UNSUPPORTED, &error, "tables");
    expect_error(bregman_to_bytes(model, NULL, NULL, &error), BREGMAN_UNSUPPORTED, &error, "state");
    expect_error(bregman_simulate(game, "signs", NULL, &error), BREGMAN_UNSUPPORTED, &error, "");
    expect_error(bregman_simulate(model, NULL, NULL, &error), BREGMAN_BAD_OPTION, &error,
                 "scenario");
    assert_int_equal(bregman_simulate(model, "signs", NULL, NULL), BREGMAN_OK);
    assert_int_equal(bregman_simulate(model, "alternating", NULL, NULL), BREGMAN_OK);
    expect_near(summary_number(model, "runs"), 1, 0);
    bregman_destroy(game);
    bregman_destroy(model);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_figures_are_those_of_single_runs),
        cmocka_unit_test(the_caller_can_stop_the_threads),
        cmocka_unit_test(other_calls_are_refused_and_the_model_goes_on),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
