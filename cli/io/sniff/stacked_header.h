/* pandas saves columns with two levels of names, such as yfinance's, as two rows. A third may hold
 * the name of the index alone:
 *
 *     Price,Close,Close
 *     Ticker,AAA,BBB
 *     Date,,
 *
 * These columns are named "Date", "Close / AAA" and "Close / BBB", as those of a frame are. */
#ifndef BREGMAN_CLI_IO_SNIFF_STACKED_HEADER_H
#define BREGMAN_CLI_IO_SNIFF_STACKED_HEADER_H

#include "io/csv/batch.h"
#include "io/csv/row_source.h"

/* `heading` has the names of the row just read. Reads any further rows of names into them. */
bool stacked_header_read(row_source *source, struct batch *heading, problem *failure);

#endif
