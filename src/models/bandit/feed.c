/* Playing a table, a row a round, with a log and a trace. */
#include "models/bandit/table_rounds.h"
#include "models/chart_series.h"

#include <bregman/host.h>

/* ---- The log, in the form that `learn` and `evaluate` read ---- */

struct log_writer {
    struct table_maker maker;
    const char **ids, **offers, **arms; /* `ids` is NULL if the table has its own */
    char *id_text;
    double *rounds, *probabilities, *values, *least; /* so is `rounds`, if it has times */
    double *slot, *slots;                            /* NULL without --slots */
    size_t rows;                                     /* written so far */
    struct copy {
        const struct bound_column *from;
        double *numbers;
        const char **text;
    } * copies;
    size_t copy_count;
};

/* A round of several slots has several rows, so its cells are then copied. */
static void repeat(struct log_writer *log, const char *name, const struct bound_column *column) {
    if (!log->copies)
        bregman_add_column(&log->maker, (bregman_column){name, column->numbers, column->text});
    else if (column->numbers)
        log->copies[log->copy_count++] =
            (struct copy){column, bregman_add_number_column(&log->maker, name), NULL};
    else
        log->copies[log->copy_count++] =
            (struct copy){column, NULL, bregman_add_text_column(&log->maker, name)};
}

static bool is_named_for_slates(const struct bound_column *column) {
    return strcmp(column->folded, "slot") == 0 || strcmp(column->folded, "slots") == 0;
}

/* If memory runs out, the arena remembers. */
static void start_log(struct log_writer *log, const struct table_reading *reading, bool losses,
                      size_t slots, struct arena *arena) {
    const struct binding *table = &reading->binding;
    const struct bound_column *id = table->of[TABLE_ID], *time = table->of[TABLE_TIME];
    *log = (struct log_writer){.maker = start_table(arena, slots * table->rows)};
    if (slots > 1)
        log->copies = bregman_allocate(arena, 2 + reading->context.count, sizeof *log->copies);
    if (id) {
        repeat(log, "id", id);
    } else {
        log->ids = bregman_add_text_column(&log->maker, "id");
        log->id_text = bregman_allocate(arena, slots * table->rows, MADE_ID_SIZE);
    }
    if (time)
        repeat(log, "time", time);
    else
        log->rounds = bregman_add_number_column(&log->maker, "time");
    log->offers = bregman_add_text_column(&log->maker, "arms");
    if (slots > 1) {
        log->slot = bregman_add_number_column(&log->maker, "slot");
        log->slots = bregman_add_number_column(&log->maker, "slots");
    }
    log->arms = bregman_add_text_column(&log->maker, "arm");
    log->probabilities = bregman_add_number_column(&log->maker, "probability");
    log->values = bregman_add_number_column(&log->maker, losses ? "cost" : "reward");
    log->least = bregman_add_number_column(&log->maker, "least_probability");
    size_t namesakes = 0; /* with both, a reader would take any log for one of slates */
    for (size_t i = 0; i < reading->context.count; i++)
        namesakes += is_named_for_slates(reading->context.columns[i].cells);
    for (size_t i = 0; i < reading->context.count; i++) {
        const struct bound_column *column = reading->context.columns[i].cells;
        const bool clashes = (slots > 1 || namesakes > 1) && is_named_for_slates(column);
        repeat(log,
               clashes ? bregman_format(arena, "context_%s", column->folded)
                       : bregman_context_name(column->name),
               column);
    }
}

static const char *list_offer(struct log_writer *log, size_t row, const bregman_request *request) {
    char short_list[1024];
    const size_t size = bregman_list_arms(request, short_list, sizeof short_list) + 1;
    if (row > 0 && log->offers[row - 1] && size <= sizeof short_list &&
        strcmp(short_list, log->offers[row - 1]) == 0)
        return log->offers[row - 1];
    char *list = bregman_allocate(log->maker.arena, size, 1);
    if (list)
        bregman_list_arms(request, list, size);
    return list;
}

/* Writes down a slot of the bandit's latest decision, which was made for this row of the table. */
static void log_slot(struct log_writer *log, const struct table_reading *round, size_t table_row,
                     const char *id, const struct bandit *bandit, const struct draw *draw) {
    const size_t row = log->rows++, place = place_in(bandit->offer, draw->arm);
    const double *chances = chances_in(bandit, draw->seat.slot);
    if (log->ids)
        log->ids[row] = memcpy(log->id_text + row * MADE_ID_SIZE, id, MADE_ID_SIZE);
    if (log->rounds)
        log->rounds[row] = (double)rounds_of(bandit);
    if (log->slot) {
        log->slot[row] = (double)draw->seat.slot;
        log->slots[row] = (double)draw->seat.slots;
    }
    for (size_t i = 0; i < log->copy_count; i++) {
        const struct copy copy = log->copies[i];
        if (copy.numbers)
            copy.numbers[row] = copy.from->numbers[table_row];
        else if (copy.from->text)
            copy.text[row] = copy.from->text[table_row];
    }
    log->offers[row] = list_offer(log, row, &round->request);
    log->arms[row] = arm_name(bandit, draw->arm);
    log->probabilities[row] = chances[place];
    log->values[row] = round->values[place];
    log->least[row] = 1;
    for (size_t i = 0; i < bandit->offer.count; i++)
        log->least[row] = fmin(log->least[row], chances[i]);
}

/* ---- The rounds ---- */

/* A cell pays the same in any slot, so their order does not matter. */
static bregman_layout layout_of(const struct bandit_job *job) {
    return (bregman_layout){.slots = job->slots, .unordered = true};
}

static bregman_status pay(struct bandit *bandit, struct decision *first, const double *values,
                          bregman_error *error) {
    const size_t slots = bandit->policy.slots;
    double total = 0;
    for (struct decision *decision = first, *next = NULL; decision; decision = next) {
        const double value = values[place_in(bandit->offer, decision->draw.arm)];
        next = decision->link.newer;
        total += value;
        TRY(bregman_bandit_reward(bandit, decision, value, error));
    }
    bregman_bandit_show_row(bandit, values, total / (double)slots);
    return BREGMAN_OK;
}

static bregman_status play_round(struct bandit_job *job, const struct table_reading *round,
                                 struct log_writer *log, size_t row, bregman_error *error) {
    char id[MADE_ID_SIZE];
    const struct bound_column *ids = round->binding.of[TABLE_ID];
    if (!ids)
        bregman_make_id(job->runs, rounds_of(job->runs) + 1, id);
    const struct label label = {ids ? bregman_cell_text(ids, row, id) : id, !ids};
    const bregman_layout layout = layout_of(job);
    for (size_t run = 0; run < job->run_count; run++) {
        struct bandit *bandit = &job->runs[run];
        struct decision *first = NULL;
        TRY(run == 0
                ? bregman_job_decide(job, &round->request, layout, label, log != NULL, &first,
                                     error)
                : bregman_bandit_decide(bandit, &round->request, layout, false, &first, error));
        for (const struct decision *at = first; log && run == 0 && at; at = at->link.newer)
            log_slot(log, round, row, id, bandit, &at->draw);
        TRY(pay(bandit, first, round->values, error));
    }
    const size_t slots = job->runs->policy.slots;
    double sum = 0;
    for (size_t i = 0; i < round->request.arm_count; i++)
        sum += round->values[i];
    job->uniform_total += (double)slots * sum / (double)round->request.arm_count;
    job->table_rounds++;
    job->table_slots += slots;
    return BREGMAN_OK;
}

struct outputs {
    struct log_writer log, *wanted_log;
    struct table_maker trace;
    double *figures, *limits; /* NULL unless a trace is wanted */
};

static bregman_status trace_round(bregman_model *model, const struct outputs *outputs, size_t row,
                                  bregman_error *error) {
    const struct bandit_job *job = model->state;
    bregman_guarantee guarantee = {0};
    bregman_figure limit;
    TRY(bregman_bandit_job_certify(model, &guarantee, error));
    TRY(bregman_bandit_job_limit(model, &limit, error));
    bregman_fill_trace_row(outputs->figures, outputs->trace.rows, row, rounds_of(job->runs),
                           &guarantee, ON_AVERAGE);
    outputs->limits[row] = limit.value;
    return BREGMAN_OK;
}

static bregman_status play_row(bregman_model *model, struct table_reading *reading,
                               const struct outputs *outputs, size_t row, bregman_error *error) {
    struct bandit_job *job = model->state;
    TRY(bregman_read_round(job, reading, row, error));
    TRY(play_round(job, reading, outputs->wanted_log, row, error));
    if (reading->new_class)
        TRY(bregman_admit_class(job, reading->new_class, error));
    if (model->passing.failed)
        return OUT_OF_MEMORY(error);
    if (is_due(model->chart_series, job->table_rounds))
        TRY(bregman_mark_bandit(model, error));
    return outputs->figures ? trace_round(model, outputs, row, error) : BREGMAN_OK;
}

bregman_status bregman_bandit_guess(bregman_model *model, const bregman_table *sample,
                                    bregman_error *error) {
    const struct bandit_job *job = model->state;
    struct table_reading reading;
    return job->reads_logs ? bregman_guess_log(model, sample, error)
                           : bregman_lay_out_table(model, sample, &reading, error);
}

bregman_status bregman_bandit_feed(bregman_model *model, const bregman_table *table,
                                   bregman_table *results, bregman_table *trace,
                                   bregman_error *error) {
    const struct bandit_job *job = model->state;
    struct arena *arena = &model->passing;
    struct table_reading reading;
    if (job->reads_logs)
        return bregman_feed_log(model, table, results, trace, error);
    TRY(bregman_lay_out_table(model, table, &reading, error));
    struct outputs outputs = {.wanted_log = results ? &outputs.log : NULL};
    if (results)
        start_log(&outputs.log, &reading, job->runs->plan.range.losses, layout_of(job).slots,
                  arena);
    if (trace) {
        outputs.trace = start_table(arena, table->rows);
        outputs.figures = bregman_add_trace_columns(&outputs.trace);
        outputs.limits = bregman_add_number_column(&outputs.trace, "regret_limit");
    }
    if (arena->failed)
        return OUT_OF_MEMORY(error);

    bregman_status status = BREGMAN_OK;
    size_t row = 0, logged = 0;
    while (row < table->rows && status == BREGMAN_OK) {
        status = at_row(error, row, play_row(model, &reading, &outputs, row, error));
        row += status == BREGMAN_OK;
        logged = status == BREGMAN_OK ? outputs.log.rows : logged;
    }
    if (results)
        *results = made_table(&outputs.log.maker, logged);
    if (trace)
        *trace = made_table(&outputs.trace, row);
    return status;
}
