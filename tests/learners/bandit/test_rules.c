/* Each rule's chances against its definition, and its draws against its chances. */
#include "harness/bandit.h"
#include "learners/bandit/best_of_betas.h"
#include "models/bandit/bandit.h"
#include "stats/cusum.h"

enum { K = 4 };

/* The default rule as it is defined, solved by bisection. */
struct textbook {
    double gain[K], baseline, squares, scale, least, most, decisions, rewards;
    bool known[K];
};

static double bisect_weight(double beta, double barrier, double z) {
    double low = 0, high = 2;
    for (int step = 0; step < 60; step++) {
        const double p = (low + high) / 2;
        *(beta / sqrt(p) + barrier / p > z ? &low : &high) = p;
    }
    return low;
}

static double bisect_level(const struct textbook *book, const bool *used, double beta, double *p) {
    double low = -1e5, high = 1e5;
    for (int step = 0; step < 70; step++) {
        const double level = (low + high) / 2;
        double sum = 0;
        for (size_t i = 0; i < K; i++)
            sum += p[i] = used[i] ? bisect_weight(beta, 2 * book->scale, level - book->gain[i]) : 0;
        *(sum > 1 ? &low : &high) = level;
    }
    return low;
}

static void textbook_chances(struct textbook *book, const bool *offered, double count, double *q) {
    const double awaited = book->decisions++ - book->rewards, scale = book->scale;
    const double beta =
        sqrt(scale * scale + book->squares * (1 + 16 * awaited / fmax(book->rewards, 1))) / 4;
    bool old[K];
    for (size_t i = 0; i < K; i++)
        old[i] = offered[i] && book->known[i];
    const double level = bisect_level(book, old, beta, q);
    for (size_t i = 0; i < K; i++) {
        if (offered[i] && !old[i] && scale > 0)
            book->gain[i] = level - beta * sqrt(count) - 2 * scale * count;
        book->known[i] |= offered[i];
    }
    bisect_level(book, offered, beta, q);
    const double mixing = scale == 0  ? 1
                          : scale < 1 ? sqrt(count / (4 * book->decisions + 9 * count))
                                      : 0;
    for (size_t i = 0; i < K; i++)
        q[i] = offered[i] ? (1 - mixing) * q[i] + mixing / count : 0;
}

struct open_round {
    char id[16];
    double q[K];
    size_t arm;
};

static void textbook_learn(struct textbook *book, const struct open_round *round, double value) {
    const double surprise = fmin(fmax(value - book->baseline, -book->scale), book->scale);
    for (size_t i = 0; i < K; i++)
        book->gain[i] -= round->q[i] > 0 ? surprise : 0;
    book->gain[round->arm] += surprise / round->q[round->arm];
    book->squares += surprise * surprise;
    book->baseline += (value - book->baseline) / ++book->rewards;
    book->least = fmin(book->least, value);
    book->most = fmax(book->most, value);
    book->scale = book->most - book->least > 0.5 ? 1 : book->most - book->least;
}

static void compare_decision(bregman_model *model, struct textbook *book, struct open_round *round,
                             size_t t, struct generator *random) {
    const bool offered[K] = {true, random_uniform(random) < 0.7, random_uniform(random) < 0.7,
                             t >= 60};
    bregman_arm arms[K];
    size_t count = 0;
    for (size_t i = K; i-- > 0;)
        if (offered[i])
            arms[count++] = ARMS[i];
    snprintf(round->id, sizeof round->id, "%zu", t);
    const bregman_choice choice =
        ask(model, (bregman_request){.arm_count = count, .arms = arms, .id = round->id});
    textbook_chances(book, offered, (double)count, round->q);
    for (size_t i = 0; i < count; i++)
        expect_near(choice.probabilities[i], round->q[arms[i].name[0] - 'a'], 1e-8);
    round->arm = (size_t)(choice.arm[0] - 'a');
}

/* After each reward, a share `kept` of the gains and the squares remains. */
static void compare_with_textbook(const char *rule, double kept) {
    bregman_model *model = new_bandit("range=-10,30", rule);
    struct textbook book = {.baseline = 0.5, .least = 1};
    struct generator random = bregman_seed_generator(1, 0);
    struct open_round open[8];
    for (size_t t = 0, waiting = 0; t < 200; t++) {
        compare_decision(model, &book, &open[waiting++], t, &random);
        while (waiting == COUNT(open) || (waiting > 0 && random_uniform(&random) < 0.5)) {
            /* A rule that forgets would hold a reward that came out of turn. */
            const size_t place = kept < 1 ? 0 : bregman_random_below(&random, waiting);
            struct open_round *round = &open[place];
            const double value = random_uniform(&random) * (t < 100 ? 0.3 : 1);
            reward(model, round->id, 40 * value - 10);
            textbook_learn(&book, round, value);
            for (size_t i = 0; i < K; i++)
                book.gain[i] *= kept;
            book.squares *= kept;
            memmove(round, round + 1, (--waiting - place) * sizeof *round);
        }
    }
    bregman_destroy(model);
}

static void the_defaults_follow_their_definitions_as_arms_change_and_rewards_lag(void **state) {
    (void)state;
    compare_with_textbook("rule=auto", 1);
    compare_with_textbook("rule=tracking", 1 - 1e-5);
}

/* The spread grows through the run, so that there is mixing and clipping at first, and then none.
 */
static void the_defaults_certificate_follows_its_formula(void **state) {
    (void)state;
    static const bool all[K] = {true, true, true, true};
    bregman_model *model = new_bandit("rule=auto");
    struct textbook book = {.baseline = 0.5, .least = 1};
    struct generator random = bregman_seed_generator(4, 0);
    double clipped = 0, stability = 0;
    for (size_t round = 1; round <= 100; round++) {
        const double t = (double)round, value = random_uniform(&random) * t / 100;
        const bregman_choice choice = decide(model, K, NULL);
        struct open_round open = {.arm = choice.index};
        double p[K], beta = sqrt(book.scale * book.scale + book.squares) / 4;
        textbook_chances(&book, all, K, open.q);
        bisect_level(&book, all, beta, p);
        const double surprise = fmin(fmax(value - book.baseline, -book.scale), book.scale);
        const double d = surprise * p[open.arm] / open.q[open.arm];
        clipped += fabs(value - book.baseline - surprise) / open.q[open.arm];
        if (book.scale > 0)
            stability += d - surprise + d * d / (beta * sqrt(p[open.arm]) + 2 * book.scale - d);
        reward(model, choice.id, value);
        textbook_learn(&book, &open, value);

        const double *g = book.gain, top = fmax(fmax(g[0], g[1]), fmax(g[2], g[3]));
        beta = sqrt(book.scale * book.scale + book.squares) / 4;
        const double penalty = 2 * beta * (sqrt(K) - 1) + 2 * book.scale * K * log(t);
        const bregman_guarantee found = certificate(model);
        expect_near(found.linearized_regret.value, top + clipped, 1e-6);
        expect_near(found.bound.value,
                    (top - (g[0] + g[1] + g[2] + g[3]) / K) / t + penalty + stability + clipped,
                    1e-6);
        expect_near(found.worst_case_bound.value,
                    sqrt(K * t) * (3.5 + 4 * sqrt(log2(1 + 4 * t))) + K * (5 + 2 * log(t)), 1e-9);
    }
    bregman_destroy(model);
}

/* Page's test: the greatest log-likelihood ratio, over all times of change, of a normal law that
 * has fallen by 0.08 deviations against one that has not. Returns when it passes the threshold. */
static size_t expect_page_test(struct cusum *cusum, double threshold) {
    struct generator random = bregman_seed_generator(5, 0);
    double sum = 0, squares = 0, ratio = 0, least_ratio = 0;
    for (size_t n = 1;; n++) {
        const double value = random_uniform(&random) * (n < 1000 ? 1 : 0.5);
        sum += value;
        squares += pow(value - sum / (double)n, 2);
        const double z = (value - sum / (double)n) / sqrt(squares / (double)n);
        ratio += n > 200 ? z * z / 2 - pow(z + 0.08, 2) / 2 : 0;
        least_ratio = fmin(least_ratio, ratio);
        const bool rings = bregman_cusum_detects(cusum, value);
        expect_near(cusum->evidence, ratio - least_ratio, 1e-9);
        assert_int_equal(rings, ratio - least_ratio > threshold);
        if (rings)
            return n;
    }
}

static void cusum_is_pages_test_and_needs_more_after_a_false_alarm(void **state) {
    (void)state;
    const size_t leaders[] = {0, 0, 0, 1, 1};
    const double thresholds[] = {10, 10, 20, 40, 10};
    struct cusum cusum = {0};
    for (size_t i = 0; i < COUNT(leaders); i++) {
        assert_in_range(expect_page_test(&cusum, thresholds[i]), 1000, 3000);
        bregman_cusum_reset(&cusum, leaders[i]);
    }
}

static void ucb_plays_the_highest_index(void **state) {
    (void)state;
    bregman_model *model = new_bandit("rule=ucb");
    const double row[K] = {0.3, 0.8, 0.55, 0.1};
    double plays[K] = {0};
    for (size_t t = 1; t <= 500; t++) {
        double index[K];
        size_t best = 0;
        for (size_t i = 0; i < K; i++) {
            index[i] = plays[i] > 0 ? row[i] + sqrt(2 * log((double)t) / plays[i]) : INFINITY;
            best = index[i] > index[best] ? i : best;
        }
        assert_int_equal(play_row(model, K, row), best);
        plays[best]++;
    }
    bregman_destroy(model);
}

static void every_rule_tries_each_arm_while_rewards_are_awaited(void **state) {
    (void)state;
    const bregman_feature age = {"age", "", 30, 0};
    for (size_t rule = 0; rule <= RULE_COUNT; rule++) {
        bregman_model *model = seeded_bandit(RULES[rule % RULE_COUNT], 0);
        const bregman_request request = {K, ARMS, NULL, rule == RULE_COUNT, &age, NULL};
        size_t tries[K] = {0};
        for (size_t t = 0; t < 400; t++) {
            model = t % 7 == 1 ? reloaded(model) : model;
            tries[ask(model, request).index]++;
        }
        for (size_t i = 0; i < K; i++)
            assert_in_range(tries[i], 70, 130);
        bregman_destroy(model);
    }
}

/* After one reward each, a batch must not all go to the leader, nor to an arm that is new. */
static void ucb_counts_the_tries_that_await_their_rewards(void **state) {
    (void)state;
    bregman_model *model = new_bandit("rule=ucb");
    const double row[K] = {0.5, 0.6, 0.4, 0.6}; /* the new arm stands level with the best */
    double tries[K] = {1, 1, 1, 0};
    for (size_t t = 1; t < K; t++)
        play_row(model, K - 1, row);
    for (size_t t = K; t < 200; t++) {
        double index[K], top = 0;
        for (size_t i = 0; i < K; i++)
            top = fmax(top, index[i] = row[i] + sqrt(2 * log((double)t) / tries[i]));
        const size_t chosen = decide(model, K, NULL).index;
        assert_true(index[chosen] >= top - 1e-12);
        tries[chosen]++;
    }
    bregman_destroy(model);
}

static const double TABLE[][3] = {{0, 1, 0.5}, {1, 0.25, 0}, {0.75, 0, 1}, {0.5, 1, 0.125}};

/* Plays the arms that the digits of `path` name. Returns the chance of those draws. */
static double follow_path(bregman_model *model, size_t path, double *earned) {
    double chance = 1;
    *earned = 0;
    for (size_t t = 0; t < COUNT(TABLE); t++, path /= 3) {
        const bregman_choice choice = ask(
            model, (bregman_request){.arm_count = 3, .arms = ARMS, .replay = ARMS[path % 3].name});
        chance *= choice.probability;
        *earned += TABLE[t][path % 3];
        reward(model, choice.id, TABLE[t][path % 3]);
    }
    return chance;
}

/* With a constant step, the log of EXP3's odds is η times the difference of two estimates. */
static void the_estimates_are_unbiased_over_all_possible_draws(void **state) {
    (void)state;
    const double totals[] = {2.25, 2.25, 1.625};
    double total_chance = 0, leads[3] = {0}, errors[3] = {0}, earned = 0;
    for (size_t path = 0; path < 81; path++) {
        bregman_model *model = new_bandit("rule=exp3", "step=constant:0.1");
        double chance = follow_path(model, path, &earned);
        const double *q = decide(model, 3, NULL).probabilities;
        for (size_t i = 0; i < 3; i++)
            leads[i] += chance * log(q[i] / q[2]) / 0.1;
        total_chance += chance;
        bregman_destroy(model);

        model = new_bandit("rule=auto");
        play_row(model, 3, (double[]){0, 0, 0}); /* once the range is filled, nothing is clipped */
        play_row(model, 3, (double[]){1, 1, 1});
        chance = follow_path(model, path, &earned);
        const struct bandit_job *job = model->state;
        for (size_t i = 0; i < 3; i++)
            errors[i] += chance * (job->runs->policy.arms[i].gain - (totals[i] - earned));
        bregman_destroy(model);
    }
    expect_near(total_chance, 1, 1e-12);
    for (size_t i = 0; i < 3; i++) {
        expect_near(leads[i], totals[i] - totals[2], 1e-10);
        expect_near(errors[i], 0, 1e-10);
    }
}

static void arms_are_drawn_with_the_stated_chances(void **state) {
    (void)state;
    for (size_t rule = 0; rule < RULE_COUNT; rule++) {
        double surplus[K] = {0}, variance[K] = {0};
        struct generator random = bregman_seed_generator(2, rule);
        for (size_t seed = 0; seed < 40; seed++) {
            bregman_model *model = seeded_bandit(RULES[rule], seed);
            for (size_t t = 0; t < 200; t++) {
                const size_t count = t % 3 ? K : K - 1;
                const bregman_choice choice = decide(model, count, NULL);
                double sum = 0;
                for (size_t i = 0; i < count; i++) {
                    const double q = choice.probabilities[i];
                    surplus[i] += (i == choice.index) - q;
                    variance[i] += q * (1 - q);
                    sum += q;
                }
                expect_near(sum, 1, 1e-12);
                reward(model, choice.id,
                       random_uniform(&random) < 0.3 + 0.1 * (double)choice.index);
            }
            bregman_destroy(model);
        }
        for (size_t i = 0; i < K; i++)
            expect_at_most(fabs(surplus[i]), 3.5 * sqrt(variance[i]));
    }
}

static void expect_best_of_betas(size_t count, const double *alpha, const double *beta,
                                 const double *expected) {
    double room[5][K], chances[K];
    bregman_best_of_betas((struct betas){count, alpha, beta},
                          (double *[]){room[0], room[1], room[2], room[3], room[4]}, chances);
    expect_all_near(count, chances, expected, 1e-3);
}

static void thompsons_chances_match_closed_forms(void **state) {
    (void)state;
    /* Beta(a, 1) is the greatest of a uniform variables. */
    expect_best_of_betas(3, (double[]){1, 2, 7}, (double[]){1, 1, 1}, (double[]){0.1, 0.2, 0.7});
    /* A variable beats a uniform one as often as its mean says. */
    expect_best_of_betas(2, (double[]){1, 30000}, (double[]){1, 70000}, (double[]){0.7, 0.3});
    expect_best_of_betas(2, (double[]){1, 2}, (double[]){1, 998}, (double[]){0.998, 0.002});
    /* The least of b uniform variables, against the least of c. */
    expect_best_of_betas(2, (double[]){1, 1}, (double[]){1000, 3000}, (double[]){0.75, 0.25});
}

static void a_new_arm_gets_a_fair_try_under_every_rule(void **state) {
    (void)state;
    for (size_t rule = 0; rule < RULE_COUNT; rule++) {
        bregman_model *model = seeded_bandit(RULES[rule], 0);
        size_t chosen = 0;
        for (size_t t = 0; t < 2000; t++)
            play_row(model, 2, (double[]){0, 0.6});
        for (size_t t = 0; t < 4000; t++)
            chosen += play_row(model, 3, (double[]){0, 0.6, 1}) == 2;
        expect(chosen > 3000, "the new and best arm was chosen %zu times", chosen);
        expect(isnan(certificate(model).bound.value), "a bound for changing arms");
        bregman_destroy(model);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_defaults_follow_their_definitions_as_arms_change_and_rewards_lag),
        cmocka_unit_test(the_defaults_certificate_follows_its_formula),
        cmocka_unit_test(cusum_is_pages_test_and_needs_more_after_a_false_alarm),
        cmocka_unit_test(ucb_plays_the_highest_index),
        cmocka_unit_test(every_rule_tries_each_arm_while_rewards_are_awaited),
        cmocka_unit_test(ucb_counts_the_tries_that_await_their_rewards),
        cmocka_unit_test(the_estimates_are_unbiased_over_all_possible_draws),
        cmocka_unit_test(arms_are_drawn_with_the_stated_chances),
        cmocka_unit_test(thompsons_chances_match_closed_forms),
        cmocka_unit_test(a_new_arm_gets_a_fair_try_under_every_rule),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
