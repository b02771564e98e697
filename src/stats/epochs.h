/* The terms on which a contest's decisions were bet, so that a late reward can replace their bets.
 * They change only between epochs, each 2% longer than all before it: a billion decisions have
 * under a thousand. */
#ifndef BREGMAN_STATS_EPOCHS_H
#define BREGMAN_STATS_EPOCHS_H

#include "base/archive.h"
#include "stats/range.h"

struct epoch {
    uint64_t number; /* of its first decision */
    double time;     /* when that was made */
    size_t round;    /* how many came before it */

    double centre;      /* the guess of a reward */
    struct range range; /* rewards are clipped to it */
    size_t doublings;   /* which that has had */
};

struct epochs {
    struct epoch *items;
    size_t count, room;
};

/* Begins `next`, if the latest epoch is over or has another range. False if memory has run out. */
bool bregman_renew_epoch(struct epochs *epochs, struct epoch next, struct arena *arena);
/* The epoch of the decision with that number, or NULL if it came before them all. */
const struct epoch *bregman_epoch_of(const struct epochs *epochs, uint64_t number);
/* About how many of the `rounds` so far were made by that time. The last was made at `latest`. */
double bregman_rounds_by(const struct epochs *epochs, size_t rounds, double latest, double time);
/* False if memory has run out. */
bool bregman_archive_epochs(struct archive *archive, struct epochs *epochs);

#endif
