/* The default: lazy mirror descent with Tsallis entropy and a log barrier, which stops one lucky
 * click from taking the traffic. A reward r for arm a, drawn with chance q_a, counts as
 *
 *     δ = r − m, clipped to ±S;    G_i −= δ for each offered arm;    G_a += δ/q_a;    V += δ²
 *
 * G_i (`gain`) estimates the regret against arm i. The running mean m (`baseline`) removes what all
 * arms share, and S (`scale`) is the spread of the rewards seen, so a wide declared range costs
 * little. The map's weights are β = √(S² + V)/4 and B = 2S: rare clicks give a small V, and so
 * long steps. docs/bandit-theory.md proves the certificate.
 *
 * In a slate of k slots the chances add up to k, each G_i loses δ/k, and δ allows for the slot.
 *
 * `tracking` also lets G and V fade, and starts afresh when the rewards fall for good. */
#include "core/certificate.h"
#include "learners/bandit/rule.h"
#include "learners/online/tsallis_inf.h"
#include "stats/cusum.h"

struct yardstick {
    double baseline, scale, squares;
};

struct estimates {
    double baseline, scale, squares;
    /* Those three at the latest slate, so that none of its slots is judged by another's reward. */
    struct yardstick at_slate;
    double level; /* the last decision's x, from which the next search starts */
    double stability, clipped;
    double spared; /* the part of `clipped` that a wild reward brought */

    struct cusum cusum;
    double inflation; /* gains are kept 1 + this times too large, so that fading touches no arm */
    size_t restarted; /* how many decisions came before the last restart */
};

static const double BASELINE_MEMORY = 1000, FADING = 1e-5;

static double unit_of(const struct estimates *estimates) {
    return 1 + estimates->inflation;
}

static struct tsallis_barrier map_of(double scale, double squares) {
    return (struct tsallis_barrier){sqrt(scale * scale + squares) / 4, 2 * scale};
}

static struct yardstick yardstick_of(const struct estimates *estimates) {
    return (struct yardstick){estimates->baseline, estimates->scale, estimates->squares};
}

/* Solves over the offered arms that have a gain, and returns how many those are. */
static size_t follow_known(struct policy *policy, struct offer offer, struct tsallis_barrier map,
                           double *p) {
    struct estimates *estimates = policy->state;
    const double shrink = 1 / unit_of(estimates);
    size_t count = 0;
    for (size_t i = 0; i < offer.count; i++)
        if (policy->arms[offer.arms[i]].known)
            policy->scratch[0][count++] = policy->arms[offer.arms[i]].gain * shrink;
    if (count > 0 && policy->slots > 1)
        estimates->level =
            bregman_follow_leaders(map, count, count < policy->slots ? count : policy->slots,
                                   policy->scratch[0], estimates->level, p, policy->scratch + 1);
    else if (count > 0)
        estimates->level = bregman_follow_leader(map, count, policy->scratch[0], estimates->level,
                                                 p, policy->scratch[1]);
    return count;
}

static void welcome(struct policy *policy, struct offer offer, double gain) {
    for (size_t i = 0; i < offer.count; i++) {
        struct standing *arm = &policy->arms[offer.arms[i]];
        arm->gain = arm->known ? arm->gain : gain;
        arm->known = true;
    }
}

static double weigh(struct policy *policy, struct offer offer, double *q) {
    struct estimates *estimates = policy->state;
    const double count = (double)offer.count, even = (double)policy->slots / count;
    estimates->at_slate = yardstick_of(estimates);
    if (estimates->scale == 0) {
        welcome(policy, offer, 0);
        for (size_t i = 0; i < offer.count; i++)
            q[i] = even;
        return 0;
    }
    /* Rewards that are still on their way would make full steps overshoot. */
    const double caution = 1 + 16 * (double)policy->awaited / fmax((double)policy->rewards, 1);
    const struct tsallis_barrier map = map_of(estimates->scale, caution * estimates->squares);
    const size_t known = follow_known(policy, offer, map, q);
    if (known < offer.count) {
        const double even_share = estimates->level - pull_of(map, even);
        welcome(policy, offer, known > 0 ? even_share * unit_of(estimates) : 0);
        follow_known(policy, offer, map, q);
    }
    /* Until the rewards have filled their range, a larger one may be hiding. */
    const double round = (double)policy->decisions + 1;
    const double mixing = estimates->scale < 1 ? sqrt(count / (4 * round + 9 * count)) : 0;
    mix_evenly(offer.count, policy->slots, q, mixing);
    return mixing;
}

static void set_scale(struct policy *policy) {
    struct estimates *estimates = policy->state;
    const double spread = spread_of(policy->span);
    estimates->scale = spread > 0.5 ? 1 : spread > 1e-100 ? spread : 0; /* S² must not underflow */
}

static double clip_to_scale(double scale, double excess) {
    return excess > scale ? scale : excess < -scale ? -scale : excess;
}

static void add_surprise(struct policy *policy, const struct draw *draw, double surprise) {
    struct estimates *estimates = policy->state;
    const double kept = surprise * unit_of(estimates), share = kept / (double)draw->seat.slots;
    for (size_t i = 0; i < draw->offer.count; i++)
        policy->arms[draw->offer.arms[i]].gain -= share;
    policy->arms[draw->arm].gain += kept / draw->probability;
    estimates->squares += surprise * surprise;
    set_scale(policy);
}

/* Sets the surprise apart from the reward that the slot leads one to expect of any arm. */
static double excess_of(const struct policy *policy, const struct draw *draw, double reward,
                        double baseline) {
    const double above_least = fmax(baseline - policy->span.least, 0);
    return reward - baseline - (draw->seat.effect - 1) * above_least;
}

static bool is_of_latest_slate(const struct policy *policy, const struct draw *draw) {
    return draw->seat.slots > 1 &&
           policy->decisions - draw->number < draw->seat.slots - draw->seat.slot;
}

static bregman_status learn(struct policy *policy, const struct draw *draw, double reward,
                            bregman_error *error) {
    (void)error;
    struct estimates *estimates = policy->state;
    if (policy->rewards == 0)
        estimates->baseline = estimates->at_slate.baseline = 0.5;
    const double admitted = admit_reward(&policy->span, policy->rewards, reward);
    const struct yardstick by =
        is_of_latest_slate(policy, draw) ? estimates->at_slate : yardstick_of(estimates);
    const double excess = excess_of(policy, draw, admitted, by.baseline);
    const double surprise = clip_to_scale(by.scale, excess);
    const double spared = fabs(reward - admitted) / draw->probability;
    estimates->spared += spared;
    estimates->clipped += fabs(excess - surprise) / draw->probability + spared;
    if (by.scale > 0) {
        const double p = unmixed_weight(draw), d = surprise * p / draw->probability;
        estimates->stability += d - surprise + stability_of(map_of(by.scale, by.squares), p, d);
    }
    add_surprise(policy, draw, surprise * draw->seat.leverage);
    policy->arms[draw->arm].rewards++;
    policy->arms[draw->arm].total += admitted;
    estimates->baseline +=
        (admitted - estimates->baseline) / fmin((double)policy->rewards + 1, BASELINE_MEMORY);
    return BREGMAN_OK;
}

/* The baseline was taken off the first reward, so it is not taken off again. */
static bregman_status revise(struct policy *policy, const struct draw *draw, double before,
                             double after, bregman_error *error) {
    (void)error;
    struct estimates *estimates = policy->state;
    if (draw->number <= estimates->restarted)
        return BREGMAN_OK;
    const double learned = within_span(policy->span, before);
    const double change = admit_reward(&policy->span, policy->rewards, after) - learned;
    add_surprise(policy, draw, clip_to_scale(estimates->scale, change) * draw->seat.leverage);
    policy->arms[draw->arm].total += change;
    bregman_cusum_revise(&estimates->cusum, change);
    return BREGMAN_OK;
}

static void multiply_gains(struct policy *policy, double factor) {
    for (size_t i = 0; i < policy->arm_count; i++)
        policy->arms[i].gain *= factor;
}

static size_t leader_of(const struct policy *policy) {
    size_t leader = 0;
    for (size_t i = 1; i < policy->arm_count; i++)
        leader = policy->arms[i].gain > policy->arms[leader].gain ? i : leader;
    return leader;
}

static bregman_status learn_and_forget(struct policy *policy, const struct draw *draw,
                                       double reward, bregman_error *error) {
    struct estimates *estimates = policy->state;
    if (draw->number <= estimates->restarted)
        return BREGMAN_OK;
    learn(policy, draw, reward, error);
    estimates->squares *= 1 - FADING;
    estimates->inflation = (estimates->inflation + FADING) / (1 - FADING);
    if (bregman_cusum_detects(&estimates->cusum, within_span(policy->span, reward))) {
        bregman_cusum_reset(&estimates->cusum, leader_of(policy));
        multiply_gains(policy, 0);
        estimates->squares = 0;
        estimates->restarted = policy->decisions;
        policy->restarts++;
    }
    if (estimates->inflation > 1) {
        multiply_gains(policy, 1 / unit_of(estimates));
        estimates->inflation = 0;
    }
    return BREGMAN_OK;
}

static void rescale(struct policy *policy, struct rescaling by) {
    struct estimates *estimates = policy->state;
    multiply_gains(policy, by.factor);
    estimates->squares *= by.factor * by.factor;
    estimates->cusum.variance *= by.factor * by.factor;
    estimates->baseline = by.factor * estimates->baseline + by.shift;
    estimates->cusum.mean = by.factor * estimates->cusum.mean + by.shift;
    for (struct standing *arm = policy->arms; arm < policy->arms + policy->arm_count; arm++)
        arm->total = by.factor * arm->total + by.shift * arm->rewards;
    rescale_span(&policy->span, by);
    set_scale(policy);
    estimates->at_slate = yardstick_of(estimates);
}

static bregman_status certify(struct policy *policy, bregman_guarantee *guarantee,
                              bregman_error *error) {
    (void)error;
    const struct estimates *estimates = policy->state;
    const double arms = (double)policy->arm_count, slots = (double)policy->slots;
    const double rounds = (double)policy->rewards / slots;
    double *gains = policy->scratch[0], mean = 0;
    for (size_t i = 0; i < policy->arm_count; i++) {
        gains[i] = policy->arms[i].gain;
        mean += gains[i] / arms;
    }
    const double top = take_largest(policy->arm_count, gains, policy->slots);
    const double penalty =
        penalty_of(map_of(estimates->scale, estimates->squares), arms, slots, rounds);
    guarantee->linearized_regret = figure(top + estimates->clipped);
    guarantee->bound =
        figure((top - slots * mean) / rounds + penalty + estimates->stability + estimates->clipped);
    guarantee->worst_case_bound =
        policy->slots > 1 ? missing_figure("no worst case is proved for slates")
                          : figure(sqrt(arms * rounds) * (3.5 + 4 * sqrt(log2(1 + 4 * rounds))) +
                                   arms * (5 + 2 * log(rounds)) + estimates->spared);
    return BREGMAN_OK;
}

static void archive_estimates(struct policy *policy, struct archive *archive) {
    struct estimates *estimates = policy->state;
    archive_number(archive, &estimates->baseline);
    archive_number(archive, &estimates->squares);
    archive_span(archive, &policy->span);
    double *numbers[] = {&estimates->level, &estimates->stability, &estimates->clipped,
                         &estimates->inflation};
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++)
        archive_number(archive, numbers[i]);
    bregman_archive_cusum(archive, &estimates->cusum);
    bregman_archive_count(archive, &estimates->restarted);
    double *later[] = {&estimates->spared, &estimates->at_slate.baseline,
                       &estimates->at_slate.scale, &estimates->at_slate.squares};
    for (size_t i = 0; !is_version_1(archive) && i < sizeof later / sizeof *later; i++)
        archive_number(archive, later[i]);
    set_scale(policy);
}

const struct bandit_rule bregman_auto_rule = {
    .state_size = sizeof(struct estimates),
    .fills_slates = true,
    .weigh = weigh,
    .learn = learn,
    .revise = revise,
    .rescale = rescale,
    .certify = certify,
    .archive = archive_estimates,
};

const struct bandit_rule bregman_tracking_rule = {
    .state_size = sizeof(struct estimates),
    .forgets = true,
    .fills_slates = true,
    .weigh = weigh,
    .learn = learn_and_forget,
    .revise = revise,
    .rescale = rescale,
    .archive = archive_estimates,
};
