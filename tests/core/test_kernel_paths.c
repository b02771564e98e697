/* Every vector path that this processor has against the portable one, and that against the
 * textbook, in dimensions on both sides of each multiple of a register's width. */
#include "harness/textbook.h"

#include <math.h>
#include <stdio.h>

enum { ROUNDS = 8 };

static const size_t dims[] = {1, 2, 3, 4, 5, 7, 8, 9, 15, 16, 17, 31, 33, 63, 65, 131, 1001};

static char portable[] = "kernels=portable", automatic[] = "kernels=auto";
static char avx2[] = "kernels=avx2", avx512[] = "kernels=avx512";

static bool processor_has(const char *path) {
#ifdef __x86_64__
    if (path == avx2)
        return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
    if (path == avx512)
        return __builtin_cpu_supports("avx512f");
#endif
    return path == portable || path == automatic;
}

static void just_the_paths_that_the_processor_lacks_are_refused(void **state) {
    (void)state;
    const char *const paths[] = {portable, automatic, avx2, avx512};
    for (size_t i = 0; i < COUNT(paths); i++) {
        bregman_model *model = NULL;
        bregman_error error = {0};
        describe_case("%s", paths[i]);
        expect_error(try_create(paths[i], NULL, &model, &error),
                     processor_has(paths[i]) ? BREGMAN_OK : BREGMAN_UNSUPPORTED, &error,
                     "--kernels");
        bregman_destroy(model);
    }
}

/* Spikes drive the exponential into underflow, and ties are where a vector search may stray. */
static const enum adversary adversaries[] = {NOISE, SPIKES, TIES, DRIFT};

static void the_portable_path_follows_the_textbook(void **state) {
    (void)state;
    static struct game game;
    static struct textbook book;
    struct setting setting = {.step = 2, .extra = portable};
    for (size_t d = 0; d < COUNT(dims); d++)
        for (size_t index = 0; dims[d] > 6 && geometry_at(index, dims[d], &setting.k); index++) {
            setting.update = (enum update)((d + index) % UPDATES);
            setting.rule = setting.k.set.shape == ALL || d % 2 ? SQRT : ADAPTIVE;
            play(&setting, adversaries[(d / 2 + index) % COUNT(adversaries)], ROUNDS, d, &game);
            work_out(&setting, &game, &book);
            expect_all_near((ROUNDS + 1) * dims[d], game.w, book.w, 1e-10);
            expect_same_figures(game.figures, book.figures, book.rounding);
        }
}

static void compare_paths(struct setting setting, const char *path, enum adversary adversary,
                          const char *loss) {
    static struct game expected, game;
    char extra[64];
    setting.extra = extra;
    snprintf(extra, sizeof extra, "%s %s", portable, loss);
    play(&setting, adversary, ROUNDS, setting.k.dim, &expected);
    snprintf(extra, sizeof extra, "%s %s", path, loss);
    play(&setting, adversary, ROUNDS, setting.k.dim, &game);
    double scale = 1 + largest_size(ROUNDS * game.dim, game.z);
    expect_all_near((ROUNDS + 1) * game.dim, game.w, expected.w, 1e-12 * scale);
    expect_same_figures(game.figures, expected.figures,
                        1e-11 * scale * fmax(1, fabs(expected.figures.bound)));
    for (size_t i = 0; i < game.dim; i++)
        expect_same(game.best_fixed[i], expected.best_fixed[i], 1e-12 * scale);
}

static void agrees_with_the_portable_path(void **state) {
    if (!processor_has(*state))
        skip();
    struct setting setting;
    for (size_t d = 0; d < COUNT(dims); d++)
        for (size_t index = 0; setting_at(index, dims[d], &setting); index++) {
            if (setting.rule == CONSTANT || setting.rule == LIPSCHITZ)
                continue;
            compare_paths(setting, *state, adversaries[(d + index) % COUNT(adversaries)], "");
            if (setting.update == ACTIVE && setting.rule == SQRT)
                compare_paths(setting, *state, NOISE, "loss=quadratic");
        }
}

/* Tiny weights vanish in an absolute comparison, so each is held to its own size. */
static void exponential_weights_are_accurate_down_to_underflow(void **state) {
    if (!processor_has(*state))
        skip();
    enum { DIM = 1001 };
    double z[DIM], sum = 0;
    for (size_t i = 0; i < DIM; i++) {
        z[i] = 0.7993 * (double)i;
        sum += exp(-z[i]);
    }
    struct setting setting = {
        .k = {ENTROPY, {SIMPLEX, 0, 1}, DIM}, .rule = CONSTANT, .step = 1, .extra = *state};
    describe_case("%s", spell(&setting, WITH_ALL));
    bregman_model *model = create(spell(&setting, WITH_ALL), NULL);
    update(model, 1, z, NULL);
    for (size_t i = 0; i < DIM; i++) {
        double expected = exp(-z[i]) / sum;
        expect_near(bregman_decision(model)[i], expected, 1e-12 * expected + 1e-300);
        expect_at_most(0, bregman_decision(model)[i]);
    }
    bregman_destroy(model);
}

/* Vector maxima drop a NaN or keep it according to which lane it is in. */
static void a_bad_number_is_found_in_every_lane(void **state) {
    if (!processor_has(*state))
        skip();
    enum { DIM = 43 };
    const double bad[] = {NAN, INFINITY, -INFINITY};
    struct setting setting = {.rule = SQRT, .step = 1, .extra = *state};
    for (size_t index = 0; geometry_at(index / 2, DIM, &setting.k); index++) {
        setting.update = index % 2 ? LAZY : ACTIVE;
        bregman_model *model = create(spell(&setting, WITH_ALL), NULL);
        struct snapshot before;
        take_snapshot(model, &before);
        for (size_t i = 0; i < DIM * COUNT(bad); i++) {
            double z[DIM] = {1, -1};
            z[i % DIM] = bad[i / DIM];
            describe_case("%s, with %g at %zu", spell(&setting, WITH_ALL), z[i % DIM], i % DIM);
            bregman_error error = {0};
            expect_error(bregman_update(model, 1, DIM, z, NULL, &error), BREGMAN_BAD_DATA, &error,
                         "");
            assert_int_equal(error.column, i % DIM);
        }
        expect(has_state(model, &before), "a refused round changed the state");
        bregman_destroy(model);
    }
}

#define ON_PATH(test, path)                                                                        \
    { .name = #test " (" #path ")", .test_func = (test), .initial_state = (path) }

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(just_the_paths_that_the_processor_lacks_are_refused),
        cmocka_unit_test(the_portable_path_follows_the_textbook),
        ON_PATH(agrees_with_the_portable_path, avx2),
        ON_PATH(agrees_with_the_portable_path, avx512),
        ON_PATH(agrees_with_the_portable_path, automatic),
        ON_PATH(exponential_weights_are_accurate_down_to_underflow, portable),
        ON_PATH(exponential_weights_are_accurate_down_to_underflow, avx2),
        ON_PATH(exponential_weights_are_accurate_down_to_underflow, avx512),
        ON_PATH(a_bad_number_is_found_in_every_lane, portable),
        ON_PATH(a_bad_number_is_found_in_every_lane, avx2),
        ON_PATH(a_bad_number_is_found_in_every_lane, avx512),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
