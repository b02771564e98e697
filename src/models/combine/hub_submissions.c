/* Gathers a hub's tables, one at a time, so that only their numbers need be held. */
#include "base/error.h"
#include "base/text.h"
#include "models/combine/combine.h"

#include <bregman/host.h>

#include <stdlib.h>

enum { MOST_REASONS = 16 }; /* the hubverse has six output types */

struct gathering {
    bregman_model *model;
    struct submissions *gathered;
    const bregman_table *table;
    struct names header;
    const bregman_column *ids[MOST_TASK_IDS], *models, *types, *levels, *values, *outcomes;
    size_t row;
    struct task last; /* of the row before, which usually differs only in its level */
    size_t task, expert;
    bool is_wanted;
    bregman_error *error;
};

static bregman_status at_column(const struct gathering *gathering, const bregman_column *column,
                                bregman_status status) {
    return at_cell(gathering->error, gathering->row,
                   column ? (size_t)(column - gathering->table->columns) : BREGMAN_NOWHERE, status);
}

const char *bregman_output_type(const bregman_model *model) {
    const char *type = bregman_options_text(&model->options, "output-type");
    return type ? type : "quantile";
}

bool bregman_wants_model(const bregman_model *model, const char *model_id) {
    struct arena arena = {0};
    const char *folded = bregman_fold(&arena, model_id, strlen(model_id));
    const bool wanted = !folded || is_chosen(model->state, folded);
    bregman_arena_clear(&arena);
    return wanted;
}

/* ---- Columns ---- */

static bregman_status add_task_id(struct gathering *gathering, size_t place, size_t index) {
    struct submissions *gathered = gathering->gathered;
    if (place == MOST_TASK_IDS)
        return FAIL(gathering->error, BREGMAN_BAD_DATA,
                    "there are more than %d task ids: leave some columns out with --ignore",
                    MOST_TASK_IDS);
    gathering->ids[place] = &gathering->table->columns[index];
    if (gathered->names[place])
        return BREGMAN_OK;
    gathered->order[gathered->width++] = place;
    gathered->names[place] = bregman_copy_text(&gathered->arena, gathering->header.folded[index]);
    return gathered->names[place] ? BREGMAN_OK : OUT_OF_MEMORY(gathering->error);
}

static bregman_status sort_column(struct gathering *gathering, size_t index) {
    const bregman_column *column = &gathering->table->columns[index];
    const char *folded = gathering->header.folded[index], *const *names =
                                                              gathering->gathered->names;
    const char *role = column == gathering->models   ? "model"
                       : column == gathering->types  ? "output type"
                       : column == gathering->levels ? "quantile"
                       : column == gathering->values ? "forecast"
                                                     : NULL;
    size_t place = 0;
    while (place < FIRST_OTHER_TASK_ID && gathering->ids[place] != column)
        place++;
    if (column == gathering->outcomes)
        return BREGMAN_OK;
    if (role || is_row_label(folded, index))
        return bregman_account_for(gathering->model, folded, role, FOR_LABELLING_ROWS,
                                   gathering->error);
    if (place == FIRST_OTHER_TASK_ID &&
        bregman_patterns_match(&gathering->model->schema.ignored, folded))
        return bregman_account_for(gathering->model, folded, NULL, "named in --ignore",
                                   gathering->error);
    while (place >= FIRST_OTHER_TASK_ID && place < MOST_TASK_IDS && names[place] &&
           strcmp(names[place], folded) != 0)
        place++;
    return add_task_id(gathering, place, index);
}

static const char *lacking_column(const struct gathering *gathering, bool has_model) {
    const bregman_column *const *ids = gathering->ids;
    if (!gathering->types || !gathering->levels)
        return gathering->types ? "output_type_id" : "output_type";
    if (!gathering->values)
        return "value";
    if (!gathering->models && !has_model)
        return "model_id";
    for (size_t place = TASK_ORIGIN; place <= TASK_TIME; place++)
        if (!ids[place] && gathering->gathered->names[place])
            return gathering->gathered->names[place];
    return ids[TASK_TIME] || (ids[TASK_ORIGIN] && ids[TASK_HORIZON]) ? NULL : "target_end_date";
}

static bregman_status check_columns(const struct gathering *gathering, bool has_model) {
    const struct submissions *gathered = gathering->gathered;
    const char *lacking = lacking_column(gathering, has_model);
    if (lacking)
        return FAIL(gathering->error, BREGMAN_BAD_DATA,
                    "a hub's forecasts need the column '%.80s': add it, or leave the model out "
                    "with --ignore",
                    lacking);
    for (size_t place = TASK_ORIGIN; gathered->width > 0 && place <= TASK_TIME; place++)
        if (gathering->ids[place] && !gathered->names[place])
            return FAIL(gathering->error, BREGMAN_BAD_DATA,
                        "earlier tables had no column '%.80s': give it to all, or to none",
                        gathering->ids[place]->name);
    return BREGMAN_OK;
}

static bregman_status find_columns(struct gathering *gathering, bool has_model) {
    bregman_model *model = gathering->model;
    struct submissions *gathered = gathering->gathered;
    const bregman_table *table = gathering->table;
    const struct names *header = &gathering->header;
    const bregman_column **ids = gathering->ids;
    TRY(bregman_hub_header(model, table, &gathering->header, gathering->error));
    gathering->models = bregman_hub_column(table, header, NAMES("model_id", "model"));
    gathering->types = bregman_hub_column(table, header, NAMES("output_type"));
    gathering->levels = bregman_hub_column(table, header, NAMES("output_type_id"));
    gathering->values = bregman_hub_column(table, header, NAMES("value"));
    gathering->outcomes = bregman_hub_role(model, ROLE_TARGET, table, header, NAMES(HUB_OUTCOMES));
    if (gathering->outcomes == gathering->values)
        gathering->outcomes = NULL;
    ids[TASK_ORIGIN] = bregman_hub_role(model, ROLE_ORIGIN, table, header, NAMES(HUB_ORIGINS));
    ids[TASK_TIME] = bregman_hub_role(model, ROLE_TIME, table, header, NAMES(HUB_TIMES));
    ids[TASK_HORIZON] = bregman_hub_role(model, ROLE_HORIZON, table, header, NAMES("horizon"));

    TRY(check_columns(gathering, has_model));
    for (size_t i = 0; i < table->width; i++)
        TRY(sort_column(gathering, i));
    if (gathering->outcomes && !gathered->outcome_name)
        gathered->outcome_name = bregman_copy_text(
            &gathered->arena, header->folded[gathering->outcomes - table->columns]);
    TRY(bregman_hub_numbers(table, gathering->outcomes, gathering->error));
    return bregman_hub_numbers(table, gathering->values, gathering->error);
}

/* ---- Rows ---- */

static bregman_status leave_row_out(struct gathering *gathering, const char *reason) {
    struct hub *hub = &((struct combine *)gathering->model->state)->hub;
    struct arena *arena = &gathering->model->lasting;
    if (hub->reasons.count >= MOST_REASONS &&
        bregman_look_up(&hub->reasons, reason, strlen(reason)) == BREGMAN_NOWHERE)
        reason = "other";
    if (!bregman_grow(arena, &hub->left_out, &hub->room, hub->reasons.count + 1, sizeof(size_t)))
        return OUT_OF_MEMORY(gathering->error);
    const size_t place = bregman_enter(&hub->reasons, reason, strlen(reason), arena);
    if (place == BREGMAN_NOWHERE)
        return OUT_OF_MEMORY(gathering->error);
    hub->left_out[place]++;
    return BREGMAN_OK;
}

static bregman_status enter_model(struct gathering *gathering, const char *name) {
    struct submissions *gathered = gathering->gathered;
    if (!name)
        return FAIL(gathering->error, BREGMAN_BAD_DATA, "the model's name is missing");
    if (gathering->expert != BREGMAN_NOWHERE &&
        strcmp(name, gathered->models.entries[gathering->expert].key) == 0)
        return BREGMAN_OK;
    if (!bregman_grow(&gathered->arena, &gathered->forecasts, &gathered->model_room,
                      gathered->models.count + 1, sizeof *gathered->forecasts) ||
        (gathering->expert = bregman_enter(&gathered->models, name, strlen(name),
                                           &gathered->arena)) == BREGMAN_NOWHERE)
        return OUT_OF_MEMORY(gathering->error);
    if (gathered->models.count > MOST_MODELS)
        return FAIL(gathering->error, BREGMAN_BAD_DATA, "there are more than %d models",
                    MOST_MODELS);
    gathering->is_wanted = bregman_wants_model(gathering->model, name);
    return BREGMAN_OK;
}

static bregman_status check_cell(size_t place, const char **text, char digits[WRITTEN_NUMBER_SIZE],
                                 bregman_error *error) {
    const char *rest = *text;
    double horizon = 0;
    if (place == TASK_ORIGIN || (place == TASK_TIME && *text))
        return bregman_hub_date(*text, &(struct moment){0}, error);
    if (place != TASK_HORIZON || !*text)
        return BREGMAN_OK;
    if (!bregman_read_number(&rest, &horizon) || *rest || horizon != floor(horizon) ||
        fabs(horizon) > LONGEST_HORIZON)
        return FAIL(error, BREGMAN_BAD_DATA, "a horizon is a whole number up to %d, not '%.80s'",
                    LONGEST_HORIZON, *text);
    if (strchr(*text, '.')) /* pandas writes 1.0 in a column that has gaps */
        *text = bregman_write_shortest(digits, horizon);
    return BREGMAN_OK;
}

static bregman_status read_task(struct gathering *gathering) {
    struct submissions *gathered = gathering->gathered;
    const char **cells = gathering->last.cells;
    bool is_same = gathering->task != BREGMAN_NOWHERE;
    for (size_t i = 0; i < gathered->width; i++) {
        const size_t place = gathered->order[i];
        const bregman_column *column = gathering->ids[place];
        char digits[WRITTEN_NUMBER_SIZE];
        const char *text =
            column ? bregman_hub_cell(column, gathered->names[place], gathering->row, digits)
                   : NULL;
        if (!column || (text && cells[place] && strcmp(text, cells[place]) == 0))
            continue;
        TRY(at_column(gathering, column, check_cell(place, &text, digits, gathering->error)));
        const size_t cell =
            text ? bregman_enter(&gathered->cells, text, strlen(text), &gathered->arena) : 0;
        if (cell == BREGMAN_NOWHERE)
            return OUT_OF_MEMORY(gathering->error);
        is_same = is_same && !text && !cells[place];
        cells[place] = text ? gathered->cells.entries[cell].key : NULL;
    }
    if (is_same)
        return BREGMAN_OK;
    struct task key = gathering->last;
    if (key.cells[TASK_ORIGIN] && key.cells[TASK_TIME])
        key.cells[TASK_HORIZON] = NULL;
    size_t used = MOST_TASK_IDS;
    while (used > 1 && !key.cells[used - 1])
        used--;
    const size_t known = gathered->task_keys.count;
    if (!bregman_grow(&gathered->arena, &gathered->tasks, &gathered->task_room, known + 1,
                      sizeof key) ||
        (gathering->task = bregman_enter(&gathered->task_keys, key.cells, used * sizeof(char *),
                                         &gathered->arena)) == BREGMAN_NOWHERE)
        return OUT_OF_MEMORY(gathering->error);
    if (gathering->task == known)
        gathered->tasks[known] = gathering->last;
    return BREGMAN_OK;
}

/* 0.15 may have been computed as 0.1 + 0.05, or kept in single precision. */
static bregman_status read_level(const struct gathering *gathering, double *level) {
    const bregman_column *column = gathering->levels;
    const char *text = column->text ? column->text[gathering->row] : NULL;
    *level = column->numbers ? column->numbers[gathering->row] : NAN;
    if ((text && (!bregman_read_number(&text, level) || *text)) || !(*level >= 0 && *level <= 1))
        return FAIL(gathering->error, BREGMAN_BAD_DATA,
                    "a quantile's level must lie between 0 and 1, such as 0.9");
    const double plain = round(*level * 1e5) / 1e5;
    *level = fabs(*level - plain) < 1e-7 ? plain : round(*level * 1e12) / 1e12;
    return BREGMAN_OK;
}

static bregman_status store(const struct gathering *gathering, const bregman_column *from,
                            struct hub_column *column, size_t row) {
    const double value = from && from->numbers ? from->numbers[gathering->row] : NAN;
    const bool is_outcome = from == gathering->outcomes;
    if (isnan(value))
        return BREGMAN_OK;
    TRY(bregman_check_value(&((struct combine *)gathering->model->state)->combiner, value,
                            is_outcome, gathering->error));
    if (!bregman_reserve(&column->values, &column->room, row + 1, sizeof value))
        return OUT_OF_MEMORY(gathering->error);
    while (column->count <= row)
        column->values[column->count++] = NAN;
    if (!isnan(column->values[row]) && column->values[row] != value)
        return FAIL(gathering->error, BREGMAN_BAD_DATA, "%s",
                    is_outcome ? "another model's row has another outcome for this task"
                               : "this model has another forecast for the same task and level: "
                                 "keep one, or leave the model out with --ignore");
    column->values[row] = value;
    return BREGMAN_OK;
}

static bregman_status gather_row(struct gathering *gathering, const char *wanted_type) {
    struct submissions *gathered = gathering->gathered;
    char digits[WRITTEN_NUMBER_SIZE];
    if (gathering->models)
        TRY(at_column(gathering, gathering->models,
                      enter_model(gathering, bregman_hub_cell(gathering->models, "", gathering->row,
                                                              digits))));
    if (!gathering->is_wanted)
        return BREGMAN_OK;
    const char *type = bregman_hub_cell(gathering->types, "", gathering->row, digits);
    if (!type || !bregman_same_word(type, wanted_type))
        return leave_row_out(gathering, type ? type : "without an output type");
    TRY(read_task(gathering));
    const char *const *cells = gathering->last.cells;
    if (!cells[gathering->ids[TASK_TIME] ? TASK_TIME : TASK_HORIZON]) /* as a season's peak */
        return leave_row_out(gathering, "without a target date");
    struct task_level key = {gathering->task, 0};
    if (wanted_type[0] == 'q') {
        TRY(at_column(gathering, gathering->levels, read_level(gathering, &key.level)));
        if (key.level == 0 || key.level == 1)
            return leave_row_out(gathering, "at level 0 or 1");
    }
    const size_t row = bregman_enter(&gathered->rows, &key, sizeof key, &gathered->arena);
    if (row == BREGMAN_NOWHERE)
        return OUT_OF_MEMORY(gathering->error);
    TRY(at_column(
        gathering, gathering->values,
        store(gathering, gathering->values, &gathered->forecasts[gathering->expert], row)));
    return at_column(gathering, gathering->outcomes,
                     store(gathering, gathering->outcomes, &gathered->outcomes, row));
}

static bregman_status gather_table(struct gathering *gathering, const char *model_id) {
    const char *type = bregman_output_type(gathering->model);
    if (gathering->table->rows == 0)
        return model_id && !bregman_wants_model(gathering->model, model_id)
                   ? enter_model(gathering, model_id)
                   : BREGMAN_OK;
    TRY(find_columns(gathering, model_id != NULL));
    if (!gathering->models)
        TRY(enter_model(gathering, model_id));
    for (; gathering->row < gathering->table->rows; gathering->row++)
        TRY(gather_row(gathering, type));
    return gathering->gathered->arena.failed ? OUT_OF_MEMORY(gathering->error) : BREGMAN_OK;
}

bregman_status bregman_gather(bregman_model *model, const bregman_table *table,
                              const char *model_id, bregman_error *error) {
    struct submissions *gathered = &((struct combine *)model->state)->hub.gathered;
    struct gathering gathering = {
        model, gathered, table, .task = BREGMAN_NOWHERE, .expert = BREGMAN_NOWHERE, .error = error};
    const bregman_status status = gather_table(&gathering, model_id);
    if (status != BREGMAN_OK)
        bregman_drop_submissions(gathered);
    return status;
}

bregman_status bregman_take_submission(bregman_model *model, const bregman_table *table,
                                       const char *model_id, bregman_error *error) {
    TRY(bregman_begin_call(model, &bregman_combine_job, error));
    struct combine *combine = model->state;
    combine->hub.is_expected = !combine->settled;
    if (!bregman_reads_hub(model) || has_role(combine, ROLE_MODEL))
        return FAIL(error, BREGMAN_BAD_OPTION,
                    "a folder is read as a hub, but --long, --output-type none or the saved state "
                    "is for other tables: leave that out, or name the files");
    return bregman_gather(model, table, model_id, error);
}

void bregman_drop_submissions(struct submissions *gathered) {
    for (size_t i = 0; i < gathered->models.count; i++)
        free(gathered->forecasts[i].values);
    free(gathered->outcomes.values);
    bregman_arena_clear(&gathered->arena);
    *gathered = (struct submissions){0};
}

void bregman_add_left_out_rows(const bregman_model *model, struct branch *summary) {
    const struct hub *hub = &((const struct combine *)model->state)->hub;
    struct branch rows =
        bregman_add_branch(summary, "left_out_rows", BREGMAN_OBJECT, hub->reasons.count);
    for (size_t i = 0; i < hub->reasons.count; i++)
        bregman_add_count(&rows, hub->reasons.entries[i].key, hub->left_out[i]);
    bregman_add_text(summary, "matched_target", hub->matched);
}
