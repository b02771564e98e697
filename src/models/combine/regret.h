/* A combiner's regret against the best fixed mix. It is summed row by row, since the difference of
 * two total losses can be all rounding. */
#ifndef BREGMAN_MODELS_COMBINE_REGRET_H
#define BREGMAN_MODELS_COMBINE_REGRET_H

#include "base/summary.h"
#include "models/combine/combiner.h"

/* Over the rows learned by the end of a round of this run. An infinite round has them all. */
struct regret_so_far {
    double round;
    double regret, rounding; /* and what its sum may have lost */
};

/* Fills in `count` totals, which are zeros but for their rounds. Those rise, and the last is
 * infinite. The forecasts are those before quantiles are sorted, and the mix is the best over all
 * rows at each level. `mix` receives the last level's, and `gap` how much less the best might lose.
 * `rows` is as below.
 */
bregman_status bregman_find_regrets(const struct combiner *combiner, struct packed rows,
                                    struct regret_so_far *totals, size_t count, double *mix,
                                    double *gap, bregman_error *error);

/* A level's history when the levels had so many `rows` each; or now, if that is empty. */
static inline struct history history_at(const struct combiner *combiner, struct packed rows,
                                        size_t level) {
    struct history history = combiner->levels[level]->history;
    if (rows.numbers)
        history.rows =
            level < rows.count ? (size_t)smaller(rows.numbers[level], (double)history.rows) : 0;
    return history;
}

#endif
