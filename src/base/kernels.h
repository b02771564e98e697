/* The loops over a vector's coordinates, built once for each instruction set.
 * A kernel reads any array, but writes only to padded ones, which an arena gives. */
#ifndef BREGMAN_BASE_KERNELS_H
#define BREGMAN_BASE_KERNELS_H

#include <bregman/bregman.h>

#include <math.h>
#include <string.h>

/* Each gives b if either is NaN. fmax and fmin are calls, which spill every vector register. */
static inline double larger(double a, double b) {
    return a > b ? a : b;
}

static inline double smaller(double a, double b) {
    return a < b ? a : b;
}

static inline double within(double x, double least, double most) {
    return x < least ? least : x > most ? most : x;
}

/* A matrix's rows are this long, so that each is whole registers. */
static inline size_t padded(size_t count) {
    return (count + 7) / 8 * 8;
}

struct extent {
    double least, most, squares; /* `squares` is NaN if any value is */
};

struct pair {
    double first, second;
};

struct products {
    double xx, xy, yy;
};

struct tilt {
    double mean, sum, sum_less_one;
};

/* What each round adds to. */
struct running_sums {
    double *gradients, *decisions, *drift;
};

/* keep · point + (1 − keep) · anchor − step · (direction − offset) */
struct move {
    const double *point, *anchor, *direction;
    double keep, step, offset;
};

struct kernels {
    const char *name;
    size_t lanes; /* doubles in a register */

    struct extent (*extent)(size_t dim, const double *x);
    /* ⟨x − offset, y⟩ */
    double (*dot)(size_t dim, const double *x, double offset, const double *y);
    struct products (*products)(size_t dim, const double *x, const double *y);
    /* out = x + factor · (y − offset) */
    void (*add)(size_t dim, const double *x, double factor, const double *y, double offset,
                double *out);
    /* out = the move's result. Returns its largest coordinate, or NaN unless all are finite. */
    double (*move)(size_t dim, const struct move *move, double *out);
    /* x = min(max(factor · (x − first) − second, low), high) */
    void (*clip)(size_t dim, double *x, double factor, struct pair shift, double low, double high);

    /* With y = x − shift: the sum and the count of the y above `level`. */
    struct pair (*above)(size_t dim, const double *x, double shift, double level);
    /* out = exp(x − shift), for x ≤ shift. Returns the sum. */
    double (*exponentiate)(size_t dim, const double *x, double shift, double *out);
    /* With y = z − offset ≥ 0: Σ w y, Σ w exp(−step y) and Σ w (exp(−step y) − 1). */
    struct tilt (*tilt)(size_t dim, const double *w, const double *z, double offset, double step);

    /* With y = z − offset: adds y and w to their sums; returns ⟨y, w⟩ and ⟨y, w − centre⟩. */
    struct pair (*record)(size_t dim, const double *z, double offset, const double *w,
                          double centre, const struct running_sums *sums);
    /* With Δ = to − from: drift += weight · Δ; returns ⟨Δ, w − centre⟩ and ‖Δ‖². */
    struct pair (*drift)(size_t dim, const double *from, const double *to, double weight,
                         const double *w, double centre, double *drift);
};

/* A file of kernels defines VARIANT(name); others declare the variants, and choose one. */
#define DECLARE_VARIANTS(type, name) extern type name##_portable, name##_avx2, name##_avx512
#ifdef BREGMAN_X86_KERNELS
#define CHOOSE_VARIANT(kernels, name)                                                              \
    ((kernels)->lanes == 8   ? &name##_avx512                                                      \
     : (kernels)->lanes == 4 ? &name##_avx2                                                        \
                             : &name##_portable)
#else
#define CHOOSE_VARIANT(kernels, name) ((void)(kernels), &name##_portable)
#endif

/* "auto" is the widest that this processor has. */
bregman_status bregman_choose_kernels(const char *name, const struct kernels **kernels,
                                      bregman_error *error);

static inline double largest_size(struct extent extent) {
    return extent.most > -extent.least ? extent.most : -extent.least;
}

/* ‖x‖₂, without overflow or underflow in the squares. */
double bregman_norm(size_t dim, const double *x, struct extent extent);

static inline void copy_vector(size_t dim, double *to, const double *from) {
    memcpy(to, from, dim * sizeof *to);
}

static inline size_t first_not_finite(size_t dim, const double *x) {
    for (size_t i = 0; i < dim; i++)
        if (!isfinite(x[i]))
            return i;
    return BREGMAN_NOWHERE;
}

#endif
