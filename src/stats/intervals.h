/* 95% intervals for the mean of values that lie in [0, 1]. */
#ifndef BREGMAN_STATS_INTERVALS_H
#define BREGMAN_STATS_INTERVALS_H

/* Wilson's, for a number of values that was fixed in advance. */
void bregman_score_interval(double count, double mean, double ends[2]);
/* Robbins's, which holds at every count at once, so the count may depend on the values. */
void bregman_anytime_interval(double count, double mean, double ends[2]);

#endif
