/* A caller's own map, set and step sequence give the built-in's answers where they describe the
 * same thing, and what needs a constant that they lack is missing or refused. */
#include "harness/game.h"
#include "harness/parts.h"

#include <math.h>

enum { DIM = 4, ROUNDS = 20 };

static const struct setting on_a_ball = {
    .k = {EUCLIDEAN, {BALL, 0, 1}, DIM}, .rule = SQRT, .step = 1};
static const struct setting experts = {
    .k = {ENTROPY, {SIMPLEX, 0, 1}, DIM}, .rule = SQRT, .step = 1};

static void expect_built_in_answers(const struct setting *setting, int own) {
    struct game built_in, game;
    play(setting, DRIFT, ROUNDS, 1, &built_in);
    describe_case("%s, with own parts %d", spell(setting, WITH_ALL), own);
    struct parts parts = {.setting = *setting};
    bregman_callbacks callbacks = own_parts(&parts, own);
    replay(create(spell(setting, WITH_ALL & ~own), &callbacks), &built_in, &game);
    assert_true(parts.calls >= ROUNDS);
    expect_all_near((ROUNDS + 1) * DIM, game.w, built_in.w, 1e-9);

    /* A closed form needs the constants of the map on the set, and the formula of the steps. */
    struct figures expected = built_in.figures;
    if (own & (WITH_MAP | WITH_STEP) || (own & WITH_SET && setting->k.map != EUCLIDEAN))
        expected.worst_case_bound = NAN;
    expect_same_figures(game.figures, expected, 1e-8);
}

/* Runs each setting that `applies`, from the default start and from another. */
static void sweep(int own, bool (*applies)(const struct setting *)) {
    struct setting setting;
    uint64_t seed = 2;
    size_t count = 0;
    for (size_t index = 0; setting_at(index, DIM, &setting); index++) {
        if (!applies(&setting))
            continue;
        count++;
        expect_built_in_answers(&setting, own);
        double start[DIM];
        random_start(&setting.k, &seed, start);
        setting.start = start;
        expect_built_in_answers(&setting, own);
    }
    assert_true(count > 0);
}

static bool has_scheduled_steps(const struct setting *setting) {
    return setting->rule <= SQRT;
}

static bool suits_an_own_map(const struct setting *setting) {
    enum shape shape = setting->k.set.shape;
    if (setting->k.map != EUCLIDEAN)
        return setting->rule <= SQRT;
    /* No own map counts as Euclidean, so only lazy has the built-in's update and bound. */
    return shape != BALL && shape != L1_BALL && setting->update == LAZY && setting->rule <= SQRT;
}

static bool suits_an_own_set(const struct setting *setting) {
    return setting->k.map == EUCLIDEAN || setting->rule <= SQRT;
}

static bool adapts_to_stability(const struct setting *setting) {
    return setting->k.map != EUCLIDEAN && setting->rule == ADAPTIVE;
}

static void an_own_step_sequence(void **state) {
    (void)state;
    sweep(WITH_STEP, has_scheduled_steps);
}

static void an_own_map(void **state) {
    (void)state;
    sweep(WITH_MAP, suits_an_own_map);
}

static void an_own_map_with_adaptive_steps(void **state) {
    (void)state;
    sweep(WITH_MAP, adapts_to_stability);
}

static void an_own_set(void **state) {
    (void)state;
    sweep(WITH_SET, suits_an_own_set);
}

static void all_three_at_once(void **state) {
    (void)state;
    sweep(WITH_ALL, suits_an_own_map);
}

/* R(w) = ½ wᵀAw with A = [2 1; 1 1], whose inverse is [1 −1; −1 2]. */
static int coupled_map(void *user, size_t dim, const double *w, double *value, double *theta) {
    (void)user;
    theta[0] = 2 * w[0] + w[1];
    theta[1] = w[0] + w[1];
    *value = dot(dim, w, theta) / 2;
    return 0;
}

static int coupled_inverse(void *user, size_t dim, const double *theta, double *w) {
    (void)user;
    (void)dim;
    w[0] = theta[0] - theta[1];
    w[1] = 2 * theta[1] - theta[0];
    return 0;
}

static void a_map_that_couples_coordinates_preconditions_the_steps(void **state) {
    (void)state;
    describe_case("a quadratic form as the map");
    bregman_callbacks callbacks = {
        .size = sizeof callbacks, .map = coupled_map, .project = coupled_inverse};
    bregman_model *model = create("start=1,1 step=constant:0.5", &callbacks);
    const double rows[] = {2, 0, 0, 4}, expected[] = {1, 1, 0, 2}, next[] = {2, -2};
    double decisions[4];
    update(model, 2, rows, decisions);
    expect_all_near(4, decisions, expected, 1e-14);
    expect_all_near(2, bregman_decision(model), next, 1e-14);
    bregman_destroy(model);
}

static void on_a_box_such_a_map_needs_its_own_projection(void **state) {
    (void)state;
    describe_case("a quadratic form as the map, on a box");
    bregman_callbacks callbacks = {
        .size = sizeof callbacks, .map = coupled_map, .inverse = coupled_inverse};
    bregman_model *model = create("dim=2 set=box:-1,1 step=constant:1", &callbacks);
    bregman_error error = {0};
    const double rows[] = {0.25, 0.25, -3, -1}, first_step[] = {0, -0.25};
    expect_error(bregman_update(model, 2, 2, rows, NULL, &error), BREGMAN_BAD_OPTION, &error,
                 "needs its own projection");
    assert_int_equal(error.row, 1);
    expect_all_near(2, bregman_decision(model), first_step, 1e-15);
    bregman_destroy(model);
}

/* R(w) = Σ c_i w_i²/2, a different parabola for each coordinate. */
static const double curvatures[DIM] = {0.1, 1, 30, 4};

static int uneven_map(void *user, size_t dim, const double *w, double *value, double *theta) {
    (void)user;
    for (size_t i = 0; i < dim; i++)
        theta[i] = curvatures[i] * w[i];
    *value = dot(dim, w, theta) / 2;
    return 0;
}

static int uneven_inverse(void *user, size_t dim, const double *theta, double *w) {
    (void)user;
    for (size_t i = 0; i < dim; i++)
        w[i] = theta[i] / curvatures[i];
    return 0;
}

static void a_map_may_differ_from_one_coordinate_to_the_next(void **state) {
    (void)state;
    const struct set sets[] = {{BOX, -1, 0.5}, {SIMPLEX, 0, 1}, {SIMPLEX, 0, 0.4}};
    bregman_callbacks callbacks = {
        .size = sizeof callbacks, .map = uneven_map, .inverse = uneven_inverse};
    struct game game;
    for (size_t s = 0; s < COUNT(sets); s++) {
        struct setting setting = {.k = {EUCLIDEAN, sets[s], DIM}, .rule = CONSTANT, .step = 1};
        play(&setting, NOISE, ROUNDS, s, &game);
        replay(create(spell(&setting, WITH_SET | WITH_STEP), &callbacks), &game, &game);
        for (size_t t = 0; t < ROUNDS; t++) {
            const double *w = game.w + t * DIM, *next = w + DIM;
            double slope[DIM], u[DIM]; /* of ⟨z, x⟩ + D(x, w) at the next decision */
            for (size_t i = 0; i < DIM; i++)
                slope[i] = game.z[t * DIM + i] + curvatures[i] * (next[i] - w[i]);
            expect_at_most(violation(&setting.k, next), 1e-12);
            expect_at_most(dot(DIM, slope, next), extreme_point(&setting.k, slope, u) + 1e-11);
        }
        expect_near(game.figures.regret, regret_in(&setting.k, &game), 1e-10);
        expect_at_most(game.figures.regret, game.figures.bound);
    }
}

static void a_set_without_extreme_points_plays_but_is_not_certified(void **state) {
    (void)state;
    struct game built_in, game;
    play(&on_a_ball, DRIFT, ROUNDS, 3, &built_in);
    struct parts parts = {.setting = on_a_ball};
    bregman_callbacks callbacks = own_parts(&parts, WITH_SET);
    callbacks.extreme = NULL;
    replay(create("dim=4 step=sqrt:1", &callbacks), &built_in, &game);
    expect_all_near((ROUNDS + 1) * DIM, game.w, built_in.w, 1e-12);
    expect_same_figures(game.figures, (struct figures){NAN, NAN, NAN, NAN, NAN}, 0);
}

static void a_set_without_a_diameter_has_no_worst_case_and_no_tuned_steps(void **state) {
    (void)state;
    struct game built_in, game;
    play(&on_a_ball, DRIFT, ROUNDS, 4, &built_in);
    struct parts parts = {.setting = on_a_ball};
    bregman_callbacks callbacks = own_parts(&parts, WITH_SET);
    callbacks.diameter = 0;
    replay(create("dim=4 step=sqrt:1", &callbacks), &built_in, &game);
    built_in.figures.worst_case_bound = NAN;
    expect_same_figures(game.figures, built_in.figures, 1e-10);
    expect_refusal("dim=4 step=adaptive", &callbacks, "diameter");
    expect_refusal("dim=4 step=lipschitz:1", &callbacks, "diameter");
}

static void an_option_cannot_compete_with_its_callback(void **state) {
    (void)state;
    struct parts parts = {.setting = experts};
    bregman_callbacks callbacks = own_parts(&parts, WITH_MAP);
    expect_refusal("dim=4 map=entropy", &callbacks, "--map");
    callbacks = own_parts(&parts, WITH_SET);
    expect_refusal("dim=4 set=simplex", &callbacks, "--set");
    callbacks = own_parts(&parts, WITH_STEP);
    expect_refusal("dim=4 step=sqrt:1", &callbacks, "--step");
}

static void an_own_part_needs_its_callback(void **state) {
    (void)state;
    expect_refusal("dim=4 map=own", NULL, "callback");
    expect_refusal("dim=4 set=own", NULL, "callback");
    expect_refusal("dim=4 step=own", NULL, "callback");
}

static void an_own_map_is_refused_what_it_cannot_do(void **state) {
    (void)state;
    struct parts parts = {.setting = experts};
    bregman_callbacks callbacks = own_parts(&parts, WITH_MAP);
    expect_refusal("dim=4 step=lipschitz:1", &callbacks, "lipschitz");
    expect_refusal("dim=4 set=ball:1 step=sqrt:1", &callbacks, "project");
    expect_refusal("dim=4 set=l1:1 step=sqrt:1", &callbacks, "project");
    callbacks.inverse = NULL;
    expect_refusal("dim=4 step=sqrt:1", &callbacks, "inverse");
}

static double unprojected_after(const char *options, const bregman_callbacks *callbacks, double z) {
    describe_case("%s, after %g", options, z);
    bregman_model *model = create(options, callbacks);
    bregman_table trace;
    bregman_error error;
    const bregman_table row = {1, 1, &(bregman_column){"w", &z, NULL}};
    expect_ok(bregman_feed(model, &row, NULL, &trace, &error), &error);
    const double point = trace.columns[trace.width - 1].numbers[0];
    bregman_destroy(model);
    return point;
}

/* Under the log barrier a step of 1 takes w = 1 to 1/(1 + z), if that is positive. */
static void the_trace_has_an_unprojected_point_only_where_the_map_has_an_inverse(void **state) {
    (void)state;
    const char *built_in = "map=log-barrier set=box:0.5,2 start=1 step=constant:1";
    expect_near(unprojected_after(built_in, NULL, 3), 0.25, 0);
    expect_same(unprojected_after(built_in, NULL, -3), NAN, 0);
    struct parts parts = {.setting.k = {LOG_BARRIER, {BOX, 0.5, 2}, 1}};
    bregman_callbacks callbacks = own_parts(&parts, WITH_MAP | WITH_SET);
    expect_near(unprojected_after("start=1 step=constant:1", &callbacks, 3), 0.25, 0);
    expect_same(unprojected_after("start=1 step=constant:1", &callbacks, -1), NAN, 0);
    callbacks.inverse = NULL;
    expect_same(unprojected_after("start=1 step=constant:1", &callbacks, 3), NAN, 0);
}

static void own_parts_that_give_no_scale_are_refused(void **state) {
    (void)state;
    struct parts parts = {.setting.k = {ENTROPY, {SIMPLEX, 0, 1}, 2}};
    bregman_callbacks callbacks = own_parts(&parts, WITH_MAP | WITH_SET);
    expect_refusal("start=0,1", &callbacks, "the map is defined for");
    callbacks.extreme = NULL;
    expect_refusal("dim=2", &callbacks, "the extreme callback");
    callbacks.diameter = -1;
    expect_refusal("dim=2 step=sqrt:1", &callbacks, "diameter is positive");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_own_step_sequence),
        cmocka_unit_test(an_own_map),
        cmocka_unit_test(an_own_map_with_adaptive_steps),
        cmocka_unit_test(an_own_set),
        cmocka_unit_test(all_three_at_once),
        cmocka_unit_test(a_map_that_couples_coordinates_preconditions_the_steps),
        cmocka_unit_test(on_a_box_such_a_map_needs_its_own_projection),
        cmocka_unit_test(a_map_may_differ_from_one_coordinate_to_the_next),
        cmocka_unit_test(a_set_without_extreme_points_plays_but_is_not_certified),
        cmocka_unit_test(a_set_without_a_diameter_has_no_worst_case_and_no_tuned_steps),
        cmocka_unit_test(an_option_cannot_compete_with_its_callback),
        cmocka_unit_test(an_own_part_needs_its_callback),
        cmocka_unit_test(an_own_map_is_refused_what_it_cannot_do),
        cmocka_unit_test(the_trace_has_an_unprojected_point_only_where_the_map_has_an_inverse),
        cmocka_unit_test(own_parts_that_give_no_scale_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
