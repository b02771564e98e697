#include "models/combine/combiner.h"

bool bregman_has_band(const struct combiner *combiner, size_t level) {
    const double quantile = combiner->levels[level]->mixer.plan.loss.quantile;
    for (size_t i = 0; combiner->plan.calibrated && quantile < 0.5 && i < combiner->level_count;
         i++)
        if (i != level &&
            fabs(combiner->levels[i]->mixer.plan.loss.quantile + quantile - 1) <= SAME_LEVEL)
            return true;
    return combiner->plan.coverage > 0;
}

double bregman_nominal_coverage(const struct combiner *combiner, size_t level) {
    const double quantile = combiner->levels[level]->mixer.plan.loss.quantile;
    return combiner->plan.calibrated ? 1 - 2 * quantile : combiner->plan.coverage;
}

static double alpha_at(const struct combiner *combiner, size_t level) {
    return 1 - bregman_nominal_coverage(combiner, level);
}

static bool widen_band(struct combiner *combiner, size_t level, size_t steps) {
    struct band *band = &combiner->levels[level]->band;
    return bregman_grow(&combiner->learning, &band->stretches, &band->room, steps,
                        sizeof *band->stretches);
}

static bool widen_scales(struct combiner *combiner, size_t series) {
    struct intervals *intervals = &combiner->intervals;
    return bregman_grow(&combiner->learning, &intervals->scales, &intervals->room, series,
                        sizeof *intervals->scales);
}

bool bregman_make_room_for_interval(struct combiner *combiner, const struct pending_row *pending) {
    return widen_band(combiner, pending->level, pending->step + 1) &&
           (combiner->plan.calibrated || widen_scales(combiner, pending->key.series + 1));
}

void bregman_issue_interval(struct combiner *combiner, struct pending_row *pending) {
    const struct forecast *row = pending->forecast;
    const double base =
        bregman_base_radius(&combiner->intervals.scales[row->series], alpha_at(combiner, 0),
                            row->value, row->mixer->experts, inputs_of(row->mixer, row));
    const double radius = bregman_stretched(stretch_of(combiner, pending), base);
    pending->lower = row->value - radius;
    pending->upper = row->value + radius;
}

struct pair bregman_interval_of(const struct combiner *combiner,
                                const struct pending_row *pending) {
    if (!has_interval(pending))
        return (struct pair){NAN, NAN};
    return combiner->plan.probabilities
               ? (struct pair){fmax(pending->lower, 0), fmin(pending->upper, 1)}
               : (struct pair){pending->lower, pending->upper};
}

void bregman_learn_intervals(struct combiner *combiner, void *const *rows, size_t count) {
    struct error_scale *scales = combiner->plan.calibrated ? NULL : combiner->intervals.scales;
    for (size_t i = 0; i < count; i++) {
        const struct pending_row *row = rows[i];
        if (has_interval(row))
            count_interval(stretch_of(combiner, row),
                           row->outcome < row->lower || row->outcome > row->upper);
        combiner->intervals.has_negatives |= row->outcome < 0 || row->published < 0;
        if (scales)
            bregman_count_error(&scales[row->key.series], row->outcome - row->published,
                                (row->upper - row->lower) / 2);
    }
    for (size_t i = 0; i < count; i++) {
        const struct pending_row *row = rows[i];
        if (has_interval(row))
            bregman_stretch_learn(stretch_of(combiner, row), alpha_at(combiner, row->level));
        if (scales)
            bregman_scale_learn(&scales[row->key.series]);
    }
}

struct reached bregman_coverage_reached(const struct combiner *combiner, size_t level) {
    const struct band *band = &combiner->levels[level]->band;
    struct coverage total = {0};
    for (size_t step = 0; step < band->room; step++)
        if (band->stretches[step].updates > 0)
            bregman_add_coverage(&total, &band->stretches[step], alpha_at(combiner, level));
    const double by_update = 1 - total.shares / total.updates;
    const double bound = 1 - total.most_shares / total.updates;
    /* The two are equal until U meets its floor, but for rounding. */
    return (struct reached){(size_t)fmin(fmax(total.rows, 0), 0x1p53),
                            1 - total.misses / total.rows, by_update,
                            fabs(bound - by_update) < 1e-9 ? by_update : bound};
}

/* ---- Saved state ---- */

static void exchange_band(struct combiner *combiner, size_t level, struct archive *archive) {
    const struct band *band = &combiner->levels[level]->band;
    size_t steps = band->room;
    while (steps > 0 && band->stretches[steps - 1].updates == 0)
        steps--;
    bregman_archive_count(archive, &steps);
    archive->damaged |= steps > MOST_STEPS || !widen_band(combiner, level, steps);
    for (size_t step = 0; step < steps && !archive->damaged; step++)
        bregman_stretch_archive(&band->stretches[step], archive);
}

static void exchange_scales(struct combiner *combiner, struct archive *archive) {
    struct intervals *intervals = &combiner->intervals;
    size_t series = intervals->room;
    while (series > 0 && intervals->scales[series - 1].outcomes == 0)
        series--;
    bregman_archive_count(archive, &series);
    archive->damaged |= series > series_count(combiner) || !widen_scales(combiner, series);
    for (size_t i = 0; i < series && !archive->damaged; i++) {
        archive_number(archive, &intervals->scales[i].outcomes);
        archive_number(archive, &intervals->scales[i].error);
    }
}

void bregman_intervals_archive(struct combiner *combiner, struct archive *archive) {
    double coverage = combiner->plan.coverage;
    bool calibrated = combiner->plan.calibrated;
    archive_number(archive, &coverage);
    bregman_archive_flag(archive, &calibrated);
    combiner->intervals.saved_coverage = coverage;
    combiner->intervals.saved_calibrated = calibrated;
    if (coverage == 0 && !calibrated)
        return;
    size_t levels = combiner->level_count; /* a snapshot may have fewer */
    bregman_archive_count(archive, &levels);
    archive->damaged |= levels > combiner->level_count;
    for (size_t level = 0; level < levels && !archive->damaged; level++)
        exchange_band(combiner, level, archive);
    exchange_scales(combiner, archive);
    bregman_archive_flag(archive, &combiner->intervals.has_negatives);
}
