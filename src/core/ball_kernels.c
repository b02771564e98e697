/* Gradient descent on a ball, in one pass a round. Since ‖w − ηz‖² = ‖w‖² − 2η⟨w, z⟩ + η²‖z‖²,
 * three products tell how far to shrink before the step is taken. They also give every number in
 * the totals, and the pass that takes the step can gather them for the next round. */
#include "base/lanes.h"
#include "core/fast_paths.h"

size_t VARIANT(bregman_ball_rounds)(struct descent *descent, size_t row, size_t rows,
                                    const double *gradients, double *decisions) {
    const size_t dim = descent->geometry.dim;
    const double radius = descent->geometry.radius;
    const struct schedule schedule = descent->schedule;
    const struct running_sums sums = descent->sums;
    struct totals totals = descent->totals;
    double *w = descent->now.w;

    struct products products = descent->geometry.kernels->products(dim, w, gradients + row * dim);
    for (; row < rows; row++) {
        const double *z = gradients + row * dim, *upcoming = row_after(z, dim, row, rows);
        const double step = count_plain_round(&schedule, &totals, products.yy);
        if (step == 0)
            break;
        const double lambda = totals.inverse_step, room = radius * radius - products.xx;
        double growth = step * (step * products.yy - 2 * products.xy), shrink = 1; /* of ‖w‖² */
        if (growth > room) {
            const double squares = products.xx + growth;
            shrink = sqrt(squares) * (radius / squares); /* so that neither waits for the other */
            growth = room;
        }
        totals.loss += products.xy;
        totals.excess += products.xy;
        totals.penalty -= lambda * growth / 2;
        if (decisions)
            copy_vector(dim, decisions + row * dim, w);

        struct product_lanes next[2] = {0};
        EACH_REGISTER(dim, {
            fetch_ahead(upcoming + i);
            const lanes gradient = load(z + i, live), before = load_own(w + i, live);
            const lanes after = shrink * (before - step * gradient);
            multiply_into(&next[turn], after, load(upcoming + i, live));
            step_and_sum(w, sums, i, gradient, before, after, lambda);
        });
        products = products_of(next);
    }
    descent->totals = totals;
    return row;
}
