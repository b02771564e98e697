/* How a hub's tables are recognised, and their cells read. */
#include "base/error.h"
#include "base/text.h"
#include "models/combine/combine.h"
#include "table/census.h"

#include <bregman/host.h>

bool bregman_reads_hub(const bregman_model *model) {
    if (model->job != &bregman_combine_job)
        return false;
    const char *type = bregman_options_text(&model->options, "output-type");
    return type ? strcmp(type, "none") != 0 : ((struct combine *)model->state)->hub.is_expected;
}

/* Whoever names the models' column or the levels' has said how to read the table. */
bool bregman_is_hub_table(const bregman_model *model, const bregman_table *table) {
    const struct combine *combine = model->state;
    size_t found = 0;
    for (size_t i = 0; i < table->width; i++)
        for (const char *const *name = NAMES("output_type", "output_type_id", "value");
             table->columns[i].name && *name; name++)
            found += bregman_same_word(table->columns[i].name, *name);
    return found >= 3 && !combine->settled && !has_role(combine, ROLE_MODEL) &&
           !model->schema.is_set[ROLE_QUANTILE];
}

void bregman_note_header(bregman_model *model, const bregman_table *header) {
    if (model->job == &bregman_combine_job && bregman_is_hub_table(model, header))
        ((struct combine *)model->state)->hub.is_expected = true;
}

bool bregman_hub_column_use(const bregman_model *model, const char *folded, bregman_use *use) {
    const struct patterns *named = model->schema.named;
    if (!folded || !bregman_reads_hub(model))
        return false;
    if (bregman_is_among(NAMES("value", HUB_OUTCOMES), folded) ||
        bregman_patterns_name(&named[ROLE_TARGET], folded))
        *use = BREGMAN_USE_NUMBERS;
    else if (bregman_is_among(NAMES(HUB_ORIGINS, HUB_TIMES, "as_of", "output_type_id"), folded) ||
             bregman_patterns_name(&named[ROLE_TIME], folded) ||
             bregman_patterns_name(&named[ROLE_ORIGIN], folded))
        *use = BREGMAN_USE_LABEL;
    else
        *use = BREGMAN_USE_TEXT;
    return true;
}

bregman_status bregman_hub_header(bregman_model *model, const bregman_table *table,
                                  struct names *header, bregman_error *error) {
    TRY(bregman_check_shape(table, error));
    return bregman_read_header(&model->schema, table, header, &model->passing, error);
}

const bregman_column *bregman_hub_column(const bregman_table *table, const struct names *header,
                                         const char *const *names) {
    for (; *names; names++)
        if (bregman_names_find(header, *names) != BREGMAN_NOWHERE)
            return &table->columns[bregman_names_find(header, *names)];
    return NULL;
}

const bregman_column *bregman_hub_role(const bregman_model *model, size_t role,
                                       const bregman_table *table, const struct names *header,
                                       const char *const *usual) {
    const struct patterns *named = &model->schema.named[role];
    const bregman_column *column =
        named->count > 0 ? bregman_hub_column(table, header, NAMES(named->folded[0])) : NULL;
    const bool is_stated =
        bregman_options_given(&model->options, bregman_combine_roles[role].option.name);
    return column || (is_stated && role != ROLE_TIME) ? column
                                                      : bregman_hub_column(table, header, usual);
}

/* R writes NA for a task id that does not apply. As a location it is Namibia. */
const char *bregman_hub_cell(const bregman_column *column, const char *folded, size_t row,
                             char digits[WRITTEN_NUMBER_SIZE]) {
    if (column->numbers)
        return isnan(column->numbers[row]) ? NULL
                                           : bregman_write_shortest(digits, column->numbers[row]);
    const char *text = column->text[row];
    return !text || !text[0] || (strcmp(text, "NA") == 0 && strcmp(folded, "location") != 0) ? NULL
                                                                                             : text;
}

bool bregman_restates_dates(const char *folded) {
    return bregman_is_among(NAMES("*_date", "*epiweek*", "origin_*", "round_id"), folded);
}

bregman_status bregman_hub_date(const char *text, struct moment *moment, bregman_error *error) {
    if (!text)
        return FAIL(error, BREGMAN_BAD_DATA, "the date is missing: every row needs one");
    if (!bregman_read_time(text, moment))
        return FAIL(error, BREGMAN_BAD_DATA, "'%.80s' is not a date: write it as 2024-03-09", text);
    return BREGMAN_OK;
}

bregman_status bregman_hub_numbers(const bregman_table *table, const bregman_column *column,
                                   bregman_error *error) {
    if (!column || !column->text)
        return BREGMAN_OK;
    const size_t first = bregman_first_value(column, table->rows);
    return bregman_require_numbers(
        &(struct bound_column){.index = (size_t)(column - table->columns),
                               .content = first == BREGMAN_NOWHERE ? HOLDS_NOTHING : HOLDS_TEXT,
                               .first = first,
                               .text = column->text},
        error);
}

bregman_status bregman_account_for(bregman_model *model, const char *folded, const char *role,
                                   const char *reason, bregman_error *error) {
    struct bound_column column = {folded, folded, .role = role ? ROLE_MODEL : UNUSED_COLUMN,
                                  .content = HOLDS_TEXT, .remark = role ? role : reason};
    return bregman_take_census(&model->schema,
                               &(struct binding){.width = 1, .has_names = true, .columns = &column},
                               error);
}
