/* Projection onto a simplex, capped or not, for any map that is a sum over coordinates.
 *
 * The optimality conditions say w_i = clip((∇R)⁻¹(θ_i + shift)) for one shift, and Σ w_i grows with
 * it. Taking as unknown the weight of the m-th largest coordinate, m = ⌈1/CAP⌉, gives a short
 * bracket in which that sum is close to linear, however large θ is. */
#include "core/sets.h"

#include <float.h>

struct probe {
    double at, surplus; /* the unknown, and Σ w_i − 1 there */
};

/* Leaves in `point` the weights that go with the unknown. A caller's map may differ from one
 * coordinate to the next, so for it the unknown is the shift itself. */
static struct probe probe(struct geometry *geometry, const double *relative, double at,
                          struct point point) {
    const double shift = geometry->map ? geometry->map->dual(at) : at;
    for (size_t i = 0; i < geometry->dim; i++)
        point.theta[i] = fmax(relative[i], -DBL_MAX) + shift;
    bregman_clip_dual(geometry, point, NAN);
    return (struct probe){at, geometry->kernels->above(geometry->dim, point.w, 0, 0).first - 1};
}

/* How far from `a` towards `b` to look next: by inverse quadratic interpolation where the three
 * probes make that safe, else halfway (Chandrupatla 1997). */
static double next_share(struct probe a, struct probe b, struct probe c) {
    const double along = (a.at - b.at) / (c.at - b.at);
    const double rise = (a.surplus - b.surplus) / (c.surplus - b.surplus);
    if (!(rise * rise < along && (1 - rise) * (1 - rise) < 1 - along))
        return 0.5;
    return a.surplus / (b.surplus - a.surplus) * c.surplus / (b.surplus - c.surplus) +
           (c.at - a.at) / (b.at - a.at) * a.surplus / (c.surplus - a.surplus) * b.surplus /
               (c.surplus - b.surplus);
}

static struct extent dual_range(struct geometry *geometry, double weight, struct point spare) {
    for (size_t i = 0; i < geometry->dim; i++)
        spare.w[i] = weight;
    bregman_to_dual(geometry, spare.w, spare.theta);
    return geometry->kernels->extent(geometry->dim, spare.theta);
}

void bregman_normalise(struct geometry *geometry, struct point point, double most) {
    (void)most;
    const size_t dim = geometry->dim, support = bregman_least_support(geometry);
    const double pivot = bregman_pivot(geometry, point.theta, 1);
    double *relative = geometry->scratch[1];
    for (size_t i = 0; i < dim; i++)
        relative[i] = point.theta[i] - pivot;

    /* The m − 1 larger weights hold at most CAP each, and at least as much as this one. */
    double low = (1 - (double)(support - 1) * geometry->high) / (double)(dim - support + 1);
    double high = 1 / (double)support;
    if (!geometry->map) {
        low = dual_range(geometry, low, point).least;
        high = dual_range(geometry, high, point).most;
    }
    const double close_enough = DBL_EPSILON * (1 + sqrt((double)dim) / 8);
    struct probe b = probe(geometry, relative, low, point);
    if (b.surplus >= -close_enough)
        return;
    struct probe a = probe(geometry, relative, high, point);
    if (a.surplus <= 0)
        return;

    /* The root stays between a, the latest probe, and b. */
    double share = a.surplus / (a.surplus - b.surplus);
    while (fabs(a.surplus) > close_enough && geometry->failure == BREGMAN_OK) {
        const double least = DBL_EPSILON * fmax(fabs(a.at), fabs(b.at)) / fabs(b.at - a.at);
        if (!(least < 0.5))
            return;
        share = fmin(fmax(share, least), 1 - least);
        const struct probe latest = probe(geometry, relative, a.at + share * (b.at - a.at), point);
        const bool same_side = (latest.surplus > 0) == (a.surplus > 0);
        const struct probe dropped = same_side ? a : b;
        b = same_side ? b : a;
        a = latest;
        share = next_share(a, b, dropped);
    }
}
