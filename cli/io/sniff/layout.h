/* Finds the table in a file: its separator, its first row and its width. */
#ifndef BREGMAN_CLI_IO_SNIFF_LAYOUT_H
#define BREGMAN_CLI_IO_SNIFF_LAYOUT_H

#include "dialect.h"
#include "io/csv/skipped.h"
#include "io/stream/line_reader.h"

struct layout {
    size_t width; /* 0 if the file is empty */
    struct skipped titles;
    bool has_header;
    bool lacks_first_name; /* the header's first cell names the second column */
    bool header_differs;   /* it has text above a value, so no row of data can be the same */
};

/* Settles the dialect's separator, and leaves the reader just before the table's first row. */
bool layout_find(line_reader *lines, struct dialect *dialect, struct layout *layout,
                 problem *failure);

#endif
