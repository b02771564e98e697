#include "models/bandit/pending_decisions.h"

#include <bregman/feature_key.h>
#include <stdlib.h>

static size_t hash_of(const char *id) {
    return bregman_feature_key(0, id, strlen(id));
}

static size_t size_for(const char *id, size_t arms, size_t terms) {
    return sizeof(struct decision) + terms * sizeof(struct term) + arms * sizeof(size_t) +
           (id ? strlen(id) + 1 : 0);
}

/* Its `size` may be more, if it was a spare. */
static size_t need_of(const struct decision *decision) {
    return size_for(decision->id, decision->draw.offer.count,
                    decision->context.count + decision->own.count);
}

struct decision *bregman_blank_decision(struct pending_decisions *pending, const char *id,
                                        size_t arms, size_t terms) {
    size_t size = size_for(id, arms, terms);
    if (id && !bregman_pending_reserve(&pending->by_id, pending->queue.count, &pending->arena))
        return NULL;
    if (pending->spare && pending->spare->size >= size) {
        size = pending->spare->size;
    } else {
        free(pending->spare);
        pending->spare = malloc(size);
    }
    struct decision *decision = pending->spare;
    if (!decision)
        return NULL;
    struct term *items = (struct term *)(decision + 1);
    *decision = (struct decision){.draw.offer = {arms, (size_t *)(items + terms)},
                                  .draw.seat = ONLY_SEAT,
                                  .held = NAN,
                                  .presumed = NAN,
                                  .context.items = items,
                                  .size = size};
    if (id)
        decision->id = memcpy(decision->draw.offer.arms + arms, id, strlen(id) + 1);
    return decision;
}

void bregman_file_decision(struct pending_decisions *pending, struct decision *decision) {
    pending_enqueue(&pending->queue, &decision->link);
    if (decision->id)
        pending_insert(&pending->by_id, &decision->link, hash_of(decision->id));
    pending->spare = NULL;
    pending->unpresumed = pending->unpresumed ? pending->unpresumed : decision;
    pending->turn = pending->turn ? pending->turn : decision;
    pending->bytes += need_of(decision);
}

struct decision *bregman_find_decision(const struct pending_decisions *pending, const char *id,
                                       size_t slot) {
    struct decision *found = NULL;
    for (struct decision *at = id ? pending_bucket(&pending->by_id, hash_of(id)) : NULL;
         at && !(found && isnan(found->held)); at = at->link.same_bucket)
        if ((slot == BREGMAN_NOWHERE || at->draw.seat.slot == slot) && strcmp(at->id, id) == 0)
            found = at;
    return found;
}

void bregman_mark_presumed(struct pending_decisions *pending, struct decision *decision,
                           double value) {
    decision->presumed = value;
    pending->presumed++;
    pending->unpresumed = decision->link.newer;
}

void bregman_hold_reward(struct pending_decisions *pending, struct decision *decision,
                         double value) {
    decision->held = value;
    pending->held++;
}

void bregman_free_id(struct pending_decisions *pending, struct decision *decision) {
    if (!decision->id)
        return;
    pending_erase(&pending->by_id, &decision->link);
    pending->bytes -= strlen(decision->id) + 1;
    decision->id = NULL;
}

void bregman_close_decision(struct pending_decisions *pending, struct decision *decision) {
    pending_dequeue(&pending->queue, &decision->link);
    bregman_free_id(pending, decision);
    pending->unpresumed =
        pending->unpresumed == decision ? decision->link.newer : pending->unpresumed;
    pending->turn = pending->turn == decision ? decision->link.newer : pending->turn;
    pending->held -= !isnan(decision->held);
    pending->presumed -= !isnan(decision->presumed);
    pending->bytes -= need_of(decision);
    free(pending->spare);
    pending->spare = decision;
}

void bregman_free_decisions(struct pending_decisions *pending) {
    for (struct decision *decision = pending->queue.oldest, *later = NULL; decision;
         decision = later) {
        later = decision->link.newer;
        free(decision);
    }
    free(pending->spare);
    bregman_arena_clear(&pending->arena);
    *pending = (struct pending_decisions){0};
}

static void archive_seat(struct archive *archive, struct seat *seat) {
    bregman_archive_count(archive, &seat->slot);
    bregman_archive_count(archive, &seat->slots);
    archive_number(archive, &seat->effect);
    archive_number(archive, &seat->leverage);
    archive_number(archive, &seat->rotated);
    archive->damaged = archive->damaged || seat->slot >= seat->slots ||
                       seat->slots > BREGMAN_MOST_SLOTS || !(seat->effect > 0);
}

static void archive_contents(struct archive *archive, struct decision *decision, size_t arm_count) {
    struct draw *draw = &decision->draw;
    bregman_archive_count(archive, &draw->number);
    decision->round = archive->source ? draw->number : decision->round; /* unless it is saved */
    bregman_archive_count(archive, &draw->arm);
    bool sound = draw->arm < arm_count;
    for (size_t i = 0; i < draw->offer.count; i++) {
        bregman_archive_count(archive, &draw->offer.arms[i]);
        sound = sound && draw->offer.arms[i] < arm_count;
    }
    archive_number(archive, &draw->probability);
    archive_number(archive, &draw->mixing);
    archive_number(archive, &decision->centre);
    archive_number(archive, &decision->held);
    for (size_t i = 0; i < decision->context.count + decision->own.count; i++) {
        bregman_archive_word(archive, &decision->context.items[i].key);
        archive_number(archive, &decision->context.items[i].value);
    }
    archive->damaged = archive->damaged || !sound || !(draw->probability > 0);
}

bool bregman_archive_decision(struct archive *archive, struct pending_decisions *pending,
                              struct decision **place, size_t arm_count, size_t dense) {
    struct decision *decision = archive->source ? NULL : *place;
    struct arena arena = {0}, *lasting = archive->arena; /* the decision keeps its own copy */
    const char *id = decision ? decision->id : NULL;
    size_t arms = decision ? decision->draw.offer.count : 0;
    size_t shared = decision ? decision->context.count : 0,
           own = decision ? decision->own.count : 0;
    archive->arena = &arena;
    bregman_archive_text(archive, &id);
    archive->arena = lasting;
    /* No offer is empty, so a count of 0 can announce a seat, and plain decisions need no word. */
    struct seat seat = decision ? decision->draw.seat : ONLY_SEAT;
    size_t first = seat.slots > 1 ? 0 : arms;
    bregman_archive_count(archive, &first);
    if (first == 0) {
        archive_seat(archive, &seat);
        bregman_archive_count(archive, &arms);
    } else {
        arms = first;
    }
    bregman_archive_count(archive, &shared);
    bregman_archive_count(archive, &own);
    archive->damaged = archive->damaged || (own > 0 && shared < dense);
    if (!decision && !arena.failed && bregman_archive_holds(archive, arms) &&
        bregman_archive_holds(archive, shared) && bregman_archive_holds(archive, own)) {
        decision = bregman_blank_decision(pending, id, arms, shared + own);
        if (decision) {
            decision->draw.seat = seat;
            decision->context.count = shared;
            decision->own = (struct terms){own, decision->context.items + shared};
            bregman_file_decision(pending, decision);
        }
    }
    bregman_arena_clear(&arena);
    if (decision)
        archive_contents(archive, decision, arm_count);
    if (decision && archive->source)
        pending->held += !isnan(decision->held);
    *place = decision;
    return decision || archive->damaged;
}

/* These follow the decisions, whose bytes are also what a caller keeps. */
static void archive_presumptions(struct archive *archive, struct pending_decisions *pending) {
    size_t count = pending->presumed;
    bregman_archive_count(archive, &count);
    archive->damaged = archive->damaged || count > pending->queue.count;
    for (struct decision *decision = pending->queue.oldest; count-- > 0 && !archive->damaged;
         decision = decision->link.newer) {
        double value = decision->presumed;
        archive_number(archive, &value);
        archive->damaged = archive->damaged || isnan(value);
        if (archive->source)
            bregman_mark_presumed(pending, decision, value);
    }
}

/* As the count of the decisions before it. */
static void archive_turn(struct archive *archive, struct pending_decisions *pending) {
    size_t passed = 0;
    for (struct decision *at = pending->queue.oldest; at != pending->turn; at = at->link.newer)
        passed++;
    bregman_archive_count(archive, &passed);
    archive->damaged =
        archive->damaged || passed > pending->queue.count || passed < pending->presumed;
    while (archive->source && !archive->damaged && passed-- > 0)
        pending->turn = pending->turn->link.newer;
}

bool bregman_archive_decisions(struct archive *archive, struct pending_decisions *pending,
                               size_t arm_count, size_t dense) {
    size_t count = pending->queue.count;
    bregman_archive_count(archive, &count);
    struct decision *decision = pending->queue.oldest;
    for (size_t i = 0; i < count && !archive->damaged; i++) {
        if (!bregman_archive_decision(archive, pending, &decision, arm_count, dense))
            return false;
        if (decision && !is_version_1(archive))
            bregman_archive_count(archive, &decision->round);
        decision = decision ? decision->link.newer : NULL;
    }
    if (!is_version_1(archive)) {
        archive_presumptions(archive, pending);
        archive_turn(archive, pending);
    }
    return true;
}
