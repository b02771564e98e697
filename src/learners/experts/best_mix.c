#include "learners/experts/best_mix.h"

#include "base/error.h"
#include "offline/active_set.h"

enum { MOST_FOR_A_GRAM_MATRIX = 200 };
enum { SPARSE_GAIN = 8 }; /* a listed error costs about as much as so many of a full row */
static const double ABSURD_ERROR = 1e7;         /* times the best expert's */
static const double MOST_WORK_FOR_NEWTON = 1e9; /* in multiplications a step */

/* ---- The matrix ---- */

static bool suits_newton(const struct error_matrix *matrix, size_t rows) {
    const double width = (double)matrix->width;
    return matrix->plan->loss.kind->kinked &&
           ((double)rows + width) * width * width <= MOST_WORK_FOR_NEWTON;
}

bool bregman_start_errors(struct error_matrix *matrix, size_t rows, size_t errors,
                          struct arena *arena) {
    const size_t width = matrix->width;
    matrix->losses = new_vector(arena, width);
    matrix->factors = new_vector(arena, width);
    matrix->spare = new_vector(arena, width);
    if (is_squared(&matrix->plan->loss) && width <= MOST_FOR_A_GRAM_MATRIX && width <= rows) {
        matrix->stride = padded(width);
        matrix->gram = new_vector(arena, width * matrix->stride);
    } else if (errors / rows >= width / SPARSE_GAIN || suits_newton(matrix, rows)) {
        matrix->errors = bregman_allocate(arena, rows, width * sizeof(double));
        matrix->outcomes = new_vector(arena, rows);
    } else if ((matrix->listed = bregman_allocate(arena, rows + 1, sizeof *matrix->listed))) {
        matrix->listed->columns = bregman_allocate(arena, errors, sizeof(uint32_t));
        matrix->listed->errors = new_vector(arena, errors);
    }
    return !arena->failed;
}

/* Each row's lists begin where the last one's end. */
static void add_listed(struct error_row *kept, const struct error_row *row) {
    *kept = (struct error_row){row->count, kept->columns, kept->errors, row->others, row->outcome};
    memcpy(kept->columns, row->columns, row->count * sizeof *row->columns);
    copy_vector(row->count, kept->errors, row->errors);
    kept[1].columns = kept->columns + row->count;
    kept[1].errors = kept->errors + row->count;
}

void bregman_add_error_row(struct error_matrix *matrix, const struct error_row *row) {
    const size_t width = matrix->width, t = matrix->rows++;
    if (matrix->listed) {
        add_listed(&matrix->listed[t], row);
        return;
    }
    double *errors = matrix->gram ? matrix->spare : matrix->errors + t * width;
    for (size_t i = 0; row->count < width && i < width; i++)
        errors[i] = row->others;
    for (size_t i = 0; i < row->count; i++)
        errors[row->columns[i]] = row->errors[i];
    if (matrix->gram)
        LOOPS_OF(matrix->plan->kernels)
            ->add_outer(width, errors, 1, 1, matrix->stride, matrix->gram);
    else
        matrix->outcomes[t] = row->outcome;
}

/* ---- The total loss of a mix ---- */

static bregman_status evaluate_by_lists(void *context, const double *u, double *value,
                                        double *gradient, bregman_error *error) {
    const struct error_matrix *matrix = context;
    const struct loss *loss = &matrix->plan->loss;
    double *scaled = matrix->spare, mass = 0, common = 0;
    for (size_t i = 0; i < matrix->width; i++) {
        mass += scaled[i] = matrix->factors[i] * u[i];
        gradient[i] = 0;
    }
    *value = 0;
    for (const struct error_row *row = matrix->listed; row < matrix->listed + matrix->rows; row++) {
        const double forecast = row->outcome + error_of_mix(row, scaled, mass);
        const double slope = loss_slope(loss, forecast, row->outcome);
        *value += loss_value(loss, forecast, row->outcome);
        common += slope * row->others;
        for (size_t i = 0; i < row->count; i++)
            gradient[row->columns[i]] += slope * (row->errors[i] - row->others);
    }
    for (size_t i = 0; i < matrix->width; i++)
        gradient[i] = matrix->factors[i] * (gradient[i] + common);
    return bregman_loss_check(loss, error);
}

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

static struct total_loss total_loss_of(struct error_matrix *matrix) {
    const size_t width = matrix->width, rows = matrix->rows;
    const bregman_callbacks *own = matrix->plan->loss.own;
    const size_t row_cost = own && own->loss ? 2000 : 50; /* it may be interpreted */
    const bool kinked = matrix->plan->loss.kind->kinked;
    if (matrix->gram)
        return (struct total_loss){evaluate_by_gram, matrix, (double)(width * (width + 20)), false};
    if (!matrix->listed)
        return (struct total_loss){evaluate_by_rows, matrix,
                                   (double)(rows * (2 * width + row_cost)), kinked};
    const size_t errors = (size_t)(matrix->listed[rows].errors - matrix->listed->errors);
    return (struct total_loss){evaluate_by_lists, matrix,
                               (double)(2 * (SPARSE_GAIN * errors + width) + rows * row_cost),
                               kinked};
}

/* ---- The search ---- */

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
    const struct total_loss loss = total_loss_of(matrix);
    const struct geometry_plan plan = euclidean_simplex(matrix->width, matrix->plan->kernels);
    struct geometry simplex;
    optimum->u = new_vector(arena, matrix->width);
    TRY(bregman_geometry_init(&simplex, &plan, arena, error));
    simplex.linear_oracle(&simplex, matrix->losses, NULL, optimum->u); /* the best expert */
    if (matrix->gram && mix_by_active_sets(matrix, optimum, arena))
        return BREGMAN_OK;
    if (arena->failed)
        return OUT_OF_MEMORY(error);
    if (suits_newton(matrix, matrix->rows))
        return bregman_mix_kinked(matrix, optimum, arena) ? BREGMAN_OK : OUT_OF_MEMORY(error);
    return bregman_find_best_fixed(&simplex, &loss, optimum, error);
}

/* No solver can see past a column that is 1e30 times another, so such errors are scaled down. That
 * can only lower the minimum, and hardly does, as a good mix holds at most a trace of them. Returns
 * false if there are none. */
static bool shrink_absurd_columns(struct error_matrix *matrix) {
    const size_t width = matrix->width;
    const bool squared = is_squared(&matrix->plan->loss);
    const double best = matrix->plan->kernels->extent(width, matrix->losses).least;
    const bool may_shrink = (squared || matrix->plan->loss.kind->kinked) && best > 0;
    bool any = false;
    for (size_t i = 0; i < width; i++) {
        const double ratio = best / matrix->losses[i];
        const double factor = matrix->factors[i] =
            may_shrink ? fmin(ABSURD_ERROR * (squared ? sqrt(ratio) : ratio), 1) : 1;
        for (size_t t = 0; factor < 1 && matrix->errors && t < matrix->rows; t++)
            matrix->errors[t * width + i] *= factor;
        for (size_t k = 0; factor < 1 && matrix->gram && k < width; k++) {
            matrix->gram[i * matrix->stride + k] *= factor;
            matrix->gram[k * matrix->stride + i] *= factor;
        }
        any = any || factor < 1;
    }
    return any;
}

/* Turns a mix of the shrunken columns into one of the experts, with its true loss. */
static bregman_status undo_shrinking(struct error_matrix *matrix, struct optimum *optimum,
                                     struct arena *arena, bregman_error *error) {
    const double lower = optimum->value - optimum->gap, *factors = matrix->factors;
    const double mass = matrix->plan->kernels->dot(matrix->width, factors, 0, optimum->u);
    double *gradient = new_vector(arena, matrix->width);
    if (!gradient)
        return OUT_OF_MEMORY(error);
    for (size_t i = 0; i < matrix->width; i++)
        optimum->u[i] /= mass;
    TRY(total_loss_of(matrix).evaluate(matrix, optimum->u, &optimum->value, gradient, error));
    for (size_t i = 0; i < matrix->width; i++)
        optimum->u[i] *= factors[i];
    optimum->gap = larger(optimum->value - lower, 0);
    return BREGMAN_OK;
}

bregman_status bregman_mix_columns(struct error_matrix *matrix, struct optimum *optimum,
                                   struct arena *arena, bregman_error *error) {
    const bool shrunken = shrink_absurd_columns(matrix);
    TRY(solve(matrix, optimum, arena, error));
    return shrunken ? undo_shrinking(matrix, optimum, arena, error) : BREGMAN_OK;
}
