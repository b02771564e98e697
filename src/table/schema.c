#include "table/schema.h"

#include "base/error.h"
#include "base/text.h"
#include "table/calendar.h"
#include "table/census.h"
#include "table/feature_kinds.h"
#include "table/tables.h"
#include "table/timeline.h"

#include <math.h>
#include <stdio.h>

enum { FEW_ROWS = 8 };

static void read_option(const struct column_role *role, const char *value, struct patterns *named,
                        struct arena *arena) {
    *named = (struct patterns){0};
    if (!value || ((role->option.help || role->part) && strcmp(value, "none") == 0))
        return;
    if (role->is_list || role->part) {
        bregman_patterns_init(named, value, arena);
    } else if ((named->folded = bregman_allocate(arena, 1, sizeof(char *)))) {
        named->folded[0] = bregman_fold(arena, value, strlen(value));
        named->count = named->folded[0] != NULL;
    }
}

bregman_status bregman_open_schema(struct schema *schema, const struct column_role *roles,
                                   size_t count, const struct options *options, const void *state,
                                   bregman_error *error) {
    struct schema opened = {
        roles,
        count,
        UNUSED_COLUMN,
        state,
        schema->census ? schema->census
                       : bregman_allocate(options->arena, 1, sizeof(struct census)),
        .order = bregman_options_is(options, "order", "file")   ? ORDER_OF_FILE
                 : bregman_options_is(options, "order", "time") ? ORDER_OF_TIME
                                                                : ORDER_UNSTATED,
        .has_short_years = schema->has_short_years,
        .known = schema->known,
        .met = schema->met,
        .type_without_header = schema->type_without_header,
        .type_without_role = schema->type_without_role,
        .has_features = schema->has_features,
        .numbers_columns = schema->numbers_columns};
    for (size_t role = 0; role < count; role++) {
        const char *option = roles[role].option.name;
        const char *value = option ? bregman_options_text(options, option) : NULL;
        read_option(&roles[role], value, &opened.named[role], options->arena);
        struct patterns *pair = &opened.named[role];
        if (roles[role].part && pair->count > 0 && pair->count != 2)
            return FAIL(error, BREGMAN_BAD_OPTION,
                        "--%s takes two columns: that of the names, and that of the values",
                        option);
        if (roles[role].part && pair->count == 2)
            *pair = (struct patterns){1, pair->folded + roles[role].part - 1};
        opened.is_set[role] = value;
        opened.rest = roles[role].takes_the_rest ? role : opened.rest;
    }
    if (!opened.census ||
        !bregman_patterns_init(&opened.ignored, bregman_options_text(options, "ignore"),
                               options->arena))
        return OUT_OF_MEMORY(error);
    opened.census->arena = options->arena;
    TRY(bregman_add_marks(&opened.marks, bregman_options_text(options, "missing"), error));
    *schema = opened;
    return BREGMAN_OK;
}

/* ---- Roles ---- */

const char *bregman_name_in_options(const char *folded, size_t index) {
    return index == 0 && is_row_label(folded, index) ? UNNAMED_COLUMN : folded;
}

static bool is_listed(const struct patterns *list, bool in_full, const char *folded, size_t index) {
    bool (*const has)(const struct patterns *, const char *) =
        in_full ? bregman_patterns_name : bregman_patterns_match;
    return has(list, folded) || (index == 0 && has(list, bregman_name_in_options(folded, index)));
}

static bool is_known(const struct schema *schema, const char *folded) {
    return schema->known && bregman_names_find(schema->known, folded) != BREGMAN_NOWHERE;
}

/* Rules 1 to 4, which leave no doubt. BREGMAN_NOWHERE if none applies. */
static size_t certain_role(const struct schema *schema, const char *folded, size_t index) {
    const struct column_role *roles = schema->roles;
    for (size_t role = 0; role < schema->role_count; role++)
        if (!roles[role].is_list && is_listed(&schema->named[role], true, folded, index))
            return role;
    for (size_t role = 0; role < schema->role_count; role++)
        if (roles[role].is_list && role != schema->rest &&
            is_listed(&schema->named[role], false, folded, index))
            return role;
    if (is_listed(&schema->ignored, false, folded, index))
        return IGNORED_COLUMN;
    if (schema->rest != UNUSED_COLUMN &&
        (is_known(schema, folded) || bregman_patterns_name(&schema->named[schema->rest], folded)))
        return schema->rest;
    for (size_t role = 0; role < schema->role_count; role++)
        if (!schema->is_set[role] && bregman_is_among(roles[role].usual, folded))
            return role;
    return BREGMAN_NOWHERE;
}

static size_t role_among_rest(const struct schema *schema, const char *folded) {
    if (schema->rest == UNUSED_COLUMN || !schema->is_set[schema->rest])
        return schema->rest;
    return folded && bregman_patterns_match(&schema->named[schema->rest], folded) ? schema->rest
                                                                                  : UNUSED_COLUMN;
}

static size_t find_role(const struct schema *schema, const char *folded, size_t index, bool leads) {
    const struct column_role *roles = schema->roles;
    const size_t certain = folded ? certain_role(schema, folded, index) : BREGMAN_NOWHERE;
    if (certain != BREGMAN_NOWHERE)
        return certain;
    for (size_t role = 0; folded && role < schema->role_count; role++)
        if (!schema->is_set[role] &&
            (((leads || roles[role].labels_rows) &&
              bregman_is_among(roles[role].leading, folded)) ||
             (roles[role].takes_row_labels && is_row_label(folded, index))))
            return role;
    return role_among_rest(schema, folded);
}

static bregman_use type_in_role(const struct schema *schema, size_t role, const char *folded) {
    if (role >= MOST_ROLES)
        return schema->type_without_role ? schema->type_without_role(schema->state, folded)
                                         : BREGMAN_USE_NOTHING;
    if (schema->roles[role].labels_rows && !is_row_label(folded, 0))
        return BREGMAN_USE_ANY; /* its values may yet make it one of the rest */
    if (schema->order == ORDER_OF_FILE && schema->roles[role].type == BREGMAN_USE_TIME)
        return BREGMAN_USE_LABEL;
    if (schema->roles[role].type_of)
        return schema->roles[role].type_of(schema->state, folded);
    return role == schema->rest && is_known(schema, folded) ? BREGMAN_USE_NUMBERS
                                                            : schema->roles[role].type;
}

size_t bregman_role_by_name(const struct schema *schema, const char *folded, size_t index) {
    return find_role(schema, folded, index, index == 0);
}

static const char *number_of_column(size_t index, char room[WRITTEN_NUMBER_SIZE]) {
    snprintf(room, WRITTEN_NUMBER_SIZE, "%zu", index + 1);
    return room;
}

bregman_use bregman_type_by_name(const struct schema *schema, const char *folded, size_t index) {
    char room[WRITTEN_NUMBER_SIZE];
    if (!folded && !schema->numbers_columns)
        return schema->type_without_header;
    if (!folded)
        folded = number_of_column(index, room);
    return type_in_role(schema, bregman_role_by_name(schema, folded, index), folded);
}

/* ---- Binding ---- */

bregman_status bregman_read_header(const struct schema *schema, const bregman_table *table,
                                   struct names *header, struct arena *arena,
                                   bregman_error *error) {
    const char **names = bregman_allocate(arena, table->width, sizeof *names);
    for (size_t i = 0; names && i < table->width; i++)
        names[i] = has_header(table)         ? table->columns[i].name
                   : schema->numbers_columns ? bregman_format(arena, "%zu", i + 1)
                                             : "";
    if (arena->failed || !bregman_names_init(header, names, table->width, arena))
        return OUT_OF_MEMORY(error);
    const size_t repeated = bregman_names_repeated(header);
    if (repeated == BREGMAN_NOWHERE)
        return BREGMAN_OK;
    return at_cell(error, BREGMAN_NOWHERE, repeated,
                   FAIL(error, BREGMAN_BAD_DATA, "two columns are named '%.100s': rename one",
                        header->written[repeated]));
}

static enum content content_of(const bregman_column *cells, size_t first) {
    if (first == BREGMAN_NOWHERE)
        return HOLDS_NOTHING;
    return cells->numbers                        ? HOLDS_NUMBERS
           : bregman_is_time(cells->text[first]) ? HOLDS_DATES
                                                 : HOLDS_TEXT;
}

/* A later table may have too few rows to judge by, so the first one's verdict stands. */
static bool belies_its_name(const struct schema *schema, const struct binding *binding,
                            const struct bound_column *column, size_t first_of_rest) {
    const char *folded = column->folded;
    if (column->role >= MOST_ROLES || !schema->roles[column->role].labels_rows ||
        is_row_label(folded, column->index))
        return false;
    if (schema->met && bregman_look_up(schema->met, folded, strlen(folded)) != BREGMAN_NOWHERE)
        return true;
    const bool is_later =
        (schema->met && schema->met->count > 0) || (schema->known && schema->known->count > 0);
    if (is_later)
        return !bregman_is_whole(column, binding->rows);
    /* A few whole numbers prove little, so a leading name then has to lead. */
    const bool is_behind = column->index > first_of_rest &&
                           bregman_is_among(schema->roles[column->role].leading, folded);
    return (is_behind && binding->rows < FEW_ROWS) || !bregman_labels_rows(binding, column);
}

static bregman_column without_marks(const struct schema *schema, const bregman_table *table,
                                    const char *folded, size_t index, struct arena *arena) {
    const bregman_use type = schema->marks.mark_count > 0
                                 ? bregman_type_by_name(schema, folded, index)
                                 : BREGMAN_USE_NOTHING;
    return type == BREGMAN_USE_ANY || type == BREGMAN_USE_NUMBERS || type == BREGMAN_USE_LABEL
               ? bregman_without_marks(&schema->marks, &table->columns[index], table->rows, arena)
               : table->columns[index];
}

bregman_status bregman_find_roles(const struct schema *schema, const bregman_table *table,
                                  struct binding *binding, struct arena *arena,
                                  bregman_error *error) {
    *binding =
        (struct binding){table->rows, table->width, has_header(table) || schema->numbers_columns,
                         .columns = bregman_allocate(arena, table->width, sizeof *binding->columns),
                         .rest = bregman_allocate(arena, table->width, sizeof(void *))};
    TRY(bregman_read_header(schema, table, &binding->header, arena, error));
    size_t first_of_rest = BREGMAN_NOWHERE;
    for (size_t i = 0; i < table->width; i++) {
        const char *folded = binding->header.folded[i];
        const bregman_column blanked =
            without_marks(schema, table, binding->has_names ? folded : NULL, i, arena);
        const bregman_column *cells = &blanked;
        if (arena->failed)
            return OUT_OF_MEMORY(error);
        const size_t first = bregman_first_value(cells, table->rows);
        const enum content content = content_of(cells, first);
        const size_t role =
            find_role(schema, binding->has_names ? folded : NULL, i, first_of_rest > i);
        binding->columns[i] = (struct bound_column){
            binding->header.written[i], folded, i, role, content, first, cells->numbers,
            .text = cells->text};
        if (first_of_rest > i && role == schema->rest && !holds_text(&binding->columns[i]))
            first_of_rest = i;
    }
    for (size_t i = 0; i < table->width; i++)
        if (belies_its_name(schema, binding, &binding->columns[i], first_of_rest))
            binding->columns[i].role = role_among_rest(schema, binding->columns[i].folded);
    bregman_find_time(schema, binding);
    return BREGMAN_OK;
}

const struct bound_column *bregman_column_named(const struct binding *binding, const char *folded) {
    if (binding->width > 0 &&
        strcmp(folded, bregman_name_in_options(binding->columns->folded, 0)) == 0)
        return binding->columns;
    const size_t index = bregman_names_find(&binding->header, folded);
    return index != BREGMAN_NOWHERE ? &binding->columns[index] : NULL;
}

bregman_status bregman_name_of_role(const struct schema *schema, const struct binding *binding,
                                    size_t role, const char **name, bregman_error *error) {
    const char *option = schema->roles[role].option.name;
    for (size_t i = 0; i < binding->width; i++) {
        if (binding->columns[i].role != role)
            continue;
        const char *found = bregman_name_in_options(binding->columns[i].folded, i);
        if (*name && strcmp(*name, found) != 0)
            return at_cell(error, BREGMAN_NOWHERE, i,
                           FAIL(error, BREGMAN_BAD_DATA,
                                "both '%.80s' and '%.80s' could be the %s: choose with --%s", *name,
                                found, option, option));
        *name = found;
    }
    return BREGMAN_OK;
}

static bregman_status check_names(const char *option, const struct patterns *list, bool in_full,
                                  const struct binding *bindings, size_t count,
                                  bregman_error *error) {
    for (size_t p = 0; p < list->count; p++) {
        const struct patterns pattern = {1, &list->folded[p]};
        bool found = false;
        for (size_t b = 0; b < count; b++)
            for (size_t i = 0; bindings[b].has_names && i < bindings[b].width && !found; i++)
                found = is_listed(&pattern, in_full, bindings[b].columns[i].folded, i);
        if (!found)
            return FAIL(
                error, BREGMAN_BAD_DATA, "--%s names '%.80s', but %s", option, list->folded[p],
                count == 0 || bindings->has_names ? "there is no such column: check the spelling"
                                                  : "the table has no header");
    }
    return BREGMAN_OK;
}

bregman_status bregman_check_spelling(const char *option, const struct patterns *list,
                                      const struct binding *bindings, size_t count,
                                      bregman_error *error) {
    return check_names(option, list, false, bindings, count, error);
}

bregman_status bregman_check_role(const struct schema *schema, size_t role,
                                  const struct binding *bindings, size_t count,
                                  bregman_error *error) {
    const struct column_role *spec = &schema->roles[role];
    return check_names(spec->option.name, &schema->named[role], !spec->is_list, bindings, count,
                       error);
}

bregman_status bregman_require_numbers(const struct bound_column *column, bregman_error *error) {
    if (!holds_text(column))
        return BREGMAN_OK;
    return at_cell(error, column->first, column->index,
                   FAIL(error, BREGMAN_BAD_DATA,
                        "'%.80s' is text in a column of numbers: correct it",
                        column->text[column->first]));
}

static bregman_status bind_numbers(struct bound_column *column, size_t rows, struct arena *arena,
                                   bregman_error *error) {
    TRY(bregman_require_numbers(column, error));
    if (column->numbers)
        return BREGMAN_OK;
    double *blanks = new_vector(arena, rows);
    for (size_t row = 0; blanks && row < rows; row++)
        blanks[row] = NAN;
    column->numbers = blanks;
    column->text = NULL;
    return blanks ? BREGMAN_OK : OUT_OF_MEMORY(error);
}

static bregman_status read_time(const struct bound_column *column, size_t row,
                                struct moment *moment, bregman_error *error) {
    const char *text = column->text ? column->text[row] : NULL;
    *moment = (struct moment){.second = column->numbers ? column->numbers[row] + 0.0 : NAN};
    if (text && !bregman_read_time(text, moment))
        return FAIL(error, BREGMAN_BAD_DATA,
                    "'%.80s' is %s, or use --order file if the oldest row comes first", text,
                    bregman_read_clock(text, moment)
                        ? "only a time of day: give it a column of dates"
                        : "not a time: write it as 2024-03-09 14:05");
    if (!isfinite(moment->second))
        return FAIL(error, BREGMAN_BAD_DATA, "the time is missing: every row needs one");
    return BREGMAN_OK;
}

static bregman_status bind_times(struct bound_column *column, size_t rows, struct arena *arena,
                                 bregman_error *error) {
    struct moment *times = bregman_allocate(arena, rows, sizeof *times);
    if (!times)
        return OUT_OF_MEMORY(error);
    for (size_t row = 0; row < rows; row++)
        TRY(at_cell(error, row, column->index, read_time(column, row, &times[row], error)));
    column->times = times;
    return BREGMAN_OK;
}

static bregman_status bind_type(const struct schema *schema, size_t role,
                                struct bound_column *column, size_t rows, struct arena *arena,
                                bregman_error *error) {
    const bregman_use type = type_in_role(schema, role, column->folded);
    if (type == BREGMAN_USE_NUMBERS && holds_text(column) &&
        reads_as_code(schema, role, column->name))
        TRY(bregman_undo_labels(column, rows, arena, error));
    if (type == BREGMAN_USE_NUMBERS)
        return bind_numbers(column, rows, arena, error);
    return type == BREGMAN_USE_TIME ? bind_times(column, rows, arena, error) : BREGMAN_OK;
}

/* One column may be named by two options, and is then found for both. */
static bregman_status bind_role(const struct schema *schema, struct binding *binding, size_t role,
                                bregman_error *error) {
    const struct column_role *spec = &schema->roles[role];
    const struct patterns *named = &schema->named[role];
    const char *option = spec->option.name;
    if (named->count > 0 && !spec->is_list)
        binding->of[role] = bregman_column_named(binding, named->folded[0]);
    if (!spec->optional)
        TRY(bregman_check_role(schema, role, binding, 1, error));
    if (option && !schema->is_set[role] && role != schema->rest)
        TRY(bregman_name_of_role(schema, binding, role, &(const char *){NULL}, error));
    return BREGMAN_OK;
}

bregman_status bregman_bind_roles(const struct schema *schema, struct binding *binding,
                                  struct arena *arena, bregman_error *error) {
    struct bound_column *const end = binding->columns + binding->width;
    for (const struct bound_column *column = binding->columns; column < end; column++) {
        if (column->role >= MOST_ROLES)
            continue;
        if (!binding->of[column->role])
            binding->of[column->role] = column;
        if (column->role == schema->rest)
            binding->rest[binding->rest_count++] = column;
    }
    for (size_t role = 0; role < schema->role_count; role++)
        TRY(bind_role(schema, binding, role, error));
    for (struct bound_column *column = binding->columns; column < end; column++)
        TRY(bind_type(schema, column->role, column, binding->rows, arena, error));
    for (size_t role = 0; role < schema->role_count; role++)
        if (binding->of[role] && binding->of[role]->role != role)
            TRY(bind_type(schema, role, &binding->columns[binding->of[role]->index], binding->rows,
                          arena, error));
    return bregman_join_clock(schema, binding, arena, error);
}

bregman_status bregman_bind(const struct schema *schema, const bregman_table *table,
                            struct binding *binding, struct arena *arena, bregman_error *error) {
    TRY(bregman_find_roles(schema, table, binding, arena, error));
    return bregman_bind_roles(schema, binding, arena, error);
}
