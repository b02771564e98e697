/* A sequential t-test on batch means.
 *
 * No test is sound for the mean of unbounded gains, as a rare disaster may not have happened yet.
 * So each round's gain is divided by the mean size of the last ones, and capped at ±1. Calm and
 * stormy times then count alike.
 *
 * Rounds are summed in batches that outlast their overlap, and grow, so that any lasting dependence
 * ends up within them. With n batches of l rounds and sum s each, Q = Σ s²/l, and the mean explains
 * a share r² = (Σ s)²/(Q·Σ l) of that. Lai's mixture martingale,
 *
 *     e = √(c/(n + c)) · (1 − r²·n/(n + c))^(−n/2)
 *
 * knows no scale, and for independent normal batches it ever reaches 1/p with a chance of at most
 * p. Sums of capped gains are close to normal.
 *
 * Batches that are still alike count for fewer: n becomes n·(1 − ρ)/(1 + ρ), where ρ is their
 * autocorrelation, by von Neumann's ratio of the squared jumps J to the squared residuals.
 *
 * Frequent small gains may be paid for by rare large losses. So the gains as they came must pass
 * Diebold and Mariano's test too: their sum lies r·√n standard errors from 0. */
#include "stats/batch_means.h"

#include <math.h>

static const double PRECISION = 12; /* c: the prior expects gains of 0.3 standard deviations */
static const double BATCHES_TO_DOUBLE = 40;
static const double MOST_CORRELATION = 0.7; /* else a gain that only rises would never count */
static const double CAP_MEMORY = 16;
static const double STANDARD_ERRORS = 2.5; /* 2 is too few for skewed gains */

static void close_round(struct batch_means *test) {
    const double gain = test->round_gain, size = fabs(gain);
    const double rounds = test->rounds + test->open_rounds;
    test->whole.open += gain;
    test->capped.open += size > 0 ? gain / (size > test->cap ? size : test->cap) : 0;
    test->cap += (size - test->cap) / (rounds < CAP_MEMORY ? rounds : CAP_MEMORY);
    test->round_gain = 0;
}

static void add_batch(const struct batch_means *test, struct batch_sums *sums) {
    const double mean = sums->open / test->open_rounds, jump = mean - sums->last_mean;
    if (test->batches > 0)
        sums->jumps += jump * jump / (1 / test->open_rounds + 1 / test->last_rounds);
    sums->gain += sums->open;
    sums->squares += mean * sums->open;
    sums->last_mean = mean;
    sums->open = 0;
}

static void close_batch(struct batch_means *test) {
    add_batch(test, &test->whole);
    add_batch(test, &test->capped);
    test->batches++;
    test->rounds += test->open_rounds;
    test->last_rounds = test->open_rounds;
    test->open_rounds = 0;
}

void bregman_batch_round(struct batch_means *test, size_t overlap) {
    if (test->open_rounds > 0) {
        close_round(test);
        if (test->open_rounds * BATCHES_TO_DOUBLE >=
            (double)overlap * (BATCHES_TO_DOUBLE + test->batches))
            close_batch(test);
    }
    test->open_rounds++;
}

static double share_explained(const struct batch_means *test, const struct batch_sums *sums) {
    return fmin(sums->gain / test->rounds * sums->gain / sums->squares, 1);
}

static double effective_batches(const struct batch_means *test, const struct batch_sums *sums) {
    const double unexplained = 1 - share_explained(test, sums);
    const double correlation =
        unexplained > 1e-9 ? 1 - sums->jumps / (unexplained * sums->squares) : 1;
    const double rho = fmin(fmax(correlation, 0), MOST_CORRELATION);
    return fmax(test->batches * (1 - rho) / (1 + rho), 1);
}

static bool is_borne_out(const struct batch_means *test) {
    const struct batch_sums *whole = &test->whole;
    const double side = test->capped.gain;
    return whole->squares > 0 && isfinite(whole->squares) && side * whole->gain > 0 &&
           side * (whole->gain + whole->open + test->round_gain) > 0 &&
           share_explained(test, whole) * effective_batches(test, whole) >=
               STANDARD_ERRORS * STANDARD_ERRORS;
}

double bregman_batch_p_value(const struct batch_means *test) {
    if (!is_borne_out(test))
        return 1;
    const double n = effective_batches(test, &test->capped), share = n / (n + PRECISION);
    const double explained = share_explained(test, &test->capped);
    return fmin(exp((n * log1p(-explained * share) - log1p(-share)) / 2), 1);
}

static void exchange_sums(struct batch_sums *sums, struct archive *archive) {
    double *numbers[] = {&sums->open, &sums->gain, &sums->squares, &sums->jumps, &sums->last_mean};
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++)
        archive_number(archive, numbers[i]);
}

void bregman_batch_archive(struct batch_means *test, struct archive *archive) {
    double *numbers[] = {&test->round_gain,  &test->cap,     &test->open_rounds,
                         &test->last_rounds, &test->batches, &test->rounds};
    exchange_sums(&test->whole, archive);
    exchange_sums(&test->capped, archive);
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++)
        archive_number(archive, numbers[i]);
    archive->damaged |= !(test->rounds >= 0 && test->open_rounds >= 0 &&
                          test->rounds + test->open_rounds <= 0x1p53);
}
