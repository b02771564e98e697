#include "whole_json.h"

#include <errno.h>
#include <stdbool.h>
#include <stdlib.h>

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

char *json_text(json_t *json) {
    char *text = json_dumps(json, JSON_COMPACT | JSON_REAL_PRECISION(17));
    json_decref(json);
    if (!take_shortage())
        return text;
    free(text);
    return NULL;
}

json_t *parse_json(const char *text, size_t size, size_t flags, json_error_t *error) {
    json_t *json = json_loadb(text ? text : "", size, JSON_REJECT_DUPLICATES | flags, error);
    const bool is_short = take_shortage();
    if (is_short)
        json_decref(json);
    errno = is_short ? ENOMEM : 0;
    return is_short ? NULL : json;
}
