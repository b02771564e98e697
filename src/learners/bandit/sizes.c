#include "learners/bandit/sizes.h"

#include "learners/bandit/hashed.h"

#include <math.h>
#include <string.h>

enum { MOST_FENCES = 16384 };

static struct watched *add_row(struct sizes *sizes, size_t row, struct arena *arena) {
    const size_t count = sizes->varied.count;
    const bool added =
        count < MOST_FENCES &&
        bregman_grow(arena, &sizes->watched, &sizes->room, count + 1, sizeof *sizes->watched) &&
        bregman_enter(&sizes->varied, &row, sizeof row, arena) == count;
    return added ? &sizes->watched[count] : NULL;
}

static bool watch(struct watched *watched, double size) {
    return bregman_fence_watch(&watched->fence, size, watched->clock++, BY_SIZE);
}

/* NULL while the row has had one size alone, and if there is no room for its fence. */
static struct watched *find_row(struct sizes *sizes, size_t row, bool varies, struct arena *arena) {
    const size_t place = bregman_look_up(&sizes->varied, &row, sizeof row);
    if (place != BREGMAN_NOWHERE)
        return &sizes->watched[place];
    struct watched *watched = varies ? add_row(sizes, row, arena) : NULL;
    if (watched)
        watch(watched, sizes->largest[row]);
    return watched;
}

struct sizing bregman_size_up(struct sizes *sizes, size_t row, double size, bool adapt,
                              struct arena *arena) {
    if (!bregman_need_table(&sizes->largest, 1, arena))
        return (struct sizing){0};
    double *largest = &sizes->largest[row];
    struct watched *watched =
        find_row(sizes, row, adapt && *largest > 0 && size != *largest, arena);
    const struct fence *fence = watched ? &watched->fence : NULL;
    if (adapt && fence && watch(watched, size))
        *largest = bregman_largest_within(fence);
    if (adapt && (!fence || size <= fence->high))
        *largest = fmax(*largest, size);
    return (struct sizing){size / (fence ? *largest : fmax(*largest, size)),
                           fence ? bregman_wild_kind(fence, size, BY_SIZE) : 0};
}

void bregman_archive_sizes(struct archive *archive, struct sizes *sizes, struct arena *arena) {
    bregman_archive_table(archive, &sizes->largest, 1, arena);
    if (is_version_1(archive))
        return;
    size_t count = sizes->varied.count;
    bregman_archive_count(archive, &count);
    for (size_t i = 0; i < count && !archive->damaged; i++) {
        size_t row = 0;
        if (!archive->source)
            memcpy(&row, sizes->varied.entries[i].key, sizeof row);
        bregman_archive_count(archive, &row);
        struct watched *watched = archive->source ? add_row(sizes, row, arena) : &sizes->watched[i];
        if (!watched) {
            archive->damaged = true;
            return;
        }
        bregman_archive_fence(archive, &watched->fence);
        archive_number(archive, &watched->clock);
    }
}
