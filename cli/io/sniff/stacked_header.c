#include "stacked_header.h"

#include "io/csv/cell_kind.h"

#include <stdio.h>

static const char *const LEVELS[] = {"price", "ticker", "attributes", "symbols", NULL};

static bool repeats_a_name(const struct batch *heading) {
    const struct column *columns = heading->columns;
    for (size_t i = 2; i < heading->width; i++)
        if (columns[i].name[0] && (strcmp(columns[i].name, columns[i - 1].name) == 0 ||
                                   strcmp(columns[i].name, columns[1].name) == 0))
            return true;
    return false;
}

static size_t count_texts(const row_source *source, size_t first) {
    size_t count = 0;
    for (size_t i = first; i < source->row.extent; i++)
        count += cell_kind_of(csv_text(&source->row, i), source->dialect.date_format) == CELL_TEXT;
    return count;
}

static bool next_row(row_source *source, read_status *status, problem *failure) {
    *status = csv_read(source->lines, SIZE_MAX, csv_is_ruled, &source->row, failure);
    return *status == READ_OK;
}

/* How many more rows the header has. A row of units has no name of a level before it, no repeated
 * name above it, and no name of an index below it. */
static size_t count_rows(row_source *source, const struct batch *heading, read_status *status,
                         problem *failure) {
    const csv_row *row = &source->row;
    const bool names_level = span_is_any_of(span_of(heading->columns->name), LEVELS);
    const bool repeats = repeats_a_name(heading);
    if ((source->dialect.line_by_line && !names_level && !repeats) ||
        !next_row(source, status, failure) || row->extent != source->width)
        return 0;
    const bool is_named = names_level && span_is_any_of(csv_text(row, 0), LEVELS);
    if (!is_named &&
        (count_texts(source, 1) + 1 < source->width || (source->dialect.line_by_line && !repeats)))
        return 0;
    if (!next_row(source, status, failure))
        return is_named;
    const bool names_index = row->extent == 1 && count_texts(source, 0) == 1;
    if (!is_named && names_index && !next_row(source, status, failure))
        return 0;
    const bool has_values = row->extent > 1 && count_texts(source, 1) == 0;
    return is_named || ((repeats || names_index) && has_values) ? 1 + (size_t)names_index : 0;
}

static bool join_name(const csv_row *row, size_t index, const char *above, struct batch *heading) {
    const size_t length = csv_text(row, index).length;
    const char *joint = above[0] && length > 0 ? BREGMAN_LEVEL_JOINT : "";
    const size_t start = strlen(above) + strlen(joint);
    char *name = batch_allocate_text(heading, start + length + 1);
    if (!name)
        return false;
    snprintf(name, start + 1, "%s%s", above, joint);
    csv_copy(row, index, name + start);
    heading->columns[index].name = name;
    return true;
}

bool stacked_header_read(row_source *source, struct batch *heading, problem *failure) {
    const bookmark mark = lines_bookmark(source->lines);
    read_status status = READ_OK;
    const size_t rows = source->width > 1 ? count_rows(source, heading, &status, failure) : 0;
    lines_return(source->lines, mark);
    if (status == READ_FAILED || rows == 0)
        return status != READ_FAILED;
    if (!next_row(source, &status, failure))
        return false;
    /* The first column has the levels' own names, unless the index was saved as a column. */
    if (csv_text(&source->row, 0).length > 0)
        heading->columns->name = "";
    const char *above = "";
    for (size_t i = 1; i < source->width; i++) {
        above = heading->columns[i].name[0] ? heading->columns[i].name : above; /* merged cells */
        if (!join_name(&source->row, i, above, heading))
            return out_of_memory(failure);
    }
    return rows == 1 || (next_row(source, &status, failure) &&
                         (join_name(&source->row, 0, "", heading) || out_of_memory(failure)));
}
