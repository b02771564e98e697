/* The quantile levels of one row, which must not cross, and which --calibrate stretches. */
#include "base/median.h"
#include "models/combine/combiner.h"

#include <stdlib.h>

struct ladder {
    size_t count;
    struct rung {
        double quantile;
        struct pending_row *pending;
    } rungs[MOST_LEVELS];       /* rising */
    double values[MOST_LEVELS]; /* one for each, that are being put in order */
};

static void find_ladder(const struct combiner *combiner, const struct row_key *key,
                        struct ladder *ladder) {
    ladder->count = 0;
    for (struct pending_row *pending = NULL;
         (pending = bregman_next_sibling(&combiner->pending_rows, key, pending));)
        if (!isnan(pending->published) && ladder->count < MOST_LEVELS)
            ladder->rungs[ladder->count++] =
                (struct rung){combiner->levels[pending->level]->mixer.plan.loss.quantile, pending};
    qsort(ladder->rungs, ladder->count, sizeof *ladder->rungs, bregman_compare_numbers);
}

/* The fresh values are sorted among themselves. Any published earlier must stand, so the fresh ones
 * are then kept between them. A NaN among those others is passed over. */
static void uncross(struct ladder *ladder) {
    double fresh[MOST_LEVELS], *values = ladder->values;
    size_t count = 0;
    bool rising = true;
    for (size_t i = 0; i < ladder->count; i++) {
        rising = rising && (i == 0 || values[i - 1] <= values[i]);
        if (ladder->rungs[i].pending->fresh)
            fresh[count++] = values[i];
    }
    if (rising)
        return;
    qsort(fresh, count, sizeof *fresh, bregman_compare_numbers);
    double floor = -INFINITY, ceiling = INFINITY;
    for (size_t i = 0, next = 0; i < ladder->count; i++)
        floor = values[i] =
            ladder->rungs[i].pending->fresh ? fmax(fresh[next++], floor) : values[i];
    for (size_t i = ladder->count; i-- > 0;)
        ceiling = values[i] =
            ladder->rungs[i].pending->fresh ? fmin(values[i], ceiling) : values[i];
}

/* `field` is the offset of a number in a pending row. */
static void uncross_field(struct ladder *ladder, size_t field) {
    for (size_t i = 0; i < ladder->count; i++)
        memcpy(&ladder->values[i], (char *)ladder->rungs[i].pending + field, sizeof(double));
    uncross(ladder);
    for (size_t i = 0; i < ladder->count; i++)
        memcpy((char *)ladder->rungs[i].pending + field, &ladder->values[i], sizeof(double));
}

/* ---- Calibration ---- */

/* The row of the level 1 − τ, or NULL. */
static struct pending_row *mirror_of(const struct ladder *ladder, size_t rung) {
    const double wanted = 1 - ladder->rungs[rung].quantile;
    size_t low = 0, high = ladder->count - 1;
    while (low < high) {
        const size_t half = (low + high) / 2;
        if (ladder->rungs[half].quantile < wanted - SAME_LEVEL)
            low = half + 1;
        else
            high = half;
    }
    return low != rung && fabs(ladder->rungs[low].quantile - wanted) <= SAME_LEVEL
               ? ladder->rungs[low].pending
               : NULL;
}

/* Goes outwards from the rung `inner`, so that each level holds those within it. One without a
 * mirror image is moved only for that. */
static void stretch_side(struct combiner *combiner, struct ladder *ladder, size_t inner, int side,
                         double middle) {
    double width = 0;
    for (size_t i = inner; i < ladder->count; i += (size_t)side) {
        const struct pending_row *pending = ladder->rungs[i].pending;
        const struct pending_row *mirror = mirror_of(ladder, i), *low = side < 0 ? pending : mirror;
        const double base = fabs(pending->published - middle);
        const double own =
            mirror && low->forecast ? bregman_stretched(stretch_of(combiner, low), base) : base;
        width = larger(width, own);
        if (pending->fresh && width != base)
            ladder->values[i] = middle + side * width;
    }
}

/* Without the level 0.5, the middle lies halfway between the two levels next to it. */
static void calibrate(struct combiner *combiner, struct ladder *ladder) {
    const struct rung *rungs = ladder->rungs;
    size_t above = 0;
    while (above < ladder->count && rungs[above].quantile < 0.5)
        above++;
    if (above == 0 || above == ladder->count)
        return;
    const size_t below = rungs[above].quantile == 0.5 ? above : above - 1;
    const double middle = (rungs[below].pending->published + rungs[above].pending->published) / 2;
    for (size_t i = 0; i < ladder->count; i++)
        ladder->values[i] = issued_value(combiner, rungs[i].pending);
    stretch_side(combiner, ladder, below, -1, middle);
    stretch_side(combiner, ladder, above, 1, middle);
    /* Counts are not stretched below 0, which costs no coverage. */
    if (!combiner->intervals.has_negatives && rungs[0].pending->published >= 0)
        for (size_t i = 0; i < below; i++)
            ladder->values[i] = larger(ladder->values[i], 0);
    uncross(ladder);
    for (size_t i = ladder->count; i-- > 0;) {
        struct pending_row *pending = rungs[i].pending;
        const struct pending_row *high = i < above ? mirror_of(ladder, i) : NULL;
        pending->lower = ladder->values[i];
        /* A side of no width cannot be stretched, so its misses would raise U for ever. */
        if (high && (pending->fresh || high->fresh))
            pending->upper =
                pending->published < middle && middle < high->published ? high->lower : NAN;
    }
}

void bregman_finish_ladder(struct combiner *combiner, const struct row_key *key) {
    struct ladder ladder;
    find_ladder(combiner, key, &ladder);
    uncross_field(&ladder, offsetof(struct pending_row, published));
    uncross_field(&ladder, offsetof(struct pending_row, median));
    if (combiner->plan.calibrated)
        calibrate(combiner, &ladder);
    for (size_t i = 0; i < ladder.count; i++)
        ladder.rungs[i].pending->fresh = false;
}
