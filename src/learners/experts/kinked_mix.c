/* A row's loss at a miss r is a·|r| + b·r. Rounding the kink, to a·√(r² + μ²) + b·r, lets Newton's
 * method work, each step being a quadratic programme on the simplex; μ then shrinks, and so on. The
 * rounded loss's slope s lies between the true slopes, so s·r is below the true loss everywhere,
 * and the least coordinate of the gradient is a lower bound on the minimum. */
#include "learners/experts/best_mix.h"
#include "offline/active_set.h"

enum { MOST_STEPS = 200, BISECTIONS = 12 };
static const double TOLERANCE = 1e-9, FAR = 1e-4; /* from the minimum, as shares of the loss */

struct newton {
    const struct error_matrix *matrix;
    const struct kernels *kernels;
    double rounding;          /* μ */
    double *steepness, *tilt; /* each row's a and b */
    double *misses, *changes; /* each row's r, and what a whole step adds to it */
    double *u, *next, *gradient, *hessian;
    size_t stride;
    struct active_set solver;
};

static double slope_at(const struct newton *newton, size_t t, double miss) {
    const double length = sqrt(miss * miss + newton->rounding * newton->rounding);
    return newton->steepness[t] * miss / length + newton->tilt[t];
}

/* Sets the misses, gradient and Hessian at u, and returns the true loss. */
static double evaluate(struct newton *newton) {
    const struct error_matrix *matrix = newton->matrix;
    const struct expert_kernels *loops = LOOPS_OF(newton->kernels);
    const size_t width = matrix->width;
    const double square = newton->rounding * newton->rounding;
    double value = 0;
    memset(newton->gradient, 0, width * sizeof(double));
    memset(newton->hessian, 0, width * newton->stride * sizeof(double));
    for (size_t t = 0; t < matrix->rows; t++) {
        const double *errors = matrix->errors + t * width;
        const double miss = newton->misses[t] = newton->kernels->dot(width, errors, 0, newton->u);
        const double nearness = square / (miss * miss + square);
        value += newton->steepness[t] * fabs(miss) + newton->tilt[t] * miss;
        newton->kernels->add(width, newton->gradient, slope_at(newton, t, miss), errors, 0,
                             newton->gradient);
        if (nearness > 1e-8) /* the others are as good as straight */
            loops->add_outer(width, errors, 1,
                             newton->steepness[t] * nearness * sqrt(nearness) / newton->rounding,
                             newton->stride, newton->hessian);
    }
    return value;
}

/* Minimises the loss's second-order model, with a ridge just large enough to keep it well posed. */
static void propose(struct newton *newton, double gap) {
    const size_t width = newton->matrix->width;
    double ridge = 1e-3 * gap;
    for (size_t i = 0; i < width; i++)
        ridge += 1e-13 * newton->u[i] * newton->hessian[i * newton->stride + i];
    for (size_t i = 0; i < width; i++) {
        const double pull =
            newton->kernels->dot(width, newton->hessian + i * newton->stride, 0, newton->u);
        newton->solver.linear[i] = (newton->gradient[i] - pull) / ridge - newton->u[i];
    }
    copy_vector(width, newton->next, newton->u);
    bregman_minimize_on_simplex(
        newton->kernels, &newton->solver,
        &(struct quadratic_form){width, newton->stride, newton->hessian, 1 / ridge}, newton->next);
}

static double slope_along(const struct newton *newton, double share) {
    double slope = 0;
    for (size_t t = 0; t < newton->matrix->rows; t++)
        slope += newton->changes[t] *
                 slope_at(newton, t, newton->misses[t] + share * newton->changes[t]);
    return slope;
}

/* Goes towards the proposal for as long as the rounded loss falls. False if that is no way at all.
 */
static bool advance(struct newton *newton) {
    const struct error_matrix *matrix = newton->matrix;
    const struct kernels *kernels = newton->kernels;
    kernels->add(matrix->width, newton->next, -1, newton->u, 0, newton->next);
    for (size_t t = 0; t < matrix->rows; t++)
        newton->changes[t] =
            kernels->dot(matrix->width, matrix->errors + t * matrix->width, 0, newton->next);
    double share = 1;
    while (share > 1e-12 && slope_along(newton, share) > 0)
        share /= 2;
    double stride = share < 1 ? share / 2 : 0;
    for (int i = 0; i < BISECTIONS && stride > 0; i++) {
        share += slope_along(newton, share + stride) > 0 ? 0 : stride;
        stride /= 2;
    }
    kernels->add(matrix->width, newton->u, share, newton->next, 0, newton->u);
    return share > 1e-12;
}

static bool prepare(struct newton *newton, struct arena *arena) {
    const struct error_matrix *matrix = newton->matrix;
    double **by_row[] = {&newton->steepness, &newton->tilt, &newton->misses, &newton->changes};
    for (size_t i = 0; i < sizeof by_row / sizeof *by_row; i++)
        *by_row[i] = new_vector(arena, matrix->rows);
    newton->stride = padded(matrix->width);
    newton->u = new_vector(arena, matrix->width);
    newton->next = new_vector(arena, matrix->width);
    newton->gradient = new_vector(arena, matrix->width);
    newton->hessian = new_vector(arena, matrix->width * newton->stride);
    if (!bregman_reserve_active_set(&newton->solver, matrix->width, arena))
        return false;
    for (size_t t = 0; t < matrix->rows; t++) {
        const double above = loss_slope(&matrix->plan->loss, INFINITY, matrix->outcomes[t]);
        const double below = loss_slope(&matrix->plan->loss, -INFINITY, matrix->outcomes[t]);
        newton->steepness[t] = (above - below) / 2;
        newton->tilt[t] = (above + below) / 2;
    }
    return true;
}

bool bregman_mix_kinked(const struct error_matrix *matrix, struct optimum *optimum,
                        struct arena *arena) {
    const struct kernels *kernels = matrix->plan->kernels;
    const size_t width = matrix->width;
    struct newton newton = {matrix, kernels, .rounding = 0};
    if (!prepare(&newton, arena))
        return false;
    copy_vector(width, newton.u, optimum->u);
    for (size_t t = 0; t < matrix->rows; t++)
        newton.rounding += fabs(kernels->dot(width, matrix->errors + t * width, 0, newton.u));
    newton.rounding = larger(newton.rounding / (double)matrix->rows / 10, 1e-140);
    const double finest = 1e-9 * newton.rounding;
    double lower = 0; /* no such loss is negative */
    optimum->value = INFINITY;
    for (int step = 0; step < MOST_STEPS && newton.rounding > finest; step++) {
        const double value = evaluate(&newton),
                     least = kernels->extent(width, newton.gradient).least;
        if (value < optimum->value) {
            optimum->value = value;
            copy_vector(width, optimum->u, newton.u);
        }
        lower = larger(least, lower);
        if (optimum->value - lower <= TOLERANCE * optimum->value)
            break;
        /* The gap has two parts: what rounding costs, and what more steps could still gain. */
        const double plane = kernels->dot(width, newton.gradient, 0, newton.u);
        propose(&newton, value - least);
        const bool advanced = advance(&newton), settled = plane - least < 3 * (value - plane);
        if (!advanced && !settled && plane - least > FAR * value)
            newton.rounding *= 5; /* a kink that is too sharp for the model bars the way */
        else if (!advanced || settled)
            newton.rounding /= 5;
    }
    optimum->gap = larger(optimum->value - lower, 0);
    return true;
}
