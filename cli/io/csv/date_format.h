/* Dates as people write them, turned into the ISO 8601 that the library takes. */
#ifndef BREGMAN_CLI_IO_CSV_DATE_FORMAT_H
#define BREGMAN_CLI_IO_CSV_DATE_FORMAT_H

#include "io/span.h"

/* How to take 03/04/2024. Only a date with a two-digit year can be read with YEAR_FIRST. */
typedef enum { DAY_FIRST, MONTH_FIRST, YEAR_FIRST } date_order;

typedef struct {
    char text[96];
} iso_time;

/* ISO text comes back as it is. A `format` for strptime, unless NULL, is the only other spelling
 * that is read. A clock time may follow a full date. */
bool date_read(span cell, const char *format, date_order order, iso_time *time);

/* Whether strptime can read year and month with this format, and the same in every time zone. */
bool date_format_is_usable(const char *format);

#endif
