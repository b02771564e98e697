#include "base/generator.h"
#include "harness/check.h"
#include "offline/active_set.h"

enum { MOST = 40 };

/* G is a sum of `rank` outer products. Some coordinates are barred, but never the first. */
static void make_problem(struct generator *generator, size_t dim, size_t rank, double *matrix,
                         double *linear) {
    memset(matrix, 0, dim * dim * sizeof *matrix);
    for (; rank > 0; rank--) {
        double z[MOST];
        for (size_t i = 0; i < dim; i++)
            z[i] = bregman_random_normal(generator);
        for (size_t i = 0; i < dim * dim; i++)
            matrix[i] += z[i / dim] * z[i % dim];
    }
    const double size = pow(10, 4 * random_uniform(generator) - 2);
    for (size_t i = 0; i < dim; i++)
        linear[i] = i > 0 && random_uniform(generator) < 0.1
                        ? INFINITY
                        : size * bregman_random_normal(generator);
}

/* A convex function is least on the simplex just where every weight is on a least slope. */
static void expect_optimal(const struct quadratic_form *form, const double *linear,
                           const double *w) {
    const size_t dim = form->dim;
    double slopes[MOST], least = INFINITY, sum = 0;
    for (size_t i = 0; i < dim; i++) {
        slopes[i] = linear[i] + w[i];
        for (size_t j = 0; j < dim; j++)
            slopes[i] += form->scale * form->matrix[i * dim + j] * w[j];
        least = fmin(least, slopes[i]);
        sum += w[i];
    }
    expect_near(sum, 1, 1e-14);
    for (size_t i = 0; i < dim; i++)
        if (w[i] != 0) {
            expect_at_most(0, w[i]);
            expect_near(slopes[i], least, 2e-9 + 1e-12 * form->scale);
        }
}

static void every_weight_is_on_a_least_slope(void **state) {
    (void)state;
    const char *paths[] = {"portable", "avx2", "avx512"};
    struct generator generator = bregman_seed_generator(1, 0);
    for (size_t trial = 0; trial < 2400; trial++) {
        const struct kernels *kernels = NULL;
        if (bregman_choose_kernels(paths[trial % 3], &kernels, NULL) != BREGMAN_OK)
            continue;
        struct arena arena = {0};
        struct active_set set = {0};
        const size_t dim = 1 + trial % MOST;
        double *matrix = new_vector(&arena, dim * dim), w[MOST];
        assert_true(bregman_reserve_active_set(&set, dim, &arena));
        for (int problem = 0; problem < 2; problem++) { /* the first leaves its traces */
            make_problem(&generator, dim, trial % 7 * dim / 4, matrix, set.linear);
            const struct quadratic_form form = {dim, dim, matrix,
                                                pow(10, 8 * random_uniform(&generator) - 2)};
            for (size_t i = 0; i < dim; i++)
                w[i] = trial % 11 == 0 ? 0 : fmax(bregman_random_normal(&generator), 0);
            bregman_minimize_on_simplex(kernels, &set, &form, w);
            describe_case("trial %zu", trial);
            expect_optimal(&form, set.linear, w);
        }
        bregman_arena_clear(&arena);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_weight_is_on_a_least_slope)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
