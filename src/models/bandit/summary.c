/* A bandit's summary. Over several runs, each figure is the mean. */
#include "models/bandit/bandit.h"

static double standard_error(const struct bandit_job *job, double mean_regret) {
    const double runs = (double)job->run_count;
    double squares = 0;
    for (size_t run = 0; run < job->run_count; run++)
        squares += pow(bregman_bandit_regret(&job->runs[run]).value - mean_regret, 2);
    return sqrt(squares / (runs - 1) / runs);
}

struct arm_means bregman_arm_means(bregman_model *model, size_t arm) {
    const struct bandit_job *job = model->state;
    const double runs = (double)job->run_count;
    double decisions = 0, rewards = 0, total = 0;
    for (size_t run = 0; run < job->run_count; run++) {
        decisions += (double)job->runs[run].arms[arm].decisions;
        rewards += (double)job->runs[run].arms[arm].rewards;
        total += job->runs[run].arms[arm].total;
    }
    return (struct arm_means){decisions / runs, rewards / runs, total / rewards};
}

static void add_arms(bregman_model *model, struct branch *summary) {
    const struct bandit_job *job = model->state;
    const size_t count = job->runs->names.count;
    struct branch arms = bregman_add_branch(summary, "arms", BREGMAN_OBJECT, count);
    for (size_t arm = 0; arm < count; arm++) {
        const struct arm_means means = bregman_arm_means(model, arm);
        struct branch one = bregman_add_branch(&arms, arm_name(job->runs, arm), BREGMAN_OBJECT, 3);
        bregman_add_count(&one, "decisions", (size_t)round(means.decisions));
        bregman_add_number(&one, "share", means.decisions / (double)job->runs->policy.decisions);
        bregman_add_number(&one, "mean", means.mean);
    }
}

struct bandit_means bregman_bandit_means(const struct bandit_job *job, double regret) {
    const struct bandit *bandit = job->runs;
    double total = 0, values = 0;
    for (size_t run = 0; run < job->run_count; run++) {
        total += job->runs[run].session.total;
        values += (double)job->runs[run].session.count;
    }
    const double rounds = (double)job->table_rounds,
                 slots = (double)bandit->policy.decisions / (double)rounds_of(bandit);
    const double mean =
        total / values * (job->table_rounds > 0 ? (double)job->table_slots / rounds : slots);
    const bool comparable = job->table_rounds == rounds_of(bandit) && !bandit->offers_varied;
    const double shortfall = (bandit->plan.range.losses ? -1 : 1) * regret / rounds;
    return (struct bandit_means){mean, job->uniform_total / rounds,
                                 comparable ? mean + shortfall : NAN};
}

static void add_baselines(struct bandit_means means, struct branch *summary) {
    struct branch baselines = bregman_add_branch(summary, "baselines", BREGMAN_OBJECT, 2);
    bregman_add_number(&baselines, "uniform", means.uniform);
    bregman_add_number(&baselines, "best_arm", means.best_arm);
}

/* A reward that --delay holds back has yet to come. */
static size_t unheard(const struct bandit *bandit) {
    return bandit->pending.queue.count - (bandit->plan.holds_rewards ? 0 : bandit->pending.held);
}

static size_t mean_alarms(const struct bandit_job *job) {
    size_t total = alarms_of(job->runs);
    for (size_t run = 1; run < job->run_count; run++)
        total += alarms_of(&job->runs[run]);
    return job->run_count > 1 ? (total + job->run_count / 2) / job->run_count : total;
}

static void warn(const struct bandit_job *job, struct branch *warnings) {
    const struct bandit *bandit = job->runs;
    const size_t open = bandit->pending.presumed > 0 ? 0 : unheard(bandit);
    if (job->has_target && !job->reads_logs && job->log.rows == 0)
        bregman_warn_of_twins(bandit, warnings);
    if (bandit->ignored_features)
        bregman_add_text(warnings, NULL, "only --rule auto reads features: this rule ignored them");
    if (open > 1000 && open > bandit->received + bandit->pending.held &&
        !bandit->plan.holds_rewards)
        WARN(warnings,
             "%zu decisions still await a reward: report failures too, "
             "or set --window and --default-reward",
             open);
}

bregman_status bregman_bandit_summarise(bregman_model *model, const bregman_guarantee *guarantee,
                                        struct branch *summary, struct branch *warnings,
                                        bregman_error *error) {
    (void)error;
    struct bandit_job *job = model->state;
    const struct bandit *bandit = job->runs;
    const struct range range = bandit->plan.range;
    const struct bandit_means means = bregman_bandit_means(job, guarantee->regret.value);
    const size_t rounds = rounds_of(bandit) - job->rounds_before; /* a log may lack first slots */
    bregman_add_count(summary, "rounds",
                      rounds > job->log.tally.decisions ? rounds : job->log.tally.decisions);
    bregman_add_count(summary, "lifetime_rounds", rounds_of(bandit));
    bregman_add_range(summary, range);
    if (job->reads_logs || job->log.rows > 0)
        bregman_add_estimates(&job->log, bandit, "the log has no rows", summary, warnings);
    else
        bregman_add_number(summary, range.losses ? "mean_loss" : "mean_reward", means.ours);
    bregman_add_context(&job->log, summary);
    bregman_add_text(summary, "chooses_by", is_contextual(bandit) ? "context" : "arm");
    bregman_add_count(summary, "alarms", mean_alarms(job));
    bregman_add_count(summary, "pending", unheard(bandit));
    bregman_add_count(summary, "presumed", bandit->pending.presumed);
    bregman_add_count(summary, "runs", job->run_count);
    bregman_add_number(summary, "regret_standard_error",
                       standard_error(job, guarantee->regret.value));
    add_baselines(means, summary);
    add_arms(model, summary);
    bregman_add_options(summary, &model->options);
    warn(job, warnings);
    return BREGMAN_OK;
}
