/* A panel of candidate forecasts: least squares and ML-Poly, each with several memories. Candidates
 * need no guarantee of their own, as the stages above them give one. */
#ifndef BREGMAN_LEARNERS_EXPERTS_BASE_LEARNERS_H
#define BREGMAN_LEARNERS_EXPERTS_BASE_LEARNERS_H

#include "learners/experts/least_squares.h"
#include "learners/experts/ml_poly.h"

/* Candidate 0 is the plain mean. The shared panel's follow, then those of the row's own place. */
enum { SHARED_MEMORIES = 4, LOCAL_MEMORIES = 2, FIRST_LOCAL = 1 + 2 * SHARED_MEMORIES };

struct panel {
    bool local, fits; /* `fits`: whether it has least squares */
    size_t experts, room;
    struct candidate_pair {
        struct least_squares fit;
        struct poly poly;
    } pairs[];
};

/* Makes the panel if it is NULL, and gives it room for the mixer's experts. Once `fits` has been
 * false, least squares has stopped for good. */
bool bregman_panel_reserve(struct panel **panel, size_t experts, size_t room, bool local, bool fits,
                           struct arena *arena);
/* Starts to fetch the panel's numbers. With many series, they leave the cache between rounds. */
void bregman_panel_expect(const struct panel *panel);
/* Fills in its part of row->candidates. */
void bregman_panel_forecast(struct mixer *mixer, struct panel *panel, struct forecast *row,
                            const struct roster *roster, struct active_set *solver);
/* Adds each candidate's weights on the last row, times its share, to `weights`. */
void bregman_panel_explain(struct mixer *mixer, const struct panel *panel, const double *x,
                           const double *shares, double *weights);
void bregman_panel_learn(struct mixer *mixer, struct panel *panel, struct forecast *const *rows,
                         size_t count);
void bregman_panel_archive(struct panel **panel, const struct mixer *mixer, bool local,
                           struct archive *archive);

/* What a row teaches a candidate, or a mix of them, that forecast `value`. */
struct lesson bregman_candidate_lesson(const struct mixer *mixer, const struct forecast *row,
                                       const double *x, double value);

#endif
