/* A loss that gives only its value and its slope is learned as its vector form would be. */
#include "harness/linear.h"
#include "models/learn/learn.h"

static void a_copy_of_the_absolute_loss_predicts_alike(void **state) {
    (void)state;
    const struct loss_kind copy = bregman_absolute_loss;
    bregman_model *fast = trained(LIST("loss=absolute"), 0),
                  *plain = trained(LIST("loss=absolute"), 0);
    ((struct learn *)plain->state)->learner.plan.loss.kind = &copy;
    for (size_t t = 0; t < 300; t++) {
        struct row row;
        bregman_prediction expected, found;
        make_row(&row, t);
        row.example.label += sin((double)t);
        SUCCEEDS(bregman_linear_learn(fast, &row.example, &expected, NULL));
        SUCCEEDS(bregman_linear_learn(plain, &row.example, &found, NULL));
        assert_true(fabs(found.value - expected.value) < 1e-5);
    }
    bregman_destroy(fast);
    bregman_destroy(plain);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_copy_of_the_absolute_loss_predicts_alike)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
