/* Cells of a log that hold features as JSON, in the form of a request to the server. */
#ifndef BREGMAN_MODELS_BANDIT_JSON_H
#define BREGMAN_MODELS_BANDIT_JSON_H

#include "models/bandit/cells.h"

/* Whether the text begins as an object of JSON does. */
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
