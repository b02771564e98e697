/* The greatest variable has the distribution function Π F_i. A sweep from the top cuts the range
 * into cells; each holds the maximum with the chance by which that product falls across it, and the
 * variables share this as their ln F_i fall. The sweep runs over the angle θ = asin √x, in which
 * every beta law is close to normal, with deviation 1/(2√(α + β)). */
#include "learners/bandit/best_of_betas.h"

#include "stats/intervals.h"

#include <math.h>

static const double REACH = 7, CELL = 0.25; /* in deviations */
static const double LEAST_CHANCE = 1e-12;

struct sweep {
    struct betas laws;
    double *peak, *deviation, *log_scale; /* of each density in θ */
    double *below, *fall;                 /* F_i, and how far ln F_i fell across the last cell */
};

/* No wider than any density nearby needs, and stopping short of the next one. */
static double cell_width(const struct sweep *sweep, double top) {
    double width = top;
    for (size_t i = 0; i < sweep->laws.count; i++) {
        const double clear = top - sweep->peak[i] - REACH * sweep->deviation[i];
        width = fmin(width, fmax(clear, CELL * sweep->deviation[i]));
    }
    return width;
}

/* Integrates each density by Gauss's two-point rule. Returns how far ln Π F_i falls. */
static double cross_cell(const struct sweep *sweep, double top, double width) {
    const double middle = top - width / 2, aside = width / sqrt(12);
    const double log_sin[] = {log(sin(middle - aside)), log(sin(middle + aside))};
    const double log_cos[] = {log(cos(middle - aside)), log(cos(middle + aside))};
    double total = 0;
    for (size_t i = 0; i < sweep->laws.count; i++) {
        sweep->fall[i] = 0;
        if (middle > sweep->peak[i] + REACH * sweep->deviation[i])
            continue;
        double mass = 0;
        for (size_t node = 0; node < 2; node++)
            mass +=
                width * exp((2 * sweep->laws.alpha[i] - 1) * log_sin[node] +
                            (2 * sweep->laws.beta[i] - 1) * log_cos[node] + sweep->log_scale[i]);
        const double share = fmin(mass / sweep->below[i], 0.999);
        sweep->fall[i] = -log1p(-share);
        sweep->below[i] *= 1 - share;
        total += sweep->fall[i];
    }
    return total;
}

void bregman_best_of_betas(struct betas laws, double *const *scratch, double *chances) {
    const struct sweep sweep = {laws, scratch[0], scratch[1], scratch[2], scratch[3], scratch[4]};
    for (size_t i = 0; i < laws.count; i++) {
        const double alpha = laws.alpha[i], beta = laws.beta[i];
        sweep.peak[i] = atan(sqrt((alpha - 0.5) / (beta - 0.5)));
        sweep.deviation[i] = 0.5 / sqrt(alpha + beta);
        sweep.log_scale[i] =
            bregman_log_gamma(alpha + beta) - bregman_log_gamma(alpha) - bregman_log_gamma(beta);
        sweep.below[i] = 1;
        chances[i] = LEAST_CHANCE;
    }
    double top = M_PI / 2, left = 1, sum = 0;
    while (top > 0 && left > 1e-4) {
        const double width = cell_width(&sweep, top), fall = cross_cell(&sweep, top, width);
        const double here = -left * expm1(-fall);
        for (size_t i = 0; fall > 0 && i < laws.count; i++)
            chances[i] += here * sweep.fall[i] / fall;
        left -= here;
        top -= width;
    }
    for (size_t i = 0; i < laws.count; i++)
        sum += chances[i];
    for (size_t i = 0; i < laws.count; i++)
        chances[i] /= sum;
}
