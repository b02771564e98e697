/* With a constant step η, and y_{t+1} the point that is projected to w_{t+1}, η times the regret
 * against u is at most
 *
 *     active                 D(u, w_1) − D(u, w_{T+1}) + Σ D(w_t, y_{t+1})
 *     lazy, started in K     D(u, w_1) − D(u, y_{T+1}) + Σ D(w_t, y_{t+1})
 *
 * And each built-in step has the closed form of certificate.c. */
#include "core/theorems.h"

#include "base/error.h"
#include "core/certificate.h"

static bool telescopes(const struct descent *descent) {
    const struct geometry *geometry = &descent->geometry;
    const size_t size = geometry->dim * sizeof(double);
    if (descent->method || descent->schedule.growth != LAMBDA_CONSTANT ||
        !(geometry->map || geometry->own->inverse))
        return false;
    if (descent->update != UPDATE_LAZY || memcmp(descent->anchor.w, descent->first.w, size) == 0)
        return true;
    for (size_t i = 0; i < geometry->dim; i++) /* a projection may round a start that is in K */
        if (fabs(descent->anchor.w[i] - descent->first.w[i]) >
            NEGLIGIBLE * fabs(descent->first.w[i]))
            return false;
    return true;
}

bool bregman_needs_gaps(const struct descent *descent) {
    return telescopes(descent) && (descent->update == UPDATE_LAZY || !descent->geometry.euclidean);
}

void bregman_keep_gaps(struct gaps *gaps, const struct descent *descent, struct arena *arena) {
    gaps->played = bregman_new_point(&descent->geometry, arena);
}

/* D(a, y) for ∇R(y) = θ − η (z + offset). NaN if the map has no such y. */
static double distance_to_step(struct descent *descent, const double *a, const double *theta,
                               const double *z, double offset) {
    struct geometry *geometry = &descent->geometry;
    const struct point y = descent->next;
    for (size_t i = 0; i < geometry->dim; i++)
        y.theta[i] = theta[i] - (z[i] + offset) / descent->schedule.unit;
    bregman_to_primal(geometry, y.theta, y.w);
    const bool exists = first_not_finite(geometry->dim, y.w) == BREGMAN_NOWHERE;
    const double distance = exists ? bregman_divergence(geometry, a, y) : NAN;
    return bregman_geometry_check(geometry, NULL) == BREGMAN_OK ? distance : NAN;
}

static double distance_to_lazy_point(struct descent *descent, const double *a) {
    return distance_to_step(descent, a, descent->anchor.theta, descent->sums.gradients,
                            descent->totals.offsets);
}

bregman_status bregman_descend_with_gap(struct descent *descent, struct gaps *gaps, const double *z,
                                        double *decision, bregman_error *error) {
    const struct point played = gaps->played;
    if (!played.w)
        return bregman_descend(descent, 1, z, decision, error);
    bregman_copy_point(&descent->geometry, played, descent->now);
    TRY(bregman_descend(descent, 1, z, decision, error));
    gaps->rounds++;
    if (!isnan(gaps->sum))
        gaps->sum += descent->update == UPDATE_LAZY
                         ? distance_to_lazy_point(descent, played.w)
                         : distance_to_step(descent, played.w, played.theta, z, 0);
    return BREGMAN_OK;
}

/* False if a term is infinite, or has no meaning. */
static bool telescope(struct descent *descent, const struct gaps *gaps,
                      const bregman_guarantee *guarantee, struct theorem *theorem) {
    struct geometry *geometry = &descent->geometry;
    const double *u = guarantee->best_fixed, lambda = descent->schedule.unit;
    const double root = root_of_squares(&descent->totals);
    const bool lazy = descent->update == UPDATE_LAZY, summed = bregman_needs_gaps(descent);
    const bool kept = !summed || gaps->rounds == descent->totals.rounds;
    const double first = lambda * bregman_divergence(geometry, u, descent->first);
    const double last = lambda * (lazy ? distance_to_lazy_point(descent, u)
                                       : bregman_divergence(geometry, u, descent->now));
    const double sum = !summed ? root * (root / lambda) / 2 : kept ? lambda * gaps->sum : NAN;
    const double regret = guarantee->linearized_regret.value, total = first - last + sum;
    const double rounding = 1e-9 * (first + last + sum);
    if (bregman_geometry_check(geometry, NULL) != BREGMAN_OK || !isfinite(first + last) ||
        (kept && !(isfinite(total) && regret <= total + rounding)))
        return false;
    *theorem = (struct theorem){
        lazy ? "Lazy mirror descent" : "Mirror descent",
        lazy ? "D(u,w_1)/η − D(u,y_{T+1})/η + Σ D(w_t,y_{t+1})/η"
             : "D(u,w_1)/η − D(u,w_{T+1})/η + Σ D(w_t,y_{t+1})/η",
        {{"D(u,w_1)/η", first},
         {lazy ? "−D(u,y_{T+1})/η" : "−D(u,w_{T+1})/η", -last},
         {"Σ D(w_t,y_{t+1})/η", sum}},
        {{"η", 1 / lambda}, {"T", (double)descent->totals.rounds}},
        kept ? figure(fmax(total, regret))
             : missing_figure("the sum is kept only if --against is given from the first round")};
    return true;
}

/* Each is written for B = D²/2 and H = 1, and then in general. */
static const struct closed_form {
    const char *name, *formula, *terms[2];
} CONSTANT[] = {{"A constant step", "D²/(2η) + ηG²T/2", {"D²/(2η)", "ηG²T/2"}},
                {"A constant step", "B/η + ηHG²T/2", {"B/η", "ηHG²T/2"}}},
  SHRINKING[] = {{"Steps of c/√t", "D²√T/(2c) + cG²√T", {"D²√T/(2c)", "cG²√T"}},
                 {"Steps of c/√t", "B√T/c + cHG²√T", {"B√T/c", "cHG²√T"}}},
  LIPSCHITZ = {"Steps of D/(G√t)", "(3/2) GD√T", {"GD√T/2", "GD√T"}},
  ADAPTIVE[] = {{"Adaptive steps", "D√(2S)", {"D√(2S)", NULL}},
                {"Adaptive steps", "(B/D + 3D/4) √(2S)", {"(B/D + 3D/4) √(2S)", NULL}},
                {"Adaptive steps", "2√((BH + W²) S)", {"2√((BH + W²) S)", NULL}}};

static const struct closed_form *choose_form(const struct descent *descent) {
    const bool general = !descent->geometry.euclidean || descent->outside > 0;
    switch (descent->schedule.growth) {
    case LAMBDA_CONSTANT:
        return &CONSTANT[general];
    case LAMBDA_BY_ROUNDS:
        return !general && descent->schedule.stated_size > 0 ? &LIPSCHITZ : &SHRINKING[general];
    case LAMBDA_BY_GRADIENTS:
        return &ADAPTIVE[descent->update != UPDATE_PLAIN];
    default:
        return &ADAPTIVE[2];
    }
}

static struct theorem close_form(const struct descent *descent, bregman_figure total) {
    const struct geometry *geometry = &descent->geometry;
    const struct schedule *schedule = &descent->schedule;
    const struct closed_form *form = choose_form(descent);
    const struct pair terms = bregman_closed_form(descent);
    const double root = root_of_squares(&descent->totals);
    const struct term symbols[] = {
        {"B", descent->max_divergence},
        {"H", geometry->inverse_convexity},
        {"D", geometry->diameter},
        {"W", geometry->width},
        {"G", schedule->stated_size > 0 ? schedule->stated_size : descent->totals.largest},
        {"S", root * root},
        {"η", 1 / schedule->unit},
        {"c", 1 / schedule->unit},
        {"T", (double)descent->totals.rounds}};
    struct theorem theorem = {form->name,
                              form->formula,
                              {{form->terms[0], terms.first}, {form->terms[1], terms.second}},
                              .total = total};
    for (size_t i = 0, used = 0; i < sizeof symbols / sizeof *symbols; i++)
        if (strstr(form->formula, symbols[i].formula))
            theorem.symbols[used++] = symbols[i];
    return theorem;
}

size_t bregman_theorems(struct descent *descent, const struct gaps *gaps,
                        const bregman_guarantee *guarantee, struct theorem *theorems) {
    size_t count = 0;
    if (descent->method || !guarantee->best_fixed || descent->geometry.diameter == 0)
        return 0;
    if (telescopes(descent) && telescope(descent, gaps, guarantee, theorems))
        count++;
    if (!guarantee->worst_case_bound.why_missing)
        theorems[count++] = close_form(descent, guarantee->worst_case_bound);
    return count;
}
