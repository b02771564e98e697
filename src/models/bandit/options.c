/* The options of a bandit. */
#include "models/bandit/bandit.h"

#include "models/engine_options.h"

enum { MOST_RUNS = 10000 };

const struct option_spec bregman_bandit_options[] = {
    {{"rewards", "", NULL, "the values are rewards: higher is better"},
     OPTION_FLAG,
     OPTION_UNSAVED},
    {{"losses", "", NULL, "the values are losses: lower is better"}, OPTION_FLAG, OPTION_UNSAVED},
    TEXT_OPTION("target", "COL", "the arms are this column's classes, and the others are context"),
    {{"rule", "auto | ogd | exp3 | tsallis | tracking | thompson | ucb | greedy", "auto",
      "how to choose; tracking follows a best arm that changes"},
     OPTION_CHOICE,
     OPTION_FIXED},
    {{"step", STEP_FORMS, NULL,
      "the step size of ogd, exp3 or tsallis (default: what the theory gives)"},
     OPTION_CHOICE,
     OPTION_FIXED},
    {{"runs", "N", "1", "play N times with different draws, and report the means"},
     OPTION_CHOICE,
     OPTION_UNSAVED},
    {{"delay", "N", NULL, "each reward arrives N rounds late"}, OPTION_CHOICE, OPTION_FIXED},
    {{"window", "N", NULL, "a decision expires if N more are made before its reward comes"},
     OPTION_CHOICE,
     OPTION_FIXED},
    {{"default-reward", "VALUE", NULL, "what a decision earns if it expires (default: nothing)"},
     OPTION_NUMBERS,
     OPTION_REPLACEABLE},
    {{"log", "", NULL, "tables are logs to learn from, not rounds to play"},
     OPTION_FLAG,
     OPTION_UNSAVED},
    LOG_OPTIONS,
    SEED_OPTION,
    KERNELS_OPTION,
    {{NULL, NULL, NULL, NULL}, OPTION_TEXT, OPTION_UNSAVED},
};

static const struct bandit_rule *rule_named(const char *checked) {
    static const struct {
        const char *name;
        const struct bandit_rule *rule;
    } RULES[] = {{"auto", &bregman_auto_rule},       {"tracking", &bregman_tracking_rule},
                 {"ogd", &bregman_ogd_rule},         {"exp3", &bregman_exp3_rule},
                 {"tsallis", &bregman_tsallis_rule}, {"thompson", &bregman_thompson_rule},
                 {"ucb", &bregman_ucb_rule},         {"greedy", &bregman_greedy_rule}};
    size_t i = 0;
    while (strcmp(RULES[i].name, checked) != 0)
        i++;
    return RULES[i].rule;
}

static bool is_set(const struct options *options, const char *flag) {
    const char *value = bregman_options_text(options, flag);
    return value && strcmp(value, "yes") == 0;
}

static size_t whole_number(const struct options *options, const char *name) {
    return bregman_options_text(options, name)
               ? (size_t)bregman_options_choice(options, name).numbers[0]
               : BREGMAN_NOWHERE;
}

bregman_status bregman_read_bandit_options(bregman_model *model, struct bandit_plan *plan,
                                           bregman_error *error) {
    struct bandit_job *job = model->state;
    const struct options *options = &model->options;
    const char *rule = bregman_options_text(options, "rule");
    const size_t delay = whole_number(options, "delay");
    *plan = (struct bandit_plan){.rule = rule_named(rule),
                                 .step = bregman_chosen_step(options),
                                 .kernels = model->kernels,
                                 .seed = whole_number(options, "seed"),
                                 .window = whole_number(options, "window"),
                                 .default_reward = NAN};
    if (plan->step.rule != STEP_UNSTATED && !plan->rule->takes_step)
        return FAIL(error, BREGMAN_BAD_OPTION,
                    "--rule %s has no step to set: leave out --step, or use ogd, exp3 or tsallis",
                    rule);
    if (delay > 0 && delay != BREGMAN_NOWHERE) {
        if (plan->window != BREGMAN_NOWHERE)
            return FAIL(error, BREGMAN_BAD_OPTION, "--delay is a window already: keep one of them");
        plan->window = delay;
        plan->holds_rewards = true;
    }
    if (bregman_options_numbers(options, "default-reward", NULL) > 1)
        return FAIL(error, BREGMAN_BAD_OPTION, "--default-reward takes one number");
    bregman_options_numbers(options, "default-reward", &plan->default_reward);
    TRY(bregman_read_range(options, &plan->range, error));
    const size_t runs = whole_number(options, "runs");
    if (runs == 0 || runs > MOST_RUNS)
        return FAIL(error, BREGMAN_BAD_OPTION, "--runs must lie between 1 and %d", MOST_RUNS);
    if (!(job->runs = bregman_allocate(&model->lasting, runs, sizeof *job->runs)))
        return OUT_OF_MEMORY(error);
    job->run_count = runs;
    job->has_target = bregman_options_text(options, "target");
    job->reads_logs = is_set(options, "log");
    TRY(bregman_open_log(model, bregman_bandit_learn_event, error));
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
    const bool rewards = is_set(&model->options, "rewards");
    const bool losses = is_set(&model->options, "losses");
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
