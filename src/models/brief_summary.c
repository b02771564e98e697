/* A summary that puts off what is costly and seldom read. */
#include "base/error.h"
#include "models/model.h"

#include <bregman/host.h>

bregman_status bregman_brief_summary(bregman_model *model, const bregman_value **summary,
                                     bregman_error *error) {
    model->may_put_off = true;
    const bregman_status status = bregman_summary(model, summary, error);
    const struct packed note = model->note;
    model->may_put_off = false;
    model->note = (struct packed){0};
    if (status == BREGMAN_OK && note.numbers) {
        const bregman_value *certificate = bregman_item(*summary, "certificate");
        bregman_replace_by_note(certificate, "regret", note);
        bregman_replace_by_note(certificate, "comparator_gap", note);
    }
    return status;
}

bregman_status bregman_finish_summary(bregman_model *model, const double *note, size_t count,
                                      const bregman_value **values, bregman_error *error) {
    TRY(bregman_begin_call(model, NULL, error));
    if (!model->job->finish_summary)
        return FAIL(error, BREGMAN_UNSUPPORTED, "a model of kind %s leaves no notes",
                    model->job->kind);
    struct branch root = bregman_summary_root(&model->passing, MOST_PUT_OFF);
    TRY(model->job->finish_summary(model, (struct packed){note, count}, &root, error));
    *values = root.value;
    return model->passing.failed ? OUT_OF_MEMORY(error) : BREGMAN_OK;
}
