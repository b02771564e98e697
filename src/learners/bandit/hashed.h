/* Tables of 2^HASHED_BITS rows of `width` numbers, which are NULL until they are needed. */
#ifndef BREGMAN_LEARNERS_BANDIT_HASHED_H
#define BREGMAN_LEARNERS_BANDIT_HASHED_H

#include "base/archive.h"

enum { HASHED_BITS = 20 };

bool bregman_need_table(double **table, size_t width, struct arena *arena);
void bregman_archive_table(struct archive *archive, double **table, size_t width,
                           struct arena *arena);

static inline size_t hashed_row(uint64_t key) {
    return (size_t)(key >> (64 - HASHED_BITS));
}

#endif
