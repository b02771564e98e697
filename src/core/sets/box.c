/* The box: LO ≤ w_i ≤ HI. */
#include "base/error.h"
#include "core/sets.h"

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

static void clip_to_box(struct geometry *geometry, struct point point, double most) {
    (void)most;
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
    for (size_t i = 0; i < geometry->dim; i++)
        point.w[i] = point.theta[i] == floor[i] ? geometry->low
                     : point.theta[i] == ceiling[i]
                         ? geometry->high
                         : within(point.w[i], geometry->low, geometry->high);
}

const struct set_kind bregman_box = {"box", box, box_oracle, clip_to_box, bregman_clip_dual};
