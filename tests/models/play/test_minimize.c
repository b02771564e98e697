/* Averaged stochastic gradient descent, on f(w) = ‖w − c‖₁ over the cube [−1, 1]⁴. */
#include "harness/geometry.h"
#include "harness/model.h"

#include <math.h>

enum { DIM = 4 };

/* One coordinate of c lies outside, so the least f is 0.5. The cube's diameter is 4. */
static const double centre[DIM] = {0.3, -0.6, 1.5, 0.9}, least = 0.5, D = 4;

/* With probability `chance` it gives the gradient over `chance`, and otherwise 0. That is unbiased,
 * with E‖z‖² = 4/chance; below a chance of 1, every gradient that is not 0 exceeds G. */
struct oracle {
    double chance;
    uint64_t seed;
    size_t rounds;
    double sum[DIM]; /* of the points that it was asked about */
};

static double f(const double *w) {
    double sum = 0;
    for (size_t i = 0; i < DIM; i++)
        sum += fabs(w[i] - centre[i]);
    return sum;
}

static int sample_gradient(void *user, size_t round, size_t dim, const double *w, double *value,
                           double *gradient) {
    struct oracle *oracle = user;
    assert_int_equal(round, ++oracle->rounds);
    double scale = uniform(&oracle->seed, 0, 1) < oracle->chance ? 1 / oracle->chance : 0;
    for (size_t i = 0; i < dim; i++) {
        gradient[i] = copysign(scale, w[i] - centre[i]);
        oracle->sum[i] += w[i];
    }
    *value = scale * f(w);
    return 0;
}

static bregman_model *create_for(struct oracle *oracle, const char *options) {
    describe_case("%s", options);
    bregman_callbacks callbacks = {
        .size = sizeof callbacks, .user = oracle, .objective = sample_gradient};
    return create(options, &callbacks);
}

static bregman_minimum minimize(bregman_model *model, size_t rounds, bool exact, double tolerance) {
    bregman_minimum minimum = {0};
    bregman_error error = {0};
    expect_ok(bregman_minimize(model, rounds, exact, tolerance, &minimum, &error), &error);
    return minimum;
}

static const char adaptive[] = "dim=4 set=box:-1,1 loss=unknown";

static double mean_excess(const char *options, size_t rounds) {
    double sum = 0;
    for (uint64_t run = 1; run <= 50; run++) {
        struct oracle oracle = {.chance = 0.25, .seed = run * 0x9E3779B97F4A7C15U};
        bregman_model *model = create_for(&oracle, options);
        sum += f(minimize(model, rounds, false, 0).point) - least;
        bregman_destroy(model);
    }
    return sum / 50;
}

static void the_average_is_within_three_g_d_over_two_root_t(void **state) {
    (void)state;
    const double G = 4;
    for (size_t rounds = 100; rounds <= 10000; rounds *= 10) {
        double limit = 3 * G * D / (2 * sqrt((double)rounds));
        expect_at_most(mean_excess(adaptive, rounds), limit);
        expect_at_most(mean_excess("dim=4 set=box:-1,1 step=lipschitz:4", rounds), limit);
    }
}

static void the_point_is_the_average_of_all_decisions_so_far(void **state) {
    (void)state;
    struct oracle oracle = {.chance = 0.25, .seed = 1};
    bregman_model *model = create_for(&oracle, adaptive);
    for (size_t call = 1; call <= 3; call++) {
        bregman_minimum minimum = minimize(model, 40, false, 0);
        assert_int_equal(minimum.rounds, 40 * call);
        for (size_t i = 0; i < DIM; i++)
            expect_near(minimum.point[i], oracle.sum[i] / (double)oracle.rounds, 1e-13);
        expect(isnan(minimum.gap.value) && minimum.gap.why_missing, "noise has given a gap");
    }
    bregman_destroy(model);
}

static void exact_gradients_bound_the_error_on_that_very_run(void **state) {
    (void)state;
    struct oracle oracle = {.chance = 1};
    bregman_model *model = create_for(&oracle, adaptive);
    for (int t = 1; t <= 300; t++) {
        bregman_minimum minimum = minimize(model, 1, true, 0);
        expect_at_most(f(minimum.point) - least, minimum.gap.value + 1e-12);
        expect_at_most(minimum.gap.value, 3 * 2 * D / (2 * sqrt(t)));
        expect_near(minimum.gap.value, certify(model, NULL).linearized_regret / t, 1e-12);
    }
    bregman_destroy(model);
}

static size_t first_round_within(double tolerance) {
    struct oracle oracle = {.chance = 1};
    bregman_model *model = create_for(&oracle, adaptive);
    while (minimize(model, 1, true, 0).gap.value > tolerance)
        assert_true(oracle.rounds < 1000000);
    bregman_destroy(model);
    return oracle.rounds;
}

static void the_run_ends_once_the_gap_is_within_the_tolerance(void **state) {
    (void)state;
    const double tolerances[] = {10, 1, 0.2, 0.03};
    for (size_t i = 0; i < COUNT(tolerances); i++) {
        struct oracle oracle = {.chance = 1};
        bregman_model *model = create_for(&oracle, adaptive);
        bregman_minimum minimum = minimize(model, 1000000, true, tolerances[i]);
        expect_at_most(minimum.gap.value, tolerances[i]);
        expect_at_most(f(minimum.point) - least, tolerances[i]);
        assert_int_equal(minimum.rounds, first_round_within(tolerances[i]));
        bregman_destroy(model);
    }
}

static void the_run_ends_at_the_limit_with_an_honest_gap(void **state) {
    (void)state;
    struct oracle oracle = {.chance = 1};
    bregman_model *model = create_for(&oracle, adaptive);
    bregman_minimum minimum = minimize(model, 50, true, 1e-9);
    assert_int_equal(minimum.rounds, 50);
    expect_at_most(1e-3, f(minimum.point) - least);
    expect_at_most(f(minimum.point) - least, minimum.gap.value);
    bregman_destroy(model);
}

static void an_unbounded_set_converges_without_a_gap(void **state) {
    (void)state;
    struct oracle oracle = {.chance = 1};
    bregman_model *model = create_for(&oracle, "dim=4 set=all step=sqrt:0.5");
    bregman_minimum minimum = minimize(model, 2000, true, 0);
    expect_all_near(DIM, minimum.point, centre, 0.01);
    expect(isnan(minimum.gap.value) && minimum.gap.why_missing, "all of space has given a gap");
    bregman_destroy(model);
}

static void a_tolerance_that_cannot_be_checked_is_refused(void **state) {
    (void)state;
    struct oracle oracle = {.chance = 1};
    bregman_model *model = create_for(&oracle, adaptive);
    bregman_error error = {0};
    expect_error(bregman_minimize(model, 10, false, 0.1, NULL, &error), BREGMAN_BAD_OPTION, &error,
                 "exact");
    const double tolerances[] = {-0.1, NAN};
    for (size_t i = 0; i < COUNT(tolerances); i++)
        expect_error(bregman_minimize(model, 10, true, tolerances[i], NULL, &error),
                     BREGMAN_BAD_OPTION, &error, "tolerance");
    assert_int_equal(oracle.rounds, 0);
    bregman_destroy(model);
}

static void there_is_nothing_to_run_without_an_objective(void **state) {
    (void)state;
    describe_case("no objective");
    bregman_model *model = create("dim=4", NULL);
    bregman_error error = {0};
    expect_error(bregman_minimize(model, 10, false, 0, NULL, &error), BREGMAN_BAD_OPTION, &error,
                 "objective");
    expect_error(bregman_run(model, 10, NULL, &error), BREGMAN_BAD_OPTION, &error, "objective");
    bregman_destroy(model);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_average_is_within_three_g_d_over_two_root_t),
        cmocka_unit_test(the_point_is_the_average_of_all_decisions_so_far),
        cmocka_unit_test(exact_gradients_bound_the_error_on_that_very_run),
        cmocka_unit_test(the_run_ends_once_the_gap_is_within_the_tolerance),
        cmocka_unit_test(the_run_ends_at_the_limit_with_an_honest_gap),
        cmocka_unit_test(an_unbounded_set_converges_without_a_gap),
        cmocka_unit_test(a_tolerance_that_cannot_be_checked_is_refused),
        cmocka_unit_test(there_is_nothing_to_run_without_an_objective),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
