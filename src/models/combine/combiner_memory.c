/* How long a combiner keeps each pending row. It is remembered for some rounds, so that its row is
 * known if it is sent again. If it then lacks its outcome it is overdue, and stays until that
 * comes. */
#include "base/error.h"
#include "models/combine/combiner.h"

static const double MOST_OVERDUE_BYTES = 0x1p30;

void bregman_remember(struct combiner *combiner, struct pending_row *pending) {
    const struct combiner_plan *plan = &combiner->plan;
    bregman_queue_pending(&combiner->pending_rows, pending, &combiner->pending_rows.remembered,
                          combiner->rounds + plan->delay + plan->remember);
}

/* The first repeat is kept for the sake of the others. */
static void stop_waiting(struct combiner *combiner, const struct pending_row *pending) {
    struct pending_row *first = bregman_first_repeat(&combiner->pending_rows, pending);
    if (first && first->waiting_repeats > 0 && --first->waiting_repeats == 0 &&
        first->queue == &combiner->pending_rows.overdue && !lacks_outcome(first))
        bregman_remember(combiner, first);
}

void bregman_note_answer(struct combiner *combiner, struct pending_row *pending) {
    stop_waiting(combiner, pending);
    if (pending->queue == &combiner->pending_rows.overdue)
        bregman_remember(combiner, pending);
}

/* Its origin was mistyped, and it must make way for the row that will really have it. */
static bool is_time_outlier(const struct pending_row *pending, const double now[2]) {
    return is_before(now, pending->key.origin);
}

static void forget(struct combiner *combiner, struct pending_row *pending, const double now[2]) {
    if (!isnan(pending->published) && !is_time_outlier(pending, now) &&
        is_before(combiner->forgotten, pending->key.origin))
        copy_vector(2, combiner->forgotten, pending->key.origin);
    if (lacks_outcome(pending) && !is_time_outlier(pending, now))
        combiner->abandoned = pending->key;
    if (lacks_outcome(pending))
        stop_waiting(combiner, pending);
    bregman_forget_pending(&combiner->pending_rows, pending);
}

static bool has_given_up(const struct combiner *combiner, const struct pending_row *pending) {
    const struct combiner_plan *plan = &combiner->plan;
    return plan->wait > 0 && pending->expiry + plan->wait < combiner->rounds + plan->remember;
}

/* A row without a time can get no outcome once another has come. */
static bool is_needed(const struct combiner *combiner, const struct pending_row *pending) {
    return combiner->plan.timed && (lacks_outcome(pending) || pending->waiting_repeats > 0);
}

void bregman_age_pending(struct combiner *combiner, const double now[2]) {
    struct pending_rows *pending_rows = &combiner->pending_rows;
    struct pending_row *pending = NULL;
    while ((pending = pending_rows->remembered.oldest) && pending->expiry < combiner->rounds) {
        if (is_needed(combiner, pending) && !is_time_outlier(pending, now))
            bregman_queue_pending(pending_rows, pending, &pending_rows->overdue, pending->expiry);
        else
            forget(combiner, pending, now);
    }
    while ((pending = pending_rows->overdue.oldest) && has_given_up(combiner, pending))
        forget(combiner, pending, now);
}

bregman_status bregman_check_overdue(const struct combiner *combiner, bregman_error *error) {
    const struct pending_queue *overdue = &combiner->pending_rows.overdue;
    const size_t each = sizeof(struct pending_row) + forecast_size(combiner->experts);
    if ((double)overdue->count * (double)each <= MOST_OVERDUE_BYTES ||
        has_given_up(combiner, overdue->oldest))
        return BREGMAN_OK;
    return FAIL(error, BREGMAN_BAD_DATA,
                "%zu rows wait for their outcomes, and fill the limit of 1 GiB: send the outcomes "
                "or, if they will never come, give the old rows up with --wait",
                overdue->count);
}
