/* Every row of the table of sets, held to the definitions. A new set is tested by being listed. */
#include "base/generator.h"
#include "core/sets.h"
#include "harness/check.h"

enum { DIM = 4, TRIALS = 200 };

#define LIST_SET(kind, form) {&(kind), form},
static const struct {
    const struct set_kind *kind;
    const char *form;
} SETS[] = {EACH_SET(LIST_SET, LIST_SET)};

static void each_set_has_the_name_of_its_row(void **state) {
    (void)state;
    for (size_t i = 0; i < COUNT(SETS); i++) {
        describe_case("%s", SETS[i].form);
        assert_int_equal(strlen(SETS[i].kind->name), strcspn(SETS[i].form, ":"));
        assert_memory_equal(SETS[i].kind->name, SETS[i].form, strlen(SETS[i].kind->name));
    }
}

/* w is the nearest point to x just if it also minimises ⟨w − x, ·⟩ over the set. */
static void check_projection(struct geometry *geometry, const double *x, struct arena *arena) {
    double *w = new_vector(arena, DIM), *slope = new_vector(arena, DIM);
    double *u = new_vector(arena, DIM), lead = 0, squares = 0;
    copy_vector(DIM, w, x);
    project(geometry, (struct point){w, w});
    for (size_t k = 0; k < DIM; k++)
        slope[k] = w[k] - x[k];
    geometry->linear_oracle(geometry, slope, w, u);
    for (size_t k = 0; k < DIM; k++) {
        lead += slope[k] * (w[k] - u[k]);
        squares += (w[k] - u[k]) * (w[k] - u[k]);
    }
    assert_true(fabs(lead) <= 1e-12);
    assert_true(sqrt(squares) <= geometry->diameter + 1e-12);
}

static void projection_oracle_and_diameter_describe_one_set(void **state) {
    (void)state;
    struct generator generator = bregman_seed_generator(1, 0);
    for (size_t i = 0; i < COUNT(SETS); i++) {
        describe_case("%s", SETS[i].form);
        struct arena arena = {0};
        struct geometry geometry;
        struct geometry_plan plan = {
            DIM, {SETS[i].kind, {0.4, 1, 2}, NULL}, .map = &bregman_euclidean};
        assert_int_equal(bregman_choose_kernels("auto", &plan.kernels, NULL), BREGMAN_OK);
        assert_int_equal(bregman_geometry_init(&geometry, &plan, &arena, NULL), BREGMAN_OK);
        for (size_t trial = 0; trial < TRIALS; trial++) {
            double x[DIM];
            for (size_t k = 0; k < DIM; k++)
                x[k] = bregman_random_normal(&generator);
            check_projection(&geometry, x, &arena);
        }
        bregman_arena_clear(&arena);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_set_has_the_name_of_its_row),
        cmocka_unit_test(projection_oracle_and_diameter_describe_one_set),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
