/* An engine whose coordinates come and go. */
#include "core/descent.h"

void bregman_decide_on_face(struct descent *descent, const size_t *face, size_t count, double *w) {
    if (count == descent->geometry.dim) {
        for (size_t i = 0; i < count; i++)
            w[i] = descent->now.w[face[i]];
        return;
    }
    struct geometry smaller = descent->geometry; /* a face of a simplex is a simplex */
    smaller.dim = count;
    for (size_t i = 0; i < count; i++)
        descent->next.theta[i] = descent->now.theta[face[i]];
    project(&smaller, descent->next);
    copy_vector(count, w, descent->next.w);
}

static void add_zeros(struct descent *to, const struct descent *from) {
    const size_t known = from->geometry.dim;
    memset(to->now.w, 0, to->geometry.dim * sizeof *to->now.w);
    copy_vector(known, to->now.w, from->now.w);
    copy_vector(known, to->sums.decisions, from->sums.decisions);
    copy_vector(known, to->sums.drift, from->sums.drift);
}

static void add_even_shares(struct descent *to, const struct descent *from) {
    const size_t known = from->geometry.dim;
    size_t leader = 0;
    for (size_t i = 0; i < known; i++)
        leader = from->now.w[i] > from->now.w[leader] ? i : leader;
    copy_vector(known, to->now.theta, from->now.theta);
    /* The lazy update starts from the sums, so a newcomer gets the past that explains its share. */
    for (size_t i = known; i < to->geometry.dim; i++)
        to->sums.gradients[i] =
            from->sums.gradients[leader] +
            from->totals.inverse_step * (from->now.theta[leader] - to->now.theta[i]);
    project(&to->geometry, to->now);
}

bregman_status bregman_descent_grow(struct descent *descent, const struct descent_plan *plan,
                                    enum newcomers newcomers, struct arena *arena,
                                    bregman_error *error) {
    struct arena memory = {0};
    struct descent grown;
    const bregman_status status = bregman_descent_init(&grown, plan, &memory, error);
    if (status != BREGMAN_OK) {
        bregman_arena_clear(&memory);
        return status;
    }
    if (descent->totals.rounds > 0) {
        grown.totals = descent->totals;
        copy_vector(descent->geometry.dim, grown.sums.gradients, descent->sums.gradients);
        (newcomers == NEWCOMERS_AT_ZERO ? add_zeros : add_even_shares)(&grown, descent);
    }
    *descent = grown;
    bregman_arena_clear(arena);
    *arena = memory;
    return BREGMAN_OK;
}
