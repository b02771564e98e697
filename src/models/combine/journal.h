/* What it takes to learn the last rounds again: a snapshot of the learners, and the rows that they
 * have learned since. That is a chapter. Each is as long as a row is remembered, so two are enough
 * to hold every row that can still be revised. */
#ifndef BREGMAN_MODELS_COMBINE_JOURNAL_H
#define BREGMAN_MODELS_COMBINE_JOURNAL_H

#include "models/combine/history.h"
#include "models/combine/pending_rows.h"

struct combiner;

struct journal_entry {
    struct kept_row *kept; /* its forecasts, and its latest outcome */
    struct entry_numbers {
        uint32_t issued_at, learned_at; /* how many updates had gone before */
        uint32_t round, series, place;  /* the place is 1 more, so that 0 is none */
        uint16_t level, step;
    } numbers;
    double median, published;
    double interval[]; /* `lower` and `upper`, if the plan has intervals */
};

struct chapter {
    unsigned char *snapshot; /* empty, if nothing had been learned */
    size_t snapshot_size, snapshot_room;
    size_t round, updates; /* the combiner's, when that was taken */
    unsigned char *entries;
    size_t count, room;
};

/* A snapshot from within the last replay, where the next may start. It changes no result, so it is
 * not saved. */
struct shortcut {
    struct chapter chapter; /* without entries */
    size_t skipped;         /* entries; 0 if there is no shortcut */
    size_t levels, overlap; /* the combiner's, which shape a replay from its start */
};

struct journal {
    struct chapter older, newer;
    size_t dropped;        /* entries, which are numbered from the first ever */
    struct history loaded; /* holds the rows that earlier runs scored */
    bool is_kept;          /* rows without times cannot be revised */
    bool is_revised;       /* since the learners last went through it */
    size_t first_revised;  /* the least number of those entries, or 0 if it is not known */
    struct shortcut shortcut;
};

void bregman_journal_free(struct journal *journal);
void bregman_journal_archive(struct combiner *combiner, struct archive *archive);

/* The first makes room for the rows of an update, and is false if memory has run out. */
bool bregman_prepare_entries(struct combiner *combiner, void *const *rows, size_t count);
void bregman_add_entry(struct combiner *combiner, struct pending_row *pending);
/* NULL if the entry of that number has been dropped, or was never made. */
struct journal_entry *bregman_entry_at(const struct combiner *combiner, size_t number);
/* Fills in what the entry knows of its row. `forecast` is from bregman_recall_forecast. */
void bregman_recall_pending(const struct combiner *combiner, const struct journal_entry *entry,
                            struct forecast *forecast, struct pending_row *pending);
/* A new copy of the forecast as it was issued, or NULL if memory has run out. */
struct forecast *bregman_recall_forecast(struct combiner *combiner,
                                         const struct journal_entry *entry);

/* Call this between rounds. It and the next are false if memory has run out. */
bool bregman_turn_chapter(struct combiner *combiner);
bool bregman_take_snapshot(struct combiner *combiner, struct chapter *chapter);
/* For learners that are new. False if the snapshot is damaged, too. */
bool bregman_restore_snapshot(struct combiner *combiner, const struct chapter *chapter);

static inline size_t entry_count(const struct journal *journal) {
    return journal->older.count + journal->newer.count;
}

#endif
