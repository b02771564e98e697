/* The mix that would have done best lately, by weighted least squares on the simplex.
 *
 * With misses m = f − y and deviations d = x − f, a mix w would have missed by m + ⟨w, d⟩. Each row
 * is weighted by a = h/(|m| + mean |m|), so that spikes do not rule the fit; h is 1 for the squared
 * loss, else the size of the slope. A ridge of one typical row's error makes w unique. */
#ifndef BREGMAN_LEARNERS_EXPERTS_LEAST_SQUARES_H
#define BREGMAN_LEARNERS_EXPERTS_LEAST_SQUARES_H

#include "learners/experts/mixer.h"
#include "offline/active_set.h"

struct solution {
    double *weights; /* from which the next is sought */
    size_t mark;     /* of the experts that they hold for, or 0 */
};

struct least_squares {
    size_t stride;                /* of the matrix's rows */
    double *matrix, *cross;       /* Σ a d dᵀ and Σ a m d */
    double rows, misses, squares; /* Σ 1, Σ |m| and Σ a m² */

    /* After the first 256 updates, one solution stands for a quarter of the memory, and at most 64.
     * Only updates renew it, so that no forecast changes a later one. Other experts get one that
     * lasts until the next update. */
    struct solution standing, passing;
    size_t updates;
};

/* The experts to be weighed on a row. */
struct roster {
    const double *x; /* NaN for the others */
    size_t mark;     /* a checksum of their numbers; never 0 */
};

struct roster bregman_roster_of(size_t experts, const double *x);
/* Their weights. */
const double *bregman_least_squares_solve(const struct mixer *mixer, struct least_squares *fit,
                                          const struct roster *roster, struct active_set *solver);
/* An update is a call of the first, for rows whose |m| sum to `misses`, then one of the second for
 * each, and one of the third with the last row's inputs. `keep` multiplies all that is known; it is
 * 1 for all rows but the first. */
void bregman_least_squares_count(struct least_squares *fit, double rows, double misses,
                                 double keep);
void bregman_least_squares_learn(struct mixer *mixer, struct least_squares *fit,
                                 const struct expert_feedback *feedback, double importance,
                                 double factor, double keep);
void bregman_least_squares_renew(const struct mixer *mixer, struct least_squares *fit,
                                 const double *x, double keep, struct active_set *solver);
void bregman_least_squares_archive(struct least_squares *fit, size_t experts,
                                   struct archive *archive);

#endif
