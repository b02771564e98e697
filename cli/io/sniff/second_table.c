#include "second_table.h"

#include "io/csv/cell_kind.h"

enum { MOST_TITLES = 5 };

static bool is_text(const row_source *source, size_t index) {
    return cell_kind_of(csv_text(&source->row, index), source->dialect.date_format) == CELL_TEXT;
}

static bool is_title(const row_source *source) {
    return source->row.extent == 1 && is_text(source, 0);
}

/* The column of row labels may have no name. */
static bool holds_names(const row_source *source) {
    for (size_t i = source->row.extent; i-- > 0;)
        if (!is_text(source, i) && (i > 0 || csv_text(&source->row, 0).length > 0))
            return false;
    return source->row.extent >= (source->width < 3 ? 2 : 3);
}

static read_status next_row(row_source *source, problem *failure) {
    return csv_read(source->lines, SIZE_MAX, csv_is_ruled, &source->row, failure);
}

bool refuse_second_table(row_source *source, problem *failure) {
    /* Where the first table holds only text, its own rows look like names. */
    if (!source->header || !(is_title(source) || holds_names(source)))
        return true;
    lines_unread(source->lines);
    const bookmark mark = lines_bookmark(source->lines);
    read_status status = next_row(source, failure);
    for (size_t titles = 0; status == READ_OK && titles < MOST_TITLES && is_title(source); titles++)
        status = next_row(source, failure);
    const bool found = status == READ_OK && holds_names(source) &&
                       (status = next_row(source, failure)) == READ_OK && !is_title(source) &&
                       !holds_names(source);
    lines_return(source->lines, mark);
    if (status == READ_FAILED || next_row(source, failure) != READ_OK)
        return false;
    return !found ||
           complain_at(failure,
                       (place){.file = lines_name(source->lines), .line = source->row.line},
                       "a second table begins here, with \"%s\": give each table a file of its own",
                       excerpt_of(span_trim(source->row.text)).text);
}
