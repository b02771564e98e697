/* A callback that fails, or answers nonsense, stops the call and changes nothing. */
#include "harness/model.h"
#include "harness/parts.h"

#include <math.h>
#include <string.h>

enum { DIM = 3 };

static const struct {
    struct geometry k;
    int own;
} cases[] = {
    {{EUCLIDEAN, {BALL, 0, 0.5}, DIM}, WITH_SET},  {{EUCLIDEAN, {BALL, 0, 0.5}, DIM}, WITH_STEP},
    {{EUCLIDEAN, {SIMPLEX, 0, 1}, DIM}, 0},        {{ENTROPY, {SIMPLEX, 0, 1}, DIM}, WITH_STEP},
    {{ENTROPY, {SIMPLEX, 0, 0.5}, DIM}, WITH_MAP}, {{TSALLIS, {BOX, 0.25, 1}, DIM}, WITH_MAP},
    {{TSALLIS, {SIMPLEX, 0, 1}, DIM}, WITH_ALL}};

typedef bregman_status action(bregman_model *model, bregman_error *error);

static bregman_status play_a_round(bregman_model *model, bregman_error *error) {
    return bregman_run(model, 1, NULL, error);
}

static bregman_status ask_for_the_certificate(bregman_model *model, bregman_error *error) {
    bregman_guarantee guarantee;
    return bregman_certificate(model, &guarantee, error);
}

/* Fails the action's first callback, then its second, and so on until none is left to fail. */
static void fail_each_call(bregman_model *model, struct parts *parts, action *act) {
    struct snapshot before;
    double decision[DIM];
    take_snapshot(model, &before);
    memcpy(decision, bregman_decision(model), sizeof decision);
    for (size_t call = 1;; call++) {
        bregman_error error = {0};
        parts->calls = 0;
        parts->failing_call = call;
        bregman_status status = act(model, &error);
        parts->failing_call = 0;
        if (parts->calls < call) {
            expect_ok(status, &error);
            expect(call > 1, "no callback was called");
            return;
        }
        expect_error(status, BREGMAN_STOPPED, &error, "");
        expect(has_state(model, &before), "the failure of call %zu changed the state", call);
        expect_all_near(DIM, bregman_decision(model), decision, 0);
    }
}

static void compare_with_an_undisturbed_model(const struct setting *setting, int own) {
    struct parts parts = {.setting = *setting};
    bregman_callbacks callbacks = own_parts(&parts, own);
    callbacks.objective = moving_target;
    describe_case("%s, with own parts %d", spell(setting, WITH_ALL), own);
    bregman_model *model = create(spell(setting, WITH_ALL & ~own), &callbacks);
    bregman_model *undisturbed = create(spell(setting, WITH_ALL & ~own), &callbacks);
    for (int t = 0; t < 3; t++) {
        fail_each_call(model, &parts, play_a_round);
        assert_int_equal(play_a_round(undisturbed, NULL), BREGMAN_OK);
    }
    fail_each_call(model, &parts, ask_for_the_certificate);
    expect_all_near(DIM, bregman_decision(model), bregman_decision(undisturbed), 0);
    expect_same_figures(certify(model, NULL), certify(undisturbed, NULL), 0);
    expect_near(summary_number(model, "mean_loss"), summary_number(undisturbed, "mean_loss"), 0);
    bregman_destroy(model);
    bregman_destroy(undisturbed);
}

static void any_call_may_fail_in_a_round_or_in_the_certificate(void **state) {
    (void)state;
    for (size_t i = 0; i < COUNT(cases); i++)
        for (enum update kind = ACTIVE; kind < UPDATES; kind++)
            compare_with_an_undisturbed_model(
                &(struct setting){.k = cases[i].k, .update = kind, .rule = SQRT, .step = 1},
                cases[i].own);
}

static void any_call_may_fail_while_a_model_is_made(void **state) {
    (void)state;
    for (size_t i = 0; i < COUNT(cases); i++) {
        struct parts parts = {.setting = {.k = cases[i].k, .rule = SQRT, .step = 1}};
        bregman_callbacks callbacks = own_parts(&parts, cases[i].own);
        const char *options = spell(&parts.setting, WITH_ALL & ~cases[i].own);
        describe_case("%s, with own parts %d", options, cases[i].own);
        bregman_destroy(create(options, &callbacks));
        for (size_t call = parts.calls; call > 0; call--) {
            bregman_model *model = NULL;
            bregman_error error = {0};
            parts.calls = 0;
            parts.failing_call = call;
            expect_error(try_create(options, &callbacks, &model, &error), BREGMAN_STOPPED, &error,
                         "");
            assert_null(model);
        }
    }
}

/* A callback in another language may have left an exception pending. */
static void no_callback_is_called_after_one_has_failed(void **state) {
    (void)state;
    for (size_t i = 0; i < COUNT(cases); i++) {
        struct parts parts = {.setting = {.k = cases[i].k, .rule = SQRT, .step = 1}};
        bregman_callbacks callbacks = own_parts(&parts, cases[i].own);
        callbacks.objective = moving_target;
        const char *options = spell(&parts.setting, WITH_ALL & ~cases[i].own);
        describe_case("%s, with own parts %d", options, cases[i].own);
        bregman_status status = BREGMAN_STOPPED;
        while (status == BREGMAN_STOPPED) {
            bregman_model *model = NULL;
            parts.calls = 0;
            parts.failing_call++;
            status = try_create(options, &callbacks, &model, NULL);
            status = status == BREGMAN_OK ? play_a_round(model, NULL) : status;
            status = status == BREGMAN_OK ? ask_for_the_certificate(model, NULL) : status;
            bregman_destroy(model);
            expect(parts.calls <= parts.failing_call, "call %zu failed, but there were %zu",
                   parts.failing_call, parts.calls);
        }
        assert_int_equal(status, BREGMAN_OK);
    }
}

/* Plays single rounds until one is refused, which must be one of the first `rounds`. */
static void expect_a_round_refused(bregman_model *model, int rounds, const char *words) {
    struct snapshot before;
    bregman_error error = {0};
    bregman_status status = BREGMAN_OK;
    for (int t = 0; t < rounds && status == BREGMAN_OK; t++) {
        take_snapshot(model, &before);
        status = play_a_round(model, &error);
    }
    expect_error(status, BREGMAN_BAD_DATA, &error, words);
    expect(has_state(model, &before), "the refused round changed the state");
    bregman_destroy(model);
}

/* Sound for three rounds. Then one callback answers `value`. */
struct lapse {
    double value;
    enum { IN_STEP, IN_LOSS, IN_GRADIENT, IN_PROJECTION } where;
    size_t round;
};

static int lapsing_step(void *user, size_t round, double *step) {
    const struct lapse *lapse = user;
    *step = round > 3 && lapse->where == IN_STEP ? lapse->value : 0.5;
    return 0;
}

static int lapsing_objective(void *user, size_t round, size_t dim, const double *w, double *value,
                             double *gradient) {
    struct lapse *lapse = user;
    lapse->round = round;
    memcpy(gradient, w, dim * sizeof *w);
    *value = round > 3 && lapse->where == IN_LOSS ? lapse->value : dot(dim, w, w) / 2;
    if (round > 3 && lapse->where == IN_GRADIENT)
        gradient[dim - 1] = lapse->value;
    return 0;
}

static int lapsing_projection(void *user, size_t dim, const double *theta, double *w) {
    const struct lapse *lapse = user;
    for (size_t i = 0; i < dim; i++)
        w[i] = fmin(1, fmax(-1, theta[i]));
    if (lapse->round > 3 && lapse->where == IN_PROJECTION)
        w[dim - 1] = lapse->value;
    return 0;
}

static void expect_lapse_refused(struct lapse lapse, const char *words) {
    const char *const options[] = {"start=1,0.5,0", "start=1,0.5,0 update=lazy"};
    for (size_t i = 0; i < COUNT(options); i++) {
        describe_case("%s, with %g in callback %d", options[i], lapse.value, lapse.where);
        lapse.round = 0;
        bregman_callbacks callbacks = {.size = sizeof callbacks,
                                       .user = &lapse,
                                       .step = lapsing_step,
                                       .objective = lapsing_objective,
                                       .project = lapsing_projection};
        expect_a_round_refused(create(options[i], &callbacks), 4, words);
    }
}

static void a_step_that_grows_or_is_not_positive_is_an_error(void **state) {
    (void)state;
    const double steps[] = {0.5000001, 0, -0.25, NAN, INFINITY};
    for (size_t i = 0; i < COUNT(steps); i++)
        expect_lapse_refused((struct lapse){.value = steps[i], .where = IN_STEP}, "step");
}

static void an_answer_that_is_not_finite_is_an_error(void **state) {
    (void)state;
    const double values[] = {NAN, INFINITY, -INFINITY};
    for (size_t i = 0; i < COUNT(values); i++) {
        expect_lapse_refused((struct lapse){.value = values[i], .where = IN_LOSS}, "");
        expect_lapse_refused((struct lapse){.value = values[i], .where = IN_GRADIENT}, "");
        expect_lapse_refused((struct lapse){.value = values[i], .where = IN_PROJECTION}, "");
    }
}

static int interrupt_once_begun(void *user, size_t done, size_t total) {
    *(size_t *)user = done;
    return done > 0 && done < total;
}

static void progress_interrupts_a_long_batch_between_rounds(void **state) {
    (void)state;
    describe_case("an interrupted batch");
    enum { LONG = 1024, ROUNDS = 8192 };
    static double rows[ROUNDS * LONG];
    for (size_t t = 0; t < ROUNDS; t += 64)
        rows[t * LONG] = 1;
    size_t done = 0;
    bregman_callbacks callbacks = {
        .size = sizeof callbacks, .user = &done, .progress = interrupt_once_begun};
    const char *options = "dim=1024 set=ball:1000 step=constant:1";
    bregman_model *model = create(options, &callbacks), *shorter = create(options, NULL);
    bregman_error error = {0};
    expect_error(bregman_update(model, ROUNDS, LONG, rows, NULL, &error), BREGMAN_STOPPED, &error,
                 "progress");
    update(shorter, done, rows, NULL);
    expect_near(summary_number(model, "rounds"), (double)done, 0);
    expect_all_near(LONG, bregman_decision(model), bregman_decision(shorter), 0);
    bregman_destroy(model);
    bregman_destroy(shorter);
}

static void so_it_may_for_the_other_learners_and_at_a_kink(void **state) {
    (void)state;
    const struct {
        const char *options;
        int own;
    } learners[] = {{"dim=3 rule=newton:1,2", WITH_SET},
                    {"dim=3 rule=strongly-convex:1", WITH_SET},
                    {"dim=3 rule=optimistic", WITH_SET},
                    {"dim=3 rule=leader", WITH_SET},
                    {"dim=3 rule=two-point:3 set=ball:1", 0}};
    for (size_t i = 0; i < COUNT(learners); i++) {
        describe_case("%s", learners[i].options);
        struct parts parts = {.setting.k = {EUCLIDEAN, {BOX, -0.6, 0.6}, DIM}};
        bregman_callbacks callbacks = own_parts(&parts, learners[i].own);
        callbacks.objective = kinked_target;
        bregman_model *model = create(learners[i].options, &callbacks);
        for (int t = 0; t < 3; t++)
            fail_each_call(model, &parts, play_a_round);
        if (i == 0)
            fail_each_call(model, &parts, ask_for_the_certificate);
        bregman_destroy(model);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_call_may_fail_in_a_round_or_in_the_certificate),
        cmocka_unit_test(any_call_may_fail_while_a_model_is_made),
        cmocka_unit_test(no_callback_is_called_after_one_has_failed),
        cmocka_unit_test(a_step_that_grows_or_is_not_positive_is_an_error),
        cmocka_unit_test(an_answer_that_is_not_finite_is_an_error),
        cmocka_unit_test(progress_interrupts_a_long_batch_between_rounds),
        cmocka_unit_test(so_it_may_for_the_other_learners_and_at_a_kink),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
