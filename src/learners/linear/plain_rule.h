/* What the rules share whose weights are plain numbers: ogd, adagrad and ftrl. */
#ifndef BREGMAN_LEARNERS_LINEAR_PLAIN_RULE_H
#define BREGMAN_LEARNERS_LINEAR_PLAIN_RULE_H

#include "learners/linear/learner.h"

/* scores = initial + Σ weight · x. */
typedef double weight_reader(const struct learner *, uint32_t slot, size_t score);

/* A missing value becomes 0. There are four sums, so that an addition need not wait for the last.
 */
static inline void score_with(weight_reader *weight, const struct learner *learner,
                              struct bregman_scratch *scratch, double initial) {
    const uint32_t *slots = scratch->row.slots;
    double *values = scratch->row.values;
    const size_t count = scratch->row.count;
    for (size_t i = 0; scratch->row.has_gaps && i < count; i++)
        values[i] = isnan(values[i]) ? 0 : values[i];
    for (size_t score = 0; score < learner->scores; score++) {
        double sums[4] = {initial};
        size_t i = 0;
        for (; i + 4 <= count; i += 4)
#pragma GCC unroll 4
            for (size_t k = 0; k < 4; k++)
                sums[k] += weight(learner, slots[i + k], score) * values[i + k];
        for (; i < count; i++)
            sums[0] += weight(learner, slots[i], score) * values[i];
        scratch->scores[score] = (sums[0] + sums[1]) + (sums[2] + sums[3]);
    }
}

/* Refuses the round if its loss, or its steepest gradient times a value, is too large to square. */
bregman_status bregman_check_gradient(const struct bregman_scratch *work, double steepest,
                                      bregman_error *error);

/* Sets the loss in `work`, and its gradient times the row's weight. */
static inline bregman_status weigh_scores(struct learner *learner, struct feedback feedback,
                                          bregman_error *error) {
    struct bregman_scratch *work = &learner->work;
    work->loss = learner->kernels->loss_at(&learner->plan.loss, learner->scores, work->scores,
                                           feedback.label, work->gradient);
    double steepest = 0, height = 0;
    for (size_t score = 0; score < learner->scores; score++) {
        const double gradient = work->gradient[score] *= feedback.weight;
        height += gradient * (work->scores[score] - feedback.initial);
        steepest = larger(steepest, fabs(gradient));
    }
    work->height = height;
    const double safe = work->row.most_derived > 0 ? 1 : LARGEST_VALUE / 1e9; /* repeats add up */
    return steepest < safe && isfinite(work->loss) ? BREGMAN_OK
                                                   : bregman_check_gradient(work, steepest, error);
}

/* The head of a record, if it has one. */
struct plain_head {
    double largest; /* of the values' sizes */
};

static inline double largest_value(const struct learner *learner, uint32_t slot) {
    return ((const struct plain_head *)head_of(&learner->store, slot))->largest;
}

/* Notes the size of the row's i-th value, and returns the value. */
static inline double note_value(struct learner *learner, size_t i) {
    const struct sparse_row *row = &learner->work.row;
    struct plain_head *head = head_of(&learner->store, row->slots[i]);
    const double value = row->values[i];
    head->largest = fabs(value) > head->largest ? fabs(value) : head->largest;
    return value;
}

/* Merges any heads, and hands each piece of each shard to `add` with the merged piece. */
void bregman_merge_pieces(struct learner *merged, const struct shard *shards, size_t count,
                          void (*add)(struct learner *merged, void *piece,
                                      const struct learner *shard, const void *its_piece));

#endif
