#include "base/generator.h"
#include "harness/check.h"
#include "stats/batch_means.h"

#include <math.h>

/* Gains of mean 0, but for `mean`. Each is the sum of `overlap` shocks, with some of the last. */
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

/* The share of runs that ever claim a gain, when each is looked at after every round. */
static double claims(struct scenario scenario, size_t rounds) {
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
            claim = test.gain > 0 && bregman_batch_p_value(&test) <= 0.05;
        }
        claimed += claim;
    }
    return claimed / RUNS;
}

static void false_claims_are_rare_for_one_who_looks_every_round(void **state) {
    (void)state;
    const struct scenario scenarios[] = {
        {0, 0, 1, NORMAL}, {0, 0.5, 1, NORMAL}, {0, 0.9, 1, NORMAL},
        {0, 0, 8, NORMAL}, {0, 0, 1, CAUCHY},   {0, 0.5, 4, CAUCHY},
        {0, 0, 1, SKEWED}, {0, 0, 1, SEASONAL}, {0, 0, 1, LOGNORMAL}};
    for (size_t i = 0; i < COUNT(scenarios); i++) {
        const double share = claims(scenarios[i], 1500);
        expect(share <= 0.05, "scenario %zu: %g", i, share);
    }
}

static void a_real_gain_is_found(void **state) {
    (void)state;
    const double small = claims((struct scenario){0.3, 0, 1, NORMAL}, 500);
    const double large = claims((struct scenario){100, 0.99, 1, NORMAL}, 300);
    expect(small >= 0.9 && large == 1, "%g and %g", small, large);
}

/* The batches are 3 | 1, 1 | 4, 2, so Q = 29 and r² = 121/145. J exceeds the residuals: ρ = 0. */
static void a_worked_example(void **state) {
    (void)state;
    const double gains[] = {3, 1, 1, 4, 2, 0};
    struct batch_means test = {0};
    for (size_t t = 0; t < COUNT(gains); t++) {
        bregman_batch_round(&test, 1);
        batch_gain(&test, gains[t]);
    }
    const double expected = sqrt(15.0 / 12) * pow(1 - 121.0 / 145 * 3 / 15, 1.5);
    expect_near(bregman_batch_p_value(&test), expected, 1e-12);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(false_claims_are_rare_for_one_who_looks_every_round),
        cmocka_unit_test(a_real_gain_is_found),
        cmocka_unit_test(a_worked_example),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
