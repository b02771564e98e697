/* A bandit with context, whose two segments exchange their tastes. */
#include "harness/bandit.h"
#include "stats/residual_alarm.h"

#include <bregman/host.h>

enum { CHANGE = 12000, ROUNDS = 2 * CHANGE, LATE = 2000, NEVER = ROUNDS };

static const bregman_feature SEGMENTS[][2] = {{{"age", "", 20, 0}, {"age", "", 60, 0}},
                                              {{"city", "Oslo", 1, 0}, {"city", "Rome", 1, 0}}};

/* Clicks are reported at once. */
struct site {
    const char *option;
    size_t failure_delay;
    bool expires, reloads;
};

struct outcome {
    size_t early_alarms, alarms;
    double last_share, checksum;
};

static struct outcome visit(struct site site, const bregman_feature *segments) {
    static bool clicked[ROUNDS];
    bregman_model *model = new_bandit("default-reward=0", site.option);
    struct generator random = bregman_seed_generator(1, 0);
    struct outcome outcome = {0};
    char id[24];
    for (size_t t = 0; t < ROUNDS; t++) {
        model = site.reloads && t % 3000 == 333 ? reloaded(model) : model;
        const bregman_choice choice =
            ask(model, (bregman_request){2, ARMS, NULL, 1, segments + t % 2, NULL});
        const bool is_liked = choice.index == (t + (t >= CHANGE)) % 2;
        outcome.last_share += is_liked && t >= ROUNDS - 2000 ? 1.0 / 2000 : 0;
        outcome.checksum += choice.probability;
        if ((clicked[t] = random_uniform(&random) < (is_liked ? 0.15 : 0.03)))
            reward(model, choice.id, 1);
        if (t >= site.failure_delay && !clicked[t - site.failure_delay]) {
            snprintf(id, sizeof id, "%zu", t - site.failure_delay + 1);
            assert_int_equal(site.expires ? bregman_expire(model, id, NULL)
                                          : bregman_reward(model, id, 0, NULL),
                             BREGMAN_OK);
        }
        outcome.early_alarms = t < CHANGE ? bregman_alarms(model) : outcome.early_alarms;
    }
    outcome.alarms = summary_item(model, "alarms")->count;
    bregman_destroy(model);
    return outcome;
}

static void a_change_rings_once_and_is_followed_however_failures_come(void **state) {
    (void)state;
    static const struct site sites[] = {{.failure_delay = 0},
                                        {.failure_delay = LATE},
                                        {.failure_delay = LATE, .expires = true},
                                        {.failure_delay = NEVER},
                                        {.option = "window=2000", .failure_delay = NEVER},
                                        {.option = "delay=2000", .failure_delay = 0}};
    for (size_t i = 0; i < 2 * COUNT(sites); i++) {
        describe_case("site %zu, context %zu", i / 2, i % 2);
        const struct outcome outcome = visit(sites[i / 2], SEGMENTS[i % 2]);
        expect(outcome.early_alarms == 0 && outcome.alarms == 1, "%zu and %zu alarms",
               outcome.early_alarms, outcome.alarms);
        expect_at_most(0.97, outcome.last_share);
    }
}

static void saving_keeps_the_bets_and_the_rewards_that_are_held(void **state) {
    (void)state;
    for (size_t delay = LATE; delay <= NEVER; delay += NEVER - LATE)
        expect_near(
            visit((struct site){.failure_delay = delay, .reloads = true}, SEGMENTS[0]).checksum,
            visit((struct site){.failure_delay = delay}, SEGMENTS[0]).checksum, 0);
}

/* Once its favourite has failed, a segment could settle for a middling arm. */
static double regret_after_a_late_alarm(uint64_t seed) {
    bregman_model *model = new_bandit("default-reward=0", "window=2000");
    struct generator random = bregman_seed_generator(seed, 0);
    double regret = 0;
    for (size_t t = 0; t < ROUNDS; t++) {
        const bregman_choice choice =
            ask(model, (bregman_request){3, ARMS, NULL, 1, SEGMENTS[1] + t % 2, NULL});
        const bool is_liked = choice.index == (t + (t >= CHANGE)) % 2;
        const double chance = is_liked ? 0.5 : choice.index == 2 ? 0.2 : 0.1;
        regret += t >= CHANGE ? 0.5 - chance : 0;
        if (random_uniform(&random) < chance)
            reward(model, choice.id, 1);
    }
    bregman_destroy(model);
    return regret;
}

static void rewards_drawn_before_an_alarm_do_not_use_up_its_exploration(void **state) {
    (void)state;
    double regret = 0;
    for (uint64_t seed = 0; seed < 5; seed++)
        regret += regret_after_a_late_alarm(seed) / 5;
    expect_at_most(regret, 2200); /* 800 come before the alarm can; at full weight, 2,460 */
}

/* 1.25⁵³ < e¹² < 1.25⁵⁴, whatever the gambler has lost before. */
static void the_alarm_rings_when_a_wealth_passes_its_threshold(void **state) {
    (void)state;
    for (int sign = -1; sign <= 1; sign += 2) {
        struct residual_alarm alarm = {0};
        for (size_t t = 0; t < 20; t++)
            assert_false(alarm_rings(&alarm, 0, -0.5 * sign));
        for (size_t t = 0; t < 53; t++)
            assert_false(alarm_rings(&alarm, 0, 0.5 * sign));
        assert_false(alarm_rings(&alarm, 0.5 * sign, 0));
        assert_false(alarm_rings(&alarm, 0, 0.5 * sign));
        assert_true(alarm_rings(&alarm, 0, 0.5 * sign));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_change_rings_once_and_is_followed_however_failures_come),
        cmocka_unit_test(saving_keeps_the_bets_and_the_rewards_that_are_held),
        cmocka_unit_test(rewards_drawn_before_an_alarm_do_not_use_up_its_exploration),
        cmocka_unit_test(the_alarm_rings_when_a_wealth_passes_its_threshold),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
