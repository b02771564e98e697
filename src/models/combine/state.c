/* The state of `combine`, and its table of functions. */
#include "base/error.h"
#include "base/text.h"
#include "models/combine/combine.h"

size_t bregman_enter_expert(bregman_model *model, const char *name) {
    struct combine *combine = model->state;
    struct combiner *combiner = &combine->combiner;
    const size_t length = strlen(name);
    const size_t known = bregman_look_up(&combiner->names, name, length);
    const char *folded =
        known == BREGMAN_NOWHERE ? bregman_fold(&model->passing, name, length) : NULL;
    if (!folded)
        return known;
    const size_t place = bregman_look_up(&combiner->names, folded, strlen(folded));
    if (place != BREGMAN_NOWHERE)
        return place;
    const size_t count = combiner->names.count;
    if (!bregman_grow(&model->lasting, &combine->written_names, &combine->written_room, count + 1,
                      sizeof(char *)))
        return BREGMAN_NOWHERE;
    combine->written_names[count] = bregman_format(&model->lasting, "%s", name);
    return combine->written_names[count]
               ? bregman_enter(&combiner->names, folded, strlen(folded), &combiner->arena)
               : BREGMAN_NOWHERE;
}

static void exchange(bregman_model *model, struct archive *archive) {
    struct combine *combine = model->state;
    bregman_archive_flag(archive, &combine->settled);
    bregman_archive_flag(archive, &combine->rounds_chosen);
    bregman_archive_flag(archive, &combine->last_was_blank);
    bregman_archive_count(archive, &combine->time_kind);
    if (!is_version_1(archive)) {
        bregman_archive_flag(archive, &combine->assumes_one_step);
        archive_number(archive, &combine->stride.months);
        archive_number(archive, &combine->stride.seconds);
        archive_number(archive, &combine->counted.time);
        archive_number(archive, &combine->counted.day);
        bregman_archive_word(archive, &combine->counted.date);
        bregman_archive_word(archive, &combine->counted.clock);
        archive->damaged |=
            !(combine->stride.months >= 0 && combine->stride.months <= 12 * 9999 &&
              combine->stride.seconds >= 0 &&
              isfinite(combine->stride.seconds + combine->counted.time + combine->counted.day));
    }
    bregman_combiner_archive(&combine->combiner, archive);
    const size_t count = combine->combiner.names.count;
    if (!bregman_grow(&model->lasting, &combine->written_names, &combine->written_room, count,
                      sizeof(char *)))
        return;
    for (size_t i = 0; i < count; i++) {
        bregman_archive_text(archive, &combine->written_names[i]);
        archive->damaged = archive->damaged || !combine->written_names[i];
    }
}

static bregman_status open_combine(bregman_model *model, struct archive *saved,
                                   bregman_error *error) {
    struct combine *combine = model->state;
    TRY(bregman_read_combine_options(model, error));
    if (saved)
        exchange(model, saved);
    if (saved && !combine->settled &&
        combine->combiner.names.count + combine->combiner.level_count > 0)
        saved->damaged = true;
    if (saved && !saved->damaged)
        TRY(bregman_check_loaded_intervals(model, error));
    combine->rounds_chosen = combine->rounds_chosen ||
                             bregman_options_given(&model->options, "block") ||
                             bregman_options_given(&model->options, "delay");
    combine->experts_before = combine->combiner.experts;
    combine->series_before = combine->combiner.series.count;
    return combine->combiner.arena.failed || combine->combiner.learning.failed
               ? OUT_OF_MEMORY(error)
               : BREGMAN_OK;
}

static void close_combine(bregman_model *model) {
    struct combine *combine = model->state;
    bregman_combiner_free(&combine->combiner);
    bregman_combiner_free(&combine->ahead);
    bregman_drop_submissions(&combine->hub.gathered);
}

const struct job bregman_combine_job = {
    .kind = "combine",
    .options = bregman_combine_options,
    .roles = bregman_combine_roles,
    .state_size = sizeof(struct combine),
    .open = open_combine,
    .write = exchange,
    .close = close_combine,
    .column_use = bregman_hub_column_use,
    .guess = bregman_combine_guess,
    .feed = bregman_combine_feed,
    .trace_open_round = bregman_combine_trace_open_round,
    .certify = bregman_combine_certify,
    .summarise = bregman_combine_summarise,
    .finish_summary = bregman_combine_finish_summary,
    .chart = bregman_combine_chart,
};
