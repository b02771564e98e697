#include "csv_row.h"

#include "io/grow.h"
#include "io/stretch.h"

#include <stdlib.h>

typedef struct {
    line_reader *lines;
    size_t last_line;
    csv_row *row;
    size_t at; /* the offset in the row's text */
    problem *failure;
} splitter;

static bool at_end(const splitter *split) {
    return split->at == split->row->text.length;
}

static char next_letter(const splitter *split) {
    return split->row->text.text[split->at];
}

/* The offset of the next such letter, or the row's length. */
static size_t find(const splitter *split, char letter) {
    const span text = split->row->text;
    const char *found = memchr(text.text + split->at, letter, text.length - split->at);
    return found ? (size_t)(found - text.text) : text.length;
}

static void skip_blanks(splitter *split, char except) {
    while (!at_end(split) && (next_letter(split) == ' ' || next_letter(split) == '\t') &&
           next_letter(split) != except)
        split->at++;
}

static bool refuse(splitter *split, size_t line, const char *cause) {
    split->row->malformed = true;
    const place where = {lines_name(split->lines), line, split->row->count + 1, NULL};
    return complain_at(split->failure, where, "%s", cause);
}

static bool make_room(splitter *split) {
    csv_row *row = split->row;
    if (row->count == MOST_COLUMNS) {
        row->malformed = true;
        return complain_at(split->failure,
                           (place){.file = lines_name(split->lines), .line = row->line},
                           "the row has more than the limit of %d columns; check that the file "
                           "has one row on each line",
                           MOST_COLUMNS);
    }
    const size_t capacity =
        STRETCH + (row->count < MOST_COLUMNS / 4 ? 2 * row->count + 16 : MOST_COLUMNS);
    if (!resize(&row->cells, capacity, sizeof *row->cells))
        return out_of_memory(split->failure);
    row->capacity = capacity;
    return true;
}

static bool is_visible_ascii(char letter) {
    return (unsigned char)letter > ' ' && (unsigned char)letter < 0x80;
}

static inline void trim_cell(const csv_row *row, csv_cell *cell) {
    const span text = {row->text.text + cell->start, cell->length};
    if (text.length == 0 ||
        (is_visible_ascii(text.text[0]) && is_visible_ascii(text.text[text.length - 1])))
        return;
    const span trimmed = span_trim(text);
    cell->start = (uint32_t)(trimmed.text - row->text.text);
    cell->length = (uint32_t)trimmed.length;
}

static void add_cell(csv_row *row, size_t start, size_t end, bool quoted) {
    const bool escaped = quoted && memchr(row->text.text + start, '"', end - start);
    row->cells[row->count] = (csv_cell){(uint32_t)start, (uint32_t)(end - start), quoted, escaped};
    trim_cell(row, &row->cells[row->count++]);
}

static bool join_next_line(splitter *split, size_t opening_line) {
    const bool may_join =
        split->row->text.length <= LONGEST_LINE && lines_number(split->lines) < split->last_line;
    const read_status status =
        may_join ? lines_extend(split->lines, &split->row->text, split->failure) : READ_END;
    if (status == READ_END)
        return refuse(split, opening_line,
                      "a quote opens here and never closes; close it, or remove it");
    return status == READ_OK;
}

static bool split_quoted(splitter *split) {
    const size_t start = ++split->at, opening_line = lines_number(split->lines);
    for (;;) {
        split->at = find(split, '"');
        if (at_end(split)) {
            if (!join_next_line(split, opening_line))
                return false;
            continue;
        }
        split->at++;
        if (at_end(split) || next_letter(split) != '"')
            break;
        split->at++;
    }
    const size_t end = split->at - 1;
    skip_blanks(split, split->row->separator);
    if (!at_end(split) && next_letter(split) != split->row->separator)
        return refuse(split, opening_line,
                      lines_number(split->lines) == opening_line
                          ? "text follows the closing quote; put the whole cell in quotes, and "
                            "double each quote inside it"
                          : "a quote opens here and never closes at the end of a cell; close it, "
                            "or remove it");
    add_cell(split->row, start, end, true);
    return true;
}

static bool split_row(splitter *split) {
    static const char *const remark[] = {"# ", NULL}; /* whose space separates nothing */
    csv_row *row = split->row;
    span rest = row->text;
    for (;; split->at++) {
        if (row->count + STRETCH >= row->capacity && !make_room(split))
            return false;
        /* Two tabs enclose an empty cell, but a run of spaces is one separator. */
        skip_blanks(split, split->row->separator == '\t' ? '\t' : '\0');
        if (!at_end(split) && next_letter(split) == '"') {
            if (!split_quoted(split))
                return false;
        } else {
            const size_t start = split->at;
            if (start == 0 && split->row->separator == ' ' && span_take_prefix(&rest, remark))
                split->at += strlen(*remark);
            split->at = find(split, split->row->separator);
            add_cell(row, start, split->at, false);
        }
        if (at_end(split))
            return true;
    }
}

static inline letters are(letters next, signed char letter) {
    return next == letter;
}

/* Bytes beyond ASCII are negative, and so pass. */
static inline letters may_be_blank_but_for(letters next, signed char separator) {
    return (next <= ' ') & (next != separator);
}

/* Whether each of the row's quotes is the first or the last letter of a cell that has both. */
static bool unquote_cells(csv_row *row, size_t quotes) {
    for (csv_cell *cell = row->cells; quotes > 0 && cell < row->cells + row->count; cell++) {
        const char *text = row->text.text + cell->start;
        if (cell->length > 1 && text[0] == '"' && text[cell->length - 1] == '"') {
            *cell = (csv_cell){cell->start + 1, cell->length - 2, true, false};
            quotes -= 2;
        }
    }
    return quotes == 0;
}

/* In most rows every separator ends a cell, so no cell's search need wait for the one before.
 * False if the row needs the care of split_row, which also makes room for the cells. */
static bool split_quickly(csv_row *row) {
    const char separator = row->separator;
    const span text = row->text;
    if (separator == ' ' || row->capacity == 0)
        return false;
    csv_cell *cell = row->cells;
    uint64_t blanks = 0;
    size_t start = 0, quotes = 0;
    for (size_t at = 0; at <= text.length; at += STRETCH) {
        const char *stretch = text.text + at;
        const uint64_t last = text.length - at < STRETCH ? (uint64_t)1 << (text.length - at) : 0;
        const uint64_t within = last - 1, quoted = mask_of(stretch, are, '"') & within;
        uint64_t ends = (mask_of(stretch, are, separator) & within) | last;
        blanks |= mask_of(stretch, may_be_blank_but_for, separator) & within;
        quotes += quoted ? (size_t)__builtin_popcountll(quoted) : 0;
        if (row->capacity - (size_t)(cell - row->cells) < STRETCH)
            return false;
        for (; ends; ends &= ends - 1) {
            const size_t end = at + (size_t)__builtin_ctzll(ends);
            *cell++ = (csv_cell){(uint32_t)start, (uint32_t)(end - start), false, false};
            start = end + 1;
        }
    }
    if (cell - row->cells > MOST_COLUMNS)
        return false;
    row->count = (size_t)(cell - row->cells);
    if (quotes > 0 && !unquote_cells(row, quotes)) {
        row->count = 0;
        return false;
    }
    for (size_t i = 0; blanks && i < row->count; i++)
        trim_cell(row, &row->cells[i]);
    return true;
}

bool csv_is_ruled(const csv_row *row) {
    const span text = row->text;
    size_t dashes = 0;
    bool ruled = false;
    for (size_t i = 0; i < text.length; i++) {
        const char letter = text.text[i];
        if (letter != '-' && letter != '+' && letter != ' ' && letter != row->separator)
            return false;
        dashes = letter == '-' ? dashes + 1 : 0;
        ruled |= dashes == 3;
    }
    return ruled;
}

read_status csv_read(line_reader *lines, size_t last_line, bool (*skips)(const csv_row *),
                     csv_row *row, problem *failure) {
    row->malformed = false;
    const line_position start = lines_position(lines);
    for (;;) {
        const read_status status =
            lines_number(lines) < last_line ? lines_next(lines, &row->text, failure) : READ_END;
        if (status != READ_OK)
            return status;
        row->line = lines_number(lines);
        row->count = 0;
        splitter split = {lines, last_line, row, 0, failure};
        if (!split_quickly(row) && !split_row(&split))
            return READ_FAILED;
        for (row->extent = row->count; row->extent > 0 && row->cells[row->extent - 1].length == 0;)
            row->extent--;
        if ((row->extent > 0 || row->keeps_empty) && !skips(row))
            return READ_OK;
        if (!lines_check_gap(lines, start, failure))
            return READ_FAILED;
    }
}

bool csv_pad(csv_row *row, size_t width) {
    if (!grow(&row->cells, &row->capacity, width, sizeof *row->cells))
        return false;
    while (row->count < width)
        row->cells[row->count++] = (csv_cell){0};
    return true;
}

void csv_free(csv_row *row) {
    free(row->cells);
}

void csv_copy(const csv_row *row, size_t index, char *copy) {
    const span cell = csv_text(row, index);
    for (size_t i = 0; i < cell.length; i += 1 + (row->cells[index].escaped && cell.text[i] == '"'))
        *copy++ = cell.text[i];
    *copy = '\0';
}
