/* The part of a summary that takes a pass or more over every row of the run. A history only grows,
 * and its revisions can be undone, so a short note of the moment is enough to work that part out at
 * any later time. */
#ifndef BREGMAN_MODELS_COMBINE_RETROSPECT_H
#define BREGMAN_MODELS_COMBINE_RETROSPECT_H

#include "models/combine/combine.h"

/* The seated experts, in the order of their columns. */
struct seating {
    struct names names;
    size_t *seats;
};

bool bregman_list_seats(bregman_model *model, size_t experts, struct seating *seating);
double *bregman_in_column_order(bregman_model *model, const struct seating *seating,
                                const double *by_seat, double factor);

/* Its numbers are NULL if memory has run out. */
struct packed bregman_note_moment(bregman_model *model, double linearized_regret);
/* It can wait if most rows were there at the last summary. A caller's loss may not be convex, and
 * then only the regret shows that the bounds fail. */
bool bregman_hindsight_can_wait(const bregman_model *model);
bregman_status bregman_regret_at(bregman_model *model, struct packed note,
                                 bregman_guarantee *guarantee, bregman_error *error);
bregman_status bregman_add_hindsight(bregman_model *model, struct packed note,
                                     const double *best_fixed, struct branch *summary,
                                     bregman_error *error);
void bregman_put_off_hindsight(struct packed note, struct branch *summary);

static inline bool has_every_row(const struct combiner *combiner) {
    return combiner->tally.scored == combiner->scored;
}

#endif
