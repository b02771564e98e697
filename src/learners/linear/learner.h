/* A linear model that learns one example at a time: a loss, a recipe, a store and a rule. */
#ifndef BREGMAN_LEARNERS_LINEAR_LEARNER_H
#define BREGMAN_LEARNERS_LINEAR_LEARNER_H

#include "base/kernels.h"
#include "core/steps.h"
#include "learners/linear/history.h"
#include "learners/linear/least_squares.h"
#include "learners/linear/tangents.h"

/* The arrays have an entry for each score: one, or under softmax one for each class. */
struct bregman_scratch {
    struct sparse_row row;
    bregman_row copy; /* of an example that came without a row */
    struct row_room copy_room;
    double *scores, *gradient; /* the prediction, and the loss's slope there */
    double loss, height;       /* the row's term of the tangents' height */
    double *probabilities;     /* at least two */
    struct scores *raw, *seen, *slopes;
    size_t room;
    struct lifting *lifting; /* for tiles/tiled.h */
    struct arena arena;
};

struct learner_plan {
    const struct linear_rule *rule;
    struct loss loss;
    struct recipe recipe;
    unsigned bits;
    struct set set; /* of no kind if none was given */
    struct step step;
    bool bounded; /* the set is not all of space */
    double scale; /* the C of a step C/√…, for adagrad and ftrl; 0 for their own */
    double l1, l2;
    bool keeps_history, nonlinear;
    const struct kernels *kernels;
};

/* What all the room that a round needs depends on. */
struct demand {
    size_t features, derived, tenants, scores, extra;
};

struct learner {
    struct learner_plan plan;
    const struct linear_rule *rule;
    const struct linear_kernels *kernels;
    const struct row_kernels *row_kernels;
    void *state; /* the rule's own */
    struct store store;
    size_t scores;

    size_t rounds;     /* that had any weight */
    double total_loss; /* weighted */
    bool merged;
    struct tangents tangents;
    struct least_squares *squares; /* NULL unless they cover every row */
    struct history history;        /* empty unless it is kept */

    /* A nonlinear plan's other half, whose scores are blended with this learner's. */
    struct tiled *tiled;
    double excess;   /* what the blend has lost beyond `total_loss` */
    bool relearning; /* the rows that come have come before */

    bool in_batch; /* whoever sets it has the learner settle before anything reads it */
    struct demand met;
    struct bregman_scratch work;
    struct arena arena;
};

static inline double issued_loss(const struct learner *learner) {
    return learner->total_loss + learner->excess;
}

/* A loss that depends on p − y alone can take the initial score off the label instead. */
static inline double shift_of(const struct learner *learner, const bregman_example *example) {
    return learner->plan.loss.kind->of_miss ? example->initial : 0;
}

/* A shard, and where its tenants and scores went in the merged learner. */
struct shard {
    const struct learner *learner;
    uint32_t *slots; /* by the tenant's position */
    size_t *scores;  /* for each merged score, the shard's */
};

/* Entries marked "optional" may be NULL. */
struct linear_rule {
    size_t state_size;
    bregman_status (*open)(struct learner *, bregman_error *); /* optional */
    void (*close)(struct learner *);                           /* optional */
    void (*archive)(struct learner *, struct archive *);

    /* Optional: how many slots the rule may add to a row. */
    size_t (*extra_slots)(const struct learner *);
    /* Optional: makes room to learn a row of that many slots. False if memory has run out. */
    bool (*reserve)(struct learner *, size_t slots);
    /* Sets the scratch's scores from its row. */
    void (*score)(const struct learner *, struct bregman_scratch *, bregman_weights,
                  double initial);
    /* Sets the scores and the loss in `work` from its row, then learns. Leaves there the weighted
     * gradient and the height of a line below the loss, for tangents.h. The feedback comes in
     * registers: to copy a struct, the processor would first finish the row before. */
    bregman_status (*learn)(struct learner *, double label, double weight, double initial,
                            bregman_error *);
    /* Optional: writes back any records that `learn` kept at hand for the next row. */
    void (*settle)(struct learner *);
    /* Optional: starts the last score, which is new and all zeros. */
    void (*start_score)(struct learner *);
    /* A saved weight, and how far its feature ranges. */
    double (*weight)(const struct learner *, uint32_t slot, size_t score);
    double (*range)(const struct learner *, uint32_t slot);
    /* Optional: the saved model is offset + Σ weight·(x − centre). */
    double (*centre)(const struct learner *, uint32_t slot);
    double (*offset)(const struct learner *);
    /* Optional: Θ of tangents.h, where the records have it and a second array would be slow. */
    double (*slope)(const struct learner *, uint32_t slot, size_t score);
    /* Optional: they have it as a float, in this unit. It then serves for the shared slots alone,
     * and `learn` adds what it may have lost to the tangents' rounding. */
    double (*slope_unit)(const struct learner *, uint32_t slot);
    bregman_status (*merge)(struct learner *, const struct shard *, size_t count, bregman_error *);

    /* Only on a bounded set: the linearized regret and its bounds. */
    bregman_status (*certify)(struct learner *, bregman_guarantee *, bregman_error *);
};

extern const struct linear_rule bregman_mix_rule, bregman_descent_rule, bregman_adagrad_rule,
    bregman_ftrl_rule;

/* Free the learner even after a failure. It starts with one score. */
bregman_status bregman_learner_init(struct learner *learner, const struct learner_plan *plan,
                                    bregman_error *error);
void bregman_learner_free(struct learner *learner);
void bregman_learner_archive(struct learner *learner, struct archive *archive);

bregman_status bregman_check_weight(double weight, bregman_error *error);
/* Checks all but the label, and makes room for the example and for `scores` scores. After that, the
 * two calls below it fail only if a rule that is not the default diverges. The example's features
 * are those of `row`, unless that is NULL. */
bregman_status bregman_learner_prepare_row(struct learner *learner, const bregman_example *example,
                                           const bregman_row *row, size_t scores,
                                           bregman_error *error);
/* The same, for a row that has not changed since it was scored in `work`. */
bregman_status bregman_learner_prepare_again(struct learner *learner,
                                             const bregman_example *example, const bregman_row *row,
                                             size_t scores, bregman_error *error);
void bregman_learner_add_score(struct learner *learner);
/* Leaves the prediction that was made beforehand, and its loss, in `work`. */
bregman_status bregman_learner_learn(struct learner *learner, const bregman_example *example,
                                     double label, bregman_error *error);

static inline void bregman_learner_settle(struct learner *learner) {
    if (learner->rule->settle)
        learner->rule->settle(learner);
}

/* The first leaves out a nonlinear plan's tiles. */
bregman_status bregman_learner_score_linearly(const struct learner *learner,
                                              const bregman_example *example,
                                              const bregman_row *row, bregman_weights weights,
                                              struct bregman_scratch *scratch,
                                              bregman_error *error);
bregman_status bregman_learner_score_row(const struct learner *learner,
                                         const bregman_example *example, const bregman_row *row,
                                         bregman_weights weights, struct bregman_scratch *scratch,
                                         bregman_error *error);

static inline bregman_status bregman_learner_prepare(struct learner *learner,
                                                     const bregman_example *example, size_t scores,
                                                     bregman_error *error) {
    return bregman_learner_prepare_row(learner, example, NULL, scores, error);
}

static inline bregman_status bregman_learner_score(const struct learner *learner,
                                                   const bregman_example *example,
                                                   bregman_weights weights,
                                                   struct bregman_scratch *scratch,
                                                   bregman_error *error) {
    return bregman_learner_score_row(learner, example, NULL, weights, scratch, error);
}

bool bregman_scratch_reserve(struct bregman_scratch *scratch, size_t scores);
void bregman_scratch_free(struct bregman_scratch *scratch);

/* The loss at `count` scores. Its gradient goes to `gradient`, unless that is NULL. */
double bregman_loss_at(struct learner *learner, size_t count, const double *scores, double label,
                       double *gradient);

/* `merged` is new, from the shards' plan, and already has all its scores. */
bregman_status bregman_learner_merge(struct learner *merged, struct shard *shards, size_t count,
                                     struct arena *arena, bregman_error *error);

/* ---- regret.c: the certificate, against fixed linear models ---- */

/* `searches` allows a search for the best model, which is too slow to repeat after every row. */
bregman_status bregman_learner_certify(struct learner *learner, bool searches,
                                       bregman_guarantee *guarantee, bregman_error *error);

/* Whether the bound is that of a box, and if so it sets `box`. */
bool bregman_certified_box(struct learner *learner, struct box *box);

/* Whether the certificate takes so much longer than a row that not every row should have one. */
bool bregman_is_slow_to_certify(const struct learner *learner);

#endif
