/* What a cell looks like, before the decimal mark and the order of dates are known. */
#ifndef BREGMAN_CLI_IO_CSV_CELL_KIND_H
#define BREGMAN_CLI_IO_CSV_CELL_KIND_H

#include "io/span.h"

#include <bregman/host.h>

typedef enum {
    CELL_MISSING,
    CELL_NUMBER,
    CELL_DRESSED_NUMBER, /* 12%, $5, inf */
    CELL_TIME,
    CELL_TEXT
} cell_kind;

static inline bool cell_is_missing(span cell) {
    return bregman_is_missing(cell.text, cell.length);
}

bool cell_is_time(span cell, const char *date_format);
cell_kind cell_kind_of(span cell, const char *date_format);

#endif
