/* The chance that each of several independent beta variables is the greatest: what Thompson
 * sampling must write in its log. */
#ifndef BREGMAN_LEARNERS_BANDIT_BEST_OF_BETAS_H
#define BREGMAN_LEARNERS_BANDIT_BEST_OF_BETAS_H

#include <stddef.h>

struct betas {
    size_t count;
    const double *alpha, *beta; /* all at least 1 */
};

/* The chances are positive, sum to 1, and are right to about 0.001. `scratch` is five vectors. */
void bregman_best_of_betas(struct betas laws, double *const *scratch, double *chances);

#endif
