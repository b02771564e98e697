/* The wider family through the C library: its bounds on hostile rows, its saved state, what a
 * failed round leaves, and the rules that see only values. */
#include "harness/model.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

enum { DIM = 3, ROUNDS = 60 };

static const char *const LEARNERS[] = {
    "rule=strongly-convex:1 loss=quadratic set=l1:1",
    "rule=newton:0.01,10 loss=quadratic set=ball:1",
    "rule=newton:0.01,10 loss=quadratic set=simplex",
    "rule=adagrad set=box:-1,2",
    "rule=optimistic set=ball:1",
    "rule=optimistic update=lazy map=tsallis",
    "rule=fixed-share:2",
    "rule=drift set=ball:1",
    "rule=drift:3 set=box:0,1 loss=quadratic",
    "rule=drift",
    "set=all loss=quadratic",
    "rule=one-point:60 loss=quadratic set=box:0,1 seed=5",
    "rule=two-point:60 loss=quadratic set=l1:1",
    "rule=leader set=ball:1",
    "rule=frank-wolfe set=box:-1,2",
    "rule=frank-wolfe loss=quadratic",
};

static double uniform(uint64_t *seed) {
    *seed = *seed * 6364136223846793005U + 1442695040888963407U;
    return (double)(*seed >> 11) * 0x1p-52 - 1;
}

static bregman_model *create_in_three(const char *options, const bregman_callbacks *callbacks) {
    char all[200];
    snprintf(all, sizeof all, "dim=%d %s", DIM, options);
    describe_case("%s", all);
    return create(all, callbacks);
}

static void a_save_and_a_load_between_rounds_change_nothing(void **state) {
    (void)state;
    for (size_t i = 0; i < COUNT(LEARNERS); i++) {
        uint64_t seed = i;
        double rows[ROUNDS * DIM];
        for (size_t k = 0; k < COUNT(rows); k++)
            rows[k] = 2 * uniform(&seed) + 0.5;
        bregman_model *whole = create_in_three(LEARNERS[i], NULL);
        bregman_model *cut = create_in_three(LEARNERS[i], NULL);
        struct snapshot snapshot;
        update(whole, ROUNDS, rows, NULL);
        for (size_t t = 0; t < ROUNDS; t++) {
            take_snapshot(cut, &snapshot);
            bregman_destroy(cut);
            cut = restore(&snapshot, NULL);
            update(cut, 1, rows + t * DIM, NULL);
        }
        expect_all_near(DIM, bregman_decision(cut), bregman_decision(whole), 0);
        expect_same_figures(certify(cut, NULL), certify(whole, NULL), 0);
        take_snapshot(whole, &snapshot);
        expect(has_state(cut, &snapshot), "the saved states differ");
        bregman_destroy(cut);
        bregman_destroy(whole);
    }
}

static void an_extreme_row_is_played_or_changes_nothing(void **state) {
    (void)state;
    const double rows[][DIM] = {
        {0, 0, 0},          {1e-310, 0, 0},           {1, NAN, 0},     {1, -2, 3},
        {1e200, -1e200, 0}, {INFINITY, 0, 0},         {1.5e308, 0, 0}, {1.5e308, 0, 0},
        {-1.5e308, 0, 0},   {1e308, -1e308, 1.5e308}, {1, 2, 3}};
    for (size_t i = 0; i < COUNT(LEARNERS); i++) {
        bregman_model *model = create_in_three(LEARNERS[i], NULL);
        size_t failures = 0;
        for (size_t t = 0; t < COUNT(rows); t++) {
            struct snapshot before;
            take_snapshot(model, &before);
            if (bregman_update(model, 1, DIM, rows[t], NULL, NULL) != BREGMAN_OK) {
                failures++;
                expect(has_state(model, &before), "row %zu failed, and changed the state", t);
            }
            for (size_t k = 0; k < DIM; k++)
                expect(isfinite(bregman_decision(model)[k]), "row %zu spoils the decision", t);
            certify(model, NULL);
        }
        expect(failures >= 2, "a row that is not finite was played");
        bregman_destroy(model);
    }
}

/* By turns: noise, a slow drift, a push against the decision, and rare huge rows. */
static void choose_row(uint64_t *seed, size_t style, const double *w, double *row) {
    const double burst = uniform(seed) > 0.9 ? 30 : 0.1;
    for (size_t i = 0; i < DIM; i++)
        row[i] = style == 0   ? uniform(seed)
                 : style == 1 ? row[i] + uniform(seed) / 10
                 : style == 2 ? (w[i] > 1.0 / DIM ? 1 : -1)
                              : burst * uniform(seed);
}

static void expect_bounds_throughout(const char *options, bool has_closed_form) {
    for (uint64_t game = 0; game < 8; game++) {
        bregman_model *model = create_in_three(options, NULL);
        uint64_t seed = game;
        double row[DIM] = {1, -0.5, 0};
        for (size_t t = 0; t < ROUNDS; t++) {
            choose_row(&seed, game % 4, bregman_decision(model), row);
            update(model, 1, row, NULL);
            const struct figures figures = certify(model, NULL);
            const double slack = 1e-9 * (1 + fabs(figures.bound));
            expect_at_most(figures.regret, figures.bound + slack);
            if (has_closed_form)
                expect_at_most(figures.bound, figures.worst_case_bound + slack);
        }
        bregman_destroy(model);
    }
}

static void the_optimist_keeps_its_bounds_in_every_setting(void **state) {
    (void)state;
    const char *const spaces[] = {"set=ball:2",
                                  "set=l1:1 start=3,0,-1",
                                  "set=box:-1,2",
                                  "map=euclidean",
                                  "map=entropy",
                                  "map=entropy set=capped-simplex:0.5 start=1,2,3",
                                  "map=tsallis",
                                  "map=entropy set=box:0,2",
                                  "map=log-barrier set=box:0.1,2"};
    const char *const steps[] = {"adaptive", "constant:0.3", "sqrt:2", "lipschitz:110"};
    for (size_t i = 0; i < COUNT(spaces) * COUNT(steps) * 2; i++) {
        char options[160];
        snprintf(options, sizeof options, "rule=optimistic %s step=%s update=%s",
                 spaces[i / 2 / COUNT(steps)], steps[i / 2 % COUNT(steps)],
                 i % 2 ? "lazy" : "active");
        expect_bounds_throughout(options, true);
    }
}

static void the_others_keep_their_bounds(void **state) {
    (void)state;
    const char *const learners[] = {
        "rule=strongly-convex:1 loss=quadratic set=ball:0.5 start=4,0,0",
        "rule=strongly-convex:0.1 loss=quadratic",
        "rule=newton:0.0003,55 loss=quadratic set=box:0,1",
        "rule=newton:0.0003,55 loss=quadratic set=l1:1",
        "rule=newton:0.0003,55 loss=quadratic",
        "rule=adagrad set=box:-3,-1 start=-2,0,-9",
        "rule=adagrad:0.01 set=box:-1,1",
        "rule=adagrad:50 set=box:-1,1 loss=quadratic",
        "rule=drift set=ball:2 start=5,0,0",
        "rule=drift set=l1:1 loss=quadratic",
        "rule=drift set=capped-simplex:0.5",
        "rule=fixed-share:0",
        "rule=fixed-share",
        "rule=fixed-share:7"};
    for (size_t i = 0; i < COUNT(learners); i++)
        expect_bounds_throughout(learners[i], true);
    expect_bounds_throughout("set=all loss=quadratic start=20,0,-5", false);
    expect_bounds_throughout("rule=frank-wolfe set=l1:1 loss=quadratic start=2,0,0", false);
    expect_bounds_throughout("rule=frank-wolfe set=capped-simplex:0.5", false);
}

static void a_factor_on_the_gradients_changes_no_decision(void **state) {
    (void)state;
    const char *const learners[] = {
        "set=all",         "rule=adagrad set=box:-1,1", "rule=fixed-share",
        "rule=optimistic", "rule=optimistic set=l1:1",  "rule=two-point:60 set=ball:1",
        "rule=drift",      "rule=drift set=ball:1",     "rule=frank-wolfe set=ball:1"};
    const double factors[] = {0x1p-600, 0x1p600};
    for (size_t i = 0; i < COUNT(learners) * 2; i++) {
        bregman_model *plain = create_in_three(learners[i / 2], NULL);
        bregman_model *scaled = create_in_three(learners[i / 2], NULL);
        uint64_t seed = i;
        for (size_t t = 0; t < ROUNDS; t++) {
            double row[DIM];
            choose_row(&seed, 0, NULL, row);
            update(plain, 1, row, NULL);
            for (size_t k = 0; k < DIM; k++)
                row[k] *= factors[i % 2];
            update(scaled, 1, row, NULL);
            expect_all_near(DIM, bregman_decision(scaled), bregman_decision(plain), 1e-9);
        }
        const struct figures figures = certify(scaled, NULL);
        expect(!(figures.regret > figures.bound) && !(figures.regret > figures.worst_case_bound),
               "a bound is below the regret");
        bregman_destroy(plain);
        bregman_destroy(scaled);
    }
}

struct oracle {
    size_t calls;
    double probes[2][DIM], values[2];
};

/* ‖w − (0.5, 0.5, 0.5)‖₁, with a gradient that would mislead any rule that read it. */
static int distance(void *user, size_t round, size_t dim, const double *w, double *value,
                    double *gradient) {
    (void)round;
    struct oracle *oracle = user;
    for (size_t i = 0; i < dim; i++) {
        *value += fabs(w[i] - 0.5);
        gradient[i] = NAN;
    }
    memcpy(oracle->probes[oracle->calls % 2], w, sizeof *oracle->probes);
    oracle->values[oracle->calls++ % 2] = *value;
    return 0;
}

static void two_values_a_round_minimise_a_function(void **state) {
    (void)state;
    struct oracle oracle = {0};
    const bregman_callbacks callbacks = {sizeof callbacks, &oracle, .objective = distance};
    bregman_model *model = create_in_three("rule=two-point:2500,1.75 set=box:-1,1", &callbacks);
    const double radius = 0.01;
    double w[DIM] = {0}, squares = 0, cost = 0;
    bregman_error error;
    for (size_t t = 0; t < 2500; t++) {
        expect_all_near(DIM, bregman_decision(model), w, 1e-9);
        memcpy(w, bregman_decision(model), sizeof w);
        expect_ok(bregman_run(model, 1, NULL, &error), &error);
        const double slope = DIM * (oracle.values[0] - oracle.values[1]) / (2 * radius);
        double length = 0;
        squares += slope * slope;
        cost += (oracle.values[0] + oracle.values[1]) / 2;
        for (size_t i = 0; i < DIM; i++) {
            const double s = (oracle.probes[0][i] - w[i]) / radius;
            expect_near(oracle.probes[1][i], w[i] - radius * s, 1e-12);
            length += s * s;
            w[i] = fmin(fmax(w[i] - 1.98 * sqrt(DIM / (2 * squares)) * slope * s, -0.99), 0.99);
        }
        expect_near(length, 1, 1e-9);
    }
    expect_near(summary_number(model, "mean_loss"), cost / 2500, 1e-12);
    const struct figures figures = certify(model, NULL);
    expect(isnan(figures.regret) && isnan(figures.linearized_regret), "no gradient is known");
    expect_at_most(cost, figures.worst_case_bound); /* the least loss is 0 */

    bregman_minimum minimum;
    expect_error(bregman_minimize(model, 1, true, 0, &minimum, &error), BREGMAN_BAD_OPTION, &error,
                 "not exact");
    expect_ok(bregman_minimize(model, 0, false, 0, &minimum, &error), &error);
    expect_all_near(DIM, minimum.point, ((double[]){0.5, 0.5, 0.5}), 0.05);
    bregman_destroy(model);
}

static void what_a_rule_cannot_do_is_refused(void **state) {
    (void)state;
    const char *const cases[][2] = {
        {"rule=strongly-convex", "--rule takes"},
        {"rule=strongly-convex:0", "positive"},
        {"rule=strongly-convex:1 step=sqrt:1", "no --step"},
        {"rule=strongly-convex:1 update=lazy", "no --update"},
        {"rule=strongly-convex:1 map=entropy", "--map euclidean"},
        {"rule=newton:1", "--rule takes"},
        {"rule=newton:1,0", "positive"},
        {"rule=newton:0,1", "positive"},
        {"rule=newton:1,1 set=all", "diameter"},
        {"rule=newton:1,1 dim=1001", "at most 1000"},
        {"rule=adagrad set=ball:1", "box"},
        {"rule=adagrad:0 set=all", "positive"},
        {"rule=optimistic update=active-plain", "active or lazy"},
        {"rule=optimistic set=all", "bounded"},
        {"rule=fixed-share set=capped-simplex:0.5 dim=3", "--set simplex"},
        {"rule=fixed-share set=box:0,1", "--set simplex"},
        {"rule=fixed-share:1.5", "whole"},
        {"rule=fixed-share:-1", "whole"},
        {"rule=fixed-share:1e300", "whole"},
        {"rule=fixed-share start=1,2", "no --start"},
        {"rule=drift set=all", "bounded"},
        {"rule=drift:-1", "not negative"},
        {"rule=drift map=entropy", "--map euclidean"},
        {"rule=coin set=ball:1", "--set all"},
        {"rule=one-point:10", "ball"},
        {"rule=one-point:0 set=ball:1", "rounds"},
        {"rule=one-point:2e15 set=ball:1", "rounds"},
        {"rule=one-point:10,-1,1 set=ball:1", "negative"},
        {"rule=one-point:10,1,-1 set=ball:1", "negative"},
        {"rule=one-point:10,1 set=ball:1", "--rule takes"},
        {"rule=two-point:10 set=ball:1 loss=unknown", "values"},
        {"rule=leader set=all", "bounded"},
        {"rule=frank-wolfe set=all", "bounded"},
        {"rule=own", "--rule takes"},
    };
    for (size_t i = 0; i < COUNT(cases); i++)
        expect_refusal(cases[i][0], NULL, cases[i][1]);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_save_and_a_load_between_rounds_change_nothing),
        cmocka_unit_test(an_extreme_row_is_played_or_changes_nothing),
        cmocka_unit_test(the_optimist_keeps_its_bounds_in_every_setting),
        cmocka_unit_test(the_others_keep_their_bounds),
        cmocka_unit_test(a_factor_on_the_gradients_changes_no_decision),
        cmocka_unit_test(two_values_a_round_minimise_a_function),
        cmocka_unit_test(what_a_rule_cannot_do_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
