/* What a cell looks like, before the decimal mark and the order of dates are known. */
#ifndef BREGMAN_CLI_IO_CSV_CELL_KIND_H
#define BREGMAN_CLI_IO_CSV_CELL_KIND_H

#include "io/span.h"

typedef enum {
    CELL_MISSING,
    CELL_NUMBER,
    CELL_DRESSED_NUMBER, /* 12%, $5, inf */
    CELL_TIME,
    CELL_TEXT
} cell_kind;

enum { LONGEST_MISSING_MARKER = 6 }; /* in bytes */
bool cell_marks_missing(span cell);

/* Every cell of text is asked, and its length or first letter answers for most. */
static inline bool cell_is_missing(span cell) {
    if (cell.length == 0 || cell.length > LONGEST_MISSING_MARKER)
        return cell.length == 0;
    const char first = cell.text[0];
    return (first == 'N' || first == 'n' || first == '#' || first == '\\' || first == '<' ||
            first == '-') &&
           cell_marks_missing(cell);
}

bool cell_is_time(span cell, const char *date_format);
cell_kind cell_kind_of(span cell, const char *date_format);

#endif
