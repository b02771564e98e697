#include "json.h"

#include "messages.h"

#include <errno.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum { LONGEST_ABRIDGED = 400 }; /* bytes */

static _Thread_local bool has_run_out;

/* After one failure all fail, or the parser would copy a string whose closing quote it has lost. */
static void *allocate(size_t size) {
    void *memory = has_run_out ? NULL : malloc(size);
    has_run_out = !memory;
    return memory;
}

static bool take_shortage(void) {
    const bool had_run_out = has_run_out;
    has_run_out = false;
    return had_run_out;
}

void start_json(void) {
    json_set_alloc_funcs(allocate, free);
    json_object_seed(0);
}

/* Takes over `json`. */
static char *dump(json_t *json, size_t flags) {
    char *text = json_dumps(json, flags);
    json_decref(json);
    if (!take_shortage())
        return text;
    free(text);
    return NULL;
}

char *json_text(json_t *json) {
    return dump(json, JSON_COMPACT | JSON_REAL_PRECISION(17));
}

json_t *parse_json(const char *text, size_t size, size_t flags, json_error_t *error) {
    json_t *json = json_loadb(text ? text : "", size, JSON_REJECT_DUPLICATES | flags, error);
    const bool is_short = take_shortage();
    if (is_short)
        json_decref(json);
    errno = is_short ? ENOMEM : 0;
    return is_short ? NULL : json;
}

/* ---- The library's values ---- */

/* Jansson refuses what is not UTF-8, and an option's value need not be. */
static json_t *text_to_json(const char *text, size_t most_items) {
    size_t length = most_items == SIZE_MAX ? strlen(text) : strnlen(text, LONGEST_ABRIDGED);
    while (length > 0 && ((unsigned char)text[length] & 0xC0) == 0x80)
        length--;
    char *copy = allocate(length + 1);
    if (!copy)
        return NULL;
    *stpncpy(copy, text, length) = '\0';
    mend_letters(copy);
    json_t *string = json_string(copy);
    free(copy);
    return string;
}

static json_t *to_json(const bregman_value *value, size_t most_items) {
    if (value->type == BREGMAN_COUNT)
        return json_integer((json_int_t)value->count);
    if (value->type == BREGMAN_NUMBER)
        return json_real(value->number);
    if (value->type == BREGMAN_TEXT)
        return text_to_json(value->text, most_items);
    if (value->type == BREGMAN_NULL || value->count > most_items)
        return json_null();
    json_t *parent = value->type == BREGMAN_LIST ? json_array() : json_object();
    for (const bregman_value *item = value->items; item < value->items + value->count; item++)
        if (value->type == BREGMAN_LIST) {
            json_array_append_new(parent, to_json(item, most_items));
        } else {
            json_t *key = text_to_json(item->key, most_items);
            json_object_set_new(parent, json_string_value(key), to_json(item, most_items));
            json_decref(key);
        }
    return parent;
}

static void add_skipped(json_t *list, const table_facts *file) {
    for (size_t i = 0; i < file->skipped.count; i++) {
        json_t *item = json_object();
        json_object_set_new(item, "file", text_to_json(file->name, SIZE_MAX));
        json_object_set_new(item, "line", json_integer((json_int_t)file->skipped.lines[i].line));
        json_object_set_new(item, "reason", json_string(file->skipped.lines[i].reason));
        json_array_append_new(list, item);
    }
}

char *summary_as_json(const bregman_value *summary, const table_facts *files, size_t count) {
    json_t *object = to_json(summary, SIZE_MAX), *skipped = json_array();
    size_t missing = 0;
    for (const table_facts *file = files; file < files + count; file++) {
        missing += file->missing;
        add_skipped(skipped, file);
    }
    json_object_set_new(object, "skipped_lines", skipped);
    json_object_set_new(object, "missing", json_integer((json_int_t)missing));
    return dump(object, JSON_REAL_PRECISION(17));
}

char *abridge_as_json(const bregman_value *value, size_t most_items) {
    return dump(to_json(value, most_items), JSON_COMPACT | JSON_REAL_PRECISION(12));
}
