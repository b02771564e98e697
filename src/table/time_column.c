/* Which column is the time. */
#include "table/timeline.h"

#include "base/error.h"
#include "table/tables.h"

#include <math.h>

enum { ROWS_TO_JUDGE = 1000, FEW_ROWS = 8, MANY_ROWS = 20 };

const char *const bregman_time_names[] = {"date",     "time",  "timestamp", "ds", "target_end_date",
                                          "datetime", "dates", NULL};
const char *const bregman_leading_time_names[] = {"* date", "*_date", "*.date", "* time",
                                                  "*_time", "*.time", NULL};

const char *const bregman_period_names[] = {"year", "month",  "week",  "day",
                                            "hour", "period", "round", NULL};

size_t bregman_time_role(const struct schema *schema) {
    for (size_t role = 0; role < schema->role_count; role++)
        if (schema->roles[role].takes_dates || schema->roles[role].usual == bregman_time_names)
            return role;
    return UNUSED_COLUMN;
}

static size_t clock_role(const struct schema *schema) {
    for (size_t role = 0; role < schema->role_count; role++)
        if (schema->roles[role].takes_clock)
            return role;
    return UNUSED_COLUMN;
}

bool bregman_is_unclaimed(const struct schema *schema, const struct bound_column *column) {
    if (column->role == schema->rest)
        return !bregman_patterns_name(&schema->named[schema->rest], column->folded) &&
               !(schema->known &&
                 bregman_names_find(schema->known, column->folded) != BREGMAN_NOWHERE);
    return column->role == UNUSED_COLUMN ||
           (column->role < MOST_ROLES && schema->roles[column->role].takes_row_labels);
}

/* ---- The date ---- */

static bool is_steady(struct trend trend, size_t rows) {
    return trend.rises + 1 == rows || trend.falls + 1 == rows;
}

static bool is_packed_date(enum number_form form) {
    return form == YEARS_FIRST || form == YEARS_LAST;
}

/* A price may look like a year or a serial date, but does not move one way for long. A table that
 * follows another may be short, and then it is enough that the column was no data before. */
static bool numbers_are_dates(const struct bound_column *column, size_t rows, bool follows) {
    const enum number_form form = bregman_form_of(column, rows);
    if (form == PLAIN_NUMBERS ||
        (form == YEARS && bregman_is_among(bregman_period_names, column->folded)))
        return false;
    if (is_packed_date(form))
        return true;
    return (follows || rows >= FEW_ROWS ||
            bregman_is_among(bregman_leading_time_names, column->folded)) &&
           !is_row_label(column->folded, column->index) &&
           is_steady(bregman_trend_of(column, rows), rows);
}

/* Steps that count from 0 or 1, or years with their parts, as in 2021.25. */
static bool numbers_count_steps(const struct bound_column *column, size_t rows, bool follows) {
    if (!column->numbers || rows < (follows ? 1 : MANY_ROWS))
        return false;
    const double start = column->numbers[0];
    bool counts = start == floor(start) && (follows || start == 0 || start == 1);
    for (size_t row = 1; counts && row < rows; row++)
        counts = column->numbers[row] == start + (double)row;
    return counts || (bregman_creeps_through_years(column, rows) &&
                      (follows || start != column->numbers[rows - 1]));
}

/* Small numbers that go to and fro, and count nothing, are data even if they are named `time`. */
static bool belies_its_name(const struct bound_column *column, size_t rows) {
    bool counts = true, is_negative = false;
    for (size_t row = 0; column->numbers && row < rows; row++) {
        const double number = column->numbers[row];
        if (fabs(number) >= 1000)
            return false;
        counts = counts && !(number > floor(number));
        is_negative = is_negative || number < 0;
    }
    if (counts && !is_negative)
        return false;
    const struct trend trend = bregman_trend_of(column, rows);
    return (trend.rises > 0 && trend.falls > 0) || (is_negative && rows < 3);
}

/* Years that rise need no sorting, and stay labels, since the next table may repeat the last. */
static bool counts_time(const struct schema *schema, const struct binding *binding,
                        const struct bound_column *column) {
    const size_t rows = binding->rows;
    if (!column->numbers || column->role == schema->rest || rows < 2 ||
        !(is_row_label(column->folded, column->index) ||
          bregman_is_among(bregman_period_names, column->folded)))
        return false;
    for (const struct bound_column *other = binding->columns;
         other < binding->columns + binding->width; other++)
        if (other != column && other->role != schema->rest && other->role != IGNORED_COLUMN &&
            bregman_is_among(bregman_period_names, other->folded))
            return false;
    const struct trend trend = bregman_trend_of(column, rows);
    if (schema->order == ORDER_OF_TIME)
        return is_steady(trend, rows);
    return schema->order == ORDER_UNSTATED && strcmp(column->folded, "year") == 0 &&
           trend.falls + 1 == rows;
}

enum claim {
    NO_CLAIM,
    BY_COUNTING,
    BY_DRIFT,
    BY_NUMBERS,
    BY_LEADING_NUMBERS,
    BY_DATES,
    BY_LABELLING_DATES,
    BY_NAME
};

static enum claim claim_of(const struct schema *schema, const struct binding *binding, size_t time,
                           const struct bound_column *column, bool is_first) {
    const size_t rows = binding->rows, some = rows < ROWS_TO_JUDGE ? rows : ROWS_TO_JUDGE;
    if (column->role == time)
        return bregman_is_among(bregman_time_names, column->folded) ? BY_NAME : BY_DATES;
    const bool is_packed = is_packed_date(bregman_form_of(column, some > 0)) &&
                           is_packed_date(bregman_form_of(column, some));
    if (!(is_first || is_packed || holds_text(column) || column->role != schema->rest) ||
        !bregman_is_unclaimed(schema, column))
        return NO_CLAIM;
    if (column->content == HOLDS_DATES)
        return is_row_label(column->folded, column->index) ? BY_LABELLING_DATES : BY_DATES;
    const bool follows = schema->known && schema->known->count > 0;
    const bool sorts = schema->roles[time].type == BREGMAN_USE_TIME;
    if (is_first && numbers_are_dates(column, some, follows))
        return BY_LEADING_NUMBERS;
    if (is_packed)
        return BY_NUMBERS;
    if (is_first && sorts && binding->has_names && column->role == schema->rest &&
        numbers_count_steps(column, some, follows))
        return BY_COUNTING;
    /* Dates that cannot be read are refused as the time, rather than left out as text. */
    if (sorts && bregman_hides_order(column, some, is_first))
        return BY_DRIFT;
    return counts_time(schema, binding, column) ? BY_DRIFT : NO_CLAIM;
}

static void find_date(const struct schema *schema, struct binding *binding, size_t time,
                      const struct bound_column *clock) {
    struct bound_column *const end = binding->columns + binding->width, *first = binding->columns;
    while (first + 1 < end && is_row_label(first->folded, first->index))
        first++;
    enum claim best = NO_CLAIM;
    for (struct bound_column *column = binding->columns; column < end; column++) {
        const enum claim claim =
            column == clock ? NO_CLAIM : claim_of(schema, binding, time, column, column <= first);
        best = claim > best ? claim : best;
    }
    for (struct bound_column *column = binding->columns; best && column < end; column++) {
        if (column == clock)
            continue;
        const enum claim claim = claim_of(schema, binding, time, column, column <= first);
        if (claim == best)
            column->role = time;
        else if (claim == BY_DATES)
            leave_out(column, FOR_HOLDING_DATES);
    }
}

/* ---- The time of day ---- */

static bool holds_clocks(const struct bound_column *column, size_t rows) {
    for (size_t row = 0; column->content == HOLDS_TEXT && row < rows && row < FEW_ROWS; row++)
        if (column->text[row] && !bregman_read_clock(column->text[row], &(struct moment){0}))
            return false;
    return column->content == HOLDS_TEXT && column->first < FEW_ROWS;
}

const struct bound_column *bregman_sole_clock(const struct binding *binding) {
    const struct bound_column *clock = NULL;
    size_t count = 0;
    for (const struct bound_column *column = binding->columns;
         column < binding->columns + binding->width; column++) {
        if (column->role == IGNORED_COLUMN || !holds_clocks(column, binding->rows))
            continue;
        if (bregman_is_among(bregman_time_names, column->folded))
            return column;
        clock = column;
        count++;
    }
    return count == 1 ? clock : NULL;
}

static bool has_plain_date(const struct binding *binding, size_t time) {
    struct moment moment;
    for (const struct bound_column *column = binding->columns;
         column < binding->columns + binding->width; column++)
        if (column->role == time && column->content == HOLDS_DATES &&
            bregman_read_time(column->text[column->first], &moment) && moment.days == 1)
            return true;
    return false;
}

void bregman_find_time(const struct schema *schema, struct binding *binding) {
    const size_t time = bregman_time_role(schema), of_day = clock_role(schema);
    if (time == UNUSED_COLUMN || !schema->roles[time].takes_dates || schema->is_set[time])
        return;
    const bool is_first_table = !schema->known || schema->known->count == 0;
    /* Where no option names the time, nothing else could keep a ticker DS beside the dates. */
    const bool judges_names = schema->roles[time].type != BREGMAN_USE_TIME ||
                              (!schema->roles[time].option.name && has_plain_date(binding, time));
    for (size_t i = 0; i < binding->width; i++)
        if (binding->columns[i].role == time && judges_names && is_first_table &&
            belies_its_name(&binding->columns[i], binding->rows))
            binding->columns[i].role = schema->rest;
    const struct bound_column *clock = bregman_sole_clock(binding);
    find_date(schema, binding, time, clock);
    if (clock && of_day != UNUSED_COLUMN && !schema->is_set[of_day] &&
        (clock->role == time || bregman_is_unclaimed(schema, clock)) &&
        has_plain_date(binding, time))
        binding->columns[clock->index].role = of_day;
}

bregman_status bregman_join_clock(const struct schema *schema, struct binding *binding,
                                  struct arena *arena, bregman_error *error) {
    const size_t time = bregman_time_role(schema), of_day = clock_role(schema);
    if (of_day == UNUSED_COLUMN || !binding->of[of_day] || !binding->of[time] ||
        !binding->of[time]->times)
        return BREGMAN_OK;
    const struct bound_column *clock = binding->of[of_day];
    struct bound_column *date = &binding->columns[binding->of[time]->index];
    struct moment *times = bregman_allocate(arena, binding->rows, sizeof *times);
    if (!times)
        return OUT_OF_MEMORY(error);
    for (size_t row = 0; row < binding->rows; row++) {
        times[row] = date->times[row];
        if (times[row].days != 1)
            return at_cell(error, row, date->index,
                           FAIL(error, BREGMAN_BAD_DATA,
                                "'%.80s' holds the time of day, so this must be a date alone, as "
                                "2024-03-09 is",
                                clock->name));
        if (!clock->text || !clock->text[row] || !bregman_read_clock(clock->text[row], &times[row]))
            return at_cell(error, row, clock->index,
                           FAIL(error, BREGMAN_BAD_DATA,
                                "every row needs a time of day, such as 14:05: correct it, or "
                                "leave the column out with --ignore"));
    }
    date->times = times;
    return BREGMAN_OK;
}
