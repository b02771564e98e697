/* The least and the most of the rewards so far, by which a learner sets its scale. */
#ifndef BREGMAN_LEARNERS_BANDIT_SPAN_H
#define BREGMAN_LEARNERS_BANDIT_SPAN_H

#include "base/archive.h"
#include "base/kernels.h"

#include <math.h>

struct span {
    double least, most;
    bool spared; /* whether it has been spared a wild reward */
};

/* r becomes factor · r + shift. */
struct rescaling {
    double factor, shift;
};

static inline double spread_of(struct span span) {
    return span.most - span.least;
}

static inline double within_span(struct span span, double reward) {
    return reward < span.least ? span.least : reward > span.most ? span.most : reward;
}

/* Takes in a reward that follows `count` others, and returns what to learn. A span never shrinks,
 * so one wild reward would drown all later ones: the first that lies 20 spreads outside is cut off.
 * A second shows that such rewards are real. */
static inline double admit_reward(struct span *span, size_t count, double reward) {
    if (count == 0)
        span->least = span->most = reward;
    const double nearest = within_span(*span, reward), spread = spread_of(*span);
    if (fabs(reward - nearest) > 20 * spread && spread > 0 && count >= 8 && !span->spared) {
        span->spared = true;
        return nearest;
    }
    span->least = smaller(reward, span->least);
    span->most = larger(reward, span->most);
    return reward;
}

static inline void rescale_span(struct span *span, struct rescaling by) {
    span->least = by.factor * span->least + by.shift;
    span->most = by.factor * span->most + by.shift;
}

static inline void archive_span(struct archive *archive, struct span *span) {
    archive_number(archive, &span->least);
    archive_number(archive, &span->most);
    if (!is_version_1(archive))
        bregman_archive_flag(archive, &span->spared);
}

#endif
