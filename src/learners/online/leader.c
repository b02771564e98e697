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

static bregman_status follow(struct descent *descent, struct gradient gradient,
                             struct totals *totals, bregman_error *error) {
    (void)totals;
    struct geometry *geometry = &descent->geometry;
    geometry->kernels->add(geometry->dim, descent->sums.gradients, 1, gradient.z, gradient.offset,
                           descent->spare);
    if (first_not_finite(geometry->dim, descent->spare) != BREGMAN_NOWHERE)
        return bregman_step_overflows(error);
    geometry->linear_oracle(geometry, descent->spare, descent->now.w, descent->next.w);
    return bregman_geometry_check(geometry, error);
}

static void certify(struct descent *descent, const struct loss_facts *facts,
                    bregman_guarantee *guarantee) {
    (void)descent, (void)facts;
    withhold_bounds(guarantee, "following the leader has no bound");
}

const struct method bregman_leader_method = {.map = "euclidean",
                                             .takes = TAKES_START,
                                             .open = open_leader,
                                             .round = follow,
                                             .certify = certify};
