/* A table's last row is its total if its numbers are the sums of those above, whatever it is
 * called.
 */
#ifndef BREGMAN_CLI_IO_CSV_TOTALS_H
#define BREGMAN_CLI_IO_CSV_TOTALS_H

#include "batch.h"
#include "row_source.h"

/* Start it zeroed. */
struct totals {
    struct column_sum *columns;
    size_t rows;
    const char *label; /* that the last row has outside its cells, as in a frame; or NULL */
};

bool totals_create(struct totals *totals, size_t width); /* false if memory has run out */
void totals_free(struct totals *totals);

/* For a batch that more rows follow. */
void totals_add(struct totals *totals, const struct batch *batch);

/* One of these ends their use. The first is for the last row of the last batch. The second is for
 * the source's row, which follows the batch but has a cell that does not suit its column. */
bool totals_end_batch(struct totals *totals, const struct batch *batch);
bool totals_match_row(struct totals *totals, const struct batch *batch, const row_source *source);

#endif
