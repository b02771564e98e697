/* Combining forecasts, with models of kind "combine", and portfolios, of kind "portfolio".
 * The rules of bregman.h hold here too. NaN marks a forecast, an outcome or a price as missing. */
#ifndef BREGMAN_EXPERTS_H
#define BREGMAN_EXPERTS_H

#include <bregman/bregman.h>

#ifdef __cplusplus
extern "C" {
#endif

/* ---- One series, a row at a time ---- */

/* Experts are matched by name; with NULL for `names` they are x1, x2, …. `time` is ISO 8601 or a
 * number. A model's rows all have one, or else all have NULL. */
BREGMAN_API bregman_status bregman_forecast(bregman_model *model, const char *time, size_t experts,
                                            const char *const *names, const double *forecasts,
                                            double *combined, bregman_error *error);
/* With the option `interval`: that of the row forecast for that time or, with NULL, of the last row
 * forecast. Both ends are NaN until an outcome, or the experts' disagreement, gives a scale. */
BREGMAN_API bregman_status bregman_interval(bregman_model *model, const char *time, double *lower,
                                            double *upper, bregman_error *error);
/* The outcome of the row forecast for that time or, with NULL, of the last row forecast. Another
 * outcome for the same time revises it. */
BREGMAN_API bregman_status bregman_observe(bregman_model *model, const char *time, double outcome,
                                           bregman_error *error);
/* A forecast and an outcome for each of many rows without times. `forecasts` is rows × experts, by
 * row. */
BREGMAN_API bregman_status bregman_combine_rows(bregman_model *model, size_t rows, size_t experts,
                                                const char *const *names, const double *forecasts,
                                                const double *outcomes, double *combined,
                                                bregman_error *error);

/* ---- Tables: many series, quantiles and origins ---- */

typedef struct {
    size_t count;
    const bregman_table *tables; /* their rows are played together, in order of time */
    const bregman_table
        *outcomes; /* optional: the target, by time and series, for later calls too */
    bregman_table *results, *weights, *trace; /* each is filled in, unless it is NULL */
    size_t
        culprit; /* after a failure, the table that `error` speaks of; `count` for the outcomes */
} bregman_combination;

/* bregman_feed, with more inputs and outputs. Bad data is refused before any row is played.
 * Rows that repeat a key are counted from the start of a file. Each table here is a file, but the
 * first goes on with the file of the call before, unless bregman_guess was called between them or
 * its rows go back in time. */
BREGMAN_API bregman_status bregman_combine(bregman_model *model, bregman_combination *combination,
                                           bregman_error *error);

/* ---- Portfolios ---- */

/* Plays one round for each row of price relatives, which are rounds × assets, by row. weights[t] is
 * the portfolio held during round t. */
BREGMAN_API bregman_status bregman_invest(bregman_model *model, size_t rounds, size_t assets,
                                          const char *const *names, const double *relatives,
                                          double *weights, bregman_error *error);

#ifdef __cplusplus
}
#endif

#endif
