/* What a contest's bets leave out: the rewards that are still to come, and what was clipped.
 *
 * Of an arm's n closed decisions, n′ are older than the longest delay in a class. The others are
 * expected to earn the like, so each late reward r in the class adds a term (r/q)(n/n′ − 1). Each
 * excess over the range adds excess/q. The allowance is the terms' sum and three standard errors.
 * This is an estimate and not a theorem: without such terms it is 0, and the theorem stands. */
#include "models/bandit/contest.h"

static const double STANDARD_ERRORS = 3;
static const double SLOW_DELAY = 0.25; /* of an arm's age */
static const double SLOW_SHARE = 0.02; /* of its rewards */
enum { SHORTEST_CLASS = -10 };         /* delays of up to 2⁻¹⁰ s */

static void add_term(struct signed_sums *sums, double term, double sign) {
    struct term_sum *side = term > 0 ? &sums->gains : &sums->losses;
    side->sum += sign * fabs(term);
    side->squares = fmax(side->squares + sign * term * term, 0);
}

void bregman_note_excess(struct contender *arm, double before, double after) {
    add_term(&arm->excess, before, -1);
    add_term(&arm->excess, after, 1);
}

bool bregman_note_late(bregman_contest *contest, struct contender *arm, double delay, double term) {
    if (!arm->late)
        arm->late = bregman_allocate(&contest->arena, DELAY_CLASSES, sizeof *arm->late);
    if (!arm->late)
        return false;
    const size_t level =
        (size_t)fmin(fmax(ceil(log2(delay)) - SHORTEST_CLASS, 0), DELAY_CLASSES - 1);
    contest->longest[level] = fmax(contest->longest[level], delay);
    add_term(&arm->late[level], term, 1);
    return true;
}

static void add_scaled(struct term_sum *sum, struct term_sum more, double scale) {
    sum->sum += scale * more.sum;
    sum->squares += scale * scale * more.squares;
}

struct outlook bregman_outlook(const bregman_contest *contest, const struct contender *arm) {
    const double age = contest->age - arm->entered, first = (double)arm->first_round;
    struct outlook outlook = {.uncounted = arm->excess, .is_young = age < contest->wait};
    double slow = 0;
    for (size_t level = 0; arm->late && level < DELAY_CLASSES; level++) {
        const struct signed_sums *late = &arm->late[level];
        const double size = late->gains.sum + late->losses.sum, delay = contest->longest[level];
        if (size == 0)
            continue;
        const double old =
            bregman_rounds_by(&contest->epochs, contest->rounds,
                              fmin(contest->latest, contest->age), contest->age - delay);
        const double scale = ((double)contest->rounds - first) / fmax(old - first, 1) - 1;
        add_scaled(&outlook.uncounted.gains, late->gains, scale);
        add_scaled(&outlook.uncounted.losses, late->losses, scale);
        slow += delay > SLOW_DELAY * age ? size : 0;
    }
    outlook.is_slow = slow > SLOW_SHARE * fmax(arm->size, 0);
    return outlook;
}

double bregman_allowance(struct term_sum terms) {
    return terms.sum + STANDARD_ERRORS * sqrt(terms.squares);
}

double bregman_margin(const struct signed_sums *better, const struct signed_sums *worse) {
    const struct term_sum lead = {(worse->gains.sum - worse->losses.sum) -
                                      (better->gains.sum - better->losses.sum),
                                  worse->gains.squares + worse->losses.squares +
                                      better->gains.squares + better->losses.squares};
    return fmax(bregman_allowance(lead), 0);
}
