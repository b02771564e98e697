/* A row such as ",MW,MW" between the names and the numbers. */
#ifndef BREGMAN_CLI_IO_SNIFF_UNITS_ROW_H
#define BREGMAN_CLI_IO_SNIFF_UNITS_ROW_H

#include "io/csv/row_source.h"

/* Just below the header: moves past the next row if it is one. */
bool skip_units(row_source *source, problem *failure);

#endif
