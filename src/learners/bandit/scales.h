/* The scale of each feature, which a fence keeps from wild values. A numeric column is
 * standardised by its running mean and deviation, and any other feature divided by its largest
 * size.
 *
 * A value beyond the fence counts as the fence. One beyond it by more than its width is wild: it
 * counts as missing, and as a category for its side and octave, so that a code such as 999999999 is
 * learned. The scale starts afresh if the fence is far too wide, or wild values come to prevail. */
#ifndef BREGMAN_LEARNERS_BANDIT_SCALES_H
#define BREGMAN_LEARNERS_BANDIT_SCALES_H

#include "base/dictionary.h"
#include "learners/bandit/fence.h"
#include "learners/bandit/kernels.h"

/* ---- The numeric columns of a context: what it takes to standardise them ---- */

/* All zeros has none. Each array has an entry for each column, and is padded. */
struct columns {
    struct dictionary known; /* their keys */
    uint64_t *keys;
    struct moments moments;
    struct fence *fences;
    struct gates gates; /* copied from the fences, for the kernel */
    size_t room;
    double clock; /* how many contexts they have adapted to */
};

/* The key's column, which is most `likely` that one; or BREGMAN_NOWHERE. A new key gets one if it
 * may `adapt` and there is room. */
size_t bregman_find_column(struct columns *columns, uint64_t key, size_t likely, bool adapt,
                           struct arena *arena);

/* Holds a value within its column's fence, or makes it NaN if it is wild. Returns its wild kind. */
uint64_t bregman_tame(struct columns *columns, size_t column, double *value, bool adapt);

void bregman_archive_columns(struct archive *archive, struct columns *columns, struct arena *arena);

/* ---- A feature that is absent where it is 0: the largest ordinary size that it has had ---- */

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
