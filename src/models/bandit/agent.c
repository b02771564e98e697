/* Making, saving and ending a bandit. */
#include "models/bandit/agent.h"

static const struct rule *const RULES[] = {
    &bregman_auto_rule,    &bregman_tracking_rule, &bregman_ogd_rule, &bregman_exp3_rule,
    &bregman_tsallis_rule, &bregman_thompson_rule, &bregman_ucb_rule, &bregman_greedy_rule};

/* Finds a bad step before any arm has come, so that bad usage is not blamed on a file. */
static bregman_status rehearse(struct policy *policy, bregman_error *error) {
    if (policy->step.name[0] && !policy->rule->takes_step)
        return FAIL(error, BREGMAN_BAD_OPTION,
                    "--rule %s has no step to set: leave out --step, or use ogd, exp3 or tsallis",
                    policy->rule->name);
    return policy->rule->admit ? policy->rule->admit(policy, 2, error) : BREGMAN_OK;
}

bregman_status bregman_bandit_open(struct bandit *bandit, const struct bandit_plan *plan,
                                   bregman_error *error) {
    const struct rule *const *rule = RULES;
    while (strcmp((*rule)->name, plan->rule) != 0)
        rule++;
    *bandit = (struct bandit){.plan = *plan, .model = bregman_new_reward_model(plan->kernels)};
    /* To a rule that watches for a fall, clicks that come before silences would look like one. */
    bandit->plan.holds_rewards |= (*rule)->forgets && plan->window != BREGMAN_NOWHERE;
    bandit->policy =
        (struct policy){.rule = *rule,
                        .state = bregman_allocate(&bandit->arena, (*rule)->state_size, 1),
                        .step = plan->step,
                        .kernels = plan->kernels,
                        .generator = bregman_seed_generator(plan->seed, plan->run)};
    return bandit->policy.state ? rehearse(&bandit->policy, error) : OUT_OF_MEMORY(error);
}

void bregman_bandit_close(struct bandit *bandit) {
    if (bandit->policy.state && bandit->policy.rule->close)
        bandit->policy.rule->close(&bandit->policy);
    bregman_close_model(&bandit->model);
    bregman_free_decisions(&bandit->pending);
    bregman_arena_clear(&bandit->arrays);
    bregman_arena_clear(&bandit->arena);
}

static void archive_arm(struct archive *archive, struct arm_record *record,
                        struct standing *standing) {
    bregman_archive_count(archive, &record->decisions);
    bregman_archive_count(archive, &record->rewards);
    archive->damaged = archive->damaged || record->decisions > SIZE_MAX / 2;
    archive_number(archive, &record->total);
    archive_number(archive, &record->regret);
    bregman_archive_sequence(archive, &record->sequence);
    archive_number(archive, &standing->gain);
    bregman_archive_flag(archive, &standing->known);
    archive_number(archive, &standing->rewards);
    archive_number(archive, &standing->total);
    if (!is_version_1(archive))
        bregman_archive_count(archive, &standing->awaited);
}

static void archive_totals(struct archive *archive, struct bandit *bandit) {
    bregman_archive_generator(archive, &bandit->policy.generator);
    bregman_archive_count(archive, &bandit->policy.decisions);
    bregman_archive_count(archive, &bandit->policy.rewards);
    bregman_archive_count(archive, &bandit->logged);
    bregman_archive_count(archive, &bandit->shown);
    bregman_archive_count(archive, &bandit->received);
    bregman_archive_count(archive, &bandit->handed_out);
    archive_number(archive, &bandit->receipts);
    bregman_archive_flag(archive, &bandit->offers_varied);
    bregman_archive_flag(archive, &bandit->rewards_lagged);
    bregman_archive_flag(archive, &bandit->plan.range.losses);
    archive_number(archive, &bandit->plan.range.low);
    archive_number(archive, &bandit->plan.range.high);
    if (is_version_1(archive))
        return;
    bregman_archive_flag(archive, &bandit->has_revisions);
    archive_number(archive, &bandit->first_range.low);
    archive_number(archive, &bandit->first_range.high);
    bregman_archive_habits(archive, &bandit->habits);
}

/* Version 1 did not count what each arm awaits, and its default rule kept no sums. */
static void complete_standings(struct bandit *bandit) {
    struct policy *policy = &bandit->policy;
    for (const struct decision *decision = bandit->pending.queue.oldest; decision;
         decision = decision->link.newer)
        policy->arms[decision->draw.arm].awaited++;
    for (size_t arm = 0; policy->rule == &bregman_auto_rule && arm < policy->arm_count; arm++) {
        const double count = policy->arms[arm].rewards = (double)bandit->arms[arm].rewards;
        const double mean = bandit->arms[arm].total / fmax(count, 1);
        policy->arms[arm].total = count * unit_reward(bandit->plan.range, mean);
    }
}

bregman_status bregman_bandit_archive(struct bandit *bandit, struct archive *archive,
                                      bregman_error *error) {
    struct arena *callers = archive->arena;
    archive->arena = &bandit->arena;
    bregman_archive_dictionary(archive, &bandit->names);
    archive->arena = callers;
    const size_t arms = bandit->names.count;
    if (archive->source && bandit->arena.failed)
        return OUT_OF_MEMORY(error);
    if (!bregman_archive_holds(archive, arms * BETS))
        return BREGMAN_OK;
    TRY(bregman_bandit_make_room(bandit, arms, error));
    for (size_t arm = 0; arm < arms; arm++)
        archive_arm(archive, &bandit->arms[arm], &bandit->policy.arms[arm]);
    archive_totals(archive, bandit);
    if (bandit->policy.rule->archive)
        bandit->policy.rule->archive(&bandit->policy, archive);
    TRY(bregman_archive_model(archive, &bandit->model, arms, error));
    if (!bregman_archive_decisions(archive, &bandit->pending, arms, least_context(bandit)))
        return OUT_OF_MEMORY(error);
    if (is_version_1(archive) && !archive->damaged)
        complete_standings(bandit);
    return BREGMAN_OK;
}
