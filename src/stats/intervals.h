/* Intervals of 95%, and the gamma function that they need. */
#ifndef BREGMAN_STATS_INTERVALS_H
#define BREGMAN_STATS_INTERVALS_H

/* For the mean of values in [0, 1]. Wilson's needs a count that was fixed in advance. */
void bregman_score_interval(double count, double mean, double ends[2]);
/* Robbins's, which holds at every count at once, so the count may depend on the values. */
void bregman_anytime_interval(double count, double mean, double ends[2]);

/* For positive x. */
double bregman_log_gamma(double x);

/* The point below which the gamma law with this mean and variance has 2.5% or 97.5% of its mass. 0
 * if the mean is 0. The mean must be at least about the deviation. */
enum tail { LOWER_TAIL = -1, UPPER_TAIL = 1 };
double bregman_gamma_end(double mean, double variance, enum tail tail);

#endif
