/* The marks for a missing cell that --missing adds. <bregman/cells.h> has the tests for a cell. */
#ifndef BREGMAN_TABLE_MISSING_H
#define BREGMAN_TABLE_MISSING_H

#include "base/arena.h"

#include <bregman/host.h>

/* From a list such as "-999,n.a.", which may be NULL. A mark that is there already is passed over.
 */
bregman_status bregman_add_marks(bregman_reading *reading, const char *list, bregman_error *error);

/* The column itself or, if it holds added marks, a copy in which those cells are empty. If memory
 * runs out, the arena remembers. */
bregman_column bregman_without_marks(const bregman_reading *reading, const bregman_column *column,
                                     size_t rows, struct arena *arena);

#endif
