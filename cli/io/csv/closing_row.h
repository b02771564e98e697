/* Notes that people and programs put below a table. */
#ifndef BREGMAN_CLI_IO_CSV_CLOSING_ROW_H
#define BREGMAN_CLI_IO_CSV_CLOSING_ROW_H

#include "csv_row.h"

/* A remark: one with a mark or, if an empty row has `set_apart` the rest, any lone phrase. */
bool looks_like_note(const csv_row *row, size_t width, bool set_apart);

#endif
