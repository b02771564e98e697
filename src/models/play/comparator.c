/* A decision that the caller names, as the comparator in place of the best one. */
#include "base/error.h"
#include "models/play/play.h"
#include "offline/hindsight.h"

#include <float.h>

/* A decision that was printed to seven digits may miss the set by this part of its size. */
static const double PRINTED = 5e-7;

static double size_of(const struct geometry *geometry, const double *x) {
    return largest_size(geometry->kernels->extent(geometry->dim, x));
}

static bregman_status compare_with(const double *u, const double *nearest, size_t dim,
                                   double allowed, bregman_error *error) {
    for (size_t i = 0; i < dim; i++)
        if (!(fabs(u[i] - nearest[i]) <= allowed))
            return FAIL(error, BREGMAN_BAD_OPTION,
                        "--against lies outside the set: its coordinate %zu is %.10g, where the "
                        "nearest decision has %.10g",
                        i + 1, u[i], nearest[i]);
    return BREGMAN_OK;
}

/* A point is in a set just if its projection, under any map, leaves it alone. */
static bregman_status check_in_own_set(struct geometry *geometry, const double *first,
                                       const double *u, struct point near, bregman_error *error) {
    for (size_t i = 0; i < geometry->dim; i++)
        near.w[i] = u[i] == 0 && !geometry->euclidean ? DBL_MIN : u[i];
    bregman_to_dual(geometry, near.w, near.theta);
    TRY(bregman_geometry_check(geometry, error));
    if (first_not_finite(geometry->dim, near.theta) != BREGMAN_NOWHERE)
        return FAIL(error, BREGMAN_BAD_OPTION, "--against lies outside the map's domain");
    project(geometry, near);
    TRY(bregman_geometry_check(geometry, error));
    const double across = isfinite(geometry->diameter) ? geometry->diameter : 0;
    const double size = fmax(across, fmax(size_of(geometry, u), size_of(geometry, first)));
    return compare_with(u, near.w, geometry->dim, 2 * PRINTED * size, error);
}

static bregman_status check_by_oracle(struct descent *descent, const double *u,
                                      bregman_error *error) {
    bool outside = false;
    TRY(bregman_lies_outside(&descent->geometry, u, descent->first.w, &outside, error));
    return outside ? FAIL(error, BREGMAN_BAD_OPTION,
                          "--against lies outside the set, as its linear oracle shows")
                   : BREGMAN_OK;
}

/* Moves a u that only its printing has put outside onto the set, where the theorems hold. */
static bregman_status settle_in_set(struct geometry *plane, double *u, double *near,
                                    bregman_error *error) {
    const double size = plane->set == &bregman_box ? 0 : size_of(plane, u);
    copy_vector(plane->dim, near, u);
    project(plane, (struct point){near, near});
    TRY(compare_with(u, near, plane->dim, PRINTED * size, error));
    const bool inside = compare_with(u, near, plane->dim, NEGLIGIBLE * size, NULL) == BREGMAN_OK;
    for (size_t i = 0; i < plane->dim; i++)
        u[i] = within(inside ? u[i] : near[i], plane->low, plane->high);
    return BREGMAN_OK;
}

static bregman_status check_in_set(const bregman_model *model, struct play *play, double *u,
                                   struct arena *arena, bregman_error *error) {
    struct geometry *geometry = &play->descent.geometry, plane;
    const struct point near = bregman_new_point(geometry, arena);
    if (arena->failed)
        return OUT_OF_MEMORY(error);
    if (!geometry->project)
        return check_by_oracle(&play->descent, u, error);
    if (is_own_set(geometry))
        return check_in_own_set(geometry, play->descent.first.w, u, near, error);
    const struct geometry_plan plan = {play->dim, bregman_play_set(model), &bregman_euclidean,
                                       model->kernels, NULL};
    TRY(bregman_geometry_init(&plane, &plan, arena, error));
    return settle_in_set(&plane, u, near.w, error);
}

static bregman_status check_comparator(const bregman_model *model, struct play *play, double *u,
                                       bregman_error *error) {
    if (first_not_finite(play->dim, u) != BREGMAN_NOWHERE)
        return FAIL(error, BREGMAN_BAD_OPTION, "--against needs finite numbers");
    struct arena arena = {0};
    const bregman_status status = check_in_set(model, play, u, &arena, error);
    bregman_arena_clear(&arena);
    return status;
}

static bregman_status check_length(const struct play *play, size_t length, bregman_error *error) {
    if (length != play->dim)
        return FAIL(error, BREGMAN_BAD_OPTION, "--against has %zu number%s, but a decision has %zu",
                    length, length == 1 ? "" : "s", play->dim);
    return BREGMAN_OK;
}

bregman_status bregman_play_read_comparator(const bregman_model *model, struct play *play,
                                            struct arena *arena, bregman_error *error) {
    play->compares = bregman_options_text(&model->options, "against") != NULL;
    const size_t length = bregman_options_numbers(&model->options, "against", NULL);
    if (play->compares && bregman_needs_gaps(&play->descent))
        bregman_keep_gaps(&play->gaps, &play->descent, arena);
    if (length == 0)
        return arena->failed ? OUT_OF_MEMORY(error) : BREGMAN_OK;
    TRY(check_length(play, length, error));
    double *u = new_vector(arena, length);
    if (arena->failed)
        return OUT_OF_MEMORY(error);
    bregman_options_numbers(&model->options, "against", u);
    play->comparator = u;
    return check_comparator(model, play, u, error);
}

static bregman_status take_comparator(bregman_model *model, size_t dim, const double *u,
                                      bregman_error *error) {
    struct play *play = model->state;
    if (play->dim == 0)
        return FAIL(error, BREGMAN_BAD_OPTION,
                    "the length of a decision is not known yet: give --dim");
    TRY(check_length(play, dim, error));
    if (!play->asked && !(play->asked = new_vector(&model->lasting, dim)))
        return OUT_OF_MEMORY(error);
    memmove(play->asked, u, dim * sizeof *u);
    return check_comparator(model, play, play->asked, error);
}

bregman_status bregman_compare(bregman_model *model, size_t dim, const double *u,
                               bregman_guarantee *guarantee, const bregman_value **summary,
                               bregman_error *error) {
    TRY(bregman_begin_call(model, &bregman_play_job, error));
    if (u)
        TRY(take_comparator(model, dim, u, error));
    struct play *play = model->state;
    const double *const comparator = play->comparator;
    const bool compares = play->compares;
    play->comparator = u ? play->asked : NULL;
    play->compares = true;
    const bregman_status status = summary ? bregman_summary(model, summary, error)
                                          : bregman_certificate(model, &play->shown, error);
    play->comparator = comparator;
    play->compares = compares;
    if (status == BREGMAN_OK && guarantee)
        *guarantee = play->shown;
    return status;
}
