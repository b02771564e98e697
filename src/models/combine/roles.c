/* Which column is which. Roles are guessed once, and are then saved as options. */
#include "base/error.h"
#include "base/text.h"
#include "models/combine/combine.h"
#include "table/tables.h"
#include "table/timeline.h"

#define PERIODS "year", "month", "week", "day", "hour", "horizon"

/* A "target" that holds text is something else, so a guessed one may hold either. */
static bregman_use type_of_target(const void *state, const char *folded) {
    (void)folded;
    return has_role(state, ROLE_TARGET) ? BREGMAN_USE_NUMBERS : BREGMAN_USE_ANY;
}

static bregman_use type_of_expert(const void *state, const char *folded) {
    const struct combine *combine = state;
    const size_t name = bregman_look_up(&combine->combiner.names, folded, strlen(folded));
    return bregman_patterns_name(&combine->experts, folded) || seat_of(&combine->combiner, name) > 0
               ? BREGMAN_USE_NUMBERS
           : !combine->settled && bregman_may_tell_origins(folded) && name == BREGMAN_NOWHERE
               ? BREGMAN_USE_LABEL
               : BREGMAN_USE_ANY;
}

/* A column without a role is still read at first, as it may be a time or an origin; and later, if
 * it may be the outcomes' time or a horizon. */
static bregman_use type_of_label(const void *state, const char *folded) {
    const struct combine *combine = state;
    if (is_row_label(folded, 0) && !combine->schema->is_set[ROLE_TIME])
        return BREGMAN_USE_ANY;
    const bool watched =
        (!combine->settled || (combine->assumes_one_step && bregman_may_tell_origins(folded))) &&
        !bregman_patterns_match(&combine->schema->ignored, folded);
    return watched || bregman_is_among(bregman_time_names, folded) ? BREGMAN_USE_LABEL
                                                                   : BREGMAN_USE_NOTHING;
}

const struct column_role bregman_combine_roles[MOST_ROLES] = {
    [ROLE_TARGET] = {{"target", "COL", NULL,
                      "the outcome (default: y, target, actual, observed or outcome)"},
                     .usual = NAMES("y", "target", "actual", "observed", "outcome"),
                     .type_of = type_of_target,
                     .optional = true},
    [ROLE_TIME] = {{"time", "COL", NULL,
                    "what time the forecast is for, or none (default: date, time or the like, or "
                    "the only column of dates)"},
                   BREGMAN_USE_TIME,
                   bregman_time_names,
                   .takes_dates = true},
    [ROLE_CLOCK] = {{"time-of-day", "COL", NULL,
                     "what goes with a --time that is only a date, or none"},
                    BREGMAN_USE_TEXT,
                    .optional = true,
                    .takes_clock = true},
    [ROLE_ORIGIN] =
        {{"origin", "COL", NULL,
          "when it was made, or none (default: cutoff, origin_date, forecast_date or the like)"},
         BREGMAN_USE_TIME,
         NAMES("cutoff", "origin_date", "reference_date")},
    [ROLE_HORIZON] = {{"horizon", "COL", NULL,
                       "how many steps before its time it was made, or none (default, without an "
                       "origin: horizon or the like)"},
                      BREGMAN_USE_LABEL},
    [ROLE_SERIES] = {{"series", "A,B", NULL,
                      "what tells series apart, or none (default: series or unique_id)"},
                     BREGMAN_USE_TEXT,
                     NAMES("series", "unique_id", "unique id"),
                     .is_list = true},
    [ROLE_QUANTILE] = {{"quantile", "COL", NULL,
                        "each row's quantile level, or none (default: quantile or tau)"},
                       BREGMAN_USE_NUMBERS,
                       NAMES("quantile", "tau")},
    [ROLE_MODEL] = {.option.name = "long", .type = BREGMAN_USE_TEXT, .noun = "model", .part = 1},
    [ROLE_VALUE] = {.option.name = "long",
                    .type = BREGMAN_USE_NUMBERS,
                    .noun = "forecast",
                    .part = 2},
    [ROLE_EXPERTS] = {.option.name = "experts",
                      .type_of = type_of_expert,
                      .noun = "expert",
                      .is_list = true,
                      .optional = true,
                      .takes_the_rest = true},
    [ROLE_LABELS] = {.usual = NAMES(PERIODS, "index", "id"),
                     .reason = FOR_LABELLING_ROWS,
                     .labels_rows = true,
                     .type_of = type_of_label,
                     .takes_row_labels = true},
};

bregman_status bregman_amend_schema(bregman_model *model, bregman_error *error) {
    struct combine *combine = model->state;
    struct schema *schema = &model->schema;
    combine->schema = schema;
    combine->experts = schema->named[ROLE_EXPERTS];
    schema->type_without_header = BREGMAN_USE_NOTHING;
    schema->met = &combine->combiner.names;
    schema->type_without_role = type_of_label;
    if (schema->named[ROLE_SERIES].count > MOST_SERIES_COLUMNS)
        return FAIL(error, BREGMAN_BAD_OPTION, "--series takes at most %d columns",
                    MOST_SERIES_COLUMNS);
    if (!has_role(combine, ROLE_MODEL))
        return BREGMAN_OK;
    schema->named[ROLE_EXPERTS].count = 0; /* the experts are rows, so no column is one */
    schema->is_set[ROLE_EXPERTS] = true;
    return BREGMAN_OK;
}

/* ---- Guessing ---- */

/* Adds to `names` those of the open roles. Of a table of outcomes, only the target counts. */
static bregman_status note_names(const struct schema *schema, struct binding *bound, bool outcomes,
                                 const char *names[MOST_ROLES], bregman_error *error) {
    for (struct bound_column *column = bound->columns; column < bound->columns + bound->width;
         column++) {
        if (column->role == ROLE_TARGET && holds_text(column))
            leave_out(column, FOR_HOLDING_TEXT);
    }
    bregman_tell_origin_from_time(bound);
    for (size_t role = 0; role < (outcomes ? ROLE_TARGET + 1 : MOST_ROLES); role++)
        if (schema->roles[role].option.help && !schema->is_set[role])
            TRY(bregman_name_of_role(schema, bound, role, &names[role], error));
    return BREGMAN_OK;
}

/* A misspelt name must not turn an outcome, or anything else, into an expert. */
static bregman_status check_spelling(const struct combine *combine, const struct binding *bindings,
                                     size_t count, bregman_error *error) {
    const struct schema *schema = combine->schema;
    for (size_t role = 0; role < MOST_ROLES; role++)
        TRY(bregman_check_role(schema, role, bindings, count, error));
    return has_role(combine, ROLE_MODEL)
               ? BREGMAN_OK
               : bregman_check_spelling("ignore", &schema->ignored, bindings, count, error);
}

/* The columns that the patterns match, by name, so that a later file's order does not matter. */
static const char *list_series(const struct binding *bound, struct arena *arena) {
    const char *list = NULL;
    for (size_t i = 0; i < bound->width; i++)
        if (bound->columns[i].role == ROLE_SERIES)
            list = bregman_format(arena, "%s%s%s", list ? list : "", list ? "," : "",
                                  bregman_name_in_options(bound->columns[i].folded, i));
    return list;
}

/* Beside forecasts these names could be an expert's, so they count only in a table of outcomes. */
static const char *name_of_outcome(const struct binding *outcomes) {
    for (const char *const *name = NAMES("observation", "oracle_value", "value"); *name; name++)
        if (bregman_column_named(outcomes, *name))
            return *name;
    return NULL;
}

bregman_status bregman_guess_roles(bregman_model *model, bregman_combination *combination,
                                   struct binding *bindings, size_t count, bregman_error *error) {
    const struct combine *combine = model->state;
    const struct schema *schema = &model->schema;
    const char *names[MOST_ROLES] = {0};
    size_t *t = &combination->culprit;
    for (*t = 0; *t < count; ++*t)
        TRY(note_names(schema, &bindings[*t], *t == combination->count && count > 1, names, error));
    *t = 0;
    if (!combine->settled)
        TRY(check_spelling(combine, bindings, count, error));
    if (!names[ROLE_TARGET] && !has_role(combine, ROLE_TARGET) && combination->outcomes)
        names[ROLE_TARGET] = name_of_outcome(&bindings[count - 1]);
    if (!names[ROLE_TARGET] && !has_role(combine, ROLE_TARGET))
        return FAIL(error, BREGMAN_BAD_DATA,
                    "no column of numbers is named y, target, actual, observed or outcome: name "
                    "the outcome with --target");
    const char *time =
        has_role(combine, ROLE_TIME) ? schema->named[ROLE_TIME].folded[0] : names[ROLE_TIME];
    if (!combine->settled && !time && !schema->is_set[ROLE_TIME])
        TRY(bregman_check_direction(schema, bindings, error));
    if (!combine->settled)
        TRY(bregman_find_origins(model, bindings,
                                 time ? bregman_column_named(bindings, time) : NULL, names, error));
    if (!combine->settled && has_role(combine, ROLE_SERIES) &&
        strchr(bregman_options_text(&model->options, "series"), '*'))
        names[ROLE_SERIES] = list_series(bindings, &model->passing);
    return model->passing.failed ? OUT_OF_MEMORY(error) : bregman_settle_roles(model, names, error);
}
