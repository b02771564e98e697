/* The record behind bregman_course. A job leaves a mark at its first round and at every stride-th.
 * When the marks fill up the stride is tripled: doubled, it would hide all that alternates. */
#ifndef BREGMAN_MODELS_CHART_SERIES_H
#define BREGMAN_MODELS_CHART_SERIES_H

#include "models/model.h"
#include "table/times.h"

enum { MOST_MARKS = 900, MOST_FIGURES = 16, SHARES_IN_A_MARK = 32 };
enum { MOST_RANKED = 12 }; /* experts or arms in a list of the best */

struct share {
    size_t owner;
    double part;
};

struct mark {
    struct chart_series *of; /* which names its figures */
    size_t round;            /* within this run, from 1 */
    double figures[MOST_FIGURES];
    struct share shares[SHARES_IN_A_MARK]; /* the greatest, in order */
    size_t share_count;
    double whole; /* the sum of all shares */
    void *notes;  /* the job's; a later mark may inherit the memory */
};

/* A lack of memory fails no round: the arena remembers it for bregman_course. */
struct chart_series {
    struct arena arena;
    size_t stride, count, figure_count;
    const char *figure_names[MOST_FIGURES];
    void *notes; /* the job's */
    struct mark marks[MOST_MARKS];
};

static inline bool is_due(const struct chart_series *chart_series, size_t round) {
    return chart_series && round > 0 && (round == 1 || round % chart_series->stride == 0);
}

/* A blank mark, in the place of any for this round or a later one. One that is not due lasts until
 * the next is made. */
struct mark *bregman_new_mark(struct chart_series *chart_series, size_t round);
/* `name` must outlive the chart series. */
void bregman_note(struct mark *mark, const char *name, double value);
/* NaN if it was not noted. */
double bregman_noted(const struct mark *mark, const char *name);
void bregman_note_guarantee(struct mark *mark, const bregman_guarantee *guarantee);
void bregman_note_share(struct mark *mark, size_t owner, double part);

/* The date and time as they were written, in seconds since 1970 began. */
static inline double written_time(const struct moment *moment) {
    return moment->day * 86400 + moment->clock + moment->fraction;
}

/* The job's notes, zeroed at first. NULL if memory has run out. */
static inline void *notes_of(struct chart_series *chart_series, size_t size) {
    if (!chart_series->notes)
        chart_series->notes = bregman_allocate(&chart_series->arena, 1, size);
    return chart_series->notes;
}

/* Keeps in `top`, which has `count` items, the `most` greatest so far. Returns the new count. */
size_t bregman_rank(struct share *top, size_t count, size_t most, struct share item);

/* Adds `shares`: those that were greatest over the run, as parts of 1. Later rounds count for more,
 * as the first are mostly chance. */
void bregman_add_shares(bregman_model *model, size_t owners,
                        const char *(*name_of)(bregman_model *, size_t owner), struct branch *root);

#endif
