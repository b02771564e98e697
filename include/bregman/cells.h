/* What a front end asks about cells, so that they mean the same from every source.
 *
 * UNSTABLE, as <bregman/host.h> is. */
#ifndef BREGMAN_CELLS_H
#define BREGMAN_CELLS_H

#include <bregman/bregman.h>

#ifdef __cplusplus
extern "C" {
#endif

/* 1 for true and 0 for false, in any letter case, which stand for those where numbers are wanted.
 * NaN for other text. */
BREGMAN_API double bregman_truth_in(const char *text, size_t length);

/* Lets warnings say where a cell lies. `cell` points into the numbers of a table that is being fed,
 * or of a copy. The function writes words such as "a.csv, line 3", or leaves `place` empty. */
typedef void bregman_cell_namer(void *user, const double *cell, char *place, size_t size);
BREGMAN_API void bregman_name_cells(bregman_model *model, bregman_cell_namer *namer, void *user);

/* Shows the model a column that reaches it in no table, so that it can warn of absurd cells. */
BREGMAN_API bregman_status bregman_watch_numbers(bregman_model *model, const char *name,
                                                 const double *numbers, size_t count,
                                                 bregman_error *error);

#ifdef __cplusplus
}
#endif

#endif
