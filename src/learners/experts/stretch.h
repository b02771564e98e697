/* Intervals that miss as often as they should, whatever the data. */
#ifndef BREGMAN_LEARNERS_EXPERTS_STRETCH_H
#define BREGMAN_LEARNERS_EXPERTS_STRETCH_H

#include "base/archive.h"

/* For one miss rate α, `alpha` below. All zeros is a start. */
struct stretch {
    double log;             /* U */
    double updates, shares; /* T, and Σ p */
    double rows, misses;
    double new_rows, new_misses; /* of the update that is being gathered */
};

/* What some stretches of one α have reached. All zeros is none. */
struct coverage {
    double rows, misses, updates, shares;
    double most_shares; /* the bound on `shares` */
};

/* An update counts each of its intervals, and then has the stretch learn, which does nothing if
 * none was counted. */
static inline void count_interval(struct stretch *stretch, bool missed) {
    stretch->new_rows++;
    stretch->new_misses += missed;
}

void bregman_stretch_learn(struct stretch *stretch, double alpha);
double bregman_stretched(const struct stretch *stretch, double width);
void bregman_add_coverage(struct coverage *total, const struct stretch *stretch, double alpha);
void bregman_stretch_archive(struct stretch *stretch, struct archive *archive);

/* The typical error of one series. All zeros is a start. */
struct error_scale {
    double outcomes, error;     /* N and E */
    double new_rows, new_error; /* of the update that is being gathered */
};

/* The unstretched radius around a forecast from the experts x, of which the absent are NaN. It is
 * NaN if nothing gives a scale. */
double bregman_base_radius(const struct error_scale *scale, double alpha, double forecast,
                           size_t experts, const double *x);
/* These two go together as those of a stretch do. `radius` is the one issued, or NaN. */
void bregman_count_error(struct error_scale *scale, double error, double radius);
void bregman_scale_learn(struct error_scale *scale);

#endif
