/* The options and the saved state of a bandit. */
#include "models/bandit/bandit.h"

#include "base/text.h"
#include "models/chart_series.h"

enum { MOST_RUNS = 10000 };

static const struct option_spec OPTIONS[] = {
    {{"rewards", "", NULL, "the values are rewards: higher is better"},
     OPTION_FLAG,
     OPTION_UNSAVED},
    {{"losses", "", NULL, "the values are losses: lower is better"}, OPTION_FLAG, OPTION_UNSAVED},
    TEXT_OPTION("target", "COL", "the arms are this column's classes, and the others are context"),
    {{"rule", "auto | ogd | exp3 | tsallis | tracking | thompson | ucb | greedy", "auto",
      "how to choose; tracking follows a best arm that changes"},
     OPTION_CHOICE,
     OPTION_FIXED},
    {{"step", "adaptive | constant:ETA | sqrt:C | lipschitz:G", NULL,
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

static bool is_set(const struct options *options, const char *flag) {
    const char *value = bregman_options_text(options, flag);
    return value && strcmp(value, "yes") == 0;
}

static size_t whole_number(const struct options *options, const char *name) {
    return bregman_options_text(options, name)
               ? (size_t)bregman_options_choice(options, name).numbers[0]
               : BREGMAN_NOWHERE;
}

static bregman_status read_plan(const bregman_model *model, struct bandit_plan *plan,
                                bregman_error *error) {
    const struct options *options = &model->options;
    const size_t delay = whole_number(options, "delay");
    *plan = (struct bandit_plan){.rule = bregman_options_text(options, "rule"),
                                 .step = bregman_options_choice(options, "step"),
                                 .kernels = model->kernels,
                                 .seed = whole_number(options, "seed"),
                                 .window = whole_number(options, "window"),
                                 .default_reward = NAN};
    if (delay > 0 && delay != BREGMAN_NOWHERE) {
        if (plan->window != BREGMAN_NOWHERE)
            return FAIL(error, BREGMAN_BAD_OPTION, "--delay is a window already: keep one of them");
        plan->window = delay;
        plan->holds_rewards = true;
    }
    if (bregman_options_numbers(options, "default-reward", NULL) > 1)
        return FAIL(error, BREGMAN_BAD_OPTION, "--default-reward takes one number");
    bregman_options_numbers(options, "default-reward", &plan->default_reward);
    return bregman_read_range(options, &plan->range, error);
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

/* Checks the options against a state that may have been loaded. */
static bregman_status settle_values(bregman_model *model, const struct bandit_plan *plan,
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

/* Every run starts from the saved state, and all but the first with fresh draws. */
static bregman_status open_run(struct bandit *bandit, struct bandit_plan plan, size_t run,
                               struct archive *saved, bregman_error *error) {
    plan.run = run;
    TRY(bregman_bandit_open(bandit, &plan, error));
    if (saved)
        TRY(bregman_bandit_archive(bandit, saved, error));
    if (saved && run > 0)
        bandit->policy.generator =
            bregman_seed_generator(random_bits(&bandit->policy.generator), run);
    return BREGMAN_OK;
}

/* False if memory has run out. */
static bool archive_job(struct bandit_job *job, struct archive *archive) {
    bregman_archive_flag(archive, &job->directed);
    bregman_archive_context(archive, job->log.context);
    return bregman_archive_provenance(archive, &job->provenance, job->runs->policy.decisions,
                                      job->runs->logged);
}

static bregman_status open_bandit(bregman_model *model, struct archive *saved,
                                  bregman_error *error) {
    struct bandit_job *job = model->state;
    struct bandit_plan plan;
    TRY(read_plan(model, &plan, error));
    const size_t runs = whole_number(&model->options, "runs");
    if (runs == 0 || runs > MOST_RUNS)
        return FAIL(error, BREGMAN_BAD_OPTION, "--runs must lie between 1 and %d", MOST_RUNS);
    job->runs = bregman_allocate(&model->lasting, runs, sizeof *job->runs);
    job->has_target = bregman_options_text(&model->options, "target");
    job->reads_logs = is_set(&model->options, "log");
    TRY(bregman_open_log(model, bregman_bandit_learn_event, error));
    if (!job->reads_logs)
        TRY(bregman_open_table_schema(model, error));
    if (!job->runs)
        return OUT_OF_MEMORY(error);
    job->run_count = runs;
    const size_t start = saved ? saved->position : 0;
    for (size_t run = 0; run < runs; run++) {
        if (saved)
            saved->position = start;
        TRY(open_run(&job->runs[run], plan, run, saved, error));
    }
    if (saved && !archive_job(job, saved))
        return OUT_OF_MEMORY(error);
    job->log.provenance = job->runs->provenance = &job->provenance;
    job->decisions_before = job->runs->policy.decisions;
    return saved && saved->damaged ? BREGMAN_OK : settle_values(model, &plan, error);
}

static void write_bandit(bregman_model *model, struct archive *archive) {
    struct bandit_job *job = model->state;
    bregman_bandit_archive(job->runs, archive, NULL); /* only reading can fail */
    archive_job(job, archive);
}

static void close_bandit(bregman_model *model) {
    struct bandit_job *job = model->state;
    for (size_t run = 0; run < job->run_count; run++)
        bregman_bandit_close(&job->runs[run]);
    bregman_close_log(&job->log);
    bregman_provenance_free(&job->provenance);
}

static bregman_use column_use(const bregman_model *model, const char *folded, size_t index) {
    const struct bandit_job *job = model->state;
    if (!folded && !job->reads_logs && !job->has_target)
        return BREGMAN_USE_NUMBERS;
    return bregman_log_column_use(model, folded, index);
}

static bregman_status begin_file(bregman_model *model, const bregman_table *sample,
                                 bregman_error *error) {
    struct bandit_job *job = model->state;
    return (job->reads_logs ? bregman_guess_log : bregman_bandit_guess_table)(model, sample, error);
}

static bregman_status feed(bregman_model *model, const bregman_table *table, bregman_table *results,
                           bregman_table *trace, bregman_error *error) {
    const struct bandit_job *job = model->state;
    return (job->reads_logs ? bregman_feed_log : bregman_bandit_play_table)(model, table, results,
                                                                            trace, error);
}

const struct job bregman_bandit_job = {
    .kind = "bandit",
    .options = OPTIONS,
    .state_size = sizeof(struct bandit_job),
    .open = open_bandit,
    .write = write_bandit,
    .close = close_bandit,
    .column_use = column_use,
    .guess = begin_file,
    .feed = feed,
    .certify = bregman_bandit_job_certify,
    .regret_limit = bregman_bandit_job_limit,
    .summarise = bregman_bandit_summarise,
    .chart = bregman_bandit_chart,
};
