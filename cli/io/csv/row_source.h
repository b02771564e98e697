/* The rows below the header, each checked to be as wide as the table. */
#ifndef BREGMAN_CLI_IO_CSV_ROW_SOURCE_H
#define BREGMAN_CLI_IO_CSV_ROW_SOURCE_H

#include "csv_row.h"
#include "io/sniff/dialect.h"
#include "skipped.h"

typedef struct {
    csv_row row; /* the last one read; first, so that it leads back here */
    line_reader *lines;
    struct dialect dialect;
    struct origin origin;
    size_t width;
    bool keeps_empty_rows; /* those within the table that have a cell for each column */
    size_t filled_line;    /* of a row that is known to follow them */
    char *header;          /* as it was written, if rows that repeat it are skipped */
    size_t header_length, line_below_header;
    size_t first_note, first_gap; /* lines; the gap is the one above its line */
    size_t closing_line;          /* where the notes that were left out begin, or 0 */
    struct skipped skipped;
} row_source;

read_status rows_next(row_source *source, problem *failure);
/* Takes the last row read for a header that joined files repeat. False if memory runs out. */
bool rows_skip_repeats(row_source *source);
void rows_close(row_source *source);

/* A look at the current row and those after it, which ends with the current row as it was. */
struct preview {
    row_source *source;
    bookmark mark;
    size_t rows, byte_limit;
    read_status status; /* READ_END once the file has ended */
    problem *failure;
};

struct preview preview_begin(row_source *source, size_t byte_limit, problem *failure);
/* Moves to the next row; false at the limit, the end or a failure. */
bool preview_next(struct preview *preview);
size_t preview_bytes(const struct preview *preview);
/* False if the preview failed. */
bool preview_end(struct preview *preview);

#endif
