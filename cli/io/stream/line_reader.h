/* The numbered lines of a text, ended by LF, CRLF or CR, with bookmarks for reading ahead. */
#ifndef BREGMAN_CLI_IO_STREAM_LINE_READER_H
#define BREGMAN_CLI_IO_STREAM_LINE_READER_H

#include "byte_stream.h"
#include "io/span.h"

enum { MEBIBYTE = 1024 * 1024, LONGEST_LINE = 16 * MEBIBYTE };

typedef enum { READ_FAILED, READ_END, READ_OK } read_status;

typedef struct line_reader line_reader;

/* "-" is standard input, and a NULL encoding is UTF-8. Borrows both. NULL on failure. */
line_reader *lines_open(const char *path, const char *encoding, problem *failure);
/* The same, given what opening the path came to. */
line_reader *lines_adopt(byte_stream *bytes, const char *path, const char *encoding,
                         problem *failure);

/* Of CSV that was made from another format. Its rows may be short, and count as one line each. */
struct origin {
    const char *format; /* such as "Parquet", or NULL if the lines are the file's own */
    bool has_records;   /* only names and rows, without the titles or notes that a sheet may have */
    const struct skipped *skipped; /* the lines that were made empty, or NULL */
    bool shares_lines;             /* a row that ends with CR has the same line as the next */
};

struct text_source {
    void *source;
    chunk_source *read; /* which says where its failures lie */
    void (*close)(void *source);
};

/* Borrows the name. It closes the source, even after a failure. */
line_reader *lines_from(const char *name, struct origin origin, struct text_source text,
                        problem *failure);
struct origin lines_origin(const line_reader *reader);
/* Before any line is read: the bytes, to peek at or to take instead. */
struct chunk *lines_bytes(line_reader *reader);
/* Makes the next line the first, where records follow a header that a converter has added. */
void lines_renumber(line_reader *reader);

void lines_close(line_reader *reader);

const char *lines_name(const line_reader *reader); /* the path, or "standard input" */
double lines_progress(const line_reader *reader, const char **compression); /* as bytes_progress */
size_t lines_number(const line_reader *reader); /* of the last line read, from 1 */

/* The next line without its end, valid until the next call. It never waits for a later line.
 * A STRETCH of bytes after it may be loaded, whatever they hold. */
read_status lines_next(line_reader *reader, span *line, problem *failure);

/* A quick way past the `count` whole lines that have been read already, given with their LFs. It
 * gives none unless all are plain, and lines_next must then be used. */
span lines_at_hand(line_reader *reader, size_t *count);

/* Joins the next line, and the line end between them, to the last one. */
read_status lines_extend(line_reader *reader, span *line, problem *failure);

/* Steps back over the last line, with all that was joined to it. */
void lines_unread(line_reader *reader);

typedef struct {
    size_t offset, lines_before;
    bool after_cr; /* an LF that comes next belongs to the previous line end */
} line_position;

line_position lines_position(const line_reader *reader);

/* For a caller that skips empty lines, and has met only those since `start`. It fails once they
 * are more than any spreadsheet saves, as a small compressed file can hold no end of them. */
bool lines_check_gap(const line_reader *reader, line_position start, problem *failure);

typedef struct {
    line_position position;
    size_t outer_hold;
} bookmark;

/* All text after a bookmark stays in memory until the reader returns to it. Bookmarks nest. */
bookmark lines_bookmark(line_reader *reader);
void lines_return(line_reader *reader, bookmark mark);
size_t lines_bytes_since(const line_reader *reader, bookmark mark);

#endif
