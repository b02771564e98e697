/* A sequential t-test on batch means.
 *
 * Rounds are summed in batches that outlast their overlap, and grow, so that any lasting dependence
 * ends up within them. With n batches of l rounds and sum s each, Q = Σ s²/l, and the mean explains
 * a share r² = (Σ s)²/(Q·Σ l) of that. Lai's mixture martingale,
 *
 *     e = √(c/(n + c)) · (1 − r²·n/(n + c))^(−n/2)
 *
 * knows no scale, and for independent normal batches it ever reaches 1/p with a chance of at most
 * p. One huge gain cannot make it large, as it adds as much to Q.
 *
 * Batches that are still alike count for fewer: n becomes n·(1 − ρ)/(1 + ρ), where ρ is their
 * autocorrelation, by von Neumann's ratio of the squared jumps J to the squared residuals.
 *
 * Frequent small gains may be paid for by rare large losses, so three more of the worst batch are
 * taken off Σ s.
 *
 * Even so the test is exact only in the limit. None can be exact for the mean of unbounded losses,
 * as a rare disaster may not have happened yet. Its test counts its false claims. */
#include "stats/batch_means.h"

#include <math.h>

static const double PRECISION = 12; /* c: the prior expects gains of 0.3 standard deviations */
static const double BATCHES_TO_DOUBLE = 40;
static const double MOST_CORRELATION = 0.7; /* else a gain that only rises would never count */
static const double SETBACKS = 3;

static void close_batch(struct batch_means *test) {
    const double mean = test->open_gain / test->open_rounds, jump = mean - test->last_mean;
    if (test->batches > 0)
        test->jumps += jump * jump / (1 / test->open_rounds + 1 / test->last_rounds);
    test->batches++;
    test->rounds += test->open_rounds;
    test->gain += test->open_gain;
    test->squares += mean * test->open_gain;
    test->least = fmin(test->least, test->open_gain);
    test->most = fmax(test->most, test->open_gain);
    test->last_mean = mean;
    test->last_rounds = test->open_rounds;
    test->open_gain = test->open_rounds = 0;
}

void bregman_batch_round(struct batch_means *test, size_t overlap) {
    if (test->open_rounds > 0 && test->open_rounds * BATCHES_TO_DOUBLE >=
                                     (double)overlap * (BATCHES_TO_DOUBLE + test->batches))
        close_batch(test);
    test->open_rounds++;
}

static double share_explained(const struct batch_means *test, double gain) {
    return fmin(gain / test->rounds * gain / test->squares, 1);
}

static double effective_batches(const struct batch_means *test) {
    const double unexplained = 1 - share_explained(test, test->gain);
    const double correlation =
        unexplained > 1e-9 ? 1 - test->jumps / (unexplained * test->squares) : 1;
    const double rho = fmin(fmax(correlation, 0), MOST_CORRELATION);
    return fmax(test->batches * (1 - rho) / (1 + rho), 1);
}

double bregman_batch_p_value(const struct batch_means *test) {
    const bool reversed = (test->gain > 0) != (test->gain + test->open_gain > 0);
    const double kept = fabs(test->gain) - SETBACKS * (test->gain > 0 ? -test->least : test->most);
    if (!(test->squares > 0 && kept > 0) || reversed)
        return 1;
    const double n = effective_batches(test), share = n / (n + PRECISION);
    return fmin(exp((n * log1p(-share_explained(test, kept) * share) - log1p(-share)) / 2), 1);
}

void bregman_batch_archive(struct batch_means *test, struct archive *archive) {
    double *numbers[] = {&test->open_gain,   &test->open_rounds, &test->batches, &test->rounds,
                         &test->gain,        &test->squares,     &test->jumps,   &test->last_mean,
                         &test->last_rounds, &test->least,       &test->most};
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++)
        archive_number(archive, numbers[i]);
    archive->damaged |= !(test->rounds >= 0 && test->open_rounds >= 0 &&
                          test->rounds + test->open_rounds <= 0x1p53);
}
