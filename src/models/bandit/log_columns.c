/* The columns of a log: a few have roles, and the others are context. */
#include "base/text.h"
#include "models/bandit/json.h"
#include "models/bandit/log.h"

#include <bregman/host.h>

/* ROLE_COUNT for a column that has none. */
static enum role role_of(const struct log_reading *log, const char *folded) {
    for (enum role role = 0; role <= ROLE_COST; role++)
        if (log->names[role] && strcmp(log->names[role], folded) == 0)
            return role;
    if (log->names[ROLE_POLICY] && strcmp(log->names[ROLE_POLICY], folded) == 0)
        return ROLE_POLICY;
    if (bregman_patterns_match(&log->ignored, folded))
        return ROLE_COUNT;
    for (enum role role = ROLE_ARMS; role <= ROLE_ID; role++)
        if (strcmp(log->names[role], folded) == 0)
            return role;
    return bregman_names_time(folded) ? ROLE_TIME : ROLE_COUNT;
}

/* A second outcome was not known when the arm was chosen. The rest are a server's records. */
static bool could_be_context(const struct log_reading *log, const char *folded) {
    return folded[0] && bregman_context_name(folded) == folded &&
           !bregman_patterns_match(&log->ignored, folded);
}

/* A column named context is one like any other if it has been so, or if it is among the first and
 * has plain values. One that is empty so far may yet hold JSON. */
static bool may_hold_json(const struct log_reading *log, const char *folded) {
    return strcmp(folded, "context") == 0 &&
           bregman_names_find(&log->context->names, folded) == BREGMAN_NOWHERE;
}

static bool begins_with_json(const bregman_column *column, size_t rows) {
    const size_t first = bregman_first_value(column, rows);
    return first != BREGMAN_NOWHERE && column->text && bregman_opens_object(column->text[first]);
}

static bool holds_json(const struct log_reading *log, const char *folded,
                       const bregman_column *column, size_t rows) {
    return may_hold_json(log, folded) &&
           (log->context->names.count > 0 || begins_with_json(column, rows) ||
            bregman_first_value(column, rows) == BREGMAN_NOWHERE);
}

bregman_use bregman_log_column_use(const bregman_model *model, const char *folded, size_t index) {
    (void)index;
    const struct log_reading *log = model->state;
    if (!folded)
        return BREGMAN_USE_NOTHING;
    const enum role role = role_of(log, folded);
    if (role == ROLE_COUNT && !could_be_context(log, folded))
        return BREGMAN_USE_NOTHING;
    if (role == ROLE_COUNT) {
        const bregman_use use = bregman_context_use(log->context, folded);
        return use == BREGMAN_USE_NOTHING && may_hold_json(log, folded) ? BREGMAN_USE_ANY : use;
    }
    const bool numbers = (role >= ROLE_PROBABILITY && role <= ROLE_COST) || role == ROLE_LEAST;
    return numbers ? BREGMAN_USE_NUMBERS : BREGMAN_USE_TEXT;
}

static bregman_status check_roles(const struct log_reading *log, const size_t *columns,
                                  bregman_error *error) {
    const bool reward = columns[ROLE_REWARD] != BREGMAN_NOWHERE;
    const bool cost = columns[ROLE_COST] != BREGMAN_NOWHERE;
    if (columns[ROLE_ARM] == BREGMAN_NOWHERE)
        return FAIL(error, BREGMAN_BAD_DATA,
                    "there is no column '%.100s': name that of the chosen arms with --arm",
                    log->names[ROLE_ARM]);
    if (columns[ROLE_PROBABILITY] == BREGMAN_NOWHERE)
        return FAIL(error, BREGMAN_BAD_DATA,
                    "there is no column '%.100s': name the one that holds each chosen arm's chance "
                    "with --probability. Without those chances no fair estimate can be made",
                    log->names[ROLE_PROBABILITY]);
    if (reward && cost)
        return FAIL(error, BREGMAN_BAD_DATA,
                    "there are columns of both rewards and costs: choose with --reward or --cost");
    if (!reward && !cost)
        return FAIL(
            error, BREGMAN_BAD_DATA,
            "there is no column '%.100s': name that of the outcomes with --reward or --cost",
            log->names[log->names[ROLE_REWARD] ? ROLE_REWARD : ROLE_COST]);
    if (log->names[ROLE_POLICY] && columns[ROLE_POLICY] == BREGMAN_NOWHERE)
        return FAIL(error, BREGMAN_BAD_DATA, "there is no column '%.100s' for --policy",
                    log->names[ROLE_POLICY]);
    return BREGMAN_OK;
}

static bregman_status check_numbers(const bregman_table *table, const size_t *columns,
                                    bregman_error *error) {
    static const enum role roles[] = {ROLE_PROBABILITY, ROLE_REWARD, ROLE_COST, ROLE_LEAST};
    for (size_t i = 0; table->rows > 0 && i < sizeof roles / sizeof *roles; i++)
        if (columns[roles[i]] != BREGMAN_NOWHERE && !table->columns[columns[roles[i]]].numbers)
            return at_cell(
                error, 0, columns[roles[i]],
                FAIL(error, BREGMAN_BAD_DATA, "this column must hold numbers, not text"));
    return BREGMAN_OK;
}

bregman_status bregman_lay_out_log(bregman_model *model, const bregman_table *table,
                                   struct log_layout *layout, bregman_error *error) {
    struct log_reading *log = model->state;
    if (!has_header(table))
        return FAIL(error, BREGMAN_BAD_DATA,
                    "a log needs a header that names its columns, such as arm,probability,reward");
    struct names header;
    TRY(bregman_read_header(table, &header, &model->passing, error));
    bool *candidates = bregman_allocate(&model->passing, table->width, sizeof *candidates);
    for (enum role role = 0; role < ROLE_COUNT; role++)
        layout->columns[role] = BREGMAN_NOWHERE;
    for (size_t i = table->width; i-- > 0;) {
        const char *name = table->columns[i].name;
        const char *folded = bregman_fold(&model->passing, name, strlen(name));
        if (!candidates || !folded)
            return OUT_OF_MEMORY(error);
        enum role role = role_of(log, folded);
        candidates[i] = role == ROLE_COUNT && could_be_context(log, folded);
        if (candidates[i] && holds_json(log, folded, &table->columns[i], table->rows)) {
            candidates[i] = false;
            role = ROLE_CONTEXT;
        }
        if (role != ROLE_COUNT)
            layout->columns[role] = i;
    }
    if (log->names[ROLE_POLICY]) /* it may have another role too, as in column:arm */
        layout->columns[ROLE_POLICY] = bregman_names_find(&header, log->names[ROLE_POLICY]);
    TRY(check_roles(log, layout->columns, error));
    TRY(check_numbers(table, layout->columns, error));
    const size_t json = layout->columns[ROLE_CONTEXT];
    const bregman_column *keys = json == BREGMAN_NOWHERE ? NULL : &table->columns[json];
    const bool is_empty = keys && bregman_first_value(keys, table->rows) == BREGMAN_NOWHERE;
    const bool has_keys = keys && begins_with_json(keys, table->rows);
    log->lists_checked |= has_keys; /* they may name keys */
    TRY(bregman_check_column_lists(model, table, error));
    /* The next file may have these columns as keys, or the reverse, so the model is not bound. */
    log->loose.categorical = log->context->categorical;
    return bregman_open_context(has_keys || is_empty ? &log->loose : log->context, table,
                                candidates, &layout->context, &model->lasting, &model->passing,
                                error);
}

void bregman_add_context(const struct log_reading *log, struct branch *summary) {
    bregman_add_names(summary, "context",
                      log->loose.names.count > 0 ? &log->loose.names : &log->context->names);
}
