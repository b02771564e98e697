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

void bregman_pending_rows_init(struct pending_rows *pending_rows) {
    *pending_rows = (struct pending_rows){.ahead.precedes = is_due_earlier,
                                          .ready.precedes = is_learned_earlier};
}

static void free_forecast_of(struct pending_row *pending) {
    free(pending->forecast);
    pending->forecast = NULL;
}

void bregman_pending_rows_free(struct pending_rows *pending_rows) {
    struct pending_walk walk = {0};
    for (struct pending_row *pending = NULL; (pending = bregman_next_pending(pending_rows, &walk));)
        free_forecast_of(pending);
    for (size_t i = 0; i < pending_rows->ready.count; i++)
        free_forecast_of(pending_rows->ready.items[i]);
    free(pending_rows->spare_forecast);
}

/* A round goes through its series in order, so they get neighbouring buckets, and the pending rows
 * that the next rows will meet there can be fetched ahead. */
static struct pending_row **bucket_of(const struct pending_rows *pending_rows,
                                      const struct row_key *key) {
    enum { AHEAD = 4 };
    const size_t mask = pending_rows->bucket_count - 1;
    const size_t place =
        bregman_xxh64(key, offsetof(struct row_key, series), key->repeat) + key->series;
    __builtin_prefetch(pending_rows->buckets[(place + AHEAD) & mask]);
    return &pending_rows->buckets[place & mask];
}

void bregman_list_pending(struct pending_rows *pending_rows, struct pending_row *pending) {
    struct pending_row **bucket = bucket_of(pending_rows, &pending->key);
    pending->listed = true;
    pending->next_in_bucket = *bucket;
    *bucket = pending;
}

static bool double_room(struct pending_rows *pending_rows, struct arena *arena) {
    struct pending_row **old = pending_rows->buckets;
    const size_t old_count = pending_rows->bucket_count, count = old_count > 0 ? 2 * old_count : 16;
    struct pending_row **buckets = bregman_allocate(arena, count, sizeof(void *));
    struct pending_row *unused = bregman_allocate(arena, count - old_count, sizeof *unused);
    if (!buckets || !unused || !bregman_heap_reserve(&pending_rows->ahead, count, arena) ||
        !bregman_heap_reserve(&pending_rows->ready, count, arena))
        return false;
    pending_rows->unused = unused;
    pending_rows->buckets = buckets;
    pending_rows->bucket_count = count;
    for (size_t i = 0; i < old_count; i++)
        for (struct pending_row *pending = NULL; (pending = old[i]);) {
            old[i] = pending->next_in_bucket;
            bregman_list_pending(pending_rows, pending);
        }
    return true;
}

struct pending_row *bregman_new_pending(struct pending_rows *pending_rows, struct arena *arena) {
    static const struct pending_row blank = {.published = NAN, .outcome = NAN};
    if (pending_rows->count == pending_rows->bucket_count && !double_room(pending_rows, arena))
        return NULL;
    struct pending_row *pending =
        pending_rows->released ? pending_rows->released : pending_rows->unused++;
    pending_rows->released = pending->newer;
    *pending = blank;
    pending_rows->count++;
    return pending;
}

struct forecast *bregman_new_forecast(struct pending_rows *pending_rows, size_t experts) {
    static const struct forecast blank = {.outcome = NAN};
    struct forecast *forecast = pending_rows->spare_forecast;
    pending_rows->spare_forecast = NULL;
    if (!forecast || forecast->experts < experts) {
        free(forecast);
        forecast = malloc(sizeof *forecast + experts * sizeof *forecast->x);
    }
    if (forecast) {
        *forecast = blank;
        forecast->experts = experts;
    }
    return forecast;
}

void bregman_free_forecast(struct pending_rows *pending_rows, struct forecast *forecast) {
    if (!pending_rows->spare_forecast)
        pending_rows->spare_forecast = forecast;
    else
        free(forecast);
}

void bregman_release_pending(struct pending_rows *pending_rows, struct pending_row *pending) {
    if (pending->listed || pending->ready)
        return;
    bregman_free_forecast(pending_rows, pending->forecast);
    pending_rows->count--;
    pending->newer = pending_rows->released;
    pending_rows->released = pending;
}

static void leave_queue(struct pending_row *pending) {
    struct pending_queue *queue = pending->queue;
    if (!queue)
        return;
    *(pending->older ? &pending->older->newer : &queue->oldest) = pending->newer;
    *(pending->newer ? &pending->newer->older : &queue->newest) = pending->older;
    queue->count--;
    pending->queue = NULL;
}

void bregman_queue_pending(struct pending_rows *pending_rows, struct pending_row *pending,
                           struct pending_queue *queue, size_t expiry) {
    leave_queue(pending);
    pending->expiry = expiry;
    pending->queue = queue;
    pending->older = queue->newest;
    pending->newer = NULL;
    *(queue->newest ? &queue->newest->newer : &queue->oldest) = pending;
    queue->newest = pending;
    queue->count++;
    queue_if_ready(pending_rows, pending);
}

void bregman_forget_pending(struct pending_rows *pending_rows, struct pending_row *pending) {
    struct pending_row **link = bucket_of(pending_rows, &pending->key);
    while (*link != pending)
        link = &(*link)->next_in_bucket;
    *link = pending->next_in_bucket;
    leave_queue(pending);
    pending->listed = false;
    bregman_release_pending(pending_rows, pending);
}

struct pending_row *bregman_next_pending(const struct pending_rows *pending_rows,
                                         struct pending_walk *walk) {
    while (!walk->next && walk->queues < 2)
        walk->next =
            walk->queues++ == 0 ? pending_rows->overdue.oldest : pending_rows->remembered.oldest;
    struct pending_row *pending = walk->next;
    if (!pending)
        return walk->place < pending_rows->ahead.count ? pending_rows->ahead.items[walk->place++]
                                                       : NULL;
    walk->next = pending->newer;
    return pending;
}

static bool is_same_key(const struct row_key *a, const struct row_key *b) {
    return a->series == b->series && a->repeat == b->repeat && a->time[0] == b->time[0] &&
           a->time[1] == b->time[1] && a->origin[0] == b->origin[0] && a->origin[1] == b->origin[1];
}

struct pending_row *bregman_next_sibling(const struct pending_rows *pending_rows,
                                         const struct row_key *key,
                                         const struct pending_row *after) {
    struct pending_row *pending = after                 ? after->next_in_bucket
                                  : pending_rows->count ? *bucket_of(pending_rows, key)
                                                        : NULL;
    while (pending && !is_same_key(&pending->key, key))
        pending = pending->next_in_bucket;
    return pending;
}

struct pending_row *bregman_pending_for(const struct pending_rows *pending_rows,
                                        const struct row_key *key, size_t level) {
    struct pending_row *pending = bregman_next_sibling(pending_rows, key, NULL);
    while (pending && pending->level != level)
        pending = bregman_next_sibling(pending_rows, key, pending);
    return pending;
}

struct pending_row *bregman_first_repeat(const struct pending_rows *pending_rows,
                                         const struct pending_row *pending) {
    struct row_key key = pending->key;
    key.repeat = 0;
    return pending->key.repeat > 0 ? bregman_pending_for(pending_rows, &key, pending->level) : NULL;
}

void bregman_begin_wait(const struct pending_rows *pending_rows,
                        const struct pending_row *pending) {
    struct pending_row *first = bregman_first_repeat(pending_rows, pending);
    if (first)
        first->waiting_repeats++;
}
