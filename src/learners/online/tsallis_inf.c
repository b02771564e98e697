/* With z_i = x − gain_i, the condition β/√p_i + B/p_i = z_i is a quadratic in √p_i:
 *
 *     √p_i = (β + √(β² + 4B z_i))/(2 z_i)
 *
 * Σ p_i is convex and falls as x grows, so Newton's method lands at or below the root after one
 * step, and then rises to it. Only + − × ÷ and √ are used: every machine gets the same bits. */
#include "learners/online/tsallis_inf.h"

enum { MOST_STEPS = 100 };
static const double SHORT_MOVE = 3e-7; /* of the least z; the tangents are then exact to 1e-12 */

double bregman_follow_leader(struct tsallis_barrier map, size_t dim, const double *restrict gain,
                             double guess, double *restrict p, double *restrict scratch) {
    double top = gain[0], move = 0;
    for (size_t i = 1; i < dim; i++)
        top = gain[i] > top ? gain[i] : top;
    /* The leader's z, at which it has all the weight or an even share. */
    const double least = pull_of(map, 1), most = pull_of(map, 1 / (double)dim);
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
        move = (sum - 1) / slope;
        lead += move;
        if (fabs(move) < SHORT_MOVE * lead)
            break;
    }
    for (size_t i = 0; i < dim; i++)
        p[i] -= move * scratch[i];
    return top + lead;
}
