/* The three fast paths, on every vector path: against the general round, and however the rows are
 * cut into calls. Some rows are extreme, so that the two forms of the round take turns. */
#include "harness/game.h"

#include <math.h>
#include <stdio.h>

enum { ROUNDS = 60, LONGEST = 259 };

static const size_t dims[] = {2, 3, 4, 7, 8, 9, 16, 21, 32, 67, LONGEST};
static const char *const paths[] = {"portable", "avx2", "avx512"};
static const char *const learners[] = {"set=ball:1.5", "set=simplex map=euclidean", "set=simplex",
                                       "set=simplex update=lazy"};

/* NULL if the processor lacks the path. */
static bregman_model *start(size_t variant, const char *step, const bregman_callbacks *callbacks) {
    char options[128];
    snprintf(options, sizeof options, "%s kernels=%s dim=%zu %s",
             learners[variant % COUNT(learners)], paths[variant / COUNT(learners) % COUNT(paths)],
             dims[variant / COUNT(learners) / COUNT(paths)], step);
    describe_case("%s", options);
    bregman_model *model = NULL;
    bregman_error error = {0};
    const bregman_status status = try_create(options, callbacks, &model, &error);
    if (status != BREGMAN_UNSUPPORTED)
        expect_ok(status, &error);
    return model;
}

static const size_t VARIANTS = COUNT(learners) * COUNT(paths) * COUNT(dims);

static void make_rows(size_t dim, uint64_t seed, double largest, double *rows) {
    for (size_t t = 0; t < ROUNDS; t++) {
        const double size = t < 20        ? 1
                            : t % 7 == 3  ? 0
                            : t % 11 == 5 ? 1e-80
                            : t == 45     ? largest
                                          : 1;
        for (size_t i = 0; i < dim; i++)
            rows[t * dim + i] = size * uniform(&seed, -1, 1.5);
    }
}

static void expect_cuts_to_change_nothing(size_t variant, const char *step, double largest) {
    static double rows[ROUNDS * LONGEST], expected[ROUNDS * LONGEST], decisions[ROUNDS * LONGEST];
    bregman_model *whole = start(variant, step, NULL);
    if (!whole)
        return;
    const size_t dim = bregman_dim(whole);
    make_rows(dim, variant, largest, rows);
    update(whole, ROUNDS, rows, expected);
    struct snapshot state;
    take_snapshot(whole, &state);
    const size_t batches[] = {1, 2, 3, 10, ROUNDS};
    for (size_t i = 0; i < COUNT(batches); i++) {
        const size_t batch = batches[i];
        const bool kept = batch < 10; /* the ball plays blocks only if no decisions are wanted */
        bregman_model *cut = start(variant, step, NULL);
        for (size_t t = 0; t < ROUNDS; t += batch)
            update(cut, batch, rows + t * dim, kept ? decisions + t * dim : NULL);
        expect_all_near(ROUNDS * dim, decisions, expected, 0);
        expect(has_state(cut, &state), "the saved bytes differ, at %zu rows a call", batch);
        expect_same(summary_number(cut, "mean_loss"), summary_number(whole, "mean_loss"), 0);
        bregman_destroy(cut);
    }
    bregman_destroy(whole);
}

static void any_cut_gives_the_same_bits(void **state) {
    (void)state;
    const char *const steps[] = {"step=adaptive", "step=sqrt:2", "step=constant:0.3",
                                 "step=sqrt:0.1"};
    for (size_t variant = 0; variant < VARIANTS; variant++)
        for (size_t i = 0; i < COUNT(steps); i++) {
            expect_cuts_to_change_nothing(variant, steps[i], 5000);
            expect_cuts_to_change_nothing(variant, steps[i], 1e70);
        }
}

/* A caller's steps always go through the general round. */
static int shrinking(void *user, size_t round, double *step) {
    (void)user;
    *step = 2 / sqrt((double)round);
    return 0;
}

static void a_fast_path_agrees_with_the_general_round(void **state) {
    (void)state;
    static double rows[ROUNDS * LONGEST], expected[ROUNDS * LONGEST], decisions[ROUNDS * LONGEST];
    const bregman_callbacks own_steps = {sizeof own_steps, .step = shrinking};
    for (size_t variant = 0; variant < VARIANTS; variant++) {
        bregman_model *general = start(variant, "", &own_steps);
        if (!general)
            continue;
        bregman_model *fast = start(variant, "step=sqrt:2", NULL);
        const size_t dim = bregman_dim(fast);
        make_rows(dim, variant, 5000, rows);
        update(general, ROUNDS, rows, expected);
        update(fast, ROUNDS, rows, decisions);
        expect_all_near(ROUNDS * dim, decisions, expected, 1e-11);
        struct figures figures = certify(fast, NULL);
        figures.worst_case_bound = NAN; /* a caller's steps have none */
        expect_same_figures(figures, certify(general, NULL), 1e-11 * figures.bound);
        expect_near(summary_number(fast, "mean_loss"), summary_number(general, "mean_loss"), 1e-9);
        bregman_destroy(general);
        bregman_destroy(fast);
    }
}

/* ---- Exponential weights, once a game is long enough for δ to be bounded in one pass ---- */

enum { OPENING = 1 << 16, WIDEST = 387, LATER_ROUNDS = 150 };

static int steady(void *user, size_t round, double *step) {
    (void)user, (void)round;
    *step = 0.25;
    return 0;
}

/* Moves of every length, on noise, on one rare loser, on one rare winner and on two even camps. */
static void make_late_row(size_t dim, size_t t, uint64_t *seed, double *row) {
    const double size = pow(10, uniform(seed, -2, 2.5));
    const size_t odd_one = (size_t)uniform(seed, 0, (double)dim);
    for (size_t i = 0; i < dim; i++) {
        const double shapes[] = {uniform(seed, 0, 1), i == odd_one, i != odd_one, (double)(i % 2)};
        row[i] = size * shapes[t % COUNT(shapes)] - 3;
    }
}

static bregman_model *open_long_game(const char *path, size_t dim, const char *step,
                                     const bregman_callbacks *callbacks) {
    static double rows[OPENING + WIDEST];
    char options[128];
    snprintf(options, sizeof options, "set=simplex kernels=%s dim=%zu %s", path, dim, step);
    describe_case("%s", options);
    bregman_model *model = NULL;
    if (try_create(options, callbacks, &model, NULL) == BREGMAN_UNSUPPORTED)
        return NULL;
    uint64_t seed = dim;
    for (size_t i = 0; i < COUNT(rows); i++)
        rows[i] = uniform(&seed, 0, 0.1);
    update(model, OPENING / dim + 1, rows, NULL);
    return model;
}

static void expect_close_bounds(const char *path, size_t dim, const char *step,
                                const bregman_callbacks *same_steps) {
    static double rows[LATER_ROUNDS * WIDEST];
    bregman_model *general = open_long_game(path, dim, "", same_steps);
    if (!general)
        return;
    bregman_model *fast = open_long_game(path, dim, step, NULL);
    bregman_model *whole = open_long_game(path, dim, step, NULL);
    uint64_t seed = dim;
    double slack = certify(fast, NULL).bound - certify(general, NULL).bound;
    for (size_t t = 0; t < LATER_ROUNDS; t++) {
        make_late_row(dim, t, &seed, rows + t * dim);
        update(general, 1, rows + t * dim, NULL);
        update(fast, 1, rows + t * dim, NULL);
        expect_all_near(dim, bregman_decision(fast), bregman_decision(general), 1e-10);
        const double exact = certify(general, NULL).bound, before = slack;
        slack = certify(fast, NULL).bound - exact;
        expect(slack - before > -1e-12 * exact, "round %zu falls %g short of δ", t, before - slack);
        expect(slack < 1e-5 * exact, "the bound is %g above %g", slack, exact);
    }
    expect(slack > 1e-12, "no δ was bounded, so this tests nothing");
    update(whole, LATER_ROUNDS, rows, NULL);
    struct snapshot state;
    take_snapshot(whole, &state);
    expect(has_state(fast, &state), "a batch and a row a call save different bytes");
    bregman_destroy(general);
    bregman_destroy(fast);
    bregman_destroy(whole);
}

static void one_pass_bounds_each_delta_closely_from_above(void **state) {
    (void)state;
    const bregman_callbacks falling = {sizeof falling, .step = shrinking};
    const bregman_callbacks constant = {sizeof constant, .step = steady};
    const size_t widths[] = {5, 21, WIDEST};
    for (size_t path = 0; path < COUNT(paths); path++)
        for (size_t i = 0; i < COUNT(widths); i++) {
            expect_close_bounds(paths[path], widths[i], "step=sqrt:2", &falling);
            expect_close_bounds(paths[path], widths[i], "step=constant:0.25", &constant);
        }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_cut_gives_the_same_bits),
        cmocka_unit_test(a_fast_path_agrees_with_the_general_round),
        cmocka_unit_test(one_pass_bounds_each_delta_closely_from_above),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
