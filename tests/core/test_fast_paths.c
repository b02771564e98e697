/* The three fast paths, on every vector path: against the general round, and however the rows are
 * cut into calls. Some rows are extreme, so that the two forms of the round take turns. */
#include "harness/game.h"

#include <math.h>
#include <stdio.h>

enum { ROUNDS = 60, LONGEST = 67 };

static const size_t dims[] = {2, 3, 4, 7, 8, 9, 16, 21, 32, LONGEST};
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
        const double size = t % 7 == 3 ? 0 : t % 11 == 5 ? 1e-80 : t == 45 ? largest : 1;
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
    for (size_t batch = 1; batch <= 3; batch++) {
        bregman_model *cut = start(variant, step, NULL);
        for (size_t t = 0; t < ROUNDS; t += batch)
            update(cut, batch, rows + t * dim, decisions + t * dim);
        expect_all_near(ROUNDS * dim, decisions, expected, 0);
        expect(has_state(cut, &state), "the saved bytes differ, at %zu rows a call", batch);
        expect_same(summary_number(cut, "mean_loss"), summary_number(whole, "mean_loss"), 0);
        bregman_destroy(cut);
    }
    bregman_destroy(whole);
}

static void any_cut_gives_the_same_bits(void **state) {
    (void)state;
    const char *const steps[] = {"step=adaptive", "step=sqrt:2", "step=constant:0.3"};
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

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_cut_gives_the_same_bits),
        cmocka_unit_test(a_fast_path_agrees_with_the_general_round),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
