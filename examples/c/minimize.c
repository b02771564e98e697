/* Finds the point of the unit ball that is nearest to (3, 4) in the l1 norm.
 * It prints:
 *
 *     0.707, 0.707 after 1415 rounds, within 0.0010
 */
#include <bregman/bregman.h>
#include <math.h>
#include <stdio.h>

static int distance(void *user, size_t round, size_t dim, const double *w, double *value,
                    double *gradient) {
    (void)round;
    const double *goal = user;
    for (size_t i = 0; i < dim; i++) {
        *value += fabs(w[i] - goal[i]); /* both outputs start as zeros */
        gradient[i] = w[i] > goal[i] ? 1 : -1;
    }
    return 0;
}

int main(void) {
    double goal[] = {3, 4};
    const char *options[] = {"dim=2", "set=ball:1", NULL};
    const bregman_callbacks own = {sizeof own, goal, .objective = distance};
    bregman_model *model;
    bregman_minimum minimum;
    if (bregman_create("play", options, &own, &model, NULL) ||
        bregman_minimize(model, 1000000, true, 1e-3, &minimum, NULL))
        return 1;
    printf("%.3f, %.3f after %zu rounds, within %.4f\n", minimum.point[0], minimum.point[1],
           minimum.rounds, minimum.gap.value);
    bregman_destroy(model);
}
