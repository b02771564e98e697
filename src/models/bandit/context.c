#include "models/bandit/context.h"

#include "base/category.h"
#include "base/error.h"

#include <math.h>
#include <string.h>

bregman_use bregman_context_use(const struct context *context, const char *folded) {
    const size_t place = bregman_names_find(&context->names, folded);
    if (place != BREGMAN_NOWHERE)
        return (bregman_use)context->uses[place];
    if (context->names.count > 0)
        return BREGMAN_USE_NOTHING;
    return bregman_patterns_match(&context->categorical, folded) ? BREGMAN_USE_LABEL
                                                                 : BREGMAN_USE_ANY;
}

void bregman_archive_context(struct archive *archive, struct context *context) {
    bregman_archive_names(archive, &context->names);
    if (archive->source)
        context->uses = bregman_allocate(archive->arena, context->names.count, sizeof(size_t));
    for (size_t i = 0; context->uses && i < context->names.count; i++) {
        bregman_archive_count(archive, &context->uses[i]);
        archive->damaged = archive->damaged || context->uses[i] > BREGMAN_USE_LABEL;
    }
}

static bregman_status settle_columns(struct context *context, const struct binding *binding,
                                     struct arena *lasting, struct arena *passing,
                                     bregman_error *error) {
    const char **names = bregman_allocate(passing, binding->rest_count, sizeof *names);
    size_t count = 0;
    for (size_t i = 0; names && i < binding->rest_count; i++)
        if (binding->rest[i]->name[0] && binding->rest[i]->content != HOLDS_DATES)
            names[count++] = binding->rest[i]->name;
    if (names && count == 0)
        return BREGMAN_OK;
    size_t *uses = bregman_allocate(lasting, count, sizeof *uses);
    struct names settled;
    if (!names || !uses || !bregman_names_init(&settled, names, count, lasting))
        return OUT_OF_MEMORY(error);
    for (size_t i = 0; i < count; i++)
        uses[i] = bregman_context_use(context, settled.folded[i]);
    context->names = settled;
    context->uses = uses;
    return BREGMAN_OK;
}

static bregman_status take_column(struct context *context, struct bound_column *column,
                                  size_t place, struct context_reader *reader,
                                  bregman_error *error) {
    size_t *use = &context->uses[place];
    if (*use == BREGMAN_USE_NUMBERS)
        TRY(bregman_require_numbers(column, error));
    if (*use == BREGMAN_USE_ANY && column->content != HOLDS_NOTHING)
        *use = holds_text(column) ? BREGMAN_USE_LABEL : BREGMAN_USE_NUMBERS;
    if (*use == BREGMAN_USE_ANY)
        leave_out(column, FOR_BEING_EMPTY);
    else
        column->remark = "context";
    const uint64_t space = bregman_feature_key(0, column->folded, strlen(column->folded));
    reader->columns[place] = (struct context_column){.cells = column,
                                                     .space = space,
                                                     .is_category = *use == BREGMAN_USE_LABEL,
                                                     .keeps_case = context->keeps_case};
    reader->numbers[place] = *use == BREGMAN_USE_LABEL ? NULL : column->numbers;
    reader->features[place] =
        (bregman_feature){column->folded, "", NAN, bregman_feature_key(space, "", 0)};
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
            TRY(take_column(context, column, place, reader, error));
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
