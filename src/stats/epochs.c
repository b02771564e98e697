#include "stats/epochs.h"

bool bregman_renew_epoch(struct epochs *epochs, struct epoch next, struct arena *arena) {
    if (epochs->count > 0) {
        const struct epoch last = epochs->items[epochs->count - 1];
        if (last.doublings == next.doublings && next.round <= last.round + last.round / 50)
            return true;
    }
    if (!bregman_grow(arena, &epochs->items, &epochs->room, epochs->count + 1, sizeof next))
        return false;
    epochs->items[epochs->count++] = next;
    return true;
}

/* How many epochs began no later than both. */
static size_t begun_by(const struct epochs *epochs, uint64_t number, double time) {
    size_t low = 0, high = epochs->count;
    while (low < high) {
        const size_t middle = low + (high - low) / 2;
        if (epochs->items[middle].number <= number && epochs->items[middle].time <= time)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

const struct epoch *bregman_epoch_of(const struct epochs *epochs, uint64_t number) {
    const size_t begun = begun_by(epochs, number, INFINITY);
    return begun > 0 ? &epochs->items[begun - 1] : NULL;
}

/* Within an epoch, decisions are taken to have come at an even pace. */
double bregman_rounds_by(const struct epochs *epochs, size_t rounds, double latest, double time) {
    const size_t begun = begun_by(epochs, UINT64_MAX, time);
    if (begun == 0 || time >= latest)
        return begun == 0 ? 0 : (double)rounds;
    const struct epoch *from = &epochs->items[begun - 1];
    const struct epoch to =
        begun < epochs->count ? from[1] : (struct epoch){.time = latest, .round = rounds};
    const double share = (time - from->time) / (to.time - from->time);
    return (double)from->round + 1 + share * (double)(to.round - from->round - 1);
}

bool bregman_archive_epochs(struct archive *archive, struct epochs *epochs) {
    size_t count = epochs->count;
    bregman_archive_count(archive, &count);
    if (!bregman_archive_holds(archive, count))
        return true;
    if (!bregman_grow(archive->arena, &epochs->items, &epochs->room, count, sizeof(struct epoch)))
        return false;
    epochs->count = count;
    for (size_t i = 0; i < count; i++) {
        struct epoch *epoch = &epochs->items[i];
        bregman_archive_word(archive, &epoch->number);
        archive_number(archive, &epoch->time);
        bregman_archive_count(archive, &epoch->round);
        archive_number(archive, &epoch->centre);
        archive_number(archive, &epoch->range.low);
        archive_number(archive, &epoch->range.high);
        bregman_archive_count(archive, &epoch->doublings);
    }
    return true;
}
