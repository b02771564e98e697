/* The chart series of a bandit that plays a table, and of a policy that is weighed on a log. */
#include "models/bandit/bandit.h"
#include "models/chart_series.h"
#include "stats/intervals.h"

typedef void interval_finder(double count, double mean, double ends[2]);

/* `count` is the number of values of equal weight that `mean` is worth. */
static void add_arm(struct branch *list, const char *name, double decisions, double count,
                    double mean, struct range range, interval_finder *find_interval) {
    const double span = range.high - range.low;
    double ends[2];
    find_interval(count, fmin(fmax((mean - range.low) / span, 0), 1), ends);
    struct branch item = bregman_add_branch(list, NULL, BREGMAN_OBJECT, 4);
    bregman_add_text(&item, "name", name);
    bregman_add_number(&item, "decisions", decisions);
    bregman_add_number(&item, "mean", mean);
    bregman_add_numbers(&item, "interval",
                        (double[]){range.low + span * ends[0], range.low + span * ends[1]}, 2);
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
    struct chart_series *chart_series = model->chart_series;
    const struct tally *tally = &((struct log_reading *)model->state)->tally;
    struct mark *mark = bregman_new_mark(chart_series, tally->rows);
    bregman_note(chart_series, mark, "snips", bregman_running_estimate(tally, notes->names.count));
    bregman_note(chart_series, mark, "logged", tally->total / (double)tally->rows);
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

void bregman_chart_log(bregman_model *model, struct range range, struct branch *root) {
    const struct log_notes *notes = model->chart_series->notes;
    if (!notes || model->chart_series->arena.failed)
        return;
    if (((struct log_reading *)model->state)->tally.rows > 0)
        mark_log(model, notes);
    bregman_add_shares(model, notes->names.count, logged_name, root);
    struct share top[MOST_RANKED];
    size_t count = 0;
    for (size_t arm = 0; arm < notes->names.count; arm++)
        count = bregman_rank(top, count, MOST_RANKED, (struct share){arm, notes->arms[arm].rows});
    struct branch list = bregman_add_branch(root, "arms", BREGMAN_LIST, count);
    for (size_t i = 0; i < count; i++) {
        const struct logged_arm *arm = &notes->arms[top[i].owner];
        add_arm(&list, logged_name(model, top[i].owner), arm->rows,
                arm->weights / arm->squares * arm->weights, arm->earned / arm->weights, range,
                bregman_score_interval);
    }
    bregman_add_count(root, "arm_count", notes->names.count);
}

/* ---- Tables ---- */

bregman_status bregman_mark_bandit(bregman_model *model, bregman_error *error) {
    struct chart_series *chart_series = model->chart_series;
    const struct bandit_job *job = model->state;
    bregman_guarantee guarantee = {0};
    bregman_figure limit;
    TRY(bregman_bandit_job_certify(model, &guarantee, error));
    TRY(bregman_bandit_job_limit(model, &limit, error));
    const struct bandit_means means = bregman_bandit_means(job, guarantee.regret.value);
    struct mark *mark = bregman_new_mark(chart_series, job->table_rounds);
    bregman_note_guarantee(chart_series, mark, &guarantee);
    bregman_note(chart_series, mark, "regret_limit", limit.value);
    bregman_note(chart_series, mark, "mean", means.ours);
    bregman_note(chart_series, mark, "uniform", means.uniform);
    bregman_note(chart_series, mark, "best_arm", means.best_arm);
    for (size_t arm = 0; arm < job->runs->names.count; arm++)
        bregman_note_share(mark, arm, bregman_arm_means(job, arm).decisions);
    return BREGMAN_OK;
}

static const char *played_name(bregman_model *model, size_t arm) {
    return arm_name(((struct bandit_job *)model->state)->runs, arm);
}

bregman_status bregman_bandit_chart(bregman_model *model, struct branch *root,
                                    bregman_error *error) {
    const struct bandit_job *job = model->state;
    const size_t arms = job->runs->names.count;
    if (job->table_rounds == 0) {
        bregman_chart_log(model, job->runs->plan.range, root);
        return BREGMAN_OK;
    }
    TRY(bregman_mark_bandit(model, error));
    bregman_add_shares(model, arms, played_name, root);
    struct share top[MOST_RANKED];
    size_t count = 0;
    for (size_t arm = 0; arm < arms; arm++) {
        const struct arm_means means = bregman_arm_means(job, arm);
        if (means.rewards > 0)
            count = bregman_rank(top, count, MOST_RANKED, (struct share){arm, means.decisions});
    }
    struct branch list = bregman_add_branch(root, "arms", BREGMAN_LIST, count);
    for (size_t i = 0; i < count; i++) {
        const struct arm_means means = bregman_arm_means(job, top[i].owner);
        add_arm(&list, played_name(model, top[i].owner), means.decisions, means.rewards, means.mean,
                job->runs->plan.range, bregman_anytime_interval);
    }
    bregman_add_count(root, "arm_count", arms);
    return BREGMAN_OK;
}
