/* Outcomes coming in, and the forecasts as they are published and scored. */
#include "base/error.h"
#include "models/combine/combiner.h"

static const double LARGEST_GAIN = 1e140; /* its square is summed */

/* Leaves the forecast as it was, if it fails. */
static bregman_status set_outcome(struct pending_row *pending, double outcome,
                                  bregman_error *error) {
    struct forecast *forecast = pending->forecast;
    const struct loss *loss = &forecast->mixer->plan.loss;
    const double slope = loss_slope(loss, forecast->value, outcome);
    TRY(bregman_loss_check(loss, error));
    if (fabs(slope) * (forecast->most - forecast->least) > LARGEST_GAIN)
        return FAIL(error, BREGMAN_BAD_DATA, "the loss is too steep here: scale it down");
    forecast->slope = slope;
    pending->outcome = forecast->outcome = outcome;
    return BREGMAN_OK;
}

/* Ours, and the median's. */
static struct pair losses_of(const struct combiner *combiner, const struct pending_row *pending) {
    const double issued = issued_value(combiner, pending);
    const double ours = loss_value(&pending->forecast->mixer->plan.loss, issued, pending->outcome);
    return (struct pair){ours, combiner->plan.compares ? bregman_median_loss(pending, issued, ours)
                                                       : NAN};
}

/* ---- Revisions ---- */

/* `kept` is the row's copy in a history, or NULL. */
static bregman_status amend(struct combiner *combiner, struct pending_row *pending,
                            struct kept_row *kept, double outcome, bregman_error *error) {
    struct tally *tally = &combiner->tally;
    const bool is_tallied = kept && !kept->is_loaded;
    if (is_tallied && !bregman_reserve(&combiner->amendments, &combiner->amendment_room,
                                       combiner->amendment_count + 1, sizeof(struct amendment)))
        return OUT_OF_MEMORY(error);
    const struct pair before = losses_of(combiner, pending);
    TRY(set_outcome(pending, outcome, error));
    if (is_tallied) {
        const struct pair after = losses_of(combiner, pending);
        combiner->amendments[combiner->amendment_count++] = (struct amendment){kept, kept->outcome};
        tally->loss = replace_term(&tally->losses, before.first, after.first);
        tally->median_loss = replace_term(&tally->median_losses, before.second, after.second);
    }
    if (kept)
        kept->outcome = outcome;
    tally->revised++;
    return BREGMAN_OK;
}

/* The learners catch up when they are next needed, so that many revisions cost one replay. */
static bregman_status revise(struct combiner *combiner, struct pending_row *pending, double outcome,
                             bregman_error *error) {
    if (isnan(outcome) || outcome == pending->outcome)
        return BREGMAN_OK;
    if (pending->forecast)
        return amend(combiner, pending, pending->forecast->kept, outcome, error);
    const struct journal_entry *entry = bregman_entry_at(combiner, pending->entry);
    if (!entry) {
        combiner->tally.old_outcomes++;
        return BREGMAN_OK;
    }
    struct forecast *forecast = bregman_recall_forecast(combiner, entry);
    if (!forecast)
        return OUT_OF_MEMORY(error);
    struct pending_row recalled;
    bregman_recall_pending(combiner, entry, forecast, &recalled);
    const bregman_status status = amend(combiner, &recalled, entry->kept, outcome, error);
    bregman_free_forecast(&combiner->pending_rows, forecast);
    pending->outcome = recalled.outcome;
    TRY(status);
    struct journal *journal = &combiner->journal;
    if (!journal->is_revised || pending->entry < journal->first_revised)
        journal->first_revised = pending->entry;
    journal->is_revised = true;
    return BREGMAN_OK;
}

void bregman_swap_amendments(struct combiner *combiner, size_t kept, bool backwards) {
    const size_t count = combiner->amendment_count;
    for (size_t i = kept; i < count; i++) {
        struct amendment *amendment = &combiner->amendments[backwards ? count - 1 - (i - kept) : i];
        const double outcome = amendment->row->outcome;
        amendment->row->outcome = amendment->other_outcome;
        amendment->other_outcome = outcome;
    }
}

/* ---- Outcomes ---- */

bregman_status bregman_take_outcome(struct combiner *combiner, struct pending_row *pending,
                                    double outcome, bregman_error *error) {
    if (isnan(outcome) || isnan(pending->published))
        return BREGMAN_OK;
    if (!isnan(pending->outcome)) {
        combiner->tally.repeated++;
        return revise(combiner, pending, outcome, error);
    }
    TRY(set_outcome(pending, outcome, error));
    pending->unscored = true;
    bregman_note_answer(combiner, pending);
    return BREGMAN_OK;
}

static bregman_status score(struct combiner *combiner, struct pending_row *pending,
                            bregman_error *error) {
    struct level *level = combiner->levels[pending->level];
    const struct pair losses = losses_of(combiner, pending);
    pending->unscored = false;
    queue_if_ready(&combiner->pending_rows, pending);
    combiner->scored++;
    TRY(bregman_loss_check(&level->mixer.plan.loss, error));
    if (!bregman_keep_row(&level->history, pending->forecast, &combiner->arena))
        return OUT_OF_MEMORY(error);
    combiner->tally.scored++;
    combiner->tally.loss += losses.first;
    combiner->tally.median_loss += losses.second;
    if (combiner->journal.is_kept) {
        add_term(&combiner->tally.losses, losses.first);
        add_term(&combiner->tally.median_losses, losses.second);
    }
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
    if (!isnan(pending->outcome))
        return pending->brings_outcome ? BREGMAN_OK : revise(combiner, pending, outcome, error);
    TRY(bregman_take_outcome(combiner, pending, outcome, error));
    return bregman_finish_rows(combiner, &pending, 1, error);
}

void bregman_expect_own_outcome(struct combiner *combiner, struct row_key key, bool expects) {
    const struct pending_rows *pending_rows = &combiner->pending_rows;
    for (struct pending_row *pending = NULL;
         (pending = bregman_next_sibling(pending_rows, &key, NULL)) &&
         pending->brings_outcome != expects;
         key.repeat++)
        for (; pending; pending = bregman_next_sibling(pending_rows, &key, pending))
            pending->brings_outcome = expects;
}

/* Those from before every row that is remembered. Nothing is left to tell if they have changed. */
static size_t count_old_outcomes(const struct combiner *combiner, struct pending_row *const *list) {
    double earliest = INFINITY;
    for (; *list; list++)
        earliest = smaller(earliest, (*list)->queue == &combiner->pending_rows.overdue
                                         ? INFINITY
                                         : (*list)->key.time[0]);
    size_t count = 0;
    for (size_t i = 0; isfinite(combiner->forgotten[0]) && i < combiner->known_outcomes.count;
         i++) {
        double time = 0;
        memcpy(&time, combiner->known_outcomes.entries[i].key, sizeof time);
        count += time < earliest;
    }
    return count;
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
    combiner->tally.old_outcomes += count_old_outcomes(combiner, list);
    for (; *list; list++)
        TRY(apply_outcome(combiner, *list, error));
    return BREGMAN_OK;
}
