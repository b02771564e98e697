/* Lift, and slates in the contest. */
#include "harness/bandit.h"

#include "models/bandit/contest.h"

static const bregman_request THREE = {.arm_count = 3, .arms = ARMS};
static const double THIRDS[] = {1.0 / 3, 1.0 / 3, 1.0 / 3};

static bregman_contest *new_contest(void) {
    bregman_contest *contest = NULL;
    assert_false(bregman_contest_create(0, 1, &contest, NULL));
    return contest;
}

static bregman_contest *through_bytes(bregman_contest *contest) {
    const void *bytes = NULL;
    size_t size = 0;
    bregman_contest *copy = NULL;
    assert_false(bregman_contest_to_bytes(contest, &bytes, &size, NULL));
    assert_false(bregman_contest_from_bytes(bytes, size, &copy, NULL));
    bregman_contest_destroy(contest);
    return copy;
}

/* Two of the arms a, b and c in turn, starting from `first`. Each earns a tenth more than the last.
 */
static void play_pair(bregman_contest *contest, size_t first, size_t rounds) {
    const bregman_request request = {.arm_count = 2, .arms = ARMS + first};
    for (size_t round = 0; round < rounds; round++)
        assert_false(bregman_contest_record(contest, &request, (double[]){0.5, 0.5}, round % 2,
                                            (double)(1 + first + round % 2) / 10, NULL));
}

static void expect_lift(const bregman_contest *contest, const char *control, size_t decisions,
                        double truth, double widest) {
    const bregman_lift lift = bregman_contest_lift(contest, control);
    describe_case("over %s", control ? control : "uniform");
    assert_int_equal(lift.decisions, decisions);
    expect_near(lift.estimate, truth, 1e-9);
    expect_at_most(lift.low, truth);
    expect_at_most(truth, lift.high);
    expect_at_most(lift.high - lift.low, widest);
}

/* The six slates of two arms in three. Their chances and their rewards are arbitrary, so the slots
 * depend on each other. */
static const size_t SLATES[6][2] = {{0, 1}, {0, 2}, {1, 0}, {1, 2}, {2, 0}, {2, 1}};

struct world {
    double chance[6], paid[6][2], q[2][3];
    double means[3], uniform;
};

static struct world random_world(struct generator *random, double skew) {
    struct world world = {0};
    double sum = 0;
    for (size_t s = 0; s < 6; s++)
        sum += world.chance[s] = pow(random_uniform(random), skew);
    for (size_t s = 0; s < 6; s++) {
        world.chance[s] /= sum;
        for (size_t slot = 0; slot < 2; slot++) {
            world.q[slot][SLATES[s][slot]] += world.chance[s];
            world.paid[s][slot] = round(2 * random_uniform(random)) / 2;
        }
    }
    for (size_t s = 0; s < 6; s++)
        for (size_t slot = 0; slot < 2; slot++) {
            const size_t arm = SLATES[s][slot];
            world.means[arm] += world.chance[s] * world.paid[s][slot] / world.q[slot][arm] / 2;
        }
    world.uniform = (world.means[0] + world.means[1] + world.means[2]) / 3;
    return world;
}

static void no_bet_on_a_slate_gains_on_average(void **state) {
    (void)state;
    struct generator random = bregman_seed_generator(1, 0);
    for (int trial = 0; trial < 1000; trial++) {
        const struct world world = random_world(&random, 1 + trial % 6);
        double gains[STAKES][4] = {{0}}; /* a pair; an arm; uniform, up and down */
        for (size_t s = 0; s < 6; s++) {
            bregman_contest *contest = new_contest();
            const bregman_outcome slate[] = {
                {&THREE, world.q[0], SLATES[s][0], world.paid[s][0], 0, 0},
                {&THREE, world.q[1], SLATES[s][1], world.paid[s][1], 0, 0}};
            assert_false(bregman_contest_close_slate(contest, slate, 2, NULL));
            const struct bets *a = &contest->arms[0].lifetime, *b = &contest->arms[1].lifetime;
            const struct bets *even = &contest->uniform.lifetime;
            for (int j = 0; j < STAKES; j++) {
                const double logs[] = {
                    a->up[j] + b->down[j] - ldexp(world.means[0] - world.means[1], -j),
                    a->up[j] - ldexp(world.means[0], -j), even->up[j] - ldexp(world.uniform, -j),
                    even->down[j] + ldexp(world.uniform, -j)};
                for (size_t bet = 0; bet < 4; bet++)
                    gains[j][bet] += world.chance[s] * exp(logs[bet]);
            }
            bregman_contest_destroy(contest);
        }
        for (int j = 0; j < STAKES; j++)
            for (size_t bet = 0; bet < 4; bet++)
                expect_at_most(gains[j][bet], 1 + 1e-11);
    }
}

/* The arms stand in order, but in a fifth of the slates they are rotated. The slots pay 1, ½ and ¼
 * times the arm's rate, and all by one toss. */
static void show_slates(bregman_contest *contest, const double rates[3], size_t rounds, bool late) {
    struct generator random = bregman_seed_generator(2, 0);
    double q[3][3];
    for (size_t cell = 0; cell < 9; cell++)
        q[cell / 3][cell % 3] = 0.2 / 3 + (cell % 4 == 0 ? 0.8 : 0);
    for (size_t round = 0; round < rounds; round++) {
        const size_t turn = random_uniform(&random) < 0.2 ? bregman_random_below(&random, 3) : 0;
        const double toss = random_uniform(&random);
        bregman_outcome slate[3];
        for (size_t slot = 0; slot < 3; slot++)
            slate[slot] = (bregman_outcome){&THREE, q[slot], (slot + turn) % 3, 0, round, 0};
        if (late)
            assert_false(bregman_contest_close_slate(contest, slate, 3, NULL));
        for (size_t slot = 0; slot < 3; slot++) {
            slate[slot].reward = toss < ldexp(rates[slate[slot].chosen], -(int)slot);
            if (late)
                assert_false(bregman_contest_revise_slate(contest, slate, 3, slot, 0, NULL));
        }
        if (!late)
            assert_false(bregman_contest_close_slate(contest, slate, 3, NULL));
    }
}

static void the_best_slot_makes_no_winner_but_the_best_arm_does(void **state) {
    (void)state;
    bregman_contest *equal = new_contest(), *unequal = new_contest();
    show_slates(equal, (double[]){0.4, 0.4, 0.4}, 20000, false);
    assert_null(bregman_contest_verdict(equal).winner);
    bregman_standing arm;
    for (size_t i = 0; bregman_contest_standing(equal, i, &arm); i++) {
        assert_true(arm.low < 0.4 * 7 / 12 && 0.4 * 7 / 12 < arm.high);
        assert_int_equal(arm.decisions, 20000);
    }
    show_slates(unequal, (double[]){0.4, 0.4, 0.8}, 20000, false);
    assert_string_equal(bregman_contest_verdict(unequal).winner, "c");
    unequal = through_bytes(unequal);
    const bregman_lift lift = bregman_contest_lift(unequal, "c");
    const double truth = lift.received - 0.8 * 7 / 12;
    assert_true(lift.per_slot && lift.low < truth && truth < lift.high && lift.high < 0);
    bregman_contest_destroy(equal);
    bregman_contest_destroy(unequal);
}

static void a_slate_s_late_rewards_make_the_bets_of_timely_ones(void **state) {
    (void)state;
    bregman_contest *timely = new_contest(), *late = new_contest();
    show_slates(timely, (double[]){0.4, 0.6, 0.8}, 500, false);
    show_slates(late, (double[]){0.4, 0.6, 0.8}, 500, true);
    const char *const controls[] = {NULL, "a", "c"};
    for (size_t i = 0; i < COUNT(controls); i++) {
        const bregman_lift a = bregman_contest_lift(timely, controls[i]);
        const bregman_lift b = bregman_contest_lift(late, controls[i]);
        expect_all_near(3, ((double[]){a.low, a.estimate, a.high}),
                        ((double[]){b.low, b.estimate, b.high}), 1e-9);
    }
    bregman_contest_destroy(timely);
    bregman_contest_destroy(late);
}

static void a_bad_slate_changes_nothing(void **state) {
    (void)state;
    bregman_contest *contest = new_contest();
    bregman_outcome slate[] = {{&THREE, THIRDS, 1, 1, 0, 0}, {&THREE, THIRDS, 1, 1, 0, 0}};
    assert_int_equal(bregman_contest_close_slate(contest, slate, 2, NULL), BREGMAN_BAD_DATA);
    assert_int_equal(bregman_contest_close_slate(contest, slate, 0, NULL), BREGMAN_BAD_DATA);
    assert_int_equal(bregman_contest_lift(contest, NULL).decisions, 0);
    slate[1].chosen = 2;
    assert_false(bregman_contest_close_slate(contest, slate, 2, NULL));
    assert_int_equal(bregman_contest_revise_slate(contest, slate, 2, 2, 0, NULL), BREGMAN_BAD_DATA);
    bregman_contest_destroy(contest);
}

static void lift_is_over_the_decisions_that_offered_the_control(void **state) {
    (void)state;
    bregman_contest *contest = new_contest();
    play_pair(contest, 0, 4000);
    const bregman_lift none = bregman_contest_lift(contest, "c");
    assert_true(none.decisions == 0 && isnan(none.estimate) && none.low == -1 && none.high == 1);
    play_pair(contest, 1, 2000);
    contest = through_bytes(contest);
    expect_lift(contest, "a", 4000, 0.15 - 0.1, 0.02);
    expect_lift(contest, "b", 6000, (2 * 0.15 + 0.25) / 3 - 0.2, 0.02);
    expect_lift(contest, "c", 2000, 0.25 - 0.3, 0.04);
    expect_lift(contest, NULL, 6000, 0, 0.02);
    bregman_contest_destroy(contest);
}

static void lift_follows_rewards_beyond_either_end_of_the_range(void **state) {
    (void)state;
    bregman_contest *contest = new_contest();
    static const double PAYS[] = {-20, 50, 50, 0}, CHANCES[] = {0.25, 0.5, 0.25};
    for (size_t round = 0; round < 8000; round++)
        assert_false(bregman_contest_record(contest, &THREE, CHANCES, (round % 4 + 1) / 2,
                                            PAYS[round % 4], NULL));
    expect_lift(contest, "a", 8000, 20 - -20, 10);
    expect_lift(contest, NULL, 8000, 20 - 10, 10);
    bregman_contest_destroy(contest);
}

/* Arm b earns 1 after 1,000 rounds, so a fifth of its rewards are still to come. */
static void lift_allows_for_rewards_that_are_still_to_come(void **state) {
    (void)state;
    bregman_contest *contest = new_contest();
    const bregman_request two = {.arm_count = 2, .arms = ARMS};
    const double even[] = {0.5, 0.5};
    for (size_t round = 0; round < 5000; round++) {
        const double now = (double)round;
        bregman_contest_set_age(contest, now, INFINITY);
        assert_false(bregman_contest_close(
            contest, &(bregman_outcome){&two, even, round % 2, 0, round, now}, NULL));
        if (round >= 1000 && round % 2)
            assert_false(bregman_contest_revise(
                contest, &(bregman_outcome){&two, even, 1, 1, round - 1000, now - 1000}, 0, NULL));
    }
    contest = through_bytes(contest);
    const bregman_lift over_a = bregman_contest_lift(contest, "a");
    expect_near(over_a.estimate, 0.4, 1e-9);
    assert_true(over_a.low > 0.3 && over_a.high > 0.5 && over_a.high < 0.55);
    expect_at_most(bregman_contest_lift(contest, "b").low, -0.5);
    assert_false(over_a.settled);
    bregman_contest_set_age(contest, 5000, 0);
    assert_true(bregman_contest_lift(contest, "a").settled);
    bregman_contest_set_age(contest, 3900, 0); /* the delay is over a quarter of this */
    assert_false(bregman_contest_lift(contest, "a").settled);
    bregman_contest_destroy(contest);
}

static void the_control_is_in_a_tenth_of_the_slates(void **state) {
    (void)state;
    double floors[] = {0.01, 0.01, 0.01};
    bregman_contest_hold_out(&THREE, "absent", 1, floors);
    bregman_contest_hold_out(&THREE, "b", 2, floors);
    bregman_contest_hold_out(&THREE, "c", 50, floors); /* which fills three slots */
    expect_all_near(3, floors, ((double[]){0.01, 0.1 / 2, 0.1 / 3}), 1e-15);
}

/* Version 1 is the start of version 2, under another number. */
static bregman_contest *through_version_1(bregman_contest *contest) {
    const void *bytes = NULL;
    size_t size = 0;
    assert_false(bregman_contest_to_bytes(contest, &bytes, &size, NULL));
    unsigned char range[2 * sizeof(double)];
    memcpy(range, (double[]){0, 1}, sizeof range);
    const unsigned char *start = bytes, *end = start + size - sizeof range;
    for (const unsigned char *at = start + 64; at < end; at++)
        if (memcmp(at, range, sizeof range) == 0)
            end = at; /* the grown range, with which the rest begins */
    struct archive archive = {.target = malloc(size), .position = (size_t)(end - start)};
    memcpy(archive.target, bytes, archive.position);
    memcpy(archive.target + ARCHIVE_MAGIC_SIZE, &(uint64_t){1}, sizeof(uint64_t));
    bregman_archive_seal(&archive);
    bregman_contest_destroy(contest);
    assert_false(bregman_contest_from_bytes(archive.target, archive.position, &contest, NULL));
    free(archive.target);
    return contest;
}

static void version_1_with_a_steady_offer_has_its_whole_lift(void **state) {
    (void)state;
    bregman_contest *contest = new_contest();
    static const double CHANCES[] = {0.25, 0.5, 0.25}, PAYS[] = {0.1, 0.6, 0.6, 0.2};
    for (size_t round = 0; round < 4000; round++)
        assert_false(bregman_contest_record(contest, &THREE, CHANCES, (round % 4 + 1) / 2,
                                            PAYS[round % 4], NULL));
    contest = through_version_1(contest);
    expect_lift(contest, "a", 4000, 0.375 - 0.1, 0.08);
    expect_lift(contest, NULL, 4000, 0.375 - 0.3, 0.04);
    bregman_contest_destroy(contest);
}

static void version_1_with_changing_offers_has_the_lift_that_it_can_know(void **state) {
    (void)state;
    bregman_contest *contest = new_contest();
    play_pair(contest, 0, 2000);
    play_pair(contest, 1, 2000);
    contest = through_version_1(contest);
    expect_lift(contest, "b", 4000, 0, 0.02);
    assert_int_equal(bregman_contest_lift(contest, "a").decisions, 0);
    assert_int_equal(bregman_contest_lift(contest, NULL).decisions, 0);
    play_pair(contest, 0, 1000);
    const bregman_outcome old = {
        &(bregman_request){.arm_count = 2, .arms = ARMS}, (double[]){0.5, 0.5}, 0, 1, 0, 0};
    assert_false(bregman_contest_revise(contest, &old, 0.1, NULL));
    contest = through_bytes(contest);
    expect_lift(contest, "a", 1000, 0.05, 0.06);
    expect_lift(contest, NULL, 1000, 0, 0.06);
    bregman_contest_destroy(contest);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_bet_on_a_slate_gains_on_average),
        cmocka_unit_test(the_best_slot_makes_no_winner_but_the_best_arm_does),
        cmocka_unit_test(a_slate_s_late_rewards_make_the_bets_of_timely_ones),
        cmocka_unit_test(a_bad_slate_changes_nothing),
        cmocka_unit_test(lift_is_over_the_decisions_that_offered_the_control),
        cmocka_unit_test(lift_follows_rewards_beyond_either_end_of_the_range),
        cmocka_unit_test(lift_allows_for_rewards_that_are_still_to_come),
        cmocka_unit_test(the_control_is_in_a_tenth_of_the_slates),
        cmocka_unit_test(version_1_with_a_steady_offer_has_its_whole_lift),
        cmocka_unit_test(version_1_with_changing_offers_has_the_lift_that_it_can_know),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
