/* Joins the models of separate shards: their options must agree, and classes are matched by name.
 */
#include "models/learn/learn.h"

#include "base/error.h"
#include "base/text.h"

#include <bregman/host.h>

static const struct learn *state_of(const bregman_model *model) {
    return model->state;
}

static bregman_status differ(const char *dashes, const char *what, const char *its,
                             const char *first, bregman_error *error) {
    return FAIL(error, BREGMAN_BAD_MODEL,
                "its %s%s is %.80s, but an earlier model's is %.80s: learn every shard with the "
                "same options and columns",
                dashes, what, its ? its : "not set", first ? first : "not set");
}

static bregman_status check_options(bregman_model *merged, const bregman_model *shard,
                                    bregman_error *error) {
    for (const struct option_spec *spec = merged->options.specs; spec->shown.name; spec++) {
        const char *name = spec->shown.name, *first = bregman_options_text(&merged->options, name);
        const char *its = bregman_options_text(&shard->options, name);
        if (spec->life == OPTION_FIXED &&
            (first && its ? !bregman_options_agree(spec, first, its, &merged->passing)
                          : first != its))
            return merged->passing.failed ? OUT_OF_MEMORY(error)
                                          : differ("--", name, its, first, error);
    }
    return BREGMAN_OK;
}

/* A LIBSVM file that counts from 1 is usually loaded as a matrix with each index one less. */
static bregman_status check_numbering(const bregman_model *first, const bregman_model *shard,
                                      bregman_error *error) {
    const bool matrix_first = bregman_options_text(&first->options, "width");
    const bool matrix_now = bregman_options_text(&shard->options, "width");
    size_t least_column = 0, least_index = 0, most = 0;
    if (matrix_first != matrix_now &&
        bregman_linear_indices(matrix_first ? first : shard, &least_column, &most) &&
        bregman_linear_indices(matrix_first ? shard : first, &least_index, &most) &&
        least_column == 0 && least_index > 0)
        return FAIL(error, BREGMAN_BAD_MODEL,
                    "one model learned from a matrix with a column 0, and another from indices "
                    "without a 0, so they seem shifted by one: number every shard alike");
    return BREGMAN_OK;
}

static bregman_status join_columns(struct columns *columns, const struct columns *its,
                                   struct arena *arena, bregman_error *error) {
    if (columns->feature_names.count != its->feature_names.count)
        return FAIL(error, BREGMAN_BAD_MODEL,
                    "it has %zu columns of features, but an earlier model has %zu: learn every "
                    "shard with the same columns",
                    its->feature_names.count, columns->feature_names.count);
    for (size_t i = 0; i < its->names.count; i++) {
        const size_t place = bregman_names_find(&columns->names, its->names.folded[i]);
        if (its->kinds[i] < UNTYPED)
            continue;
        if (place == BREGMAN_NOWHERE || columns->kinds[place] < UNTYPED ||
            (columns->kinds[place] != UNTYPED && its->kinds[i] != UNTYPED &&
             columns->kinds[place] != its->kinds[i]))
            return FAIL(error, BREGMAN_BAD_MODEL,
                        "its column '%.80s' is absent from an earlier model, or of another type "
                        "there: learn every shard with the same columns, --categorical and --text",
                        its->names.written[i]);
        if (its->kinds[i] != UNTYPED)
            columns->kinds[place] = its->kinds[i];
        columns->filled[place] |= its->filled[i];
    }
    return bregman_join_codes(&columns->codes, &its->codes, arena) ? BREGMAN_OK
                                                                   : OUT_OF_MEMORY(error);
}

static bool respell(bregman_model *merged, const char **label) {
    return state_of(merged)->columns.names.count == 0 || bregman_respell_label(merged, label);
}

static bregman_status join_sides(bregman_model *merged, const struct learn *its,
                                 bregman_error *error) {
    struct learn *learn = merged->state;
    for (size_t side = 0; side < 2; side++) {
        const char *name = its->sides[side], *first = learn->sides[side];
        if (name && first && !respell(merged, &name))
            return OUT_OF_MEMORY(error);
        if (name && first && strcmp(name, first) != 0 &&
            (side == 1 || bregman_truth_of(name) >= 0 || bregman_truth_of(first) >= 0))
            return differ("", side ? "positive label" : "negative label", name, first, error);
        if (name && !first)
            learn->sides[side] = bregman_format(&merged->lasting, "%s", name);
        learn->class_masses[side] += its->class_masses[side];
    }
    return merged->lasting.failed ? OUT_OF_MEMORY(error) : BREGMAN_OK;
}

static bregman_status join_classes(bregman_model *merged, const struct learn *its,
                                   bregman_error *error) {
    struct learn *learn = merged->state;
    for (size_t c = 0; c < its->classes.count; c++) {
        bregman_example example = {.label_text = its->classes.entries[c].key};
        struct label label;
        if (!respell(merged, &example.label_text))
            return OUT_OF_MEMORY(error);
        TRY(bregman_read_label(merged, &example, &label, error));
        TRY(bregman_learner_prepare(&learn->learner, &example, learn->learner.scores + 1, error));
        TRY(bregman_keep_label(merged, &label, error));
        learn->class_masses[(size_t)label.value] += its->class_masses[c];
    }
    return BREGMAN_OK;
}

static bregman_status join_shard(bregman_model *merged, const bregman_model *shard,
                                 bregman_error *error) {
    struct learn *learn = merged->state;
    const struct learn *its = state_of(shard);
    TRY(check_options(merged, shard, error));
    if (shard->forms.reading.as_written != merged->forms.reading.as_written &&
        its->columns.names.count > 0)
        return FAIL(error, BREGMAN_BAD_MODEL,
                    "only one of the models began in release 0.1, where the case of categories "
                    "mattered: learn every shard with one release");
    TRY(bregman_join_forms(merged, shard, error));
    TRY(join_columns(&learn->columns, &its->columns, &merged->lasting, error));
    TRY(is_binary(learn) ? join_sides(merged, its, error) : join_classes(merged, its, error));
    learn->mass += its->mass;
    learn->mean += (its->mean - learn->mean) * (its->mass / learn->mass);
    for (size_t i = 0; i < its->source_count && i < MOST_SOURCES; i++)
        learn->sources[learn->source_count++ % MOST_SOURCES] = its->sources[i];
    return BREGMAN_OK;
}

/* A class that a shard never saw has the score there of the next class to come. */
static size_t *match_scores(bregman_model *merged, const struct learn *its) {
    const struct learn *learn = merged->state;
    size_t *scores = bregman_allocate(&merged->passing, learn->learner.scores, sizeof *scores);
    for (size_t c = 0; scores && c < learn->learner.scores; c++)
        scores[c] = its->learner.scores - 1;
    for (size_t c = 0; scores && c < its->classes.count; c++) {
        const char *name = its->classes.entries[c].key;
        merged->passing.failed |= !respell(merged, &name);
        const size_t found = bregman_look_up(&learn->classes, name, strlen(name));
        if (found != BREGMAN_NOWHERE)
            scores[found] = c;
    }
    return scores;
}

static bregman_status join_all(bregman_model *merged, const bregman_model *first,
                               const bregman_model *const *models, size_t count,
                               bregman_error *error) {
    struct learn *learn = merged->state;
    const struct columns *columns = &state_of(first)->columns;
    merged->forms.reading.as_written = first->forms.reading.as_written;
    if (columns->names.count > 0)
        TRY(bregman_adopt_columns(merged, columns->names.written, columns->kinds,
                                  columns->names.count, error));
    for (size_t s = 0; s < count; s++)
        if (state_of(models[s])->learner.rounds > 0) {
            TRY(at_row(error, s, check_numbering(first, models[s], error)));
            TRY(at_row(error, s, join_shard(merged, models[s], error)));
        }
    struct shard *shards = bregman_allocate(&merged->passing, count, sizeof *shards);
    size_t used = 0;
    for (size_t s = 0; shards && s < count; s++)
        if (state_of(models[s])->learner.rounds > 0)
            shards[used++] = (struct shard){&state_of(models[s])->learner, NULL,
                                            match_scores(merged, state_of(models[s]))};
    if (merged->passing.failed)
        return OUT_OF_MEMORY(error);
    return bregman_learner_merge(&learn->learner, shards, used, &merged->passing, error);
}

static bregman_status create_like(const bregman_model *model, bregman_model **made,
                                  bregman_error *error) {
    struct arena arena = {0};
    const char *options[MOST_OPTIONS + 1] = {NULL}, **next = options;
    for (const struct option_spec *spec = model->options.specs; spec->shown.name; spec++) {
        const char *value = bregman_options_text(&model->options, spec->shown.name);
        if (value && strcmp(spec->shown.name, "hindsight") != 0)
            *next++ = bregman_format(&arena, "%s=%s", spec->shown.name, value);
    }
    const bregman_status status =
        arena.failed ? OUT_OF_MEMORY(error) : bregman_create("learn", options, NULL, made, error);
    bregman_arena_clear(&arena);
    if (status == BREGMAN_OK) /* they were the shard's, not this caller's */
        memset((*made)->options.given, 0, sizeof model->options.given);
    return status;
}

bregman_status bregman_linear_merge(const bregman_model *const *shards, size_t count,
                                    bregman_model **merged, bregman_error *error) {
    const bregman_model *first = NULL; /* that has learned anything, if any has */
    bregman_model *made = NULL;
    if (merged)
        *merged = NULL;
    for (size_t s = 0; s < count; s++) {
        if (shards[s]->job != &bregman_learn_job)
            return at_row(error, s,
                          FAIL(error, BREGMAN_UNSUPPORTED,
                               "only linear models can be merged, and this was saved by %s",
                               shards[s]->job->kind));
        first = first && state_of(first)->learner.rounds > 0 ? first : shards[s];
    }
    if (!first)
        return FAIL(error, BREGMAN_BAD_OPTION, "merging needs at least one model");
    TRY(create_like(first, &made, error));
    const bregman_status status = join_all(made, first, shards, count, error);
    if (status == BREGMAN_OK && merged)
        *merged = made;
    else
        bregman_destroy(made);
    return status;
}
