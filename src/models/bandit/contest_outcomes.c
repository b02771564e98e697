/* A decision's outcome, as bets: one on each arm, and one on even chances. A plain decision is a
 * slate of one slot. */
#include "models/bandit/contest.h"

static const double MOST_OVERFLOW = 0.1; /* of an arm's rewards, before the range grows */

static bregman_status check_reward(double reward, bregman_error *error) {
    return fabs(reward) <= LARGEST_REWARD
               ? BREGMAN_OK
               : FAIL(error, BREGMAN_BAD_DATA, "a reward must be a number of at most %g in size",
                      LARGEST_REWARD);
}

static bregman_status check_outcome(const bregman_outcome *outcome, size_t count,
                                    bregman_error *error) {
    TRY(check_reward(outcome->reward, error));
    const double *q = outcome->probabilities;
    bool sound = outcome->chosen < count && q[outcome->chosen] >= 1 / LARGEST_REWARD;
    double sum = 0;
    for (size_t i = 0; i < count; i++) {
        sound = sound && q[i] >= 0;
        sum += q[i];
    }
    return sound && fabs(sum - 1) <= 1e-6
               ? BREGMAN_OK
               : FAIL(error, BREGMAN_BAD_DATA,
                      "the probabilities must add up to 1, and the chosen arm's must be above 0");
}

static bregman_status check_slate(const bregman_outcome *slate, size_t slots,
                                  bregman_error *error) {
    if (slots == 0 || slots > BREGMAN_MOST_SLOTS)
        return FAIL(error, BREGMAN_BAD_DATA, "a slate has 1 to %d slots", BREGMAN_MOST_SLOTS);
    for (size_t slot = 0; slot < slots; slot++) {
        TRY(check_outcome(&slate[slot], slate->request->arm_count, error));
        for (size_t earlier = 0; earlier < slot; earlier++)
            if (slate[earlier].chosen == slate[slot].chosen)
                return FAIL(error, BREGMAN_BAD_DATA, "an arm can fill only one slot of a slate");
    }
    return slate->time >= 0 && isfinite(slate->time)
               ? BREGMAN_OK
               : FAIL(error, BREGMAN_BAD_DATA, "a decision's time must be an age, from 0 up");
}

/* ---- The bets ---- */

/* A decision's outcomes, by slot, and the terms on which they are bet. */
struct deal {
    const bregman_outcome *slate;
    size_t slots;
    const struct epoch *epoch;
};

static struct wager wager_on_arm(struct deal deal) {
    return (struct wager){.centre = unit_reward(deal.epoch->range, deal.epoch->centre),
                          .cells = (double)deal.slots,
                          .at_once = 1,
                          .gamblers = deal.slots > 1 ? 2 : 1};
}

static struct wager wager_on_uniform(struct deal deal) {
    return (struct wager){.centre = unit_reward(deal.epoch->range, deal.epoch->centre),
                          .cells = (double)(deal.slots * deal.slate->request->arm_count),
                          .at_once = (double)deal.slots,
                          .gamblers = 1};
}

/* On the arm at that place in the request. `reward` is the slot's, whichever arm earned it. */
static void bet_on_cell(struct wager *wager, struct deal deal, size_t slot, size_t place,
                        double reward) {
    const bregman_outcome *outcome = &deal.slate[slot];
    const struct range range = deal.epoch->range;
    const double q = outcome->probabilities[place];
    bregman_bet(wager, q, q,
                place == outcome->chosen ? unit_reward(range, clamped(range, reward)) : NAN);
}

/* ---- The books ---- */

static struct contender *contender_at(const bregman_contest *contest, size_t place) {
    return &contest->arms[contest->arm_index.numbers[place]];
}

/* The next books after these in which a decision of that epoch belongs, or NULL. */
static struct contender *next_books(const struct contender *books, const struct epoch *epoch) {
    return epoch->round > 0 ? books->heir : NULL;
}

static void enter_offer(const bregman_contest *contest, struct contender *books,
                        const struct wager *wager) {
    const struct bets winnings = bregman_winnings(wager);
    add_bets(&books->recent, &winnings, 1);
    for (; books; books = books->heir) {
        add_bets(&books->lifetime, &winnings, 1);
        if (books->offers++ == 0)
            books->first_round = contest->rounds;
    }
}

/* A draw enters as having earned nothing, and then that changes. */
static void enter_draw(struct contender *books, double q, double zero) {
    for (; books; books = books->heir) {
        books->decisions++;
        books->weight += 1 / q;
        books->total += zero;
        books->weighted_total += zero / q;
    }
}

static double excess(struct range range, double reward) {
    return reward - clamped(range, reward);
}

static void enter_change(struct contender *books, const struct epoch *epoch, double q,
                         double before, double after) {
    for (; books; books = next_books(books, epoch)) {
        books->total += after - before;
        books->weighted_total += (after - before) / q;
        bregman_note_excess(books, excess(epoch->range, before) / q,
                            excess(epoch->range, after) / q);
    }
}

static void receive(bregman_contest *contest, struct deal deal, double amount) {
    const size_t count = deal.slate->request->arm_count;
    for (size_t i = 0; i <= count; i++)
        for (struct contender *books = i < count ? contender_at(contest, i) : &contest->uniform;
             books; books = next_books(books, deal.epoch))
            books->received += amount;
}

/* The q of the arm in that slot. That of even chances is as many times greater as there are arms.
 */
static double chance_in(struct deal deal, size_t slot) {
    const bregman_outcome *outcome = &deal.slate[slot];
    return (double)deal.slots * outcome->probabilities[outcome->chosen];
}

/* A wider range weakens every later bet, so a rare excess is left to the margin. */
static void change_reward(bregman_contest *contest, struct deal deal, size_t slot, double before) {
    const bregman_outcome *slate = deal.slate;
    struct contender *arm = contender_at(contest, slate[slot].chosen);
    const double zero = zero_of(contest), q = chance_in(deal, slot), after = slate[slot].reward;
    const double change = (after - before) / (double)deal.slots;
    if (after == before)
        return;
    enter_change(arm, deal.epoch, q, before, after);
    enter_change(&contest->uniform, deal.epoch, q * (double)slate->request->arm_count, before,
                 after);
    receive(contest, deal, change);
    contest->total += change / (contest->declared.high - contest->declared.low);
    const double growth = fabs(after - zero) - fabs(before - zero);
    contest->served.size += growth / (double)deal.slots;
    arm->size += growth / q;
    arm->overflow +=
        (fabs(excess(contest->range, after)) - fabs(excess(contest->range, before))) / q;
    if (arm->overflow > MOST_OVERFLOW * arm->size)
        while (excess(contest->range, after) != 0)
            bregman_double_range(contest, after);
}

/* ---- Closing ---- */

static void place_bets(bregman_contest *contest, struct deal deal) {
    const bregman_outcome *slate = deal.slate;
    struct wager on_uniform = wager_on_uniform(deal);
    for (size_t i = 0; i < slate->request->arm_count; i++) {
        struct wager on_arm = wager_on_arm(deal);
        for (size_t slot = 0; slot < deal.slots; slot++) {
            bet_on_cell(&on_arm, deal, slot, i, slate[slot].reward);
            bet_on_cell(&on_uniform, deal, slot, i, slate[slot].reward);
        }
        enter_offer(contest, contender_at(contest, i), &on_arm);
    }
    enter_offer(contest, &contest->uniform, &on_uniform);
}

bregman_status bregman_contest_close_slate(bregman_contest *contest, const bregman_outcome *slate,
                                           size_t slots, bregman_error *error) {
    TRY(check_slate(slate, slots, error));
    TRY(bregman_call_contenders(contest, slate->request, BREGMAN_NOWHERE, error));
    /* The terms of the bet rest on earlier decisions alone, as the theorem needs. */
    const struct epoch next = {.number = slate->number,
                               .time = slate->time,
                               .round = contest->rounds,
                               .centre = centre_of(contest),
                               .range = contest->range,
                               .doublings = contest->doublings};
    struct epochs *epochs = &contest->epochs;
    if ((contest->names.count <= BREGMAN_MOST_RIVALS && !bregman_follow_offer(contest)) ||
        !bregman_renew_epoch(epochs, next, &contest->arena))
        return OUT_OF_MEMORY(error);

    const struct deal deal = {slate, slots, &epochs->items[epochs->count - 1]};
    const double zero = zero_of(contest);
    place_bets(contest, deal);
    receive(contest, deal, zero);
    contest->total += unit_reward(contest->declared, zero);
    for (size_t slot = 0; slot < slots; slot++) {
        const double q = chance_in(deal, slot);
        enter_draw(contender_at(contest, slate[slot].chosen), q, zero);
        enter_draw(&contest->uniform, q * (double)slate->request->arm_count, zero);
        change_reward(contest, deal, slot, zero);
    }
    contest->has_slates |= slots > 1;
    contest->rounds++;
    contest->latest = slate->time;
    bregman_review_contest(contest);
    return BREGMAN_OK;
}

bregman_status bregman_contest_close(bregman_contest *contest, const bregman_outcome *outcome,
                                     bregman_error *error) {
    return bregman_contest_close_slate(contest, outcome, 1, error);
}

bregman_status bregman_contest_record(bregman_contest *contest, const bregman_request *request,
                                      const double *probabilities, size_t chosen, double reward,
                                      bregman_error *error) {
    const bregman_outcome outcome = {request, probabilities,   chosen,
                                     reward,  contest->rounds, contest->age};
    return bregman_contest_close(contest, &outcome, error);
}

/* ---- Late rewards ---- */

/* Replaces that slot's reward in a wager that lacks only its cell, and returns the change. Cells
 * that were not drawn add the same to both sides, and may be left out. */
static struct bets replace_bet(const bregman_contest *contest, struct contender *books,
                               struct wager old, struct deal deal, size_t slot, double before) {
    const bregman_outcome *outcome = &deal.slate[slot];
    struct wager revised = old;
    bet_on_cell(&old, deal, slot, outcome->chosen, before);
    bet_on_cell(&revised, deal, slot, outcome->chosen, outcome->reward);
    const struct bets taken_back = bregman_winnings(&old);
    struct bets change = bregman_winnings(&revised);
    add_bets(&change, &taken_back, -1);
    for (size_t doubling = deal.epoch->doublings; doubling < contest->doublings; doubling++)
        halve_bets(&change);
    for (; books; books = next_books(books, deal.epoch))
        add_bets(&books->lifetime, &change, 1);
    return change;
}

static void replace_bets(bregman_contest *contest, struct deal deal, size_t slot, double before,
                         bool by_pair) {
    const bregman_outcome *slate = deal.slate;
    struct wager on_uniform = wager_on_uniform(deal);
    for (size_t other = 0; other < deal.slots; other++)
        if (other != slot)
            bet_on_cell(&on_uniform, deal, other, slate[other].chosen, slate[other].reward);
    replace_bet(contest, &contest->uniform, on_uniform, deal, slot, before);

    const size_t *numbers = contest->arm_index.numbers, drawn = numbers[slate[slot].chosen];
    const struct bets change =
        replace_bet(contest, &contest->arms[drawn], wager_on_arm(deal), deal, slot, before);
    if (!by_pair)
        add_bets(&contest->arms[drawn].recent, &change, 1);
    for (size_t i = 0; by_pair && i < slate->request->arm_count; i++)
        for (size_t j = 0; numbers[i] != drawn && j < STAKES; j++) {
            contest->pairs[pair_index(drawn, numbers[i]) + j] += change.up[j];
            contest->pairs[pair_index(numbers[i], drawn) + j] += change.down[j];
        }
}

/* False if memory has run out. */
static bool make_room_for_late(bregman_contest *contest, struct contender *books) {
    for (; books; books = books->heir)
        if (!books->late &&
            !(books->late = bregman_allocate(&contest->arena, DELAY_CLASSES, sizeof *books->late)))
            return false;
    return true;
}

static void enter_late(bregman_contest *contest, struct contender *books, struct deal deal,
                       double term) {
    for (; books; books = next_books(books, deal.epoch))
        bregman_note_late(contest, books, contest->age - deal.slate->time, term);
}

bregman_status bregman_contest_revise_slate(bregman_contest *contest, const bregman_outcome *slate,
                                            size_t slots, size_t slot, double before,
                                            bregman_error *error) {
    TRY(check_slate(slate, slots, error));
    TRY(check_reward(before, error));
    const struct deal deal = {slate, slots, bregman_epoch_of(&contest->epochs, slate->number)};
    if (!deal.epoch || slot >= slots)
        return FAIL(error, BREGMAN_BAD_DATA,
                    "only a decision that has been closed can be revised, in a slot that it has");
    TRY(bregman_call_contenders(contest, slate->request, contest->names.count, error));
    struct contender *drawn = contender_at(contest, slate[slot].chosen);
    const bool by_pair = compares_pairs(contest) && !bregman_repeats_offer(contest);
    if ((by_pair && !bregman_widen_pairs(contest, contest->names.count)) ||
        !make_room_for_late(contest, drawn) || !make_room_for_late(contest, &contest->uniform) ||
        !make_room_for_late(contest, &contest->served))
        return OUT_OF_MEMORY(error);
    const double change = slate[slot].reward - before, term = change / chance_in(deal, slot);
    enter_late(contest, drawn, deal, term);
    enter_late(contest, &contest->uniform, deal, term / (double)slate->request->arm_count);
    enter_late(contest, &contest->served, deal, change / (double)slots);
    replace_bets(contest, deal, slot, before, by_pair);
    change_reward(contest, deal, slot, before);
    contest->revisions++;
    bregman_review_contest(contest);
    return BREGMAN_OK;
}

bregman_status bregman_contest_revise(bregman_contest *contest, const bregman_outcome *outcome,
                                      double before, bregman_error *error) {
    return bregman_contest_revise_slate(contest, outcome, 1, 0, before, error);
}
