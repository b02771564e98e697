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
static bool is_decoration(const csv_row *row) {
    const row_source *source = (const row_source *)row;
    const bool underlines = row->line == source->line_below_header && row->extent >= source->width;
    return repeats_header(source) ||
           ((underlines || row->count < source->width) && csv_is_ruled(row));
}

static read_status read_row(row_source *source, problem *failure) {
    return csv_read(source->lines, SIZE_MAX, is_decoration, &source->row, failure);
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
static read_status skip_notes(row_source *source, bool set_apart, problem *failure) {
    lines_unread(source->lines);
    const bookmark mark = lines_bookmark(source->lines);
    read_status status = read_row(source, failure);
    for (size_t notes = 0; status == READ_OK && notes <= MOST_NOTES &&
                           lines_bytes_since(source->lines, mark) < MEBIBYTE;
         notes++) {
        const size_t next_line = lines_number(source->lines) + 1;
        status = read_row(source, failure);
        set_apart |= source->row.line > next_line;
        if (status == READ_OK && !looks_like_note(&source->row, source->width, set_apart))
            break;
    }
    lines_return(source->lines, mark);
    return status;
}

/* A preview may have met the line before. */
static bool is_first(size_t *first, size_t line) {
    if (*first == 0)
        *first = line;
    return *first == line;
}

/* Anywhere but at the end, "Total" is just a name. So it is where an earlier row has it, and
 * the same holds for notes and for the empty row that sets them apart. */
static read_status drop_if_closing(row_source *source, bool after_gap, problem *failure) {
    const size_t line = source->row.line;
    if (source->closing_line && line >= source->closing_line)
        return READ_END;
    const bool set_apart = after_gap && is_first(&source->first_gap, line);
    const bool note = looks_like_note(&source->row, source->width, set_apart) &&
                      is_first(&source->first_note, line);
    if (!note && !(looks_like_totals(&source->row) && is_first(&source->first_total, line)))
        return READ_OK;
    const read_status status = skip_notes(source, note || set_apart, failure);
    if (status == READ_END)
        source->closing_line = line;
    return status == READ_OK ? read_row(source, failure) : status;
}

read_status rows_next(row_source *source, problem *failure) {
    const size_t next_line = lines_number(source->lines) + 1;
    read_status status = read_row(source, failure);
    if (status == READ_OK && !source->dialect.line_by_line && source->row.line > next_line &&
        !refuse_second_table(source, failure))
        return READ_FAILED;
    if (status == READ_OK && !source->dialect.line_by_line)
        status = drop_if_closing(source, source->row.line > next_line, failure);
    return status == READ_OK && !check_width(source, failure) ? READ_FAILED : status;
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
