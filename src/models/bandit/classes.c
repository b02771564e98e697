#include "models/bandit/feed.h"

enum { MOST_CLASSES = 1000, SCANNED_ROWS = 1000 };

bregman_status bregman_admit_class(struct bandit_job *job, const char *label,
                                   bregman_error *error) {
    const bregman_request request = {.arm_count = 1, .arms = &(bregman_arm){.name = label}};
    for (size_t run = 0; run < job->run_count; run++)
        TRY(bregman_bandit_take_offer(&job->runs[run], &request, error));
    return BREGMAN_OK;
}

static bregman_status scan_labels(struct bandit_job *job, struct table_reading *reading,
                                  bregman_error *error) {
    const bregman_table *table = reading->table;
    for (size_t row = 0; row < table->rows && row < SCANNED_ROWS; row++) {
        const char *label =
            bregman_cell_text(&table->columns[reading->target], row, reading->digits);
        if (label)
            TRY(bregman_admit_class(job, label, error));
    }
    return BREGMAN_OK;
}

bregman_status bregman_lay_out_classes(bregman_model *model, struct table_reading *reading,
                                       bregman_error *error) {
    struct bandit_job *job = model->state;
    if (reading->target == BREGMAN_NOWHERE)
        return FAIL(error, BREGMAN_BAD_DATA, "there is no column '%.100s' for --target",
                    job->target);
    reading->values = new_vector(&model->passing, MOST_CLASSES + job->runs->names.count +
                                                      job->log.declared.arm_count);
    TRY(bregman_open_context(job->log.context, reading->table, reading->free_columns,
                             &reading->context, &model->lasting, &model->passing, error));
    const bool unknown = job->runs->names.count == 0 && job->log.declared.arm_count == 0;
    return unknown ? scan_labels(job, reading, error) : BREGMAN_OK;
}

/* `right` is the class's place in the offer, or BREGMAN_NOWHERE if it is new. */
static bregman_status find_class(const struct bandit_job *job, const char *label, size_t *right,
                                 bregman_error *error) {
    if (!label)
        return FAIL(error, BREGMAN_BAD_DATA, "the class is missing: fill it in, or remove the row");
    if (job->log.declared.arm_count > 0)
        return bregman_find_offered(&job->log.declared, label, right, error);
    *right = bregman_look_up(&job->runs->names, label, strlen(label));
    if (job->runs->names.count >= MOST_CLASSES && *right == BREGMAN_NOWHERE)
        return FAIL(error, BREGMAN_BAD_DATA,
                    "the target has more than %d values: if they are classes, list them in --arms",
                    MOST_CLASSES);
    return BREGMAN_OK;
}

/* A class that is a small whole number is formatted and looked up only once. */
static bregman_status read_class(const struct bandit_job *job, struct table_reading *reading,
                                 size_t row, size_t *right, bregman_error *error) {
    const bregman_column *column = &reading->table->columns[reading->target];
    const double number = column->text ? NAN : column->numbers[row];
    const bool is_small = number >= 0 && number < NUMBERED_CLASSES && number == (int)number;
    size_t *place = is_small ? &reading->places[(int)number] : &(size_t){0};
    reading->new_class = NULL;
    if (*place == 0) {
        const char *label = bregman_cell_text(column, row, reading->digits);
        TRY(find_class(job, label, right, error));
        reading->new_class = *right == BREGMAN_NOWHERE ? label : NULL;
        *place = *right + 1; /* still 0 if it is new */
    }
    *right = *place - 1;
    return BREGMAN_OK;
}

bregman_status bregman_read_classes(bregman_model *model, struct table_reading *reading, size_t row,
                                    bregman_error *error) {
    struct bandit_job *job = model->state;
    const struct range range = job->runs->plan.range;
    const bregman_table *table = reading->table;
    size_t right = 0;
    TRY(at_cell(error, row, reading->target, read_class(job, reading, row, &right, error)));
    reading->request = job->log.declared;
    if (reading->request.arm_count == 0)
        TRY(bregman_offer_known(&job->log, job->runs, NULL, &reading->request, error));
    TRY(check_value(range, 0, error));
    TRY(check_value(range, 1, error));
    for (size_t i = 0; i < reading->request.arm_count; i++)
        reading->values[i] = (i == right) != range.losses;
    bregman_read_context(&reading->context, table, row, &reading->request);
    return BREGMAN_OK;
}
