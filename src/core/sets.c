#include "core/sets.h"

#include "base/error.h"

#include <math.h>
#include <string.h>

/* ---- Simplex: 0 ≤ w_i ≤ CAP, Σ w_i = 1 ---- */

size_t bregman_least_support(const struct geometry *geometry) {
    return (size_t)fmin((double)geometry->dim, ceil((1 - NEGLIGIBLE) / geometry->high));
}

static void sift_down(double *heap, size_t size, double value) {
    size_t at = 0;
    for (size_t child = 1; child < size; at = child, child = 2 * at + 1) {
        child += child + 1 < size && heap[child + 1] < heap[child];
        if (value <= heap[child])
            break;
        heap[at] = heap[child];
    }
    heap[at] = value;
}

double bregman_pivot(struct geometry *geometry, const double *x, double sign) {
    const size_t size = bregman_least_support(geometry);
    double *largest = geometry->scratch[0]; /* a heap with its least on top */
    for (size_t i = 0; i < size; i++)
        largest[i] = -INFINITY;
    for (size_t i = 0; i < geometry->dim; i++)
        if (sign * x[i] > largest[0])
            sift_down(largest, size, sign * x[i]);
    return largest[0];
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
    geometry->shape = cap == 1 ? "simplex" : "capped-simplex";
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

/* ---- Box: LO ≤ w_i ≤ HI ---- */

static void box_oracle(struct geometry *geometry, const double *z, const double *tie, double *u) {
    for (size_t i = 0; i < geometry->dim; i++)
        u[i] = z[i] > 0 ? geometry->low : z[i] < 0 ? geometry->high : tie[i];
}

static bregman_status box(struct geometry *geometry, const double *numbers, bregman_error *error) {
    const double low = numbers[0], high = numbers[1];
    if (low >= high)
        return FAIL(error, BREGMAN_BAD_OPTION, "--set box:%g,%g needs LO below HI", low, high);
    geometry->low = low;
    geometry->high = high;
    geometry->centre = fmin(fmax(0, low), high);
    geometry->diameter = (high - low) * sqrt((double)geometry->dim);
    geometry->width = (high - low) * (double)geometry->dim;
    return BREGMAN_OK;
}

/* ---- Balls: ‖w‖₂ ≤ R and ‖w‖₁ ≤ R ---- */

static void ball_oracle(struct geometry *geometry, const double *z, const double *tie, double *u) {
    const size_t dim = geometry->dim;
    const double norm = bregman_norm(dim, z, geometry->kernels->extent(dim, z));
    for (size_t i = 0; i < dim; i++)
        u[i] = norm > 0 ? -geometry->radius * (z[i] / norm) : tie[i];
}

static void l1_oracle(struct geometry *geometry, const double *z, const double *tie, double *u) {
    size_t steepest = 0;
    for (size_t i = 1; i < geometry->dim; i++)
        steepest = fabs(z[i]) > fabs(z[steepest]) ? i : steepest;
    const double corner = -copysign(geometry->radius, z[steepest]);
    for (size_t i = 0; i < geometry->dim; i++)
        u[i] = z[steepest] == 0 ? tie[i] : i == steepest ? corner : 0;
}

static bregman_status ball(struct geometry *geometry, const double *numbers, bregman_error *error) {
    if (numbers[0] <= 0)
        return FAIL(error, BREGMAN_BAD_OPTION, "--set %s:%g needs a positive radius",
                    geometry->shape, numbers[0]);
    geometry->radius = numbers[0];
    geometry->diameter = 2 * numbers[0];
    return BREGMAN_OK;
}

/* ---- The caller's own ---- */

static void own_oracle(struct geometry *geometry, const double *z, const double *tie, double *u) {
    (void)tie;
    bregman_ask(geometry, "extreme", geometry->own->extreme, z, u);
}

static bregman_status own_set(struct geometry *geometry, const double *numbers,
                              bregman_error *error) {
    (void)numbers;
    const bregman_callbacks *own = geometry->own;
    if (!(own->diameter >= 0))
        return FAIL(error, BREGMAN_BAD_OPTION, "a set's diameter is positive, or 0 if unknown");
    geometry->diameter = own->diameter > 0 ? own->diameter : INFINITY;
    geometry->linear_oracle = own->extreme ? own_oracle : NULL;
    return BREGMAN_OK;
}

static const struct shape {
    const char *name;
    bregman_status (*measure)(struct geometry *, const double *numbers, bregman_error *);
    linear_oracle *linear_oracle;
} SHAPES[] = {
    {"simplex", simplex, simplex_oracle},
    {"capped-simplex", capped_simplex, simplex_oracle},
    {"box", box, box_oracle},
    {"ball", ball, ball_oracle},
    {"l1", ball, l1_oracle},
    {"own", own_set, NULL},
    {"all", NULL, NULL},
};

bregman_status bregman_shape_set(struct geometry *geometry, const struct choice *set,
                                 bregman_error *error) {
    const struct shape *shape = SHAPES;
    while (shape->measure && strcmp(shape->name, set->name) != 0)
        shape++;
    geometry->shape = shape->name;
    geometry->linear_oracle = shape->linear_oracle;
    geometry->low = -INFINITY;
    geometry->high = geometry->radius = geometry->diameter = geometry->width = INFINITY;
    return shape->measure ? shape->measure(geometry, set->numbers, error) : BREGMAN_OK;
}
