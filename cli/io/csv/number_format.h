/* Numbers as people write them: +1.5, −2, 1,5 and 1 234,5. */
#ifndef BREGMAN_CLI_IO_CSV_NUMBER_FORMAT_H
#define BREGMAN_CLI_IO_CSV_NUMBER_FORMAT_H

#include "io/span.h"

typedef enum { NUMBER_OK, NUMBER_INFINITE, NUMBER_INVALID } number_status;

/* `decimal` is '.' or ','. The other one may mark thousands, as may a space or an apostrophe. */
number_status number_read(span cell, char decimal, double *value);

/* Whether a cell is a finite number with one decimal mark or the other. */
bool number_fits_a_mark(span cell);

/* Whether a cell was meant as a number, even if it cannot be used as one: 12%, $5, (3), inf. */
bool number_is_meant(span cell);

#endif
