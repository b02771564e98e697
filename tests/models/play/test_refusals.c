/* Bad options and bad gradients get a clear error and change nothing. */
#include "harness/model.h"
#include "harness/setting.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

enum { DIM = 3 };

static const double good_rows[] = {0.5, -1, 0.25, 1, 0, -0.5};

static void a_map_is_refused_on_every_set_that_leaves_its_domain(void **state) {
    (void)state;
    const struct set sets[] = {{ALL, 0, 0},  {BALL, 0, 1},  {L1_BALL, 0, 1},
                               {BOX, -1, 1}, {BOX, -2, -1}, {BOX, -1e-300, 1}};
    for (enum map map = ENTROPY; map < MAPS; map++)
        for (size_t i = 0; i < COUNT(sets) * UPDATES; i++) {
            struct setting setting = {.k = {map, sets[i / UPDATES], DIM},
                                      .update = (enum update)(i % UPDATES),
                                      .step = 1};
            expect_refusal(spell(&setting, WITH_ALL), NULL, "--map");
        }
}

static void expect_each_refused(const char *others, const char *name, const char *const *values) {
    char options[128], spelled[32];
    snprintf(spelled, sizeof spelled, "--%s", name);
    for (; *values; values++) {
        snprintf(options, sizeof options, "%s %s=%s", others, name, *values);
        expect_refusal(options, NULL, spelled);
    }
}

#define EACH(...) ((const char *const[]){__VA_ARGS__, NULL})

static void an_impossible_set_is_refused(void **state) {
    (void)state;
    expect_each_refused("dim=3", "set",
                        EACH("box:1,1", "box:2,1", "ball:0", "ball:-1", "l1:0", "l1:-1",
                             "capped-simplex:0", "capped-simplex:-0.5", "capped-simplex:0.3",
                             "capped-simplex:0.33333333333"));
    expect_each_refused("dim=3", "set",
                        EACH("", "cube", "simp", "ball", "ball:", "ball:1,2", "ball:1x", "ball:nan",
                             "ball:inf", "ball:1e999", "box:1", "box:0,", "box:0,1,2", "box:nan,0",
                             "simplex:1", "all:1"));
}

static void a_cap_that_proves_too_small_for_the_first_row_is_refused_then(void **state) {
    (void)state;
    describe_case("a cap without a dimension");
    bregman_model *model = create("set=capped-simplex:0.25", NULL);
    bregman_error error = {0};
    expect_error(bregman_update(model, 1, 3, good_rows, NULL, &error), BREGMAN_BAD_OPTION, &error,
                 "--set");
    assert_int_equal(bregman_dim(model), 0);
    assert_null(bregman_decision(model));
    expect_ok(bregman_update(model, 1, 5, good_rows, NULL, &error), &error);
    assert_int_equal(bregman_dim(model), 5);
    bregman_destroy(model);
}

static void an_impossible_step_is_refused(void **state) {
    (void)state;
    expect_each_refused("dim=3", "step",
                        EACH("constant:0", "constant:-1", "sqrt:0", "sqrt:-1", "lipschitz:0",
                             "lipschitz:-1", "constant", "constant:nan", "sqrt:inf", "sqrt:1,2",
                             "adaptive:1", "0.1", ""));
    expect_each_refused("dim=3 set=all rule=descent", "step", EACH("adaptive", "lipschitz:1"));
    expect_refusal("dim=3 set=all step=lipschitz:1", NULL, "--step");
    expect_refusal("dim=3 step=constant:1e-320", NULL, "beyond the range");
    expect_refusal("dim=3 set=box:-1e308,1e308", NULL, "beyond the range");
}

static void an_impossible_start_is_refused(void **state) {
    (void)state;
    expect_each_refused("dim=3 map=euclidean", "start",
                        EACH("1,2", "1,2,3,4", "1,nan,3", "1,inf,3", "1,,3", "1,2,x", ""));
    const char *const maps[] = {"map=entropy", "map=tsallis", "map=log-barrier"};
    for (size_t i = 0; i < COUNT(maps); i++)
        expect_each_refused(maps[i], "start", EACH("0.5,0.5,0", "1,-1,1"));
}

static void an_unknown_option_or_value_is_refused(void **state) {
    (void)state;
    expect_each_refused("", "dim", EACH("0", "-1", "2.5", "three", "", "99999999999999999999999"));
    expect_each_refused("dim=3", "map", EACH("euclid", "entropy:1", ""));
    expect_each_refused("dim=3", "update", EACH("eager", "active-", ""));
    expect_each_refused("dim=3", "loss", EACH("squared", ""));
    expect_each_refused("dim=3", "kernels", EACH("fastest", ""));
    expect_refusal("dim=3 radius=1", NULL, "radius");
    expect_refusal("dim=3 upd=lazy", NULL, "upd");
    expect_refusal("dim", NULL, "dim");
}

/* Returns the error, having checked that the model is as it was. */
static bregman_error expect_bad_row(bregman_model *model, size_t dim, const double *z,
                                    const char *words) {
    struct snapshot before;
    double decision[DIM], rounds = summary_number(model, "rounds");
    double mean_loss = summary_number(model, "mean_loss");
    take_snapshot(model, &before);
    memcpy(decision, bregman_decision(model), sizeof decision);
    bregman_error error = {0};
    expect_error(bregman_update(model, 1, dim, z, NULL, &error), BREGMAN_BAD_DATA, &error, words);
    assert_int_equal(bregman_update(model, 1, dim, z, NULL, NULL), BREGMAN_BAD_DATA);
    expect(has_state(model, &before), "the refused round changed the state");
    expect_all_near(DIM, bregman_decision(model), decision, 0);
    expect_near(summary_number(model, "rounds"), rounds, 0);
    expect_same(summary_number(model, "mean_loss"), mean_loss, 0);
    return error;
}

static void expect_bad_rows_leave_no_trace(const char *options) {
    describe_case("%s", options);
    bregman_model *model = create(options, NULL), *undisturbed = create(options, NULL);
    const double bad[DIM] = {NAN, INFINITY, -INFINITY};
    for (size_t t = 0; t < 2; t++) {
        for (size_t i = 0; i < DIM; i++) {
            double z[DIM] = {1, 2, 3};
            z[i] = bad[(i + t) % DIM];
            bregman_error error = expect_bad_row(model, DIM, z, "");
            assert_int_equal(error.row, 0);
            assert_int_equal(error.column, i);
        }
        expect_bad_row(model, DIM - 1, good_rows, "3");
        expect_bad_row(model, DIM + 1, good_rows, "3");
        expect_bad_row(model, 0, good_rows, "");
        update(model, 1, good_rows + t * DIM, NULL);
    }
    update(undisturbed, 2, good_rows, NULL);
    expect_all_near(DIM, bregman_decision(model), bregman_decision(undisturbed), 0);
    expect_same_figures(certify(model, NULL), certify(undisturbed, NULL), 0);
    bregman_destroy(model);
    bregman_destroy(undisturbed);
}

static void a_gradient_that_is_not_finite_or_has_the_wrong_length(void **state) {
    (void)state;
    struct setting setting;
    for (size_t index = 0; setting_at(index, DIM, &setting); index++) {
        expect_bad_rows_leave_no_trace(spell(&setting, WITH_ALL));
        setting.extra = "loss=quadratic";
        expect_bad_rows_leave_no_trace(spell(&setting, WITH_ALL));
    }
    expect_bad_rows_leave_no_trace("dim=3 set=capped-simplex:0.3333333333333333");
}

static void a_bad_first_row_does_not_settle_the_dimension(void **state) {
    (void)state;
    describe_case("a bad first row");
    bregman_model *model = create("", NULL);
    bregman_error error = {0};
    expect_error(bregman_update(model, 1, 2, (const double[]){1, NAN}, NULL, &error),
                 BREGMAN_BAD_DATA, &error, "");
    assert_int_equal(bregman_dim(model), 0);
    expect_ok(bregman_update(model, 1, DIM, good_rows, NULL, &error), &error);
    bregman_destroy(model);
}

static void a_step_that_overflows(void **state) {
    (void)state;
    struct setting setting;
    for (size_t index = 0; setting_at(index, DIM, &setting); index++) {
        if (setting.rule > SQRT)
            continue;
        setting.step = 1e200;
        describe_case("%s", spell(&setting, WITH_ALL));
        bregman_model *model = create(spell(&setting, WITH_ALL), NULL);
        update(model, 1, (const double[]){1e-200, 0, -1e-200}, NULL);
        expect_bad_row(model, DIM, (const double[]){1e200, 0, -1e200}, "overflow");
        bregman_destroy(model);
    }
}

static void a_batch_keeps_the_rounds_before_a_bad_one(void **state) {
    (void)state;
    const double rows[] = {0.5, -1, 0.25, 1, 0, -0.5, 1, NAN, 1, 0, 0, 1};
    struct setting setting;
    for (size_t index = 0; setting_at(index, DIM, &setting); index++) {
        const char *options = spell(&setting, WITH_ALL);
        describe_case("%s", options);
        bregman_model *model = create(options, NULL), *shorter = create(options, NULL);
        double decisions[COUNT(rows)], expected[2 * DIM];
        bregman_error error = {0};
        expect_error(bregman_update(model, 4, DIM, rows, decisions, &error), BREGMAN_BAD_DATA,
                     &error, "");
        assert_int_equal(error.row, 2);
        assert_int_equal(error.column, 1);
        update(shorter, 2, rows, expected);
        expect_all_near(COUNT(expected), decisions, expected, 0);
        struct snapshot after_two;
        take_snapshot(shorter, &after_two);
        expect(has_state(model, &after_two), "the state is not that after two rounds");
        bregman_destroy(model);
        bregman_destroy(shorter);
    }
}

static void a_finite_row_that_overflows_a_learner(void **state) {
    (void)state;
    const struct {
        const char *options;
        double first[DIM], second[DIM];
    } cases[] = {{"dim=3 map=euclidean", {0}, {1e308, -1e308, 0}},
                 {"dim=3 set=ball:1e-10", {0}, {1e300, 0, 0}},
                 {"dim=3 set=all rule=adagrad:1.5e308", {1, 0, 0}, {1, 0, 0}},
                 {"dim=3 set=ball:1 rule=optimistic", {8e307, 0, 0}, {-1.5e308, 0, 0}},
                 {"dim=3 set=ball:1 rule=one-point:1", {0}, {1.7e308, 1.7e308, 1.7e308}},
                 {"dim=3 set=ball:1e-10 rule=two-point:1", {0}, {1e300, 0, 0}}};
    for (size_t i = 0; i < COUNT(cases); i++) {
        describe_case("%s", cases[i].options);
        bregman_model *model = create(cases[i].options, NULL);
        update(model, 1, cases[i].first, NULL);
        expect_bad_row(model, DIM, cases[i].second, "overflow");
        bregman_destroy(model);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_map_is_refused_on_every_set_that_leaves_its_domain),
        cmocka_unit_test(an_impossible_set_is_refused),
        cmocka_unit_test(a_cap_that_proves_too_small_for_the_first_row_is_refused_then),
        cmocka_unit_test(an_impossible_step_is_refused),
        cmocka_unit_test(an_impossible_start_is_refused),
        cmocka_unit_test(an_unknown_option_or_value_is_refused),
        cmocka_unit_test(a_gradient_that_is_not_finite_or_has_the_wrong_length),
        cmocka_unit_test(a_bad_first_row_does_not_settle_the_dimension),
        cmocka_unit_test(a_step_that_overflows),
        cmocka_unit_test(a_batch_keeps_the_rounds_before_a_bad_one),
        cmocka_unit_test(a_finite_row_that_overflows_a_learner),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
