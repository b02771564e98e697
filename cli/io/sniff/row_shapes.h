/* The first rows of a file, reduced to what tells titles, header and data apart. */
#ifndef BREGMAN_CLI_IO_SNIFF_ROW_SHAPES_H
#define BREGMAN_CLI_IO_SNIFF_ROW_SHAPES_H

#include "io/csv/csv_row.h"

enum { OUTLINE_ROWS = 200 };

typedef struct {
    size_t line;
    size_t cells, extent, filled; /* all cells; up to the last filled one; those not empty */
    size_t texts, values;         /* values are numbers and times */
    size_t value_bytes;           /* of those, and of numbers with units */
    bool starts_empty, starts_with_value;
    bool starts_quoted, all_quoted;
    bool commented;  /* by "#" */
    bool aside;      /* marked as a remark: by "#", by "Key:", or by an empty line below */
    bool malformed;  /* it cannot be split at this separator */
    bool one_number; /* the whole line reads as one number with a decimal comma */
} row_outline;

struct outline {
    char separator;
    bool lacks_first_name; /* the header has no cell for the labels of the rows */
    size_t count;
    row_outline rows[OUTLINE_ROWS];
};

/* Outlines the rows up to `last_line`, split at the outline's separator, and goes back. */
bool outline_read(line_reader *lines, size_t last_line, const char *date_format,
                  struct outline *outline, problem *failure);

/* The first row of the table: the header if there is one. All rows above it are titles. */
size_t outline_table_start(const struct outline *outline, bool may_have_header);

/* Whether `a` was split at a likelier separator than `b`. */
bool outline_is_likelier(const struct outline *a, const struct outline *b);

/* The same for a space or a bar, which are so common in text that they must prove themselves. */
bool outline_is_plainly_likelier(const struct outline *a, const struct outline *b);

/* Whether both make a table from the same line on, and no header speaks for `a`. */
bool outline_is_in_doubt(const struct outline *a, const struct outline *b);

static inline bool holds_only_names(const row_outline *row) {
    return row->texts > 0 && row->values == 0;
}

#endif
