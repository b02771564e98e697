/* A contest's figures against docs/server-reference.md, with every bet kept round by round. */
#include "harness/bandit.h"

#include <bregman/contest.h>

enum { K = 4, FOUNDERS = 2, STAKES = 20, ROUNDS = 3000 };
static const double LOW = -2, HIGH = 6;

/* The logarithms of wealth. */
struct books {
    double up[K][STAKES], down[K][STAKES], pairs[K][K][STAKES];
    double offers[K], total, rounds, guess;
    size_t next_guess; /* the round at which it is made anew */
};

struct outcome {
    double q[K]; /* 0 for an arm that is not offered */
    size_t drawn;
    double reward; /* in [0, 1] */
};

static double log_factor(const struct outcome *outcome, size_t arm, double stake, double guess) {
    const double reach = 0.75 * outcome->q[arm] / fabs(stake);
    const double centre = stake > 0 ? fmin(guess, reach) : fmax(guess, 1 - reach);
    const double x = arm == outcome->drawn ? (outcome->reward - centre) / outcome->q[arm] : 0;
    return stake * centre + log(1 + stake * x);
}

static void book(struct books *books, const struct outcome *outcome) {
    const size_t round = (size_t)books->rounds++;
    if (round == books->next_guess) {
        books->guess = (0.5 + books->total) / books->rounds;
        books->next_guess = round + 1 + round / 50;
    }
    const double guess = books->guess;
    for (size_t a = 0; a < K; a++)
        for (int j = 0; outcome->q[a] > 0 && j < STAKES; j++) {
            const double stake = ldexp(1, -j), up = log_factor(outcome, a, stake, guess);
            books->offers[a] += j == 0;
            books->up[a][j] += up;
            books->down[a][j] += log_factor(outcome, a, -stake, guess);
            for (size_t b = 0; b < K; b++)
                books->pairs[a][b][j] +=
                    outcome->q[b] > 0 ? up + log_factor(outcome, b, -stake, guess) : 0;
        }
    books->total += outcome->reward;
}

static double wealth(const double log_wealth[STAKES], double total) {
    double sum = 0;
    for (int j = 0; j < STAKES; j++)
        sum += exp(log_wealth[j] - ldexp(total, -j)) / STAKES;
    return sum;
}

/* The founders share nine tenths; the nth arm to come later has 1/(n(n + 1)) of the rest. */
static double least_wealth(const struct books *books, size_t arm) {
    static const double shares[K] = {0.45, 0.45, 0.1 / 2, 0.1 / 6};
    double least = INFINITY;
    for (size_t rival = 0; rival < K; rival++)
        if (rival != arm)
            least = fmin(least, shares[arm] * shares[rival] / (1 - shares[arm]) *
                                    wealth(books->pairs[arm][rival], 0));
    return least;
}

/* The arms after the founders are offered now and then. */
static void play_round(bregman_contest *contest, struct books *books, size_t best,
                       struct generator *random) {
    const size_t count = books->rounds < 10 ? FOUNDERS : FOUNDERS + bregman_random_below(random, 3);
    struct outcome outcome = {.drawn = bregman_random_below(random, count + 1) % count};
    for (size_t i = 0; i < count; i++)
        outcome.q[i] = (i == 0 ? 2 : 1) / (double)(count + 1);
    outcome.reward = 0.7 * random_uniform(random) + (outcome.drawn == best ? 0.2 : 0.1);
    const bregman_request request = {.arm_count = count, .arms = ARMS};
    assert_false(bregman_contest_record(contest, &request, outcome.q, outcome.drawn,
                                        LOW + (HIGH - LOW) * outcome.reward, NULL));
    book(books, &outcome);
}

static void a_winner_stands_only_while_its_least_wealth_does(void **state) {
    (void)state;
    for (size_t best = 0; best < K; best++) {
        struct books books = {0};
        struct generator random = bregman_seed_generator(8, best);
        bregman_contest *contest = NULL;
        assert_false(bregman_contest_create(LOW, HIGH, &contest, NULL));
        /* The best arm leads until it is named, and then another does. */
        bool is_named = false, was_named = false;
        while (is_named || !was_named) {
            play_round(contest, &books, was_named ? (best + 1) % K : best, &random);
            expect_at_most(books.rounds, 100000);
            const double wealth_now = least_wealth(&books, best);
            const bregman_verdict verdict = bregman_contest_verdict(contest);
            is_named = wealth_now >= (is_named ? 20 : 100);
            was_named |= is_named;
            assert_int_equal(verdict.winner != NULL, is_named);
            assert_int_equal(verdict.withheld == NULL, is_named);
            if (wealth_now <= 1)
                continue;
            assert_string_equal(verdict.leader, ARMS[best].name);
            expect_near(verdict.confidence, 1 - 1 / wealth_now, 1e-9);
        }
        bregman_contest_destroy(contest);
    }
}

static void each_end_of_an_interval_has_half_the_risk(void **state) {
    (void)state;
    struct books books = {0};
    struct generator random = bregman_seed_generator(9, 0);
    bregman_contest *contest = NULL;
    assert_false(bregman_contest_create(LOW, HIGH, &contest, NULL));
    for (size_t round = 0; round < ROUNDS; round++)
        play_round(contest, &books, 1, &random);
    bregman_standing arm;
    for (size_t i = 0; i < K; i++) {
        assert_true(bregman_contest_standing(contest, i, &arm));
        const double scale = books.offers[i] / (HIGH - LOW);
        expect_near(wealth(books.up[i], scale * (arm.low - LOW)), 40, 1e-4);
        expect_near(wealth(books.down[i], -scale * (arm.high - LOW)), 40, 1e-4);
    }
    bregman_contest_destroy(contest);
}

/* Arms are reviewed every 17 rounds here. */
static void a_beaten_arm_keeps_its_floor_for_as_long_again(void **state) {
    (void)state;
    const bregman_request request = {.arm_count = 2, .arms = ARMS};
    bregman_contest *contest = NULL;
    assert_false(bregman_contest_create(0, 1, &contest, NULL));
    double beaten_at = INFINITY, floors[2];
    for (size_t round = 1; round <= 500; round++) {
        assert_false(bregman_contest_record(contest, &request, (double[]){0.5, 0.5}, round % 2,
                                            (double)(round % 2), NULL));
        if (round % 17 == 0 && bregman_contest_verdict(contest).confidence >= 0.95)
            beaten_at = fmin(beaten_at, (double)round);
        assert_false(bregman_contest_enter(contest, &request, 2, floors, NULL));
        expect_near(floors[0], 0.1 * fmin(1, 2 * beaten_at / (double)round), 1e-15);
        expect_near(floors[1], 0.1, 1e-15);
    }
    expect_at_most(floors[0], 0.02);
    bregman_contest_destroy(contest);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_winner_stands_only_while_its_least_wealth_does),
        cmocka_unit_test(each_end_of_an_interval_has_half_the_risk),
        cmocka_unit_test(a_beaten_arm_keeps_its_floor_for_as_long_again),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
