#include "models/combine/regret.h"

#include "base/error.h"
#include "models/combine/baselines.h"

#include <float.h>

static const double LOST_IN_SUMS = 1e-12; /* of the sizes of their terms */

/* Ties are those of the mixer's feedback, so that both count the same gains. */
static void add_row(const struct loss *loss, const struct past_row *row, const double *mix,
                    struct regret_so_far *total) {
    const double f = row->forecast, y = row->outcome;
    double size = 0, shift = 0, farthest = 0;
    for (size_t k = 0; k < row->count; k++)
        size = was_counted(row, k) ? larger(size, fabs(row->x[k])) : size;
    const double tie = ROUNDING * size;
    for (size_t k = 0; k < row->count; k++)
        if (was_counted(row, k) && fabs(row->x[k] - f) > tie) {
            shift += mix[seat_at(row, k)] * (row->x[k] - f);
            farthest = larger(farthest, fabs(row->x[k] - f));
        }
    const double slope = loss_slope(loss, f, y),
                 linearized = fabs(f - y) > tie ? -slope * shift : 0;
    const double ours = loss_value(loss, f, y), theirs = loss_value(loss, f + shift, y);
    const double noise = ROUNDING * (fabs(ours) + fabs(theirs)) + fabs(slope) * tie;
    total->regret += fabs(ours - theirs - linearized) <= noise ? linearized : ours - theirs;
    total->rounding += LOST_IN_SUMS * fabs(slope) * farthest;
}

static struct regret_so_far *first_with(const struct past_row *row, struct regret_so_far *totals,
                                        size_t count) {
    while (count > 0) {
        const size_t half = count / 2;
        const bool later = totals[half].round < row->learned;
        totals += later ? half + 1 : 0;
        count = later ? count - half - 1 : half;
    }
    return totals;
}

bregman_status bregman_find_regrets(const struct combiner *combiner, struct packed rows,
                                    struct regret_so_far *totals, size_t count, double *mix,
                                    double *gap, bregman_error *error) {
    *gap = 0;
    for (size_t i = 0; i < combiner->level_count; i++) {
        const struct history history = history_at(combiner, rows, i);
        const struct mixer_plan *plan = &combiner->levels[i]->mixer.plan;
        struct pair best = {0, 0};
        if (history.rows == 0)
            continue;
        TRY(bregman_best_mix(&history, plan, combiner->experts, mix, &best, error));
        *gap += best.second + DBL_EPSILON * fabs(best.first); /* the search sees only totals */
        for (struct past_row row = before_first_row(&history); bregman_next_past_row(&row);)
            add_row(&plan->loss, &row, mix, first_with(&row, totals, count));
        TRY(bregman_loss_check(&plan->loss, error));
    }
    for (size_t i = 1; i < count; i++) {
        totals[i].regret += totals[i - 1].regret;
        totals[i].rounding += totals[i - 1].rounding;
    }
    return BREGMAN_OK;
}
