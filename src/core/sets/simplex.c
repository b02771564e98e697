/* The simplex: 0 ≤ w_i ≤ CAP and Σ w_i = 1, where CAP is 1 unless it is capped. */
#include "base/error.h"
#include "base/median.h"
#include "core/sets.h"

size_t bregman_least_support(const struct geometry *geometry) {
    return (size_t)fmin((double)geometry->dim, ceil((1 - NEGLIGIBLE) / geometry->high));
}

double bregman_pivot(struct geometry *geometry, const double *x, double sign) {
    const size_t dim = geometry->dim, support = bregman_least_support(geometry);
    double *values = geometry->scratch[0], most = -INFINITY;
    for (size_t i = 0; i < dim; i++)
        most = larger(values[i] = sign * x[i], most);
    return support == 1 ? most : bregman_select_rank(values, dim, dim - support);
}

/* A vertex is (CAP, …, CAP, the rest, 0, …) in some order. */
static double vertex_weight(const struct geometry *geometry, size_t rank) {
    const double left = 1 - (double)rank * geometry->high;
    return left > NEGLIGIBLE ? fmin(geometry->high, left) : 0;
}

static void simplex_oracle(struct geometry *geometry, const double *z, const double *tie,
                           double *u) {
    (void)tie; /* the lowest index wins */
    const double last = -bregman_pivot(geometry, z, -1);
    size_t rank = 0;
    for (size_t i = 0; i < geometry->dim; i++)
        u[i] = z[i] < last ? vertex_weight(geometry, rank++) : 0;
    for (size_t i = 0; i < geometry->dim; i++)
        if (z[i] == last)
            u[i] = vertex_weight(geometry, rank++);
}

static bregman_status capped_simplex(struct geometry *geometry, const double *numbers,
                                     bregman_error *error) {
    const size_t dim = geometry->dim;
    const double cap = fmin(numbers[0], 1), room = (double)dim * cap;
    if (cap <= 0)
        return FAIL(error, BREGMAN_BAD_OPTION, "--set capped-simplex:%g needs a positive cap", cap);
    if (room < 1 - NEGLIGIBLE)
        return FAIL(error, BREGMAN_BAD_OPTION,
                    "--set capped-simplex:%g is empty: %zu weights that sum to 1 need a cap of at "
                    "least 1/%zu",
                    cap, dim, dim);
    geometry->set = cap == 1 ? &bregman_simplex : &bregman_capped_simplex;
    geometry->simplex = true;
    geometry->low = 0;
    geometry->high = cap;
    double squares = 0, width = 0; /* from a vertex to its reverse */
    for (size_t i = 0; i < dim && room > 1 + NEGLIGIBLE; i++) {
        const double gap = vertex_weight(geometry, i) - vertex_weight(geometry, dim - 1 - i);
        squares += gap * gap;
        width += fabs(gap);
    }
    geometry->diameter = sqrt(squares);
    geometry->width = width;
    return BREGMAN_OK;
}

static bregman_status simplex(struct geometry *geometry, const double *numbers,
                              bregman_error *error) {
    (void)numbers;
    return capped_simplex(geometry, &(double){1}, error);
}

/* The sum is convex and piecewise linear in τ, so Newton's method from below ends exactly, and
 * after few passes (Michelot 1986). It suits vector registers better than sorting or pivoting does.
 * Measuring from `most` keeps the digits. */
void bregman_lower_to_total(const struct geometry *geometry, double *x, double most, double total) {
    const struct kernels *kernels = geometry->kernels;
    double level = -total;
    for (double count = INFINITY;;) {
        const struct pair above = kernels->above(geometry->dim, x, most, level);
        if (above.second >= count || above.second == 0)
            break;
        count = above.second;
        level = (above.first - total) / count;
    }
    kernels->clip(geometry->dim, x, 1, (struct pair){most, level}, 0, total);
}

static void lower_to_simplex(struct geometry *geometry, struct point point, double most) {
    bregman_lower_to_total(geometry, point.w, most, 1);
}

const struct set_kind bregman_simplex = {"simplex", simplex, simplex_oracle, lower_to_simplex,
                                         bregman_normalise};
const struct set_kind bregman_capped_simplex = {"capped-simplex", capped_simplex, simplex_oracle,
                                                bregman_normalise, bregman_normalise};
