/* The default rule's *full-matrix score*. Its descents take a step for each feature alone, so they
 * stall where features are nearly collinear. Ridge regression does not, and the sums that it needs
 * are kept anyway, for the certificate. It is solved each time the rows have grown by a sixteenth.
 *
 * The descents follow drift and shrug off wild values, so they predict until the solution has
 * clearly done better on rows that it had not seen, and again once it has done worse. The test is
 * Page's (1954) cumulative sum. Whichever *leads* is also the saved model.
 *
 * The descents can follow a trend without ever learning its slope, and then predict well but save a
 * poor model. So where their saved weights are far from the solution, it is saved if it fits as
 * well as they predicted. */
#ifndef BREGMAN_LEARNERS_LINEAR_FULL_MATRIX_H
#define BREGMAN_LEARNERS_LINEAR_FULL_MATRIX_H

#include "learners/linear/kernels.h"

enum { FACTOR_WIDTH = 72, FIRST_ROUND = 16 /* of those that it learns from */ };

/* Every field is a double, as they are saved in one piece. All zeros has no solution. */
struct standing {
    double rows, mass;             /* in the sums that are solved */
    double solved, started;        /* the rounds of the last solution, and of the last review */
    double usual_miss, usual_loss; /* the descents', of late; the second is weighted */
    double low, high;              /* of the labels */
    double evidence, leads;        /* the cumulative sum, and 1 or 0 */
    double gain;                   /* on the descents, in all, since it started */
    double tolerance; /* the greatest miss that is not wild, where wild ones have come lately */
    double level;
    double is_saved; /* 1 if it is the saved model even without leading */
};

/* The score is level + Σ weight·(x − centre), over the first `columns` of least_squares.h. */
struct full_matrix {
    struct standing standing;
    size_t columns;
    double weights[FACTOR_WIDTH], centres[FACTOR_WIDTH], ranges[FACTOR_WIDTH];
};

/* Follows the rule's own round, and replaces its score and loss if the solution leads. `values` is
 * the row by column. Returns whether the row is one for the solution to learn from. */
bool bregman_full_matrix_play(struct learner *learner, const double *values,
                              struct feedback feedback);
/* Once the row is in the sums. */
void bregman_full_matrix_solve_if_due(struct learner *learner);

/* Replaces the descents' score of the scratch's row, if the solution leads. */
void bregman_full_matrix_score(const struct learner *learner, struct bregman_scratch *scratch,
                               bregman_weights weights);

struct shard;
/* Follows the rule's own merge. False if memory has run out. */
bool bregman_full_matrix_merge(struct learner *merged, const struct shard *shards, size_t count,
                               struct arena *arena);
void bregman_full_matrix_archive(struct full_matrix *full, size_t columns, struct archive *archive);

#endif
