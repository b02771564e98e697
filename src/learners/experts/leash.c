#include "learners/experts/leash.h"

static const double ROUNDS_A_LENGTH = 12, ROUNDS_ON_TRIAL = 24;
static const double UNBOUNDED = 1e9; /* an infinite length times a distance of 0 would be NaN */

bool bregman_leash_grow(struct leash *leash, struct mixer *mixer, size_t room) {
    return widen_vector(mixer, &leash->ages, room) &&
           widen_vector(mixer, &leash->last_rounds, room) &&
           widen_vector(mixer, &leash->losses, room) &&
           widen_vector(mixer, &leash->median_losses, room) &&
           widen_vector(mixer, &leash->gains, room) && widen_vector(mixer, &leash->squares, room) &&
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
    const double q = leash->median_losses[k] > 0 ? leash->median_losses[k] / leash->losses[k] : 0;
    const double z = leash->squares[k] > 0 ? leash->gains[k] / sqrt(leash->squares[k]) : 0;
    leash->paces[k] = within(larger(q - 1, (z - 1) / 2), 1, UNBOUNDED) / ROUNDS_A_LENGTH;
}

static double loss_of(const struct lesson *lesson, double forecast) {
    const double factor = lesson->factor, outcome = lesson->outcome;
    return fabs(forecast - outcome) > lesson->tie
               ? loss_value(lesson->loss, factor * forecast, factor * outcome)
               : 0;
}

/* The levels of one forecast are far from being separate evidence, so z is divided by their number.
 * Under the squared loss only the sign of a miss counts, so that spikes do not rule. */
static void add_to_records(struct leash *leash, const struct lesson *lesson, double levels) {
    const struct forecast *row = lesson->row;
    const double middle = row->candidates[0], median_loss = loss_of(lesson, middle);
    const struct expert_feedback median = candidate_feedback(lesson, row->x, middle);
    const double slope = fabs(median.miss) <= median.tie ? 0
                         : is_squared(lesson->loss)      ? copysign(lesson->factor, median.miss)
                                                         : median.slope;
    for (size_t k = 0; k < row->experts; k++) {
        if (isnan(leashed_of(row)[k]) || leash->ages[k] > ROUNDS_ON_TRIAL)
            continue;
        const double step = row->x[k] - middle, gain = fabs(step) > median.tie ? -slope * step : 0;
        leash->losses[k] += loss_of(lesson, row->x[k]);
        leash->median_losses[k] += median_loss;
        leash->gains[k] += gain;
        leash->squares[k] += (levels * gain) * (levels * gain);
    }
}

void bregman_leash_learn(struct leash *leash, const struct lesson *lessons, size_t count) {
    double levels = 0, youngest = INFINITY;
    size_t experts = 0;
    for (size_t i = 0; i < count; i++) {
        const struct forecast *row = lessons[i].row;
        const double age = row->mixer->loops->count_round(
            row->experts, leashed_of(row), (double)row->round, leash->last_rounds, leash->ages);
        youngest = smaller(youngest, age);
        levels += i == 0 || row->mixer != lessons[i - 1].row->mixer;
        experts = row->experts > experts ? row->experts : experts;
    }
    if (youngest > ROUNDS_ON_TRIAL)
        return;
    for (size_t i = 0; i < count; i++)
        add_to_records(leash, &lessons[i], levels);
    for (size_t k = 0; k < experts; k++)
        set_pace(leash, k);
}

void bregman_leash_forget_records(struct leash *leash, size_t experts) {
    for (size_t k = 0; k < experts; k++) {
        leash->losses[k] = leash->median_losses[k] = leash->gains[k] = leash->squares[k] = 0;
        set_pace(leash, k);
    }
}

void bregman_unleash(struct leash *leash, size_t expert) {
    leash->ages[expert] = UNBOUNDED;
    set_pace(leash, expert);
}

void bregman_leash_archive(struct leash *leash, size_t experts, struct archive *archive) {
    double *vectors[] = {leash->ages,          leash->last_rounds, leash->losses,
                         leash->median_losses, leash->gains,       leash->squares};
    for (size_t i = 0; i < sizeof vectors / sizeof *vectors; i++)
        bregman_archive_numbers(archive, vectors[i], experts);
    for (size_t k = 0; archive->source && k < experts; k++)
        set_pace(leash, k);
}
