/* A setting's map, set and step sequence, as a caller would supply them through callbacks. */
#ifndef ENGINE_PARTS_H
#define ENGINE_PARTS_H

#include "setting.h"

#include <bregman/bregman.h>

struct parts {
    struct setting setting;
    size_t calls;        /* of any callback, so far */
    size_t failing_call; /* the one that returns non-zero, counted from 1; 0 for none */
};

/* `own` is made of WITH_MAP, WITH_SET and WITH_STEP. The step rule is CONSTANT or SQRT. */
bregman_callbacks own_parts(struct parts *parts, int own);

/* An objective for those callbacks: ½‖w − a‖², where the point a moves with the round. */
int moving_target(void *user, size_t round, size_t dim, const double *w, double *value,
                  double *gradient);
/* The same with ‖w − a‖₁. */
int kinked_target(void *user, size_t round, size_t dim, const double *w, double *value,
                  double *gradient);
double target_coordinate(size_t round, size_t i);

#endif
