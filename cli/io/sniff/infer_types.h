/* Questions that one cell cannot answer, settled by reading ahead from the current row.
 * Each function returns false only on failure; a question may well stay open. */
#ifndef BREGMAN_CLI_IO_SNIFF_INFER_TYPES_H
#define BREGMAN_CLI_IO_SNIFF_INFER_TYPES_H

#include "io/csv/batch.h"
#include "io/csv/row_source.h"

/* Types the open columns that have a value in the current row, and perhaps others. */
bool infer_types(row_source *source, struct batch *batch, problem *failure);

/* Sets the dialect's decimal mark, if the columns of numbers show it. */
bool infer_decimal(row_source *source, const struct batch *batch, problem *failure);

/* Sets the dialect's order of day and month, if the columns of times show it. */
bool infer_date_order(row_source *source, const struct batch *batch, size_t asking_column,
                      problem *failure);

#endif
