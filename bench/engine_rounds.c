/* Usage: engine_rounds ROUNDS DIM [OPTION=VALUE]... < gradients, as raw doubles
 *
 * Prints the least CPU time for all rounds through the batch call, and the last decision's first
 * coordinate. With no option it times the floor instead: w −= ηz, and nothing else. */
#include "stopwatch.h"

#include <math.h>

static double cpu_seconds(void) {
    return (double)clock() / CLOCKS_PER_SEC;
}

static double time_floor(size_t rounds, size_t dim, const double *restrict z, double *first) {
    double *restrict w = calloc(dim, sizeof *w);
    require(w, "out of memory");
    const double start = cpu_seconds();
    for (size_t t = 0; t < rounds; t++) {
        const double step = 2 / sqrt((double)t + 1);
        for (size_t i = 0; i < dim; i++)
            w[i] -= step * z[t * dim + i];
    }
    const double taken = cpu_seconds() - start;
    *first = w[0];
    free(w);
    return taken;
}

static double time_engine(size_t rounds, size_t dim, const double *z, const char *const *options,
                          double *first) {
    bregman_model *model = NULL;
    bregman_guarantee guarantee;
    bregman_error error;
    require(bregman_create("play", options, NULL, &model, &error) == BREGMAN_OK, error.message);
    const double start = cpu_seconds();
    require(bregman_update(model, rounds, dim, z, NULL, &error) == BREGMAN_OK &&
                bregman_certificate(model, &guarantee, &error) == BREGMAN_OK,
            error.message);
    const double taken = cpu_seconds() - start;
    require(guarantee.regret.value <= guarantee.bound.value * (1 + 1e-9),
            "the certificate does not hold");
    *first = bregman_decision(model)[0];
    bregman_destroy(model);
    return taken;
}

int main(int count, char **words) {
    require(count >= 3, "usage: engine_rounds ROUNDS DIM [OPTION=VALUE]...");
    const size_t rounds = strtoul(words[1], NULL, 10), dim = strtoul(words[2], NULL, 10);
    double *z = read_numbers(rounds * dim), best = INFINITY, first = 0;
    for (int repeat = 0; repeat < REPEATS; repeat++)
        best = fmin(
            best, count == 3 ? time_floor(rounds, dim, z, &first)
                             : time_engine(rounds, dim, z, (const char *const *)words + 3, &first));
    printf("%.17g %.17g\n", best, first);
    free(z);
    return 0;
}
