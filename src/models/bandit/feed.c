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
};

static void repeat(struct table_maker *maker, const char *name, const struct bound_column *column) {
    bregman_add_column(maker, (bregman_column){name, column->numbers, column->text});
}

/* If memory runs out, the arena remembers. */
static void start_log(struct log_writer *log, const struct table_reading *reading, bool losses,
                      struct arena *arena) {
    const struct binding *table = &reading->binding;
    const struct bound_column *id = table->of[TABLE_ID], *time = table->of[TABLE_TIME];
    *log = (struct log_writer){.maker = start_table(arena, table->rows)};
    if (id) {
        repeat(&log->maker, "id", id);
    } else {
        log->ids = bregman_add_text_column(&log->maker, "id");
        log->id_text = bregman_allocate(arena, table->rows, MADE_ID_SIZE);
    }
    if (time)
        repeat(&log->maker, "time", time);
    else
        log->rounds = bregman_add_number_column(&log->maker, "time");
    log->offers = bregman_add_text_column(&log->maker, "arms");
    log->arms = bregman_add_text_column(&log->maker, "arm");
    log->probabilities = bregman_add_number_column(&log->maker, "probability");
    log->values = bregman_add_number_column(&log->maker, losses ? "cost" : "reward");
    log->least = bregman_add_number_column(&log->maker, "least_probability");
    for (size_t i = 0; i < reading->context.count; i++) {
        const struct bound_column *column = reading->context.columns[i].cells;
        repeat(&log->maker, bregman_context_name(column->name), column);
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

/* Writes down the bandit's latest decision, which chose the arm at `place` in the request. */
static void log_round(struct log_writer *log, size_t row, const char *id,
                      const struct bandit *bandit, const bregman_request *request, size_t place,
                      double value) {
    if (log->ids)
        log->ids[row] = memcpy(log->id_text + row * MADE_ID_SIZE, id, MADE_ID_SIZE);
    if (log->rounds)
        log->rounds[row] = (double)bandit->policy.decisions;
    log->offers[row] = list_offer(log, row, request);
    log->arms[row] = arm_name(bandit, bandit->offer.arms[place]);
    log->probabilities[row] = bandit->probabilities[place];
    log->values[row] = value;
    log->least[row] = 1;
    for (size_t i = 0; i < request->arm_count; i++)
        log->least[row] = fmin(log->least[row], bandit->probabilities[i]);
}

/* ---- The rounds ---- */

static bregman_status play_round(struct bandit_job *job, const struct table_reading *round,
                                 struct log_writer *log, size_t row, bregman_error *error) {
    char id[MADE_ID_SIZE];
    const struct bound_column *ids = round->binding.of[TABLE_ID];
    if (!ids)
        bregman_make_id(job->runs, job->runs->policy.decisions + 1, id);
    const struct label label = {ids ? bregman_cell_text(ids, row, id) : id, !ids};
    for (size_t run = 0; run < job->run_count; run++) {
        struct bandit *bandit = &job->runs[run];
        struct decision *decision = NULL;
        TRY(run == 0
                ? bregman_job_decide(job, &round->request, label, log != NULL, &decision, error)
                : bregman_bandit_decide(bandit, &round->request, false, &decision, error));
        const size_t place = place_in(bandit->offer, decision->draw.arm);
        if (log && run == 0)
            log_round(log, row, id, bandit, &round->request, place, round->values[place]);
        bregman_bandit_show_row(bandit, round->values, round->values[place]);
        TRY(bregman_bandit_reward(bandit, decision, round->values[place], error));
    }
    double sum = 0;
    for (size_t i = 0; i < round->request.arm_count; i++)
        sum += round->values[i];
    job->uniform_total += sum / (double)round->request.arm_count;
    job->table_rounds++;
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
    bregman_fill_trace_row(outputs->figures, outputs->trace.rows, row, job->runs->policy.decisions,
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
        start_log(&outputs.log, &reading, job->runs->plan.range.losses, arena);
    if (trace) {
        outputs.trace = start_table(arena, table->rows);
        outputs.figures = bregman_add_trace_columns(&outputs.trace);
        outputs.limits = bregman_add_number_column(&outputs.trace, "regret_limit");
    }
    if (arena->failed)
        return OUT_OF_MEMORY(error);

    bregman_status status = BREGMAN_OK;
    size_t row = 0;
    while (row < table->rows && status == BREGMAN_OK) {
        status = at_row(error, row, play_row(model, &reading, &outputs, row, error));
        row += status == BREGMAN_OK;
    }
    if (results)
        *results = made_table(&outputs.log.maker, row);
    if (trace)
        *trace = made_table(&outputs.trace, row);
    return status;
}
