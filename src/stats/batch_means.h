/* Whether a series of gains lies above or below 0, for one who looks after every round. */
#ifndef BREGMAN_STATS_BATCH_MEANS_H
#define BREGMAN_STATS_BATCH_MEANS_H

#include "base/archive.h"

struct batch_sums {
    double open;           /* of the batch that is being filled */
    double gain;           /* of the others */
    double squares, jumps; /* Q and J */
    double last_mean;
};

/* All zeros is a start. */
struct batch_means {
    struct batch_sums whole, capped;
    double round_gain, cap;
    double open_rounds, last_rounds;
    double batches, rounds; /* that are closed */
};

/* Call this before each round's gains. So many rounds in a row may share an outcome's surprise. */
void bregman_batch_round(struct batch_means *test, size_t overlap);

static inline void batch_gain(struct batch_means *test, double gain) {
    test->round_gain += gain;
}

/* If the capped gains have mean 0, this ever falls to p on at most about a share p of runs. It is 1
 * unless the whole gains bear them out. */
double bregman_batch_p_value(const struct batch_means *test);
void bregman_batch_archive(struct batch_means *test, struct archive *archive);

#endif
