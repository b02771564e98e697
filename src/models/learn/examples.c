/* Turns a table's rows into examples. Each column is a namespace. */
#include "models/learn/learn.h"

#include "base/category.h"
#include "base/error.h"
#include "base/text.h"
#include "table/cell_features.h"
#include "table/census.h"

enum { ROOMS_AT_ONCE = 256 };

/* A column of features. */
struct field {
    const double *numbers; /* NULL unless it is read as numbers */
    const struct bound_column *column;
    const char *space;
    uint64_t key, within; /* a number's, and the namespace's */
    enum feature_kind kind;
    size_t first_row; /* blanks before a column's first value give nothing, as in an empty one */
    struct code_watch *watch;
};

struct conversion {
    struct binding binding;
    struct arena *arena;
    bregman_example *examples;
    bregman_row *rows;
    struct field *fields;
    size_t field_count;
    char *rooms; /* for names that have to be formatted */
    size_t rooms_left;
    struct cell_features cell;
    size_t unseen;
    const struct store *known; /* if unseen categories are to be counted */
    bool keeps_case, flags_blanks, only_numbers, watches;
};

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
static const char *text_of(struct conversion *conversion, const struct bound_column *column,
                           size_t row) {
    return column->text                  ? column->text[row]
           : isnan(column->numbers[row]) ? NULL
                                         : format_cell(conversion, column->numbers[row], NULL);
}

static inline uint64_t key_of_category(uint64_t within, bool keeps_case, const char **name,
                                       size_t length) {
    if (!keeps_case)
        return category_key(within, *name, length);
    *name = plain_truth(*name, length);
    return bregman_feature_key(within, *name, length);
}

static bregman_field field_of(const struct columns *columns, size_t i) {
    const char *folded = columns->names.folded[i];
    const uint64_t within = bregman_feature_key(0, folded, strlen(folded));
    const bool is_category = columns->kinds[i] != NUMBER;
    return (bregman_field){columns->names.written[i],
                           is_category ? within : bregman_feature_key(within, "", 0), is_category,
                           columns->kinds[i] > CATEGORY};
}

/* Returns how many features it has written at `at`: none for a code that only names its row. */
static size_t add_category(struct conversion *conversion, const struct field *field,
                           const char *name, const struct row_room *to, size_t at) {
    size_t length = strlen(name);
    /* Only text such as 3.0 has another spelling, and this test is far quicker than formatting it.
     */
    if (length > 0 && (name[length - 1] == '0' || name[length - 1] == '.')) {
        if (!(name = format_cell(conversion, NAN, name)))
            return 0;
        length = strlen(name);
    }
    const uint64_t key = key_of_category(field->within, conversion->keeps_case, &name, length);
    if (field->watch && conversion->watches)
        bregman_watch_id(field->watch, name, key);
    if (names_the_rows(field->watch))
        return 0;
    if (conversion->known)
        conversion->unseen += find_slot(conversion->known, key) == IDLE_SLOT;
    to->values[at] = 1;
    to->keys[at] = key;
    to->names[at] = (bregman_name){field->space, name};
    return 1;
}

/* Any cell but a number that is within the limit. */
static bregman_status add_cell(struct conversion *conversion, const struct field *field, size_t row,
                               const struct row_room *to, size_t *at, bregman_error *error) {
    struct cell_features *cell = &conversion->cell;
    const char *text = field->numbers ? NULL : text_of(conversion, field->column, row);
    if (field->numbers && !isnan(field->numbers[row]))
        return at_cell(error, row, field->column->index,
                       bregman_refuse_value(
                           &(bregman_feature){field->space, .value = field->numbers[row]}, error));
    cell->count = 0;
    if (!text) {
        if (row >= field->first_row)
            bregman_add_missing(cell, field->kind, field->space, field->within,
                                conversion->flags_blanks);
    } else if (field->kind <= AS_CODE ||
               !bregman_add_cell(cell, field->kind, field->space, field->within, text)) {
        if (field->kind == AS_DATE)
            return bregman_refuse_date(field->column, row, error);
        *at += add_category(conversion, field, text, to, *at);
    }
    for (const bregman_feature *made = cell->items; cell->count > 0; cell->count--, made++, ++*at) {
        to->values[*at] = made->value;
        to->keys[*at] = made->key;
        to->names[*at] = (bregman_name){made->space, made->name};
    }
    return BREGMAN_OK;
}

static bregman_status add_row(struct conversion *conversion, size_t row, struct row_room to,
                              size_t *end, bregman_error *error) {
    const size_t first = *end;
    size_t at = first;
    for (size_t i = 0; i < conversion->field_count; i++) {
        const struct field *field = &conversion->fields[i];
        if (field->numbers && fabs(field->numbers[row]) <= LARGEST_VALUE) {
            to.values[at] = field->numbers[row];
            to.keys[at] = field->key;
            to.names[at++] = (bregman_name){field->space, ""};
        } else {
            TRY(add_cell(conversion, field, row, &to, &at, error));
        }
    }
    conversion->rows[row] =
        (bregman_row){at - first, to.values + first, to.keys + first, .names = to.names + first};
    *end = at;
    return BREGMAN_OK;
}

/* False if one is missing, or too large. */
static bool copy_numbers(const struct field *fields, size_t count, size_t row, double *values) {
    for (size_t i = 0; i < count; i++)
        if (!(fabs(values[i] = fields[i].numbers[row]) <= LARGEST_VALUE))
            return false;
    return true;
}

/* Row by row, so that the values are written in the order in which they lie. Full rows of numbers
 * share the keys and the names of the first such row. */
static bregman_status add_features(struct conversion *conversion, struct row_room to,
                                   bregman_error *error) {
    const size_t count = conversion->field_count;
    const bregman_row *full = NULL;
    for (size_t row = 0, at = 0; row < conversion->binding.rows; row++) {
        conversion->examples[row] = (bregman_example){.label = NAN, .weight = 1};
        const bool is_full = conversion->only_numbers &&
                             copy_numbers(conversion->fields, count, row, to.values + at);
        if (is_full && full) {
            conversion->rows[row] =
                (bregman_row){count, to.values + at, full->keys, .names = full->names};
            at += count;
            continue;
        }
        TRY(add_row(conversion, row, to, &at, error));
        full = is_full ? &conversion->rows[row] : full;
    }
    return BREGMAN_OK;
}

static size_t most_features(const struct conversion *conversion) {
    const size_t rows = conversion->binding.rows;
    size_t most = 0;
    for (size_t i = 0; i < conversion->field_count; i++) {
        const struct field *field = &conversion->fields[i];
        if (field->kind != AS_WORDS || !field->column->text) {
            most += rows * (field->kind == AS_WORDS ? LABEL_SIZE
                                                    : bregman_most_features(field->kind, NULL));
            continue;
        }
        for (size_t row = 0; row < rows; row++)
            most += bregman_most_features(AS_WORDS, field->column->text[row]);
    }
    return most;
}

/* The marks for a missing cell reach this far only if one of them is a class. */
static bool read_label(bregman_model *model, const char **label) {
    const bool marked = bregman_marks_text(&model->forms.reading, *label, strlen(*label), false);
    if (!bregman_respell_label(model, label))
        return false;
    if (marked && !bregman_is_class(model->state, *label))
        *label = NULL;
    return true;
}

static bregman_status add_the_rest(bregman_model *model, struct conversion *conversion,
                                   bregman_error *error) {
    const struct bound_column *const *of = conversion->binding.of;
    const struct bound_column *target = of[ROLE_TARGET], *weight = of[ROLE_WEIGHT];
    for (size_t row = 0; row < conversion->binding.rows; row++) {
        bregman_example *example = &conversion->examples[row];
        example->label = target && target->numbers ? target->numbers[row] : NAN;
        example->label_text = target && target->text ? target->text[row] : NULL;
        if (example->label_text && !read_label(model, &example->label_text))
            return OUT_OF_MEMORY(error);
        example->tag = of[ROLE_ID] ? text_of(conversion, of[ROLE_ID], row) : NULL;
        if (!weight || weight == target)
            continue;
        example->weight = weight->numbers[row];
        if (has_label(example))
            TRY(at_cell(error, row, weight->index, bregman_check_weight(example->weight, error)));
    }
    return BREGMAN_OK;
}

/* Only the first pass shows what is new in a column. */
static bregman_status add_field(bregman_model *model, bregman_action action, size_t place,
                                const struct bound_column *column, struct conversion *conversion,
                                bregman_error *error) {
    struct columns *columns = &((struct learn *)model->state)->columns;
    const char *folded = columns->names.folded[place];
    const enum feature_kind kind = feature_kind_of(columns->kinds[place]);
    const uint64_t within = bregman_feature_key(0, folded, strlen(folded));
    struct field *field = &conversion->fields[conversion->field_count++];
    *field = (struct field){kind == AS_NUMBER ? column->numbers : NULL,
                            column,
                            columns->names.written[place],
                            bregman_feature_key(within, "", 0),
                            within,
                            kind,
                            columns->rules.is_plain || columns->filled[place] ? 0 : column->first,
                            NULL};
    columns->filled[place] |= action == BREGMAN_LEARN && column->content != HOLDS_NOTHING;
    conversion->only_numbers &= field->numbers != NULL;
    if (kind == AS_CODE &&
        !(field->watch = bregman_add_code_watch(&columns->codes, folded, &model->lasting)))
        return OUT_OF_MEMORY(error);
    return BREGMAN_OK;
}

/* Features come in the model's order of columns, so the table's order changes nothing. The first
 * table in which a column has values settles its kind. */
static bregman_status find_fields(bregman_model *model, bregman_action action,
                                  struct conversion *conversion, bregman_error *error) {
    struct learn *learn = model->state;
    struct columns *columns = &learn->columns;
    struct binding *binding = &conversion->binding;
    const bool is_first = learn->learner.rounds == 0;
    const bool learns = action == BREGMAN_LEARN || action == BREGMAN_RELEARN;
    for (size_t i = 0; i < columns->names.count; i++) {
        const char *folded = columns->names.folded[i], *space = columns->names.written[i];
        const struct bound_column *column =
            bregman_column_named(binding, *folded ? folded : UNNAMED_COLUMN);
        size_t *kind = &columns->kinds[i];
        if (!column && names_the_rows(bregman_find_code_watch(&columns->codes, folded)))
            continue;
        if (!column && (*kind > UNTYPED || (learns && (*kind == TARGET || *kind == WEIGHT))))
            return FAIL(error, BREGMAN_BAD_DATA,
                        "there is no column '%.100s', which the model needs: add it, with empty "
                        "cells where its values are not known",
                        space);
        if (*kind == UNTYPED && column && action != BREGMAN_PREDICT) {
            enum feature_kind settled = AS_UNSETTLED;
            TRY(bregman_settle_kind(&columns->rules, &binding->columns[column->index],
                                    binding->rows, &settled, conversion->arena, error));
            *kind += settled;
        }
        if (*kind == CATEGORY && column && column->text && learns && is_first &&
            !columns->measured && bregman_holds_measures(column->text, binding->rows) &&
            bregman_kind_by_options(&columns->rules, folded) == AS_UNSETTLED)
            columns->measured = space;
        if (column && *kind > UNTYPED)
            TRY(add_field(model, action, i, column, conversion, error));
    }
    return BREGMAN_OK;
}

static void explain_feature(const struct columns *columns, struct bound_column *column) {
    const size_t place = bregman_names_find(&columns->names, column->folded);
    const size_t kind = place == BREGMAN_NOWHERE ? STRANGER : columns->kinds[place];
    if (!*column->folded)
        leave_out(column, FOR_HAVING_NO_NAME);
    else if (names_the_rows(bregman_find_code_watch(&columns->codes, column->folded)))
        leave_out(column, FOR_NAMING_ROWS);
    else if (kind > UNTYPED)
        column->remark = bregman_name_of_kind(feature_kind_of(kind));
    else if (kind == UNTYPED)
        leave_out(column, column->content == HOLDS_NOTHING ? FOR_BEING_EMPTY
                                                           : "empty while the model learned");
    else
        leave_out(column, kind == STRANGER ? FOR_COMING_LATE : "no feature of the model");
}

/* What errors, results and warnings will need to know of the table. */
static bregman_status note_columns(bregman_model *model, const struct binding *binding,
                                   bregman_error *error) {
    struct learn *learn = model->state;
    struct columns *columns = &learn->columns;
    const struct bound_column *target = binding->of[ROLE_TARGET];
    columns->last_target = target ? target->index : BREGMAN_NOWHERE;
    learn->has_tags = learn->has_tags || binding->of[ROLE_ID];
    for (size_t i = 0; i < binding->rest_count; i++)
        explain_feature(columns, &binding->columns[binding->rest[i]->index]);
    return bregman_take_census(&model->schema, binding, error);
}

bregman_status bregman_linear_rows(bregman_model *model, bregman_action action,
                                   const bregman_table *table, const bregman_example **examples,
                                   const bregman_row **rows, bregman_error *error) {
    TRY(bregman_begin_call(model, &bregman_learn_job, error));
    TRY(bregman_check_shape(table, error));
    struct learn *learn = model->state;
    struct columns *columns = &learn->columns;
    struct arena *arena = &columns->examples;
    bregman_arena_clear(arena);
    struct conversion conversion = {
        {.rows = table->rows},
        arena,
        bregman_allocate(arena, table->rows, sizeof(bregman_example)),
        bregman_allocate(arena, table->rows, sizeof(bregman_row)),
        .fields =
            bregman_allocate(arena, table->width + columns->names.count, sizeof(struct field)),
        .cell.arena = arena,
        .known = action == BREGMAN_PREDICT ? &learn->learner.store : NULL,
        .keeps_case = model->forms.reading.as_written,
        .flags_blanks = !model->forms.reading.as_written,
        .only_numbers = true,
        .watches = action == BREGMAN_LEARN};
    if (arena->failed)
        return OUT_OF_MEMORY(error);
    if (table->width > 0) {
        TRY(bregman_bind_columns(model, table, &conversion.binding, error));
        TRY(find_fields(model, action, &conversion, error));
        bregman_follow_columns(&learn->clocks, action, &conversion.binding);
    }
    if (!bregman_reserve_rows(&columns->features, most_features(&conversion)))
        return OUT_OF_MEMORY(error);
    TRY(add_features(&conversion, columns->features, error));
    TRY(add_the_rest(model, &conversion, error));
    if (table->width > 0)
        TRY(note_columns(model, &conversion.binding, error));
    learn->tally.unseen += conversion.unseen;
    *examples = conversion.examples;
    *rows = conversion.rows;
    return arena->failed ? OUT_OF_MEMORY(error) : BREGMAN_OK;
}

bregman_status bregman_linear_examples(bregman_model *model, bregman_action action,
                                       const bregman_table *table, const bregman_example **examples,
                                       bregman_error *error) {
    const bregman_example *made = NULL;
    const bregman_row *rows = NULL;
    TRY(bregman_linear_rows(model, action, table, &made, &rows, error));
    struct arena *arena = &((struct learn *)model->state)->columns.examples;
    size_t count = 0;
    for (size_t row = 0; row < table->rows; row++)
        count += rows[row].count;
    bregman_feature *next = bregman_allocate(arena, count, sizeof *next);
    if (!next)
        return OUT_OF_MEMORY(error);
    for (size_t row = 0; row < table->rows; row++)
        next = bregman_spell_out(&rows[row], (bregman_example *)&made[row], next);
    if (examples)
        *examples = made;
    return BREGMAN_OK;
}

/* ---- A row without a table ---- */

bool bregman_linear_fields(const bregman_model *model, bregman_field *fields, size_t *count) {
    const struct columns *columns = &((const struct learn *)model->state)->columns;
    const size_t room = *count;
    *count = 0;
    for (size_t i = 0; i < columns->names.count; i++) {
        if (columns->kinds[i] < UNTYPED)
            continue;
        if (columns->kinds[i] == UNTYPED || *count == room)
            return false;
        fields[(*count)++] = field_of(columns, i);
    }
    return true;
}

uint64_t bregman_linear_category(const bregman_model *model, const bregman_field *field,
                                 const char **name, char room[BREGMAN_CATEGORY_SIZE]) {
    _Static_assert((int)BREGMAN_CATEGORY_SIZE == LABEL_SIZE, "a category is named as a label is");
    *name = bregman_format_label(NAN, *name, room);
    return key_of_category(field->key, model->forms.reading.as_written, name, strlen(*name));
}

bool bregman_linear_may_know(const bregman_model *model, uint64_t key) {
    return find_slot(&((const struct learn *)model->state)->learner.store, key) != IDLE_SLOT;
}
