/* Plays the rows of some tables, and makes the tables of results. */
#include "base/error.h"
#include "base/text.h"
#include "models/combine/combine.h"
#include "table/tables.h"

#include <bregman/host.h>

enum { ROWS_BETWEEN_REPORTS = 4096 };

struct playing {
    bregman_model *model;
    bregman_combination *combination;
    const struct columns *columns;
    struct entries entries;
    size_t first_file;
    double *values, *row_weights;
    size_t *names;
    struct pending_row **group; /* of the rows of one origin */

    struct table_maker results, weights, trace;
    double *outcomes, *forecasts, *ends, *shares, *figures; /* by column; NULL if not wanted */
    size_t traced;
};

/* ---- Results ---- */

/* Gathers a column of the keys from all tables. If they differ in kind, text is used for all. */
static bregman_column gather(const struct playing *playing, const struct bound_column *first) {
    struct arena *arena = &playing->model->passing;
    const struct entries *entries = &playing->entries;
    const char *name = bregman_name_in_options(first->folded, first->index);
    const struct bound_column **parts =
        bregman_allocate(arena, playing->combination->count, sizeof(void *));
    if (!parts)
        return (bregman_column){0};
    bool any_text = false;
    for (size_t t = 0; t < playing->combination->count; t++) {
        parts[t] = bregman_column_named(&playing->columns[t].bound, name);
        any_text = any_text || (parts[t] && parts[t]->text);
    }
    double *numbers = any_text ? NULL : new_vector(arena, entries->results);
    const char **text = any_text ? bregman_allocate(arena, entries->results, sizeof *text) : NULL;
    for (const struct entry_row *entry = entries->rows;
         entry < entries->rows + entries->count && !arena->failed; entry++) {
        const struct bound_column *column = parts[entry->table];
        if (!column || entry->result == BREGMAN_NOWHERE)
            continue;
        if (numbers) {
            numbers[entry->result] = column->numbers[entry->row];
        } else if (text && column->text) {
            text[entry->result] = column->text[entry->row];
        } else if (text && !isnan(column->numbers[entry->row])) {
            char *digits = bregman_allocate(arena, WRITTEN_NUMBER_SIZE, 1);
            text[entry->result] =
                digits ? bregman_write_number(digits, column->numbers[entry->row]) : NULL;
        }
    }
    return (bregman_column){first->name, numbers, text};
}

static double *add_empty_columns(struct table_maker *maker, const char *const *names,
                                 size_t count) {
    double *numbers = bregman_add_columns(maker, "", names, count);
    for (size_t i = 0; numbers && i < count * maker->rows; i++)
        numbers[i] = NAN;
    return numbers;
}

/* The target, and the keys that options name, stand in the order of the first table's columns. */
static void start_results(struct playing *playing) {
    const struct combine *combine = playing->model->state;
    const struct binding *first = &playing->columns->bound;
    const size_t rows = playing->entries.results, names = combine->combiner.names.count;
    playing->results = start_table(&playing->model->passing, rows);
    playing->weights = start_table(&playing->model->passing, rows);
    for (const struct bound_column *column = first->columns; column < first->columns + first->width;
         column++) {
        if (column == first->of[ROLE_TARGET]) {
            playing->outcomes = add_empty_columns(&playing->results, &column->name, 1);
        } else if (column->role != ROLE_TARGET && column->role < MOST_ROLES &&
                   bregman_combine_roles[column->role].option.help) {
            const bregman_column key = gather(playing, column);
            bregman_add_column(&playing->results, key);
            bregman_add_column(&playing->weights, key);
        }
    }
    if (!playing->outcomes)
        playing->outcomes =
            add_empty_columns(&playing->results, combine->schema->named[ROLE_TARGET].folded, 1);
    playing->forecasts = add_empty_columns(&playing->results, &(const char *){"forecast"}, 1);
    if (combine->combiner.plan.coverage > 0)
        playing->ends = add_empty_columns(&playing->results, (const char *[]){"lower", "upper"}, 2);
    if (playing->combination->weights)
        playing->shares = add_empty_columns(&playing->weights, combine->written_names, names);
}

static void trace_round(struct combiner *combiner, size_t round, double *figures, size_t rows,
                        size_t row) {
    bregman_guarantee guarantee = {0};
    bregman_combiner_certify(combiner, false, &guarantee);
    bregman_fill_trace_row(figures, rows, row, round, &guarantee, ON_EVERY_RUN);
}

bregman_status bregman_combine_trace_open_round(bregman_model *model, bregman_table *trace,
                                                bregman_error *error) {
    struct combine *combine = model->state;
    struct table_maker maker = start_table(&model->passing, 1);
    double *figures = bregman_add_trace_columns(&maker);
    if (model->passing.failed)
        return OUT_OF_MEMORY(error);
    TRY(bregman_combiner_ahead(&combine->combiner, &combine->ahead, error));
    trace_round(&combine->ahead, combine->ahead.rounds, figures, 1, 0);
    *trace = made_table(&maker, combine->combiner.tally.rounds > 0);
    return BREGMAN_OK;
}

/* ---- Playing ---- */

/* A table that holds one series after another is played far out of its own order. */
static void expect_row(const struct playing *playing, size_t index) {
    if (index >= playing->entries.count)
        return;
    const struct entry_row *entry = &playing->entries.rows[index];
    const struct binding *bound = &playing->columns[entry->table].bound;
    if (!bound->of[ROLE_TIME])
        return;
    __builtin_prefetch(moment_of(playing->columns, entry, ROLE_TIME));
    for (size_t i = 0; i < bound->rest_count; i++)
        __builtin_prefetch(&bound->rest[i]->numbers[entry->row]);
}

static struct combiner_row row_of(const struct playing *playing, size_t first, size_t end) {
    struct combine *combine = playing->model->state;
    const struct entry_row *entry = &playing->entries.rows[first];
    const struct binding *bound = &playing->columns[entry->table].bound;
    struct combiner_row row = {.series = entry->series,
                               .quantile = entry->quantile,
                               .outcome = entry->outcome,
                               .count = bound->rest_count,
                               .names = playing->columns[entry->table].names,
                               .values = playing->values};
    if (bound->of[ROLE_TIME])
        row.time = *moment_of(playing->columns, entry, ROLE_TIME);
    row.origin =
        bound->of[ROLE_ORIGIN] ? *moment_of(playing->columns, entry, ROLE_ORIGIN) : row.time;
    row.horizon = bregman_own_horizon(bound, entry->row);
    row.has_horizon = !isnan(row.horizon);
    const double joined = bregman_known_outcome(&combine->combiner, entry->time, row.series);
    row.outcome = isnan(row.outcome) ? joined : row.outcome;
    for (size_t i = 0; i < row.count; i++)
        playing->values[i] = bound->rest[i]->numbers[entry->row];
    const struct joined_row *whole =
        playing->entries.joined ? &playing->entries.joined[entry->result] : NULL;
    if (whole && whole->count > 0) {
        row.count = whole->count;
        row.names = whole->names;
        row.values = whole->values;
    }
    for (; has_role(combine, ROLE_MODEL) && entry < playing->entries.rows + end; entry++) {
        const double *values = playing->columns[entry->table].bound.of[ROLE_VALUE]->numbers;
        row.names = playing->names;
        playing->names[row.count] = entry->name;
        playing->values[row.count] = values[entry->row];
        row.count += entry->name != BREGMAN_NOWHERE;
    }
    return row;
}

static bregman_status play_row(struct playing *playing, size_t first, size_t end,
                               bregman_error *error) {
    struct combine *combine = playing->model->state;
    struct combiner *combiner = &combine->combiner;
    const struct entry_row *entry = &playing->entries.rows[first];
    const struct combiner_row row = row_of(playing, first, end);
    expect_row(playing, end);
    const size_t rounds = combiner->tally.rounds, names = combiner->names.count;
    combiner->file = playing->first_file + (has_role(combine, ROLE_MODEL) ? 0 : entry->table);
    playing->combination->culprit = entry->table;
    const bool followed = playing->model->chart_series;
    double *weights = playing->shares || (followed && bregman_combine_wants_weights(playing->model))
                          ? playing->row_weights
                          : NULL;
    for (size_t name = 0; weights && name < names; name++)
        weights[name] = NAN;
    TRY(at_row(error, entry->row,
               bregman_take_row(combiner, &row, &playing->group[first], weights, error)));
    if (followed)
        bregman_combine_follow(playing->model, rounds, weights);
    if (playing->figures && rounds > 0 && combiner->tally.rounds > rounds)
        trace_round(combiner, combiner->rounds - 1, playing->figures, playing->trace.rows,
                    playing->traced++);
    if (playing->outcomes)
        playing->outcomes[entry->result] = row.outcome;
    for (size_t name = 0; playing->shares && name < names; name++)
        playing->shares[name * playing->weights.rows + entry->result] = playing->row_weights[name];
    return BREGMAN_OK;
}

static void publish(struct playing *playing, const struct pending_row *pending, size_t result) {
    const struct combiner *combiner = &((struct combine *)playing->model->state)->combiner;
    if (playing->forecasts)
        playing->forecasts[result] = issued_value(combiner, pending);
    if (playing->ends) {
        const struct pair interval = bregman_interval_of(combiner, pending);
        playing->ends[result] = interval.first;
        playing->ends[playing->results.rows + result] = interval.second;
    }
    if (playing->model->chart_series && has_interval(pending))
        bregman_combine_follow_interval(playing->model, pending);
}

/* Plays the rows that share the origin of row *next, and moves past them. */
static bregman_status play_origin(struct playing *playing, size_t *next, bregman_error *error) {
    struct combine *combine = playing->model->state;
    const struct entries *entries = &playing->entries;
    const size_t first = *next;
    bregman_status status = BREGMAN_OK;
    do {
        const size_t end = bregman_end_of_row(combine, entries, *next);
        status = play_row(playing, *next, end, error);
        *next = end;
    } while (status == BREGMAN_OK && has_role(combine, ROLE_TIME) && *next < entries->count &&
             !is_before(entries->rows[first].origin, entries->rows[*next].origin));
    const bregman_status finished =
        bregman_finish_rows(&combine->combiner, playing->group + first, *next - first,
                            status == BREGMAN_OK ? error : NULL);
    for (size_t i = first; i < *next; i++)
        if (playing->group[i])
            publish(playing, playing->group[i], entries->rows[i].result);
    copy_vector(2, combine->last_origin, entries->rows[first].origin);
    return status != BREGMAN_OK ? status : finished;
}

static void expect_own_outcomes(struct combiner *combiner, const struct entries *entries,
                                bool expects) {
    for (const struct entry_row *row = entries->rows; row < entries->rows + entries->count; row++) {
        const struct row_key key = {
            {row->origin[0], row->origin[1]}, {row->time[0], row->time[1]}, row->series, 0};
        if (!isnan(row->outcome))
            bregman_expect_own_outcome(combiner, key, expects);
    }
}

static bregman_status apply_outcomes(struct combiner *combiner, const struct entries *entries,
                                     bregman_error *error) {
    expect_own_outcomes(combiner, entries, true);
    const bregman_status status = bregman_apply_outcomes(combiner, error);
    expect_own_outcomes(combiner, entries, false);
    return status;
}

static bregman_status play_all(struct playing *playing, bregman_error *error) {
    struct combine *combine = playing->model->state;
    const struct entries *entries = &playing->entries;
    const size_t tables = playing->combination->count;
    const bool goes_back =
        entries->count > 0 && is_before(entries->rows->origin, combine->last_origin);
    playing->first_file = combine->combiner.file + goes_back;
    bregman_status status = playing->combination->outcomes
                                ? apply_outcomes(&combine->combiner, entries, error)
                                : BREGMAN_OK;
    for (size_t next = 0, reported = 0; next < entries->count && status == BREGMAN_OK;) {
        status = play_origin(playing, &next, error);
        if (status == BREGMAN_OK && next - reported >= ROWS_BETWEEN_REPORTS)
            status =
                bregman_report_progress(playing->model, reported = next, entries->count, error);
    }
    combine->combiner.file = playing->first_file + (tables > 0 ? tables - 1 : 0);
    return status;
}

/* ---- A file that comes in parts ---- */

static bool is_numeric(const struct bound_column *column) {
    return column->content == HOLDS_NUMBERS ||
           (column->content == HOLDS_NOTHING && column->numbers && column->role != UNUSED_COLUMN);
}

static bool is_key(const struct bound_column *column) {
    return column->role == ROLE_TIME || column->role == ROLE_CLOCK || column->role == ROLE_SERIES;
}

/* Origins are guessed, levels sorted and models gathered by what other rows hold. So is the use of
 * a column that is empty, or holds text. */
static bool rows_stand_alone(const struct combine *combine, const struct binding *bound) {
    for (const struct bound_column *column = bound->columns; column < bound->columns + bound->width;
         column++)
        if (column->role != IGNORED_COLUMN &&
            (bregman_may_tell_origins(column->folded) || !(is_key(column) || is_numeric(column))))
            return false;
    return !has_origins(combine) && !has_role(combine, ROLE_QUANTILE) &&
           !has_role(combine, ROLE_MODEL) &&
           !(has_role(combine, ROLE_SERIES) && combine->schema->order == ORDER_OF_FILE);
}

static bool goes_on_in_order(const struct combine *combine, const struct entries *entries) {
    for (size_t i = 0; i < entries->count; i++)
        if (entries->rows[i].row != i)
            return false;
    return entries->count == 0 || combine->combiner.tally.rounds == 0 ||
           !is_before(entries->rows->origin, combine->last_origin);
}

bool bregman_combine_needs_whole_file(const bregman_model *model) {
    return model->job != &bregman_combine_job ||
           ((const struct combine *)model->state)->needs_whole_file;
}

/* ---- The calls ---- */

bregman_status bregman_combine_tables(bregman_model *model, bregman_combination *combination,
                                      bregman_error *error) {
    struct combine *combine = model->state;
    struct arena *arena = &model->passing;
    struct playing playing = {model, combination, .traced = 0};
    struct columns *columns = NULL;
    TRY(bregman_find_columns(model, combination, &columns, error));
    TRY(bregman_read_entries(model, combination, columns, &playing.entries, error));
    playing.columns = columns;
    if (!rows_stand_alone(combine, &columns->bound) || !goes_on_in_order(combine, &playing.entries))
        combine->needs_whole_file = true;
    playing.values = new_vector(arena, combine->combiner.names.count + 1);
    playing.row_weights = new_vector(arena, combine->combiner.names.count + 1);
    playing.names = bregman_allocate(arena, combine->combiner.names.count + 1, sizeof(size_t));
    playing.group = bregman_allocate(arena, playing.entries.count, sizeof(void *));
    if (combination->count > 0 && (combination->results || combination->weights))
        start_results(&playing);
    if (combination->trace) {
        playing.trace = start_table(arena, playing.entries.results);
        playing.figures = bregman_add_trace_columns(&playing.trace);
    }
    if (arena->failed)
        return OUT_OF_MEMORY(error);
    TRY(play_all(&playing, error));
    if (combination->results)
        *combination->results = made_table(&playing.results, playing.results.rows);
    if (combination->weights)
        *combination->weights = made_table(&playing.weights, playing.weights.rows);
    if (combination->trace)
        *combination->trace = made_table(&playing.trace, playing.traced);
    return BREGMAN_OK;
}

static bregman_status combine_any(bregman_model *model, bregman_combination *combination,
                                  bregman_error *error) {
    if (combination->count > 0)
        bregman_note_header(model, combination->tables);
    if (bregman_reads_hub(model))
        return bregman_combine_hub(model, combination, error);
    if (bregman_options_text(&model->options, "round"))
        return FAIL(error, BREGMAN_BAD_OPTION, "--round is for a hub's forecasts: leave it out");
    return bregman_combine_tables(model, combination, error);
}

bregman_status bregman_combine(bregman_model *model, bregman_combination *combination,
                               bregman_error *error) {
    bregman_table *outputs[] = {combination->results, combination->weights, combination->trace};
    for (size_t i = 0; i < 3; i++)
        if (outputs[i])
            *outputs[i] = (bregman_table){0};
    combination->culprit = 0;
    TRY(bregman_begin_call(model, &bregman_combine_job, error));
    return combine_any(model, combination, error);
}

bregman_status bregman_combine_feed(bregman_model *model, const bregman_table *table,
                                    bregman_table *results, bregman_table *trace,
                                    bregman_error *error) {
    return combine_any(model, &(bregman_combination){1, table, NULL, results, NULL, trace, 0},
                       error);
}

bregman_status bregman_combine_guess(bregman_model *model, const bregman_table *sample,
                                     bregman_error *error) {
    struct combine *combine = model->state;
    struct columns *columns = NULL;
    bregman_note_header(model, sample);
    if (!bregman_reads_hub(model))
        TRY(bregman_find_columns(model, &(bregman_combination){.count = 1, .tables = sample},
                                 &columns, error));
    combine->combiner.file++;
    return BREGMAN_OK;
}
