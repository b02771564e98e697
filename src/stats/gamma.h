/* The gamma function and the gamma law. */
#ifndef BREGMAN_STATS_GAMMA_H
#define BREGMAN_STATS_GAMMA_H

/* For positive x. libm's lgamma writes to a global. */
double bregman_log_gamma(double x);

/* The point below which the gamma law with this mean and variance has 2.5% or 97.5% of its mass. 0
 * if the mean is 0. The mean must be at least about the deviation. */
enum tail { LOWER_TAIL = -1, UPPER_TAIL = 1 };
double bregman_gamma_end(double mean, double variance, enum tail tail);

#endif
