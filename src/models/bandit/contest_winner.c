/* What a contest's bets prove. betting.c has the inequality.
 *
 * For each ordered pair of arms a gambler bets that the first has earned more than the second. One
 * unit of money is shared among all pairs, so the chance that any false claim ever has wealth 1/α
 * is at most α. `evidence` is the logarithm of that wealth. A claim is about the rounds so far, and
 * so stands only while the wealth does. */
#include "models/bandit/contest.h"

#include <string.h>

static const double RISK = 0.05;
static const double NAMING_RISK = 0.01;   /* to name a winner, so that it seldom lapses */
static const double FOUNDERS_SHARE = 0.9; /* of the money; the rest is for arms that come later */
static const double EXPLORATION = 0.2;    /* of the traffic at most, while no arm is beaten */
static const double LEAST_FLOOR = 4.0 / (1U << STAKES); /* lets the smallest stake bet in full */

/* ---- What the bets leave out: the rewards that are still to come, and what was clipped ----
 *
 * Of an arm's n closed decisions, n′ are older than the longest delay in a class. The others are
 * expected to earn the like, so each late reward r in the class adds a term (r/q)(n/n′ − 1). Each
 * excess over the range adds excess/q. The allowance is the terms' sum and three standard errors.
 * This is an estimate and not a theorem: without such terms it is 0, and the theorem stands. */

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

void bregman_note_late(bregman_contest *contest, struct contender *arm, double delay, double term) {
    const size_t level =
        (size_t)fmin(fmax(ceil(log2(delay)) - SHORTEST_CLASS, 0), DELAY_CLASSES - 1);
    contest->longest[level] = fmax(contest->longest[level], delay);
    add_term(&arm->late[level], term, 1);
}

struct outlook {
    struct signed_sums uncounted; /* what the arm has earned, or will, beyond its bets */
    bool is_young, is_slow;       /* either puts off any claim about it */
};

static void add_scaled(struct term_sum *sum, struct term_sum more, double scale) {
    sum->sum += scale * more.sum;
    sum->squares += scale * scale * more.squares;
}

static struct outlook outlook_of(const bregman_contest *contest, const struct contender *arm) {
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

/* The most that such terms are taken to stand for. */
static double allowance_for(struct term_sum terms) {
    return terms.sum + STANDARD_ERRORS * sqrt(terms.squares);
}

/* The total by which the bets must prove the first arm better. */
static double margin_between(const struct signed_sums *better, const struct signed_sums *worse) {
    const struct term_sum lead = {(worse->gains.sum - worse->losses.sum) -
                                      (better->gains.sum - better->losses.sum),
                                  worse->gains.squares + worse->losses.squares +
                                      better->gains.squares + better->losses.squares};
    return fmax(allowance_for(lead), 0);
}

/* ---- The evidence ---- */

/* These add up to at most 1, however many arms come. */
static double share_of(const bregman_contest *contest, size_t arm) {
    if (arm < contest->founders)
        return FOUNDERS_SHARE / (double)contest->founders;
    const double place = (double)(arm - contest->founders + 1);
    return (1 - FOUNDERS_SHARE) / (place * (place + 1));
}

static double width_of(const bregman_contest *contest) {
    return contest->range.high - contest->range.low;
}

/* Each doubling of the range has brought in one more stake. */
static double money_of(const bregman_contest *contest) {
    return STAKES / (double)(STAKES + contest->doublings);
}

/* Here and below, `outlooks` has one for each arm. */
static double evidence(const bregman_contest *contest, const struct outlook *outlooks,
                       size_t better, size_t worse) {
    const struct contender *up = &contest->arms[better], *down = &contest->arms[worse];
    const bool filed = better < contest->paired && worse < contest->paired;
    double log_wealth[STAKES];
    for (size_t j = 0; j < STAKES; j++)
        log_wealth[j] =
            (filed ? contest->pairs[pair_index(better, worse) + j] : 0) +
            (up->on_offer && down->on_offer ? up->recent.up[j] + down->recent.down[j] : 0);
    const double margin = margin_between(&outlooks[better].uncounted, &outlooks[worse].uncounted);
    const double own = share_of(contest, better);
    const double share = money_of(contest) * own * share_of(contest, worse) / (1 - own);
    return fmax(bregman_mixed_wealth(log_wealth, margin / width_of(contest)) + log(share), 0);
}

static double evidence_against_all(const bregman_contest *contest, const struct outlook *outlooks,
                                   size_t arm) {
    double least = INFINITY;
    for (size_t rival = 0; rival < contest->names.count && least > 0; rival++)
        if (rival != arm)
            least = fmin(least, evidence(contest, outlooks, arm, rival));
    return least;
}

static bool is_settled(struct outlook outlook) {
    return !outlook.is_young && !outlook.is_slow;
}

/* Fills in the outlooks. Returns why no arm can win yet, whatever the evidence, or NULL. */
static const char *look_ahead(const bregman_contest *contest, struct outlook *outlooks) {
    bool has_young = false, has_slow = false;
    for (size_t i = 0; i < contest->names.count; i++) {
        outlooks[i] = outlook_of(contest, &contest->arms[i]);
        has_young |= outlooks[i].is_young;
        has_slow |= outlooks[i].is_slow;
    }
    if (has_young)
        return "an arm has been offered for less than wait_seconds, so slow rewards may not have "
               "shown yet";
    return has_slow ? "rewards are coming late, some after more than a quarter of the time for "
                      "which their arm has been offered, so later ones may follow"
                    : NULL;
}

static bool suffices(const bregman_contest *contest, size_t arm, double proof) {
    return proof >= -log(arm == contest->favourite && contest->is_named ? RISK : NAMING_RISK);
}

static void find_beaten(bregman_contest *contest, const struct outlook *outlooks) {
    size_t favourite = BREGMAN_NOWHERE;
    for (size_t i = 0; i < contest->names.count; i++) {
        struct contender *arm = &contest->arms[i];
        double against = 0;
        for (size_t rival = 0; is_settled(outlooks[i]) && rival < contest->names.count; rival++)
            if (rival != i && is_settled(outlooks[rival]))
                against = fmax(against, evidence(contest, outlooks, rival, i));
        if (against == 0)
            arm->beaten_at = 0;
        else if (against >= -log(RISK) && arm->beaten_at == 0)
            arm->beaten_at = arm->offers;
        if (evidence_against_all(contest, outlooks, i) > 0)
            favourite = i;
    }
    contest->is_named &= favourite == contest->favourite;
    contest->favourite = favourite;
}

/* Visiting every pair is dear, so its turn comes seldom enough to cost little. */
void bregman_review_contest(bregman_contest *contest) {
    const size_t count = contest->names.count;
    const bool is_due = (contest->rounds + contest->revisions) % (16 + count * count / 4) == 0;
    if (!compares_pairs(contest) || (!is_due && contest->favourite == BREGMAN_NOWHERE))
        return;
    struct outlook outlooks[BREGMAN_MOST_RIVALS];
    const bool must_wait = look_ahead(contest, outlooks) != NULL;
    if (is_due)
        find_beaten(contest, outlooks);
    const size_t arm = contest->favourite;
    contest->is_named = arm != BREGMAN_NOWHERE && !must_wait &&
                        suffices(contest, arm, evidence_against_all(contest, outlooks, arm));
}

/* A beaten arm keeps its floor for as long again. From then on a floor that falls as 1/t holds the
 * evidence steady, at a price in regret that grows only as ln t. */
double bregman_contest_floor(const struct contender *arm, size_t offered) {
    const double fading = arm->beaten_at ? 2 * (double)arm->beaten_at / (double)arm->offers : 1;
    return fmax(fmin(fading, 1) * EXPLORATION / (double)offered, LEAST_FLOOR);
}

static double estimate_of(const struct contender *arm) {
    return arm->decisions > 0 ? arm->weighted_total / arm->weight : NAN;
}

static bregman_standing standing_of(const bregman_contest *contest, const struct contender *own) {
    const struct signed_sums uncounted = outlook_of(contest, own).uncounted;
    const double offers = fmax((double)own->offers, 1), risk = money_of(contest) * RISK / 2;
    const double least = bregman_least_total(own->lifetime.up, risk) / offers;
    const double most = -bregman_least_total(own->lifetime.down, risk) / offers;
    const struct range range = contest->range;
    const double low = clamped(range, range.low + width_of(contest) * least);
    const double high = clamped(range, range.high - width_of(contest) * (1 - most));
    return (bregman_standing){.offers = own->offers,
                              .decisions = own->decisions,
                              .mean =
                                  own->decisions > 0 ? own->total / (double)own->decisions : NAN,
                              .estimate = estimate_of(own),
                              .low = low - allowance_for(uncounted.losses) / offers,
                              .high = high + allowance_for(uncounted.gains) / offers};
}

bool bregman_contest_standing(const bregman_contest *contest, size_t arm,
                              bregman_standing *standing) {
    if (arm >= contest->names.count)
        return false;
    *standing = standing_of(contest, &contest->arms[arm]);
    standing->name = contest->names.entries[arm].key;
    return true;
}

/* ---- Lift ---- */

/* NULL if no arm has the name. */
static const struct contender *baseline_of(const bregman_contest *contest, const char *control) {
    const size_t arm = control ? bregman_look_up(&contest->names, control, strlen(control)) : 0;
    if (arm == BREGMAN_NOWHERE)
        return NULL;
    const struct contender *books = control ? &contest->arms[arm] : &contest->uniform;
    return books->heir ? books->heir : books;
}

/* What was received is known, but for the rewards that are still to come. So the only bet is the
 * control's own, and any arm can be named after the fact. */
bregman_lift bregman_contest_lift(const bregman_contest *contest, const char *control) {
    const struct contender *books = baseline_of(contest, control);
    if (!books || books->offers == 0)
        return (bregman_lift){.received = NAN,
                              .baseline = NAN,
                              .estimate = NAN,
                              .low = -width_of(contest),
                              .high = width_of(contest),
                              .per_slot = contest->has_slates};
    const bregman_standing own = standing_of(contest, books);
    const struct outlook served = outlook_of(contest, &contest->served);
    const struct signed_sums to_come = served.uncounted;
    const double received = books->received / (double)books->offers;
    const double since = (double)(contest->rounds - books->first_round);
    const double baseline = isnan(own.estimate) ? NAN : fmin(fmax(own.estimate, own.low), own.high);
    return (bregman_lift){.decisions = books->offers,
                          .received = received,
                          .baseline = baseline,
                          .estimate = received - baseline,
                          .low = received - own.high - allowance_for(to_come.losses) / since,
                          .high = received - own.low + allowance_for(to_come.gains) / since,
                          .settled = is_settled(served) && is_settled(outlook_of(contest, books)),
                          .per_slot = contest->has_slates};
}

/* ---- The verdict ---- */

static const char *why_unproved(const bregman_contest *contest, size_t leader) {
    static const struct outlook NOTHING_LEFT_OUT[BREGMAN_MOST_RIVALS];
    return leader != BREGMAN_NOWHERE &&
                   suffices(contest, leader,
                            evidence_against_all(contest, NOTHING_LEFT_OUT, leader))
               ? "the lead is no greater than what late rewards, or rewards beyond the range, "
                 "could change"
               : "no arm is yet ahead of every other by more than chance";
}

/* Without evidence, the leader is the arm with the best estimate. */
bregman_verdict bregman_contest_verdict(const bregman_contest *contest) {
    const bool compares = compares_pairs(contest);
    struct outlook outlooks[BREGMAN_MOST_RIVALS];
    const char *withheld = compares                   ? look_ahead(contest, outlooks)
                           : contest->names.count < 2 ? "fewer than two arms have been offered"
                                                      : "over 128 arms are too many to compare";
    size_t leader = BREGMAN_NOWHERE;
    double most = 0, best_estimate = -INFINITY;
    for (size_t arm = 0; arm < contest->names.count; arm++) {
        const double proof = compares ? evidence_against_all(contest, outlooks, arm) : 0;
        const double estimate = estimate_of(&contest->arms[arm]);
        if (proof > most || (most == 0 && estimate > best_estimate)) {
            leader = arm;
            most = proof;
            best_estimate = estimate;
        }
    }
    if (!withheld && !suffices(contest, leader, most))
        withheld = why_unproved(contest, leader);
    const char *name = leader == BREGMAN_NOWHERE ? NULL : contest->names.entries[leader].key;
    return (bregman_verdict){.leader = name,
                             .confidence = 1 - exp(-most),
                             .winner = withheld ? NULL : name,
                             .withheld = withheld,
                             .ceiling = contest->range.high};
}
