/* Lines that each hold an object of JSON: knowing them, and parsing one. */
#ifndef BREGMAN_CLI_FORMATS_JSON_OBJECTS_H
#define BREGMAN_CLI_FORMATS_JSON_OBJECTS_H

#include "io/stream/line_reader.h"

#include <jansson.h>

enum json_kind { NO_JSON, PLAIN_JSON, DSJSON };

/* Leaves the lines unread. It looks for dsjson in so many `objects`. False on failure. */
bool detect_json(line_reader *lines, size_t objects, enum json_kind *kind, problem *failure);
/* NULL on failure. With `is_cut`, a line that ends too soon sets that instead. */
json_t *parse_object(span line, bool *is_cut, problem *failure);

#endif
