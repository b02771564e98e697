/* The hubverse's layout. Its tables have a row for each model, task and quantile level, and come
 * in thousands of files. They are gathered into one table with a column for each model, which is
 * then played as any other, and its forecasts go back into the hub's columns. */
#ifndef BREGMAN_MODELS_COMBINE_HUB_H
#define BREGMAN_MODELS_COMBINE_HUB_H

#include "base/dictionary.h"
#include "models/model.h"
#include "table/tables.h"

#include <bregman/experts.h>

#define HUB_ORIGINS "reference_date", "origin_date", "forecast_date", "nowcast_date"
#define HUB_TIMES "target_end_date", "target_date", "date", "time", "time_idx"
#define HUB_OUTCOMES "observation", "oracle_value", "observed", "actual", "outcome", "y"

/* A task id is a column that says what is forecast. The first three have places of their own. */
enum { TASK_ORIGIN, TASK_TIME, TASK_HORIZON, FIRST_OTHER_TASK_ID, MOST_TASK_IDS = 16 };

struct task {
    const char *cells[MOST_TASK_IDS]; /* NULL if missing; equal text has one address */
};

struct task_level {
    size_t task;
    double level; /* 0 unless the forecasts are quantiles */
};

struct hub_column { /* by place in `rows`; on the heap, as it grows with each file */
    double *values;
    size_t count, room;
};

struct submissions { /* all zeros at first */
    struct arena arena;
    const char *names[MOST_TASK_IDS];   /* folded; NULL for a task id that no table has had */
    size_t order[MOST_TASK_IDS], width; /* their places, in the order that they came */
    struct dictionary cells, task_keys, rows, models; /* the keys of `rows` are task_levels */
    struct task *tasks;
    struct hub_column *forecasts, outcomes; /* the latter, if the tables hold them too */
    const char *outcome_name;
    size_t task_room, model_room;
};

struct hub {
    bool is_expected; /* a header has shown one, though --output-type is still to be settled */
    struct submissions gathered;
    struct dictionary reasons; /* why rows were left out in this run, */
    size_t *left_out, room;    /* and how many */
    size_t superseded;         /* rows of target data, by a later `as_of` */
    const char *matched;       /* the target that outcomes without one were taken for */
};

/* ---- hub_columns.c ---- */

bool bregman_is_hub_table(const bregman_model *model, const bregman_table *table);
bool bregman_hub_column_use(const bregman_model *model, const char *folded, bregman_use *use);
/* The column with the first of these names that any has, or NULL. */
const bregman_column *bregman_hub_column(const bregman_table *table, const struct names *header,
                                         const char *const *names);
/* The same, but first by the name that the role's option has. */
const bregman_column *bregman_hub_role(const bregman_model *model, size_t role,
                                       const bregman_table *table, const struct names *header,
                                       const char *const *usual);
bregman_status bregman_hub_header(bregman_model *model, const bregman_table *table,
                                  struct names *header, bregman_error *error);
/* A cell of the column `folded` as text, or NULL if it is missing. */
const char *bregman_hub_cell(const bregman_column *column, const char *folded, size_t row,
                             char digits[WRITTEN_NUMBER_SIZE]);
/* Whether a task id only restates the dates, and so tells no series apart. */
bool bregman_restates_dates(const char *folded);
bregman_status bregman_hub_date(const char *text, struct moment *moment, bregman_error *error);
bregman_status bregman_hub_numbers(const bregman_table *table, const bregman_column *column,
                                   bregman_error *error);
/* Tells the census of a column that is not played: its role, or else why it is left out. */
bregman_status bregman_account_for(bregman_model *model, const char *folded, const char *role,
                                   const char *reason, bregman_error *error);

/* ---- hub_submissions.c ---- */

const char *bregman_output_type(const bregman_model *model);
/* `model_id` may be NULL if the table has that column. A failure drops all that was gathered. */
bregman_status bregman_gather(bregman_model *model, const bregman_table *table,
                              const char *model_id, bregman_error *error);
void bregman_drop_submissions(struct submissions *gathered);
void bregman_add_left_out_rows(const bregman_model *model, struct branch *summary);

/* ---- hub_outcomes.c ---- */

struct target_data {
    const bregman_table *given;
    struct names header;
    const bregman_column *time, *outcome;

    bregman_table table; /* the latest version of each outcome, under the settled names */
    size_t *rows;        /* of each of those in `given` */
    bool is_unassigned;  /* their target is unknown, so they must not serve a later call */
};

bregman_status bregman_open_target_data(bregman_model *model, const bregman_table *given,
                                        struct target_data *data, bregman_error *error);
/* Once the roles are settled. `forecasts` is the gathered table, which may have no columns. */
bregman_status bregman_choose_outcomes(bregman_model *model, struct target_data *data,
                                       const bregman_table *forecasts, bregman_error *error);

/* ---- hub_targets.c ---- */

/* Fills in `cells`, the series' column `place` of the outcomes, whose first two are their times and
 * values. Returns what they were taken for: "" if that does not matter, and NULL if it is in doubt
 * or memory has run out. */
const char *bregman_match_targets(bregman_model *model, const bregman_table *forecasts,
                                  const bregman_table *outcomes, size_t place, const char **cells);

/* ---- hub.c ---- */

/* Plays what has been gathered, with the combination's own tables. */
bregman_status bregman_combine_hub(bregman_model *model, bregman_combination *combination,
                                   bregman_error *error);

#endif
