#include "csv_row.h"

#include "place.h"

#include <stdlib.h>

typedef struct {
    line_reader *lines;
    char separator;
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
    const size_t capacity = row->count < MOST_COLUMNS / 4 ? 2 * row->count + 16 : MOST_COLUMNS;
    csv_cell *cells = realloc(row->cells, capacity * sizeof *cells);
    if (!cells)
        return out_of_memory(split->failure);
    row->cells = cells;
    row->capacity = capacity;
    return true;
}

static bool is_visible_ascii(char letter) {
    return (unsigned char)letter > ' ' && (unsigned char)letter < 0x80;
}

static inline void add_cell(csv_row *row, size_t start, size_t end, bool quoted) {
    span cell = {row->text.text + start, end - start};
    if (cell.length > 0 &&
        !(is_visible_ascii(cell.text[0]) && is_visible_ascii(cell.text[cell.length - 1])))
        cell = span_trim(cell);
    row->cells[row->count++] =
        (csv_cell){(uint32_t)(cell.text - row->text.text), (uint32_t)cell.length, quoted};
    if (cell.length > 0)
        row->extent = row->count;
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
    skip_blanks(split, split->separator);
    if (!at_end(split) && next_letter(split) != split->separator)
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
        if (row->count == row->capacity && !make_room(split))
            return false;
        /* Two tabs enclose an empty cell, but a run of spaces is one separator. */
        skip_blanks(split, split->separator == '\t' ? '\t' : '\0');
        if (!at_end(split) && next_letter(split) == '"') {
            if (!split_quoted(split))
                return false;
        } else {
            const size_t start = split->at;
            if (start == 0 && split->separator == ' ' && span_take_prefix(&rest, remark))
                split->at += strlen(*remark);
            split->at = find(split, split->separator);
            add_cell(row, start, split->at, false);
        }
        if (at_end(split))
            return true;
    }
}

enum { STRETCH = 64 };

/* Bit i is set if byte i of the stretch is that letter. */
static uint64_t places_of(char letter, const char stretch[STRETCH]) {
    const uint64_t ones = 0x0101010101010101, low = 0x7F * ones;
    uint64_t places = 0;
    for (size_t i = 0; i < STRETCH; i += sizeof places) {
        uint64_t word = 0;
        memcpy(&word, stretch + i, sizeof word);
        word ^= ones * (unsigned char)letter;
        const uint64_t found = ~(((word & low) + low) | word | low) >> 7;
        places |= found * 0x0102040810204080 >> 56 << i;
    }
    return places;
}

/* Without quotes every separator ends a cell, so no cell's search need wait for the one before. */
static bool split_unquoted_row(splitter *split) {
    csv_row *row = split->row;
    const span text = row->text;
    size_t start = 0;
    for (size_t at = 0; at <= text.length; at += STRETCH) {
        char last[STRETCH] = {0};
        const char *stretch = text.text + at;
        if (text.length - at < STRETCH) {
            stretch = memcpy(last, stretch, text.length - at);
            last[text.length - at] = split->separator;
        }
        for (uint64_t ends = places_of(split->separator, stretch); ends; ends &= ends - 1) {
            const size_t end = at + (size_t)__builtin_ctzll(ends);
            if (row->count == row->capacity && !make_room(split))
                return false;
            add_cell(row, start, end, false);
            start = end + 1;
        }
    }
    return true;
}

static bool is_unquoted(const splitter *split) {
    return __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ && split->separator != ' ' &&
           find(split, '"') == split->row->text.length;
}

/* Such as ----+----, which the shells of databases draw below the header. */
static bool is_ruled_line(span text, char separator) {
    size_t dashes = 0;
    bool ruled = false;
    for (size_t i = 0; i < text.length; i++) {
        const char letter = text.text[i];
        if (letter != '-' && letter != '+' && letter != ' ' && letter != separator)
            return false;
        dashes = letter == '-' ? dashes + 1 : 0;
        ruled |= dashes == 3;
    }
    return ruled;
}

read_status csv_read(line_reader *lines, char separator, size_t last_line, csv_row *row,
                     problem *failure) {
    row->malformed = false;
    const line_position start = lines_position(lines);
    for (;;) {
        const read_status status =
            lines_number(lines) < last_line ? lines_next(lines, &row->text, failure) : READ_END;
        if (status != READ_OK)
            return status;
        row->line = lines_number(lines);
        row->count = row->extent = 0;
        splitter split = {lines, separator, last_line, row, 0, failure};
        if (!(is_unquoted(&split) ? split_unquoted_row(&split) : split_row(&split)))
            return READ_FAILED;
        if (row->extent > 0 && !is_ruled_line(row->text, separator))
            return READ_OK;
        if (!lines_check_gap(lines, start, failure))
            return READ_FAILED;
    }
}

void csv_free(csv_row *row) {
    free(row->cells);
}

void csv_copy(const csv_row *row, size_t index, char *copy) {
    const span cell = csv_text(row, index);
    const bool quoted = row->cells[index].quoted;
    for (size_t i = 0; i < cell.length; i++) {
        *copy++ = cell.text[i];
        i += quoted && cell.text[i] == '"';
    }
    *copy = '\0';
}
