/* Turns a table's rows into examples. Each column is a namespace. */
#include "models/learn/learn.h"

#include "base/error.h"
#include "base/text.h"
#include "table/tables.h"

#include <stdlib.h>

enum { ROOMS_AT_ONCE = 256 };

/* A column of features. */
struct field {
    bregman_column cells;
    size_t index;
    const char *space;
    bool is_number;
    uint64_t key; /* a number's, or else the namespace's */
};

struct conversion {
    bregman_model *model;
    const bregman_table *table;
    struct arena *arena;
    bregman_example *examples;
    struct field *fields;
    size_t field_count;
    char *rooms; /* for names that have to be formatted */
    size_t rooms_left;
};

static bregman_status need_numbers(const struct conversion *conversion, size_t index,
                                   bregman_error *error) {
    const bregman_column *column = &conversion->table->columns[index];
    const size_t row =
        column->text ? bregman_first_value(column, conversion->table->rows) : BREGMAN_NOWHERE;
    return row == BREGMAN_NOWHERE
               ? BREGMAN_OK
               : at_cell(error, row, index,
                         FAIL(error, BREGMAN_BAD_DATA,
                              "'%.80s' is text in a column of numbers: correct it",
                              column->text[row]));
}

/* NULL if memory has run out. */
static const char *format_cell(struct conversion *conversion, double number, const char *text) {
    if (conversion->rooms_left == 0) {
        conversion->rooms = bregman_allocate(conversion->arena, ROOMS_AT_ONCE, LABEL_SIZE);
        if (!conversion->rooms)
            return NULL;
        conversion->rooms_left = ROOMS_AT_ONCE;
    }
    const char *name = bregman_format_label(
        number, text, conversion->rooms + (conversion->rooms_left - 1) * LABEL_SIZE);
    conversion->rooms_left -= name != text;
    return name;
}

/* A cell's text, or else its number formatted. NULL if it is missing. */
static const char *text_of(struct conversion *conversion, const bregman_column *column,
                           size_t row) {
    return column->text                  ? column->text[row]
           : isnan(column->numbers[row]) ? NULL
                                         : format_cell(conversion, column->numbers[row], NULL);
}

/* Returns whether the cell has a category. */
static bool read_category(struct conversion *conversion, const struct field *field, size_t row,
                          bregman_feature *feature) {
    const char *name = text_of(conversion, &field->cells, row);
    size_t length = name ? strlen(name) : 0;
    /* Only text such as 3.0 has another spelling, and this test is far quicker than formatting it.
     */
    if (length > 0 && (name[length - 1] == '0' || name[length - 1] == '.')) {
        name = format_cell(conversion, NAN, name);
        length = name ? strlen(name) : 0;
    }
    name = plain_truth(name, length);
    if (name)
        *feature =
            (bregman_feature){field->space, name, 1, bregman_feature_key(field->key, name, length)};
    return name;
}

/* Row by row, so that the features are written in the order in which they lie. */
static bregman_status add_features(struct conversion *conversion, bregman_feature *next,
                                   bregman_error *error) {
    const struct field *fields = conversion->fields, *end = fields + conversion->field_count;
    for (size_t row = 0; row < conversion->table->rows; row++) {
        const bregman_feature *first = next;
        for (const struct field *field = fields; field < end; field++) {
            if (!field->is_number) {
                next += read_category(conversion, field, row, next);
                continue;
            }
            const double value = field->cells.numbers ? field->cells.numbers[row] : NAN;
            *next++ = (bregman_feature){field->space, "", value, field->key};
            if (fabs(value) > LARGEST_VALUE)
                return at_cell(error, row, field->index, bregman_refuse_value(next - 1, error));
        }
        conversion->examples[row] =
            (bregman_example){first, (size_t)(next - first), .label = NAN, .weight = 1};
    }
    return BREGMAN_OK;
}

static void add_labels(const struct conversion *conversion, size_t index) {
    const bregman_column *column = &conversion->table->columns[index];
    for (size_t row = 0; row < conversion->table->rows; row++) {
        conversion->examples[row].label = column->numbers ? column->numbers[row] : NAN;
        conversion->examples[row].label_text = column->text ? column->text[row] : NULL;
    }
}

static bregman_status add_weights(const struct conversion *conversion, size_t index,
                                  bregman_error *error) {
    const double *numbers = conversion->table->columns[index].numbers;
    TRY(need_numbers(conversion, index, error));
    for (size_t row = 0; row < conversion->table->rows; row++) {
        bregman_example *example = &conversion->examples[row];
        example->weight = numbers ? numbers[row] : NAN;
        if (has_label(example))
            TRY(at_cell(error, row, index, bregman_check_weight(example->weight, error)));
    }
    return BREGMAN_OK;
}

/* Takes the columns that are no features: the target first, as weights matter only with it. */
static bregman_status add_the_rest(struct conversion *conversion, const struct names *names,
                                   bregman_error *error) {
    struct learn *learn = conversion->model->state;
    size_t places[ROLE_COUNT];
    for (size_t role = 0; role < ROLE_COUNT; role++)
        places[role] = BREGMAN_NOWHERE;
    for (size_t i = 0; i < names->count; i++) {
        const char *name = names->written[i];
        const char *folded = bregman_fold(conversion->arena, name, strlen(name));
        if (folded && (*folded || i == 0))
            places[bregman_role_of(conversion->model, folded, i)] = i;
    }
    learn->columns.last_target = places[TARGET];
    if (places[STRANGER] != BREGMAN_NOWHERE && !learn->columns.stranger)
        learn->columns.stranger =
            bregman_format(&conversion->model->lasting, "%s", names->written[places[STRANGER]]);
    if (places[TARGET] != BREGMAN_NOWHERE)
        add_labels(conversion, places[TARGET]);
    const bool tags = places[ID] != BREGMAN_NOWHERE;
    for (size_t row = 0; tags && row < conversion->table->rows; row++)
        conversion->examples[row].tag =
            text_of(conversion, &conversion->table->columns[places[ID]], row);
    learn->has_tags = learn->has_tags || tags;
    if (!tags && !conversion->arena->failed &&
        bregman_options_given(&conversion->model->options, "id"))
        return FAIL(error, BREGMAN_BAD_DATA,
                    "--id names '%.80s', but there is no such column: check the spelling",
                    bregman_id_column(conversion->model));
    return places[WEIGHT] != BREGMAN_NOWHERE ? add_weights(conversion, places[WEIGHT], error)
                                             : BREGMAN_OK;
}

static bool is_needed(enum role role, bregman_action action) {
    const bool learns = action == BREGMAN_LEARN || action == BREGMAN_RELEARN;
    return role == NUMBER || role == CATEGORY || (learns && (role == TARGET || role == WEIGHT));
}

/* Features come in the model's order of columns, so the table's order changes nothing. */
static bregman_status find_fields(struct conversion *conversion, bregman_action action,
                                  const struct names *names, bregman_error *error) {
    const struct columns *columns = &((struct learn *)conversion->model->state)->columns;
    for (size_t i = 0; i < columns->names.count; i++) {
        const char *folded = columns->folded[i], *space = columns->names.written[i];
        const size_t index = bregman_names_find(names, folded);
        size_t *role = &columns->roles[i];
        if (index == BREGMAN_NOWHERE && is_needed((enum role) * role, action))
            return FAIL(error, BREGMAN_BAD_DATA,
                        "there is no column '%.100s', which the model needs: add it, with empty "
                        "cells where its values are not known",
                        space);
        if (index == BREGMAN_NOWHERE || *role < UNTYPED)
            continue;
        const bregman_column *column = &conversion->table->columns[index];
        if (*role == UNTYPED && action != BREGMAN_PREDICT &&
            bregman_first_value(column, conversion->table->rows) != BREGMAN_NOWHERE)
            *role = column->numbers ? NUMBER : CATEGORY;
        const uint64_t within = bregman_feature_key(0, folded, strlen(folded));
        if (*role == NUMBER)
            TRY(need_numbers(conversion, index, error));
        if (*role != UNTYPED)
            conversion->fields[conversion->field_count++] =
                (struct field){*column, index, space, *role == NUMBER,
                               *role == NUMBER ? bregman_feature_key(within, "", 0) : within};
    }
    return BREGMAN_OK;
}

bregman_status bregman_linear_examples(bregman_model *model, bregman_action action,
                                       const bregman_table *table, const bregman_example **examples,
                                       bregman_error *error) {
    TRY(bregman_begin_call(model, &bregman_learn_job, error));
    TRY(bregman_check_shape(table, error));
    TRY(bregman_settle_columns(model, table, error));
    struct columns *columns = &((struct learn *)model->state)->columns;
    struct arena *arena = &columns->examples;
    struct names names;
    bregman_arena_clear(arena);
    if (!has_header(table) && table->width > 0 && table->width != columns->names.count)
        return FAIL(error, BREGMAN_BAD_DATA,
                    "the table has %zu columns and no header, but the model's has %zu: add a "
                    "header, or the columns that are missing",
                    table->width, columns->names.count);
    TRY(bregman_name_columns(table, &names, arena, error));
    struct conversion conversion = {
        model, table, arena, bregman_allocate(arena, table->rows, sizeof(bregman_example)),
        .fields = bregman_allocate(arena, columns->names.count, sizeof(struct field))};
    if (arena->failed)
        return OUT_OF_MEMORY(error);
    if (table->width > 0)
        TRY(find_fields(&conversion, action, &names, error));
    const size_t most = table->rows * conversion.field_count + 1;
    bregman_feature *features = realloc(columns->features, most * sizeof *features);
    if (!features)
        return OUT_OF_MEMORY(error);
    columns->features = features;
    TRY(add_features(&conversion, features, error));
    if (table->width > 0)
        TRY(add_the_rest(&conversion, &names, error));
    if (examples)
        *examples = conversion.examples;
    return arena->failed ? OUT_OF_MEMORY(error) : BREGMAN_OK;
}
