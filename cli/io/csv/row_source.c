#include "row_source.h"

#include "closing_row.h"
#include "io/sniff/second_table.h"

#include <stdlib.h>

enum { MOST_NOTES = 100 };

static const char BYTE_ORDER_MARK[] = "\ufeff";

static bool repeats_header(const row_source *source) {
    const size_t length = source->row.text.length;
    if (!source->header || length < source->header_length ||
        length > source->header_length + strlen(BYTE_ORDER_MARK))
        return false;
    span text = source->row.text;
    span_take_prefix(&text, (const char *const[]){BYTE_ORDER_MARK, NULL});
    return text.length == source->header_length &&
           memcmp(text.text, source->header, text.length) == 0;
}

/* A row of dashes with a cell for each column is data, unless it underlines each name. */
static const char *decoration_in(const row_source *source) {
    const csv_row *row = &source->row;
    const bool underlines = row->line == source->line_below_header && row->extent >= source->width;
    if (repeats_header(source))
        return "header";
    return (underlines || row->count < source->width) && csv_is_ruled(row) ? "rule" : NULL;
}

/* A converter may leave a row short, but writes something for each. */
static bool is_no_row(const csv_row *row) {
    row_source *source = (row_source *)row;
    if (row->extent == 0)
        return row->count < source->width && !(source->origin.format && row->text.length > 0);
    const char *reason = decoration_in(source);
    if (!reason || source->origin.has_records)
        return false;
    skipped_add(&source->skipped, row->line, reason);
    return true;
}

static read_status read_row(row_source *source, problem *failure) {
    csv_row *row = &source->row;
    row->keeps_empty = source->keeps_empty_rows;
    const read_status status = csv_read(source->lines, SIZE_MAX, is_no_row, row, failure);
    row->keeps_empty = false;
    if (status == READ_OK && source->origin.format && !csv_pad(row, source->width)) {
        out_of_memory(failure);
        return READ_FAILED;
    }
    return status;
}

bool rows_skip_repeats(row_source *source) {
    source->header_length = source->row.text.length;
    source->header = strndup(source->row.text.text, source->header_length);
    return source->header;
}

static bool check_width(const row_source *source, problem *failure) {
    const csv_row *row = &source->row;
    if (row->count >= source->width && row->extent <= source->width)
        return true;
    const place where = {.file = lines_name(source->lines), .line = row->line};
    if (row->count < source->width)
        return complain_at(failure, where,
                           "a cell is missing: the row \"%s\" has %zu of the table's %zu; add a "
                           "separator for each empty cell, or remove the row",
                           excerpt_of(row->text).text, row->count, source->width);
    return complain_at(failure, where,
                       "too many cells: the row has %zu and the table has %zu; quote any cell that "
                       "holds the separator, give every column a name, or check --separator",
                       row->extent, source->width);
}

/* Reads on from the current row, to see whether only notes follow it. */
static read_status skip_notes(row_source *source, problem *failure) {
    const struct skipped before = source->skipped;
    lines_unread(source->lines);
    const bookmark mark = lines_bookmark(source->lines);
    read_status status = read_row(source, failure);
    for (size_t notes = 0; status == READ_OK; status = read_row(source, failure)) {
        if (source->row.extent == 0 && lines_check_gap(source->lines, mark.position, failure))
            continue;
        if (notes++ > MOST_NOTES || lines_bytes_since(source->lines, mark) >= MEBIBYTE ||
            !looks_like_note(&source->row, source->width, true))
            break;
        skipped_add(&source->skipped, source->row.line, "note");
    }
    lines_return(source->lines, mark);
    if (status != READ_END)
        source->skipped = before;
    return status;
}

/* A preview may have met the line before. */
static bool is_first(size_t *first, size_t line) {
    if (*first == 0)
        *first = line;
    return *first == line;
}

/* A note is data if an earlier row is like it, and so is the empty row that sets it apart. */
static read_status drop_if_closing(row_source *source, bool after_gap, problem *failure) {
    const size_t line = source->row.line;
    if (source->closing_line && line >= source->closing_line)
        return READ_END;
    const bool set_apart = after_gap && is_first(&source->first_gap, line);
    if (!looks_like_note(&source->row, source->width, set_apart) ||
        !is_first(&source->first_note, line))
        return READ_OK;
    const read_status status = skip_notes(source, failure);
    if (status == READ_END)
        source->closing_line = line;
    return status == READ_OK ? read_row(source, failure) : status;
}

/* People put notes, other tables and empty rows below a table. A program's records have none. */
static bool may_have_closing(const row_source *source) {
    return !source->dialect.line_by_line && !source->origin.has_records;
}

static read_status next_row(row_source *source, problem *failure) {
    const size_t next_line = lines_number(source->lines) + 1;
    read_status status = read_row(source, failure);
    if (status == READ_OK && source->row.extent > 0 && may_have_closing(source)) {
        const bool after_gap = source->row.line > next_line;
        if (after_gap && !refuse_second_table(source, failure))
            return READ_FAILED;
        status = drop_if_closing(source, after_gap, failure);
    }
    return status == READ_OK && !check_width(source, failure) ? READ_FAILED : status;
}

/* Spreadsheets save empty rows below a table too, and those are not its own. */
static read_status drop_if_trailing(row_source *source, problem *failure) {
    lines_unread(source->lines);
    const bookmark mark = lines_bookmark(source->lines);
    source->keeps_empty_rows = false;
    const read_status status = next_row(source, failure);
    source->keeps_empty_rows = true;
    source->filled_line = status == READ_OK ? source->row.line : 0;
    lines_return(source->lines, mark);
    return status == READ_OK ? read_row(source, failure) : status;
}

read_status rows_next(row_source *source, problem *failure) {
    const read_status status = next_row(source, failure);
    const csv_row *row = &source->row;
    if (status != READ_OK || row->extent > 0 || row->line < source->filled_line)
        return status;
    /* In one column, programs write a missing value as "", since a blank line would be lost. */
    const bool meant = source->width == 1 && row->cells[0].quoted && !source->origin.format;
    return !meant && may_have_closing(source) ? drop_if_trailing(source, failure) : status;
}

void rows_close(row_source *source) {
    csv_free(&source->row);
    lines_close(source->lines);
    free(source->header);
    *source = (row_source){0};
}

struct preview preview_begin(row_source *source, size_t byte_limit, problem *failure) {
    lines_unread(source->lines);
    return (struct preview){source, lines_bookmark(source->lines), 0, byte_limit, READ_OK, failure};
}

size_t preview_bytes(const struct preview *preview) {
    return lines_bytes_since(preview->source->lines, preview->mark);
}

bool preview_next(struct preview *preview) {
    if (preview->rows > 0 &&
        (preview->source->dialect.line_by_line || preview_bytes(preview) >= preview->byte_limit))
        return false;
    preview->status = rows_next(preview->source, preview->failure);
    preview->rows += preview->status == READ_OK;
    return preview->status == READ_OK;
}

bool preview_end(struct preview *preview) {
    lines_return(preview->source->lines, preview->mark);
    return preview->status != READ_FAILED && read_row(preview->source, preview->failure) == READ_OK;
}
