/* A cumulative-sum test for a lasting fall in the rewards (Page 1954). */
#ifndef BREGMAN_STATS_CUSUM_H
#define BREGMAN_STATS_CUSUM_H

#include "base/archive.h"

/* All zeros is a test that has seen nothing. */
struct cusum {
    double count, mean, variance, evidence; /* since its last alarm */
    size_t false_alarms;                    /* in a row; each doubles the evidence needed */
    size_t leader;                          /* the best arm at that alarm, plus 1 */
};

bool bregman_cusum_detects(struct cusum *cusum, double reward);
/* A reward that it has seen has changed. Untold, it would take a move to a slow arm for a fall. */
void bregman_cusum_revise(struct cusum *cusum, double change);
/* If the same arm leads as at the last alarm, that one was false. */
void bregman_cusum_reset(struct cusum *cusum, size_t leader);
void bregman_archive_cusum(struct archive *archive, struct cusum *cusum);

#endif
