/* Another comparator after the run, a caller's hints, and bare values of the loss. */
#include "harness/model.h"

#include <math.h>

static const double ROWS[] = {1, 0, 0, 1, 1, 0.5};

static bregman_model *reload(bregman_model *model) {
    struct snapshot snapshot;
    take_snapshot(model, &snapshot);
    bregman_destroy(model);
    return restore(&snapshot, NULL);
}

static void another_comparator_leaves_the_model_alone(void **state) {
    (void)state;
    bregman_model *model = create("dim=2 set=all step=constant:1 against=0,0", NULL);
    bregman_guarantee guarantee;
    const bregman_value *summary = NULL;
    bregman_error error;
    struct snapshot before;
    update(model, 3, ROWS, NULL); /* from 0,0 to −1,0 and −1,−1, and then to −2,−1.5 */
    take_snapshot(model, &before);
    expect_ok(bregman_compare(model, 2, (double[]){-2, 1}, &guarantee, &summary, &error), &error);
    assert_true(guarantee.regret.value == 1 && guarantee.bound.value == 1);
    const bregman_value *theorems = bregman_item(bregman_item(summary, "certificate"), "theorems");
    assert_int_equal(theorems->count, 1);
    const bregman_value *terms = bregman_item(theorems->items, "terms")->items;
    assert_true(terms[0].number == 2.5 && terms[1].number == -3.125);
    assert_true(fabs(terms[2].number - 1.625) < 1e-15);
    expect_ok(bregman_compare(model, 0, NULL, &guarantee, NULL, &error), &error);
    assert_string_equal(guarantee.regret.why_missing,
                        "the set is unbounded, so name a comparator with --against");
    expect_error(bregman_compare(model, 1, ROWS, NULL, NULL, &error), BREGMAN_BAD_OPTION, &error,
                 "has 1 number,");
    expect_error(bregman_compare(model, 2, (double[]){0, NAN}, NULL, NULL, &error),
                 BREGMAN_BAD_OPTION, &error, "finite");
    assert_true(certify(model, NULL).regret == -1.5);
    assert_true(has_state(model, &before));
    bregman_destroy(model);
}

static void a_hint_is_saved_and_can_be_replaced(void **state) {
    (void)state;
    bregman_model *model = create("set=box:-1,1 step=constant:0.5 rule=optimistic", NULL);
    bregman_error error;
    expect_ok(bregman_hint(model, 1, (double[]){9}, &error), &error);
    model = reload(reload(model));
    assert_true(bregman_decision(model)[0] == -1);
    expect_ok(bregman_hint(model, 1, (double[]){1}, &error), &error);
    assert_true(bregman_decision(model)[0] == -0.5);
    update(model, 1, (double[]){0.5}, NULL);
    model = reload(model);
    expect_ok(bregman_hint(model, 1, (double[]){-1}, &error), &error);
    assert_true(bregman_decision(model)[0] == 0.25);
    bregman_destroy(model);
}

static void a_bad_hint_changes_nothing(void **state) {
    (void)state;
    bregman_model *model = create("dim=1 set=all step=constant:1e10 rule=optimistic", NULL);
    bregman_error error;
    struct snapshot before;
    update(model, 1, ROWS, NULL);
    take_snapshot(model, &before);
    expect_error(bregman_hint(model, 1, (double[]){1e300}, &error), BREGMAN_BAD_DATA, &error,
                 "overflows");
    expect_error(bregman_hint(model, 1, (double[]){NAN}, &error), BREGMAN_BAD_DATA, &error,
                 "finite");
    expect_error(bregman_hint(model, 2, ROWS, &error), BREGMAN_BAD_DATA, &error, "2 numbers");
    expect_error(bregman_hint(model, 1, NULL, &error), BREGMAN_BAD_DATA, &error, "one number");
    expect_error(bregman_tell(model, 1, &error), BREGMAN_BAD_OPTION, &error, "--loss value");
    assert_true(has_state(model, &before));
    bregman_destroy(model);
}

static void values_that_are_told_play_as_rows_do(void **state) {
    (void)state;
    bregman_model *told = create("dim=2 set=ball:1 rule=two-point:3 loss=value", NULL);
    bregman_model *shown = create("dim=2 set=ball:1 rule=two-point:3", NULL);
    bregman_error error;
    update(shown, 3, ROWS, NULL);
    for (size_t call = 0; call < 6; call++) {
        const double *w = bregman_decision(told), *z = ROWS + call / 2 * 2;
        const double loss = z[0] * w[0] + z[1] * w[1];
        expect_error(bregman_tell(told, INFINITY, &error), BREGMAN_BAD_DATA, &error, "finite");
        if (call % 2 == 1)
            expect_error(bregman_tell(told, 1e308, &error), BREGMAN_BAD_DATA, &error, "overflows");
        expect_ok(bregman_tell(told, loss, &error), &error);
        told = reload(told);
    }
    double middle[2] = {bregman_decision(told)[0], bregman_decision(told)[1]};
    expect_ok(bregman_tell(told, 0, &error), &error);
    for (size_t i = 0; i < 2; i++) /* the probes lie either side of the decision */
        assert_true(fabs((middle[i] + bregman_decision(told)[i]) / 2 - bregman_decision(shown)[i]) <
                    1e-12);
    expect_error(bregman_update(told, 1, 2, ROWS, NULL, &error), BREGMAN_UNSUPPORTED, &error,
                 "bregman_tell");
    bregman_destroy(told);
    bregman_destroy(shown);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(another_comparator_leaves_the_model_alone),
        cmocka_unit_test(a_hint_is_saved_and_can_be_replaced),
        cmocka_unit_test(a_bad_hint_changes_nothing),
        cmocka_unit_test(values_that_are_told_play_as_rows_do),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
