#include "layout.h"

#include "header.h"
#include "row_shapes.h"

enum { SAMPLE_BYTES = MEBIBYTE, LEAST_SAMPLE_ROWS = 4 };

static bool is_blank(span line) {
    static const char *const punctuation[] = {",", ";", "\"\"", NULL};
    do
        line = span_trim(line);
    while (span_take_prefix(&line, punctuation));
    return line.length == 0;
}

static read_status next_filled_line(line_reader *lines, span *line, problem *failure) {
    const line_position start = lines_position(lines);
    for (;;) {
        const read_status status = lines_next(lines, line, failure);
        if (status != READ_OK || !is_blank(*line))
            return status;
        if (!lines_check_gap(lines, start, failure))
            return READ_FAILED;
    }
}

/* Skips empty lines, and the line "sep=;" that tells Excel the separator. */
static bool skip_preamble(line_reader *lines, struct dialect *dialect, problem *failure) {
    static const char *const openings[] = {"sep=", "SEP=", "\"sep=", NULL};
    span line = {0};
    const read_status status = next_filled_line(lines, &line, failure);
    if (status != READ_OK)
        return status == READ_END;
    if (!span_take_prefix(&line, openings) || line.length == 0 || !can_separate(line.text[0]))
        lines_unread(lines);
    else if (!dialect->separator)
        dialect->separator = line.text[0];
    return true;
}

/* Finds the line on which the next few filled lines end. READ_END if there are no more to use. */
static read_status find_horizon(line_reader *lines, size_t wanted, size_t *last_line,
                                problem *failure) {
    const bookmark mark = lines_bookmark(lines);
    read_status status = READ_OK;
    for (size_t found = 0; found < wanted && status == READ_OK; found++) {
        const size_t limit = found < LEAST_SAMPLE_ROWS ? 2 * LONGEST_LINE : SAMPLE_BYTES;
        span line = {0};
        status = lines_bytes_since(lines, mark) < limit ? next_filled_line(lines, &line, failure)
                                                        : READ_END;
    }
    *last_line = lines_number(lines);
    lines_return(lines, mark);
    return status;
}

static bool read_likeliest(line_reader *lines, const struct dialect *dialect, size_t last_line,
                           struct row_shapes *best, problem *failure) {
    best->separator = (char)(dialect->separator ? dialect->separator : ',');
    if (!shapes_read(lines, last_line, dialect->date_format, best, failure))
        return false;
    for (const char *other = dialect->separator ? "" : ";\t| "; *other; other++) {
        struct row_shapes rival = {.separator = *other};
        if (!shapes_read(lines, last_line, dialect->date_format, &rival, failure))
            return false;
        const bool common = strchr("| ", *other);
        if (!(common ? shapes_are_plainly_likelier : shapes_are_likelier)(&rival, best))
            continue;
        if (common && shapes_are_in_doubt(&rival, best))
            return complain_at(
                failure, (place){.file = lines_name(lines)},
                "the cells could be separated by '%c' or by '%c': say which with --separator",
                best->separator, *other);
        *best = rival;
    }
    return true;
}

/* Whether the last row may be data, whose sender is waiting for an answer. */
static bool reaches_data(const struct row_shapes *shapes) {
    if (shapes->count == 0)
        return false;
    const row_shape *last = &shapes->rows[shapes->count - 1];
    const bool below_names = shapes->count > 1 && last[-1].filled > 1 && !last[-1].aside &&
                             last[-1].filled >= last->filled;
    return !last->malformed && (!holds_only_names(last) || below_names);
}

static bool read_first_rows(line_reader *lines, const struct dialect *dialect,
                            struct row_shapes *shapes, problem *failure) {
    for (size_t wanted = dialect->line_by_line ? 1 : SAMPLE_ROWS;; wanted++) {
        size_t last_line = 0;
        const read_status status = find_horizon(lines, wanted, &last_line, failure);
        if (status == READ_FAILED || !read_likeliest(lines, dialect, last_line, shapes, failure))
            return false;
        if (status == READ_END || wanted == SAMPLE_ROWS || reaches_data(shapes) ||
            (dialect->header == HEADER_NO && shapes->count > 0 && shapes->rows[0].filled > 1))
            return true;
    }
}

typedef enum { SEVERAL_COLUMNS, ONE_COLUMN, EITHER } comma_reading;

/* Lines such as "1,5" are two columns, or one column with decimal commas. */
static comma_reading read_commas(const struct row_shapes *shapes, const struct dialect *dialect) {
    size_t first = 0, pairs = 0;
    while (first < shapes->count && shapes->rows[first].cells == 1 && shapes->rows[first].texts)
        first++;
    for (size_t i = first; i < shapes->count; i++) {
        if (!shapes->rows[i].one_number && (shapes->rows[i].cells > 1 || shapes->rows[i].texts))
            return SEVERAL_COLUMNS;
        pairs += shapes->rows[i].cells > 1;
    }
    if (pairs == 0 || dialect->decimal == '.')
        return SEVERAL_COLUMNS;
    if (dialect->decimal == ',')
        return ONE_COLUMN;
    const bool named = first > 0 && !shapes->rows[first - 1].aside && dialect->header != HEADER_NO;
    if (!named)
        return SEVERAL_COLUMNS;
    return pairs < shapes->count - first || dialect->header == HEADER_YES ? ONE_COLUMN : EITHER;
}

static bool choose_separator(line_reader *lines, struct dialect *dialect, struct row_shapes *shapes,
                             problem *failure) {
    if (!read_first_rows(lines, dialect, shapes, failure))
        return false;
    const bool guessed_comma = !dialect->separator && shapes->separator == ',';
    const comma_reading reading = guessed_comma ? read_commas(shapes, dialect) : SEVERAL_COLUMNS;
    if (reading == EITHER) {
        const size_t line = shapes->rows[shapes_table_start(shapes, false)].line;
        return complain_at(failure, (place){.file = lines_name(lines), .line = line},
                           "this could be one column with decimal commas, or two columns below a "
                           "title; choose with --decimal comma or --separator comma");
    }
    /* One column has no separator. A tab stands in, as it says nothing about the decimal mark. */
    dialect->separator = (char)(reading == ONE_COLUMN ? '\t' : shapes->separator);
    return reading != ONE_COLUMN || read_first_rows(lines, dialect, shapes, failure);
}

/* The first row sets the width, less the columns at its end that are empty all the way down. */
static size_t table_width(const struct row_shapes *shapes, size_t start) {
    size_t extent = 1;
    for (size_t i = start; i < shapes->count; i++)
        if (shapes->rows[i].extent > extent)
            extent = shapes->rows[i].extent;
    return extent < shapes->rows[start].cells ? extent : shapes->rows[start].cells;
}

static bool skip_to_line(line_reader *lines, size_t number, problem *failure) {
    span line = {0};
    while (lines_number(lines) + 1 < number)
        if (lines_next(lines, &line, failure) == READ_FAILED)
            return false;
    return true;
}

/* A first row that runs past the sample, in a long quoted cell, is measured on its own. */
static bool measure_first_row(line_reader *lines, const struct dialect *dialect, size_t *width,
                              problem *failure) {
    csv_row row = {.separator = dialect->separator};
    const read_status status = csv_read(lines, SIZE_MAX, csv_is_ruled, &row, failure);
    *width = status != READ_OK ? 0 : lines_origin(lines).has_records ? row.count : row.extent;
    csv_free(&row);
    lines_unread(lines);
    return status != READ_FAILED;
}

/* A workbook merges the cells of a stacked header's first row, which then looks like a title. */
static bool is_second_level(const struct row_shapes *shapes, size_t start) {
    const row_shape *row = &shapes->rows[start];
    return start > 0 && start + 2 < shapes->count && row[-1].line + 1 == row->line &&
           row[-1].extent > 1 && holds_only_names(&row[-1]) && holds_only_names(row) &&
           row[-1].cells == row->cells && row[1].extent == 1 && row[1].texts == 1 &&
           row[2].starts_with_value;
}

bool layout_find(line_reader *lines, struct dialect *dialect, struct layout *layout,
                 problem *failure) {
    if (lines_origin(lines).has_records) {
        layout->has_header = true;
        return measure_first_row(lines, dialect, &layout->width, failure);
    }
    struct row_shapes shapes = {0};
    if (!skip_preamble(lines, dialect, failure) ||
        !choose_separator(lines, dialect, &shapes, failure))
        return false;
    size_t start = shapes_table_start(&shapes, dialect->header != HEADER_NO);
    start -= dialect->header != HEADER_NO && is_second_level(&shapes, start);
    for (size_t i = 0; i < start; i++)
        skipped_add(&layout->titles, shapes.rows[i].line, "title");
    if (!skip_to_line(lines, shapes.rows[start].line, failure))
        return false;
    if (shapes.count > 0 && !shapes.rows[start].malformed)
        layout->width = table_width(&shapes, start);
    else if (!measure_first_row(lines, dialect, &layout->width, failure))
        return false;
    layout->lacks_first_name =
        shapes.lacks_first_name && start == 0 && dialect->header != HEADER_NO;
    layout->header_differs = start + 1 < shapes.count &&
                             shapes.rows[start].texts > shapes.rows[start + 1].texts &&
                             shapes.rows[start + 1].values > 0;
    layout->has_header = layout->lacks_first_name;
    return layout->width == 0 || layout->has_header ||
           header_detect(lines, dialect, &layout->has_header, failure);
}
