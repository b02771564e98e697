/* Checks on the parts of a JSON body. Each words its own refusal. */
#ifndef BREGMAN_CLI_SERVER_FIELDS_H
#define BREGMAN_CLI_SERVER_FIELDS_H

#include "call.h"

/* Parses call->body, which must be an object. */
bool read_body(struct call *call);
/* `keys` is a list such as "id, reward". */
bool has_only(struct call *call, json_t *object, const char *what, const char *keys);
/* `name` is NULL if the value was not a string. */
bool is_name(struct call *call, const char *name, const char *what);
bool is_number(struct call *call, const json_t *value, const char *what, double least, double most);

/* The body's value for a key. NULL if that is left out or null, which the two checks allow. */
json_t *optional(const struct call *call, const char *key);
bool may_be_name(struct call *call, const char *key);
bool may_be_count(struct call *call, const char *key, int least, int most);

#endif
