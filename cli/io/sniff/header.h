/* Whether a table's first row holds the names of its columns. */
#ifndef BREGMAN_CLI_IO_SNIFF_HEADER_H
#define BREGMAN_CLI_IO_SNIFF_HEADER_H

#include "dialect.h"
#include "io/stream/line_reader.h"

/* Judges the next row, which must exist, and leaves it unread. Doubt is an error. */
bool header_detect(line_reader *lines, const struct dialect *dialect, bool *is_header,
                   problem *failure);

#endif
