/* Rewards that come late, add up, or lie beyond the range: in the contest and in the learner. */
#include "harness/bandit.h"

#include <bregman/contest.h>
#include <bregman/host.h>

static const bregman_request TWO = {.arm_count = 2, .arms = ARMS};
static const double EVEN[] = {0.5, 0.5};

static bregman_contest *new_contest(double low, double high) {
    bregman_contest *contest = NULL;
    assert_false(bregman_contest_create(low, high, &contest, NULL));
    return contest;
}

static bregman_contest *copied(bregman_contest *contest) {
    const void *bytes = NULL;
    size_t size = 0;
    bregman_contest *copy = NULL;
    assert_false(bregman_contest_to_bytes(contest, &bytes, &size, NULL));
    assert_false(bregman_contest_from_bytes(bytes, size, &copy, NULL));
    bregman_contest_destroy(contest);
    return copy;
}

static bregman_standing standing(const bregman_contest *contest, size_t arm) {
    bregman_standing found;
    assert_true(bregman_contest_standing(contest, arm, &found));
    return found;
}

/* The arms take turns, a second apart. */
static bregman_outcome turn(size_t round, double reward) {
    return (bregman_outcome){&TWO, EVEN, round % 2, reward, round, (double)round};
}

static void close_turn(bregman_contest *contest, size_t round, double reward) {
    const bregman_outcome outcome = turn(round, reward);
    assert_false(bregman_contest_close(contest, &outcome, NULL));
}

static void revise_turn(bregman_contest *contest, size_t round, double before, double after) {
    const bregman_outcome outcome = turn(round, after);
    assert_false(bregman_contest_revise(contest, &outcome, before, NULL));
}

static void expect_withheld(const bregman_contest *contest, const char *words) {
    const bregman_verdict verdict = bregman_contest_verdict(contest);
    assert_null(verdict.winner);
    assert_non_null(strstr(verdict.withheld, words));
}

/* Each comes before the next decision closes, so the two contests have the same centres. The
 * range doubles both ways meanwhile. */
static void a_late_reward_gives_the_bets_of_a_timely_one(void **state) {
    (void)state;
    bregman_contest *timely = new_contest(0, 1), *late = new_contest(0, 1);
    struct generator random = bregman_seed_generator(1, 0);
    for (size_t round = 0; round < 3000; round++) {
        const double size = round < 100 ? 1 : round % 7 == 0 ? -5 : 10;
        const double reward = size * (random_uniform(&random) < (round % 2 ? 0.41 : 0.3));
        close_turn(timely, round, reward);
        close_turn(late, round, 0);
        bregman_contest_set_age(late, (double)round + 1e-9, 0);
        revise_turn(late, round, 0, reward);
        late = copied(late);
    }
    bregman_contest_set_age(late, 1e6, 0);
    expect_at_most(0.9, bregman_contest_verdict(timely).confidence);
    expect_near(bregman_contest_verdict(late).confidence,
                bregman_contest_verdict(timely).confidence, 1e-9);
    for (size_t arm = 0; arm < 2; arm++) {
        expect_near(standing(late, arm).estimate, standing(timely, arm).estimate, 1e-9);
        expect_near(standing(late, arm).low, standing(timely, arm).low, 1e-9);
        expect_near(standing(late, arm).high, standing(timely, arm).high, 1e-9);
    }
    bregman_contest_destroy(timely);
    bregman_contest_destroy(late);
}

/* A reward that is given and taken back leaves no trace in the bets, even over doublings. */
static void a_revision_reaches_bets_that_were_made_under_a_narrower_range(void **state) {
    (void)state;
    bregman_contest *contest = new_contest(0, 1);
    for (size_t round = 0; round < 2000; round++)
        close_turn(contest, round,
                   round < 1000 ? (double)(round % 10 == 1) : 8.0 * (round % 5 == 0));
    expect_near(bregman_contest_verdict(contest).ceiling, 8, 0);
    bregman_contest_set_age(contest, 2000, 0);
    const bregman_standing before = standing(contest, 0);
    for (size_t round = 0; round < 1000; round += 2)
        revise_turn(contest, round, 0, 1);
    bregman_contest_set_age(contest, 1e6, 0);
    const bregman_standing after = standing(contest, 0);
    expect_near(after.estimate, before.estimate + 0.5, 1e-12);
    expect_near(after.low, before.low + 0.5, 0.03);
    expect_near(after.high, before.high + 0.5, 0.03);
    bregman_contest_destroy(contest);
}

static void intervals_hold_the_mean_of_rewards_beyond_either_end(void **state) {
    (void)state;
    static const double SIZES[] = {150, -150, 3e9};
    for (size_t run = 0; run < 30; run++) {
        bregman_contest *contest = new_contest(0, 1);
        struct generator random = bregman_seed_generator(2, run);
        const double size = SIZES[run % 3];
        for (size_t round = 0; round < 4000; round++) {
            const size_t arm = random_uniform(&random) < 0.5;
            const double reward = size * (random_uniform(&random) < (arm ? 0.3 : 0.1));
            assert_false(bregman_contest_record(contest, &TWO, EVEN, arm, reward, NULL));
        }
        const bregman_standing second = standing(contest, 1);
        assert_true(second.low < 0.3 * size && 0.3 * size < second.high);
        expect_at_most(second.high - second.low, 0.12 * fabs(size));
        assert_string_equal(bregman_contest_verdict(contest).winner, size > 0 ? "b" : "a");
        bregman_contest_destroy(contest);
    }
}

/* a earns 1 at once in a tenth of its rounds. Returns the contest after so many. */
static bregman_contest *quick_lead(size_t rounds) {
    bregman_contest *contest = new_contest(0, 1);
    for (size_t round = 0; round < rounds; round++)
        close_turn(contest, round, round % 20 == 0);
    return contest;
}

static void a_winner_waits_and_all_floors_stay_meanwhile(void **state) {
    (void)state;
    bregman_contest *contest = new_contest(0, 1);
    double floors[2];
    for (size_t round = 0; round < 5000; round++) {
        bregman_contest_set_age(contest, (double)round, 6000);
        close_turn(contest, round, round % 2 == 0);
    }
    expect_withheld(contest, "wait_seconds");
    assert_false(bregman_contest_enter(contest, &TWO, 2, floors, NULL));
    expect_near(floors[1], 0.1, 0);
    bregman_contest_set_age(contest, 6000, 6000);
    assert_string_equal(bregman_contest_verdict(contest).winner, "a");
    bregman_contest_destroy(contest);
}

static void a_newcomer_is_given_the_same_wait(void **state) {
    (void)state;
    bregman_contest *contest = quick_lead(4000);
    const bregman_request three = {.arm_count = 3, .arms = ARMS};
    bregman_contest_set_age(contest, 4000, 1000);
    for (size_t round = 0; round < 3000; round++)
        assert_false(bregman_contest_record(contest, &three, (double[]){0.4, 0.3, 0.3}, round % 3,
                                            round % 3 == 0, NULL));
    bregman_contest_set_age(contest, 4999, 1000);
    expect_withheld(contest, "wait_seconds");
    bregman_contest_set_age(contest, 5000, 1000);
    assert_string_equal(bregman_contest_verdict(contest).winner, "a");
    bregman_contest_destroy(contest);
}

static void a_few_slow_rewards_withhold_the_winner_until_the_rest_could_have_come(void **state) {
    (void)state;
    bregman_contest *contest = quick_lead(4000);
    bregman_contest_set_age(contest, 4000, 0);
    assert_string_equal(bregman_contest_verdict(contest).winner, "a");
    revise_turn(contest, 1, 0, 1);
    expect_withheld(contest, "coming late");
    bregman_contest_set_age(contest, 16000, 0);
    assert_string_equal(bregman_contest_verdict(contest).winner, "a");
    bregman_contest_destroy(contest);
}

/* Of 40,000 decisions, the first 30,000 have had the time to earn 1 in 15% of b's turns. */
static void rewards_that_are_still_to_come_are_allowed_for(void **state) {
    (void)state;
    bregman_contest *contest = new_contest(0, 1);
    for (size_t round = 0; round < 40000; round++) {
        bregman_contest_set_age(contest, (double)round, 0);
        close_turn(contest, round, round % 2 == 0 && round % 200 < 30);
        if (round >= 9900 && round % 2 == 1 && (round - 9900) % 200 < 30)
            revise_turn(contest, round - 9900, 0, 1);
    }
    expect_withheld(contest, "could change");
    expect_near(standing(contest, 1).estimate, 0.15 * 0.7525, 0.001);
    expect_at_most(0.15, standing(contest, 1).high);
    bregman_contest_destroy(contest);
}

static void a_rare_excess_leaves_the_range_but_counts_against_a_rival(void **state) {
    (void)state;
    bregman_contest *contest = new_contest(0, 1);
    for (size_t round = 0; round < 20000; round++)
        close_turn(contest, round, round % 200 < (round % 2 ? 50 : 60));
    assert_string_equal(bregman_contest_verdict(contest).winner, "a");
    close_turn(contest, 20001, 200);
    expect_near(bregman_contest_verdict(contest).ceiling, 1, 0);
    expect_withheld(contest, "could change");
    bregman_contest_destroy(contest);
}

static void bad_revisions_change_nothing(void **state) {
    (void)state;
    bregman_contest *contest = new_contest(0, 1);
    bregman_outcome outcome = turn(5, 1);
    assert_true(bregman_contest_revise(contest, &outcome, 0, NULL));
    close_turn(contest, 5, 0);
    assert_true(bregman_contest_revise(contest, &outcome, INFINITY, NULL));
    outcome.request = &(bregman_request){.arm_count = 2, .arms = ARMS + 1};
    assert_true(bregman_contest_revise(contest, &outcome, 0, NULL));
    outcome = turn(5, 1);
    outcome.time = NAN;
    assert_true(bregman_contest_revise(contest, &outcome, 0, NULL));
    expect_near(standing(contest, 1).mean, 0, 0);
    assert_false(bregman_contest_standing(contest, 2, &(bregman_standing){0}));
    bregman_contest_destroy(contest);
}

/* ---- The learner ---- */

struct shop {
    const char *rule;
    bool has_context, pays_late;
    double size, wild; /* of a sale, and of the one reward of round 50 */
};

/* a sells on 30% of visits and b on 10%; the other way round in the second city. Returns the share
 * of the last 1,000 visits that got the better. */
static double run_shop(struct shop shop) {
    bregman_model *model = seeded_bandit(shop.rule, 3);
    struct generator random = bregman_seed_generator(4, 0);
    double right = 0;
    for (size_t round = 0; round < 5000; round++) {
        const size_t city = shop.has_context && round % 2;
        const bregman_feature context = {"city", city ? "Rome" : "Oslo", 1, 0};
        const bregman_request request = {
            .arm_count = 2, .arms = ARMS, .feature_count = shop.has_context, .context = &context};
        unsigned char kept[512];
        bregman_choice choice;
        bregman_pending_bytes pending;
        assert_false(bregman_decide_to_bytes(model, &request, NULL, &choice, &pending, NULL));
        pending.bytes = memcpy(kept, pending.bytes, pending.size);
        const bool is_right = choice.index == city;
        double sale = shop.size * (random_uniform(&random) < (is_right ? 0.3 : 0.1));
        sale = round == 50 && shop.wild != 0 ? shop.wild : sale;
        right += round >= 4000 && is_right;
        assert_false(bregman_reward_bytes(model, pending, shop.pays_late ? 0 : sale, 0, 1, NULL));
        if (shop.pays_late && sale != 0)
            assert_false(bregman_revise_bytes(model, pending, 0, sale, 0, 1, NULL));
        model = round % 1000 == 60 ? reloaded(model) : model;
    }
    assert_int_equal(isnan(regret_limit(model)) != 0,
                     shop.pays_late || shop.size > 1 || shop.wild != 0);
    bregman_destroy(model);
    return right / 1000;
}

static void the_learner_follows_late_and_large_rewards_and_survives_a_wild_one(void **state) {
    (void)state;
    static const double WILD[] = {0, 1e30, -1e30};
    for (size_t i = 0; i < 36; i++) {
        const struct shop shop = {.rule = i % 3 == 2 ? "rule=tracking" : "rule=auto",
                                  .has_context = i % 3 == 1,
                                  .pays_late = i / 3 % 2,
                                  .size = i / 6 % 2 ? 150 : 1,
                                  .wild = WILD[i / 12]};
        expect_at_most(0.93, run_shop(shop));
    }
}

/* a sells on 30% of visits, 200 visits later; b on 10%, at once. So as traffic moves to a, the
 * timely rewards fall. */
static void tracking_takes_no_move_to_a_slow_arm_for_a_fall(void **state) {
    (void)state;
    enum { DELAY = 200, ROUNDS = 6000, SEEDS = 5 };
    double slow = 0;
    for (size_t seed = 0; seed < SEEDS; seed++) {
        bregman_model *model = seeded_bandit("rule=tracking", seed);
        struct generator random = bregman_seed_generator(5, seed);
        unsigned char kept[DELAY][256];
        size_t owed[DELAY] = {0}; /* the sizes of the decisions that will sell */
        for (size_t round = 0; round < ROUNDS; round++) {
            const size_t at = round % DELAY;
            bregman_pending_bytes pending = {kept[at], owed[at]};
            if (owed[at] > 0)
                assert_false(bregman_revise_bytes(model, pending, 0, 1, 0, 1, NULL));
            bregman_choice choice;
            assert_false(bregman_decide_to_bytes(model, &TWO, NULL, &choice, &pending, NULL));
            pending.bytes = memcpy(kept[at], pending.bytes, pending.size);
            const bool is_slow = choice.index == 0;
            const bool sells = random_uniform(&random) < (is_slow ? 0.3 : 0.1);
            owed[at] = is_slow && sells ? pending.size : 0;
            slow += is_slow && round >= 1000;
            assert_false(bregman_reward_bytes(model, pending, sells && !is_slow, 0, 1, NULL));
        }
        bregman_destroy(model);
    }
    expect_at_most(0.9, slow / (SEEDS * (ROUNDS - 1000)));
}

static void other_rules_refuse_what_they_cannot_learn(void **state) {
    (void)state;
    bregman_model *model = new_bandit("rule=exp3");
    unsigned char kept[256];
    bregman_pending_bytes pending;
    assert_false(bregman_decide_to_bytes(model, &TWO, NULL, NULL, &pending, NULL));
    pending.bytes = memcpy(kept, pending.bytes, pending.size);
    assert_int_equal(bregman_reward_bytes(model, pending, 2, 0, 1, NULL), BREGMAN_BAD_DATA);
    assert_false(bregman_reward_bytes(model, pending, 0, 0, 1, NULL));
    assert_int_equal(bregman_revise_bytes(model, pending, 0, 1, 0, 1, NULL), BREGMAN_UNSUPPORTED);
    bregman_destroy(model);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_late_reward_gives_the_bets_of_a_timely_one),
        cmocka_unit_test(a_revision_reaches_bets_that_were_made_under_a_narrower_range),
        cmocka_unit_test(intervals_hold_the_mean_of_rewards_beyond_either_end),
        cmocka_unit_test(a_winner_waits_and_all_floors_stay_meanwhile),
        cmocka_unit_test(a_newcomer_is_given_the_same_wait),
        cmocka_unit_test(a_few_slow_rewards_withhold_the_winner_until_the_rest_could_have_come),
        cmocka_unit_test(rewards_that_are_still_to_come_are_allowed_for),
        cmocka_unit_test(a_rare_excess_leaves_the_range_but_counts_against_a_rival),
        cmocka_unit_test(bad_revisions_change_nothing),
        cmocka_unit_test(the_learner_follows_late_and_large_rewards_and_survives_a_wild_one),
        cmocka_unit_test(tracking_takes_no_move_to_a_slow_arm_for_a_fall),
        cmocka_unit_test(other_rules_refuse_what_they_cannot_learn),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
