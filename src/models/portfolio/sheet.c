/* What a table means to `portfolio`: a column for each asset, and perhaps one of times. */
#include "base/error.h"
#include "base/text.h"
#include "models/portfolio/portfolio.h"
#include "table/census.h"
#include "table/timeline.h"

#include <stdlib.h>

enum { ROWS_TO_JUDGE = 1000, FEW_ROWS = 8 };

enum { ROLE_TIME, ROLE_CLOCK, ROLE_LABELS, ROLE_ASSETS };

const struct column_role bregman_portfolio_roles[MOST_ROLES] = {
    [ROLE_TIME] = {.type = BREGMAN_USE_TIME,
                   .usual = bregman_time_names,
                   .leading = bregman_leading_time_names,
                   .noun = "time",
                   .takes_dates = true},
    [ROLE_CLOCK] = {.type = BREGMAN_USE_TEXT, .noun = "time-of-day", .takes_clock = true},
    [ROLE_LABELS] = {.type = BREGMAN_USE_LABEL,
                     .leading =
                         NAMES("year", "month", "week", "day", "period", "round", "id", "index"),
                     .reason = FOR_LABELLING_ROWS,
                     .labels_rows = true,
                     .takes_row_labels = true},
    [ROLE_ASSETS] = {.type = BREGMAN_USE_ANY, .noun = "asset", .takes_the_rest = true},
};

static bregman_status refuse_column(const struct bound_column *column, const char *message,
                                    bregman_error *error) {
    return at_cell(error, holds_text(column) ? column->first : BREGMAN_NOWHERE, column->index,
                   FAIL(error, BREGMAN_BAD_DATA, "%s", message));
}

/* Refuses a second time, and leaves out the text among the assets. */
static bregman_status amend_roles(bregman_model *model, struct binding *bound,
                                  bregman_error *error) {
    struct portfolio *portfolio = model->state;
    size_t times = 0;
    for (struct bound_column *column = bound->columns; column < bound->columns + bound->width;
         column++) {
        const bool is_known =
            bregman_names_find(&portfolio->assets, column->folded) != BREGMAN_NOWHERE;
        if (column->role == ROLE_TIME && times++ > 0)
            return refuse_column(
                column, "this column holds times, as another does: leave it out with --ignore",
                error);
        if (column->role != ROLE_ASSETS || !holds_text(column))
            continue;
        if (is_known || !column->name[0])
            return refuse_column(
                column, "this column holds text, not prices: leave it out with --ignore", error);
        leave_out(column, FOR_HOLDING_TEXT);
    }
    return times == 0 ? bregman_check_direction(&model->schema, bound, error) : BREGMAN_OK;
}

/* A download of one asset's quotes has several columns of numbers too. OPEN and LOW are also the
 * names of real assets. */
static bregman_status check_prices(const struct sheet *sheet, bregman_error *error) {
    for (size_t i = 0; sheet->count > 1 && i < sheet->count; i++)
        if (bregman_is_among(NAMES("volume", "close"), sheet->assets[i]->folded))
            return refuse_column(sheet->assets[i],
                                 "columns such as Open, Close and Volume describe one asset: give "
                                 "each asset one column of prices, under its own name",
                                 error);
    for (size_t row = 0; row < sheet->rows; row++)
        for (size_t i = 0; i < sheet->count; i++)
            TRY(at_cell(error, row, sheet->assets[i]->index,
                        bregman_check_price(cell(sheet, row, i), error)));
    return BREGMAN_OK;
}

/* Relatives scatter about 1 with no memory; prices wander, even those that are scaled to start
 * at 1. */
static bool looks_like_relatives(const struct sheet *sheet) {
    const size_t rows = sheet->rows < ROWS_TO_JUDGE ? sheet->rows : ROWS_TO_JUDGE;
    double jumps = 0, distances = 0, cells = 0, near = 0;
    bool starts_at_one = true;
    for (size_t i = 0; i < sheet->count; i++)
        for (size_t row = 0; row < rows; row++) {
            const double value = cell(sheet, row, i),
                         jump = row > 0 ? fabs(value - cell(sheet, row - 1, i)) : NAN;
            starts_at_one = starts_at_one && (row > 0 || value == 1 || isnan(value));
            cells += !isnan(value);
            near += value > 0.5 && value < 1.5;

            jumps += isnan(jump) ? 0 : jump;
            distances += isnan(jump) ? 0 : fabs(value - 1);
        }
    if (cells == 0 || near < 0.9 * cells)
        return false;
    return rows < FEW_ROWS ? !starts_at_one : jumps > 0.8 * distances;
}

/* Returns that happen to have no negative one. They are as small as their own jumps. */
static bool looks_like_returns(const struct sheet *sheet) {
    const size_t rows = sheet->rows < ROWS_TO_JUDGE ? sheet->rows : ROWS_TO_JUDGE;
    double jumps = 0, sizes = 0;
    for (size_t i = 0; i < sheet->count; i++)
        for (size_t row = 1; row < rows; row++) {
            const double value = cell(sheet, row, i), before = cell(sheet, row - 1, i);
            if (value > 0.5 || before > 0.5)
                return false;
            jumps += isnan(value - before) ? 0 : fabs(value - before);
            sizes += isnan(value - before) ? 0 : value;
        }
    return jumps > sizes / 4;
}

static bregman_status settle_meaning(bregman_model *model, struct sheet *sheet,
                                     bregman_error *error) {
    struct options *options = &model->options;
    const char *prices = bregman_options_text(options, "prices"),
               *relatives = bregman_options_text(options, "relatives");
    sheet->relatives =
        relatives ? strcmp(relatives, "yes") == 0 : prices && strcmp(prices, "no") == 0;
    if (!prices && !relatives && looks_like_relatives(sheet))
        return FAIL(error, BREGMAN_BAD_DATA,
                    "these numbers look like price relatives. If they are, use --relatives; if "
                    "they are prices, use --prices");
    if (!prices && !relatives && looks_like_returns(sheet))
        return FAIL(error, BREGMAN_BAD_DATA,
                    "these numbers look like returns. If they are, add 1 to each and use "
                    "--relatives; if they are prices, use --prices");
    if ((prices && relatives) || sheet->rows == 0)
        return BREGMAN_OK;
    TRY(bregman_options_settle(options, "prices", sheet->relatives ? "no" : "yes", error));
    return bregman_options_settle(options, "relatives", sheet->relatives ? "yes" : "no", error);
}

static int by_time(const void *left, const void *right) {
    const struct dated_row *a = left, *b = right;
    const int order = compare_moments(a->time, b->time);
    return order != 0 ? order : (a->row > b->row) - (a->row < b->row);
}

static bregman_status check_order(bregman_model *model, const struct sheet *sheet,
                                  bregman_error *error) {
    struct timed_row *rows = bregman_allocate(&model->passing, sheet->rows, sizeof *rows);
    if (!rows)
        return OUT_OF_MEMORY(error);
    for (size_t row = 0; row < sheet->rows; row++)
        rows[row] = (struct timed_row){sheet->time->times[row].second, 0, row};
    size_t culprit = 0;
    const bregman_status status =
        bregman_check_order(&model->schema, sheet->time, sheet->rows, rows, sheet->rows, &culprit,
                            &model->passing, error);
    return at_cell(error, culprit, sheet->time->index, status);
}

/* Files of prices often come newest first. Under --order file the times are only labels. */
static bregman_status order_rows(bregman_model *model, struct sheet *sheet, bregman_error *error) {
    const struct portfolio *portfolio = model->state;
    const struct bound_column *time = sheet->time && sheet->time->times ? sheet->time : NULL;
    struct dated_row *order = sheet->order;
    for (size_t row = 0; row < sheet->rows; row++)
        order[row] = (struct dated_row){time ? &time->times[row] : NULL, row};
    if (!time)
        return BREGMAN_OK;
    TRY(check_order(model, sheet, error));
    qsort(order, sheet->rows, sizeof *order, by_time);
    struct date_watch watch = bregman_start_watch(&portfolio->clock);
    for (size_t i = 0; i < sheet->rows; i++) {
        if (i > 0 && compare_moments(order[i - 1].time, order[i].time) == 0)
            return at_cell(error, order[i].row, time->index,
                           FAIL(error, BREGMAN_BAD_DATA,
                                "an earlier row has this time too: give each time one row, and "
                                "each asset a column"));
        if (time->text)
            bregman_watch_date(&watch, order[i].time->second, order[i].row);
    }
    return at_cell(error, watch.first, time->index, bregman_check_far_dates(&watch, error));
}

bregman_status bregman_read_sheet(bregman_model *model, const bregman_table *table,
                                  struct sheet *sheet, bregman_error *error) {
    const struct portfolio *portfolio = model->state;
    struct arena *arena = &model->passing;
    struct binding bound;
    TRY(bregman_find_roles(&model->schema, table, &bound, arena, error));
    if (table->width > 0 && portfolio->assets.count == 0)
        TRY(bregman_check_spelling("ignore", &model->schema.ignored, &bound, 1, error));
    TRY(amend_roles(model, &bound, error));
    TRY(bregman_bind_roles(&model->schema, &bound, arena, error));
    *sheet = (struct sheet){bound.rows,
                            bound.rest_count,
                            bound.of[ROLE_TIME],
                            bound.rest,
                            .places = bregman_allocate(arena, bound.rest_count, sizeof(size_t)),
                            .order = bregman_allocate(arena, bound.rows, sizeof *sheet->order),
                            .clock = bound.of[ROLE_CLOCK],
                            .has_names = bound.has_names};
    const char **names = bregman_allocate(arena, sheet->count, sizeof *names);
    for (size_t i = 0; names && i < sheet->count; i++)
        names[i] =
            bound.rest[i]->name[0] ? bound.rest[i]->name : bregman_format(arena, "x%zu", i + 1);
    if (arena->failed)
        return OUT_OF_MEMORY(error);
    TRY(check_prices(sheet, error));
    TRY(order_rows(model, sheet, error));
    TRY(settle_meaning(model, sheet, error));
    TRY(bregman_place_assets(model, names, sheet->count, sheet->places, error));
    return bregman_take_census(&model->schema, &bound, error);
}

bregman_status bregman_portfolio_guess(bregman_model *model, const bregman_table *sample,
                                       bregman_error *error) {
    struct sheet sheet;
    return bregman_read_sheet(model, sample, &sheet, error);
}
