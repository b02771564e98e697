/* A faster way through rows that need not be kept: they have no times, each is a round with all its
 * experts and its outcome, and nothing else is waiting. The results are the same to the bit. */
#include "base/error.h"
#include "models/combine/combiner.h"

enum { ROWS_AT_A_TIME = 128 }; /* few enough to stay in the cache until they are kept */

static bool can_stream(const struct combiner *combiner, const struct combiner_row *row) {
    const struct combiner_plan *plan = &combiner->plan;
    bool can = plan->mixer.rule->stream && plan->block == 1 && plan->delay == 0 &&
               !has_intervals(plan) && !combiner->pending_rows.remembered.oldest &&
               strcmp(plan->mixer.loss.kind->name, "squared") == 0 && combiner->level_count == 1 &&
               row->count == combiner->experts &&
               combiner->levels[0]->mixer.tried_count == row->count;
    for (size_t i = 0; can && i < row->count; i++)
        can = seat_of(combiner, row->names[i]) == i + 1;
    return can;
}

bregman_status bregman_stream_rows(struct combiner *combiner, const struct combiner_row *first,
                                   size_t rows, const double *outcomes, double *combined,
                                   size_t *played, bregman_error *error) {
    *played = 0;
    if (rows == 0 || !can_stream(combiner, first))
        return BREGMAN_OK;
    struct level *level = combiner->levels[0];
    const size_t experts = combiner->experts;
    double forecasts[ROWS_AT_A_TIME];
    rows = rows < ROWS_AT_A_TIME ? rows : ROWS_AT_A_TIME;
    if (!bregman_history_room(&level->history, experts, &rows, &combiner->arena))
        return OUT_OF_MEMORY(error);
    TRY(bregman_learn_before(combiner, combiner->rounds + 1, error));
    const size_t count =
        combiner->plan.mixer.rule->stream(&level->mixer, rows, first->values, outcomes, forecasts);
    for (size_t t = 0; t < count; t++)
        combiner->tally.loss += (forecasts[t] - outcomes[t]) * (forecasts[t] - outcomes[t]);
    bregman_keep_rows(&level->history, count, experts, first->values, outcomes, forecasts,
                      combiner->tally.rounds + 1);
    if (combined)
        copy_vector(count, combined, forecasts);
    size_t *counts[] = {&combiner->serial, &combiner->times,        &combiner->rounds,
                        &combiner->scored, &combiner->tally.rounds, &combiner->tally.scored,
                        &combiner->updates};
    for (size_t i = 0; i < sizeof counts / sizeof *counts; i++)
        *counts[i] += count;
    if (count > 0) {
        combiner->learned_round = combiner->rounds;
        combiner->now.second = (double)combiner->serial - 1;
    }
    *played = count;
    return BREGMAN_OK;
}
