/* A mistyped time can put the clock far ahead. Every later row would then join its round, and
 * nothing more would be learned. The time cannot be told from a real gap when it comes, but the
 * next row shows which it was. */
#include "experts/combiner.h"

enum { MOST_STRAY_ROUNDS = 10 };
static const double STRAY_STEPS = 4; /* a row that is nearer than that is merely late */
static const double LEAP_STEPS = 10; /* a gap of fewer usual steps is a holiday */

/* The origins on either side of a row's, among those that the clock has reached. */
struct neighbours {
    double origin, before, after, earliest;
    size_t round_before, earliest_round;
    size_t rounds[MOST_STRAY_ROUNDS + 1], count; /* of those after it */
};

/* False if the ticket shows that the row is merely late. */
static bool note_neighbour(const struct combiner *combiner, const struct ticket *ticket,
                           struct neighbours *found) {
    const double origin = ticket->key.origin[0];
    if (isnan(ticket->published) || origin > combiner->now.second)
        return true;
    if (origin < found->origin) {
        if (origin > found->before) {
            found->before = origin;
            found->round_before = ticket->round;
        }
        if (origin < found->earliest) {
            found->earliest = origin;
            found->earliest_round = ticket->round;
        }
        return true;
    }
    found->after = fmin(found->after, origin);
    size_t place = 0;
    found->rounds[found->count] = ticket->round;
    while (found->rounds[place] != ticket->round)
        place++;
    found->count += place == found->count;
    return origin > found->origin && found->count <= MOST_STRAY_ROUNDS;
}

bool bregman_clock_has_strayed(struct combiner *combiner, const struct moment *origin) {
    const struct tickets *tickets = &combiner->tickets;
    if (origin->second == combiner->late_origin ||
        (combiner->plan.block == 0 && origin->day >= combiner->now.day))
        return false;
    combiner->late_origin = origin->second;
    struct neighbours found = {origin->second, -INFINITY, combiner->now.second, INFINITY,
                               .count = 0};
    for (const struct ticket *ticket = tickets->oldest; ticket; ticket = ticket->next_remembered)
        if (!note_neighbour(combiner, ticket, &found))
            return false;
    for (size_t i = 0; i < tickets->ahead.count; i++)
        if (!note_neighbour(combiner, tickets->ahead.items[i], &found))
            return false;
    const double step =
        found.round_before > found.earliest_round
            ? (found.before - found.earliest) / (double)(found.round_before - found.earliest_round)
            : found.origin - found.before;
    return found.after - found.before > LEAP_STEPS * step &&
           found.after - found.origin > STRAY_STEPS * (found.origin - found.before);
}
