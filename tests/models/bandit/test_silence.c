/* Callers who report only clicks, and callers whose rewards all come, but late. */
#include "harness/bandit.h"
#include "models/bandit/bandit.h"

enum { ROUNDS = 4000, JUDGED = 1000, NEVER = ROUNDS };

struct report {
    double value;
    size_t delay;
};

/* What is said of a decision, given a number that is uniform on (0, 1). */
typedef struct report caller(bool is_best, double luck, size_t t);

static struct report clicks(bool is_best, double luck, size_t t) {
    return (struct report){1, luck < (is_best ? 0.2 : 0.02) ? t % 20 : NEVER};
}

static struct report clicks_as_losses(bool is_best, double luck, size_t t) {
    return (struct report){0, clicks(is_best, luck, t).delay};
}

static struct report clicks_and_one_failure(bool is_best, double luck, size_t t) {
    return (struct report){t != 3, t == 3 || luck < (is_best ? 0.9 : 0.6) ? 0 : NEVER};
}

/* The worse arm sells dearer goods. */
static struct report purchases(bool is_best, double luck, size_t t) {
    return (struct report){(is_best ? 0.3 : 0.6) + luck, clicks(is_best, luck, t).delay};
}

static struct report all_late(bool is_best, double luck, size_t t) {
    (void)t;
    return (struct report){luck < (is_best ? 0.99 : 0.9), 500};
}

static struct report the_best_arm_late(bool is_best, double luck, size_t t) {
    (void)t;
    return (struct report){luck < (is_best ? 0.2 : 0.02), is_best ? 1500 : 0};
}

static struct report ratings_half_late(bool is_best, double luck, size_t t) {
    return (struct report){0.5 + 0.05 * is_best + 0.1 * luck, t % 2 ? 0 : 2500};
}

static struct report ratings_some_lost(bool is_best, double luck, size_t t) {
    return (struct report){ratings_half_late(is_best, luck, t).value, t % 10 ? 0 : NEVER};
}

struct visits {
    const bregman_feature *by_segment; /* NULL, or the two contexts, each with its own best arm */
    bool reloads;
    double last_share, checksum; /* of the best arm; of all the chances */
};

static bregman_model *serve(bregman_model *model, caller *report, struct visits *visits) {
    static double values[ROUNDS];
    static size_t due[ROUNDS], next[ROUNDS]; /* lists of rounds plus 1 */
    struct generator random = bregman_seed_generator(1, 0);
    char id[24];
    memset(due, 0, sizeof due);
    for (size_t t = 0; t < ROUNDS; t++) {
        const bregman_feature *context = visits->by_segment ? visits->by_segment + t % 2 : NULL;
        snprintf(id, sizeof id, "%zu", t + 1);
        model = visits->reloads && t % 400 == 70 ? reloaded(model) : model;
        const bregman_choice choice =
            ask(model, (bregman_request){2, ARMS, id, context != NULL, context, NULL});
        const bool is_best = choice.index == (context ? t % 2 : 1);
        const struct report said = report(is_best, random_uniform(&random), t);
        visits->last_share += t >= ROUNDS - JUDGED && is_best ? 1.0 / JUDGED : 0;
        visits->checksum += choice.probability;
        values[t] = said.value;
        if (t + said.delay < ROUNDS) {
            next[t] = due[t + said.delay];
            due[t + said.delay] = t + 1;
        }
        for (size_t number = due[t]; number > 0; number = next[number - 1]) {
            snprintf(id, sizeof id, "%zu", number);
            reward(model, id, values[number - 1]);
        }
    }
    return model;
}

static struct visits outcome(bregman_model *model, caller *report, struct visits visits) {
    bregman_destroy(serve(model, report, &visits));
    return visits;
}

static double best_share(bregman_model *model, caller *report) {
    return outcome(model, report, (struct visits){0}).last_share;
}

static const bregman_feature SEGMENTS[][2] = {{{"age", "", 20, 0}, {"age", "", 60, 0}},
                                              {{"city", "Oslo", 1, 0}, {"city", "Rome", 1, 0}}};

static void every_rule_learns_from_clicks_alone(void **state) {
    (void)state;
    for (size_t rule = 0; rule < RULE_COUNT; rule++)
        expect_at_most(0.8, best_share(seeded_bandit(RULES[rule], 0), clicks));
    for (size_t i = 0; i < COUNT(SEGMENTS); i++)
        expect_at_most(0.95, outcome(new_bandit("rule=auto"), clicks,
                                     (struct visits){.by_segment = SEGMENTS[i]})
                                 .last_share);
}

static void silence_is_understood_in_its_other_forms(void **state) {
    (void)state;
    expect_at_most(0.95, best_share(new_bandit("window=100"), clicks));
    expect_at_most(0.95, best_share(new_bandit("default-reward=0"), clicks));
    expect_at_most(0.95, best_share(new_bandit("losses=yes"), clicks_as_losses));
    expect_at_most(0.95, best_share(new_bandit("rule=auto"), clicks_and_one_failure));
    expect_at_most(0.9, best_share(new_bandit("rule=auto"), purchases));
}

/* Nothing is presumed under a window, and this one never closes. */
static void rewards_that_are_only_late_are_waited_for(void **state) {
    (void)state;
    caller *const callers[] = {all_late, the_best_arm_late, ratings_half_late, ratings_some_lost};
    for (size_t i = 0; i < COUNT(callers); i++) {
        describe_case("caller %zu", i);
        expect_near(outcome(new_bandit("rule=auto"), callers[i], (struct visits){0}).checksum,
                    outcome(new_bandit("window=9999"), callers[i], (struct visits){0}).checksum, 0);
    }
}

/* Arm a is clicked at once, one time in four. Arm b always is, but is heard of only at the end. */
static void a_late_reward_replaces_what_was_presumed(void **state) {
    (void)state;
    enum { VISITS = 600 };
    for (size_t rule = 0; rule <= RULE_COUNT; rule++) {
        bregman_model *model = seeded_bandit(RULES[rule % RULE_COUNT], 0);
        const bregman_request request = {2, ARMS, NULL, rule == RULE_COUNT, SEGMENTS[0], NULL};
        const size_t recent = 51;
        size_t late[VISITS], tries[2] = {0}, clicked = 0, overdue = 0, unknown = 0;
        char id[24];
        for (size_t t = 0; t < VISITS; t++) {
            const bregman_choice choice = ask(model, request);
            const size_t earlier = tries[choice.index]++;
            if (choice.index == 1)
                late[earlier] = t + 1;
            const bool clicks_at_once = choice.index == 0 && earlier % 4 == 0;
            clicked += clicks_at_once;
            overdue += !clicks_at_once && t < VISITS - recent;
            unknown += !clicks_at_once && t >= VISITS - recent && choice.index == 0;
            if (clicks_at_once)
                reward(model, choice.id, 1);
        }
        assert_int_equal(summary_item(model, "presumed")->count, overdue);
        for (size_t i = 0; i < tries[1]; i++) {
            snprintf(id, sizeof id, "%zu", late[i]);
            reward(model, id, 1);
        }
        const bregman_value *arm = bregman_item(summary_item(model, "arms"), "b");
        expect_near(bregman_item(arm, "mean")->number, 1, 1e-12);
        expect_near(summary_item(model, "mean_reward")->number,
                    (double)(clicked + tries[1]) / (double)(VISITS - unknown), 1e-12);
        /* To a model so many revisions are a change, after which it tries both arms afresh. */
        const bool is_unsure = rule == RULE_COUNT && summary_item(model, "alarms")->count > 0;
        expect_at_most(is_unsure ? 0.7 : 0.8, ask(model, request).probabilities[1]);
        bregman_destroy(model);
    }
}

static void saving_keeps_what_was_presumed(void **state) {
    (void)state;
    caller *const callers[] = {clicks, purchases, clicks_and_one_failure};
    for (size_t i = 0; i < COUNT(callers); i++)
        expect_near(
            outcome(new_bandit("rule=auto"), callers[i], (struct visits){.reloads = true}).checksum,
            outcome(new_bandit("rule=auto"), callers[i], (struct visits){0}).checksum, 0);
}

/* It pretends that the memory for open decisions is full. */
static void silent_decisions_make_way_for_new_ones(void **state) {
    (void)state;
    bregman_model *model = serve(new_bandit("rule=auto"), clicks, &(struct visits){0});
    struct pending_decisions *pending = &((struct bandit_job *)model->state)->runs->pending;
    const size_t open = pending->queue.count,
                 oldest = ((struct decision *)pending->queue.oldest)->draw.number;
    pending->bytes = (size_t)MOST_MEBIBYTES_AWAITED << 20;
    for (size_t t = 0; t < 100; t++)
        decide(model, 2, NULL);
    assert_in_range(pending->queue.count, open - 3, open);
    assert_true(((struct decision *)pending->queue.oldest)->draw.number >= oldest + 100);
    bregman_destroy(model);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_rule_learns_from_clicks_alone),
        cmocka_unit_test(silence_is_understood_in_its_other_forms),
        cmocka_unit_test(rewards_that_are_only_late_are_waited_for),
        cmocka_unit_test(a_late_reward_replaces_what_was_presumed),
        cmocka_unit_test(saving_keeps_what_was_presumed),
        cmocka_unit_test(silent_decisions_make_way_for_new_ones),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
