/* A learner's certificate: its regret against fixed linear models. */
#ifndef BREGMAN_LEARNERS_LINEAR_REGRET_H
#define BREGMAN_LEARNERS_LINEAR_REGRET_H

#include "learners/linear/learner.h"

/* `searches` allows a search for the best model, which is too slow to repeat after every row. */
bregman_status bregman_learner_certify(struct learner *learner, bool searches,
                                       bregman_guarantee *guarantee, bregman_error *error);

/* Whether the bound is that of a box, and if so it sets `box`. */
bool bregman_certified_box(struct learner *learner, struct box *box);

/* Whether the certificate takes so much longer than a row that not every row should have one. */
bool bregman_is_slow_to_certify(const struct learner *learner);

#endif
