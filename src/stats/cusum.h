/* A cumulative-sum test for a lasting fall in the rewards (Page 1954). */
#ifndef BREGMAN_STATS_CUSUM_H
#define BREGMAN_STATS_CUSUM_H

#include "base/archive.h"

/* All zeros is an alarm that has heard nothing. */
struct alarm {
    double count, mean, variance, evidence; /* since it last rang */
    size_t false_alarms;                    /* in a row; each doubles the evidence needed */
    size_t leader;                          /* the best arm when it last rang, plus 1 */
};

bool bregman_alarm_rings(struct alarm *alarm, double reward);
/* A reward that it has heard has changed. Untold, it would take a move to a slow arm for a fall. */
void bregman_alarm_revise(struct alarm *alarm, double change);
/* If the same arm leads as at the last alarm, that one was false. */
void bregman_alarm_reset(struct alarm *alarm, size_t leader);
void bregman_archive_alarm(struct archive *archive, struct alarm *alarm);

#endif
