/* Every valid map × set × update × step, against every adversary, from the default start and from
 * one outside the set. */
#include "harness/textbook.h"

#include <math.h>

enum { ROUNDS = 30 };

static void expect_decisions_in_set(const struct geometry *k, const struct game *game) {
    /* Only a sum may be off by rounding: the limits on each coordinate are exact. */
    struct geometry limits = {k->map, {BOX, k->set.low, k->set.high}, k->dim};
    for (size_t t = 0; t <= game->rounds; t++) {
        expect_at_most(violation(k, game->w + t * k->dim), 1e-12);
        if (k->set.shape == BOX || k->set.shape == SIMPLEX)
            expect_at_most(violation(&limits, game->w + t * k->dim), 0);
    }
}

/* w minimises R(w) − ⟨θ, w⟩ on the set just if no u there has ⟨∇R(w) − θ, u − w⟩ < 0. */
static void expect_optimal(const struct geometry *k, const double *theta, const double *w) {
    double slope[MAX_DIM], u[MAX_DIM], tolerance = 1e-9 * (1 + largest_size(k->dim, theta));
    for (size_t i = 0; i < k->dim; i++) {
        /* A weight that has underflowed counts as resting on a lower limit. */
        double weight = k->map == EUCLIDEAN ? w[i] : fmax(w[i], 1e-290);
        slope[i] = map_dual(k->map, weight) - theta[i];
    }
    if (k->set.shape == ALL)
        expect_at_most(largest_size(k->dim, slope), tolerance);
    else
        expect_at_most(dot(k->dim, slope, w) - extreme_point(k, slope, u), tolerance);
}

static void expect_certificate(const struct geometry *k, const struct game *game,
                               const struct textbook *book) {
    struct figures got = game->figures;
    expect_same_figures(got, book->figures, book->rounding);
    if (k->set.shape == ALL) {
        expect(isnan(game->best_fixed[0]), "all of space has a best fixed decision");
        return;
    }
    expect_at_most(violation(k, game->best_fixed), 1e-12);
    expect_near(regret_against(game, game->best_fixed), regret_in(k, game), book->rounding);
    expect_at_most(got.regret, got.bound + book->rounding);
    if (!isnan(got.worst_case_bound))
        expect_at_most(got.bound, got.worst_case_bound + book->rounding);
}

static void check_game(const struct setting *setting, enum adversary adversary, size_t rounds,
                       uint64_t seed) {
    static struct game game;
    static struct textbook book;
    const struct geometry *k = &setting->k;
    play(setting, adversary, rounds, seed, &game);
    work_out(setting, &game, &book);
    expect_decisions_in_set(k, &game);
    for (size_t t = 0; t <= rounds; t++)
        expect_optimal(k, book.theta + t * k->dim, game.w + t * k->dim);
    expect_all_near((rounds + 1) * k->dim, game.w, book.w, 1e-9);
    expect_certificate(k, &game, &book);
}

static void sweep(size_t dim, bool own_start, size_t rounds) {
    struct setting setting;
    double start[MAX_DIM];
    uint64_t seed = dim;
    for (size_t index = 0; setting_at(index, dim, &setting); index++)
        for (int adversary = 0; adversary < ADVERSARIES; adversary++) {
            random_start(&setting.k, &seed, start);
            setting.start = own_start ? start : NULL;
            check_game(&setting, (enum adversary)adversary, rounds, seed);
        }
}

/* Nine sets with the Euclidean map and five with each other, less two steps on all of space. */
static void the_sweep_leaves_nothing_out(void **state) {
    (void)state;
    struct setting setting;
    size_t count = 0;
    while (setting_at(count, 5, &setting))
        count++;
    assert_int_equal(count, ((9 + 3 * 5) * 4 - 2) * 3);
}

static void from_the_default_start(void **state) {
    (void)state;
    sweep(2, false, ROUNDS);
    sweep(5, false, ROUNDS);
}

static void from_a_start_outside_the_set(void **state) {
    (void)state;
    sweep(3, true, ROUNDS);
    sweep(6, true, ROUNDS);
}

/* The bounds are at their tightest before slack has had time to build up. */
static void after_one_round_and_after_two(void **state) {
    (void)state;
    for (size_t rounds = 1; rounds <= 2; rounds++) {
        sweep(4, false, rounds);
        sweep(4, true, rounds);
    }
}

static void with_steps_far_too_short_and_far_too_long(void **state) {
    (void)state;
    struct setting setting;
    for (size_t index = 0; setting_at(index / 2, 5, &setting); index++) {
        setting.step = index % 2 ? 1e-7 : 300;
        for (enum adversary adversary = NOISE; adversary < BOUNDED_ADVERSARIES; adversary++)
            if (setting.rule <= SQRT)
                check_game(&setting, adversary, ROUNDS, index);
    }
}

static void over_a_long_game(void **state) {
    (void)state;
    struct setting setting;
    for (size_t index = 0; setting_at(index, 3, &setting); index++)
        if (setting.rule == ADAPTIVE || setting.rule == SQRT)
            check_game(&setting, index % 2 ? DRIFT : TURNCOAT, 600, index);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_sweep_leaves_nothing_out),
        cmocka_unit_test(from_the_default_start),
        cmocka_unit_test(from_a_start_outside_the_set),
        cmocka_unit_test(after_one_round_and_after_two),
        cmocka_unit_test(with_steps_far_too_short_and_far_too_long),
        cmocka_unit_test(over_a_long_game),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
