/* The certificate, the baselines and the warnings of `combine`. */
#include "base/error.h"
#include "base/median.h"
#include "base/text.h"
#include "core/certificate.h"
#include "models/combine/baselines.h"
#include "models/combine/combine.h"
#include "models/combine/regret.h"
#include "table/census.h"

enum { MOST_NAMED = 5, FEW_ROWS = 5, FEWEST_TO_PUT_OFF = 100 };
/* What a note keeps of the moment. The rows of each level's history follow. */
enum { NOTE_EXPERTS, NOTE_SCORED, NOTE_LINEARIZED, NOTE_SORTING_LOSS, NOTE_HEAD };
static const double SUSPICIOUS_ERROR = 10; /* times the median expert's */

/* The seated experts, in the order of their columns. */
struct seating {
    struct names names;
    size_t *seats;
};

static bool list_seats(bregman_model *model, size_t experts, struct seating *seating) {
    const struct combine *combine = model->state;
    const struct combiner *combiner = &combine->combiner;
    *seating = (struct seating){
        {.written = bregman_allocate(&model->passing, combiner->experts, sizeof(char *))},
        bregman_allocate(&model->passing, combiner->experts, sizeof(size_t))};
    for (size_t name = 0; name < combiner->names.count && !model->passing.failed; name++)
        if (seat_of(combiner, name) > 0 && seat_of(combiner, name) <= experts) {
            seating->seats[seating->names.count] = seat_of(combiner, name) - 1;
            seating->names.written[seating->names.count++] = combine->written_names[name];
        }
    return !model->passing.failed;
}

static double *in_order(bregman_model *model, const struct seating *seating, const double *by_seat,
                        double factor) {
    double *ordered = new_vector(&model->passing, seating->names.count);
    for (size_t i = 0; ordered && i < seating->names.count; i++)
        ordered[i] = factor * by_seat[seating->seats[i]];
    return ordered;
}

/* ---- Hindsight, which takes a pass or more over every row of the run ---- */

/* Its numbers are NULL if memory has run out. */
static struct packed note_moment(bregman_model *model, double linearized_regret) {
    const struct combine *combine = model->state;
    const struct combiner *combiner = &combine->combiner;
    double *note = new_vector(&model->passing, NOTE_HEAD + combiner->level_count);
    if (!note)
        return (struct packed){0};
    note[NOTE_EXPERTS] = (double)combiner->experts;
    note[NOTE_SCORED] = (double)combiner->tally.scored;
    note[NOTE_LINEARIZED] = linearized_regret;
    note[NOTE_SORTING_LOSS] = combine->ahead.sorting_loss;
    for (size_t i = 0; i < combiner->level_count; i++)
        note[NOTE_HEAD + i] = (double)combiner->levels[i]->history.rows;
    return (struct packed){note, NOTE_HEAD + combiner->level_count};
}

static struct packed rows_in(struct packed note) {
    return (struct packed){note.numbers + NOTE_HEAD, note.count - NOTE_HEAD};
}

/* It can wait if most rows were there at the last summary. A caller's loss may not be convex, and
 * then only the regret shows that the bounds fail. */
static bool hindsight_can_wait(const bregman_model *model) {
    const struct combiner *combiner = &((const struct combine *)model->state)->combiner;
    size_t summed_up = 0;
    for (size_t i = 0; i < combiner->level_count; i++)
        summed_up += combiner->levels[i]->history.tallied;
    return model->may_put_off && !model->callbacks.loss && summed_up >= FEWEST_TO_PUT_OFF &&
           2 * summed_up > combiner->tally.scored;
}

static bregman_status find_regret(bregman_model *model, struct packed note,
                                  bregman_guarantee *guarantee, bregman_error *error) {
    const struct combiner *combiner = &((struct combine *)model->state)->combiner;
    struct seating seating;
    struct regret_so_far total = {INFINITY, 0, 0};
    double *mix = new_vector(&model->passing, combiner->experts), gap = 0;
    if (!list_seats(model, (size_t)note.numbers[NOTE_EXPERTS], &seating))
        return OUT_OF_MEMORY(error);
    TRY(bregman_find_regrets(combiner, rows_in(note), &total, 1, mix, &gap, error));
    const double linearized = note.numbers[NOTE_LINEARIZED];
    const double regret =
        settled_regret(total.regret + note.numbers[NOTE_SORTING_LOSS], linearized, total.rounding);
    guarantee->regret = figure(regret);
    guarantee->comparator_gap = figure(fmin(gap, larger(linearized - regret, 0)));
    if (rows_in(note).count == 1 && note.numbers[NOTE_SCORED] > 0)
        guarantee->best_fixed = in_order(model, &seating, mix, 1);
    return BREGMAN_OK;
}

static bregman_status add_hindsight(bregman_model *model, struct packed note,
                                    const double *best_fixed, struct branch *summary,
                                    bregman_error *error) {
    const struct combiner *combiner = &((struct combine *)model->state)->combiner;
    struct baselines totals = new_baselines(&model->passing, combiner->experts);
    struct seating seating;
    if (!note.numbers || !list_seats(model, (size_t)note.numbers[NOTE_EXPERTS], &seating))
        return OUT_OF_MEMORY(error);
    for (size_t i = 0; i < combiner->level_count; i++) {
        const struct history history = history_at(combiner, rows_in(note), i);
        if (history.rows > 0)
            TRY(bregman_add_baselines(&history, &combiner->levels[i]->mixer.plan, combiner->experts,
                                      &totals, NULL, error));
    }
    const double per_row = note.numbers[NOTE_SCORED] > 0 ? 1 / note.numbers[NOTE_SCORED] : NAN;
    for (size_t k = 0; k < combiner->experts; k++)
        totals.losses[k] = totals.present[k] ? totals.losses[k] : NAN;
    struct branch baselines = bregman_add_branch(summary, "baselines", BREGMAN_OBJECT, 3);
    bregman_add_number(&baselines, "mean", totals.mean * per_row);
    bregman_add_number(&baselines, "best_expert", totals.best_expert * per_row);
    bregman_add_number(&baselines, "best_fixed", totals.best_fixed * per_row);
    bregman_add_by_name(summary, "expert_losses", &seating.names,
                        in_order(model, &seating, totals.losses, per_row));
    bregman_add_by_name(summary, "best_fixed", &seating.names, best_fixed);
    return BREGMAN_OK;
}

static void put_off_hindsight(struct packed note, struct branch *summary) {
    bregman_add_note(summary, "baselines", note);
    bregman_add_note(summary, "expert_losses", note);
    bregman_add_note(summary, "best_fixed", note);
}

static bool has_every_row(const struct combiner *combiner) {
    return combiner->tally.scored == combiner->scored;
}

bregman_status bregman_combine_finish_summary(bregman_model *model, struct packed note,
                                              struct branch *values, bregman_error *error) {
    bregman_guarantee guarantee = {0};
    if (note.count < NOTE_HEAD)
        return FAIL(error, BREGMAN_BAD_DATA, "this is no note of a combiner's");
    if (has_every_row(&((struct combine *)model->state)->combiner)) {
        TRY(find_regret(model, note, &guarantee, error));
        bregman_add_number(values, "regret", guarantee.regret.value);
        bregman_add_number(values, "comparator_gap", guarantee.comparator_gap.value);
    }
    return add_hindsight(model, note, guarantee.best_fixed, values, error);
}

bregman_status bregman_combine_certify(bregman_model *model, bregman_guarantee *guarantee,
                                       bregman_error *error) {
    struct combine *combine = model->state;
    const struct combiner *combiner = &combine->combiner;
    const bool switches = combiner->plan.mixer.rule == &bregman_mix_by_fixed_share;
    guarantee->against =
        bregman_format(&model->passing, "the best fixed mix of the experts%s%s",
                       combiner->plan.has_quantiles ? " at each level" : "",
                       switches ? " and, but for the regret, their best sequence" : "");
    TRY(bregman_combiner_ahead(&combine->combiner, &combine->ahead, error));
    bregman_combiner_certify(&combine->ahead, false, guarantee);

    if (!has_every_row(combiner)) {
        withhold_regret(guarantee,
                        "the regret needs every row, and those of earlier runs are not saved");
        return BREGMAN_OK;
    }
    const struct packed note = note_moment(model, guarantee->linearized_regret.value);
    if (!note.numbers)
        return OUT_OF_MEMORY(error);
    if (!hindsight_can_wait(model))
        return find_regret(model, note, guarantee, error);
    model->note = note;
    guarantee->regret = guarantee->linearized_regret; /* until the note takes their places */
    guarantee->comparator_gap = figure(0);
    return BREGMAN_OK;
}

/* ---- Warnings ---- */

static void warn_of_count(struct branch *warnings, size_t count, const char *what) {
    if (count > 0)
        WARN(warnings, "%zu row%s %s", count, count == 1 ? "" : "s", what);
}

static void warn_of_rows(const struct tally *tally, struct branch *warnings) {
    warn_of_count(warnings, tally->revised,
                  "revised an outcome that had come already; the first one stands");
    warn_of_count(warnings, tally->too_old,
                  "older than --remember allows got no forecast and taught nothing");
    warn_of_count(warnings, tally->late,
                  "came after later rounds had begun, and may owe something to their outcomes: "
                  "send rows in order of time");
    warn_of_count(warnings, tally->set_back,
                  "went on from before a time that lies far ahead, and may have been mistyped: the "
                  "rounds go on from there, and know the outcome of that time");
}

static void warn_of_tables(const bregman_model *model, struct branch *warnings) {
    const struct combine *combine = model->state;
    const char *text = bregman_first_left_out(model->schema.census, FOR_HOLDING_TEXT);
    const struct combiner *combiner = &combine->combiner;
    if (combiner->tally.outcome_expired)
        WARN(warnings, "outcomes came for rows that had been given up, and taught nothing");
    if (combine->unmatched)
        WARN(warnings, "no model is named '%s': check the spelling in --experts and --ignore",
             combine->unmatched);
    if (combine->likely_expert)
        WARN(warnings,
             "the column '%s' has numbers, but mostly text, and was left out: empty the cells that "
             "mean missing, or use --ignore",
             combine->likely_expert);
    if (combiner->tally.by_order > 0 && text)
        WARN(warnings,
             "outcomes were matched to the rows of one time by their order alone: if '%s' tells "
             "them apart, start afresh with --series; if not, use --ignore",
             text);
    if (combiner->names.count == 1 && text)
        WARN(warnings,
             "there is only one expert: if each has rows of its own, use --long MODEL,VALUE");
}

/* Codes may differ by case alone, so such series are not merged. */
static void warn_of_capitals(const struct combine *combine, struct branch *warnings) {
    const struct dictionary *series = &combine->combiner.series;
    struct dictionary seen = {0};
    for (size_t i = 0; series->count > combine->series_before && i < series->count; i++) {
        const char *name = series->entries[i].key;
        const char *folded = bregman_fold(warnings->arena, name, strlen(name));
        const size_t known = seen.count;
        if (!folded || bregman_enter(&seen, folded, strlen(folded), warnings->arena) >= known ||
            i < combine->series_before)
            continue;
        char *shown = bregman_format(warnings->arena, "%s", name);
        for (char *joint = shown; joint && (joint = strchr(joint, SERIES_JOINT));)
            *joint = ',';
        if (shown)
            WARN(warnings,
                 "the series '%s' differs from another only in its capitals, and is kept apart: if "
                 "they are one, spell them alike",
                 shown);
        return;
    }
}

/* Each expert's Σ |x − y| and its rows, over all levels. NULL if memory has run out. */
static struct pair *tally_misses(struct combiner *combiner, struct arena *arena) {
    struct pair *misses = bregman_allocate(arena, combiner->experts, sizeof *misses);
    for (size_t i = 0; misses && i < combiner->level_count; i++) {
        struct history *history = &combiner->levels[i]->history;
        if (!bregman_tally_misses(history, combiner->experts, &combiner->arena))
            return NULL;
        for (size_t k = 0; k < combiner->experts; k++) {
            misses[k].first += history->misses[k].first;
            misses[k].second += history->misses[k].second;
        }
    }
    return misses;
}

/* On a morning's few rows, an expert that is already known may just have been unlucky. */
static void warn_of_outliers(const struct seating *seating, const struct pair *misses, size_t known,
                             struct branch *warnings) {
    double *errors = new_vector(warnings->arena, seating->names.count);
    size_t count = 0, named = 0;
    for (size_t k = 0; errors && k < seating->names.count; k++)
        if (misses[k].second > 0)
            errors[count++] = misses[k].first / misses[k].second;
    const double typical = count > 0 ? bregman_middle_values(errors, count).first : 0;
    const char *list = "";
    for (size_t i = 0; typical > 0 && list && i < seating->names.count; i++) {
        const size_t k = seating->seats[i];
        const double allowance = k < known && misses[k].second < FEW_ROWS ? 100 : 1;
        if (misses[k].first / misses[k].second >= allowance * SUSPICIOUS_ERROR * typical &&
            named++ < MOST_NAMED)
            list = bregman_format(warnings->arena, "%s%s'%s'", list, named > 1 ? ", " : "",
                                  seating->names.written[i]);
    }
    if (list && named > 0)
        WARN(warnings,
             "%s%s missed by ten times as much as the median expert, or more: leave out what is "
             "not a forecast with --ignore",
             list, named > MOST_NAMED ? " and others" : "");
}

/* ---- The summary ---- */

/* What a row of the next round would get if every expert were on it, and they agreed. */
static bool next_weights(struct combiner *ahead, struct mixer *mixer, double *weights) {
    struct forecast *row = bregman_new_forecast(&ahead->pending_rows, ahead->experts);
    if (!row)
        return false;
    row->place = BREGMAN_NOWHERE;
    row->series = ahead->series.count + 1; /* a new one, so that no outlier filter interferes */
    row->least = row->most = 0.5;
    for (size_t k = 0; k < ahead->experts; k++)
        row->x[k] = 0.5;
    const bool made = bregman_mixer_forecast(mixer, row, weights);
    bregman_free_forecast(&ahead->pending_rows, row);
    return made;
}

static bregman_status add_weights(bregman_model *model, const struct seating *seating,
                                  struct branch *summary, bregman_error *error) {
    struct combine *combine = model->state;
    struct combiner *ahead = &combine->ahead;
    struct arena *arena = &model->passing;
    double *weights = new_vector(arena, ahead->experts), *sum = new_vector(arena, ahead->experts);
    struct branch levels = {0};
    if (ahead->plan.has_quantiles)
        levels =
            bregman_add_branch(summary, "weights_by_quantile", BREGMAN_OBJECT, ahead->level_count);
    for (size_t i = 0; i < ahead->level_count && ahead->experts > 0; i++) {
        struct mixer *mixer = &ahead->levels[i]->mixer;
        if (arena->failed || !next_weights(ahead, mixer, weights))
            return OUT_OF_MEMORY(error);
        model->kernels->add(ahead->experts, sum, 1 / (double)ahead->level_count, weights, 0, sum);
        if (ahead->plan.has_quantiles)
            bregman_add_by_name(&levels, bregman_format(arena, "%.12g", mixer->plan.loss.quantile),
                                &seating->names, in_order(model, seating, weights, 1));
    }
    if (arena->failed)
        return OUT_OF_MEMORY(error);
    bregman_add_by_name(summary, "weights", &seating->names, in_order(model, seating, sum, 1));
    return BREGMAN_OK;
}

static size_t count_pending(const struct pending_rows *pending_rows) {
    size_t count = 0;
    struct pending_walk walk = {0};
    for (const struct pending_row *pending = NULL;
         (pending = bregman_next_pending(pending_rows, &walk));)
        count += lacks_outcome(pending);
    return count;
}

static void add_new_experts(const struct combine *combine, struct branch *summary) {
    const struct combiner *combiner = &combine->combiner;
    struct branch list =
        bregman_add_branch(summary, "new_experts", BREGMAN_LIST, combiner->experts);
    for (size_t name = 0; combine->experts_before > 0 && name < combiner->names.count; name++)
        if (seat_of(combiner, name) > combine->experts_before)
            bregman_add_text(&list, NULL, combine->written_names[name]);
}

bregman_status bregman_combine_summarise(bregman_model *model, const bregman_guarantee *guarantee,
                                         struct branch *summary, struct branch *warnings,
                                         bregman_error *error) {
    struct combine *combine = model->state;
    const struct combiner *combiner = &combine->combiner;
    const struct tally *tally = &combiner->tally;
    struct seating seating;
    if (!list_seats(model, combiner->experts, &seating))
        return OUT_OF_MEMORY(error);
    bregman_add_count(summary, "rounds", tally->rounds);
    bregman_add_count(summary, "lifetime_rounds", combiner->rounds);
    bregman_add_number(summary, "mean_loss",
                       tally->scored > 0 ? tally->loss / (double)tally->scored : NAN);
    bregman_add_count(summary, "scored", tally->scored);
    bregman_add_count(summary, "pending", count_pending(&combiner->pending_rows));
    bregman_add_count(summary, "empty", tally->blank);
    bregman_add_count(summary, "repeated", tally->repeated);
    bregman_add_count(summary, "wild", tally->wild);
    bregman_add_count(summary, "series", combiner->plan.has_series ? combiner->series.count : 1);
    bregman_add_names(summary, "experts", &seating.names);
    add_new_experts(combine, summary);
    TRY(add_weights(model, &seating, summary, error));
    const struct packed note = note_moment(model, guarantee->linearized_regret.value);
    if (hindsight_can_wait(model))
        put_off_hindsight(note, summary);
    else
        TRY(add_hindsight(model, note, guarantee->best_fixed, summary, error));
    const struct pair *misses = tally_misses(&combine->combiner, &model->passing);
    if (!misses)
        return OUT_OF_MEMORY(error);
    warn_of_outliers(&seating, misses, combine->experts_before, warnings);
    bregman_add_options(summary, &model->options);
    warn_of_rows(tally, warnings);
    warn_of_tables(model, warnings);
    warn_of_capitals(combine, warnings);
    return BREGMAN_OK;
}
