/* Losses that are not linear: the built-in ones, a caller's own, and the best fixed decision. */
#include "harness/game.h"
#include "harness/parts.h"

#include <math.h>
#include <string.h>

enum { DIM = 4, ROUNDS = 25 };

static void run(bregman_model *model, double *decisions) {
    bregman_error error = {0};
    expect_ok(bregman_run(model, ROUNDS, decisions, &error), &error);
}

static int recorded_linear_loss(void *user, size_t round, size_t dim, const double *w,
                                double *value, double *gradient) {
    const struct game *game = user;
    assert_in_range(round, 1, game->rounds);
    memcpy(gradient, game->z + (round - 1) * dim, dim * sizeof *gradient);
    *value = dot(dim, gradient, w);
    return 0;
}

static void a_linear_objective_is_the_linear_loss(void **state) {
    (void)state;
    struct setting setting;
    struct game game;
    for (size_t index = 0; setting_at(index, DIM, &setting); index++) {
        play(&setting, NOISE, ROUNDS, index, &game);
        bregman_callbacks callbacks = {
            .size = sizeof callbacks, .user = &game, .objective = recorded_linear_loss};
        bregman_model *model = create(spell(&setting, WITH_ALL), &callbacks);
        double decisions[ROUNDS * DIM];
        run(model, decisions);
        expect_all_near(COUNT(decisions), decisions, game.w, 1e-12);
        expect_same_figures(certify(model, NULL), game.figures, 1e-7);
        bregman_destroy(model);
    }
}

static void an_unknown_loss_leaves_out_what_needs_its_values(void **state) {
    (void)state;
    struct setting setting = {.rule = SQRT, .step = 1};
    struct game linear;
    for (size_t index = 0; geometry_at(index, DIM, &setting.k); index++) {
        setting.extra = NULL;
        play(&setting, NOISE, ROUNDS, index, &linear);
        setting.extra = "loss=unknown";
        bregman_model *model = create(spell(&setting, WITH_ALL), NULL);
        double decisions[ROUNDS * DIM];
        update(model, ROUNDS, linear.z, decisions);
        expect_all_near(COUNT(decisions), decisions, linear.w, 0);
        linear.figures.regret = linear.figures.comparator_gap = NAN;
        expect_same_figures(certify(model, NULL), linear.figures, 0);
        expect(isnan(summary_number(model, "mean_loss")), "there is a mean loss");
        bregman_destroy(model);
    }
}

static void an_unknown_loss_is_never_asked_for_a_past_round(void **state) {
    (void)state;
    describe_case("an objective with loss=unknown");
    struct parts parts = {0};
    bregman_callbacks callbacks = own_parts(&parts, 0);
    callbacks.objective = moving_target;
    bregman_model *model = create("dim=4 loss=unknown", &callbacks);
    run(model, NULL);
    struct figures figures = certify(model, NULL);
    assert_int_equal(parts.calls, ROUNDS);
    expect(isnan(figures.regret), "there is a regret");
    expect_at_most(figures.linearized_regret, figures.bound);
    bregman_destroy(model);
}

/* The regret of ½‖w − a‖² is against the Euclidean projection of the mean a, whatever the map. The
 * other figures are those of the linear losses with the same gradients. */
static void check_quadratic_loss(const struct setting *setting, bregman_model *model,
                                 const double *points, const double *decisions, double tolerance) {
    struct game linear = {.rounds = ROUNDS, .dim = DIM};
    double mean[DIM] = {0}, best[DIM], dual[DIM], reported[DIM], suffered = 0, least = 0;
    for (size_t i = 0; i < ROUNDS * DIM; i++) {
        linear.z[i] = decisions[i] - points[i];
        mean[i % DIM] += points[i] / ROUNDS;
        suffered += linear.z[i] * linear.z[i] / 2;
    }
    replay(create(spell(setting, WITH_ALL), NULL), &linear, &linear);
    expect_all_near(ROUNDS * DIM, decisions, linear.w, 1e-12);
    expect_near(summary_number(model, "mean_loss"), suffered / ROUNDS, 1e-11);
    if (setting->k.set.shape == ALL)
        return;

    project(&(struct geometry){EUCLIDEAN, setting->k.set, DIM}, mean, best, dual);
    for (size_t i = 0; i < ROUNDS * DIM; i++)
        least += pow(best[i % DIM] - points[i], 2) / 2;
    struct figures figures = certify(model, reported);
    linear.figures.regret = suffered - least;
    expect_same_figures(figures, linear.figures, tolerance);
    expect_all_near(DIM, reported, best, sqrt(tolerance));
    expect_at_most(figures.regret, figures.linearized_regret);
}

static void the_quadratic_loss_built_in_and_as_an_objective(void **state) {
    (void)state;
    double points[ROUNDS * DIM], decisions[ROUNDS * DIM];
    for (size_t i = 0; i < COUNT(points); i++)
        points[i] = target_coordinate(i / DIM + 1, i % DIM);
    struct parts parts = {0};
    bregman_callbacks callbacks = own_parts(&parts, 0);
    callbacks.objective = moving_target;
    struct setting setting;
    for (size_t index = 0; setting_at(index, DIM, &setting); index++) {
        struct setting quadratic = setting;
        quadratic.extra = "loss=quadratic";
        describe_case("%s", spell(&quadratic, WITH_ALL));
        bregman_model *model = create(spell(&quadratic, WITH_ALL), NULL);
        update(model, ROUNDS, points, decisions);
        check_quadratic_loss(&setting, model, points, decisions, 1e-9);
        bregman_destroy(model);

        describe_case("%s, with an objective", spell(&setting, WITH_ALL));
        model = create(spell(&setting, WITH_ALL), &callbacks);
        run(model, decisions);
        check_quadratic_loss(&setting, model, points, decisions, 1e-9 * ROUNDS);
        bregman_destroy(model);
    }
}

/* Σ‖a‖² and ‖Σ a‖² agree to sixteen digits here, so their difference cannot give the regret. */
static void the_quadratic_loss_keeps_its_digits_far_from_the_origin(void **state) {
    (void)state;
    describe_case("points near 1e8");
    bregman_model *model =
        create("set=box:99999990,100000010 start=1e8 step=constant:1 loss=quadratic", NULL);
    update(model, 4, (const double[]){1e8 + 1, 1e8 - 1, 1e8 + 1, 1e8 - 1}, NULL);
    expect_near(certify(model, NULL).regret, (0.5 + 2 + 2 + 2) - 4 * 0.5, 1e-6);
    bregman_destroy(model);
}

/* ---- The best fixed decision, against a search of sets with two free coordinates ---- */

enum shape_of_loss { LOGISTIC, EXPONENTIAL, ABSOLUTE, HINGE };

struct problem {
    struct geometry k;
    enum shape_of_loss loss;
    size_t calls;
};

/* A convex function of ⟨x, w⟩ − y, where x and y change with the round. */
static int regression_loss(void *user, size_t round, size_t dim, const double *w, double *value,
                           double *gradient) {
    struct problem *problem = user;
    problem->calls++;
    uint64_t seed = round * 0x9E3779B97F4A7C15U;
    for (size_t i = 0; i < dim; i++)
        gradient[i] = uniform(&seed, -2, 2);
    double margin = dot(dim, gradient, w) - uniform(&seed, -1, 1), slope = 0;
    if (problem->loss == LOGISTIC) {
        *value = log1p(exp(margin));
        slope = 1 / (1 + exp(-margin));
    } else if (problem->loss == EXPONENTIAL) {
        *value = slope = exp(margin);
    } else {
        double other_slope = problem->loss == ABSOLUTE ? -1 : 0;
        slope = margin > 0 ? 1 : other_slope;
        *value = slope * margin;
    }
    for (size_t i = 0; i < dim; i++)
        gradient[i] *= slope;
    return 0;
}

/* `stride` is the dimension for a decision a round, and 0 for a fixed one. */
static double total_loss(struct problem *problem, const double *w, size_t stride) {
    double sum = 0, value = 0, gradient[DIM];
    for (size_t t = 0; t < ROUNDS; t++) {
        regression_loss(problem, t + 1, problem->k.dim, w + t * stride, &value, gradient);
        sum += value;
    }
    return sum;
}

/* The values that coordinate 0 can take, or that coordinate 1 can, given the other. */
static void free_range(struct set set, int axis, const double *w, double *low, double *high) {
    double taken = axis == 0 ? 0 : w[0];
    *low = set.low;
    *high = set.high;
    if (set.shape == SIMPLEX) {
        *low = fmax(0, 1 - taken - (2 - axis) * set.high);
        *high = fmin(set.high, 1 - taken);
    } else if (set.shape != BOX) {
        *high =
            set.shape == BALL ? sqrt(set.high * set.high - taken * taken) : set.high - fabs(taken);
        *low = -*high;
    }
}

/* Nested ternary search: the least over one coordinate is still convex in the other. */
static double least_loss(struct problem *problem, int axis, double *w) {
    if (axis == 2) {
        w[2] = 1 - w[0] - w[1];
        return total_loss(problem, w, 0);
    }
    double low = 0, high = 0, at_left = 0;
    free_range(problem->k.set, axis, w, &low, &high);
    for (int cut = 0; cut < 60; cut++) {
        double left = low + (high - low) / 3, right = high - (high - low) / 3;
        w[axis] = left;
        at_left = least_loss(problem, axis + 1, w);
        w[axis] = right;
        if (at_left < least_loss(problem, axis + 1, w))
            high = right;
        else
            low = left;
    }
    return at_left;
}

static void expect_best_fixed(enum shape_of_loss loss, double largest_gap) {
    const struct geometry geometries[] = {
        {EUCLIDEAN, {BOX, -1, 1}, 2},     {EUCLIDEAN, {BALL, 0, 0.05}, 2},
        {EUCLIDEAN, {BALL, 0, 1}, 2},     {EUCLIDEAN, {L1_BALL, 0, 0.1}, 2},
        {ENTROPY, {SIMPLEX, 0, 1}, 3},    {TSALLIS, {SIMPLEX, 0, 0.4}, 3},
        {LOG_BARRIER, {BOX, 0.125, 2}, 2}};
    for (size_t i = 0; i < COUNT(geometries); i++) {
        struct problem problem = {geometries[i], loss, 0};
        const char *options = spell(&(struct setting){.k = problem.k, .rule = ADAPTIVE}, WITH_ALL);
        describe_case("%s, with loss %d", options, loss);
        bregman_callbacks callbacks = {
            .size = sizeof callbacks, .user = &problem, .objective = regression_loss};
        bregman_model *model = create(options, &callbacks);
        double decisions[ROUNDS * DIM], best[DIM], w[DIM] = {0};
        run(model, decisions);
        struct figures figures = certify(model, best);
        expect(problem.calls < 10000 * ROUNDS, "the search stalls for %zu calls", problem.calls);
        double suffered = total_loss(&problem, decisions, problem.k.dim);
        double regret = suffered - least_loss(&problem, 0, w);
        expect_at_most(violation(&problem.k, best), 1e-12);
        expect_near(figures.regret, suffered - total_loss(&problem, best, 0), 1e-10);
        expect_at_most(figures.regret, regret + 1e-7);
        expect_at_most(regret, figures.regret + figures.comparator_gap + 1e-10);
        expect_at_most(figures.comparator_gap, largest_gap);
        expect_at_most(regret, figures.linearized_regret + 1e-10);
        bregman_destroy(model);
    }
}

static void the_best_fixed_decision_for_smooth_losses(void **state) {
    (void)state;
    expect_best_fixed(LOGISTIC, 1e-9 * ROUNDS);
    expect_best_fixed(EXPONENTIAL, 1e-9 * ROUNDS);
}

/* At a kink no single gradient vouches for the optimum, so the gap is allowed to be wider. */
static void the_best_fixed_decision_for_losses_with_kinks(void **state) {
    (void)state;
    expect_best_fixed(ABSOLUTE, 1e-4 * ROUNDS);
    expect_best_fixed(HINGE, 1e-4 * ROUNDS);
}

/* w − 0.01 ln w, which is infinite at the end of the box, plus `kink` times |v − 0.3|. */
static int walled_loss(void *kink, size_t round, size_t dim, const double *w, double *value,
                       double *gradient) {
    (void)round, (void)dim;
    gradient[0] = 1 - 0.01 / w[0];
    gradient[1] = (w[1] > 0.3 ? 1 : -1) * *(const double *)kink;
    *value = w[0] - 0.01 * log(w[0]) + gradient[1] * (w[1] - 0.3);
    return 0;
}

static void the_search_keeps_clear_of_where_a_loss_is_infinite(void **state) {
    (void)state;
    const double kinks[] = {0, 1};
    for (size_t i = 0; i < COUNT(kinks); i++) {
        double kink = kinks[i], best[2];
        describe_case("a kink of %g", kink);
        const bregman_callbacks callbacks = {sizeof callbacks, &kink, .objective = walled_loss};
        bregman_model *model = create("set=box:0,1 start=0.9,0.9 step=constant:1e-9", &callbacks);
        run(model, NULL);
        const struct figures figures = certify(model, best);
        const double least = ROUNDS * (0.01 - 0.01 * log(0.01));
        const double regret = ROUNDS * summary_number(model, "mean_loss") - least;
        expect_near(figures.regret, regret, 1e-6);
        expect_at_most(regret, figures.regret + figures.comparator_gap + 1e-9);
        expect_near(best[0], 0.01, 1e-4);
        bregman_destroy(model);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_linear_objective_is_the_linear_loss),
        cmocka_unit_test(an_unknown_loss_leaves_out_what_needs_its_values),
        cmocka_unit_test(an_unknown_loss_is_never_asked_for_a_past_round),
        cmocka_unit_test(the_quadratic_loss_built_in_and_as_an_objective),
        cmocka_unit_test(the_quadratic_loss_keeps_its_digits_far_from_the_origin),
        cmocka_unit_test(the_best_fixed_decision_for_smooth_losses),
        cmocka_unit_test(the_best_fixed_decision_for_losses_with_kinks),
        cmocka_unit_test(the_search_keeps_clear_of_where_a_loss_is_infinite),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
