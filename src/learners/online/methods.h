/* The online learners. Each is a file in this folder and a row of the table below, from which
 * come the option --rule, its help, and the rules of the simulator. */
#ifndef BREGMAN_LEARNERS_ONLINE_METHODS_H
#define BREGMAN_LEARNERS_ONLINE_METHODS_H

#include "base/error.h"
#include "core/certificate.h"
#include "core/method.h"

/* Each row: the method, and the ways to write it. The simulator fills in T, G, C, MU, ALPHA, K and
 * L.
 */
#define EACH_METHOD(ROW)                                                                           \
    ROW(bregman_strongly_convex_method, "strongly-convex:MU")                                      \
    ROW(bregman_newton_method, "newton:ALPHA,G")                                                   \
    ROW(bregman_adagrad_method, "adagrad | adagrad:STEP")                                          \
    ROW(bregman_optimistic_method, "optimistic")                                                   \
    ROW(bregman_fixed_share_method, "fixed-share | fixed-share:K")                                 \
    ROW(bregman_drift_method, "drift | drift:L")                                                   \
    ROW(bregman_coin_method, "coin")                                                               \
    ROW(bregman_one_point_method, "one-point:T | one-point:T,G,C")                                 \
    ROW(bregman_two_point_method, "two-point:T | two-point:T,G")                                   \
    ROW(bregman_frank_wolfe_method, "frank-wolfe")                                                 \
    ROW(bregman_leader_method, "leader")

#define DECLARE_METHOD(name, forms) extern const struct method name;
EACH_METHOD(DECLARE_METHOD)

/* The plan must have the method's map, and only what the method `takes`. */
bregman_status bregman_method_init(struct descent *descent, const struct method_plan *plan,
                                   struct arena *arena, bregman_error *error);

/* Against every sequence in the set whose path is L long, regret ≤ base + per_length · L. */
struct path_bound {
    double base, per_length;
};

/* `drift` has one for each of its copies. False past the last, and for any other learner. */
bool bregman_path_bound(const struct descent *descent, size_t copy, struct path_bound *bound);

static inline bool set_is(const struct descent *descent, const struct set_kind *set) {
    return descent->geometry.set == set;
}

#endif
