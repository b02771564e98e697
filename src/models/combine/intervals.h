/* What --interval and --calibrate keep. Each step has its stretch, which all series share. */
#ifndef BREGMAN_MODELS_COMBINE_INTERVALS_H
#define BREGMAN_MODELS_COMBINE_INTERVALS_H

#include "learners/experts/stretch.h"
#include "models/combine/pending_rows.h"

struct combiner;

#define SAME_LEVEL 1e-9 /* quantile levels that are so close count as one */

/* The intervals of one coverage: those around the forecast, or from a quantile below 0.5 to its
 * mirror image. */
struct band {
    struct stretch *stretches; /* by step */
    size_t room;
};

struct intervals {
    struct error_scale *scales; /* by series */
    size_t room;
    bool has_negatives;    /* among the outcomes and quantiles learned */
    double saved_coverage; /* the plan's two settings, as a loaded state had them */
    bool saved_calibrated;
};

static inline bool has_saved_intervals(const struct intervals *intervals) {
    return intervals->saved_coverage != 0 || intervals->saved_calibrated;
}

/* False if memory has run out. */
bool bregman_make_room_for_interval(struct combiner *combiner, const struct pending_row *pending);
void bregman_issue_interval(struct combiner *combiner, struct pending_row *pending);
/* One update. */
void bregman_learn_intervals(struct combiner *combiner, void *const *rows, size_t count);
void bregman_intervals_archive(struct combiner *combiner, struct archive *archive);

bool bregman_has_band(const struct combiner *combiner, size_t level);
/* The coverage that this level's band aims at. */
double bregman_nominal_coverage(const struct combiner *combiner, size_t level);
/* The row's interval as it is shown; NaN if it has none. */
struct pair bregman_interval_of(const struct combiner *combiner, const struct pending_row *pending);

/* Shares of the intervals learned that held their outcome. NaN if there are none. */
struct reached {
    size_t rows;
    double by_row, by_update, bound; /* the bound is on `by_update` */
};

struct reached bregman_coverage_reached(const struct combiner *combiner, size_t level);

#endif
