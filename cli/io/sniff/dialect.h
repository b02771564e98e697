/* How a file is written: what the options say, to be completed by what the rows show. */
#ifndef BREGMAN_CLI_IO_SNIFF_DIALECT_H
#define BREGMAN_CLI_IO_SNIFF_DIALECT_H

#include "io/csv/date_format.h"
#include "io/csv/table_reader.h"

typedef enum { HEADER_UNKNOWN, HEADER_YES, HEADER_NO } header_choice;

struct dialect {
    char separator, decimal; /* 0 until known */
    header_choice header;
    const char *date_format; /* or NULL */
    bool date_order_known, date_order_sought;
    date_order date_order;
    bool has_short_years; /* whose century is a guess */
    bool line_by_line;    /* nothing may be learned from rows that have yet to come */
};

bool dialect_from_options(const table_options *options, struct dialect *dialect, problem *failure);

/* Whether a letter can stand between cells without being taken for part of one. */
bool can_separate(char letter);

#endif
