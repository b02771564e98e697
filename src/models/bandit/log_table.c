/* The rows of a log that is a table, as events. */
#include "base/text.h"
#include "models/bandit/json.h"
#include "models/bandit/log.h"

/* What lasts from one row to the next. */
struct cursor {
    const bregman_table *table;
    struct log_layout layout;
    size_t row;
    char digits[ROLE_COUNT][WRITTEN_NUMBER_SIZE];
    const char *list; /* the last cell of offered arms that was split, if it was text */
    bregman_request offer;
    struct arena arena, row_arena; /* of the offer, and of the features in JSON */
};

static void close_cursor(struct cursor *cursor) {
    bregman_arena_clear(&cursor->arena);
    bregman_arena_clear(&cursor->row_arena);
}

static const char *text_for(struct cursor *cursor, enum role role) {
    const size_t column = cursor->layout.columns[role];
    return column == BREGMAN_NOWHERE ? NULL
                                     : bregman_cell_text(&cursor->table->columns[column],
                                                         cursor->row, cursor->digits[role]);
}

static double number_for(const struct cursor *cursor, enum role role) {
    const size_t column = cursor->layout.columns[role];
    return column == BREGMAN_NOWHERE ? NAN : cursor->table->columns[column].numbers[cursor->row];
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

static bregman_status read_arm_features(const struct log_reading *log, struct cursor *cursor,
                                        bregman_event *event, bregman_error *error) {
    const char *cell = text_for(cursor, ROLE_FEATURES);
    bregman_request *request = &event->request;
    if (!cell)
        return BREGMAN_OK;
    if (request->arm_count == 0)
        *request = log->declared;
    const bool listed = request->arm_count > 0;
    TRY(bregman_read_json_arms(cell, &cursor->row_arena, request, error));
    if (!listed && request->arm_count > 0 && event->arm &&
        bregman_find_offered(request, event->arm, &(size_t){0}, NULL) != BREGMAN_OK)
        return FAIL(error, BREGMAN_BAD_DATA,
                    "the chosen arm is not among these: list those offered in a column named arms");
    return BREGMAN_OK;
}

/* Applies --ignore and --categorical to keys, as to columns. Returns how many are left. */
static size_t choose_keys(const struct log_reading *log, bregman_feature *features, size_t count,
                          struct arena *arena) {
    const struct patterns *categorical = &log->context->categorical;
    size_t kept = 0;
    if (log->ignored.count + categorical->count == 0)
        return count;
    for (bregman_feature *feature = features; count-- > 0; feature++) {
        const char *folded = bregman_fold(arena, feature->space, strlen(feature->space));
        if (!folded || bregman_patterns_match(&log->ignored, folded))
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

static bregman_status read_more_context(const struct log_reading *log, struct cursor *cursor,
                                        bregman_request *request, bregman_error *error) {
    const char *cell = text_for(cursor, ROLE_CONTEXT);
    if (!cell)
        return BREGMAN_OK;
    struct arena *arena = &cursor->row_arena;
    const bregman_column *column = &cursor->table->columns[cursor->layout.columns[ROLE_CONTEXT]];
    const bool is_plain = !bregman_opens_object(cell);
    bregman_feature *features = NULL;
    size_t count = 0;
    TRY(bregman_read_json_features(is_plain ? "{}" : cell, request->feature_count + 1, arena,
                                   &features, &count, error));
    if (is_plain)
        features[count++] =
            column->text ? (bregman_feature){"context", plain_truth(cell, strlen(cell)), 1, 0}
                         : (bregman_feature){"context", "", column->numbers[cursor->row], 0};
    count = choose_keys(log, features, count, arena);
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

static bregman_status read_event(const struct log_reading *log, struct cursor *cursor,
                                 bregman_event *event, bregman_error *error) {
    const bool is_cost = cursor->layout.columns[ROLE_COST] != BREGMAN_NOWHERE;
    *event = (bregman_event){.arm = text_for(cursor, ROLE_ARM),
                             .probability = number_for(cursor, ROLE_PROBABILITY),
                             .value = number_for(cursor, is_cost ? ROLE_COST : ROLE_REWARD),
                             .is_cost = is_cost,
                             .has_least = !isnan(number_for(cursor, ROLE_LEAST)),
                             .least_probability = number_for(cursor, ROLE_LEAST),
                             .time = text_for(cursor, ROLE_TIME),
                             .policy_arm = text_for(cursor, ROLE_POLICY)};
    TRY(read_offer(cursor, event, error));
    bregman_arena_clear(&cursor->row_arena);
    TRY(at_cell(error, BREGMAN_NOWHERE, ROLE_FEATURES,
                read_arm_features(log, cursor, event, error)));
    event->request.id = text_for(cursor, ROLE_ID);
    bregman_read_context(&cursor->layout.context, cursor->table, cursor->row, &event->request);
    return at_cell(error, BREGMAN_NOWHERE, ROLE_CONTEXT,
                   read_more_context(log, cursor, &event->request, error));
}

bregman_status bregman_guess_log(bregman_model *model, const bregman_table *sample,
                                 bregman_error *error) {
    struct log_reading *log = model->state;
    struct cursor cursor = {.table = sample};
    TRY(bregman_begin_log(model, error));
    if (sample->width == 0)
        return BREGMAN_OK;
    TRY(bregman_lay_out_log(model, sample, &cursor.layout, error));
    bregman_status status = BREGMAN_OK;
    for (; knows_rows(&log->learned) && cursor.row < sample->rows && cursor.row < PREVIEWED_ROWS &&
           status == BREGMAN_OK;
         cursor.row++) {
        bregman_event event;
        status = read_event(log, &cursor, &event, NULL);
        if (status == BREGMAN_OK)
            bregman_preview_event(log, event);
    }
    close_cursor(&cursor);
    return status == BREGMAN_NO_MEMORY ? OUT_OF_MEMORY(error) : BREGMAN_OK;
}

static bregman_status take_row(bregman_model *model, struct cursor *cursor,
                               struct weights_writer *writer, bregman_error *error) {
    bregman_event event;
    TRY(read_event(model->state, cursor, &event, error));
    return bregman_take_event(model, event, writer, cursor->row, error);
}

bregman_status bregman_feed_log(bregman_model *model, const bregman_table *table,
                                bregman_table *results, bregman_table *trace,
                                bregman_error *error) {
    (void)trace; /* a log has no certificate */
    struct cursor cursor = {.table = table};
    struct weights_writer writer;
    TRY(bregman_lay_out_log(model, table, &cursor.layout, error));
    if (results)
        TRY(bregman_start_weights(&writer, table->rows,
                                  cursor.layout.columns[ROLE_COST] != BREGMAN_NOWHERE,
                                  &model->passing, error));
    bregman_status status = BREGMAN_OK;
    while (cursor.row < table->rows && status == BREGMAN_OK) {
        status = take_row(model, &cursor, results ? &writer : NULL, error);
        cursor.row += status == BREGMAN_OK;
    }
    close_cursor(&cursor);
    if (results)
        *results = made_table(&writer.maker, cursor.row);
    if (status != BREGMAN_OK && error && error->column < ROLE_COUNT)
        error->column = cursor.layout.columns[error->column];
    return at_row(error, cursor.row, status);
}
