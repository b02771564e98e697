/* Each allocation of every learner, and of the search for the best decision, fails in turn. */
#include "harness/model.h"
#include "harness/parts.h"

#include <stdlib.h>
#include <string.h>

static size_t allocations, failing_allocation;

// NOLINTBEGIN(bugprone-reserved-identifier): the linker's --wrap chooses these names
void *__real_calloc(size_t count, size_t size);
void *__wrap_calloc(size_t count, size_t size) {
    return ++allocations == failing_allocation ? NULL : __real_calloc(count, size);
}
// NOLINTEND(bugprone-reserved-identifier)

static int corner(void *user, size_t dim, const double *z, double *u) {
    (void)user;
    for (size_t i = 0; i < dim; i++)
        u[i] = z[i] < 0;
    return 0;
}

/* Makes a model, plays, saves, loads and certifies. Returns the first failure. */
static bregman_status live(const char *options, bregman_guarantee *guarantee,
                           bregman_error *error) {
    struct parts parts = {0};
    const bregman_callbacks callbacks = {sizeof callbacks, &parts, .objective = kinked_target,
                                         .extreme = strstr(options, "frank-wolfe") ? corner : NULL,
                                         .diameter = 2};
    bregman_model *model = NULL, *loaded = NULL;
    const void *bytes = NULL;
    size_t size = 0;
    bregman_status status = try_create(options, &callbacks, &model, error);
    status = status ? status : bregman_run(model, 5, NULL, error);
    status = status ? status : bregman_to_bytes(model, &bytes, &size, error);
    status = status ? status : try_restore(bytes, size, "", &callbacks, &loaded, error);
    status = status ? status : bregman_certificate(loaded, guarantee, error);
    status = status ? status : bregman_compare(loaded, 2, (double[]){0.5, 0.5}, NULL, NULL, error);
    bregman_destroy(model);
    bregman_destroy(loaded);
    return status;
}

static void every_failure_is_reported_as_such(void **state) {
    (void)state;
    const char *const learners[] = {"dim=2 set=box:-1,1",
                                    "dim=2 rule=newton:1,2",
                                    "dim=2 rule=adagrad set=all",
                                    "dim=2 rule=optimistic",
                                    "step=constant:1 dim=2 against=1,0",
                                    "rule=one-point:5 set=box:0,1,0,2",
                                    "dim=2 rule=fixed-share",
                                    "dim=2 rule=drift",
                                    "start=0.5,0.25 rule=frank-wolfe",
                                    "dim=2 rule=coin set=all",
                                    "dim=2 rule=two-point:5 set=ball:1"};
    for (size_t i = 0; i < COUNT(learners); i++) {
        bregman_guarantee guarantee;
        bregman_error error = {0};
        allocations = 0;
        expect_ok(live(learners[i], &guarantee, &error), &error);
        expect(allocations > 0, "no allocation was counted");
        for (failing_allocation = allocations; failing_allocation > 0; failing_allocation--) {
            describe_case("%s, allocation %zu", learners[i], failing_allocation);
            allocations = 0;
            expect_error(live(learners[i], &guarantee, &error), BREGMAN_NO_MEMORY, &error,
                         "memory");
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_failure_is_reported_as_such),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
