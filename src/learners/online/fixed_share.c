#include "learners/online/fixed_share.h"

#include "core/certificate.h"

/* b = (k + 1) ln K */
static double scale(struct sharing sharing) {
    return (double)(sharing.switches + 1) * log((double)sharing.experts);
}

void bregman_share_weights(struct hedge *hedge, struct sharing sharing,
                           const struct kernels *kernels, const double *gains, double *w,
                           double *spare) {
    const size_t experts = sharing.experts;
    for (size_t k = 0; k < experts; k++)
        spare[k] = log(w[k]);
    ADAHEDGE(kernels)->tilt(hedge, kernels, experts, spare, w, gains, scale(sharing));
    const double t = (double)sharing.updates;
    for (size_t k = 0; k < experts; k++)
        w[k] = (t * w[k] + 1 / (double)experts) / (t + 1);
}

/* B = (k + 1) ln(KT) + ln T */
void bregman_certify_sharing(const struct hedge *hedge, struct sharing sharing, double dilution,
                             const double *paths, bregman_guarantee *guarantee) {
    const double max_divergence =
        scale(sharing) + (double)(sharing.switches + 2) * log((double)sharing.updates) + dilution;
    guarantee->linearized_regret =
        figure(bregman_best_path(paths, sharing.experts, sharing.switches));
    bregman_hedge_certify(hedge, scale(sharing), sharing.experts > 1 ? max_divergence : 0,
                          guarantee);
}

static double best_at(const double *paths, size_t experts, size_t places, size_t place) {
    double best = -INFINITY;
    for (size_t k = 0; k < experts; k++)
        best = larger(best, paths[k * places + place]);
    return best;
}

void bregman_extend_paths(double *paths, size_t experts, size_t switches, const double *gains) {
    const size_t places = switches + 1;
    for (size_t j = places; j-- > 0;) {
        const double by_switching = j > 0 ? best_at(paths, experts, places, j - 1) : -INFINITY;
        for (size_t k = 0; k < experts; k++)
            paths[k * places + j] = larger(paths[k * places + j], by_switching) + gains[k];
    }
}

double bregman_best_path(const double *paths, size_t experts, size_t switches) {
    return best_at(paths, experts, switches + 1, switches);
}
