/* A table of records, one for each slot. A record is a head and then one piece for each score. What
 * they hold is the rule's affair. */
#ifndef BREGMAN_LEARNERS_LINEAR_RECORDS_H
#define BREGMAN_LEARNERS_LINEAR_RECORDS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { PIECE = 32 }; /* the usual size of a head, and of a piece */

struct layout {
    size_t head, piece; /* in bytes */
};

/* All zeros is no table. */
struct records {
    unsigned char *start, *block;
    struct layout layout;
    size_t stride;
};

static inline size_t record_size(struct layout layout, size_t pieces) {
    return layout.head + pieces * layout.piece;
}

static inline void *head_in(const struct records *records, uint32_t slot) {
    return records->start + slot * records->stride;
}

static inline void *piece_in(const struct records *records, uint32_t slot, size_t score) {
    return records->start + slot * records->stride + record_size(records->layout, score);
}

/* Records of zeros, whose `block` the caller frees. It is NULL if memory has run out. */
struct records bregman_new_records(struct layout layout, size_t slots, size_t pieces,
                                   bool reached_at_random);

#endif
