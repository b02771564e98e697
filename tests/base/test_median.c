#include "base/generator.h"
#include "base/median.h"
#include "harness/check.h"

#include <stdlib.h>

enum { MOST = 700, SHAPES = 6 };

static void it_agrees_with_sorting(void **state) {
    (void)state;
    struct generator generator = bregman_seed_generator(1, 0);
    double values[MOST], sorted[MOST];
    for (size_t count = 1; count <= MOST; count += 1 + count / 50)
        for (size_t shape = 0; shape < SHAPES; shape++) {
            for (size_t i = 0; i < count; i++) {
                const double shapes[SHAPES] = {bregman_random_normal(&generator),
                                               (double)bregman_random_below(&generator, 3),
                                               7,
                                               (double)i,
                                               -(double)i,
                                               fabs((double)i - (double)count / 2)};
                values[i] = sorted[i] = shapes[shape];
            }
            qsort(sorted, count, sizeof *sorted, bregman_compare_numbers);
            const struct pair middle = bregman_middle_values(values, count);
            describe_case("%zu values of shape %zu", count, shape);
            expect_near(middle.first, sorted[(count - 1) / 2], 0);
            expect_near(middle.second, sorted[count / 2], 0);
            qsort(values, count, sizeof *values, bregman_compare_numbers);
            expect_all_near(count, values, sorted, 0);
        }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_agrees_with_sorting),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
