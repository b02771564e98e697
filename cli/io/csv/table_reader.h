/* Reads a delimited file, as people and spreadsheets save it, into the library's tables. */
#ifndef BREGMAN_CLI_IO_CSV_TABLE_READER_H
#define BREGMAN_CLI_IO_CSV_TABLE_READER_H

#include "batch.h"
#include "io/problem.h"
#include "skipped.h"

typedef struct table_reader table_reader;

#define UNNAMED_INDEX "__index_level_0__" /* what pandas calls it in Parquet */

typedef struct {
    const char *separator, *decimal, *date_format, *header, *encoding; /* as typed, or NULL */
    const char *sheet;
    bool is_plain_text; /* whatever it looks like, it is not JSON */
    bool predicts;      /* so an empty row needs its answer, and a new column is of no use */
    bool line_by_line;  /* hand over each row before reading the next */
    bool read_ahead;    /* read each batch on a second thread while the last is in use */
    bregman_use (*use)(void *context, const char *name, size_t index);
    bool (*knows)(void *context, const char *name); /* or NULL: whether the job looks for it */
    void (*on_header)(void *context, const bregman_table *header); /* or NULL: before `use` */
    void *context;
    const char *const *sparse; /* NULL, or names up to a NULL: these columns are empty by design */
    bregman_reading reading;
    bool has_categories;        /* the command takes --categorical */
    text_normaliser *normalise; /* optional: for names and cells of text */
    /* Optional: called with each table, before it is handed over. */
    bool (*on_table)(void *listener, const table_reader *reader, problem *failure);
    void *listener;
} table_options;

typedef struct {
    const char *name;        /* the path, or "standard input" */
    const char *format;      /* such as "Parquet", or NULL for delimited text */
    const char *compression; /* "gzip", "zstd" or NULL */
    char separator, decimal;
    const char *date_order; /* "day first" or "month first" if the rows settled it, else NULL */
    bool has_short_years;   /* whose century is a guess */
    size_t header_line;     /* 0 if there is no header */
    struct skipped skipped;
    size_t percent_columns; /* whose percentages were read as fractions */
    size_t rows, missing;   /* so far; `missing` counts cells in the columns that are used */
    double progress;        /* the share of the file read, or NaN if its size is unknown */
} table_facts;

/* Checks the options alone, so that bad usage is reported before any file is touched. */
bool table_check_options(const table_options *options, problem *failure);

/* "-" is standard input. Reads nothing yet. NULL on failure. */
table_reader *table_open(const char *path, const table_options *options, problem *failure);
/* The same for lines that are open and unread, which it closes even after a failure. */
struct line_reader;
table_reader *table_adopt(struct line_reader *lines, const table_options *options,
                          problem *failure);
void table_close(table_reader *reader);

/* The next rows, valid until the next call: all of them if the first call says `whole`, else a
 * batch of bounded size. At the end the table has no rows, but still its columns; an empty file has
 * none. */
bool table_read(table_reader *reader, bool whole, bregman_table *table, problem *failure);

const table_facts *table_describe(const table_reader *reader);

/* The line on which each row of the last table begins. */
const size_t *table_lines(const table_reader *reader);

/* Has the model check how the columns of numbers are written: as percentages, amounts or plainly.
 */
bool table_check_units(const table_reader *reader, bregman_model *model, problem *failure);

/* That of all the numbers in a column, such as %, or NULL. */
const char *table_unit(const table_reader *reader, size_t column);

/* The line of the last table on which this number lies, or 0 if it is none of that table's. */
size_t table_line_of(const table_reader *reader, const double *cell);

/* Complains about a place in the last table read: "FILE, line 3, column 2 (name): message".
 * Either index may be BREGMAN_NOWHERE; a column without a row points at the header. */
bool table_complain(const table_reader *reader, size_t row, size_t column, int exit_status,
                    const char *message, problem *failure);

#endif
