/* Streaming linear models: models of kind "learn". They are made, saved, summarised and fed tables
 * with the calls of <bregman/bregman.h>, whose rules of ownership hold here too. */
#ifndef BREGMAN_LINEAR_H
#define BREGMAN_LINEAR_H

#include <bregman/bregman.h>
#include <bregman/feature_key.h>

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Examples ---- */

/* A table's column is a namespace: a number in it is {"age", "", 31}, and a category is
 * {"city", "Oslo", 1}. Column 7 of a LIBSVM file or a sparse matrix is {"", "7", value}. */
typedef struct {
    const char *space, *name; /* NULL is "" */
    double value;             /* 0 is the same as leaving the feature out; NaN is missing */
    uint64_t key;             /* 0, or to save the model the work, bregman_feature_key's */
} bregman_feature;

typedef struct {
    const bregman_feature *features; /* one that is repeated adds up */
    size_t count;
    double label;           /* NaN if there is none, or if it is text */
    const char *label_text; /* a class that is no number, else NULL */
    double weight;          /* its importance: usually 1, and 0 teaches nothing */
    double initial;         /* added to the model's score: usually 0 */
    const char *tag;        /* repeated in the results; may be NULL */
} bregman_example;

/* ---- One round at a time ---- */

typedef struct {
    /* The quantity; the positive label's probability, or under the hinge loss the label's sign; or
     * the likeliest class's probability. */
    double value;
    const char *label;           /* the likeliest class; NULL for a quantity, or if none is known */
    size_t classes;              /* 0 for a quantity; 2 if binary, the positive one second */
    const double *probabilities; /* in bregman_linear_class's order; NULL for a quantity or hinge */
    const double *scores;        /* before the link: one for each class under softmax, else one */
} bregman_prediction;

/* Predicts the example and then, if it has a label, learns from it. Without the option `loss`, the
 * labels surveyed so far choose the loss, or else this one does. */
BREGMAN_API bregman_status bregman_linear_learn(bregman_model *model,
                                                const bregman_example *example,
                                                bregman_prediction *prediction,
                                                bregman_error *error);

/* A class's name, or NULL if it is past the last or has not been seen yet. */
BREGMAN_API const char *bregman_linear_class(const bregman_model *model, size_t index);

/* Room in which to predict. Each thread needs its own; it serves any model. NULL without memory. */
typedef struct bregman_scratch bregman_scratch;
BREGMAN_API bregman_scratch *bregman_scratch_create(void);
BREGMAN_API void bregman_scratch_destroy(bregman_scratch *scratch);

typedef enum {
    BREGMAN_SAVED_WEIGHTS, /* for new data: what `bregman predict` uses */
    BREGMAN_LIVE_WEIGHTS   /* for the next row of the stream: what learning would predict first */
} bregman_weights;

/* Changes nothing, so threads may share the model while none learns. The label is not read. The
 * prediction lasts until the scratch is used again. */
BREGMAN_API bregman_status bregman_linear_predict(const bregman_model *model,
                                                  const bregman_example *example,
                                                  bregman_weights weights, bregman_scratch *scratch,
                                                  bregman_prediction *prediction,
                                                  bregman_error *error);

/* ---- Batches ---- */

typedef enum {
    BREGMAN_LEARN,   /* predict, count the loss, then learn */
    BREGMAN_RELEARN, /* a later pass over the same rows: learn, but count nothing */
    BREGMAN_PREDICT, /* predict with the saved weights, and count the loss where there is a label */
    BREGMAN_SURVEY   /* look at the labels alone, to choose the loss and to name the classes */
} bregman_action;

/* `results` has a row for each example: any tag, `prediction`, and under softmax a `p_CLASS` for
 * each class that was known or surveyed when results were first asked for. `trace` has a row for
 * each example learned: the certificate, `loss`, `baseline_loss` and, under rule=auto, the share of
 * each score in the mix. Without the option `loss`, the first 1,000 examples are surveyed. */
BREGMAN_API bregman_status bregman_linear_feed(bregman_model *model, bregman_action action,
                                               const bregman_example *examples, size_t count,
                                               bregman_table *results, bregman_table *trace,
                                               bregman_error *error);

/* An example for each row of a table. The first table settles the columns' roles, and only
 * BREGMAN_PREDICT can do without the target. The examples borrow the table's text, and last until
 * this function's next call. bregman_feed is this followed by BREGMAN_LEARN. */
BREGMAN_API bregman_status bregman_linear_examples(bregman_model *model, bregman_action action,
                                                   const bregman_table *table,
                                                   const bregman_example **examples,
                                                   bregman_error *error);

/* What the labels of this run show: those surveyed, or else those learned. */
typedef struct {
    bool classes; /* they are classes, or might be */
    bool unsure;  /* later labels could change the choice of loss or classes, or just have */
    bool sorted;  /* by the label and by no time, or see below: start again, with shuffled rows */
} bregman_label_facts;

BREGMAN_API bregman_label_facts bregman_linear_labels(const bregman_model *model);

/* Rows that a column sorts or groups can spoil the saved weights. This tests them on a sample of
 * this run's rows, unless those have a rising time. If they prove spoiled under rule=auto, it sets
 * `restarted`, and the next row that is learned wipes all weights: feed every row again, shuffled,
 * with BREGMAN_RELEARN. So call it only if the model has learned nothing but this run's rows. Other
 * rules need a new model, so for them it sets the label facts' `sorted`. */
BREGMAN_API bregman_status bregman_linear_restart_if_spoiled(bregman_model *model, bool *restarted,
                                                             bregman_error *error);

/* ---- Whole models ---- */

typedef struct {
    const char *name;     /* such as age, city=Oslo, user^young, or a cross: age*city=Oslo */
    const char *of_class; /* under softmax, else NULL */
    double weight;        /* what one unit of the feature adds to the score */
    double effect;        /* what the feature's whole range adds */
} bregman_coefficient;

/* Up to `most` of the saved weights that are not 0, those of the greatest effect first. */
BREGMAN_API bregman_status bregman_linear_coefficients(bregman_model *model, size_t most,
                                                       const bregman_coefficient **coefficients,
                                                       size_t *count, bregman_error *error);

/* Joins models that learned separate shards under the same options into a new one, which can go on
 * learning but has no certificate. An error's `row` is the shard at fault. */
BREGMAN_API bregman_status bregman_linear_merge(const bregman_model *const *shards, size_t count,
                                                bregman_model **merged, bregman_error *error);

#ifdef __cplusplus
}
#endif

#endif
