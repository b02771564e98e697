/* Systematic sampling (Madow 1949): the chances p_i are laid end to end by falling rank, and for
 * one uniform u, slot j takes the arm that covers u + j. No arm is longer than 1, so none comes
 * twice. With chance ρ the slate is then rotated by a random number of slots:
 *
 *     Q_ij = (1 − ρ) |interval i ∩ [j, j + 1)| + ρ p_i/k
 *
 * Rotated slates show every slot the same arms, so they alone can tell a good slot from a good arm.
 * They also put good arms in poor slots, so ρ = 10/√(100 + Σr) falls as rewards come. */
#include "learners/bandit/seating.h"

#include "stats/offer.h"

#include <stdlib.h>

/* A log's row counts as so many rotated ones at most, lest a rare one settle its slot's effect. */
static const double MOST_ROTATED = 10;

static size_t records_before(size_t slots) {
    return slots * (slots - 1) / 2;
}

static bool keep_records(struct seating *seating, size_t slots) {
    if (!bregman_grow(&seating->arena, &seating->records, &seating->record_room,
                      records_before(slots + 1), sizeof *seating->records))
        return false;
    seating->longest = slots > seating->longest ? slots : seating->longest;
    return true;
}

static bool make_room(struct seating *seating, size_t arms, size_t slots) {
    if (arms <= seating->arm_room && slots <= seating->slot_room)
        return true;
    struct arena *arrays = &seating->arrays;
    bregman_arena_clear(arrays);
    seating->straight = bregman_allocate(arrays, arms, sizeof(double));
    seating->turned = bregman_allocate(arrays, arms, sizeof(double));
    seating->chances = bregman_allocate(arrays, arms * slots, sizeof(double));
    seating->effects = bregman_allocate(arrays, slots, sizeof(double));
    seating->order = bregman_allocate(arrays, arms, sizeof *seating->order);
    seating->arm_room = arrays->failed ? 0 : arms;
    seating->slot_room = slots;
    return !arrays->failed;
}

/* The total as so many of the best rewards, with the worst counting as none. */
static double successes(struct reward_sum sum, struct span span) {
    const double spread = spread_of(span);
    return spread > 0 ? fmax(sum.total - sum.count * span.least, 0) / spread : 0;
}

/* Each slot's mean is drawn toward that of all by one success. */
static void estimate_effects(struct seating *seating, const struct slot_record *records,
                             struct span span) {
    double count = 1, total = 1, mean = 0;
    for (size_t j = 0; j < seating->slots; j++) {
        count += records[j].rotated.count;
        total += successes(records[j].rotated, span);
    }
    for (size_t j = 0; j < seating->slots; j++) {
        const struct reward_sum own = records[j].rotated;
        seating->effects[j] = (successes(own, span) + 1) / (own.count + count / total);
        mean += seating->effects[j] / (double)seating->slots;
    }
    for (size_t j = 0; j < seating->slots; j++)
        seating->effects[j] = seating->ordered ? seating->effects[j] / mean : 1;
}

bool bregman_begin_seating(struct seating *seating, size_t arms, size_t slots, bool ordered,
                           struct span span) {
    if (!keep_records(seating, slots) || !make_room(seating, arms, slots))
        return false;
    const struct slot_record *records = seating->records + records_before(slots);
    seating->arms = arms;
    seating->slots = slots;
    seating->ordered = ordered;
    estimate_effects(seating, records, span);
    double total = 0;
    for (size_t j = 0; ordered && j < slots; j++)
        total += successes(records[j].all, span);
    seating->rotation = 10 / sqrt(100 + total);
    return true;
}

void bregman_lift_to_floors(size_t count, const double *floors, double *q) {
    double lacking = 0, spare = 0;
    for (size_t i = 0; i < count; i++) {
        lacking += fmax(floors[i] - q[i], 0);
        spare += fmax(q[i] - floors[i], 0);
    }
    const double kept = fmax(1 - lacking / spare, 0);
    for (size_t i = 0; lacking > 0 && i < count; i++)
        q[i] = floors[i] + fmax(q[i] - floors[i], 0) * kept;
}

/* Only rotated slates reach every slot, so they carry the floors, and must be common enough to. */
static void honour_floors(struct seating *seating, const double *floors) {
    const double slots = (double)seating->slots;
    double *needed = seating->chances, sum = 0;
    for (size_t i = 0; i < seating->arms; i++) {
        needed[i] = fmin(slots * floors[i], 1);
        sum += needed[i];
        seating->rotation = fmax(seating->rotation, needed[i]);
    }
    seating->rotation = fmax(seating->rotation, sum / slots);
    for (size_t i = 0; i < seating->arms; i++)
        needed[i] /= seating->rotation;
    bregman_lift_to_floors(seating->arms, needed, seating->turned);
}

static int by_falling_rank(const void *a, const void *b) {
    const struct ranked_arm *x = a, *y = b;
    return x->rank > y->rank || x->rank < y->rank ? (x->rank < y->rank ? 1 : -1)
                                                  : (x->place > y->place) - (x->place < y->place);
}

void bregman_arrange_seats(struct seating *seating, const double *p, const double *rank,
                           const double *floors) {
    const size_t arms = seating->arms, slots = seating->slots;
    for (size_t i = 0; i < arms; i++) {
        seating->straight[i] = seating->turned[i] = p[i];
        seating->order[i] = (struct ranked_arm){rank[i], i};
    }
    qsort(seating->order, arms, sizeof *seating->order, by_falling_rank);
    if (floors)
        honour_floors(seating, floors);
    const double rotation = seating->rotation;
    for (size_t j = 0; j < slots; j++)
        for (size_t i = 0; i < arms; i++)
            seating->chances[j * arms + i] = rotation * seating->turned[i] / (double)slots;
    double room = 1; /* in slot j */
    for (size_t n = 0, j = 0; n < arms; n++) {
        const size_t i = seating->order[n].place;
        double rest = p[i];
        if (rest > room && j + 1 < slots) {
            seating->chances[j++ * arms + i] += (1 - rotation) * room;
            rest -= room;
            room = 1;
        }
        seating->chances[j * arms + i] += (1 - rotation) * rest;
        room -= rest;
    }
    for (size_t i = 0; i < arms * slots; i++) /* against rounding */
        seating->chances[i] = smaller(seating->chances[i], 1);
}

void bregman_draw_seats(const struct seating *seating, struct generator *generator,
                        size_t *places) {
    const size_t slots = seating->slots;
    double ahead = random_uniform(generator); /* how far u + j lies beyond the arms passed */
    const bool rotates = random_uniform(generator) < seating->rotation;
    const size_t shift = bregman_random_below(generator, slots);
    const double *p = rotates ? seating->turned : seating->straight;
    for (size_t n = 0, j = 0; j < slots; n++) {
        const size_t i = seating->order[n].place;
        ahead -= p[i];
        /* Every slot is filled, even if rounding leaves the sum short. */
        if (ahead < 0 || seating->arms - n == slots - j) {
            places[(j++ + (rotates ? shift : 0)) % slots] = i;
            ahead += 1;
        }
    }
}

struct seat bregman_seat_of(const struct seating *seating, size_t place, size_t slot,
                            double *shown) {
    const double *chances = seating->chances + place;
    double exposure = *shown = 0;
    for (size_t j = 0; j < seating->slots; j++) {
        const double chance = larger(chances[j * seating->arms], LEAST_PROBABILITY);
        *shown += chance;
        exposure += chance * seating->effects[j];
    }
    const double turned = seating->rotation * seating->turned[place] / (double)seating->slots;
    const double here = larger(chances[slot * seating->arms], LEAST_PROBABILITY);
    return (struct seat){slot, seating->slots, seating->effects[slot], *shown / exposure,
                         seating->ordered ? larger(turned, LEAST_PROBABILITY) / here : 0};
}

/* A log gives only this slot's chance. Each slot then estimates a k-th of the arm's reward. But one
 * click in a slot that the arm hardly ever had would outweigh all else, so weights are limited to
 * twice the arm's usual one. */
struct seat bregman_logged_seat(const struct seating *seating, size_t place, size_t slot,
                                double chance, double share, double *shown) {
    const double unbiased = (double)seating->slots * chance;
    *shown = fmax(unbiased, fmin(share, 1) / 2);
    return (struct seat){slot, seating->slots, seating->effects[slot], 1,
                         fmin(seating->turned[place] / unbiased, MOST_ROTATED)};
}

void bregman_note_seat(struct seating *seating, struct seat seat, struct reward_sum reward) {
    if (seat.rotated == 0 || seat.slots > seating->longest)
        return;
    struct slot_record *record = &seating->records[records_before(seat.slots) + seat.slot];
    record->all.count += reward.count;
    record->all.total += reward.total;
    record->rotated.count += seat.rotated * reward.count;
    record->rotated.total += seat.rotated * reward.total;
}

void bregman_rescale_seating(struct seating *seating, struct rescaling by) {
    for (size_t i = 0; i < records_before(seating->longest + 1); i++) {
        struct reward_sum *all = &seating->records[i].all, *rotated = &seating->records[i].rotated;
        all->total = by.factor * all->total + by.shift * all->count;
        rotated->total = by.factor * rotated->total + by.shift * rotated->count;
    }
}

bool bregman_archive_seating(struct archive *archive, struct seating *seating, size_t most_slots) {
    size_t longest = seating->longest;
    bregman_archive_count(archive, &longest);
    archive->damaged = archive->damaged || longest > most_slots;
    if (archive->damaged)
        return true;
    if (!keep_records(seating, longest))
        return false;
    for (size_t i = 0; i < records_before(longest + 1); i++) {
        archive_number(archive, &seating->records[i].all.count);
        archive_number(archive, &seating->records[i].all.total);
        archive_number(archive, &seating->records[i].rotated.count);
        archive_number(archive, &seating->records[i].rotated.total);
    }
    return true;
}

void bregman_close_seating(struct seating *seating) {
    bregman_arena_clear(&seating->arena);
    bregman_arena_clear(&seating->arrays);
}
