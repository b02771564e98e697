/* What tables of forecasts mean to `combine`. */
#ifndef BREGMAN_MODELS_COMBINE_COMBINE_H
#define BREGMAN_MODELS_COMBINE_COMBINE_H

#include "models/combine/combiner.h"
#include "models/model.h"

#include <bregman/experts.h>

/* The columns that are not experts, but for those of the series, of which there can be several. */
enum role {
    ROLE_TARGET,
    ROLE_TIME,
    ROLE_ORIGIN,
    ROLE_QUANTILE,
    ROLE_MODEL,
    ROLE_VALUE,
    ROLE_COUNT
};
enum { MOST_SERIES_COLUMNS = 16 };
enum { SERIES_JOINT = '\x1f' }; /* between a series' labels: ASCII's separator of fields */

enum time_kind { TIMES_UNSEEN, TIMES_ARE_DATES, TIMES_ARE_NUMBERS };

struct combine {
    struct combiner combiner;
    bool settled;                  /* the roles; the target's may still be open */
    const char *roles[ROLE_COUNT]; /* folded names, or NULL */
    struct patterns series, experts, ignored;
    const char **spellings; /* of each of the combiner's names, which are folded */
    size_t spelling_room;
    size_t time_kind;
    bool rounds_chosen;  /* by --block or --delay */
    bool last_was_blank; /* the last row of a typed call had no expert, so its outcome is passed
                            over */

    size_t experts_before, series_before;                       /* this run */
    struct dictionary text_columns;                             /* left out for holding text */
    const char *likely_origin, *likely_horizon, *likely_expert; /* columns left out, or NULL */
    const char *unmatched; /* with --long, a name in --experts or --ignore that no model has */
    double last_origin[2]; /* of the last call's rows */
    struct combiner ahead; /* a copy for the summary, which has learned everything */
};

/* ---- combine.c ---- */

/* Gives each role that is still open the column `names[role]`, or none, and builds the combiner. */
bregman_status bregman_settle_roles(bregman_model *model, const char *const names[ROLE_COUNT],
                                    const char *series, bregman_error *error);
/* The expert's number in combiner.names, or BREGMAN_NOWHERE if memory has run out. */
size_t bregman_enter_expert(bregman_model *model, const char *name);
bregman_status bregman_check_time_kind(struct combine *combine, bool is_number,
                                       bregman_error *error);

/* Refuses two times of one day, unless the options say how they make rounds. */
bregman_status bregman_check_rounds(const struct combine *combine, const struct moment *before,
                                    const struct moment *time, bregman_error *error);

/* ---- roles.c ---- */

bregman_use bregman_combine_column_use(const bregman_model *model, const char *folded,
                                       size_t index);
bool bregman_is_expert(const struct combine *combine, const char *folded);

/* ---- columns.c ---- */

struct columns { /* places in one table, or BREGMAN_NOWHERE */
    const bregman_table *table;
    size_t roles[ROLE_COUNT], series[MOST_SERIES_COLUMNS];
    size_t expert_count, *experts, *names;
};

/* One `columns` for each table, and one more for the outcomes. Settles the roles if they are open.
 */
bregman_status bregman_find_columns(bregman_model *model, bregman_combination *combination,
                                    struct columns **found, bregman_error *error);

/* ---- unnamed_times.c ---- */

/* Judges a column that has no role, before the roles are settled. `time` is that column's place, or
 * BREGMAN_NOWHERE. */
bregman_status bregman_check_stray_times(bregman_model *model, const bregman_table *table,
                                         size_t place, size_t time, bregman_error *error);

/* ---- entries.c ---- */

struct entry_row {
    double origin[2], time[2]; /* seconds, and their fraction; the rest is read again when needed */
    size_t series, table, row;
    size_t name;   /* with --long, the model's number; BREGMAN_NOWHERE if it is left out */
    size_t result; /* its row in the results; with --long, only a key's first row has one */
    double quantile, outcome;
};

struct entries {
    struct entry_row *rows; /* in the order of play */
    size_t count, results;
};

/* Reads and checks every row, and takes in the outcomes. */
bregman_status bregman_read_entries(bregman_model *model, bregman_combination *combination,
                                    const struct columns *columns, struct entries *entries,
                                    bregman_error *error);
/* The entry's time or origin in full. All zeros if there are no times. */
struct moment bregman_moment_of(const struct columns *columns, const struct entry_row *entry,
                                enum role role);

/* ---- order.c ---- */

bregman_status bregman_order_entries(bregman_model *model, bregman_combination *combination,
                                     const struct columns *columns, struct entries *entries,
                                     bregman_error *error);
/* With --long, where the rows that make up one row of forecasts end; else first + 1. */
size_t bregman_end_of_row(const struct combine *combine, const struct entries *entries,
                          size_t first);

/* ---- chart.c ---- */

/* Whether the chart series may need the coming row's weights. */
bool bregman_combine_wants_weights(const bregman_model *model);
/* Call this when a row has been taken, with the run's rounds before it. `weights` may be NULL. */
void bregman_combine_follow(bregman_model *model, size_t rounds_before, const double *weights);

/* ---- The entries of bregman_combine_job that other files hold ---- */

bregman_status bregman_combine_guess(bregman_model *model, const bregman_table *sample,
                                     bregman_error *error);
bregman_status bregman_combine_feed(bregman_model *model, const bregman_table *table,
                                    bregman_table *results, bregman_table *trace,
                                    bregman_error *error);
bregman_status bregman_combine_trace_open_round(bregman_model *model, bregman_table *trace,
                                                bregman_error *error);
bregman_status bregman_combine_certify(bregman_model *model, bregman_guarantee *guarantee,
                                       bregman_error *error);
bregman_status bregman_combine_summarise(bregman_model *model, const bregman_guarantee *guarantee,
                                         struct branch *summary, struct branch *warnings,
                                         bregman_error *error);

#endif
