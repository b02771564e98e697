/* Parquet, workbooks and JSON Lines become lines of CSV, so
 * that one reader types the cells of every table. */
#ifndef BREGMAN_CLI_FORMATS_FORMATS_H
#define BREGMAN_CLI_FORMATS_FORMATS_H

#include "io/csv/table_reader.h"
#include "io/stream/line_reader.h"

#include <stdio.h>

/* Takes over `lines`, which are what opening the path came to. NULL on failure. */
line_reader *formats_convert(line_reader *lines, const char *path, const table_options *options,
                             problem *failure);

/* ---- For formats.c ---- */

/* Each takes over `lines`, and gives those that stand in their place, or NULL on failure. */
line_reader *convert_binary(line_reader *lines, const char *path, const table_options *options,
                            problem *failure);
line_reader *convert_json_lines(line_reader *lines, const table_options *options, problem *failure);

/* ---- For converters.c ---- */

/* What xlsx2csv is told to put before a sheet's name and before a date. XML can hold neither. */
#define SHEET_MARK "\001"
#define DATE_MARK "\002"

line_reader *choose_sheet(line_reader *lines, const char *wanted, problem *failure);
/* A scratch file of the sheet's `rows`, with its dates as ISO 8601 has them. NULL on failure. */
FILE *write_dates(FILE *rows, const char *name, problem *failure);

#endif
