/* From each arm's chance of being shown to a slate: which arm sits in which slot, and what each
 * slot does to a reward. */
#ifndef BREGMAN_LEARNERS_BANDIT_SEATING_H
#define BREGMAN_LEARNERS_BANDIT_SEATING_H

#include "base/arena.h"
#include "base/generator.h"
#include "learners/bandit/span.h"

/* What a reward needs to know of its slot. */
struct seat {
    size_t slot, slots;
    double effect;   /* e_j: how the slot scales a reward; the slots' mean is 1 */
    double leverage; /* 1 over the mean effect of the slots in which this arm might have sat */
    double rotated;  /* the chance that a rotation put it there; 0 if the slots are alike */
};

#define ONLY_SEAT ((struct seat){0, 1, 1, 1, 0})

struct reward_sum {
    double count, total;
};

struct slot_record {
    struct reward_sum all, rotated;
};

struct ranked_arm {
    double rank;
    size_t place;
};

/* All zeros is before any slate. */
struct seating {
    /* Slates of each length up to `longest` have records of their own, as they are other pages. */
    struct slot_record *records;
    size_t longest, record_room;

    /* The latest slate. */
    size_t arms, slots;
    bool ordered;
    double rotation;  /* ρ */
    double *straight; /* each arm's chance of being shown, if the slots are not rotated */
    double *turned;   /* and if they are */
    double *chances;  /* Q, a slot after another */
    double *effects;
    struct ranked_arm *order;
    size_t arm_room, slot_room;
    struct arena arena, arrays;
};

/* Begins a slate of 2 slots or more, and no more than arms. `span` is that of the rewards. False if
 * memory has run out. */
bool bregman_begin_seating(struct seating *seating, size_t arms, size_t slots, bool ordered,
                           struct span span);
/* Works out Q. The p add up to the number of slots, and a higher rank sits further forward. Unless
 * `floors` is NULL, Q_ij is at least min(floors[i], 1/slots). */
void bregman_arrange_seats(struct seating *seating, const double *p, const double *rank,
                           const double *floors);
/* Takes the same random numbers whatever comes of them. */
void bregman_draw_seats(const struct seating *seating, struct generator *generator, size_t *places);
/* `shown` receives the arm's chance of being in any slot. */
struct seat bregman_seat_of(const struct seating *seating, size_t place, size_t slot,
                            double *shown);
/* The same where another policy put it there, with that chance, and has shown it in that share of
 * its slates. `shown` is then a stand-in. */
struct seat bregman_logged_seat(const struct seating *seating, size_t place, size_t slot,
                                double chance, double share, double *shown);

/* A new reward has a `count` of 1, and a change to one has 0. */
void bregman_note_seat(struct seating *seating, struct seat seat, struct reward_sum reward);
void bregman_rescale_seating(struct seating *seating, struct rescaling by);

/* False if memory has run out. */
bool bregman_archive_seating(struct archive *archive, struct seating *seating, size_t most_slots);
void bregman_close_seating(struct seating *seating);

/* Lifts each chance to its floor. The others pay, in proportion to what they have above theirs. */
void bregman_lift_to_floors(size_t count, const double *floors, double *q);

#endif
