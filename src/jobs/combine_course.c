/* The course of `combine`. The baselines need hindsight, and are replayed at the end. */
#include "base/error.h"
#include "experts/baselines.h"
#include "jobs/combine.h"
#include "jobs/course.h"

/* The round that is open. */
struct open_round {
    double date;
    double *weights; /* by name, summed over its rows, if it is due */
    size_t room;
};

static void leave_mark(bregman_model *model, size_t round, const bregman_guarantee *guarantee) {
    struct course *course = model->course;
    const struct combiner *combiner = &((struct combine *)model->state)->combiner;
    const struct open_round *open = course->notes;
    struct mark *mark = bregman_new_mark(course, round);
    bregman_note_guarantee(course, mark, guarantee);
    bregman_note(course, mark, "date", open ? open->date : NAN);
    bregman_note(course, mark, "scored", (double)combiner->tally.scored);
    bregman_note(course, mark, "loss", combiner->tally.loss / (double)combiner->tally.scored);
    for (size_t name = 0; open && name < open->room; name++)
        bregman_note_share(mark, name, open->weights[name]);

    const size_t levels = combiner->plan.has_quantiles ? MOST_LEVELS : 1;
    if (!mark->notes)
        mark->notes = bregman_allocate(&course->arena, levels, sizeof(size_t));
    size_t *rows = mark->notes; /* in each level's history */
    for (size_t i = 0; rows && i < levels; i++)
        rows[i] = i < combiner->level_count ? combiner->levels[i]->history.rows : 0;
}

bool bregman_combine_wants_weights(const bregman_model *model) {
    const size_t round = ((struct combine *)model->state)->combiner.tally.rounds;
    return is_due(model->course, round) || is_due(model->course, round + 1);
}

void bregman_combine_follow(bregman_model *model, size_t rounds_before, const double *weights) {
    struct course *course = model->course;
    struct combine *combine = model->state;
    struct combiner *combiner = &combine->combiner;
    struct open_round *open = notes_of(course, sizeof *open);
    const size_t names = combiner->names.count;
    if (!open || !bregman_grow(&course->arena, &open->weights, &open->room, names, sizeof(double)))
        return;
    if (combiner->tally.rounds > rounds_before && is_due(course, rounds_before)) {
        bregman_guarantee guarantee = {0};
        bregman_combiner_certify(combiner, &guarantee);
        leave_mark(model, rounds_before, &guarantee);
    }
    for (size_t name = 0; combiner->tally.rounds > rounds_before && name < names; name++)
        open->weights[name] = 0;
    open->date = combine->time_kind == TIMES_ARE_DATES ? written_time(&combiner->now) : NAN;
    if (weights && is_due(course, combiner->tally.rounds))
        for (size_t name = 0; name < names; name++)
            open->weights[name] += isnan(weights[name]) ? 0 : weights[name];
}

/* ---- Hindsight ---- */

struct hindsight {
    struct replay baselines, comparator;
    struct baselines totals;
};

static bregman_status look_back(bregman_model *model, struct hindsight *found,
                                bregman_error *error) {
    const struct course *course = model->course;
    const struct combiner *combiner = &((struct combine *)model->state)->combiner;
    struct arena *arena = &model->passing;
    const size_t count = course->count, experts = combiner->experts;
    size_t *ends = bregman_allocate(arena, count, sizeof *ends);
    double *mix = new_vector(arena, experts);
    *found = (struct hindsight){
        {count, ends, bregman_allocate(arena, count, sizeof(struct totals_so_far))},
        {count, ends, bregman_allocate(arena, count, sizeof(struct totals_so_far))},
        new_baselines(arena, experts)};
    if (arena->failed || course->arena.failed)
        return OUT_OF_MEMORY(error);
    for (size_t i = 0; i < combiner->level_count; i++) {
        const struct level *level = combiner->levels[i];
        struct pair unused;
        if (level->history.rows == 0)
            continue;
        for (size_t k = 0; k < count; k++)
            ends[k] = ((const size_t *)course->marks[k].notes)[i];
        TRY(bregman_add_baselines(&level->history, &level->mixer.plan, experts, &found->totals,
                                  &found->baselines, error));
        TRY(bregman_best_mix(&level->history, &level->mixer.plan, experts, mix, &unused,
                             &found->comparator, error));
    }
    return BREGMAN_OK;
}

static const char *expert_name(bregman_model *model, size_t name) {
    return ((struct combine *)model->state)->spellings[name];
}

static void add_ranking(bregman_model *model, const struct baselines *totals, struct branch *root) {
    const struct combiner *combiner = &((struct combine *)model->state)->combiner;
    struct share top[MOST_RANKED];
    size_t count = 0;
    for (size_t name = 0; name < combiner->names.count; name++) {
        const size_t seat = seat_of(combiner, name);
        if (seat > 0 && totals->rows[seat - 1] > 0)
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
    struct course *course = model->course;
    struct combine *combine = model->state;
    const struct combiner *combiner = &combine->combiner;
    if (combiner->tally.rounds == 0 && combiner->tally.scored == 0)
        return BREGMAN_OK;
    bregman_guarantee guarantee = {0};
    struct hindsight found;
    TRY(bregman_combiner_ahead(&combine->combiner, &combine->ahead, error));
    bregman_combiner_certify(&combine->ahead, &guarantee);
    leave_mark(model, combiner->tally.rounds, &guarantee);
    TRY(look_back(model, &found, error));
    for (size_t i = 0; i < course->count; i++) {
        struct mark *mark = &course->marks[i];
        const struct totals_so_far *totals = &found.baselines.totals[i];
        const double rows = bregman_noted(course, mark, "scored");
        const double loss = rows > 0 ? rows * bregman_noted(course, mark, "loss") : 0;
        bregman_note(course, mark, "mean", totals->mean / rows);
        bregman_note(course, mark, "best_expert", totals->best_expert / rows);
        bregman_note(course, mark, "best_fixed", totals->best_fixed / rows);
        if (combiner->tally.scored == combiner->scored)
            bregman_note(course, mark, "regret", loss - found.comparator.totals[i].best_fixed);
    }
    bregman_add_shares(model, combiner->names.count, expert_name, root);
    add_ranking(model, &found.totals, root);
    return BREGMAN_OK;
}
