/* What the order of the rows has done to the saved weights, judged on a sample of them.
 *
 * Weights that were learned in a harmless order miss each row in its own way. If neighbouring rows'
 * misses are correlated, the weights favour some part of the input. In a stream that is the latest
 * part, as it should be. But if a column sorts or groups the rows, and none tells a rising time,
 * the order is an accident, and the weights are *spoiled*. */
#include "models/learn/learn.h"

#include "base/error.h"
#include "learners/linear/mix.h"

#include <bregman/host.h>

#include <stdlib.h>

enum { FEWEST_TO_JUDGE = 30, FEWEST_ARRANGED = 25, NEIGHBOURS = 24, PAIRS = 9 };
enum { LARGEST_KEPT_BYTES = 1 << 16 };

/* ---- The sample ---- */

/* Scoring needs each feature's key, and for crosses and n-grams its space. */
static size_t size_of_copy(const bregman_row *row, bool with_spaces) {
    size_t size = 1 + row->count * (sizeof *row->values + sizeof *row->keys);
    for (size_t i = 0; with_spaces && i < row->count; i = end_of_space(row, i))
        size += strlen(space_in(row, i)) + 1;
    return size + (with_spaces ? row->count * sizeof *row->names : 0);
}

/* A column with a slot of its own need not be named and hashed. */
static uint64_t key_of_column(const struct store *store, const bregman_row *row, size_t i) {
    const uint32_t slot = row->slots ? row->slots[column_in(row, i)] : IDLE_SLOT;
    const bool is_own = slot >= FIRST_OWN_SLOT && slot < store->next_own &&
                        store->tenants[slot - BIAS_SLOT].slot == slot;
    return is_own ? store->tenants[slot - BIAS_SLOT].key : key_in(row, i);
}

static bregman_row copy_row(const struct store *store, const bregman_row *row, bool with_spaces,
                            double *values) {
    uint64_t *keys = (void *)(values + row->count);
    bregman_name *names = with_spaces ? (void *)(keys + row->count) : NULL;
    size_t count = 0;
    for (size_t i = 0; i < row->count; i++)
        if (row->keys || row->values[i] != 0) {
            values[count] = row->values[i];
            keys[count++] = row->keys ? row->keys[i] : key_of_column(store, row, i);
        }
    char *space = names ? (char *)(names + row->count) : NULL;
    for (size_t i = 0; names && i < count; space += strlen(space) + 1) {
        stpcpy(space, space_in(row, i));
        for (const size_t end = end_of_space(row, i); i < end; i++)
            names[i] = (bregman_name){space, ""};
    }
    return (bregman_row){count, values, keys, .names = names};
}

/* Drops every other block. */
static void thin_out(struct row_sample *sample) {
    const size_t count = sample->count;
    sample->count = 0;
    for (size_t i = 0; i < count; i++)
        if (!(i & ROWS_A_BLOCK)) {
            const struct kept_row dropped = sample->rows[sample->count];
            sample->rows[sample->count++] = sample->rows[i];
            sample->rows[i] = dropped; /* for its memory */
        }
    sample->skipped = 2 * sample->skipped + ROWS_A_BLOCK;
}

bregman_status bregman_sample_row(struct learn *learn, const bregman_example *example,
                                  const bregman_row *given, struct kept_row **kept,
                                  bregman_error *error) {
    struct row_sample *sample = &learn->sample;
    if (sample->count == KEPT_ROWS || (sample->of_stream && sample->count == KEPT_OF_STREAM))
        thin_out(sample);
    struct kept_row *row = &sample->rows[sample->count++];
    const bool with_spaces = derives_features(&learn->learner.plan.recipe);
    const size_t size = size_of_copy(given, with_spaces);
    row->weight = 0;
    if (size > LARGEST_KEPT_BYTES)
        return BREGMAN_OK;
    double *block = (double *)row->given.values;
    if (size > row->size && !(block = realloc(block, size)))
        return OUT_OF_MEMORY(error);
    *row = (struct kept_row){copy_row(&learn->learner.store, given, with_spaces, block),
                             size > row->size ? size : row->size, .initial = example->initial};
    *kept = row;
    return BREGMAN_OK;
}

void bregman_sample_free(struct row_sample *sample) {
    for (size_t i = 0; i < KEPT_ROWS; i++)
        free((void *)sample->rows[i].given.values);
    memset(sample, 0, sizeof *sample);
}

void bregman_linear_expect_stream(bregman_model *model) {
    if (model->job == &bregman_learn_job)
        ((struct learn *)model->state)->sample.of_stream = true;
}

/* ---- The saved weights' misses ---- */

/* A sum of terms whose mean is 0 if nothing is amiss. */
struct evidence {
    double sum, squares;
};

static void add_evidence(struct evidence *evidence, double term) {
    evidence->sum += term;
    evidence->squares += term * term;
}

static bool exceeds(struct evidence evidence, double standard_errors) {
    return evidence.sum > standard_errors * sqrt(evidence.squares);
}

/* A miss is the loss's gradient. It is compared with a running mean of those just before it. */
bregman_status bregman_try_saved_model(struct learn *learn, struct trial *trial,
                                       bregman_error *error) {
    struct learner *learner = &learn->learner;
    struct bregman_scratch *work = &learner->work;
    const struct kept_row *rows = learn->sample.rows;
    struct arena arena = {0};
    double *recent = new_vector(&arena, learner->scores), mass = 0, saved = 0;
    struct evidence agreement = {0}, excess = {0};
    bregman_status status = recent ? BREGMAN_OK : OUT_OF_MEMORY(error);
    for (const struct kept_row *row = rows; recent && row < rows + learn->sample.count; row++) {
        const bregman_example example = {.initial = row->initial};
        if (row->weight == 0)
            continue;
        status = bregman_learner_score_row(learner, &example, &row->given, BREGMAN_SAVED_WEIGHTS,
                                           work, error);
        if (status != BREGMAN_OK)
            break;
        const double loss =
            bregman_loss_at(learner, learner->scores, work->scores, row->label, work->gradient);
        double product = 0;
        for (size_t k = 0; k < learner->scores; k++) {
            product += work->gradient[k] * recent[k];
            recent[k] += (work->gradient[k] - recent[k]) / NEIGHBOURS;
        }
        add_evidence(&agreement, product);
        add_evidence(&excess, row->weight * (loss - row->loss));
        mass += row->weight;
        saved += row->weight * loss;
    }
    bregman_arena_clear(&arena);
    const bool worse = learn->sample.count >= FEWEST_TO_JUDGE && exceeds(excess, 3) &&
                       saved > excess.sum &&
                       saved / mass > 0.05 * baseline_total(&learn->tally) / learn->tally.mass;
    *trial = (struct trial){exceeds(agreement, 1), worse ? saved / (saved - excess.sum) : 1};
    return status;
}

/* ---- The column behind the order ---- */

/* Rows of one table have a feature at the same place, so that is tried first. */
static double value_in(const struct kept_row *kept, uint64_t key, size_t place) {
    const bregman_row *row = &kept->given;
    if (place < row->count && row->keys[place] == key)
        return row->values[place];
    for (size_t i = 0; i < row->count; i++)
        if (row->keys[i] == key)
            return row->values[i];
    return 0;
}

/* How many rows stand out by a column that sorts or groups them, else 0. The column is the feature
 * at that place in `probe`, or the label if that is NULL. If the input `goes_on`, a column that has
 * not changed may be in its first group. */
static size_t count_arranged(const struct row_sample *sample, const struct kept_row *probe,
                             size_t place, bool goes_on) {
    struct course course = {0};
    for (const struct kept_row *row = sample->rows; row < sample->rows + sample->count; row++) {
        if (row->weight == 0)
            continue;
        const double value = probe ? value_in(row, probe->given.keys[place], place) : row->label;
        if (!isnan(value))
            add_to_course(&course, value);
        if (course.turns > 16 + (course.rows - course.zeros) / 3)
            return 0;
    }
    if (goes_on && course.changes == 0)
        return FEWEST_ARRANGED;
    return bregman_is_sorted(&course) || bregman_is_grouped(&course) ? rows_that_stand_out(&course)
                                                                     : 0;
}

/* Such a column shows in most pairs of neighbours, so a few pairs will find it. One small group may
 * be chance, or a word in the news. */
static bool is_arranged(const struct row_sample *sample, bool goes_on) {
    size_t rows = count_arranged(sample, NULL, 0, goes_on);
    for (size_t pair = 0; sample->count > 1 && pair < PAIRS && rows < FEWEST_ARRANGED; pair++) {
        const struct kept_row *row = &sample->rows[(sample->count - 2) * pair / (PAIRS - 1)];
        size_t found = 0;
        for (size_t i = 0; row[0].weight > 0 && i < row->given.count && !found; i++)
            if (value_in(&row[1], row->given.keys[i], i) != 0)
                found = count_arranged(sample, row, i, goes_on);
        rows += found;
    }
    return rows >= FEWEST_ARRANGED;
}

bool bregman_linear_may_be_sorted(const bregman_model *model) {
    return model->job == &bregman_learn_job &&
           is_arranged(&((const struct learn *)model->state)->sample, true);
}

bregman_status bregman_linear_restart_if_spoiled(bregman_model *model, bool *restarted,
                                                 bregman_error *error) {
    TRY(bregman_begin_call(model, &bregman_learn_job, error));
    struct learn *learn = model->state;
    struct trial trial = {0};
    *restarted = false;
    if (!bregman_time_rises(&learn->clocks))
        TRY(bregman_try_saved_model(learn, &trial, error));
    const bool spoiled = trial.correlated && is_arranged(&learn->sample, false);
    *restarted = spoiled && learn->learner.rule == &bregman_mix_rule;
    learn->sample.spoiled = spoiled && !*restarted;
    if (*restarted) {
        bregman_mix_end_epoch(&learn->learner);
        bregman_sample_free(&learn->sample);
    }
    return BREGMAN_OK;
}
