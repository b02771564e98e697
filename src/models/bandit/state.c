/* A bandit's saved state, and the table of its job. */
#include "models/bandit/bandit.h"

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
    bregman_archive_count(archive, &bandit->later_slots);
    bregman_archive_count(archive, &bandit->policy.slots);
    bregman_archive_flag(archive, &bandit->slots_varied);
    bregman_archive_flag(archive, &bandit->slots_ordered);
    archive->damaged = archive->damaged || bandit->policy.slots - 1 >= BREGMAN_MOST_SLOTS ||
                       bandit->later_slots > bandit->policy.decisions;
    bregman_archive_count(archive, &bandit->policy.restarts);
    archive_number(archive, &bandit->log_time);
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

/* Reading needs a bandit that has just been opened with the same plan. */
static bregman_status archive_bandit(struct bandit *bandit, struct archive *archive,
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
    if (!is_version_1(archive) &&
        !bregman_archive_seating(archive, &bandit->seating, BREGMAN_MOST_SLOTS))
        return OUT_OF_MEMORY(error);
    if (bandit->policy.rule->archive)
        bandit->policy.rule->archive(&bandit->policy, archive);
    TRY(bregman_archive_model(archive, &bandit->model, arms, error));
    if (!bregman_archive_decisions(archive, &bandit->pending, arms, least_context(bandit)))
        return OUT_OF_MEMORY(error);
    if (is_version_1(archive) && !archive->damaged)
        complete_standings(bandit);
    return BREGMAN_OK;
}

/* Every run starts from the saved state, and all but the first with fresh draws. */
static bregman_status open_run(struct bandit *bandit, struct bandit_plan plan, size_t run,
                               struct archive *saved, bregman_error *error) {
    plan.run = run;
    TRY(bregman_bandit_open(bandit, &plan, error));
    if (saved)
        TRY(archive_bandit(bandit, saved, error));
    if (saved && run > 0)
        bandit->policy.generator =
            bregman_seed_generator(random_bits(&bandit->policy.generator), run);
    return BREGMAN_OK;
}

/* False if memory has run out. */
static bool archive_job(struct bandit_job *job, struct archive *archive) {
    bregman_archive_flag(archive, &job->directed);
    if (!is_version_1(archive))
        bregman_archive_count(archive, &job->slots);
    const size_t most_slots = job->runs->plan.rule->fills_slates ? BREGMAN_MOST_SLOTS : 1;
    archive->damaged = archive->damaged || job->slots - 1 >= most_slots;
    bregman_archive_context(archive, job->log.context);
    return bregman_archive_provenance(archive, &job->provenance, job->runs->policy.decisions,
                                      job->runs->logged);
}

static bregman_status open_bandit(bregman_model *model, struct archive *saved,
                                  bregman_error *error) {
    struct bandit_job *job = model->state;
    struct bandit_plan plan;
    TRY(bregman_read_bandit_options(model, &plan, error));
    plan.keeps_case = model->forms.reading.as_written;
    const size_t start = saved ? saved->position : 0;
    for (size_t run = 0; run < job->run_count; run++) {
        if (saved)
            saved->position = start;
        TRY(open_run(&job->runs[run], plan, run, saved, error));
    }
    job->slots = 1;
    if (saved && !archive_job(job, saved))
        return OUT_OF_MEMORY(error);
    if (!job->reads_logs && job->log.slots > 0)
        job->slots = job->log.slots;
    job->log.provenance = job->runs->provenance = &job->provenance;
    job->log.context->chooses = &job->runs->model.encoder.started;
    for (size_t run = 0; run < job->run_count; run++)
        job->runs[run].context = job->log.context;
    job->rounds_before = rounds_of(job->runs);
    return saved && saved->damaged ? BREGMAN_OK
                                   : bregman_settle_bandit_options(model, &plan, error);
}

static void write_bandit(bregman_model *model, struct archive *archive) {
    struct bandit_job *job = model->state;
    archive_bandit(job->runs, archive, NULL); /* only reading can fail */
    archive_job(job, archive);
}

static void close_bandit(bregman_model *model) {
    struct bandit_job *job = model->state;
    for (size_t run = 0; run < job->run_count; run++)
        bregman_bandit_close(&job->runs[run]);
    bregman_close_log(&job->log);
    bregman_provenance_free(&job->provenance);
}

const struct job bregman_bandit_job = {
    .kind = "bandit",
    .options = bregman_bandit_options,
    .roles = bregman_bandit_roles,
    .log_roles = bregman_log_roles,
    .state_size = sizeof(struct bandit_job),
    .open = open_bandit,
    .write = write_bandit,
    .close = close_bandit,
    .guess = bregman_bandit_guess,
    .feed = bregman_bandit_feed,
    .streams = true,
    .certify = bregman_bandit_job_certify,
    .regret_limit = bregman_bandit_job_limit,
    .summarise = bregman_bandit_summarise,
    .chart = bregman_bandit_chart,
};
