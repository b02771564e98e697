#include "context_columns.h"

#include "io/csv/cell_kind.h"
#include "io/grow.h"
#include "offer.h"
#include "quotas.h"

#include <bregman/host.h>

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

/* The few commonest keys get a column however rare they are, and others if one row in so many has
 * them. A key that first comes after a great many others is not even counted. */
enum { FEW_COLUMNS = 100, SPARSEST = 10, MOST_COUNTED = 100000, KEY_SIZE = 17 };

struct key {
    char *name; /* as first written */
    size_t numbers, texts, last_row;
    bool is_withheld;
    size_t place; /* among the columns, or BREGMAN_NOWHERE */
};

/* Keys share a column if they are one to the learner, as they then are to a log's reader too. */
static const char *digits_of(const char *name, char digits[KEY_SIZE]) {
    snprintf(digits, KEY_SIZE, "%" PRIx64, bregman_space_key(name));
    return digits;
}

static struct key *find_key(const struct context_columns *columns, const char *name) {
    char digits[KEY_SIZE];
    const json_t *number = json_object_get(columns->numbers, digits_of(name, digits));
    return number ? &columns->keys[json_integer_value(number)] : NULL;
}

/* Whether a reader would know the key again in a header, which is trimmed, and guarded from
 * spreadsheets. */
static bool can_head_column(const char *name) {
    char trimmed[4 * LONGEST_NAME + 1];
    const span part = span_trim(span_of(name));
    snprintf(trimmed, sizeof trimmed, "%.*s", (int)part.length, part.text);
    const uint64_t key = bregman_space_key(trimmed);
    return !strchr("=+-@", trimmed[0]) && trimmed[0] != '\'' && key == bregman_space_key(name) &&
           key != bregman_space_key(REST_COLUMN);
}

static struct key *add_key(struct context_columns *columns, const char *name) {
    if (!grow(&columns->keys, &columns->room, columns->key_count + 1, sizeof *columns->keys) ||
        !columns->keys)
        return NULL;
    char digits[KEY_SIZE];
    const json_int_t number = (json_int_t)columns->key_count++;
    struct key *key = &columns->keys[number];
    *key = (struct key){.name = strdup(name), .place = BREGMAN_NOWHERE};
    if (!columns->numbers)
        columns->numbers = json_object();
    return key->name && json_object_set_new(columns->numbers, digits_of(name, digits),
                                            json_integer(number)) == 0
               ? key
               : NULL;
}

static bool is_given(const json_t *value) {
    return json_is_number(value) || category_of(value);
}

bool count_context(struct context_columns *columns, json_t *context) {
    columns->rows++;
    if (are_nested(context))
        return columns->has_rest = true;
    for (void *at = json_object_iter(context); at; at = json_object_iter_next(context, at)) {
        const char *name = bregman_context_name(json_object_iter_key(at));
        const json_t *value = json_object_iter_value(at);
        struct key *key = find_key(columns, name);
        if (!key && columns->key_count < MOST_COUNTED && can_head_column(name) &&
            !(key = add_key(columns, name)))
            return false;
        if (!is_given(value))
            continue;
        columns->has_rest |= !key || key->last_row == columns->rows;
        if (key) {
            ++*(json_is_number(value) ? &key->numbers : &key->texts);
            key->last_row = columns->rows;
        }
    }
    return true;
}

void withhold_column(struct context_columns *columns, const char *name) {
    struct key *key = find_key(columns, name);
    if (key)
        key->is_withheld = true;
}

/* A column has values of one kind: the commoner. */
static size_t cells_of(const struct key *key) {
    return key->numbers > key->texts ? key->numbers : key->texts;
}

static int commonest_first(const void *a, const void *b) {
    const struct key *x = *(struct key *const *)a, *y = *(struct key *const *)b;
    if (cells_of(x) != cells_of(y))
        return cells_of(x) > cells_of(y) ? -1 : 1;
    return (x > y) - (x < y);
}

bool choose_columns(struct context_columns *columns) {
    const size_t count = columns->key_count;
    struct key **ranked = calloc(count + 1, sizeof(struct key *));
    columns->names = calloc(MOST_FEATURES + 1, sizeof *columns->names);
    if (!ranked || !columns->names) {
        free(ranked);
        return false;
    }
    for (size_t i = 0; i < count; i++)
        ranked[i] = &columns->keys[i];
    qsort(ranked, count, sizeof(struct key *), commonest_first);
    for (size_t i = 0; i < count && i < MOST_FEATURES; i++)
        if (!ranked[i]->is_withheld &&
            (i < FEW_COLUMNS || SPARSEST * cells_of(ranked[i]) >= columns->rows))
            ranked[i]->place = 0;
    free(ranked);
    for (struct key *key = columns->keys; count > 0 && key < columns->keys + count; key++) {
        const bool has_column = key->place != BREGMAN_NOWHERE;
        columns->has_rest |= key->numbers + key->texts > (has_column ? cells_of(key) : 0);
        if (has_column)
            columns->names[key->place = columns->width++] = key->name;
    }
    if (columns->has_rest)
        columns->names[columns->width++] = REST_COLUMN;
    return true;
}

/* Whether a log's reader would take the text for a number, a date or a gap, or would trim it. */
static bool would_be_misread(const char *text) {
    const span cell = span_of(text);
    return span_trim(cell).length != cell.length || strchr("\"'", text[0]) ||
           cell_kind_of(cell, NULL) != CELL_TEXT;
}

/* A category that would be misread gets quotation marks, in place of the context's own value. */
static const char *format_category(json_t *context, void *at) {
    const char *text = category_of(json_object_iter_value(at));
    if (would_be_misread(text))
        return json_object_iter_set_new(context, at, json_sprintf("\"%s\"", text))
                   ? NULL
                   : json_string_value(json_object_iter_value(at));
    return text;
}

bool fill_context(const struct context_columns *columns, json_t *context, const char **texts,
                  double *numbers, char **rest_text) {
    if (are_nested(context))
        return (texts[columns->width - 1] = *rest_text = json_text(json_incref(context))) != NULL;
    json_t *rest = NULL;
    bool is_whole = true;
    for (void *at = json_object_iter(context); at; at = json_object_iter_next(context, at)) {
        json_t *value = json_object_iter_value(at);
        if (!is_given(value))
            continue;
        const struct key *key = find_key(columns, bregman_context_name(json_object_iter_key(at)));
        const size_t index = key ? key->place : BREGMAN_NOWHERE;
        if (index == BREGMAN_NOWHERE || texts[index] || !isnan(numbers[index]) ||
            json_is_number(value) != (key->numbers > key->texts)) {
            rest = rest ? rest : json_object();
            is_whole &= json_object_set(rest, json_object_iter_key(at), value) == 0;
        } else if (json_is_number(value)) {
            numbers[index] = json_number_value(value);
        } else {
            is_whole &= (texts[index] = format_category(context, at)) != NULL;
        }
    }
    if (rest)
        is_whole &= (texts[columns->width - 1] = *rest_text = json_text(rest)) != NULL;
    return is_whole;
}

void free_context_columns(struct context_columns *columns) {
    for (size_t i = 0; i < columns->key_count; i++)
        free(columns->keys[i].name);
    free(columns->keys);
    free(columns->names);
    json_decref(columns->numbers);
}
