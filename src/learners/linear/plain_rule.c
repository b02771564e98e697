#include "learners/linear/plain_rule.h"

#include "base/error.h"

bregman_status bregman_check_gradient(const struct bregman_scratch *work, double steepest,
                                      bregman_error *error) {
    double largest = 0;
    for (size_t i = 0; i < work->row.count; i++)
        largest = fabs(work->row.values[i]) > largest ? fabs(work->row.values[i]) : largest;
    if (isfinite(work->loss) && steepest * largest < 1e150)
        return BREGMAN_OK;
    return FAIL(error, BREGMAN_BAD_DATA,
                "the gradient overflows: scale the features down, take a smaller --step, or use "
                "--rule auto");
}

void bregman_merge_pieces(struct learner *merged, const struct shard *shards, size_t count,
                          void (*add)(struct learner *merged, void *piece,
                                      const struct learner *shard, const void *its_piece)) {
    for (const struct shard *shard = shards; shard < shards + count; shard++) {
        const struct store *its = &shard->learner->store;
        for (size_t i = 0; i < its->count; i++) {
            const uint32_t from = its->tenants[i].slot, to = shard->slots[i];
            struct plain_head *head = head_of(&merged->store, to);
            if (its->full.layout.head > 0)
                head->largest = fmax(head->largest, largest_value(shard->learner, from));
            for (size_t score = 0; score < merged->scores; score++)
                add(merged, piece_of(&merged->store, to, score), shard->learner,
                    piece_of(its, from, shard->scores[score]));
        }
    }
}
