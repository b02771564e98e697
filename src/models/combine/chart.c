/* The chart series of `combine`. The baselines need hindsight, and are replayed at the end. */
#include "base/error.h"
#include "models/chart_series.h"
#include "models/combine/baselines.h"
#include "models/combine/combine.h"
#include "models/combine/evidence_summary.h"
#include "models/combine/regret.h"

enum { INTERVALS_SHOWN = 150 };
static const double USUAL_COVERAGE = 0.9; /* of several bands, the nearest to this is shown */

/* The last intervals of one series and band. With origins they are those of the first step. */
struct interval_ring {
    size_t count, series, level;
    struct shown_interval {
        double time, forecast, lower, upper, outcome;
    } rows[INTERVALS_SHOWN];
};

/* The round that is open. */
struct open_round {
    struct interval_ring intervals;
    double date;
    double *weights; /* by name, summed over its rows, if it is due */
    size_t room;
    bool marked; /* as if it were over and every outcome learned, for a chart */
};

/* What hindsight needs of a mark. */
struct mark_notes {
    double sorting_loss;
    size_t tried; /* experts, summed over the levels */
    bregman_guarantee with_newcomers;
    size_t rows[]; /* in each level's history */
};

/* NULL if memory has run out. */
static struct open_round *open_round_of(struct chart_series *chart_series) {
    const bool is_new = !chart_series->notes;
    struct open_round *open = notes_of(chart_series, sizeof *open);
    if (open && is_new)
        open->date = NAN;
    return open;
}

/* The certificate is that of `learner`, for the rows that it has learned. */
static void leave_mark(bregman_model *model, size_t round, struct combiner *learner) {
    struct chart_series *chart_series = model->chart_series;
    const struct combiner *combiner = &((struct combine *)model->state)->combiner;
    struct open_round *open = chart_series->notes;
    chart_series->count -= open->marked;
    open->marked = learner != combiner;
    struct mark *mark = bregman_new_mark(chart_series, round);
    bregman_guarantee guarantee = {0};
    bregman_combiner_certify(learner, false, &guarantee);
    bregman_note_guarantee(mark, &guarantee);
    bregman_note(mark, "date", open->date);
    bregman_note(mark, "scored", (double)combiner->tally.scored);
    bregman_note(mark, "loss", combiner->tally.loss / (double)combiner->tally.scored);
    bregman_note(mark, "median", combiner->tally.median_loss / (double)combiner->tally.scored);
    if (open->intervals.count > 0)
        bregman_note(mark, "coverage",
                     bregman_coverage_reached(learner, open->intervals.level).by_row);
    for (size_t name = 0; name < open->room; name++)
        bregman_note_share(mark, name, open->weights[name]);

    const size_t levels = combiner->plan.has_quantiles ? MOST_LEVELS : 1;
    if (!mark->notes)
        mark->notes = bregman_allocate(&chart_series->arena, 1,
                                       sizeof(struct mark_notes) + levels * sizeof(size_t));
    struct mark_notes *notes = mark->notes;
    if (!notes)
        return;
    notes->sorting_loss = learner->sorting_loss;
    notes->tried = 0;
    bregman_combiner_certify(learner, true, &notes->with_newcomers);
    for (size_t i = 0; i < learner->level_count; i++)
        notes->tried += learner->levels[i]->mixer.tried_count;
    for (size_t i = 0; i < levels; i++)
        notes->rows[i] = i < combiner->level_count ? combiner->levels[i]->history.rows : 0;
}

bool bregman_combine_wants_weights(const bregman_model *model) {
    const size_t round = ((struct combine *)model->state)->combiner.tally.rounds;
    return is_due(model->chart_series, round) || is_due(model->chart_series, round + 1);
}

void bregman_combine_follow(bregman_model *model, size_t rounds_before, const double *weights) {
    struct chart_series *chart_series = model->chart_series;
    struct combine *combine = model->state;
    struct combiner *combiner = &combine->combiner;
    struct open_round *open = open_round_of(chart_series);
    const size_t names = combiner->names.count;
    if (!open ||
        !bregman_grow(&chart_series->arena, &open->weights, &open->room, names, sizeof(double)))
        return;
    if (combiner->tally.rounds > rounds_before && is_due(chart_series, rounds_before))
        leave_mark(model, rounds_before, combiner);
    for (size_t name = 0; combiner->tally.rounds > rounds_before && name < names; name++)
        open->weights[name] = 0;
    open->date = combine->time_kind == TIMES_ARE_DATES ? written_time(&combiner->now) : NAN;
    if (weights && is_due(chart_series, combiner->tally.rounds))
        for (size_t name = 0; name < names; name++)
            open->weights[name] += isnan(weights[name]) ? 0 : weights[name];
}

/* ---- Intervals ---- */

static double distance_from_usual(const struct combiner *combiner, size_t level) {
    return fabs(bregman_nominal_coverage(combiner, level) - USUAL_COVERAGE);
}

void bregman_combine_follow_interval(bregman_model *model, const struct pending_row *pending) {
    const struct combine *combine = model->state;
    const struct combiner *combiner = &combine->combiner;
    struct open_round *open = open_round_of(model->chart_series);
    if (!open || (combiner->plan.has_origins && pending->step > 0))
        return;
    struct interval_ring *ring = &open->intervals;
    if (ring->count == 0 || (ring->count == 1 && distance_from_usual(combiner, pending->level) <
                                                     distance_from_usual(combiner, ring->level))) {
        ring->count = 0;
        ring->series = pending->key.series;
        ring->level = pending->level;
    }
    const double time = pending->key.time[0] + pending->key.time[1] + !combiner->plan.timed;
    if (pending->key.series != ring->series || pending->level != ring->level ||
        (ring->count > 0 && time <= ring->rows[(ring->count - 1) % INTERVALS_SHOWN].time))
        return;
    const struct pair ends = bregman_interval_of(combiner, pending);
    ring->rows[ring->count++ % INTERVALS_SHOWN] =
        (struct shown_interval){time, combiner->plan.calibrated ? NAN : pending->published,
                                ends.first, ends.second, pending->outcome};
}

static void add_interval_rows(bregman_model *model, const struct interval_ring *ring,
                              struct branch *root) {
    const struct combine *combine = model->state;
    const struct combiner *combiner = &combine->combiner;
    const size_t count = ring->count < INTERVALS_SHOWN ? ring->count : INTERVALS_SHOWN;
    struct branch branch = bregman_add_branch(root, "intervals", BREGMAN_OBJECT, 3);
    bregman_add_number(&branch, "nominal", bregman_nominal_coverage(combiner, ring->level));
    bregman_add_text(&branch, "series",
                     combiner->series.count > 0
                         ? bregman_series_name(combiner, ring->series, root->arena)
                         : NULL);
    struct branch rows = bregman_add_branch(&branch, "rows", BREGMAN_LIST, count);
    for (size_t i = ring->count - count; i < ring->count; i++) {
        const struct shown_interval *row = &ring->rows[i % INTERVALS_SHOWN];
        struct branch item = bregman_add_branch(&rows, NULL, BREGMAN_OBJECT, 5);
        bregman_add_number(&item, combine->time_kind == TIMES_ARE_DATES ? "date" : "time",
                           row->time);
        bregman_add_number(&item, "forecast", row->forecast);
        bregman_add_number(&item, "lower", row->lower);
        bregman_add_number(&item, "upper", row->upper);
        bregman_add_number(&item, "outcome", row->outcome);
    }
}

/* ---- Hindsight ---- */

static bregman_status note_baselines(bregman_model *model, struct baselines *totals,
                                     bregman_error *error) {
    struct chart_series *chart_series = model->chart_series;
    const struct combiner *combiner = &((struct combine *)model->state)->combiner;
    struct arena *arena = &model->passing;
    size_t *ends = bregman_allocate(arena, chart_series->count, sizeof *ends);
    const struct replay replay = {
        chart_series->count, ends,
        bregman_allocate(arena, chart_series->count, sizeof *replay.totals)};
    *totals = new_baselines(arena, combiner->experts);
    if (arena->failed || chart_series->arena.failed)
        return OUT_OF_MEMORY(error);
    for (size_t i = 0; i < combiner->level_count; i++) {
        const struct level *level = combiner->levels[i];
        for (size_t k = 0; k < chart_series->count; k++)
            ends[k] = ((const struct mark_notes *)chart_series->marks[k].notes)->rows[i];
        if (level->history.rows > 0)
            TRY(bregman_add_baselines(&level->history, &level->mixer.plan, combiner->experts,
                                      totals, &replay, error));
    }
    for (size_t k = 0; k < chart_series->count; k++) {
        struct mark *mark = &chart_series->marks[k];
        const double rows = bregman_noted(mark, "scored");
        bregman_note(mark, "mean", replay.totals[k].mean / rows);
        bregman_note(mark, "best_expert", replay.totals[k].best_expert / rows);
        bregman_note(mark, "best_fixed", replay.totals[k].best_fixed / rows);
    }
    return BREGMAN_OK;
}

/* Like its bounds, a mark's regret is of the rows learned by then. The best mix may hold experts
 * that came later, so the bounds must cover those too. */
static bregman_status note_regrets(bregman_model *model, bregman_error *error) {
    struct chart_series *chart_series = model->chart_series;
    const struct combiner *combiner = &((struct combine *)model->state)->combiner;
    const size_t count = chart_series->count;
    struct regret_so_far *totals = bregman_allocate(&model->passing, count, sizeof *totals);
    double *mix = new_vector(&model->passing, combiner->experts), gap = 0;
    if (model->passing.failed)
        return OUT_OF_MEMORY(error);
    for (size_t k = 0; k < count; k++)
        totals[k].round = k + 1 < count ? (double)chart_series->marks[k].round : INFINITY;
    TRY(bregman_find_regrets(combiner, (struct packed){0}, totals, count, mix, &gap, error));
    const struct mark_notes *last = chart_series->marks[count - 1].notes;
    for (size_t k = 0; k < count; k++) {
        struct mark *mark = &chart_series->marks[k];
        const struct mark_notes *notes = mark->notes;
        if (notes->tried < last->tried)
            bregman_note_guarantee(mark, &notes->with_newcomers);
        bregman_note(mark, "regret",
                     settled_regret(totals[k].regret + notes->sorting_loss,
                                    bregman_noted(mark, "linearized_regret"), totals[k].rounding));
    }
    return BREGMAN_OK;
}

static const char *expert_name(bregman_model *model, size_t name) {
    return ((struct combine *)model->state)->written_names[name];
}

static void add_ranking(bregman_model *model, const struct baselines *totals, struct branch *root) {
    const struct combiner *combiner = &((struct combine *)model->state)->combiner;
    struct share top[MOST_RANKED];
    size_t count = 0;
    for (size_t name = 0; name < combiner->names.count; name++) {
        const size_t seat = seat_of(combiner, name);
        if (seat > 0 && totals->present[seat - 1])
            count = bregman_rank(top, count, MOST_RANKED,
                                 (struct share){name, -totals->losses[seat - 1]});
    }
    struct branch list = bregman_add_branch(root, "experts", BREGMAN_LIST, count);
    for (size_t i = 0; i < count; i++) {
        struct branch item = bregman_add_branch(&list, NULL, BREGMAN_OBJECT, 2);
        bregman_add_text(&item, "name", expert_name(model, top[i].owner));
        bregman_add_number(&item, "loss", -top[i].part / (double)combiner->tally.scored);
    }
    bregman_add_count(root, "expert_count", combiner->experts);
}

bregman_status bregman_combine_chart(bregman_model *model, struct branch *root,
                                     bregman_error *error) {
    struct combine *combine = model->state;
    const struct combiner *combiner = &combine->combiner;
    if (combiner->tally.rounds == 0 && combiner->tally.scored == 0)
        return BREGMAN_OK;
    const struct open_round *open = open_round_of(model->chart_series);
    if (!open)
        return OUT_OF_MEMORY(error);
    struct baselines totals;
    TRY(bregman_combiner_ahead(&combine->combiner, &combine->ahead, error));
    leave_mark(model, combiner->tally.rounds, &combine->ahead);
    TRY(note_baselines(model, &totals, error));
    /* The bounds at earlier marks are for the outcomes of their time. */
    if (combiner->tally.scored == combiner->scored && combiner->amendment_count == 0)
        TRY(note_regrets(model, error));
    bregman_add_shares(model, combiner->names.count, expert_name, root);
    add_ranking(model, &totals, root);
    bregman_add_extreme_series(combine, root);
    if (open->intervals.count > 0)
        add_interval_rows(model, &open->intervals, root);
    return BREGMAN_OK;
}
