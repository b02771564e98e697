#include "base/generator.h"
#include "base/kernels.h"
#include "harness/check.h"

#include <float.h>
#include <math.h>

enum { ROOM = 40 };

static void check_path(const struct kernels *kernels) {
    struct generator generator = bregman_seed_generator(1, 0);
    _Alignas(64) double x[ROOM] = {0}, out[ROOM];
    for (size_t trial = 0; trial < 4000; trial++) {
        const size_t dim = 1 + trial % ROOM;
        for (size_t i = 0; i < dim; i++)
            x[i] = -700 * pow(random_uniform(&generator), (double)(1 + trial % 17));
        const double sum = kernels->exponentiate(dim, x, 0, out);
        long double total = 0;
        for (size_t i = 0; i < dim; i++) {
            describe_case("%s at %.17g", kernels->name, x[i]);
            expect_at_most((double)fabsl(out[i] / expl(x[i]) - 1), 2 * DBL_EPSILON);
            total += expl(x[i]);
        }
        expect_at_most((double)fabsl(sum / total - 1), ROOM * DBL_EPSILON);
    }
    _Alignas(64) const double edges[8] = {0, -710, -1e300, -INFINITY};
    assert_true(kernels->exponentiate(4, edges, 0, out) == 1);
    expect_all_near(4, out, ((double[]){1, 0, 0, 0}), 0);
}

static void every_path_is_right_to_the_last_bits(void **state) {
    (void)state;
    const char *paths[] = {"portable", "avx2", "avx512"};
    for (size_t i = 0; i < COUNT(paths); i++) {
        const struct kernels *kernels = NULL;
        if (bregman_choose_kernels(paths[i], &kernels, NULL) == BREGMAN_OK)
            check_path(kernels);
        else
            assert_true(i > 0);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_path_is_right_to_the_last_bits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
