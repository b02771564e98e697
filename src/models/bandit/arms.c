#include "base/text.h"
#include "models/bandit/feed.h"

static bregman_status list_arms(bregman_model *model, struct table_reading *reading,
                                bregman_error *error) {
    const bregman_table *table = reading->table;
    for (size_t i = 0; i < table->width; i++) {
        const bregman_column *column = &table->columns[i];
        if (!reading->free_columns[i])
            continue;
        const size_t first = bregman_first_value(column, table->rows);
        if (column->text && first != BREGMAN_NOWHERE)
            return at_cell(error, first, i,
                           FAIL(error, BREGMAN_BAD_DATA,
                                "this column holds text, not an arm's numbers: leave it out with "
                                "--ignore, or name it with --target if it holds classes"));
        reading->arms[reading->arm_count].name =
            column->name && column->name[0]
                ? column->name
                : bregman_format(&model->passing, "%zu", reading->arm_count + 1);
        reading->arm_columns[reading->arm_count++] = i;
    }
    if (reading->arm_count == 0)
        return FAIL(error, BREGMAN_BAD_DATA, "there is no column of numbers to be an arm");
    return model->passing.failed ? OUT_OF_MEMORY(error) : BREGMAN_OK;
}

/* A column is an arm that the bandit knows, whatever its case or, without a header, its name. */
static bregman_status match_known_arms(bregman_model *model, struct table_reading *reading,
                                       bregman_error *error) {
    const struct bandit *bandit = ((struct bandit_job *)model->state)->runs;
    struct names known;
    if (!bregman_fold_arms(bandit, &known, &model->passing))
        return OUT_OF_MEMORY(error);
    for (size_t i = 0; i < reading->arm_count; i++) {
        const char *name = reading->arms[i].name;
        const char *folded = bregman_fold(&model->passing, name, strlen(name));
        if (!folded)
            return OUT_OF_MEMORY(error);
        const bool by_place = !has_header(reading->table) && known.count == reading->arm_count;
        const size_t arm = by_place ? i : bregman_names_find(&known, folded);
        if (arm != BREGMAN_NOWHERE)
            reading->arms[i].name = arm_name(bandit, arm);
    }
    return BREGMAN_OK;
}

bregman_status bregman_lay_out_arms(bregman_model *model, struct table_reading *reading,
                                    bregman_error *error) {
    const struct bandit_job *job = model->state;
    const size_t width = reading->table->width;
    if (!job->directed)
        return FAIL(error, BREGMAN_BAD_OPTION,
                    "say whether the table holds --rewards (higher is better) or --losses");
    if (is_contextual(job->runs))
        return FAIL(error, BREGMAN_BAD_OPTION,
                    "this model chooses by context, which a table of arms lacks: give --target");
    if (bregman_options_given(&model->options, "arms"))
        return FAIL(error, BREGMAN_BAD_OPTION,
                    "--arms needs --target: here the columns are the arms");
    reading->arm_columns = bregman_allocate(&model->passing, width, sizeof(size_t));
    reading->arms = bregman_allocate(&model->passing, width, sizeof(bregman_arm));
    reading->offered = bregman_allocate(&model->passing, width, sizeof(bregman_arm));
    reading->values = new_vector(&model->passing, width);
    if (model->passing.failed)
        return OUT_OF_MEMORY(error);
    TRY(list_arms(model, reading, error));
    return match_known_arms(model, reading, error);
}

bregman_status bregman_read_arms(bregman_model *model, struct table_reading *reading, size_t row,
                                 bregman_error *error) {
    const struct range range = ((const struct bandit_job *)model->state)->runs->plan.range;
    size_t count = 0;
    for (size_t i = 0; i < reading->arm_count; i++) {
        const size_t index = reading->arm_columns[i];
        const double *numbers = reading->table->columns[index].numbers;
        if (!numbers || isnan(numbers[row]))
            continue;
        TRY(at_cell(error, row, index, check_value(range, numbers[row], error)));
        reading->offered[count] = reading->arms[i];
        reading->values[count++] = numbers[row];
    }
    reading->request = (bregman_request){.arm_count = count, .arms = reading->offered};
    return count > 0 ? BREGMAN_OK
                     : FAIL(error, BREGMAN_BAD_DATA, "the row offers no arm: fill or remove it");
}
