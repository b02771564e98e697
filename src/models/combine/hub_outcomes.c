/* A hub's target data, as a time series or as oracle output, made a plain table of outcomes. */
#include "base/error.h"
#include "base/text.h"
#include "models/combine/combine.h"

struct choosing {
    bregman_model *model;
    struct target_data *data;
    const struct patterns *series;
    const bregman_column *ids[MOST_SERIES_COLUMNS], *versions, *types;
    const char *sole[MOST_SERIES_COLUMNS]; /* the one value of a task id that the outcomes lack */
    bregman_error *error;
};

bregman_status bregman_open_target_data(bregman_model *model, const bregman_table *given,
                                        struct target_data *data, bregman_error *error) {
    *data = (struct target_data){.given = given};
    TRY(bregman_hub_header(model, given, &data->header, error));
    data->time = bregman_hub_role(model, ROLE_TIME, given, &data->header, NAMES(HUB_TIMES));
    data->outcome =
        bregman_hub_role(model, ROLE_TARGET, given, &data->header, NAMES(HUB_OUTCOMES, "value"));
    if (!data->outcome)
        return FAIL(error, BREGMAN_BAD_DATA,
                    "no column holds the outcomes: call it observation, oracle_value, observed or "
                    "value, or give its name to --target");
    if (!data->time)
        return FAIL(error, BREGMAN_BAD_DATA,
                    "the outcomes need a column named target_end_date or date");
    return bregman_hub_numbers(given, data->outcome, error);
}

/* False if `label` is a second value. */
static bool note_label(const char **sole, const char *label, size_t length, struct arena *arena) {
    if (!*sole)
        *sole = bregman_format(arena, "%.*s", (int)length, label);
    return !*sole || (strlen(*sole) == length && memcmp(*sole, label, length) == 0);
}

/* Whether the forecasts agree in a task id that the outcomes lack. */
static bool find_sole_label(struct choosing *choosing, size_t place,
                            const bregman_table *forecasts) {
    const struct dictionary *known = &((struct combine *)choosing->model->state)->combiner.series;
    struct arena *arena = &choosing->model->passing;
    const char *name = choosing->series->folded[place], **sole = &choosing->sole[place];
    const char joint[] = {SERIES_JOINT, '\0'};
    bool is_sole = true;
    for (size_t s = 0; is_sole && s < known->count; s++) {
        const char *label = known->entries[s].key;
        for (size_t i = 0; i < place && strchr(label, SERIES_JOINT); i++)
            label = strchr(label, SERIES_JOINT) + 1;
        is_sole = note_label(sole, label, strcspn(label, joint), arena);
    }
    for (size_t i = 0; i < forecasts->width; i++) {
        const bregman_column *column = &forecasts->columns[i];
        const size_t rows = column->text && strcmp(column->name, name) == 0 ? forecasts->rows : 0;
        for (size_t row = 0; is_sole && row < rows; row++) {
            const char *label = column->text[row] ? column->text[row] : "";
            is_sole = note_label(sole, label, strlen(label), arena);
        }
    }
    return is_sole;
}

static bregman_status ask_for_column(const struct choosing *choosing, size_t place) {
    return FAIL(choosing->error, BREGMAN_BAD_DATA,
                "the forecasts differ in '%.80s', but the outcomes have no such column: add it, or "
                "use the hub's time-series or oracle-output file",
                choosing->series->folded[place]);
}

/* The oracle's value is the outcome, unless it is a probability. */
static bool holds_outcome(const struct choosing *choosing, size_t row) {
    char digits[WRITTEN_NUMBER_SIZE];
    const char *type = choosing->types ? bregman_hub_cell(choosing->types, "", row, digits) : NULL;
    return !(type && (bregman_same_word(type, "pmf") || bregman_same_word(type, "cdf"))) &&
           bregman_hub_cell(choosing->data->time, "", row, digits);
}

static bregman_status read_date(const struct choosing *choosing, const bregman_column *column,
                                size_t row, double *second) {
    char digits[WRITTEN_NUMBER_SIZE];
    struct moment moment = {.second = -INFINITY};
    const char *text = column ? bregman_hub_cell(column, "", row, digits) : NULL;
    if (text)
        TRY(at_cell(choosing->error, row, (size_t)(column - choosing->data->given->columns),
                    bregman_hub_date(text, &moment, choosing->error)));
    *second = moment.second;
    return BREGMAN_OK;
}

static size_t enter_label(const struct choosing *choosing, size_t place, size_t row,
                          struct dictionary *labels) {
    char digits[WRITTEN_NUMBER_SIZE];
    const char *label =
        choosing->ids[place]
            ? bregman_hub_cell(choosing->ids[place], choosing->series->folded[place], row, digits)
            : choosing->sole[place];
    return bregman_enter(labels, label ? label : "", label ? strlen(label) : 0,
                         &choosing->model->passing);
}

/* Keeps the rows of each outcome's latest version. If those disagree, the reader of outcomes will
 * say so. */
static bregman_status choose_rows(struct choosing *choosing, struct dictionary *labels,
                                  size_t *count) {
    struct target_data *data = choosing->data;
    struct arena *arena = &choosing->model->passing;
    const size_t rows = data->given->rows, width = choosing->series->count;
    struct dictionary keys = {0};
    size_t *key_of = data->rows = bregman_allocate(arena, rows, sizeof *key_of);
    double *versions = new_vector(arena, rows), *latest = new_vector(arena, rows);
    for (size_t row = 0; row < rows && !arena->failed; row++) {
        double key[1 + MOST_SERIES_COLUMNS];
        key_of[row] = BREGMAN_NOWHERE;
        if (!holds_outcome(choosing, row))
            continue;
        TRY(read_date(choosing, data->time, row, key));
        TRY(read_date(choosing, choosing->versions, row, &versions[row]));
        for (size_t i = 0; i < width; i++)
            key[1 + i] = (double)enter_label(choosing, i, row, labels);
        const size_t known = keys.count;
        const size_t k = key_of[row] = bregman_enter(&keys, key, (1 + width) * sizeof *key, arena);
        if (k != BREGMAN_NOWHERE && (k == known || versions[row] > latest[k]))
            latest[k] = versions[row];
    }
    if (arena->failed)
        return OUT_OF_MEMORY(choosing->error);
    for (size_t row = 0; row < rows; row++)
        if (key_of[row] != BREGMAN_NOWHERE && versions[row] == latest[key_of[row]])
            data->rows[(*count)++] = row;
        else
            ((struct combine *)choosing->model->state)->hub.superseded +=
                key_of[row] != BREGMAN_NOWHERE;
    return BREGMAN_OK;
}

static bregman_status account_for_columns(const struct choosing *choosing) {
    const struct target_data *data = choosing->data;
    for (size_t i = 0; i < data->given->width; i++) {
        const bregman_column *column = &data->given->columns[i];
        const char *folded = data->header.folded[i];
        const char *role = column == choosing->versions ? "version"
                           : column == choosing->types  ? "output type"
                           : column == data->time       ? "time"
                           : column == data->outcome    ? "target"
                                                        : NULL;
        if (role || !(bregman_patterns_name(choosing->series, folded) ||
                      bregman_is_among(NAMES("horizon", "output_type_id"), folded)))
            TRY(bregman_account_for(choosing->model, folded, role,
                                    "neither a key nor the target of --outcomes", choosing->error));
    }
    return BREGMAN_OK;
}

static bregman_status assign_targets(const struct choosing *choosing,
                                     const bregman_table *forecasts, size_t place,
                                     const char **cells) {
    bregman_model *model = choosing->model;
    struct hub *hub = &((struct combine *)model->state)->hub;
    const char *matched =
        bregman_match_targets(model, forecasts, &choosing->data->table, place, cells);
    if (!matched)
        return model->passing.failed ? OUT_OF_MEMORY(choosing->error)
                                     : ask_for_column(choosing, place);
    choosing->data->is_unassigned = !matched[0];
    if (!matched[0] || (hub->matched && strcmp(hub->matched, matched) == 0))
        return BREGMAN_OK;
    hub->matched = bregman_copy_text(&model->lasting, matched);
    return hub->matched ? BREGMAN_OK : OUT_OF_MEMORY(choosing->error);
}

bregman_status bregman_choose_outcomes(bregman_model *model, struct target_data *data,
                                       const bregman_table *forecasts, bregman_error *error) {
    const struct patterns *named = model->schema.named;
    struct choosing choosing = {
        model,
        data,
        &named[ROLE_SERIES],
        .versions = bregman_hub_column(data->given, &data->header, NAMES("as_of")),
        .types = bregman_hub_column(data->given, &data->header, NAMES("output_type")),
        .error = error};
    const size_t width = choosing.series->count;
    size_t open = BREGMAN_NOWHERE; /* the place of `target`, if it is lacking and varies */
    for (size_t i = 0; i < width; i++) {
        choosing.ids[i] =
            bregman_hub_column(data->given, &data->header, NAMES(choosing.series->folded[i]));
        if (choosing.ids[i] || find_sole_label(&choosing, i, forecasts))
            continue;
        if (strcmp(choosing.series->folded[i], "target") != 0)
            return ask_for_column(&choosing, i);
        open = i;
    }
    struct dictionary labels = {0};
    size_t count = 0;
    TRY(choose_rows(&choosing, &labels, &count));
    struct table_maker maker = start_table(&model->passing, count);
    const char **times = bregman_add_text_column(&maker, named[ROLE_TIME].folded[0]);
    double *outcomes = bregman_add_number_column(&maker, named[ROLE_TARGET].folded[0]);
    for (size_t row = 0; row < count && !model->passing.failed; row++) {
        times[row] = data->time->text[data->rows[row]];
        outcomes[row] = data->outcome->numbers ? data->outcome->numbers[data->rows[row]] : NAN;
    }
    const char **targets = NULL;
    for (size_t i = 0; i < width; i++) {
        const char **cells = bregman_add_text_column(&maker, choosing.series->folded[i]);
        targets = i == open ? cells : targets;
        for (size_t row = 0; row < count && !model->passing.failed; row++)
            cells[row] = labels.entries[enter_label(&choosing, i, data->rows[row], &labels)].key;
    }
    data->table = made_table(&maker, count);
    if (targets && count > 0 && !model->passing.failed)
        TRY(assign_targets(&choosing, forecasts, open, targets));
    return model->passing.failed ? OUT_OF_MEMORY(error) : account_for_columns(&choosing);
}
