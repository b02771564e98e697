/* The losses of a forecast: each slope against its own values, and a caller's loss that fails. */
#include "harness/check.h"
#include "models/engine_options.h"

#include <math.h>
#include <string.h>

static void values_and_slopes(void **state) {
    (void)state;
    const struct {
        const char *name;
        double above, below; /* of an outcome of 0.5, at the forecasts 0.75 and 0.25 */
    } losses[] = {{"squared", 0.0625, 0.0625},
                  {"absolute", 0.25, 0.25},
                  {"percentage", 0.5, 0.5},
                  {"pinball", 0.025, 0.225},
                  {"log", log(16.0 / 3) / 2, log(16.0 / 3) / 2}};
    for (size_t i = 0; i < 2 * COUNT(losses); i++) {
        const struct loss loss = {bregman_find_loss(losses[i / 2].name), .quantile = 0.9};
        const double f = i % 2 ? 0.25 : 0.75;
        describe_case("%s at %g", losses[i / 2].name, f);
        expect_near(loss_value(&loss, f, 0.5), i % 2 ? losses[i / 2].below : losses[i / 2].above,
                    1e-15);
        const double rise = loss_value(&loss, f + 1e-6, 0.5) - loss_value(&loss, f - 1e-6, 0.5);
        expect_near(loss_slope(&loss, f, 0.5), rise / 2e-6, 1e-8);
    }
    assert_null(bregman_find_loss("square"));
}

/* A linear loss whose slope is the outcome. It stops at a negative forecast. */
static int echo(void *calls, double forecast, double outcome, double *value, double *slope) {
    ++*(size_t *)calls;
    *value = forecast * outcome;
    *slope = outcome;
    return forecast < 0;
}

static void a_callers_loss_is_left_alone_from_its_failure_to_the_check(void **state) {
    (void)state;
    const struct {
        double forecast, outcome;
        bregman_status status;
        const char *words;
    } cases[] = {{-1, 0, BREGMAN_STOPPED, "stopped"},
                 {NAN, 0, BREGMAN_BAD_DATA, "not finite"},
                 {1, INFINITY, BREGMAN_BAD_DATA, "not finite"}};
    for (size_t i = 0; i < COUNT(cases); i++) {
        size_t calls = 0;
        bregman_status failure = BREGMAN_OK;
        bregman_error error;
        const bregman_callbacks own = {sizeof own, &calls, .loss = echo};
        const struct loss loss = {bregman_find_loss("own"), {0}, &own, &failure};
        expect_near(loss_value(&loss, cases[i].forecast, cases[i].outcome), 0, 0);
        expect_near(loss_slope(&loss, 2, 3), 0, 0);
        assert_int_equal(calls, 1);
        assert_int_equal(bregman_loss_check(&loss, &error), cases[i].status);
        assert_non_null(strstr(error.message, cases[i].words));
        expect_near(loss_slope(&loss, 2, 3), 3, 0);
        assert_int_equal(bregman_loss_check(&loss, &error), BREGMAN_OK);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(values_and_slopes),
        cmocka_unit_test(a_callers_loss_is_left_alone_from_its_failure_to_the_check),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
