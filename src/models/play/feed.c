/* What a table means to `play`: each column of numbers is a coordinate, and each row a round. */
#include "base/error.h"
#include "base/text.h"
#include "models/play/play.h"
#include "table/tables.h"

struct layout {
    size_t count;
    size_t *columns; /* of each coordinate */
    const char **names;
};

bregman_use bregman_play_column_use(const bregman_model *model, const char *folded, size_t index) {
    const struct play *play = model->state;
    if (!folded)
        return BREGMAN_USE_ANY;
    if (bregman_patterns_match(&play->ignored, folded) || is_row_label(folded, index))
        return BREGMAN_USE_NOTHING;
    return bregman_names_find(&play->names, folded) != BREGMAN_NOWHERE ? BREGMAN_USE_NUMBERS
                                                                       : BREGMAN_USE_ANY;
}

static bregman_status list_coordinates(bregman_model *model, const bregman_table *table,
                                       struct layout *layout, bregman_error *error) {
    for (size_t i = 0; i < table->width; i++) {
        const bregman_column *column = &table->columns[i];
        bregman_use use = BREGMAN_USE_ANY;
        TRY(bregman_find_use(model, column->name, i, &use, error));
        const size_t row = bregman_first_value(column, table->rows);
        const bool text = column->text && row != BREGMAN_NOWHERE;
        const bool dates = use == BREGMAN_USE_ANY && text && bregman_is_time(column->text[row]);
        if (use == BREGMAN_USE_NOTHING || dates)
            continue;
        if (column->text && table->rows > 0)
            return at_cell(error, text ? row : 0, i,
                           FAIL(error, BREGMAN_BAD_DATA,
                                "this column holds text, not numbers: %sleave it out with --ignore",
                                column->name ? "" : "give the table a header, and "));
        layout->names[layout->count] =
            column->name && column->name[0]
                ? column->name
                : bregman_format(&model->passing, "w%zu", layout->count + 1);
        layout->columns[layout->count++] = i;
    }
    return model->passing.failed ? OUT_OF_MEMORY(error) : BREGMAN_OK;
}

/* Puts the table's columns in the order of the coordinates that the model knows. */
static bregman_status match_by_name(bregman_model *model, struct layout *layout,
                                    bregman_error *error) {
    const struct play *play = model->state;
    size_t *columns = bregman_allocate(&model->passing, play->dim, sizeof *columns);
    bool *found = bregman_allocate(&model->passing, play->dim, sizeof *found);
    for (size_t i = 0; i < layout->count; i++) {
        const char *name = layout->names[i];
        const char *folded = bregman_fold(&model->passing, name, strlen(name));
        if (model->passing.failed)
            return OUT_OF_MEMORY(error);
        const size_t place = bregman_names_find(&play->names, folded);
        if (place == BREGMAN_NOWHERE)
            return at_cell(error, BREGMAN_NOWHERE, layout->columns[i],
                           FAIL(error, BREGMAN_BAD_DATA,
                                "earlier rounds had no column '%.100s': rename it, or leave it out "
                                "with --ignore",
                                name));
        columns[place] = layout->columns[i];
        found[place] = true;
    }
    for (size_t i = 0; i < play->dim; i++)
        if (!found[i])
            return FAIL(error, BREGMAN_BAD_DATA,
                        "earlier rounds had a column '%.100s', and every round needs it",
                        play->names.written[i]);
    layout->columns = columns;
    return BREGMAN_OK;
}

static bregman_status lay_out(bregman_model *model, const bregman_table *table,
                              struct layout *layout, bregman_error *error) {
    struct play *play = model->state;
    struct names header;
    TRY(bregman_read_header(table, &header, &model->passing, error));
    const size_t room = table->width > 0 ? table->width : play->dim;
    *layout = (struct layout){0, bregman_allocate(&model->passing, room, sizeof(size_t)),
                              bregman_allocate(&model->passing, room, sizeof(char *))};
    if (model->passing.failed)
        return OUT_OF_MEMORY(error);
    if (table->width > 0 && play->names.count == 0)
        TRY(bregman_check_ignored(&play->ignored, table, &model->passing, error));
    TRY(list_coordinates(model, table, layout, error));
    if (table->width == 0 && table->rows == 0 && play->dim > 0) { /* nothing has come yet */
        for (; layout->count < play->dim; layout->count++)
            layout->names[layout->count] =
                bregman_format(&model->passing, "w%zu", layout->count + 1);
    } else if (layout->count == 0) {
        return FAIL(error, BREGMAN_BAD_DATA, "there is no column of numbers to play on");
    }
    if (has_header(table) && play->names.count > 0)
        TRY(match_by_name(model, layout, error));
    TRY(at_row(error, play->dim > 0 && table->rows > 0 ? 0 : BREGMAN_NOWHERE,
               bregman_play_set_dim(model, layout->count, error)));
    if (has_header(table) && play->names.count == 0 &&
        !bregman_names_init(&play->names, layout->names, layout->count, &model->lasting))
        return OUT_OF_MEMORY(error);
    if (play->names.count > 0)
        layout->names = play->names.written;
    return model->passing.failed ? OUT_OF_MEMORY(error) : BREGMAN_OK;
}

bregman_status bregman_play_guess(bregman_model *model, const bregman_table *sample,
                                  bregman_error *error) {
    struct layout layout;
    return lay_out(model, sample, &layout, error);
}

struct outputs {
    struct table_maker results, trace;
    double *decisions, *figures, *steps, *points; /* by column; NULL where they are not wanted */
    double *row, *decision, *theta, *unprojected;
};

static bregman_status trace_round(bregman_model *model, const struct outputs *outputs, size_t row,
                                  bregman_error *error) {
    struct play *play = model->state;
    const struct totals *totals = &play->descent.totals;
    const size_t rows = outputs->trace.rows;
    bregman_guarantee guarantee;
    TRY(bregman_play_certify(model, &guarantee, error));
    bregman_fill_trace_row(outputs->figures, rows, row, totals->rounds, &guarantee, ON_EVERY_RUN);
    outputs->steps[row] = isfinite(1 / totals->inverse_step) ? 1 / totals->inverse_step : NAN;
    for (size_t i = 0; i < play->dim; i++)
        outputs->points[i * rows + row] = outputs->unprojected[i];
    return BREGMAN_OK;
}

static bregman_status play_row(bregman_model *model, const bregman_table *table,
                               const struct layout *layout, const struct outputs *outputs,
                               size_t row, bregman_error *error) {
    struct play *play = model->state;
    for (size_t i = 0; i < play->dim; i++)
        outputs->row[i] = table->columns[layout->columns[i]].numbers[row];
    const bool drawn = model->chart_series && bregman_play_draws_path(model);
    if (outputs->figures || drawn)
        copy_vector(play->dim, outputs->theta, play->descent.now.theta);
    const bregman_status status =
        bregman_play_rows(model, 1, outputs->row, outputs->decision, error);
    if (status != BREGMAN_OK && error && error->column != BREGMAN_NOWHERE)
        error->column = layout->columns[error->column];
    TRY(status);
    for (size_t i = 0; outputs->decisions && i < play->dim; i++)
        outputs->decisions[i * table->rows + row] = outputs->decision[i];
    if (outputs->figures || drawn)
        bregman_unprojected(&play->descent, outputs->theta,
                            play->loss == PLAY_QUADRATIC ? play->gradient : outputs->row,
                            outputs->unprojected);
    if (drawn)
        bregman_play_note_step(model, outputs->decision, outputs->unprojected);
    if (model->chart_series)
        TRY(bregman_play_follow(model, error));
    return outputs->figures ? trace_round(model, outputs, row, error) : BREGMAN_OK;
}

static bregman_status play_table(bregman_model *model, const bregman_table *table,
                                 bregman_table *results, bregman_table *trace,
                                 bregman_error *error) {
    struct layout layout;
    TRY(lay_out(model, table, &layout, error));
    struct arena *arena = &model->passing;
    const size_t dim = layout.count;
    struct outputs outputs = {.row = new_vector(arena, dim)};
    if (results) {
        outputs.results = bregman_start_table(arena, table->rows, dim);
        outputs.decisions = bregman_add_columns(&outputs.results, "", layout.names, dim);
    }
    if (results || model->chart_series)
        outputs.decision = new_vector(arena, dim);
    if (trace) {
        outputs.trace = bregman_start_table(arena, table->rows, TRACE_COLUMNS + 1 + dim);
        outputs.figures = bregman_add_trace_columns(&outputs.trace);
        outputs.steps = bregman_add_columns(&outputs.trace, "", &(const char *){"step"}, 1);
        outputs.points = bregman_add_columns(&outputs.trace, "unprojected_", layout.names, dim);
    }
    if (trace || model->chart_series) {
        outputs.theta = new_vector(arena, dim);
        outputs.unprojected = new_vector(arena, dim);
    }
    if (arena->failed)
        return OUT_OF_MEMORY(error);

    bregman_status status = BREGMAN_OK;
    size_t row = 0;
    while (row < table->rows && status == BREGMAN_OK) {
        status = at_row(error, row, play_row(model, table, &layout, &outputs, row, error));
        row += status == BREGMAN_OK;
    }
    if (results)
        *results = made_table(&outputs.results, row);
    if (trace)
        *trace = made_table(&outputs.trace, row);
    return status;
}

bregman_status bregman_play_feed(bregman_model *model, const bregman_table *table,
                                 bregman_table *results, bregman_table *trace,
                                 bregman_error *error) {
    const struct play before = *(struct play *)model->state;
    return bregman_play_undo(model, &before, play_table(model, table, results, trace, error));
}
