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

static size_t size_of_copy(const bregman_row *row) {
    size_t size = 1 + row->count * sizeof(bregman_feature);
    for (size_t i = 0; i < row->count; i = end_of_space(row, i))
        size += strlen(space_in(row, i)) + 1;
    return size;
}

/* Scoring needs each feature's key, and for crosses its space; it needs no names. */
static size_t copy_features(const bregman_row *row, bregman_feature *copy) {
    char *next = (char *)(copy + row->count);
    size_t count = 0;
    for (size_t i = 0; i < row->count;) {
        const char *space = next;
        next = stpcpy(next, space_in(row, i)) + 1;
        for (const size_t end = end_of_space(row, i); i < end; i++)
            if (row->keys || row->values[i] != 0)
                copy[count++] = (bregman_feature){space, "", row->values[i], key_in(row, i)};
    }
    return count;
}

/* Drops every other block. */
static void thin_out(struct row_sample *sample) {
    sample->count = 0;
    for (size_t i = 0; i < KEPT_ROWS; i++)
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
    if (sample->count == KEPT_ROWS)
        thin_out(sample);
    struct kept_row *row = &sample->rows[sample->count++];
    const size_t size = size_of_copy(given);
    row->weight = 0;
    if (size > LARGEST_KEPT_BYTES)
        return BREGMAN_OK;
    bregman_feature *features = realloc(row->features, size);
    if (!features)
        return OUT_OF_MEMORY(error);
    *row = (struct kept_row){features, copy_features(given, features), .initial = example->initial};
    *kept = row;
    return BREGMAN_OK;
}

void bregman_sample_free(struct row_sample *sample) {
    for (size_t i = 0; i < KEPT_ROWS; i++)
        free(sample->rows[i].features);
    memset(sample, 0, sizeof *sample);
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
        const bregman_example example = {row->features, row->count, .initial = row->initial};
        if (row->weight == 0)
            continue;
        status = bregman_learner_score(learner, &example, BREGMAN_SAVED_WEIGHTS, work, error);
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
static double value_in(const struct kept_row *row, uint64_t key, size_t place) {
    if (place < row->count && row->features[place].key == key)
        return row->features[place].value;
    for (size_t i = 0; i < row->count; i++)
        if (row->features[i].key == key)
            return row->features[i].value;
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
        const double value = probe ? value_in(row, probe->features[place].key, place) : row->label;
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
        for (size_t i = 0; row[0].weight > 0 && i < row->count && !found; i++)
            if (value_in(&row[1], row->features[i].key, i) != 0)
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
