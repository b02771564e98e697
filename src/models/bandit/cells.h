/* The text of a bandit's tables and logs: names of arms, lists of them, ids, and features in JSON.
 */
#ifndef BREGMAN_MODELS_BANDIT_CELLS_H
#define BREGMAN_MODELS_BANDIT_CELLS_H

#include "base/text.h"
#include "table/schema.h"

#include <bregman/bandit.h>

/* Returns where the digits end. snprintf would take a tenth of a round. */
char *bregman_append_digits(char *end, uint64_t number);

/* An arm's name as the cell of the chosen arm gives it: trimmed, in place, and not guarded. */
const char *bregman_plain_name(char *name);

/* NULL if the cell is empty. A number is written in `digits`, so 3 and 3.0 are one name. */
const char *bregman_cell_text(const struct bound_column *column, size_t row,
                              char digits[WRITTEN_NUMBER_SIZE]);

/* Splits a list of arms at `separator`; a backslash protects the next character. NULL if memory has
 * run out. */
bregman_arm *bregman_split_arms(const char *list, char separator, size_t *count,
                                struct arena *arena);

/* ---- Features as JSON, in the form of a request to the server: json.c ---- */

/* Whether the text begins as an object of JSON does, or a list of them. */
bool bregman_opens_object(const char *text);

/* Reads {"age": 31, "city": "Oslo"}. The features live in the arena, and have room for `spare`
 * more after them. */
bregman_status bregman_read_json_features(const char *cell, size_t spare, struct arena *arena,
                                          bregman_feature **features, size_t *count,
                                          bregman_error *error);

/* Reads {"a": {"price": 2.5}, "b": {…}} into a copy of the request's arms. A request that has none
 * gets those of the cell. */
bregman_status bregman_read_json_arms(const char *cell, struct arena *arena,
                                      bregman_request *request, bregman_error *error);

#endif
