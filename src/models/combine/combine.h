/* What tables of forecasts mean to `combine`. */
#ifndef BREGMAN_MODELS_COMBINE_COMBINE_H
#define BREGMAN_MODELS_COMBINE_COMBINE_H

#include "models/combine/combiner.h"
#include "models/combine/hub.h"
#include "models/model.h"

#include <bregman/experts.h>

/* The places in bregman_combine_roles that the code refers to. */
enum role {
    ROLE_TARGET,
    ROLE_TIME,
    ROLE_CLOCK,
    ROLE_ORIGIN,
    ROLE_HORIZON,
    ROLE_SERIES,
    ROLE_QUANTILE,
    ROLE_MODEL,
    ROLE_VALUE,
    ROLE_EXPERTS,
    ROLE_LABELS
};
enum { MOST_SERIES_COLUMNS = 16, LONGEST_HORIZON = 100000 };
enum { MOST_MODELS = 10000 };   /* each row of forecasts has a place for each */
enum { SERIES_JOINT = '\x1f' }; /* between a series' labels: ASCII's separator of fields */

enum time_kind { TIMES_UNSEEN, TIMES_ARE_DATES, TIMES_ARE_NUMBERS, TIMES_ARE_COUNTED };

struct stride { /* from one horizon to the next; one of the two is 0 */
    double months, seconds;
};

struct combine {
    struct combiner combiner;
    const struct schema *schema; /* the model's */
    bool settled;                /* the roles; the target's may still be open */
    struct patterns experts;     /* columns or, with --long, models */
    const char **written_names;  /* of each of the combiner's names, which are folded */
    size_t written_room;
    size_t time_kind;
    struct stride stride;
    struct hub hub;
    struct counted_time { /* under --order file: the last row's, and a hash of its cells */
        double time, day;
        uint64_t date, clock;
    } counted;
    bool rounds_chosen;    /* by --block or --delay */
    bool assumes_one_step; /* the first table showed no origins, and no option spoke of them */
    bool last_was_blank;   /* the last row of a typed call had no expert, so its outcome is passed
                              over */

    size_t experts_before, series_before; /* this run */
    const char *likely_expert;            /* a column left out, or NULL */
    const char *unmatched; /* with --long, a name in --experts or --ignore that no model has */
    double last_origin[2]; /* of the last call's rows */
    bool needs_whole_file; /* some call's rows might have been played otherwise within one */
    struct combiner ahead; /* a copy for the summary, which has learned everything */
};

static inline bool has_role(const struct combine *combine, enum role role) {
    return combine->schema->named[role].count > 0;
}

static inline bool has_origins(const struct combine *combine) {
    return has_role(combine, ROLE_ORIGIN) || has_role(combine, ROLE_HORIZON);
}

/* For a model that has rows of its own. */
static inline bool is_chosen(const struct combine *combine, const char *folded) {
    return !bregman_patterns_match(&combine->schema->ignored, folded) &&
           (combine->experts.count == 0 || bregman_patterns_match(&combine->experts, folded));
}

/* ---- options.c ---- */

extern const struct option_spec bregman_combine_options[];
/* Checks them, and builds a combiner for the roles that they name. */
bregman_status bregman_read_combine_options(bregman_model *model, bregman_error *error);
/* Gives each role that is still open the column `names[role]`, or none, and builds the combiner. */
bregman_status bregman_settle_roles(bregman_model *model, const char *const names[MOST_ROLES],
                                    bregman_error *error);
/* Whether --interval and --calibrate suit a state that has just been loaded. */
bregman_status bregman_check_loaded_intervals(const bregman_model *model, bregman_error *error);
bregman_status bregman_check_time_kind(struct combine *combine, enum time_kind kind,
                                       bregman_error *error);

/* Refuses two times of one day, unless the options say how they make rounds. */
bregman_status bregman_check_rounds(const struct combine *combine, const struct moment *before,
                                    const struct moment *time, bregman_error *error);

/* ---- state.c ---- */

/* The expert's number in combiner.names, or BREGMAN_NOWHERE if memory has run out. */
size_t bregman_enter_expert(bregman_model *model, const char *name);

/* ---- roles.c ---- */

extern const struct column_role bregman_combine_roles[MOST_ROLES];
/* Amends the schema, each time it has been opened, by what its table cannot say: --long. */
bregman_status bregman_amend_schema(bregman_model *model, bregman_error *error);
/* Settles the roles that are still open. There is a binding for each table, and the outcomes'. */
bregman_status bregman_guess_roles(bregman_model *model, bregman_combination *combination,
                                   struct binding *bindings, size_t count, bregman_error *error);

/* ---- columns.c ---- */

struct columns {          /* of one table */
    struct binding bound; /* its `rest` are the experts */
    const struct bound_column *series[MOST_SERIES_COLUMNS];
    size_t *names; /* each expert's number in combiner.names */
};

/* One `columns` for each table, and one more for the outcomes. Settles the roles if they are open.
 */
bregman_status bregman_find_columns(bregman_model *model, bregman_combination *combination,
                                    struct columns **found, bregman_error *error);

/* ---- origins.c ---- */

/* Whether a column of this name is worth reading, even as a frame's index. */
bool bregman_may_tell_origins(const char *folded);
/* Of two columns that could be the time, takes the role from one that is plainly the origin. */
void bregman_tell_origin_from_time(struct binding *bound);
/* Before the roles are settled: adds to `names` the column of origins or of horizons, or refuses a
 * table that seems to have one. `time` may be NULL. */
bregman_status bregman_find_origins(bregman_model *model, const struct binding *bound,
                                    const struct bound_column *time, const char *names[MOST_ROLES],
                                    bregman_error *error);
/* Refuses a later table that looks further ahead than the first gave reason to expect. */
bregman_status bregman_check_one_step(const bregman_model *model, const struct binding *bound,
                                      bregman_error *error);
/* What the table calls the row's horizon, or NaN. */
double bregman_own_horizon(const struct binding *bound, size_t row);
struct moment bregman_origin_of(const struct moment *time, double horizon, struct stride stride);
/* Gives a table that has horizons a column of origins. */
bregman_status bregman_derive_origins(const struct combine *combine, struct binding *bound,
                                      struct arena *arena, bregman_error *error);

/* ---- entries.c ---- */

struct entry_row {
    double origin[2], time[2]; /* seconds, and their fraction, for sorting */
    size_t series, table, row;
    size_t name;   /* with --long, the model's number; BREGMAN_NOWHERE if it is left out */
    size_t result; /* its row in the results; with --long, only a key's first row has one */
    double quantile, outcome;
};

/* The forecasts that several tables have for one row. */
struct joined_row {
    size_t count, *names;
    double *values;
};

struct entries {
    struct entry_row *rows; /* in the order of play */
    size_t count, results;
    struct joined_row *joined; /* NULL, or by result; an empty one is its own table's row alone */
};

/* Reads and checks every row, and takes in the outcomes. */
bregman_status bregman_read_entries(bregman_model *model, bregman_combination *combination,
                                    struct columns *columns, struct entries *entries,
                                    bregman_error *error);

/* The entry's time or origin in full. */
static inline const struct moment *moment_of(const struct columns *columns,
                                             const struct entry_row *entry, enum role role) {
    return &columns[entry->table].bound.of[role]->times[entry->row];
}

/* ---- order.c ---- */

/* Under --order file, numbers the rounds as they come: neighbours with one time share a number. */
bregman_status bregman_count_times(bregman_model *model, struct binding *bound,
                                   bregman_error *error);

bregman_status bregman_order_entries(bregman_model *model, bregman_combination *combination,
                                     const struct columns *columns, struct entries *entries,
                                     bregman_error *error);
/* In origins.c. Refuses sorted entries without origins, if they forecast outcomes again and again.
 */
bregman_status bregman_check_overlaps(bregman_model *model, bregman_combination *combination,
                                      const struct columns *columns, const struct entries *entries,
                                      bregman_error *error);
/* With --long, where the rows that make up one row of forecasts end; else first + 1. */
size_t bregman_end_of_row(const struct combine *combine, const struct entries *entries,
                          size_t first);

/* ---- join.c ---- */

/* For entries that are in order. */
bregman_status bregman_join_tables(bregman_model *model, bregman_combination *combination,
                                   const struct columns *columns, struct entries *entries,
                                   bregman_error *error);

/* ---- feed.c ---- */

/* bregman_combine, for tables that are not a hub's. */
bregman_status bregman_combine_tables(bregman_model *model, bregman_combination *combination,
                                      bregman_error *error);

/* ---- chart.c ---- */

/* Whether the chart series may need the coming row's weights. */
bool bregman_combine_wants_weights(const bregman_model *model);
/* Call this when a row has been taken, with the run's rounds before it. `weights` may be NULL. */
void bregman_combine_follow(bregman_model *model, size_t rounds_before, const double *weights);
/* Call this when a row that has an interval is published. */
void bregman_combine_follow_interval(bregman_model *model, const struct pending_row *pending);

/* ---- The entries of bregman_combine_job that other files hold ---- */

guesser bregman_combine_guess;
feeder bregman_combine_feed;
bregman_status bregman_combine_trace_open_round(bregman_model *model, bregman_table *trace,
                                                bregman_error *error);
certifier bregman_combine_certify;
summariser bregman_combine_summarise;
finisher bregman_combine_finish_summary;
charter bregman_combine_chart;

#endif
