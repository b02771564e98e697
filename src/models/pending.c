#include "models/pending.h"

bool bregman_pending_reserve(struct pending_index *index, size_t count, struct arena *arena) {
    if (count < index->room)
        return true;
    struct pending_index wider = {.room = LEAST_PENDING_ROOM};
    while (wider.room <= count)
        wider.room *= 2;
    wider.buckets = bregman_allocate(arena, wider.room, sizeof(void *));
    if (!wider.buckets)
        return false;
    for (size_t i = 0; i < index->room; i++)
        for (struct pending_link *row = NULL; (row = index->buckets[i]);) {
            index->buckets[i] = row->same_bucket;
            pending_insert(&wider, row, row->hash);
        }
    *index = wider;
    return true;
}
