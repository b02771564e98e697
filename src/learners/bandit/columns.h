/* The numeric columns of a context, with what it takes to standardise them. */
#ifndef BREGMAN_LEARNERS_BANDIT_COLUMNS_H
#define BREGMAN_LEARNERS_BANDIT_COLUMNS_H

#include "base/dictionary.h"
#include "learners/bandit/fence.h"
#include "learners/bandit/kernels.h"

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

#endif
