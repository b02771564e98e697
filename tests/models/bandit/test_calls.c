/* What a server relies on: snapshots, replay, windows, and refusals that change nothing. */
#include "harness/bandit.h"
#include "models/bandit/bandit.h"

#include <bregman/host.h>

/* Arms come and go, and each reward is three rounds late. */
static bregman_choice busy_round(bregman_model *model, size_t t, const char *replay) {
    char id[32];
    if (t >= 3) {
        snprintf(id, sizeof id, "round %zu", t - 3);
        reward(model, id, (double)(t * t % 7) / 6);
    }
    snprintf(id, sizeof id, "round %zu", t);
    return ask(model,
               (bregman_request){
                   .arm_count = 2 + t % 3, .arms = ARMS + t / 40, .id = id, .replay = replay});
}

static void saving_and_replaying_change_no_draw(void **state) {
    (void)state;
    for (size_t rule = 0; rule < RULE_COUNT; rule++) {
        bregman_model *steady = seeded_bandit(RULES[rule], 5),
                      *saved = seeded_bandit(RULES[rule], 5);
        bregman_model *replayed = seeded_bandit(RULES[rule], 5);
        for (size_t t = 0; t < 200; t++) {
            saved = reloaded(saved);
            const bregman_choice first = busy_round(steady, t, NULL);
            const bregman_choice second = busy_round(saved, t, NULL);
            busy_round(replayed, t, first.arm);
            assert_string_equal(first.arm, second.arm);
            expect_all_near(2 + t % 3, second.probabilities, first.probabilities, 0);
        }
        assert_int_equal(state_checksum(saved), state_checksum(steady));
        assert_int_equal(state_checksum(replayed), state_checksum(steady));
        bregman_destroy(steady);
        bregman_destroy(saved);
        bregman_destroy(replayed);
    }
}

static void expect_refusal(bregman_status status, const bregman_error *error, const char *words) {
    assert_int_not_equal(status, BREGMAN_OK);
    expect(strstr(error->message, words), "'%s' lacks '%s'", error->message, words);
}

static void a_refused_call_changes_nothing(void **state) {
    (void)state;
    const bregman_arm twice[] = {{.name = "new"}, {.name = "a"}, {.name = "new"}};
    const bregman_arm again[] = {{.name = "a"}, {.name = "new"}, {.name = "a"}};
    const bregman_arm nameless[] = {{.name = "new"}, {.name = ""}};
    const bregman_arm unnamed[] = {{.name = "a"}, {.name = "b"}, {.name = NULL}};
    const bregman_feature huge[] = {{"city", "Oslo", 1e200, 0}, {NULL, NULL, -INFINITY, 0}};
    const struct {
        bregman_request request;
        const char *words;
    } requests[] = {
        {{.arms = ARMS}, "between 1 and"},
        {{.arm_count = 2}, "between 1 and"},
        {{.arm_count = 2, .replay = "a"}, "'a' is not among"},
        {{.arm_count = 3, .arms = unnamed}, "no name"},
        {{.arm_count = 3, .arms = unnamed, .replay = "z"}, "'z' is not among"},
        {{.arm_count = 5, .arms = ARMS, .feature_count = 1}, "not given"},
        {{.arm_count = 5, .arms = ARMS, .feature_count = 1, .context = huge}, "'Oslo' is beyond"},
        {{.arm_count = 1, .arms = &(bregman_arm){"new", 1, huge + 1}}, "-inf of '' is beyond"},
        {{.arm_count = 3, .arms = twice}, "'new' is offered twice"},
        {{.arm_count = 3, .arms = again}, "'a' is offered twice"},
        {{.arm_count = 2, .arms = nameless}, "no name"},
        {{.arm_count = 5, .arms = ARMS, .id = "open"}, "still open"},
        {{.arm_count = 5, .arms = ARMS, .replay = "z"}, "'z' is not among"},
    };
    bregman_model *model = new_bandit("rule=auto");
    bregman_error error;
    reward(model, decide(model, 3, "done").id, 1);
    decide(model, 3, "open");
    const uint64_t before = state_checksum(model);
    for (size_t i = 0; i < COUNT(requests); i++)
        expect_refusal(bregman_decide(model, &requests[i].request, NULL, &error), &error,
                       requests[i].words);
    expect_refusal(bregman_reward(model, "open", 1.5, &error), &error, "outside the range 0 to 1");
    expect_refusal(bregman_reward(model, "open", -INFINITY, &error), &error, "outside the range");
    expect_refusal(bregman_reward(model, "open", NAN, &error), &error, "missing");
    expect_refusal(bregman_reward(model, "done", 1, &error), &error, "'done' is open");
    expect_refusal(bregman_reward(model, NULL, 1, &error), &error, "is open");
    expect_refusal(bregman_expire(model, "other", &error), &error, "'other' is open");
    assert_int_equal(state_checksum(model), before);
    assert_true(bregman_is_awaited(model, "open"));
    bregman_destroy(model);

    model = new_model("play", NULL);
    expect_refusal(bregman_reward(model, "open", 1, &error), &error, "kind bandit");
    assert_false(bregman_is_awaited(model, "open"));
    bregman_destroy(model);
}

/* It pretends that all but the last MiB is taken. A decision needs 80 bytes for its ten arms. */
static void open_decisions_have_a_limit_on_their_memory(void **state) {
    (void)state;
    bregman_model *model = new_bandit("rule=greedy");
    struct pending_decisions *pending = &((struct bandit_job *)model->state)->runs->pending;
    const size_t taken = pending->bytes = (size_t)399 << 20;
    const bregman_request request = {.arm_count = 10, .arms = ARMS};
    bregman_error error;
    bregman_status status = BREGMAN_OK;
    for (size_t t = 0; t < (1 << 20) / 80 && status == BREGMAN_OK; t++)
        status = bregman_decide(model, &request, NULL, &error);
    expect_refusal(status, &error, "fill the 400 MiB");
    assert_in_range(pending->queue.count, (1 << 20) / 300, (1 << 20) / 80);
    for (const struct decision *oldest = NULL; (oldest = pending->queue.oldest);)
        assert_false(bregman_expire(model, oldest->id, NULL));
    assert_int_equal(pending->bytes, taken);
    ask(model, request);
    bregman_destroy(model);
}

static void a_window_closes_with_the_default_reward(void **state) {
    (void)state;
    bregman_model *model = new_bandit("window=2", "default-reward=0.25");
    decide(model, 2, "first");
    decide(model, 2, "second");
    decide(model, 2, "third");
    assert_true(bregman_is_awaited(model, "first"));
    reward(model, "second", 1);
    decide(model, 2, "fourth");
    assert_false(bregman_is_awaited(model, "first"));
    assert_int_equal(bregman_expire(model, "fourth", NULL), BREGMAN_OK);
    expect_near(summary_item(model, "mean_reward")->number, 0.5, 1e-15);
    assert_int_equal(summary_item(model, "pending")->count, 1);
    bregman_destroy(model);
}

static void tracking_holds_rewards_until_earlier_windows_close(void **state) {
    (void)state;
    bregman_model *model = new_bandit("rule=tracking", "window=50");
    decide(model, 2, "silent");
    for (size_t t = 0; t < 50; t++) {
        const bregman_choice choice = decide(model, 2, "reused");
        expect_near(choice.probability, 0.5, 0);
        reward(model, "reused", choice.index == 0);
    }
    assert_int_not_equal(bregman_reward(model, "reused", 1, NULL), BREGMAN_OK);
    assert_int_equal(summary_item(model, "pending")->count, 1);
    expect_at_most(0.6, decide(model, 2, NULL).probabilities[0]);
    bregman_destroy(model);
}

static void tracking_ignores_rewards_from_before_a_restart(void **state) {
    (void)state;
    bregman_model *models[] = {new_bandit("rule=tracking"), new_bandit("rule=tracking")};
    for (size_t i = 0; i < 2; i++) {
        decide(models[i], 2, "stale");
        for (size_t t = 0; t < 1200; t++)
            play_row(models[i], 2, (double[]){t < 600 && t % 9 > 0, t < 600 && t % 3 > 0});
        reward(models[i], "stale", (double)i);
    }
    expect_all_near(2, decide(models[0], 2, NULL).probabilities,
                    decide(models[1], 2, NULL).probabilities, 0);
    bregman_destroy(models[0]);
    bregman_destroy(models[1]);
}

static void options_that_cannot_work_are_refused(void **state) {
    (void)state;
    static const char *const cases[][4] = {
        {"delay=2", "window=3", NULL, "a window already"},
        {"default-reward=0,1", NULL, NULL, "one number"},
        {"default-reward=2", NULL, NULL, "in the range"},
        {"default-reward=-1", NULL, NULL, "in the range"},
        {"reward=a", "cost=b", NULL, "not both"},
        {"range=1", NULL, NULL, "LO,HI"},
        {"range=0,1e101", NULL, NULL, "LO,HI"},
        {"arms=a,b,a", NULL, NULL, "different names"},
        {"arms=a,,b", NULL, NULL, "different names"},
    };
    bregman_model *model = NULL;
    bregman_error error;
    for (size_t i = 0; i < COUNT(cases); i++)
        expect_refusal(bregman_create("bandit", cases[i], NULL, &model, &error), &error,
                       cases[i][3]);
}

static void a_model_that_does_not_suit_a_call_is_refused(void **state) {
    (void)state;
    static const char *const unsuited[][3] = {
        {"runs=2", "for tables", "one run"},        {"window=5", "cannot give", "no window"},
        {"rule=thompson", "cannot give", NULL},     {"losses=yes", NULL, "rewards from 0 to 1"},
        {"range=0,2", NULL, "rewards from 0 to 1"}, {"range=-1,1", NULL, "rewards from 0 to 1"}};
    const bregman_request request = {.arm_count = 2, .arms = ARMS};
    bregman_pending_bytes pending = {0};
    bregman_error error;
    double regret = 0;
    for (size_t i = 0; i < COUNT(unsuited); i++) {
        bregman_model *model = new_bandit(unsuited[i][0]);
        if (unsuited[i][1]) {
            expect_refusal(bregman_decide_to_bytes(model, &request, NULL, NULL, &pending, &error),
                           &error, unsuited[i][1]);
            expect_refusal(bregman_reward_bytes(model, pending, 0, 0, 1, &error), &error,
                           unsuited[i][1]);
        }
        if (unsuited[i][2])
            expect_refusal(bregman_simulate_bandit(model, "gap", 9, 0, 1, &regret, &error), &error,
                           unsuited[i][2]);
        bregman_destroy(model);
    }
    bregman_model *model = new_bandit("rule=auto"), *judge = new_model("evaluate", NULL);
    expect_refusal(bregman_simulate_bandit(model, NULL, 9, 0, 1, &regret, &error), &error,
                   "no bandit scenario");
    expect_refusal(bregman_simulate_bandit(model, "gap", 9, 0, 0, &regret, &error), &error,
                   "one point");
    expect_refusal(bregman_reward_bytes(model, pending, 0, 0, 1, &error), &error,
                   "not the bytes of a decision");
    expect_refusal(bregman_reward_bytes(model, pending, 1, 1, 1, &error), &error, "low below high");
    expect_refusal(bregman_set_policy(judge, model, &error), &error, "no arms yet");
    bregman_destroy(model);
    bregman_destroy(judge);
}

static void many_decisions_can_wait_and_made_ids_avoid_the_callers(void **state) {
    (void)state;
    bregman_model *model = new_bandit("rule=auto");
    decide(model, 2, "2");
    assert_string_equal(decide(model, 2, NULL).id, "3");
    char id[32];
    for (size_t t = 0; t < 5000; t++) {
        snprintf(id, sizeof id, "x%zu", t);
        decide(model, 2, id);
    }
    assert_int_equal(summary_item(model, "warnings")->count, 1);
    model = reloaded(model);
    for (size_t t = 0; t < 5000; t++) {
        snprintf(id, sizeof id, "x%zu", t * 37 % 5000);
        reward(model, id, 1);
    }
    assert_int_equal(summary_item(model, "pending")->count, 2);
    bregman_destroy(model);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(saving_and_replaying_change_no_draw),
        cmocka_unit_test(a_refused_call_changes_nothing),
        cmocka_unit_test(open_decisions_have_a_limit_on_their_memory),
        cmocka_unit_test(a_window_closes_with_the_default_reward),
        cmocka_unit_test(tracking_holds_rewards_until_earlier_windows_close),
        cmocka_unit_test(tracking_ignores_rewards_from_before_a_restart),
        cmocka_unit_test(options_that_cannot_work_are_refused),
        cmocka_unit_test(a_model_that_does_not_suit_a_call_is_refused),
        cmocka_unit_test(many_decisions_can_wait_and_made_ids_avoid_the_callers),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
