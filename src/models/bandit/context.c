#include "models/bandit/context.h"

#include "base/category.h"
#include "base/error.h"
#include "learners/bandit/features.h"

#include <math.h>
#include <string.h>

bregman_use bregman_context_use(const struct context *context, const char *folded) {
    const size_t place = bregman_names_find(&context->names, folded);
    if (place != BREGMAN_NOWHERE)
        return bregman_use_of_kind(context->columns[place].kind);
    return context->names.count > 0
               ? BREGMAN_USE_NOTHING
               : bregman_use_of_kind(bregman_kind_by_options(&context->rules, folded));
}

/* False if memory has run out. */
static bool adopt_names(struct context *context, struct names names, struct arena *arena) {
    struct known_column *columns = bregman_allocate(arena, names.count, sizeof *columns);
    struct dictionary places = {0};
    for (size_t i = 0; columns && i < names.count; i++) {
        const uint64_t key = bregman_space_key(names.folded[i]);
        columns[i].kind = bregman_kind_by_options(&context->rules, names.folded[i]);
        columns[i].key = bregman_feature_key(0, names.folded[i], strlen(names.folded[i]));
        bregman_enter(&places, &key, sizeof key, arena);
    }
    if (arena->failed)
        return false;
    context->names = names;
    context->columns = columns;
    context->places = places;
    return true;
}

void bregman_archive_context(struct archive *archive, struct context *context) {
    struct names names = context->names;
    bregman_archive_names(archive, &names);
    if (archive->source && !archive->damaged && !adopt_names(context, names, archive->arena))
        archive->damaged = true;
    for (size_t i = 0; i < context->names.count; i++) {
        size_t kind = context->columns[i].kind;
        bregman_archive_count(archive, &kind);
        if (is_version_1(archive)) /* it saved a bregman_use */
            kind = kind == BREGMAN_USE_LABEL ? AS_CATEGORY : kind > AS_NUMBER ? SIZE_MAX : kind;
        else
            bregman_archive_flag(archive, &context->columns[i].filled);
        archive->damaged = archive->damaged || kind > AS_CLOCK;
        context->columns[i].kind = kind > AS_CLOCK ? AS_UNSETTLED : (enum feature_kind)kind;
    }
    if (is_version_1(archive))
        return;
    bregman_archive_flag(archive, &context->rules.is_plain);
    bregman_archive_codes(archive, &context->codes);
}

/* ---- A table's rows as requests ---- */

/* A bandit that has learned from live requests goes on reading them as it did. */
static bregman_status settle_columns(struct context *context, const struct binding *binding,
                                     struct arena *lasting, struct arena *passing,
                                     bregman_error *error) {
    const bool is_plain = context->rules.is_plain || (context->chooses && *context->chooses);
    const char **names = bregman_allocate(passing, binding->rest_count, sizeof *names);
    size_t count = 0;
    for (size_t i = 0; names && i < binding->rest_count; i++)
        if (binding->rest[i]->name[0] && !(is_plain && binding->rest[i]->content == HOLDS_DATES))
            names[count++] = binding->rest[i]->name;
    if (names && count == 0)
        return BREGMAN_OK;
    struct names settled;
    if (!names || !bregman_names_init(&settled, names, count, lasting) ||
        !adopt_names(context, settled, lasting))
        return OUT_OF_MEMORY(error);
    context->rules.is_plain = is_plain;
    return BREGMAN_OK;
}

static bregman_status check_dates(const struct bound_column *column, size_t rows,
                                  bregman_error *error) {
    char digits[WRITTEN_NUMBER_SIZE];
    struct moment moment = {0};
    for (size_t row = 0; row < rows; row++) {
        const char *text = bregman_cell_text(column, row, digits);
        if (text && !bregman_read_date_cell(text, &moment))
            return bregman_refuse_date(column, row, error);
    }
    return BREGMAN_OK;
}

static bregman_status take_column(struct context *context, struct bound_column *column,
                                  size_t place, struct context_reader *reader,
                                  struct arena *passing, bregman_error *error) {
    static const char *const remarks[] = {
        [AS_NUMBER] = "context",         [AS_CATEGORY] = "context",
        [AS_CODE] = "context: category", [AS_WORDS] = "context: text",
        [AS_DATE] = "context: date",     [AS_CLOCK] = "context: time of day"};
    struct known_column *known = &context->columns[place];
    TRY(bregman_settle_kind(&context->rules, column, reader->rows, &known->kind, passing, error));
    if (known->kind == AS_NUMBER)
        TRY(bregman_require_numbers(column, error));
    if (known->kind == AS_DATE)
        TRY(check_dates(column, reader->rows, error));
    if (known->kind == AS_UNSETTLED)
        leave_out(column, FOR_BEING_EMPTY);
    else
        column->remark = remarks[known->kind];
    const bool is_category = known->kind > AS_NUMBER;
    reader->columns[place] = (struct context_column){.cells = column,
                                                     .space = known->key,
                                                     .is_category = is_category,
                                                     .keeps_case = context->keeps_case};
    reader->numbers[place] = is_category ? NULL : column->numbers;
    reader->features[place] = (bregman_feature){context->names.folded[place], "", NAN,
                                                bregman_feature_key(known->key, "", 0)};
    return BREGMAN_OK;
}

bregman_status bregman_open_context(struct context *context, const struct binding *binding,
                                    struct context_reader *reader, struct arena *lasting,
                                    struct arena *passing, bregman_error *error) {
    if (context->names.count == 0)
        TRY(settle_columns(context, binding, lasting, passing, error));
    const size_t count = reader->count = context->names.count;
    reader->rows = binding->rows;
    reader->columns = bregman_allocate(passing, count, sizeof *reader->columns);
    reader->features = bregman_allocate(passing, count, sizeof *reader->features);
    reader->numbers = bregman_allocate(passing, count, sizeof *reader->numbers);
    if (passing->failed)
        return OUT_OF_MEMORY(error);
    for (size_t i = 0; i < binding->rest_count; i++) {
        struct bound_column *column = &binding->columns[binding->rest[i]->index];
        const size_t place = bregman_names_find(&context->names, column->folded);
        if (place != BREGMAN_NOWHERE && column->folded[0])
            TRY(take_column(context, column, place, reader, passing, error));
        else
            leave_out(column, !column->folded[0]               ? FOR_HAVING_NO_NAME
                              : column->content == HOLDS_DATES ? FOR_HOLDING_DATES
                                                               : FOR_COMING_LATE);
    }
    for (size_t place = 0; place < count; place++)
        if (!reader->columns[place].cells)
            return FAIL(error, BREGMAN_BAD_DATA,
                        "the model has learned from a column '%.100s', and every round needs it",
                        context->names.written[place]);
    return BREGMAN_OK;
}

static void read_category(struct context_column *column, size_t row, bregman_feature *feature) {
    const char *category = bregman_cell_text(column->cells, row, column->digits);
    const size_t length = strlen(category ? category : "missing");
    feature->name = category ? plain_truth(category, length) : "missing";
    feature->value = category ? 1 : NAN;
    /* Quotation marks only show that a cell such as "0150" or "NA" is a category. */
    const size_t marks = length > 2 && feature->name[0] == '"' && feature->name[length - 1] == '"';
    const char *bare = feature->name + marks;
    feature->key = column->keeps_case ? bregman_feature_key(column->space, bare, length - 2 * marks)
                                      : category_key(column->space, bare, length - 2 * marks);
}

void bregman_read_context(const struct context_reader *reader, size_t row,
                          bregman_request *request) {
    /* A row touches more columns than the processor can follow by itself. A cache line holds eight
     * rows, so the columns take turns. */
    const double *const *numbers = reader->numbers;
    bregman_feature *features = reader->features;
    const size_t count = reader->count;
    for (size_t i = row % 8; row + 16 < reader->rows && i < count; i += 8)
        if (numbers[i])
            __builtin_prefetch(numbers[i] + row + 16);
    for (size_t i = 0; i < count; i++)
        if (numbers[i])
            features[i].value = numbers[i][row];
        else if (reader->columns[i].is_category)
            read_category(&reader->columns[i], row, &features[i]);
    request->feature_count = reader->count;
    request->context = reader->features;
}

/* ---- Any request's features ---- */

/* A table's full row of numbers and categories needs no work. */
static bool is_plain_row(const struct context *context, const bregman_request *request) {
    if (!context->is_full || request->feature_count != context->names.count)
        return false;
    for (size_t i = 0; i < request->feature_count; i++)
        if (request->context[i].space != context->names.folded[i] ||
            isnan(request->context[i].value))
            return false;
    return true;
}

static struct known_column *find_column(struct context *context, const bregman_feature *feature) {
    const uint64_t key = bregman_space_key(feature->space);
    const size_t place = bregman_look_up(&context->places, &key, sizeof key);
    return place == BREGMAN_NOWHERE ? NULL : &context->columns[place];
}

/* A number under a category's name is that category. */
static void add_known(struct context *context, const struct known_column *column,
                      bregman_feature feature, bool learns) {
    struct cell_features *features = &context->features;
    char digits[WRITTEN_NUMBER_SIZE];
    const bool is_number = !feature.name || !feature.name[0];
    const char *text = is_number ? NULL : feature.name;
    if (is_number && column->kind > AS_NUMBER) {
        text = bregman_write_number(digits, feature.value + 0.0);
        feature = (bregman_feature){feature.space, "category", 1,
                                    category_key(column->key, text, strlen(text))};
    }
    if (column->kind == AS_CODE) {
        struct code_watch *watch = bregman_add_code_watch(
            &context->codes, context->names.folded[column - context->columns], features->arena);
        if (watch && learns)
            bregman_watch_code(watch, context_key(&feature, false));
        if (names_the_rows(watch))
            return;
    }
    if (!text || !bregman_add_cell(features, column->kind, feature.space, column->key, text))
        bregman_add_feature(features, feature);
}

bregman_status bregman_expand_context(struct context *context, bregman_request *request,
                                      bool learns, bregman_error *error) {
    if (context->names.count == 0 || context->rules.is_plain || is_plain_row(context, request))
        return BREGMAN_OK;
    struct cell_features *features = &context->features;
    clear_features(features);
    for (size_t i = 0; i < request->feature_count; i++) {
        const bregman_feature *feature = &request->context[i];
        struct known_column *column = find_column(context, feature);
        if (!column) {
            bregman_add_feature(features, *feature);
        } else if (!isnan(feature->value)) {
            column->present = true;
            add_known(context, column, *feature, learns);
        }
    }
    context->is_full = true;
    for (size_t i = 0; i < context->names.count; i++) {
        struct known_column *column = &context->columns[i];
        if (!column->present)
            bregman_add_missing(features, column->kind == AS_UNSETTLED ? AS_NUMBER : column->kind,
                                context->names.folded[i], column->key, column->filled);
        column->filled |= column->present && learns;
        column->present = false;
        context->is_full &= column->filled && column->kind <= AS_CATEGORY;
    }
    request->context = features->items;
    request->feature_count = features->count;
    return features->arena->failed ? OUT_OF_MEMORY(error) : BREGMAN_OK;
}
