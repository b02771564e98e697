/* The cells of an export that tell of a decision's arms. */
#ifndef BREGMAN_CLI_SERVER_ARM_CELLS_H
#define BREGMAN_CLI_SERVER_ARM_CELLS_H

#include "json.h"

#include <stdbool.h>

struct arm_cells {
    char *chosen, *arms, *probabilities;
    char *features; /* NULL if no arm has any */
    double least;   /* of the probabilities */
};

/* Takes the request, and the reply, which it spoils. False if memory has run out; free it either
 * way. */
bool make_arm_cells(struct arm_cells *cells, json_t *body, json_t *answer);
void free_arm_cells(struct arm_cells *cells);

#endif
