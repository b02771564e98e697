/* What is kept of each row: until its outcome is learned, and then for long enough to know it
 * again. */
#ifndef BREGMAN_MODELS_COMBINE_PENDING_ROWS_H
#define BREGMAN_MODELS_COMBINE_PENDING_ROWS_H

#include "base/heap.h"
#include "learners/experts/mixer.h"
#include "table/times.h"

/* What tells a row from all others, but for its quantile level. A row without a time has its serial
 * number for one. */
struct row_key {
    double origin[2], time[2]; /* seconds, and their fraction */
    size_t series, repeat;     /* `repeat` counts earlier rows that are otherwise the same */
};

struct ticket {
    struct row_key key;
    double due[2]; /* the first origin that can know its outcome */
    size_t level, serial, round;
    uint64_t fingerprint;      /* of the experts' forecasts */
    double published, outcome; /* NaN if no expert was present, or it has not come */
    struct forecast *forecast; /* NULL unless there is something still to learn */

    bool listed;          /* it can be found by its key, and is in `ahead` or else in a queue */
    size_t expiry;        /* the last round in which it is remembered; 0 while it is ahead */
    bool ready;           /* it is in that heap */
    bool fresh, unscored; /* since its group of rows began, it has got a forecast; an outcome */
    size_t file, claimed,
        answered;           /* at repeat 0: how far that file has come through the repeats */
    size_t waiting_repeats; /* there too: how many of the others lack their outcome */
    struct ticket_queue *queue;
    struct ticket *next_in_bucket, *older, *newer;
};

struct ticket_queue {
    struct ticket *oldest, *newest;
    size_t count;
};

struct tickets {
    struct ticket **buckets; /* rows that differ only in their level share one */
    size_t bucket_count, count;
    struct heap ahead; /* not yet due; the earliest first */
    struct heap ready; /* with an outcome that may be learned; by round, then level, then serial */
    struct ticket_queue remembered, overdue; /* until their expiry, and after it */
    struct ticket *released, *unused;        /* a list, and the rest of the newest block */
    struct forecast *spare_forecast;         /* malloc costs as much as a simple rule does */
};

void bregman_tickets_init(struct tickets *tickets);
void bregman_tickets_free(struct tickets *tickets);

/* Both are zeroed, but for a forecast's x. NULL if memory has run out. Having a ticket is enough
 * for nothing below to fail. */
struct ticket *bregman_new_ticket(struct tickets *tickets, struct arena *arena);
struct forecast *bregman_new_forecast(struct tickets *tickets, size_t experts);
void bregman_free_forecast(struct tickets *tickets, struct forecast *forecast);
/* Takes the ticket back, unless it is listed or ready. */
void bregman_release_ticket(struct tickets *tickets, struct ticket *ticket);

void bregman_list_ticket(struct tickets *tickets, struct ticket *ticket);
/* Moves a listed ticket to the end of that queue. */
void bregman_queue_ticket(struct tickets *tickets, struct ticket *ticket,
                          struct ticket_queue *queue, size_t expiry);
void bregman_forget_ticket(struct tickets *tickets, struct ticket *ticket);

/* A way through the listed tickets, which starts with all zeros: the overdue, the remembered, and
 * those ahead. */
struct ticket_walk {
    size_t queues, place;
    struct ticket *next;
};

struct ticket *bregman_next_ticket(const struct tickets *tickets, struct ticket_walk *walk);

/* The next listed ticket with this key, at any level; the first if `after` is NULL. */
struct ticket *bregman_next_sibling(const struct tickets *tickets, const struct row_key *key,
                                    const struct ticket *after);
struct ticket *bregman_ticket_for(const struct tickets *tickets, const struct row_key *key,
                                  size_t level);
/* The ticket of repeat 0, through which the others are found. NULL if this is it. */
struct ticket *bregman_first_repeat(const struct tickets *tickets, const struct ticket *ticket);
/* Call this when a listed ticket has become pending. */
void bregman_begin_wait(const struct tickets *tickets, const struct ticket *ticket);

static inline bool is_before(const double a[2], const double b[2]) {
    return a[0] < b[0] || (a[0] == b[0] && a[1] < b[1]);
}

static inline bool is_pending(const struct ticket *ticket) {
    return ticket->forecast && isnan(ticket->outcome);
}

/* Queues the ticket to be learned, if it has all that it needs. */
static inline void queue_if_ready(struct tickets *tickets, struct ticket *ticket) {
    const bool ahead = ticket->listed && ticket->expiry == 0;
    if (ticket->forecast && !isnan(ticket->outcome) && !ahead && !ticket->unscored &&
        !ticket->ready) {
        ticket->ready = true;
        bregman_heap_push(&tickets->ready, ticket);
    }
}

#endif
