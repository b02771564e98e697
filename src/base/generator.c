#include "base/generator.h"

#include <math.h>

struct generator bregman_seed_generator(uint64_t seed, uint64_t run) {
    struct generator generator = {seed, run, 0x9E3779B97F4A7C15, 1};
    for (int i = 0; i < 18; i++) /* until neighbouring seeds look unrelated */
        random_bits(&generator);
    return generator;
}

void bregman_archive_generator(struct archive *archive, struct generator *generator) {
    bregman_archive_word(archive, &generator->a);
    bregman_archive_word(archive, &generator->b);
    bregman_archive_word(archive, &generator->c);
    bregman_archive_word(archive, &generator->counter);
}

uint64_t bregman_random_below(struct generator *generator, uint64_t count) {
    uint64_t bits = random_bits(generator);
    while (bits < count && bits < -count % count) /* 2⁶⁴ mod count; the first spares a division */
        bits = random_bits(generator);
    return bits % count;
}

/* Marsaglia's polar method. Its second value is dropped, so that there is no more state. */
double bregman_random_normal(struct generator *generator) {
    for (;;) {
        const double x = 2 * random_uniform(generator) - 1;
        const double y = 2 * random_uniform(generator) - 1;
        const double square = x * x + y * y;
        if (square > 0 && square < 1)
            return x * sqrt(-2 * log(square) / square);
    }
}

/* Marsaglia and Tsang 2000, for a shape of at least 1. */
static double random_gamma(struct generator *generator, double shape) {
    const double d = shape - 1.0 / 3, c = 1 / sqrt(9 * d);
    for (;;) {
        const double x = bregman_random_normal(generator), root = 1 + c * x;
        const double v = root * root * root, u = random_uniform(generator);
        if (root > 0 &&
            (u < 1 - 0.0331 * x * x * x * x || log(u) < x * x / 2 + d * (1 - v + log(v))))
            return d * v;
    }
}

double bregman_random_beta(struct generator *generator, double alpha, double beta) {
    const double first = random_gamma(generator, alpha);
    return first / (first + random_gamma(generator, beta));
}
