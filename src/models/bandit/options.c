/* The options of a bandit. */
#include "models/bandit/bandit.h"

#include "models/engine_options.h"
#include "table/timeline.h"

enum { MOST_RUNS = 10000 };

const struct option_spec bregman_bandit_options[] = {
    OPTION("rewards", "", NULL, "the values are rewards: higher is better", FLAG, UNSAVED),
    OPTION("losses", "", NULL, "the values are losses: lower is better", FLAG, UNSAVED),
    TEXT_OPTION("target", "COL", "the arms are this column's classes, and the others are context"),
    OPTION("rule", "auto | ogd | exp3 | tsallis | tracking | thompson | ucb | greedy", "auto",
           "how to choose; tracking follows a best arm that changes", CHOICE, FIXED),
    OPTION("step", STEP_FORMS, NULL,
           "the step size of ogd, exp3 or tsallis (default: what the theory gives)", CHOICE, FIXED),
    OPTION("runs", "N", "1", "play N times with different draws, and report the means", CHOICE,
           UNSAVED),
    OPTION("delay", "N", NULL, "each reward arrives N rounds late", CHOICE, FIXED),
    OPTION("window", "N", NULL, "a decision expires if N more are made before its reward comes",
           CHOICE, FIXED),
    OPTION("default-reward", "VALUE", NULL,
           "what a decision earns if it expires (default: nothing)", NUMBERS, REPLACEABLE),
    OPTION("log", "", NULL, "tables are logs to learn from, not rounds to play", FLAG, UNSAVED),
    LOG_OPTIONS,
    SEED_OPTION,
    ORDER_OPTION,
    KERNELS_OPTION,
    END_OF_OPTIONS,
};

/* In the order of --rule's alternatives. */
static const struct bandit_rule *const RULES[] = {
    &bregman_auto_rule,     &bregman_ogd_rule,      &bregman_exp3_rule, &bregman_tsallis_rule,
    &bregman_tracking_rule, &bregman_thompson_rule, &bregman_ucb_rule,  &bregman_greedy_rule};

bregman_status bregman_read_bandit_options(bregman_model *model, struct bandit_plan *plan,
                                           bregman_error *error) {
    struct bandit_job *job = model->state;
    const struct options *options = &model->options;
    const struct choice rule = bregman_options_choice(options, "rule");
    const size_t delay = bregman_options_count(options, "delay", 0);
    *plan = (struct bandit_plan){
        .rule = RULES[rule.place],
        .step = bregman_chosen_step(options),
        .kernels = model->kernels,
        .seed = bregman_options_count(options, "seed", 0),
        .window = bregman_options_count(options, "window", BREGMAN_NOWHERE),
        .default_reward = bregman_options_number(options, "default-reward", NAN)};
    if (plan->step.rule != STEP_UNSTATED && !plan->rule->takes_step)
        return FAIL(error, BREGMAN_BAD_OPTION,
                    "--rule %s has no step to set: leave out --step, or use ogd, exp3 or tsallis",
                    rule.name);
    if (delay > 0) {
        if (plan->window != BREGMAN_NOWHERE)
            return FAIL(error, BREGMAN_BAD_OPTION, "--delay is a window already: keep one of them");
        plan->window = delay;
        plan->holds_rewards = true;
    }
    if (bregman_options_numbers(options, "default-reward", NULL) > 1)
        return FAIL(error, BREGMAN_BAD_OPTION, "--default-reward takes one number");
    TRY(bregman_read_range(options, &plan->range, error));
    TRY(bregman_options_limit(options, "runs", MOST_RUNS, error));
    const size_t runs = bregman_options_count(options, "runs", 1);
    if (!(job->runs = bregman_allocate(&model->lasting, runs, sizeof *job->runs)))
        return OUT_OF_MEMORY(error);
    job->run_count = runs;
    job->has_target = bregman_options_text(options, "target");
    job->reads_logs = bregman_options_is(options, "log", "yes");
    TRY(bregman_open_log(model, bregman_bandit_learn_event, error));
    if (job->log.slots > 1 && !plan->rule->fills_slates)
        return FAIL(error, BREGMAN_BAD_OPTION, NO_SLATES);
    return job->reads_logs ? BREGMAN_OK : bregman_open_table_schema(model, error);
}

bregman_status bregman_bandit_direct(struct bandit_job *job, bool losses, bregman_error *error) {
    if ((job->directed || job->runs->policy.decisions > 0) &&
        job->runs->plan.range.losses != losses)
        return FAIL(error, BREGMAN_BAD_OPTION,
                    "these values are %s, but the model takes %s: convert them, or start afresh",
                    losses ? "losses" : "rewards", losses ? "rewards" : "losses");
    job->directed = true;
    for (size_t run = 0; run < job->run_count; run++)
        job->runs[run].plan.range.losses = losses;
    return BREGMAN_OK;
}

bregman_status bregman_settle_bandit_options(bregman_model *model, const struct bandit_plan *plan,
                                             bregman_error *error) {
    struct bandit_job *job = model->state;
    const struct range range = job->runs->plan.range;
    const bool rewards = bregman_options_is(&model->options, "rewards", "yes");
    const bool losses = bregman_options_is(&model->options, "losses", "yes");
    if (rewards && losses)
        return FAIL(error, BREGMAN_BAD_OPTION, "give --rewards or --losses, not both");
    if (rewards || losses || (job->has_target && !job->reads_logs && !job->directed))
        TRY(bregman_bandit_direct(job, !rewards, error));
    if (range.declared && (range.low != plan->range.low || range.high != plan->range.high))
        return FAIL(error, BREGMAN_BAD_OPTION,
                    "--range contradicts the saved state, which has %.15g,%.15g: leave the option "
                    "out, or start afresh",
                    range.low, range.high);
    if (plan->default_reward < range.low || plan->default_reward > range.high)
        return FAIL(error, BREGMAN_BAD_OPTION, "--default-reward must lie in the range %g to %g",
                    range.low, range.high);
    return BREGMAN_OK;
}
