#include "models/combine/pending_rows.h"

#include "base/checksum.h"

#include <stdlib.h>

static bool is_due_earlier(const void *left, const void *right) {
    const struct ticket *a = left, *b = right;
    return is_before(a->due, b->due) || (!is_before(b->due, a->due) && a->serial < b->serial);
}

static bool is_learned_earlier(const void *left, const void *right) {
    const struct ticket *a = left, *b = right;
    return a->round != b->round   ? a->round < b->round
           : a->level != b->level ? a->level < b->level
                                  : a->serial < b->serial;
}

void bregman_tickets_init(struct tickets *tickets) {
    *tickets =
        (struct tickets){.ahead.precedes = is_due_earlier, .ready.precedes = is_learned_earlier};
}

static void free_forecast_of(struct ticket *ticket) {
    free(ticket->forecast);
    ticket->forecast = NULL;
}

void bregman_tickets_free(struct tickets *tickets) {
    struct ticket_walk walk = {0};
    for (struct ticket *ticket = NULL; (ticket = bregman_next_ticket(tickets, &walk));)
        free_forecast_of(ticket);
    for (size_t i = 0; i < tickets->ready.count; i++)
        free_forecast_of(tickets->ready.items[i]);
    free(tickets->spare_forecast);
}

/* A round goes through its series in order, so they get neighbouring buckets, and the tickets that
 * the next rows will meet there can be fetched ahead. */
static struct ticket **bucket_of(const struct tickets *tickets, const struct row_key *key) {
    enum { AHEAD = 4 };
    const size_t mask = tickets->bucket_count - 1;
    const size_t place =
        bregman_xxh64(key, offsetof(struct row_key, series), key->repeat) + key->series;
    __builtin_prefetch(tickets->buckets[(place + AHEAD) & mask]);
    return &tickets->buckets[place & mask];
}

void bregman_list_ticket(struct tickets *tickets, struct ticket *ticket) {
    struct ticket **bucket = bucket_of(tickets, &ticket->key);
    ticket->listed = true;
    ticket->next_in_bucket = *bucket;
    *bucket = ticket;
}

static bool double_room(struct tickets *tickets, struct arena *arena) {
    struct ticket **old = tickets->buckets;
    const size_t old_count = tickets->bucket_count, count = old_count > 0 ? 2 * old_count : 16;
    struct ticket **buckets = bregman_allocate(arena, count, sizeof(void *));
    struct ticket *unused = bregman_allocate(arena, count - old_count, sizeof *unused);
    if (!buckets || !unused || !bregman_heap_reserve(&tickets->ahead, count, arena) ||
        !bregman_heap_reserve(&tickets->ready, count, arena))
        return false;
    tickets->unused = unused;
    tickets->buckets = buckets;
    tickets->bucket_count = count;
    for (size_t i = 0; i < old_count; i++)
        for (struct ticket *ticket = NULL; (ticket = old[i]);) {
            old[i] = ticket->next_in_bucket;
            bregman_list_ticket(tickets, ticket);
        }
    return true;
}

struct ticket *bregman_new_ticket(struct tickets *tickets, struct arena *arena) {
    static const struct ticket blank = {.published = NAN, .outcome = NAN};
    if (tickets->count == tickets->bucket_count && !double_room(tickets, arena))
        return NULL;
    struct ticket *ticket = tickets->released ? tickets->released : tickets->unused++;
    tickets->released = ticket->newer;
    *ticket = blank;
    tickets->count++;
    return ticket;
}

struct forecast *bregman_new_forecast(struct tickets *tickets, size_t experts) {
    static const struct forecast blank = {.outcome = NAN};
    struct forecast *forecast = tickets->spare_forecast;
    tickets->spare_forecast = NULL;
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

void bregman_free_forecast(struct tickets *tickets, struct forecast *forecast) {
    if (!tickets->spare_forecast)
        tickets->spare_forecast = forecast;
    else
        free(forecast);
}

void bregman_release_ticket(struct tickets *tickets, struct ticket *ticket) {
    if (ticket->listed || ticket->ready)
        return;
    bregman_free_forecast(tickets, ticket->forecast);
    tickets->count--;
    ticket->newer = tickets->released;
    tickets->released = ticket;
}

static void leave_queue(struct ticket *ticket) {
    struct ticket_queue *queue = ticket->queue;
    if (!queue)
        return;
    *(ticket->older ? &ticket->older->newer : &queue->oldest) = ticket->newer;
    *(ticket->newer ? &ticket->newer->older : &queue->newest) = ticket->older;
    queue->count--;
    ticket->queue = NULL;
}

void bregman_queue_ticket(struct tickets *tickets, struct ticket *ticket,
                          struct ticket_queue *queue, size_t expiry) {
    leave_queue(ticket);
    ticket->expiry = expiry;
    ticket->queue = queue;
    ticket->older = queue->newest;
    ticket->newer = NULL;
    *(queue->newest ? &queue->newest->newer : &queue->oldest) = ticket;
    queue->newest = ticket;
    queue->count++;
    queue_if_ready(tickets, ticket);
}

void bregman_forget_ticket(struct tickets *tickets, struct ticket *ticket) {
    struct ticket **link = bucket_of(tickets, &ticket->key);
    while (*link != ticket)
        link = &(*link)->next_in_bucket;
    *link = ticket->next_in_bucket;
    leave_queue(ticket);
    ticket->listed = false;
    bregman_release_ticket(tickets, ticket);
}

struct ticket *bregman_next_ticket(const struct tickets *tickets, struct ticket_walk *walk) {
    while (!walk->next && walk->queues < 2)
        walk->next = walk->queues++ == 0 ? tickets->overdue.oldest : tickets->remembered.oldest;
    struct ticket *ticket = walk->next;
    if (!ticket)
        return walk->place < tickets->ahead.count ? tickets->ahead.items[walk->place++] : NULL;
    walk->next = ticket->newer;
    return ticket;
}

static bool is_same_key(const struct row_key *a, const struct row_key *b) {
    return a->series == b->series && a->repeat == b->repeat && a->time[0] == b->time[0] &&
           a->time[1] == b->time[1] && a->origin[0] == b->origin[0] && a->origin[1] == b->origin[1];
}

struct ticket *bregman_next_sibling(const struct tickets *tickets, const struct row_key *key,
                                    const struct ticket *after) {
    struct ticket *ticket = after            ? after->next_in_bucket
                            : tickets->count ? *bucket_of(tickets, key)
                                             : NULL;
    while (ticket && !is_same_key(&ticket->key, key))
        ticket = ticket->next_in_bucket;
    return ticket;
}

struct ticket *bregman_ticket_for(const struct tickets *tickets, const struct row_key *key,
                                  size_t level) {
    struct ticket *ticket = bregman_next_sibling(tickets, key, NULL);
    while (ticket && ticket->level != level)
        ticket = bregman_next_sibling(tickets, key, ticket);
    return ticket;
}

struct ticket *bregman_first_repeat(const struct tickets *tickets, const struct ticket *ticket) {
    struct row_key key = ticket->key;
    key.repeat = 0;
    return ticket->key.repeat > 0 ? bregman_ticket_for(tickets, &key, ticket->level) : NULL;
}

void bregman_begin_wait(const struct tickets *tickets, const struct ticket *ticket) {
    struct ticket *first = bregman_first_repeat(tickets, ticket);
    if (first)
        first->waiting_repeats++;
}
