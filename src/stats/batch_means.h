/* Whether the mean of a series of gains differs from 0, for one who looks after every round. */
#ifndef BREGMAN_STATS_BATCH_MEANS_H
#define BREGMAN_STATS_BATCH_MEANS_H

#include "base/archive.h"

/* All zeros is a start. */
struct batch_means {
    double open_gain, open_rounds; /* of the batch that is being filled */
    double batches, rounds, gain;  /* of the others */
    double squares, jumps;         /* Q and J */
    double least, most;            /* of 0 and their sums */
    double last_mean, last_rounds;
};

/* Call this before each round's gains. So many rounds in a row may share an outcome's surprise. */
void bregman_batch_round(struct batch_means *test, size_t overlap);

static inline void batch_gain(struct batch_means *test, double gain) {
    test->open_gain += gain;
}

/* If the mean is 0, this ever falls to p on at most about a share p of runs. */
double bregman_batch_p_value(const struct batch_means *test);
void bregman_batch_archive(struct batch_means *test, struct archive *archive);

#endif
