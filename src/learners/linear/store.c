#include "learners/linear/store.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_OWN_BITS = 14 };

/* Copies only the records in use, so pages that were never touched stay so. */
static bool move_records(struct store *store, size_t slots, size_t pieces) {
    struct store moved = *store;
    const bool thin = store->thin.start;
    moved.slots = slots;
    moved.pieces = pieces;
    moved.full = bregman_new_records(store->full.layout, slots, pieces,
                                     !thin && slots > store->first_shared);
    if (thin)
        moved.thin = bregman_new_records(THIN_LAYOUT, slots, pieces, true);
    const bool made = moved.full.block && (!thin || moved.thin.block);
    for (size_t i = 0; made && i < store->count; i++) {
        const uint32_t slot = store->tenants[i].slot;
        const struct records *old = records_for(store, slot);
        memcpy(head_in(records_for(&moved, slot), slot), head_in(old, slot), old->stride);
    }
    free((made ? store : &moved)->full.block);
    free((made ? store : &moved)->thin.block);
    if (made)
        *store = moved;
    return made;
}

struct records bregman_store_lay_out(struct store *store, struct layout layout) {
    const struct records old = store->full;
    const struct records fresh = bregman_new_records(layout, store->slots, store->pieces,
                                                     store->slots > store->first_shared);
    if (!fresh.block)
        return fresh;
    store->full = fresh;
    return old;
}

/* The full records that are left are moved if they can be, which gives the others' pages back. */
void bregman_store_thin(struct store *store, struct records thin) {
    store->thin = thin;
    move_records(store, store->slots, store->pieces);
}

static bool reserve_lists(struct store *store, size_t tenants, size_t name_bytes) {
    return bregman_reserve(&store->tenants, &store->room, store->count + tenants,
                           sizeof *store->tenants) &&
           bregman_reserve(&store->names, &store->names_room, store->names_size + name_bytes, 1);
}

/* Once most shared slots hold several features, the first one's name says little. The rest are then
 * taken without names, and nothing need ask any more whether a slot is taken. */
static bool take_the_rest(struct store *store) {
    const size_t slots = (size_t)1 << store->bits;
    if (is_saturated(store) || store->shared_taken < slots - slots / 4)
        return true;
    if (!reserve_lists(store, slots - store->shared_taken, 0))
        return false;
    for (uint64_t i = 0; i < slots; i++)
        if (!is_taken(store, (uint32_t)(store->first_shared + i)))
            bregman_store_take(store, (struct tenant){.key = i << (64 - store->bits),
                                                      (uint32_t)(store->first_shared + i)});
    return true;
}

bool bregman_store_reserve(struct store *store, size_t named, size_t derived) {
    if (!take_the_rest(store))
        return false;
    const size_t all = all_slots(store);
    const size_t own = store->next_own + named, vacant = all - store->count;
    const size_t needed = derived > 0 || own > store->first_shared ? all : own;
    if (needed > store->slots &&
        !move_records(store, needed == all ? all : lesser_size(2 * own, store->first_shared),
                      store->pieces))
        return false;
    return reserve_lists(store, lesser_size(named + derived, vacant),
                         lesser_size(named, vacant) * 2 * (LONGEST_NAME + 1));
}

bool bregman_store_widen(struct store *store, size_t pieces) {
    return pieces <= store->pieces || move_records(store, store->slots, pieces + pieces / 4);
}

bool bregman_store_init(struct store *store, unsigned bits) {
    const size_t own = (size_t)1 << lesser_size(bits > 4 ? bits - 4 : 0, MOST_OWN_BITS);
    /* A search of the directory runs on past the mask, and never wraps round. */
    *store = (struct store){.bits = bits,
                            .full.layout = FULL_LAYOUT,
                            .directory = calloc(5 * own + 2, sizeof(uint64_t)),
                            .directory_mask = 4 * own - 1,
                            .next_own = FIRST_OWN_SLOT,
                            .first_shared = FIRST_OWN_SLOT + own,
                            .taken = calloc((((size_t)1 << bits) + own) / 8 + 2, 1)};
    if (!store->directory || !store->taken || !move_records(store, FIRST_OWN_SLOT, 1) ||
        !reserve_lists(store, 1, 1))
        return false;
    store->names[store->names_size++] = '\0'; /* every empty name is this one */
    store->tenants[store->count++] = (struct tenant){.slot = BIAS_SLOT};
    return true;
}

void bregman_store_free(struct store *store) {
    free(store->full.block);
    free(store->thin.block);
    free(store->directory);
    free(store->taken);
    free(store->tenants);
    free(store->names);
    *store = (struct store){0};
}

void bregman_store_wipe(struct store *store) {
    for (size_t i = 0; i < store->count; i++) {
        const struct records *records = records_for(store, store->tenants[i].slot);
        memset(head_in(records, store->tenants[i].slot), 0, records->stride);
    }
}

/* Names serve only to describe a model, so a long one is cut, between two characters. */
static uint32_t keep_name(struct store *store, const char *name) {
    size_t length = name ? strnlen(name, LONGEST_NAME) : 0;
    while (length > 0 && ((unsigned char)name[length] & 0xC0) == 0x80)
        length--;
    const size_t start = store->names_size;
    if (length == 0 || start > UINT32_MAX)
        return 0;
    memcpy(store->names + start, name, length);
    store->names[start + length] = '\0';
    store->names_size += length + 1;
    return (uint32_t)start;
}

static void add_tenant(struct store *store, struct tenant tenant) {
    store->taken[tenant.slot / 8] |= bit_of(tenant.slot);
    store->tenants[store->count++] = tenant;
}

void bregman_store_take(struct store *store, struct tenant tenant) {
    store->shared_taken++;
    add_tenant(store, tenant);
}

static void give_own_slot(struct store *store, struct tenant tenant) {
    uint64_t *place = &store->directory[tenant.key & store->directory_mask], *entry = place;
    while (*entry != 0)
        entry++;
    *entry = (tenant.key & ~(uint64_t)LOWER_BITS) | store->next_own++;
    *place |= entry > place + 1 ? CROWDED : 0;
    store->sharing = store->next_own == store->first_shared ? UINT32_MAX : 0;
    add_tenant(store, tenant);
}

static struct tenant named_tenant(struct store *store, uint64_t key, uint32_t slot,
                                  const char *space, const char *name) {
    const uint32_t first = keep_name(store, space);
    return (struct tenant){key, slot, FROM_NAME, first, keep_name(store, name)};
}

uint32_t bregman_store_share(struct store *store, uint64_t key, const char *space,
                             const char *name) {
    bregman_store_take(store, named_tenant(store, key, shared_slot(store, key), space, name));
    return shared_slot(store, key);
}

uint32_t bregman_store_admit(struct store *store, uint64_t key, const char *space,
                             const char *name) {
    const uint32_t slot = (uint32_t)store->next_own;
    if (slot == store->first_shared)
        return bregman_store_share(store, key, space, name);
    give_own_slot(store, named_tenant(store, key, slot, space, name));
    return slot;
}

uint32_t *bregman_store_positions(const struct store *store, struct arena *arena) {
    uint32_t *positions = bregman_allocate(arena, store->slots, sizeof *positions);
    for (size_t i = 0; positions && i < store->count; i++)
        positions[store->tenants[i].slot] = (uint32_t)i;
    return positions;
}

/* ---- Saving ---- */

static void exchange_halves(struct archive *archive, uint32_t *low, uint32_t *high) {
    uint64_t word = (uint64_t)*high << 32 | *low;
    bregman_archive_words(archive, &word, 1);
    *low = (uint32_t)word;
    *high = (uint32_t)(word >> 32);
}

/* Whether a tenant that was read could have come next. */
static bool can_come_next(const struct store *store, const struct tenant *tenant) {
    const size_t limit = tenant->origin == FROM_NAME ? store->names_size : store->slots;
    if (tenant->origin > FROM_SEQUENCE || tenant->first >= limit || tenant->second >= limit ||
        tenant->slot >= store->slots)
        return false;
    if (tenant->slot >= store->first_shared)
        return tenant->slot == shared_slot(store, tenant->key) && !is_taken(store, tenant->slot);
    return tenant->slot == store->next_own && slot_for(store, tenant->key) == IDLE_SLOT;
}

static bool make_room_to_read(struct store *store, size_t count, size_t shared, size_t names_size,
                              size_t pieces, bool thin, struct archive *archive) {
    const size_t least = record_size(thin ? THIN_LAYOUT : store->full.layout, pieces);
    archive->damaged = !bregman_archive_holds(archive, count) ||
                       !bregman_archive_holds(archive, count * least / 8) ||
                       !bregman_archive_holds(archive, names_size / 8) || shared >= count ||
                       names_size == 0;
    if (thin && !archive->damaged)
        store->thin = bregman_new_records(THIN_LAYOUT, store->slots, store->pieces, false);
    if (!archive->damaged && !((!thin || store->thin.block) && bregman_store_widen(store, pieces) &&
                               bregman_store_reserve(store, count - shared - 1, shared) &&
                               reserve_lists(store, count, names_size)))
        archive->damaged = archive->arena->failed = true;
    return !archive->damaged;
}

void bregman_store_archive(struct store *store, size_t pieces, struct archive *archive) {
    size_t count = store->count, shared = store->shared_taken, names_size = store->names_size;
    bregman_archive_count(archive, &count);
    bregman_archive_count(archive, &shared);
    bregman_archive_count(archive, &names_size);
    bool thin = store->thin.start;
    if (is_version_1(archive)) { /* in which every rule had the same layout */
        void *old = bregman_store_lay_out(store, FULL_LAYOUT).block;
        if (!old)
            archive->damaged = archive->arena->failed = true;
        free(old);
    } else {
        bregman_archive_flag(archive, &thin);
    }
    if (archive->source &&
        !make_room_to_read(store, count, shared, names_size, pieces, thin, archive))
        return;
    bregman_archive_bytes(archive, store->names, names_size);
    store->names_size = names_size;
    archive->damaged = archive->damaged || store->names[names_size - 1] != '\0';
    for (size_t i = 0; i < count && !archive->damaged; i++) {
        struct tenant tenant = i < store->count ? store->tenants[i] : (struct tenant){0};
        if (i > 0) {
            bregman_archive_words(archive, &tenant.key, 1);
            exchange_halves(archive, &tenant.slot, &tenant.origin);
            exchange_halves(archive, &tenant.first, &tenant.second);
        }
        if (i == store->count && !can_come_next(store, &tenant)) {
            archive->damaged = true;
            return;
        }
        if (i == store->count)
            (tenant.slot < store->first_shared ? give_own_slot : bregman_store_take)(store, tenant);
        const struct records *records = records_for(store, tenant.slot);
        bregman_archive_words(archive, head_in(records, tenant.slot),
                              record_size(records->layout, pieces) / 8);
    }
}
