/* The confidence sequences, fed by the bandit whose traffic they judge. */
#include "harness/bandit.h"

#include "stats/betting.h"

#include <bregman/contest.h>
#include <bregman/host.h>

struct trial {
    bregman_model *model;
    bregman_contest *contest;
    struct generator world;
};

static bregman_contest *new_contest(double low, double high) {
    bregman_contest *contest = NULL;
    assert_int_equal(bregman_contest_create(low, high, &contest, NULL), BREGMAN_OK);
    return contest;
}

static struct trial start(size_t seed) {
    return (struct trial){seeded_bandit("rule=auto", seed), new_contest(0, 1),
                          bregman_seed_generator(seed, 77)};
}

static void finish(struct trial *trial) {
    bregman_destroy(trial->model);
    bregman_contest_destroy(trial->contest);
}

static void record(bregman_contest *contest, const bregman_arm *arms, size_t count,
                   const double *chances, size_t chosen, double value) {
    const bregman_request request = {.arm_count = count, .arms = arms};
    assert_int_equal(bregman_contest_record(contest, &request, chances, chosen, value, NULL),
                     BREGMAN_OK);
}

/* Returns how often the first arm was chosen. */
static size_t play(struct trial *trial, size_t count, const double *rates, size_t rounds) {
    const bregman_request request = {.arm_count = count, .arms = ARMS};
    size_t first = 0;
    for (size_t round = 0; round < rounds; round++) {
        double floors[MOST_TEST_ARMS];
        unsigned char kept[256];
        bregman_choice choice;
        bregman_pending_bytes pending;
        assert_false(bregman_contest_enter(trial->contest, &request, count, floors, NULL));
        assert_false(
            bregman_decide_to_bytes(trial->model, &request, floors, &choice, &pending, NULL));
        const double click = random_uniform(&trial->world) < rates[choice.index];
        record(trial->contest, ARMS, count, choice.probabilities, choice.index, click);
        pending.bytes = memcpy(kept, pending.bytes, pending.size);
        assert_false(bregman_reward_bytes(trial->model, pending, click, 0, 1, NULL));
        first += choice.index == 0;
    }
    return first;
}

static bregman_standing standing(const bregman_contest *contest, size_t arm) {
    bregman_standing found;
    assert_true(bregman_contest_standing(contest, arm, &found));
    return found;
}

static const char *winner(const bregman_contest *contest) {
    const char *name = bregman_contest_verdict(contest).winner;
    return name ? name : "none";
}

static struct bets plain_bet(double centre, double q, double reward) {
    struct wager wager = {.centre = centre, .cells = 1, .at_once = 1, .gamblers = 1};
    bregman_bet(&wager, q, q, reward);
    return bregman_winnings(&wager);
}

/* Sums over the three things that can happen: one arm is drawn, the other, or neither. */
static void no_bet_gains_on_average(void **state) {
    (void)state;
    struct generator random = bregman_seed_generator(1, 0);
    for (int trial = 0; trial < 2000; trial++) {
        const double centre = random_uniform(&random);
        const double rates[2] = {random_uniform(&random), random_uniform(&random)};
        double q[3] = {pow(random_uniform(&random), 8) / 2, pow(random_uniform(&random), 8) / 2};
        q[2] = 1 - q[0] - q[1];
        double mean[STAKES] = {0};
        for (size_t drawn = 0; drawn < 3; drawn++)
            for (int click = 0; click < 2; click++) {
                const struct bets first = plain_bet(centre, q[0], drawn == 0 ? (double)click : NAN);
                const struct bets second =
                    plain_bet(centre, q[1], drawn == 1 ? (double)click : NAN);
                const double chance = q[drawn] * (click ? rates[drawn % 2] : 1 - rates[drawn % 2]);
                for (int j = 0; j < STAKES; j++)
                    mean[j] +=
                        chance * exp(first.up[j] + second.down[j] - ldexp(rates[0] - rates[1], -j));
            }
        for (int j = 0; j < STAKES; j++)
            expect_at_most(mean[j], 1 + 1e-12);
    }
}

static void an_interval_ends_where_the_wealth_reaches_its_mark(void **state) {
    (void)state;
    struct bets bets = {0};
    for (int round = 1; round <= 5000; round++) {
        const struct bets won = plain_bet(0.1, 0.3, round % 3 ? NAN : (double)(round % 30 == 0));
        for (int j = 0; j < STAKES; j++)
            bets.up[j] += won.up[j];
        const double total = bregman_least_total(bets.up, 0.025);
        double wealth = 0;
        for (int j = 0; j < STAKES; j++)
            wealth += exp(bets.up[j] - ldexp(total, -j)) / STAKES;
        expect_near(wealth, 40, 1e-4);
    }
}

static void identical_arms_seldom_have_a_winner_or_a_wrong_interval(void **state) {
    (void)state;
    enum { RUNS = 100 };
    static const struct {
        size_t arms;
        double rate;
    } cases[] = {{2, 0.05}, {2, 0.5}, {5, 0.05}};
    for (size_t c = 0; c < COUNT(cases); c++) {
        const double rate = cases[c].rate, rates[] = {rate, rate, rate, rate, rate};
        size_t named = 0, missed = 0;
        for (size_t run = 0; run < RUNS; run++) {
            struct trial trial = start(run);
            bool was_named = false, was_missed = false;
            for (int reading = 0; reading < 50; reading++) {
                play(&trial, cases[c].arms, rates, 100);
                const bregman_standing first = standing(trial.contest, 0);
                was_named |= bregman_contest_verdict(trial.contest).winner != NULL;
                was_missed |= rate < first.low || rate > first.high;
            }
            named += was_named;
            missed += was_missed;
            finish(&trial);
        }
        print_message("%zu arms at %g: %zu winners, %zu misses\n", cases[c].arms, rate, named,
                      missed);
        assert_in_range(named, 0, RUNS / 20);
        assert_in_range(missed, 0, RUNS / 20);
    }
}

static void six_per_cent_beats_four_and_mostly_stays_the_winner(void **state) {
    (void)state;
    size_t standing_readings = 0;
    for (size_t run = 0; run < 10; run++) {
        struct trial trial = start(run);
        size_t rounds = 0;
        for (; !bregman_contest_verdict(trial.contest).winner && rounds < 80000; rounds += 100)
            play(&trial, 2, (double[]){0.04, 0.06}, 100);
        assert_string_equal(winner(trial.contest), "b");
        for (int reading = 0; reading < 200; reading++) {
            play(&trial, 2, (double[]){0.04, 0.06}, 100);
            assert_string_not_equal(winner(trial.contest), "a");
            standing_readings += bregman_contest_verdict(trial.contest).winner != NULL;
        }
        finish(&trial);
    }
    assert_in_range(standing_readings, 1800, 2000);
}

static void a_beaten_arm_loses_its_floor(void **state) {
    (void)state;
    struct trial trial = start(3);
    const double rates[] = {0.2, 0.5, 0.2};
    play(&trial, 3, rates, 50000);
    assert_in_range(play(&trial, 3, rates, 10000), 1, 100);
    assert_string_equal(winner(trial.contest), "b");
    finish(&trial);
}

/* Rewards are high by day and low by night, and the first arm is shown mostly by day. */
static void luck_in_timing_makes_no_winner(void **state) {
    (void)state;
    bregman_contest *contest = new_contest(0, 1);
    struct generator random = bregman_seed_generator(5, 0);
    for (size_t round = 0; round < 40000; round++) {
        const bool day = round / 500 % 2;
        const double chances[] = {day ? 0.9 : 0.1, day ? 0.1 : 0.9};
        const size_t chosen = random_uniform(&random) >= chances[0];
        record(contest, ARMS, 2, chances, chosen, random_uniform(&random) < (day ? 0.6 : 0.2));
        assert_null(bregman_contest_verdict(contest).winner);
    }
    const bregman_standing first = standing(contest, 0);
    expect_near(first.mean, 0.56, 0.02);
    expect_near(first.estimate, 0.4, 0.02);
    assert_true(first.low < 0.4 && 0.4 < first.high && first.high < 0.45);
    bregman_contest_destroy(contest);
}

/* b meets a in lean rounds and c in rich ones, and is the better in both. */
static void arms_are_compared_where_both_were_offered(void **state) {
    (void)state;
    bregman_contest *contest = new_contest(-10, 10), *copy = NULL;
    struct generator random = bregman_seed_generator(6, 0);
    const double values[2][2] = {{-9, -6}, {9, 6}}, even[] = {0.5, 0.5};
    for (size_t round = 0; round < 4000; round++) {
        const size_t rich = round % 4 == 3, chosen = random_uniform(&random) < 0.5;
        record(contest, ARMS + rich, 2, even, chosen, values[rich][chosen]);
        const void *bytes = NULL;
        size_t size = 0;
        assert_false(bregman_contest_to_bytes(contest, &bytes, &size, NULL));
        assert_int_equal(bregman_contest_from_bytes(bytes, size - 1, &copy, NULL),
                         BREGMAN_BAD_MODEL);
        assert_false(bregman_contest_from_bytes(bytes, size, &copy, NULL));
        bregman_contest_destroy(contest);
        contest = copy;
    }
    assert_true(standing(contest, 2).low > standing(contest, 1).high);
    assert_int_equal(standing(contest, 0).offers, 3000);
    assert_string_equal(winner(contest), "b");
    record(contest, ARMS + 2, 2, even, 0, 0);
    assert_string_equal(winner(contest), "none"); /* b has not met d */
    bregman_contest_destroy(contest);
}

static size_t saved_size(bregman_contest *contest) {
    const void *bytes = NULL;
    size_t size = 0;
    assert_int_equal(bregman_contest_to_bytes(contest, &bytes, &size, NULL), BREGMAN_OK);
    return size;
}

static void a_steady_offer_keeps_nothing_for_each_pair(void **state) {
    (void)state;
    enum { COUNT = 100, PAIRS_SIZE = COUNT * COUNT * STAKES * sizeof(double) };
    char names[COUNT][12];
    bregman_arm arms[COUNT];
    double chances[COUNT];
    for (int i = 0; i < COUNT; i++) {
        snprintf(names[i], sizeof names[i], "%d", i);
        arms[i] = (bregman_arm){.name = names[i]};
        chances[i] = 1.0 / COUNT;
    }
    bregman_contest *contest = new_contest(0, 1);
    record(contest, arms, COUNT, chances, 3, 0);
    record(contest, arms, COUNT, chances, 4, 1);
    const bregman_outcome late = {&(bregman_request){.arm_count = COUNT, .arms = arms}, chances, 3,
                                  .reward = 1};
    assert_int_equal(bregman_contest_revise(contest, &late, 0, NULL), BREGMAN_OK);
    assert_true(saved_size(contest) < PAIRS_SIZE / 10);
    record(contest, arms, 2, (const double[]){0.5, 0.5}, 0, 1);
    assert_true(saved_size(contest) > PAIRS_SIZE);
    bregman_contest_destroy(contest);
}

static void bad_outcomes_change_nothing(void **state) {
    (void)state;
    bregman_contest *contest = NULL;
    assert_int_equal(bregman_contest_create(1, 1, &contest, NULL), BREGMAN_BAD_OPTION);
    assert_int_equal(bregman_contest_create(0, 1e101, &contest, NULL), BREGMAN_BAD_OPTION);
    contest = new_contest(0, 1);
    const bregman_request two = {.arm_count = 2, .arms = ARMS};
    const bregman_request twice = {.arm_count = 2, .arms = (bregman_arm[]){ARMS[0], ARMS[0]}};
    const double even[] = {0.5, 0.5};
    assert_true(bregman_contest_record(contest, &two, even, 0, NAN, NULL));
    assert_true(bregman_contest_record(contest, &two, even, 0, 1e101, NULL));
    assert_true(bregman_contest_record(contest, &two, even, 2, 1, NULL));
    assert_true(bregman_contest_record(contest, &two, (double[]){0, 1}, 0, 1, NULL));
    assert_true(bregman_contest_record(contest, &two, (double[]){0.5, 0.6}, 0, 1, NULL));
    assert_true(bregman_contest_record(contest, &twice, even, 0, 1, NULL));
    assert_true(bregman_contest_record(contest, &two, (double[]){1.5, -0.5}, 0, 1, NULL));
    assert_true(bregman_contest_enter(contest, &(bregman_request){.arm_count = 2}, 9, NULL, NULL));
    assert_true(bregman_contest_enter(contest, &(bregman_request){.arms = ARMS}, 9, NULL, NULL));
    assert_true(bregman_contest_enter(contest, &two, 1, NULL, NULL));
    assert_false(bregman_contest_standing(contest, 0, &(bregman_standing){0}));
    assert_null(bregman_contest_verdict(contest).leader);
    bregman_contest_destroy(contest);
}

/* Three decisions are always out, and the bytes' model counts losses on another scale. */
static void bytes_teach_what_ids_teach(void **state) {
    (void)state;
    bregman_model *by_id = new_bandit("seed=4");
    bregman_model *by_bytes = new_bandit("seed=4", "losses=yes", "range=2,6");
    unsigned char kept[4][256];
    bregman_pending_bytes pending[4];
    double values[4];
    for (size_t round = 0; round < 500; round++) {
        const size_t now = round % 4, oldest = (round + 1) % 4;
        bregman_choice choice;
        const bregman_choice expected = decide(by_id, 3, ARMS[now].name);
        assert_false(bregman_decide_to_bytes(by_bytes,
                                             &(bregman_request){.arm_count = 3, .arms = ARMS}, NULL,
                                             &choice, &pending[now], NULL));
        expect_all_near(3, choice.probabilities, expected.probabilities, 1e-12);
        pending[now].bytes = memcpy(kept[now], pending[now].bytes, pending[now].size);
        values[now] = (double)(choice.index + round % 3) / 4;
        by_bytes = reloaded(by_bytes);
        if (round < 3)
            continue;
        reward(by_id, ARMS[oldest].name, values[oldest]);
        const bregman_pending_bytes cut = {pending[oldest].bytes, pending[oldest].size - 8};
        assert_int_equal(bregman_reward_bytes(by_bytes, cut, 0, 0, 8, NULL), BREGMAN_BAD_DATA);
        assert_false(
            bregman_reward_bytes(by_bytes, pending[oldest], 8 * values[oldest], 0, 8, NULL));
    }
    assert_true(isnan(regret_limit(by_bytes)));
    bregman_destroy(by_id);
    bregman_destroy(by_bytes);
}

static void floors_are_paid_for_by_the_other_arms(void **state) {
    (void)state;
    bregman_model *model = new_bandit("seed=1");
    const bregman_request request = {.arm_count = 4, .arms = ARMS};
    bregman_choice choice;
    bregman_pending_bytes pending;
    assert_false(bregman_decide_to_bytes(model, &request, (double[]){0.4, 0.25, 0, 0}, &choice,
                                         &pending, NULL));
    expect_all_near(4, choice.probabilities, ((double[]){0.4, 0.25, 0.175, 0.175}), 1e-15);
    assert_true(bregman_decide_to_bytes(model, &request, (double[]){0.6, 0.6, 0, 0}, &choice,
                                        &pending, NULL));
    bregman_destroy(model);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_bet_gains_on_average),
        cmocka_unit_test(an_interval_ends_where_the_wealth_reaches_its_mark),
        cmocka_unit_test(identical_arms_seldom_have_a_winner_or_a_wrong_interval),
        cmocka_unit_test(six_per_cent_beats_four_and_mostly_stays_the_winner),
        cmocka_unit_test(a_beaten_arm_loses_its_floor),
        cmocka_unit_test(luck_in_timing_makes_no_winner),
        cmocka_unit_test(arms_are_compared_where_both_were_offered),
        cmocka_unit_test(a_steady_offer_keeps_nothing_for_each_pair),
        cmocka_unit_test(bad_outcomes_change_nothing),
        cmocka_unit_test(bytes_teach_what_ids_teach),
        cmocka_unit_test(floors_are_paid_for_by_the_other_arms),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
