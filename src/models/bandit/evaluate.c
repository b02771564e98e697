/* The model of kind "evaluate": a fixed policy, judged on a log. */
#include "core/certificate.h"
#include "models/bandit/bandit.h"
#include "models/bandit/log_lift.h"

#include <stdlib.h>

enum policy_kind { POLICY_NONE, POLICY_UNIFORM, POLICY_ARM, POLICY_COLUMN, POLICY_MODEL };

struct evaluation {
    struct log_reading log;
    enum policy_kind kind;
    const char *arm;      /* under POLICY_ARM */
    bregman_model *saved; /* under POLICY_MODEL */
    size_t saved_arms;    /* how many arms that model had */

    /* Decides nothing: it numbers the log's arms, and holds the range and the model of rewards. */
    struct bandit witness;
    bool directed;

    struct log_lift lift;

    size_t not_offered; /* rows that were left out */

    /* The rows that have been weighed, so that no two files count the same ones. */
    struct provenance weighed;
    struct recognition overlap;
    size_t overlapping; /* rows of this file */
};

/* Without a policy, the control is evaluated. */
static bregman_status need_policy(bregman_model *model, bregman_error *error) {
    struct evaluation *job = model->state;
    if (job->kind != POLICY_NONE)
        return BREGMAN_OK;
    if (!job->lift.control)
        return FAIL(
            error, BREGMAN_BAD_OPTION,
            "say what to evaluate with --policy uniform, arm:NAME, column:COL or model:FILE");
    const char *policy = bregman_format(&model->lasting, "arm:%s", job->lift.control);
    TRY(policy ? bregman_options_settle(&model->options, "policy", policy, error)
               : OUT_OF_MEMORY(error));
    job->kind = POLICY_ARM;
    job->arm = job->lift.control;
    return BREGMAN_OK;
}

/* ---- One row, weighed against the policy ---- */

enum { MANY_ARMS = 256, SAMPLED_ARMS = 16 };
enum { OVERLAP_ROWS = 64 }; /* two logs whose ids both start at 1 can have fewer alike by chance */

/* The arms to consider, where the log does not list them. */
struct stand_ins {
    bregman_arm arms[1 + SAMPLED_ARMS];
    double each; /* how many arms each stands for, but the logged one */
};

/* Even chances over very many arms: the logged one, and a few of the others at random. */
static void sample_arms(struct bandit *witness, const char *logged, struct stand_ins *stand_ins) {
    const size_t skipped = bregman_look_up(&witness->names, logged, strlen(logged));
    const size_t others = witness->names.count - (skipped != BREGMAN_NOWHERE);
    const size_t start = bregman_random_below(&witness->policy.generator, others);
    for (size_t i = 0; i < SAMPLED_ARMS; i++) {
        const size_t arm = (start + i * (others / SAMPLED_ARMS)) % others;
        stand_ins->arms[1 + i].name = arm_name(witness, arm + (arm >= skipped));
    }
    stand_ins->each = (double)others / SAMPLED_ARMS;
}

/* Those on offer or, if the log lists none, its own and those that the policy could choose. */
static bregman_status choose_offer(struct evaluation *job, const bregman_event *event,
                                   const char *wanted, struct stand_ins *stand_ins,
                                   bregman_request *request, bregman_error *error) {
    *request = event->request;
    stand_ins->each = 1;
    if (request->arm_count > 0)
        return BREGMAN_OK;
    if (!wanted && (job->kind == POLICY_MODEL || job->witness.names.count <= MANY_ARMS))
        return bregman_offer_known(&job->log, &job->witness, event->arm, request, error);
    *stand_ins = (struct stand_ins){{{.name = event->arm}, {.name = wanted}}, 1};
    if (!wanted)
        sample_arms(&job->witness, event->arm, stand_ins);
    request->arms = stand_ins->arms;
    request->arm_count = !wanted ? 1 + SAMPLED_ARMS : strcmp(wanted, event->arm) == 0 ? 1 : 2;
    return BREGMAN_OK;
}

/* Leaves the policy's chances in the witness's probabilities. */
static bregman_status ask_policy(struct evaluation *job, bregman_request request,
                                 const bregman_event *event, size_t wanted_place,
                                 bregman_error *error) {
    const bool listed = event->request.arm_count > 0;
    double *chances = job->witness.probabilities;
    const double even = listed ? 1 / (double)request.arm_count : 1;
    for (size_t i = 0; i < request.arm_count; i++)
        chances[i] = job->kind == POLICY_UNIFORM ? even : i == wanted_place;
    if (job->kind != POLICY_MODEL)
        return BREGMAN_OK;
    struct bandit *policy = ((struct bandit_job *)job->saved->state)->runs;
    if (!listed)
        request.arm_count = job->saved_arms; /* the witness knew them first */
    TRY(bregman_bandit_consider(policy, &request, event->slots > 1 ? event->slots : 1, error));
    if (event->slot < policy->policy.slots) /* or it has too few arms to fill that slot */
        copy_vector(request.arm_count, chances, chances_in(policy, event->slot));
    return BREGMAN_OK;
}

static void predict(const struct reward_model *model, double each, struct observation *row) {
    const size_t *arms = row->offer.arms;
    row->predicted = reward_for(model, bregman_model_score(model, row->place, arms[row->place]));
    row->blank = reward_for(model, 0.5);
    row->lift = row->chances[row->place] * (row->predicted - row->blank);
    for (size_t i = 0; i < row->offer.count; i++)
        if (row->chances[i] > 0 && i != row->place)
            row->lift += each * row->chances[i] *
                         (reward_for(model, bregman_model_score(model, i, arms[i])) - row->blank);
}

static bregman_status weigh_event(struct evaluation *job, const bregman_event *event,
                                  const char *wanted, double *chance, bregman_error *error) {
    struct bandit *witness = &job->witness;
    const bool listed = event->request.arm_count > 0;
    struct stand_ins stand_ins;
    bregman_request request;
    size_t wanted_place = BREGMAN_NOWHERE, place = 0;
    TRY(choose_offer(job, event, wanted, &stand_ins, &request, error));
    if (wanted && bregman_find_offered(&request, wanted, &wanted_place, NULL) != BREGMAN_OK) {
        job->not_offered++;
        return BREGMAN_OK;
    }
    TRY(bregman_find_offered(&request, event->arm, &place, error));
    TRY(at_cell(error, BREGMAN_NOWHERE, ROLE_ARMS,
                bregman_bandit_take_offer(witness, &request, error)));
    TRY(bregman_tally_reserve(&job->log.tally, witness->names.count, error));
    TRY(ask_policy(job, request, event, wanted_place, error));
    TRY(bregman_expand_context(job->log.context, &request,
                               job->log.context == &job->log.own_context, error));
    TRY(bregman_model_prepare(&witness->model, &request, witness->offer, witness->names.count, true,
                              error));
    struct observation row = bregman_observation_of(event);
    row.offer = witness->offer;
    row.chances = witness->probabilities;
    row.uncounted = !listed && job->kind == POLICY_UNIFORM;
    row.place = place;
    predict(&witness->model, stand_ins.each, &row);
    const size_t arm = row.offer.arms[place];
    TRY(bregman_model_learn(&witness->model, case_at(&witness->model, place, arm), event->value,
                            error));
    bregman_tally_add(&job->log.tally, &row);
    *chance = row.uncounted ? NAN : row.chances[place];
    return BREGMAN_OK;
}

static bregman_status weigh_once(struct evaluation *job, const struct log_row *row,
                                 const char *wanted, double *chance, bregman_error *error) {
    struct evidence evidence = job->overlap.evidence;
    const bool again = bregman_recognise(&job->overlap, &evidence, &row->print);
    if (job->overlapping + again >= OVERLAP_ROWS)
        return FAIL(error, BREGMAN_BAD_DATA,
                    "%d of the rows up to here are in an earlier log too, and would count twice: "
                    "give each decision once",
                    OVERLAP_ROWS);
    TRY(bregman_provenance_reserve(&job->weighed, error));
    TRY(weigh_event(job, row->event, wanted, chance, error));
    bregman_provenance_add(&job->weighed, row->event, &row->print, FEW_ROWS_KEPT);
    job->overlap.evidence = evidence;
    job->overlapping += again;
    return BREGMAN_OK;
}

static bregman_status evaluate_event(bregman_model *model, const struct log_row *row,
                                     double *chance, bregman_error *error) {
    const bregman_event *event = row->event;
    struct evaluation *job = model->state;
    TRY(need_policy(model, error));
    if (job->directed && event->is_cost != job->witness.plan.range.losses)
        return FAIL(error, BREGMAN_BAD_DATA,
                    "some rows hold rewards and others costs: use one kind");
    struct range range = widened(job->witness.plan.range, event->value);
    range.losses = event->is_cost;
    TRY(at_cell(error, BREGMAN_NOWHERE, event->is_cost ? ROLE_COST : ROLE_REWARD,
                check_value(range, event->value, error)));
    const char *wanted = job->kind == POLICY_COLUMN ? event->policy_arm : job->arm;
    if (job->kind == POLICY_COLUMN && (!wanted || !wanted[0]))
        return at_cell(
            error, BREGMAN_NOWHERE, ROLE_POLICY,
            FAIL(error, BREGMAN_BAD_DATA,
                 "the policy's arm is missing: --policy column:COL needs one on every row"));
    if (!row->is_known)
        TRY(weigh_once(job, row, wanted, chance, error));
    TRY(bregman_note_lift(&job->lift, event, error));
    job->witness.plan.range = range;
    job->directed = true;
    return BREGMAN_OK;
}

/* ---- The job ---- */

static const struct option_spec OPTIONS[] = {
    OPTION(
        "policy", "uniform | arm:NAME | column:COL | model:FILE", NULL,
        "what to evaluate: even chances, one arm, the arms that a column names, or a saved bandit",
        TEXT, FIXED),
    TEXT_OPTION("control", "ARM", "also report what the log earned over always choosing this arm"),
    LOG_OPTIONS,
    KERNELS_OPTION,
    END_OF_OPTIONS,
};

static const char *after(const char *text, const char *prefix) {
    const size_t length = strlen(prefix);
    return strncmp(text, prefix, length) == 0 && text[length] ? text + length : NULL;
}

/* Takes over the policy that has just been loaded, and reads the log's cells as that would. */
static bregman_status adopt_saved(bregman_model *model, bregman_error *error) {
    struct evaluation *job = model->state;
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
    job->log.own_context.keeps_case = model->forms.reading.as_written =
        job->saved->forms.reading.as_written;
    job->log.own_context.rules.is_plain = true; /* if it is used, the policy has seen no table */
    TRY(bregman_join_forms(model, job->saved, error));
    model->schema.marks = model->forms.reading;
    return BREGMAN_OK;
}

static bregman_status load_policy(bregman_model *model, const char *path, bregman_error *error) {
    struct evaluation *job = model->state;
    bregman_error cause;
    const bregman_status status = bregman_load(path, "bandit", NULL, NULL, &job->saved, &cause);
    if (status == BREGMAN_BAD_MODEL)
        return FAIL(error, BREGMAN_BAD_DATA, "%.200s: %s", path, cause.message);
    return status == BREGMAN_OK ? adopt_saved(model, error)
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
    struct bandit_plan plan = {.rule = &bregman_auto_rule, .kernels = model->kernels};
    if (saved)
        return FAIL(error, BREGMAN_BAD_MODEL, "an evaluation has no saved state");
    TRY(bregman_read_range(&model->options, &plan.range, error));
    TRY(bregman_open_log(model, evaluate_event, error));
    TRY(bregman_bandit_open(&job->witness, &plan, error));
    job->witness.model.is_deaf = true;
    job->lift.control = bregman_options_text(&model->options, "control");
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
    return adopt_saved(evaluation, error);
}

static void close_evaluation(bregman_model *model) {
    struct evaluation *job = model->state;
    bregman_close_log(&job->log);
    bregman_provenance_free(&job->weighed);
    bregman_end_recognition(&job->overlap);
    bregman_bandit_close(&job->witness);
    bregman_destroy(job->saved);
    free(job->lift.draws);
}

static bregman_status begin_file(bregman_model *model, const bregman_table *sample,
                                 bregman_error *error) {
    struct evaluation *job = model->state;
    TRY(need_policy(model, error));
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
    bregman_add_count(summary, "rounds", job->log.tally.decisions);
    bregman_add_count(summary, "not_offered", job->not_offered);
    bregman_add_range(summary, witness->plan.range);
    bregman_add_estimates(&job->log, witness,
                          job->not_offered > 0 ? "no row offered the policy's arm"
                                               : "the log has no rows",
                          summary, warnings);
    bregman_add_lift(&job->lift, witness->plan.range, summary);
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
    .log_roles = bregman_log_roles,
    .state_size = sizeof(struct evaluation),
    .open = open_evaluation,
    .close = close_evaluation,
    .guess = begin_file,
    .feed = bregman_feed_log,
    .certify = certify,
    .summarise = summarise,
    .chart = chart,
};
