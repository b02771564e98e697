/* The worst mistake here is to skip data as if it were a title. So a row is skipped only if it is
 * plainly a remark, or if a fuller row of names stands between it and the first row of data. */
#include "row_shapes.h"

#include "io/csv/cell_kind.h"
#include "io/csv/number_format.h"

static row_shape shape_of(const csv_row *row, const char *date_format) {
    const span first = csv_text(row, 0);
    const bool marked = first.length > 1 &&
                        (first.text[0] == '#' || first.text[first.length - 1] == ':') &&
                        cell_kind_of(first, date_format) == CELL_TEXT;
    double ignored = 0;
    row_shape result = {
        .line = row->line,
        .cells = row->count,
        .extent = row->extent,
        .starts_empty = first.length == 0,
        .starts_quoted = row->cells[0].quoted,
        .all_quoted = true,
        .commented = marked && first.text[0] == '#',
        .aside = marked,
        .one_number = number_read(span_trim(row->text), ',', &ignored) == NUMBER_OK,
    };
    for (size_t i = 0; i < row->extent; i++) {
        const span cell = csv_text(row, i);
        const cell_kind kind = cell_kind_of(cell, date_format);
        result.filled += cell.length > 0;
        result.all_quoted &= row->cells[i].quoted;
        result.texts += kind == CELL_TEXT;
        result.repeats |= kind == CELL_TEXT && i > 0 && row->cells[i - 1].length == cell.length &&
                          memcmp(csv_text(row, i - 1).text, cell.text, cell.length) == 0;
        result.value_bytes += kind == CELL_TEXT || kind == CELL_MISSING ? 0 : cell.length;
        if (kind == CELL_NUMBER || kind == CELL_TIME) {
            result.values++;
            result.starts_with_value |= i == 0;
        }
    }
    return result;
}

/* A comment that is wider than the table is no header, but a sentence. */
static void join_long_comments(struct row_shapes *shapes) {
    size_t widest = 0;
    for (const row_shape *row = shapes->rows; row < shapes->rows + shapes->count; row++)
        if (!row->commented && row->cells > widest)
            widest = row->cells;
    for (row_shape *row = shapes->rows; row < shapes->rows + shapes->count; row++)
        if (widest > 0 && row->extent > widest)
            *row = (row_shape){row->line, 1, 1, 1, .texts = 1, .aside = true};
}

/* R's write.table quotes the names of columns and of rows, and has no cell above the latter.
 * Between commas the extra cell could as well be half of 1,5. */
static bool lacks_first_name(const struct row_shapes *shapes) {
    const row_shape *header = shapes->rows;
    if (shapes->separator == ',' || shapes->count < 2 || !header->all_quoted ||
        header[1].all_quoted || header[1].values == 0)
        return false;
    for (const row_shape *row = header + 1; row < header + shapes->count; row++)
        if (!row->starts_quoted || row->extent != header->cells + 1)
            return false;
    return true;
}

bool shapes_read(line_reader *lines, size_t last_line, const char *date_format,
                 struct row_shapes *shapes, problem *failure) {
    const bookmark mark = lines_bookmark(lines);
    csv_row row = {.separator = shapes->separator};
    read_status status = READ_OK;
    for (shapes->count = 0; shapes->count < SAMPLE_ROWS; shapes->count++) {
        const size_t previous_line = lines_number(lines);
        status = csv_read(lines, last_line, csv_is_ruled, &row, failure);
        if (status != READ_OK && !row.malformed)
            break;
        row_shape *next = &shapes->rows[shapes->count];
        *next = row.malformed ? (row_shape){.line = row.line, .cells = 1, .malformed = true}
                              : shape_of(&row, date_format);
        if (shapes->count > 0 && row.line > previous_line + 1 && !next[-1].starts_with_value)
            next[-1].aside = true;
    }
    const bool failed = status == READ_FAILED && !row.malformed;
    csv_free(&row);
    lines_return(lines, mark);
    join_long_comments(shapes);
    shapes->lacks_first_name = lacks_first_name(shapes);
    if (shapes->lacks_first_name) {
        shapes->rows[0].cells++;
        shapes->rows[0].extent++;
        shapes->rows[0].starts_empty = true;
    }
    return !failed;
}

/* A header may leave the column of row labels unnamed. */
static size_t breadth(const row_shape *row) {
    return row->filled + row->starts_empty;
}

static size_t greatest_breadth(const struct row_shapes *shapes) {
    size_t greatest = 0;
    for (size_t i = 0; i < shapes->count; i++)
        if (breadth(&shapes->rows[i]) > greatest)
            greatest = breadth(&shapes->rows[i]);
    return greatest;
}

/* As "Shop report,March,2024,draft" is: names follow it, and then a row with more values. */
static bool is_wide_title(const struct row_shapes *shapes, size_t index, size_t full) {
    const row_shape *row = &shapes->rows[index], *names = row + 1;
    return index + 2 < shapes->count && holds_only_names(names) && names->texts == names->filled &&
           breadth(names) == full && !names->repeats && !names->starts_empty && row->texts > 0 &&
           row->values < names[1].values && !row->starts_with_value;
}

/* A title may hold a value too, as in "Exported,2024-03-09", but it seldom fills the table. */
static size_t first_data_row(const struct row_shapes *shapes) {
    const size_t full = greatest_breadth(shapes);
    for (size_t i = 0; i < shapes->count; i++) {
        const row_shape *row = &shapes->rows[i];
        if (row->values > 0 && !row->aside && !is_wide_title(shapes, i, full) &&
            (breadth(row) == full || (row->starts_with_value && row->filled > 1)))
            return i;
    }
    return shapes->count;
}

static bool is_remark(const row_shape *row, size_t full) {
    const bool lone_text = row->extent == 1 && row->texts == 1;
    return (lone_text && full > 1) ||
           (row->aside && row->texts > 0 && row->cells < full && row->values < row->filled);
}

/* The fullest row of names above the data. Of equals the first, as a row of units may follow. */
static const row_shape *fullest_names(const struct row_shapes *shapes, size_t from, size_t data) {
    const row_shape *best = NULL;
    for (const row_shape *row = shapes->rows + from; row < shapes->rows + data; row++) {
        if (!holds_only_names(row))
            continue;
        const bool fuller = !best || breadth(row) > breadth(best);
        if (fuller || (best->aside && breadth(row) == breadth(best) && row->texts == row->filled))
            best = row;
    }
    return best;
}

size_t shapes_table_start(const struct row_shapes *shapes, bool may_have_header) {
    const size_t full = greatest_breadth(shapes), data = first_data_row(shapes);
    size_t start = 0;
    while (start + 1 < shapes->count && is_remark(&shapes->rows[start], full))
        start++;
    /* In a table of nothing but text, any row could pass for the header. */
    if (!may_have_header || data == shapes->count)
        return start;
    const row_shape *names = fullest_names(shapes, start, data);
    return names && !is_remark(names, full) ? (size_t)(names - shapes->rows) : start;
}

/* What speaks for a separator. */
typedef struct {
    size_t first_line; /* of the table */
    bool even;         /* its first row has several cells, and any row below has as many */
    bool headed;       /* and they are names, above such a row */
    bool mixed;        /* it has both text and values, as a title such as Sales 2024 does */
    size_t cuts;
    size_t value_bytes, uncut_value_bytes; /* in rows of several cells, and in the others */
} merits;

static merits merits_of(const struct row_shapes *shapes) {
    const size_t start = shapes_table_start(shapes, true);
    const row_shape *first = &shapes->rows[start], *below = first + 1;
    const bool alone = start + 1 >= shapes->count;
    merits found = {.first_line = first->line};
    /* A malformed row may merely have a quoted cell that runs past the last line read. */
    found.even =
        first->extent > 1 && (alone || below->malformed ||
                              (below->cells >= first->extent && below->extent <= first->cells));
    found.mixed = first->texts > 0 && first->values > 0;
    found.headed = found.even && !alone && first->values < first->texts;
    for (const row_shape *row = shapes->rows; row < shapes->rows + shapes->count; row++) {
        found.cuts += row->cells - 1;
        *(row->cells > 1 ? &found.value_bytes : &found.uncut_value_bytes) += row->value_bytes;
    }
    return found;
}

/* Cut at commas, 0,5;1,5;2,5 looks like names too. So a header counts only against a reading that
 * would skip its line, or that makes no table. */
static bool wins_by_header(merits a, merits b) {
    return a.headed && !b.headed && !(b.even && b.first_line <= a.first_line);
}

bool shapes_are_likelier(const struct row_shapes *a, const struct row_shapes *b) {
    const merits ours = merits_of(a), theirs = merits_of(b);
    if (wins_by_header(ours, theirs) || wins_by_header(theirs, ours))
        return ours.headed;
    /* The wrong separator cuts values apart or glues them to text, so finds fewer of their bytes.
     */
    if (ours.value_bytes != theirs.value_bytes)
        return ours.value_bytes > theirs.value_bytes;
    if (ours.headed && theirs.headed && ours.first_line != theirs.first_line)
        return ours.first_line < theirs.first_line;
    return ours.cuts > theirs.cuts;
}

bool shapes_are_plainly_likelier(const struct row_shapes *a, const struct row_shapes *b) {
    const merits ours = merits_of(a), theirs = merits_of(b);
    const bool may_win = a->separator == ' ' ? !theirs.even && !ours.mixed
                                             : !theirs.even || ours.first_line <= theirs.first_line;
    return ours.even && may_win && ours.value_bytes > theirs.value_bytes + theirs.uncut_value_bytes;
}

bool shapes_are_in_doubt(const struct row_shapes *a, const struct row_shapes *b) {
    const merits ours = merits_of(a), theirs = merits_of(b);
    return ours.even && theirs.even && ours.first_line == theirs.first_line && !ours.headed;
}
