#include "offline/active_set.h"

bool bregman_reserve_active_set(struct active_set *set, size_t dim, struct arena *arena) {
    if (dim <= set->room)
        return true;
    const size_t stride = padded(dim) + 8; /* a row is moved by whole registers */
    const struct active_set grown = {.linear = new_vector(arena, dim),
                                     .room = dim,
                                     .stride = stride,
                                     .support = bregman_allocate(arena, dim, sizeof(size_t)),
                                     .factor = new_vector(arena, padded(dim) * stride),
                                     .inverses = new_vector(arena, dim),
                                     .sides = bregman_allocate(arena, dim, sizeof(struct pair)),
                                     .target = new_vector(arena, dim),
                                     .spare = new_vector(arena, dim)};
    if (!arena->failed)
        *set = grown;
    return !arena->failed;
}

void bregman_minimize_on_simplex(const struct kernels *kernels, struct active_set *set,
                                 const struct quadratic_form *form, double *w) {
    (void)kernels; /* some processors have only one set */
    CHOOSE_VARIANT(kernels, bregman_active_set_method)(set, form, w);
}
