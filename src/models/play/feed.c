/* What a table means to `play`: each column of numbers is a coordinate, and each row a round. */
#include "base/error.h"
#include "base/text.h"
#include "models/play/play.h"
#include "table/census.h"
#include "table/tables.h"

const struct column_role bregman_play_roles[MOST_ROLES] = {
    {.type = BREGMAN_USE_LABEL,
     .usual = bregman_time_names,
     .reason = FOR_LABELLING_ROWS,
     .takes_dates = true},
    {.type = BREGMAN_USE_TEXT, .reason = FOR_LABELLING_ROWS, .takes_clock = true},
    {.type = BREGMAN_USE_LABEL, .reason = FOR_LABELLING_ROWS, .takes_row_labels = true},
    {.type = BREGMAN_USE_ANY, .noun = "coordinate", .takes_the_rest = true},
};

struct layout {
    size_t count;
    const struct bound_column **columns; /* of each coordinate, or the one of the losses */
    const struct bound_column **hints;   /* in the same order; or NULL */
    const char **names;
};

/* For the census. The hints follow the first `dim` columns. */
static void name_roles(const bregman_model *model, struct binding *bound, size_t dim) {
    const bool values = ((const struct play *)model->state)->loss == PLAY_VALUE;
    for (size_t i = 0, met = 0; i < bound->width; i++)
        if (bound->columns[i].role == model->schema.rest && (values || met++ >= dim))
            bound->columns[i].remark = values ? "loss" : "hint";
}

static bregman_status list_coordinates(bregman_model *model, const bregman_table *table,
                                       struct layout *layout, bregman_error *error) {
    const struct play *play = model->state;
    struct binding bound;
    TRY(bregman_bind(&model->schema, table, &bound, &model->passing, error));
    if (table->width > 0 && play->names.count == 0)
        TRY(bregman_check_spelling("ignore", &model->schema.ignored, &bound, 1, error));
    const size_t count = table->width + table->rows == 0 ? play->dim : bound.rest_count;
    if (count == 0)
        return FAIL(error, BREGMAN_BAD_DATA, "there is no column of numbers to play on");
    *layout = (struct layout){count, bound.rest, NULL,
                              bregman_allocate(&model->passing, count, sizeof(char *))};
    for (size_t i = 0; layout->names && i < count; i++) {
        const struct bound_column *column = i < bound.rest_count ? bound.rest[i] : NULL;
        if (column && column->text && table->rows > 0)
            return at_cell(error, holds_text(column) ? column->first : 0, column->index,
                           FAIL(error, BREGMAN_BAD_DATA,
                                "this column holds text, not numbers: %sleave it out with --ignore",
                                has_header(table) ? "" : "give the table a header, and "));
        layout->names[i] = column && column->name[0]
                               ? column->name
                               : bregman_format(&model->passing, "w%zu", i + 1);
    }
    if (has_hints(&model->options) && bound.rest_count > 0) {
        if (count % 2 != 0)
            return FAIL(error, BREGMAN_BAD_DATA,
                        "--hints needs a hint for each coordinate, but a row has %zu numbers",
                        count);
        layout->count = count / 2;
        layout->hints = bound.rest + count / 2;
    }
    name_roles(model, &bound, layout->count);
    return model->passing.failed ? OUT_OF_MEMORY(error)
                                 : bregman_take_census(&model->schema, &bound, error);
}

/* Puts the table's columns in the order of the coordinates that the model knows. */
static bregman_status match_by_name(bregman_model *model, struct layout *layout,
                                    bregman_error *error) {
    const struct play *play = model->state;
    const struct bound_column **columns =
        bregman_allocate(&model->passing, 2 * play->dim, sizeof(void *));
    if (!columns)
        return OUT_OF_MEMORY(error);
    for (size_t i = 0; i < layout->count; i++) {
        const struct bound_column *column = layout->columns[i];
        const size_t place =
            bregman_names_find(&play->names, column->name[0] ? column->folded : layout->names[i]);
        if (place == BREGMAN_NOWHERE)
            return at_cell(error, BREGMAN_NOWHERE, column->index,
                           FAIL(error, BREGMAN_BAD_DATA,
                                "earlier rounds had no column '%.100s': rename it, or leave it out "
                                "with --ignore",
                                layout->names[i]));
        columns[place] = column;
        columns[play->dim + place] = layout->hints ? layout->hints[i] : NULL;
    }
    for (size_t i = 0; i < play->dim; i++)
        if (!columns[i])
            return FAIL(error, BREGMAN_BAD_DATA,
                        "earlier rounds had a column '%.100s', and every round needs it",
                        play->names.written[i]);
    layout->columns = columns;
    layout->hints = layout->hints ? columns + play->dim : NULL;
    return BREGMAN_OK;
}

/* The one column holds losses, so the coordinates have no names but their numbers. */
static bregman_status lay_out_values(bregman_model *model, const bregman_table *table,
                                     struct layout *layout, bregman_error *error) {
    if (table->width > 0 && layout->count != 1)
        return FAIL(
            error, BREGMAN_BAD_DATA,
            "under --loss value a row is one number, not %zu: leave the others out with --ignore",
            layout->count);
    layout->count = bregman_dim(model);
    layout->names = bregman_allocate(&model->passing, layout->count, sizeof(char *));
    for (size_t i = 0; layout->names && i < layout->count; i++)
        layout->names[i] = bregman_format(&model->passing, "w%zu", i + 1);
    return model->passing.failed ? OUT_OF_MEMORY(error) : BREGMAN_OK;
}

static bregman_status lay_out(bregman_model *model, const bregman_table *table,
                              struct layout *layout, bregman_error *error) {
    struct play *play = model->state;
    TRY(list_coordinates(model, table, layout, error));
    if (play->loss == PLAY_VALUE)
        return lay_out_values(model, table, layout, error);
    if (has_header(table) && play->names.count > 0)
        TRY(match_by_name(model, layout, error));
    TRY(at_row(error, play->dim > 0 && table->rows > 0 ? 0 : BREGMAN_NOWHERE,
               bregman_play_set_dim(model, layout->count, error)));
    if (has_header(table) && play->names.count == 0 &&
        !bregman_names_init(&play->names, layout->names, layout->count, &model->lasting))
        return OUT_OF_MEMORY(error);
    if (play->names.count > 0)
        layout->names = play->names.written;
    return BREGMAN_OK;
}

bregman_status bregman_play_guess(bregman_model *model, const bregman_table *sample,
                                  bregman_error *error) {
    struct layout layout;
    return lay_out(model, sample, &layout, error);
}

struct outputs {
    struct table_maker results, trace;
    double *decisions, *figures, *steps, *points; /* by column; NULL where they are not wanted */
    double *row, *hint, *decision, *theta, *unprojected;
    size_t traced; /* rounds; one of two values takes two rows */
};

static bregman_status trace_round(bregman_model *model, struct outputs *outputs,
                                  bregman_error *error) {
    struct play *play = model->state;
    const struct totals *totals = &play->descent.totals;
    const size_t rows = outputs->trace.rows, row = outputs->traced;
    bregman_guarantee guarantee;
    TRY(bregman_play_certify(model, &guarantee, error));
    bregman_fill_trace_row(outputs->figures, rows, row, totals->rounds, &guarantee, ON_EVERY_RUN);
    outputs->steps[row] = isfinite(1 / totals->inverse_step) ? 1 / totals->inverse_step : NAN;
    for (size_t i = 0; i < play->dim; i++)
        outputs->points[i * rows + row] = outputs->unprojected[i];
    outputs->traced++;
    return BREGMAN_OK;
}

static bregman_status read_row(const struct bound_column **columns, size_t count, size_t row,
                               double *numbers, bregman_error *error) {
    for (size_t i = 0; i < count; i++) {
        numbers[i] = columns[i]->numbers[row];
        if (!isfinite(numbers[i]))
            return at_cell(error, BREGMAN_NOWHERE, columns[i]->index,
                           FAIL(error, BREGMAN_BAD_DATA, NEEDS_ALL_NUMBERS));
    }
    return BREGMAN_OK;
}

static bregman_status learn_row(bregman_model *model, const struct outputs *outputs,
                                bregman_error *error) {
    struct play *play = model->state;
    if (play->loss == PLAY_VALUE) {
        if (outputs->decision)
            copy_vector(play->dim, outputs->decision, bregman_decision(model));
        return bregman_play_tell(model, outputs->row[0], error);
    }
    const bool ahead = outputs->hint && bregman_options_is(&model->options, "hints", "next");
    if (outputs->hint && !ahead)
        TRY(bregman_play_hint(model, outputs->hint, error));
    TRY(bregman_play_rows(model, 1, outputs->row, outputs->decision, error));
    return ahead ? bregman_play_hint(model, outputs->hint, error) : BREGMAN_OK;
}

static bregman_status play_row(bregman_model *model, const bregman_table *table,
                               const struct layout *layout, struct outputs *outputs, size_t row,
                               bregman_error *error) {
    struct play *play = model->state;
    TRY(read_row(layout->columns, play->loss == PLAY_VALUE ? 1 : play->dim, row, outputs->row,
                 error));
    if (layout->hints)
        TRY(read_row(layout->hints, play->dim, row, outputs->hint, error));
    const bool drawn = model->chart_series && bregman_play_draws_path(model);
    const bool followed = outputs->theta && (outputs->figures || drawn);
    if (followed)
        copy_vector(play->dim, outputs->theta, play->descent.now.theta);
    const bregman_status status = learn_row(model, outputs, error);
    if (status != BREGMAN_OK && error && error->column != BREGMAN_NOWHERE)
        error->column = layout->columns[error->column]->index;
    TRY(status);
    for (size_t i = 0; outputs->decisions && i < play->dim; i++)
        outputs->decisions[i * table->rows + row] = outputs->decision[i];
    if (play->told > 0)
        return BREGMAN_OK;
    if (followed)
        bregman_unprojected(&play->descent, outputs->theta,
                            play->loss == PLAY_QUADRATIC ? play->gradient : outputs->row,
                            outputs->unprojected);
    if (drawn)
        bregman_play_note_step(model, outputs->decision, outputs->unprojected);
    if (model->chart_series)
        TRY(bregman_play_follow(model, error));
    return outputs->figures ? trace_round(model, outputs, error) : BREGMAN_OK;
}

static bregman_status play_table(bregman_model *model, const bregman_table *table,
                                 bregman_table *results, bregman_table *trace,
                                 bregman_error *error) {
    struct layout layout;
    TRY(lay_out(model, table, &layout, error));
    struct arena *arena = &model->passing;
    const size_t dim = layout.count;
    struct outputs outputs = {.row = new_vector(arena, dim),
                              .hint = layout.hints ? new_vector(arena, dim) : NULL};
    if (results) {
        outputs.results = start_table(arena, table->rows);
        outputs.decisions = bregman_add_columns(&outputs.results, "", layout.names, dim);
    }
    if (results || model->chart_series)
        outputs.decision = new_vector(arena, dim);
    if (trace) {
        outputs.trace = start_table(arena, table->rows);
        outputs.figures = bregman_add_trace_columns(&outputs.trace);
        outputs.steps = bregman_add_number_column(&outputs.trace, "step");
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
        *trace = made_table(&outputs.trace, outputs.traced);
    return status;
}

bregman_status bregman_play_feed(bregman_model *model, const bregman_table *table,
                                 bregman_table *results, bregman_table *trace,
                                 bregman_error *error) {
    const struct play before = *(struct play *)model->state;
    return bregman_play_undo(model, &before, play_table(model, table, results, trace, error));
}
