/* Chooses curves and tilings by what they would gain on the sample's residuals. */
#ifndef BREGMAN_LEARNERS_LINEAR_TILES_SEARCH_H
#define BREGMAN_LEARNERS_LINEAR_TILES_SEARCH_H

#include "learners/linear/tiles/layer.h"

struct tile_sums {
    uint32_t rows;
    float squares;
};

struct tile_search {
    const struct ranking *ranking;
    size_t rows;
    size_t width;     /* of a row's residual */
    uint16_t *ranks;  /* by column, then by row */
    float *residuals; /* by row */
    float *sizes;     /* each row's r² */
    double *merits;   /* what each column has earned */

    /* For the tiling last tried: each row's tile, and each tile's totals and Σr. */
    uint32_t *tiles, *occupied;
    struct tile_sums *totals;
    float *sums;
    size_t occupied_count;
};

/* False if memory has run out. */
bool bregman_start_tile_search(struct tile_search *search, const struct ranking *ranking,
                               const struct reservoir *sample, size_t scores, struct arena *arena);
/* Takes the loss's gradients, `scores` for each row, and judges each column alone by them. */
void bregman_aim_tile_search(struct tile_search *search, const double *gradients, size_t scores);

void bregman_choose_curves(const struct tile_search *search, struct ranking *ranking);
/* There must be a column. */
void bregman_choose_tilings(struct tile_search *search, struct tiling *chosen, size_t wanted,
                            struct generator *generator);

#endif
