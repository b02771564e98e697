/* For an arm i and a bet λ = 2⁻¹ … 2⁻²⁰, let c = max(m, 1 − q_i/(2λ)). The factor
 * 1 − λ(r − c)·1[i is drawn]/q_i is at least ½, and by Ville's inequality
 *
 *     Σ r_i ≤ Σ c + (ln(400K) − Σ ln factor)/λ
 *
 * for all K arms and 20 bets at once, on 95% of runs. The centre m is fixed before the draw, so the
 * sums can take rewards in any order. docs/bandit-theory.md has the proof. */
#include "stats/confidence_sequence.h"

#include <math.h>

static const double CONFIDENCE = 0.95;

static bool is_far(double wealth) {
    return (wealth < -0.99) | (wealth > 1e6);
}

/* Multiplying is quicker than adding logarithms, which wait until a product is far from 1. */
void bregman_sequence_outcome(struct confidence_sequence *sequence, double centre, double q,
                              double reward) {
    static const double powers[] = {0x1p0,  0x1p1,  0x1p2,  0x1p3,  0x1p4,  0x1p5,  0x1p6,
                                    0x1p7,  0x1p8,  0x1p9,  0x1p10, 0x1p11, 0x1p12, 0x1p13,
                                    0x1p14, 0x1p15, 0x1p16, 0x1p17, 0x1p18, 0x1p19};
    _Static_assert(sizeof powers == BETS * sizeof *powers, "there is one for each bet");
    const double least_stake = 1 / q / (1 << BETS);
    double *wealth = sequence->wealth, far = 0;
    for (size_t j = 0; j < BETS; j++) { /* without a branch, so that it is vectorised */
        const double raised = 1 - q * powers[j], stake = least_stake * powers[BETS - 1 - j];
        wealth[j] += stake * ((raised > centre ? raised : centre) - reward) * (1 + wealth[j]);
        far += is_far(wealth[j]) ? 1.0 : 0.0;
    }
    for (size_t j = 0; far > 0 && j < BETS; j++)
        if (is_far(wealth[j])) {
            sequence->log_wealth[j] += log1p(wealth[j]);
            wealth[j] = 0;
        }
}

double bregman_sequence_limit(const struct confidence_sequence *sequence, size_t arms) {
    const double price = log((double)arms * BETS / (1 - CONFIDENCE));
    double limit = INFINITY, headroom = 0, chance = 0;
    for (int j = BETS - 1; j >= 0; j--) {
        headroom += sequence->headroom[j];
        chance += sequence->chance[j];
        const double evidence = log1p(sequence->wealth[j]) + sequence->log_wealth[j];
        limit = fmin(limit, headroom - chance * (1 << j) + (price - evidence) * (2 << j));
    }
    return sequence->surplus + limit;
}

void bregman_archive_sequence(struct archive *archive, struct confidence_sequence *sequence) {
    archive_number(archive, &sequence->surplus);
    bregman_archive_numbers(archive, sequence->headroom, BETS);
    bregman_archive_numbers(archive, sequence->chance, BETS);
    bregman_archive_numbers(archive, sequence->wealth, BETS);
    bregman_archive_numbers(archive, sequence->log_wealth, BETS);
}
