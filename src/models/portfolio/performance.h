/* Return, risk and turnover, from sums that take the same room however long the history. */
#ifndef BREGMAN_MODELS_PORTFOLIO_PERFORMANCE_H
#define BREGMAN_MODELS_PORTFOLIO_PERFORMANCE_H

#include "base/archive.h"
#include "base/kernels.h"
#include "base/summary.h"

struct track_record {             /* of one investor, or one asset; all zeros at first */
    double rounds, mean, squares; /* of the returns, by Welford's method */
    double drawdown, greatest_drawdown;
    double traded, trades;  /* in how many rounds, which leave out the first purchase */
    double log_wealth_then; /* when the record began: 0, unless that was after the first round */
};

/* `growth` is the wealth after a round over that before it. `traded` is NaN in the first. */
static inline void track(struct track_record *record, double growth, double traded) {
    if (record->drawdown == 1) /* nothing is left to have a return */
        return;
    const double surprise = growth - 1 - record->mean;
    record->mean += surprise / ++record->rounds;
    record->squares += surprise * (growth - 1 - record->mean);
    record->drawdown = larger(0, 1 - (1 - record->drawdown) * growth);
    record->greatest_drawdown = larger(record->greatest_drawdown, record->drawdown);
    record->traded += isnan(traded) ? 0 : traded;
    record->trades += !isnan(traded);
}

/* The rounds that the records cover, and how long they took. */
struct period {
    size_t rounds, dated;
    size_t steps;   /* rounds that have a date at both ends, as the first of relatives has not */
    double seconds; /* in those */
    double last;    /* the last row's date, or NaN */
};

/* Call it after each row, with NaN for one that has no date. */
void bregman_extend_period(struct period *period, double date, bool was_round);

void bregman_archive_period(struct period *period, struct archive *archive);
void bregman_archive_records(struct track_record *records, size_t count, struct archive *archive);

/* Adds the key "performance", with room for the figures of `investors`. */
struct branch bregman_add_performance(struct branch *summary, const struct period *period,
                                      size_t investors);
/* `record` may be NULL, which gives nulls. */
void bregman_add_track_record(struct branch *performance, const char *key,
                              const struct period *period, const struct track_record *record,
                              double log_wealth);

#endif
