/* The reply to POST /decide, which the log keeps too. */
#ifndef BREGMAN_CLI_SERVER_ANSWER_H
#define BREGMAN_CLI_SERVER_ANSWER_H

#include "offer.h"

enum { UUID_SIZE = 37 };

/* A UUID of version 7. It begins with the time, so the index of ids grows at one end. */
void make_id(double time, char id[UUID_SIZE]);

/* JSON from malloc, or NULL. No name may hold a control character; `id` may be NULL. In full, as
 * the log has it, each slot of a slate lists every arm's chance, as a plain decision does. */
char *answer_text(const char *id, const struct offer *offer, const bregman_slate *slate,
                  bool in_full);
/* Cuts a full answer down to the reply, and returns it. */
json_t *brief_answer(json_t *answer);

/* A plain decision is its own slot 0. These are NULL past the last slot. */
json_t *slot_in(json_t *answer, size_t slot);
const char *arm_in(json_t *answer, size_t slot);

static inline size_t at_least_one(size_t slots) {
    return slots > 0 ? slots : 1;
}

#endif
