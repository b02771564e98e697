#include "models/combine/pending_rows.h"

#include "base/checksum.h"

#include <stdlib.h>

static bool is_due_earlier(const void *left, const void *right) {
    const struct pending_row *a = left, *b = right;
    return is_before(a->due, b->due) || (!is_before(b->due, a->due) && a->serial < b->serial);
}

static bool is_learned_earlier(const void *left, const void *right) {
    const struct pending_row *a = left, *b = right;
    return a->round != b->round   ? a->round < b->round
           : a->level != b->level ? a->level < b->level
                                  : a->serial < b->serial;
}

void bregman_pending_rows_init(struct pending_rows *rows) {
    *rows = (struct pending_rows){.ahead.precedes = is_due_earlier,
                                  .ready.precedes = is_learned_earlier};
}

static void free_forecast_of(struct pending_row *pending) {
    if (pending->forecast)
        free(pending->forecast->redone);
    free(pending->forecast);
    pending->forecast = NULL;
}

void bregman_pending_rows_free(struct pending_rows *rows) {
    struct pending_walk walk = {0};
    for (struct pending_row *pending = NULL; (pending = bregman_next_pending(rows, &walk));)
        free_forecast_of(pending);
    for (size_t i = 0; i < rows->ready.count; i++)
        free_forecast_of(rows->ready.items[i]);
    free(rows->spare_forecast);
}

static size_t hash_of(const struct row_key *key) {
    return bregman_xxh64(key, offsetof(struct row_key, series), key->repeat) + key->series;
}

/* A round goes through its series in order, so they get neighbouring buckets, and what the next
 * rows will meet there can be fetched ahead. */
static void fetch_ahead(const struct pending_rows *rows, size_t hash) {
    enum { AHEAD = 4 };
    __builtin_prefetch(pending_bucket(&rows->by_key, hash + AHEAD));
}

void bregman_list_pending(struct pending_rows *rows, struct pending_row *pending) {
    pending_insert(&rows->by_key, &pending->link, hash_of(&pending->key));
    fetch_ahead(rows, pending->link.hash);
    pending->listed = true;
}

static bool double_room(struct pending_rows *rows, struct arena *arena) {
    const size_t room = rows->count > 0 ? 2 * rows->count : LEAST_PENDING_ROOM;
    rows->unused = bregman_allocate(arena, room - rows->count, sizeof *rows->unused);
    return rows->unused && bregman_heap_reserve(&rows->ahead, room, arena) &&
           bregman_heap_reserve(&rows->ready, room, arena) &&
           bregman_pending_reserve(&rows->by_key, rows->count, arena);
}

struct pending_row *bregman_new_pending(struct pending_rows *rows, struct arena *arena) {
    static const struct pending_row blank = {
        .published = NAN, .outcome = NAN, .lower = NAN, .upper = NAN};
    if (rows->count == rows->by_key.room && !double_room(rows, arena))
        return NULL;
    struct pending_row *pending = rows->released ? rows->released : rows->unused++;
    rows->released = pending->link.newer;
    *pending = blank;
    rows->count++;
    return pending;
}

struct forecast *bregman_new_forecast(struct pending_rows *rows, size_t experts) {
    static const struct forecast blank = {.outcome = NAN};
    struct forecast *forecast = rows->spare_forecast;
    rows->spare_forecast = NULL;
    if (!forecast || forecast->experts < experts) {
        free(forecast);
        forecast = malloc(forecast_size(experts));
    }
    if (forecast) {
        *forecast = blank;
        forecast->experts = experts;
    }
    return forecast;
}

void bregman_free_forecast(struct pending_rows *rows, struct forecast *forecast) {
    if (forecast && forecast->redone)
        free(forecast->redone);
    if (!rows->spare_forecast)
        rows->spare_forecast = forecast;
    else
        free(forecast);
}

void bregman_release_pending(struct pending_rows *rows, struct pending_row *pending) {
    if (pending->listed || pending->ready)
        return;
    bregman_free_forecast(rows, pending->forecast);
    rows->count--;
    pending->link.newer = rows->released;
    rows->released = pending;
}

static void leave_queue(struct pending_row *pending) {
    if (pending->queue)
        pending_dequeue(pending->queue, &pending->link);
    pending->queue = NULL;
}

void bregman_queue_pending(struct pending_rows *rows, struct pending_row *pending,
                           struct pending_queue *queue, size_t expiry) {
    leave_queue(pending);
    pending->expiry = expiry;
    pending->queue = queue;
    pending_enqueue(queue, &pending->link);
    queue_if_ready(rows, pending);
}

void bregman_forget_pending(struct pending_rows *rows, struct pending_row *pending) {
    fetch_ahead(rows, pending->link.hash);
    pending_erase(&rows->by_key, &pending->link);
    leave_queue(pending);
    pending->listed = false;
    bregman_release_pending(rows, pending);
}

struct pending_row *bregman_next_pending(const struct pending_rows *rows,
                                         struct pending_walk *walk) {
    while (!walk->next && walk->queues < 2)
        walk->next = walk->queues++ == 0 ? rows->overdue.oldest : rows->remembered.oldest;
    struct pending_row *pending = walk->next;
    if (!pending)
        return walk->place < rows->ahead.count ? rows->ahead.items[walk->place++] : NULL;
    walk->next = pending->link.newer;
    return pending;
}

struct pending_row *bregman_next_of_all_pending(const struct pending_rows *rows,
                                                struct pending_walk *walk) {
    struct pending_row *pending = bregman_next_pending(rows, walk);
    while (!pending && walk->ready < rows->ready.count) {
        pending = rows->ready.items[walk->ready++];
        pending = pending->listed ? NULL : pending;
    }
    return pending;
}

static bool is_same_key(const struct row_key *a, const struct row_key *b) {
    return a->series == b->series && a->repeat == b->repeat && a->time[0] == b->time[0] &&
           a->time[1] == b->time[1] && a->origin[0] == b->origin[0] && a->origin[1] == b->origin[1];
}

struct pending_row *bregman_next_sibling(const struct pending_rows *rows, const struct row_key *key,
                                         const struct pending_row *after) {
    const size_t hash = after ? after->link.hash : hash_of(key);
    struct pending_row *pending =
        after ? after->link.same_bucket : pending_bucket(&rows->by_key, hash);
    fetch_ahead(rows, hash);
    while (pending && !is_same_key(&pending->key, key))
        pending = pending->link.same_bucket;
    return pending;
}

struct pending_row *bregman_pending_for(const struct pending_rows *rows, const struct row_key *key,
                                        size_t level) {
    struct pending_row *pending = bregman_next_sibling(rows, key, NULL);
    while (pending && pending->level != level)
        pending = bregman_next_sibling(rows, key, pending);
    return pending;
}

struct pending_row *bregman_first_repeat(const struct pending_rows *rows,
                                         const struct pending_row *pending) {
    struct row_key key = pending->key;
    key.repeat = 0;
    return pending->key.repeat > 0 ? bregman_pending_for(rows, &key, pending->level) : NULL;
}

void bregman_begin_wait(const struct pending_rows *rows, const struct pending_row *pending) {
    struct pending_row *first = bregman_first_repeat(rows, pending);
    if (first)
        first->waiting_repeats++;
}
