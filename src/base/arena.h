/* Memory that is given back all at once, so that no error path has anything to free. */
#ifndef BREGMAN_BASE_ARENA_H
#define BREGMAN_BASE_ARENA_H

#include <stdbool.h>
#include <stddef.h>

struct arena {
    struct block *blocks;
    bool failed; /* stays set, so that several allocations can share one check */
};

/* Zeroed, and aligned and padded as the vector kernels need. NULL if memory has run out. */
void *bregman_allocate(struct arena *arena, size_t count, size_t size);
/* For a large block that will all be used: faults on small pages can cost more than the work. */
void bregman_prefer_huge_pages(void *block, size_t size);
void bregman_arena_clear(struct arena *arena);
/* Hands all of one arena's memory to another. */
void bregman_arena_adopt(struct arena *arena, struct arena *from);

/* Replaces *array, a pointer of any type, by a copy with `room` places, the new ones zeroed. */
bool bregman_widen(struct arena *arena, void *array, size_t old_room, size_t room, size_t size);

/* Makes sure of `count` places, at least doubling *room if it must grow. */
static inline bool bregman_grow(struct arena *arena, void *array, size_t *room, size_t count,
                                size_t size) {
    if (count <= *room)
        return true;
    const size_t wanted = count > 2 * *room ? count : 2 * *room;
    if (!bregman_widen(arena, array, *room, wanted, size))
        return false;
    *room = wanted;
    return true;
}

/* For an array outside any arena, whose old copies must not pile up: makes sure of `count` places,
 * which are not zeroed. The caller frees it. */
bool bregman_reallocate(void *array, size_t *room, size_t count, size_t size);

static inline bool bregman_reserve(void *array, size_t *room, size_t count, size_t size) {
    return count <= *room || bregman_reallocate(array, room, count + count / 2, size);
}

static inline double *new_vector(struct arena *arena, size_t dim) {
    return bregman_allocate(arena, dim, sizeof(double));
}

#endif
