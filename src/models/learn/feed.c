/* Many examples in one call, with tables of results and of the certificate. */
#include "models/learn/learn.h"

#include "base/error.h"
#include "base/generator.h"
#include "base/text.h"
#include "core/certificate.h"
#include "learners/linear/mix.h"
#include "table/tables.h"

#include <bregman/host.h>

#include <stdlib.h>

enum { PROGRESS_ROWS = 1 << 14 };

/* ---- Results ---- */

struct results {
    struct table_maker maker;
    const char **tags, **labels;
    double *values, *probabilities;
    const char **classes; /* those that have columns, in order */
    size_t *scores;       /* for each: its score, `awaited`, or neither */
    size_t class_count, known;
};

enum { AWAITED = MOST_CLASSES + 1, UNHEARD_OF };

static int by_label(const void *a, const void *b) {
    return bregman_compare_labels(*(const char *const *)a, *(const char *const *)b);
}

static void enter_all(struct dictionary *to, const struct dictionary *from, struct arena *arena) {
    for (size_t i = 0; i < from->count; i++)
        bregman_enter(to, from->entries[i].key, from->entries[i].size, arena);
}

static void list_classes(const struct learn *learn, bregman_action action,
                         const bregman_example *examples, struct results *results) {
    struct arena *arena = results->maker.arena;
    struct dictionary all = {0};
    const bool grows = action != BREGMAN_PREDICT && !learn->closed;
    enter_all(&all, &learn->classes, arena);
    if (grows)
        enter_all(&all, &learn->scanned.names, arena);
    for (size_t i = 0; grows && i < results->maker.rows && all.count < MOST_CLASSES; i++)
        if (has_label(&examples[i])) {
            char room[LABEL_SIZE];
            const char *name =
                bregman_format_label(examples[i].label, examples[i].label_text, room);
            bregman_enter(&all, name, strlen(name), arena);
        }
    results->classes = bregman_allocate(arena, all.count, sizeof *results->classes);
    results->scores = bregman_allocate(arena, all.count, sizeof *results->scores);
    if (arena->failed)
        return;
    for (; results->class_count < all.count; results->class_count++)
        results->classes[results->class_count] = all.entries[results->class_count].key;
    if (!learn->closed)
        qsort(results->classes, all.count, sizeof *results->classes, by_label);
}

static void start_results(bregman_model *model, bregman_action action,
                          const bregman_example *examples, size_t count, struct results *results) {
    struct learn *learn = model->state;
    *results = (struct results){start_table(&model->passing, count), .known = BREGMAN_NOWHERE};
    if (is_softmax(learn))
        list_classes(learn, action, examples, results);
    for (size_t i = 0; i < count && !learn->has_tags; i++)
        learn->has_tags = examples[i].tag;
    if (learn->has_tags) {
        const char *name = bregman_options_text(&model->options, "id");
        const char *usual = learn->columns.names.count > 0 ? "id" : "tag";
        results->tags = bregman_add_text_column(&results->maker, name ? name : usual);
    }
    if (is_softmax(learn) || is_hinge(learn))
        results->labels = bregman_add_text_column(&results->maker, "prediction");
    else
        results->values = bregman_add_number_column(&results->maker, "prediction");
    results->probabilities =
        bregman_add_columns(&results->maker, "p_", results->classes, results->class_count);
}

static void find_scores(const struct learn *learn, size_t known, struct results *results) {
    results->known = known;
    for (size_t c = 0; c < results->class_count; c++) {
        const char *name = results->classes[c];
        const size_t score = bregman_look_up(&learn->classes, name, strlen(name));
        const bool scanned =
            bregman_look_up(&learn->scanned.names, name, strlen(name)) != BREGMAN_NOWHERE;
        results->scores[c] = score < known ? score : scanned ? AWAITED : UNHEARD_OF;
    }
}

static void add_result(const struct learn *learn, size_t row, const char *tag,
                       const struct outcome *outcome, struct results *results) {
    const bregman_prediction *prediction = &outcome->prediction;
    if (results->tags)
        results->tags[row] = tag;
    if (results->labels)
        results->labels[row] = prediction->label;
    else
        results->values[row] = prediction->value + 0.0;
    if (results->known != prediction->classes)
        find_scores(learn, prediction->classes, results);
    for (size_t c = 0; c < results->class_count; c++) {
        const size_t score = results->scores[c];
        results->probabilities[c * results->maker.rows + row] =
            score == UNHEARD_OF ? 0
            : score == AWAITED  ? outcome->each_awaited
                                : prediction->probabilities[score];
    }
}

/* ---- The trace ---- */

struct trace {
    struct table_maker maker;
    double *certificate, *losses, *shares, *rates;
    size_t rows;
};

static void start_trace(bregman_model *model, size_t count, struct trace *trace) {
    static const char *const losses[] = {"loss", "baseline_loss"};
    static const char *const rates[] = {"regret", "bound"};
    static const char *const learners[BASE_LEARNERS] = {
        "rate_0.25", "rate_1", "rate_4", "rate_16", "rate_64", "rate_256", "average", "guard"};
    const struct learn *learn = model->state;
    *trace = (struct trace){.maker = start_table(&model->passing, count)};
    trace->certificate = bregman_add_trace_columns(&trace->maker);
    trace->losses = bregman_add_columns(&trace->maker, "", losses, 2);
    if (learn->learner.rule != &bregman_mix_rule)
        return;
    trace->shares = bregman_add_columns(&trace->maker, "share_", learners, BASE_LEARNERS);
    trace->rates = bregman_add_columns(&trace->maker, "learning_rates_", rates, 2);
}

/* Each of the first 64 rounds, and then 32 in every doubling. */
static bool is_milestone(size_t round) {
    return round / (round & -round) < 64;
}

static bregman_status add_trace_row(struct learner *learner, const struct outcome *outcome,
                                    struct trace *trace, bregman_error *error) {
    bregman_guarantee guarantee = {0};
    const size_t room = trace->maker.rows;
    if (bregman_is_slow_to_certify(learner) && !is_milestone(learner->rounds))
        set_all_figures(&guarantee, missing_figure("it needs a pass over every weight"));
    else
        TRY(bregman_learner_certify(learner, false, &guarantee, error));
    const size_t row = trace->rows++;
    bregman_fill_trace_row(trace->certificate, room, row, learner->rounds, &guarantee,
                           ON_EVERY_RUN);
    trace->losses[row] = outcome->loss;
    trace->losses[room + row] = outcome->baseline_loss;
    if (!trace->shares)
        return BREGMAN_OK;
    for (size_t k = 0; k < BASE_LEARNERS; k++)
        trace->shares[k * room + row] = mix_of(learner)->epoch.aggregation.shares.of[k];
    guarantee = bregman_against_rates(learner);
    trace->rates[row] = guarantee.regret.value;
    trace->rates[room + row] = guarantee.bound.value;
    return BREGMAN_OK;
}

/* ---- Feeding ---- */

static bregman_status play_rounds(bregman_model *model, bregman_action action,
                                  const bregman_example *examples, const bregman_row *rows,
                                  size_t count, struct results *results, struct trace *trace,
                                  size_t *done, bregman_error *error) {
    struct learn *learn = model->state;
    struct met_labels met;
    met.in_use = 0;
    const bool unwatched = !results && learn->learner.in_batch;
    for (size_t row = 0; row < count; *done = ++row) {
        if (unwatched) {
            const size_t end = lesser_size(row | (PROGRESS_ROWS - 1), count);
            const bregman_status status =
                bregman_learn_rounds(model, action, examples, rows, end, &met, done, error);
            TRY(at_row(error, *done, status));
            if ((row = *done) == count)
                break;
        }
        if (rows && row + 1 < count)
            fetch_entries(&learn->learner.store, &rows[row + 1]);
        struct outcome outcome;
        const size_t rounds = learn->learner.rounds;
        if (row % PROGRESS_ROWS == PROGRESS_ROWS - 1)
            TRY(at_row(error, row, bregman_report_progress(model, row, count, error)));
        TRY(at_row(error, row,
                   bregman_learn_round(model, action, &examples[row], rows ? &rows[row] : NULL,
                                       &met, &outcome, error)));
        if (results)
            add_result(learn, row, examples[row].tag, &outcome, results);
        if (trace && learn->learner.rounds > rounds)
            TRY(add_trace_row(&learn->learner, &outcome, trace, error));
    }
    return BREGMAN_OK;
}

static bregman_status get_ready(bregman_model *model, bregman_action action,
                                const bregman_example *examples, size_t count,
                                bregman_error *error) {
    struct learn *learn = model->state;
    if (action == BREGMAN_PREDICT)
        return learn->learner.rounds > 0
                   ? BREGMAN_OK
                   : FAIL(error, BREGMAN_BAD_MODEL,
                          "the model has learned nothing yet: give it labelled rows first");
    const bool undecided = !learn->has_loss || (is_binary(learn) && learn->learner.rounds == 0);
    for (size_t from = 0; undecided && learn->scanned.rows == 0 && from < count;
         from += SAMPLE_ROWS)
        TRY(bregman_scan_labels(model, examples + from,
                                count - from < SAMPLE_ROWS ? count - from : SAMPLE_ROWS, error));
    TRY(bregman_settle_loss(model, error));
    bregman_count_awaited(learn);
    return BREGMAN_OK;
}

bregman_status bregman_linear_feed_rows(bregman_model *model, bregman_action action,
                                        const bregman_example *examples, const bregman_row *rows,
                                        size_t count, bregman_table *results, bregman_table *trace,
                                        bregman_error *error) {
    if (results)
        *results = (bregman_table){0};
    if (trace)
        *trace = (bregman_table){0};
    TRY(bregman_begin_call(model, &bregman_learn_job, error));
    struct learn *learn = model->state;
    if (learn->columns.names.count == 0)
        bregman_follow_features(&learn->clocks, action, examples, rows, count);
    if (action == BREGMAN_SURVEY)
        return bregman_scan_labels(model, examples, count, error);
    TRY(get_ready(model, action, examples, count, error));
    struct results made = {0};
    struct trace traced = {0};
    if (results)
        start_results(model, action, examples, count, &made);
    if (trace)
        start_trace(model, count, &traced);
    if (model->passing.failed)
        return OUT_OF_MEMORY(error);
    size_t done = 0;
    struct learner *learner = &((struct learn *)model->state)->learner;
    learner->relearning = action == BREGMAN_RELEARN;
    learner->in_batch = !trace && !model->chart_series; /* those read it after every row */
    const bregman_status status =
        play_rounds(model, action, examples, rows, count, results ? &made : NULL,
                    trace ? &traced : NULL, &done, error);
    learner->in_batch = learner->relearning = false;
    bregman_learner_settle(learner);
    if (results)
        *results = made_table(&made.maker, done);
    if (trace)
        *trace = made_table(&traced.maker, traced.rows);
    return status;
}

bregman_status bregman_linear_feed(bregman_model *model, bregman_action action,
                                   const bregman_example *examples, size_t count,
                                   bregman_table *results, bregman_table *trace,
                                   bregman_error *error) {
    return bregman_linear_feed_rows(model, action, examples, NULL, count, results, trace, error);
}

bregman_status bregman_learn_feed(bregman_model *model, const bregman_table *table,
                                  bregman_table *results, bregman_table *trace,
                                  bregman_error *error) {
    const bregman_example *examples = NULL;
    const bregman_row *rows = NULL;
    TRY(bregman_linear_rows(model, BREGMAN_LEARN, table, &examples, &rows, error));
    return bregman_linear_feed_rows(model, BREGMAN_LEARN, examples, rows, table->rows, results,
                                    trace, error);
}

bregman_status bregman_learn_guess(bregman_model *model, const bregman_table *sample,
                                   bregman_error *error) {
    const bregman_example *examples = NULL;
    const bregman_row *rows = NULL;
    bregman_table first = *sample;
    first.rows = sample->rows < SAMPLE_ROWS ? sample->rows : SAMPLE_ROWS;
    TRY(bregman_linear_rows(model, BREGMAN_SURVEY, &first, &examples, &rows, error));
    return bregman_scan_labels(model, examples, first.rows, error);
}

bregman_status bregman_linear_end_source(bregman_model *model, const char *name,
                                         bregman_error *error) {
    TRY(bregman_begin_call(model, &bregman_learn_job, error));
    struct learn *learn = model->state;
    const uint64_t fingerprint = learn->fingerprint + learn->source_rows;
    if (learn->source_rows == 0)
        return BREGMAN_OK;
    learn->fingerprint = learn->source_rows = 0;
    for (size_t i = 0; i < learn->source_count && i < MOST_SOURCES; i++)
        if (learn->sources[i] == fingerprint) {
            learn->repeated_source = bregman_format(&model->lasting, "%s", name);
            return learn->repeated_source ? BREGMAN_OK : OUT_OF_MEMORY(error);
        }
    learn->sources[learn->source_count++ % MOST_SOURCES] = fingerprint;
    return BREGMAN_OK;
}

void bregman_shuffle(size_t *order, size_t count, uint64_t seed, uint64_t pass) {
    struct generator generator = bregman_seed_generator(seed, pass);
    for (size_t i = 0; i < count; i++) {
        const size_t other = (size_t)bregman_random_below(&generator, i + 1);
        order[i] = other < i ? order[other] : i;
        order[other] = i;
    }
}
