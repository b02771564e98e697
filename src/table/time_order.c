/* In what order the rows are played. */
#include "table/timeline.h"

#include "base/error.h"
#include "base/text.h"
#include "table/clock.h"
#include "table/tables.h"

#include <math.h>
#include <stdlib.h>

enum { ROWS_TO_JUDGE = 1000, STEPS_TO_A_SLIP = 20 };
static const double DAY = 86400, YEAR = 365.25 * 86400;

#define CHOOSE_ORDER "--order file to play the rows as they stand, or --order time to sort them"

/* The different times of one series, in the order of the input. */
struct series {
    struct timed_row *rows;
    size_t count;
    bool has_ties;
    double direction; /* that of most steps: 1 or −1 */
    size_t breaks;    /* the steps against it */
};

static double step_to(const struct series *series, size_t i) {
    return series->direction * (series->rows[i].second - series->rows[i - 1].second);
}

static struct series survey(struct timed_row *rows, size_t count) {
    size_t kept = 1, falls = 0;
    for (size_t i = 1; i < count; i++) {
        falls += rows[i].second < rows[kept - 1].second;
        if (rows[i].second != rows[kept - 1].second)
            rows[kept++] = rows[i];
    }
    const size_t rises = kept - 1 - falls;
    return (struct series){rows, kept, kept<count, falls> rises ? -1 : 1,
                           falls > rises ? rises : falls};
}

/* ---- Dates: any order will do, but one wrong year must not move its row ---- */

/* Whether the rows from `first` up to `end` would be in their places in another year. Years differ
 * in length, so each end has some slack; but sparse dates must find a gap to fill. */
static bool is_slip(const struct series *series, size_t first, size_t end) {
    const struct timed_row *rows = series->rows;
    const double sign = series->direction, start = sign * rows[first].second,
                 stop = sign * rows[end - 1].second;
    const double reach = first == 0             ? step_to(series, end + 1)
                         : end == series->count ? step_to(series, first - 1)
                                                : 0;
    const double room = (double)(end - first + 1) * reach + 4 * DAY;
    const double before =
        first > 0 ? sign * rows[first - 1].second : sign * rows[end].second - room;
    const double after = end < series->count ? sign * rows[end].second : before + room;
    const double shift = YEAR * round((before + after - start - stop) / (2 * YEAR));
    const double slack = series->has_ties || after - before <= 8 * DAY ? 1.5 * DAY : -1.5 * DAY;
    return shift != 0 && before <= after && start <= stop && start + shift >= before - slack &&
           stop + shift <= after + slack;
}

static size_t find_slip(const struct series *series) {
    const size_t count = series->count;
    if (series->breaks == 0 || series->breaks > 1 + count / STEPS_TO_A_SLIP)
        return BREGMAN_NOWHERE;
    for (size_t i = 1; i < count; i++)
        for (size_t run = 1;
             step_to(series, i) < 0 && run <= MOST_OUTLYING_ROUNDS && 4 * run <= count; run++) {
            if (run <= i && i + 1 < count + (run < i) && is_slip(series, i - run, i))
                return i - run;
            if (i + run <= count && (i > 1 || i + run < count) && is_slip(series, i, i + run))
                return i;
        }
    return BREGMAN_NOWHERE;
}

/* 20240313, near enough to compare years by. */
static double seconds_in_digits(double date) {
    return floor(date / 1e4) * YEAR + floor(fmod(date, 1e4) / 100) * YEAR / 12 +
           fmod(date, 100) * DAY;
}

/* ---- Readings that may be wrong: only a series that is in order bears them out ---- */

enum reading { SURE_DATES, SHORT_YEARS, NUMBERS, NUMBERS_WITH_YEARS_LAST };

/* 13032024 may fall while time goes on, and so may 2021.9 to 2021.10. A short year that wraps
 * round is a step of nearly a century. */
static size_t find_doubt(const struct series *series, enum reading reading) {
    for (size_t i = 1; i < series->count; i++)
        if (step_to(series, i) < 0 || (reading == SHORT_YEARS && step_to(series, i) > 50 * YEAR))
            return i;
    const double first = series->rows->second;
    const bool may_mislead = reading == NUMBERS_WITH_YEARS_LAST ||
                             (reading == NUMBERS && series->count == 2 && first != floor(first));
    return may_mislead && series->direction < 0 ? 1 : BREGMAN_NOWHERE;
}

static bregman_status judge_series(const struct series *series, enum reading reading,
                                   size_t *culprit, bregman_error *error) {
    const size_t place = reading == SURE_DATES ? find_slip(series) : find_doubt(series, reading);
    if (place == BREGMAN_NOWHERE)
        return BREGMAN_OK;
    *culprit = series->rows[place].index;
    return FAIL(error, BREGMAN_BAD_DATA, "%s, or use " CHOOSE_ORDER,
                reading == SURE_DATES
                    ? "this date is out of order, and would fit in another year: correct its year"
                : reading == SHORT_YEARS
                    ? "this date is out of order, and two digits may not be the year that they "
                      "seem: write the years in full"
                    : "this time is out of order, and such numbers may be dates: give their form "
                      "with --date-format");
}

/* A counting sort, so that each series keeps its order. ends[s] is where series s ends. */
static struct timed_row *group_series(const struct timed_row *rows, size_t count, size_t **ends,
                                      size_t *series, struct arena *arena) {
    for (size_t i = 0; i < count; i++)
        *series = rows[i].series >= *series ? rows[i].series + 1 : *series;
    struct timed_row *grouped = bregman_allocate(arena, count, sizeof *grouped);
    size_t *next = *ends = bregman_allocate(arena, *series + 1, sizeof *next);
    if (!grouped || !next)
        return NULL;
    for (size_t i = 0; i < count; i++)
        next[rows[i].series + 1]++;
    for (size_t s = 1; s < *series; s++)
        next[s] += next[s - 1];
    for (size_t i = 0; i < count; i++)
        grouped[next[rows[i].series]++] = rows[i];
    return grouped;
}

bregman_status bregman_check_order(const struct schema *schema, const struct bound_column *column,
                                   size_t column_rows, const struct timed_row *rows, size_t count,
                                   size_t *culprit, struct arena *arena, bregman_error *error) {
    if (schema->order != ORDER_UNSTATED || count < 2)
        return BREGMAN_OK;
    const enum number_form form = bregman_form_of(column, column_rows);
    const enum reading reading = column->text ? (schema->has_short_years ? SHORT_YEARS : SURE_DATES)
                                 : form == YEARS_FIRST ? SURE_DATES
                                 : form == YEARS_LAST  ? NUMBERS_WITH_YEARS_LAST
                                                       : NUMBERS;
    size_t *ends = NULL, series_count = 0;
    struct timed_row *grouped = group_series(rows, count, &ends, &series_count, arena);
    if (!grouped)
        return OUT_OF_MEMORY(error);
    for (size_t i = 0; form == YEARS_FIRST && i < count; i++)
        grouped[i].second = seconds_in_digits(grouped[i].second);
    for (size_t s = 0, start = 0; s < series_count; start = ends[s++]) {
        if (ends[s] == start)
            continue;
        const struct series series = survey(grouped + start, ends[s] - start);
        TRY(judge_series(&series, reading, culprit, error));
    }
    return BREGMAN_OK;
}

/* ---- Rows that are played as they stand ---- */

/* A year never starts again, so one fall is enough. Row labels may be mere numbers of rows. */
static bool runs_backwards(const struct schema *schema, const struct bound_column *column,
                           size_t rows) {
    /* Where text is context, a column in the middle is too seldom a time to ask about. */
    const bool sorts = schema->roles[bregman_time_role(schema)].type == BREGMAN_USE_TIME;
    const bool is_open = column->role == schema->rest || bregman_is_unclaimed(schema, column);
    if (holds_text(column)) {
        if (!is_open || !(sorts || column->index == 0 || column->content == HOLDS_DATES))
            return false;
        const struct trend trend = bregman_trend_of(column, rows);
        return mostly_falls(trend) &&
               20 * trend.falls > trend.unclear; /* free text may, by chance */
    }
    if (column->role == schema->rest ||
        !(is_row_label(column->folded, column->index) ||
          bregman_is_among(bregman_period_names, column->folded)) ||
        !bregman_is_unclaimed(schema, column))
        return false;
    const struct trend trend = bregman_trend_of(column, rows);
    if (is_row_label(column->folded, column->index))
        return (bregman_form_of(column, rows) != PLAIN_NUMBERS ||
                bregman_creeps_through_years(column, rows)) &&
               trend.falls > 3 * trend.rises;
    return strcmp(column->folded, "year") == 0 ? trend.falls > 0 : mostly_falls(trend);
}

static bregman_status refuse_to_sort(bregman_error *error) {
    return FAIL(error, BREGMAN_BAD_DATA,
                "--order time needs one column of times: name it date, or sort the rows yourself");
}

static const struct bound_column *find_time(const struct schema *schema,
                                            const struct binding *binding) {
    const size_t time = bregman_time_role(schema);
    const struct bound_column *clock = bregman_sole_clock(binding);
    for (size_t i = 0; i < binding->width; i++)
        if (binding->columns[i].role == time && &binding->columns[i] != clock)
            return &binding->columns[i];
    return NULL;
}

bregman_status bregman_check_direction(const struct schema *schema, const struct binding *binding,
                                       bregman_error *error) {
    if (binding->rows < 2 || schema->order == ORDER_OF_FILE)
        return BREGMAN_OK;
    if (schema->order == ORDER_OF_TIME)
        return refuse_to_sort(error);
    const struct bound_column *time = find_time(schema, binding);
    const size_t rows = binding->rows < ROWS_TO_JUDGE ? binding->rows : ROWS_TO_JUDGE;
    for (size_t i = 0; i < binding->width; i++)
        if (time ? i == time->index && mostly_falls(bregman_trend_of(time, rows))
                 : runs_backwards(schema, &binding->columns[i], rows))
            return at_cell(error, BREGMAN_NOWHERE, i,
                           FAIL(error, BREGMAN_BAD_DATA,
                                "by this column, the rows go back in time: use " CHOOSE_ORDER));
    return BREGMAN_OK;
}

/* ---- A stream that is to be sorted ---- */

struct sortable {
    struct moment time;
    size_t row;
};

static int by_time(const void *left, const void *right) {
    const struct sortable *a = left, *b = right;
    const int order = compare_moments(&a->time, &b->time);
    return order != 0 ? order : (a->row > b->row) - (a->row < b->row);
}

/* A log's times come as text, even if they are numbers. */
static bool read_any_time(const struct bound_column *column, const struct bound_column *clock,
                          size_t row, struct moment *time) {
    const char *text = column->text ? column->text[row] : NULL;
    *time = (struct moment){.second = column->numbers ? column->numbers[row] : NAN};
    if (!text)
        return !isnan(time->second);
    if (bregman_read_time(text, time))
        return !clock || time->days != 1 ||
               (clock->text[row] && bregman_read_clock(clock->text[row], time));
    return bregman_read_number(&text, &time->second) && !*text;
}

static bregman_status sort_stream(const struct binding *binding, const struct bound_column *column,
                                  size_t **order, struct arena *arena, bregman_error *error) {
    const struct bound_column *clock = bregman_sole_clock(binding);
    struct sortable *rows = bregman_allocate(arena, binding->rows, sizeof *rows);
    if (!rows || !(*order = bregman_allocate(arena, binding->rows, sizeof **order)))
        return OUT_OF_MEMORY(error);
    for (size_t row = 0; row < binding->rows; row++) {
        rows[row].row = row;
        if (!read_any_time(column, clock, row, &rows[row].time))
            return at_cell(error, row, column->index,
                           FAIL(error, BREGMAN_BAD_DATA,
                                "--order time needs each row's time, as in 2024-03-09 14:05"));
    }
    qsort(rows, binding->rows, sizeof *rows, by_time);
    for (size_t i = 0; i < binding->rows; i++)
        (*order)[i] = rows[i].row;
    return BREGMAN_OK;
}

bregman_status bregman_order_stream(const struct schema *schema, const bregman_table *table,
                                    size_t **order, struct arena *arena, bregman_error *error) {
    struct binding binding;
    *order = NULL;
    const bool is_all_data = schema->known && schema->known->count == table->width;
    if (table->rows < 2 || schema->order == ORDER_OF_FILE ||
        (is_all_data && schema->order == ORDER_UNSTATED))
        return BREGMAN_OK;
    TRY(bregman_find_roles(schema, table, &binding, arena, error));
    if (schema->order == ORDER_UNSTATED)
        return bregman_check_direction(schema, &binding, error);
    const struct bound_column *time = find_time(schema, &binding);
    return time ? sort_stream(&binding, time, order, arena, error) : refuse_to_sort(error);
}
