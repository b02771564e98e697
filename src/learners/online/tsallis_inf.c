/* With z_i = x − gain_i, the condition β/√p_i + B/p_i = z_i is a quadratic in √p_i:
 *
 *     √p_i = (β + √(β² + 4B z_i))/(2 z_i)
 *
 * Σ p_i is convex and falls as x grows, so Newton's method lands at or below the root after one
 * step, and then rises to it. Only + − × ÷ and √ are used: every machine gets the same bits. */
#include "learners/online/tsallis_inf.h"

enum { MOST_STEPS = 100 };
static const double SHORT_MOVE = 3e-7; /* of the least z; the tangents are then exact to 1e-12 */

/* The p add up to `mass`, and may pass 1. */
static inline double spread_mass(struct tsallis_barrier map, size_t dim, double mass,
                                 const double *restrict gain, double guess, double *restrict p,
                                 double *restrict scratch) {
    double top = gain[0], move = 0;
    for (size_t i = 1; i < dim; i++)
        top = gain[i] > top ? gain[i] : top;
    /* The leader's z, at which it has all the weight or an even share. */
    const double least = pull_of(map, mass), most = pull_of(map, mass / (double)dim);
    double lead = guess - top;
    for (int step = 0; step < MOST_STEPS; step++) {
        lead = lead > most ? most : lead > least ? lead : least;
        for (size_t i = 0; i < dim; i++) {
            const double z = top - gain[i] + lead;
            const double radical = sqrt(map.tsallis * map.tsallis + 4 * map.barrier * z);
            const double inverse = 1 / (z * radical);
            const double root = (map.tsallis + radical) * radical * inverse / 2;
            p[i] = root * root;
            scratch[i] = 2 * p[i] * root * (z * inverse); /* −dp_i/dx */
        }
        double sum = 0, slope = 0;
        for (size_t i = 0; i < dim; i++) {
            sum += p[i];
            slope += scratch[i];
        }
        move = (sum - mass) / slope;
        lead += move;
        if (fabs(move) < SHORT_MOVE * lead)
            break;
    }
    for (size_t i = 0; i < dim; i++)
        p[i] -= move * scratch[i];
    return top + lead;
}

double bregman_follow_leader(struct tsallis_barrier map, size_t dim, const double *gain,
                             double guess, double *p, double *scratch) {
    return spread_mass(map, dim, 1, gain, guess, p, scratch);
}

/* Capping a weight frees mass, which only raises the others. So one that has passed 1 stays capped,
 * and the rest are solved again. */
double bregman_follow_leaders(struct tsallis_barrier map, size_t dim, size_t leaders,
                              const double *gain, double guess, double *p,
                              double *const scratch[2]) {
    double *rest = scratch[0];
    size_t count = dim;
    double cap = INFINITY; /* the least gain that is capped */
    for (size_t i = 0; i < dim; i++)
        rest[i] = gain[i];
    for (;;) {
        const size_t mass = leaders - (dim - count);
        guess = spread_mass(map, count, (double)mass, rest, guess, p, scratch[1]);
        double lower = cap;
        for (size_t i = 0; i < count; i++)
            lower = p[i] > 1 && rest[i] < lower ? rest[i] : lower;
        size_t over = 0;
        for (size_t i = 0; i < count; i++)
            over += rest[i] >= lower;
        if (over == 0 || over >= mass) /* the latter is rounding */
            break;
        cap = lower;
        for (size_t i = count = 0; i < dim; i++)
            if (!(gain[i] >= cap))
                rest[count++] = gain[i];
    }
    for (size_t i = dim; i-- > 0;)
        p[i] = count <= i && gain[i] >= cap ? 1 : fmin(p[--count], 1);
    return guess;
}
