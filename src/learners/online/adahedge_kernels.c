/* AdaHedge's round. It works on θ = ln w, so that an input whose weight has underflowed counts. */
#include "base/lanes.h"
#include "learners/online/adahedge.h"

#include <float.h>

struct gain_moments {
    double least, most, mean, square; /* of r; then ⟨w, r⟩ and ⟨w, r²⟩ */
};

/* θ = step · (R − the greatest R) where present, else −∞. The first gets `favour` on top. */
static void temper(size_t dim, const double *regrets, const double *present, double step,
                   double favour, double *theta) {
    const lanes nothing = all_lanes(-INFINITY);
    lanes leaders = nothing, bonus = {favour};
    EACH_REGISTER(dim, {
        const lane_mask counts = is_present(load_or_absent(present + i, live));
        leaders = greater(leaders, choose(counts, load(regrets + i, live), nothing));
    });
    const double leader = most_of(leaders);
    EACH_REGISTER(dim, {
        const lanes lag = greater(step * (load(regrets + i, live) - leader), all_lanes(-DBL_MAX));
        store(theta + i,
              choose(is_present(load_or_absent(present + i, live)), lag + bonus, nothing));
        bonus = all_lanes(0);
    });
}

/* Over the inputs whose θ is not −∞. */
static struct gain_moments moments(size_t dim, const double *theta, const double *w,
                                   const double *r) {
    lanes least = all_lanes(INFINITY), most = -least, mean = {0}, square = {0};
    EACH_REGISTER(dim, {
        const lane_mask counts = (lane_mask)(load_or_absent(theta + i, live) > -INFINITY);
        const lanes gain = load(r + i, live), weighed = load(w + i, live) * gain;
        least = choose(counts, lesser(gain, least), least);
        most = choose(counts, greater(gain, most), most);
        mean += weighed;
        square += weighed * gain;
    });
    return (struct gain_moments){least_of(least), most_of(most), sum_of(mean), sum_of(square)};
}

/* θ += step · min(r − most, 0). Returns the greatest θ. */
static double reward(size_t dim, const double *r, double most, double step, double *theta) {
    lanes top = all_lanes(-INFINITY);
    EACH_REGISTER(dim, {
        const lanes lag = lesser(load(r + i, live) - most, all_lanes(0));
        top = greater(top, only(live, add_to(theta + i, step * lag), -INFINITY));
    });
    return most_of(top);
}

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
static struct mass find_weights(const struct hedge *hedge, const struct hedge_inputs *inputs,
                                double *w) {
    const struct kernels *kernels = inputs->kernels;
    double *theta = inputs->spare[0];
    temper(inputs->count, inputs->regrets, inputs->present, hedge->lambda > 0 ? step_of(hedge) : 0,
           inputs->favour, theta);
    const double shift = larger(theta[0], 0);
    const double sum = kernels->exponentiate(inputs->count, theta, shift, w);
    normalise(kernels, inputs->count, sum, w);
    return (struct mass){shift, sum};
}

static void weigh(const struct hedge *hedge, const struct hedge_inputs *inputs, double *weights) {
    find_weights(hedge, inputs, weights);
}

/* Leaves in w the trial point, times the sum that it returns. At λ = 0 the best get all of it. */
static double count_gap(struct hedge *hedge, const struct kernels *kernels, size_t count,
                        double *theta, double *w, struct mass mass, const double *gains,
                        double scale) {
    const struct gain_moments r = moments(count, theta, w, gains);
    const double spread = r.most - r.least, lambda = hedge->lambda;
    hedge->squares += spread * spread / 4;
    hedge->widest = larger(hedge->widest, spread);
    hedge->lateness += larger(r.mean, 0);
    hedge->variance += r.square;
    const double top = reward(count, gains, r.most, step_of(hedge), theta);
    const double sum = kernels->exponentiate(count, theta, top, w);
    const double log_sum = top - mass.shift + log(sum / mass.sum);
    hedge->gaps += larger(r.most + (spread > 0 ? lambda * log_sum : 0), 0);
    hedge->last_lambda = lambda;
    hedge->lambda = scale > 0 ? larger(lambda, hedge->gaps / scale) : lambda;
    return sum;
}

static void tilt(struct hedge *hedge, const struct kernels *kernels, size_t count, double *theta,
                 double *w, const double *gains, double scale) {
    const double sum =
        count_gap(hedge, kernels, count, theta, w, (struct mass){0, 1}, gains, scale);
    normalise(kernels, count, sum, w);
}

static void learn(struct hedge *hedge, const struct hedge_inputs *inputs, const double *gains,
                  double scale) {
    double *theta = inputs->spare[0], *w = inputs->spare[1];
    const struct mass mass = find_weights(hedge, inputs, w);
    count_gap(hedge, inputs->kernels, inputs->count, theta, w, mass, gains, scale);
}

const struct hedge_kernels VARIANT(bregman_hedge_kernels) = {weigh, learn, tilt};
