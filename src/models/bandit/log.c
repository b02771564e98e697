/* A log's options and events. */
#include "models/bandit/log.h"

#include "base/checksum.h"

/* A row that lists no arms offers all so far, so a column of ids would take a square's time. */
enum { MOST_UNLISTED_ARMS = 5000 };

bregman_status bregman_read_range(const struct options *options, struct range *range,
                                  bregman_error *error) {
    double ends[2] = {0, 1};
    const size_t count = bregman_options_numbers(options, "range", NULL);
    if (count == 2)
        bregman_options_numbers(options, "range", ends);
    *range = (struct range){ends[0], ends[1], .declared = count == 2};
    if ((count != 0 && count != 2) || !is_range(*range))
        return FAIL(error, BREGMAN_BAD_OPTION,
                    "--range takes LO,HI, with LO below HI and neither beyond %g", LARGEST_REWARD);
    return BREGMAN_OK;
}

static bregman_status declare_arms(struct log_reading *log, const char *list, struct arena *arena,
                                   bregman_error *error) {
    struct dictionary seen = {0};
    log->declared.arms = bregman_split_arms(list, ',', &log->declared.arm_count, arena);
    for (size_t i = 0; i < log->declared.arm_count && !arena->failed; i++) {
        const char *name = log->declared.arms[i].name;
        if (!name[0] || bregman_enter(&seen, name, strlen(name), arena) < i)
            return FAIL(error, BREGMAN_BAD_OPTION, "--arms takes different names, such as A,B");
    }
    return BREGMAN_OK;
}

bregman_status bregman_open_log(bregman_model *model, event_taker *take, bregman_error *error) {
    struct log_reading *log = model->state;
    const struct options *options = &model->options;
    struct arena *arena = &model->lasting;
    log->unseen = bregman_options_is(options, "unseen", "yes");
    TRY(bregman_options_limit(options, "slots", BREGMAN_MOST_SLOTS, error));
    log->slots = bregman_options_count(options, "slots", 0);
    log->take = take;
    log->context = &log->own_context;
    log->context->keeps_case = log->context->rules.is_plain = model->forms.reading.as_written;
    log->context->features.arena = arena;
    TRY(bregman_open_log_schema(model, NULL, error));
    if (bregman_options_text(options, "arms"))
        TRY(declare_arms(log, bregman_options_text(options, "arms"), arena, error));
    bregman_read_kind_rules(&log->context->rules, options, arena);
    return arena->failed ? OUT_OF_MEMORY(error) : BREGMAN_OK;
}

/* Successes may be reported before failures. So a judge leaves out the decisions that are awaited
 * among those learned, which a learner still has to learn. */
bregman_status bregman_begin_log(bregman_model *model, bregman_error *error) {
    struct log_reading *log = model->state;
    log->loose = (struct context){0};
    const bool judges = model->job == &bregman_evaluate_job;
    return log->provenance
               ? bregman_begin_recognition(&log->learned, log->provenance, judges, error)
               : BREGMAN_OK;
}

bregman_status bregman_check_column_lists(bregman_model *model, const struct binding *binding,
                                          bregman_error *error) {
    struct log_reading *log = model->state;
    if (!log->lists_checked && bregman_options_given(&model->options, "ignore"))
        TRY(bregman_check_spelling("ignore", &model->schema.ignored, binding, 1, error));
    if (!log->lists_checked && (bregman_options_given(&model->options, "categorical") ||
                                bregman_options_given(&model->options, "text")))
        TRY(bregman_check_kind_rules(&log->own_context.rules, binding, error));
    log->lists_checked = true;
    return BREGMAN_OK;
}

void bregman_close_log(struct log_reading *log) {
    bregman_arena_clear(&log->arena);
    bregman_tally_free(&log->tally);
    bregman_end_recognition(&log->learned);
}

bregman_status bregman_offer_known(struct log_reading *log, const struct bandit *bandit,
                                   const char *extra, bregman_request *request,
                                   bregman_error *error) {
    const size_t count = bandit->names.count;
    const bool is_new =
        extra && bregman_look_up(&bandit->names, extra, strlen(extra)) == BREGMAN_NOWHERE;
    if (is_new && count >= MOST_UNLISTED_ARMS)
        return at_cell(error, BREGMAN_NOWHERE, ROLE_ARM,
                       FAIL(error, BREGMAN_BAD_DATA,
                            "the log has more than %d arms: check --arm, or list each row's offer "
                            "in a column named arms",
                            MOST_UNLISTED_ARMS));
    if (!bregman_grow(&log->arena, &log->known, &log->known_room, count + 1, sizeof *log->known))
        return OUT_OF_MEMORY(error);
    for (; log->known_count < count; log->known_count++)
        log->known[log->known_count] = (bregman_arm){.name = arm_name(bandit, log->known_count)};
    log->known[count] = (bregman_arm){.name = extra};
    request->arms = log->known;
    request->arm_count = count + is_new;
    return BREGMAN_OK;
}

struct observation bregman_observation_of(const bregman_event *event) {
    const char *id = event->slots > 1 ? event->request.id : NULL;
    return (struct observation){.probability = event->probability,
                                .value = event->value,
                                .least_probability = event->least_probability,
                                .predicted = NAN,
                                .blank = NAN,
                                .lift = NAN,
                                .slot = event->slot,
                                .slots = event->slots,
                                .decision = id ? bregman_xxh64(id, strlen(id), 0) : 0};
}

static bregman_status check_slot(const bregman_event *event, bregman_error *error) {
    const size_t arms = event->request.arm_count;
    if (event->slots > BREGMAN_MOST_SLOTS || (arms > 0 && event->slots > arms))
        return at_cell(error, BREGMAN_NOWHERE, ROLE_SLOTS,
                       FAIL(error, BREGMAN_BAD_DATA,
                            "the number of slots that were filled must be whole, at least 1, and "
                            "no more than the arms on offer or %d",
                            BREGMAN_MOST_SLOTS));
    if (event->slot > 0 && event->slot >= event->slots)
        return at_cell(error, BREGMAN_NOWHERE, ROLE_SLOT,
                       FAIL(error, BREGMAN_BAD_DATA,
                            "the slot must be a whole number from 0 to %zu, below the number of "
                            "slots; if it is only context, give --slots 1",
                            event->slots - (event->slots > 0)));
    return BREGMAN_OK;
}

static bregman_status check_probabilities(const bregman_event *event, bregman_error *error) {
    const double probability = event->probability;
    if (!(probability >= LEAST_PROBABILITY && probability <= 1))
        return at_cell(
            error, BREGMAN_NOWHERE, ROLE_PROBABILITY,
            isnan(probability)
                ? FAIL(error, BREGMAN_BAD_DATA,
                       "the probability is missing: without it the row cannot be weighed")
                : FAIL(error, BREGMAN_BAD_DATA,
                       "the probability is %.15g, but must be above 0 and at most 1: it "
                       "is the chance that the chosen arm had",
                       probability));
    if (event->has_least &&
        !(event->least_probability >= 0 && event->least_probability <= probability * (1 + 1e-6)))
        return at_cell(error, BREGMAN_NOWHERE, ROLE_LEAST,
                       FAIL(error, BREGMAN_BAD_DATA,
                            "the least probability must lie between 0 and the chosen arm's"));
    return BREGMAN_OK;
}

static bregman_status check_event(const bregman_event *event, bregman_error *error) {
    if (!event->arm || !event->arm[0])
        return at_cell(error, BREGMAN_NOWHERE, ROLE_ARM,
                       FAIL(error, BREGMAN_BAD_DATA, "the chosen arm is missing"));
    if (event->request.arm_count > 0)
        TRY(at_cell(error, BREGMAN_NOWHERE, ROLE_ARM,
                    bregman_find_offered(&event->request, event->arm, &(size_t){0}, error)));
    TRY(check_probabilities(event, error));
    TRY(check_slot(event, error));
    return bregman_check_features(&event->request, error);
}

bregman_status bregman_preview_source(struct log_reading *log, struct event_source source,
                                      bregman_error *error) {
    bregman_status status = BREGMAN_OK;
    bregman_event event;
    for (size_t row = 0; knows_rows(&log->learned) && row < source.count && row < PREVIEWED_ROWS;
         row++) {
        if ((status = source.read(source.state, row, &event, NULL)) != BREGMAN_OK)
            break;
        if (check_event(&event, NULL) != BREGMAN_OK)
            continue;
        const struct fingerprint print = bregman_fingerprint(&event, log->context->keeps_case);
        bregman_preview(&log->learned, &print);
    }
    return status == BREGMAN_NO_MEMORY ? OUT_OF_MEMORY(error) : BREGMAN_OK;
}

static bregman_status hand_over(bregman_model *model, const bregman_event *event, double *chance,
                                bregman_error *error) {
    struct log_reading *log = model->state;
    if (log->provenance && !log->learned.provenance)
        TRY(bregman_begin_log(model, error));
    struct evidence evidence = log->learned.evidence; /* a row that fails must leave no trace */
    struct log_row row = {.event = event,
                          .print = bregman_fingerprint(event, log->context->keeps_case)};
    const struct provenance *old = log->unseen ? NULL : log->provenance; /* as to version 1 */
    row.is_known = bregman_recognise(&log->learned, &evidence, &row.print) ||
                   (old && bregman_is_inherited(old, event));
    TRY(log->take(model, &row, chance, error));
    log->learned.evidence = evidence;
    log->trained_on += row.is_known;
    log->unvouched |=
        old && !row.is_known &&
        (old->incomplete || (old->inherited_count > 0 && row.print.label_kind == NO_LABEL));
    log->mingled |= evidence.mingled;
    log->shuffled |= is_shuffled(&evidence);
    return BREGMAN_OK;
}

/* The results that -o writes. */
enum { WEIGHT_COLUMNS = 5 };
struct weights {
    const char **arms; /* NULL unless they are wanted */
    double *numbers;
};

static bregman_status take_event(bregman_model *model, const struct event_source *source,
                                 size_t row, struct weights results, bregman_error *error) {
    struct log_reading *log = model->state;
    bregman_event event;
    TRY(source->read(source->state, row, &event, error));
    if (event.request.arm_count == 0) {
        event.request.arm_count = log->declared.arm_count;
        event.request.arms = log->declared.arms;
    }
    TRY(check_event(&event, error));
    if (!event.has_least)
        event.least_probability = NAN;
    if (results.arms && !(results.arms[row] = bregman_copy_text(&model->passing, event.arm)))
        return OUT_OF_MEMORY(error);
    double chance = NAN;
    TRY(hand_over(model, &event, &chance, error));
    if (model->chart_series)
        bregman_log_follow(model, &event);
    const double numbers[WEIGHT_COLUMNS] = {(double)++log->rows, event.probability, event.value,
                                            chance, chance / event.probability};
    for (size_t i = 0; results.arms && i < WEIGHT_COLUMNS; i++)
        results.numbers[i * source->count + row] = numbers[i];
    return BREGMAN_OK;
}

bregman_status bregman_feed_source(bregman_model *model, struct event_source source,
                                   bregman_table *results, bregman_error *error) {
    const char *const names[WEIGHT_COLUMNS] = {
        "row", "probability", source.costs ? "cost" : "reward", "policy_probability", "weight"};
    struct table_maker maker = {0};
    struct weights weights = {0};
    if (results) {
        maker = start_table(&model->passing, source.count);
        weights.numbers = bregman_add_columns(&maker, "", names, WEIGHT_COLUMNS);
        weights.arms = bregman_add_text_column(&maker, "arm");
    }
    if (model->passing.failed)
        return OUT_OF_MEMORY(error);
    bregman_status status = BREGMAN_OK;
    size_t row = 0;
    while (row < source.count &&
           (status = take_event(model, &source, row, weights, error)) == BREGMAN_OK)
        row++;
    if (results)
        *results = made_table(&maker, row);
    return at_row(error, row, status);
}

static bregman_status copy_event(void *events, size_t row, bregman_event *event,
                                 bregman_error *error) {
    (void)error;
    *event = (*(const bregman_event **)events)[row];
    return BREGMAN_OK;
}

static bregman_status begin_events(bregman_model *model, bregman_error *error) {
    const bool evaluates = model->job == &bregman_evaluate_job;
    return bregman_begin_call(model, evaluates ? NULL : &bregman_bandit_job, error);
}

bregman_status bregman_preview_events(bregman_model *model, const bregman_event *events,
                                      size_t count, bregman_error *error) {
    TRY(begin_events(model, error));
    return bregman_preview_source(model->state,
                                  (struct event_source){count, false, &events, copy_event}, error);
}

bregman_status bregman_feed_events(bregman_model *model, const bregman_event *events, size_t count,
                                   bregman_table *results, bregman_error *error) {
    if (results)
        *results = (bregman_table){0};
    TRY(begin_events(model, error));
    const struct event_source source = {count, count == 0 || events->is_cost, &events, copy_event};
    const bregman_status status = bregman_feed_source(model, source, results, error);
    if (status != BREGMAN_OK && error)
        error->column = BREGMAN_NOWHERE;
    return status;
}
