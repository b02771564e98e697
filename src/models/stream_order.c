/* Gives a job that streams its rows in order of time, and its results back in that of the input. */
#include "base/error.h"
#include "models/model.h"
#include "table/timeline.h"

/* Row i of the copy is row order[i] of the table or, going `back`, the reverse. */
static bregman_table permute(const bregman_table *table, const size_t *order, bool back,
                             struct arena *arena) {
    bregman_column *columns = bregman_allocate(arena, table->width, sizeof *columns);
    for (size_t c = 0; columns && c < table->width; c++) {
        const bregman_column *source = &table->columns[c];
        double *numbers = source->numbers ? new_vector(arena, table->rows) : NULL;
        const char **text =
            source->text ? bregman_allocate(arena, table->rows, sizeof *text) : NULL;
        for (size_t i = 0; i < table->rows; i++) {
            const size_t to = back ? order[i] : i, from = back ? i : order[i];
            if (numbers)
                numbers[to] = source->numbers[from];
            if (text)
                text[to] = source->text[from];
        }
        columns[c] = (bregman_column){source->name, numbers, text};
    }
    return (bregman_table){table->rows, table->width, columns};
}

bregman_status bregman_feed_in_order(bregman_model *model, const bregman_table *table,
                                     bregman_table *results, bregman_table *trace,
                                     bregman_error *error) {
    struct arena *arena = &model->passing;
    size_t *order = NULL;
    TRY(bregman_order_stream(&model->schema, table, &order, arena, error));
    if (!order)
        return model->job->feed(model, table, results, trace, error);
    const bregman_table sorted = permute(table, order, false, arena);
    if (arena->failed)
        return OUT_OF_MEMORY(error);
    const bregman_status status = model->job->feed(model, &sorted, results, trace, error);
    if (status != BREGMAN_OK && error && error->row < table->rows)
        error->row = order[error->row];
    TRY(status);
    if (!results || results->rows != table->rows)
        return BREGMAN_OK;
    const bregman_table restored = permute(results, order, true, arena);
    *results = arena->failed ? (bregman_table){0} : restored;
    return arena->failed ? OUT_OF_MEMORY(error) : BREGMAN_OK;
}
