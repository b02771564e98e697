/* A keyed queue, for rows that await their feedback. Each can be found by the hash of its key, and
 * waits in order of arrival; every step costs O(1), on average. The caller owns the rows and
 * compares their keys. */
#ifndef BREGMAN_MODELS_PENDING_H
#define BREGMAN_MODELS_PENDING_H

#include "base/arena.h"

/* The first member of a row. Its pointers, and those below, are to rows. */
struct pending_link {
    void *older, *newer, *same_bucket;
    size_t hash;
};

/* All zeros is empty, here and below. Several queues may share one index. */
struct pending_queue {
    void *oldest, *newest;
    size_t count;
};

enum { LEAST_PENDING_ROOM = 16 };

struct pending_index {
    void **buckets;
    size_t room; /* a power of two */
};

/* Doubles the room until it is more than `count`. False if memory has run out. */
bool bregman_pending_reserve(struct pending_index *index, size_t count, struct arena *arena);

/* The first row that may have this hash, or NULL. `same_bucket` leads to the others. */
static inline void *pending_bucket(const struct pending_index *index, size_t hash) {
    return index->room > 0 ? index->buckets[hash & (index->room - 1)] : NULL;
}

static inline void pending_insert(struct pending_index *index, struct pending_link *row,
                                  size_t hash) {
    void **bucket = &index->buckets[hash & (index->room - 1)];
    row->hash = hash;
    row->same_bucket = *bucket;
    *bucket = row;
}

static inline void pending_erase(struct pending_index *index, const struct pending_link *row) {
    void **from = &index->buckets[row->hash & (index->room - 1)];
    while (*from != row)
        from = &((struct pending_link *)*from)->same_bucket;
    *from = row->same_bucket;
}

static inline void pending_enqueue(struct pending_queue *queue, struct pending_link *row) {
    struct pending_link *older = row->older = queue->newest;
    row->newer = NULL;
    *(older ? &older->newer : &queue->oldest) = queue->newest = row;
    queue->count++;
}

/* From anywhere in the queue. */
static inline void pending_dequeue(struct pending_queue *queue, const struct pending_link *row) {
    struct pending_link *older = row->older, *newer = row->newer;
    *(older ? &older->newer : &queue->oldest) = newer;
    *(newer ? &newer->older : &queue->newest) = older;
    queue->count--;
}

#endif
