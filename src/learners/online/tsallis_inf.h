/* Lazy mirror descent on the simplex with R(p) = −2β Σ √p_i − B Σ ln p_i: Tsallis entropy plus a
 * log barrier. The two weights grow at different rates, so they take the place of a step size. */
#ifndef BREGMAN_LEARNERS_ONLINE_TSALLIS_INF_H
#define BREGMAN_LEARNERS_ONLINE_TSALLIS_INF_H

#include <math.h>
#include <stddef.h>

struct tsallis_barrier {
    double tsallis, barrier; /* β and B, both positive */
};

/* −∂R/∂p_i */
static inline double pull_of(struct tsallis_barrier map, double p) {
    return map.tsallis / sqrt(p) + map.barrier / p;
}

/* Finds the p that maximises ⟨gain, p⟩ − R(p), and returns the level x = gain_i + pull(p_i) that
 * all coordinates share. Any `guess` at x serves, and a near one saves time. */
double bregman_follow_leader(struct tsallis_barrier map, size_t dim, const double *gain,
                             double guess, double *p, double *scratch);

/* The same over the p that add up to `leaders`, at most `dim`, with none above 1. β may be 0. */
double bregman_follow_leaders(struct tsallis_barrier map, size_t dim, size_t leaders,
                              const double *gain, double guess, double *p,
                              double *const scratch[2]);

/* At least the stability term of a gain g on one coordinate of weight p, given d = g·p < B. */
static inline double stability_of(struct tsallis_barrier map, double p, double d) {
    return d * d / (map.tsallis * sqrt(p) + map.barrier - d);
}

/* At least R(u) − min R, for any u that is 1/rounds of the way from a vertex to the centre. */
static inline double penalty_of(struct tsallis_barrier map, double dim, double leaders,
                                double rounds) {
    return 2 * map.tsallis * (sqrt(leaders * dim) - leaders) + map.barrier * dim * log(rounds);
}

#endif
