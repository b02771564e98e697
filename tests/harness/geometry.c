#include "geometry.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

double dot(size_t dim, const double *a, const double *b) {
    long double sum = 0;
    for (size_t i = 0; i < dim; i++)
        sum += (long double)a[i] * b[i];
    return (double)sum;
}

double distance(size_t dim, const double *a, const double *b) {
    double sum = 0;
    for (size_t i = 0; i < dim; i++)
        sum += (a[i] - b[i]) * (a[i] - b[i]);
    return sqrt(sum);
}

double largest_size(size_t dim, const double *z) {
    double largest = 0;
    for (size_t i = 0; i < dim; i++)
        largest = fmax(largest, fabs(z[i]));
    return largest;
}

/* The top bits of a linear congruential generator: the same draws on every machine. */
double uniform(uint64_t *seed, double low, double high) {
    *seed = *seed * 6364136223846793005U + 1442695040888963407U;
    return low + (high - low) * ((double)(*seed >> 11) * 0x1p-53);
}

/* ---- Maps ---- */

double map_value(enum map map, double w) {
    if (map == ENTROPY)
        return w == 0 ? 0 : w * log(w) - w;
    if (map == TSALLIS)
        return -2 * sqrt(w);
    return map == LOG_BARRIER ? -log(w) : w * w / 2;
}

double map_dual(enum map map, double w) {
    if (map == ENTROPY)
        return log(w);
    if (map == TSALLIS)
        return -1 / sqrt(w);
    return map == LOG_BARRIER ? -1 / w : w;
}

double map_primal(enum map map, double theta) {
    if (map == ENTROPY)
        return exp(theta);
    if (map == TSALLIS)
        return 1 / (theta * theta);
    return map == LOG_BARRIER ? -1 / theta : theta;
}

double map_inverse_convexity(enum map map, double w) {
    if (map == ENTROPY)
        return w;
    if (map == TSALLIS)
        return 2 * pow(w, 1.5);
    return map == LOG_BARRIER ? w * w : 1;
}

/* R(x) − R(y) − ⟨θ, x − y⟩ */
double divergence_to_dual(const struct geometry *k, const double *x, const double *theta) {
    double sum = 0;
    for (size_t i = 0; i < k->dim; i++) {
        double y = map_primal(k->map, theta[i]);
        sum += map_value(k->map, x[i]) - map_value(k->map, y) - theta[i] * (x[i] - y);
    }
    return sum;
}

double divergence(const struct geometry *k, const double *x, const double *y) {
    double theta[MAX_DIM];
    for (size_t i = 0; i < k->dim; i++)
        theta[i] = map_dual(k->map, y[i]);
    return divergence_to_dual(k, x, theta);
}

/* ---- Sets ---- */

static double l1_norm(size_t dim, const double *w) {
    long double sum = 0;
    for (size_t i = 0; i < dim; i++)
        sum += fabs(w[i]);
    return (double)sum;
}

double violation(const struct geometry *k, const double *w) {
    double size = l1_norm(k->dim, w);
    if (!isfinite(size))
        return INFINITY;
    if (k->set.shape == ALL)
        return 0;
    if (k->set.shape == BALL)
        return fmax(0, sqrt(dot(k->dim, w, w)) - k->set.high);
    if (k->set.shape == L1_BALL)
        return fmax(0, size - k->set.high);
    double worst = k->set.shape == SIMPLEX ? fabs(size - 1) : 0;
    for (size_t i = 0; i < k->dim; i++)
        worst = fmax(worst, fmax(k->set.low - w[i], w[i] - k->set.high));
    return worst;
}

/* Pours the simplex's unit of weight into the cheapest coordinates first. */
static void fill_cheapest(const struct geometry *k, const double *z, double *u) {
    for (size_t filled = 0; filled < k->dim; filled++) {
        double left = 1 - (double)filled * k->set.high;
        if (left < 1e-12)
            break;
        size_t next = k->dim;
        for (size_t i = 0; i < k->dim; i++)
            if (u[i] == 0 && (next == k->dim || z[i] < z[next]))
                next = i;
        u[next] = fmin(left, k->set.high);
    }
}

double extreme_point(const struct geometry *k, const double *z, double *u) {
    memset(u, 0, k->dim * sizeof *u);
    if (k->set.shape == SIMPLEX) {
        fill_cheapest(k, z, u);
    } else if (k->set.shape == BOX) {
        for (size_t i = 0; i < k->dim; i++)
            u[i] = z[i] > 0 ? k->set.low : k->set.high;
    } else if (k->set.shape == L1_BALL) {
        size_t steepest = 0;
        for (size_t i = 0; i < k->dim; i++)
            steepest = fabs(z[i]) > fabs(z[steepest]) ? i : steepest;
        u[steepest] = -copysign(k->set.high, z[steepest]);
    } else {
        double length = sqrt(dot(k->dim, z, z));
        for (size_t i = 0; i < k->dim && length > 0; i++)
            u[i] = -k->set.high * z[i] / length;
    }
    return dot(k->dim, z, u);
}

/* A mixture of the centre and a few extreme points. */
void random_point(const struct geometry *k, uint64_t *seed, double *u) {
    double centre = k->set.shape == BOX ? (k->set.low + k->set.high) / 2 : 0;
    for (size_t i = 0; i < k->dim; i++)
        u[i] = k->set.shape == SIMPLEX ? 1 / (double)k->dim : centre;
    for (int mixed = 0; mixed < 3; mixed++) {
        double z[MAX_DIM], corner[MAX_DIM], share = uniform(seed, 0, 0.9);
        for (size_t i = 0; i < k->dim; i++)
            z[i] = uniform(seed, -1, 1);
        extreme_point(k, z, corner);
        for (size_t i = 0; i < k->dim; i++)
            u[i] += share * (corner[i] - u[i]);
    }
}

/* The difference between two points of the set that lie as far apart as any. */
static void longest_chord(const struct geometry *k, double *chord) {
    double up[MAX_DIM] = {0}, down[MAX_DIM] = {0}, other_end[MAX_DIM];
    for (size_t i = 0; i < k->dim; i++) {
        up[i] = (double)i + 1;
        down[i] = -up[i];
    }
    extreme_point(k, up, chord);
    extreme_point(k, down, other_end);
    for (size_t i = 0; i < k->dim; i++)
        chord[i] -= other_end[i];
}

double diameter(const struct geometry *k) {
    double chord[MAX_DIM];
    longest_chord(k, chord);
    return sqrt(dot(k->dim, chord, chord));
}

double l1_diameter(const struct geometry *k) {
    double chord[MAX_DIM];
    longest_chord(k, chord);
    return l1_norm(k->dim, chord);
}

/* ---- Projections ---- */

/* Clips θ + shift to the limits of a box, and returns the sum of the weights. */
static double clip(const struct geometry *k, const double *theta, double shift, double *w,
                   double *dual) {
    double bottom = map_dual(k->map, k->set.low), top = map_dual(k->map, k->set.high);
    long double sum = 0;
    for (size_t i = 0; i < k->dim; i++) {
        dual[i] = theta[i] + shift;
        if (dual[i] <= bottom) {
            dual[i] = bottom;
            w[i] = k->set.low;
        } else if (dual[i] >= top) {
            dual[i] = top;
            w[i] = k->set.high;
        } else {
            w[i] = map_primal(k->map, dual[i]);
        }
        sum += w[i];
    }
    return (double)sum;
}

static int descending(const void *a, const void *b) {
    double x = *(const double *)a, y = *(const double *)b;
    return (x < y) - (x > y);
}

/* Bisects for the shift that makes the weights sum to `total`. It is measured from the first
 * coordinate that cannot be full, whose weight has known limits however widely θ is spread. */
static void shift_to_total(const struct geometry *k, const double *theta, double total, double *w,
                           double *dual) {
    double moved[MAX_DIM];
    memcpy(moved, theta, k->dim * sizeof *moved);
    qsort(moved, k->dim, sizeof *moved, descending);
    double full = ceil(total / k->set.high - 1e-12) - 1, pivot = moved[(size_t)full];
    for (size_t i = 0; i < k->dim; i++)
        moved[i] = theta[i] - pivot;
    double low = map_dual(k->map, (total - full * k->set.high) / ((double)k->dim - full));
    double high = map_dual(k->map, total / (full + 1));
    for (int halving = 0; halving < 60; halving++) {
        double middle = (low + high) / 2;
        *(clip(k, moved, middle, w, dual) < total ? &low : &high) = middle;
    }
    clip(k, moved, high, w, dual);
}

static void project_on_l1_ball(const struct geometry *k, const double *theta, double *w) {
    struct geometry face = {EUCLIDEAN, {SIMPLEX, 0, k->set.high}, k->dim};
    double sizes[MAX_DIM], dual[MAX_DIM];
    for (size_t i = 0; i < k->dim; i++)
        sizes[i] = fabs(theta[i]);
    shift_to_total(&face, sizes, k->set.high, w, dual);
    for (size_t i = 0; i < k->dim; i++)
        w[i] = copysign(w[i], theta[i]);
}

void project(const struct geometry *k, const double *theta, double *w, double *dual) {
    if (k->set.shape == SIMPLEX) {
        shift_to_total(k, theta, 1, w, dual);
    } else if (k->set.shape == BOX) {
        clip(k, theta, 0, w, dual);
    } else if (k->set.shape == L1_BALL && violation(k, theta) > 0) {
        project_on_l1_ball(k, theta, w);
        memcpy(dual, w, k->dim * sizeof *w);
    } else {
        double shrink = 1;
        if (violation(k, theta) > 0)
            shrink = k->set.high / sqrt(dot(k->dim, theta, theta));
        for (size_t i = 0; i < k->dim; i++)
            w[i] = dual[i] = shrink * theta[i];
    }
}
