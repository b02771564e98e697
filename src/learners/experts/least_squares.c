#include "learners/experts/least_squares.h"

enum { UPDATES_ALWAYS_SOLVED = 256, LONGEST_TERM = 64 };

struct roster bregman_roster_of(size_t experts, const double *x) {
    uint64_t mark = 0;
    for (size_t k = 0; k < experts; k++)
        if (!isnan(x[k]))
            mark = (mark ^ mark >> 29 ^ (k + 1)) * 0x9E3779B97F4A7C15U;
    return (struct roster){x, (size_t)mark | 1};
}

static void solve(const struct mixer *mixer, const struct least_squares *fit,
                  const struct roster *roster, struct active_set *solver,
                  struct solution *solution) {
    solution->mark = roster->mark;
    const size_t experts = mixer->experts;
    double trace = 0;
    for (size_t k = 0; k < experts; k++)
        trace += isnan(roster->x[k]) ? 0 : fit->matrix[k * (fit->stride + 1)];
    const double ridge = fit->rows > 0 ? fit->squares / fit->rows + 1e-6 * trace : 0;
    const double scale = ridge > 1e-290 ? 1 / ridge : 0; /* 0 gives equal weights */
    for (size_t k = 0; k < experts; k++)
        solver->linear[k] = isnan(roster->x[k]) ? INFINITY : scale * fit->cross[k];
    bregman_minimize_on_simplex(mixer->plan.kernels, solver,
                                &(struct quadratic_form){experts, fit->stride, fit->matrix, scale},
                                solution->weights);
}

const double *bregman_least_squares_solve(const struct mixer *mixer, struct least_squares *fit,
                                          const struct roster *roster, struct active_set *solver) {
    if (fit->standing.mark == roster->mark)
        return fit->standing.weights;
    if (fit->passing.mark != roster->mark)
        solve(mixer, fit, roster, solver, &fit->passing);
    return fit->passing.weights;
}

void bregman_least_squares_renew(const struct mixer *mixer, struct least_squares *fit,
                                 const double *x, double keep, struct active_set *solver) {
    const size_t term = keep < 1 ? (size_t)smaller(0.25 / (1 - keep), LONGEST_TERM) : LONGEST_TERM;
    if (term <= 1 || fit->updates < UPDATES_ALWAYS_SOLVED || fit->updates % term != 0)
        return;
    const struct roster roster = bregman_roster_of(mixer->experts, x);
    solve(mixer, fit, &roster, solver, &fit->standing);
}

void bregman_least_squares_count(struct least_squares *fit, double rows, double misses,
                                 double keep) {
    fit->rows = keep * fit->rows + rows;
    fit->misses = keep * fit->misses + misses;
    fit->updates++;
    fit->passing.mark = 0;
}

void bregman_least_squares_learn(struct mixer *mixer, struct least_squares *fit,
                                 const struct expert_feedback *feedback, double importance,
                                 double factor, double keep) {
    const struct expert_kernels *loops = mixer->loops;
    const double miss = feedback->miss;
    const double weight = smaller(
        factor * factor * importance / (factor * fabs(miss) + fit->misses / fit->rows), 1e150);
    double *deviations = mixer->spare[0];
    loops->add_deviations(mixer->experts, feedback, 0, 1, deviations);
    loops->add_deviations(mixer->experts, feedback, keep, weight * miss, fit->cross);
    loops->add_outer(mixer->experts, deviations, keep, weight, fit->stride, fit->matrix);
    fit->squares = keep * fit->squares + weight * miss * miss;
}

void bregman_least_squares_archive(struct least_squares *fit, size_t experts,
                                   struct archive *archive) {
    for (size_t k = 0; k < experts; k++)
        bregman_archive_numbers(archive, fit->matrix + k * fit->stride, experts);
    bregman_archive_numbers(archive, fit->cross, experts);
    bregman_archive_numbers(archive, fit->passing.weights, experts);
    archive_number(archive, &fit->rows);
    archive_number(archive, &fit->misses);
    archive_number(archive, &fit->squares);
    bregman_archive_count(archive, &fit->passing.mark);
    bregman_archive_numbers(archive, fit->standing.weights, experts);
    bregman_archive_count(archive, &fit->standing.mark);
    bregman_archive_count(archive, &fit->updates);
}
