/* Reads the rows' keys and outcomes, and checks every value. */
#include "base/error.h"
#include "base/text.h"
#include "models/combine/outcome_checks.h"

struct reading {
    bregman_model *model;
    struct combine *combine;
    const struct columns *columns;
    size_t row;
    char *key; /* room for a series' key */
    size_t key_room;
    struct dictionary quantiles, models;
    size_t *model_names, model_room; /* what each spelling in `models` stands for */
    bregman_error *error;
};

static bregman_status at_role(const struct reading *reading, enum role role,
                              bregman_status status) {
    const struct bound_column *column = reading->columns->bound.of[role];
    return at_cell(reading->error, reading->row, column ? column->index : BREGMAN_NOWHERE, status);
}

static bregman_status read_time(const struct reading *reading, enum role role, double time[2]) {
    const struct bound_column *column = reading->columns->bound.of[role];
    time[0] = column->times[reading->row].second;
    time[1] = column->times[reading->row].fraction;
    const enum time_kind kind = reading->model->schema.order == ORDER_OF_FILE ? TIMES_ARE_COUNTED
                                : column->numbers                             ? TIMES_ARE_NUMBERS
                                                                              : TIMES_ARE_DATES;
    return bregman_check_time_kind(reading->combine, kind, reading->error);
}

/* A number is written so that 3 and 3.0 are one label.  */
static const char *label_in(const struct reading *reading, const struct bound_column *column,
                            char digits[WRITTEN_NUMBER_SIZE]) {
    if (column->text)
        return column->text[reading->row] ? column->text[reading->row] : "";
    digits[0] = '\0';
    if (!isnan(column->numbers[reading->row]))
        bregman_write_number(digits, column->numbers[reading->row]);
    return digits;
}

static bregman_status read_series(struct reading *reading, size_t *series) {
    struct combiner *combiner = &reading->combine->combiner;
    size_t size = 0;
    for (size_t i = 0; i < reading->model->schema.named[ROLE_SERIES].count; i++) {
        char digits[WRITTEN_NUMBER_SIZE];
        const char *label = label_in(reading, reading->columns->series[i], digits);
        const size_t length = strlen(label);
        if (!bregman_grow(&reading->model->passing, &reading->key, &reading->key_room,
                          size + length + 1, 1))
            return OUT_OF_MEMORY(reading->error);
        memcpy(reading->key + size, label, length);
        size += length;
        reading->key[size++] = SERIES_JOINT;
    }
    *series =
        size > 0 ? bregman_enter(&combiner->series, reading->key, size - 1, &combiner->arena) : 0;
    return *series == BREGMAN_NOWHERE ? OUT_OF_MEMORY(reading->error) : BREGMAN_OK;
}

static bregman_status read_quantile(struct reading *reading, double *quantile) {
    const struct combiner *combiner = &reading->combine->combiner;
    struct arena *arena = &reading->model->passing;
    const double level = reading->columns->bound.of[ROLE_QUANTILE]->numbers[reading->row];
    if (!(level > 0 && level < 1))
        return FAIL(reading->error, BREGMAN_BAD_DATA,
                    "a quantile's level must lie between 0 and 1, such as 0.9");
    *quantile = round(level * 1e12) / 1e12; /* 0.1 + 0.05 is 0.15 */
    for (size_t i = reading->quantiles.count; i < combiner->level_count; i++)
        if (bregman_enter(&reading->quantiles, &combiner->levels[i]->mixer.plan.loss.quantile,
                          sizeof level, arena) == BREGMAN_NOWHERE)
            return OUT_OF_MEMORY(reading->error);
    if (bregman_enter(&reading->quantiles, quantile, sizeof *quantile, arena) == BREGMAN_NOWHERE)
        return OUT_OF_MEMORY(reading->error);
    if (reading->quantiles.count > MOST_LEVELS)
        return FAIL(
            reading->error, BREGMAN_BAD_DATA,
            "there are more than %d quantile levels: if these are not levels, use --quantile none",
            MOST_LEVELS);
    return BREGMAN_OK;
}

static bregman_status read_model(struct reading *reading, size_t *name) {
    struct arena *arena = &reading->model->passing;
    char digits[WRITTEN_NUMBER_SIZE];
    const char *label = label_in(reading, reading->columns->bound.of[ROLE_MODEL], digits);
    if (!label[0])
        return FAIL(reading->error, BREGMAN_BAD_DATA, "the model's name is missing");
    const size_t known = reading->models.count;
    const size_t place = bregman_enter(&reading->models, label, strlen(label), arena);
    if (place == known && bregman_grow(arena, &reading->model_names, &reading->model_room,
                                       known + 1, sizeof(size_t))) {
        const char *folded = bregman_fold(arena, label, strlen(label));
        const bool wanted = folded && is_chosen(reading->combine, folded);
        reading->model_names[place] =
            wanted ? bregman_enter_expert(reading->model, label) : BREGMAN_NOWHERE;
        arena->failed = arena->failed || (wanted && reading->model_names[place] == BREGMAN_NOWHERE);
    }
    if (arena->failed)
        return OUT_OF_MEMORY(reading->error);
    if (reading->combine->combiner.names.count > MOST_MODELS)
        return FAIL(reading->error, BREGMAN_BAD_DATA,
                    "there are more than %d models: see that --long names their column first, or "
                    "choose some with --experts",
                    MOST_MODELS);
    *name = reading->model_names[place];
    return BREGMAN_OK;
}

static bregman_status read_key_and_outcome(struct reading *reading, struct entry_row *entry) {
    const struct combiner *combiner = &reading->combine->combiner;
    const struct bound_column *const *of = reading->columns->bound.of;
    if (of[ROLE_TIME])
        TRY(at_role(reading, ROLE_TIME, read_time(reading, ROLE_TIME, entry->time)));
    copy_vector(2, entry->origin, entry->time);
    if (of[ROLE_ORIGIN])
        TRY(at_role(reading, ROLE_ORIGIN, read_time(reading, ROLE_ORIGIN, entry->origin)));
    TRY(read_series(reading, &entry->series));
    entry->quantile = combiner->plan.mixer.loss.quantile;
    if (of[ROLE_QUANTILE])
        TRY(at_role(reading, ROLE_QUANTILE, read_quantile(reading, &entry->quantile)));
    if (of[ROLE_MODEL])
        TRY(at_role(reading, ROLE_MODEL, read_model(reading, &entry->name)));
    entry->outcome = of[ROLE_TARGET] ? of[ROLE_TARGET]->numbers[reading->row] : NAN;
    return at_role(reading, ROLE_TARGET,
                   bregman_check_value(combiner, entry->outcome, true, reading->error));
}

static bregman_status check_forecasts(const struct reading *reading,
                                      const struct bound_column *column) {
    const double *numbers = column->numbers;
    for (size_t row = 0; row < reading->columns->bound.rows; row++)
        if (!(numbers[row] >= 0 && numbers[row] <= 1) &&
            (isinf(numbers[row]) || reading->combine->combiner.plan.probabilities))
            TRY(at_cell(reading->error, row, column->index,
                        bregman_check_value(&reading->combine->combiner, numbers[row], false,
                                            reading->error)));
    return BREGMAN_OK;
}

static bregman_status read_outcomes(struct reading *reading, size_t table,
                                    struct entries *outcomes) {
    struct combiner *combiner = &reading->combine->combiner;
    bregman_forget_outcomes(combiner);
    outcomes->rows = bregman_allocate(&reading->model->passing, reading->columns->bound.rows,
                                      sizeof *outcomes->rows);
    if (!outcomes->rows)
        return OUT_OF_MEMORY(reading->error);
    for (reading->row = 0; reading->row < reading->columns->bound.rows; reading->row++) {
        struct entry_row entry = {.table = table, .row = reading->row};
        TRY(read_key_and_outcome(reading, &entry));
        const double earlier = bregman_known_outcome(combiner, entry.time, entry.series);
        if (isnan(entry.outcome))
            continue;
        if (!isnan(earlier) && earlier != entry.outcome)
            return at_role(reading, ROLE_TARGET,
                           FAIL(reading->error, BREGMAN_BAD_DATA,
                                "an earlier row has another outcome for this time and series: keep "
                                "one, or tell them apart with --series"));
        if (!bregman_know_outcome(combiner, entry.time, entry.series, entry.outcome))
            return OUT_OF_MEMORY(reading->error);
        outcomes->rows[outcomes->count++] = entry;
    }
    return BREGMAN_OK;
}

/* Such a model may be yet to come, so this is no error. */
static void note_unmatched(const struct reading *reading, const struct patterns *patterns) {
    for (size_t i = 0; i < patterns->count; i++) {
        bool matched = bregman_column_named(&reading->columns->bound, patterns->folded[i]);
        for (size_t m = 0; m < reading->models.count && !matched; m++) {
            const char *name = reading->models.entries[m].key;
            const char *folded = bregman_fold(&reading->model->passing, name, strlen(name));
            matched = !folded || bregman_pattern_matches(patterns->folded[i], folded);
        }
        if (!matched)
            reading->combine->unmatched = patterns->folded[i];
    }
}

static bregman_status read_table(struct reading *reading, size_t table, struct entries *entries) {
    const struct columns *columns = reading->columns;
    for (reading->row = 0; reading->row < columns->bound.rows; reading->row++) {
        struct entry_row *entry = &entries->rows[entries->count];
        *entry =
            (struct entry_row){.table = table, .row = reading->row, .result = entries->count++};
        TRY(read_key_and_outcome(reading, entry));
    }
    for (size_t i = 0; i < columns->bound.rest_count; i++)
        TRY(check_forecasts(reading, columns->bound.rest[i]));
    const struct bound_column *values = columns->bound.of[ROLE_VALUE];
    return values ? check_forecasts(reading, values) : BREGMAN_OK;
}

bregman_status bregman_read_entries(bregman_model *model, bregman_combination *combination,
                                    struct columns *columns, struct entries *entries,
                                    bregman_error *error) {
    struct combine *combine = model->state;
    struct reading reading = {model, combine, .error = error};
    size_t rows = 0, *table = &combination->culprit;
    for (size_t i = 0; i < combination->count; i++)
        rows += combination->tables[i].rows;
    *entries = (struct entries){bregman_allocate(&model->passing, rows, sizeof *entries->rows),
                                .results = rows};
    if (!entries->rows)
        return OUT_OF_MEMORY(error);
    for (*table = 0; *table < combination->count; ++*table) {
        reading.columns = &columns[*table];
        TRY(bregman_count_times(model, &columns[*table].bound, error));
        TRY(read_table(&reading, *table, entries));
    }
    *table = 0;
    if (rows > 0 && combine->combiner.names.count == 0)
        return FAIL(error, BREGMAN_BAD_DATA,
                    "--experts and --ignore leave none of the models: check their spelling");
    if (has_role(combine, ROLE_MODEL) && rows > 0 && combine->combiner.rounds == 0) {
        note_unmatched(&reading, &combine->experts);
        note_unmatched(&reading, &model->schema.ignored);
    }
    TRY(bregman_order_entries(model, combination, columns, entries, error));
    TRY(bregman_join_tables(model, combination, columns, entries, error));
    TRY(bregman_watch_outcomes(model, columns, entries, error));
    if (!combination->outcomes)
        return BREGMAN_OK;
    *table = combination->count;
    reading.columns = &columns[*table];
    struct entries outcomes = {0};
    bregman_status status = read_outcomes(&reading, *table, &outcomes);
    if (status == BREGMAN_OK)
        status = bregman_watch_outcomes(model, columns, &outcomes, error);
    if (status == BREGMAN_OK)
        status = bregman_check_join(model, columns, entries, &outcomes, error);
    if (status != BREGMAN_OK)
        bregman_forget_outcomes(&combine->combiner);
    return status;
}
