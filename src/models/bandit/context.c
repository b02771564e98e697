#include "models/bandit/context.h"

#include "base/error.h"
#include "base/text.h"
#include "table/tables.h"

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

static const char *folded_name(const bregman_column *column, struct arena *arena) {
    const char *folded = bregman_fold(arena, column->name, strlen(column->name));
    return folded ? folded : "";
}

static bregman_status settle_columns(struct context *context, const bregman_table *table,
                                     const bool *candidates, struct arena *lasting,
                                     struct arena *passing, bregman_error *error) {
    const char **names = bregman_allocate(passing, table->width, sizeof *names);
    size_t count = 0;
    for (size_t i = 0; names && i < table->width; i++)
        if (candidates[i] && table->columns[i].name[0] &&
            !bregman_holds_dates(&table->columns[i], table->rows))
            names[count++] = table->columns[i].name;
    if (names && count == 0)
        return BREGMAN_OK;
    size_t *uses = bregman_allocate(lasting, count, sizeof *uses);
    struct names settled;
    if (!names || !uses || !bregman_names_init(&settled, names, count, lasting))
        return OUT_OF_MEMORY(error);
    for (size_t i = 0; i < count; i++)
        uses[i] =
            bregman_context_use(context, folded_name(&(bregman_column){.name = names[i]}, passing));
    context->names = settled;
    context->uses = uses;
    return BREGMAN_OK;
}

static bregman_status settle_use(size_t *use, const bregman_table *table, size_t index,
                                 bregman_error *error) {
    const bregman_column *column = &table->columns[index];
    const size_t first = bregman_first_value(column, table->rows);
    if (first == BREGMAN_NOWHERE)
        return BREGMAN_OK;
    if (*use == BREGMAN_USE_NUMBERS && column->text)
        return at_cell(error, first, index,
                       FAIL(error, BREGMAN_BAD_DATA,
                            "earlier rounds had numbers in '%.100s', not text", column->name));
    if (*use == BREGMAN_USE_ANY)
        *use = column->text ? BREGMAN_USE_LABEL : BREGMAN_USE_NUMBERS;
    return BREGMAN_OK;
}

bregman_status bregman_open_context(struct context *context, const bregman_table *table,
                                    const bool *candidates, struct context_reader *reader,
                                    struct arena *lasting, struct arena *passing,
                                    bregman_error *error) {
    if (context->names.count == 0)
        TRY(settle_columns(context, table, candidates, lasting, passing, error));
    const size_t count = reader->count = context->names.count;
    reader->columns = bregman_allocate(passing, count, sizeof *reader->columns);
    reader->features = bregman_allocate(passing, count, sizeof *reader->features);
    reader->spaces = bregman_allocate(passing, count, sizeof *reader->spaces);
    reader->digits = bregman_allocate(passing, count, sizeof *reader->digits);
    reader->categories = bregman_allocate(passing, count, sizeof *reader->categories);
    reader->numbers = bregman_allocate(passing, count, sizeof *reader->numbers);
    for (size_t i = 0; i < table->width && !passing->failed; i++) {
        const char *name = candidates[i] ? folded_name(&table->columns[i], passing) : "";
        const size_t place = name[0] ? bregman_names_find(&context->names, name) : BREGMAN_NOWHERE;
        if (place == BREGMAN_NOWHERE)
            continue;
        TRY(settle_use(&context->uses[place], table, i, error));
        reader->columns[place] = i;
        reader->categories[place] = context->uses[place] == BREGMAN_USE_LABEL;
        reader->numbers[place] = reader->categories[place] ? NULL : table->columns[i].numbers;
        reader->spaces[place] = bregman_feature_key(0, name, strlen(name));
        reader->features[place] =
            (bregman_feature){name, "", NAN, bregman_feature_key(reader->spaces[place], "", 0)};
    }
    if (passing->failed)
        return OUT_OF_MEMORY(error);
    for (size_t place = 0; place < count; place++)
        if (!reader->features[place].space)
            return FAIL(error, BREGMAN_BAD_DATA,
                        "the model has learned from a column '%.100s', and every round needs it",
                        context->names.written[place]);
    return BREGMAN_OK;
}

static void read_category(const struct context_reader *reader, const bregman_table *table,
                          size_t row, size_t i) {
    bregman_feature *feature = &reader->features[i];
    const char *category =
        bregman_cell_text(&table->columns[reader->columns[i]], row, reader->digits[i]);
    const size_t length = strlen(category ? category : "missing");
    feature->name = category ? plain_truth(category, length) : "missing";
    feature->value = category ? 1 : NAN;
    /* Quotation marks only show that a cell such as "0150" or "NA" is a category. */
    const size_t marks = length > 2 && feature->name[0] == '"' && feature->name[length - 1] == '"';
    feature->key =
        bregman_feature_key(reader->spaces[i], feature->name + marks, length - 2 * marks);
}

void bregman_read_context(const struct context_reader *reader, const bregman_table *table,
                          size_t row, bregman_request *request) {
    /* A row touches more columns than the processor can follow by itself. */
    const size_t ahead = row + 16 < table->rows ? row + 16 : row;
    for (size_t i = 0; i < reader->count; i++) {
        const double *numbers = reader->numbers[i];
        if (numbers) {
            __builtin_prefetch(numbers + ahead);
            reader->features[i].value = numbers[row];
        } else if (reader->categories[i]) {
            read_category(reader, table, row, i);
        }
    }
    request->feature_count = reader->count;
    request->context = reader->features;
}
