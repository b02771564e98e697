/* The decisions that await a reward, in the order in which they were made and by id. */
#ifndef BREGMAN_MODELS_BANDIT_PENDING_DECISIONS_H
#define BREGMAN_MODELS_BANDIT_PENDING_DECISIONS_H

#include "learners/bandit/features.h"
#include "learners/bandit/rule.h"

struct ticket {
    struct draw draw;
    double centre;   /* of the regret limit's wagers */
    double held;     /* a reward that has come but must wait for its window to close, or NaN */
    double presumed; /* what it has been taken to earn until its reward comes, or NaN */
    bool in_session; /* whether that has been counted since the model was opened */
    const char *id;  /* NULL if the caller keeps the ticket itself */
    struct terms context, own; /* the drawn arm's case; none if the rule made the decision */

    struct ticket *earlier, *later, *same_bucket;
    size_t size; /* of the one allocation that holds it and its arrays */
};

/* All zeros is an empty queue. */
struct tickets {
    size_t count, bucket_count;
    size_t bytes; /* that those in the queue need */
    struct ticket *oldest, *newest, **buckets;
    size_t presumed;           /* how many are; they are the oldest */
    struct ticket *unpresumed; /* the one after those */
    struct ticket *spare;      /* the last one closed, so that a steady stream allocates nothing */
};

/* A ticket with a copy of the id and room for the offer and terms, or NULL if memory has run out.
 * It stays the queue's spare until it is filed. */
struct ticket *bregman_blank_ticket(struct tickets *tickets, const char *id, size_t arms,
                                    size_t terms);
void bregman_file_ticket(struct tickets *tickets, struct ticket *ticket);
struct ticket *bregman_find_ticket(const struct tickets *tickets, const char *id);
/* The ticket must be the oldest that is not yet presumed. */
void bregman_mark_presumed(struct tickets *tickets, struct ticket *ticket, double value);
void bregman_close_ticket(struct tickets *tickets, struct ticket *ticket);
void bregman_free_tickets(struct tickets *tickets);

/* A ticket with terms must have at least `dense` for its context. False if memory has run out. */
bool bregman_archive_tickets(struct archive *archive, struct tickets *tickets, size_t arm_count,
                             size_t dense);
/* The same for one ticket, which reading files. It may be NULL, or unsound, if `damaged` is set. */
void bregman_write_ticket(struct archive *archive, struct ticket *ticket);
bool bregman_read_ticket(struct archive *archive, struct tickets *tickets, size_t arm_count,
                         size_t dense, struct ticket **ticket);

#endif
