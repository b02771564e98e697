/* Gradient descent on a ball. Since ‖w − ηz‖² = ‖w‖² − 2η⟨w, z⟩ + η²‖z‖², three products tell how
 * far to shrink before the step is taken. They also give every number in the totals, and the pass
 * that takes the step can gather them for the next round.
 *
 * Long vectors cost more to fetch than to work on. So a copy of w scouts a block of rounds, and
 * then one pass takes w and its three sums through them all. Both do the same arithmetic on each
 * coordinate, so where the blocks end changes no bit. */
#include "base/lanes.h"
#include "core/fast_paths.h"

enum { BLOCK = 8, SHORTEST_TO_SCOUT = 256 };

struct ball_move {
    double step, shrink, lambda;
};

/* Counts a round from the products of w and z. Its step is 0 if it is not for a fast path. */
INLINE struct ball_move plan_move(const struct schedule *schedule, double radius,
                                  struct products products, struct totals *totals) {
    const double step = count_plain_round(schedule, totals, products.yy);
    struct ball_move move = {step, 1, totals->inverse_step};
    if (step == 0)
        return move;
    const double room = radius * radius - products.xx;
    double growth = step * (step * products.yy - 2 * products.xy); /* of ‖w‖² */
    if (growth > room) {
        const double squares = products.xx + growth;
        move.shrink = sqrt(squares) * (radius / squares); /* so that neither waits for the other */
        growth = room;
    }
    totals->loss += products.xy;
    totals->excess += products.xy;
    totals->penalty -= move.lambda * growth / 2;
    return move;
}

/* Finishes the `last` move, and returns the products of that point and z. A step that is known
 * `early` is taken in its own round's pass; one that depends on z has to fetch that row again. */
INLINE struct products scout(size_t dim, const double *from, struct ball_move last, const double *z,
                             bool early, double step, double *to) {
    struct product_lanes sums[2] = {0};
    EACH_REGISTER(dim, {
        fetch_ahead(z + i);
        const lanes gradient = load(z + i, live), before = load_own(from + i, live);
        const lanes stepped = early ? before : before - last.step * load(z - dim + i, live);
        const lanes w = as_stored(last.shrink * stepped);
        multiply_into(&sums[turn], w, gradient);
        store(to + i, early ? w - step * gradient : w);
    });
    return products_of(sums);
}

/* Takes one register of w and the sums through `count` rows from z on. Returns where w ends. */
INLINE lanes follow(size_t dim, double *w, struct running_sums sums, size_t i, size_t live,
                    const struct ball_move *moves, size_t count, const double *z) {
    struct sum_lanes sum = load_sums(sums, i);
    lanes point = load_own(w + i, live);
#pragma GCC unroll 8
    for (size_t k = 0; k < count; k++) {
        if (count > 1)
            fetch_past(z + k * dim + i, 512);
        const lanes gradient = load(z + k * dim + i, live), before = point;
        point = as_stored(moves[k].shrink * (before - moves[k].step * gradient));
        add_round(&sum, gradient, before, point, moves[k].lambda);
    }
    store(w + i, point);
    store_sums(sums, i, sum);
    return point;
}

/* Returns false, and changes nothing, if one of the rounds is not for a fast path. */
static bool play_block(struct descent *descent, const double *z) {
    const size_t dim = descent->geometry.dim;
    const struct schedule schedule = descent->schedule;
    const bool early = schedule.growth != LAMBDA_BY_GRADIENTS;
    const struct running_sums sums = descent->sums;
    struct totals totals = descent->totals;
    double *w = descent->now.w, *ahead = descent->next.w;
    struct ball_move moves[BLOCK], last = {.shrink = 1};
    for (size_t k = 0; k < BLOCK; k++) {
        const double step =
            early ? 1 / built_in_inverse_step(&schedule, &totals, totals.rounds + 1) : 0;
        const struct products products =
            early || k == 0 ? scout(dim, k == 0 ? w : ahead, last, z + k * dim, true, step, ahead)
                            : scout(dim, ahead, last, z + k * dim, false, 0, ahead);
        moves[k] = last = plan_move(&schedule, descent->geometry.radius, products, &totals);
        if (last.step == 0)
            return false;
    }
    EACH_REGISTER(dim, { follow(dim, w, sums, i, live, moves, BLOCK, z); });
    descent->totals = totals;
    return true;
}

static size_t play_singly(struct descent *descent, size_t row, size_t rows, const double *gradients,
                          double *decisions) {
    const size_t dim = descent->geometry.dim;
    const double radius = descent->geometry.radius;
    const struct schedule schedule = descent->schedule;
    const struct running_sums sums = descent->sums;
    struct totals totals = descent->totals;
    double *w = descent->now.w;
    struct products products = descent->geometry.kernels->products(dim, w, gradients + row * dim);
    for (; row < rows; row++) {
        const double *z = gradients + row * dim, *upcoming = row_after(z, dim, row, rows);
        const struct ball_move move = plan_move(&schedule, radius, products, &totals);
        if (move.step == 0)
            break;
        if (decisions)
            copy_vector(dim, decisions + row * dim, w);
        struct product_lanes next[2] = {0};
        EACH_REGISTER(dim, {
            fetch_ahead(upcoming + i);
            const lanes coming = load(upcoming + i, live);
            multiply_into(&next[turn], follow(dim, w, sums, i, live, &move, 1, z), coming);
        });
        products = products_of(next);
    }
    descent->totals = totals;
    return row;
}

size_t VARIANT(bregman_ball_rounds)(struct descent *descent, size_t row, size_t rows,
                                    const double *gradients, double *decisions) {
    const size_t dim = descent->geometry.dim;
    while (dim >= SHORTEST_TO_SCOUT && !decisions && rows - row >= BLOCK &&
           play_block(descent, gradients + row * dim))
        row += BLOCK;
    return row < rows ? play_singly(descent, row, rows, gradients, decisions) : row;
}
