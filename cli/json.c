#include "json.h"

#include "messages.h"

#include <errno.h>
#include <jansson.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum { LONGEST_ABRIDGED = 400 }; /* bytes */

static size_t abridged_length(const char *text) {
    size_t length = strnlen(text, LONGEST_ABRIDGED);
    while (length > 0 && ((unsigned char)text[length] & 0xC0) == 0x80)
        length--;
    return length;
}

/* Jansson refuses what is not UTF-8, and an option's value need not be. The caller frees it. */
static char *mended_copy(const char *text, bool whole) {
    char *copy = strndup(text, whole ? strlen(text) : abridged_length(text));
    if (copy)
        mend_letters(copy);
    return copy;
}

static json_t *text_to_json(const char *text, bool whole) {
    char *copy = mended_copy(text, whole);
    json_t *string = json_string(copy);
    free(copy);
    return string;
}

/* Takes over the item, even if it fails. */
static bool add_member(json_t *object, const char *key, bool whole, json_t *item) {
    char *copy = mended_copy(key, whole);
    const bool added = json_object_set_new(object, copy, item) == 0;
    free(copy);
    return added;
}

/* NULL if memory runs out; Jansson's setters pass that on. */
static json_t *to_json(const bregman_value *value, size_t most_items) {
    const bool whole = most_items == SIZE_MAX;
    switch (value->type) {
    case BREGMAN_NULL:
        return json_null();
    case BREGMAN_COUNT:
        return json_integer((json_int_t)value->count);
    case BREGMAN_NUMBER:
        return json_real(value->number);
    case BREGMAN_TEXT:
        return text_to_json(value->text, whole);
    default:
        break;
    }
    if (value->count > most_items)
        return json_null();
    json_t *parent = value->type == BREGMAN_LIST ? json_array() : json_object();
    for (const bregman_value *item = value->items; item < value->items + value->count; item++)
        if (value->type == BREGMAN_LIST
                ? json_array_append_new(parent, to_json(item, most_items)) != 0
                : !add_member(parent, item->key, whole, to_json(item, most_items))) {
            json_decref(parent);
            return NULL;
        }
    return parent;
}

bool print_json(FILE *stream, const bregman_value *summary, size_t missing) {
    json_t *object = to_json(summary, SIZE_MAX);
    const bool printed =
        json_object_set_new(object, "missing", json_integer((json_int_t)missing)) == 0 &&
        json_dumpf(object, stream, JSON_REAL_PRECISION(17)) == 0 && fputc('\n', stream) != EOF;
    json_decref(object);
    return printed;
}

char *abridge_as_json(const bregman_value *value, size_t most_items) {
    json_t *object = to_json(value, most_items);
    errno = 0;
    char *text = json_dumps(object, JSON_COMPACT | JSON_REAL_PRECISION(12));
    if (errno == ENOMEM) { /* Jansson may have just dropped part of a key */
        free(text);
        text = NULL;
    }
    json_decref(object);
    return text;
}
