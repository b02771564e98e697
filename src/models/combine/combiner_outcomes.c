/* Outcomes coming in, and the forecasts as they are published and scored. */
#include "base/error.h"
#include "base/median.h"
#include "models/combine/combiner.h"

#include <stdlib.h>

static const double LARGEST_GAIN = 1e140; /* its square is summed */

bregman_status bregman_take_outcome(struct combiner *combiner, struct ticket *ticket,
                                    double outcome, bregman_error *error) {
    if (isnan(outcome) || isnan(ticket->published))
        return BREGMAN_OK;
    if (!isnan(ticket->outcome)) {
        combiner->tally.revised += outcome != ticket->outcome;
        combiner->tally.repeated += outcome == ticket->outcome;
        return BREGMAN_OK;
    }
    struct forecast *forecast = ticket->forecast;
    const struct loss *loss = &combiner->levels[ticket->level]->mixer.plan.loss;
    forecast->slope = loss_slope(loss, forecast->value, outcome);
    TRY(bregman_loss_check(loss, error));
    if (fabs(forecast->slope) * (forecast->most - forecast->least) > LARGEST_GAIN)
        return FAIL(error, BREGMAN_BAD_DATA, "the loss is too steep here: scale it down");
    ticket->outcome = forecast->outcome = outcome;
    ticket->unscored = true;
    bregman_note_answer(combiner, ticket);
    return BREGMAN_OK;
}

/* ---- Quantiles that do not cross ---- */

struct sibling {
    double quantile;
    struct ticket *ticket;
};

/* The fresh forecasts of one row's levels are sorted among themselves. Any published earlier must
 * stand, so the fresh ones are then kept between them. */
static void uncross(const struct combiner *combiner, const struct row_key *key) {
    struct sibling siblings[MOST_LEVELS];
    double fresh[MOST_LEVELS];
    size_t count = 0, fresh_count = 0;
    for (struct ticket *ticket = NULL;
         (ticket = bregman_next_sibling(&combiner->tickets, key, ticket));) {
        if (isnan(ticket->published) || count == MOST_LEVELS)
            continue;
        siblings[count++] =
            (struct sibling){combiner->levels[ticket->level]->mixer.plan.loss.quantile, ticket};
        if (ticket->fresh)
            fresh[fresh_count++] = ticket->published;
    }
    qsort(siblings, count, sizeof *siblings, bregman_compare_numbers);
    qsort(fresh, fresh_count, sizeof *fresh, bregman_compare_numbers);
    double floor = -INFINITY, ceiling = INFINITY;
    for (size_t i = 0, next = 0; i < count; i++) {
        struct ticket *ticket = siblings[i].ticket;
        if (ticket->fresh)
            ticket->published = larger(fresh[next++], floor);
        floor = ticket->published;
    }
    for (size_t i = count; i-- > 0;) {
        struct ticket *ticket = siblings[i].ticket;
        ceiling = ticket->published =
            ticket->fresh ? fmin(ticket->published, ceiling) : ticket->published;
        ticket->fresh = false;
    }
}

static bregman_status score(struct combiner *combiner, struct ticket *ticket,
                            bregman_error *error) {
    struct level *level = combiner->levels[ticket->level];
    const struct loss *loss = &level->mixer.plan.loss;
    const double suffered = loss_value(loss, ticket->published, ticket->outcome);
    ticket->unscored = false;
    queue_if_ready(&combiner->tickets, ticket);
    combiner->scored++;
    TRY(bregman_loss_check(loss, error));
    if (!bregman_keep_row(&level->history, ticket->forecast, &combiner->arena))
        return OUT_OF_MEMORY(error);
    combiner->tally.scored++;
    combiner->tally.loss += suffered;
    return BREGMAN_OK;
}

bregman_status bregman_finish_rows(struct combiner *combiner, struct ticket *const *tickets,
                                   size_t count, bregman_error *error) {
    bregman_status status = BREGMAN_OK;
    for (size_t i = 0; i < count; i++) {
        struct ticket *ticket = tickets[i];
        if (ticket && ticket->fresh && combiner->plan.has_quantiles)
            uncross(combiner, &ticket->key);
        const bregman_status scored =
            ticket && ticket->unscored ? score(combiner, ticket, error) : BREGMAN_OK;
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

static bregman_status apply_outcome(struct combiner *combiner, struct ticket *ticket,
                                    bregman_error *error) {
    const double outcome = bregman_known_outcome(combiner, ticket->key.time, ticket->key.series);
    combiner->tally.joined += !isnan(outcome);
    if (outcome == ticket->outcome)
        return BREGMAN_OK; /* such a table usually holds the whole past */
    TRY(bregman_take_outcome(combiner, ticket, outcome, error));
    return bregman_finish_rows(combiner, &ticket, 1, error);
}

bregman_status bregman_apply_outcomes(struct combiner *combiner, bregman_error *error) {
    const struct tickets *tickets = &combiner->tickets;
    const struct row_key *abandoned = &combiner->abandoned;
    if (!isnan(bregman_known_outcome(combiner, abandoned->time, abandoned->series)))
        combiner->tally.outcome_expired = true;
    /* An answer moves tickets between the queues, so they are listed first. */
    struct ticket **list =
        bregman_allocate(&combiner->outcome_arena, tickets->count + 1, sizeof(void *));
    if (!list)
        return OUT_OF_MEMORY(error);
    struct ticket_walk walk = {0};
    for (size_t i = 0; (list[i] = bregman_next_ticket(tickets, &walk));)
        i++;
    for (; *list; list++)
        TRY(apply_outcome(combiner, *list, error));
    return BREGMAN_OK;
}

bool bregman_outcomes_miss(const struct combiner *combiner) {
    const struct tickets *tickets = &combiner->tickets;
    if (combiner->tally.joined > 0)
        return false;
    double latest = -INFINITY;
    for (size_t i = 0; i < combiner->known_outcomes.count; i++) {
        double second = 0;
        memcpy(&second, combiner->known_outcomes.entries[i].key, sizeof second);
        latest = larger(latest, second);
    }
    for (const struct ticket *ticket = tickets->remembered.oldest; ticket; ticket = ticket->newer)
        if (is_pending(ticket) && ticket->key.time[0] <= latest)
            return true;
    return false;
}
