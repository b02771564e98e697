#define _DEFAULT_SOURCE /* for madvise */
#include "base/arena.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { ALIGNMENT = 64 }; /* the widest vector register, and a cache line */

struct block {
    struct block *next;
};

void *bregman_allocate(struct arena *arena, size_t count, size_t size) {
    /* One ALIGNMENT holds the link and aligns the start; the other pads the end. */
    const size_t spare = 2 * (size_t)ALIGNMENT;
    size_t bytes = 0;
    const bool fits = !__builtin_mul_overflow(count, size, &bytes) && bytes <= SIZE_MAX - spare;
    struct block *block = fits ? calloc(1, bytes + spare) : NULL;
    if (!block) {
        arena->failed = true;
        return NULL;
    }
    block->next = arena->blocks;
    arena->blocks = block;
    return (char *)block + (ALIGNMENT - (uintptr_t)block % ALIGNMENT);
}

void bregman_prefer_huge_pages(void *block, size_t size) {
#ifdef MADV_HUGEPAGE
    const size_t page = 2 << 20, skipped = -(uintptr_t)block % page;
    if (size >= skipped + page)
        madvise((char *)block + skipped, (size - skipped) / page * page, MADV_HUGEPAGE);
#else
    (void)block, (void)size;
#endif
}

bool bregman_widen(struct arena *arena, void *array, size_t old_room, size_t room, size_t size) {
    void *old = NULL, *wider = bregman_allocate(arena, room, size);
    if (!wider)
        return false;
    memcpy(&old, array, sizeof old);
    if (old)
        memcpy(wider, old, old_room * size);
    memcpy(array, &wider, sizeof wider);
    return true;
}

bool bregman_reallocate(void *array, size_t *room, size_t count, size_t size) {
    void *block = NULL;
    memcpy(&block, array, sizeof block);
    if (!(block = realloc(block, count * size)))
        return false;
    memcpy(array, &block, sizeof block);
    *room = count;
    return true;
}

void bregman_arena_clear(struct arena *arena) {
    while (arena->blocks) {
        struct block *block = arena->blocks;
        arena->blocks = block->next;
        free(block);
    }
    arena->failed = false;
}

void bregman_arena_adopt(struct arena *arena, struct arena *from) {
    while (from->blocks) {
        struct block *block = from->blocks;
        from->blocks = block->next;
        block->next = arena->blocks;
        arena->blocks = block;
    }
}
