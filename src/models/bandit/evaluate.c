/* The options and summary of `bandit evaluate`. */
#include "models/bandit/evaluate.h"

#include "base/text.h"
#include "core/certificate.h"

static const struct option_spec OPTIONS[] = {
    {{"policy", "uniform | arm:NAME | column:COL | model:FILE", NULL,
      "what to evaluate: even chances, one arm, the arms that a column names, or a saved bandit"},
     OPTION_TEXT,
     OPTION_FIXED},
    LOG_OPTIONS,
    KERNELS_OPTION,
    {{NULL, NULL, NULL, NULL}, OPTION_TEXT, OPTION_UNSAVED},
};

static const char *after(const char *text, const char *prefix) {
    const size_t length = strlen(prefix);
    return strncmp(text, prefix, length) == 0 && text[length] ? text + length : NULL;
}

/* Takes over the policy that has just been loaded. */
static bregman_status adopt_saved(struct evaluation *job, bregman_error *error) {
    struct bandit_job *policy = job->saved->state;
    job->saved_arms = policy->runs->names.count;
    if (job->saved_arms == 0)
        return FAIL(error, BREGMAN_BAD_DATA,
                    "the saved bandit has no arms yet: let it learn first");
    job->log.provenance = &policy->provenance;
    bregman_request request = {0};
    TRY(bregman_offer_known(&policy->log, policy->runs, NULL, &request, error));
    TRY(bregman_bandit_take_offer(&job->witness, &request, error));
    if (policy->log.context->names.count > 0)
        job->log.context = policy->log.context;
    job->kind = POLICY_MODEL;
    return BREGMAN_OK;
}

static bregman_status load_policy(bregman_model *model, const char *path, bregman_error *error) {
    struct evaluation *job = model->state;
    bregman_error cause;
    const bregman_status status = bregman_load(path, "bandit", NULL, NULL, &job->saved, &cause);
    if (status == BREGMAN_BAD_MODEL)
        return FAIL(error, BREGMAN_BAD_DATA, "%.200s: %s", path, cause.message);
    return status == BREGMAN_OK ? adopt_saved(job, error)
                                : FAIL(error, status, "%s", cause.message);
}

static bregman_status read_policy(bregman_model *model, const char *policy, bregman_error *error) {
    struct evaluation *job = model->state;
    const char *column = after(policy, "column:"), *path = after(policy, "model:");
    if (path)
        return load_policy(model, path, error);
    if (column)
        TRY(bregman_open_log_schema(model, column, error));
    job->arm = after(policy, "arm:");
    job->kind = column ? POLICY_COLUMN : job->arm ? POLICY_ARM : POLICY_UNIFORM;
    if (job->kind == POLICY_UNIFORM && strcmp(policy, "uniform") != 0)
        return FAIL(error, BREGMAN_BAD_OPTION, "--policy takes %s, not '%.80s'",
                    OPTIONS->shown.accepts, policy);
    return BREGMAN_OK;
}

static bregman_status open_evaluation(bregman_model *model, struct archive *saved,
                                      bregman_error *error) {
    struct evaluation *job = model->state;
    struct bandit_plan plan = {.rule = "auto", .kernels = model->kernels};
    if (saved)
        return FAIL(error, BREGMAN_BAD_MODEL, "an evaluation has no saved state");
    TRY(bregman_read_range(&model->options, &plan.range, error));
    TRY(bregman_open_log(model, bregman_evaluate_event, error));
    TRY(bregman_bandit_open(&job->witness, &plan, error));
    const char *policy = bregman_options_text(&model->options, "policy");
    return policy ? read_policy(model, policy, error) : BREGMAN_OK;
}

bregman_status bregman_set_policy(bregman_model *evaluation, bregman_model *bandit,
                                  bregman_error *error) {
    TRY(bregman_begin_call(evaluation, &bregman_evaluate_job, error));
    struct evaluation *job = evaluation->state;
    if (job->kind != POLICY_NONE || job->saved)
        return FAIL(error, BREGMAN_BAD_OPTION, "this evaluation already has a policy");
    const void *bytes = NULL;
    size_t size = 0;
    TRY(bregman_to_bytes(bandit, &bytes, &size, error));
    TRY(bregman_from_bytes(bytes, size, "bandit", NULL, NULL, &job->saved, error));
    return adopt_saved(job, error);
}

static void close_evaluation(bregman_model *model) {
    struct evaluation *job = model->state;
    bregman_close_log(&job->log);
    bregman_provenance_free(&job->weighed);
    bregman_end_recognition(&job->overlap);
    bregman_bandit_close(&job->witness);
    bregman_destroy(job->saved);
}

static bregman_status begin_file(bregman_model *model, const bregman_table *sample,
                                 bregman_error *error) {
    struct evaluation *job = model->state;
    if (job->kind == POLICY_NONE)
        return FAIL(error, BREGMAN_BAD_OPTION, NO_POLICY);
    TRY(bregman_begin_recognition(&job->overlap, &job->weighed, true, error));
    job->overlapping = 0;
    return bregman_guess_log(model, sample, error);
}

static bregman_status certify(bregman_model *model, bregman_guarantee *guarantee,
                              bregman_error *error) {
    (void)model, (void)error;
    set_all_figures(guarantee, missing_figure("an evaluation makes no decisions"));
    return BREGMAN_OK;
}

static bregman_status summarise(bregman_model *model, const bregman_guarantee *guarantee,
                                struct branch *summary, struct branch *warnings,
                                bregman_error *error) {
    (void)guarantee, (void)error;
    struct evaluation *job = model->state;
    const struct bandit *witness = &job->witness;
    bregman_add_count(summary, "rounds", job->log.tally.rows);
    bregman_add_count(summary, "not_offered", job->not_offered);
    bregman_add_range(summary, witness->plan.range);
    bregman_add_estimates(&job->log, witness,
                          job->not_offered > 0 ? "no row offered the policy's arm"
                                               : "the log has no rows",
                          summary, warnings);
    struct branch arms = bregman_add_branch(summary, "arms", BREGMAN_LIST, witness->names.count);
    for (size_t arm = 0; arm < job->log.tally.arm_room; arm++)
        if (job->log.tally.arms[arm].tried)
            bregman_add_text(&arms, NULL, arm_name(witness, arm));
    bregman_add_context(&job->log, summary);
    bregman_add_options(summary, &model->options);
    return BREGMAN_OK;
}

static bregman_status chart(bregman_model *model, struct branch *chart_series,
                            bregman_error *error) {
    (void)error;
    bregman_chart_log(model, ((struct evaluation *)model->state)->witness.plan.range, chart_series);
    return BREGMAN_OK;
}

const struct job bregman_evaluate_job = {
    .kind = "evaluate",
    .options = OPTIONS,
    .state_size = sizeof(struct evaluation),
    .open = open_evaluation,
    .close = close_evaluation,
    .column_use = bregman_log_column_use,
    .guess = begin_file,
    .feed = bregman_feed_log,
    .certify = certify,
    .summarise = summarise,
    .chart = chart,
};
