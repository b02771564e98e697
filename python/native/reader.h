/* The command's reader of tables, for files that Python has to read as the command does. */
#ifndef BREGMAN_PYTHON_READER_H
#define BREGMAN_PYTHON_READER_H

#include "io/csv/table_reader.h"

/* All of a plain file. The table lasts until the reader is closed. NULL on failure. */
table_reader *read_whole_table(const char *path, const table_options *options, bregman_table *table,
                               problem *failure);

/* Whether the text is a number with a unit, such as 12.5% or $1,200. Equal units are one pointer.
 */
bool read_amount(const char *text, double *number, const char **unit);

/* Whether the last row sums the others, or -1 if memory has run out. It may have a `label`. */
int ends_with_total(const bregman_table *table, const char *label);

#endif
