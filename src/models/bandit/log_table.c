/* A log that is a table: the roles of its columns, and its rows as events. */
#include "models/bandit/log.h"
#include "table/census.h"

#include <bregman/host.h>

/* A column named context is one like any other if it has been so, or if it is among the first and
 * has plain values. One that is empty so far may yet hold JSON. */
static bool may_hold_json(const struct log_reading *log, const char *folded) {
    return strcmp(folded, "context") == 0 &&
           bregman_names_find(&log->context->names, folded) == BREGMAN_NOWHERE;
}

static bregman_use type_of_rest(const void *state, const char *folded) {
    const struct log_reading *log = state;
    const bregman_use use = bregman_context_use(log->context, folded);
    return use == BREGMAN_USE_NOTHING && may_hold_json(log, folded) ? BREGMAN_USE_ANY : use;
}

/* A server renames context that is called time or date. Under the time's other names it does not.
 */
static bool may_be_context(const char *folded) {
    return bregman_context_name(folded) == folded;
}

static bregman_use type_of_time(const void *state, const char *folded) {
    const struct log_reading *log = state;
    return !may_be_context(folded) ? BREGMAN_USE_TEXT
           : bregman_names_find(&log->context->names, folded) != BREGMAN_NOWHERE
               ? type_of_rest(log, folded)
               : BREGMAN_USE_ANY;
}

/* In a log of plain decisions it is context. */
static bregman_use type_of_slot(const void *state, const char *folded) {
    const bregman_use use = type_of_rest(state, folded);
    return use == BREGMAN_USE_NOTHING ? BREGMAN_USE_ANY : use;
}

/* Row labels may be the times, as a frame's index is; and `unit` may prove to be context. */
static bregman_use type_of_record(const void *state, const char *folded) {
    const bregman_use use = !folded[0]                    ? BREGMAN_USE_ANY
                            : strcmp(folded, "unit") == 0 ? type_of_rest(state, folded)
                                                          : BREGMAN_USE_NOTHING;
    return use == BREGMAN_USE_ANY ? BREGMAN_USE_LABEL : use;
}

const struct column_role bregman_log_roles[MOST_ROLES] = {
    [ROLE_ARM] = {{"arm"}, BREGMAN_USE_TEXT, .optional = true},
    [ROLE_PROBABILITY] = {{"probability"}, BREGMAN_USE_NUMBERS, .optional = true},
    [ROLE_REWARD] = {{"reward"}, BREGMAN_USE_NUMBERS, .optional = true},
    [ROLE_COST] = {{"cost"}, BREGMAN_USE_NUMBERS, .optional = true},
    [ROLE_ARMS] = {.type = BREGMAN_USE_TEXT, .usual = NAMES("arms"), .noun = "arms"},
    [ROLE_LEAST] = {.type = BREGMAN_USE_NUMBERS,
                    .usual = NAMES("least_probability"),
                    .noun = "least probability"},
    [ROLE_FEATURES] = {.type = BREGMAN_USE_TEXT,
                       .usual = NAMES("arm_features"),
                       .noun = "arm features"},
    [ROLE_ID] = {.type = BREGMAN_USE_TEXT, .usual = NAMES("id"), .noun = "id"},
    [ROLE_TIME] = {.type_of = type_of_time, .usual = bregman_time_names, .noun = "time"},
    [ROLE_POLICY] = {.type = BREGMAN_USE_TEXT, .noun = "policy", .optional = true},
    [ROLE_SLOT] = {.type_of = type_of_slot, .noun = "slot", .optional = true},
    [ROLE_SLOTS] = {.type_of = type_of_slot, .noun = "slots", .optional = true},
    [ROLE_CONTEXT] = {.noun = "context"},
    /* A second outcome was not known when the arm was chosen. The rest are a server's records. */
    [ROLE_RECORD] = {.type_of = type_of_record,
                     .usual = NAMES("", "arm", "probability", "reward", "cost", "late_reward",
                                    "probabilities"),
                     .leading = NAMES("unit"),
                     .reason = "the log's own records"},
    [ROLE_REST] = {.type_of = type_of_rest, .takes_the_rest = true},
};

const char *const *bregman_json_columns(void) {
    static const char *const names[] = {"arm_features", "context", NULL};
    return names;
}

static void name_column(struct schema *schema, enum role role, const char *name,
                        struct arena *arena) {
    const char **folded = bregman_allocate(arena, 1, sizeof *folded);
    if (folded && (*folded = bregman_fold(arena, name, strlen(name))))
        schema->named[role] = (struct patterns){1, folded};
}

/* The columns that a log needs count as named, so that --ignore '*' leaves them in. */
bregman_status bregman_open_log_schema(bregman_model *model, const char *policy,
                                       bregman_error *error) {
    struct schema *schema = &model->schema;
    schema->type_without_header = BREGMAN_USE_NOTHING;
    schema->has_features = true;
    TRY(bregman_open_schema(schema, bregman_log_roles, MOST_ROLES, &model->options, model->state,
                            error));
    const bool reward = schema->is_set[ROLE_REWARD], cost = schema->is_set[ROLE_COST];
    if (reward && cost)
        return FAIL(error, BREGMAN_BAD_OPTION, "give --reward or --cost, not both");
    for (enum role role = 0; role < (reward || cost ? ROLE_REWARD : ROLE_ARMS); role++)
        if (!schema->is_set[role])
            name_column(schema, role, schema->roles[role].option.name, &model->lasting);
    name_column(schema, ROLE_SLOT, "slot", &model->lasting);
    name_column(schema, ROLE_SLOTS, "slots", &model->lasting);
    if (policy)
        name_column(schema, ROLE_POLICY, policy, &model->lasting);
    return model->lasting.failed ? OUT_OF_MEMORY(error) : BREGMAN_OK;
}

/* Only the policy may share a column, as in column:arm. */
static bool has(const struct binding *binding, enum role role) {
    return binding->of[role] && (binding->of[role]->role == role || role == ROLE_POLICY);
}

static bregman_status require(const struct schema *schema, const struct binding *binding,
                              enum role role, const char *remedy, bregman_error *error) {
    return schema->named[role].count == 0 || has(binding, role)
               ? BREGMAN_OK
               : FAIL(error, BREGMAN_BAD_DATA, "there is no column '%.100s'%s",
                      schema->named[role].folded[0], remedy);
}

static bregman_status check_roles(const struct schema *schema, const struct binding *binding,
                                  bregman_error *error) {
    TRY(require(schema, binding, ROLE_ARM, ": name that of the chosen arms with --arm", error));
    TRY(require(schema, binding, ROLE_PROBABILITY,
                ": name the one that holds each chosen arm's chance with --probability. Without "
                "those chances no fair estimate can be made",
                error));
    if (has(binding, ROLE_REWARD) && has(binding, ROLE_COST))
        return FAIL(error, BREGMAN_BAD_DATA,
                    "there are columns of both rewards and costs: choose with --reward or --cost");
    const bool costs = has(binding, ROLE_COST) || schema->is_set[ROLE_COST];
    TRY(require(schema, binding, costs ? ROLE_COST : ROLE_REWARD,
                ": name that of the outcomes with --reward or --cost", error));
    return require(schema, binding, ROLE_POLICY, " for --policy", error);
}

/* What lasts from one row to the next. */
struct cursor {
    const struct log_reading *log;
    const struct patterns *ignored;
    struct binding binding;
    struct context_reader context;
    size_t row;
    char digits[ROLE_COUNT][WRITTEN_NUMBER_SIZE];
    const char *list; /* the last cell of offered arms that was split, if it was text */
    bregman_request offer;
    struct arena arena, row_arena; /* of the offer, and of the features in JSON */
};

/* Such a column is the time only if it holds dates, the log has no other, and the model does not
 * know it as context. */
static void choose_time(const struct log_reading *log, struct binding *binding) {
    struct bound_column *const first = binding->columns, *const end = first + binding->width;
    bool found = false;
    for (const struct bound_column *column = first; column < end; column++)
        found = found || (column->role == ROLE_TIME && !may_be_context(column->folded));
    for (struct bound_column *column = first; column < end; column++) {
        if (column->role != ROLE_TIME || !may_be_context(column->folded))
            continue;
        if (found || column->content != HOLDS_DATES ||
            bregman_names_find(&log->context->names, column->folded) != BREGMAN_NOWHERE)
            column->role = ROLE_REST;
        found = found || column->role == ROLE_TIME;
    }
    if (!found && first->role == ROLE_RECORD && !first->folded[0] && first->content == HOLDS_DATES)
        first->role = ROLE_TIME;
}

/* A server's export, which has late_reward, begins with its units. Else that column is context. */
static void choose_unit(struct binding *binding) {
    const struct bound_column *unit = bregman_column_named(binding, "unit");
    if (unit && unit->role == ROLE_RECORD &&
        (unit->index > 0 || !bregman_column_named(binding, "late_reward")))
        binding->columns[unit->index].role = ROLE_REST;
}

static struct bound_column *column_of(struct binding *binding, enum role role) {
    for (size_t i = 0; i < binding->width; i++)
        if (binding->columns[i].role == role)
            return &binding->columns[i];
    return NULL;
}

/* Whether some id comes in two slots, among so many rows that even a shuffled log would show it. */
static bool looks_like_slates(const struct bound_column *ids, const struct bound_column *slot,
                              size_t rows, struct arena *arena) {
    enum { ROWS_SEARCHED = 20000 };
    struct dictionary seen = {0};
    char digits[WRITTEN_NUMBER_SIZE];
    rows = rows < ROWS_SEARCHED ? rows : ROWS_SEARCHED;
    double *first = new_vector(arena, rows);
    for (size_t row = 0; first && row < rows; row++) {
        const char *id = bregman_cell_text(ids, row, digits);
        const size_t count = seen.count;
        const size_t place = id ? bregman_enter(&seen, id, strlen(id), arena) : BREGMAN_NOWHERE;
        if (place == count)
            first[place] = slot->numbers[row];
        else if (place < count && fabs(first[place] - slot->numbers[row]) > 0)
            return true;
    }
    return false;
}

/* A log is of slates if it has a column slot, and it or --slots gives their number. Otherwise such
 * columns are context. */
static bregman_status choose_slots(bregman_model *model, struct binding *binding,
                                   bregman_error *error) {
    const struct log_reading *log = model->state;
    struct bound_column *const pair[] = {column_of(binding, ROLE_SLOT),
                                         column_of(binding, ROLE_SLOTS)};
    const struct bound_column *slot = pair[0], *ids = column_of(binding, ROLE_ID);
    if (log->slots > 1 && !slot)
        return FAIL(error, BREGMAN_BAD_DATA,
                    "there is no column 'slot', which --slots needs to say where each arm was");
    if (log->slots > 1 || (log->slots == 0 && slot && pair[1] && !holds_text(slot))) {
        TRY(bregman_require_numbers(slot, error));
        return pair[1] ? bregman_require_numbers(pair[1], error) : BREGMAN_OK;
    }
    if (log->slots == 0 && slot && slot->numbers && ids &&
        looks_like_slates(ids, slot, binding->rows, &model->passing))
        return FAIL(error, BREGMAN_BAD_DATA,
                    "rows share an id and differ in their slot, as a slate's do: give its size "
                    "with --slots N or a column named slots, or --slots 1 if each row is a "
                    "decision of its own");
    for (size_t i = 0; i < 2; i++)
        if (pair[i])
            pair[i]->role = bregman_patterns_match(&model->schema.ignored, pair[i]->folded)
                                ? IGNORED_COLUMN
                                : ROLE_REST;
    return model->passing.failed ? OUT_OF_MEMORY(error) : BREGMAN_OK;
}

static bregman_status open_cursor(bregman_model *model, const bregman_table *table,
                                  struct cursor *cursor, bregman_error *error) {
    struct log_reading *log = model->state;
    struct binding *binding = &cursor->binding;
    *cursor = (struct cursor){.log = log, .ignored = &model->schema.ignored};
    if (!has_header(table))
        return FAIL(error, BREGMAN_BAD_DATA,
                    "a log needs a header that names its columns, such as arm,probability,reward");
    TRY(bregman_find_roles(&model->schema, table, binding, &model->passing, error));
    choose_time(log, binding);
    choose_unit(binding);
    TRY(choose_slots(model, binding, error));
    const struct bound_column *json = bregman_column_named(binding, "context");
    bool is_loose = false;
    if (json && json->role == ROLE_REST && may_hold_json(log, "context")) {
        const bool has_keys = holds_text(json) && bregman_opens_object(json->text[json->first]);
        is_loose = has_keys || json->content == HOLDS_NOTHING;
        if (is_loose || log->context->names.count > 0)
            binding->columns[json->index].role = ROLE_CONTEXT;
        log->lists_checked |= has_keys; /* they may name keys */
    }
    TRY(bregman_bind_roles(&model->schema, binding, &model->passing, error));
    TRY(check_roles(&model->schema, binding, error));
    TRY(bregman_check_column_lists(model, binding, error));
    if (is_loose && bregman_options_given(&model->options, "text"))
        return FAIL(error, BREGMAN_BAD_OPTION,
                    "--text needs plain columns, but this log has its context as JSON, where a "
                    "string is a category: leave the option out");
    /* The next file may have these columns as keys, or the reverse, so the model is not bound. */
    log->loose.rules = (struct kind_rules){log->context->rules.categorical, .is_plain = true};
    log->loose.keeps_case = log->context->keeps_case;
    TRY(bregman_open_context(is_loose ? &log->loose : log->context, binding, &cursor->context,
                             &model->lasting, &model->passing, error));
    return bregman_take_census(&model->schema, binding, error);
}

static void close_cursor(struct cursor *cursor) {
    bregman_arena_clear(&cursor->arena);
    bregman_arena_clear(&cursor->row_arena);
}

static const char *text_for(struct cursor *cursor, enum role role) {
    const struct bound_column *column = cursor->binding.of[role];
    return column ? bregman_cell_text(column, cursor->row, cursor->digits[role]) : NULL;
}

static double number_for(const struct cursor *cursor, enum role role) {
    return has(&cursor->binding, role) ? cursor->binding.of[role]->numbers[cursor->row] : NAN;
}

/* What is no count becomes too large a one. */
static size_t count_for(const struct cursor *cursor, enum role role, size_t least,
                        size_t if_empty) {
    const struct bound_column *column = cursor->binding.of[role];
    const double number = column && column->numbers ? column->numbers[cursor->row] : NAN;
    if (isnan(number))
        return if_empty;
    return number >= (double)least && number <= BREGMAN_MOST_SLOTS && number == floor(number)
               ? (size_t)number
               : SIZE_MAX;
}

static bregman_status read_offer(struct cursor *cursor, bregman_event *event,
                                 bregman_error *error) {
    const char *list = text_for(cursor, ROLE_ARMS);
    if (!list)
        return BREGMAN_OK;
    bregman_request *offer = &cursor->offer;
    if (!cursor->list || strcmp(list, cursor->list) != 0) {
        bregman_arena_clear(&cursor->arena);
        offer->arms = bregman_split_arms(list, '|', &offer->arm_count, &cursor->arena);
        cursor->list = list == cursor->digits[ROLE_ARMS] ? NULL : list;
        if (!offer->arms)
            return OUT_OF_MEMORY(error);
    }
    event->request = *offer;
    if (offer->arm_count == 1 && event->arm && strcmp(offer->arms->name, event->arm) != 0 &&
        strstr(list, event->arm))
        return at_cell(error, BREGMAN_NOWHERE, ROLE_ARMS,
                       FAIL(error, BREGMAN_BAD_DATA, "write the offered arms with | between them"));
    return BREGMAN_OK;
}

static bregman_status read_arm_features(struct cursor *cursor, bregman_event *event,
                                        bregman_error *error) {
    const char *cell = text_for(cursor, ROLE_FEATURES);
    bregman_request *request = &event->request;
    if (!cell)
        return BREGMAN_OK;
    if (request->arm_count == 0)
        *request = cursor->log->declared;
    const bool listed = request->arm_count > 0;
    TRY(bregman_read_json_arms(cell, &cursor->row_arena, request, error));
    if (!listed && request->arm_count > 0 && event->arm &&
        bregman_find_offered(request, event->arm, &(size_t){0}, NULL) != BREGMAN_OK)
        return FAIL(error, BREGMAN_BAD_DATA,
                    "the chosen arm is not among these: list those offered in a column named arms");
    return BREGMAN_OK;
}

/* Applies --ignore and --categorical to keys, as to columns. Returns how many are left. */
static size_t choose_keys(const struct cursor *cursor, bregman_feature *features, size_t count,
                          struct arena *arena) {
    const struct patterns *categorical = &cursor->log->context->rules.categorical;
    size_t kept = 0;
    if (cursor->ignored->count + categorical->count == 0)
        return count;
    for (bregman_feature *feature = features; count-- > 0; feature++) {
        const char *folded = bregman_fold(arena, feature->space, strlen(feature->space));
        if (!folded || bregman_patterns_match(cursor->ignored, folded))
            continue;
        if (!feature->name[0] && bregman_patterns_match(categorical, folded)) {
            char digits[WRITTEN_NUMBER_SIZE];
            feature->name = bregman_copy_text(arena, bregman_write_number(digits, feature->value));
            feature->value = 1;
        }
        features[kept++] = *feature;
    }
    return kept;
}

static bregman_status read_more_context(struct cursor *cursor, bregman_request *request,
                                        bregman_error *error) {
    const char *cell = text_for(cursor, ROLE_CONTEXT);
    if (!cell)
        return BREGMAN_OK;
    struct arena *arena = &cursor->row_arena;
    const struct bound_column *column = cursor->binding.of[ROLE_CONTEXT];
    const bool is_plain = !bregman_opens_object(cell);
    bregman_feature *features = NULL;
    size_t count = 0;
    TRY(bregman_read_json_features(is_plain ? "{}" : cell, request->feature_count + 1, arena,
                                   &features, &count, error));
    if (is_plain)
        features[count++] =
            column->text ? (bregman_feature){"context", plain_truth(cell, strlen(cell)), 1, 0}
                         : (bregman_feature){"context", "", column->numbers[cursor->row], 0};
    count = choose_keys(cursor, features, count, arena);
    /* An empty column is left out, lest it blank the value that a key of its name has. */
    size_t filled = 0;
    for (size_t i = 0; i < request->feature_count; i++)
        filled += !isnan(request->context[i].value);
    memmove(features + filled, features, count * sizeof *features);
    for (size_t i = 0, place = 0; i < request->feature_count; i++)
        if (!isnan(request->context[i].value))
            features[place++] = request->context[i];
    request->context = features;
    request->feature_count = filled + count;
    return arena->failed ? OUT_OF_MEMORY(error) : BREGMAN_OK;
}

static bregman_status read_event(void *state, size_t row, bregman_event *event,
                                 bregman_error *error) {
    struct cursor *cursor = state;
    cursor->row = row;
    const bool is_cost = has(&cursor->binding, ROLE_COST);
    *event = (bregman_event){.arm = text_for(cursor, ROLE_ARM),
                             .probability = number_for(cursor, ROLE_PROBABILITY),
                             .value = number_for(cursor, is_cost ? ROLE_COST : ROLE_REWARD),
                             .is_cost = is_cost,
                             .has_least = !isnan(number_for(cursor, ROLE_LEAST)),
                             .least_probability = number_for(cursor, ROLE_LEAST),
                             .time = text_for(cursor, ROLE_TIME),
                             .policy_arm = text_for(cursor, ROLE_POLICY)};
    if (has(&cursor->binding, ROLE_SLOT)) {
        event->slots = count_for(cursor, ROLE_SLOTS, 1, cursor->log->slots);
        event->slot = count_for(cursor, ROLE_SLOT, 0, event->slots > 1 ? SIZE_MAX : 0);
    }
    TRY(read_offer(cursor, event, error));
    bregman_arena_clear(&cursor->row_arena);
    TRY(at_cell(error, BREGMAN_NOWHERE, ROLE_FEATURES, read_arm_features(cursor, event, error)));
    event->request.id = text_for(cursor, ROLE_ID);
    bregman_read_context(&cursor->context, cursor->row, &event->request);
    return at_cell(error, BREGMAN_NOWHERE, ROLE_CONTEXT,
                   read_more_context(cursor, &event->request, error));
}

static struct event_source events_at(struct cursor *cursor) {
    return (struct event_source){cursor->binding.rows, has(&cursor->binding, ROLE_COST), cursor,
                                 read_event};
}

bregman_status bregman_guess_log(bregman_model *model, const bregman_table *sample,
                                 bregman_error *error) {
    struct cursor cursor;
    TRY(bregman_begin_log(model, error));
    if (sample->width == 0)
        return BREGMAN_OK;
    TRY(open_cursor(model, sample, &cursor, error));
    const bregman_status status = bregman_preview_source(model->state, events_at(&cursor), error);
    close_cursor(&cursor);
    return status;
}

bregman_status bregman_feed_log(bregman_model *model, const bregman_table *table,
                                bregman_table *results, bregman_table *trace,
                                bregman_error *error) {
    (void)trace; /* a log has no certificate */
    struct cursor cursor;
    TRY(open_cursor(model, table, &cursor, error));
    const bregman_status status = bregman_feed_source(model, events_at(&cursor), results, error);
    close_cursor(&cursor);
    if (status != BREGMAN_OK && error && error->column < ROLE_COUNT) {
        const struct bound_column *column = cursor.binding.of[error->column];
        error->column = column ? column->index : BREGMAN_NOWHERE;
    }
    return status;
}
