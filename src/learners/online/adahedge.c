#include "learners/online/adahedge.h"

#include "core/certificate.h"

#include <float.h>

#define HEDGE_LOOPS(kernels) CHOOSE_VARIANT(kernels, bregman_hedge_kernels)

/* Weights exp(θ − shift) that add up to `sum`. */
struct mass {
    double shift, sum;
};

static double step_of(const struct hedge *hedge) {
    return fmin(1 / hedge->lambda, DBL_MAX);
}

static void normalise(const struct kernels *kernels, size_t count, double sum, double *w) {
    kernels->clip(count, w, 1 / sum, (struct pair){0, 0}, 0, 1);
}

/* Leaves θ in the first spare vector. */
static struct mass weigh(const struct hedge *hedge, const struct hedge_inputs *inputs, double *w) {
    const struct kernels *kernels = inputs->kernels;
    double *theta = inputs->spare[0];
    HEDGE_LOOPS(kernels)->temper(inputs->count, inputs->regrets, inputs->present,
                                 hedge->lambda > 0 ? step_of(hedge) : 0, inputs->favour, theta);
    const double shift = larger(theta[0], 0);
    const double sum = kernels->exponentiate(inputs->count, theta, shift, w);
    normalise(kernels, inputs->count, sum, w);
    return (struct mass){shift, sum};
}

void bregman_hedge_weigh(const struct hedge *hedge, const struct hedge_inputs *inputs,
                         double *weights) {
    weigh(hedge, inputs, weights);
}

/* Leaves in w the trial point, times the sum that it returns. At λ = 0 the best get all of it. */
static double tilt(struct hedge *hedge, const struct kernels *kernels, size_t count, double *theta,
                   double *w, struct mass mass, const double *gains, double scale) {
    const struct gain_moments r = HEDGE_LOOPS(kernels)->moments(count, theta, w, gains);
    const double spread = r.most - r.least, lambda = hedge->lambda;
    hedge->squares += spread * spread / 4;
    hedge->widest = larger(hedge->widest, spread);
    hedge->lateness += larger(r.mean, 0);
    hedge->variance += r.square;
    const double top = HEDGE_LOOPS(kernels)->reward(count, gains, r.most, step_of(hedge), theta);
    const double sum = kernels->exponentiate(count, theta, top, w);
    const double log_sum = top - mass.shift + log(sum / mass.sum);
    hedge->gaps += larger(r.most + (spread > 0 ? lambda * log_sum : 0), 0);
    hedge->last_lambda = lambda;
    hedge->lambda = scale > 0 ? larger(lambda, hedge->gaps / scale) : lambda;
    return sum;
}

void bregman_hedge_tilt(struct hedge *hedge, const struct kernels *kernels, size_t count,
                        double *theta, double *w, const double *gains, double scale) {
    const double sum = tilt(hedge, kernels, count, theta, w, (struct mass){0, 1}, gains, scale);
    normalise(kernels, count, sum, w);
}

void bregman_hedge_learn(struct hedge *hedge, const struct hedge_inputs *inputs,
                         const double *gains, double scale) {
    double *theta = inputs->spare[0], *w = inputs->spare[1];
    const struct mass mass = weigh(hedge, inputs, w);
    tilt(hedge, inputs->kernels, inputs->count, theta, w, mass, gains, scale);
}

/* δ ≤ min(g²/(2λ), 2g) + ⟨w, r⟩ gives Δ ≤ √((b + 4) S) + lateness. λ is Δ/b, or more if experts
 * have arrived since it was set, when b was smaller. */
void bregman_hedge_certify(const struct hedge *hedge, double scale, double max_divergence,
                           bregman_guarantee *guarantee) {
    const double penalty = hedge->last_lambda * max_divergence;
    const double most_gaps = sqrt((scale + 4) * hedge->squares) + hedge->lateness;
    const double factor =
        fmax(max_divergence / scale, penalty / hedge->gaps); /* fmax passes over 0/0 */
    guarantee->bound = figure(penalty + hedge->gaps);
    guarantee->worst_case_bound = figure((1 + fmax(factor, 0)) * most_gaps);
}

void bregman_hedge_archive(struct hedge *hedge, struct archive *archive) {
    archive_number(archive, &hedge->lambda);
    archive_number(archive, &hedge->last_lambda);
    archive_number(archive, &hedge->gaps);
    archive_number(archive, &hedge->squares);
    archive_number(archive, &hedge->variance);
    archive_number(archive, &hedge->widest);
    archive_number(archive, &hedge->lateness);
}
