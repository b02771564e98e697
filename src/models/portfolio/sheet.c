/* What a table means to `portfolio`: a column for each asset, and perhaps one of times. */
#include "base/error.h"
#include "base/text.h"
#include "models/portfolio/portfolio.h"
#include "table/census.h"
#include "table/timeline.h"

#include <stdlib.h>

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
    [ROLE_ASSET] = {.option.name = "long", .type = BREGMAN_USE_TEXT, .noun = "asset", .part = 1},
    [ROLE_PRICE] = {.option.name = "long",
                    .type = BREGMAN_USE_NUMBERS,
                    .noun = "price",
                    .part = 2,
                    .mixes_scales = true},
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
    size_t times = 0, periods = 0;
    struct bound_column *period = NULL;
    for (struct bound_column *column = bound->columns; column < bound->columns + bound->width;
         column++) {
        const bool is_known =
            bregman_names_find(&portfolio->assets, column->folded) != BREGMAN_NOWHERE;
        if (column->role == ROLE_TIME && times++ > 0)
            return refuse_column(
                column, "this column holds times, as another does: leave it out with --ignore",
                error);
        if (column->role == ROLE_LABELS && bregman_is_among(bregman_period_names, column->folded) &&
            periods++ == 0)
            period = column;
        if (column->role == ROLE_ASSETS && is_long(model))
            leave_out(column, FOR_BEING_OUTSIDE_LONG);
        if (column->role != ROLE_ASSETS || !holds_text(column))
            continue;
        if (is_known || !column->name[0])
            return refuse_column(
                column, "this column holds text, not prices: leave it out with --ignore", error);
        leave_out(column, FOR_HOLDING_TEXT);
    }
    if (times == 0 && periods == 1 && is_long(model)) { /* long rows cannot do without a time */
        period->role = ROLE_TIME;
        return BREGMAN_OK;
    }
    return times == 0 ? bregman_check_direction(&model->schema, bound, error) : BREGMAN_OK;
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
        rows[row] = (struct timed_row){sheet->time->times[row].second,
                                       sheet->owners ? sheet->owners[row] : 0, row};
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
        const bool repeats = i > 0 && compare_moments(order[i - 1].time, order[i].time) == 0;
        if (repeats && !sheet->owners)
            return at_cell(error, order[i].row, time->index,
                           FAIL(error, BREGMAN_BAD_DATA,
                                "an earlier row has this time too: keep one or, if each asset has "
                                "rows of its own, use --long ASSET,PRICE"));
        if (time->text && !repeats)
            bregman_watch_date(&watch, order[i].time->second, order[i].row);
    }
    return at_cell(error, watch.first, time->index, bregman_check_far_dates(&watch, error));
}

/* A column for each asset. `names` has those that are not their column's. */
static bregman_status read_wide(bregman_model *model, const struct binding *bound,
                                const char **names, struct sheet *sheet, bregman_error *error) {
    sheet->count = bound->rest_count;
    sheet->assets = bound->rest;
    sheet->names = names;
    for (size_t i = 0; i < sheet->count; i++) {
        const struct bound_column *column = bound->rest[i];
        names[i] = names[column->index] ? names[column->index]
                   : column->name[0]    ? column->name
                                        : bregman_format(&model->passing, "x%zu", i + 1);
        TRY(bregman_check_cells(model, column, bound->rows, error));
    }
    return model->passing.failed ? OUT_OF_MEMORY(error) : order_rows(model, sheet, error);
}

static bregman_status read_long(bregman_model *model, const struct binding *bound,
                                struct sheet *sheet, bregman_error *error) {
    TRY(bregman_check_cells(model, bound->of[ROLE_PRICE], bound->rows, error));
    TRY(bregman_list_assets(model, bound, sheet, error));
    TRY(order_rows(model, sheet, error));
    return bregman_spread_prices(model, bound, sheet, error);
}

bregman_status bregman_read_sheet(bregman_model *model, const bregman_table *table,
                                  struct sheet *sheet, bregman_error *error) {
    const struct portfolio *portfolio = model->state;
    struct arena *arena = &model->passing;
    struct binding bound;
    const char **names = bregman_allocate(arena, table->width, sizeof *names);
    struct dated_row *order = bregman_allocate(arena, table->rows, sizeof *order);
    if (!names || !order)
        return OUT_OF_MEMORY(error);
    TRY(bregman_find_roles(&model->schema, table, &bound, arena, error));
    if (table->width > 0 && portfolio->assets.count == 0 && !is_long(model))
        TRY(bregman_check_spelling("ignore", &model->schema.ignored, &bound, 1, error));
    if (!is_long(model))
        TRY(bregman_read_quotes(model, &bound, names, error));
    TRY(amend_roles(model, &bound, error));
    TRY(bregman_bind_roles(&model->schema, &bound, arena, error));
    *sheet = (struct sheet){bound.rows, .time = bound.of[ROLE_TIME], .clock = bound.of[ROLE_CLOCK],
                            .order = order, .has_names = bound.has_names};
    TRY(is_long(model) ? read_long(model, &bound, sheet, error)
                       : read_wide(model, &bound, names, sheet, error));
    TRY(bregman_settle_meaning(model, sheet, error));
    if (!(sheet->places = bregman_allocate(arena, sheet->count, sizeof(size_t))))
        return OUT_OF_MEMORY(error);
    if (!is_long(model) || table->rows > 0)
        TRY(bregman_place_assets(model, sheet->names, sheet->count, sheet->places, error));
    return bregman_take_census(&model->schema, &bound, error);
}

bregman_status bregman_portfolio_guess(bregman_model *model, const bregman_table *sample,
                                       bregman_error *error) {
    struct sheet sheet;
    return bregman_read_sheet(model, sample, &sheet, error);
}
