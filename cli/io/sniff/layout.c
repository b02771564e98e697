#include "layout.h"

#include "header.h"
#include "io/place.h"
#include "row_shapes.h"

enum { OUTLINE_BYTES = MEBIBYTE, LEAST_OUTLINE_ROWS = 4 };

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
    line_position last_filled = mark.position;
    for (size_t found = 0; found < wanted && status == READ_OK;) {
        const size_t limit = found < LEAST_OUTLINE_ROWS ? 2 * LONGEST_LINE : OUTLINE_BYTES;
        span line = {0};
        status =
            lines_bytes_since(lines, mark) < limit ? lines_next(lines, &line, failure) : READ_END;
        if (status == READ_OK && !is_blank(line)) {
            found++;
            last_filled = lines_position(lines);
        } else if (status == READ_OK && !lines_check_gap(lines, last_filled, failure)) {
            status = READ_FAILED;
        }
    }
    *last_line = lines_number(lines);
    lines_return(lines, mark);
    return status;
}

static bool outline_likeliest(line_reader *lines, const struct dialect *dialect, size_t last_line,
                              struct outline *best, problem *failure) {
    best->separator = (char)(dialect->separator ? dialect->separator : ',');
    if (!outline_read(lines, last_line, dialect->date_format, best, failure))
        return false;
    for (const char *other = dialect->separator ? "" : ";\t| "; *other; other++) {
        struct outline rival = {.separator = *other};
        if (!outline_read(lines, last_line, dialect->date_format, &rival, failure))
            return false;
        const bool common = strchr("| ", *other);
        if (!(common ? outline_is_plainly_likelier : outline_is_likelier)(&rival, best))
            continue;
        if (common && outline_is_in_doubt(&rival, best))
            return complain_at(
                failure, (place){.file = lines_name(lines)},
                "the cells could be separated by '%c' or by '%c': say which with --separator",
                best->separator, *other);
        *best = rival;
    }
    return true;
}

/* Whether the last row may be data, whose sender is waiting for an answer. */
static bool reaches_data(const struct outline *outline) {
    if (outline->count == 0)
        return false;
    const row_outline *last = &outline->rows[outline->count - 1];
    const bool below_names = outline->count > 1 && last[-1].filled > 1 && !last[-1].aside &&
                             last[-1].filled >= last->filled;
    return !last->malformed && (!holds_only_names(last) || below_names);
}

static bool outline_start(line_reader *lines, const struct dialect *dialect,
                          struct outline *outline, problem *failure) {
    for (size_t wanted = dialect->line_by_line ? 1 : OUTLINE_ROWS;; wanted++) {
        size_t last_line = 0;
        const read_status status = find_horizon(lines, wanted, &last_line, failure);
        if (status == READ_FAILED ||
            !outline_likeliest(lines, dialect, last_line, outline, failure))
            return false;
        if (status == READ_END || wanted == OUTLINE_ROWS || reaches_data(outline) ||
            (dialect->header == HEADER_NO && outline->count > 0 && outline->rows[0].filled > 1))
            return true;
    }
}

typedef enum { SEVERAL_COLUMNS, ONE_COLUMN, EITHER } comma_reading;

/* Lines such as "1,5" are two columns, or one column with decimal commas. */
static comma_reading read_commas(const struct outline *outline, const struct dialect *dialect) {
    size_t first = 0, pairs = 0;
    while (first < outline->count && outline->rows[first].cells == 1 && outline->rows[first].texts)
        first++;
    for (size_t i = first; i < outline->count; i++) {
        if (!outline->rows[i].one_number && (outline->rows[i].cells > 1 || outline->rows[i].texts))
            return SEVERAL_COLUMNS;
        pairs += outline->rows[i].cells > 1;
    }
    if (pairs == 0 || dialect->decimal == '.')
        return SEVERAL_COLUMNS;
    if (dialect->decimal == ',')
        return ONE_COLUMN;
    const bool named = first > 0 && !outline->rows[first - 1].aside && dialect->header != HEADER_NO;
    if (!named)
        return SEVERAL_COLUMNS;
    return pairs < outline->count - first || dialect->header == HEADER_YES ? ONE_COLUMN : EITHER;
}

static bool choose_separator(line_reader *lines, struct dialect *dialect, struct outline *outline,
                             problem *failure) {
    if (!outline_start(lines, dialect, outline, failure))
        return false;
    const bool guessed_comma = !dialect->separator && outline->separator == ',';
    const comma_reading reading = guessed_comma ? read_commas(outline, dialect) : SEVERAL_COLUMNS;
    if (reading == EITHER) {
        const size_t line = outline->rows[outline_table_start(outline, false)].line;
        return complain_at(failure, (place){.file = lines_name(lines), .line = line},
                           "this could be one column with decimal commas, or two columns below a "
                           "title; choose with --decimal comma or --separator comma");
    }
    /* One column has no separator. A tab stands in, as it says nothing about the decimal mark. */
    dialect->separator = (char)(reading == ONE_COLUMN ? '\t' : outline->separator);
    return reading != ONE_COLUMN || outline_start(lines, dialect, outline, failure);
}

/* The first row sets the width, less the columns at its end that are empty all the way down. */
static size_t table_width(const struct outline *outline, size_t start) {
    size_t extent = 1;
    for (size_t i = start; i < outline->count; i++)
        if (outline->rows[i].extent > extent)
            extent = outline->rows[i].extent;
    return extent < outline->rows[start].cells ? extent : outline->rows[start].cells;
}

static bool skip_to_line(line_reader *lines, size_t number, problem *failure) {
    span line = {0};
    while (lines_number(lines) + 1 < number)
        if (lines_next(lines, &line, failure) == READ_FAILED)
            return false;
    return true;
}

/* A first row that runs past the outline, in a long quoted cell, is measured on its own. */
static bool measure_first_row(line_reader *lines, const struct dialect *dialect, size_t *width,
                              problem *failure) {
    csv_row row = {0};
    const read_status status = csv_read(lines, dialect->separator, SIZE_MAX, &row, failure);
    *width = status == READ_OK ? row.extent : 0;
    csv_free(&row);
    lines_unread(lines);
    return status != READ_FAILED;
}

bool layout_find(line_reader *lines, struct dialect *dialect, struct layout *layout,
                 problem *failure) {
    struct outline outline = {0};
    if (!skip_preamble(lines, dialect, failure) ||
        !choose_separator(lines, dialect, &outline, failure))
        return false;
    const size_t start = outline_table_start(&outline, dialect->header != HEADER_NO);
    layout->title_rows = start;
    if (!skip_to_line(lines, outline.rows[start].line, failure))
        return false;
    if (outline.count > 0 && !outline.rows[start].malformed)
        layout->width = table_width(&outline, start);
    else if (!measure_first_row(lines, dialect, &layout->width, failure))
        return false;
    layout->lacks_first_name =
        outline.lacks_first_name && start == 0 && dialect->header != HEADER_NO;
    layout->header_differs = start + 1 < outline.count &&
                             outline.rows[start].texts > outline.rows[start + 1].texts &&
                             outline.rows[start + 1].values > 0;
    layout->has_header = layout->lacks_first_name;
    return layout->width == 0 || layout->has_header ||
           header_detect(lines, dialect, &layout->has_header, failure);
}
