/* Which column is which. Roles are guessed once, and are then saved as options. */
#include "models/combine/roles.h"

#include "base/error.h"
#include "base/text.h"

static const char UNNAMED[] = "(unnamed)";

const struct role_spec bregman_roles[GUESSED_ROLES] = {
    [ROLE_TARGET] = {"target",
                     {"y", "target", "actual", "observed", "outcome"},
                     BREGMAN_USE_NUMBERS},
    [ROLE_TIME] = {"time",
                   {"date", "time", "timestamp", "ds", "target_end_date"},
                   BREGMAN_USE_TIME},
    [ROLE_ORIGIN] = {"origin", {"cutoff", "origin_date", "reference_date"}, BREGMAN_USE_TIME},
    [ROLE_QUANTILE] = {"quantile", {"quantile", "tau"}, BREGMAN_USE_NUMBERS},
    [ROLE_MODEL] = {"long", {NULL}, BREGMAN_USE_TEXT},
    [ROLE_VALUE] = {"long", {NULL}, BREGMAN_USE_NUMBERS},
    [ROLE_SERIES] = {"series", {"series", "unique_id"}, BREGMAN_USE_TEXT},
};

static const char *const NOT_EXPERTS[] = {"year",    "month", "week",  "day",   "hour",
                                          "horizon", "id",    "index", UNNAMED, NULL};

static bool is_named_in(const struct patterns *patterns, const char *folded) {
    for (size_t i = 0; i < patterns->count; i++)
        if (strcmp(patterns->folded[i], folded) == 0)
            return true;
    return false;
}

/* pandas gives that second name to a row label that has been through a file. */
static const char *usual_name(const char *folded, size_t index) {
    return index == 0 && is_row_label(folded, index) ? UNNAMED : folded;
}

size_t bregman_given_role(const struct combine *combine, const char *folded) {
    for (size_t role = 0; role < ROLE_COUNT; role++)
        if (combine->roles[role] && strcmp(combine->roles[role], folded) == 0)
            return role;
    return bregman_patterns_match(&combine->series, folded) ? ROLE_SERIES : GUESSED_ROLES;
}

/* The role, still open, that a column of this name usually has; or GUESSED_ROLES. */
static size_t usual_role(const bregman_model *model, const char *folded) {
    const struct combine *combine = model->state;
    if (bregman_given_role(combine, folded) != GUESSED_ROLES ||
        bregman_patterns_match(&combine->ignored, folded) || is_named_in(&combine->experts, folded))
        return GUESSED_ROLES;
    size_t role = 0;
    while (role < GUESSED_ROLES &&
           !(is_among(bregman_roles[role].usual, folded) &&
             !bregman_options_text(&model->options, bregman_roles[role].option)))
        role++;
    return role;
}

bool bregman_is_expert(const struct combine *combine, const char *folded) {
    if (bregman_patterns_match(&combine->ignored, folded))
        return false;
    if ((is_among(NOT_EXPERTS, folded) || is_row_label(folded, 1)) && !combine->roles[ROLE_MODEL])
        return is_named_in(&combine->experts, folded);
    return combine->experts.count == 0 || bregman_patterns_match(&combine->experts, folded);
}

bool bregman_must_hold_numbers(const struct combine *combine, const char *folded) {
    const size_t name = bregman_look_up(&combine->combiner.names, folded, strlen(folded));
    return is_named_in(&combine->experts, folded) || seat_of(&combine->combiner, name) > 0;
}

/* Such a column is read even if it has no role, as it may be an outcomes' time or a stray one. */
static bool may_hold_times(const struct combine *combine, const char *folded) {
    static const char *const periods[] = {"year", "month", "week", "day", "hour", "horizon", NULL};
    return is_among(bregman_roles[ROLE_TIME].usual, folded) ||
           (!combine->settled && !bregman_patterns_match(&combine->ignored, folded) &&
            (is_among(periods, folded) || is_row_label(folded, 1) || strstr(folded, "date") ||
             strstr(folded, "time")));
}

bregman_use bregman_combine_column_use(const bregman_model *model, const char *folded,
                                       size_t index) {
    const struct combine *combine = model->state;
    if (!folded)
        return BREGMAN_USE_NOTHING;
    folded = usual_name(folded, index);
    const size_t given = bregman_given_role(combine, folded), usual = usual_role(model, folded);
    if (given != GUESSED_ROLES)
        return bregman_roles[given].use;
    if (usual != GUESSED_ROLES) /* a "target" that holds text is something else */
        return usual == ROLE_TARGET ? BREGMAN_USE_ANY : bregman_roles[usual].use;
    if (folded == UNNAMED && !bregman_options_text(&model->options, "time"))
        return BREGMAN_USE_ANY;
    if (combine->roles[ROLE_MODEL] || !bregman_is_expert(combine, folded))
        return may_hold_times(combine, folded) ? BREGMAN_USE_LABEL : BREGMAN_USE_NOTHING;
    return bregman_must_hold_numbers(combine, folded) ? BREGMAN_USE_NUMBERS : BREGMAN_USE_ANY;
}

/* ---- Guessing ---- */

bregman_status bregman_fold_header(bregman_model *model, const bregman_table *table,
                                   struct header *header, bregman_error *error) {
    struct names names;
    TRY(bregman_check_shape(table, error));
    if (!has_header(table))
        return FAIL(error, BREGMAN_BAD_DATA,
                    table->width > 0
                        ? "the columns need names, such as date,y,first,second: add a header, or "
                          "use --header yes"
                        : "there is no table here: it needs a header, such as date,y,first,second");
    TRY(bregman_read_header(table, &names, &model->passing, error));
    *header =
        (struct header){table, bregman_allocate(&model->passing, table->width, sizeof(char *))};
    if (!header->folded)
        return OUT_OF_MEMORY(error);
    for (size_t i = 0; i < table->width; i++) {
        const char *folded =
            bregman_fold(&model->passing, names.written[i], strlen(names.written[i]));
        if (!folded)
            return OUT_OF_MEMORY(error);
        header->folded[i] = usual_name(folded, i);
    }
    return BREGMAN_OK;
}

static bool holds_dates(const bregman_table *table, size_t index) {
    const bregman_column *column = &table->columns[index];
    return has_text(table, index) &&
           bregman_is_time(column->text[bregman_first_value(column, table->rows)]);
}

static bregman_status note_usual_names(const bregman_model *model, const struct header *header,
                                       bool target_only, const char *found[GUESSED_ROLES],
                                       bregman_error *error) {
    const struct combine *combine = model->state;
    for (size_t i = 0; i < header->table->width; i++) {
        const char *name = header->folded[i];
        size_t role = usual_role(model, name);
        if (name == UNNAMED && holds_dates(header->table, i) &&
            !bregman_options_text(&model->options, "time") &&
            !bregman_patterns_match(&combine->ignored, name))
            role = ROLE_TIME;
        if (role == GUESSED_ROLES ||
            (role == ROLE_TARGET ? has_text(header->table, i) : target_only))
            continue;
        if (found[role] && strcmp(found[role], name) != 0)
            return at_cell(error, BREGMAN_NOWHERE, i,
                           FAIL(error, BREGMAN_BAD_DATA,
                                "both '%.80s' and '%.80s' could be the %s: choose with --%s",
                                found[role], name, bregman_roles[role].option,
                                bregman_roles[role].option));
        found[role] = name;
    }
    return BREGMAN_OK;
}

static bool is_matched(const struct header *headers, size_t count, const char *pattern,
                       bool exactly) {
    for (size_t t = 0; t < count; t++)
        for (size_t i = 0; i < headers[t].table->width; i++)
            if (exactly ? strcmp(pattern, headers[t].folded[i]) == 0
                        : bregman_pattern_matches(pattern, headers[t].folded[i]))
                return true;
    return false;
}

/* A misspelt name must not turn an outcome, or anything else, into an expert. */
static bregman_status check_spelling(const struct combine *combine, const struct header *headers,
                                     size_t count, const char *target, bregman_error *error) {
    const struct patterns *lists[] = {&combine->series, &combine->experts, &combine->ignored};
    const char *options[] = {"series", "experts", "ignore"};
    for (size_t list = 0; list < (combine->roles[ROLE_MODEL] ? 1 : 3); list++)
        for (size_t i = 0; i < lists[list]->count; i++)
            if (!is_matched(headers, count, lists[list]->folded[i], false))
                return FAIL(error, BREGMAN_BAD_DATA,
                            "--%s names '%.80s', but there is no such column", options[list],
                            lists[list]->folded[i]);
    if (!target)
        return FAIL(error, BREGMAN_BAD_DATA,
                    "no column of numbers is named y, target, actual, observed or outcome: name "
                    "the outcome with --target");
    for (size_t role = 0; role < ROLE_COUNT; role++)
        if (combine->roles[role] && !is_matched(headers, count, combine->roles[role], true))
            return FAIL(error, BREGMAN_BAD_DATA, "--%s names '%.80s', but there is no such column",
                        bregman_roles[role].option, combine->roles[role]);
    return BREGMAN_OK;
}

/* The columns that the patterns match, by name, so that a later file's order does not matter. */
static const char *spell_out_series(bregman_model *model, const struct header *header) {
    const struct combine *combine = model->state;
    const char *list = NULL;
    for (size_t i = 0; i < header->table->width; i++)
        if (bregman_given_role(combine, header->folded[i]) == ROLE_SERIES)
            list = bregman_format(&model->passing, "%s%s%s", list ? list : "", list ? "," : "",
                                  header->folded[i]);
    return list;
}

static bregman_status check_stray_times(bregman_model *model, const struct header *header,
                                        const char *time, bregman_error *error) {
    const struct combine *combine = model->state;
    for (size_t i = 0; i < header->table->width; i++)
        if (bregman_given_role(combine, header->folded[i]) == GUESSED_ROLES &&
            usual_role(model, header->folded[i]) == GUESSED_ROLES &&
            !bregman_patterns_match(&combine->ignored, header->folded[i]))
            TRY(bregman_check_stray_times(model, header->table, i, place_of(header, time), error));
    return BREGMAN_OK;
}

bregman_status bregman_guess_roles(bregman_model *model, bregman_combination *combination,
                                   const struct header *headers, size_t count,
                                   bregman_error *error) {
    const struct combine *combine = model->state;
    const char *found[GUESSED_ROLES] = {0};
    memcpy(found, combine->roles, sizeof combine->roles);
    for (combination->culprit = 0; combination->culprit < count; combination->culprit++)
        TRY(note_usual_names(model, &headers[combination->culprit],
                             combination->culprit == combination->count && count > 1, found,
                             error));
    combination->culprit = 0;
    if (!combine->settled || !found[ROLE_TARGET])
        TRY(check_spelling(combine, headers, count, found[ROLE_TARGET], error));
    if (!combine->settled && !found[ROLE_ORIGIN])
        TRY(check_stray_times(model, &headers[0], found[ROLE_TIME], error));
    if (!combine->settled && combine->series.count > 0 &&
        strchr(bregman_options_text(&model->options, "series"), '*'))
        found[ROLE_SERIES] = spell_out_series(model, &headers[0]);
    return bregman_settle_roles(model, found, found[ROLE_SERIES], error);
}
