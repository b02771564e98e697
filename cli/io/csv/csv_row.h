/* Splits lines into cells. A quote is special only at a cell's start, so `5" disk` is plain text,
 * and only blanks may follow the quote that closes a cell. */
#ifndef BREGMAN_CLI_IO_CSV_CSV_ROW_H
#define BREGMAN_CLI_IO_CSV_CSV_ROW_H

#include "io/stream/line_reader.h"

#include <stdint.h>

enum { MOST_COLUMNS = 100000 };

/* Offsets, not pointers: the text moves when a quoted cell runs on to another line. */
typedef struct {
    uint32_t start, length;
    bool quoted, escaped; /* escaped: it holds doubled quotes */
} csv_cell;

/* Start it with its separator alone, and use it for row after row. */
typedef struct {
    char separator;
    span text;
    size_t line; /* where the row begins */
    csv_cell *cells;
    size_t count, capacity;
    size_t extent;    /* the count, less the empty cells at the end */
    bool keeps_empty; /* empty rows are skipped only if `skips` says so */
    bool malformed;   /* the read failed on this row's quotes or size, so later lines can be read */
} csv_row;

/* Reads the next row that is neither empty nor one that it `skips`, and no line after `last_line`.
 */
read_status csv_read(line_reader *lines, size_t last_line, bool (*skips)(const csv_row *),
                     csv_row *row, problem *failure);
/* Such as ----+----, which the shells of databases draw below the header. */
bool csv_is_ruled(const csv_row *row);
/* Adds empty cells up to the width. False if memory runs out. */
bool csv_pad(csv_row *row, size_t width);
void csv_free(csv_row *row);

/* A cell without its outer quotes and blanks. Inner quotes are still doubled. */
static inline span csv_text(const csv_row *row, size_t index) {
    return (span){row->text.text + row->cells[index].start, row->cells[index].length};
}

/* Copies a cell as a string, with inner quotes made single. It needs the cell's length + 1. */
void csv_copy(const csv_row *row, size_t index, char *copy);

#endif
