/* Turns a row's cells into numbers, times and text, each as its column's type asks. */
#ifndef BREGMAN_CLI_IO_CSV_CONVERT_H
#define BREGMAN_CLI_IO_CSV_CONVERT_H

#include "batch.h"
#include "row_source.h"

/* Adds the source's current row to the batch, and its missing cells to the count. */
bool convert_row(row_source *source, struct batch *batch, size_t *missing, problem *failure);

/* Empties the cells whose numbers --missing names, however they were written. Returns how many. */
size_t convert_marked_numbers(struct batch *batch);

#endif
