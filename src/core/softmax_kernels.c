/* Exponential weights from the uniform start. Stabilised and lazy both give w ∝ exp(−Z/λ), so no
 * round needs θ, and it is worked out only when the fast path ends. A round takes two exponentials
 * of each coordinate: one tilts the old weights, for δ, and one gives the new. */
#include "base/exponential.h"
#include "core/fast_paths.h"
#include "core/softmax.h"

/* exp(−500) is far from underflow, so the stability term's closed form holds. */
static const double LONGEST_MOVE = 500;
/* Below (ln 2)/2 an exponential is its series alone. Most moves of a long run are that short. */
static const double SHORT_MOVE = 0.34;

struct softmax_round {
    const double *z, *upcoming;
    double offset, step; /* min z, and 1/λ_t */
    double least;        /* min Z, once the round is recorded */
};

/* Adds z and w to their sums, and tilts w by z. */
INLINE struct tilt record(size_t dim, const double *w, struct running_sums sums,
                          struct softmax_round *round, bool is_short) {
    lanes mean = {0}, sum = {0}, sum_less_one = {0}, least = all_lanes(INFINITY);
    EACH_REGISTER(dim, {
        fetch_ahead(round->upcoming + i);
        const lanes weight = load_own(w + i, live);
        const lanes y = only(live, load(round->z + i, live) - round->offset, 0);
        mean += weight * y;
        if (is_short) {
            sum_less_one += weight * small_exponential_less_one(-round->step * y);
        } else {
            const struct exponential factor = exponential(-round->step * y);
            sum += weight * factor.value;
            sum_less_one += weight * factor.less_one;
        }
        least = lesser(least, only(live, add_to(sums.gradients + i, y), INFINITY));
        add_to(sums.decisions + i, weight);
    });
    round->least = least_of(least);
    const double less_one = sum_of(sum_less_one);
    return (struct tilt){sum_of(mean), is_short ? 1 + less_one : sum_of(sum), less_one};
}

/* w ∝ exp(−step · (Z − least)). Returns the sum that they were divided by. */
INLINE double weigh(size_t dim, const double *totals, double least, double step, double *w) {
    lanes weights = {0};
    EACH_REGISTER(dim, {
        const lanes behind = least - load(totals + i, LANES);
        const lanes weight = exponential(only(live, step * behind, -INFINITY)).value;
        store(w + i, weight);
        weights += weight;
    });
    const double sum = sum_of(weights), share = 1 / sum;
    EACH_REGISTER(dim, { store(w + i, share * load(w + i, LANES)); });
    return sum;
}

size_t VARIANT(bregman_softmax_rounds)(struct descent *descent, size_t row, size_t rows,
                                       const double *gradients, double *decisions) {
    const size_t dim = descent->geometry.dim;
    const struct schedule schedule = descent->schedule;
    const struct running_sums sums = descent->sums;
    struct totals totals = descent->totals;
    double *w = descent->now.w, sum = 0;
    double lambda = built_in_inverse_step(&schedule, &totals, totals.rounds + 1);
    struct softmax_round round = {.step = 1 / lambda};
    struct extent extent = extent_of(dim, gradients + row * dim);
    for (; row < rows && is_moderate(lambda) && totals.largest < 1e100; row++) {
        const double spread = extent.most - extent.least, move = round.step * spread;
        if (isnan(extent.squares) || !(move < LONGEST_MOVE))
            break;
        if (decisions)
            copy_vector(dim, decisions + row * dim, w);
        round.z = gradients + row * dim;
        round.upcoming = row_after(round.z, dim, row, rows);
        round.offset = extent.least;
        const struct tilt tilt = move < SHORT_MOVE ? record(dim, w, sums, &round, true)
                                                   : record(dim, w, sums, &round, false);
        extent = extent_of(dim, round.upcoming); /* here it overlaps with the wait for δ */
        const double delta = mixability_gap(tilt, lambda);
        count_size(&totals, spread / 2);
        totals.rounds++;
        totals.offsets += round.offset;
        totals.inverse_step = lambda;
        totals.loss += tilt.mean + round.offset;
        totals.excess += tilt.mean;
        totals.stability += delta < 0 ? 0 : delta;

        lambda = built_in_inverse_step(&schedule, &totals, totals.rounds + 1);
        round.step = 1 / lambda;
        sum = weigh(dim, sums.gradients, round.least, round.step, w);
    }
    if (totals.rounds > descent->totals.rounds) /* θ = ln(1/d) − (Z − least)/λ − ln(sum/d) */
        descent->geometry.kernels->add(dim, descent->anchor.theta, -round.step, sums.gradients,
                                       round.least - lambda * log(sum / (double)dim),
                                       descent->now.theta);
    descent->totals = totals;
    return row;
}
