/* Puts the rows in the order of play, and refuses what only that order shows. */
#include "base/error.h"
#include "base/fingerprint.h"
#include "base/text.h"
#include "models/combine/combine.h"
#include "table/timeline.h"

#include <stdlib.h>

static int compare_counts(size_t a, size_t b) {
    return (a > b) - (a < b);
}

static int by_input(const struct entry_row *a, const struct entry_row *b) {
    return a->table != b->table ? compare_counts(a->table, b->table)
                                : compare_counts(a->row, b->row);
}

static int compare_times(const struct entry_row *a, const struct entry_row *b) {
    const int order = is_before(b->origin, a->origin) - is_before(a->origin, b->origin);
    return order != 0 ? order : is_before(b->time, a->time) - is_before(a->time, b->time);
}

static int compare_keys(const struct entry_row *a, const struct entry_row *b) {
    int order = compare_times(a, b);
    order = order != 0 ? order : compare_counts(a->series, b->series);
    return order != 0 ? order : (a->quantile > b->quantile) - (a->quantile < b->quantile);
}

static int by_time(const void *a, const void *b) {
    const int order = compare_times(a, b);
    return order != 0 ? order : by_input(a, b);
}

static int by_key(const void *a, const void *b) {
    const int order = compare_keys(a, b);
    return order != 0 ? order : by_input(a, b);
}

size_t bregman_end_of_row(const struct combine *combine, const struct entries *entries,
                          size_t first) {
    size_t end = first + 1;
    while (has_role(combine, ROLE_MODEL) && end < entries->count &&
           compare_keys(&entries->rows[first], &entries->rows[end]) == 0)
        end++;
    return end;
}

static bregman_status refuse(bregman_combination *combination, const struct columns *columns,
                             const struct entry_row *entry, enum role role, const char *message,
                             bregman_error *error) {
    combination->culprit = entry->table;
    return at_cell(error, entry->row, columns[entry->table].bound.of[role]->index,
                   FAIL(error, BREGMAN_BAD_DATA, "%s", message));
}

/* Each key's first row stands for them all: it takes their outcome, and has a row in the results.
 */
static bregman_status join_long_rows(bregman_model *model, bregman_combination *combination,
                                     const struct columns *columns, struct entries *entries,
                                     bregman_error *error) {
    const struct combine *combine = model->state;
    size_t *last_key =
        bregman_allocate(&model->passing, combine->combiner.names.count, sizeof(size_t));
    size_t *results = bregman_allocate(&model->passing, entries->count, sizeof(size_t));
    if (!last_key || !results)
        return OUT_OF_MEMORY(error);
    for (size_t first = 0, end = 0; first < entries->count; first = end) {
        struct entry_row *head = &entries->rows[first];
        end = bregman_end_of_row(combine, entries, first);
        results[head->result] = 1;
        for (const struct entry_row *entry = head; entry < entries->rows + end; entry++) {
            if (entry->name != BREGMAN_NOWHERE && last_key[entry->name] == end)
                return refuse(
                    combination, columns, entry, ROLE_MODEL,
                    "this model has another row with the same time, origin, series and quantile: "
                    "name the columns that tell them apart with --series",
                    error);
            if (entry->name != BREGMAN_NOWHERE)
                last_key[entry->name] = end;
            if (entry->outcome < head->outcome || entry->outcome > head->outcome)
                return refuse(combination, columns, entry, ROLE_TARGET,
                              "another model's row has another outcome for this time and series",
                              error);
            head->outcome = isnan(entry->outcome) ? head->outcome : entry->outcome;
        }
    }
    entries->results = 0;
    for (size_t i = 0; i < entries->count; i++)
        results[i] = results[i] ? entries->results++ : BREGMAN_NOWHERE;
    for (size_t i = 0; i < entries->count; i++)
        entries->rows[i].result = results[entries->rows[i].result];
    return BREGMAN_OK;
}

static bregman_status check_rounds(const struct combine *combine, bregman_combination *combination,
                                   const struct columns *columns, const struct entries *entries,
                                   bregman_error *error) {
    const struct moment *before = &combine->combiner.now;
    for (size_t i = 0; i < entries->count; i++) {
        const struct entry_row *entry = &entries->rows[i];
        if (i > 0 && compare_times(entry - 1, entry) == 0)
            continue;
        const struct moment *time = moment_of(columns, entry, ROLE_TIME);
        combination->culprit = entry->table;
        if (i > 0 || combine->combiner.times > 0)
            TRY(at_cell(error, entry->row, columns[entry->table].bound.of[ROLE_TIME]->index,
                        bregman_check_rounds(combine, before, time, error)));
        before = time;
    }
    return BREGMAN_OK;
}

/* Numbers the runs of rows that should each be in order. False if memory has run out. */
static bool list_series(const struct entries *entries, struct timed_row *rows,
                        struct arena *arena) {
    struct dictionary keys = {0};
    double last[4] = {-1};
    for (size_t i = 0; i < entries->count && !arena->failed; i++) {
        const struct entry_row *entry = &entries->rows[i];
        const double key[] = {(double)entry->table, (double)entry->series, (double)entry->name,
                              entry->quantile + 0.0};
        const bool goes_on =
            key[0] == last[0] && key[1] == last[1] && key[2] == last[2] && key[3] == last[3];
        rows[i] = (struct timed_row){
            0, goes_on ? rows[i - 1].series : bregman_enter(&keys, key, sizeof key, arena), i};
        copy_vector(4, last, key);
    }
    return !arena->failed;
}

static bregman_status check_role(bregman_model *model, bregman_combination *combination,
                                 const struct columns *columns, const struct entries *entries,
                                 enum role role, struct timed_row *rows, bregman_error *error) {
    for (size_t i = 0; i < entries->count; i++)
        rows[i].second = role == ROLE_TIME ? entries->rows[i].time[0] : entries->rows[i].origin[0];
    size_t culprit = 0;
    const struct binding *first = &columns[entries->rows->table].bound;
    const bregman_status status =
        bregman_check_order(&model->schema, first->of[role], first->rows, rows, entries->count,
                            &culprit, &model->passing, error);
    const struct entry_row *entry = &entries->rows[culprit];
    combination->culprit = entry->table;
    return at_cell(error, entry->row, columns[entry->table].bound.of[role]->index, status);
}

static bool is_sorted(const struct entries *entries) {
    for (size_t i = 1; i < entries->count; i++)
        if (compare_times(&entries->rows[i - 1], &entries->rows[i]) > 0)
            return false;
    return true;
}

/* Forecasts may be listed by origin or by time, so either may bear out a doubtful reading. */
static bregman_status check_order(bregman_model *model, bregman_combination *combination,
                                  const struct columns *columns, const struct entries *entries,
                                  bregman_error *error) {
    const struct combine *combine = model->state;
    if (model->schema.order != ORDER_UNSTATED ||
        (!has_origins(combine) && !model->schema.has_short_years && is_sorted(entries)))
        return BREGMAN_OK;
    struct timed_row *rows = bregman_allocate(&model->passing, entries->count, sizeof *rows);
    if (!rows || !list_series(entries, rows, &model->passing))
        return OUT_OF_MEMORY(error);
    const bregman_status status =
        check_role(model, combination, columns, entries, ROLE_TIME, rows, error);
    const bool is_sure = combine->time_kind == TIMES_ARE_DATES && !model->schema.has_short_years;
    if (!has_origins(combine) || status != (is_sure ? BREGMAN_OK : BREGMAN_BAD_DATA))
        return status;
    return check_role(model, combination, columns, entries, ROLE_ORIGIN, rows, error);
}

static uint64_t hash_cell(const struct bound_column *column, size_t row) {
    uint64_t hash = column && column->numbers ? fingerprint_of(1, &column->numbers[row]) : 0;
    for (const char *at = column && column->text ? column->text[row] : NULL; at && *at; at++)
        hash = (hash ^ (unsigned char)*at) * 0x100000001B3U + 1;
    return hash;
}

/* Series that stand one after another would each know the future of the last. */
bregman_status bregman_count_times(bregman_model *model, struct binding *bound,
                                   bregman_error *error) {
    struct combine *combine = model->state;
    if (model->schema.order != ORDER_OF_FILE || !bound->of[ROLE_TIME])
        return BREGMAN_OK;
    struct bound_column *time = &bound->columns[bound->of[ROLE_TIME]->index];
    const struct bound_column *clock = bound->of[ROLE_CLOCK];
    const bool shares_times = has_role(combine, ROLE_SERIES) || has_role(combine, ROLE_QUANTILE) ||
                              has_role(combine, ROLE_MODEL);
    struct moment *times = bregman_allocate(&model->passing, bound->rows, sizeof *times);
    struct counted_time last = combine->counted;
    struct dictionary seen = {0};
    for (size_t row = 0; times && row < bound->rows; row++) {
        struct moment *moment = &times[row];
        const bool is_date =
            time->text && time->text[row] && bregman_read_time(time->text[row], moment);
        if (is_date && clock && clock->text && clock->text[row])
            bregman_read_clock(clock->text[row], moment);
        const uint64_t key[] = {
            is_date ? fingerprint_of(1, &moment->day) : hash_cell(time, row),
            is_date ? fingerprint_of(2, (double[]){moment->second, moment->fraction})
                    : hash_cell(clock, row)};
        const bool is_new = key[0] != last.date || key[1] != last.clock;
        const size_t known = seen.count;
        if (is_new && shares_times &&
            bregman_enter(&seen, key, sizeof key, &model->passing) < known)
            return at_cell(error, row, time->index,
                           FAIL(error, BREGMAN_BAD_DATA,
                                "this time came before, but --order file needs the rows of each "
                                "time together: sort them, or use --date-format or --order time"));
        last = (struct counted_time){last.time + is_new, last.day + (key[0] != last.date), key[0],
                                     key[1]};
        *moment = (struct moment){.second = last.time, .day = last.day, .clock = moment->clock};
    }
    if (model->passing.failed)
        return OUT_OF_MEMORY(error);
    combine->counted = last;
    time->times = times;
    return BREGMAN_OK;
}

static bregman_status check_far_origins(const struct combine *combine,
                                        bregman_combination *combination,
                                        const struct columns *columns,
                                        const struct entries *entries, bregman_error *error) {
    struct date_watch watch = bregman_start_watch(&combine->combiner.clock);
    for (size_t i = 0; i < entries->count; i++)
        bregman_watch_date(&watch, entries->rows[i].origin[0], i);
    const struct entry_row *entry = &entries->rows[watch.first];
    const enum role role = has_origins(combine) ? ROLE_ORIGIN : ROLE_TIME;
    combination->culprit = entry->table;
    return at_cell(error, entry->row, columns[entry->table].bound.of[role]->index,
                   bregman_check_far_dates(&watch, error));
}

/* An outcome goes to every row of its time and series, so a label that both tables have must not
 * tell such rows apart. */
static bregman_status check_join(const struct binding *outcomes, const struct binding *forecasts,
                                 const struct entries *entries, bregman_error *error) {
    for (size_t i = 0; i < outcomes->width; i++) {
        const struct bound_column *column =
            bregman_column_named(forecasts, outcomes->columns[i].folded);
        if (!outcomes->columns[i].text || !column || !column->text || column->role == ROLE_TIME ||
            column->role == ROLE_CLOCK)
            continue;
        for (size_t e = 1; e < entries->count; e++) {
            const struct entry_row *a = &entries->rows[e - 1], *b = a + 1;
            if (a->table == 0 && b->table == 0 && compare_keys(a, b) == 0 && column->text[a->row] &&
                column->text[b->row] && strcmp(column->text[a->row], column->text[b->row]) != 0)
                return at_cell(
                    error, BREGMAN_NOWHERE, i,
                    FAIL(error, BREGMAN_BAD_DATA,
                         "this column tells the forecasts of one time apart, but outcomes are "
                         "joined on time and series: add it to --series, or use --ignore"));
        }
    }
    return BREGMAN_OK;
}

bregman_status bregman_order_entries(bregman_model *model, bregman_combination *combination,
                                     const struct columns *columns, struct entries *entries,
                                     bregman_error *error) {
    const struct combine *combine = model->state;
    const bool is_long = has_role(combine, ROLE_MODEL);
    if (!has_role(combine, ROLE_TIME) || entries->count == 0)
        return BREGMAN_OK;
    TRY(check_order(model, combination, columns, entries, error));
    qsort(entries->rows, entries->count, sizeof *entries->rows, is_long ? by_key : by_time);
    if (is_long)
        TRY(join_long_rows(model, combination, columns, entries, error));
    TRY(bregman_check_overlaps(model, combination, columns, entries, error));
    TRY(check_rounds(combine, combination, columns, entries, error));
    if (combine->time_kind == TIMES_ARE_DATES)
        TRY(check_far_origins(combine, combination, columns, entries, error));
    combination->culprit = combination->count;
    return combination->outcomes && !is_long
               ? check_join(&columns[combination->count].bound, &columns->bound, entries, error)
               : BREGMAN_OK;
}
