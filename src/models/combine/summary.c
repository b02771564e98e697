/* The certificate, the baselines and the warnings of `combine`. */
#include "base/error.h"
#include "base/median.h"
#include "base/text.h"
#include "core/certificate.h"
#include "models/combine/combine.h"
#include "models/combine/evidence_summary.h"
#include "models/combine/retrospect.h"
#include "table/census.h"

enum { MOST_NAMED = 5, FEW_ROWS = 5 };
static const double SUSPICIOUS_ERROR = 10; /* times the median expert's */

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
    const struct packed note = bregman_note_moment(model, guarantee->linearized_regret.value);
    if (!note.numbers)
        return OUT_OF_MEMORY(error);
    if (!bregman_hindsight_can_wait(model))
        return bregman_regret_at(model, note, guarantee, error);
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
        const char *shown = bregman_series_name(&combine->combiner, i, warnings->arena);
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
                                &seating->names,
                                bregman_in_column_order(model, seating, weights, 1));
    }
    if (arena->failed)
        return OUT_OF_MEMORY(error);
    bregman_add_by_name(summary, "weights", &seating->names,
                        bregman_in_column_order(model, seating, sum, 1));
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
    if (!bregman_list_seats(model, combiner->experts, &seating))
        return OUT_OF_MEMORY(error);
    bregman_add_count(summary, "rounds", tally->rounds);
    bregman_add_count(summary, "lifetime_rounds", combiner->rounds);
    bregman_add_number(summary, "mean_loss",
                       tally->scored > 0 ? tally->loss / (double)tally->scored : NAN);
    bregman_add_count(summary, "scored", tally->scored);
    bregman_add_count(summary, "pending", count_pending(&combiner->pending_rows));
    bregman_add_count(summary, "empty", tally->blank);
    bregman_add_count(summary, "repeated", tally->repeated);
    bregman_add_count(summary, "revised", tally->revised);
    bregman_add_count(summary, "too_old", tally->old_outcomes);
    bregman_add_count(summary, "superseded", combine->hub.superseded);
    bregman_add_count(summary, "wild", tally->wild);
    bregman_add_left_out_rows(model, summary);
    bregman_add_count(summary, "series", combiner->plan.has_series ? combiner->series.count : 1);
    bregman_add_names(summary, "experts", &seating.names);
    add_new_experts(combine, summary);
    TRY(add_weights(model, &seating, summary, error));
    const struct packed note = bregman_note_moment(model, guarantee->linearized_regret.value);
    if (bregman_hindsight_can_wait(model))
        bregman_put_off_hindsight(note, summary);
    else
        TRY(bregman_add_hindsight(model, note, guarantee->best_fixed, summary, error));
    const struct pair *misses = tally_misses(&combine->combiner, &model->passing);
    if (!misses)
        return OUT_OF_MEMORY(error);
    warn_of_outliers(&seating, misses, combine->experts_before, warnings);
    bregman_add_evidence(combine, summary);
    bregman_add_intervals(combine, summary, warnings);
    bregman_add_options(summary, &model->options);
    warn_of_rows(tally, warnings);
    warn_of_tables(model, warnings);
    warn_of_capitals(combine, warnings);
    return BREGMAN_OK;
}
