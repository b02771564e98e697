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

static double standard_errors(double gains, double squares) {
    return squares > 0 ? gains / sqrt(squares) : 0;
}

static void set_paces(struct leash *leash, size_t experts) {
    double least_z = 0;
    for (size_t j = 0; j < CANDIDATES; j++)
        least_z = larger(least_z,
                         standard_errors(leash->candidate_gains[j], leash->candidate_squares[j]));
    for (size_t k = 0; k < experts; k++) {
        const double q =
            leash->median_losses[k] > 0 ? leash->median_losses[k] / leash->losses[k] : 0;
        const double z = larger(least_z, standard_errors(leash->gains[k], leash->squares[k]));
        leash->paces[k] = within(larger(q - 1, (z - 1) / 2), 1, UNBOUNDED) / ROUNDS_A_LENGTH;
    }
}

static double loss_of(const struct lesson *lesson, double forecast) {
    const double factor = lesson->factor, outcome = lesson->outcome;
    return fabs(forecast - outcome) > lesson->tie
               ? loss_value(lesson->loss, factor * forecast, factor * outcome)
               : 0;
}

/* The levels of one forecast are far from being separate evidence, so z is divided by their number.
 */
static void add_step(const struct expert_feedback *median, double towards, double levels,
                     double *gains, double *squares) {
    const double step = towards - median->forecast;
    const double gain = fabs(step) > median->tie ? -median->slope * step : 0;
    *gains += gain;
    *squares += (levels * gain) * (levels * gain);
}

static void add_to_records(struct leash *leash, const struct lesson *lesson, double levels) {
    const struct forecast *row = lesson->row;
    const double median_loss = loss_of(lesson, row->candidates[0]);
    struct expert_feedback median = candidate_feedback(lesson, row->x, row->candidates[0]);
    if (fabs(median.miss) <= median.tie)
        median.slope = 0;
    else if (is_squared(lesson->loss)) /* only the sign counts, so that spikes do not rule */
        median.slope = copysign(lesson->factor, median.miss);
    for (size_t j = 0; j < CANDIDATES; j++)
        add_step(&median, row->candidates[j], levels, &leash->candidate_gains[j],
                 &leash->candidate_squares[j]);
    for (size_t k = 0; k < row->experts; k++)
        if (!isnan(leashed_of(row)[k]) && leash->ages[k] <= ROUNDS_ON_TRIAL) {
            leash->losses[k] += loss_of(lesson, row->x[k]);
            leash->median_losses[k] += median_loss;
            add_step(&median, row->x[k], levels, &leash->gains[k], &leash->squares[k]);
        }
}

void bregman_leash_learn(struct leash *leash, const struct lesson *lessons, size_t count) {
    double levels = 0, youngest = INFINITY;
    for (size_t i = 0; i < count; i++) {
        const struct forecast *row = lessons[i].row;
        const double age = row->mixer->loops->count_round(
            row->experts, leashed_of(row), (double)row->round, leash->last_rounds, leash->ages);
        youngest = smaller(youngest, age);
        levels += i == 0 || row->mixer != lessons[i - 1].row->mixer;
    }
    if (youngest > ROUNDS_ON_TRIAL)
        return;
    for (size_t i = 0; i < count; i++)
        add_to_records(leash, &lessons[i], levels);
    set_paces(leash, lessons->row->mixer->lead->experts);
}

void bregman_leash_forget_records(struct leash *leash, size_t experts) {
    for (size_t k = 0; k < experts; k++)
        leash->losses[k] = leash->median_losses[k] = leash->gains[k] = leash->squares[k] = 0;
    set_paces(leash, experts);
}

void bregman_unleash(struct leash *leash, size_t expert) {
    leash->ages[expert] = UNBOUNDED;
    leash->paces[expert] = 1 / ROUNDS_A_LENGTH;
}

void bregman_leash_archive(struct leash *leash, size_t experts, struct archive *archive) {
    double *vectors[] = {leash->ages,          leash->last_rounds, leash->losses,
                         leash->median_losses, leash->gains,       leash->squares};
    for (size_t i = 0; i < sizeof vectors / sizeof *vectors; i++)
        bregman_archive_numbers(archive, vectors[i], experts);
    bregman_archive_numbers(archive, leash->candidate_gains, CANDIDATES);
    bregman_archive_numbers(archive, leash->candidate_squares, CANDIDATES);
    if (archive->source)
        set_paces(leash, experts);
}
