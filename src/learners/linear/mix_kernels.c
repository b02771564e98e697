/* A round of the default rule; mix.c has the mathematics and the symbols. On short rows the work on
 * the eight scores takes as long as that on the features, so it too is done in registers. */
#include "learners/linear/loss_kernels.h"
#include "learners/linear/mix_features.h"
#include "learners/online/ml_poly.h"

static const struct scores RATES = {{0.25, 1, 4, 16, 64, 256}};
static const double BIAS_BOOST = 64; /* in the fastest rate, to follow a drifting level */

/* ---- Eight numbers, a register at a time ---- */

#define EACH_PART(at)                                                                              \
    _Pragma("GCC unroll 4") for (size_t at = 0; (at) < BASE_LEARNERS; (at) += LANES)

INLINE lanes part(const struct scores *values, size_t at) {
    return load(values->of + at, LANES);
}

/* `early` in the places before `k`, and `late` in the others. */
INLINE lanes split_at(size_t k, size_t at, lanes early, lanes late) {
    static const struct scores places = {{0, 1, 2, 3, 4, 5, 6, 7}};
    return choose((lane_mask)(part(&places, at) < (double)k), early, late);
}

/* ---- Scoring ---- */

/* The part of 1/λ that all features share. */
INLINE double safeguard_rate(const struct epoch *epoch) {
    return epoch->unit / sqrt(epoch->kappa);
}

/* A count is not forecast at over twice the largest so far, unless its exposure is long. */
INLINE double poisson_ceiling(const struct epoch *epoch, double initial) {
    const struct label_scales *labels = &epoch->labels;
    const double longer =
        initial == 0 && labels->exposure == 1 ? 0 : initial - log(labels->exposure);
    return labels->high > 0 ? log(2 * labels->high) + larger(longer, 0) : INFINITY;
}

/* Turns the sweep's sums into the eight scores, and mixes them. Returns them as the mixer sees
 * them: for a quantity, all but the safeguard are held to what the labels so far allow. */
INLINE const struct scores *mix_scores(const struct learner *learner,
                                       struct bregman_scratch *scratch, size_t scores,
                                       double initial, double rate) {
    const struct epoch *epoch = &mix_of(learner)->epoch;
    const bool counts = is_count(&learner->plan.loss);
    const bool clips = is_quantity(&learner->plan.loss) && learner->plan.recipe.bias;
    const lanes offset = all_lanes(initial + offset_of(learner));
    const lanes origin = all_lanes(initial + epoch->origin);
    const lanes low = all_lanes(counts ? -INFINITY : epoch->labels.low);
    const lanes high = all_lanes(counts ? poisson_ceiling(epoch, initial) : epoch->labels.high);
    struct scores *raw = scratch->raw, *seen = clips ? scratch->seen : raw;
    for (size_t score = 0; score < scores; score++) {
        double first = 0;
        lanes excess = {0}; /* over the first, so that equal scores mix to the very same number */
        EACH_PART(at) {
            const lanes sums = part(&raw[score], at);
            lanes p = split_at(SAFEGUARD, at, offset + sums, origin - rate * sums);
            store(raw[score].of + at, p);
            if (clips) {
                p = split_at(SAFEGUARD, at, lesser(greater(p, low), high), p);
                store(seen[score].of + at, p);
            }
            first = at == 0 ? p[0] : first;
            excess += part(&epoch->aggregation.shares, at) * (p - first);
        }
        scratch->scores[score] = first + sum_of(excess);
    }
    return seen;
}

/* Where labels span many misses, a tail's slope may well be true. Under poisson, an error in it
 * grows exponentially. */
static struct tails tails_for(const struct learner *learner) {
    const struct epoch *epoch = &mix_of(learner)->epoch;
    const bool wide = scores_like_labels(&learner->plan.loss) &&
                      epoch->labels.high - epoch->labels.low > 16 * epoch->labels.mean_miss;
    const double stop = is_count(&learner->plan.loss) ? 3 : 5;
    return (struct tails){wide ? INFINITY : stop, 32 * epoch->mass / larger(epoch->rows, 1)};
}

static void score_row(const struct learner *learner, struct bregman_scratch *scratch,
                      bregman_weights weights, double initial) {
    const struct mix *mix = learner->state;
    const struct records records = {learner->store.records, learner->store.stride};
    const size_t scores = learner->scores;
    struct sweep sweep = {.kappa = mix->epoch.kappa};
    if (weights == BREGMAN_LIVE_WEIGHTS) {
        sweep_row(SCORE_LIVE, records, &scratch->row, scores, &sweep, scratch->raw);
        mix_scores(learner, scratch, scores, initial, safeguard_rate(&mix->epoch));
        return;
    }
    sweep.tails = tails_for(learner);
    sweep_row(SCORE_SAVED, records, &scratch->row, scores, &sweep, scratch->raw);
    for (size_t score = 0; score < scores; score++)
        scratch->scores[score] =
            initial + offset_of(learner) + scratch->raw[score].of[saved_learner(mix)];
    if (is_count(&learner->plan.loss) && sweep.has_outliers) /* a trend may pass the ceiling */
        scratch->scores[0] = fmin(scratch->scores[0], poisson_ceiling(&mix->epoch, initial));
}

/* ---- Learning ---- */

struct loss_values {
    struct scores loss;
    struct scores damping; /* the curvature that a rate's step allows for */
};

/* The loss at eight places at once. Both arrays have an entry for each of `count` scores. */
static void evaluate(const struct loss *loss, size_t count, const struct scores *scores,
                     double label, struct loss_values *values, struct scores *gradients) {
    for (size_t at = 0; at < BASE_LEARNERS; at += LANES) {
        const struct loss_lanes found = evaluate_from(at, loss, count, scores, label, gradients);
        store(values->loss.of + at, found.loss);
        store(values->damping.of + at, found.damping);
        store(gradients->of + at, found.gradient);
    }
}

INLINE void reweigh(struct aggregation *poly, const struct scores *gains) {
    lanes growth = {0}, most = {0}, total = {0};
    EACH_PART(at) {
        const struct poly_sums sums = poly_sums_at(poly->regrets.of + at, poly->squares.of + at);
        const lanes square = part(gains, at) * part(gains, at);
        growth += poly_scaled(sums, poly->floor + DBL_MIN, square);
        most = greater(most, square);
        poly_update(sums, part(gains, at), poly->regrets.of + at, poly->squares.of + at);
    }
    poly->potential += smaller(sum_of(growth), BASE_LEARNERS);
    /* Without a floor, a rounding error could take all of π. */
    poly->floor = larger(poly->floor, most_of(most) / 64);
    struct scores weights;
    EACH_PART(at) {
        const struct poly_sums sums = poly_sums_at(poly->regrets.of + at, poly->squares.of + at);
        store(weights.of + at, poly_weights(sums, poly->floor + DBL_MIN, 0));
        total += part(&weights, at);
    }
    if (sum_of(total) > 1e-300)
        EACH_PART(at) {
            store(poly->shares.of + at, part(&weights, at) / sum_of(total));
        }
}

/* What turns a gradient into a change of score. */
INLINE double step_unit(const struct learner *learner, const struct epoch *epoch) {
    const struct loss *loss = &learner->plan.loss;
    return is_squared(loss) ? 0.5
           : scores_like_labels(loss)
               ? miss_per_slope(loss, epoch->labels.mean, epoch->labels.mean_miss)
           : is_count(loss) ? 1 / poisson_level(epoch)
                            : 1;
}

/* What the average moves towards: the rates by their shares, or itself if they have none. */
INLINE struct scores shares_among_rates(const struct aggregation *aggregation) {
    const lanes zero = {0};
    lanes total = zero;
    EACH_PART(at) {
        total += split_at(RATE_COUNT, at, part(&aggregation->shares, at), zero);
    }
    if (!(sum_of(total) > 1e-300))
        return (struct scores){.of[AVERAGE] = 1};
    struct scores shares;
    EACH_PART(at) {
        store(shares.of + at,
              split_at(RATE_COUNT, at, part(&aggregation->shares, at) / sum_of(total), zero));
    }
    return shares;
}

/* `work` holds each rate's own gradient in `slopes`, and the mix's in `gradient`. */
INLINE void descend(struct learner *learner, struct records records, size_t scores,
                    const struct sweep *sweep, const struct scores *damping) {
    const struct epoch *epoch = &mix_of(learner)->epoch;
    struct bregman_scratch *work = &learner->work;
    const double unit =
        epoch->rows > 1 && epoch->mass_of_norm > 0
            ? sweep->weight * step_unit(learner, epoch) * sqrt(epoch->rows / epoch->mass_of_norm)
            : 0;
    const double boost = (BIAS_BOOST - 1) * sweep->bias_step;
    const struct scores shares = shares_among_rates(&epoch->aggregation);
    EACH_PART(at) {
        const lanes rate = unit * part(&RATES, at);
        const lanes norm = sweep->norm + split_at(FASTEST, at, all_lanes(0), all_lanes(boost));
        const lanes size = rate / (1 + rate * norm * part(damping, at));
        for (size_t score = 0; score < scores; score++)
            store(work->slopes[score].of + at,
                  split_at(SAFEGUARD, at, size * part(&work->slopes[score], at),
                           all_lanes(sweep->weight * work->gradient[score])));
    }
    descend_row(records, &work->row, scores, work->slopes, &shares);
    for (size_t score = 0; score < scores; score++) {
        struct piece *bias = piece_of(&learner->store, BIAS_SLOT, score);
        const double more = boost * work->slopes[score].of[FASTEST];
        bias->of[FASTEST] -= (float)more;
        bias->of[AVERAGE] -= (float)(more * sweep->bias_rate * shares.of[FASTEST]);
    }
}

/* The learner sees the limited label, so the certificate pays for the difference in gradients.
 * The limited gradient is a part of the true one, and that part of the tangent lies below the loss.
 */
static void pay_for_limit(struct learner *learner, const struct scores *seen,
                          struct feedback feedback, double limited) {
    struct mix *mix = learner->state;
    struct bregman_scratch *work = &learner->work;
    const double true_gradient = work->gradient[0], mixed = work->scores[0];
    bregman_loss_at(learner, 1, work->scores, limited, work->gradient);
    const double hidden = feedback.weight * (true_gradient - work->gradient[0]);
    if (hidden != 0)
        work->height = work->loss * (hidden / true_gradient);
    for (size_t k = 0; k < BASE_LEARNERS; k++)
        mix->allowances.of[k] += hidden * (mixed - seen->of[k]);
}

/* Adds the row's losses to the regrets. Leaves each base learner's gradient in `work`, and the
 * mix's, at the label as it is to be learned. Returns that label. */
INLINE double suffer_loss(struct learner *learner, const struct scores *seen,
                          struct feedback feedback, struct loss_values *values) {
    struct mix *mix = learner->state;
    struct bregman_scratch *work = &learner->work;
    const struct loss *loss = &learner->plan.loss;
    const size_t scores = learner->scores;
    evaluate(loss, scores, seen, feedback.label, values, work->slopes);
    work->loss = loss_at(loss, scores, work->scores, feedback.label, work->point, work->gradient);
    EACH_PART(at) {
        add_to(mix->regrets.of + at, feedback.weight * (work->loss - part(&values->loss, at)));
    }
    work->height = 0;
    const double label = is_quantity(loss)
                             ? bregman_mix_limit_label(learner, work->scores[0], feedback)
                             : feedback.label;
    if (label != feedback.label) {
        pay_for_limit(learner, seen, feedback, label);
        evaluate(loss, scores, seen, label, values, work->slopes);
    }
    mix->epoch.lead += feedback.weight * (values->loss.of[STEADY] - values->loss.of[AVERAGE]);
    if (seen != work->raw)
        evaluate(loss, scores, work->raw, label, values, work->slopes);
    return label;
}

static void play_round(struct learner *learner, struct feedback feedback) {
    const struct records records = {learner->store.records, learner->store.stride};
    const size_t scores = learner->scores;
    struct epoch *epoch = &mix_of(learner)->epoch;
    struct bregman_scratch *work = &learner->work;
    const double h = feedback.weight;

    struct sweep sweep = {.kappa = epoch->kappa, h, epoch->mass, learner->plan.recipe.bias};
    if (records.stride == ONE_SCORE_STRIDE) /* the usual case, compiled apart */
        sweep_row(SCORE_AND_MEASURE, (struct records){records.start, ONE_SCORE_STRIDE}, &work->row,
                  1, &sweep, work->raw);
    else
        sweep_row(SCORE_AND_MEASURE, records, &work->row, scores, &sweep, work->raw);
    const struct scores *seen =
        mix_scores(learner, work, scores, feedback.initial, safeguard_rate(epoch));
    epoch->rows++;
    epoch->mass_of_norm += h * sweep.mass_of_norm;

    struct loss_values values;
    const double label = suffer_loss(learner, seen, feedback, &values);
    descend(learner, records, scores, &sweep, &values.damping);

    struct scores gains = {{0}};
    for (size_t score = 0; score < scores; score++) {
        const double gradient = work->gradient[score] *= h;
        work->height += gradient * (work->scores[score] - feedback.initial);
        EACH_PART(at) {
            add_to(gains.of + at, gradient * (work->scores[score] - part(&seen[score], at)));
        }
    }
    reweigh(&epoch->aggregation, &gains);

    epoch->kappa = larger(epoch->kappa, h * sweep.size);
    if (is_count(&learner->plan.loss) && label * epoch->unit > 1)
        epoch->unit = 1 / label;
    if (sweep.flags_due)
        bregman_mix_update_flags(learner);
}

const struct mix_kernels VARIANT(bregman_mix_kernels) = {score_row, play_round};
