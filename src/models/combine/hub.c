/* Plays a hub's gathered forecasts as one table, and puts the results in the hub's columns. */
#include "base/error.h"
#include "base/median.h"
#include "base/text.h"
#include "models/combine/combine.h"
#include "table/census.h"

#include <stdlib.h>

enum { DAY = 86400, SHORTEST_MONTH = 28 * DAY };

struct hub_row {
    const struct task *task;
    const char *key; /* its origin, time and series, which put it in order */
    double level;
    size_t place; /* in the gathered columns */
};

struct hub_play {
    bregman_model *model;
    struct combine *combine;
    struct submissions *gathered;
    struct target_data data; /* all zeros without outcomes */
    struct hub_row *rows;
    size_t count;
    bool has_origins;
    const char *round; /* the one whose results are wanted, or NULL for all */
    bregman_error *error;
};

static size_t place_of(const struct submissions *gathered, const char *folded) {
    for (size_t place = 0; place < MOST_TASK_IDS; place++)
        if (gathered->names[place] && strcmp(gathered->names[place], folded) == 0)
            return place;
    return BREGMAN_NOWHERE;
}

static const char *cell_of(const struct task *task, size_t place) {
    return place != BREGMAN_NOWHERE && task->cells[place] ? task->cells[place] : "";
}

static bregman_status list_rows(struct hub_play *play) {
    const struct submissions *gathered = play->gathered;
    play->count = gathered->rows.count;
    play->rows = bregman_allocate(&play->model->passing, play->count, sizeof *play->rows);
    if (!play->rows)
        return OUT_OF_MEMORY(play->error);
    for (size_t i = 0; i < play->count; i++) {
        struct task_level key;
        memcpy(&key, gathered->rows.entries[i].key, sizeof key);
        play->rows[i] = (struct hub_row){&gathered->tasks[key.task], NULL, key.level, i};
    }
    play->has_origins = play->combine->settled ? has_origins(play->combine)
                        : play->model->schema.is_set[ROLE_ORIGIN]
                            ? has_role(play->combine, ROLE_ORIGIN)
                            : gathered->names[TASK_ORIGIN] || gathered->names[TASK_HORIZON];
    if (play->count == 0 && !play->combine->settled)
        return FAIL(play->error, BREGMAN_BAD_DATA,
                    "the hub has no dated rows of the output type %s: see that --experts and "
                    "--ignore leave a model, or choose another with --output-type",
                    bregman_output_type(play->model));
    return BREGMAN_OK;
}

/* ---- A date that the hub leaves to its horizons ---- */

static bool is_weekly(const struct hub_play *play) {
    const size_t target = place_of(play->gathered, "target");
    for (size_t i = 0; i < play->count; i++) {
        const char *name = cell_of(play->rows[i].task, target);
        if (!strstr(name, "wk") && !strstr(name, "week"))
            return false;
    }
    return true;
}

/* A step is a week if the targets say so, and else the least between two dates of the outcomes. */
static bregman_status find_stride(struct hub_play *play) {
    const bregman_column *dates = play->data.time;
    const size_t rows = dates && dates->text ? play->data.given->rows : 0;
    double *seconds = new_vector(&play->model->passing, rows), least = INFINITY;
    size_t count = 0;
    if (!seconds)
        return OUT_OF_MEMORY(play->error);
    struct moment moment;
    for (size_t row = 0; row < rows; row++)
        if (dates->text[row] && bregman_read_time(dates->text[row], &moment))
            seconds[count++] = moment.second;
    qsort(seconds, count, sizeof *seconds, bregman_compare_numbers);
    for (size_t i = 1; i < count; i++)
        least = seconds[i] > seconds[i - 1] ? fmin(least, seconds[i] - seconds[i - 1]) : least;
    least = is_weekly(play) ? 7 * DAY : least;
    if (isinf(least) || fmod(least, DAY) != 0)
        return FAIL(play->error, BREGMAN_BAD_DATA,
                    "nothing shows how long a horizon is: give --outcomes for two dates or more, "
                    "or the forecasts both reference_date and target_end_date");
    play->combine->stride = least < SHORTEST_MONTH
                                ? (struct stride){.seconds = least}
                                : (struct stride){.months = round(least / DAY / 30.44)};
    return BREGMAN_OK;
}

static bregman_status derive_dates(struct hub_play *play) {
    struct submissions *gathered = play->gathered;
    const struct stride *stride = &play->combine->stride;
    const size_t to = gathered->names[TASK_TIME] ? TASK_ORIGIN : TASK_TIME;
    if (play->count == 0 || gathered->names[to] || (to == TASK_ORIGIN && !play->has_origins))
        return BREGMAN_OK;
    if (stride->months + stride->seconds == 0)
        TRY(find_stride(play));
    for (struct task *task = gathered->tasks; task < gathered->tasks + gathered->task_keys.count;
         task++) {
        const char *from = task->cells[TASK_ORIGIN + TASK_TIME - to],
                   *horizon = task->cells[TASK_HORIZON];
        struct moment date;
        double steps = 0;
        char written[WRITTEN_NUMBER_SIZE];
        if (!from || !horizon || !bregman_read_time(from, &date) ||
            !bregman_read_number(&horizon, &steps))
            continue;
        date = bregman_origin_of(&date, to == TASK_ORIGIN ? steps : -steps, *stride);
        task->cells[to] =
            bregman_copy_text(&gathered->arena, bregman_write_time(written, date.second));
    }
    return gathered->arena.failed ? OUT_OF_MEMORY(play->error) : BREGMAN_OK;
}

/* ---- Roles ---- */

static int by_text(const void *a, const void *b) {
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

/* By name, so that the order of one file's columns decides nothing. */
static const char *list_series(const struct submissions *gathered, struct arena *arena) {
    const char *names[MOST_TASK_IDS], *list = NULL;
    size_t count = 0;
    for (size_t place = FIRST_OTHER_TASK_ID; place < MOST_TASK_IDS; place++)
        if (gathered->names[place] && !bregman_restates_dates(gathered->names[place]))
            names[count++] = gathered->names[place];
    qsort(names, count, sizeof *names, by_text);
    for (size_t i = 0; i < count; i++)
        list = bregman_format(arena, "%s%s%s", list ? list : "", list ? "," : "", names[i]);
    return list;
}

/* A model that is named may be yet to come, so this is no error. */
static void note_unmatched(struct hub_play *play, const struct patterns *patterns) {
    const struct dictionary *models = &play->gathered->models;
    for (size_t i = 0; i < patterns->count; i++) {
        const char *pattern = patterns->folded[i];
        bool matched = bregman_look_up(&play->model->schema.census->folded, pattern,
                                       strlen(pattern)) != BREGMAN_NOWHERE;
        for (size_t m = 0; m < models->count && !matched; m++) {
            const char *folded = bregman_fold(&play->model->passing, models->entries[m].key,
                                              models->entries[m].size);
            matched = !folded || bregman_pattern_matches(pattern, folded);
        }
        play->combine->unmatched = matched ? play->combine->unmatched : pattern;
    }
}

static bregman_status settle(struct hub_play *play) {
    bregman_model *model = play->model;
    const struct submissions *gathered = play->gathered;
    const struct target_data *data = &play->data;
    const struct patterns *series = &model->schema.named[ROLE_SERIES];
    const char *type = bregman_output_type(model), *const *ids = gathered->names;
    for (size_t i = 0; i < series->count; i++)
        if (place_of(gathered, series->folded[i]) == BREGMAN_NOWHERE)
            return FAIL(play->error, BREGMAN_BAD_DATA,
                        "--series names '%.80s', but the hub has no such task id",
                        series->folded[i]);
    const char *names[MOST_ROLES] = {
        [ROLE_TARGET] = data->outcome ? data->header.folded[data->outcome - data->given->columns]
                        : gathered->outcome_name ? gathered->outcome_name
                                                 : "observation",
        [ROLE_TIME] = ids[TASK_TIME] ? ids[TASK_TIME] : "target_end_date",
        [ROLE_ORIGIN] = !play->has_origins ? NULL
                        : ids[TASK_ORIGIN] ? ids[TASK_ORIGIN]
                                           : "origin_date",
        [ROLE_HORIZON] = play->has_origins ? ids[TASK_HORIZON] : NULL,
        [ROLE_SERIES] = list_series(gathered, &model->passing),
        [ROLE_QUANTILE] = strcmp(type, "quantile") == 0 ? "output_type_id" : NULL};
    for (size_t role = 0; role < MOST_ROLES; role++)
        names[role] = model->schema.is_set[role] ? NULL : names[role];
    if (model->passing.failed)
        return OUT_OF_MEMORY(play->error);
    if (strcmp(type, "median") == 0 && !bregman_options_text(&model->options, "loss"))
        TRY(bregman_options_settle(&model->options, "loss", "absolute", play->error));
    TRY(bregman_settle_roles(model, names, play->error));
    note_unmatched(play, &play->combine->experts);
    note_unmatched(play, &model->schema.ignored);
    return bregman_options_settle(&model->options, "output-type", type, play->error);
}

/* One that is outside --series must not tell rows apart. */
static bregman_status account_for_task_ids(const struct hub_play *play) {
    const struct submissions *gathered = play->gathered;
    for (size_t place = FIRST_OTHER_TASK_ID; place < MOST_TASK_IDS; place++) {
        const char *name = gathered->names[place];
        if (!name || bregman_patterns_name(&play->model->schema.named[ROLE_SERIES], name))
            continue;
        for (size_t i = 1; !bregman_restates_dates(name) && i < play->count; i++)
            if (play->rows[i].task->cells[place] != play->rows->task->cells[place])
                return FAIL(play->error, BREGMAN_BAD_DATA,
                            "the forecasts differ in '%.80s', which is not in --series: start "
                            "afresh without --series, or use --ignore",
                            name);
        TRY(bregman_account_for(play->model, name, "task id", NULL, play->error));
    }
    return BREGMAN_OK;
}

/* ---- The table ---- */

static int by_key(const void *first, const void *second) {
    const struct hub_row *a = first, *b = second;
    const int order = a->key == b->key ? 0 : strcmp(a->key, b->key);
    return order != 0 ? order : (a->level > b->level) - (a->level < b->level);
}

/* Rows are learned in their order, which must not depend on the file that had them first. */
static bregman_status sort_rows(struct hub_play *play) {
    const struct submissions *gathered = play->gathered;
    const struct patterns *series = &play->model->schema.named[ROLE_SERIES];
    struct arena *arena = &play->model->passing;
    const char **keys = bregman_allocate(arena, gathered->task_keys.count, sizeof *keys);
    for (struct hub_row *row = play->rows; !arena->failed && row < play->rows + play->count;
         row++) {
        const char **key = &keys[row->task - gathered->tasks];
        const bool is_new = !*key;
        if (is_new)
            *key = bregman_format(arena, "%s %s", cell_of(row->task, TASK_ORIGIN),
                                  cell_of(row->task, TASK_TIME));
        for (size_t i = 0; is_new && *key && i < series->count; i++)
            *key = bregman_format(arena, "%s %s", *key,
                                  cell_of(row->task, place_of(gathered, series->folded[i])));
        row->key = *key;
    }
    if (arena->failed)
        return OUT_OF_MEMORY(play->error);
    qsort(play->rows, play->count, sizeof *play->rows, by_key);
    return BREGMAN_OK;
}

static const char *round_of(const struct hub_play *play, size_t row) {
    return cell_of(play->rows[row].task, play->has_origins ? TASK_ORIGIN : TASK_TIME);
}

static bregman_status choose_round(struct hub_play *play) {
    const char *wanted = bregman_options_text(&play->model->options, "round");
    for (size_t row = play->count; wanted && !play->round && row-- > 0;)
        if (strcmp(wanted, "last") == 0 || strcmp(wanted, round_of(play, row)) == 0)
            play->round = round_of(play, row);
    if (!wanted || play->round || play->count == 0)
        return BREGMAN_OK;
    return FAIL(play->error, BREGMAN_BAD_DATA,
                "--round is %.40s, but no model has submitted for it: the last round is %.40s",
                wanted, round_of(play, play->count - 1));
}

static void add_task_id(const struct hub_play *play, struct table_maker *maker, const char *name,
                        size_t place) {
    const char **cells = bregman_add_text_column(maker, name);
    for (size_t row = 0; cells && place != BREGMAN_NOWHERE && row < maker->rows; row++)
        cells[row] = play->rows[row].task->cells[place];
}

/* The column is moved, so that the hub is never held twice. */
static void add_values(const struct hub_play *play, struct table_maker *maker, const char *name,
                       struct hub_column *column) {
    double *values = bregman_add_number_column(maker, name);
    for (size_t row = 0; values && row < play->count; row++) {
        const size_t place = play->rows[row].place;
        values[row] = place < column->count ? column->values[place] : NAN;
    }
    free(column->values);
    *column = (struct hub_column){0};
}

static bregman_table make_table(const struct hub_play *play) {
    static const enum role dated[] = {ROLE_ORIGIN, ROLE_TIME, ROLE_HORIZON};
    struct submissions *gathered = play->gathered;
    const struct patterns *named = play->model->schema.named;
    struct table_maker maker = start_table(&play->model->passing, play->count);
    if (play->count == 0)
        return made_table(&maker, 0);
    for (size_t place = 0; place < FIRST_OTHER_TASK_ID; place++)
        if (named[dated[place]].count > 0)
            add_task_id(play, &maker, named[dated[place]].folded[0], place);
    for (size_t i = 0; i < named[ROLE_SERIES].count; i++)
        add_task_id(play, &maker, named[ROLE_SERIES].folded[i],
                    place_of(gathered, named[ROLE_SERIES].folded[i]));
    double *levels = named[ROLE_QUANTILE].count > 0
                         ? bregman_add_number_column(&maker, named[ROLE_QUANTILE].folded[0])
                         : NULL;
    for (size_t row = 0; levels && row < play->count; row++)
        levels[row] = play->rows[row].level;
    if (gathered->outcome_name)
        add_values(play, &maker, named[ROLE_TARGET].folded[0], &gathered->outcomes);
    for (size_t i = 0; i < gathered->models.count; i++)
        add_values(play, &maker, gathered->models.entries[i].key, &gathered->forecasts[i]);
    return made_table(&maker, play->count);
}

/* Keeps the rows of the chosen round that have a forecast. What follows the forecast, such as an
 * interval, follows the value. */
static bregman_status make_submission(struct hub_play *play, bregman_table *results) {
    const struct submissions *gathered = play->gathered;
    const bregman_column *const end = results->columns + results->width, *forecast = end - 1;
    while (strcmp(forecast->name, "forecast") != 0)
        forecast--;
    size_t count = 0;
    for (size_t row = 0; row < play->count; row++) {
        if (isnan(forecast->numbers[row]) ||
            (play->round && strcmp(play->round, round_of(play, row)) != 0))
            continue;
        play->rows[count] = play->rows[row];
        play->rows[count++].place = row;
    }
    struct table_maker maker = start_table(&play->model->passing, count);
    for (size_t i = 0; i < gathered->width; i++)
        add_task_id(play, &maker, gathered->names[gathered->order[i]], gathered->order[i]);
    const char *type = bregman_output_type(play->model);
    const char **types = bregman_add_text_column(&maker, "output_type");
    double *levels = bregman_add_number_column(&maker, "output_type_id");
    for (size_t row = 0; types && levels && row < count; row++) {
        types[row] = type;
        levels[row] = play->rows[row].level > 0 ? play->rows[row].level : NAN;
    }
    for (const bregman_column *column = forecast; column < end; column++) {
        double *values =
            bregman_add_number_column(&maker, column == forecast ? "value" : column->name);
        for (size_t row = 0; values && row < count; row++)
            values[row] = column->numbers[play->rows[row].place];
    }
    *results = made_table(&maker, count);
    return play->model->passing.failed ? OUT_OF_MEMORY(play->error) : BREGMAN_OK;
}

/* ---- The call ---- */

/* The caller knows neither of the tables that were played. */
static bregman_status place_error(const struct hub_play *play, bool in_outcomes,
                                  bregman_status status) {
    bregman_error *error = play->error;
    if (!error || error->row == BREGMAN_NOWHERE)
        return at_cell(error, BREGMAN_NOWHERE, BREGMAN_NOWHERE, status);
    if (in_outcomes)
        return at_cell(error, play->data.rows[error->row], BREGMAN_NOWHERE, status);
    const bregman_error cause = *error;
    return FAIL(error, status, "the forecasts for %.100s: %s", play->rows[cause.row].key,
                cause.message);
}

static bregman_status play_hub(struct hub_play *play, bregman_combination *combination) {
    bregman_model *model = play->model;
    size_t *culprit = &combination->culprit;
    for (*culprit = 0; *culprit < combination->count; ++*culprit)
        TRY(bregman_gather(model, &combination->tables[*culprit], NULL, play->error));
    if (combination->outcomes)
        TRY(bregman_open_target_data(model, combination->outcomes, &play->data, play->error));
    *culprit = combination->count > 0 ? 0 : BREGMAN_NOWHERE;
    TRY(list_rows(play));
    TRY(derive_dates(play));
    if (!play->combine->settled)
        TRY(settle(play));
    TRY(account_for_task_ids(play));
    TRY(sort_rows(play));
    TRY(choose_round(play));
    const bregman_table table = make_table(play);
    if (model->passing.failed)
        return OUT_OF_MEMORY(play->error);

    const size_t of_forecasts = *culprit;
    *culprit = combination->count;
    if (combination->outcomes)
        TRY(bregman_choose_outcomes(model, &play->data, &table, play->error));
    bregman_combination plain = *combination;
    plain.count = play->count > 0;
    plain.tables = &table;
    plain.outcomes = combination->outcomes ? &play->data.table : NULL;
    if (plain.count == 0 && !plain.outcomes)
        return BREGMAN_OK;
    const bregman_status status = bregman_combine_tables(model, &plain, play->error);
    if (play->data.is_unassigned)
        bregman_forget_outcomes(&play->combine->combiner);
    const bool in_outcomes = plain.outcomes && plain.culprit == plain.count;
    *culprit = in_outcomes ? combination->count : of_forecasts;
    if (status != BREGMAN_OK)
        return place_error(play, in_outcomes, status);
    return plain.results && plain.count > 0 ? make_submission(play, plain.results) : BREGMAN_OK;
}

bregman_status bregman_combine_hub(bregman_model *model, bregman_combination *combination,
                                   bregman_error *error) {
    struct combine *combine = model->state;
    struct submissions *gathered = &combine->hub.gathered;
    struct hub_play play = {model, combine, gathered, .error = error};
    const bregman_status status = play_hub(&play, combination);
    bregman_arena_adopt(&model->passing, &gathered->arena); /* the results borrow its text */
    bregman_drop_submissions(gathered);
    combine->hub.is_expected = false;
    combine->needs_whole_file = true;
    return status;
}
