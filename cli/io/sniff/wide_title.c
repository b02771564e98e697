#include "wide_title.h"

#include "io/csv/cell_kind.h"

#include <stdio.h>

static read_status next_row(row_source *source, problem *failure) {
    return csv_read(source->lines, SIZE_MAX, csv_is_ruled, &source->row, failure);
}

static bool has_known_name(const csv_row *row, const table_options *options) {
    for (size_t i = 0; i < row->extent; i++) {
        char name[256];
        snprintf(name, sizeof name, "%.*s", (int)row->cells[i].length, csv_text(row, i).text);
        if (name[0] && options->knows(options->context, name))
            return true;
    }
    return false;
}

static bool is_full_of_names(const row_source *source) {
    for (size_t i = 0; i < source->row.extent; i++)
        if (cell_kind_of(csv_text(&source->row, i), source->dialect.date_format) != CELL_TEXT)
            return false;
    return source->row.extent == source->width && source->width > 1;
}

bool skip_wide_title(row_source *source, const table_options *options, problem *failure) {
    if (!options->knows || source->dialect.line_by_line || source->origin.has_records)
        return true;
    const bookmark mark = lines_bookmark(source->lines);
    read_status status = next_row(source, failure);
    const bool found = status == READ_OK && !has_known_name(&source->row, options) &&
                       (status = next_row(source, failure)) == READ_OK &&
                       is_full_of_names(source) && has_known_name(&source->row, options);
    lines_return(source->lines, mark);
    if (status == READ_FAILED || (found && next_row(source, failure) != READ_OK))
        return false;
    if (found)
        skipped_add(&source->skipped, source->row.line, "title");
    return true;
}
