/* Which of a request's arms are known, and what numbers the others will get. */
#ifndef BREGMAN_MODELS_BANDIT_ARM_INDEX_H
#define BREGMAN_MODELS_BANDIT_ARM_INDEX_H

#include "base/dictionary.h"

#include <bregman/bandit.h>

/* All zeros is an index that has seen no request. Nothing of it is saved. */
struct arm_index {
    size_t *numbers, number_room; /* of the latest request's arms */
    size_t total;                 /* of arms, once its newcomers are entered */
    size_t *stamps, stamp_room;   /* by arm, the last call that named it */
    size_t calls;
};

/* Refuses a name that is missing or repeated. It adds nothing to `names`. */
bregman_status bregman_index_arms(struct arm_index *index, const struct dictionary *names,
                                  const bregman_request *request, struct arena *arena,
                                  bregman_error *error);
/* Takes the same arguments next. False if memory has run out. */
bool bregman_enter_newcomers(const struct arm_index *index, struct dictionary *names,
                             const bregman_request *request, struct arena *arena);

static inline bool was_requested(const struct arm_index *index, size_t arm) {
    return index->stamps[arm] == index->calls;
}

#endif
