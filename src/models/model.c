/* Making, saving and loading models of every kind. */
#include "models/model.h"

#include "base/error.h"
#include "models/chart_series.h"

#include <bregman/host.h>

#include <errno.h>
#include <stdlib.h>

static const struct job *const JOBS[] = {
    &bregman_play_job,   &bregman_combine_job,  &bregman_portfolio_job, &bregman_learn_job,
    &bregman_bandit_job, &bregman_evaluate_job, &bregman_simulate_job,  NULL};

static const struct job *find_job(const char *kind) {
    const struct job *const *job = JOBS;
    while (*job && !(kind && strcmp((*job)->kind, kind) == 0))
        job++;
    return *job;
}

/* Lists the options that the job's roles declare, and returns how many they are. */
static size_t list_role_options(const struct job *job, const bregman_option *list[2 * MOST_ROLES]) {
    const struct column_role *const tables[] = {job->roles, job->log_roles};
    size_t count = 0;
    for (size_t t = 0; t < 2; t++)
        for (size_t role = 0; tables[t] && role < MOST_ROLES; role++)
            if (tables[t][role].option.help)
                list[count++] = &tables[t][role].option;
    return count;
}

const bregman_option *bregman_option_at(const char *kind, size_t index) {
    const struct job *job = find_job(kind);
    const bregman_option *of_roles[2 * MOST_ROLES];
    const size_t count = job ? list_role_options(job, of_roles) : 0;
    if (index < count)
        return of_roles[index];
    if (job && job->feed && index == count)
        return &bregman_missing_option.shown;
    for (size_t i = 0; job && job->options[i].shown.name; i++)
        if (count + (job->feed != NULL) + i == index)
            return &job->options[i].shown;
    return NULL;
}

const char *bregman_kind(const bregman_model *model) {
    return model->job->kind;
}

const char *bregman_option_value(const bregman_model *model, const char *name) {
    return bregman_options_text(&model->options, name);
}

void bregman_destroy(bregman_model *model) {
    if (!model)
        return;
    if (model->state && model->job->close)
        model->job->close(model);
    if (model->chart_series)
        bregman_arena_clear(&model->chart_series->arena);
    bregman_arena_clear(&model->lasting);
    bregman_arena_clear(&model->passing);
    free(model);
}

bregman_status bregman_begin_call(bregman_model *model, const struct job *job,
                                  bregman_error *error) {
    bregman_arena_clear(&model->passing);
    model->lasting.failed = false;
    if (job && job != model->job)
        return FAIL(error, BREGMAN_UNSUPPORTED, "this call needs a model of kind %s, not %s",
                    job->kind, model->job->kind);
    return BREGMAN_OK;
}

bregman_status bregman_report_progress(bregman_model *model, size_t done, size_t total,
                                       bregman_error *error) {
    const bregman_callbacks *own = &model->callbacks;
    if (own->progress && own->progress(own->user, done, total) != 0)
        return STOPPED_BY(error, "progress");
    return BREGMAN_OK;
}

static bregman_status take_callbacks(bregman_model *model, const bregman_callbacks *callbacks,
                                     bregman_error *error) {
    if (!callbacks)
        return BREGMAN_OK;
    if (callbacks->size != sizeof *callbacks)
        return FAIL(error, BREGMAN_BAD_OPTION, "set callbacks.size to sizeof(bregman_callbacks)");
    model->callbacks = *callbacks;
    return BREGMAN_OK;
}

/* A reader that cannot make room gives up as it does on damage, so errno tells the two apart. */
static bregman_status check_reading(const bregman_model *model, const struct archive *saved,
                                    bregman_error *error) {
    if (model->lasting.failed || (saved && saved->damaged && errno == ENOMEM))
        return OUT_OF_MEMORY(error);
    if (saved && saved->damaged)
        return FAIL(error, BREGMAN_BAD_MODEL, "the saved state is damaged: restore it from a copy");
    return BREGMAN_OK;
}

static bregman_status choose_job(bregman_model *model, const char *kind, struct archive *saved,
                                 bregman_error *error) {
    const char *found = kind;
    if (saved) {
        saved->arena = &model->lasting;
        bregman_archive_text(saved, &found);
        TRY(check_reading(model, saved, error));
    }
    model->job = find_job(found);
    if (!model->job)
        return FAIL(error, saved ? BREGMAN_BAD_MODEL : BREGMAN_BAD_OPTION,
                    "this version of Bregman has no model of kind '%.80s'", found ? found : "");
    if (kind && strcmp(kind, model->job->kind) != 0)
        return FAIL(error, BREGMAN_BAD_MODEL, "the state was saved by %s, so %.80s cannot load it",
                    model->job->kind, kind);
    return BREGMAN_OK;
}

/* The options of the job's roles, --missing, then its others. NULL if memory has run out. */
static const struct option_spec *gather_options(const struct job *job, struct arena *arena) {
    const bregman_option *of_roles[2 * MOST_ROLES];
    size_t count = list_role_options(job, of_roles);
    if (!job->feed)
        return job->options;
    struct option_spec *specs = bregman_allocate(arena, MOST_OPTIONS + 1, sizeof *specs);
    for (size_t i = 0; specs && i < count; i++)
        specs[i] = (struct option_spec){*of_roles[i], OPTION_TEXT, OPTION_FIXED};
    if (specs)
        specs[count++] = bregman_missing_option;
    for (size_t i = 0; specs && job->options[i].shown.name; i++)
        specs[count++] = job->options[i];
    return specs;
}

bregman_status bregman_read_roles(bregman_model *model, bregman_error *error) {
    return bregman_open_schema(&model->schema, model->job->roles, MOST_ROLES, &model->options,
                               model->state, error);
}

static bregman_status open_model(bregman_model *model, const char *kind, struct archive *saved,
                                 const char *const *options, const bregman_callbacks *callbacks,
                                 bregman_error *error) {
    errno = 0;
    TRY(take_callbacks(model, callbacks, error));
    TRY(choose_job(model, kind, saved, error));
    model->options = (struct options){.specs = gather_options(model->job, &model->lasting),
                                      .arena = &model->lasting};
    if (!model->options.specs)
        return OUT_OF_MEMORY(error);
    if (saved) {
        bregman_options_archive(&model->options, saved);
        bregman_archive_forms(&model->forms, saved);
    }
    model->state = bregman_allocate(&model->lasting, 1, model->job->state_size);
    TRY(check_reading(model, saved, error));
    TRY(bregman_take_marks(&model->forms, &model->options, error));
    TRY(bregman_options_apply(&model->options, options, error));
    TRY(bregman_take_marks(&model->forms, &model->options, error));
    TRY(bregman_choose_kernels(bregman_options_text(&model->options, "kernels"), &model->kernels,
                               error));
    if (model->job->roles)
        TRY(bregman_read_roles(model, error));
    TRY(model->job->open(model, saved, error));
    if (saved && saved->position != saved->size)
        saved->damaged = true;
    return check_reading(model, saved, error);
}

static bregman_status new_model(const char *kind, struct archive *saved, const char *const *options,
                                const bregman_callbacks *callbacks, bregman_model **model,
                                bregman_error *error) {
    bregman_model *made = calloc(1, sizeof *made);
    const bregman_status status =
        made ? open_model(made, kind, saved, options, callbacks, error) : OUT_OF_MEMORY(error);
    if (model)
        *model = status == BREGMAN_OK ? made : NULL;
    if (!model || status != BREGMAN_OK)
        bregman_destroy(made);
    return status;
}

bregman_status bregman_create(const char *kind, const char *const *options,
                              const bregman_callbacks *callbacks, bregman_model **model,
                              bregman_error *error) {
    return new_model(kind, NULL, options, callbacks, model, error);
}

bregman_status bregman_from_bytes(const void *bytes, size_t size, const char *kind,
                                  const char *const *options, const bregman_callbacks *callbacks,
                                  bregman_model **model, bregman_error *error) {
    struct archive saved;
    if (model)
        *model = NULL;
    TRY(bregman_archive_open(&saved, bytes, size, error));
    return new_model(kind, &saved, options, callbacks, model, error);
}

bregman_status bregman_load(const char *path, const char *kind, const char *const *options,
                            const bregman_callbacks *callbacks, bregman_model **model,
                            bregman_error *error) {
    unsigned char *bytes = NULL;
    size_t size = 0;
    if (model)
        *model = NULL;
    bregman_status status = bregman_read_state(path, &bytes, &size, error);
    if (status == BREGMAN_OK)
        status = bregman_from_bytes(bytes, size, kind, options, callbacks, model, error);
    if (status == BREGMAN_OK && model)
        status = bregman_know_file(&(*model)->files, path, bytes, size, &(*model)->lasting, error);
    if (status != BREGMAN_OK && model) {
        bregman_destroy(*model);
        *model = NULL;
    }
    free(bytes);
    return status;
}

static void write_model(bregman_model *model, struct archive *archive) {
    const char *kind = model->job->kind;
    bregman_archive_begin(archive);
    bregman_archive_text(archive, &kind);
    bregman_options_archive(&model->options, archive);
    bregman_archive_forms(&model->forms, archive);
    model->job->write(model, archive);
    bregman_archive_seal(archive);
}

bregman_status bregman_to_bytes(bregman_model *model, const void **bytes, size_t *size,
                                bregman_error *error) {
    TRY(bregman_begin_call(model, NULL, error));
    if (!model->job->write)
        return FAIL(error, BREGMAN_UNSUPPORTED, "a model of kind %s has no state to save",
                    model->job->kind);
    struct archive counter = {0};
    write_model(model, &counter);
    struct archive writer = {.target = bregman_allocate(&model->passing, counter.position, 1)};
    if (!writer.target)
        return OUT_OF_MEMORY(error);
    write_model(model, &writer);
    if (bytes)
        *bytes = writer.target;
    if (size)
        *size = writer.position;
    return BREGMAN_OK;
}

bregman_status bregman_save(bregman_model *model, const char *path, bregman_error *error) {
    const void *bytes = NULL;
    size_t size = 0;
    TRY(bregman_to_bytes(model, &bytes, &size, error));
    return bregman_write_state(&model->files, path, bytes, size, &model->lasting, error);
}

bregman_status bregman_inherit_files(bregman_model *model, const bregman_model *parent,
                                     bregman_error *error) {
    TRY(bregman_begin_call(model, NULL, error));
    return bregman_share_files(&model->files, &parent->files, &model->lasting)
               ? BREGMAN_OK
               : OUT_OF_MEMORY(error);
}
