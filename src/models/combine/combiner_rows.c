/* A row's way in: is it new, sent again, or an outcome for one that is waiting? */
#include "base/error.h"
#include "base/fingerprint.h"
#include "models/combine/combiner.h"

static const double LEAST_PROBABILITY = 1e-6;

/* ---- The experts' forecasts ---- */

/* An expert gets its seat when it is first present, so that an empty column changes nothing. The
 * row's values are left in combiner->seated. */
static bool seat_values(struct combiner *combiner, const struct row *row) {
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

static size_t place_of(struct combiner *combiner, const struct row *row) {
    const size_t block = combiner->plan.block;
    const double slot = block == 0 ? row->time.clock : (double)((combiner->times - 1) % block);
    return bregman_enter_place(combiner, row->series, slot);
}

static void report_weights(const struct combiner *combiner, const double *by_seat,
                           double *by_name) {
    for (size_t name = 0; name < combiner->names.count; name++)
        by_name[name] = combiner->seats[name] > 0 ? by_seat[combiner->seats[name] - 1] : 0;
}

/* Gives the ticket a forecast from the seated values, in place of any that it has. */
static bregman_status issue(struct combiner *combiner, const struct row *row, struct ticket *ticket,
                            double *weights, bregman_error *error) {
    struct mixer *mixer = &combiner->levels[ticket->level]->mixer;
    const bool placed = combiner->plan.has_series || combiner->plan.block != 1;
    struct forecast *forecast = bregman_new_forecast(&combiner->tickets, combiner->experts);
    if (!forecast)
        return OUT_OF_MEMORY(error);
    const struct row_stats stats = mixer->loops->row_stats(combiner->experts, combiner->seated);
    copy_vector(combiner->experts, forecast->x, combiner->seated);
    forecast->serial = ticket->serial;
    forecast->series = row->series;
    forecast->least = stats.least;
    forecast->most = stats.most;
    forecast->place = ticket->forecast ? ticket->forecast->place
                      : placed         ? place_of(combiner, row)
                                       : BREGMAN_NOWHERE;
    if ((placed && forecast->place == BREGMAN_NOWHERE) ||
        !bregman_mixer_forecast(mixer, forecast, weights ? combiner->seated : NULL)) {
        bregman_free_forecast(&combiner->tickets, forecast);
        return OUT_OF_MEMORY(error);
    }
    if (weights)
        report_weights(combiner, combiner->seated, weights);
    bregman_free_forecast(&combiner->tickets, ticket->forecast);
    ticket->forecast = forecast;
    ticket->published = forecast->value;
    ticket->fresh = true;
    combiner->tally.wild += forecast->wild;
    return BREGMAN_OK;
}

/* ---- Telling rows apart ---- */

enum { REPEATS_COMPARED = 32 };

/* Repeats of a key match in order, from the start of each file. Within a file, a row that only adds
 * its outcome to an earlier one is that row. Leaves the row's own key in `key`. */
static struct ticket *match(struct combiner *combiner, struct row_key *key, size_t level,
                            uint64_t print, bool has_outcome) {
    const struct tickets *tickets = &combiner->tickets;
    struct ticket *first = bregman_ticket_for(tickets, key, level);
    if (!first)
        return NULL;
    if (first->file != combiner->file) {
        first->file = combiner->file;
        first->claimed = first->answered = 0;
    }
    for (; has_outcome && first->answered < first->claimed; first->answered++) {
        key->repeat = first->answered;
        struct ticket *earlier = bregman_ticket_for(tickets, key, level);
        if (!earlier || !is_pending(earlier))
            continue;
        if (print == 0 || print == earlier->fingerprint)
            return earlier;
        break;
    }
    key->repeat = first->claimed++;
    return bregman_ticket_for(tickets, key, level);
}

/* An outcome has come without the forecasts of its ticket. If it has those of another repeat, the
 * order has changed. The first few are enough to show that. */
static bregman_status check_order(struct combiner *combiner, const struct ticket *ticket,
                                  uint64_t print, bregman_error *error) {
    struct row_key key = ticket->key;
    for (key.repeat = 0; key.repeat < REPEATS_COMPARED; key.repeat++) {
        const struct ticket *other = bregman_ticket_for(&combiner->tickets, &key, ticket->level);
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

/* Whether a new forecast for the ticket would know only what its round may. */
static bool is_still_ahead(const struct combiner *combiner, const struct ticket *ticket) {
    if (combiner->plan.has_origins)
        return ticket->round == combiner->rounds;
    return combiner->learned_round == 0 ||
           combiner->learned_round + combiner->plan.delay < ticket->round;
}

/* A row that still has no outcome may be forecast again: from new values, or with what has been
 * learned since. With its outcome it brings nothing else, as it must be judged as it was issued. */
static bregman_status revisit(struct combiner *combiner, const struct row *row,
                              struct ticket *ticket, uint64_t print, double *weights,
                              bregman_error *error) {
    if (!is_pending(ticket) || !isnan(row->outcome) || print == 0)
        return BREGMAN_OK;
    const bool ahead = is_still_ahead(combiner, ticket);
    if (!ahead && print == ticket->fingerprint)
        return BREGMAN_OK;
    if (ahead)
        TRY(bregman_learn_before(combiner, ticket->round, error));
    TRY(issue(combiner, row, ticket, weights, error));
    ticket->fingerprint = print;
    combiner->tally.late += !ahead;
    return BREGMAN_OK;
}

static void file_ticket(struct combiner *combiner, struct ticket *ticket) {
    struct tickets *tickets = &combiner->tickets;
    ticket->file = combiner->file;
    ticket->claimed = 1;
    bregman_list_ticket(tickets, ticket);
    if (combiner->plan.has_origins)
        bregman_heap_push(&tickets->ahead, ticket);
    else
        bregman_remember(combiner, ticket);
}

static bregman_status first_forecast(struct combiner *combiner, const struct row *row,
                                     struct ticket *ticket, double *weights, bregman_error *error) {
    ticket->round = combiner->rounds;
    TRY(issue(combiner, row, ticket, weights, error));
    bregman_begin_wait(&combiner->tickets, ticket);
    combiner->tally.late += combiner->plan.timed &&
                            compare_moments(&row->origin, &combiner->now) < 0 &&
                            (combiner->plan.block > 0 || row->origin.day < combiner->now.day);
    return BREGMAN_OK;
}

static bregman_status new_ticket(struct combiner *combiner, const struct row_key *key, size_t level,
                                 struct ticket **ticket, bregman_error *error) {
    *ticket = bregman_new_ticket(&combiner->tickets, &combiner->arena);
    if (!*ticket)
        return OUT_OF_MEMORY(error);
    (*ticket)->key = *key;
    (*ticket)->level = level;
    (*ticket)->serial = combiner->serial++;
    return BREGMAN_OK;
}

/* A row without experts opens no round. It has a ticket only so that its repeats keep their order,
 * and may be filled in later. */
static bregman_status take_timed_row(struct combiner *combiner, const struct row *row, size_t level,
                                     struct ticket **ticket, double *weights,
                                     bregman_error *error) {
    struct row_key key = {{row->origin.second, row->origin.fraction},
                          {row->time.second, row->time.fraction},
                          row->series,
                          0};
    const uint64_t print = fingerprint_of(combiner->experts, combiner->seated);
    const double due[] = {bregman_when_over(&row->time, &row->origin), row->time.fraction};
    *ticket = match(combiner, &key, level, print, !isnan(row->outcome));
    if (*ticket && is_pending(*ticket) && !isnan(row->outcome) && print != (*ticket)->fingerprint)
        TRY(check_order(combiner, *ticket, print, error));
    if (*ticket && !isnan((*ticket)->published))
        return revisit(combiner, row, *ticket, print, weights, error);
    if (!*ticket && !is_before(combiner->forgotten, key.origin)) {
        combiner->tally.too_old++;
        return BREGMAN_OK;
    }
    if (print != 0) {
        TRY(bregman_advance(combiner, &row->origin, combiner->plan.has_origins ? due : NULL,
                            error));
        *ticket = *ticket ? bregman_ticket_for(&combiner->tickets, &key, level)
                          : NULL; /* it may have expired */
    }
    if (!*ticket) {
        TRY(new_ticket(combiner, &key, level, ticket, error));
        copy_vector(2, (*ticket)->due, due);
        file_ticket(combiner, *ticket);
    }
    (*ticket)->fingerprint = print;
    if (print != 0)
        return first_forecast(combiner, row, *ticket, weights, error);
    bregman_skip_origin(combiner, &row->origin);
    combiner->tally.blank++;
    *ticket = NULL;
    return BREGMAN_OK;
}

/* Such a row is never sent again, so it is listed only if its outcome is still to come. */
static bregman_status take_untimed_row(struct combiner *combiner, const struct row *row,
                                       size_t level, struct ticket **ticket, double *weights,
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
    TRY(new_ticket(combiner, &(struct row_key){.time = {serial, 0}}, level, ticket, error));
    bregman_status status = first_forecast(combiner, row, *ticket, weights, error);
    if (status == BREGMAN_OK)
        status = bregman_take_outcome(combiner, *ticket, row->outcome, error);
    if (status != BREGMAN_OK) {
        bregman_release_ticket(&combiner->tickets, *ticket);
        *ticket = NULL;
    } else if (isnan(row->outcome)) {
        file_ticket(combiner, *ticket);
    }
    return status;
}

bregman_status bregman_take_row(struct combiner *combiner, const struct row *row,
                                struct ticket **ticket, double *weights, bregman_error *error) {
    *ticket = NULL;
    const size_t level = bregman_enter_level(combiner, row->quantile);
    if (level == BREGMAN_NOWHERE || !seat_values(combiner, row))
        return OUT_OF_MEMORY(error);
    if (!combiner->plan.timed)
        return take_untimed_row(combiner, row, level, ticket, weights, error);
    TRY(take_timed_row(combiner, row, level, ticket, weights, error));
    return *ticket ? bregman_take_outcome(combiner, *ticket, row->outcome, error) : BREGMAN_OK;
}
