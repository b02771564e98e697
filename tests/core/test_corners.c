/* Ties, sets of one point, games of no rounds, and numbers near the ends of the range. */
#include "harness/game.h"

#include <math.h>

enum { DIM = 4, ROUNDS = 10 };

static const struct figures zeros = {0, 0, 0, 0, 0};

static void before_the_first_round_every_figure_is_zero(void **state) {
    (void)state;
    struct setting setting;
    struct game game;
    for (size_t index = 0; setting_at(index, DIM, &setting); index++) {
        play(&setting, NOISE, 0, 0, &game);
        expect_same_figures(game.figures, zeros, 0);
        expect(isnan(game.best_fixed[0]), "there is a best fixed decision");
    }
}

static void a_set_of_one_point_has_no_regret(void **state) {
    (void)state;
    const struct geometry points[] = {{.set = {SIMPLEX, 0, 1}, .dim = 1},
                                      {.set = {SIMPLEX, 0, 0.25}, .dim = 4},
                                      {.set = {SIMPLEX, 0, 0.3333333333333}, .dim = 3},
                                      {.set = {SIMPLEX, 0, 0.3333333333336}, .dim = 3}};
    struct setting setting;
    struct game game;
    for (size_t index = 0; setting_at(index, DIM, &setting); index++)
        for (size_t i = 0; i < COUNT(points) && setting.k.set.shape == SIMPLEX; i++) {
            setting.k.set = points[i].set;
            setting.k.dim = points[i].dim;
            play(&setting, SPIKES, ROUNDS, index, &game);
            expect_same_figures(game.figures, zeros, 0);
            for (size_t cell = 0; cell < (ROUNDS + 1) * game.dim; cell++)
                expect_near(game.w[cell], 1 / (double)game.dim, 1e-12);
        }
}

static void gradients_of_zero_move_nothing(void **state) {
    (void)state;
    struct setting setting;
    struct game game = {.rounds = ROUNDS, .dim = DIM};
    for (size_t index = 0; setting_at(index, DIM, &setting); index++) {
        describe_case("%s", spell(&setting, WITH_ALL));
        replay(create(spell(&setting, WITH_ALL), NULL), &game, &game);
        expect_all_near(DIM, game.w + ROUNDS * DIM, game.w, 1e-14);
        if (setting.k.set.shape == ALL)
            continue;
        expect_near(game.figures.regret, 0, 0);
        expect_at_most(-1e-12, game.figures.bound);
    }
}

static void expect_comparator(const char *options, const double *z, const double *expected) {
    describe_case("%s", options);
    bregman_model *model = create(options, NULL);
    double best[DIM];
    update(model, 1, z, NULL);
    certify(model, best);
    expect_all_near(DIM, best, expected, 1e-15);
    bregman_destroy(model);
}

#define VECTOR(...) ((const double[DIM]){__VA_ARGS__})

static void ties_for_the_best_fixed_decision(void **state) {
    (void)state;
    expect_comparator("dim=4", VECTOR(2, 1, 1, 1), VECTOR(0, 1, 0, 0));
    expect_comparator("dim=4 set=capped-simplex:0.4", VECTOR(1, 1, 1, 0), VECTOR(0.4, 0.2, 0, 0.4));
    expect_comparator("dim=4 set=l1:2", VECTOR(1, -3, 3, -3), VECTOR(0, 2, 0, 0));
    expect_comparator("set=box:-1,1 start=0.5,0.25,7,0", VECTOR(1, 0, 0, -1),
                      VECTOR(-1, 0.25, 1, 1));
    expect_comparator("set=ball:1 start=0.5,0,0,0", VECTOR(0), VECTOR(0.5));
    expect_comparator("set=l1:1 start=0.5,0,0,0", VECTOR(0), VECTOR(0.5));
}

static struct figures after_one_round(const char *options, const double *z) {
    describe_case("%s", options);
    bregman_model *model = create(options, NULL);
    update(model, 1, z, NULL);
    struct figures figures = certify(model, NULL);
    bregman_destroy(model);
    return figures;
}

static void a_stated_g_may_be_exceeded_only_by_rounding(void **state) {
    (void)state;
    const char *options = "dim=4 set=ball:1 step=lipschitz:5";
    expect_near(after_one_round(options, VECTOR(3, 4 + 1e-12)).worst_case_bound, 15, 1e-10);
    struct figures exceeded = after_one_round(options, VECTOR(3, 4 + 1e-10));
    expect(isnan(exceeded.worst_case_bound), "a broken promise has a worst case");
    expect_at_most(exceeded.regret, exceeded.bound);
}

static void a_figure_that_overflows_is_missing_and_the_others_stay(void **state) {
    (void)state;
    struct figures figures = after_one_round("dim=4 set=ball:1 step=constant:1", VECTOR(1e200));
    expect_near(figures.regret / 1e200, 1, 1e-15);
    expect(isnan(figures.bound) && isnan(figures.worst_case_bound), "η G²/2 is not a double");
}

/* Squares overflow or vanish here, and a plain threshold would lose the weights in rounding. */
static void a_huge_or_tiny_step_still_lands_in_the_set(void **state) {
    (void)state;
    const double sizes[] = {1e-300, 1e-170, 1e17, 1e100, 1e170, 1e300};
    struct setting setting = {.rule = CONSTANT, .step = 1};
    struct game game = {.rounds = ROUNDS, .dim = DIM};
    uint64_t seed = 1;
    for (size_t index = 0; geometry_at(index / UPDATES, DIM, &setting.k); index++)
        for (size_t s = 0; s < COUNT(sizes); s++) {
            setting.update = (enum update)(index % UPDATES);
            describe_case("%s, with gradients near %g", spell(&setting, WITH_ALL), sizes[s]);
            for (size_t i = 0; i < ROUNDS * DIM; i++)
                game.z[i] = sizes[s] * uniform(&seed, -1, 1);
            replay(create(spell(&setting, WITH_ALL), NULL), &game, &game);
            for (size_t t = 0; t <= ROUNDS; t++)
                expect_at_most(violation(&setting.k, game.w + t * DIM), 1e-12);
            if (!isnan(game.figures.bound))
                expect_at_most(game.figures.regret, game.figures.bound + 1e-9 * (1 + sizes[s]));
            if (setting.k.set.shape == ALL || sizes[s] < 1e100)
                continue;
            /* So long a step ends at the best decision for its gradient. */
            double best[DIM], z[DIM];
            for (size_t i = 0; i < DIM; i++)
                z[i] = game.z[i] / sizes[s];
            extreme_point(&setting.k, z, best);
            expect_all_near(DIM, game.w + DIM, best, 1e-12);
        }
}

static void expect_scaled_game(struct setting setting, const struct game *game, double factor) {
    struct game scaled;
    setting.k.set.low *= factor;
    setting.k.set.high *= factor;
    describe_case("%s", spell(&setting, WITH_ALL));
    replay(create(spell(&setting, WITH_ALL), NULL), game, &scaled);
    for (size_t i = 0; i < (ROUNDS + 1) * DIM; i++)
        expect_near(scaled.w[i] / factor, game->w[i], 1e-12);
    expect_near(scaled.figures.regret / factor, game->figures.regret, 1e-10);
    /* D² may be out of range where the bounds are not. Then they may be missing, but not wrong. */
    if (!isnan(scaled.figures.bound))
        expect_near(scaled.figures.bound / factor, game->figures.bound, 1e-10);
    if (!isnan(scaled.figures.worst_case_bound))
        expect_near(scaled.figures.worst_case_bound / factor, game->figures.worst_case_bound,
                    1e-10);
}

static void tuned_euclidean_steps_scale_with_the_set(void **state) {
    (void)state;
    const double factors[] = {1e-100, 1e-30, 1e30, 1e100, 1e200, 1e-200};
    struct setting setting;
    struct game game;
    for (size_t f = 0; f < COUNT(factors); f++)
        for (size_t index = 0; setting_at(index, DIM, &setting); index++) {
            if (setting.k.map != EUCLIDEAN || setting.k.set.shape == SIMPLEX ||
                setting.rule <= SQRT)
                continue;
            play(&setting, DRIFT, ROUNDS, index, &game);
            expect_scaled_game(setting, &game, factors[f]);
        }
}

static void a_weight_that_underflowed_comes_back(void **state) {
    (void)state;
    const char *const options[] = {"dim=2 step=constant:1", "dim=2 step=constant:1 update=lazy",
                                   "start=1,1 step=constant:1 set=box:0,2 map=entropy"};
    const double expected[] = {0.5, 0.5, 1};
    for (size_t i = 0; i < COUNT(options); i++) {
        describe_case("%s", options[i]);
        bregman_model *model = create(options[i], NULL);
        update(model, 1, (const double[]){2000, 0}, NULL);
        expect_near(bregman_decision(model)[0], 0, 1e-300);
        struct snapshot saved;
        take_snapshot(model, &saved);
        bregman_destroy(model);
        model = restore(&saved, NULL);
        update(model, 1, (const double[]){-2000, 0}, NULL);
        expect_near(bregman_decision(model)[0], expected[i], 1e-12);
        bregman_destroy(model);
    }
}

static void a_step_whose_inverse_is_out_of_range_still_tilts_the_weights(void **state) {
    (void)state;
    const char *const options[] = {"dim=4 step=constant:1e-302", "dim=4 step=constant:1e302"};
    const double sizes[] = {1e302, 1e-302};
    for (size_t i = 0; i < COUNT(options); i++) {
        const double gap = 0.25 + log((3 + exp(-1)) / 4); /* the bound is (ln 4 + δ)/η */
        expect_near(after_one_round(options[i], VECTOR(sizes[i])).bound / sizes[i], log(4) + gap,
                    1e-13);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(before_the_first_round_every_figure_is_zero),
        cmocka_unit_test(a_set_of_one_point_has_no_regret),
        cmocka_unit_test(gradients_of_zero_move_nothing),
        cmocka_unit_test(ties_for_the_best_fixed_decision),
        cmocka_unit_test(a_stated_g_may_be_exceeded_only_by_rounding),
        cmocka_unit_test(a_figure_that_overflows_is_missing_and_the_others_stay),
        cmocka_unit_test(a_huge_or_tiny_step_still_lands_in_the_set),
        cmocka_unit_test(tuned_euclidean_steps_scale_with_the_set),
        cmocka_unit_test(a_weight_that_underflowed_comes_back),
        cmocka_unit_test(a_step_whose_inverse_is_out_of_range_still_tilts_the_weights),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
