/* What is kept of each row: until its outcome is learned, and then for long enough to know it
 * again. */
#ifndef BREGMAN_MODELS_COMBINE_PENDING_ROWS_H
#define BREGMAN_MODELS_COMBINE_PENDING_ROWS_H

#include "base/heap.h"
#include "learners/experts/mixer.h"
#include "models/pending.h"
#include "table/times.h"

/* What tells a row from all others, but for its quantile level. A row without a time has its serial
 * number for one. */
struct row_key {
    double origin[2], time[2]; /* seconds, and their fraction */
    size_t series, repeat;     /* `repeat` counts earlier rows that are otherwise the same */
};

struct pending_row {
    struct pending_link link;
    struct row_key key;
    double due[2]; /* the first origin that can know its outcome */
    size_t level, serial, round;
    uint64_t fingerprint;      /* of the experts' forecasts */
    double published, outcome; /* NaN if no expert was present, or it has not come */
    struct forecast *forecast; /* NULL unless there is something still to learn */
    size_t entry;              /* its number in the journal, from 1, once it is learned */
    double median;             /* of the experts; it is sorted among levels as `published` is */
    /* Its interval, or NaN. Under --calibrate, `lower` is its own stretched forecast, and `upper`
     * that of the level 1 − τ, if the two bound an interval that is to be judged. */
    double lower, upper;
    uint16_t step;

    bool listed;          /* it can be found by its key, and is in `ahead` or else in a queue */
    bool ready;           /* it is in that heap */
    bool fresh, unscored; /* since its group of rows began, it has got a forecast; an outcome */
    bool brings_outcome;  /* the table in hand has its own, which --outcomes must not revise */
    size_t expiry;        /* the last round in which it is remembered; 0 while it is ahead */
    size_t file, claimed,
        answered;           /* at repeat 0: how far that file has come through the repeats */
    size_t waiting_repeats; /* there too: how many of the others lack their outcome */
    struct pending_queue *queue;
};

struct pending_rows {
    struct pending_index by_key; /* rows that differ only in their level share a bucket */
    size_t count;
    struct heap ahead; /* not yet due; the earliest first */
    struct heap ready; /* with an outcome that may be learned; by round, then level, then serial */
    struct pending_queue remembered, overdue; /* until their expiry, and after it */
    struct pending_row *released, *unused;    /* a list, and the rest of the newest block */
    struct forecast *spare_forecast;          /* malloc costs as much as a simple rule does */
};

void bregman_pending_rows_init(struct pending_rows *rows);
void bregman_pending_rows_free(struct pending_rows *rows);

/* Both are zeroed, but for a forecast's x. NULL if memory has run out. Having a pending row is
 * enough for nothing below to fail. */
struct pending_row *bregman_new_pending(struct pending_rows *rows, struct arena *arena);
struct forecast *bregman_new_forecast(struct pending_rows *rows, size_t experts);
void bregman_free_forecast(struct pending_rows *rows, struct forecast *forecast);
/* Takes the pending row back, unless it is listed or ready. */
void bregman_release_pending(struct pending_rows *rows, struct pending_row *pending);

void bregman_list_pending(struct pending_rows *rows, struct pending_row *pending);
/* Moves a listed row to the end of that queue. */
void bregman_queue_pending(struct pending_rows *rows, struct pending_row *pending,
                           struct pending_queue *queue, size_t expiry);
void bregman_forget_pending(struct pending_rows *rows, struct pending_row *pending);

/* A way through the listed rows, which starts with all zeros: the overdue, the remembered, and
 * those ahead. */
struct pending_walk {
    size_t queues, place, ready;
    struct pending_row *next;
};

struct pending_row *bregman_next_pending(const struct pending_rows *rows,
                                         struct pending_walk *walk);

/* The same, and then the rows that are ready, but not listed. */
struct pending_row *bregman_next_of_all_pending(const struct pending_rows *rows,
                                                struct pending_walk *walk);

/* The next listed row with this key, at any level; the first if `after` is NULL. */
struct pending_row *bregman_next_sibling(const struct pending_rows *rows, const struct row_key *key,
                                         const struct pending_row *after);
struct pending_row *bregman_pending_for(const struct pending_rows *rows, const struct row_key *key,
                                        size_t level);
/* The pending row of repeat 0, through which the others are found. NULL if this is it. */
struct pending_row *bregman_first_repeat(const struct pending_rows *rows,
                                         const struct pending_row *pending);
/* Call this when a listed row has begun to wait for its outcome. */
void bregman_begin_wait(const struct pending_rows *rows, const struct pending_row *pending);

static inline bool is_before(const double a[2], const double b[2]) {
    return a[0] < b[0] || (a[0] == b[0] && a[1] < b[1]);
}

static inline bool lacks_outcome(const struct pending_row *pending) {
    return pending->forecast && isnan(pending->outcome);
}

static inline bool has_interval(const struct pending_row *pending) {
    return !isnan(pending->upper);
}

/* Queues the pending row to be learned, if it has all that it needs. */
static inline void queue_if_ready(struct pending_rows *rows, struct pending_row *pending) {
    const bool ahead = pending->listed && pending->expiry == 0;
    if (pending->forecast && !isnan(pending->outcome) && !ahead && !pending->unscored &&
        !pending->ready) {
        pending->ready = true;
        bregman_heap_push(&rows->ready, pending);
    }
}

#endif
