#include "learners/linear/tiles/ranks.h"

#include "base/median.h"

#include <math.h>
#include <stdlib.h>

enum { FEWEST_IN_A_KNOT = 4 };

static size_t end_of_ties(const double *sorted, size_t count, size_t start) {
    size_t end = start + 1;
    while (end < count && sorted[end] == sorted[start])
        end++;
    return end;
}

/* A knot is the mean of a group of neighbouring values, so the saved model gives away no one row's
 * cell. Equal values stay together, and enough of them make a group of their own. */
void bregman_place_knots(struct ranked_column *column, double *values, size_t count) {
    const size_t usual = count / MOST_KNOTS + 1;
    const size_t size = usual > FEWEST_IN_A_KNOT ? usual : FEWEST_IN_A_KNOT;
    qsort(values, count, sizeof *values, bregman_compare_numbers);
    column->knot_count = 0;
    for (size_t start = 0, end = 0; start < count; start = end) {
        do
            end = end_of_ties(values, count, end);
        while (end < count &&
               (end - start < FEWEST_IN_A_KNOT || count - end < FEWEST_IN_A_KNOT ||
                column->knot_count == MOST_KNOTS - 1 ||
                (end - start < size && end_of_ties(values, count, end) - end < size)));
        double excess = 0;
        for (size_t i = start; i < end; i++)
            excess += values[i] - values[start];
        column->knots[column->knot_count] =
            smaller(values[start] + excess / (double)(end - start), values[end - 1]);
        column->ranks[column->knot_count++] = RANKS * (double)(start + end) / (double)(2 * count);
    }
}

bool bregman_is_sound_column(const struct ranked_column *column) {
    const size_t count = column->knot_count;
    if (count == 1 || count > MOST_KNOTS || column->key_count > MOST_KNOTS ||
        (count == 0 && column->has_curve))
        return false;
    for (size_t k = 0; k < count; k++)
        if (!(fabs(column->knots[k]) < 1e100 && column->ranks[k] >= 0 &&
              column->ranks[k] < RANKS) ||
            (k > 0 && column->knots[k] <= column->knots[k - 1]))
            return false;
    return true;
}

bool bregman_index_columns(struct ranking *ranking, struct arena *arena) {
    size_t keys = 0;
    for (size_t c = 0; c < ranking->count; c++)
        keys += ranking->columns[c].key_count;
    if (!start_key_index(&ranking->index, keys, arena))
        return false;
    for (size_t c = 0; c < ranking->count; c++)
        for (size_t k = 0; k < ranking->columns[c].key_count; k++) {
            const uint64_t key = ranking->columns[c].keys[k];
            *entry_for(ranking->index, key) = (struct key_entry){key, 1 + c * MOST_KNOTS + k};
        }
    return true;
}

static double rank_of(const struct ranked_column *column, double value) {
    if (isnan(value))
        return MISSING_RANK;
    const double *knots = column->knots, *ranks = column->ranks;
    size_t low = 0;
    for (size_t pieces = column->knot_count - 1; pieces > 1; pieces -= pieces / 2)
        low += knots[low + pieces / 2] <= value ? pieces / 2 : 0;
    const double share = (value - knots[low]) / (knots[low + 1] - knots[low]);
    return ranks[low] + smaller(larger(share, 0), 1) * (ranks[low + 1] - ranks[low]);
}

void bregman_rank_row(const struct ranking *ranking, struct keyed_row row, double *ranks) {
    memset(ranks, 0, ranking->count * sizeof *ranks);
    for (size_t i = 0; i < row.count; i++) {
        const size_t number = entry_for(ranking->index, row.keys[i])->number;
        if (number == 0)
            continue;
        const size_t c = (number - 1) / MOST_KNOTS;
        ranks[c] = ranking->columns[c].knot_count > 0
                       ? ranks[c] + row.values[i]
                       : (double)(number - c * MOST_KNOTS) * RANKS / MOST_KNOTS;
    }
    for (size_t c = 0; c < ranking->count; c++)
        if (ranking->columns[c].knot_count > 0)
            ranks[c] = rank_of(&ranking->columns[c], ranks[c]);
}
