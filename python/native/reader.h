/* The command's reader of tables, for files that Python has to read as the command does. */
#ifndef BREGMAN_PYTHON_READER_H
#define BREGMAN_PYTHON_READER_H

#include "io/csv/table_reader.h"

/* All of a plain file. The table lasts until the reader is closed. NULL on failure. */
table_reader *read_whole_table(const char *path, const table_options *options, bregman_table *table,
                               problem *failure);

#endif
