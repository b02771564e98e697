/* What the order of the rows has done to the saved model, judged on a sample of them.
 *
 * Having seen them, it should lose less than the predictions made before they were learned. If it
 * loses much more, those predictions lived on the order. That may be honest drift, where the latest
 * rows deserve their weight. The model is *spoiled* only if the rows are sorted by a feature, and
 * it also loses far more than a rival that learns nothing but the sample, shuffled. That feature
 * may be the year, so the rival must gain twice as much on a row as it gives up on a late one.
 * After a sudden change, the two are about equal. */
#include "models/learn/learn.h"

#include "base/error.h"
#include "learners/linear/mix.h"

#include <bregman/host.h>

#include <stdlib.h>

enum { FEWEST_TO_JUDGE = 30, ROWS_A_STRETCH = 10, MOST_RIVAL_BITS = 18 };
enum { LARGEST_KEPT_BYTES = 1 << 16 };

/* ---- The sample: Vitter's reservoir ---- */

static bool opens_space(const bregman_row *row, size_t i) {
    return i == 0 || space_in(row, i) != space_in(row, i - 1);
}

static size_t size_of_copy(const bregman_row *row) {
    size_t size = 1;
    for (size_t i = 0; i < row->count; i++)
        size += (opens_space(row, i) ? strlen(space_in(row, i)) + 1 : 0) + sizeof(bregman_feature);
    return size;
}

/* Scoring needs each feature's key, and for crosses its space; it needs no names. */
static size_t copy_features(const bregman_row *row, bregman_feature *copy) {
    char *next = (char *)(copy + row->count);
    const char *space = NULL;
    size_t count = 0;
    for (size_t i = 0; i < row->count; i++) {
        if (opens_space(row, i)) {
            space = next;
            next = stpcpy(next, space_in(row, i)) + 1;
        }
        if (row->keys || row->values[i] != 0)
            copy[count++] = (bregman_feature){space, "", row->values[i], key_in(row, i)};
    }
    return count;
}

bregman_status bregman_sample_row(struct learn *learn, const bregman_example *example,
                                  const bregman_row *row, struct kept_row **kept,
                                  bregman_error *error) {
    struct reservoir *sample = &learn->sample;
    const size_t offered = sample->offered++;
    if (offered == 0)
        sample->generator = bregman_seed_generator(0, 0);
    const size_t place = offered < KEPT_ROWS
                             ? offered
                             : (size_t)bregman_random_below(&sample->generator, offered + 1);
    const size_t size = place < KEPT_ROWS ? size_of_copy(row) : SIZE_MAX;
    if (size > LARGEST_KEPT_BYTES)
        return BREGMAN_OK;
    bregman_feature *features = realloc(sample->rows[place].features, size);
    if (!features)
        return OUT_OF_MEMORY(error);
    *kept = &sample->rows[place];
    **kept = (struct kept_row){features, copy_features(row, features), offered,
                               .initial = example->initial};
    return BREGMAN_OK;
}

void bregman_sample_free(struct reservoir *sample) {
    for (size_t i = 0; i < KEPT_ROWS; i++)
        free(sample->rows[i].features);
}

/* ---- Against the predictions made while learning ---- */

/* Weighted sums of the saved model's loss and of another's, on the same rows. */
struct comparison {
    double rows, mass, saved, other, squared_gaps;
};

static size_t count_kept(const struct reservoir *sample) {
    return sample->offered < KEPT_ROWS ? sample->offered : KEPT_ROWS;
}

static bregman_example example_of(const struct kept_row *row) {
    return (bregman_example){row->features, row->count, .weight = row->weight,
                             .initial = row->initial};
}

static bregman_status compare(struct learner *learner, const struct kept_row *row, double other,
                              struct comparison *sums, bregman_error *error) {
    struct bregman_scratch *work = &learner->work;
    const bregman_example example = example_of(row);
    TRY(bregman_learner_score(learner, &example, BREGMAN_SAVED_WEIGHTS, work, error));
    const double saved = bregman_loss_at(learner, learner->scores, work->scores, row->label, NULL);
    const double gap = row->weight * (saved - other);
    sums->rows++;
    sums->mass += row->weight;
    sums->saved += row->weight * saved;
    sums->other += row->weight * other;
    sums->squared_gaps += gap * gap;
    return BREGMAN_OK;
}

static double mean_gap(const struct comparison *sums) {
    return (sums->saved - sums->other) / sums->mass;
}

/* 1 unless it is worse by three standard errors, and loses enough to matter. */
static double times_worse(const struct tally *tally, const struct comparison *sums) {
    const bool surely = sums->rows >= FEWEST_TO_JUDGE && sums->other > 0 &&
                        sums->saved - sums->other > 3 * sqrt(sums->squared_gaps);
    const bool matters = sums->saved / sums->mass > 0.05 * tally->baseline_loss / tally->mass;
    return surely && matters ? sums->saved / sums->other : 1;
}

bregman_status bregman_try_saved_model(struct learn *learn, double *ratio, bregman_error *error) {
    struct comparison sums = {0};
    const struct kept_row *rows = learn->sample.rows;
    for (const struct kept_row *row = rows; row < rows + count_kept(&learn->sample); row++)
        if (row->weight > 0)
            TRY(compare(&learn->learner, row, row->loss, &sums, error));
    *ratio = times_worse(&learn->tally, &sums);
    return BREGMAN_OK;
}

/* ---- Against a rival ---- */

struct standings {
    struct comparison all, latest; /* the last tenth of the rows */
};

/* The rival's first quarter of the rows is practice. */
static bregman_status race(struct learn *learn, struct learner *rival, struct standings *sums,
                           bregman_error *error) {
    const size_t scores = learn->learner.scores, count = count_kept(&learn->sample);
    size_t order[KEPT_ROWS];
    bregman_shuffle(order, count, 0, 0);
    for (size_t turn = 0; turn < count; turn++) {
        const struct kept_row *row = &learn->sample.rows[order[turn]];
        const bregman_example example = example_of(row);
        if (row->weight == 0)
            continue;
        TRY(bregman_learner_prepare(rival, &example, scores, error));
        while (rival->scores < scores)
            bregman_learner_add_score(rival);
        TRY(bregman_learner_learn(rival, &example, row->label, error));
        if (turn < count / 4)
            continue;
        TRY(compare(&learn->learner, row, rival->work.loss, &sums->all, error));
        if (10 * row->turn >= 9 * learn->sample.offered)
            TRY(compare(&learn->learner, row, rival->work.loss, &sums->latest, error));
    }
    return BREGMAN_OK;
}

static bregman_status try_against_rival(struct learn *learn, bool *beaten, bregman_error *error) {
    struct learner_plan plan = learn->learner.plan;
    plan.bits = plan.bits < MOST_RIVAL_BITS ? plan.bits : MOST_RIVAL_BITS;
    plan.keeps_history = false;
    struct learner rival;
    struct standings sums = {0};
    bregman_status status = bregman_learner_init(&rival, &plan, error);
    if (status == BREGMAN_OK)
        status = race(learn, &rival, &sums, error);
    bregman_learner_free(&rival);
    *beaten = times_worse(&learn->tally, &sums.all) > FAR_WORSE &&
              mean_gap(&sums.all) > -2 * mean_gap(&sums.latest);
    return status;
}

/* ---- Sorted features ---- */

static int earliest_first(const void *first, const void *second) {
    const struct kept_row *a = first, *b = second;
    return (a->turn > b->turn) - (a->turn < b->turn);
}

/* Rows of one table have a feature at the same place, so that is tried first. */
static double value_in(const struct kept_row *row, uint64_t key, size_t place) {
    if (place < row->count && row->features[place].key == key)
        return row->features[place].value;
    for (size_t i = 0; i < row->count; i++)
        if (row->features[i].key == key)
            return row->features[i].value;
    return 0;
}

/* A sorted number never changes direction, and a grouped one seldom does. In a random order, about
 * every row that stands out begins a new stretch. */
static bool orders_rows(const struct kept_row *rows, size_t count, uint64_t key, size_t place) {
    size_t stretches = 0, present = 0, unlike_first = 0;
    double first = NAN, last = NAN;
    bool rising = false;
    for (size_t i = 0; i < count && ROWS_A_STRETCH * stretches <= count; i++) {
        const double value = rows[i].weight > 0 ? value_in(&rows[i], key, place) : NAN;
        if (isnan(value))
            continue;
        if (isnan(first))
            first = last = value;
        if (value != last) {
            stretches += stretches == 0 || rising != (value > last);
            rising = value > last;
        }
        present += value != 0;
        unlike_first += value != first;
        last = value;
    }
    const size_t telling = present < unlike_first ? present : unlike_first;
    return telling >= FEWEST_TO_JUDGE && telling >= ROWS_A_STRETCH * stretches;
}

/* Such a feature is in the first row, the middle one or the last. */
static bool is_sorted_by_feature(struct reservoir *sample) {
    const size_t count = count_kept(sample);
    qsort(sample->rows, count, sizeof *sample->rows, earliest_first);
    for (size_t half = 0; half <= 2; half++) {
        const struct kept_row *row = &sample->rows[(count - 1) * half / 2];
        for (size_t i = 0; i < row->count; i++)
            if (orders_rows(sample->rows, count, row->features[i].key, i))
                return true;
    }
    return false;
}

bregman_status bregman_linear_restart_if_spoiled(bregman_model *model, bool *restarted,
                                                 bregman_error *error) {
    TRY(bregman_begin_call(model, &bregman_learn_job, error));
    struct learn *learn = model->state;
    double against_live = 1;
    *restarted = false;
    TRY(bregman_try_saved_model(learn, &against_live, error));
    if (against_live > 1 && is_sorted_by_feature(&learn->sample))
        TRY(try_against_rival(learn, restarted, error));
    if (*restarted) {
        bregman_mix_end_epoch(&learn->learner);
        bregman_sample_free(&learn->sample);
        memset(&learn->sample, 0, sizeof learn->sample);
    }
    return BREGMAN_OK;
}
