/* JSON that is whole or else absent. When memory runs out, Jansson by itself may drop a letter, a
 * key or an item and go on. The texts here are then NULL; else the caller frees them. */
#ifndef BREGMAN_CLI_JSON_H
#define BREGMAN_CLI_JSON_H

#include "io/csv/table_reader.h"

#include <jansson.h>

/* Call it before any other use of Jansson, and before a second thread uses that. */
void start_json(void);

/* Takes over `json`, and also fails if memory ran out while that was built. Numbers stay exact. */
char *json_text(json_t *json);
/* json_loadb, but a key may not repeat. With NULL, errno is ENOMEM if memory
 * ran out, and 0 if the text is at fault. `error` may be NULL. */
json_t *parse_json(const char *text, size_t size, size_t flags, json_error_t *error);

/* One object on one line, with what only the readers know: missing cells and skipped lines. */
char *summary_as_json(const bregman_value *summary, const table_facts *files, size_t count);
/* Of a bounded size, for a page: long texts are cut short, and a list or an object with over
 * `most_items` items is null. */
char *abridge_as_json(const bregman_value *value, size_t most_items);

#endif
