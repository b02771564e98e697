/* The estimates on logs whose truth is known. */
#include "harness/bandit.h"
#include "stats/intervals.h"
#include "stats/off_policy.h"

enum { ROWS = 10000, RUNS = 200 };

/* A has this chance in the log and under the policy. Each arm pays `win` or `loss` or else 0. */
struct setting {
    const char *name;
    double logged, wanted;
    double a_wins, b_wins, win, losing_chance, loss;
};

static const struct setting SETTINGS[] = {
    {"rare clicks", 1.0 / 34, 1, 0.005, 0.005, 1, 0, 0},
    {"an arm seldom logged", 0.001, 0.5, 0.1, 0.02, 1, 0, 0},
    {"an arm hardly ever logged", 0.00005, 0.2, 0.5, 0.02, 1, 0, 0},
    {"large gains and losses", 0.1, 1, 0.02, 0.02, 40, 0.01, -50},
};

static bregman_event draw_event(const struct setting *setting, struct generator *random) {
    const bool a = random_uniform(random) < setting->logged;
    const double luck = random_uniform(random);
    return (bregman_event){.arm = a ? "A" : "B",
                           .probability = a ? setting->logged : 1 - setting->logged,
                           .value = luck < (a ? setting->a_wins : setting->b_wins) ? setting->win
                                    : luck > 1 - setting->losing_chance            ? setting->loss
                                                                                   : 0,
                           .policy_arm = random_uniform(random) < setting->wanted ? "A" : "B"};
}

static void feed(bregman_model *model, const bregman_event *events, size_t count) {
    bregman_error error;
    expect(bregman_feed_events(model, events, count, NULL, &error) == BREGMAN_OK, "%s",
           error.message);
}

static void the_interval_covers_the_truth(void **state) {
    (void)state;
    static bregman_event events[ROWS];
    for (const struct setting *setting = SETTINGS; setting < SETTINGS + COUNT(SETTINGS);
         setting++) {
        const double wins =
            setting->wanted * setting->a_wins + (1 - setting->wanted) * setting->b_wins;
        const double truth = wins * setting->win + setting->losing_chance * setting->loss;
        size_t covered = 0;
        for (size_t run = 0; run < RUNS; run++) {
            struct generator random = bregman_seed_generator(4, run);
            for (size_t row = 0; row < ROWS; row++)
                events[row] = draw_event(setting, &random);
            bregman_model *model =
                new_model("evaluate", (const char *[]){"policy=column:choice", NULL});
            feed(model, events, ROWS);
            const bregman_value *ends = summary_item(model, "interval")->items;
            covered += ends && ends[0].number <= truth && truth <= ends[1].number;
            bregman_destroy(model);
        }
        print_message("%s: covered in %zu of %d runs\n", setting->name, covered, RUNS);
        expect_at_most(0.94 * RUNS, (double)covered);
    }
}

/* The points are SciPy's, on either side of where an approximation takes over. */
static void the_gamma_law_has_its_known_points(void **state) {
    (void)state;
    static const double points[][3] = {{1, 0.0253178079843, 3.68887945411},
                                       {99000, 98384.2594281, 99617.6348764},
                                       {101000, 100378.061395, 101623.83291},
                                       {1e+09, 999938021.444, 1000061980.45}};
    for (size_t i = 0; i < COUNT(points); i++) {
        const double shape = points[i][0], tolerance = 1e-6 * sqrt(shape);
        expect_near(bregman_gamma_end(3 * shape, 9 * shape, LOWER_TAIL) / 3, points[i][1],
                    tolerance);
        expect_near(bregman_gamma_end(3 * shape, 9 * shape, UPPER_TAIL) / 3, points[i][2],
                    tolerance);
    }
}

/* Arm b pays when x is positive, and arm a when it is not. The log prefers a. */
static void draw_contextual(size_t run, size_t count, bregman_event *events, bregman_feature *xs) {
    struct generator random = bregman_seed_generator(5, run);
    for (size_t row = 0; row < count; row++) {
        xs[row] = (bregman_feature){.space = "x", .value = bregman_random_normal(&random)};
        const bool b = random_uniform(&random) < 0.2;
        events[row] = (bregman_event){
            .request = {.arm_count = 2, .arms = ARMS, .feature_count = 1, .context = &xs[row]},
            .arm = b ? "b" : "a",
            .probability = b ? 0.2 : 0.8,
            .value = b == (xs[row].value > 0)};
    }
}

static void ips_and_doubly_robust_are_unbiased_and_the_latter_varies_less(void **state) {
    (void)state;
    enum { LENGTH = 500, REPEATS = 300 };
    const char *const keys[] = {"ips", "snips", "doubly_robust"};
    static bregman_event events[LENGTH];
    static bregman_feature xs[LENGTH];
    double bias[3] = {0}, squares[3] = {0};
    for (size_t run = 0; run < REPEATS; run++) {
        bregman_model *model = new_model("evaluate", (const char *[]){"policy=arm:b", NULL});
        draw_contextual(run, LENGTH, events, xs);
        feed(model, events, LENGTH);
        for (size_t i = 0; i < 3; i++) {
            const double miss = summary_item(model, keys[i])->number - 0.5;
            bias[i] += miss / REPEATS;
            squares[i] += miss * miss / REPEATS;
        }
        bregman_destroy(model);
    }
    for (size_t i = 0; i < 3; i++)
        expect_at_most(fabs(bias[i]), 3 * sqrt(squares[i] / REPEATS));
    expect_at_most(squares[2], squares[1] / 2);
}

/* The predictions are twice as spread as they should be, so about half of each is trusted. */
static void the_doubly_robust_estimate_follows_its_formula(void **state) {
    (void)state;
    enum { LENGTH = 400 };
    const double wanted[] = {0.3, 0.7};
    struct generator random = bregman_seed_generator(6, 0);
    struct tally tally = {0};
    double total = 0, fit = 0, spread = 0, expected = 0;
    for (size_t n = 0; n < LENGTH; n++) {
        const double f[] = {random_uniform(&random), random_uniform(&random)};
        const size_t arm = random_uniform(&random) < 0.2;
        const double p = arm ? 0.2 : 0.8, r = random_uniform(&random) < 0.25 + f[arm] / 2;
        const double policy = wanted[0] * f[0] + wanted[1] * f[1], w = wanted[arm] / p;
        const double m = n > 0 ? total / (double)n : 0;
        const double trust = n > 0 ? fmin(fmax(fit / spread, 0), 1) : 0;
        expected += (m + trust * (policy - m) + w * (r - m - trust * (f[arm] - m))) / LENGTH;
        total += r;
        fit += w * w * (f[arm] - m) * (r - m);
        spread += pow(w * (f[arm] - m), 2);
        assert_false(bregman_tally_reserve(&tally, 2, NULL));
        bregman_tally_add(&tally, &(struct observation){{2, (size_t[]){0, 1}},
                                                        wanted,
                                                        false,
                                                        arm,
                                                        p,
                                                        r,
                                                        NAN,
                                                        f[arm],
                                                        0.4,
                                                        policy - 0.4,
                                                        0,
                                                        0,
                                                        0});
    }
    expect_near(fit / spread, 0.5, 0.3);
    expect_near(bregman_estimate(&tally, 2, (struct range){.high = 1}).doubly_robust, expected,
                1e-12);
    bregman_tally_free(&tally);
}

static void a_policy_learned_from_one_log_is_judged_on_another(void **state) {
    (void)state;
    enum { LENGTH = 3000 };
    static bregman_event events[LENGTH];
    static bregman_feature xs[LENGTH];
    bregman_model *policy = new_bandit("rule=auto"), *model = new_model("evaluate", NULL);
    draw_contextual(0, LENGTH, events, xs);
    feed(policy, events, LENGTH);
    assert_int_equal(bregman_feed_events(model, events, 1, NULL, NULL), BREGMAN_BAD_OPTION);
    assert_int_equal(bregman_set_policy(model, policy, NULL), BREGMAN_OK);
    feed(model, events, LENGTH);
    assert_int_equal(summary_item(model, "trained_on")->count, LENGTH);
    draw_contextual(1, LENGTH, events, xs);
    assert_int_equal(bregman_guess(model, &(bregman_table){0}, NULL), BREGMAN_OK);
    feed(model, events, LENGTH);
    assert_int_equal(summary_item(model, "rounds")->count, LENGTH);
    expect_at_most(0.95, summary_item(model, "snips")->number);
    assert_int_equal(bregman_to_bytes(model, NULL, NULL, NULL), BREGMAN_UNSUPPORTED);
    bregman_destroy(policy);
    bregman_destroy(model);
}

static void a_bad_event_changes_nothing(void **state) {
    (void)state;
    const bregman_feature huge = {.space = "x", .value = INFINITY};
    const bregman_request two = {.arm_count = 2, .arms = ARMS};
    const bregman_event good = {.arm = "a", .probability = 0.5, .value = 1};
    const bregman_event bad[] = {
        {.arm = "new", .probability = 0, .value = 1},
        {.arm = "new", .probability = 1.5, .value = 1},
        {.arm = "new", .probability = NAN, .value = 1},
        {.arm = "new", .probability = 0.5, .value = 2},
        {.arm = "new", .probability = 0.5, .value = NAN},
        {.arm = "new", .probability = 0.5, .value = 1, .is_cost = true},
        {.arm = "new", .probability = 0.5, .has_least = true, .least_probability = 0.6},
        {.arm = "new", .probability = 0.5, .request = two},
        {.arm = "new", .probability = 0.5, .request = {.feature_count = 1, .context = &huge}},
        {.probability = 0.5},
    };
    bregman_model *learner = new_bandit("range=0,1");
    bregman_model *judge =
        new_model("evaluate", (const char *[]){"policy=uniform", "range=0,1", NULL});
    feed(learner, &good, 1);
    feed(judge, &good, 1);
    const uint64_t before = state_checksum(learner);
    for (size_t i = 0; i < COUNT(bad); i++) {
        describe_case("event %zu", i);
        assert_int_not_equal(bregman_feed_events(learner, &bad[i], 1, NULL, NULL), BREGMAN_OK);
        assert_int_not_equal(bregman_feed_events(judge, &bad[i], 1, NULL, NULL), BREGMAN_OK);
        assert_int_equal(state_checksum(learner), before);
        expect_near(summary_item(judge, "ips")->number, 2, 0);
    }
    bregman_destroy(learner);
    bregman_destroy(judge);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_interval_covers_the_truth),
        cmocka_unit_test(the_gamma_law_has_its_known_points),
        cmocka_unit_test(ips_and_doubly_robust_are_unbiased_and_the_latter_varies_less),
        cmocka_unit_test(the_doubly_robust_estimate_follows_its_formula),
        cmocka_unit_test(a_policy_learned_from_one_log_is_judged_on_another),
        cmocka_unit_test(a_bad_event_changes_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
