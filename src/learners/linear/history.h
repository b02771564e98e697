/* The rows that a learner has seen, kept to find the best fixed model in hindsight. */
#ifndef BREGMAN_LEARNERS_LINEAR_HISTORY_H
#define BREGMAN_LEARNERS_LINEAR_HISTORY_H

#include "learners/linear/kernels.h"
#include "offline/hindsight.h"

struct past_round {
    struct feedback feedback;
    size_t end, scores; /* where its entries end; how many scores there were then */
};

struct past_entry {
    double value;
    uint32_t slot;
};

/* All zeros is an empty history. */
struct history {
    struct past_round *rounds;
    struct past_entry *entries;
    size_t count, room, size, entry_room;
};

/* Makes room for one more row. */
bregman_status bregman_history_reserve(struct history *history, size_t slots, bregman_error *error);
void bregman_history_add(struct history *history, const struct sparse_row *row,
                         struct feedback feedback, size_t scores);

/* The best model that a search finds, in the learner's set. It has `scores`
 * numbers for each tenant, and lies in the arena. */
bregman_status bregman_search_history(struct learner *learner, struct optimum *best,
                                      struct arena *arena, bregman_error *error);

#endif
