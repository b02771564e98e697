/* A title can fill the table's width with words, and so look just like a header. */
#ifndef BREGMAN_CLI_IO_SNIFF_WIDE_TITLE_H
#define BREGMAN_CLI_IO_SNIFF_WIDE_TITLE_H

#include "io/csv/row_source.h"

/* Just above the header: moves past it if the job knows none of its names, and some of those that
 * fill the next row. */
bool skip_wide_title(row_source *source, const table_options *options, problem *failure);

#endif
