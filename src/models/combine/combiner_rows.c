/* A row's way in: is it new, sent again, or an outcome for one that is waiting? */
#include "base/error.h"
#include "base/fingerprint.h"
#include "models/combine/combiner.h"

static const double LEAST_PROBABILITY = 1e-6;

/* ---- The experts' forecasts ---- */

/* An expert gets its seat when it is first present, so that an empty column changes nothing. The
 * row's values are left in combiner->seated. */
static bool seat_values(struct combiner *combiner, const struct combiner_row *row) {
    if (!bregman_grow(&combiner->arena, &combiner->seats, &combiner->seat_room,
                      combiner->names.count, sizeof(size_t)) ||
        !bregman_grow(&combiner->arena, &combiner->seated, &combiner->seated_room,
                      combiner->names.count + 1, sizeof(double)))
        return false;
    double *x = combiner->seated;
    for (size_t k = 0; k < combiner->experts; k++)
        x[k] = NAN;
    for (size_t i = 0; i < row->count; i++) {
        size_t *seat = &combiner->seats[row->names[i]];
        if (!(fabs(row->values[i]) <= LARGEST_VALUE)) {
            combiner->tally.wild += !isnan(row->values[i]);
            continue;
        }
        if (*seat == 0)
            *seat = ++combiner->experts;
        x[*seat - 1] = row->values[i];
    }
    if (combiner->plan.probabilities)
        for (size_t k = 0; k < combiner->experts; k++)
            x[k] = isnan(x[k]) ? NAN : fmin(fmax(x[k], LEAST_PROBABILITY), 1 - LEAST_PROBABILITY);
    return true;
}

static size_t place_of(struct combiner *combiner, const struct combiner_row *row) {
    const size_t block = combiner->plan.block;
    const double slot = block == 0 ? row->time.clock : (double)((combiner->times - 1) % block);
    return bregman_enter_place(combiner, row->series, slot);
}

static void report_weights(const struct combiner *combiner, const double *by_seat,
                           double *by_name) {
    for (size_t name = 0; name < combiner->names.count; name++)
        by_name[name] = combiner->seats[name] > 0 ? by_seat[combiner->seats[name] - 1] : 0;
}

/* Gives the pending row a forecast from the seated values, in place of any that it has. */
static bregman_status issue(struct combiner *combiner, const struct combiner_row *row,
                            struct pending_row *pending, double *weights, bregman_error *error) {
    struct mixer *mixer = &combiner->levels[pending->level]->mixer;
    const bool placed = combiner->plan.has_series || combiner->plan.block != 1;
    struct forecast *forecast = bregman_new_forecast(&combiner->pending_rows, combiner->experts);
    if (!forecast)
        return OUT_OF_MEMORY(error);
    const struct row_stats stats = mixer->loops->row_stats(combiner->experts, combiner->seated);
    copy_vector(combiner->experts, forecast->x, combiner->seated);
    forecast->serial = pending->serial;
    forecast->round = pending->round;
    forecast->issued_at = combiner->updates;
    forecast->series = row->series;
    forecast->least = stats.least;
    forecast->most = stats.most;
    forecast->place = pending->forecast ? pending->forecast->place
                      : placed          ? place_of(combiner, row)
                                        : BREGMAN_NOWHERE;
    if ((placed && forecast->place == BREGMAN_NOWHERE) ||
        !bregman_mixer_forecast(mixer, forecast, weights ? combiner->seated : NULL)) {
        bregman_free_forecast(&combiner->pending_rows, forecast);
        return OUT_OF_MEMORY(error);
    }
    if (weights)
        report_weights(combiner, combiner->seated, weights);
    bregman_free_forecast(&combiner->pending_rows, pending->forecast);
    pending->forecast = forecast;
    pending->published = forecast->value;
    pending->fresh = true;
    pending->lower = pending->upper = NAN;
    if (combiner->plan.compares)
        pending->median = mixer->plan.rule == &bregman_mix_by_default && forecast->wild == 0
                              ? forecast->candidates[0]
                              : bregman_median_of_row(forecast);
    if (combiner->plan.coverage > 0)
        bregman_issue_interval(combiner, pending);
    combiner->tally.wild += forecast->wild;
    return BREGMAN_OK;
}

/* ---- Telling rows apart ---- */

enum { REPEATS_COMPARED = 32 };

/* Repeats of a key match in order, from the start of each file. Within a file, a row that only adds
 * its outcome to an earlier one is that row. Leaves the row's own key in `key`. */
static struct pending_row *match(struct combiner *combiner, struct row_key *key, size_t level,
                                 uint64_t print, bool has_outcome) {
    const struct pending_rows *pending_rows = &combiner->pending_rows;
    struct pending_row *first = bregman_pending_for(pending_rows, key, level);
    if (!first)
        return NULL;
    if (first->file != combiner->file) {
        first->file = combiner->file;
        first->claimed = first->answered = 0;
    }
    for (; has_outcome && first->answered < first->claimed; first->answered++) {
        key->repeat = first->answered;
        struct pending_row *earlier = bregman_pending_for(pending_rows, key, level);
        if (!earlier || !lacks_outcome(earlier))
            continue;
        if (print == 0 || print == earlier->fingerprint)
            return earlier;
        break;
    }
    key->repeat = first->claimed++;
    return bregman_pending_for(pending_rows, key, level);
}

/* An outcome has come without the forecasts of its pending row. If it has those of another repeat,
 * the order has changed. The first few are enough to show that. */
static bregman_status check_order(struct combiner *combiner, const struct pending_row *pending,
                                  uint64_t print, bregman_error *error) {
    struct row_key key = pending->key;
    for (key.repeat = 0; key.repeat < REPEATS_COMPARED; key.repeat++) {
        const struct pending_row *other =
            bregman_pending_for(&combiner->pending_rows, &key, pending->level);
        if (!other)
            break;
        if (print != 0 && print == other->fingerprint)
            return FAIL(error, BREGMAN_BAD_DATA,
                        "the rows of this time were sent before in another order, so this outcome "
                        "would go to the wrong one: keep them all, in their order, or start afresh "
                        "and tell them apart with --series");
    }
    combiner->tally.by_order += key.repeat > 1;
    return BREGMAN_OK;
}

/* Whether a new forecast for the pending row would know only what its round may. */
static bool is_still_ahead(const struct combiner *combiner, const struct pending_row *pending) {
    if (combiner->plan.has_origins)
        return pending->round == combiner->rounds;
    return combiner->learned_round == 0 ||
           combiner->learned_round + combiner->plan.delay < pending->round;
}

/* A row that still has no outcome may be forecast again: from new values, or with what has been
 * learned since. With its outcome it brings nothing else, as it must be judged as it was issued. */
static bregman_status revisit(struct combiner *combiner, const struct combiner_row *row,
                              struct pending_row *pending, uint64_t print, double *weights,
                              bregman_error *error) {
    if (!lacks_outcome(pending) || !isnan(row->outcome) || print == 0)
        return BREGMAN_OK;
    const bool ahead = is_still_ahead(combiner, pending);
    if (!ahead && print == pending->fingerprint)
        return BREGMAN_OK;
    if (ahead)
        TRY(bregman_learn_before(combiner, pending->round, error));
    TRY(issue(combiner, row, pending, weights, error));
    pending->fingerprint = print;
    combiner->tally.late += !ahead;
    return BREGMAN_OK;
}

static void file_pending(struct combiner *combiner, struct pending_row *pending) {
    struct pending_rows *pending_rows = &combiner->pending_rows;
    pending->file = combiner->file;
    pending->claimed = 1;
    bregman_list_pending(pending_rows, pending);
    if (combiner->plan.has_origins)
        bregman_heap_push(&pending_rows->ahead, pending);
    else
        bregman_remember(combiner, pending);
}

static bregman_status first_forecast(struct combiner *combiner, const struct combiner_row *row,
                                     struct pending_row *pending, double *weights,
                                     bregman_error *error) {
    const bool is_late = combiner->plan.timed &&
                         compare_moments(&row->origin, &combiner->now) < 0 &&
                         (combiner->plan.block > 0 || row->origin.day < combiner->now.day);
    if (!is_late) /* late rows may alternate with revised ones, and each would cost a replay */
        TRY(learn_revisions(combiner, error));
    pending->round = combiner->rounds;
    if (!bregman_find_step(combiner, row, pending) || !make_room_to_judge(combiner, pending))
        return OUT_OF_MEMORY(error);
    TRY(issue(combiner, row, pending, weights, error));
    bregman_begin_wait(&combiner->pending_rows, pending);
    combiner->tally.late += is_late;
    return BREGMAN_OK;
}

static bregman_status new_pending(struct combiner *combiner, const struct row_key *key,
                                  size_t level, struct pending_row **pending,
                                  bregman_error *error) {
    *pending = bregman_new_pending(&combiner->pending_rows, &combiner->arena);
    if (!*pending)
        return OUT_OF_MEMORY(error);
    (*pending)->key = *key;
    (*pending)->level = level;
    (*pending)->serial = combiner->serial++;
    return BREGMAN_OK;
}

/* A row without experts opens no round. It is kept only so that its repeats keep their order,
 * and may be filled in later. */
static bregman_status take_timed_row(struct combiner *combiner, const struct combiner_row *row,
                                     size_t level, struct pending_row **pending, double *weights,
                                     bregman_error *error) {
    struct row_key key = {{row->origin.second, row->origin.fraction},
                          {row->time.second, row->time.fraction},
                          row->series,
                          0};
    const uint64_t print = fingerprint_of(combiner->experts, combiner->seated);
    const double due[] = {bregman_when_over(&row->time, &row->origin), row->time.fraction};
    *pending = match(combiner, &key, level, print, !isnan(row->outcome));
    if (*pending && !isnan((*pending)->published) && !isnan(row->outcome) &&
        row->outcome != (*pending)->outcome && print != (*pending)->fingerprint)
        TRY(check_order(combiner, *pending, print, error));
    if (*pending && !isnan((*pending)->published))
        return revisit(combiner, row, *pending, print, weights, error);
    if (!*pending && !is_before(combiner->forgotten, key.origin)) {
        combiner->tally.too_old++;
        combiner->tally.old_outcomes += !isnan(row->outcome) && combiner->known_outcomes.count == 0;
        return BREGMAN_OK;
    }
    if (print != 0) {
        if (combiner->plan.has_origins)
            bregman_note_periods(combiner, row);
        TRY(bregman_advance(combiner, &row->origin, combiner->plan.has_origins ? due : NULL,
                            error));
        *pending = *pending ? bregman_pending_for(&combiner->pending_rows, &key, level)
                            : NULL; /* it may have expired */
    }
    if (!*pending) {
        TRY(new_pending(combiner, &key, level, pending, error));
        copy_vector(2, (*pending)->due, due);
        file_pending(combiner, *pending);
    }
    (*pending)->fingerprint = print;
    if (print != 0)
        return first_forecast(combiner, row, *pending, weights, error);
    bregman_skip_origin(combiner, &row->origin);
    combiner->tally.blank++;
    *pending = NULL;
    return BREGMAN_OK;
}

/* Such a row is never sent again, so it is listed only if its outcome is still to come. */
static bregman_status take_untimed_row(struct combiner *combiner, const struct combiner_row *row,
                                       size_t level, struct pending_row **pending, double *weights,
                                       bregman_error *error) {
    size_t present = 0;
    while (present < combiner->experts && isnan(combiner->seated[present]))
        present++;
    if (present == combiner->experts) {
        bregman_skip_origin(combiner, &(struct moment){.second = (double)combiner->serial++});
        combiner->tally.blank++;
        return BREGMAN_OK;
    }
    const double serial = (double)combiner->serial;
    TRY(bregman_advance(combiner, &(struct moment){.second = serial}, NULL, error));
    TRY(new_pending(combiner, &(struct row_key){.time = {serial, 0}}, level, pending, error));
    bregman_status status = first_forecast(combiner, row, *pending, weights, error);
    if (status == BREGMAN_OK)
        status = bregman_take_outcome(combiner, *pending, row->outcome, error);
    if (status != BREGMAN_OK) {
        bregman_release_pending(&combiner->pending_rows, *pending);
        *pending = NULL;
    } else if (isnan(row->outcome)) {
        file_pending(combiner, *pending);
    }
    return status;
}

bregman_status bregman_take_row(struct combiner *combiner, const struct combiner_row *row,
                                struct pending_row **pending, double *weights,
                                bregman_error *error) {
    *pending = NULL;
    const size_t level = bregman_enter_level(combiner, row->quantile);
    if (level == BREGMAN_NOWHERE || !seat_values(combiner, row))
        return OUT_OF_MEMORY(error);
    if (!combiner->plan.timed)
        return take_untimed_row(combiner, row, level, pending, weights, error);
    TRY(take_timed_row(combiner, row, level, pending, weights, error));
    return *pending ? bregman_take_outcome(combiner, *pending, row->outcome, error) : BREGMAN_OK;
}
