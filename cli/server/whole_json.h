/* JSON that is whole or else absent. When memory runs out, jansson by itself may drop a letter, a
 * key or an item and go on. */
#ifndef BREGMAN_CLI_SERVER_WHOLE_JSON_H
#define BREGMAN_CLI_SERVER_WHOLE_JSON_H

#include <jansson.h>

/* Call it before any other use of jansson, and before there is a second thread. */
void start_json(void);

/* Takes over `json`. NULL if memory ran out, here or while it was built. Numbers read back exactly.
 */
char *json_text(json_t *json);
/* json_loadb, but a key may not repeat. With NULL, errno is ENOMEM if memory
 * ran out, and 0 if the text is at fault. `error` may be NULL. */
json_t *parse_json(const char *text, size_t size, size_t flags, json_error_t *error);

#endif
