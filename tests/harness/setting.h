/* A choice of map, set, update and step, and sweeps over all the valid ones. */
#ifndef ENGINE_SETTING_H
#define ENGINE_SETTING_H

#include "geometry.h"

enum update { ACTIVE, LAZY, ACTIVE_PLAIN, UPDATES };
enum rule { CONSTANT, SQRT, LIPSCHITZ, ADAPTIVE, RULES };

struct setting {
    struct geometry k;
    enum update update;
    enum rule rule;
    double step;         /* the rule's number: η, c or G */
    const double *start; /* or NULL */
    const char *extra;   /* further options, or NULL */
};

/* Which of a setting's options to spell; a callback takes the place of the others. */
enum { WITH_MAP = 1, WITH_SET = 2, WITH_STEP = 4, WITH_ALL = 7 };

/* The options, on one line that lasts until the next call. */
const char *spell(const struct setting *setting, int parts);

/* These count through the valid choices in `dim` dimensions, and return false past the last.
 * A setting's G is the most that a gradient with entries in [−1, 1] can need. */
bool geometry_at(size_t index, size_t dim, struct geometry *k);
bool setting_at(size_t index, size_t dim, struct setting *setting);

/* A start that the map accepts, and that mostly lies outside the set. */
void random_start(const struct geometry *k, uint64_t *seed, double *start);

#endif
