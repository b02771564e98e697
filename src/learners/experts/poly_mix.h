/* A mix of the experts by learners/online/ml_poly.h, with the greatest r² so far as B. */
#ifndef BREGMAN_LEARNERS_EXPERTS_POLY_MIX_H
#define BREGMAN_LEARNERS_EXPERTS_POLY_MIX_H

#include "learners/experts/mixer.h"

/* The forecast from inputs x. It leaves the weights, to a factor, in mixer->weights. */
static inline double poly_forecast(struct mixer *mixer, const struct poly *poly, const double *x) {
    if (poly->largest < POLY_LEAST_SQUARE)
        return bregman_plain_mean(mixer, x);

    const struct pair mix =
        mixer->loops->weigh_regrets(mixer->experts, poly->regrets, poly->squares, poly->largest,
                                    poly_floor(poly->largest), x, mixer->weights);
    return mix.second > 0 ? mix.first / mix.second : bregman_plain_mean(mixer, x);
}

/* First multiplies all that it knows by `keep`. */
static inline void poly_learn(const struct mixer *mixer, struct poly *poly,
                              const struct expert_feedback *feedback, double keep) {
    const double gain = feedback->slope * feedback->farthest;
    mixer->loops->add_regrets(mixer->experts, feedback, keep, poly->regrets, poly->squares);
    poly->largest = larger(keep * poly->largest, gain * gain);
}

static inline void poly_archive(struct poly *poly, size_t experts, struct archive *archive) {
    bregman_archive_numbers(archive, poly->regrets, experts);
    bregman_archive_numbers(archive, poly->squares, experts);
    archive_number(archive, &poly->largest);
}

#endif
