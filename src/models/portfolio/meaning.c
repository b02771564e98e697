/* Whether a sheet's cells are prices, relatives or returns. Numbers that look like something other
 * than they are said to be are a question. */
#include "base/error.h"
#include "models/portfolio/portfolio.h"

enum { ROWS_TO_JUDGE = 1000, FEW_ROWS = 8, MANY_ROWS = 20, LAG = 6 };

/* In the order of play. */
static double nth(const struct sheet *sheet, size_t place, size_t asset) {
    return cell(sheet, sheet->order[place].row, asset);
}

/* Relatives scatter about 1 with no memory; prices wander, even those that are scaled to start
 * at 1. */
static bool looks_like_relatives(const struct sheet *sheet) {
    const size_t rows = sheet->rows < ROWS_TO_JUDGE ? sheet->rows : ROWS_TO_JUDGE;
    double jumps = 0, distances = 0, cells = 0, near = 0;
    bool starts_at_one = true;
    for (size_t i = 0; i < sheet->count; i++)
        for (size_t row = 0; row < rows; row++) {
            const double value = nth(sheet, row, i),
                         jump = row > 0 ? fabs(value - nth(sheet, row - 1, i)) : NAN;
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
            const double value = nth(sheet, row, i), before = nth(sheet, row - 1, i);
            if (value > 0.5 || before > 0.5)
                return false;
            jumps += isnan(value - before) ? 0 : fabs(value - before);
            sizes += isnan(value - before) ? 0 : value;
        }
    return jumps > sizes / 4;
}

/* Volumes are large whole numbers that leap about their usual level, whatever they are called. A
 * price wanders off, and so moves much further in several rounds than in one. */
static bool looks_like_volumes(const struct sheet *sheet, size_t asset) {
    const size_t rows = sheet->rows < ROWS_TO_JUDGE ? sheet->rows : ROWS_TO_JUDGE;
    double near = 0, far = 0, steps = 0;
    for (size_t row = LAG; row < rows; row++) {
        const double value = nth(sheet, row, asset);
        if (value > floor(value))
            return false;
        const double before = nth(sheet, row - 1, asset), earlier = nth(sheet, row - LAG, asset);
        if (!(value >= 1000 && before >= 1000 && earlier >= 1000) || value == earlier)
            continue;
        near += fabs(log(value / before));
        far += fabs(log(value / earlier));
        steps++;
    }
    return steps + LAG >= MANY_ROWS && near > 0.12 * steps && far < 1.5 * near;
}

/* Few assets move by a third in most rounds, but most do by a third of one per cent. */
static bool are_too_large(const struct sheet *sheet) {
    size_t cells = 0, large = 0;
    for (size_t i = 0; i < sheet->count; i++)
        for (size_t row = 0; row < sheet->rows && row < ROWS_TO_JUDGE; row++) {
            cells += fabs(nth(sheet, row, i)) > 0;
            large += fabs(nth(sheet, row, i)) > 1.0 / 3;
        }
    return cells >= FEW_ROWS && 2 * large > cells;
}

static bregman_status check_return(double value, double whole, bregman_error *error) {
    if (value < -whole)
        return FAIL(error, BREGMAN_BAD_DATA, "a return of %g loses more than all: if %s", value,
                    whole == 1 ? "it is in per cent, use --percent yes"
                               : "it marks a missing cell, use --missing");
    return bregman_check_price(1 + value / whole, error);
}

static double whole_of(const struct options *options) {
    return bregman_options_is(options, "percent", "yes") ? 100 : 1;
}

bregman_status bregman_check_cells(const bregman_model *model, const struct bound_column *column,
                                   size_t rows, bregman_error *error) {
    const bool returns = bregman_options_is(&model->options, "returns", "yes");
    const double whole = whole_of(&model->options);
    const char *unit = bregman_unit_of(&model->forms, column->folded);
    if (whole == 100 && unit && strcmp(unit, "%") == 0)
        return at_cell(
            error, BREGMAN_NOWHERE, column->index,
            FAIL(error, BREGMAN_BAD_DATA,
                 "cells with a %% sign are read as fractions already: leave out --percent"));
    for (size_t row = 0; column->numbers && row < rows; row++)
        TRY(at_cell(error, row, column->index,
                    returns ? check_return(column->numbers[row], whole, error)
                            : bregman_check_price(column->numbers[row], error)));
    return BREGMAN_OK;
}

static bregman_status settle_returns(struct options *options, struct sheet *sheet,
                                     bregman_error *error) {
    const bool is_open = !bregman_options_text(options, "percent");
    if (is_open && are_too_large(sheet))
        return FAIL(
            error, BREGMAN_BAD_DATA,
            "these numbers are large for returns. If 1.5 means 1.5%%, use --percent yes; if "
            "it means 150%%, --percent no; and if 50%%, --relatives in place of --returns");
    sheet->relatives = true;
    sheet->whole = whole_of(options);
    return is_open && sheet->rows >= FEW_ROWS
               ? bregman_options_settle(options, "percent", "no", error)
               : BREGMAN_OK;
}

bregman_status bregman_settle_meaning(bregman_model *model, struct sheet *sheet,
                                      bregman_error *error) {
    struct options *options = &model->options;
    if (bregman_options_is(options, "returns", "yes"))
        return settle_returns(options, sheet, error);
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
                    "these numbers look like returns. If they are, use --returns, or add 1 to each "
                    "and use --relatives; "
                    "if they are prices, use --prices");
    for (size_t i = 0; !prices && !relatives && i < sheet->count; i++)
        if (looks_like_volumes(sheet, i))
            return FAIL(error, BREGMAN_BAD_DATA,
                        "'%.80s' looks like volumes: leave out all but each asset's price with "
                        "--ignore or, if these are prices, use --prices",
                        sheet->names[i]);
    if ((prices && relatives) || sheet->rows == 0)
        return BREGMAN_OK;
    TRY(bregman_options_settle(options, "prices", sheet->relatives ? "no" : "yes", error));
    return bregman_options_settle(options, "relatives", sheet->relatives ? "yes" : "no", error);
}
