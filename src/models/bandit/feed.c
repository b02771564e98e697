/* Playing a table, a row a round, with a log and a trace. */
#include "models/bandit/feed.h"

#include "base/text.h"
#include "models/bandit/log_writer.h"
#include "models/chart_series.h"

static bool counts_rounds(const char *folded, size_t index) {
    return is_row_label(folded, index) ||
           (index == 0 && (strcmp(folded, "round") == 0 || strcmp(folded, "index") == 0));
}

bregman_use bregman_bandit_table_use(const bregman_model *model, const char *folded, size_t index) {
    const struct bandit_job *job = model->state;
    if (!folded)
        return job->target ? BREGMAN_USE_NOTHING : BREGMAN_USE_NUMBERS;
    if (job->target && strcmp(folded, job->target) == 0)
        return BREGMAN_USE_LABEL;
    if (bregman_patterns_match(&job->log.ignored, folded))
        return BREGMAN_USE_NOTHING;
    if (strcmp(folded, "id") == 0)
        return BREGMAN_USE_TEXT;
    if (bregman_names_time(folded) || counts_rounds(folded, index))
        return BREGMAN_USE_LABEL;
    return job->target ? bregman_context_use(job->log.context, folded) : BREGMAN_USE_ANY;
}

/* Returns false if the column has no role of its own. */
static bool take_role(const struct bandit_job *job, struct table_reading *reading, size_t index,
                      const char *folded) {
    const bregman_column *column = &reading->table->columns[index];
    if (job->target && strcmp(folded, job->target) == 0)
        reading->target = index;
    else if (bregman_patterns_match(&job->log.ignored, folded))
        return true;
    else if (strcmp(folded, "id") == 0)
        reading->id = column;
    else if (bregman_names_time(folded) || bregman_holds_dates(column, reading->table->rows))
        reading->time = reading->time ? reading->time : column;
    else
        return counts_rounds(folded, index);
    return true;
}

static bregman_status lay_out(bregman_model *model, const bregman_table *table,
                              struct table_reading *reading, bregman_error *error) {
    const struct bandit_job *job = model->state;
    if (table->width == 0)
        return FAIL(error, BREGMAN_BAD_DATA, "the table is empty");
    struct names header;
    TRY(bregman_read_header(table, &header, &model->passing, error));
    TRY(bregman_check_column_lists(model, table, error));
    *reading = (struct table_reading){
        .table = table,
        .free_columns = bregman_allocate(&model->passing, table->width, sizeof(bool)),
        .target = BREGMAN_NOWHERE};
    for (size_t i = 0; i < table->width; i++) {
        const char *folded =
            bregman_fold(&model->passing, header.written[i], strlen(header.written[i]));
        if (model->passing.failed)
            return OUT_OF_MEMORY(error);
        reading->free_columns[i] = !has_header(table) || !take_role(job, reading, i, folded);
    }
    return (job->target ? bregman_lay_out_classes : bregman_lay_out_arms)(model, reading, error);
}

bregman_status bregman_bandit_guess_table(bregman_model *model, const bregman_table *sample,
                                          bregman_error *error) {
    struct table_reading reading;
    return lay_out(model, sample, &reading, error);
}

static bregman_status play_round(struct bandit_job *job, const struct table_reading *round,
                                 struct log_writer *log, size_t row, bregman_error *error) {
    char id[MADE_ID_SIZE];
    if (!round->id)
        bregman_make_id(job->runs, job->runs->policy.decisions + 1, id);
    const struct label label = {round->id ? bregman_cell_text(round->id, row, id) : id, !round->id};
    for (size_t run = 0; run < job->run_count; run++) {
        struct bandit *bandit = &job->runs[run];
        struct decision *decision = NULL;
        TRY(run == 0
                ? bregman_job_decide(job, &round->request, label, log != NULL, &decision, error)
                : bregman_bandit_decide(bandit, &round->request, false, &decision, error));
        const size_t place = place_in(bandit->offer, decision->draw.arm);
        if (log && run == 0)
            bregman_log_round(log, row, bandit, &round->request, place, round->values[place]);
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
    TRY((job->target ? bregman_read_classes : bregman_read_arms)(model, reading, row, error));
    TRY(play_round(job, reading, outputs->wanted_log, row, error));
    if (reading->new_class)
        TRY(bregman_admit_class(job, reading->new_class, error));
    if (model->passing.failed)
        return OUT_OF_MEMORY(error);
    if (is_due(model->chart_series, job->table_rounds))
        TRY(bregman_mark_bandit(model, error));
    return outputs->figures ? trace_round(model, outputs, row, error) : BREGMAN_OK;
}

bregman_status bregman_bandit_play_table(bregman_model *model, const bregman_table *table,
                                         bregman_table *results, bregman_table *trace,
                                         bregman_error *error) {
    const struct bandit_job *job = model->state;
    struct arena *arena = &model->passing;
    struct table_reading reading;
    TRY(lay_out(model, table, &reading, error));
    struct outputs outputs = {.wanted_log = results ? &outputs.log : NULL};
    if (results)
        bregman_start_log(&outputs.log, arena, table, reading.id, reading.time,
                          job->runs->plan.range.losses);
    for (size_t i = 0; results && i < reading.context.count; i++)
        bregman_log_context(&outputs.log, table->columns[reading.context.columns[i]]);
    if (trace) {
        outputs.trace = bregman_start_table(arena, table->rows, TRACE_COLUMNS + 1);
        outputs.figures = bregman_add_trace_columns(&outputs.trace);
        outputs.limits =
            bregman_add_columns(&outputs.trace, "", &(const char *){"regret_limit"}, 1);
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
