/* Predicts an arm's reward from the context and the arm's features. */
#ifndef BREGMAN_LEARNERS_BANDIT_REWARD_MODEL_H
#define BREGMAN_LEARNERS_BANDIT_REWARD_MODEL_H

#include "learners/bandit/features.h"
#include "learners/bandit/rule.h"
#include "stats/residual_alarm.h"

struct arm_model {
    double *block; /* the dense weights, then their covariance; NULL until it learns */
    double doubt;  /* the standard error of its intercept alone: 1/√(1 + Σ h) */
    struct residual_alarm alarm;
};

struct reward_model {
    struct encoder encoder;
    struct generator generator;
    size_t rewards;
    struct span span;          /* of those; scores of 0 and 1 stand for its ends */
    size_t alarms, alarmed_at; /* how many have rung; `rewards` at the last */
    bool is_deaf;              /* while it learns cases that are to ring no alarm */

    struct arm_model *arms;
    const double **offered; /* room for each arm's weights */
    size_t arm_room;
    double *hashed; /* a weight and its precision in each row */
    double *x, *u;
    struct arena arena;
};

/* One arm in one context. */
struct case_terms {
    size_t arm;
    struct terms context, own;
    double offset; /* what its slot adds to the logit */
};

struct reward_model bregman_new_reward_model(const struct kernels *kernels);
void bregman_close_model(struct reward_model *model);
bregman_status bregman_archive_model(struct archive *archive, struct reward_model *model,
                                     size_t arm_count, bregman_error *error);

/* Encodes the request, which has been checked, for the two calls below. */
bregman_status bregman_model_prepare(struct reward_model *model, const bregman_request *request,
                                     struct offer offer, size_t arm_count, bool adapt,
                                     bregman_error *error);
/* A model that has been prepared, but has learned nothing, takes over what the rule knows. */
bregman_status bregman_model_inherit(struct reward_model *model, const struct policy *policy,
                                     bregman_error *error);
/* Forgets every weight and alarm. The scales of the features and the rewards stay. */
void bregman_model_restart(struct reward_model *model);
/* Between 0 and 1; ½ for an arm of which nothing is known. `place` is the arm's in the request. */
double bregman_model_score(const struct reward_model *model, size_t place, size_t arm);
/* The chances with which to show the arms, in so many slots, while so many rewards are awaited. The
 * first of three scratch vectors is left with their ranks. All must be padded. */
void bregman_model_weigh(struct reward_model *model, struct offer offer, size_t slots,
                         size_t awaited, double *q, double *const *scratch);

/* The arm must have been among the `arm_count` of some request. */
bregman_status bregman_model_learn(struct reward_model *model, struct case_terms terms,
                                   double reward, bregman_error *error);

/* Takes a change to a reward that has been learned. */
bregman_status bregman_model_revise(struct reward_model *model, struct case_terms terms,
                                    double before, double after, bregman_error *error);

static inline struct case_terms case_at(const struct reward_model *model, size_t place,
                                        size_t arm) {
    return (struct case_terms){arm, model->encoder.context, model->encoder.arms[place], 0};
}

static inline double reward_for(const struct reward_model *model, double score) {
    return model->span.least + spread_of(model->span) * score;
}

#endif
