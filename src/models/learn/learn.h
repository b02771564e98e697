/* Streaming linear models: the learner of learners/linear, with named classes and columns around
 * it. */
#ifndef BREGMAN_MODELS_LEARN_LEARN_H
#define BREGMAN_MODELS_LEARN_LEARN_H

#include "learners/linear/learner.h"
#include "models/learn/labels.h"
#include "models/learn/order.h"
#include "models/model.h"
#include "table/cell_features.h"
#include "table/codes.h"

enum { SAMPLE_ROWS = 1000, MOST_SOURCES = 4096, SCORE_BINS = 1 << 13 };

enum { ROLE_TARGET, ROLE_WEIGHT, ROLE_ID, ROLE_FEATURES };

/* What a model keeps of a column; these numbers are saved. Features come last: each is UNTYPED
 * plus its feature_kind. A stranger is a column that the model's first table did not have. */
enum column_kind { STRANGER, UNUSED, TARGET, ID, WEIGHT, UNTYPED, NUMBER, CATEGORY };
enum { LAST_KIND = UNTYPED + (int)AS_CLOCK };

static inline enum feature_kind feature_kind_of(size_t kind) {
    return (enum feature_kind)(kind - UNTYPED);
}

struct spellings {
    struct dictionary keys; /* of the labels, in any case */
    const char **first;
    size_t room, classes; /* so many of the model's classes are among them */
};

struct columns {
    struct names names, feature_names; /* none unless a table has come */
    size_t *kinds;
    bool *filled; /* whether each has had a value */
    struct kind_rules rules;
    struct codes codes;
    struct cell_features parts; /* of the latest named value */
    char code_name[LABEL_SIZE];
    size_t last_target;   /* the target's place in the last table, for errors */
    const char *measured; /* a column of categories that are numbers with a unit */
    struct spellings spellings;
    struct arena examples;
    struct row_room features; /* of those examples; too large to be zeroed for each table */
};

/* The figures of this run. */
struct tally {
    size_t rows, labelled, unknown; /* `unknown` rows had features, but none that the model knew */
    size_t unseen;                  /* cells with a category that the model did not know */
    double mass, loss, right;
    /* The baseline has lost the first, and the logarithm of the second unless that is 0. */
    double baseline_loss, baseline_surprise;
    double *bins; /* for the AUC: the weight of negatives, then of positives, by score */
    bool predicted;
    uint32_t crosses_used;
    bool sequenced;
};

struct learn {
    struct learner learner;
    bool has_loss, guessed_loss;
    size_t rounds_before;                  /* this run */
    const char *crosses[MOST_CROSS_RULES]; /* as written */

    /* Under softmax a class's number is its score's; unless the list is `closed`, one more score
     * stands for the next class to come. A binary model has `sides`, either of which may be NULL.
     */
    struct dictionary classes;
    bool closed;
    const char *sides[2];
    const char *negative_in_run; /* 0 and −1 can stand in for each other, but not in one run */

    /* The baseline: the weight of all labels, their mean, and each class's or side's weight. */
    double mass, mean, *class_masses;

    struct columns columns;
    uint64_t sources[MOST_SOURCES], fingerprint; /* of those learned, in a ring; of the open one */
    size_t source_count, source_rows;
    const char *repeated_source;

    struct label_census scanned, learned;
    struct course scanned_numbers, learned_numbers; /* of labels */
    size_t awaited; /* classes that were scanned and have not come yet */
    bool surprised; /* a label did not fit what was guessed */
    bool has_tags;
    struct tally tally;
    bregman_row foreseen; /* the latest row of a stream to be predicted */
    struct row_sample sample;
    struct clocks clocks;
};

static inline double baseline_total(const struct tally *tally) {
    return tally->baseline_loss + log(fmax(tally->baseline_surprise, 1));
}

/* Until `has_loss`, it is the squared loss. */
static inline const struct loss *loss_of(const struct learn *learn) {
    return &learn->learner.plan.loss;
}

static inline bool is_binary(const struct learn *learn) {
    return loss_of(learn)->kind->outcomes == SIGNS;
}

static inline bool is_softmax(const struct learn *learn) {
    return loss_of(learn)->kind->outcomes == CLASSES;
}

static inline bool is_hinge(const struct learn *learn) {
    return loss_of(learn)->kind == &bregman_hinge_loss;
}

/* A large directory is out of the cache, so a row's entries are fetched during the round before. */
static inline void fetch_entries(const struct store *store, const bregman_row *row) {
    const uint64_t *keys = row->keys, *directory = store->directory;
    const size_t count = keys && store->next_own > 1000 ? row->count : 0;
    const size_t mask = store->directory_mask;
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++)
        __builtin_prefetch(&directory[keys[i] & mask]);
}

/* ---- options.c ---- */

extern const struct option_spec bregman_learn_options[];
extern const struct column_role bregman_learn_roles[MOST_ROLES];
/* The learner's plan, but for the loss. */
bregman_status bregman_plan_learner(bregman_model *model, struct learner_plan *plan,
                                    bregman_error *error);
/* Takes in --loss, which must have a value. */
bregman_status bregman_take_loss(bregman_model *model, bregman_error *error);
/* For a new model: takes in what the options say of the loss and the classes. */
bregman_status bregman_take_classes(bregman_model *model, bregman_error *error);

/* Settles the loss, if need be, and a binary model's sides, from what has been scanned. */
bregman_status bregman_settle_loss(bregman_model *model, bregman_error *error);

/* ---- classes.c ---- */

/* A label as the learner takes it. */
struct label {
    double value;     /* the quantity, the side's sign, or the class's number */
    const char *name; /* NULL for a quantity */
    bool is_new;
    char room[LABEL_SIZE];
};

/* Changes nothing that is saved. */
bregman_status bregman_read_label(bregman_model *model, const bregman_example *example,
                                  struct label *label, bregman_error *error);
bregman_status bregman_keep_label(bregman_model *model, const struct label *label,
                                  bregman_error *error);
bregman_status bregman_scan_labels(bregman_model *model, const bregman_example *examples,
                                   size_t count, bregman_error *error);
bregman_status bregman_refuse_text_label(const char *text, bregman_error *error);
void bregman_count_awaited(struct learn *learn);

/* ---- spellings.c ---- */

/* Replaces a table's label by its first spelling. False if memory has run out. */
bool bregman_respell_label(bregman_model *model, const char **label);
bool bregman_is_class(const struct learn *learn, const char *label);
/* Whether a class is named like a missing cell, as NA is. */
bool bregman_has_mark_as_class(const struct learn *learn);

/* ---- rounds.c ---- */

struct outcome {
    bregman_prediction prediction;
    double each_awaited;        /* the probability of each class that is awaited */
    double loss, baseline_loss; /* NaN without a label */
};

/* The classes that a batch has learned so far, by the number or the address of their labels, so
 * that each is read only once. It starts with `in_use` at 0. */
struct met_labels {
    uint64_t in_use; /* a bit for each */
    struct met_label {
        uint64_t number;
        const char *text;
        double value;
        size_t place; /* in the census */
    } of[64];
};

/* `row` and `met` may be NULL. */
bregman_status bregman_learn_round(bregman_model *model, bregman_action action,
                                   const bregman_example *example, const bregman_row *row,
                                   struct met_labels *met, struct outcome *outcome,
                                   bregman_error *error);

/* The same for the rows from *done up to `end`, where their outcomes are not wanted. */
bregman_status bregman_learn_rounds(bregman_model *model, bregman_action action,
                                    const bregman_example *examples, const bregman_row *rows,
                                    size_t end, struct met_labels *met, size_t *done,
                                    bregman_error *error);

/* ---- feature_names.c ---- */

/* Such as age*city=Oslo. `positions` are those of bregman_store_positions. */
const char *bregman_slot_name(const struct learn *learn, const uint32_t *positions, uint32_t slot,
                              struct arena *arena);

/* ---- chart.c ---- */

/* For a chart series, after each labelled row. The outcome must be described. */
bregman_status bregman_learn_follow(bregman_model *model, bregman_action action, double label,
                                    double weight, const struct outcome *outcome,
                                    bregman_error *error);

/* ---- columns.c ---- */

/* Opens the model's schema. */
bregman_status bregman_open_columns(bregman_model *model, bregman_error *error);
/* The first table settles the columns. The binding lasts as long as their `examples`. */
bregman_status bregman_bind_columns(bregman_model *model, const bregman_table *table,
                                    struct binding *binding, bregman_error *error);
/* Takes these names and kinds. */
bregman_status bregman_adopt_columns(bregman_model *model, const char *const *names,
                                     const size_t *kinds, size_t count, bregman_error *error);
/* After a load, --id and --ignore may name new columns, but not the model's features. */
bregman_status bregman_check_columns(bregman_model *model, bregman_error *error);

/* ---- The entries of bregman_learn_job that other files hold ---- */

guesser bregman_learn_guess;
feeder bregman_learn_feed;
void bregman_learn_add_to_certificate(bregman_model *model, struct branch *certificate);
summariser bregman_learn_summarise;
charter bregman_learn_chart;

#endif
