/* Adaptive conformal inference, after Gibbs and Candès, on the logarithm of a width. An interval
 * is e^U times as wide as its base. After an update in which a share p of them missed,
 *
 *     U ← max(−5, U + γ(p − α))        γ = 0.03/√(α(1 − α))
 *
 * which is gradient descent on the pinball loss. Summing the steps of T updates gives
 *
 *     Σ p ≤ αT + U/γ
 *
 * for any data and delays. U cannot run away: if ρ is the largest error over its base, only an
 * interval issued with U < ln ρ can miss, so U ≤ max(0, ln ρ + γL) with L updates outstanding. */
#include "learners/experts/stretch.h"

#include "learners/experts/kernels.h"

static const double RATE = 0.03, LEAST_LOG = -5;
static const double ERROR_MEMORY = 16, MOST_RADII = 4;
static const double DISAGREEMENT_OUTCOMES = 2; /* what the experts' disagreement counts as */

static double rate_at(double alpha) {
    return RATE / sqrt(alpha * (1 - alpha));
}

void bregman_stretch_learn(struct stretch *stretch, double alpha) {
    if (stretch->new_rows == 0)
        return;
    const double share = stretch->new_misses / stretch->new_rows;
    stretch->log = fmax(LEAST_LOG, stretch->log + rate_at(alpha) * (share - alpha));
    stretch->updates++;
    stretch->shares += share;
    stretch->rows += stretch->new_rows;
    stretch->misses += stretch->new_misses;
    stretch->new_rows = stretch->new_misses = 0;
}

/* The widest still holds every outcome that is allowed. */
double bregman_stretched(const struct stretch *stretch, double width) {
    return width > 0 ? fmin(exp(stretch->log) * width, 4 * LARGEST_VALUE) : width;
}

void bregman_add_coverage(struct coverage *total, const struct stretch *stretch, double alpha) {
    total->rows += stretch->rows;
    total->misses += stretch->misses;
    total->updates += stretch->updates;
    total->shares += stretch->shares;
    total->most_shares += alpha * stretch->updates + stretch->log / rate_at(alpha);
}

void bregman_stretch_archive(struct stretch *stretch, struct archive *archive) {
    double *numbers[] = {&stretch->log, &stretch->updates, &stretch->shares, &stretch->rows,
                         &stretch->misses};
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++)
        archive_number(archive, numbers[i]);
}

/* The predictive quantile of Laplace errors, of which n are known and have this total size, is
 * (α^(−1/n) − 1) times the total. */
double bregman_base_radius(const struct error_scale *scale, double alpha, double forecast,
                           size_t experts, const double *x) {
    double distance = 0, present = 0;
    for (size_t k = 0; k < experts; k++) {
        distance += isnan(x[k]) ? 0 : fabs(x[k] - forecast);
        present += !isnan(x[k]);
    }
    const double known = fmin(scale->outcomes, ERROR_MEMORY);
    const double total = known * scale->error + DISAGREEMENT_OUTCOMES * distance / present;
    return total > 10 * ROUNDING * fabs(forecast)
               ? (pow(alpha, -1 / (known + DISAGREEMENT_OUTCOMES)) - 1) * total
               : NAN;
}

/* One absurd outcome must not widen the intervals for long. */
void bregman_count_error(struct error_scale *scale, double error, double radius) {
    scale->new_rows++;
    scale->new_error += fmin(fabs(error), MOST_RADII * radius);
}

void bregman_scale_learn(struct error_scale *scale) {
    if (scale->new_rows == 0)
        return;
    scale->outcomes += scale->new_rows;
    scale->error += (scale->new_error / scale->new_rows - scale->error) /
                    fmin(scale->outcomes / scale->new_rows, ERROR_MEMORY);
    scale->new_rows = scale->new_error = 0;
}
