/* A *trend* is a feature that moves one way as the rows come, as their date does. The tiled model
 * has so many weights to follow its effect with that it never learns the slope. So the saved model
 * asks it only about the latest value, where it has been judged, and takes the slope from the
 * linear model. */
#ifndef BREGMAN_LEARNERS_LINEAR_TILES_TRENDS_H
#define BREGMAN_LEARNERS_LINEAR_TILES_TRENDS_H

#include "learners/linear/learner.h"
#include "learners/linear/tiles/sample.h"

enum { MOST_TRENDS = 8 };

/* Every field is a word, as they are saved in one piece. */
struct trends {
    uint64_t sought, count;
    struct trend {
        uint64_t key;
        double first, latest;
    } of[MOST_TRENDS];
};

/* Follows the row that the sample was last offered, which is the last of `rows`. */
void bregman_follow_trends(struct trends *trends, const struct reservoir *sample, size_t rows,
                           struct keyed_row row);

/* Gives each trend its latest value in the row, which needs room for MOST_TRENDS more features, and
 * leaves in `gaps` what it took off. False if the row lies too far off for tiles to say anything.
 */
bool bregman_hold_trends(const struct trends *trends, struct keyed_row *row, double *gaps);
/* Adds what those gaps are worth to the saved linear model. */
void bregman_add_trends(const struct trends *trends, const double *gaps,
                        const struct learner *linear, double *scores);

/* Keeps those that a further shard has too. `share` is its part of the rows so far. */
void bregman_merge_trends(struct trends *merged, const struct trends *its, double share);

#endif
