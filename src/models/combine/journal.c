#include "models/combine/combiner.h"

#include <stdlib.h>

enum { SHORTEST_CHAPTER = 16 }; /* rounds; a snapshot costs about as much as one */

static size_t entry_size(const struct combiner *combiner) {
    return sizeof(struct journal_entry) + (has_intervals(&combiner->plan) ? 2 * sizeof(double) : 0);
}

static struct journal_entry *entry_in(const struct combiner *combiner,
                                      const struct chapter *chapter, size_t place) {
    return (void *)(chapter->entries + place * entry_size(combiner));
}

void bregman_journal_free(struct journal *journal) {
    free(journal->older.snapshot);
    free(journal->older.entries);
    free(journal->newer.snapshot);
    free(journal->newer.entries);
    free(journal->shortcut.chapter.snapshot);
}

/* ---- Entries ---- */

bool bregman_prepare_entries(struct combiner *combiner, void *const *rows, size_t count) {
    struct journal *journal = &combiner->journal;
    for (size_t i = 0; i < count; i++) {
        struct forecast *forecast = ((const struct pending_row *)rows[i])->forecast;
        if (forecast->kept)
            continue;
        if (!bregman_keep_row(&journal->loaded, forecast, &combiner->arena))
            return false;
        forecast->kept->is_loaded = true;
    }
    return bregman_reserve(&journal->newer.entries, &journal->newer.room,
                           journal->newer.count + count, entry_size(combiner));
}

void bregman_add_entry(struct combiner *combiner, struct pending_row *pending) {
    struct journal *journal = &combiner->journal;
    const struct forecast *row = pending->forecast;
    struct journal_entry *entry = entry_in(combiner, &journal->newer, journal->newer.count++);
    entry->kept = row->kept;
    entry->numbers = (struct entry_numbers){(uint32_t)row->issued_at,
                                            (uint32_t)combiner->updates,
                                            (uint32_t)row->round,
                                            (uint32_t)row->series,
                                            (uint32_t)(row->place + 1),
                                            (uint16_t)pending->level,
                                            pending->step};
    entry->median = pending->median;
    entry->published = pending->published;
    if (has_intervals(&combiner->plan)) {
        entry->interval[0] = pending->lower;
        entry->interval[1] = pending->upper;
    }
    pending->entry = journal->dropped + entry_count(journal);
}

struct journal_entry *bregman_entry_at(const struct combiner *combiner, size_t number) {
    const struct journal *journal = &combiner->journal;
    if (number <= journal->dropped || number - journal->dropped > entry_count(journal))
        return NULL;
    const size_t place = number - journal->dropped - 1;
    return place < journal->older.count
               ? entry_in(combiner, &journal->older, place)
               : entry_in(combiner, &journal->newer, place - journal->older.count);
}

struct forecast *bregman_recall_forecast(struct combiner *combiner,
                                         const struct journal_entry *entry) {
    struct forecast *row = bregman_new_forecast(&combiner->pending_rows, seats_of(entry->kept));
    if (!row)
        return NULL;
    row->mixer = &combiner->levels[entry->numbers.level]->mixer;
    row->round = entry->numbers.round;
    row->series = entry->numbers.series;
    row->place = (size_t)entry->numbers.place - 1;
    bregman_recall_row(entry->kept, row);
    return row;
}

void bregman_recall_pending(const struct combiner *combiner, const struct journal_entry *entry,
                            struct forecast *forecast, struct pending_row *pending) {
    const bool has_ends = has_intervals(&combiner->plan);
    *pending = (struct pending_row){.key.series = entry->numbers.series,
                                    .level = entry->numbers.level,
                                    .round = entry->numbers.round,
                                    .published = entry->published,
                                    .outcome = forecast->outcome,
                                    .forecast = forecast,
                                    .median = entry->median,
                                    .lower = has_ends ? entry->interval[0] : NAN,
                                    .upper = has_ends ? entry->interval[1] : NAN,
                                    .step = entry->numbers.step};
}

/* ---- Snapshots ---- */

static void exchange_learners(struct combiner *combiner, struct archive *archive) {
    bregman_levels_archive(combiner, archive);
    bregman_intervals_archive(combiner, archive);
    bregman_evidence_archive(combiner, archive);
    archive_number(archive, &combiner->sorting_loss);
}

bool bregman_take_snapshot(struct combiner *combiner, struct chapter *chapter) {
    struct archive counter = {0};
    exchange_learners(combiner, &counter);
    if (counter.position > chapter->snapshot_room &&
        !bregman_reallocate(&chapter->snapshot, &chapter->snapshot_room, counter.position, 1))
        return false;
    chapter->snapshot_size = counter.position;
    exchange_learners(combiner, &(struct archive){.target = chapter->snapshot});
    return true;
}

bool bregman_restore_snapshot(struct combiner *combiner, const struct chapter *chapter) {
    struct archive reader = {.source = chapter->snapshot, .size = chapter->snapshot_size};
    if (reader.size > 0)
        exchange_learners(combiner, &reader);
    return !reader.damaged;
}

bool bregman_turn_chapter(struct combiner *combiner) {
    struct journal *journal = &combiner->journal;
    const size_t rounds = combiner->rounds - journal->newer.round;
    if (!journal->is_kept || rounds < SHORTEST_CHAPTER ||
        rounds <= combiner->plan.remember + combiner->plan.delay)
        return true;
    if (!bregman_take_snapshot(combiner, &journal->older))
        return false;
    struct chapter next = journal->older;
    journal->dropped += next.count;
    next.count = 0;
    next.round = combiner->rounds;
    next.updates = combiner->updates;
    journal->older = journal->newer;
    journal->newer = next;
    journal->shortcut.skipped = 0;
    return true;
}

/* ---- Saved state ---- */

static void exchange_entry(struct combiner *combiner, struct journal_entry *entry,
                           struct archive *archive) {
    const struct entry_numbers *numbers = &entry->numbers;
    double interval[] = {NAN, NAN};
    bregman_archive_bytes(archive, &entry->numbers, sizeof *numbers);
    bregman_kept_row_archive(&entry->kept, &combiner->journal.loaded, combiner->experts, archive);
    archive->damaged |= numbers->series >= series_count(combiner) ||
                        numbers->place > combiner->places.count ||
                        numbers->level >= combiner->level_count || numbers->step >= MOST_STEPS ||
                        numbers->issued_at > numbers->learned_at;
    if (archive->damaged)
        return;
    archive_number(archive, &entry->median);
    if (combiner->plan.has_quantiles)
        archive_number(archive, &entry->published);
    else
        entry->published = entry->kept->forecast;
    if (archive->source && has_intervals(&combiner->plan))
        copy_vector(2, entry->interval, interval);
    if (has_saved_intervals(&combiner->intervals))
        bregman_archive_numbers(archive,
                                has_intervals(&combiner->plan) ? entry->interval : interval, 2);
}

static void exchange_chapter(struct combiner *combiner, struct chapter *chapter,
                             struct archive *archive) {
    size_t size = chapter->snapshot_size, count = chapter->count;
    bregman_archive_count(archive, &chapter->round);
    bregman_archive_count(archive, &chapter->updates);
    bregman_archive_count(archive, &size);
    bregman_archive_count(archive, &count);
    if (!bregman_archive_holds(archive, size / sizeof(double)) ||
        !bregman_archive_holds(archive, count))
        return;
    if (!bregman_reserve(&chapter->snapshot, &chapter->snapshot_room, size, 1) ||
        !bregman_reserve(&chapter->entries, &chapter->room, count, entry_size(combiner))) {
        archive->damaged = archive->arena->failed = true;
        return;
    }
    chapter->snapshot_size = size;
    chapter->count = count;
    if (size > 0)
        bregman_archive_bytes(archive, chapter->snapshot, size);
    for (size_t i = 0; i < count && !archive->damaged; i++)
        exchange_entry(combiner, entry_in(combiner, chapter, i), archive);
}

/* Version 1 kept no forecasts of the rows that it had learned, so its journal starts now. */
static void start_journal(struct combiner *combiner, struct archive *archive) {
    struct journal *journal = &combiner->journal;
    journal->older.round = journal->newer.round = combiner->rounds;
    const struct intervals saved = combiner->intervals; /* writing takes the plan's settings */
    if (!bregman_take_snapshot(combiner, &journal->older) ||
        !bregman_take_snapshot(combiner, &journal->newer))
        archive->damaged = archive->arena->failed = true;
    combiner->intervals = saved;
}

void bregman_journal_archive(struct combiner *combiner, struct archive *archive) {
    struct journal *journal = &combiner->journal;
    if (!journal->is_kept || combiner->brief || archive->damaged)
        return;
    if (is_version_1(archive)) {
        start_journal(combiner, archive);
        return;
    }
    bregman_archive_flag(archive, &journal->is_revised);
    bregman_archive_count(archive, &journal->dropped);
    exchange_chapter(combiner, &journal->older, archive);
    exchange_chapter(combiner, &journal->newer, archive);
}
