/* Minimises wᵀHw + 2cᵀw on the simplex, exactly, where H = I + scale · G. */
#ifndef BREGMAN_OFFLINE_ACTIVE_SET_H
#define BREGMAN_OFFLINE_ACTIVE_SET_H

#include "base/arena.h"
#include "base/kernels.h"

struct quadratic_form {
    size_t dim, stride;   /* G's rows are `stride` apart */
    const double *matrix; /* G, which is positive semidefinite */
    double scale;
};

/* Room to work in. It keeps nothing from one problem to the next. */
struct active_set {
    double *linear; /* c, for the caller to fill in. INFINITY keeps a coordinate at 0 */
    /* For a caller who lets G's rows fall behind: it is called before each is first read. */
    void (*update_row)(void *owner, size_t row);
    void *owner;

    size_t room, stride;
    size_t *support, size;
    double *factor, *inverses; /* U, and 1/D */
    struct pair *sides;        /* 1 and c, as elimination leaves them */
    double *target, *spare;
};

/* False if memory has run out. */
bool bregman_reserve_active_set(struct active_set *set, size_t dim, struct arena *arena);

typedef void active_set_method(struct active_set *, const struct quadratic_form *, double *w);
DECLARE_VARIANTS(active_set_method, bregman_active_set_method);

/* `w` holds a guess, with no negative weight; it may be all zeros. The cost is O(support³) to
 * start, and O(dim · support) for each coordinate that must come or go. */
void bregman_minimize_on_simplex(const struct kernels *kernels, struct active_set *set,
                                 const struct quadratic_form *form, double *w);

#endif
