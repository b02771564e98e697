/* The box: LO ≤ w_i ≤ HI. Each coordinate may have ends of its own, and an end may be infinite. */
#include "base/error.h"
#include "core/sets.h"

static void box_oracle(struct geometry *geometry, const double *z, const double *tie, double *u) {
    for (size_t i = 0; i < geometry->dim; i++)
        u[i] = z[i] > 0 ? low_end(geometry, i) : z[i] < 0 ? high_end(geometry, i) : tie[i];
}

static bregman_status box(struct geometry *geometry, const double *numbers, bregman_error *error) {
    const size_t ranges = geometry->ends ? geometry->dim : 1;
    const double *ends = geometry->ends ? geometry->ends : numbers;
    const double copies = geometry->ends ? 1 : (double)geometry->dim;
    double least = INFINITY, most = -INFINITY, diameter = 0, width = 0;
    for (size_t i = 0; i < ranges; i++) {
        const double low = ends[2 * i], high = ends[2 * i + 1];
        if (low >= high && ranges == 1)
            return FAIL(error, BREGMAN_BAD_OPTION, "--set box:%g,%g needs LO below HI", low, high);
        if (low >= high)
            return FAIL(error, BREGMAN_BAD_OPTION,
                        "--set box needs each LO below its HI, and coordinate %zu has %g,%g", i + 1,
                        low, high);
        least = fmin(least, low);
        most = fmax(most, high);
        diameter = hypot(diameter, high - low);
        width += high - low;
    }
    geometry->low = least;
    geometry->high = most;
    geometry->centre = fmin(fmax(0, least), most);
    geometry->diameter = diameter * sqrt(copies);
    geometry->width = width * copies;
    if (isinf(least) || isinf(most))
        geometry->linear_oracle = NULL;
    return BREGMAN_OK;
}

static void clip_to_box(struct geometry *geometry, struct point point, double most) {
    (void)most;
    if (geometry->ends)
        for (size_t i = 0; i < geometry->dim; i++)
            point.w[i] = within(point.w[i], low_end(geometry, i), high_end(geometry, i));
    else
        geometry->kernels->clip(geometry->dim, point.w, 1, (struct pair){0, 0}, geometry->low,
                                geometry->high);
}

void bregman_clip_dual(struct geometry *geometry, struct point point, double most) {
    (void)most;
    const double *floor = geometry->floor, *ceiling = geometry->ceiling;
    for (size_t i = 0; i < geometry->dim; i++)
        point.theta[i] = within(point.theta[i], floor[i], ceiling[i]);
    bregman_to_primal(geometry, point.theta, point.w);
    /* There and back again may miss an end of the range by a rounding. */
    for (size_t i = 0; i < geometry->dim; i++) {
        const double low = low_end(geometry, i), high = high_end(geometry, i);
        point.w[i] = point.theta[i] == floor[i]     ? low
                     : point.theta[i] == ceiling[i] ? high
                                                    : within(point.w[i], low, high);
    }
}

const struct set_kind bregman_box = {"box", box, box_oracle, clip_to_box, bregman_clip_dual};
