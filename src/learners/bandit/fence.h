/* The limits within which a feature's ordinary values lie, so that others cannot set its scale. */
#ifndef BREGMAN_LEARNERS_BANDIT_FENCE_H
#define BREGMAN_LEARNERS_BANDIT_FENCE_H

#include "base/archive.h"

enum { FENCE_SAMPLE = 32 };

/* All zeros is a fence that has seen nothing. */
struct fence {
    double low, high;
    double born, due;       /* when it saw its first value, and when it wants the next */
    double last, last_wild; /* the latest value that was sampled, and that was wild */
    size_t unrest;          /* by how many the wild values have lately outnumbered the others */
    size_t moves;           /* how often they have made it start again */
    size_t taken;
    double sample[FENCE_SAMPLE]; /* the latest that were taken, in a ring */
};

/* Whether a feature is scaled by how its values differ, or by how far they are from 0. */
enum measure { BY_SPREAD, BY_SIZE };

/* Shows it a value, at a time that the caller counts. Returns true if the scale that was learned
 * within it is of no more use. Without unrest, a value inside it changes nothing until it is due.
 */
bool bregman_fence_watch(struct fence *fence, double value, double now, enum measure measure);

/* 0 unless the value is wild: far beyond the fence. Then a number for its side and its octave. */
uint64_t bregman_wild_kind(const struct fence *fence, double value, enum measure measure);

/* Of the sizes in its sample. */
double bregman_largest_within(const struct fence *fence);

static inline double within_fence(const struct fence *fence, double value) {
    return value < fence->low ? fence->low : value > fence->high ? fence->high : value;
}

/* The fence of values whose quartiles are known, and which began at time 0. */
struct fence bregman_fence_around(double lower, double upper);
void bregman_archive_fence(struct archive *archive, struct fence *fence);

#endif
