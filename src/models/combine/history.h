/* The rows scored in this run, kept so that they can be compared with hindsight. Only those that
 * the journal refers to are saved. */
#ifndef BREGMAN_MODELS_COMBINE_HISTORY_H
#define BREGMAN_MODELS_COMBINE_HISTORY_H

#include "learners/experts/mixer.h"

/* Its x are followed by a centre and a limit, if it has wild ones; then by seats, if it is sparse.
 */
struct kept_row {
    double outcome, forecast, learned;
    uint32_t count;
    bool has_wild, is_sparse;
    bool is_loaded; /* an earlier run scored it */
    double numbers[];
};

static inline const uint32_t *sparse_seats(const struct kept_row *kept) {
    return kept->is_sparse ? (const void *)(kept->numbers + kept->count + (kept->has_wild ? 2 : 0))
                           : NULL;
}

/* How many it takes to hold the row. */
static inline size_t seats_of(const struct kept_row *kept) {
    return kept->is_sparse ? (size_t)sparse_seats(kept)[kept->count - 1] + 1 : kept->count;
}

/* A way through the first rows of a history. */
struct past_row {
    const struct page *page;
    size_t offset, left;

    double outcome, forecast;
    double learned;       /* the round of this run by whose end it was, or infinite */
    double centre, limit; /* an expert farther than this from that was wild */
    size_t count;
    const double *x;       /* NaN for the absent */
    const uint32_t *seats; /* of each x, if the row lists only those present; else NULL */
};

struct history {
    struct page *first, *last;
    size_t rows;

    /* Each expert's Σ |x − y| where it was present, and how often it was, over the first rows. */
    struct pair *misses;
    size_t miss_room, tallied;
    struct past_row last_tallied;
};

/* Sets row->kept. False if memory has run out. */
bool bregman_keep_row(struct history *history, struct forecast *row, struct arena *arena);
/* The reverse, for a row with `seats_of` experts. */
void bregman_recall_row(const struct kept_row *kept, struct forecast *row);
/* A row that is read is added to the history. */
void bregman_kept_row_archive(struct kept_row **kept, struct history *history, size_t experts,
                              struct archive *archive);

/* Keeps many full rows: first make room, which may lower *rows; then keep up to that many.
 */
bool bregman_history_room(struct history *history, size_t experts, size_t *rows,
                          struct arena *arena);
void bregman_keep_rows(struct history *history, size_t rows, size_t experts, const double *x,
                       const double *outcomes, const double *forecasts, size_t learned);

/* Brings `misses` up to date, for at least so many experts. False if memory has run out. */
bool bregman_tally_misses(struct history *history, size_t experts, struct arena *arena);

static inline struct past_row before_first_row(const struct history *history) {
    return (struct past_row){.page = history->first, .left = history->rows};
}

/* False at the end. */
bool bregman_next_past_row(struct past_row *row);

static inline size_t seat_at(const struct past_row *row, size_t i) {
    return row->seats ? row->seats[i] : i;
}

/* Whether x[i] was present, and not wild. */
static inline bool was_counted(const struct past_row *row, size_t i) {
    return fabs(row->x[i] - row->centre) <= row->limit;
}

#endif
