/* The first rows of a file, reduced to what tells titles, header and data apart. */
#ifndef BREGMAN_CLI_IO_SNIFF_ROW_SHAPES_H
#define BREGMAN_CLI_IO_SNIFF_ROW_SHAPES_H

#include "io/csv/csv_row.h"

enum { SAMPLE_ROWS = 200 };

typedef struct {
    size_t line;
    size_t cells, extent, filled; /* all cells; up to the last filled one; those not empty */
    size_t texts, values;         /* values are numbers and times */
    size_t value_bytes;           /* of those, and of numbers with units */
    bool starts_empty, starts_with_value;
    bool starts_quoted, all_quoted;
    bool repeats;    /* a text is the same as the one before it, as units are and names are not */
    bool commented;  /* by "#" */
    bool aside;      /* marked as a remark: by "#", by "Key:", or by an empty line below */
    bool malformed;  /* it cannot be split at this separator */
    bool one_number; /* the whole line reads as one number with a decimal comma */
} row_shape;

struct row_shapes {
    char separator;
    bool lacks_first_name; /* the header has no cell for the labels of the rows */
    size_t count;
    row_shape rows[SAMPLE_ROWS];
};

/* Measures the rows up to `last_line`, split at `shapes->separator`, and goes back. */
bool shapes_read(line_reader *lines, size_t last_line, const char *date_format,
                 struct row_shapes *shapes, problem *failure);

/* The first row of the table: the header if there is one. All rows above it are titles. */
size_t shapes_table_start(const struct row_shapes *shapes, bool may_have_header);

/* Whether `a` was split at a likelier separator than `b`. */
bool shapes_are_likelier(const struct row_shapes *a, const struct row_shapes *b);

/* The same for a space or a bar, which are so common in text that they must prove themselves. */
bool shapes_are_plainly_likelier(const struct row_shapes *a, const struct row_shapes *b);

/* Whether both make a table from the same line on, and no header speaks for `a`. */
bool shapes_are_in_doubt(const struct row_shapes *a, const struct row_shapes *b);

static inline bool holds_only_names(const row_shape *row) {
    return row->texts > 0 && row->values == 0;
}

#endif
