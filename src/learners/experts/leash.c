#include "learners/experts/leash.h"

static const double ROUNDS_A_LENGTH = 12, ROUNDS_ON_TRIAL = 24;
static const double UNBOUNDED = 1e9; /* an infinite length times a distance of 0 would be NaN */

bool bregman_leash_grow(struct leash *leash, struct mixer *mixer, size_t room) {
    return widen_vector(mixer, &leash->ages, room) &&
           widen_vector(mixer, &leash->last_rounds, room) &&
           widen_vector(mixer, &leash->losses, room) &&
           widen_vector(mixer, &leash->median_losses, room) &&
           widen_vector(mixer, &leash->paces, room);
}

void bregman_leash_row(const struct leash *leash, const double *x, struct forecast *row) {
    const struct mixer *mixer = row->mixer;
    mixer->loops->clip_around(row->experts, x, row->candidates[0], leash->ages, leash->paces,
                              mixer->spare[0]);
    copy_vector(row->experts, row->x + row->experts, mixer->spare[0]);
}

/* One that says what the median does is shown as if it were at the mean distance. */
double bregman_leash_explain(const struct leash *leash, const struct forecast *row, const double *x,
                             double *weights) {
    const double middle = row->candidates[0];
    double passed = 0;
    for (size_t k = 0; k < row->experts; k++) {
        if (isnan(x[k]))
            continue;
        const double pull = x[k] == middle ? smaller(leash->ages[k] * leash->paces[k], 1)
                                           : (leashed_of(row)[k] - middle) / (x[k] - middle);
        passed += (1 - pull) * weights[k];
        weights[k] *= pull;
    }
    return passed;
}

static void set_pace(struct leash *leash, size_t k) {
    const double own = leash->losses[k], median = leash->median_losses[k];
    leash->paces[k] =
        (median > 2 * own ? smaller(median / own - 1, UNBOUNDED) : 1) / ROUNDS_A_LENGTH;
}

static double loss_of(const struct lesson *lesson, double forecast) {
    const double factor = lesson->factor, outcome = lesson->outcome;
    return fabs(forecast - outcome) > lesson->tie
               ? loss_value(lesson->loss, factor * forecast, factor * outcome)
               : 0;
}

void bregman_leash_learn(struct leash *leash, const struct lesson *lesson) {
    const struct forecast *row = lesson->row;
    const double *leashed = leashed_of(row);
    const double youngest = row->mixer->loops->count_round(
        row->experts, leashed, (double)row->round, leash->last_rounds, leash->ages);
    if (youngest > ROUNDS_ON_TRIAL)
        return;
    const double median_loss = loss_of(lesson, row->candidates[0]);
    for (size_t k = 0; k < row->experts; k++)
        if (!isnan(leashed[k]) && leash->ages[k] <= ROUNDS_ON_TRIAL) {
            leash->losses[k] += loss_of(lesson, row->x[k]);
            leash->median_losses[k] += median_loss;
            set_pace(leash, k);
        }
}

void bregman_leash_forget_losses(struct leash *leash, size_t experts) {
    for (size_t k = 0; k < experts; k++) {
        leash->losses[k] = leash->median_losses[k] = 0;
        set_pace(leash, k);
    }
}

void bregman_unleash(struct leash *leash, size_t expert) {
    leash->ages[expert] = UNBOUNDED;
    set_pace(leash, expert);
}

void bregman_leash_archive(struct leash *leash, size_t experts, struct archive *archive) {
    double *vectors[] = {leash->ages, leash->last_rounds, leash->losses, leash->median_losses};
    for (size_t i = 0; i < sizeof vectors / sizeof *vectors; i++)
        bregman_archive_numbers(archive, vectors[i], experts);
    for (size_t k = 0; archive->source && k < experts; k++)
        set_pace(leash, k);
}
