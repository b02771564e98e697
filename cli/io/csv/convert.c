#include "convert.h"

#include "amount.h"
#include "cell_kind.h"
#include "io/plain_number.h"
#include "io/sniff/infer_types.h"
#include "number_format.h"

#include <bregman/cells.h>
#include <math.h>
#include <stdio.h>

/* One cell on its way into the batch. Looking ahead moves the row's text, so no span is kept. */
typedef struct {
    row_source *source;
    struct batch *batch;
    size_t index;
    struct column *column;
    problem *failure;
} conversion;

static span text_of(const conversion *cell) {
    return csv_text(&cell->source->row, cell->index);
}

static bool refuse(const conversion *cell, const char *cause) {
    const place where = {lines_name(cell->source->lines), cell->source->row.line, cell->index + 1,
                         cell->column->name};
    return complain_at(cell->failure, where, "\"%s\" %s", excerpt_of(text_of(cell)).text, cause);
}

static bool store_copy(const conversion *cell, span text) {
    return (cell->column->text[cell->batch->rows] = batch_copy_text(cell->batch, text)) ||
           out_of_memory(cell->failure);
}

static bool store_text(const conversion *cell) {
    char *text = batch_allocate_text(cell->batch, text_of(cell).length + 1);
    if (!text)
        return out_of_memory(cell->failure);
    csv_copy(&cell->source->row, cell->index, text);
    cell->column->text[cell->batch->rows] = text;
    return true;
}

/* ---- Numbers ---- */

static bool is_all_text(const csv_row *row) {
    size_t filled = 0;
    for (size_t i = 0; i < row->extent; i++) {
        const cell_kind kind = cell_kind_of(csv_text(row, i), NULL);
        if (kind == CELL_NUMBER || kind == CELL_TIME)
            return false;
        filled += kind != CELL_MISSING;
    }
    return filled > 1;
}

static bool refuse_number(const conversion *cell, span text) {
    double value = 0;
    if (number_read(text, '.', &value) == NUMBER_INFINITE ||
        number_read(text, ',', &value) == NUMBER_INFINITE)
        return refuse(cell, "is not a finite number; correct it, or leave the cell empty");
    if (number_fits_a_mark(text) && cell->source->origin.format)
        return refuse(cell, "is stored as text, with a decimal comma; store it as a number");
    if (number_fits_a_mark(text))
        return refuse(cell, cell->source->dialect.decimal == ','
                                ? "is not a number with a decimal comma, which the file is read "
                                  "with; correct it, or use --decimal point"
                                : "is not a number with a decimal point, which the file is read "
                                  "with; correct it, or use --decimal comma");
    if (cell_kind_of(text, NULL) == CELL_DRESSED_NUMBER)
        return refuse(cell, "is not a plain number; save the column's values without units, "
                            "percent signs, brackets or failed formulas");
    if (is_all_text(&cell->source->row))
        return refuse(cell, "is not a number, and its row has none; if that is a row of units, a "
                            "second header or a note, remove it");
    if (cell->column->may_be_categories)
        return refuse(cell, "is not a number; correct it, give it as --missing if it means that, "
                            "or name the column with --categorical if it holds codes");
    return refuse(cell, "is not a number; correct it, or give it as --missing if it means that");
}

static bool refuse_unit(const conversion *cell) {
    char cause[128];
    snprintf(cause, sizeof cause,
             "is not a number with %s, as most in its column are; give them all one unit, or none",
             cell->column->unit);
    return refuse(cell, cause);
}

static bool has_mark(span text) {
    return span_has(text, '.') || span_has(text, ',');
}

static bool store_number(const conversion *cell) {
    const struct dialect *dialect = &cell->source->dialect;
    const char *unit = cell->column->unit;
    cell->column->plain = !unit;
    amount dressed;
    if (unit && !(amount_read(text_of(cell), &dressed) && dressed.unit == unit))
        return refuse_unit(cell);
    span text = unit ? span_of(dressed.number) : text_of(cell);
    if (!dialect->decimal && has_mark(text) && number_fits_a_mark(text)) {
        if (!infer_decimal(cell->source, cell->batch, cell->failure))
            return false;
        if (!dialect->decimal)
            return refuse(cell, "could have a decimal mark or a thousands mark, and no other cell "
                                "settles it; use --decimal point or --decimal comma");
        text = unit ? text : text_of(cell);
    }
    double *value = &cell->column->numbers[cell->batch->rows];
    return number_read(text, dialect->decimal == ',' ? ',' : '.', value) == NUMBER_OK ||
           (cell->column->use == BREGMAN_USE_NUMBERS &&
            !isnan(*value = bregman_truth_in(text.text, text.length))) ||
           refuse_number(cell, text);
}

/* A label is a number only if nothing is lost by it: 007 and 1.10 must stay what they are. */
static bool store_label(const conversion *cell) {
    const span text = text_of(cell);
    double *value = &cell->column->numbers[cell->batch->rows];
    if (read_short_number(text, false, value) && (text.length == 1 || text.text[0] > '0'))
        return true;
    char written[PLAIN_NUMBER_SIZE];
    if (plain_number_read(text.text, text.length, value) &&
        plain_number_write(*value, written) == text.length &&
        memcmp(written, text.text, text.length) == 0)
        return true;
    if (!batch_set_type(cell->batch, cell->column, COLUMN_TEXT))
        return out_of_memory(cell->failure);
    return store_text(cell);
}

/* ---- Times ---- */

static bool depends_on_order(span text) {
    iso_time day_first, month_first;
    const bool fits_day_first = date_read(text, NULL, DAY_FIRST, &day_first);
    const bool fits_month_first = date_read(text, NULL, MONTH_FIRST, &month_first);
    return fits_day_first != fits_month_first ||
           (fits_day_first && strcmp(day_first.text, month_first.text) != 0);
}

static bool refuse_time(const conversion *cell) {
    const struct dialect *dialect = &cell->source->dialect;
    if (dialect->date_format)
        return refuse(cell, "is not a date in the form of --date-format; correct one or the other");
    if (cell_is_time(text_of(cell), NULL))
        return refuse(cell, "has day and month in another order than the other dates; correct "
                            "it, or give the order with --date-format");
    return refuse(cell,
                  "is not a date or time; write it as 2024-03-09 14:05, give its form, as in "
                  "--date-format %d/%m/%Y, or use --order file if the oldest row comes first");
}

/* The library joins it to its date. */
static bool is_time_of_day(span text) {
    return text.length >= 4 && (text.text[1] == ':' || text.text[2] == ':');
}

/* A format settles where the year stands, but 55 is still 2055. */
static bool has_doubtful_year(span text, const iso_time *time, bool has_format) {
    for (size_t i = 0; i + 4 <= text.length; i++)
        if (memcmp(text.text + i, time->text, 4) == 0)
            return false;
    return !has_format || memcmp(time->text, "2050", 4) >= 0;
}

static bool store_time(const conversion *cell) {
    struct dialect *dialect = &cell->source->dialect;
    if (!dialect->date_format && !dialect->date_order_known && depends_on_order(text_of(cell))) {
        const bool may_stay = cell->column->use == BREGMAN_USE_LABEL;
        if (!(may_stay && dialect->date_order_sought) &&
            !infer_date_order(cell->source, cell->batch, cell->index, cell->failure))
            return false;
        if (!dialect->date_order_known && !may_stay)
            return refuse(cell, "can be read as more than one date, and no row settles which; "
                                "give the order, as in --date-format %d/%m/%Y or %m/%d/%Y, with "
                                "%y for a year of two digits");
        if (!dialect->date_order_known) {
            cell->column->type = COLUMN_TEXT;
            return store_text(cell);
        }
    }
    iso_time time;
    if (!date_read(text_of(cell), dialect->date_format, dialect->date_order, &time))
        return cell->column->use == BREGMAN_USE_TIME && !is_time_of_day(text_of(cell))
                   ? refuse_time(cell)
                   : store_text(cell);
    dialect->has_short_years |= has_doubtful_year(text_of(cell), &time, dialect->date_format);
    return store_copy(cell, span_of(time.text));
}

/* ---- Rows ---- */

static bool store_value(const conversion *cell) {
    struct column *column = cell->column;
    if (column->type == COLUMN_OPEN && column->use == BREGMAN_USE_NUMBERS &&
        cell_kind_of(text_of(cell), NULL) != CELL_DRESSED_NUMBER)
        column->type = COLUMN_NUMBERS; /* without a unit, so there is nothing to infer */
    if (column->type == COLUMN_OPEN && !infer_types(cell->source, cell->batch, cell->failure))
        return false;
    if (column->type == COLUMN_OPEN && !batch_set_type(cell->batch, column, COLUMN_TEXT))
        return out_of_memory(cell->failure); /* labels such as a lone . tell no type */
    if (column->type == COLUMN_NUMBERS)
        return column->use == BREGMAN_USE_LABEL ? store_label(cell) : store_number(cell);
    return column->type == COLUMN_TIMES ? store_time(cell) : store_text(cell);
}

static bool read_plain_number(span text, char decimal, double *value) {
    return read_short_number(text, decimal == '.', value) ||
           (text.length > 0 && (decimal == '.' || (!decimal && !span_has(text, '.'))) &&
            plain_number_read(text.text, text.length, value));
}

static bool is_missing(const struct batch *batch, const struct column *column, span text) {
    if (column->use == BREGMAN_USE_TEXT)
        return text.length == 0;
    if (!bregman_may_be_mark(text.text, text.length) && batch->reading->mark_count == 0)
        return false;
    if (column->use == BREGMAN_USE_TIME) /* a time such as 0 is no mark of the user's */
        return cell_is_missing(text);
    const bool among_numbers = column->use != BREGMAN_USE_LABEL && !column->text &&
                               (column->type != COLUMN_OPEN || column->was_sought);
    return bregman_marks_text(batch->reading, text.text, text.length, among_numbers);
}

/* Nearly every cell of a large file is a plain number, plain text or empty, and needs none of the
 * care above. Returns the index of the first that does, from `index` on. */
static size_t store_plain_cells(const row_source *source, struct batch *batch, size_t index,
                                size_t *missing) {
    const csv_row row = source->row;
    const char decimal = source->dialect.decimal;
    const size_t width = batch->width, at = batch->rows;
    for (const struct column *column = batch->columns + index; index < width; index++, column++) {
        for (; column->plain &&
               read_plain_number(csv_text(&row, index), decimal, &column->numbers[at]);
             column++)
            if (++index == width)
                return width;
        const span text = csv_text(&row, index);
        if (column->type == COLUMN_UNUSED || is_missing(batch, column, text)) {
            *missing += column->counts_gaps;
            if (column->text)
                column->text[at] = NULL;
            else
                column->numbers[at] = NAN;
        } else if (column->type != COLUMN_TEXT || row.cells[index].escaped ||
                   !(column->text[at] = batch_copy_text(batch, text))) {
            break;
        }
    }
    return index;
}

/* A lone . is missing among numbers and a value among text, so its column is typed first. */
static bool awaits_type(const conversion *cell) {
    const span text = text_of(cell);
    return cell->column->type == COLUMN_OPEN && !cell->column->was_sought &&
           (cell->column->use == BREGMAN_USE_ANY || cell->column->use == BREGMAN_USE_NUMBERS) &&
           bregman_marks_text(cell->batch->reading, text.text, text.length, true);
}

size_t convert_marked_numbers(struct batch *batch) {
    size_t missing = 0;
    for (size_t i = 0; batch->reading->mark_count > 0 && i < batch->width; i++) {
        const struct column *column = &batch->columns[i];
        for (size_t row = 0;
             column->numbers && column->use != BREGMAN_USE_TIME && row < batch->rows; row++)
            if (bregman_marks_number(batch->reading, column->numbers[row])) {
                column->numbers[row] = NAN;
                missing += column->counts_gaps;
            }
    }
    return missing;
}

bool convert_row(row_source *source, struct batch *batch, size_t *missing, problem *failure) {
    if (batch->rows == batch->capacity && !batch_grow(batch))
        return out_of_memory(failure);
    for (size_t i = 0; (i = store_plain_cells(source, batch, i, missing)) < batch->width;) {
        const conversion cell = {source, batch, i, &batch->columns[i], failure};
        if (awaits_type(&cell)) {
            cell.column->was_sought = true;
            if (!infer_types(source, batch, failure))
                return false;
        } else if (store_value(&cell)) {
            i++;
        } else {
            return false;
        }
    }
    batch->lines[batch->rows++] = source->row.line;
    return true;
}
