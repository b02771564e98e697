/* The theorems, on hostile tables and in the scenarios. */
#include "harness/bandit.h"

/* Four phases, each of fixed rewards at some scale or of coin flips. */
static void hostile_row(size_t table, size_t t, size_t rounds, size_t arms, struct generator *noise,
                        double *row) {
    struct generator phase = bregman_seed_generator(table, 4 * t / rounds);
    const double scale = pow(0.1, (double)bregman_random_below(&phase, 3));
    const bool coins = random_uniform(&phase) < 0.3;
    for (size_t i = 0; i < arms; i++) {
        const double level = scale * fmin(fmax(2 * random_uniform(&phase) - 0.5, 0), 1);
        row[i] = coins ? random_uniform(noise) < level : level;
    }
}

/* Returns the true regret. */
static double play_hostile(bregman_model *model, size_t table, size_t rounds, size_t arms) {
    struct generator noise = bregman_seed_generator(table, 99);
    double row[MOST_TEST_ARMS], regrets[MOST_TEST_ARMS] = {0}, regret = -INFINITY;
    for (size_t t = 0; t < rounds; t++) {
        hostile_row(table, t, rounds, arms, &noise, row);
        const size_t chosen = play_row(model, arms, row);
        for (size_t i = 0; i < arms; i++)
            regrets[i] += row[i] - row[chosen];
    }
    for (size_t i = 0; i < arms; i++)
        regret = fmax(regret, regrets[i]);
    return regret;
}

static void linearized_regret_is_within_the_bound_on_every_plain_run(void **state) {
    (void)state;
    const size_t lengths[] = {1, 2, 7, 40, 600};
    for (size_t rule = 0; rule < BOUNDED_RULE_COUNT; rule++)
        for (size_t table = 0; table < 300; table++) {
            bregman_model *model = seeded_bandit(RULES[rule], table);
            play_hostile(model, table, lengths[table % 5], 1 + table / 5 % MOST_TEST_ARMS);
            const bregman_guarantee found = certificate(model);
            expect_at_most(found.linearized_regret.value, found.bound.value + 1e-9);
            bregman_destroy(model);
        }
}

static void on_average_each_figure_is_within_the_next(void **state) {
    (void)state;
    enum { RUNS = 40 };
    for (size_t rule = 0; rule < BOUNDED_RULE_COUNT; rule++)
        for (size_t table = 0; table < 6; table++) {
            double regret = 0, bound = 0, worst = 0;
            size_t misses = 0;
            for (size_t seed = 0; seed < RUNS; seed++) {
                bregman_model *model = seeded_bandit(RULES[rule], seed);
                const double one = play_hostile(model, table, 500, 2 + table);
                regret += one / RUNS;
                bound += certificate(model).bound.value / RUNS;
                worst = certificate(model).worst_case_bound.value;
                misses += one > regret_limit(model);
                bregman_destroy(model);
            }
            expect_at_most(regret, bound);
            expect_at_most(bound, worst);
            expect(misses <= RUNS / 20, "the regret limit failed on %zu runs", misses);
        }
}

static void the_regret_limit_follows_its_formula(void **state) {
    (void)state;
    enum { K = 3, BETS = 20 };
    bregman_model *model = new_bandit("losses=yes", "range=0,5");
    struct generator random = bregman_seed_generator(3, 0);
    double sums[K][BETS] = {{0}}, earlier = 0.5;
    for (size_t t = 0; t < 5000; t++) {
        const size_t count = t % 4 ? K : K - 1;
        const bregman_choice choice = decide(model, count, NULL);
        const double value = random_uniform(&random) < 0.2 + 0.3 * (double)choice.index;
        for (size_t i = 0; i < count; i++)
            for (int j = 0; j < BETS; j++) {
                const double bet = ldexp(0.5, -j), q = choice.probabilities[i];
                const double centre = fmax(earlier / (double)(t + 1), 1 - q / (2 * bet));
                sums[i][j] += centre - value;
                sums[i][j] -= i == choice.index ? log1p(-bet * (value - centre) / q) / bet : 0;
            }
        earlier += value;
        reward(model, choice.id, 5 * (1 - value));
    }
    double expected = -INFINITY;
    for (size_t i = 0; i < K; i++) {
        double least = INFINITY;
        for (int j = 0; j < BETS; j++)
            least = fmin(least, sums[i][j] + log(400 * K) / ldexp(0.5, -j));
        expected = fmax(expected, least);
    }
    expect_near(regret_limit(model), 5 * expected, 1e-6);
    bregman_destroy(model);
}

/* Telling the bandit of its good rounds alone must not make the limit too small. It has
 * heard of failures before, so it reads nothing into the silence. */
static void the_regret_limit_allows_for_rewards_that_never_come(void **state) {
    (void)state;
    for (int expire = 0; expire < 2; expire++) {
        bregman_model *model = new_bandit("rule=exp3", "step=constant:1e-6");
        double regret = 0;
        for (size_t t = 0; t < 100; t++)
            play_row(model, 2, (double[]){0, 0});
        for (size_t t = 0; t < 2000; t++) {
            const bregman_choice choice = decide(model, 2, NULL);
            regret += choice.index == 1;
            if (choice.index == 0)
                reward(model, choice.id, 1);
            else if (expire)
                assert_int_equal(bregman_expire(model, choice.id, NULL), BREGMAN_OK);
        }
        expect_at_most(900, regret);
        expect_at_most(regret, regret_limit(model));
        bregman_destroy(model);
    }
}

enum twist { PLAIN, LATE, EXPIRING, ONLY_GAINS, CHANGING_OFFERS, CONTEXT, TWISTS };

/* Whether the regret against some arm ever passed the limit. */
static bool passes_the_limit(size_t rule, enum twist twist, size_t seed) {
    enum { ROUNDS = 200, LAG = 20 };
    char option[32];
    snprintf(option, sizeof option, "seed=%zu", seed);
    bregman_model *model = new_bandit(RULES[rule], option, twist == EXPIRING ? "window=10" : NULL);
    struct generator noise = bregman_seed_generator(seed, 99);
    double row[3], regrets[3] = {0}, earned[ROUNDS];
    bool passed = false;
    for (size_t t = 0; t < ROUNDS; t++) {
        hostile_row(seed, t, ROUNDS, 3, &noise, row);
        const size_t count = twist == CHANGING_OFFERS ? 1 + t % 3 : 3;
        const bregman_feature hint = {"hint", "", row[0], 0};
        char id[24];
        snprintf(id, sizeof id, "%zu", t);
        const size_t chosen =
            ask(model, (bregman_request){count, ARMS, id, twist == CONTEXT, &hint, NULL}).index;
        earned[t] = row[chosen];
        for (size_t i = 0; i < count; i++)
            regrets[i] += row[i] - row[chosen];
        const size_t told = twist == LATE || (twist == EXPIRING && t % 3) ? t - LAG : t;
        snprintf(id, sizeof id, "%zu", told);
        if (bregman_is_awaited(model, id) && (twist != ONLY_GAINS || earned[t] > 0))
            reward(model, id, earned[told]);
        if (t % 10 == 9)
            passed |= fmax(regrets[0], fmax(regrets[1], regrets[2])) > regret_limit(model);
    }
    bregman_destroy(model);
    return passed;
}

static void the_regret_limit_holds_on_95_percent_of_runs_of_any_kind(void **state) {
    (void)state;
    enum { RUNS = 40 };
    for (size_t rule = 0; rule < RULE_COUNT; rule++)
        for (enum twist twist = 0; twist < TWISTS; twist++) {
            size_t misses = 0;
            /* Thompson's chances take long to work out. */
            const size_t runs = strstr(RULES[rule], "thompson") ? 4 : RUNS;
            for (size_t seed = 0; seed < runs; seed++)
                misses += passes_the_limit(rule, twist, seed);
            describe_case("%s, twist %d", RULES[rule], twist);
            expect(misses <= runs / 20, "the regret limit failed on %zu runs", misses);
        }
}

struct outcome {
    double regret, bound, worst_case_bound;
};

static struct outcome simulate(const char *scenario, const char *rule, size_t rounds, size_t runs) {
    struct outcome mean = {0};
    for (size_t run = 0; run < runs; run++) {
        bregman_model *model = seeded_bandit(rule, 0);
        double regrets[2];
        bregman_error error;
        expect(bregman_simulate_bandit(model, scenario, rounds, run, 2, regrets, &error) ==
                   BREGMAN_OK,
               "%s", error.message);
        mean.regret += regrets[1] / (double)runs;
        mean.bound += certificate(model).bound.value / (double)runs;
        mean.worst_case_bound = certificate(model).worst_case_bound.value;
        bregman_destroy(model);
    }
    return mean;
}

static void a_table_beats_each_deterministic_rule_but_no_random_one(void **state) {
    (void)state;
    const char *const victims[][2] = {{"against-greedy", "rule=greedy"},
                                      {"against-ucb", "rule=ucb"}};
    const double rounds = 5000;
    for (size_t i = 0; i < 2; i++) {
        expect_at_most(rounds * 0.9, simulate(victims[i][0], victims[i][1], 5000, 1).regret);
        for (size_t rule = 0; rule < 2; rule++) {
            const struct outcome mean = simulate(victims[i][0], RULES[rule], 5000, 20);
            expect_at_most(mean.regret, mean.bound);
            expect_at_most(mean.bound, mean.worst_case_bound);
            expect_at_most(mean.regret, 2 * sqrt(rounds * 10 * log(10)));
        }
    }
    expect_near(simulate("gap", "rule=exp3", 5000, 1).worst_case_bound,
                2 * sqrt(rounds * 10 * log(10)), 10);
    /* The range of the map is 2(√K − 1), and Σ 1/√t is 2√T − 1.46. */
    expect_near(simulate("gap", "rule=tsallis", 5000, 1).worst_case_bound,
                (4 * sqrt(10) - 2) * sqrt(rounds) - 1.46 * sqrt(10), 0.1);
}

static void every_rule_plays_every_scenario(void **state) {
    (void)state;
    for (size_t i = 0; bregman_bandit_scenario_at(i); i++)
        for (size_t rule = 0; rule < RULE_COUNT; rule++) {
            const double regret =
                simulate(bregman_bandit_scenario_at(i)->name, RULES[rule], 300, 1).regret;
            expect(regret > -30 && regret <= 300, "the regret is %g", regret);
        }
}

static void each_default_wins_where_it_should(void **state) {
    (void)state;
    expect_at_most(simulate("swing", "rule=auto", 100000, 2).regret, 500);
    expect_at_most(simulate("silent", "rule=auto", 100000, 2).regret, 500);
    expect_at_most(simulate("switch", "rule=tracking", 100000, 2).regret,
                   simulate("switch", "rule=auto", 100000, 2).regret / 2);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(linearized_regret_is_within_the_bound_on_every_plain_run),
        cmocka_unit_test(on_average_each_figure_is_within_the_next),
        cmocka_unit_test(the_regret_limit_follows_its_formula),
        cmocka_unit_test(the_regret_limit_allows_for_rewards_that_never_come),
        cmocka_unit_test(the_regret_limit_holds_on_95_percent_of_runs_of_any_kind),
        cmocka_unit_test(a_table_beats_each_deterministic_rule_but_no_random_one),
        cmocka_unit_test(every_rule_plays_every_scenario),
        cmocka_unit_test(each_default_wins_where_it_should),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
