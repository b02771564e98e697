/* The two rules that do not learn: the mean and the median of the experts present. */
#include "base/median.h"
#include "learners/experts/mixer.h"

static bool mean(struct mixer *mixer, struct forecast *forecast) {
    forecast->value = bregman_plain_mean(mixer, forecast->x);
    return true;
}

/* Experts that tie for a middle place share its weight. */
static void credit(struct mixer *mixer, const double *x, double middle) {
    double ties = 0;
    for (size_t k = 0; k < mixer->experts; k++)
        ties += x[k] == middle;
    for (size_t k = 0; k < mixer->experts; k++)
        mixer->weights[k] += (x[k] == middle) / ties;
}

static bool median(struct mixer *mixer, struct forecast *forecast) {
    size_t count = 0;
    for (size_t k = 0; k < mixer->experts; k++)
        if (!isnan(forecast->x[k]))
            mixer->spare[0][count++] = forecast->x[k];
    const struct pair middle = bregman_middle_values(mixer->spare[0], count);
    forecast->value = (middle.first + middle.second) / 2;
    if (mixer->explains) {
        memset(mixer->weights, 0, mixer->experts * sizeof *mixer->weights);
        credit(mixer, forecast->x, middle.first);
        credit(mixer, forecast->x, middle.second);
    }
    return true;
}

static const char NO_BOUND[] = "a rule that does not learn has no bound";
const struct mixing_rule bregman_mix_by_mean = {.forecast = mean, .why_no_bound = NO_BOUND};
const struct mixing_rule bregman_mix_by_median = {.forecast = median, .why_no_bound = NO_BOUND};
