/* A combiner's saved state. Whatever is read is checked before it is used as an index. */
#include "models/combine/combiner.h"

#include <stdlib.h>

static void exchange_index(struct archive *archive, size_t *index, size_t count) {
    bregman_archive_count(archive, index);
    archive->damaged = archive->damaged || *index >= count;
}

static void exchange_seats(struct combiner *combiner, struct archive *archive) {
    bregman_archive_dictionary(archive, &combiner->names);
    exchange_index(archive, &combiner->experts, combiner->names.count + 1);
    if (archive->source && !bregman_grow(&combiner->arena, &combiner->seats, &combiner->seat_room,
                                         combiner->names.count, sizeof(size_t)))
        archive->damaged = true;
    size_t seated = 0;
    for (size_t name = 0; name < combiner->names.count && !archive->damaged; name++) {
        size_t seat = seat_of(combiner, name);
        exchange_index(archive, &seat, combiner->experts + 1);
        seated += seat > 0;
        if (archive->source)
            combiner->seats[name] = seat;
    }
    archive->damaged = archive->damaged || seated != combiner->experts;
}

static void exchange_places(struct combiner *combiner, struct archive *archive) {
    size_t count = combiner->brief ? 0 : combiner->places.count;
    bregman_archive_count(archive, &count);
    for (size_t i = 0; i < count && !archive->damaged; i++) {
        double key[2] = {0};
        if (!archive->source)
            memcpy(key, combiner->places.entries[i].key, sizeof key);
        bregman_archive_numbers(archive, key, 2);
        if (bregman_enter(&combiner->places, key, sizeof key, &combiner->arena) != i)
            archive->damaged = true;
    }
}

void bregman_levels_archive(struct combiner *combiner, struct archive *archive) {
    size_t count = combiner->level_count;
    exchange_index(archive, &count, MOST_LEVELS + 1);
    for (size_t i = 0; i < count && !archive->damaged; i++) {
        double quantile = archive->source ? 0 : combiner->levels[i]->mixer.plan.loss.quantile;
        archive_number(archive, &quantile);
        if (bregman_enter_level(combiner, quantile) == i)
            bregman_mixer_archive(&combiner->levels[i]->mixer, combiner->experts, combiner->brief,
                                  archive);
        else
            archive->damaged = true;
    }
}

static void exchange_forecast(struct combiner *combiner, const struct pending_row *pending,
                              struct forecast **held, struct archive *archive) {
    size_t experts = *held ? (*held)->experts : 0;
    exchange_index(archive, &experts, combiner->levels[pending->level]->mixer.experts + 1);
    if (experts == 0 || archive->damaged)
        return;
    if (archive->source)
        *held = bregman_new_forecast(&combiner->pending_rows, experts);
    struct forecast *forecast = *held;
    if (!forecast) {
        archive->damaged = true;
        return;
    }
    forecast->mixer = &combiner->levels[pending->level]->mixer;
    forecast->serial = pending->serial;
    forecast->round = pending->round;
    forecast->series = pending->key.series;
    forecast->outcome = pending->outcome;
    size_t place = combiner->brief ? 0 : forecast->place + 1; /* BREGMAN_NOWHERE becomes 0 */
    exchange_index(archive, &place, combiner->places.count + 1);
    forecast->place = archive->source ? place - 1 : forecast->place;
    bregman_forecast_archive(forecast, archive);
}

static void exchange_forecasts(struct combiner *combiner, struct pending_row *pending,
                               struct archive *archive) {
    exchange_forecast(combiner, pending, &pending->forecast, archive);
    struct forecast *issued = pending->forecast;
    archive->damaged |= !issued && isnan(pending->outcome) && !isnan(pending->published);
    if (is_version_1(archive) || archive->damaged)
        return;
    bregman_archive_count(archive, issued ? &issued->issued_at : &pending->entry);
    if (issued)
        exchange_forecast(combiner, pending, &issued->redone, archive);
}

/* Version 1 knew no steps, and kept no medians. */
static void exchange_judgement(struct combiner *combiner, struct pending_row *pending,
                               struct archive *archive) {
    if (has_saved_intervals(&combiner->intervals)) {
        archive_number(archive, &pending->lower);
        archive_number(archive, &pending->upper);
    }
    if (!pending->forecast || archive->damaged)
        return;
    size_t step = pending->step;
    if (is_version_1(archive)) {
        pending->median = bregman_median_of_row(pending->forecast);
    } else {
        archive_number(archive, &pending->median);
        exchange_index(archive, &step, MOST_STEPS);
    }
    pending->step = (uint16_t)step;
    archive->damaged = archive->damaged || !make_room_to_judge(combiner, pending);
}

static void exchange_pending(struct combiner *combiner, struct pending_row *pending,
                             struct archive *archive) {
    bregman_archive_numbers(archive, pending->key.origin, 2);
    bregman_archive_numbers(archive, pending->key.time, 2);
    if (combiner->plan.has_origins)
        bregman_archive_numbers(archive, pending->due, 2);
    exchange_index(archive, &pending->key.series, series_count(combiner));
    bregman_archive_count(archive, &pending->key.repeat);
    exchange_index(archive, &pending->level, combiner->level_count);
    bregman_archive_count(archive, &pending->serial);
    exchange_index(archive, &pending->round, combiner->rounds + 1);
    bregman_archive_count(archive, &pending->expiry);
    bregman_archive_word(archive, &pending->fingerprint);
    archive_number(archive, &pending->published);
    archive_number(archive, &pending->outcome);
    if (!archive->damaged)
        exchange_forecasts(combiner, pending, archive);
    exchange_judgement(combiner, pending, archive);
}

static void write_pending(struct combiner *combiner, struct pending_row *pending,
                          struct archive *archive) {
    bregman_archive_flag(archive, &pending->listed);
    exchange_pending(combiner, pending, archive);
}

/* A brief archive has only the pending rows that are ready or ahead. */
static void write_pending_rows(struct combiner *combiner, struct archive *archive) {
    const struct pending_rows *pending_rows = &combiner->pending_rows;
    const bool brief = combiner->brief;
    size_t count =
        brief ? pending_rows->ahead.count + pending_rows->ready.count : pending_rows->count;
    bregman_archive_count(archive, &count);
    struct pending_walk walk = {0};
    for (struct pending_row *pending = NULL; (pending = bregman_next_pending(pending_rows, &walk));)
        if (!brief || !pending->queue)
            write_pending(combiner, pending, archive);
    for (size_t i = 0; i < pending_rows->ready.count; i++)
        if (brief || !((struct pending_row *)pending_rows->ready.items[i])->listed)
            write_pending(combiner, pending_rows->ready.items[i], archive);
}

static void read_pending_rows(struct combiner *combiner, struct archive *archive) {
    struct pending_rows *pending_rows = &combiner->pending_rows;
    size_t count = 0;
    bregman_archive_count(archive, &count);
    for (size_t i = 0; i < count && !archive->damaged; i++) {
        struct pending_row *pending = bregman_new_pending(pending_rows, &combiner->arena);
        if (!pending) {
            archive->damaged = true;
            return;
        }
        bool listed = false;
        bregman_archive_flag(archive, &listed);
        exchange_pending(combiner, pending, archive);
        if (listed)
            bregman_list_pending(pending_rows, pending);
        if (listed && pending->expiry == 0)
            bregman_heap_push(&pending_rows->ahead, pending);
        else if (listed)
            bregman_queue_pending(pending_rows, pending,
                                  pending->expiry < combiner->rounds ? &pending_rows->overdue
                                                                     : &pending_rows->remembered,
                                  pending->expiry);
        queue_if_ready(pending_rows, pending);
        bregman_release_pending(pending_rows, pending);
    }
    struct pending_walk walk = {0};
    for (const struct pending_row *pending = NULL;
         (pending = bregman_next_pending(pending_rows, &walk));)
        if (lacks_outcome(pending))
            bregman_begin_wait(pending_rows, pending);
}

/* ---- From version 1 ---- */

static int by_time(const void *left, const void *right) {
    const struct stop *a = left, *b = right;
    return a->first != b->first ? (a->first > b->first) - (a->first < b->first)
                                : (a->round > b->round) - (a->round < b->round);
}

/* Its pending rows were its only record of the last origins. */
static void rebuild_clock(struct combiner *combiner, struct archive *archive) {
    if (!combiner->plan.timed || combiner->times == 0)
        return;
    struct arena arena = {0};
    struct stop *stops = bregman_allocate(&arena, combiner->pending_rows.count + 1, sizeof *stops);
    if (!stops) {
        archive->damaged = true;
        return;
    }
    const double now = seconds_of(&combiner->now);
    size_t count = 0;
    stops[count++] = (struct stop){now, now, combiner->rounds};
    struct pending_walk walk = {0};
    for (struct pending_row *pending = NULL;
         (pending = bregman_next_pending(&combiner->pending_rows, &walk));) {
        const double origin = pending->key.origin[0] + pending->key.origin[1];
        if (!isnan(pending->published) && origin < now)
            stops[count++] = (struct stop){origin, origin, pending->round};
    }
    qsort(stops, count, sizeof *stops, by_time);
    for (size_t i = 0; i < count; i++)
        if (i == 0 || stops[i].first > stops[i - 1].first)
            bregman_set_clock(&combiner->clock, stops[i].first, stops[i].round);
    combiner->clock.times = combiner->times;
    bregman_arena_clear(&arena);
}

/* It had the total losses, sorted and unsorted, of the rows scored, whether learned or not. */
static void recount_sorting(struct combiner *combiner, double unsorted_total) {
    const struct pending_rows *pending_rows = &combiner->pending_rows;
    const struct heap *heaps[] = {&pending_rows->ready, &pending_rows->ahead};
    combiner->sorting_loss -= unsorted_total;
    for (size_t h = 0; h < 2; h++)
        for (size_t i = 0; i < heaps[h]->count; i++) {
            const struct pending_row *pending = heaps[h]->items[i];
            if (pending->forecast && !lacks_outcome(pending))
                combiner->sorting_loss -= bregman_sorting_loss(combiner, pending);
        }
}

/* ---- The whole ---- */

void bregman_combiner_archive(struct combiner *combiner, struct archive *archive) {
    struct arena *outer = archive->arena;
    archive->arena = &combiner->arena;
    size_t *counts[] = {&combiner->serial,          &combiner->times,  &combiner->rounds,
                        &combiner->learned_round,   &combiner->scored, &combiner->skipped,
                        &combiner->abandoned.series};
    for (size_t i = 0; i < sizeof counts / sizeof *counts; i++)
        bregman_archive_count(archive, counts[i]);
    double *numbers[] = {&combiner->now.second,   &combiner->now.fraction, &combiner->now.day,
                         &combiner->forgotten[0], &combiner->forgotten[1], &combiner->sorting_loss};
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++)
        archive_number(archive, numbers[i]);
    double unsorted_total = 0;
    if (is_version_1(archive))
        archive_number(archive, &unsorted_total);
    bregman_archive_numbers(archive, combiner->abandoned.time, 2);
    archive_number(archive, &combiner->skipped_until.second);
    archive_number(archive, &combiner->skipped_until.fraction);
    exchange_seats(combiner, archive);
    bregman_archive_dictionary(archive, &combiner->series);
    exchange_places(combiner, archive);
    bregman_levels_archive(combiner, archive);
    if (!is_version_1(archive)) {
        bregman_steps_archive(combiner, archive);
        bregman_intervals_archive(combiner, archive);
        bregman_evidence_archive(combiner, archive);
    }
    (archive->source ? read_pending_rows : write_pending_rows)(combiner, archive);
    if (!is_version_1(archive)) {
        bregman_clock_archive(&combiner->clock, archive);
        bregman_archive_count(archive, &combiner->time_months);
        bregman_archive_count(archive, &combiner->origin_months);
        bregman_archive_count(archive, &combiner->updates);
        archive->damaged |= combiner->time_months > 12;
    } else if (!archive->damaged) {
        rebuild_clock(combiner, archive);
        recount_sorting(combiner, unsorted_total);
    }
    bregman_journal_archive(combiner, archive);
    archive->arena = outer;
}
