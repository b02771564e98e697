/* Rules to compare with. Each plays the arm with the highest index, and assumes that every arm's
 * rewards are drawn from one fixed law, so none has a bound against a hostile table.
 *
 *     greedy     the mean reward, after one try of each arm
 *     ucb        that plus √(2 ln t/n)                              Auer et al. 2002
 *     thompson   a draw from Beta(1 + successes, 1 + failures)      Thompson 1933 */
#include "learners/bandit/best_of_betas.h"
#include "learners/bandit/rule.h"

/* Turns the indices in q into certainty of the highest: among equals, the first of those that await
 * the fewest rewards. */
static double pick_highest(const struct policy *policy, struct offer offer, double *q) {
    size_t best = 0;
    for (size_t i = 1; i < offer.count; i++) {
        const bool idler =
            policy->arms[offer.arms[i]].awaited < policy->arms[offer.arms[best]].awaited;
        best = q[i] > q[best] || (q[i] == q[best] && idler) ? i : best;
    }
    for (size_t i = 0; i < offer.count; i++)
        q[i] = i == best;
    return 0;
}

/* A try counts from its decision, or one arm would be tried until its first reward came. Until then
 * the arm is taken to be as good as the best. */
static double weigh_with_bonus(const struct policy *policy, struct offer offer, double bonus,
                               double *q) {
    double best = 0;
    for (size_t i = 0; i < offer.count; i++) {
        const struct standing *arm = &policy->arms[offer.arms[i]];
        q[i] = arm->total / fmax(arm->rewards, 1);
        best = q[i] > best ? q[i] : best;
    }
    for (size_t i = 0; i < offer.count; i++) {
        const struct standing *arm = &policy->arms[offer.arms[i]];
        const double tries = arm->rewards + (double)arm->awaited;
        q[i] = tries > 0 ? (arm->rewards > 0 ? q[i] : best) + sqrt(bonus / tries) : INFINITY;
    }
    return pick_highest(policy, offer, q);
}

static double weigh_greedy(struct policy *policy, struct offer offer, double *q) {
    return weigh_with_bonus(policy, offer, 0, q);
}

static double weigh_ucb(struct policy *policy, struct offer offer, double *q) {
    return weigh_with_bonus(policy, offer, 2 * log((double)policy->decisions + 1), q);
}

static bregman_status count_reward(struct policy *policy, const struct draw *draw, double reward,
                                   bregman_error *error) {
    (void)error;
    policy->arms[draw->arm].rewards++;
    policy->arms[draw->arm].total += reward;
    return BREGMAN_OK;
}

static bregman_status revise_reward(struct policy *policy, const struct draw *draw, double before,
                                    double after, bregman_error *error) {
    (void)error;
    struct standing *arm = &policy->arms[draw->arm];
    arm->total = fmin(fmax(arm->total + after - before, 0), arm->rewards);
    return BREGMAN_OK;
}

static struct betas posteriors(struct policy *policy, struct offer offer) {
    for (size_t i = 0; i < offer.count; i++) {
        const struct standing *arm = &policy->arms[offer.arms[i]];
        policy->scratch[0][i] = 1 + arm->total;
        policy->scratch[1][i] = 1 + arm->rewards - arm->total;
    }
    return (struct betas){offer.count, policy->scratch[0], policy->scratch[1]};
}

static double weigh_thompson(struct policy *policy, struct offer offer, double *q) {
    const struct betas laws = posteriors(policy, offer);
    for (size_t i = 0; i < offer.count; i++)
        q[i] = bregman_random_beta(&policy->generator, laws.alpha[i], laws.beta[i]);
    return pick_highest(policy, offer, q);
}

static void thompson_chances(struct policy *policy, struct offer offer, double *q) {
    bregman_best_of_betas(posteriors(policy, offer), policy->scratch + 2, q);
}

/* A reward between 0 and 1 is the chance of a success. */
static bregman_status count_success(struct policy *policy, const struct draw *draw, double reward,
                                    bregman_error *error) {
    if (reward > 0 && reward < 1)
        reward = random_uniform(&policy->generator) < reward;
    return count_reward(policy, draw, reward, error);
}

const struct bandit_rule bregman_greedy_rule = {
    .weigh = weigh_greedy, .revise = revise_reward, .learn = count_reward};
const struct bandit_rule bregman_ucb_rule = {
    .weigh = weigh_ucb, .revise = revise_reward, .learn = count_reward};
const struct bandit_rule bregman_thompson_rule = {.weigh = weigh_thompson,
                                                  .true_chances = thompson_chances,
                                                  .learn = count_success,
                                                  .revise = revise_reward};
