/* Outcomes coming in, and the forecasts as they are published and scored. */
#include "base/error.h"
#include "base/median.h"
#include "models/combine/combiner.h"

#include <stdlib.h>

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

/* ---- Quantiles that do not cross ---- */

struct sibling {
    double quantile;
    struct pending_row *pending;
};

/* The fresh forecasts of one row's levels are sorted among themselves. Any published earlier must
 * stand, so the fresh ones are then kept between them. */
static void uncross(const struct combiner *combiner, const struct row_key *key) {
    struct sibling siblings[MOST_LEVELS];
    double fresh[MOST_LEVELS];
    size_t count = 0, fresh_count = 0;
    for (struct pending_row *pending = NULL;
         (pending = bregman_next_sibling(&combiner->pending_rows, key, pending));) {
        if (isnan(pending->published) || count == MOST_LEVELS)
            continue;
        siblings[count++] =
            (struct sibling){combiner->levels[pending->level]->mixer.plan.loss.quantile, pending};
        if (pending->fresh)
            fresh[fresh_count++] = pending->published;
    }
    qsort(siblings, count, sizeof *siblings, bregman_compare_numbers);
    qsort(fresh, fresh_count, sizeof *fresh, bregman_compare_numbers);
    double floor = -INFINITY, ceiling = INFINITY;
    for (size_t i = 0, next = 0; i < count; i++) {
        struct pending_row *pending = siblings[i].pending;
        if (pending->fresh)
            pending->published = larger(fresh[next++], floor);
        floor = pending->published;
    }
    for (size_t i = count; i-- > 0;) {
        struct pending_row *pending = siblings[i].pending;
        ceiling = pending->published =
            pending->fresh ? fmin(pending->published, ceiling) : pending->published;
        pending->fresh = false;
    }
}

static bregman_status score(struct combiner *combiner, struct pending_row *pending,
                            bregman_error *error) {
    struct level *level = combiner->levels[pending->level];
    const struct loss *loss = &level->mixer.plan.loss;
    const double suffered = loss_value(loss, pending->published, pending->outcome);
    pending->unscored = false;
    queue_if_ready(&combiner->pending_rows, pending);
    combiner->scored++;
    TRY(bregman_loss_check(loss, error));
    if (!bregman_keep_row(&level->history, pending->forecast, &combiner->arena))
        return OUT_OF_MEMORY(error);
    combiner->tally.scored++;
    combiner->tally.loss += suffered;
    return BREGMAN_OK;
}

bregman_status bregman_finish_rows(struct combiner *combiner, struct pending_row *const *group,
                                   size_t count, bregman_error *error) {
    bregman_status status = BREGMAN_OK;
    for (size_t i = 0; i < count; i++) {
        struct pending_row *pending = group[i];
        if (pending && pending->fresh && combiner->plan.has_quantiles)
            uncross(combiner, &pending->key);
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
