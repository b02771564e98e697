/* The step of online/adagrad.h, for a register of a row's features at a time. */
#include "learners/linear/adagrad.h"
#include "learners/linear/registers.h"

INLINE void descend_score(struct adagrad *state, struct places places, const struct sparse_row *row,
                          double gradient, bool bounded) {
    const struct adagrad_constants c = state->constants;
    const double *values = row->values;
    lanes linear_loss = {0}, slack = {0};
    for (size_t i = 0, count = row->count; i < count; i += LANES) {
        uint32_t slots[LANES];
        const struct places its = pinned(further(places, i, 0), slots);
        const struct four_doubles old = gather_doubles(its);
        const lanes x = load(values + i, LANES), z = gradient * x, w = old.of[WEIGHT];
        const lanes squares = old.of[SQUARES] + z * z, root = lane_roots(squares);
        const lanes move =
            c.scale * z / where(is_less(all_lanes(0), squares), root, all_lanes(INFINITY));
        const lanes next =
            bounded ? lesser(greater(w - move, all_lanes(c.low)), all_lanes(c.high)) : w - move;
        scatter_doubles(its, (struct four_doubles){{next, squares, old.of[GRADIENTS] + z,
                                                    greater(old.of[LARGEST], size_of(x))}});
        if (!bounded)
            continue;
        const lanes drift = root * ((next - w) / c.scale);
        EACH(k, LANES)((struct coordinate *)place(its, k))->drift += drift[k];
        linear_loss += z * w;
        slack += z * move / 2 - drift * (w + next) / 2;
    }
    if (bounded) {
        state->linear_loss += sum_of(linear_loss);
        state->slack += sum_of(slack);
    }
}

static void descend(struct learner *learner) {
    const struct records *records = &learner->store.full;
    struct sparse_row *row = &learner->work.row;
    pad_row(row);
    for (size_t score = 0; score < learner->scores; score++) {
        const struct places places = {piece_in(records, 0, score), records->stride, row->slots};
        if (learner->plan.bounded)
            descend_score(learner->state, places, row, learner->work.gradient[score], true);
        else
            descend_score(learner->state, places, row, learner->work.gradient[score], false);
    }
}

const struct adagrad_kernels VARIANT(bregman_adagrad_kernels) = {descend};
