#include "models/bandit/pending_decisions.h"

#include <bregman/feature_key.h>
#include <stdlib.h>

static struct ticket **bucket_of(const struct tickets *tickets, const char *id) {
    return &tickets->buckets[bregman_feature_key(0, id, strlen(id)) & (tickets->bucket_count - 1)];
}

static void index_ticket(struct tickets *tickets, struct ticket *ticket) {
    if (!ticket->id)
        return;
    struct ticket **bucket = bucket_of(tickets, ticket->id);
    ticket->same_bucket = *bucket;
    *bucket = ticket;
}

static bool make_room_for_id(struct tickets *tickets) {
    if (tickets->count < tickets->bucket_count)
        return true;
    size_t count = 16;
    while (count <= tickets->count)
        count *= 2;
    struct ticket **buckets = calloc(count, sizeof(void *));
    if (!buckets)
        return false;
    free(tickets->buckets);
    tickets->buckets = buckets;
    tickets->bucket_count = count;
    for (struct ticket *ticket = tickets->oldest; ticket; ticket = ticket->later)
        index_ticket(tickets, ticket);
    return true;
}

static size_t size_for(const char *id, size_t arms, size_t terms) {
    return sizeof(struct ticket) + terms * sizeof(struct term) + arms * sizeof(size_t) +
           (id ? strlen(id) + 1 : 0);
}

/* Its `size` may be more, if it was a spare. */
static size_t need_of(const struct ticket *ticket) {
    return size_for(ticket->id, ticket->draw.offer.count,
                    ticket->context.count + ticket->own.count);
}

struct ticket *bregman_blank_ticket(struct tickets *tickets, const char *id, size_t arms,
                                    size_t terms) {
    size_t size = size_for(id, arms, terms);
    if (id && !make_room_for_id(tickets))
        return NULL;
    if (tickets->spare && tickets->spare->size >= size) {
        size = tickets->spare->size;
    } else {
        free(tickets->spare);
        tickets->spare = malloc(size);
    }
    struct ticket *ticket = tickets->spare;
    if (!ticket)
        return NULL;
    struct term *items = (struct term *)(ticket + 1);
    *ticket = (struct ticket){.draw.offer = {arms, (size_t *)(items + terms)},
                              .held = NAN,
                              .presumed = NAN,
                              .context.items = items,
                              .size = size};
    if (id)
        ticket->id = memcpy(ticket->draw.offer.arms + arms, id, strlen(id) + 1);
    return ticket;
}

void bregman_file_ticket(struct tickets *tickets, struct ticket *ticket) {
    tickets->spare = NULL;
    ticket->earlier = tickets->newest;
    *(tickets->newest ? &tickets->newest->later : &tickets->oldest) = ticket;
    tickets->newest = ticket;
    tickets->unpresumed = tickets->unpresumed ? tickets->unpresumed : ticket;
    tickets->count++;
    tickets->bytes += need_of(ticket);
    index_ticket(tickets, ticket);
}

struct ticket *bregman_find_ticket(const struct tickets *tickets, const char *id) {
    struct ticket *ticket = id && tickets->buckets ? *bucket_of(tickets, id) : NULL;
    while (ticket && strcmp(ticket->id, id) != 0)
        ticket = ticket->same_bucket;
    return ticket;
}

void bregman_mark_presumed(struct tickets *tickets, struct ticket *ticket, double value) {
    ticket->presumed = value;
    tickets->presumed++;
    tickets->unpresumed = ticket->later;
}

void bregman_close_ticket(struct tickets *tickets, struct ticket *ticket) {
    if (ticket->id) {
        struct ticket **link = bucket_of(tickets, ticket->id);
        while (*link != ticket)
            link = &(*link)->same_bucket;
        *link = ticket->same_bucket;
    }
    *(ticket->earlier ? &ticket->earlier->later : &tickets->oldest) = ticket->later;
    *(ticket->later ? &ticket->later->earlier : &tickets->newest) = ticket->earlier;
    tickets->unpresumed = tickets->unpresumed == ticket ? ticket->later : tickets->unpresumed;
    tickets->presumed -= !isnan(ticket->presumed);
    tickets->count--;
    tickets->bytes -= need_of(ticket);
    free(tickets->spare);
    tickets->spare = ticket;
}

void bregman_free_tickets(struct tickets *tickets) {
    for (struct ticket *ticket = tickets->oldest, *later = NULL; ticket; ticket = later) {
        later = ticket->later;
        free(ticket);
    }
    free(tickets->spare);
    free(tickets->buckets);
    *tickets = (struct tickets){0};
}

static void archive_contents(struct archive *archive, struct ticket *ticket, size_t arm_count) {
    struct draw *draw = &ticket->draw;
    bregman_archive_count(archive, &draw->number);
    bregman_archive_count(archive, &draw->arm);
    bool sound = draw->arm < arm_count;
    for (size_t i = 0; i < draw->offer.count; i++) {
        bregman_archive_count(archive, &draw->offer.arms[i]);
        sound = sound && draw->offer.arms[i] < arm_count;
    }
    archive_number(archive, &draw->probability);
    archive_number(archive, &draw->mixing);
    archive_number(archive, &ticket->centre);
    archive_number(archive, &ticket->held);
    for (size_t i = 0; i < ticket->context.count + ticket->own.count; i++) {
        bregman_archive_word(archive, &ticket->context.items[i].key);
        archive_number(archive, &ticket->context.items[i].value);
    }
    archive->damaged = archive->damaged || !sound || !(draw->probability > 0);
}

/* While reading, `ticket` is NULL and one is made. */
static bool archive_ticket(struct archive *archive, struct tickets *tickets, struct ticket *ticket,
                           size_t arm_count, size_t dense) {
    struct arena arena = {0}, *lasting = archive->arena; /* the ticket keeps its own copy */
    const char *id = ticket ? ticket->id : NULL;
    size_t arms = ticket ? ticket->draw.offer.count : 0;
    size_t shared = ticket ? ticket->context.count : 0, own = ticket ? ticket->own.count : 0;
    archive->arena = &arena;
    bregman_archive_text(archive, &id);
    archive->arena = lasting;
    bregman_archive_count(archive, &arms);
    bregman_archive_count(archive, &shared);
    bregman_archive_count(archive, &own);
    archive->damaged = archive->damaged || (own > 0 && shared < dense);
    if (tickets && !ticket && !arena.failed && bregman_archive_holds(archive, arms) &&
        bregman_archive_holds(archive, shared) && bregman_archive_holds(archive, own)) {
        ticket = bregman_blank_ticket(tickets, id, arms, shared + own);
        if (ticket) {
            ticket->context.count = shared;
            ticket->own = (struct terms){own, ticket->context.items + shared};
            bregman_file_ticket(tickets, ticket);
        }
    }
    bregman_arena_clear(&arena);
    if (ticket)
        archive_contents(archive, ticket, arm_count);
    return ticket || archive->damaged;
}

void bregman_write_ticket(struct archive *archive, struct ticket *ticket) {
    archive_ticket(archive, NULL, ticket, BREGMAN_NOWHERE, 0);
}

bool bregman_read_ticket(struct archive *archive, struct tickets *tickets, size_t arm_count,
                         size_t dense, struct ticket **ticket) {
    const size_t before = tickets->count;
    const bool had_memory = archive_ticket(archive, tickets, NULL, arm_count, dense);
    *ticket = tickets->count > before ? tickets->newest : NULL;
    return had_memory;
}

/* These follow the tickets, whose bytes are also those of stubs. */
static void archive_presumptions(struct archive *archive, struct tickets *tickets) {
    size_t count = tickets->presumed;
    bregman_archive_count(archive, &count);
    archive->damaged = archive->damaged || count > tickets->count;
    for (struct ticket *ticket = tickets->oldest; count-- > 0 && !archive->damaged;
         ticket = ticket->later) {
        double value = ticket->presumed;
        archive_number(archive, &value);
        archive->damaged = archive->damaged || isnan(value);
        if (archive->source)
            bregman_mark_presumed(tickets, ticket, value);
    }
}

bool bregman_archive_tickets(struct archive *archive, struct tickets *tickets, size_t arm_count,
                             size_t dense) {
    size_t count = tickets->count;
    bregman_archive_count(archive, &count);
    struct ticket *written = tickets->oldest;
    for (size_t i = 0; i < count && !archive->damaged; i++) {
        if (!archive_ticket(archive, tickets, written, arm_count, dense))
            return false;
        written = written ? written->later : NULL;
    }
    if (!is_version_1(archive))
        archive_presumptions(archive, tickets);
    return true;
}
