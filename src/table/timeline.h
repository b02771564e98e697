/* Which column is the time, and in what order the rows are played. Every job asks here.
 *
 * A job that reads its rows whole sorts them, if their times leave no doubt. One that streams plays
 * them as they stand, unless they run backwards. Either asks otherwise, and --order answers. */
#ifndef BREGMAN_TABLE_TIMELINE_H
#define BREGMAN_TABLE_TIMELINE_H

#include "table/schema.h"

#define ORDER_OPTION                                                                               \
    OPTION("order", "file | time", NULL,                                                           \
           "play the rows as they stand, or sort them by time (default: ask, if it is in doubt)",  \
           CHOICE, REPLACEABLE)

/* ---- time_column.c ---- */

/* Of columns whose numbers may count time, but are not taken for it. */
extern const char *const bregman_period_names[];

/* The role that takes dates or the time's names, or UNUSED_COLUMN. */
size_t bregman_time_role(const struct schema *schema);
/* The last step of bregman_find_roles: gives the time, and the time of day, by the cells. Columns
 * with an equal claim all get the role, for the job to refuse or to pass over. */
void bregman_find_time(const struct schema *schema, struct binding *binding);
/* The table's only column of times of day that is not ignored, or NULL. */
const struct bound_column *bregman_sole_clock(const struct binding *binding);
/* The last step of bregman_bind_roles: adds each row's time of day to its date. */
bregman_status bregman_join_clock(const struct schema *schema, struct binding *binding,
                                  struct arena *arena, bregman_error *error);
/* Whether a column is free to become a time or an origin: no option or earlier table claims it. */
bool bregman_is_unclaimed(const struct schema *schema, const struct bound_column *column);

/* ---- time_cells.c ---- */

/* Of the pairs of neighbouring cells that differ. */
struct trend {
    size_t rises, falls, unclear;
};

/* Text that is no ISO 8601 is compared by the numbers in it, where they leave no doubt. */
struct trend bregman_trend_of(const struct bound_column *column, size_t rows);

/* Months and hours start again from time to time, so a few rises prove nothing. */
static inline bool mostly_falls(struct trend trend) {
    return trend.falls > 3 * trend.rises + 1;
}

enum number_form {
    PLAIN_NUMBERS,
    YEARS,
    YEARS_FIRST,  /* 20240313 */
    YEARS_LAST,   /* 13032024 or 03132024 */
    MONTHS,       /* 202403 */
    SERIAL_DATES, /* a spreadsheet's 45364 */
    UNIX_TIMES    /* since 1980, in seconds or their thousandths, millionths or billionths */
};

/* What every number of the column could be. */
enum number_form bregman_form_of(const struct bound_column *column, size_t rows);
/* Whether its numbers are years, or begin with them as 2021.10 does, and go one way year by year.
 */
bool bregman_creeps_through_years(const struct bound_column *column, size_t rows);
/* Whether it holds text such as "12. März 2024" or "Juni" that does not plainly rise. */
bool bregman_hides_order(const struct bound_column *column, size_t rows, bool is_first);

/* ---- time_order.c ---- */

struct timed_row {
    double second;
    size_t series; /* numbered from 0 */
    size_t index;  /* the caller's own */
};

/* Refuses to sort rows whose times may have been misread or mistyped. `rows` are in the order of
 * the input, and `column` is the first table's, of `column_rows` rows. *culprit is an `index`. */
bregman_status bregman_check_order(const struct schema *schema, const struct bound_column *column,
                                   size_t column_rows, const struct timed_row *rows, size_t count,
                                   size_t *culprit, struct arena *arena, bregman_error *error);

/* For rows that the job cannot sort: refuses them if they run backwards, or if --order asks it to.
 */
bregman_status bregman_check_direction(const struct schema *schema, const struct binding *binding,
                                       bregman_error *error);

/* For a job that streams. *order lists the rows in order of time, or is NULL to leave them. */
bregman_status bregman_order_stream(const struct schema *schema, const bregman_table *table,
                                    size_t **order, struct arena *arena, bregman_error *error);

#endif
