/* Outcomes coming in, and the forecasts as they are published and scored. */
#include "base/error.h"
#include "models/combine/combiner.h"

static const double LARGEST_GAIN = 1e140; /* its square is summed */

bregman_status bregman_take_outcome(struct combiner *combiner, struct pending_row *pending,
                                    double outcome, bregman_error *error) {
    if (isnan(outcome) || isnan(pending->published))
        return BREGMAN_OK;
    if (!isnan(pending->outcome)) {
        combiner->tally.revised += outcome != pending->outcome;
        combiner->tally.repeated += outcome == pending->outcome;
        return BREGMAN_OK;
    }
    struct forecast *forecast = pending->forecast;
    const struct loss *loss = &combiner->levels[pending->level]->mixer.plan.loss;
    forecast->slope = loss_slope(loss, forecast->value, outcome);
    TRY(bregman_loss_check(loss, error));
    if (fabs(forecast->slope) * (forecast->most - forecast->least) > LARGEST_GAIN)
        return FAIL(error, BREGMAN_BAD_DATA, "the loss is too steep here: scale it down");
    pending->outcome = forecast->outcome = outcome;
    pending->unscored = true;
    bregman_note_answer(combiner, pending);
    return BREGMAN_OK;
}

static bregman_status score(struct combiner *combiner, struct pending_row *pending,
                            bregman_error *error) {
    struct level *level = combiner->levels[pending->level];
    const struct loss *loss = &level->mixer.plan.loss;
    const double issued = issued_value(combiner, pending);
    const double suffered = loss_value(loss, issued, pending->outcome);
    const double median_loss =
        combiner->plan.compares ? bregman_median_loss(pending, issued, suffered) : NAN;
    pending->unscored = false;
    queue_if_ready(&combiner->pending_rows, pending);
    combiner->scored++;
    TRY(bregman_loss_check(loss, error));
    if (!bregman_keep_row(&level->history, pending->forecast, &combiner->arena))
        return OUT_OF_MEMORY(error);
    combiner->tally.scored++;
    combiner->tally.loss += suffered;
    combiner->tally.median_loss += median_loss;
    return BREGMAN_OK;
}

bregman_status bregman_finish_rows(struct combiner *combiner, struct pending_row *const *group,
                                   size_t count, bregman_error *error) {
    bregman_status status = BREGMAN_OK;
    for (size_t i = 0; i < count; i++) {
        struct pending_row *pending = group[i];
        if (pending && pending->fresh && combiner->plan.has_quantiles)
            bregman_finish_ladder(combiner, &pending->key);
        const bregman_status scored =
            pending && pending->unscored ? score(combiner, pending, error) : BREGMAN_OK;
        status = scored != BREGMAN_OK ? scored : status;
    }
    return status;
}

/* ---- Outcomes from a table of their own ---- */

double bregman_known_outcome(const struct combiner *combiner, const double time[2], size_t series) {
    const double key[] = {time[0], time[1], (double)series};
    const size_t place = bregman_look_up(&combiner->known_outcomes, key, sizeof key);
    return place == BREGMAN_NOWHERE ? NAN : combiner->outcomes[place];
}

bool bregman_know_outcome(struct combiner *combiner, const double time[2], size_t series,
                          double outcome) {
    const double key[] = {time[0], time[1], (double)series};
    if (!bregman_grow(&combiner->outcome_arena, &combiner->outcomes, &combiner->outcome_room,
                      combiner->known_outcomes.count + 1, sizeof(double)))
        return false;
    const size_t place =
        bregman_enter(&combiner->known_outcomes, key, sizeof key, &combiner->outcome_arena);
    if (place != BREGMAN_NOWHERE)
        combiner->outcomes[place] = outcome;
    return place != BREGMAN_NOWHERE;
}

void bregman_forget_outcomes(struct combiner *combiner) {
    bregman_arena_clear(&combiner->outcome_arena);
    combiner->known_outcomes = (struct dictionary){0};
    combiner->outcomes = NULL;
    combiner->outcome_room = 0;
}

static bregman_status apply_outcome(struct combiner *combiner, struct pending_row *pending,
                                    bregman_error *error) {
    const double outcome = bregman_known_outcome(combiner, pending->key.time, pending->key.series);
    if (outcome == pending->outcome)
        return BREGMAN_OK; /* such a table usually holds the whole past */
    TRY(bregman_take_outcome(combiner, pending, outcome, error));
    return bregman_finish_rows(combiner, &pending, 1, error);
}

bregman_status bregman_apply_outcomes(struct combiner *combiner, bregman_error *error) {
    const struct pending_rows *pending_rows = &combiner->pending_rows;
    const struct row_key *abandoned = &combiner->abandoned;
    if (!isnan(bregman_known_outcome(combiner, abandoned->time, abandoned->series)))
        combiner->tally.outcome_expired = true;
    /* An answer moves pending rows between the queues, so they are listed first. */
    struct pending_row **list =
        bregman_allocate(&combiner->outcome_arena, pending_rows->count + 1, sizeof(void *));
    if (!list)
        return OUT_OF_MEMORY(error);
    struct pending_walk walk = {0};
    for (size_t i = 0; (list[i] = bregman_next_pending(pending_rows, &walk));)
        i++;
    for (; *list; list++)
        TRY(apply_outcome(combiner, *list, error));
    return BREGMAN_OK;
}
