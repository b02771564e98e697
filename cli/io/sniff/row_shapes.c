/* The worst mistake here is to skip data as if it were a title. So a row is skipped only if it is
 * plainly a remark, or if a fuller row of names stands between it and the first row of data. */
#include "row_shapes.h"

#include "io/csv/cell_kind.h"
#include "io/csv/number_format.h"

static row_outline outline_row(const csv_row *row, const char *date_format) {
    const span first = csv_text(row, 0);
    const bool marked = first.length > 1 &&
                        (first.text[0] == '#' || first.text[first.length - 1] == ':') &&
                        cell_kind_of(first, date_format) == CELL_TEXT;
    double ignored = 0;
    row_outline result = {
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
        result.value_bytes += kind == CELL_TEXT || kind == CELL_MISSING ? 0 : cell.length;
        if (kind == CELL_NUMBER || kind == CELL_TIME) {
            result.values++;
            result.starts_with_value |= i == 0;
        }
    }
    return result;
}

/* A comment that is wider than the table is no header, but a sentence. */
static void join_long_comments(struct outline *outline) {
    size_t widest = 0;
    for (const row_outline *row = outline->rows; row < outline->rows + outline->count; row++)
        if (!row->commented && row->cells > widest)
            widest = row->cells;
    for (row_outline *row = outline->rows; row < outline->rows + outline->count; row++)
        if (widest > 0 && row->extent > widest)
            *row = (row_outline){row->line, 1, 1, 1, .texts = 1, .aside = true};
}

/* R's write.table quotes the names of columns and of rows, and has no cell above the latter.
 * Between commas the extra cell could as well be half of 1,5. */
static bool lacks_first_name(const struct outline *outline) {
    const row_outline *header = outline->rows;
    if (outline->separator == ',' || outline->count < 2 || !header->all_quoted ||
        header[1].all_quoted || header[1].values == 0)
        return false;
    for (const row_outline *row = header + 1; row < header + outline->count; row++)
        if (!row->starts_quoted || row->extent != header->cells + 1)
            return false;
    return true;
}

bool outline_read(line_reader *lines, size_t last_line, const char *date_format,
                  struct outline *outline, problem *failure) {
    const bookmark mark = lines_bookmark(lines);
    csv_row row = {0};
    read_status status = READ_OK;
    for (outline->count = 0; outline->count < OUTLINE_ROWS; outline->count++) {
        const size_t previous_line = lines_number(lines);
        status = csv_read(lines, outline->separator, last_line, &row, failure);
        if (status != READ_OK && !row.malformed)
            break;
        row_outline *next = &outline->rows[outline->count];
        *next = row.malformed ? (row_outline){.line = row.line, .cells = 1, .malformed = true}
                              : outline_row(&row, date_format);
        if (outline->count > 0 && row.line > previous_line + 1 && !next[-1].starts_with_value)
            next[-1].aside = true;
    }
    const bool failed = status == READ_FAILED && !row.malformed;
    csv_free(&row);
    lines_return(lines, mark);
    join_long_comments(outline);
    outline->lacks_first_name = lacks_first_name(outline);
    if (outline->lacks_first_name) {
        outline->rows[0].cells++;
        outline->rows[0].extent++;
        outline->rows[0].starts_empty = true;
    }
    return !failed;
}

/* A header may leave the column of row labels unnamed. */
static size_t breadth(const row_outline *row) {
    return row->filled + row->starts_empty;
}

static size_t greatest_breadth(const struct outline *outline) {
    size_t greatest = 0;
    for (size_t i = 0; i < outline->count; i++)
        if (breadth(&outline->rows[i]) > greatest)
            greatest = breadth(&outline->rows[i]);
    return greatest;
}

/* A title may hold a value too, as in "Exported,2024-03-09", but it does not fill the table. */
static size_t first_data_row(const struct outline *outline) {
    const size_t full = greatest_breadth(outline);
    for (size_t i = 0; i < outline->count; i++) {
        const row_outline *row = &outline->rows[i];
        if (row->values > 0 && !row->aside &&
            (breadth(row) == full || (row->starts_with_value && row->filled > 1)))
            return i;
    }
    return outline->count;
}

static bool is_remark(const row_outline *row, size_t full) {
    const bool lone_text = row->extent == 1 && row->texts == 1;
    return (lone_text && full > 1) ||
           (row->aside && row->texts > 0 && row->cells < full && row->values < row->filled);
}

/* The fullest row of names above the data. Of equals the first, as a row of units may follow. */
static const row_outline *fullest_names(const struct outline *outline, size_t from, size_t data) {
    const row_outline *best = NULL;
    for (const row_outline *row = outline->rows + from; row < outline->rows + data; row++) {
        if (!holds_only_names(row))
            continue;
        const bool fuller = !best || breadth(row) > breadth(best);
        if (fuller || (best->aside && breadth(row) == breadth(best) && row->texts == row->filled))
            best = row;
    }
    return best;
}

size_t outline_table_start(const struct outline *outline, bool may_have_header) {
    const size_t full = greatest_breadth(outline), data = first_data_row(outline);
    size_t start = 0;
    while (start + 1 < outline->count && is_remark(&outline->rows[start], full))
        start++;
    /* In a table of nothing but text, any row could pass for the header. */
    if (!may_have_header || data == outline->count)
        return start;
    const row_outline *names = fullest_names(outline, start, data);
    return names && !is_remark(names, full) ? (size_t)(names - outline->rows) : start;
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

static merits merits_of(const struct outline *outline) {
    const size_t start = outline_table_start(outline, true);
    const row_outline *first = &outline->rows[start], *below = first + 1;
    const bool alone = start + 1 >= outline->count;
    merits found = {.first_line = first->line};
    /* A malformed row may merely have a quoted cell that runs past the outline's last line. */
    found.even =
        first->extent > 1 && (alone || below->malformed ||
                              (below->cells >= first->extent && below->extent <= first->cells));
    found.mixed = first->texts > 0 && first->values > 0;
    found.headed = found.even && !alone && first->values < first->texts;
    for (const row_outline *row = outline->rows; row < outline->rows + outline->count; row++) {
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

bool outline_is_likelier(const struct outline *a, const struct outline *b) {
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

bool outline_is_plainly_likelier(const struct outline *a, const struct outline *b) {
    const merits ours = merits_of(a), theirs = merits_of(b);
    const bool may_win = a->separator == ' ' ? !theirs.even && !ours.mixed
                                             : !theirs.even || ours.first_line <= theirs.first_line;
    return ours.even && may_win && ours.value_bytes > theirs.value_bytes + theirs.uncut_value_bytes;
}

bool outline_is_in_doubt(const struct outline *a, const struct outline *b) {
    const merits ours = merits_of(a), theirs = merits_of(b);
    return ours.even && theirs.even && ours.first_line == theirs.first_line && !ours.headed;
}
