#include "core/faces.h"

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

void bregman_descent_widen(struct descent *to, const struct descent *from) {
    const size_t known = from->geometry.dim;
    size_t leader = 0;
    for (size_t i = 0; i < known; i++)
        leader = from->now.w[i] > from->now.w[leader] ? i : leader;
    copy_vector(known, to->now.theta, from->now.theta);
    copy_vector(known, to->sums.gradients, from->sums.gradients);
    /* The lazy update starts from the sums, so a newcomer gets the past that explains its share. */
    for (size_t i = known; i < to->geometry.dim; i++)
        to->sums.gradients[i] =
            from->sums.gradients[leader] +
            from->totals.inverse_step * (from->now.theta[leader] - to->now.theta[i]);
    to->totals = from->totals;
    project(&to->geometry, to->now);
}
