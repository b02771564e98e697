/* The base learners, whose forecasts are the candidates: least squares and ML-Poly, each with
 * several memories. Candidates need no guarantee of their own, as the stages above them give one.
 */
#ifndef BREGMAN_LEARNERS_EXPERTS_BASE_LEARNERS_H
#define BREGMAN_LEARNERS_EXPERTS_BASE_LEARNERS_H

#include "learners/experts/least_squares.h"
#include "learners/experts/poly_mix.h"

/* Candidate 0 is the median. The shared learners' follow, then those of the row's own place. */
enum { SHARED_MEMORIES = 3, LOCAL_MEMORIES = 1, FIRST_LOCAL = 1 + 2 * SHARED_MEMORIES };

struct base_learners {
    bool local, fits; /* `fits`: whether it has least squares */
    size_t experts, room;
    struct candidate_pair {
        struct least_squares fit;
        struct poly poly;
    } pairs[];
};

/* What a row teaches the candidates. They learn as if its numbers were multiplied by `factor`. */
struct lesson {
    const struct forecast *row;
    const struct loss *loss;
    double outcome, factor;  /* the outcome is tame */
    double tie, least, most; /* of the leashed forecasts */
};

struct lesson bregman_lesson_of(const struct forecast *row, double factor);

/* Makes the group if it is NULL, and gives it room for the mixer's experts. Once `fits` has been
 * false, least squares has stopped for good. */
bool bregman_base_reserve(struct base_learners **base, size_t experts, size_t room, bool local,
                          bool fits, struct arena *arena);
/* Starts to fetch their numbers. With many series, they leave the cache between rounds. */
void bregman_base_expect(const struct base_learners *base);
/* Fills in its part of row->candidates. */
void bregman_base_forecast(struct mixer *mixer, struct base_learners *base, struct forecast *row,
                           const struct roster *roster, struct active_set *solver);
/* Adds each candidate's weights on the last row, times its share, to `weights`. */
void bregman_base_explain(struct mixer *mixer, struct base_learners *base,
                          const struct roster *roster, struct active_set *solver,
                          const double *shares, double *weights);
void bregman_base_learn(struct mixer *mixer, struct base_learners *base,
                        const struct lesson *lessons, size_t count, struct active_set *solver);
void bregman_base_archive(struct base_learners **base, const struct mixer *mixer, bool local,
                          struct archive *archive);
/* The start of that archive. False if nothing follows; else the group has room for it. */
bool bregman_base_archive_size(struct base_learners **base, const struct mixer *mixer, bool local,
                               size_t *experts, bool *fits, struct archive *archive);

/* What a lesson tells a candidate, or a mix of them, that forecast `value`. Its slope is that of
 * the multiplied row, for a deviation in the row's own units. */
static inline struct expert_feedback candidate_feedback(const struct lesson *lesson,
                                                        const double *x, double value) {
    const double factor = lesson->factor, outcome = lesson->outcome;
    return (struct expert_feedback){x,
                                    value,
                                    value - outcome,
                                    factor *
                                        loss_slope(lesson->loss, factor * value, factor * outcome),
                                    lesson->tie,
                                    larger(lesson->most - value, value - lesson->least)};
}

#endif
