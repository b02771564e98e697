/* What a table means to `portfolio`: a column for each asset, and perhaps one of times. */
#include "table/tables.h"
#include "base/error.h"
#include "base/text.h"
#include "models/portfolio/portfolio.h"

#include <stdlib.h>

enum { ROWS_TO_JUDGE = 1000, FEW_ROWS = 8 };

static bool is_among(const char *words, const char *folded) {
    const size_t length = strlen(folded);
    for (const char *at = words; (at = strchr(at, ' ')); at++)
        if (strncmp(at + 1, folded, length) == 0 && at[length + 1] == ' ')
            return true;
    return false;
}

bregman_use bregman_portfolio_column_use(const bregman_model *model, const char *folded,
                                         size_t index) {
    const struct portfolio *portfolio = model->state;
    if (!folded)
        return BREGMAN_USE_ANY;
    if (bregman_patterns_match(&portfolio->ignored, folded))
        return BREGMAN_USE_NOTHING;
    if (bregman_names_find(&portfolio->assets, folded) != BREGMAN_NOWHERE)
        return BREGMAN_USE_NUMBERS;
    const char *last_word = folded + strlen(folded);
    while (last_word > folded && !strchr(" _.", last_word[-1]))
        last_word--;
    if (is_among(" date dates time timestamp datetime ds ", folded) ||
        (index == 0 && is_among(" date time ", last_word)))
        return BREGMAN_USE_TIME;
    const bool label =
        is_row_label(folded, index) ||
        (index == 0 && is_among(" year month week day period round id index ", folded));
    return label ? BREGMAN_USE_LABEL : BREGMAN_USE_ANY;
}

/* Whether every number spells a date, as 20240313 does. */
static bool holds_packed_dates(const bregman_column *column, size_t rows) {
    for (size_t row = 0; column->numbers && row < rows; row++) {
        const double date = column->numbers[row], day = fmod(date, 100),
                     month = fmod(date - day, 1e4) / 100;
        if (!(date > 1.8e7 && date < 2.2e7 && day == floor(day) && day >= 1 && day <= 31 &&
              month >= 1 && month <= 12))
            return false;
    }
    return column->numbers && rows > 0;
}

/* An asset may be named DAY or ID, so those are labels only in front of the assets. */
static bregman_status sort_column(bregman_model *model, struct sheet *sheet, size_t i,
                                  bregman_error *error) {
    struct portfolio *portfolio = model->state;
    const bregman_column *column = &sheet->table->columns[i];
    const char *name = column->name ? column->name : "";
    bregman_use use = BREGMAN_USE_ANY;
    TRY(bregman_find_use(model, column->name, sheet->count == 0 && name[0] ? 0 : i, &use, error));
    const size_t row = bregman_first_value(column, sheet->table->rows);
    const bool text = column->text && row != BREGMAN_NOWHERE;
    const bool times =
        use == BREGMAN_USE_TIME || (text && bregman_is_time(column->text[row])) ||
        (i == 0 && use != BREGMAN_USE_NUMBERS && holds_packed_dates(column, sheet->table->rows));
    if (use == BREGMAN_USE_NOTHING || (use == BREGMAN_USE_LABEL && !times))
        return BREGMAN_OK;
    if (times ? sheet->time != BREGMAN_NOWHERE : text && (use == BREGMAN_USE_NUMBERS || !name[0]))
        return at_cell(error, text ? row : BREGMAN_NOWHERE, i,
                       FAIL(error, BREGMAN_BAD_DATA,
                            "this column holds %s: leave it out with --ignore",
                            times ? "times, as another does" : "text, not prices"));
    if (times) {
        sheet->time = i;
    } else if (text) {
        bregman_enter(&portfolio->text_columns, name, strlen(name), &model->lasting);
    } else {
        sheet->names[sheet->count] =
            name[0] ? name : bregman_format(&model->passing, "x%zu", sheet->count + 1);
        sheet->columns[sheet->count++] = i;
    }
    return model->passing.failed || model->lasting.failed ? OUT_OF_MEMORY(error) : BREGMAN_OK;
}

/* A download of one asset's quotes has several columns of numbers too. OPEN and LOW are also the
 * names of real assets. */
static bregman_status refuse_quotes(bregman_model *model, const struct sheet *sheet,
                                    bregman_error *error) {
    for (size_t i = 0; sheet->count > 1 && i < sheet->count; i++) {
        const char *folded =
            bregman_fold(&model->passing, sheet->names[i], strlen(sheet->names[i]));
        if (!folded)
            return OUT_OF_MEMORY(error);
        if (strcmp(folded, "volume") == 0 || strcmp(folded, "close") == 0)
            return at_cell(error, BREGMAN_NOWHERE, sheet->columns[i],
                           FAIL(error, BREGMAN_BAD_DATA,
                                "columns such as Open, Close and Volume describe one asset: give "
                                "each asset one column of prices, under its own name"));
    }
    return BREGMAN_OK;
}

static bregman_status sort_columns(bregman_model *model, struct sheet *sheet,
                                   bregman_error *error) {
    const bregman_table *table = sheet->table;
    for (size_t i = 0; i < table->width; i++)
        TRY(sort_column(model, sheet, i, error));
    if (sheet->time == BREGMAN_NOWHERE && table->width > 0 &&
        bregman_is_falling_period(table->columns, table->rows))
        return at_cell(
            error, BREGMAN_NOWHERE, 0,
            FAIL(error, BREGMAN_BAD_DATA,
                 "by this column, the rows go back in time: sort them, or name their time 'date'"));
    return refuse_quotes(model, sheet, error);
}

/* Relatives scatter about 1 with no memory; prices wander, even those that are scaled to start
 * at 1. */
static bool looks_like_relatives(const struct sheet *sheet) {
    const size_t rows = sheet->table->rows < ROWS_TO_JUDGE ? sheet->table->rows : ROWS_TO_JUDGE;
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
    const size_t rows = sheet->table->rows < ROWS_TO_JUDGE ? sheet->table->rows : ROWS_TO_JUDGE;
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
    if ((prices && relatives) || sheet->table->rows == 0)
        return BREGMAN_OK;
    TRY(bregman_options_settle(options, "prices", sheet->relatives ? "no" : "yes", error));
    return bregman_options_settle(options, "relatives", sheet->relatives ? "yes" : "no", error);
}

static int by_time(const void *left, const void *right) {
    const struct dated_row *a = left, *b = right;
    const int order = compare_moments(&a->time, &b->time);
    return order != 0 ? order : (a->row > b->row) - (a->row < b->row);
}

/* Files of prices often come newest first. */
static bregman_status order_rows(struct sheet *sheet, bregman_error *error) {
    const bregman_table *table = sheet->table;
    for (size_t row = 0; row < table->rows; row++) {
        sheet->order[row].row = row;
        if (sheet->time != BREGMAN_NOWHERE)
            TRY(at_cell(error, row, sheet->time,
                        bregman_time_in(&table->columns[sheet->time], row, &sheet->order[row].time,
                                        error)));
    }
    qsort(sheet->order, table->rows, sizeof *sheet->order, by_time);
    for (size_t i = 1; sheet->time != BREGMAN_NOWHERE && i < table->rows; i++)
        if (compare_moments(&sheet->order[i - 1].time, &sheet->order[i].time) == 0)
            return at_cell(error, sheet->order[i].row, sheet->time,
                           FAIL(error, BREGMAN_BAD_DATA,
                                "an earlier row has this time too: give each time one row, and "
                                "each asset a column"));
    return BREGMAN_OK;
}

static bregman_status check_far_dates(const struct portfolio *portfolio, const struct sheet *sheet,
                                      bregman_error *error) {
    if (sheet->time == BREGMAN_NOWHERE || !sheet->table->columns[sheet->time].text)
        return BREGMAN_OK;
    struct date_watch watch = bregman_start_watch(&portfolio->clock);
    for (size_t i = 0; i < sheet->table->rows; i++)
        bregman_watch_date(&watch, sheet->order[i].time.second, sheet->order[i].row);
    return at_cell(error, watch.first, sheet->time, bregman_check_far_dates(&watch, error));
}

bregman_status bregman_read_sheet(bregman_model *model, const bregman_table *table,
                                  struct sheet *sheet, bregman_error *error) {
    struct arena *arena = &model->passing;
    struct names header;
    TRY(bregman_read_header(table, &header, arena, error));
    *sheet = (struct sheet){table,
                            BREGMAN_NOWHERE,
                            0,
                            bregman_allocate(arena, table->width, sizeof(size_t)),
                            bregman_allocate(arena, table->width, sizeof(size_t)),
                            bregman_allocate(arena, table->width, sizeof(char *)),
                            bregman_allocate(arena, table->rows, sizeof *sheet->order),
                            false};
    const struct portfolio *portfolio = model->state;
    if (table->width > 0 && portfolio->assets.count == 0)
        TRY(bregman_check_ignored(&portfolio->ignored, table, arena, error));
    TRY(arena->failed ? OUT_OF_MEMORY(error) : sort_columns(model, sheet, error));
    for (size_t row = 0; row < table->rows; row++)
        for (size_t i = 0; i < sheet->count; i++)
            TRY(at_cell(error, row, sheet->columns[i],
                        bregman_check_price(cell(sheet, row, i), error)));
    TRY(order_rows(sheet, error));
    TRY(check_far_dates(portfolio, sheet, error));
    TRY(settle_meaning(model, sheet, error));
    return bregman_place_assets(model, sheet->names, sheet->count, sheet->places, error);
}

bregman_status bregman_portfolio_guess(bregman_model *model, const bregman_table *sample,
                                       bregman_error *error) {
    struct sheet sheet;
    return bregman_read_sheet(model, sample, &sheet, error);
}
