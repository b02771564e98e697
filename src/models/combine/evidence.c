/* A round's gain is the sum over its series, steps and levels, so they may depend on each other in
 * any way. */
#include "models/combine/combiner.h"

double bregman_median_of_row(const struct forecast *row) {
    const struct mixer *mixer = row->mixer;
    return median_in(mixer->loops->middle(row->experts, row->x, mixer->spare[0]));
}

/* A difference that is only rounding could always have one sign, and pass for evidence. */
double bregman_median_loss(const struct pending_row *pending, double issued, double ours) {
    const struct forecast *row = pending->forecast;
    return fabs(pending->median - issued) <= rounding_of(row)
               ? ours
               : loss_value(&row->mixer->plan.loss, pending->median, pending->outcome);
}

static bool widen(struct combiner *combiner, struct duels *duels, size_t count) {
    return bregman_grow(&combiner->learning, &duels->each, &duels->room, count,
                        sizeof *duels->each);
}

bool bregman_make_room_for_evidence(struct combiner *combiner, const struct pending_row *pending) {
    return widen(combiner, &combiner->evidence.by_series, pending->key.series + 1) &&
           widen(combiner, &combiner->evidence.by_step, pending->step + 1);
}

static void add_row(struct duel *duel, double loss, double median_loss) {
    duel->rows++;
    duel->loss += loss;
    duel->median_loss += median_loss;
}

void bregman_weigh_evidence(struct combiner *combiner, void *const *rows, size_t count) {
    struct evidence *evidence = &combiner->evidence;
    for (size_t i = 0; i < count; i++) {
        const struct pending_row *row = rows[i];
        if (row->round > evidence->round) {
            evidence->round = row->round;
            bregman_batch_round(&evidence->test, 1 + evidence->overlap + combiner->plan.delay);
        }
        const double issued = issued_value(combiner, row);
        const double loss = loss_value(&row->forecast->mixer->plan.loss, issued, row->outcome);
        const double median_loss = bregman_median_loss(row, issued, loss);
        add_row(&evidence->by_series.each[row->key.series], loss, median_loss);
        add_row(&evidence->by_step.each[row->step], loss, median_loss);
        batch_gain(&evidence->test, median_loss - loss);
    }
}

static void exchange_duels(struct combiner *combiner, struct duels *duels, size_t most,
                           struct archive *archive) {
    size_t count = duels->room;
    while (count > 0 && duels->each[count - 1].rows == 0)
        count--;
    bregman_archive_count(archive, &count);
    archive->damaged |= count > most || !widen(combiner, duels, count);
    for (struct duel *duel = duels->each; count > 0 && !archive->damaged; count--, duel++) {
        archive_number(archive, &duel->rows);
        archive_number(archive, &duel->loss);
        archive_number(archive, &duel->median_loss);
        archive->damaged |= !(duel->rows >= 0 && duel->rows <= 0x1p53);
    }
}

void bregman_evidence_archive(struct combiner *combiner, struct archive *archive) {
    struct evidence *evidence = &combiner->evidence;
    exchange_duels(combiner, &evidence->by_series, series_count(combiner), archive);
    exchange_duels(combiner, &evidence->by_step, MOST_STEPS, archive);
    bregman_batch_archive(&evidence->test, archive);
    bregman_archive_count(archive, &evidence->round);
    bregman_archive_count(archive, &evidence->overlap);
}
