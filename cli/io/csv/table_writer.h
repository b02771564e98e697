/* Writes the library's tables as CSV. Numbers read back exactly and text stays text.
 * Write errors are left in the stream, for ferror. */
#ifndef BREGMAN_CLI_IO_CSV_TABLE_WRITER_H
#define BREGMAN_CLI_IO_CSV_TABLE_WRITER_H

#include <bregman/bregman.h>

#include <stdio.h>

void table_write_header(FILE *stream, const bregman_table *table);
void table_write_rows(FILE *stream, const bregman_table *table);

#endif
