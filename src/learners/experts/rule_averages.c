/* The two rules that do not learn: the mean and the median of the experts present. */
#include "learners/experts/mixer.h"

static bool mean(struct mixer *mixer, struct forecast *forecast) {
    forecast->value = bregman_plain_mean(mixer, forecast->x);
    return true;
}

void bregman_credit_middle(size_t experts, const double *x, struct middle middle, double share,
                           double *weights) {
    struct pair ties = {0, 0};
    for (size_t k = 0; k < experts; k++) {
        ties.first += x[k] == middle.lower;
        ties.second += x[k] == middle.upper;
    }
    for (size_t k = 0; k < experts; k++)
        weights[k] += share / 2 *
                      ((x[k] == middle.lower) / ties.first + (x[k] == middle.upper) / ties.second);
}

static bool median(struct mixer *mixer, struct forecast *forecast) {
    const struct middle middle = mixer->loops->middle(mixer->experts, forecast->x, mixer->spare[0]);
    forecast->value = median_in(middle);
    if (mixer->explains) {
        memset(mixer->weights, 0, mixer->experts * sizeof *mixer->weights);
        bregman_credit_middle(mixer->experts, forecast->x, middle, 1, mixer->weights);
    }
    return true;
}

static const char NO_BOUND[] = "a rule that does not learn has no bound";
const struct mixing_rule bregman_mix_by_mean = {.forecast = mean, .why_no_bound = NO_BOUND};
const struct mixing_rule bregman_mix_by_median = {.forecast = median, .why_no_bound = NO_BOUND};
