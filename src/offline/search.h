/* What the methods behind hindsight.h share. */
#ifndef BREGMAN_OFFLINE_SEARCH_H
#define BREGMAN_OFFLINE_SEARCH_H

#include "offline/hindsight.h"

struct search {
    struct geometry *geometry;
    struct total_loss loss;
    double *best, upper, lower; /* the best point so far, and the minimum's bounds */
    double scale;               /* a floor for |upper| when the gap is judged */
    double work_left;           /* in multiplications */
    double step, longest_step;  /* the accelerated method's last; and a cap on its first, or 0 */
    struct sample samples[3];
    double *vertex;
};

bool bregman_search_init(struct search *search, struct geometry *geometry, struct total_loss loss,
                         double *start, struct arena *arena);
/* Evaluates the loss at sample->u, and tightens both bounds. */
bregman_status bregman_take_sample(struct search *search, struct sample *sample,
                                   bregman_error *error);
/* Raises the lower bound with a plane that lies below the loss. */
void bregman_take_plane(struct search *search, const struct sample *plane);

static inline bool search_is_done(const struct search *search, double tolerance) {
    const double gap = search->upper - search->lower;
    return !(gap > tolerance * fmax(fabs(search->upper), search->scale)) || search->work_left <= 0;
}

/* Fast on smooth losses; gives up at a kink. Starts afresh from search->best. */
bregman_status bregman_accelerate(struct search *search, double tolerance, bregman_error *error);
/* Slower, but kinks do not stop it. */
bregman_status bregman_cut_planes(struct search *search, double tolerance, struct arena *arena,
                                  bregman_error *error);
/* Needs no projection. Starts afresh from search->best. */
bregman_status bregman_mix_vertices(struct search *search, double tolerance, struct arena *arena,
                                    bregman_error *error);

#endif
