/* Workbooks, and most programs that write Parquet or JSON, keep a date as its midnight. */
#ifndef BREGMAN_CLI_IO_CSV_MIDNIGHTS_H
#define BREGMAN_CLI_IO_CSV_MIDNIGHTS_H

#include "batch.h"

/* Makes dates of each column that has had no other time of day, which `has_clock` remembers. */
void drop_midnights(struct batch *batch, bool *has_clock);

#endif
