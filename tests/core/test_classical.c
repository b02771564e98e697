/* The textbook regret bounds, and the examples that mark their limits. */
#include "harness/game.h"

#include <math.h>

enum { DIM = 4, ROUNDS = 60 };

/* With each set's diameter, worked out by hand. Entries in [−1, 1] make G = 2. */
static const struct {
    struct set set;
    double diameter;
} sets[] = {{{BALL, 0, 1.5}, 3},
            {{L1_BALL, 0, 2}, 4},
            {{BOX, -1, 0.5}, 3},
            {{SIMPLEX, 0, 1}, M_SQRT2},
            {{SIMPLEX, 0, 0.5}, 1}};
static const double G = 2;
static const size_t horizons[] = {1, 2, 10, 100, 1000};

static void shrinking_steps_keep_regret_under_three_halves_g_d_root_t(void **state) {
    (void)state;
    struct game game;
    for (size_t s = 0; s < COUNT(sets); s++)
        for (size_t h = 0; h < COUNT(horizons); h++)
            for (enum adversary adversary = NOISE; adversary < BOUNDED_ADVERSARIES; adversary++) {
                struct setting setting = {
                    .k = {EUCLIDEAN, sets[s].set, DIM}, .rule = LIPSCHITZ, .step = G};
                play(&setting, adversary, horizons[h], h, &game);
                double limit = 1.5 * G * sets[s].diameter * sqrt((double)horizons[h]);
                expect_at_most(regret_in(&setting.k, &game), limit);
                expect_near(game.figures.worst_case_bound, limit, 1e-12 * limit);
            }
}

static void expect_constant_step_bound(size_t s, double step, enum adversary adversary) {
    struct setting setting = {.k = {EUCLIDEAN, sets[s].set, DIM}, .rule = CONSTANT, .step = step};
    struct game game;
    play(&setting, adversary, ROUNDS, s, &game);
    double g_squared = 0, d = sets[s].diameter;
    for (size_t t = 0; t < ROUNDS; t++)
        g_squared = fmax(g_squared, dot(DIM, game.z + t * DIM, game.z + t * DIM));
    double limit = d * d / (2 * step) + step * ROUNDS * g_squared / 2;
    expect_at_most(regret_in(&setting.k, &game), limit);
    expect_near(game.figures.worst_case_bound, limit, 1e-12 * limit);
}

static void a_constant_step_keeps_regret_under_its_two_terms(void **state) {
    (void)state;
    const double steps[] = {0.001, 0.1, 1, 30};
    for (size_t s = 0; s < COUNT(sets); s++)
        for (size_t i = 0; i < COUNT(steps); i++)
            for (enum adversary adversary = NOISE; adversary < ADVERSARIES; adversary++)
                expect_constant_step_bound(s, steps[i], adversary);
}

/* A unit gradient at right angles to the decision and to the total so far costs nothing, and leaves
 * ‖Z‖ = √T. So no learner beats G D √T / 2, a third of the bound. */
static void the_root_t_rate_is_attained(void **state) {
    (void)state;
    describe_case("gradients at right angles");
    bregman_model *model = create("set=ball:1 step=lipschitz:1.000001 start=0.3,0.2,0.1", NULL);
    double total[3] = {0, 0, 1};
    update(model, 1, total, NULL);
    for (int t = 2; t <= 400; t++) {
        const double *w = bregman_decision(model);
        double z[3];
        for (size_t i = 0; i < 3; i++)
            z[i] = w[(i + 1) % 3] * total[(i + 2) % 3] - w[(i + 2) % 3] * total[(i + 1) % 3];
        double length = sqrt(dot(3, z, z));
        for (size_t i = 0; i < 3; i++) {
            z[i] /= length;
            total[i] += z[i];
        }
        update(model, 1, z, NULL);
    }
    struct figures figures = certify(model, NULL);
    expect_near(figures.regret, 0.1 + 20, 1e-6);
    expect_near(figures.worst_case_bound, 60, 1e-3);
    bregman_destroy(model);
}

/* [D(u, w_1) − D(u, last) + Σ D(w_t, y_{t+1})]/η. Active steps to y from w_t and ends on w_{T+1};
 * lazy steps to y from the y before, and ends on it. */
static double theorem(const struct setting *setting, const struct game *game, const double *u) {
    const struct geometry *k = &setting->k;
    double y[DIM], sum = divergence(k, u, game->w);
    for (size_t t = 0; t < ROUNDS; t++) {
        const double *w = game->w + t * DIM;
        for (size_t i = 0; i < DIM; i++) {
            double from = setting->update == LAZY && t > 0 ? y[i] : map_dual(k->map, w[i]);
            y[i] = from - setting->step * game->z[t * DIM + i];
        }
        sum += divergence_to_dual(k, w, y);
    }
    sum -= setting->update == LAZY ? divergence_to_dual(k, u, y)
                                   : divergence(k, u, game->w + ROUNDS * DIM);
    return sum / setting->step;
}

static void expect_theorem(const struct setting *setting, enum adversary adversary) {
    struct game game;
    uint64_t seed = adversary;
    play(setting, adversary, ROUNDS, seed, &game);
    for (int trial = 0; trial < 5; trial++) {
        double u[DIM];
        random_point(&setting->k, &seed, u);
        expect_at_most(regret_against(&game, u), theorem(setting, &game, u) + 1e-9);
    }
    if (setting->k.map == LOG_BARRIER && setting->k.set.low == 0)
        return; /* the best fixed decision is infinitely far away */
    double limit = theorem(setting, &game, game.best_fixed);
    expect_at_most(regret_in(&setting->k, &game), limit + 1e-9);
    if (setting->k.map == EUCLIDEAN && setting->update == ACTIVE)
        expect_near(game.figures.bound, limit, 1e-9);
}

static void expect_theorem_everywhere(enum update kind) {
    struct setting setting = {.update = kind, .rule = CONSTANT};
    for (size_t index = 0; geometry_at(index, DIM, &setting.k); index++) {
        if (setting.k.set.shape == ALL)
            continue;
        /* For two of the maps, y exists only while its dual point stays negative. */
        bool anywhere = setting.k.map == EUCLIDEAN || setting.k.map == ENTROPY;
        setting.step = anywhere ? 0.1 : 0.4 / (kind == LAZY ? ROUNDS : 1);
        for (enum adversary adversary = NOISE; adversary < BOUNDED_ADVERSARIES; adversary++)
            expect_theorem(&setting, adversary);
    }
}

static void the_active_theorem(void **state) {
    (void)state;
    expect_theorem_everywhere(ACTIVE);
}

static void the_lazy_theorem(void **state) {
    (void)state;
    expect_theorem_everywhere(LAZY);
}

static struct figures after_gradients_of_one(const char *options, int rounds) {
    describe_case("%s", options);
    bregman_model *model = create(options, NULL);
    for (int t = 0; t < rounds; t++)
        update(model, 1, (const double[]){1}, NULL);
    struct figures figures = certify(model, NULL);
    bregman_destroy(model);
    return figures;
}

/* The lazy theorem's sum is 1.6e9 here. The reported bound is ψ/η = 50, and η/2 for each of the
 * hundred rounds that move. */
static void the_lazy_bound_does_not_grow_with_the_unprojected_point(void **state) {
    (void)state;
    struct figures figures =
        after_gradients_of_one("dim=1 set=box:-1,1 update=lazy step=constant:0.01", 10000);
    expect_near(figures.regret, 50.5, 1e-8);
    expect_near(figures.bound, 50.5, 1e-8);
}

/* (3/2) G D √T would be 30. With B = 2 + 2·99 and η_1 = 2 the bound is (B/2 + 2) √T. */
static void a_lazy_start_outside_the_set_needs_a_larger_bound(void **state) {
    (void)state;
    struct figures figures =
        after_gradients_of_one("set=box:-1,1 update=lazy step=lipschitz:1 start=100", 100);
    expect_near(figures.regret, 200, 1e-10);
    expect_at_most(figures.regret, figures.bound);
    expect_near(figures.worst_case_bound, 1020, 1e-9);
}

static struct figures after_the_leader_changes(const char *options, int rounds) {
    describe_case("%s, for %d rounds", options, rounds);
    bregman_model *model = create(options, NULL);
    for (int t = 0; t < rounds; t++)
        update(model, 1, (const double[]){3 * t < rounds, 3 * t >= rounds}, NULL);
    struct figures figures = certify(model, NULL);
    bregman_destroy(model);
    return figures;
}

/* Later, smaller steps never undo the early ones (Fang, Harvey, Portella and Friedlander 2020). */
static void shrinking_steps_cost_linear_regret_unless_stabilised(void **state) {
    (void)state;
    for (int rounds = 3000; rounds <= 30000; rounds *= 10) {
        struct figures plain =
            after_the_leader_changes("dim=2 step=sqrt:1 update=active-plain", rounds);
        expect_near(plain.regret, rounds / 3.0, 5);
        expect_at_most(plain.regret, plain.bound * (1 + 1e-10));
        expect(isnan(plain.worst_case_bound), "a worst case is promised");
        struct figures stabilised = after_the_leader_changes("dim=2 step=sqrt:1", rounds);
        expect_near(stabilised.regret, 4.4, 0.1);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(shrinking_steps_keep_regret_under_three_halves_g_d_root_t),
        cmocka_unit_test(a_constant_step_keeps_regret_under_its_two_terms),
        cmocka_unit_test(the_root_t_rate_is_attained),
        cmocka_unit_test(the_active_theorem),
        cmocka_unit_test(the_lazy_theorem),
        cmocka_unit_test(the_lazy_bound_does_not_grow_with_the_unprojected_point),
        cmocka_unit_test(a_lazy_start_outside_the_set_needs_a_larger_bound),
        cmocka_unit_test(shrinking_steps_cost_linear_regret_unless_stabilised),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
