/* It has no values, and text only above values. "Ann,absent,absent" has text above text too, and so
 * stays data, to be refused. */
#include "units_row.h"

#include "io/csv/cell_kind.h"

#include <ctype.h>
#include <stdlib.h>

enum { ROWS_BELOW = 50 };

struct unit {
    bool given;
    bool is_word; /* and so could be a value of a column of text, as "-" or "[name]" could not */
    size_t values, texts; /* below it */
};

static cell_kind kind_at(const row_source *source, size_t index) {
    return index < source->row.count
               ? cell_kind_of(csv_text(&source->row, index), source->dialect.date_format)
               : CELL_MISSING;
}

static bool study_first_row(const row_source *source, struct unit *units) {
    for (size_t i = 0; i < source->width && i < source->row.count; i++) {
        const span cell = csv_text(&source->row, i);
        const cell_kind kind = kind_at(source, i);
        if (kind != CELL_MISSING && (kind != CELL_TEXT || isdigit((unsigned char)cell.text[0])))
            return false;
        units[i].given = kind == CELL_TEXT;
        units[i].is_word = units[i].given && !ispunct((unsigned char)cell.text[0]) &&
                           !span_is_any_of(cell, (const char *const[]){"unit", "units", NULL});
    }
    return source->row.extent <= source->width;
}

/* In a table of one column, a unit and a mistyped number look alike. */
static bool lie_above_values(const struct unit *units, size_t width) {
    size_t count = 0;
    for (const struct unit *unit = units; unit < units + width; unit++) {
        if (unit->is_word && unit->texts > 0)
            return false;
        count += unit->given && unit->values > 0 && unit->texts == 0;
    }
    return count > 0 && width > 1;
}

static read_status next_row(row_source *source, problem *failure) {
    return csv_read(source->lines, SIZE_MAX, csv_is_ruled, &source->row, failure);
}

bool skip_units(row_source *source, problem *failure) {
    struct unit *units = calloc(source->width, sizeof *units);
    if (!units)
        return out_of_memory(failure);
    const bookmark mark = lines_bookmark(source->lines);
    read_status status = next_row(source, failure);
    const bool possible = status == READ_OK && study_first_row(source, units);
    for (size_t row = 0;
         possible && row < ROWS_BELOW && lines_bytes_since(source->lines, mark) < MEBIBYTE &&
         (status = next_row(source, failure)) == READ_OK;
         row++)
        for (size_t i = 0; i < source->width; i++) {
            const cell_kind kind = kind_at(source, i);
            units[i].texts += kind == CELL_TEXT && units[i].values == 0; /* not a closing note */
            units[i].values += kind != CELL_TEXT && kind != CELL_MISSING;
        }
    const bool found = possible && lie_above_values(units, source->width);
    free(units);
    lines_return(source->lines, mark);
    if (status == READ_FAILED || (found && next_row(source, failure) != READ_OK))
        return false;
    if (found)
        skipped_add(&source->skipped, source->row.line, "units");
    return true;
}
