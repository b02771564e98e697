#include "models/forms.h"

#include "base/error.h"
#include "base/text.h"
#include "models/model.h"
#include "table/census.h"
#include "table/missing.h"

const struct option_spec bregman_missing_option =
    OPTION("missing", "MARK", NULL,
           "a cell that means missing, such as -999; repeat it, or join several with commas", TEXT,
           REPLACEABLE);

const bregman_reading *bregman_reading_of(const bregman_model *model) {
    return &model->forms.reading;
}

bregman_status bregman_take_marks(struct forms *forms, struct options *options,
                                  bregman_error *error) {
    const bregman_reading *reading = &forms->reading;
    TRY(bregman_add_marks(&forms->reading, bregman_options_text(options, "missing"), error));
    char list[BREGMAN_MOST_MARKS * BREGMAN_MARK_SIZE + 1] = "", *end = list;
    for (size_t i = 0; i < reading->mark_count; i++)
        end = stpcpy(stpcpy(end, ","), reading->marks[i].text);
    return *list ? bregman_options_settle(options, "missing", list + 1, error) : BREGMAN_OK;
}

void bregman_name_cells(bregman_model *model, bregman_cell_namer *namer, void *user) {
    if (!model->schema.census)
        return;
    model->schema.census->oddities.name_cell = namer;
    model->schema.census->oddities.user = user;
}

bregman_status bregman_watch_numbers(bregman_model *model, const char *name, const double *numbers,
                                     size_t count, bregman_error *error) {
    struct extremes extremes = {0};
    bregman_widen_extremes(&extremes, numbers, count);
    if (!extremes.has_far || !model->schema.census)
        return BREGMAN_OK;
    bregman_note_oddity(&model->schema.census->oddities,
                        (struct oddity){name, .value = bregman_far_value(&extremes), NAN}, NULL,
                        &model->lasting);
    return model->lasting.failed ? OUT_OF_MEMORY(error) : BREGMAN_OK;
}

/* ---- Units ---- */

static bool remember(struct forms *forms, const char *folded, const char *unit,
                     struct arena *arena) {
    const size_t count = forms->columns.count;
    if (!bregman_grow(arena, &forms->units, &forms->unit_room, count + 1, sizeof *forms->units) ||
        !(forms->units[count] = *unit ? bregman_copy_text(arena, unit) : "") ||
        bregman_enter(&forms->columns, folded, strlen(folded), arena) == BREGMAN_NOWHERE)
        return false;
    forms->has_units = forms->has_units || *unit;
    return true;
}

const char *bregman_unit_of(const struct forms *forms, const char *folded) {
    const size_t place = bregman_look_up(&forms->columns, folded, strlen(folded));
    return place != BREGMAN_NOWHERE ? forms->units[place] : NULL;
}

static bregman_status refuse_unit(const char *name, const char *now, const char *before,
                                  bregman_error *error) {
    const bool percent = strcmp(now, "%") == 0 || strcmp(before, "%") == 0;
    return FAIL(error, BREGMAN_BAD_DATA,
                "'%.80s' holds %s%s, but has so far held %s%s%s: write it as before, or start "
                "afresh",
                name, *now ? "numbers with " : "plain numbers", now,
                *before ? "numbers with " : "plain numbers", before,
                percent ? ", and 12% is read as 0.12" : "");
}

static bregman_status check_unit(bregman_model *model, const char *name, const char *folded,
                                 const char *unit, bool is_known, bregman_error *error) {
    struct forms *forms = &model->forms;
    const char *listed = bregman_unit_of(forms, folded);
    const char *before = listed ? listed : forms->was_plain && is_known ? "" : unit;
    if (strcmp(before, unit) != 0)
        return refuse_unit(name, unit, before, error);
    return listed || remember(forms, folded, unit, &model->lasting) ? BREGMAN_OK
                                                                    : OUT_OF_MEMORY(error);
}

bregman_status bregman_check_unit(bregman_model *model, const char *name, size_t index,
                                  const char *unit, bregman_error *error) {
    struct arena arena = {0};
    /* A feature may have been empty so far, but arms, assets and coordinates are all of a kind. */
    const bool has_features = bregman_options_text(&model->options, "target") ||
                              model->schema.roles == model->job->log_roles;
    const bool is_known =
        unit && (!has_features || bregman_column_use(model, name, index) == BREGMAN_USE_NUMBERS);
    name = name ? name : bregman_format(&arena, "%zu", index + 1);
    const char *folded = name ? bregman_fold(&arena, name, strlen(name)) : NULL;
    const bregman_status status =
        folded ? check_unit(model, name, folded, unit ? unit : "", is_known, error)
               : OUT_OF_MEMORY(error);
    bregman_arena_clear(&arena);
    return at_cell(error, BREGMAN_NOWHERE, index, status);
}

bregman_status bregman_join_forms(bregman_model *merged, const bregman_model *shard,
                                  bregman_error *error) {
    struct forms *forms = &merged->forms;
    const struct forms *its = &shard->forms;
    for (size_t i = 0; i < its->columns.count; i++) {
        const char *name = its->columns.entries[i].key;
        TRY(check_unit(merged, name, name, its->units[i], true, error));
    }
    for (size_t i = 0; its->was_plain && i < forms->columns.count; i++) {
        const char *name = forms->columns.entries[i].key;
        if (*forms->units[i] && !bregman_unit_of(its, name))
            return refuse_unit(name, "", forms->units[i], error);
    }
    forms->was_plain = forms->was_plain || its->was_plain;
    TRY(bregman_add_marks(&forms->reading, bregman_options_text(&shard->options, "missing"),
                          error));
    return bregman_take_marks(forms, &merged->options, error);
}

/* A model without units lists no columns, so its bytes are the same whoever has fed it. */
void bregman_archive_forms(struct forms *forms, struct archive *archive) {
    if (is_version_1(archive)) {
        forms->reading.as_written = true;
        return;
    }
    bregman_archive_flag(archive, &forms->reading.as_written);
    size_t count = forms->has_units ? forms->columns.count : 0;
    bregman_archive_count(archive, &count);
    for (size_t i = 0; i < count && !archive->damaged; i++) {
        const char *name = archive->source ? NULL : forms->columns.entries[i].key;
        const char *unit = archive->source ? NULL : forms->units[i];
        bregman_archive_text(archive, &name);
        bregman_archive_text(archive, &unit);
        if (archive->source && !(name && unit && remember(forms, name, unit, archive->arena)))
            archive->damaged = true;
    }
    if (archive->source)
        forms->was_plain = count == 0 && !forms->reading.as_written;
}
