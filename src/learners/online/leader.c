/* Follow the leader: play the best decision for the gradients so far. With nothing to hold it
 * steady it can be wrong in every round, which is why the other learners regularise. */
#include "learners/online/methods.h"

static bregman_status open_leader(struct descent *descent, const struct method_plan *plan,
                                  struct arena *arena, bregman_error *error) {
    (void)plan, (void)arena;
    return descent->geometry.linear_oracle
               ? BREGMAN_OK
               : FAIL(error, BREGMAN_BAD_OPTION, "--rule leader needs a bounded --set");
}

static void follow(struct round *round) {
    struct descent *descent = round->descent;
    struct geometry *geometry = &descent->geometry;
    geometry->kernels->add(geometry->dim, descent->sums.gradients, 1, round->direction->z,
                           round->direction->offset, descent->spare);
    if (is_finite_vector(descent, descent->spare))
        geometry->linear_oracle(geometry, descent->spare, descent->now.w, descent->next.w);
}

static void certify(struct descent *descent, const struct loss_facts *facts,
                    bregman_guarantee *guarantee) {
    (void)descent, (void)facts;
    withhold_bounds(guarantee, "following the leader has no bound");
}

const struct method bregman_leader_method = {.map = &bregman_euclidean,
                                             .takes = TAKES_START,
                                             .open = open_leader,
                                             .round = follow,
                                             .certify = certify};
