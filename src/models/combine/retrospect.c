#include "models/combine/retrospect.h"

#include "base/error.h"
#include "core/certificate.h"
#include "models/combine/baselines.h"
#include "models/combine/regret.h"

enum { FEWEST_TO_PUT_OFF = 100 }; /* rows */
/* What a note keeps of the moment. The rows of each level's history follow. */
enum {
    NOTE_EXPERTS,
    NOTE_SCORED,
    NOTE_LINEARIZED,
    NOTE_SORTING_LOSS,
    NOTE_MEDIAN_LOSS,
    NOTE_AMENDMENTS,
    NOTE_HEAD
};

bool bregman_list_seats(bregman_model *model, size_t experts, struct seating *seating) {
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

double *bregman_in_column_order(bregman_model *model, const struct seating *seating,
                                const double *by_seat, double factor) {
    double *ordered = new_vector(&model->passing, seating->names.count);
    for (size_t i = 0; ordered && i < seating->names.count; i++)
        ordered[i] = factor * by_seat[seating->seats[i]];
    return ordered;
}

struct packed bregman_note_moment(bregman_model *model, double linearized_regret) {
    const struct combine *combine = model->state;
    const struct combiner *combiner = &combine->combiner;
    double *note = new_vector(&model->passing, NOTE_HEAD + combiner->level_count);
    if (!note)
        return (struct packed){0};
    note[NOTE_EXPERTS] = (double)combiner->experts;
    note[NOTE_SCORED] = (double)combiner->tally.scored;
    note[NOTE_AMENDMENTS] = (double)combiner->amendment_count;
    note[NOTE_LINEARIZED] = linearized_regret;
    note[NOTE_SORTING_LOSS] = combine->ahead.sorting_loss;
    note[NOTE_MEDIAN_LOSS] = combiner->plan.compares ? combiner->tally.median_loss : NAN;
    for (size_t i = 0; i < combiner->level_count; i++)
        note[NOTE_HEAD + i] = (double)combiner->levels[i]->history.rows;
    return (struct packed){note, NOTE_HEAD + combiner->level_count};
}

static struct packed rows_in(struct packed note) {
    return (struct packed){note.numbers + NOTE_HEAD, note.count - NOTE_HEAD};
}

bool bregman_hindsight_can_wait(const bregman_model *model) {
    const struct combiner *combiner = &((const struct combine *)model->state)->combiner;
    size_t summed_up = 0;
    for (size_t i = 0; i < combiner->level_count; i++)
        summed_up += combiner->levels[i]->history.tallied;
    return model->may_put_off && !model->callbacks.loss && summed_up >= FEWEST_TO_PUT_OFF &&
           2 * summed_up > combiner->tally.scored;
}

bregman_status bregman_regret_at(bregman_model *model, struct packed note,
                                 bregman_guarantee *guarantee, bregman_error *error) {
    const struct combiner *combiner = &((struct combine *)model->state)->combiner;
    struct seating seating;
    struct regret_so_far total = {INFINITY, 0, 0};
    double *mix = new_vector(&model->passing, combiner->experts), gap = 0;
    if (!bregman_list_seats(model, (size_t)note.numbers[NOTE_EXPERTS], &seating))
        return OUT_OF_MEMORY(error);
    TRY(bregman_find_regrets(combiner, rows_in(note), &total, 1, mix, &gap, error));
    const double linearized = note.numbers[NOTE_LINEARIZED];
    const double regret =
        settled_regret(total.regret + note.numbers[NOTE_SORTING_LOSS], linearized, total.rounding);
    guarantee->regret = figure(regret);
    guarantee->comparator_gap = figure(fmin(gap, larger(linearized - regret, 0)));
    if (rows_in(note).count == 1 && note.numbers[NOTE_SCORED] > 0)
        guarantee->best_fixed = bregman_in_column_order(model, &seating, mix, 1);
    return BREGMAN_OK;
}

bregman_status bregman_add_hindsight(bregman_model *model, struct packed note,
                                     const double *best_fixed, struct branch *summary,
                                     bregman_error *error) {
    const struct combiner *combiner = &((struct combine *)model->state)->combiner;
    struct baselines totals = new_baselines(&model->passing, combiner->experts);
    struct seating seating;
    if (!note.numbers || !bregman_list_seats(model, (size_t)note.numbers[NOTE_EXPERTS], &seating))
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
    struct branch baselines = bregman_add_branch(summary, "baselines", BREGMAN_OBJECT, 4);
    bregman_add_number(&baselines, "mean", totals.mean * per_row);
    bregman_add_number(&baselines, "median", note.numbers[NOTE_MEDIAN_LOSS] * per_row);
    bregman_add_number(&baselines, "best_expert", totals.best_expert * per_row);
    bregman_add_number(&baselines, "best_fixed", totals.best_fixed * per_row);
    bregman_add_by_name(summary, "expert_losses", &seating.names,
                        bregman_in_column_order(model, &seating, totals.losses, per_row));
    bregman_add_by_name(summary, "best_fixed", &seating.names, best_fixed);
    return BREGMAN_OK;
}

void bregman_put_off_hindsight(struct packed note, struct branch *summary) {
    bregman_add_note(summary, "baselines", note);
    bregman_add_note(summary, "expert_losses", note);
    bregman_add_note(summary, "best_fixed", note);
}

static bregman_status look_back(bregman_model *model, struct packed note, struct branch *values,
                                bregman_error *error) {
    bregman_guarantee guarantee = {0};
    if (has_every_row(&((struct combine *)model->state)->combiner)) {
        TRY(bregman_regret_at(model, note, &guarantee, error));
        bregman_add_number(values, "regret", guarantee.regret.value);
        bregman_add_number(values, "comparator_gap", guarantee.comparator_gap.value);
    }
    return bregman_add_hindsight(model, note, guarantee.best_fixed, values, error);
}

bregman_status bregman_combine_finish_summary(bregman_model *model, struct packed note,
                                              struct branch *values, bregman_error *error) {
    struct combiner *combiner = &((struct combine *)model->state)->combiner;
    if (note.count < NOTE_HEAD)
        return FAIL(error, BREGMAN_BAD_DATA, "this is no note of a combiner's");
    const size_t amendments = (size_t)note.numbers[NOTE_AMENDMENTS];
    bregman_swap_amendments(combiner, amendments, true);
    const bregman_status status = look_back(model, note, values, error);
    bregman_swap_amendments(combiner, amendments, false);
    return status;
}
