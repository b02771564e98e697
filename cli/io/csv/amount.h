/* Numbers that a spreadsheet saved in their cell's format: 12.5%, $1,200, (3,50 €). */
#ifndef BREGMAN_CLI_IO_CSV_AMOUNT_H
#define BREGMAN_CLI_IO_CSV_AMOUNT_H

#include "io/span.h"

extern const char PERCENT[];

typedef struct {
    const char *unit; /* PERCENT or a currency; equal units are equal pointers */
    char number[64];  /* for number_read: 12.5e-2, 1,200, -3,50 */
} amount;

/* Whether the cell is a number with a unit. */
bool amount_read(span cell, amount *result);

#endif
