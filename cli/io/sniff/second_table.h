/* Data libraries put several tables in one file, such as monthly returns and then annual ones. */
#ifndef BREGMAN_CLI_IO_SNIFF_SECOND_TABLE_H
#define BREGMAN_CLI_IO_SNIFF_SECOND_TABLE_H

#include "io/csv/row_source.h"

/* For a row below an empty line. Fails if it begins any titles, then names, then values. */
bool refuse_second_table(row_source *source, problem *failure);

#endif
