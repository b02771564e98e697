/* bregman bandit export. One pass over the log finds the context's columns, and a second writes. */
#include "copying.h"

#include "answer.h"
#include "arm_cells.h"
#include "context_columns.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum {
    UNIT,
    ID,
    TIME,
    SLOT,
    SLOTS,
    ARMS,
    ARM,
    PROBABILITY,
    REWARD,
    LEAST,
    PROBABILITIES,
    LATE,
    FEATURES,
    FIXED
};
static const char *const FIXED_NAMES[FIXED] = {
    "unit",          "id",          "time",        "slot",   "slots",
    "arms",          "arm",         "probability", "reward", "least_probability",
    "probabilities", "late_reward", "arm_features"};

struct export {
    struct copying *copying;
    int64_t origin, closed_through;
    struct context_columns context;
    bool has_units, has_slates;

    /* A table of one row. A cell is text, unless that is NULL. */
    size_t width;
    bregman_column *columns;
    const char **texts;
    double *numbers;
};

static bool find_experiment(struct export *export) {
    struct store *store = &export->copying->store;
    const char *name = export->copying->arguments->flags[FLAG_EXPERIMENT];
    sqlite3_stmt *row = store_query(
        store,
        "SELECT (SELECT number FROM experiments WHERE name = ? AND name NOT GLOB '.*'), "
        "(SELECT ifnull(group_concat(name, ', '), 'none yet') "
        "FROM experiments WHERE name NOT GLOB '.*')",
        "s", name);
    if (store_next(store, row) && sqlite3_column_type(row, 0) == SQLITE_NULL)
        return complain(export->copying->failure, EXIT_BAD_INPUT,
                        "%s has no experiment '%s'; it has %s", store->path, name,
                        column_text(store, row, 1));
    export->origin = origin_of(sqlite3_column_int64(row, 0));
    row = store_query(store,
                      "SELECT through FROM events WHERE position > ?1 AND position < ?1 + ?2 "
                      "AND kind = 'close' ORDER BY position DESC",
                      "ii", export->origin, origin_of(1));
    if (store_next(store, row))
        export->closed_through = sqlite3_column_int64(row, 0);
    return true;
}

/* The columns of this query. */
enum { ROW_POSITION, ROW_TIME, ROW_REQUEST, ROW_ANSWER };

static sqlite3_stmt *closed_decisions(const struct export *export) {
    return store_query(&export->copying->store,
                       "SELECT position, time, request, answer FROM events "
                       "WHERE position > ? AND position <= ? AND kind = 'decision' ORDER BY 1",
                       "ii", export->origin, export->closed_through);
}

#define SUMS                                                                                       \
    "SELECT sum(value), sum(CASE kind WHEN 'late' THEN value END) FROM events "                    \
    "WHERE kind IN ('reward', 'late') AND decision = ?"

/* All of a slot's rewards, and the late ones; each NULL without any. A file of version 1 has
 * neither slates nor their column. */
static sqlite3_stmt *sums_of(const struct export *export, int64_t decision, int64_t slot) {
    struct store *store = &export->copying->store;
    sqlite3_stmt *row = export->has_slates
                            ? store_query(store, SUMS " AND slot = ?", "ii", decision, slot)
                            : store_query(store, SUMS, "i", decision);
    store_next(store, row);
    return row;
}

static bool has_column(const struct export *export, size_t column) {
    return column == UNIT ? export->has_units
                          : export->has_slates || (column != SLOT && column != SLOTS);
}

static void find_columns(struct export *export) {
    struct store *store = &export->copying->store;
    for (sqlite3_stmt *row = closed_decisions(export); store_next(store, row);) {
        json_t *body = column_json(store, row, ROW_REQUEST);
        if (!count_context(&export->context, json_object_get(body, "context")))
            store_fail(store, "out of memory");
        export->has_units |= json_is_string(json_object_get(body, "unit"));
        export->has_slates |= json_is_number(json_object_get(body, "slots"));
        json_decref(body);
    }
    /* A reader takes any log with both `slot` and `slots` for one of slates. */
    for (size_t i = 0; i < FIXED; i++)
        if (has_column(export, i) || i == SLOTS)
            withhold_column(&export->context, FIXED_NAMES[i]);
    if (!choose_columns(&export->context))
        store_fail(store, "out of memory");
}

static bool write_cells(struct export *export, size_t rows) {
    size_t width = 0;
    for (size_t i = 0; i < export->width; i++) {
        const bool is_text = export->texts[i] != NULL;
        if (has_column(export, i))
            export->columns[width++] = (bregman_column){
                i < FIXED ? FIXED_NAMES[i] : export->context.names[i - FIXED],
                is_text ? NULL : &export->numbers[i], is_text ? &export->texts[i] : NULL};
    }
    const bool written =
        write_table(&export->copying->outputs, FLAG_OUTPUT,
                    &(bregman_table){rows, width, export->columns}, export->copying->failure);
    for (size_t i = 0; i < export->width; i++) {
        export->texts[i] = NULL;
        export->numbers[i] = NAN;
    }
    return written;
}

static const char *format_time(double seconds, char *text, size_t size) {
    const time_t whole = (time_t)seconds;
    struct tm parts = {0};
    gmtime_r(&whole, &parts);
    const size_t used = strftime(text, size, "%Y-%m-%dT%H:%M:%S", &parts);
    snprintf(text + used, size - used, ".%03dZ", (int)((seconds - (double)whole) * 1000));
    return text;
}

/* Filling the cells spoils the request, so each slot reads it afresh. */
static bool write_slot(struct export *export, sqlite3_stmt *row, json_t *answer, size_t slot,
                       double default_reward) {
    struct store *store = &export->copying->store;
    json_t *body = column_json(store, row, ROW_REQUEST), *drawn = slot_in(answer, slot);
    struct arm_cells cells;
    if (!make_arm_cells(&cells, body, drawn))
        store_fail(store, "out of memory");
    char time[48];
    export->texts[ID] = json_string_value(json_object_get(answer, "id"));
    export->texts[TIME] = format_time(sqlite3_column_double(row, ROW_TIME), time, sizeof time);
    export->texts[UNIT] = json_string_value(json_object_get(body, "unit"));
    export->numbers[SLOT] = (double)slot;
    export->numbers[SLOTS] =
        (double)at_least_one(json_array_size(json_object_get(answer, "slate")));
    export->texts[ARMS] = cells.arms;
    export->texts[ARM] = cells.chosen;
    export->numbers[PROBABILITY] = json_number_value(json_object_get(drawn, "probability"));
    sqlite3_stmt *sums = sums_of(export, sqlite3_column_int64(row, ROW_POSITION), (int64_t)slot);
    const double earned = column_number(sums, 0);
    export->numbers[REWARD] = isnan(earned) ? default_reward : earned;
    export->numbers[LATE] = column_number(sums, 1);
    export->numbers[LEAST] = cells.least;
    export->texts[PROBABILITIES] = cells.probabilities;
    export->texts[FEATURES] = cells.features;
    char *rest = NULL;
    if (!store->failed && !fill_context(&export->context, json_object_get(body, "context"),
                                        export->texts + FIXED, export->numbers + FIXED, &rest))
        store_fail(store, "out of memory");
    const bool written = store->failed || write_cells(export, 1);
    free(rest);
    free_arm_cells(&cells);
    json_decref(body);
    return written;
}

static bool write_decision(struct export *export, sqlite3_stmt *row, double default_reward) {
    json_t *answer = column_json(&export->copying->store, row, ROW_ANSWER);
    bool written = true;
    for (size_t slot = 0; written && slot_in(answer, slot); slot++)
        written = write_slot(export, row, answer, slot, default_reward);
    json_decref(answer);
    return written;
}

/* Walks the closings beside the decisions, as each has the default reward of its day. */
static bool write_decisions(struct export *export) {
    struct store *store = &export->copying->store;
    sqlite3_stmt *closing =
        store_query(store,
                    "SELECT through, value FROM events WHERE position > ? AND kind = 'close' "
                    "ORDER BY position",
                    "i", export->origin);
    int64_t through = 0;
    bool written = store->failed || write_cells(export, 0);
    for (sqlite3_stmt *row = closed_decisions(export); written && store_next(store, row);) {
        while (through < sqlite3_column_int64(row, ROW_POSITION) && store_next(store, closing))
            through = sqlite3_column_int64(closing, 0);
        written = write_decision(export, row, sqlite3_column_double(closing, 1));
        export->copying->decisions++;
    }
    return written;
}

static bool copy_log(struct copying *copying) {
    struct export export = {.copying = copying};
    if (!find_experiment(&export))
        return false;
    find_columns(&export);
    export.width = FIXED + export.context.width;
    export.columns = calloc(export.width, sizeof *export.columns);
    export.texts = calloc(export.width, sizeof *export.texts);
    export.numbers = calloc(export.width, sizeof *export.numbers);
    const bool written = export.columns && export.texts && export.numbers
                             ? write_decisions(&export)
                             : out_of_memory(copying->failure);
    free(export.columns);
    free(export.texts);
    free(export.numbers);
    free_context_columns(&export.context);
    return written;
}

static bool export_log(const struct arguments *arguments, problem *failure) {
    return run_copying(arguments, copy_log, failure);
}

const struct command bandit_export_command = {
    .name = "bandit export",
    .operands = "--db FILE --experiment NAME -o LOG",
    .purpose = "write a server's decisions as a log, even while it runs",
    .about = "Writes each decision whose window has closed as a row of CSV, with its reward, every "
             "arm's probability and its context. bandit evaluate and bandit learn read the file.",
    .example = "bregman bandit export --db decisions.db --experiment headline -o log.csv",
    .flags = ONLY(FLAG_DB) | ONLY(FLAG_EXPERIMENT) | ONLY(FLAG_OUTPUT) | ONLY(FLAG_JSON) |
             ONLY(FLAG_QUIET) | ONLY(FLAG_HELP),
    .needed = ONLY(FLAG_DB) | ONLY(FLAG_EXPERIMENT) | ONLY(FLAG_OUTPUT),
    .output_help = "where to write the log; - is standard output",
    .act = export_log,
};
