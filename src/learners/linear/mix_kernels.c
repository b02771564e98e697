/* A round of the default rule; mix.c has the mathematics and the symbols. On short rows the work on
 * the eight scores takes as long as that on the features, so it too is done in registers. */
#include "learners/linear/loss_kernels.h"
#include "learners/linear/mix_rows.h"
#include "learners/online/ml_poly.h"

static const struct scores RATES = {{0.25, 1, 4, 16, 64, 256}};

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

enum family { LOGISTIC, SOFTMAX, PLAIN }; /* of losses */

/* A round's numbers for each score. With one score they can stay in registers. */
struct round {
    size_t scores;
    enum family family;
    struct scores *raw, *seen; /* the eight scores, and the same as the mixer sees them */
    struct scores *slopes;     /* the loss's, at each of `raw` */
    double *mixed, *gradient;  /* the prediction, and the loss's slope there */
};

INLINE struct round round_in(const struct learner *learner, struct bregman_scratch *scratch,
                             enum family family) {
    return (struct round){learner->scores, family,          scratch->raw,     scratch->seen,
                          scratch->slopes, scratch->scores, scratch->gradient};
}

INLINE bool of_quantity(const struct learner *learner, struct round round) {
    return round.family == PLAIN && is_quantity(&learner->plan.loss);
}

/* Turns the sweep's sums into the eight scores, and mixes them. For a quantity, the mixer sees all
 * but the safeguard held to what the labels so far allow. */
INLINE void mix_scores(const struct learner *learner, struct round round, double initial) {
    const struct epoch *epoch = &mix_of(learner)->epoch;
    const bool counts = round.family == PLAIN && is_count(&learner->plan.loss);
    const bool clips = of_quantity(learner, round) && learner->plan.recipe.bias;
    const double rate = safeguard_rate(epoch);
    const lanes offset = all_lanes(clips ? initial + offset_of(learner) : initial);
    const lanes origin = all_lanes(initial + epoch->origin);
    const lanes low = all_lanes(counts ? -INFINITY : epoch->labels.low);
    const lanes high = all_lanes(counts ? poisson_ceiling(epoch, initial) : epoch->labels.high);
    for (size_t score = 0; score < round.scores; score++) {
        double first = 0;
        lanes excess = {0}; /* over the first, so that equal scores mix to the very same number */
        EACH_PART(at) {
            lanes p = split_at(SAFEGUARD, at, offset, origin) +
                      split_at(SAFEGUARD, at, all_lanes(1), all_lanes(-rate)) *
                          part(&round.raw[score], at);
            store(round.raw[score].of + at, p);
            if (clips)
                p = split_at(SAFEGUARD, at, lesser(greater(p, low), high), p);
            store(round.seen[score].of + at, p);
            first = at == 0 ? p[0] : first;
            excess += part(&epoch->aggregation.shares, at) * (p - first);
        }
        round.mixed[score] = first + sum_of(excess);
    }
}

/* Where labels span many misses, a tail's slope may well be true. Under poisson, an error in it
 * grows exponentially. */
static struct tails tails_for(const struct learner *learner) {
    const struct epoch *epoch = &mix_of(learner)->epoch;
    const bool wide = scores_like_labels(&learner->plan.loss) &&
                      epoch->labels.high - epoch->labels.low > 16 * epoch->labels.mean_miss;
    const double stop = is_count(&learner->plan.loss) ? 3 : 5;
    return (struct tails){wide || mix_of(learner)->follows_tails ? INFINITY : stop,
                          32 * epoch->mass / larger(epoch->rows, 1)};
}

static void score_row(const struct learner *learner, struct bregman_scratch *scratch,
                      bregman_weights weights, double initial) {
    const struct mix *mix = learner->state;
    const size_t scores = learner->scores;
    const struct row_parts row = parts_of(learner, &scratch->row);
    struct inputs *inputs = (struct inputs *)scratch->row.notes;
    const struct tails tails = tails_for(learner);
    const bool has_outliers =
        weights == BREGMAN_LIVE_WEIGHTS
            ? score_features(row.full, scores, mix->epoch.kappa, NULL, inputs, scratch->raw)
            : score_features(row.full, scores, 0, &tails, inputs, scratch->raw);
    if (row.thin.count > 0)
        sweep_thin(row.thin, scores, 0, 0, &(struct four_floats){0}, scratch->raw);
    if (weights == BREGMAN_LIVE_WEIGHTS) {
        mix_scores(learner, round_in(learner, scratch, PLAIN), initial);
        bregman_full_matrix_score(learner, scratch, weights);
        return;
    }
    for (size_t score = 0; score < scores; score++)
        scratch->scores[score] =
            initial + offset_of(learner) + scratch->raw[score].of[saved_learner(mix)];
    if (is_count(&learner->plan.loss) && has_outliers) /* a trend may pass the ceiling */
        scratch->scores[0] = fmin(scratch->scores[0], poisson_ceiling(&mix->epoch, initial));
    bregman_full_matrix_score(learner, scratch, weights);
}

/* ---- Learning ---- */

/* The loss at eight places at once. `scores` has an entry for each score. */
INLINE void evaluate(const struct loss *loss, struct round round, const struct scores *scores,
                     double label, struct loss_values *values) {
    if (round.family == LOGISTIC)
        logistic(scores, label, values, round.slopes);
    else if (round.family == SOFTMAX)
        softmax(round.scores, scores, (size_t)label, values, round.slopes);
    else
        EACH_PART(at) {
            const struct loss_lanes found = plain_loss(loss, part(scores, at), label);
            store(values->loss.of + at, found.loss);
            store(values->damping.of + at, found.damping);
            store(round.slopes->of + at, found.gradient);
        }
}

/* The loss at the prediction. */
INLINE double evaluate_mix(const struct loss *loss, struct round round, double label) {
    return round.family == LOGISTIC ? logistic_at(*round.mixed, label, round.gradient)
           : round.family == SOFTMAX
               ? softmax_at(round.scores, round.mixed, (size_t)label, round.gradient)
               : loss_at_one(loss, *round.mixed, label, round.gradient);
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
    if (any(is_less(all_lanes(64 * poly->floor), most)))
        poly->floor = most_of(most) / 64;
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

/* Each rate descends by its own gradient, and the safeguard adds the mix's. */
INLINE void descend(struct learner *learner, struct row_parts row, struct round round,
                    const struct sweep *sweep, double norm, const struct scores *damping) {
    struct mix *mix = learner->state;
    const struct epoch *epoch = &mix->epoch;
    const double unit = epoch->rows > 1 && epoch->mass_of_norm > 0
                            ? sweep->weight *
                                  (round.family == PLAIN ? step_unit(learner, epoch) : 1) *
                                  sqrt(epoch->rows / epoch->mass_of_norm)
                            : 0;
    const double boosted = norm + (BIAS_BOOST - 1) * sweep->bias_step;
    const struct scores shares = shares_among_rates(&epoch->aggregation);
    store_floats(mix->panel.shares, &shares);
    struct scores sizes;
    EACH_PART(at) {
        const lanes rate = unit * part(&RATES, at);
        const lanes norms = split_at(FASTEST, at, all_lanes(norm), all_lanes(boosted));
        store(sizes.of + at, rate / (1 + rate * norms * part(damping, at)));
    }
    for (size_t score = 0; score < round.scores; score++) {
        struct scores steps;
        lanes mixed_step = {0};
        EACH_PART(at) {
            const lanes step = part(&sizes, at) * part(&round.slopes[score], at);
            store(steps.of + at, split_at(SAFEGUARD, at, step, all_lanes(round.gradient[score])));
            mixed_step += step * part(&shares, at);
        }
        store_floats(mix->panel.steps, &steps);
        descend_row(row.full, &mix->panel, score, sweep->bias);
        if (row.thin.count > 0)
            mix->panel.thin_steps[score] =
                (struct thin_piece){(float)-sum_of(mixed_step), (float)round.gradient[score]};
    }
    if (row.thin.count > 0)
        descend_thin(row.thin, round.scores, sweep->weight, mix->panel.thin_steps);
}

/* The learner sees the limited label, so the certificate pays for the difference in gradients.
 * The limited gradient is a part of the true one, and that part of the tangent lies below the loss.
 */
INLINE void pay_for_limit(struct learner *learner, struct round round, double weight,
                          double limited) {
    struct bregman_scratch *work = &learner->work;
    const double true_gradient = *round.gradient;
    evaluate_mix(&learner->plan.loss, round, limited);
    const double hidden = weight * (true_gradient - *round.gradient);
    if (hidden != 0)
        work->height = work->loss * (hidden / true_gradient);
    EACH_PART(at) {
        add_to(mix_of(learner)->allowances.of + at, hidden * (*round.mixed - part(round.seen, at)));
    }
}

/* Adds the row's losses to the regrets. Leaves each base learner's gradient in the round, and the
 * mix's, at the label as it is to be learned. Returns that label. */
INLINE double suffer_loss(struct learner *learner, struct round round, struct feedback feedback,
                          struct loss_values *values) {
    struct mix *mix = learner->state;
    struct bregman_scratch *work = &learner->work;
    const struct loss *loss = &learner->plan.loss;
    evaluate(loss, round, round.seen, feedback.label, values);
    const double suffered = work->loss = evaluate_mix(loss, round, feedback.label);
    EACH_PART(at) {
        add_to(mix->regrets.of + at, feedback.weight * (suffered - part(&values->loss, at)));
    }
    work->height = 0;
    const double label = of_quantity(learner, round)
                             ? bregman_mix_limit_label(learner, *round.mixed, feedback)
                             : feedback.label;
    if (of_quantity(learner, round) && label != feedback.label) {
        pay_for_limit(learner, round, feedback.weight, label);
        evaluate(loss, round, round.seen, label, values);
    }
    mix->epoch.lead += feedback.weight * (values->loss.of[STEADY] - values->loss.of[AVERAGE]);
    if (of_quantity(learner, round) && learner->plan.recipe.bias)
        evaluate(loss, round, round.raw, label, values);
    return label;
}

INLINE void play(struct learner *learner, struct row_parts row, struct round round,
                 struct feedback feedback) {
    struct mix *mix = learner->state;
    struct epoch *epoch = &mix->epoch;
    struct bregman_scratch *work = &learner->work;
    const double h = feedback.weight;

    struct sweep sweep = {.bias = learner->plan.recipe.bias, epoch->kappa, h, epoch->mass};
    sweep_row(row.full, &mix->panel, round.scores, &sweep, round.raw);
    if (row.thin.count > 0)
        sweep_thin(row.thin, round.scores, h, epoch->rows, &sweep.totals, round.raw);
    const struct scores totals = totals_of(sweep.totals);
    mix_scores(learner, round, feedback.initial);
    epoch->rows++;
    epoch->mass_of_norm += h * totals.of[MASS_OF_NORM];

    struct loss_values values;
    const double label = suffer_loss(learner, round, feedback, &values);
    struct scores gains = {{0}};
    double steepness = 0;
    for (size_t score = 0; score < round.scores; score++) {
        const double mixed = work->scores[score] = round.mixed[score];
        const double gradient = work->gradient[score] = round.gradient[score] *= h;
        work->height += gradient * (mixed - feedback.initial);
        steepness += fabs(gradient);
        EACH_PART(at) add_to(gains.of + at, gradient * (mixed - part(&round.seen[score], at)));
    }
    descend(learner, row, round, &sweep, totals.of[NORM], &values.damping);
    reweigh(&epoch->aggregation, &gains);

    /* θ′ = θ·S/S′ + g·x/S′ is rounded four times at most in either term. */
    learner->tangents.rounding +=
        2 * FLT_EPSILON * (totals.of[THETA_SIZE] + steepness * (double)work->row.count);
    epoch->kappa = larger(epoch->kappa, h * totals.of[RAW_SIZE]);
    if (round.family == PLAIN && is_count(&learner->plan.loss) && label * epoch->unit > 1)
        epoch->unit = 1 / label;
    if (sweep.flags_due) {
        settle(learner);
        bregman_mix_update_flags(learner);
    }
}

/* ---- The round is compiled apart for each family of losses, and for dense rows ---- */

INLINE void play_row(struct learner *learner, struct round round, struct feedback feedback) {
    if (is_dense(&learner->store, &learner->work.row)) {
        play(learner, (struct row_parts){.full = dense_row(learner)}, round, feedback);
        return;
    }
    if (mix_of(learner)->panel.held > 0)
        settle(learner);
    play(learner, parts_of(learner, &learner->work.row), round, feedback);
}

INLINE void play_one_score(struct learner *learner, enum family family, struct feedback feedback) {
    struct scores raw, seen, slopes;
    double mixed = 0, gradient = 0;
    play_row(learner, (struct round){1, family, &raw, &seen, &slopes, &mixed, &gradient}, feedback);
}

static void play_round(struct learner *learner, double label, double weight, double initial) {
    const struct feedback feedback = {label, weight, initial};
    if (learner->plan.loss.kind == &bregman_logistic_loss) {
        play_one_score(learner, LOGISTIC, feedback);
    } else if (learner->plan.loss.kind == &bregman_softmax_loss) {
        play_row(learner, round_in(learner, &learner->work, SOFTMAX), feedback);
    } else {
        play_one_score(learner, PLAIN, feedback);
    }
}

const struct mix_kernels VARIANT(bregman_mix_kernels) = {score_row, play_round, settle};
