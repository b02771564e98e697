/* Where each feature's record lies. The first features to come get a slot of their own, so a small
 * problem has no collisions and takes little memory. All later ones, and all crosses, are hashed
 * into 2^bits shared slots (Weinberger et al. 2009), so no stream makes the store outgrow those.
 */
#ifndef BREGMAN_LEARNERS_LINEAR_STORE_H
#define BREGMAN_LEARNERS_LINEAR_STORE_H

#include "base/archive.h"
#include "learners/linear/records.h"

#include <bregman/linear.h>

enum { LONGEST_NAME = 127 };

static const struct layout FULL_LAYOUT = {PIECE, PIECE}, THIN_LAYOUT = {8, 8};

/* The idle slot pads a row to whole registers, and stays all zeros. */
enum { IDLE_SLOT, BIAS_SLOT, FIRST_OWN_SLOT };

enum origin { FROM_NAME, FROM_CROSS, FROM_SEQUENCE };

/* A slot in use, and the first feature that came to it. */
struct tenant {
    uint64_t key;
    uint32_t slot, origin;
    uint32_t first, second; /* where its space and name begin in `names`, or its parts' slots */
};

struct store {
    unsigned bits;
    size_t slots, pieces; /* allocated so far: records, and the room for scores in each */
    struct records full;
    struct records thin; /* if there are any, the shared slots have these instead */

    uint64_t *directory; /* of the own slots */
    size_t directory_mask, next_own, first_shared;
    uint32_t sharing; /* all ones once no own slot is left, and until then 0 */
    uint8_t *taken;   /* a bit for each slot in use */
    size_t shared_taken;

    struct tenant *tenants; /* in order of arrival, the bias first */
    size_t count, room;
    char *names;
    size_t names_size, names_room;
};

/* Each returns false if memory has run out, and then has changed nothing that shows. */
bool bregman_store_init(struct store *store, unsigned bits);
/* Makes room for that many new features, so that admitting them cannot fail. */
bool bregman_store_reserve(struct store *store, size_t named, size_t derived);
bool bregman_store_widen(struct store *store, size_t pieces);
void bregman_store_free(struct store *store);
/* Puts records of zeros with that layout in the place of the full ones, whose block the caller then
 * frees. If memory has run out, that block is NULL and nothing has changed. */
struct records bregman_store_lay_out(struct store *store, struct layout layout);
/* Takes over the shared slots' thin records. */
void bregman_store_thin(struct store *store, struct records thin);
/* Zeroes every record. Features keep their slots. */
void bregman_store_wipe(struct store *store);

/* Gives a slot to a feature that `find_slot` did not find. */
uint32_t bregman_store_admit(struct store *store, uint64_t key, const char *space,
                             const char *name);
/* Both note the first use of a shared slot. */
uint32_t bregman_store_share(struct store *store, uint64_t key, const char *space,
                             const char *name);
void bregman_store_take(struct store *store, struct tenant tenant);

/* Writes or reads the tenants, and the first `pieces` pieces of their records after the head. */
void bregman_store_archive(struct store *store, size_t pieces, struct archive *archive);

/* Each tenant's place in `tenants`, by slot. NULL if memory has run out. */
uint32_t *bregman_store_positions(const struct store *store, struct arena *arena);

/* An entry of the directory is a key's upper bits, a flag and a slot. The flag says that a key
 * which belongs there lies two or more entries further on. */
enum { CROWDED = 1 << 15, LOWER_BITS = 2 * CROWDED - 1 };

static inline size_t lesser_size(size_t a, size_t b) {
    return a < b ? a : b;
}

static inline size_t all_slots(const struct store *store) {
    return store->first_shared + ((size_t)1 << store->bits);
}

static inline void *head_of(const struct store *store, uint32_t slot) {
    return head_in(&store->full, slot);
}

static inline void *piece_of(const struct store *store, uint32_t slot, size_t score) {
    return piece_in(&store->full, slot, score);
}

static inline bool is_thin(const struct store *store, uint32_t slot) {
    return store->thin.start && slot >= store->first_shared;
}

static inline const struct records *records_for(const struct store *store, uint32_t slot) {
    return is_thin(store, slot) ? &store->thin : &store->full;
}

/* The i-th tenant's slot, for a pass over them all. Their records lie at random. */
static inline uint32_t slot_in_turn(const struct store *store, size_t i) {
    const uint32_t later = store->tenants[lesser_size(i + 16, store->count - 1)].slot;
    __builtin_prefetch(head_in(records_for(store, later), later));
    return store->tenants[i].slot;
}

static inline uint32_t shared_slot(const struct store *store, uint64_t key) {
    return (uint32_t)(store->first_shared + (key >> (64 - store->bits)));
}

static inline uint8_t bit_of(uint32_t slot) {
    static const uint8_t bits[] = {1, 2, 4, 8, 16, 32, 64, 128}; /* quicker than a shift */
    return bits[slot % 8];
}

static inline bool has_slot(const uint8_t *set, uint32_t slot) {
    return set[slot / 8] & bit_of(slot);
}

static inline bool is_taken(const struct store *store, uint32_t slot) {
    return has_slot(store->taken, slot);
}

static inline bool is_saturated(const struct store *store) {
    return store->shared_taken >> store->bits;
}

/* IDLE_SLOT, or a shared slot that is not taken, if the feature is new. No processor can foresee
 * whether a feature has a slot of its own, so nothing here branches on that. */
static inline uint32_t slot_for(const struct store *store, uint64_t key) {
    const uint64_t *entry = &store->directory[key & store->directory_mask];
    if (__builtin_expect((*entry & CROWDED) != 0, 0))
        while (*entry != 0 && (*entry ^ key) > LOWER_BITS)
            entry++;
    const uint64_t first = entry[0] ^ key, second = entry[1] ^ key;
    const uint64_t nearest = first < second ? first : second;
    const uint32_t own = (uint32_t)(nearest ^ key) & (CROWDED - 1);
    const uint32_t other = shared_slot(store, key) & store->sharing;
    return other ^ ((own ^ other) & -(uint32_t)(nearest <= LOWER_BITS));
}

/* IDLE_SLOT if the feature is new. */
static inline uint32_t find_slot(const struct store *store, uint64_t key) {
    const uint32_t slot = slot_for(store, key);
    return is_taken(store, slot) ? slot : IDLE_SLOT;
}

#endif
