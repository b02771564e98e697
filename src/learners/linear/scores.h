/* Work on a number for each of the default rule's eight base learners, a register at a time. */
#ifndef BREGMAN_LEARNERS_LINEAR_SCORES_H
#define BREGMAN_LEARNERS_LINEAR_SCORES_H

#include "learners/linear/kernels.h"
#include "learners/linear/registers.h"

struct loss_values {
    struct scores loss;
    struct scores damping; /* the curvature that a rate's step allows for */
};

#define EACH_PART(at)                                                                              \
    _Pragma("GCC unroll 4") for (size_t at = 0; (at) < BASE_LEARNERS; (at) += LANES)

INLINE lanes part(const struct scores *values, size_t at) {
    return load(values->of + at, LANES);
}

/* `early` in the places before `k`, and `late` in the others. */
INLINE lanes split_at(size_t k, size_t at, lanes early, lanes late) {
    return k >= at + LANES ? early : k <= at ? late : where(first_places(k - at), early, late);
}

/* ---- The same in floats. The widest register is then half empty. ---- */

#define EACH_FLOAT_PART(at)                                                                        \
    _Pragma("GCC unroll 2") for (size_t at = 0; (at) < BASE_LEARNERS; (at) += GROUP)

INLINE floats float_part(const struct scores *values, size_t at) {
    return narrowed(part(values, at),
                    LANES < BASE_LEARNERS ? part(values, at + LANES) : (lanes){0});
}

INLINE void put_part(struct scores *values, size_t at, floats found) {
    EACH(half, LANES < BASE_LEARNERS ? 2U : 1U)
    store(values->of + at + half * LANES, doubles_of(found, half));
}

/* `to` has room for a whole group. */
INLINE void store_floats(float *to, const struct scores *values) {
    EACH_FLOAT_PART(at) * (floats *)(to + at) = float_part(values, at);
}

#endif
