#include "models/combine/combiner.h"

#include "base/error.h"
#include "core/certificate.h"

#include <stdlib.h>

void bregman_combiner_init(struct combiner *combiner, const struct combiner_plan *plan) {
    *combiner = (struct combiner){.plan = *plan,
                                  .forgotten = {-INFINITY, 0},
                                  .abandoned.time = {-INFINITY, 0},
                                  .time_months = 12,
                                  .origin_months = 12,
                                  .journal.is_kept = plan->timed,
                                  .file = 1};
    combiner->plan.mixer.loss.failure = &combiner->loss_failure;
    bregman_pending_rows_init(&combiner->pending_rows);
}

void bregman_combiner_free(struct combiner *combiner) {
    bregman_pending_rows_free(&combiner->pending_rows);
    for (size_t i = 0; i < combiner->level_count; i++)
        bregman_arena_clear(&combiner->levels[i]->mixer.remade);
    bregman_arena_clear(&combiner->learning);
    bregman_arena_clear(&combiner->arena);
    bregman_journal_free(&combiner->journal);
    free(combiner->amendments);
    bregman_forget_outcomes(combiner);
}

size_t bregman_enter_level(struct combiner *combiner, double quantile) {
    for (size_t i = 0; i < combiner->level_count; i++)
        if (combiner->levels[i]->mixer.plan.loss.quantile == quantile)
            return i;
    struct mixer_plan plan = combiner->plan.mixer;
    plan.loss.quantile = quantile;
    struct level *level = bregman_allocate(&combiner->arena, 1, sizeof *level);
    struct mixer *first = combiner->level_count > 0 ? &combiner->levels[0]->mixer : NULL;
    if (!level || !bregman_mixer_init(&level->mixer, &plan, first, &combiner->learning) ||
        !bregman_grow(&combiner->arena, &combiner->levels, &combiner->level_room,
                      combiner->level_count + 1, sizeof(void *)))
        return BREGMAN_NOWHERE;
    combiner->levels[combiner->level_count] = level;
    return combiner->level_count++;
}

size_t bregman_enter_place(struct combiner *combiner, size_t series, double slot) {
    if (!bregman_grow(&combiner->arena, &combiner->last_places, &combiner->last_place_room,
                      series + 1, sizeof *combiner->last_places))
        return BREGMAN_NOWHERE;
    struct last_place *last = &combiner->last_places[series];
    if (last->number == 0 || last->slot != slot) {
        const double key[] = {(double)series, slot};
        *last = (struct last_place){
            slot, bregman_enter(&combiner->places, key, sizeof key, &combiner->arena) + 1};
    }
    return last->number - 1;
}

bregman_status bregman_check_value(const struct combiner *combiner, double value, bool is_outcome,
                                   bregman_error *error) {
    const char *loss = combiner->plan.mixer.loss.kind->name;
    if (isinf(value) || (is_outcome && fabs(value) > LARGEST_VALUE))
        return FAIL(error, BREGMAN_BAD_DATA,
                    "%g is beyond the limit of %g: correct it, or use larger units", value,
                    LARGEST_VALUE);
    if (combiner->plan.probabilities && (value < 0 || value > 1))
        return FAIL(error, BREGMAN_BAD_DATA,
                    "--loss log needs probabilities, between 0 and 1, not %g", value);
    if (is_outcome && fabs(value) < 1 / LARGEST_VALUE && strcmp(loss, "percentage") == 0)
        return FAIL(error, BREGMAN_BAD_DATA,
                    "--loss percentage cannot divide by an outcome of %g: use --loss absolute",
                    value);
    return BREGMAN_OK;
}

double bregman_sorting_loss(const struct combiner *combiner, const struct pending_row *pending) {
    const struct loss *loss = &combiner->levels[pending->level]->mixer.plan.loss;
    const double unsorted = pending->forecast->value, y = pending->outcome;
    return pending->published == unsorted
               ? 0
               : loss_value(loss, pending->published, y) - loss_value(loss, unsorted, y);
}

static struct forecast *forecast_to_learn(struct forecast *issued) {
    struct forecast *redone = issued->redone;
    if (!redone)
        return issued;
    redone->outcome = issued->outcome;
    redone->slope = loss_slope(&redone->mixer->plan.loss, redone->value, redone->outcome);
    return redone;
}

bool bregman_learn_update(struct combiner *combiner, void *const *rows, size_t count) {
    if (!bregman_grow(&combiner->arena, &combiner->batch, &combiner->batch_room, count,
                      sizeof(void *)))
        return false;
    for (size_t i = 0; i < count; i++)
        combiner->batch[i] =
            forecast_to_learn(((struct pending_row *)rows[count - 1 - i])->forecast);
    if (!bregman_mixer_learn(combiner->batch[0]->mixer->lead, combiner->batch, count))
        return false;
    if (has_intervals(&combiner->plan))
        bregman_learn_intervals(combiner, rows, count);
    if (combiner->plan.compares)
        bregman_weigh_evidence(combiner, rows, count);
    for (size_t i = 0; i < count; i++) {
        const struct pending_row *pending = rows[i];
        combiner->sorting_loss += bregman_sorting_loss(combiner, pending);
        if (pending->forecast->mixer->has_redone)
            bregman_judge_issued(pending->forecast);
    }
    return true;
}

/* One update: the ready rows of the earliest round, at the levels that learn together. */
static bregman_status learn_next(struct combiner *combiner, bregman_error *error) {
    struct pending_rows *pending_rows = &combiner->pending_rows;
    struct heap *ready = &pending_rows->ready;
    const struct pending_row *first = ready->items[0];
    const size_t round = first->round, end = ready->count;
    struct mixer *lead = first->forecast->mixer->lead;
    size_t count = 0;
    /* The pending rows wait in the places that the heap has given up, in case they must go back. */
    for (; ready->count > 0 && (first = ready->items[0])->round == round &&
           first->forecast->mixer->lead == lead;
         count++) {
        struct pending_row *pending = bregman_heap_pop(ready);
        ready->items[ready->count] = pending;
    }
    void *const *rows = ready->items + ready->count;
    const bool is_entered = combiner->journal.is_kept;
    if ((is_entered && !bregman_prepare_entries(combiner, rows, count)) ||
        !bregman_learn_update(combiner, rows, count)) {
        while (ready->count < end)
            bregman_heap_push(ready, ready->items[ready->count]);
        return OUT_OF_MEMORY(error);
    }
    for (size_t i = ready->count; i < end; i++) {
        struct pending_row *pending = ready->items[i];
        if (is_entered)
            bregman_add_entry(combiner, pending);
        if (pending->forecast->kept)
            pending->forecast->kept->learned = (double)combiner->tally.rounds;
        bregman_free_forecast(pending_rows, pending->forecast);
        pending->forecast = NULL;
        pending->ready = false;
        bregman_release_pending(pending_rows, pending);
    }
    combiner->updates++;
    combiner->learned_round = round > combiner->learned_round ? round : combiner->learned_round;
    return bregman_loss_check(&combiner->plan.mixer.loss, error);
}

bregman_status bregman_learn_before(struct combiner *combiner, size_t round, bregman_error *error) {
    const struct heap *ready = &combiner->pending_rows.ready;
    TRY(learn_revisions(combiner, error));
    while (ready->count > 0 &&
           ((struct pending_row *)ready->items[0])->round + combiner->plan.delay < round)
        TRY(learn_next(combiner, error));
    return BREGMAN_OK;
}

/* The outcomes due by `origin` can now be known, and their pending rows start to age. */
static void reach_time(struct combiner *combiner, const double origin[2]) {
    struct pending_rows *pending_rows = &combiner->pending_rows;
    while (pending_rows->ahead.count > 0 &&
           !is_before(origin, ((struct pending_row *)pending_rows->ahead.items[0])->due)) {
        struct pending_row *pending = bregman_heap_pop(&pending_rows->ahead);
        if (pending->forecast && combiner->rounds - pending->round > combiner->evidence.overlap)
            combiner->evidence.overlap = combiner->rounds - pending->round;
        bregman_remember(combiner, pending);
    }
}

void bregman_note_periods(struct combiner *combiner, const struct combiner_row *row) {
    if (combiner->time_months == 0)
        return;
    const size_t time = row->time.days > 1 ? 0 : bregman_months_begun(&row->time);
    const size_t origin = bregman_months_begun(&row->origin);
    combiner->time_months = time < combiner->time_months ? time : combiner->time_months;
    combiner->origin_months = origin < combiner->origin_months ? origin : combiner->origin_months;
}

/* Times that are all first days stand for their months, quarters or years. Origins that are written
 * the same way name the last that was seen; others have seen only those that are over. */
static double latest_seen(const struct combiner *combiner, const struct moment *origin) {
    return combiner->origin_months < combiner->time_months
               ? fmin(origin->second, bregman_end_of_seen_months(origin, combiner->time_months))
               : origin->second;
}

/* A time that the round still forecasts is unknown to it, even if it lies before the origin. Rows
 * are sorted, so the first is the earliest. */
static bregman_status open_round(struct combiner *combiner, const struct moment *origin,
                                 const double *due, bregman_error *error) {
    const double now[] = {origin->second, origin->fraction};
    TRY(bregman_check_overdue(combiner, error));
    const double seen[] = {latest_seen(combiner, origin), origin->fraction};
    reach_time(combiner,
               !due || is_before(seen, due) ? seen : (double[]){due[0], nextafter(due[1], -1)});
    TRY(bregman_learn_before(combiner, combiner->rounds + 1, error));
    if (!bregman_turn_chapter(combiner))
        return OUT_OF_MEMORY(error);
    combiner->rounds++;
    combiner->tally.rounds++;
    bregman_age_pending(combiner, now);
    return BREGMAN_OK;
}

void bregman_skip_origin(struct combiner *combiner, const struct moment *origin) {
    if (combiner->plan.block < 2 ||
        (combiner->times > 0 && compare_moments(origin, &combiner->now) <= 0))
        return;
    const int order = compare_moments(origin, &combiner->skipped_until);
    /* Rows that go back are being sent again, and are counted afresh. */
    combiner->skipped = combiner->skipped == 0 || order < 0 ? 1 : combiner->skipped + (order > 0);
    combiner->skipped_until = *origin;
}

static size_t skipped_before(const struct combiner *combiner, const struct moment *origin) {
    const int order =
        combiner->skipped > 0 ? compare_moments(origin, &combiner->skipped_until) : -1;
    return order < 0 ? 0 : combiner->skipped - (order == 0);
}

/* The times of a day that is one round may come in any order. */
static bool sets_clock_back(const struct combiner *combiner, const struct moment *origin) {
    return (combiner->plan.block > 0 || origin->day < combiner->now.day) &&
           bregman_clock_is_on_outlier(&combiner->clock, seconds_of(origin));
}

bregman_status bregman_advance(struct combiner *combiner, const struct moment *origin,
                               const double *due, bregman_error *error) {
    const size_t block = combiner->plan.block;
    const bool first = combiner->times == 0;
    const int order = first ? 1 : compare_moments(origin, &combiner->now);
    if (order == 0 || (order < 0 && !sets_clock_back(combiner, origin)))
        return BREGMAN_OK;
    const double day = first || order < 0 ? -INFINITY : combiner->now.day;
    const size_t earlier = combiner->times + skipped_before(combiner, origin);
    if (block == 1 || first ||
        (block > 0 ? earlier / block > (combiner->times - 1) / block : origin->day > day))
        TRY(open_round(combiner, origin, due, error));
    combiner->times = earlier + 1;
    combiner->skipped = 0;
    combiner->tally.set_back += order < 0;
    if (combiner->plan.timed)
        bregman_set_clock(&combiner->clock, seconds_of(origin), combiner->rounds);
    combiner->now = *origin;
    combiner->now.day = larger(origin->day, day); /* zones can make dates as written go back */
    return BREGMAN_OK;
}

bregman_status bregman_combiner_ahead(struct combiner *combiner, struct combiner *copy,
                                      bregman_error *error) {
    TRY(learn_revisions(combiner, error));
    bregman_combiner_free(copy);
    bregman_combiner_init(copy, &combiner->plan);
    copy->journal.is_kept = false;
    struct arena arena = {0};
    struct archive counter = {0};
    combiner->brief = true;
    bregman_combiner_archive(combiner, &counter);
    struct archive writer = {.target = bregman_allocate(&arena, counter.position, 1)};
    struct archive reader = {.source = writer.target, .size = counter.position};
    if (writer.target) {
        bregman_combiner_archive(combiner, &writer);
        bregman_combiner_archive(copy, &reader);
    }
    combiner->brief = false;
    bregman_arena_clear(&arena);
    if (!writer.target || reader.damaged)
        return OUT_OF_MEMORY(error);
    reach_time(copy, (double[]){INFINITY, 0});
    return bregman_learn_before(copy, SIZE_MAX, error);
}

static void add_figure(bregman_figure *total, bregman_figure part, double least) {
    if (!total->why_missing)
        *total = part.why_missing ? part : figure(total->value + larger(part.value, least));
}

void bregman_combiner_certify(struct combiner *combiner, bool newcomers,
                              bregman_guarantee *guarantee) {
    const double least = newcomers ? 0 : -INFINITY;
    /* Sorting quantiles never adds to their loss, unless some came late or lack their outcome. */
    set_all_figures(guarantee, figure(larger(combiner->sorting_loss, 0)));
    for (size_t i = 0; i < combiner->level_count; i++) {
        bregman_guarantee level = {0};
        bregman_mixer_certify(&combiner->levels[i]->mixer, &level);
        add_figure(&guarantee->linearized_regret, level.linearized_regret, least);
        add_figure(&guarantee->bound, level.bound, least);
        add_figure(&guarantee->worst_case_bound, level.worst_case_bound, least);
    }
    withhold_regret(guarantee, "it needs a pass over every row");
}
