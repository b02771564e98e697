/* How long a combiner keeps each ticket. It is remembered for some rounds, so that its row is known
 * if it is sent again. If it then lacks its outcome it is overdue, and stays until that comes. */
#include "base/error.h"
#include "models/combine/combiner.h"

static const double MOST_OVERDUE_BYTES = 0x1p30;

void bregman_remember(struct combiner *combiner, struct ticket *ticket) {
    const struct combiner_plan *plan = &combiner->plan;
    bregman_queue_ticket(&combiner->tickets, ticket, &combiner->tickets.remembered,
                         combiner->rounds + plan->delay + plan->remember);
}

/* The first repeat is kept for the sake of the others. */
static void stop_waiting(struct combiner *combiner, const struct ticket *ticket) {
    struct ticket *first = bregman_first_repeat(&combiner->tickets, ticket);
    if (first && first->waiting_repeats > 0 && --first->waiting_repeats == 0 &&
        first->queue == &combiner->tickets.overdue && !is_pending(first))
        bregman_remember(combiner, first);
}

void bregman_note_answer(struct combiner *combiner, struct ticket *ticket) {
    stop_waiting(combiner, ticket);
    if (ticket->queue == &combiner->tickets.overdue)
        bregman_remember(combiner, ticket);
}

/* Its origin was mistyped, and it must make way for the row that will really have it. */
static bool is_stray(const struct ticket *ticket, const double now[2]) {
    return is_before(now, ticket->key.origin);
}

static void forget(struct combiner *combiner, struct ticket *ticket, const double now[2]) {
    if (!isnan(ticket->published) && !is_stray(ticket, now) &&
        is_before(combiner->forgotten, ticket->key.origin))
        copy_vector(2, combiner->forgotten, ticket->key.origin);
    if (is_pending(ticket) && !is_stray(ticket, now))
        combiner->abandoned = ticket->key;
    if (is_pending(ticket))
        stop_waiting(combiner, ticket);
    bregman_forget_ticket(&combiner->tickets, ticket);
}

static bool has_given_up(const struct combiner *combiner, const struct ticket *ticket) {
    const struct combiner_plan *plan = &combiner->plan;
    return plan->wait > 0 && ticket->expiry + plan->wait < combiner->rounds + plan->remember;
}

/* A row without a time can get no outcome once another has come. */
static bool is_needed(const struct combiner *combiner, const struct ticket *ticket) {
    return combiner->plan.timed && (is_pending(ticket) || ticket->waiting_repeats > 0);
}

void bregman_age_tickets(struct combiner *combiner, const double now[2]) {
    struct tickets *tickets = &combiner->tickets;
    struct ticket *ticket = NULL;
    while ((ticket = tickets->remembered.oldest) && ticket->expiry < combiner->rounds) {
        if (is_needed(combiner, ticket) && !is_stray(ticket, now))
            bregman_queue_ticket(tickets, ticket, &tickets->overdue, ticket->expiry);
        else
            forget(combiner, ticket, now);
    }
    while ((ticket = tickets->overdue.oldest) && has_given_up(combiner, ticket))
        forget(combiner, ticket, now);
}

bregman_status bregman_check_overdue(const struct combiner *combiner, bregman_error *error) {
    const struct ticket_queue *overdue = &combiner->tickets.overdue;
    const size_t each =
        sizeof(struct ticket) + sizeof(struct forecast) + combiner->experts * sizeof(double);
    if ((double)overdue->count * (double)each <= MOST_OVERDUE_BYTES ||
        has_given_up(combiner, overdue->oldest))
        return BREGMAN_OK;
    return FAIL(error, BREGMAN_BAD_DATA,
                "%zu rows wait for their outcomes, and fill the limit of 1 GiB: send the outcomes "
                "or, if they will never come, give the old rows up with --wait",
                overdue->count);
}
