/* The text of a bandit's tables and logs: names of arms, lists of them, and ids. */
#ifndef BREGMAN_MODELS_BANDIT_CELLS_H
#define BREGMAN_MODELS_BANDIT_CELLS_H

#include "base/arena.h"
#include "base/text.h"

#include <bregman/bandit.h>

/* Returns where the digits end. snprintf would take a tenth of a round. */
char *bregman_append_digits(char *end, uint64_t number);

/* An arm's name as the cell of the chosen arm gives it: trimmed, in place, and not guarded. */
const char *bregman_plain_name(char *name);

/* NULL if the cell is empty. A number is written in `digits`, so 3 and 3.0 are one name. */
const char *bregman_cell_text(const bregman_column *column, size_t row,
                              char digits[WRITTEN_NUMBER_SIZE]);

/* Whether a column of this name says when a round took place. */
bool bregman_names_time(const char *folded);
bool bregman_holds_dates(const bregman_column *column, size_t rows);

/* Splits a list of arms at `separator`; a backslash protects the next character. NULL if memory has
 * run out. */
bregman_arm *bregman_split_arms(const char *list, char separator, size_t *count,
                                struct arena *arena);

#endif
