/* The public calls that any kind of model answers: tables in; tables and a summary out. */
#include "base/error.h"
#include "base/text.h"
#include "models/model.h"
#include "table/census.h"
#include "table/feature_kinds.h"

#include <bregman/host.h>

enum { MOST_SUMMARY_KEYS = 40, MOST_WARNINGS = 16 + MOST_ODDITIES };

bregman_use bregman_column_use(const bregman_model *model, const char *name, size_t index) {
    struct arena arena = {0};
    const char *folded = name ? bregman_fold(&arena, name, strlen(name)) : NULL;
    if (name && !folded) /* out of memory, but this is only advice */
        return BREGMAN_USE_ANY;
    bregman_use use = BREGMAN_USE_NOTHING;
    if (!(model->job->column_use && model->job->column_use(model, folded, &use)) &&
        model->schema.roles)
        use = bregman_type_by_name(&model->schema, folded, index);
    if (use == BREGMAN_USE_ANY && name && model->schema.roles &&
        reads_as_code(&model->schema, bregman_role_by_name(&model->schema, folded, index), name))
        use = BREGMAN_USE_LABEL;
    bregman_arena_clear(&arena);
    return use;
}

bool bregman_column_has_role(const bregman_model *model, const char *name) {
    struct arena arena = {0};
    const char *folded = bregman_fold(&arena, name, strlen(name));
    const size_t role = folded && model->schema.roles
                            ? bregman_role_by_name(&model->schema, folded, 0)
                            : UNUSED_COLUMN;
    bregman_arena_clear(&arena);
    return role < MOST_ROLES && role != model->schema.rest;
}

bregman_status bregman_check_shape(const bregman_table *table, bregman_error *error) {
    for (size_t i = 0; i < table->width; i++) {
        const bregman_column *column = &table->columns[i];
        const bool one_kind = !column->numbers != !column->text;
        if ((table->rows > 0 && !one_kind) || !column->name != !table->columns[0].name)
            return at_cell(error, BREGMAN_NOWHERE, i,
                           FAIL(error, BREGMAN_BAD_DATA,
                                "a column holds numbers or text, and has a name if any other has"));
    }
    return BREGMAN_OK;
}

static bregman_status check_table(const bregman_model *model, const bregman_table *table,
                                  bregman_error *error) {
    if (!model->job->feed)
        return FAIL(error, BREGMAN_UNSUPPORTED, "a model of kind %s reads no tables",
                    model->job->kind);
    return bregman_check_shape(table, error);
}

bregman_status bregman_guess(bregman_model *model, const bregman_table *sample,
                             bregman_error *error) {
    TRY(bregman_begin_call(model, NULL, error));
    TRY(check_table(model, sample, error));
    return model->job->guess(model, sample, error);
}

bregman_status bregman_feed(bregman_model *model, const bregman_table *table,
                            bregman_table *results, bregman_table *trace, bregman_error *error) {
    if (results)
        *results = (bregman_table){0};
    if (trace)
        *trace = (bregman_table){0};
    TRY(bregman_begin_call(model, NULL, error));
    TRY(check_table(model, table, error));
    return (model->job->streams ? bregman_feed_in_order : model->job->feed)(model, table, results,
                                                                            trace, error);
}

void bregman_note_short_years(bregman_model *model) {
    model->schema.has_short_years = true;
}

bregman_status bregman_trace_open_round(bregman_model *model, bregman_table *trace,
                                        bregman_error *error) {
    TRY(bregman_begin_call(model, NULL, error));
    if (!trace)
        return BREGMAN_OK;
    *trace = (bregman_table){0};
    return model->job->trace_open_round ? model->job->trace_open_round(model, trace, error)
                                        : BREGMAN_OK;
}

bregman_status bregman_certificate(bregman_model *model, bregman_guarantee *guarantee,
                                   bregman_error *error) {
    bregman_guarantee found = {0};
    TRY(bregman_begin_call(model, NULL, error));
    TRY(model->job->certify(model, &found, error));
    bregman_check_regret(&found, promise_of(model));
    if (guarantee)
        *guarantee = found;
    return BREGMAN_OK;
}

static void add_certificate(bregman_model *model, struct branch *summary,
                            const bregman_guarantee *guarantee, const bregman_figure *limit) {
    const char *keys[] = {"regret", "linearized_regret", "bound", "worst_case_bound",
                          "comparator_gap"};
    const bregman_figure figures[] = {guarantee->regret, guarantee->linearized_regret,
                                      guarantee->bound, guarantee->worst_case_bound,
                                      guarantee->comparator_gap};
    struct branch certificate = bregman_add_branch(summary, "certificate", BREGMAN_OBJECT, 10);
    bregman_add_text(&certificate, "against", guarantee->against);
    const char *reason = NULL;
    for (size_t i = 0; i < 5; i++) {
        const char *why = figures[i].why_missing;
        bregman_add_number(&certificate, keys[i], figures[i].value);
        if (why && !(reason && strstr(reason, why)))
            reason = reason ? bregman_format(summary->arena, "%s; %s", reason, why) : why;
    }
    if (limit)
        bregman_add_number(&certificate, "regret_limit", limit->value);
    bregman_add_text(&certificate, "reason", reason);
    if (model->job->add_to_certificate)
        model->job->add_to_certificate(model, &certificate);
}

bregman_status bregman_summary(bregman_model *model, const bregman_value **summary,
                               bregman_error *error) {
    bregman_guarantee guarantee;
    TRY(bregman_certificate(model, &guarantee, error));
    struct branch root = bregman_summary_root(&model->passing, MOST_SUMMARY_KEYS);
    struct branch warnings = bregman_add_branch(&root, "warnings", BREGMAN_LIST, MOST_WARNINGS);
    TRY(model->job->summarise(model, &guarantee, &root, &warnings, error));
    if (model->schema.census) {
        bregman_add_census(&root, model->schema.census);
        bregman_warn_of_cells(&warnings, model->schema.census);
    }
    bregman_figure limit;
    if (model->job->regret_limit)
        TRY(model->job->regret_limit(model, &limit, error));
    add_certificate(model, &root, &guarantee, model->job->regret_limit ? &limit : NULL);
    bregman_add_text(&root, "kernels", model->kernels->name);
    if (model->passing.failed)
        return OUT_OF_MEMORY(error);
    if (summary)
        *summary = root.value;
    return BREGMAN_OK;
}
