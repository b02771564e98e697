/* What a bandit can say of its regret, in the caller's units. */
#include "core/certificate.h"
#include "models/bandit/bandit.h"

#include <stdlib.h>

void bregman_bandit_show_row(struct bandit *bandit, const double *values, double chosen) {
    const double sign = bandit->plan.range.losses ? -1 : 1;
    for (size_t i = 0; i < bandit->offer.count; i++)
        bandit->arms[bandit->offer.arms[i]].regret += sign * (values[i] - chosen);
    bandit->shown += bandit->policy.slots;
}

bregman_figure bregman_bandit_regret(const struct bandit *bandit) {
    if (bandit->shown < bandit->policy.decisions)
        return missing_figure("what the other arms would have paid is not known");
    if (has_slates(bandit) && (bandit->slots_varied || bandit->offers_varied))
        return missing_figure("no one set of arms could have filled every slate");
    double *regrets = bandit->policy.scratch[0];
    for (size_t arm = 0; arm < bandit->policy.arm_count; arm++)
        regrets[arm] = bandit->arms[arm].regret;
    return figure(take_largest(bandit->policy.arm_count, regrets, bandit->policy.slots));
}

static const char *why_no_bound(const struct bandit *bandit) {
    if (bandit->logged > 0)
        return "no bound covers decisions that came from a log";
    if (is_contextual(bandit))
        return "no bound is proved for choices by context";
    if (!bandit->policy.rule->certify)
        return "this rule has no bound";
    if (bandit->slots_ordered)
        return "no bound is proved for slates whose order matters";
    if (bandit->slots_varied)
        return "the bound needs the same number of slots in every round";
    if (bandit->offers_varied)
        return "the bound needs every arm to be offered in every round";
    if (bandit->rewards_lagged || bandit->pending.queue.count > 0)
        return "the bound needs each reward before the next decision";
    return NULL;
}

bregman_status bregman_bandit_certify(struct bandit *bandit, bregman_guarantee *guarantee,
                                      bregman_error *error) {
    guarantee->against = has_slates(bandit)      ? "the best set of arms, in random order"
                         : bandit->offers_varied ? "the best arm, over the rounds that offered it"
                                                 : "the best single arm";
    set_all_figures(guarantee, figure(0));
    if (bandit->policy.decisions == 0)
        return BREGMAN_OK;
    const char *why = why_no_bound(bandit);
    if (why)
        set_all_figures(guarantee, missing_figure(why));
    else
        TRY(bandit->policy.rule->certify(&bandit->policy, guarantee, error));
    bregman_figure *bounds[] = {&guarantee->linearized_regret, &guarantee->bound,
                                &guarantee->worst_case_bound};
    for (size_t i = 0; i < 3; i++)
        if (!bounds[i]->why_missing)
            *bounds[i] =
                figure(bounds[i]->value * (bandit->plan.range.high - bandit->plan.range.low));
    guarantee->regret = bregman_bandit_regret(bandit);
    guarantee->comparator_gap = guarantee->regret.why_missing ? guarantee->regret : figure(0);
    return BREGMAN_OK;
}

/* A copy of every arm's confidence sequence, with the worst assumed of each reward that is awaited.
 */
static struct confidence_sequence *assume_the_worst(const struct bandit *bandit) {
    struct confidence_sequence *sequence = calloc(bandit->policy.arm_count, sizeof *sequence);
    for (size_t arm = 0; sequence && arm < bandit->policy.arm_count; arm++)
        sequence[arm] = bandit->arms[arm].sequence;
    for (const struct decision *decision = bandit->pending.queue.oldest; sequence && decision;
         decision = decision->link.newer)
        bregman_sequence_outcome(&sequence[decision->draw.arm], decision->centre,
                                 decision->draw.probability, 1);
    return sequence;
}

static bregman_status find_limit(const struct bandit *bandit, bregman_figure *limit,
                                 bregman_error *error) {
    const size_t arms = bandit->policy.arm_count;
    if (bandit->policy.decisions == bandit->logged) {
        *limit = bandit->logged > 0 ? missing_figure(why_no_bound(bandit)) : figure(0);
        return BREGMAN_OK;
    }
    if (has_slates(bandit)) {
        *limit = missing_figure("the limit needs one slot in every round");
        return BREGMAN_OK;
    }
    if (bandit->has_revisions) {
        *limit = missing_figure("the limit needs rewards that come once, and within the range");
        return BREGMAN_OK;
    }
    if (bandit->handed_out > 0) {
        *limit = missing_figure("the limit needs the decisions whose bytes are still out");
        return BREGMAN_OK;
    }
    struct confidence_sequence *worst =
        bandit->pending.queue.count > 0 ? assume_the_worst(bandit) : NULL;
    if (bandit->pending.queue.count > 0 && !worst)
        return OUT_OF_MEMORY(error);
    double most = -INFINITY;
    for (size_t arm = 0; arm < arms; arm++)
        most = fmax(
            most, bregman_sequence_limit(worst ? &worst[arm] : &bandit->arms[arm].sequence, arms));
    free(worst);
    *limit = figure(most * (bandit->plan.range.high - bandit->plan.range.low));
    return BREGMAN_OK;
}

/* ---- Over several runs, each figure is the mean ---- */

static void add_share(bregman_figure *mean, bregman_figure one, size_t runs) {
    mean->value += one.value / (double)runs;
    mean->why_missing = one.why_missing ? one.why_missing : mean->why_missing;
}

bregman_status bregman_bandit_job_certify(bregman_model *model, bregman_guarantee *guarantee,
                                          bregman_error *error) {
    const struct bandit_job *job = model->state;
    set_all_figures(guarantee, figure(0));
    for (size_t run = 0; run < job->run_count; run++) {
        bregman_guarantee one = {0};
        TRY(bregman_bandit_certify(&job->runs[run], &one, error));
        guarantee->against = one.against;
        add_share(&guarantee->regret, one.regret, job->run_count);
        add_share(&guarantee->linearized_regret, one.linearized_regret, job->run_count);
        add_share(&guarantee->bound, one.bound, job->run_count);
        add_share(&guarantee->worst_case_bound, one.worst_case_bound, job->run_count);
        add_share(&guarantee->comparator_gap, one.comparator_gap, job->run_count);
    }
    return BREGMAN_OK;
}

bregman_status bregman_bandit_job_limit(const bregman_model *model, bregman_figure *limit,
                                        bregman_error *error) {
    const struct bandit_job *job = model->state;
    *limit = figure(0);
    for (size_t run = 0; run < job->run_count; run++) {
        bregman_figure one;
        TRY(find_limit(&job->runs[run], &one, error));
        add_share(limit, one, job->run_count);
    }
    return BREGMAN_OK;
}
