/* After a revision the learners go back to the journal's older snapshot, and play its rows again
 * with the latest outcomes. Each row is forecast anew at the point where it was issued, so they end
 * as they would have, had those outcomes come first. What is scored is still what was issued.
 *
 * Only a row that was waiting when the snapshot was taken is not quite so: it is forecast from the
 * snapshot, which knows a little more. */
#include "base/error.h"
#include "models/combine/combiner.h"

#include <stdlib.h>

enum { SHORTCUT_MARGIN = 4 }; /* updates by which the next revision may reach further back */

struct replayed {
    size_t issued_at, experts;
    const struct journal_entry *entry; /* or NULL, if it is yet to be learned */
    struct forecast *issued, *redone;  /* the first is a copy, if it has an entry */
};

struct replay {
    struct combiner *combiner;
    struct arena arena;
    struct replayed *rows, **by_issue; /* the journal's rows come first */
    size_t count, issued;
    size_t skipped;             /* entries, by the shortcut */
    size_t shortcut_from;       /* the update from which a new one is wanted, or SIZE_MAX */
    size_t experts;             /* known so far */
    struct pending_row *update; /* with a pointer to each in `pointers` */
    void **pointers;
    size_t update_room, pointer_room;
};

/* One that was issued before the snapshot stays as it is, unless that lacks some of its experts. */
static void list_unlearned(struct replay *replay, const struct pending_row *pending) {
    struct forecast *row = pending->forecast;
    if (!row)
        return;
    const size_t experts =
        row->redone && row->redone->experts > row->experts ? row->redone->experts : row->experts;
    if (row->issued_at >= replay->combiner->journal.older.updates || experts > row->mixer->experts)
        replay->rows[replay->count++] =
            (struct replayed){row->issued_at, row->experts, NULL, row, NULL};
    else
        replay->shortcut_from = SIZE_MAX; /* once it is learned, replays begin with it */
}

static int by_issue(const void *left, const void *right) {
    const struct replayed *a = *(void *const *)left, *b = *(void *const *)right;
    return a->issued_at != b->issued_at ? (a->issued_at > b->issued_at ? 1 : -1)
           : a->experts != b->experts   ? (a->experts > b->experts ? 1 : -1)
                                        : (a > b) - (a < b);
}

/* Also makes room for judging the rows that wait. */
static bool list_rows(struct replay *replay) {
    struct combiner *combiner = replay->combiner;
    const struct journal *journal = &combiner->journal;
    const struct pending_rows *pending_rows = &combiner->pending_rows;
    const size_t entries = entry_count(journal) - replay->skipped,
                 most = entries + pending_rows->count;
    replay->rows = bregman_allocate(&replay->arena, most, sizeof *replay->rows);
    replay->by_issue = bregman_allocate(&replay->arena, most, sizeof(void *));
    if (replay->arena.failed)
        return false;
    while (replay->count < entries) {
        const struct journal_entry *entry =
            bregman_entry_at(combiner, journal->dropped + replay->skipped + replay->count + 1);
        replay->rows[replay->count++] =
            (struct replayed){entry->numbers.issued_at, seats_of(entry->kept), entry, NULL, NULL};
    }
    struct pending_walk walk = {0};
    for (struct pending_row *pending = NULL;
         (pending = bregman_next_of_all_pending(pending_rows, &walk));) {
        list_unlearned(replay, pending);
        if (pending->forecast && !make_room_to_judge(combiner, pending))
            return false;
    }
    for (size_t i = 0; i < replay->count; i++)
        replay->by_issue[i] = &replay->rows[i];
    qsort(replay->by_issue, replay->count, sizeof(void *), by_issue);
    return true;
}

static bool redo(struct replay *replay, struct replayed *row) {
    struct combiner *combiner = replay->combiner;
    if (row->entry) {
        row->issued = bregman_recall_forecast(combiner, row->entry);
        if (!row->issued)
            return false;
        row->issued->serial = (size_t)(replay->rows + replay->count - row); /* the last is first */
    }
    const struct forecast *issued = row->issued;
    replay->experts = row->experts > replay->experts ? row->experts : replay->experts;
    struct forecast *redone = row->redone =
        bregman_new_forecast(&combiner->pending_rows, replay->experts);
    if (!redone)
        return false;
    for (size_t k = 0; k < redone->experts; k++)
        redone->x[k] = k < issued->experts ? issued->x[k] : NAN;
    const struct row_stats stats = issued->mixer->loops->row_stats(issued->experts, issued->x);
    redone->least = stats.least;
    redone->most = stats.most;
    redone->serial = issued->serial;
    redone->round = issued->round;
    redone->series = issued->series;
    redone->place = issued->place;
    return bregman_mixer_forecast(issued->mixer, redone, NULL);
}

/* Those issued after so many updates, or fewer. */
static bool redo_until(struct replay *replay, size_t updates) {
    while (replay->issued < replay->count && replay->by_issue[replay->issued]->issued_at <= updates)
        if (!redo(replay, replay->by_issue[replay->issued++]))
            return false;
    return true;
}

static void free_copies(struct replay *replay, struct replayed *row) {
    struct pending_rows *pending_rows = &replay->combiner->pending_rows;
    bregman_free_forecast(pending_rows, row->redone);
    if (row->entry)
        bregman_free_forecast(pending_rows, row->issued);
    row->issued = row->redone = NULL;
}

static bool learn_again(struct replay *replay, struct replayed *rows, size_t count) {
    struct combiner *combiner = replay->combiner;
    if (!bregman_grow(&replay->arena, &replay->update, &replay->update_room, count,
                      sizeof *replay->update) ||
        !bregman_grow(&replay->arena, &replay->pointers, &replay->pointer_room, count,
                      sizeof(void *)))
        return false;
    for (size_t i = 0; i < count; i++) {
        struct forecast *issued = rows[i].issued;
        issued->slope = loss_slope(&issued->mixer->plan.loss, issued->value, issued->outcome);
        issued->redone = rows[i].redone;
        rows[i].redone = NULL;
        bregman_recall_pending(combiner, rows[i].entry, issued, &replay->update[i]);
        replay->pointers[i] = &replay->update[i];
        if (!make_room_to_judge(combiner, &replay->update[i]))
            return false;
    }
    if (!bregman_learn_update(combiner, replay->pointers, count))
        return false;
    for (size_t i = 0; i < count; i++)
        free_copies(replay, &rows[i]);
    return true;
}

static bool share_an_update(const struct replay *replay, const struct replayed *a,
                            const struct replayed *b) {
    struct level *const *levels = replay->combiner->levels;
    const struct entry_numbers *one = &a->entry->numbers, *other = &b->entry->numbers;
    return one->learned_at == other->learned_at &&
           levels[one->level]->mixer.lead == levels[other->level]->mixer.lead;
}

/* Only between updates, and where no forecast is under way, do the learners hold all that counts.
 */
static bool leave_shortcut(struct replay *replay, size_t next) {
    struct combiner *combiner = replay->combiner;
    struct shortcut *shortcut = &combiner->journal.shortcut;
    const size_t update = replay->rows[next].entry->numbers.learned_at;
    if (next == 0 || replay->issued > next || update < replay->shortcut_from ||
        update == replay->rows[next - 1].entry->numbers.learned_at)
        return true;
    replay->shortcut_from = SIZE_MAX;
    *shortcut = (struct shortcut){shortcut->chapter, replay->skipped + next, combiner->level_count,
                                  combiner->evidence.overlap};
    return bregman_take_snapshot(combiner, &shortcut->chapter);
}

static void plan_shortcuts(struct replay *replay) {
    struct combiner *combiner = replay->combiner;
    struct journal *journal = &combiner->journal;
    struct shortcut *shortcut = &journal->shortcut;
    const struct journal_entry *revised = bregman_entry_at(combiner, journal->first_revised);
    if (journal->dropped + shortcut->skipped >= journal->first_revised ||
        shortcut->levels != combiner->level_count ||
        shortcut->overlap != combiner->evidence.overlap)
        shortcut->skipped = 0;
    replay->skipped = shortcut->skipped;
    const size_t update = revised ? revised->numbers.learned_at : 0;
    replay->shortcut_from = update > SHORTCUT_MARGIN ? update - SHORTCUT_MARGIN : SIZE_MAX;
}

static bool play_entries(struct replay *replay, size_t first, size_t last) {
    struct replayed *rows = replay->rows;
    for (size_t end = first; first < last; first = end) {
        while (end < last && share_an_update(replay, &rows[first], &rows[end]))
            end++;
        if (!leave_shortcut(replay, first) ||
            !redo_until(replay, rows[first].entry->numbers.learned_at) ||
            !learn_again(replay, rows + first, end - first))
            return false;
    }
    return true;
}

/* The old learners are left whole in their arena, in case they must come back. */
static bool renew_learners(struct replay *replay) {
    struct combiner *combiner = replay->combiner;
    const size_t overlap = combiner->evidence.overlap;
    bool made = true;
    combiner->learning = (struct arena){0};
    combiner->intervals = (struct intervals){0};
    combiner->evidence = (struct evidence){0};
    combiner->sorting_loss = 0;
    for (size_t i = 0; i < combiner->level_count; i++) {
        struct level *level = combiner->levels[i];
        const struct mixer_plan plan = level->mixer.plan;
        level->band = (struct band){0};
        made &= bregman_mixer_init(&level->mixer, &plan, i > 0 ? &combiner->levels[0]->mixer : NULL,
                                   &combiner->learning);
    }
    const struct journal *journal = &combiner->journal;
    if (!made || !bregman_restore_snapshot(
                     combiner, replay->skipped > 0 ? &journal->shortcut.chapter : &journal->older))
        return false;
    combiner->evidence.overlap = overlap;
    for (size_t i = 0; i < combiner->level_count; i++) {
        struct mixer *mixer = &combiner->levels[i]->mixer;
        bregman_begin_redoing(mixer);
        replay->experts = mixer->experts > replay->experts ? mixer->experts : replay->experts;
    }
    return true;
}

static bool play_journal(struct replay *replay) {
    struct combiner *combiner = replay->combiner;
    struct journal *journal = &combiner->journal;
    plan_shortcuts(replay);
    const size_t skipped = replay->skipped;
    const size_t older = journal->older.count > skipped ? journal->older.count - skipped : 0;
    return renew_learners(replay) && list_rows(replay) && play_entries(replay, 0, older) &&
           (older == 0 || bregman_take_snapshot(combiner, &journal->newer)) &&
           play_entries(replay, older, entry_count(journal) - skipped) &&
           redo_until(replay, SIZE_MAX);
}

static void hand_over_forecasts(struct replay *replay) {
    for (struct replayed *row = replay->rows; row < replay->rows + replay->count; row++)
        if (!row->entry) {
            struct forecast *stale = row->issued->redone;
            row->issued->redone = row->redone;
            row->redone = stale;
        }
}

bregman_status bregman_relearn(struct combiner *combiner, bregman_error *error) {
    struct replay replay = {.combiner = combiner};
    struct combiner old = *combiner;
    struct level *levels = bregman_allocate(&replay.arena, old.level_count, sizeof *levels);
    if (!levels)
        return OUT_OF_MEMORY(error);
    for (size_t i = 0; i < old.level_count; i++)
        levels[i] = *combiner->levels[i];
    const bregman_status status = play_journal(&replay)
                                      ? bregman_loss_check(&combiner->plan.mixer.loss, error)
                                      : OUT_OF_MEMORY(error);
    const bool done = status == BREGMAN_OK;
    if (done)
        hand_over_forecasts(&replay);
    for (size_t i = 0; i < replay.count; i++)
        free_copies(&replay, &replay.rows[i]);
    bregman_arena_clear(done ? &old.learning : &combiner->learning);
    for (size_t i = 0; i < combiner->level_count; i++) {
        if (i < old.level_count && done)
            bregman_arena_clear(&levels[i].mixer.remade);
        if (!done)
            bregman_arena_clear(&combiner->levels[i]->mixer.remade);
        if (i < old.level_count && !done)
            *combiner->levels[i] = levels[i];
    }
    if (!done) {
        combiner->level_count = old.level_count;
        combiner->learning = old.learning;
        combiner->intervals = old.intervals;
        combiner->evidence = old.evidence;
        combiner->sorting_loss = old.sorting_loss;
        combiner->journal.shortcut.skipped = 0;
    }
    combiner->journal.is_revised = !done;
    bregman_arena_clear(&replay.arena);
    return status;
}
