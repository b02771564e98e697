/* Short formulas that stand in for a definition, each held against that definition. */
#include "base/generator.h"
#include "core/descent.h"
#include "core/softmax.h"
#include "harness/check.h"
#include "learners/online/tsallis_inf.h"

static void the_series_for_a_small_gap_is_the_logarithm(void **state) {
    (void)state;
    for (int step = 0; step < 400; step++) {
        const double m = -0.5 * pow(0.95, step);
        describe_case("m = %g", m);
        const double gap = mixability_gap((struct tilt){0, 1 + m, m}, 1);
        expect_near(gap, (double)log1pl(m), DBL_EPSILON * (m < -1.0 / 128 ? 1 : -2 * m));
    }
}

static double map_at(struct tsallis_barrier map, double p) {
    return -2 * map.tsallis * sqrt(p) - map.barrier * log(p);
}

static struct tsallis_barrier random_map(struct generator *generator) {
    const double tsallis = pow(10, 4 * random_uniform(generator) - 2);
    return (struct tsallis_barrier){tsallis, pow(10, 2 * random_uniform(generator) - 1)};
}

/* The most of g (q − p) − D(q, p), over a fine grid of q. */
static double stability_by_search(struct tsallis_barrier map, double p, double gain) {
    const double slope = -map.tsallis / sqrt(p) - map.barrier / p;
    double most = 0;
    for (int step = 1; step < 600; step++) {
        const double q = p * pow(1.01, step);
        most = fmax(most, gain * (q - p) - (map_at(map, q) - map_at(map, p) - slope * (q - p)));
    }
    return most;
}

static void the_barriers_stability_covers_the_definition(void **state) {
    (void)state;
    struct generator generator = bregman_seed_generator(1, 0);
    for (int trial = 0; trial < 300; trial++) {
        const struct tsallis_barrier map = random_map(&generator);
        const double p = pow(10, -4 * random_uniform(&generator));
        const double share = 0.99 * random_uniform(&generator), d = share * map.barrier;
        describe_case("β = %g, B = %g, p = %g, d = %g", map.tsallis, map.barrier, p, d);
        expect_at_most(stability_by_search(map, p, d / p), stability_of(map, p, d));
    }
}

static void the_barriers_penalty_covers_a_point_near_a_vertex(void **state) {
    (void)state;
    struct generator generator = bregman_seed_generator(2, 0);
    for (int trial = 0; trial < 300; trial++) {
        const struct tsallis_barrier map = random_map(&generator);
        const double dim = 2 + trial % 30, rounds = pow(10, trial % 9), rest = 1 / dim / rounds;
        describe_case("β = %g, B = %g, d = %g, T = %g", map.tsallis, map.barrier, dim, rounds);
        const double rise = map_at(map, 1 - (dim - 1) * rest) + (dim - 1) * map_at(map, rest) -
                            dim * map_at(map, 1 / dim);
        expect_at_most(rise, penalty_of(map, dim, 1, rounds));
    }
}

static void grow_lazy_engine(struct descent *descent, size_t dim, const struct mirror_map *map,
                             struct arena *arena) {
    struct descent_plan plan = {{dim, {.kind = &bregman_simplex}, map, NULL, NULL},
                                {STEP_CONSTANT, 0.5},
                                UPDATE_LAZY,
                                NULL};
    assert_int_equal(bregman_choose_kernels("auto", &plan.geometry.kernels, NULL), BREGMAN_OK);
    assert_int_equal(bregman_descent_grow(descent, &plan, NEWCOMERS_AT_EVEN_SHARE, arena, NULL),
                     BREGMAN_OK);
}

/* A lazy engine works each decision out afresh from its sums, which must therefore explain it. */
static void a_round_of_zeros_leaves_a_newcomer_its_share(void **state) {
    (void)state;
    const struct mirror_map *const maps[] = {&bregman_entropy, &bregman_tsallis, NULL};
    const double rows[] = {3, 0, 1, 2, 0.5, 4}, zeros[5] = {0};
    for (size_t i = 0; maps[i]; i++) {
        describe_case("%s", maps[i]->name);
        struct arena arena = {0};
        struct descent descent = {0};
        grow_lazy_engine(&descent, 3, maps[i], &arena);
        assert_int_equal(bregman_descend(&descent, 2, rows, NULL, NULL), BREGMAN_OK);
        grow_lazy_engine(&descent, 5, maps[i], &arena);
        double shares[5];
        assert_int_equal(bregman_descend(&descent, 1, zeros, shares, NULL), BREGMAN_OK);
        expect_all_near(5, descent.now.w, shares, 1e-14);
        expect_near(shares[3], 0.2, 0.07);
        bregman_arena_clear(&arena);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_series_for_a_small_gap_is_the_logarithm),
        cmocka_unit_test(the_barriers_stability_covers_the_definition),
        cmocka_unit_test(the_barriers_penalty_covers_a_point_near_a_vertex),
        cmocka_unit_test(a_round_of_zeros_leaves_a_newcomer_its_share),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
