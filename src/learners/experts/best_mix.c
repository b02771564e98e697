#include "learners/experts/best_mix.h"

#include "base/error.h"
#include "offline/active_set.h"

enum { MOST_FOR_A_GRAM_MATRIX = 200 };
static const double ABSURD_ERROR = 1e7;         /* times the best expert's */
static const double MOST_WORK_FOR_NEWTON = 1e9; /* in multiplications a step */

static bregman_status evaluate_by_rows(void *context, const double *u, double *value,
                                       double *gradient, bregman_error *error) {
    const struct error_matrix *matrix = context;
    const struct kernels *kernels = matrix->plan->kernels;
    const struct loss *loss = &matrix->plan->loss;
    *value = 0;
    memset(gradient, 0, matrix->width * sizeof *gradient);
    for (size_t t = 0; t < matrix->rows; t++) {
        const double *errors = matrix->errors + t * matrix->width, y = matrix->outcomes[t];
        const double forecast = y + kernels->dot(matrix->width, errors, 0, u);
        *value += loss_value(loss, forecast, y);
        kernels->add(matrix->width, gradient, loss_slope(loss, forecast, y), errors, 0, gradient);
    }
    return bregman_loss_check(loss, error);
}

static bregman_status evaluate_by_gram(void *context, const double *u, double *value,
                                       double *gradient, bregman_error *error) {
    (void)error;
    const struct error_matrix *matrix = context;
    const struct kernels *kernels = matrix->plan->kernels;
    for (size_t i = 0; i < matrix->width; i++)
        gradient[i] = 2 * kernels->dot(matrix->width, matrix->gram + i * matrix->stride, 0, u);
    *value = larger(kernels->dot(matrix->width, gradient, 0, u) / 2, 0);
    return BREGMAN_OK;
}

static struct total_loss total_loss_of(struct error_matrix *matrix, struct arena *arena) {
    const size_t width = matrix->width;
    const struct loss_kind *kind = matrix->plan->loss.kind;
    const bregman_callbacks *own = matrix->plan->loss.own;
    const size_t row_cost = own && own->loss ? 2000 : 50; /* it may be interpreted */
    if (kind != &bregman_squared_loss || width > MOST_FOR_A_GRAM_MATRIX || width > matrix->rows)
        return (struct total_loss){evaluate_by_rows, matrix,
                                   (double)(matrix->rows * (2 * width + row_cost)), kind->kinked};
    const struct expert_kernels *loops = LOOPS_OF(matrix->plan->kernels);
    matrix->stride = padded(width);
    matrix->gram = new_vector(arena, width * matrix->stride);
    for (size_t t = 0; matrix->gram && t < matrix->rows; t++)
        loops->add_outer(width, matrix->errors + t * width, 1, 1, matrix->stride, matrix->gram);
    return (struct total_loss){evaluate_by_gram, matrix, (double)(width * (width + 20)), false};
}

/* Active sets are exact, and unlike gradient steps they are not slowed by an expert that was once
 * far off. The ridge only keeps twins apart. Says whether the gap shows success. */
static bool mix_by_active_sets(struct error_matrix *matrix, struct optimum *optimum,
                               struct arena *arena) {
    const struct kernels *kernels = matrix->plan->kernels;
    const size_t width = matrix->width;
    const double best = kernels->extent(width, matrix->losses).least, ridge = 1e-12 * best;
    double *u = new_vector(arena, width), *gradient = new_vector(arena, width);
    struct active_set solver = {0};
    if (!bregman_reserve_active_set(&solver, width, arena) || !(ridge > 1e-150))
        return false;
    copy_vector(width, u, optimum->u);
    bregman_minimize_on_simplex(
        kernels, &solver, &(struct quadratic_form){width, matrix->stride, matrix->gram, 1 / ridge},
        u);
    evaluate_by_gram(matrix, u, &optimum->value, gradient, NULL);
    if (first_not_finite(width, gradient) != BREGMAN_NOWHERE || optimum->value > best * (1 + 1e-12))
        return false;
    copy_vector(width, optimum->u, u);
    optimum->gap = larger(2 * optimum->value - kernels->extent(width, gradient).least, 0);
    return optimum->gap <= 1e-7 * best;
}

static bregman_status solve(struct error_matrix *matrix, struct optimum *optimum,
                            struct arena *arena, bregman_error *error) {
    const struct total_loss loss = total_loss_of(matrix, arena);
    const struct geometry_plan plan = euclidean_simplex(matrix->width, matrix->plan->kernels);
    struct geometry simplex;
    optimum->u = new_vector(arena, matrix->width);
    TRY(bregman_geometry_init(&simplex, &plan, arena, error));
    simplex.linear_oracle(&simplex, matrix->losses, NULL, optimum->u); /* the best expert */
    if (matrix->gram && mix_by_active_sets(matrix, optimum, arena))
        return BREGMAN_OK;
    if (arena->failed)
        return OUT_OF_MEMORY(error);
    const double width = (double)matrix->width;
    if (loss.kinked && ((double)matrix->rows + width) * width * width <= MOST_WORK_FOR_NEWTON)
        return bregman_mix_kinked(matrix, optimum, arena) ? BREGMAN_OK : OUT_OF_MEMORY(error);
    return bregman_find_best_fixed(&simplex, &loss, optimum, error);
}

/* No solver can see past a column that is 1e30 times another, so such errors are scaled down. That
 * can only lower the minimum, and hardly does, as a good mix holds at most a trace of them. Returns
 * false if there are none. */
static bool shrink_absurd_columns(struct error_matrix *matrix, double *factors) {
    const struct loss_kind *kind = matrix->plan->loss.kind;
    const bool squared = kind == &bregman_squared_loss;
    const double best = matrix->plan->kernels->extent(matrix->width, matrix->losses).least;
    bool any = false;
    for (size_t i = 0; (squared || kind->kinked) && best > 0 && i < matrix->width; i++) {
        const double ratio = best / matrix->losses[i];
        factors[i] = fmin(ABSURD_ERROR * (squared ? sqrt(ratio) : ratio), 1);
        for (size_t t = 0; factors[i] < 1 && t < matrix->rows; t++)
            matrix->errors[t * matrix->width + i] *= factors[i];
        any = any || factors[i] < 1;
    }
    return any;
}

/* Turns a mix of the shrunken columns into one of the experts, with its true loss. */
static bregman_status undo_shrinking(struct error_matrix *matrix, const double *factors,
                                     struct optimum *optimum, double *spare, bregman_error *error) {
    const double lower = optimum->value - optimum->gap;
    const double mass = matrix->plan->kernels->dot(matrix->width, factors, 0, optimum->u);
    for (size_t i = 0; i < matrix->width; i++)
        optimum->u[i] /= mass;
    TRY(evaluate_by_rows(matrix, optimum->u, &optimum->value, spare, error));
    for (size_t i = 0; i < matrix->width; i++)
        optimum->u[i] *= factors[i];
    optimum->gap = larger(optimum->value - lower, 0);
    return BREGMAN_OK;
}

bregman_status bregman_mix_columns(struct error_matrix *matrix, struct optimum *optimum,
                                   struct arena *arena, bregman_error *error) {
    double *factors = new_vector(arena, matrix->width), *spare = new_vector(arena, matrix->width);
    if (arena->failed)
        return OUT_OF_MEMORY(error);
    const bool shrunken = shrink_absurd_columns(matrix, factors);
    TRY(solve(matrix, optimum, arena, error));
    return shrunken ? undo_shrinking(matrix, factors, optimum, spare, error) : BREGMAN_OK;
}
