#include "learners/linear/tiles/trends.h"

#include <math.h>

enum { FIRST_SOUGHT = 128 }; /* rows, and again once they fill the sample, still in order */

/* Both are in spans, from the first value to the latest. Rows may be a little out of order. */
static const double SETBACK = 1.0 / 16, FARTHEST = 4;

static size_t place_of(struct keyed_row row, uint64_t key) {
    size_t place = 0;
    while (place < row.count && row.keys[place] != key)
        place++;
    return place;
}

static double value_of(struct keyed_row row, uint64_t key) {
    const size_t place = place_of(row, key);
    return place < row.count ? row.values[place] : 0;
}

/* False if the feature has turned back. */
static bool follow(struct trend *trend, struct keyed_row row) {
    const double value = value_of(row, trend->key), span = trend->latest - trend->first;
    if (isnan(trend->first))
        trend->first = trend->latest = value;
    const double onward = span == 0  ? fabs(value - trend->latest)
                          : span > 0 ? value - trend->latest
                                     : trend->latest - value;
    if (onward > 0)
        trend->latest = value;
    return !(onward < -SETBACK * fabs(span));
}

static bool holds_in(struct trend *trend, const struct reservoir *sample) {
    for (size_t r = 0; r < sample->count && isnan(trend->first); r++)
        follow(trend, sample->rows[r].features);
    for (size_t r = sample->count / 2; r < sample->count; r++)
        if (!follow(trend, sample->rows[r].features))
            return false;
    return true;
}

/* A feature that has not moved yet may, as a date with many rows does. It gets what room is left.
 */
static void seek(struct trends *trends, const struct reservoir *sample, struct keyed_row row) {
    *trends = (struct trends){.sought = true};
    for (int moved = 1; moved >= 0; moved--)
        for (size_t i = 0; i < row.count && trends->count < MOST_TRENDS; i++) {
            struct trend trend = {row.keys[i], NAN, NAN};
            if (row.values[i] != 1 && holds_in(&trend, sample) && !isnan(trend.first) &&
                (trend.latest != trend.first) == moved)
                trends->of[trends->count++] = trend;
        }
}

void bregman_follow_trends(struct trends *trends, const struct reservoir *sample, size_t rows,
                           struct keyed_row row) {
    if ((!trends->sought && sample->count == FIRST_SOUGHT) ||
        (rows == RESERVOIR_ROWS && sample->count == rows))
        seek(trends, sample, row);
    size_t kept = 0;
    for (size_t i = 0; i < trends->count; i++)
        if (follow(&trends->of[i], row))
            trends->of[kept++] = trends->of[i];
    trends->count = kept;
}

bool bregman_hold_trends(const struct trends *trends, struct keyed_row *row, double *gaps) {
    for (size_t i = 0; i < trends->count; i++) {
        const struct trend *trend = &trends->of[i];
        const double gap = value_of(*row, trend->key) - trend->latest;
        const double span = fabs(trend->latest - trend->first);
        gaps[i] = span > 0 && !isnan(gap) ? gap : 0;
        if (fabs(gaps[i]) > FARTHEST * span)
            return false;
        if (gaps[i] == 0)
            continue;
        const size_t place = place_of(*row, trend->key);
        row->count += place == row->count;
        row->keys[place] = trend->key;
        row->values[place] = trend->latest;
    }
    return true;
}

void bregman_add_trends(const struct trends *trends, const double *gaps,
                        const struct learner *linear, double *scores) {
    for (size_t i = 0; i < trends->count; i++) {
        const uint32_t slot = find_slot(&linear->store, trends->of[i].key);
        for (size_t k = 0; slot != IDLE_SLOT && k < linear->scores; k++)
            scores[k] += gaps[i] * linear->rule->weight(linear, slot, k);
    }
}

void bregman_merge_trends(struct trends *merged, const struct trends *its, double share) {
    if (!merged->sought) {
        *merged = *its;
        return;
    }
    size_t kept = 0;
    for (size_t i = 0; i < merged->count; i++) {
        struct trend trend = merged->of[i];
        const struct trend *other = its->of;
        while (other < its->of + its->count && other->key != trend.key)
            other++;
        if (other == its->of + its->count)
            continue;
        trend.first += share * (other->first - trend.first);
        trend.latest += share * (other->latest - trend.latest);
        merged->of[kept++] = trend;
    }
    merged->count = kept;
}
