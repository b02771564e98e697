/* The scale of each feature that is absent where it is 0: the largest ordinary size that it has
 * had. */
#ifndef BREGMAN_LEARNERS_BANDIT_SIZES_H
#define BREGMAN_LEARNERS_BANDIT_SIZES_H

#include "base/dictionary.h"
#include "learners/bandit/fence.h"

struct watched {
    struct fence fence;
    double clock; /* how many sizes it has seen */
};

/* All zeros has seen nothing. */
struct sizes {
    double *largest;          /* a hashed table */
    struct dictionary varied; /* its rows that have had more than one size, which no category has */
    struct watched *watched;  /* one for each of those */
    size_t room;
};

struct sizing {
    double ratio;       /* to the largest */
    uint64_t wild_kind; /* as bregman_wild_kind gives it */
};

/* Takes a size above 0. The arena says if memory has run out. */
struct sizing bregman_size_up(struct sizes *sizes, size_t row, double size, bool adapt,
                              struct arena *arena);
void bregman_archive_sizes(struct archive *archive, struct sizes *sizes, struct arena *arena);

#endif
