/* Exponential weights from the uniform start. Stabilised and lazy both give w ∝ exp(−Z/λ), so no
 * round needs θ, and it is worked out only when the fast path ends. Until then the weights are not
 * normalised either: the pass that next reads them divides by their sum.
 *
 * The exact δ tilts the old weights by exp(−ηz), and a second pass makes the new ones. Where the
 * next step does not wait for δ, one pass with one exponential does both, and bounds δ closely. */
#include "base/exponential.h"
#include "core/fast_paths.h"
#include "core/softmax.h"

/* A move is the step times the spread of z. */
static const double MOVE_FOR_MOMENTS = 0.1; /* they are then within 0.1% of δ */
static const double MOVE_FOR_SERIES = 0.34; /* below (ln 2)/2 an exponential is its series alone */
static const double MOVE_FOR_ONE_PASS = 30; /* its weights may all be exp(−move) too small */
static const double LONGEST_MOVE = 500;     /* exp(−500) is far from underflow */

/* A game of fewer numbers takes no time anyway, and keeps the textbook's δ to the last digit. */
enum { NUMBERS_WITH_EXACT_DELTA = 1 << 16 };

/* How δ is found. The first two bound it, in the pass that makes the new weights. */
enum gap_form { BY_MOMENTS, BY_NEW_WEIGHTS, BY_SERIES, BY_EXPONENTIAL };

/* w_i = share · scaled_i, where scaled_i = exp(η (level − Z_i)) once a round has been played */
struct weights {
    double *scaled, share, level;
    double least; /* min Z */
};

struct pace {
    double lambda, step;
};

struct softmax_round {
    const double *z, *upcoming;
    struct extent extent, upcoming_extent;
    struct pace now, next;
    double mean, delta; /* ⟨w, y⟩ for y = z − min z, and δ */
};

INLINE struct pace pace_after(const struct schedule *schedule, const struct totals *totals,
                              size_t more_rounds) {
    const double lambda = built_in_inverse_step(schedule, totals, totals->rounds + more_rounds);
    return (struct pace){lambda, 1 / lambda};
}

INLINE lanes weight_at(lanes total, size_t live, double level, double step) {
    return exponential(only(live, step * (level - total), -INFINITY)).value;
}

/* At least exp(x), for x ≤ 0, and by under |x|⁵/120. */
INLINE lanes above_exponential(lanes x) {
    return 1 + x * (1 + x * (1.0 / 2 + x * (1.0 / 6 + x * (1.0 / 24))));
}

/* Adds y and w to their sums, finds the mean and δ, and measures the upcoming row.
 *
 * A tilted weight is max w · exp(η (min Z − Z′_i)). That is the new weight, but for the factor
 * max w and for the fall from η to η′, whose exponential is nearly 1. */
INLINE void record(size_t dim, struct weights *weights, struct running_sums sums,
                   struct softmax_round *round, enum gap_form form) {
    const struct weights old = *weights;
    const double offset = round->extent.least, spread = round->extent.most - offset;
    const double step = round->now.step, next_step = round->next.step;
    lanes mean = {0}, second = {0}, third = {0}, tilted = {0}, less_one = {0}, heaviest = {0};
    lanes new_sum = {0}, least = all_lanes(INFINITY);
    struct extent_lanes upcoming = no_extent();
    EACH_REGISTER(dim, {
        fetch_ahead(round->upcoming + i);
        extend(&upcoming, load(round->upcoming + i, live), live, 0);
        const lanes weight = as_stored(old.share * load_own(old.scaled + i, live));
        const lanes y = only(live, load(round->z + i, live) - offset, 0), loss = weight * y;
        const lanes total = load(sums.gradients + i, LANES) + y;
        add_to(sums.decisions + i, weight);
        store(sums.gradients + i, total);
        least = lesser(least, only(live, total, INFINITY));
        mean += loss;
        if (form == BY_SERIES) {
            less_one += weight * small_exponential_less_one(-step * y);
        } else if (form == BY_EXPONENTIAL) {
            const struct exponential factor = exponential(-step * y);
            tilted += weight * factor.value;
            less_one += weight * factor.less_one;
        } else {
            const lanes scaled = weight_at(total, live, old.least, next_step);
            store(old.scaled + i, scaled);
            new_sum += scaled;
            if (form == BY_MOMENTS) {
                second += loss * y;
                third += loss * (y * y);
            } else {
                const lanes fall = (step - next_step) * (old.least - total);
                const lanes finite = greater(only(live, fall, 0), all_lanes(-1e3)); /* for 0 · x */
                tilted += scaled * above_exponential(finite);
                heaviest = greater(heaviest, weight);
            }
        }
    });
    if (form == BY_MOMENTS || form == BY_NEW_WEIGHTS)
        *weights = (struct weights){old.scaled, 1 / sum_of(new_sum), .level = old.least};
    weights->least = least_of(least);
    round->upcoming_extent = extent_in(upcoming);
    round->mean = sum_of(mean);

    struct tilt tilt = {round->mean, sum_of(tilted), sum_of(less_one)};
    if (form == BY_SERIES)
        tilt.sum = 1 + tilt.sum_less_one;
    if (form == BY_NEW_WEIGHTS) {
        tilt.sum *= most_of(heaviest);
        tilt.sum_less_one = tilt.sum - 1;
    }
    const struct moments moments = {round->mean, sum_of(second), sum_of(third)};
    round->delta = form == BY_MOMENTS ? mixability_gap_bound(moments, spread, step)
                                      : mixability_gap(tilt, round->now.lambda);
    if (form == BY_MOMENTS || form == BY_NEW_WEIGHTS) /* Hoeffding's, as the worst case assumes */
        round->delta = smaller(round->delta, step * spread * spread / 8);
}

INLINE void weigh(size_t dim, struct weights *weights, const double *totals, double step) {
    lanes sum = {0};
    EACH_REGISTER(dim, {
        const lanes scaled = weight_at(load(totals + i, LANES), live, weights->least, step);
        store(weights->scaled + i, scaled);
        sum += scaled;
    });
    weights->share = 1 / sum_of(sum);
    weights->level = weights->least;
}

/* Whether the new weights tell δ to about 10⁻⁵ λ. Those that matter lie within ln d + move of the
 * leader's exponent, the step must fall little over that distance, and Z must hold z's digits. */
INLINE bool new_weights_tell_delta(const struct softmax_round *round, double move, double log_dim,
                                   double least) {
    const double step = round->now.step, next = round->next.step;
    return move < MOVE_FOR_ONE_PASS && (step - next) * (log_dim + move) < next / 4 &&
           step * fabs(least) < 1e6;
}

INLINE void count_round(struct totals *totals, const struct softmax_round *round) {
    count_size(totals, (round->extent.most - round->extent.least) / 2);
    totals->rounds++;
    totals->offsets += round->extent.least;
    totals->inverse_step = round->now.lambda;
    totals->loss += round->mean + round->extent.least;
    totals->excess += round->mean;
    totals->stability += round->delta < 0 ? 0 : round->delta;
}

/* Into an array that is not padded. */
INLINE void copy_weights(size_t dim, struct weights weights, double *w) {
    EACH_REGISTER(dim, {
        const lanes weight = weights.share * load(weights.scaled + i, LANES);
        for (size_t k = 0; k < live; k++)
            w[i + k] = weight[k];
    });
}

/* Leaves w and θ = ln w as the general round needs them. */
INLINE void normalise(struct descent *descent, struct weights weights, double step) {
    const double log_share = log(weights.share), *totals = descent->sums.gradients;
    const struct point now = descent->now;
    EACH_REGISTER(descent->geometry.dim, {
        const lanes theta = step * (weights.level - load(totals + i, LANES)) + log_share;
        store(now.w + i, weights.share * load(now.w + i, LANES));
        store(now.theta + i, only(live, theta, 0));
    });
}

INLINE size_t play(struct descent *descent, bool step_awaits_delta, size_t row, size_t rows,
                   const double *gradients, double *decisions) {
    const size_t dim = descent->geometry.dim;
    const struct schedule schedule = descent->schedule;
    const struct running_sums sums = descent->sums;
    struct totals totals = descent->totals;
    struct weights weights = {descent->now.w, 1, .least = extent_of(dim, sums.gradients).least};
    struct softmax_round round = {.extent = extent_of(dim, gradients + row * dim),
                                  .now = pace_after(&schedule, &totals, 1),
                                  .next = pace_after(&schedule, &totals, 2)};
    for (; row < rows && is_moderate(round.now.lambda) && totals.largest < 1e100; row++) {
        const double move = round.now.step * (round.extent.most - round.extent.least);
        if (isnan(round.extent.squares) || !(move < LONGEST_MOVE))
            break;
        if (decisions)
            copy_weights(dim, weights, decisions + row * dim);
        round.z = gradients + row * dim;
        round.upcoming = row_after(round.z, dim, row, rows);
        const struct pace later = pace_after(&schedule, &totals, 3); /* early, so that none waits */
        const bool may_bound =
            !step_awaits_delta && totals.rounds * dim >= NUMBERS_WITH_EXACT_DELTA;
        if (may_bound && move < MOVE_FOR_MOMENTS) {
            record(dim, &weights, sums, &round, BY_MOMENTS);
            count_round(&totals, &round);
        } else if (may_bound &&
                   new_weights_tell_delta(&round, move, descent->max_divergence, weights.least)) {
            record(dim, &weights, sums, &round, BY_NEW_WEIGHTS);
            count_round(&totals, &round);
        } else {
            if (move < MOVE_FOR_SERIES)
                record(dim, &weights, sums, &round, BY_SERIES);
            else
                record(dim, &weights, sums, &round, BY_EXPONENTIAL);
            count_round(&totals, &round);
            round.next = pace_after(&schedule, &totals, 1);
            weigh(dim, &weights, sums.gradients, round.next.step);
        }
        round.extent = round.upcoming_extent;
        round.now = round.next;
        round.next = later;
    }
    if (totals.rounds > descent->totals.rounds)
        normalise(descent, weights, round.now.step);
    descent->totals = totals;
    return row;
}

size_t VARIANT(bregman_softmax_rounds)(struct descent *descent, size_t row, size_t rows,
                                       const double *gradients, double *decisions) {
    return descent->schedule.growth == LAMBDA_BY_STABILITY
               ? play(descent, true, row, rows, gradients, decisions)
               : play(descent, false, row, rows, gradients, decisions);
}
