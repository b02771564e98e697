/* The loops of adahedge.c, built once for each instruction set. */
#include "base/lanes.h"
#include "learners/online/adahedge.h"

#include <float.h>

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

static double reward(size_t dim, const double *r, double most, double step, double *theta) {
    lanes top = all_lanes(-INFINITY);
    EACH_REGISTER(dim, {
        const lanes lag = lesser(load(r + i, live) - most, all_lanes(0));
        top = greater(top, only(live, add_to(theta + i, step * lag), -INFINITY));
    });
    return most_of(top);
}

const struct hedge_kernels VARIANT(bregman_hedge_kernels) = {temper, moments, reward};
