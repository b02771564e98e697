/* One example: its prediction, its place in the run's figures, and the typed calls. */
#include "models/learn/learn.h"

#include "base/error.h"

#include <stdlib.h>

/* A round is written once, and compiled apart for the settings that are known to be common. */
#define INLINE static inline __attribute__((always_inline))

enum family { LOGISTIC, HINGE, SOFTMAX, QUANTITY }; /* of losses */

static enum family family_of(const struct learn *learn) {
    return is_binary(learn)    ? (is_hinge(learn) ? HINGE : LOGISTIC)
           : is_softmax(learn) ? SOFTMAX
                               : QUANTITY;
}

INLINE bool has_sides(enum family family) {
    return family == LOGISTIC || family == HINGE;
}

/* ---- From scores to a prediction ---- */

struct normaliser {
    double most, sum; /* a class's probability is exp(score − most)/sum */
    double with_next; /* the sum if the next class to come is counted */
};

/* `known` classes had scores when the prediction was made. The next one's share goes to the classes
 * that are awaited, if there are any. */
static struct normaliser describe_classes(const struct learn *learn, size_t known, size_t awaited,
                                          struct bregman_scratch *scratch,
                                          bregman_prediction *prediction) {
    const struct kernels *kernels = learn->learner.plan.kernels;
    const double *scores = scratch->scores;
    size_t best = 0;
    for (size_t c = 1; c < known; c++)
        best = scores[c] > scores[best] ? c : best;
    struct normaliser normaliser = {scores[best], 0, 0};
    if (known > 0)
        normaliser.sum = kernels->exponentiate(known, scores, scores[best], scratch->probabilities);
    normaliser.with_next =
        normaliser.sum + (learn->closed ? 0 : exp(fmin(scores[known] - scores[best], 600)));
    if (awaited > 0)
        normaliser.sum = normaliser.with_next;
    for (size_t c = 0; c < known; c++)
        scratch->probabilities[c] /= normaliser.sum;
    *prediction = (bregman_prediction){known > 0 ? scratch->probabilities[best] : NAN,
                                       known > 0 ? learn->classes.entries[best].key : NULL, known,
                                       scratch->probabilities, scores};
    return normaliser;
}

static void describe_score(const struct learn *learn, struct bregman_scratch *scratch,
                           bregman_prediction *prediction) {
    const double score = scratch->scores[0];
    *prediction = (bregman_prediction){
        .value = is_count(loss_of(learn)) ? exp(fmin(score, LARGEST_EXPONENT)) : score,
        .scores = scratch->scores};
    if (!is_binary(learn))
        return;
    prediction->label = learn->sides[score > 0];
    prediction->classes = 2;
    prediction->value = score > 0 ? 1 : -1;
    if (is_hinge(learn))
        return;
    const double odds = exp(-fabs(score));
    scratch->probabilities[score > 0] = 1 / (1 + odds);
    scratch->probabilities[score <= 0] = odds / (1 + odds);
    prediction->value = scratch->probabilities[1];
    prediction->probabilities = scratch->probabilities;
}

/* ---- The run's figures ---- */

INLINE size_t class_of(enum family family, double label) {
    return has_sides(family) ? label > 0 : (size_t)label;
}

/* One over the label's share so far, with half a row of each class in the unit of the weights. */
static inline double surprise_at(const struct learn *learn, size_t place, size_t classes) {
    const size_t rounds = learn->learner.rounds;
    const double prior = rounds > 0 ? learn->mass / (double)(int64_t)rounds / 2 : 1;
    return (learn->mass + prior * (double)classes) / (learn->class_masses[place] + prior);
}

/* The loss of a model that knows the labels so far and no features. A log loss is given as the
 * number of which it is the logarithm. */
INLINE double baseline_of(struct learn *learn, enum family family, double label, size_t known) {
    struct learner *learner = &learn->learner;
    if (family == HINGE)
        return (learn->class_masses[1] > learn->class_masses[0]) == (label > 0) ? 0 : 2;
    if (family != QUANTITY)
        return surprise_at(learn, class_of(family, label),
                           family == LOGISTIC ? 2 : known + !learn->closed);
    const double score = !is_count(loss_of(learn)) ? learn->mean
                         : learn->mean > 0         ? log(learn->mean)
                                                   : -log((double)learner->rounds + 1);
    return bregman_loss_at(learner, 1, &score, label, NULL);
}

INLINE bool has_log_loss(enum family family) {
    return family == LOGISTIC || family == SOFTMAX;
}

/* Surprises are multiplied up, as a logarithm would be much of a short row's work. */
static inline void count_surprise(struct tally *tally, double weight, double surprise) {
    if (weight != 1) {
        tally->baseline_loss += weight * log(surprise);
        return;
    }
    tally->baseline_surprise = larger(tally->baseline_surprise, 1) * surprise;
    if (tally->baseline_surprise > 1e100) {
        tally->baseline_loss = baseline_total(tally);
        tally->baseline_surprise = 0;
    }
}

static inline void count_side(struct tally *tally, bool positive, double weight, double score) {
    const double place = (0.5 + score / (2 + 2 * fabs(score))) * (SCORE_BINS - 1);
    tally->bins[positive * SCORE_BINS + (int)larger(place, 0)] += weight;
    tally->right += (double[]){0, weight}[(score > 0) == positive]; /* no branch could foresee it */
}

INLINE void count_outcome(struct learn *learn, enum family family, double label, double weight,
                          double baseline, const struct outcome *outcome) {
    struct tally *tally = &learn->tally;
    tally->labelled++;
    tally->mass += weight;
    tally->loss += weight * outcome->loss;
    if (has_log_loss(family))
        count_surprise(tally, weight, baseline);
    else
        tally->baseline_loss += weight * baseline;
    if (has_sides(family))
        count_side(tally, label > 0, weight, learn->learner.work.scores[0]);
    else if (family == SOFTMAX && (size_t)label < outcome->prediction.classes)
        tally->right +=
            outcome->prediction.label == learn->classes.entries[(size_t)label].key ? weight : 0;
}

INLINE void remember(struct learn *learn, enum family family, double label, double weight) {
    learn->mass += weight;
    if (family != QUANTITY)
        learn->class_masses[class_of(family, label)] += weight;
    else if (weight > 0)
        learn->mean += (label - learn->mean) * (weight / learn->mass);
    learn->tally.crosses_used |= learn->learner.work.row.used;
    learn->tally.sequenced |= learn->learner.work.row.sequenced;
}

static uint64_t bits_of(double number) {
    uint64_t bits = 0;
    memcpy(&bits, &number, sizeof bits);
    return bits;
}

/* A source's fingerprint is a sum over its rows, so their order does not matter. Some of each
 * row's features are enough to tell sources apart. */
static void add_to_fingerprint(struct learn *learn, const bregman_example *example,
                               const bregman_row *row, const struct label *label) {
    uint64_t sum = 0;
    for (size_t i = 0; i < row->count; i += 1 + row->count / 8) {
        const uint64_t bits = bits_of(row->values[i]);
        sum += (row->keys[i] | 1) * (bits ^ bits >> 32);
    }
    const uint64_t bits = bits_of(label->name && !is_binary(learn) ? example->label : label->value);
    sum = (sum ^ sum >> 32 ^ bits ^ bits >> 32) * 0x9E3779B97F4A7C15U;
    learn->fingerprint += sum ^ sum >> 32;
    learn->source_rows++;
}

/* ---- Labels that a batch has met ---- */

static bool is_at(const struct met_labels *met, size_t at, const bregman_example *example) {
    return met->in_use >> at & 1 && met->of[at].number == bits_of(example->label) &&
           met->of[at].text == example->label_text;
}

/* The label's place, or else where it would go. */
static size_t place_among(const struct met_labels *met, const bregman_example *example) {
    const uint64_t identity = bits_of(example->label) ^ (uintptr_t)example->label_text;
    const size_t at = (identity ^ identity >> 32) * 0x9E3779B97F4A7C15U >> 58;
    return met->in_use >> at & 1 && !is_at(met, at, example) ? at ^ 1 : at;
}

/* NULL unless the label has been met, and is then read. */
static inline const struct met_label *
recall_label(const struct met_labels *met, const bregman_example *example, struct label *label) {
    const size_t at = met && met->in_use ? place_among(met, example) : 0;
    if (!met || !is_at(met, at, example))
        return NULL;
    label->value = met->of[at].value;
    label->name = "";
    label->is_new = false;
    return &met->of[at];
}

static void note_label(struct learn *learn, struct met_labels *met, const bregman_example *example,
                       const struct label *label) {
    if (!met || !label->name || learn->learned.names.count > MOST_CLASSES)
        return;
    const size_t at = place_among(met, example);
    met->in_use |= (uint64_t)1 << at;
    met->of[at] = (struct met_label){bits_of(example->label), example->label_text, label->value,
                                     (size_t)learn->learned.course.last};
}

/* ---- A round ---- */

/* `again` is the label as the batch has met it before, or NULL. */
INLINE bregman_status learn_example(bregman_model *model, bregman_action action, enum family family,
                                    const bregman_example *example, const bregman_row *row,
                                    const struct label *label, const struct met_label *again,
                                    bregman_error *error) {
    struct learn *learn = model->state;
    struct learner *learner = &learn->learner;
    const size_t scores = learner->scores + (family == SOFTMAX && label->is_new);
    TRY(row == &learn->foreseen
            ? bregman_learner_prepare_again(learner, example, row, scores, error)
            : bregman_learner_prepare_row(learner, example, row, scores, error));
    row = learner->work.row.given;
    struct kept_row *kept = NULL;
    if (action == BREGMAN_LEARN && wants_row(&learn->sample))
        TRY(bregman_sample_row(learn, example, row, &kept, error));
    if (!again)
        TRY(bregman_keep_label(model, label, error));
    if (action == BREGMAN_LEARN && again)
        add_again(&learn->learned, example, again->place);
    else if (action == BREGMAN_LEARN && label->name &&
             !bregman_census_add(&learn->learned, example, label->name, &model->lasting))
        return OUT_OF_MEMORY(error);
    TRY(bregman_learner_learn(learner, example, label->value, error));
    if (kept) {
        kept->label = label->value;
        kept->weight = example->weight;
        kept->loss = learner->work.loss;
    }
    if (action == BREGMAN_LEARN && !label->name)
        add_to_course(&learn->learned_numbers, label->value);
    if (action == BREGMAN_LEARN && row->keys) /* a matrix is no file */
        add_to_fingerprint(learn, example, row, label);
    return BREGMAN_OK;
}

static bregman_status score_example(struct learn *learn, bregman_action action,
                                    const bregman_example *example, const bregman_row *row,
                                    const struct label *label, bregman_error *error) {
    struct learner *learner = &learn->learner;
    struct bregman_scratch *work = &learner->work;
    const bool saved = action == BREGMAN_PREDICT;
    if (label)
        TRY(bregman_check_weight(example->weight, error));
    bregman_learner_settle(learner);
    TRY(bregman_learner_score_row(
        learner, example, row, saved ? BREGMAN_SAVED_WEIGHTS : BREGMAN_LIVE_WEIGHTS, work, error));
    if (label && !is_softmax(learn))
        work->loss = bregman_loss_at(learner, 1, work->scores, label->value, NULL);
    learn->tally.predicted = learn->tally.predicted || saved;
    learn->tally.unknown +=
        work->row.given->count > 0 && work->row.named == learner->plan.recipe.bias;
    return BREGMAN_OK;
}

static void describe(struct learn *learn, size_t known, size_t awaited, const struct label *label,
                     struct outcome *outcome) {
    struct bregman_scratch *work = &learn->learner.work;
    const struct normaliser z = describe_classes(learn, known, awaited, work, &outcome->prediction);
    const double sharers = awaited > 0 ? (double)awaited : 1;
    outcome->each_awaited =
        awaited > 0 ? exp(fmin(work->scores[known] - z.most, 600)) / z.sum / sharers : 0;
    if (label)
        outcome->loss = log(label->is_new ? z.with_next * sharers : z.sum) + z.most -
                        work->scores[(size_t)label->value];
}

static bregman_status about_label(const struct learn *learn, bregman_status status,
                                  bregman_error *error) {
    return learn->columns.names.count > 0
               ? at_cell(error, BREGMAN_NOWHERE, learn->columns.last_target, status)
               : status;
}

static inline bool have_bins(bregman_model *model) {
    struct learn *learn = model->state;
    if (learn->tally.bins || !is_binary(learn))
        return true;
    learn->tally.bins = new_vector(&model->lasting, 2 * SCORE_BINS);
    return learn->tally.bins;
}

INLINE void count_row(struct learn *learn, bregman_action action, enum family family,
                      const bregman_example *example, const struct label *label, double baseline,
                      const struct outcome *outcome) {
    learn->tally.rows += action != BREGMAN_RELEARN;
    if (label && action != BREGMAN_RELEARN)
        count_outcome(learn, family, label->value, example->weight, baseline, outcome);
    if (label && action != BREGMAN_PREDICT)
        remember(learn, family, label->value, example->weight);
}

/* The outcome is complete only if it is `wanted`. */
INLINE bregman_status play_round(bregman_model *model, bregman_action action, enum family family,
                                 const bregman_example *example, const bregman_row *row,
                                 struct met_labels *met, bool wanted, struct outcome *outcome,
                                 bregman_error *error) {
    struct learn *learn = model->state;
    struct label read;
    const struct met_label *again = family == QUANTITY ? NULL : recall_label(met, example, &read);
    const struct label *label = again || (has_label(example) && learn->has_loss) ? &read : NULL;
    if (label && !again)
        TRY(about_label(learn, bregman_read_label(model, example, &read, error), error));
    if (!again && !have_bins(model))
        return OUT_OF_MEMORY(error);

    const size_t known = learn->classes.count;
    const size_t awaited = action == BREGMAN_PREDICT ? 0 : learn->awaited;
    const bool learns = label && action != BREGMAN_PREDICT;
    const double baseline = label ? baseline_of(learn, family, label->value, known) : NAN;
    TRY(learns ? learn_example(model, action, family, example, row, label, again, error)
               : score_example(learn, action, example, row, label, error));
    outcome->loss = label ? learn->learner.work.loss : NAN;
    if (family == SOFTMAX)
        describe(learn, known, awaited, label, outcome);
    else if (wanted)
        describe_score(learn, &learn->learner.work, &outcome->prediction);
    if (wanted)
        outcome->baseline_loss = has_log_loss(family) ? log(baseline) : baseline;

    count_row(learn, action, family, example, label, baseline, outcome);
    if (learns && !again)
        note_label(learn, met, example, label);
    if (family == SOFTMAX && learn->classes.count > known)
        bregman_count_awaited(learn);
    if (wanted && model->chart_series && label)
        TRY(bregman_learn_follow(model, action, label->value, example->weight, outcome, error));
    return BREGMAN_OK;
}

bregman_status bregman_learn_round(bregman_model *model, bregman_action action,
                                   const bregman_example *example, const bregman_row *row,
                                   struct met_labels *met, struct outcome *outcome,
                                   bregman_error *error) {
    return play_round(model, action, family_of(model->state), example, row, met, true, outcome,
                      error);
}

INLINE bregman_status play_rounds(bregman_model *model, bregman_action action, enum family family,
                                  const bregman_example *examples, const bregman_row *rows,
                                  size_t end, struct met_labels *met, size_t *done,
                                  bregman_error *error) {
    const struct learn *learn = model->state;
    struct outcome outcome;
    for (size_t at = *done; at < end; *done = ++at) {
        if (rows && at + 1 < end)
            fetch_entries(&learn->learner.store, &rows[at + 1]);
        TRY(play_round(model, action, family, &examples[at], rows ? &rows[at] : NULL, met, false,
                       &outcome, error));
    }
    return BREGMAN_OK;
}

bregman_status bregman_learn_rounds(bregman_model *model, bregman_action action,
                                    const bregman_example *examples, const bregman_row *rows,
                                    size_t end, struct met_labels *met, size_t *done,
                                    bregman_error *error) {
    const enum family family = family_of(model->state);
    return action == BREGMAN_LEARN && family == LOGISTIC
               ? play_rounds(model, BREGMAN_LEARN, LOGISTIC, examples, rows, end, met, done, error)
               : play_rounds(model, action, family, examples, rows, end, met, done, error);
}

/* ---- The typed calls ---- */

static bregman_status begin_row(bregman_model *model, const bregman_example *example,
                                bregman_error *error) {
    TRY(bregman_begin_call(model, &bregman_learn_job, error));
    const struct learn *learn = model->state;
    if (!learn->has_loss && learn->scanned.rows == 0)
        TRY(bregman_scan_labels(model, example, 1, error));
    return bregman_settle_loss(model, error);
}

bregman_status bregman_linear_learn(bregman_model *model, const bregman_example *example,
                                    bregman_prediction *prediction, bregman_error *error) {
    struct outcome outcome;
    TRY(begin_row(model, example, error));
    if (!prediction && !model->chart_series)
        return bregman_learn_rounds(model, BREGMAN_LEARN, example, NULL, 1, NULL, &(size_t){0},
                                    error);
    TRY(bregman_learn_round(model, BREGMAN_LEARN, example, NULL, NULL, &outcome, error));
    if (prediction)
        *prediction = outcome.prediction;
    return BREGMAN_OK;
}

bregman_status bregman_linear_learn_next(bregman_model *model, const bregman_example *example,
                                         const bregman_row *row, bool foreseen,
                                         bregman_error *error) {
    struct outcome outcome;
    TRY(begin_row(model, example, error));
    struct learn *learn = model->state;
    learn->sample.of_stream = true;
    if (foreseen && row && row->values == learn->foreseen.values)
        row = &learn->foreseen;
    return model->chart_series
               ? bregman_learn_round(model, BREGMAN_LEARN, example, row, NULL, &outcome, error)
               : bregman_learn_rounds(model, BREGMAN_LEARN, example, row, 1, NULL, &(size_t){0},
                                      error);
}

bregman_scratch *bregman_scratch_create(void) {
    return calloc(1, sizeof(bregman_scratch));
}

void bregman_scratch_destroy(bregman_scratch *scratch) {
    if (scratch)
        bregman_scratch_free(scratch);
    free(scratch);
}

bregman_status bregman_linear_predict(const bregman_model *model, const bregman_example *example,
                                      bregman_weights weights, bregman_scratch *scratch,
                                      bregman_prediction *prediction, bregman_error *error) {
    return bregman_linear_predict_row(model, example, NULL, weights, scratch, prediction, error);
}

static bregman_status predict(const bregman_model *model, const bregman_example *example,
                              const bregman_row *row, bregman_weights weights, bool described,
                              bregman_scratch *scratch, bregman_prediction *prediction,
                              bregman_error *error) {
    const struct learn *learn = model->state;
    TRY(bregman_learner_score_row(&learn->learner, example, row, weights, scratch, error));
    if (!described)
        *prediction =
            (bregman_prediction){.classes = learn->classes.count, .scores = scratch->scores};
    else if (is_softmax(learn))
        describe_classes(learn, learn->classes.count, 0, scratch, prediction);
    else
        describe_score(learn, scratch, prediction);
    return BREGMAN_OK;
}

bregman_status bregman_linear_predict_row(const bregman_model *model,
                                          const bregman_example *example, const bregman_row *row,
                                          bregman_weights weights, bregman_scratch *scratch,
                                          bregman_prediction *prediction, bregman_error *error) {
    bregman_prediction unused;
    if (model->job != &bregman_learn_job)
        return FAIL(error, BREGMAN_UNSUPPORTED, "this call needs a model of kind learn, not %s",
                    model->job->kind);
    return predict(model, example, row, weights, true, scratch, prediction ? prediction : &unused,
                   error);
}

bregman_status bregman_linear_foresee(bregman_model *model, const bregman_example *example,
                                      const bregman_row *row, bregman_weights weights,
                                      bool described, bregman_prediction *prediction,
                                      bregman_error *error) {
    if (model->job != &bregman_learn_job)
        return bregman_begin_call(model, &bregman_learn_job, error);
    struct learn *learn = model->state;
    if (row)
        learn->foreseen = *row;
    return predict(model, example, row ? &learn->foreseen : NULL, weights, described,
                   &learn->learner.work, prediction, error);
}
