/* What the rules share whose weights are plain numbers: ogd, adagrad and ftrl. */
#ifndef BREGMAN_LEARNERS_LINEAR_PLAIN_RULE_H
#define BREGMAN_LEARNERS_LINEAR_PLAIN_RULE_H

#include "learners/linear/learner.h"

/* scores = initial + Σ weight · x. */
typedef double weight_reader(const struct learner *, uint32_t slot, size_t score);

static inline void score_with(weight_reader *weight, const struct learner *learner,
                              struct bregman_scratch *scratch, double initial) {
    const struct sparse_row *row = &scratch->row;
    for (size_t score = 0; score < learner->scores; score++) {
        double sum = initial;
        for (size_t i = 0; i < row->count; i++)
            if (!isnan(row->values[i]))
                sum += weight(learner, row->slots[i], score) * row->values[i];
        scratch->scores[score] = sum;
    }
}

/* Sets the loss in `work`, and its gradient times the row's weight. */
bregman_status bregman_weigh_scores(struct learner *learner, struct feedback feedback,
                                    bregman_error *error);

/* The head of a record. */
struct plain_head {
    double largest; /* of the values' sizes */
};

static inline double largest_value(const struct learner *learner, uint32_t slot) {
    return ((const struct plain_head *)head_of(&learner->store, slot))->largest;
}

/* Notes the size of the row's i-th value, and returns the value, or 0 if it is missing. */
static inline double note_value(struct learner *learner, size_t i) {
    const struct sparse_row *row = &learner->work.row;
    struct plain_head *head = head_of(&learner->store, row->slots[i]);
    const double value = isnan(row->values[i]) ? 0 : row->values[i];
    head->largest = fabs(value) > head->largest ? fabs(value) : head->largest;
    return value;
}

/* Merges plain heads, and hands each piece of each shard to `add` with the merged piece. */
void bregman_merge_pieces(struct learner *merged, const struct shard *shards, size_t count,
                          void (*add)(struct learner *merged, void *piece,
                                      const struct learner *shard, const void *its_piece));

#endif
