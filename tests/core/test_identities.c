/* The identities behind the proofs, as properties of the decisions that the library makes. */
#include "harness/game.h"

#include <math.h>

enum { DIM = 5, ROUNDS = 24, COMPARATORS = 12 };

static const struct set simplex = {SIMPLEX, 0, 1};

/* η⟨z, w′ − u⟩ = D(u, w) − D(u, w′) − D(w′, w) where no inequality of the set binds. */
static void expect_three_point_identity(const struct geometry *k, const double *start) {
    struct setting setting = {.k = *k, .rule = CONSTANT, .step = 0.01, .start = start};
    struct game game;
    uint64_t seed = 1;
    play(&setting, NOISE, ROUNDS, seed, &game);
    for (size_t t = 0; t < ROUNDS; t++) {
        const double *z = game.z + t * DIM, *w = game.w + t * DIM, *next = w + DIM;
        double u[DIM];
        random_point(k, &seed, u);
        expect_near(setting.step * (dot(DIM, z, next) - dot(DIM, z, u)),
                    divergence(k, u, w) - divergence(k, u, next) - divergence(k, next, w), 1e-12);
    }
}

static void three_point_identity(void **state) {
    (void)state;
    const double inside[DIM] = {0.5, 1, 1.5, 0.75, 1.25};
    for (enum map map = EUCLIDEAN; map < MAPS; map++) {
        expect_three_point_identity(&(struct geometry){map, {BOX, 0, 4}, DIM}, inside);
        expect_three_point_identity(&(struct geometry){map, simplex, DIM}, NULL);
    }
}

/* Summed over the rounds, the identity leaves the bound one term above the regret. */
static void the_bound_gives_away_only_the_last_divergence(void **state) {
    (void)state;
    for (enum map map = ENTROPY; map <= TSALLIS; map++) {
        struct setting setting = {.k = {map, simplex, DIM}, .rule = CONSTANT, .step = 0.25};
        struct game game;
        play(&setting, NOISE, ROUNDS, 2, &game);
        expect_near(game.figures.bound - game.figures.regret,
                    divergence(&setting.k, game.best_fixed, game.w + ROUNDS * DIM) / setting.step,
                    1e-10);
    }
}

static void plain_descent_that_never_projects_meets_its_bound(void **state) {
    (void)state;
    for (enum rule rule = CONSTANT; rule <= SQRT; rule++) {
        struct setting setting = {.k = {EUCLIDEAN, {BALL, 0, 50}, DIM}, .rule = rule, .step = 0.5};
        struct game game;
        play(&setting, NOISE, ROUNDS, 3, &game);
        expect_near(game.figures.bound, regret_in(&setting.k, &game), 1e-9);
    }
}

/* D(u, v) ≥ D(u, Πv) + D(Πv, v). A model's first decision is the projection of its start. */
static void generalised_pythagoras(void **state) {
    (void)state;
    struct setting setting = {.rule = CONSTANT, .step = 1};
    uint64_t seed = 4;
    for (size_t index = 0; geometry_at(index, DIM, &setting.k); index++) {
        const struct geometry *k = &setting.k;
        if (k->set.shape == ALL)
            continue;
        double v[DIM], u[DIM], widest = 0;
        setting.start = v;
        for (int trial = 0; trial < 200; trial++) {
            random_start(k, &seed, v);
            random_point(k, &seed, u);
            describe_case("%s", spell(&setting, WITH_ALL));
            bregman_model *model = create(spell(&setting, WITH_ALL), NULL);
            const double *w = bregman_decision(model);
            double slack = divergence(k, u, v) - divergence(k, u, w) - divergence(k, w, v);
            expect_at_most(-1e-12, slack);
            widest = fmax(widest, slack);
            bregman_destroy(model);
        }
        /* Only the sum binds on an uncapped simplex, unless a weight can reach 0. */
        bool affine = k->set.shape == SIMPLEX && k->set.high == 1 && k->map != EUCLIDEAN;
        expect(affine ? widest < 1e-12 : widest > 1e-3, "the slack reaches %g", widest);
    }
}

/* No point of the set, near w or far, has a smaller η⟨z, x⟩ + D(x, centre). */
static void expect_minimiser(const struct geometry *k, const double *w, double step,
                             const double *z, const double *centre, uint64_t *seed) {
    double least = step * dot(DIM, z, w) + divergence(k, w, centre);
    for (int trial = 0; trial < COMPARATORS; trial++) {
        double x[DIM], share = pow(10, -(trial % 4));
        random_point(k, seed, x);
        for (size_t i = 0; i < DIM; i++)
            x[i] = w[i] + share * (x[i] - w[i]);
        expect_at_most(least, step * dot(DIM, z, x) + divergence(k, x, centre) + 1e-12);
    }
}

static void lazy_follows_the_regularised_leader(void **state) {
    (void)state;
    struct setting setting;
    struct game game;
    uint64_t seed = 5;
    for (size_t index = 0; setting_at(index, DIM, &setting); index++) {
        if (setting.update != LAZY || setting.rule > SQRT || setting.k.set.shape == ALL)
            continue;
        double start[DIM], total[DIM] = {0};
        random_start(&setting.k, &seed, start);
        setting.start = start;
        play(&setting, NOISE, ROUNDS, seed, &game);
        for (size_t t = 0; t < ROUNDS; t++) {
            double step = setting.step / (setting.rule == SQRT ? sqrt((double)t + 1) : 1);
            expect_minimiser(&setting.k, game.w + t * DIM, step, total, start, &seed);
            for (size_t i = 0; i < DIM; i++)
                total[i] += game.z[t * DIM + i];
        }
    }
}

static void active_with_a_constant_step_is_the_proximal_step(void **state) {
    (void)state;
    struct setting setting = {.update = ACTIVE, .rule = CONSTANT, .step = 0.5};
    struct game game;
    uint64_t seed = 6;
    for (size_t index = 0; geometry_at(index, DIM, &setting.k); index++) {
        if (setting.k.set.shape == ALL)
            continue;
        play(&setting, NOISE, ROUNDS, seed, &game);
        for (size_t t = 0; t < ROUNDS; t++)
            expect_minimiser(&setting.k, game.w + (t + 1) * DIM, setting.step, game.z + t * DIM,
                             game.w + t * DIM, &seed);
    }
}

static void stabilised_is_lazy_on_the_uncapped_simplex(void **state) {
    (void)state;
    struct game active, lazy;
    for (enum map map = ENTROPY; map < MAPS; map++)
        for (enum rule rule = CONSTANT; rule < RULES; rule++) {
            struct setting setting = {.k = {map, simplex, DIM}, .rule = rule, .step = 1};
            play(&setting, PURSUER, ROUNDS, 7, &active);
            setting.update = LAZY;
            replay(create(spell(&setting, WITH_ALL), NULL), &active, &lazy);
            expect_all_near((ROUNDS + 1) * DIM, lazy.w, active.w, 1e-12);
            expect_same_figures(lazy.figures, active.figures, 1e-10);
        }
}

static void entropy_on_the_simplex_is_exponential_weights(void **state) {
    (void)state;
    struct setting setting = {.k = {ENTROPY, simplex, DIM}, .rule = SQRT, .step = 2};
    struct game game;
    play(&setting, DRIFT, ROUNDS, 8, &game);
    double weights[DIM], sum = 0;
    for (size_t i = 0; i < DIM; i++) {
        weights[i] = exp(-2 * game.total[i] / sqrt(ROUNDS + 1));
        sum += weights[i];
    }
    for (size_t i = 0; i < DIM; i++)
        expect_near(game.w[ROUNDS * DIM + i] / (weights[i] / sum), 1, 1e-12);
}

static void adaptive_steps_ignore_the_scale_of_the_gradients(void **state) {
    (void)state;
    const double factors[] = {1e-200, 1e-3, 7, 1e200};
    struct setting setting;
    struct game game, scaled;
    for (size_t index = 0; setting_at(index, DIM, &setting); index++)
        for (size_t f = 0; f < COUNT(factors) && setting.rule == ADAPTIVE; f++) {
            play(&setting, NOISE, ROUNDS, index, &game);
            describe_case("%s, times %g", spell(&setting, WITH_ALL), factors[f]);
            scaled = game;
            for (size_t i = 0; i < ROUNDS * DIM; i++)
                scaled.z[i] *= factors[f];
            replay(create(spell(&setting, WITH_ALL), NULL), &scaled, &scaled);
            expect_all_near((ROUNDS + 1) * DIM, scaled.w, game.w, 1e-9);
            struct figures got = scaled.figures, plain = game.figures;
            expect_near(got.regret / factors[f], plain.regret, 1e-8);
            expect_near(got.bound / factors[f], plain.bound, 1e-8);
            expect_same(got.worst_case_bound / factors[f], plain.worst_case_bound, 1e-8);
        }
}

/* Zeros and ones survive an offset of 2^50 exactly, so any digit lost is lost by the library. */
static void a_common_offset_costs_no_digits_on_a_simplex(void **state) {
    (void)state;
    struct setting setting;
    struct game game, offset;
    for (size_t index = 0; setting_at(index, DIM, &setting); index++) {
        bool shrinks_steps = setting.k.map == EUCLIDEAN && setting.rule == ADAPTIVE;
        if (setting.k.set.shape != SIMPLEX || shrinks_steps)
            continue;
        play(&setting, TIES, ROUNDS, index, &game);
        offset = game;
        for (size_t i = 0; i < ROUNDS * DIM; i++)
            offset.z[i] += 0x1p50;
        replay(create(spell(&setting, WITH_ALL), NULL), &offset, &offset);
        expect_all_near((ROUNDS + 1) * DIM, offset.w, game.w, 1e-12);
        expect_near(offset.figures.regret, game.figures.regret, 1e-10);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(three_point_identity),
        cmocka_unit_test(the_bound_gives_away_only_the_last_divergence),
        cmocka_unit_test(plain_descent_that_never_projects_meets_its_bound),
        cmocka_unit_test(generalised_pythagoras),
        cmocka_unit_test(lazy_follows_the_regularised_leader),
        cmocka_unit_test(active_with_a_constant_step_is_the_proximal_step),
        cmocka_unit_test(stabilised_is_lazy_on_the_uncapped_simplex),
        cmocka_unit_test(entropy_on_the_simplex_is_exponential_weights),
        cmocka_unit_test(adaptive_steps_ignore_the_scale_of_the_gradients),
        cmocka_unit_test(a_common_offset_costs_no_digits_on_a_simplex),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
