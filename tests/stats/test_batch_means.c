#include "base/generator.h"
#include "harness/check.h"
#include "stats/batch_means.h"

#include <math.h>

/* Gains of mean 0, but for `mean`. Each is the sum of `overlap` shocks, with some of the last.
 * Skewed ones have another mean once they are capped. */
struct scenario {
    double mean, memory;
    size_t overlap;
    enum { NORMAL, CAUCHY, SKEWED, LOGNORMAL, SEASONAL } shocks;
};

static double draw_shock(const struct scenario *scenario, size_t round,
                         struct generator *generator) {
    const double normal = bregman_random_normal(generator);
    if (scenario->shocks == CAUCHY)
        return normal / bregman_random_normal(generator);
    if (scenario->shocks == LOGNORMAL)
        return exp(0.5) - exp(normal);
    if (scenario->shocks == SEASONAL)
        return normal * exp(2 * sin((double)round / 8));
    return scenario->shocks == SKEWED ? 1 + log1p(-random_uniform(generator)) : normal;
}

/* The share of runs that claim a gain, when each is looked at after every round from `first`. */
static double claims(struct scenario scenario, size_t first, size_t rounds) {
    enum { RUNS = 300, MOST_OVERLAP = 8 };
    struct generator generator = bregman_seed_generator(1, 0);
    double claimed = 0;
    for (size_t run = 0; run < RUNS; run++) {
        struct batch_means test = {0};
        double shocks[MOST_OVERLAP] = {0}, gain = 0;
        bool claim = false;
        for (size_t t = 0; t < rounds && !claim; t++) {
            shocks[t % scenario.overlap] = draw_shock(&scenario, t, &generator);
            gain *= scenario.memory;
            for (size_t i = 0; i < scenario.overlap; i++)
                gain += shocks[i];
            bregman_batch_round(&test, scenario.overlap);
            batch_gain(&test, scenario.mean + gain);
            claim = t + 1 >= first && test.whole.gain > 0 && bregman_batch_p_value(&test) <= 0.05;
        }
        claimed += claim;
    }
    return claimed / RUNS;
}

static void false_claims_are_rare_for_one_who_looks_every_round(void **state) {
    (void)state;
    const struct scenario scenarios[] = {
        {0, 0, 1, NORMAL}, {0, 0.5, 1, NORMAL}, {0, 0.9, 1, NORMAL}, {0, 0, 8, NORMAL},
        {0, 0, 1, CAUCHY}, {0, 0.5, 4, CAUCHY}, {0, 0, 1, SEASONAL}};
    for (size_t i = 0; i < COUNT(scenarios); i++) {
        const double share = claims(scenarios[i], 1, 1500);
        expect(share <= 0.05, "scenario %zu: %g", i, share);
    }
}

static void small_gains_that_rare_losses_cancel_are_seldom_claimed_at_one_look(void **state) {
    (void)state;
    for (size_t rounds = 30; rounds < 1500; rounds *= 3) {
        const double mild = claims((struct scenario){0, 0, 1, SKEWED}, rounds, rounds);
        const double wild = claims((struct scenario){0, 0, 1, LOGNORMAL}, rounds, rounds);
        expect(mild <= 0.05 && wild <= 0.05, "%zu rounds: %g and %g", rounds, mild, wild);
    }
}

static void a_real_gain_is_found(void **state) {
    (void)state;
    const double small = claims((struct scenario){0.3, 0, 1, NORMAL}, 1, 500);
    const double large = claims((struct scenario){100, 0.99, 1, NORMAL}, 1, 300);
    const double stormy = claims((struct scenario){0.7, 0, 1, SEASONAL}, 300, 300);
    expect(small >= 0.9 && large == 1 && stormy >= 0.5, "%g, %g and %g", small, large, stormy);
}

/* No gain is below the mean of those before, so each is capped at 1, and r² = 1. Such likeness
 * counts as ρ = 0.7, among 21 batches. */
static void a_worked_example(void **state) {
    (void)state;
    struct batch_means test = {0};
    for (size_t t = 0; t < 42; t++) {
        bregman_batch_round(&test, 1);
        batch_gain(&test, t == 0 ? 5 : 12);
    }
    const double n = 21 * 0.3 / 1.7, expected = pow(12 / (12 + n), (n - 1) / 2);
    expect_near(bregman_batch_p_value(&test), expected, 1e-12);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(false_claims_are_rare_for_one_who_looks_every_round),
        cmocka_unit_test(small_gains_that_rare_losses_cancel_are_seldom_claimed_at_one_look),
        cmocka_unit_test(a_real_gain_is_found),
        cmocka_unit_test(a_worked_example),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
