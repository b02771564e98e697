/* A caller's set that has `extreme` and `diameter`, and no `project`. */
#include "harness/model.h"

#include <math.h>

enum { DIM = 3, WIDE = 80 };

struct oracle {
    size_t calls, failing_call;
    double sign; /* −1 makes it maximise */
};

static int vertex(void *user, size_t dim, const double *z, double *u) {
    struct oracle *oracle = user;
    size_t best = 0;
    for (size_t i = 0; i < dim; i++)
        best = oracle->sign * z[i] < oracle->sign * z[best] ? i : best;
    for (size_t i = 0; i < dim; i++)
        u[i] = i == best;
    return ++oracle->calls == oracle->failing_call;
}

static bregman_callbacks simplex(struct oracle *oracle) {
    return (bregman_callbacks){sizeof(bregman_callbacks), oracle, .extreme = vertex,
                               .diameter = sqrt(2)};
}

static void the_worked_example(void **state) {
    (void)state;
    const bregman_callbacks callbacks = simplex(&(struct oracle){.sign = 1});
    bregman_model *model = create("start=1,0,0", &callbacks);
    update(model, 2, (double[]){1, 0, 0, 0, 1, 0}, NULL);
    expect_all_near(DIM, bregman_decision(model), ((double[]){0.2643, 0.2643, 0.4714}), 1e-4);
    const struct figures figures = certify(model, NULL);
    expect_near(figures.regret, 1.5, 1e-12);
    expect_near(figures.bound, 2.5035, 1e-4);
    bregman_destroy(model);
}

static void what_cannot_be_played_is_refused(void **state) {
    (void)state;
    struct oracle oracle = {.sign = 1};
    bregman_callbacks callbacks = simplex(&oracle);
    const char *const needing[] = {"rule=drift", "map=entropy", "step=sqrt:1", "update=lazy"};
    for (size_t i = 0; i < COUNT(needing); i++)
        expect_refusal(needing[i], &callbacks, "without a projection");
    expect_refusal("start=0,0,0", &callbacks, "outside the set");
    expect_refusal("start=0.51,0.5,-0.01", &callbacks, "outside the set");
    oracle.sign = -1;
    expect_refusal("dim=3", &callbacks, "must minimise");
    oracle.sign = 1;
    callbacks.diameter = 1;
    expect_refusal("dim=3", &callbacks, "farther apart");
    callbacks.diameter = 0;
    expect_refusal("dim=3", &callbacks, "diameter");
}

static void a_failing_oracle_stops_any_call_and_changes_nothing(void **state) {
    (void)state;
    for (size_t call = 1;; call++) {
        struct oracle oracle = {.failing_call = call, .sign = 1};
        const bregman_callbacks callbacks = simplex(&oracle);
        bregman_model *model = NULL;
        bregman_guarantee guarantee;
        bregman_error error;
        bregman_status status =
            try_create("start=0.2,0.3,0.5 loss=quadratic", &callbacks, &model, &error);
        for (size_t t = 0; t < 3 && status == BREGMAN_OK; t++) {
            struct snapshot before;
            take_snapshot(model, &before);
            status = bregman_update(model, 1, DIM, (double[]){1, (double)t, 0.5}, NULL, &error);
            expect(status == BREGMAN_OK || has_state(model, &before), "the state has changed");
        }
        status = status ? status : bregman_certificate(model, &guarantee, &error);
        bregman_destroy(model);
        if (oracle.calls < call) {
            expect_ok(status, &error);
            return;
        }
        expect_error(status, BREGMAN_STOPPED, &error, "extreme");
    }
}

/* The best point is a mix of more vertices than the search can keep. */
static void the_search_for_the_best_point_says_how_far_off_it_is(void **state) {
    (void)state;
    const bregman_callbacks callbacks = simplex(&(struct oracle){.sign = 1});
    bregman_model *model = create("dim=80 loss=quadratic", &callbacks);
    double middle[WIDE];
    for (size_t i = 0; i < WIDE; i++)
        middle[i] = 1.0 / WIDE;
    update(model, 1, middle, NULL);
    const struct figures figures = certify(model, NULL);
    const double regret = (1 - 1.0 / WIDE) / 2; /* from a vertex */
    expect_at_most(figures.regret, regret + 1e-12);
    expect_at_most(regret, figures.regret + figures.comparator_gap + 1e-12);
    expect_at_most(figures.comparator_gap, 1e-3);
    bregman_destroy(model);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_worked_example),
        cmocka_unit_test(what_cannot_be_played_is_refused),
        cmocka_unit_test(a_failing_oracle_stops_any_call_and_changes_nothing),
        cmocka_unit_test(the_search_for_the_best_point_says_how_far_off_it_is),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
