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

static void exchange_levels(struct combiner *combiner, struct archive *archive) {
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

static void exchange_forecast(struct combiner *combiner, struct ticket *ticket,
                              struct archive *archive) {
    size_t experts = ticket->forecast ? ticket->forecast->experts : 0;
    exchange_index(archive, &experts, combiner->levels[ticket->level]->mixer.experts + 1);
    if (experts == 0 || archive->damaged) {
        archive->damaged =
            archive->damaged || (isnan(ticket->outcome) && !isnan(ticket->published));
        return;
    }
    if (archive->source)
        ticket->forecast = bregman_new_forecast(&combiner->tickets, experts);
    struct forecast *forecast = ticket->forecast;
    if (!forecast) {
        archive->damaged = true;
        return;
    }
    forecast->serial = ticket->serial;
    forecast->series = ticket->key.series;
    forecast->outcome = ticket->outcome;
    size_t place = combiner->brief ? 0 : forecast->place + 1; /* BREGMAN_NOWHERE becomes 0 */
    exchange_index(archive, &place, combiner->places.count + 1);
    forecast->place = archive->source ? place - 1 : forecast->place;
    bregman_archive_count(archive, &forecast->wild);
    double *numbers[] = {&forecast->value,         &forecast->slope,  &forecast->least,
                         &forecast->most,          &forecast->centre, &forecast->limit,
                         &forecast->outcome_limit, &forecast->blend};
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++)
        archive_number(archive, numbers[i]);
    bregman_archive_numbers(archive, forecast->candidates, CANDIDATES);
    bregman_archive_numbers(archive, forecast->x, experts);
}

static void exchange_ticket(struct combiner *combiner, struct ticket *ticket,
                            struct archive *archive) {
    bregman_archive_numbers(archive, ticket->key.origin, 2);
    bregman_archive_numbers(archive, ticket->key.time, 2);
    if (combiner->plan.has_origins)
        bregman_archive_numbers(archive, ticket->due, 2);
    exchange_index(archive, &ticket->key.series, combiner->series.count + 1);
    bregman_archive_count(archive, &ticket->key.repeat);
    exchange_index(archive, &ticket->level, combiner->level_count);
    bregman_archive_count(archive, &ticket->serial);
    exchange_index(archive, &ticket->round, combiner->rounds + 1);
    bregman_archive_count(archive, &ticket->expiry);
    bregman_archive_word(archive, &ticket->fingerprint);
    archive_number(archive, &ticket->published);
    archive_number(archive, &ticket->outcome);
    if (!archive->damaged)
        exchange_forecast(combiner, ticket, archive);
}

static void write_ticket(struct combiner *combiner, struct ticket *ticket,
                         struct archive *archive) {
    bregman_archive_flag(archive, &ticket->listed);
    exchange_ticket(combiner, ticket, archive);
}

/* A brief archive has only the tickets that are ready or ahead. */
static void write_tickets(struct combiner *combiner, struct archive *archive) {
    const struct tickets *tickets = &combiner->tickets;
    const bool brief = combiner->brief;
    size_t count = brief ? tickets->ahead.count + tickets->ready.count : tickets->count;
    bregman_archive_count(archive, &count);
    struct ticket_walk walk = {0};
    for (struct ticket *ticket = NULL; (ticket = bregman_next_ticket(tickets, &walk));)
        if (!brief || !ticket->queue)
            write_ticket(combiner, ticket, archive);
    for (size_t i = 0; i < tickets->ready.count; i++)
        if (brief || !((struct ticket *)tickets->ready.items[i])->listed)
            write_ticket(combiner, tickets->ready.items[i], archive);
}

static void read_tickets(struct combiner *combiner, struct archive *archive) {
    struct tickets *tickets = &combiner->tickets;
    size_t count = 0;
    bregman_archive_count(archive, &count);
    for (size_t i = 0; i < count && !archive->damaged; i++) {
        struct ticket *ticket = bregman_new_ticket(tickets, &combiner->arena);
        if (!ticket) {
            archive->damaged = true;
            return;
        }
        bool listed = false;
        bregman_archive_flag(archive, &listed);
        exchange_ticket(combiner, ticket, archive);
        if (listed)
            bregman_list_ticket(tickets, ticket);
        if (listed && ticket->expiry == 0)
            bregman_heap_push(&tickets->ahead, ticket);
        else if (listed)
            bregman_queue_ticket(tickets, ticket,
                                 ticket->expiry < combiner->rounds ? &tickets->overdue
                                                                   : &tickets->remembered,
                                 ticket->expiry);
        queue_if_ready(tickets, ticket);
        bregman_release_ticket(tickets, ticket);
    }
    struct ticket_walk walk = {0};
    for (const struct ticket *ticket = NULL; (ticket = bregman_next_ticket(tickets, &walk));)
        if (is_pending(ticket))
            bregman_begin_wait(tickets, ticket);
}

/* ---- From version 1 ---- */

static int by_time(const void *left, const void *right) {
    const struct stop *a = left, *b = right;
    return a->first != b->first ? (a->first > b->first) - (a->first < b->first)
                                : (a->round > b->round) - (a->round < b->round);
}

/* Its tickets were its only record of the last origins. */
static void rebuild_clock(struct combiner *combiner, struct archive *archive) {
    if (!combiner->plan.timed || combiner->times == 0)
        return;
    struct arena arena = {0};
    struct stop *stops = bregman_allocate(&arena, combiner->tickets.count + 1, sizeof *stops);
    if (!stops) {
        archive->damaged = true;
        return;
    }
    const double now = seconds_of(&combiner->now);
    size_t count = 0;
    stops[count++] = (struct stop){now, now, combiner->rounds};
    struct ticket_walk walk = {0};
    for (struct ticket *ticket = NULL; (ticket = bregman_next_ticket(&combiner->tickets, &walk));) {
        const double origin = ticket->key.origin[0] + ticket->key.origin[1];
        if (!isnan(ticket->published) && origin < now)
            stops[count++] = (struct stop){origin, origin, ticket->round};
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
    const struct tickets *tickets = &combiner->tickets;
    const struct heap *heaps[] = {&tickets->ready, &tickets->ahead};
    combiner->sorting_loss -= unsorted_total;
    for (size_t h = 0; h < 2; h++)
        for (size_t i = 0; i < heaps[h]->count; i++) {
            const struct ticket *ticket = heaps[h]->items[i];
            if (ticket->forecast && !is_pending(ticket))
                combiner->sorting_loss -= bregman_sorting_loss(combiner, ticket);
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
    exchange_levels(combiner, archive);
    (archive->source ? read_tickets : write_tickets)(combiner, archive);
    if (!is_version_1(archive)) {
        bregman_clock_archive(&combiner->clock, archive);
    } else if (!archive->damaged) {
        rebuild_clock(combiner, archive);
        recount_sorting(combiner, unsorted_total);
    }
    archive->arena = outer;
}
