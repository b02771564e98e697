/* What the rule has learned is kept when the first features come. */
#include "harness/bandit.h"

/* A number is for the dense model, and a category for the hashed one. */
static const bregman_feature FEATURES[] = {{"age", "", 30, 0}, {"city", "Oslo", 1, 0}};

static bregman_choice with_feature(bregman_model *model, size_t arms, size_t feature) {
    return ask(model, (bregman_request){arms, ARMS, NULL, 1, &FEATURES[feature], NULL});
}

/* Arm d is clicked 6% of the time, and the other nine 2%. Returns its share. */
static double play_clicks(bregman_model *model, size_t rounds, struct generator *random) {
    size_t best = 0;
    for (size_t t = 0; t < rounds; t++) {
        const double luck = random_uniform(random);
        double row[MOST_TEST_ARMS];
        for (size_t i = 0; i < MOST_TEST_ARMS; i++)
            row[i] = luck < (i == 3 ? 0.06 : 0.02);
        best += play_row(model, MOST_TEST_ARMS, row) == 3;
    }
    return (double)best / (double)rounds;
}

static void one_request_with_context_loses_nothing(void **state) {
    (void)state;
    for (size_t feature = 0; feature < COUNT(FEATURES); feature++) {
        bregman_model *model = new_bandit("rule=auto");
        struct generator random = bregman_seed_generator(1, 0);
        play_clicks(model, 17000, &random);
        const double before = play_clicks(model, 3000, &random);
        expect_at_most(0.9, before);
        reward(model, with_feature(model, MOST_TEST_ARMS, feature).id, 0);
        model = reloaded(model);
        expect_at_most(before - 0.02, play_clicks(model, 3000, &random));
        bregman_destroy(model);
    }
}

/* Losses of 7 and 3 stand for 0 and 1. Arm a has 30 successes in 100, and arm b 10 in 40. */
static void the_model_starts_from_each_arms_mean(void **state) {
    (void)state;
    const double rounds[] = {100, 40}, successes[] = {30, 10}, mean = 40.5 / 141;
    for (size_t feature = 0; feature < COUNT(FEATURES); feature++) {
        bregman_model *model = new_bandit("losses=yes", "range=0,10");
        double p[2], scores[2];
        for (size_t arm = 0; arm < 2; arm++) {
            const bregman_request request = {2, ARMS, .replay = ARMS[arm].name};
            for (size_t t = 0; t < (size_t)rounds[arm]; t++)
                reward(model, ask(model, request).id, (double)t < successes[arm] ? 3 : 7);
            p[arm] = (successes[arm] + 1) / (rounds[arm] + 1 / mean);
        }
        for (size_t arm = 0; arm < 2; arm++) {
            const double doubt = 1 / sqrt(1 + rounds[arm] * p[arm] * (1 - p[arm]));
            const double hope = feature == 0 ? 4 * p[0] * doubt : 0;
            scores[arm] = 1 / (1 + (1 - p[arm]) / p[arm] * exp(-hope));
        }
        const double *q = with_feature(model, 2, feature).probabilities;
        expect_near(q[scores[1] < scores[0]],
                    1 / (2 + 30 * sqrt(2 * 141) * fabs(scores[0] - scores[1])), 1e-12);
        bregman_destroy(model);
    }
}

static void decisions_that_wait_across_the_change_teach_the_model(void **state) {
    (void)state;
    enum { WAITING = 1000 };
    for (size_t feature = 0; feature < COUNT(FEATURES); feature++)
        for (size_t best = 0; best < 2; best++) {
            bregman_model *model = new_bandit("rule=auto");
            bool clicked[WAITING];
            char id[24];
            for (size_t t = 0; t < WAITING; t++)
                clicked[t] = t % (decide(model, 2, NULL).index == best ? 5 : 25) == 0;
            with_feature(model, 2, feature);
            model = reloaded(model);
            for (size_t t = 0; t < WAITING; t++) {
                snprintf(id, sizeof id, "%zu", t + 1);
                reward(model, id, clicked[t]);
            }
            expect_at_most(0.98, with_feature(model, 2, feature).probabilities[best]);
            bregman_destroy(model);
        }
}

/* Arm a is the better on the whole, but arm b for the third of visitors who are members. */
static void the_context_is_learned_after_the_change(void **state) {
    (void)state;
    for (int named = 0; named < 2; named++) {
        bregman_model *model = new_bandit("rule=auto");
        struct generator random = bregman_seed_generator(2, 0);
        size_t right = 0;
        for (size_t t = 0; t < 10000; t++) {
            const bool is_member = t % 3 == 0;
            const bregman_feature member = {"member", named ? "yes" : "", is_member, 0};
            const bregman_choice choice =
                ask(model, (bregman_request){2, ARMS, NULL, t >= 3000, &member, NULL});
            const bool is_right = choice.index == is_member;
            reward(model, choice.id, random_uniform(&random) < (is_right ? 0.6 : 0.1));
            right += t >= 9000 && is_right;
        }
        expect_at_most(970, (double)right);
        bregman_destroy(model);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_request_with_context_loses_nothing),
        cmocka_unit_test(the_model_starts_from_each_arms_mean),
        cmocka_unit_test(decisions_that_wait_across_the_change_teach_the_model),
        cmocka_unit_test(the_context_is_learned_after_the_change),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
