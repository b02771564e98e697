/* The chart series of a bandit that plays a table, and of a policy that is weighed on a log. */
#include "models/bandit/bandit.h"
#include "models/chart_series.h"
#include "stats/intervals.h"

/* Adds the arms' shares, and a list of those that were chosen most. */
static void add_arms(bregman_model *model, size_t arms, struct range range,
                     const char *(*name_of)(bregman_model *, size_t arm),
                     struct arm_means (*figures_of)(bregman_model *, size_t arm),
                     void (*find_interval)(double count, double mean, double ends[2]),
                     struct branch *root) {
    bregman_add_shares(model, arms, name_of, root);
    struct share top[MOST_RANKED];
    size_t count = 0;
    for (size_t arm = 0; arm < arms; arm++) {
        const struct arm_means own = figures_of(model, arm);
        if (own.rewards != 0)
            count = bregman_rank(top, count, MOST_RANKED, (struct share){arm, own.decisions});
    }
    struct branch list = bregman_add_branch(root, "arms", BREGMAN_LIST, count);
    for (size_t i = 0; i < count; i++) {
        const struct arm_means own = figures_of(model, top[i].owner);
        const double span = range.high - range.low;
        double ends[2];
        find_interval(own.rewards, fmin(fmax((own.mean - range.low) / span, 0), 1), ends);
        struct branch item = bregman_add_branch(&list, NULL, BREGMAN_OBJECT, 4);
        bregman_add_text(&item, "name", name_of(model, top[i].owner));
        bregman_add_number(&item, "decisions", own.decisions);
        bregman_add_number(&item, "mean", own.mean);
        bregman_add_numbers(&item, "interval",
                            (double[]){range.low + span * ends[0], range.low + span * ends[1]}, 2);
    }
    bregman_add_count(root, "arm_count", arms);
}

/* ---- Logs ---- */

/* Sums of w = 1/probability, which undo the log's liking for the arm in some contexts. */
struct logged_arm {
    double rows, weights, squares, earned;
};

struct log_notes {
    struct dictionary names;
    struct logged_arm *arms;
    size_t room;
};

static void mark_log(bregman_model *model, const struct log_notes *notes) {
    const struct tally *tally = &((struct log_reading *)model->state)->tally;
    struct mark *mark = bregman_new_mark(model->chart_series, tally->rows);
    bregman_note(mark, "snips", bregman_running_estimate(tally, notes->names.count));
    bregman_note(mark, "logged", tally->total / (double)tally->decisions);
    for (size_t arm = 0; arm < notes->names.count; arm++)
        bregman_note_share(mark, arm, notes->arms[arm].rows);
}

void bregman_log_follow(bregman_model *model, const bregman_event *event) {
    struct chart_series *chart_series = model->chart_series;
    const struct tally *tally = &((struct log_reading *)model->state)->tally;
    struct log_notes *notes = notes_of(chart_series, sizeof *notes);
    if (!notes || !bregman_grow(&chart_series->arena, &notes->arms, &notes->room,
                                notes->names.count + 1, sizeof *notes->arms))
        return;
    const size_t arm =
        bregman_enter(&notes->names, event->arm, strlen(event->arm), &chart_series->arena);
    if (arm == BREGMAN_NOWHERE)
        return;
    const double weight = 1 / event->probability;
    notes->arms[arm].rows++;
    notes->arms[arm].weights += weight;
    notes->arms[arm].squares += weight * weight;
    notes->arms[arm].earned += weight * event->value;
    /* A row that is left out moves nothing on. */
    const bool marked = chart_series->count > 0 &&
                        chart_series->marks[chart_series->count - 1].round == tally->rows;
    if (is_due(chart_series, tally->rows) && !marked)
        mark_log(model, notes);
}

static const char *logged_name(bregman_model *model, size_t arm) {
    return ((struct log_notes *)model->chart_series->notes)->names.entries[arm].key;
}

/* Its `rewards` are how many of equal weight the mean is worth. */
static struct arm_means logged_means(bregman_model *model, size_t arm) {
    const struct logged_arm own = ((struct log_notes *)model->chart_series->notes)->arms[arm];
    return (struct arm_means){own.rows, own.weights / own.squares * own.weights,
                              own.earned / own.weights};
}

void bregman_chart_log(bregman_model *model, struct range range, struct branch *root) {
    const struct log_notes *notes = model->chart_series->notes;
    if (!notes || model->chart_series->arena.failed)
        return;
    if (((struct log_reading *)model->state)->tally.rows > 0)
        mark_log(model, notes);
    add_arms(model, notes->names.count, range, logged_name, logged_means, bregman_score_interval,
             root);
}

/* ---- Tables ---- */

bregman_status bregman_mark_bandit(bregman_model *model, bregman_error *error) {
    const struct bandit_job *job = model->state;
    bregman_guarantee guarantee = {0};
    bregman_figure limit;
    TRY(bregman_bandit_job_certify(model, &guarantee, error));
    TRY(bregman_bandit_job_limit(model, &limit, error));
    const struct bandit_means means = bregman_bandit_means(job, guarantee.regret.value);
    struct mark *mark = bregman_new_mark(model->chart_series, job->table_rounds);
    bregman_note_guarantee(mark, &guarantee);
    bregman_note(mark, "regret_limit", limit.value);
    bregman_note(mark, "mean", means.ours);
    bregman_note(mark, "uniform", means.uniform);
    bregman_note(mark, "best_arm", means.best_arm);
    for (size_t arm = 0; arm < job->runs->names.count; arm++)
        bregman_note_share(mark, arm, bregman_arm_means(model, arm).decisions);
    return BREGMAN_OK;
}

static const char *played_name(bregman_model *model, size_t arm) {
    return arm_name(((struct bandit_job *)model->state)->runs, arm);
}

bregman_status bregman_bandit_chart(bregman_model *model, struct branch *root,
                                    bregman_error *error) {
    const struct bandit_job *job = model->state;
    if (job->table_rounds == 0) {
        bregman_chart_log(model, job->runs->plan.range, root);
        return BREGMAN_OK;
    }
    TRY(bregman_mark_bandit(model, error));
    add_arms(model, job->runs->names.count, job->runs->plan.range, played_name, bregman_arm_means,
             bregman_anytime_interval, root);
    return BREGMAN_OK;
}
