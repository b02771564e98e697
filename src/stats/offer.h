/* The arms among which one round chooses, by number. */
#ifndef BREGMAN_STATS_OFFER_H
#define BREGMAN_STATS_OFFER_H

#include <stddef.h>

#define LEAST_PROBABILITY 1e-100 /* so that squares of weights stay finite */

struct offer {
    size_t count;
    size_t *arms;
};

#endif
