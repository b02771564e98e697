#include "fields.h"

#include "quotas.h"

#include <errno.h>
#include <string.h>

bool read_body(struct call *call) {
    json_error_t error;
    /* As reals, 1 and 1.0 are equal. */
    call->json = parse_json(call->body, call->size, JSON_DECODE_INT_AS_REAL, &error);
    if (!call->json && errno == ENOMEM)
        return refuse(call, 503, "out of memory");
    if (!call->json)
        return refuse(call, 400, "the body is not JSON: %s, at byte %d",
                      json_error_code(&error) == json_error_null_character ? "text holds \\u0000"
                                                                           : error.text,
                      error.position);
    return json_is_object(call->json) || refuse(call, 400, "the body must be a JSON object");
}

static bool is_listed(const char *key, const char *keys) {
    for (size_t length = 0; *keys; keys += length + strspn(keys + length, ", ")) {
        length = strcspn(keys, ",");
        if (strncmp(key, keys, length) == 0 && key[length] == '\0')
            return true;
    }
    return false;
}

bool has_only(struct call *call, json_t *object, const char *what, const char *keys) {
    for (void *at = json_object_iter(object); at; at = json_object_iter_next(object, at))
        if (!is_listed(json_object_iter_key(at), keys))
            return refuse(call, 400, "%s has the unknown key '%.200s': its keys are %s", what,
                          json_object_iter_key(at), keys);
    return true;
}

bool is_name(struct call *call, const char *name, const char *what) {
    size_t characters = 0;
    for (const unsigned char *byte = (const unsigned char *)name; byte && *byte; byte++) {
        if (*byte < ' ')
            return refuse(call, 400, "%s must not hold a control character", what);
        characters += (*byte & 0xC0) != 0x80;
    }
    return (characters > 0 && characters <= LONGEST_NAME) ||
           refuse(call, 400, "%s must be a string of 1 to %d characters", what, LONGEST_NAME);
}

bool is_number(struct call *call, const json_t *value, const char *what, double least,
               double most) {
    const double number = json_number_value(value);
    return (json_is_number(value) && number >= least && number <= most) ||
           refuse(call, 400, "%s must be a number from %.15g to %.15g", what, least, most);
}

json_t *optional(const struct call *call, const char *key) {
    json_t *value = json_object_get(call->json, key);
    return json_is_null(value) ? NULL : value;
}

bool may_be_name(struct call *call, const char *key) {
    const json_t *value = optional(call, key);
    return !value || is_name(call, json_string_value(value), key);
}

bool may_be_count(struct call *call, const char *key, int least, int most) {
    const json_t *value = optional(call, key);
    const double number = json_number_value(value);
    return !value ||
           (json_is_number(value) && number >= least && number <= most && number == (int)number) ||
           refuse(call, 400, "%s must be a whole number from %d to %d", key, least, most);
}
