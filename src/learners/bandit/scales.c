#include "learners/bandit/scales.h"

#include "learners/bandit/hashed.h"

#include <math.h>
#include <string.h>

enum { MOST_COLUMNS = 65536, MOST_FENCES = 16384 };

/* ---- Columns ---- */

static bool double_room(struct columns *columns, struct arena *arena) {
    const size_t old = columns->room, room = 2 * old + 16;
    void *arrays[] = {&columns->keys,         &columns->moments.count,
                      &columns->moments.mean, &columns->moments.squares,
                      &columns->gates.low,    &columns->gates.high,
                      &columns->gates.due,    &columns->gates.last};
    for (size_t i = 0; i < sizeof arrays / sizeof *arrays; i++)
        if (!bregman_widen(arena, arrays[i], old, room, sizeof(double)))
            return false;
    if (!bregman_widen(arena, &columns->fences, old, room, sizeof *columns->fences))
        return false;
    columns->room = room;
    return true;
}

static void set_gate(struct columns *columns, size_t column) {
    const struct fence *fence = &columns->fences[column];
    columns->gates.low[column] = fence->taken == 0 || fence->unrest > 0 ? INFINITY : fence->low;
    columns->gates.high[column] = fence->high;
    columns->gates.due[column] = fence->due;
    columns->gates.last[column] = fence->last;
}

static size_t add_column(struct columns *columns, uint64_t key, struct arena *arena) {
    const size_t count = columns->known.count;
    if (count + TILE > columns->room && !double_room(columns, arena))
        return BREGMAN_NOWHERE;
    columns->keys[count] = key;
    set_gate(columns, count);
    return bregman_enter(&columns->known, &key, sizeof key, arena);
}

size_t bregman_find_column(struct columns *columns, uint64_t key, size_t likely, bool adapt,
                           struct arena *arena) {
    if (likely < columns->known.count && columns->keys[likely] == key)
        return likely;
    const size_t column = bregman_look_up(&columns->known, &key, sizeof key);
    const bool may_add = adapt && columns->known.count < MOST_COLUMNS;
    return column == BREGMAN_NOWHERE && may_add ? add_column(columns, key, arena) : column;
}

uint64_t bregman_tame(struct columns *columns, size_t column, double *value, bool adapt) {
    const struct moments moments = columns->moments;
    struct fence *fence = &columns->fences[column];
    if (adapt && !isnan(*value)) {
        if (bregman_fence_watch(fence, *value, columns->clock, BY_SPREAD))
            moments.count[column] = moments.mean[column] = moments.squares[column] = 0;
        set_gate(columns, column);
    }
    const uint64_t kind = bregman_wild_kind(fence, *value, BY_SPREAD);
    *value = kind ? NAN : within_fence(fence, *value);
    return kind;
}

/* Version 1 had no fences: a column is taken to have been normal. */
static void archive_column(struct archive *archive, struct columns *columns, size_t column) {
    const struct moments all = columns->moments;
    archive_number(archive, &all.count[column]);
    archive_number(archive, &all.mean[column]);
    archive_number(archive, &all.squares[column]);
    if (!is_version_1(archive)) {
        bregman_archive_fence(archive, &columns->fences[column]);
    } else if (all.count[column] > 0) {
        const double mean = all.mean[column];
        const double quartile = 0.6745 * sqrt(all.squares[column] / all.count[column]);
        columns->fences[column] = bregman_fence_around(mean - quartile, mean + quartile);
        columns->clock = fmax(columns->clock, all.count[column]);
    }
    set_gate(columns, column);
}

void bregman_archive_columns(struct archive *archive, struct columns *columns,
                             struct arena *arena) {
    size_t count = columns->known.count;
    bregman_archive_count(archive, &count);
    for (size_t i = 0; i < count && !archive->damaged; i++) {
        uint64_t key = archive->source ? 0 : columns->keys[i];
        bregman_archive_word(archive, &key);
        if (archive->source && add_column(columns, key, arena) != i)
            archive->damaged = true;
        else
            archive_column(archive, columns, i);
    }
    if (!is_version_1(archive))
        archive_number(archive, &columns->clock);
}

/* ---- Sizes ---- */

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
