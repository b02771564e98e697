#include "parts.h"

#include <math.h>

/* Each callback writes its answer before it fails, so a library that ignored the status would go
 * on undisturbed, and one that wrote into its own state would be changed. */
static int count_call(struct parts *parts) {
    return ++parts->calls == parts->failing_call;
}

static int own_map(void *user, size_t dim, const double *w, double *value, double *theta) {
    struct parts *parts = user;
    *value = 0;
    for (size_t i = 0; i < dim; i++) {
        *value += map_value(parts->setting.k.map, w[i]);
        theta[i] = map_dual(parts->setting.k.map, w[i]);
    }
    return count_call(parts);
}

static int own_inverse(void *user, size_t dim, const double *theta, double *w) {
    struct parts *parts = user;
    for (size_t i = 0; i < dim; i++)
        w[i] = map_primal(parts->setting.k.map, theta[i]);
    return count_call(parts);
}

static int own_project(void *user, size_t dim, const double *theta, double *w) {
    struct parts *parts = user;
    struct geometry k = {parts->setting.k.map, parts->setting.k.set, dim};
    double dual[MAX_DIM];
    project(&k, theta, w, dual);
    return count_call(parts);
}

static int own_extreme(void *user, size_t dim, const double *z, double *u) {
    struct parts *parts = user;
    struct geometry k = {parts->setting.k.map, parts->setting.k.set, dim};
    extreme_point(&k, z, u);
    return count_call(parts);
}

static int own_step(void *user, size_t round, double *step) {
    struct parts *parts = user;
    *step = parts->setting.step / (parts->setting.rule == SQRT ? sqrt((double)round) : 1);
    return count_call(parts);
}

bregman_callbacks own_parts(struct parts *parts, int own) {
    bregman_callbacks callbacks = {.size = sizeof callbacks, .user = parts};
    if (own & WITH_MAP) {
        callbacks.map = own_map;
        callbacks.inverse = own_inverse;
    }
    if (own & WITH_SET)
        callbacks.project = own_project;
    if ((own & WITH_SET) && parts->setting.k.set.shape != ALL) {
        callbacks.extreme = own_extreme;
        callbacks.diameter = diameter(&parts->setting.k);
    }
    if (own & WITH_STEP)
        callbacks.step = own_step;
    return callbacks;
}

double target_coordinate(size_t round, size_t i) {
    return 0.6 * cos(2.0 * (double)i) + sin((double)(round * (i + 2)));
}

int moving_target(void *user, size_t round, size_t dim, const double *w, double *value,
                  double *gradient) {
    for (size_t i = 0; i < dim; i++)
        gradient[i] = w[i] - target_coordinate(round, i);
    *value = dot(dim, gradient, gradient) / 2;
    return count_call(user);
}

int kinked_target(void *user, size_t round, size_t dim, const double *w, double *value,
                  double *gradient) {
    for (size_t i = 0; i < dim; i++) {
        gradient[i] = w[i] > target_coordinate(round, i) ? 1 : -1;
        *value += fabs(w[i] - target_coordinate(round, i));
    }
    return count_call(user);
}
