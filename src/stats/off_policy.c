/* With w = the policy's chance of the logged arm over the log's, and n rows of rewards r,
 *
 *     ips = Σwr/n        snips = Σwr/Σw        effective sample size = (Σw)²/Σw²
 *     doubly robust = the mean of m + α(F − m) + w(r − m − α(f − m))            Dudík et al. 2011
 *
 * where f predicts the logged arm's reward, F the policy's, and m is the mean so far. α, the slope
 * of r on f over earlier rows, mutes a poor model.
 *
 * A normal interval fails when few rows carry the sum, as with rare clicks. This one takes the
 * parts of r above and below its median as sums of rare events, gives each the gamma interval of
 * Fay and Feuer (1997), and lets the share of the policy that the log does not cover earn the least
 * or the most possible.
 *
 * The rows of a slate come of one draw, so the terms of each slate are added before they are
 * squared. */
#include "stats/off_policy.h"

#include "stats/intervals.h"

#include <stdlib.h>

static const double PLAUSIBLE_MEAN_WEIGHT = 1.2;

static double clamp(double x, double low, double high) {
    return fmin(fmax(x, low), high);
}

static void absorb(struct stratum *into, const struct stratum *other) {
    into->rows += other->rows;
    for (size_t kind = 0; kind < 2; kind++) {
        into->weights[kind] += other->weights[kind];
        into->squares[kind] += other->squares[kind];
    }
}

static int by_value(const void *a, const void *b) {
    const double x = ((const struct stratum *)a)->value, y = ((const struct stratum *)b)->value;
    return (x > y) - (x < y);
}

static void sort_and_merge(struct tally *tally) {
    if (tally->stratum_count == 0)
        return;
    qsort(tally->strata, tally->stratum_count, sizeof *tally->strata, by_value);
    size_t last = 0;
    for (size_t i = 1; i < tally->stratum_count; i++)
        if (tally->strata[i].value == tally->strata[last].value)
            absorb(&tally->strata[last], &tally->strata[i]);
        else
            tally->strata[++last] = tally->strata[i];
    tally->stratum_count = last + 1;
}

bregman_status bregman_tally_reserve(struct tally *tally, size_t arm_count, bregman_error *error) {
    if (!bregman_grow(&tally->arena, &tally->arms, &tally->arm_room, arm_count,
                      sizeof *tally->arms))
        return OUT_OF_MEMORY(error);
    if (!bregman_reserve(&tally->siblings, &tally->sibling_room, tally->sibling_count + 1,
                         sizeof *tally->siblings))
        return OUT_OF_MEMORY(error);
    if (tally->stratum_count < tally->stratum_room)
        return BREGMAN_OK;
    sort_and_merge(tally);
    const size_t room = 2 * tally->stratum_count + 8;
    if (room > tally->stratum_room) {
        struct stratum *more = realloc(tally->strata, room * sizeof *more);
        if (!more)
            return OUT_OF_MEMORY(error);
        tally->strata = more;
        tally->stratum_room = room;
    }
    return BREGMAN_OK;
}

void bregman_tally_free(struct tally *tally) {
    free(tally->strata);
    free(tally->siblings);
    bregman_arena_clear(&tally->arena);
}

static void add_robust_term(struct tally *tally, const struct observation *row, double weight) {
    const double mean = tally->rows > 0 ? tally->total / (double)tally->rows : 0;
    const double trust = tally->spread > 0 ? clamp(tally->fit / tally->spread, 0, 1) : 0;
    const double predicted = row->predicted - mean, actual = row->value - mean;
    double parts[2] = {mean + trust * (row->blank - mean), 0};
    parts[row->uncounted] += trust * row->lift - weight * (mean + trust * predicted);
    for (size_t i = 0; i < 2; i++) {
        tally->corrections[i] += parts[i];
        tally->correction_products[i] += parts[0] * parts[i];
    }
    tally->correction_products[2] += parts[1] * parts[1];
    tally->fit += weight * weight * predicted * actual;
    tally->spread += weight * weight * predicted * predicted;
}

/* The other arms had a chance of 1 − p between them, so one of them has at least this weight. */
static void note_passed_over(struct tally *tally, const struct observation *row) {
    /* Uniform gives them ½ or more. */
    const double others = row->uncounted ? 1 : fmax(1 - row->chances[row->place], 0);
    const double weight = (row->uncounted ? 0.5 : others) / fmax(1 - row->probability, 1e-100);
    const int class = weight < 1 ? 0 : 1 + ilogb(weight);
    tally->passed_over[row->uncounted][class < WEIGHT_CLASSES ? class : WEIGHT_CLASSES - 1] +=
        others;
    tally->maybe_barred[row->uncounted] += row->least_probability == 0 ? others : 0;
}

static void note_support(struct tally *tally, const struct observation *row, double weight) {
    double likeliest = 0;
    for (size_t i = 0; i < row->offer.count; i++) {
        likeliest = row->chances[i] > likeliest ? row->chances[i] : likeliest;
        tally->arms[row->offer.arms[i]].chances += row->uncounted ? 0 : row->chances[i];
    }
    tally->arms[row->offer.arms[row->place]].tried = true;
    tally->random_policy |= likeliest < 1 || row->uncounted;
    tally->certain_rows += row->probability == 1 || row->least_probability == 0;
    const bool known = row->least_probability > 0;
    tally->heaviest_assumed |= !known;
    if (!known)
        note_passed_over(tally, row);
    double *heaviest = &tally->heaviest[row->uncounted];
    *heaviest = fmax(*heaviest,
                     known ? likeliest / fmax(row->least_probability, LEAST_PROBABILITY) : weight);
}

static void note_slot(struct tally *tally, const struct observation *row, double weight) {
    const size_t slots = row->slots > 1 ? row->slots : 1, rows = ++tally->slot_rows[row->slot];
    tally->decisions = rows > tally->decisions ? rows : tally->decisions;
    tally->most_slots = slots > tally->most_slots ? slots : tally->most_slots;
    tally->whole_slates += 1 / (double)slots;
    if (slots > 1)
        tally->siblings[tally->sibling_count++] =
            (struct sibling){row->decision, row->value, weight, (unsigned)slots, row->uncounted};
}

void bregman_tally_add(struct tally *tally, const struct observation *observation) {
    const double weight = observation->chances[observation->place] / observation->probability;
    add_robust_term(tally, observation, weight);
    note_support(tally, observation, weight);
    note_slot(tally, observation, weight);
    struct stratum *stratum = &tally->strata[tally->stratum_count++];
    *stratum = (struct stratum){.value = observation->value, .rows = 1};
    stratum->weights[observation->uncounted] = weight;
    stratum->squares[observation->uncounted] = weight * weight;
    tally->total += observation->value;
    tally->weights[observation->uncounted] += weight;
    tally->earned[observation->uncounted] += weight * observation->value;
    tally->rows++;
}

double bregman_running_estimate(const struct tally *tally, size_t arm_count) {
    const double share = 1 / (double)arm_count;
    return rows_per_decision(tally) * (tally->earned[0] + share * tally->earned[1]) /
           (tally->weights[0] + share * tally->weights[1]);
}

/* The mean over the rows of w times something, and the variance of that mean as a count's. */
struct part {
    double mean, variance;
};

static void add_to(struct part *part, const struct stratum *stratum, double factor, double share,
                   double rows) {
    part->mean += (stratum->weights[0] + share * stratum->weights[1]) * factor / rows;
    part->variance +=
        (stratum->squares[0] + share * share * stratum->squares[1]) * pow(factor / rows, 2);
}

static int by_decision(const void *a, const void *b) {
    const uint64_t x = ((const struct sibling *)a)->decision;
    const uint64_t y = ((const struct sibling *)b)->decision;
    return (x > y) - (x < y);
}

/* Whether the ids name rows, and so do not say which belong together. The siblings are sorted. */
static bool has_ids_of_rows(const struct tally *tally) {
    for (size_t i = 1; i < tally->sibling_count; i++)
        if (tally->siblings[i].decision == tally->siblings[i - 1].decision)
            return false;
    return tally->rows > tally->decisions;
}

/* What the products of a slate's terms add to a part's variance. A term is w (base + slope (r −
 * pivot)), if that is positive. Where ids are missing or come again, the Cauchy–Schwarz inequality
 * still limits the sum. The siblings are sorted. */
static double covariance(const struct tally *tally, double share, double base, double slope,
                         double pivot) {
    const bool are_grouped = !has_ids_of_rows(tally);
    double total = 0, sum = 0, products = 0, most = 0;
    for (size_t i = 0; i < tally->sibling_count; i++) {
        const struct sibling *row = &tally->siblings[i];
        const double term = row->weight * (row->uncounted ? share : 1) *
                            fmax(base + slope * (row->value - pivot), 0) / (double)tally->rows;
        products += 2 * sum * term;
        sum += term;
        most += (row->slots - 1) * term * term;
        if (i + 1 == tally->sibling_count || (are_grouped && row[1].decision != row->decision)) {
            total += fmin(products, most);
            sum = products = most = 0;
        }
    }
    return total;
}

/* As one more decision would change a mean, if all its weights were the largest possible. */
static double largest_step(const struct tally *tally, const struct estimate *estimate) {
    return (double)tally->most_slots * estimate->heaviest / (double)tally->rows;
}

static double lower_end(struct part part) {
    return bregman_gamma_end(part.mean, part.variance, LOWER_TAIL);
}

/* As if one more row had come with the largest term possible, which adds `step` to the mean. */
static double upper_end(struct part part, double step) {
    return bregman_gamma_end(part.mean + step, part.variance + step * step, UPPER_TAIL);
}

static double lower_median(const struct tally *tally) {
    const struct stratum *stratum = tally->strata;
    for (size_t below = stratum->rows; 2 * below < tally->rows; below += stratum->rows)
        stratum++;
    return stratum->value;
}

/* Works in units of the range, in which no square overflows. */
static void find_interval(const struct tally *tally, struct range range, double share,
                          struct estimate *estimate) {
    const double rows = (double)tally->rows, span = range.high - range.low;
    const double pivot = lower_median(tally), step = largest_step(tally, estimate);
    const double room_above = (range.high - pivot) / span, room_below = (pivot - range.low) / span;
    struct part above = {0}, below = {0};
    for (size_t i = 0; i < tally->stratum_count; i++) {
        const double excess = (tally->strata[i].value - pivot) / span;
        add_to(excess > 0 ? &above : &below, &tally->strata[i], fabs(excess), share, rows);
    }
    above.variance += covariance(tally, share, 0, 1 / span, pivot);
    below.variance += covariance(tally, share, 0, -1 / span, pivot);
    /* The weights' true mean is at most 1. Where a row of tiny chance has lifted theirs far above
     * that, it has lifted its own part as much, and the lower end must not rest on that. */
    const double discount = fmin(1, PLAUSIBLE_MEAN_WEIGHT / estimate->mean_weight);
    const double low = discount * lower_end(above) - upper_end(below, step * room_below) -
                       estimate->uncovered * room_below;
    const double high = upper_end(above, step * room_above) - discount * lower_end(below) +
                        estimate->uncovered * room_above;
    estimate->interval[0] = clamp(pivot + span * low, range.low, range.high);
    estimate->interval[1] = clamp(pivot + span * high, range.low, range.high);
}

/* Returns how much of that share is no accident. While no weight passes the heaviest, an arm goes
 * untried with a chance of at most exp(−Σ chances/heaviest), which among many arms is usual. */
static double find_untried(const struct tally *tally, struct estimate *estimate) {
    double most = 0, accidental = 0, variance = 0;
    for (size_t arm = 0; arm < tally->arm_room; arm++) {
        const struct arm_use use = tally->arms[arm];
        const double share = use.chances / (double)tally->rows;
        const double missed = exp(-use.chances / estimate->heaviest);
        accidental += share * missed;
        variance += share * share * missed * (1 - missed);
        estimate->untried += use.tried ? 0 : share;
        if (!use.tried && share > most) {
            estimate->untried_arm = arm;
            most = share;
        }
    }
    const double excess = fmax(estimate->untried - accidental - 2 * sqrt(variance), 0);
    if (tally->random_policy) /* the weights may show that nothing is missing */
        estimate->untried = clamp(1 - estimate->mean_weight, excess, estimate->untried);
    return excess;
}

/* The share of the policy that the rows themselves show to be far heavier than any seen. */
static double out_of_reach(const struct tally *tally, double share, struct part weights,
                           double heaviest) {
    double heavy = 0;
    for (int class = 3 + ilogb(heaviest); class < WEIGHT_CLASSES; class ++)
        heavy += tally->passed_over[0][class] + (1 - share) * tally->passed_over[1][class];
    /* The log does not say which arm was barred, so only the weights can clear the policy's. */
    const double barred = tally->maybe_barred[0] + (1 - share) * tally->maybe_barred[1];
    const double rows = (double)tally->rows;
    return fmax(heavy / rows, fmin(barred / rows, 1 - lower_end(weights)));
}

/* Each correction has mean 0 if the model knew nothing of its row's draw. A column that was filled
 * in afterwards, or rows sorted by their arms or rewards, show as a sum far from 0. */
static void find_doubly_robust(const struct tally *tally, struct range range, double share,
                               struct estimate *estimate) {
    const double *products = tally->correction_products;
    const double sum = tally->corrections[0] + share * tally->corrections[1];
    const double squares = products[0] + share * (2 * products[1] + share * products[2]);
    const double robust = estimate->ips + sum / (double)tally->rows;
    if (isnan(robust))
        return;
    const double value = clamp(robust, range.low, range.high);
    estimate->model_peeked = fabs(sum) > 3 * sqrt(squares) &&
                             (value < estimate->interval[0] || value > estimate->interval[1]);
    estimate->doubly_robust = estimate->model_peeked ? NAN : value;
}

struct estimate bregman_estimate(struct tally *tally, size_t arm_count, struct range range) {
    struct estimate estimate = {NAN, NAN,  NAN, 0, {NAN, NAN}, NAN, NAN, NAN, 0, 0, BREGMAN_NOWHERE,
                                NAN, false};
    if (tally->rows == 0)
        return estimate;
    sort_and_merge(tally);
    const double rows = (double)tally->rows, share = 1 / (double)arm_count;
    struct part weights = {0}, earned = {0};
    for (size_t i = 0; i < tally->stratum_count; i++) {
        add_to(&weights, &tally->strata[i], 1, share, rows);
        add_to(&earned, &tally->strata[i], tally->strata[i].value, share, rows);
    }
    if (tally->sibling_count > 0)
        qsort(tally->siblings, tally->sibling_count, sizeof *tally->siblings, by_decision);
    weights.variance += covariance(tally, share, 1, 0, 0);
    estimate.logged = tally->total / (double)tally->decisions;
    estimate.mean_weight = weights.mean;
    estimate.heaviest = fmax(1, fmax(tally->heaviest[0], share * tally->heaviest[1]));
    estimate.unseen = fmax(0, 1 - upper_end(weights, largest_step(tally, &estimate)));
    const double absent =
        find_untried(tally, &estimate) + out_of_reach(tally, share, weights, estimate.heaviest);
    /* Weights that fall short of even that, by three standard errors, show a gap of unknown size.
     */
    const bool has_gap = estimate.unseen - absent > sqrt(weights.variance);
    estimate.uncovered = has_gap ? 1 - lower_end(weights) : clamp(absent, estimate.unseen, 1);
    if (weights.mean == 0)
        return estimate;
    estimate.ips = earned.mean;
    estimate.snips = earned.mean / weights.mean;
    estimate.effective_sample_size = weights.mean / weights.variance * weights.mean;
    find_interval(tally, range, share, &estimate);
    find_doubly_robust(tally, range, share, &estimate);
    double *const values[] = {&estimate.ips, &estimate.snips, &estimate.doubly_robust,
                              &estimate.interval[0], &estimate.interval[1]};
    for (size_t i = 0; i < sizeof values / sizeof *values; i++)
        *values[i] *= rows_per_decision(tally);
    return estimate;
}
