/* The textbook rules: the engine on the simplex, fed the estimate z = (1 − r)/q_a at the drawn arm
 * and 0 at the others. Its mean over the draw is the true vector of losses.
 *
 *     ogd       Euclidean, η = D/√(2S), and ε = min(1, K²/t)^⅓/2 spread evenly, as weights reach 0
 *     exp3      entropy, η = √(ln K/(Kt))                      Auer et al. 2002
 *     tsallis   Tsallis entropy, η = 1/√t                      Zimmert and Seldin 2021
 *
 * An arm that was not offered is charged the loss that was suffered, so it neither gains nor loses
 * by its absence. The engine's certificate speaks of the estimates; on average over the draws it
 * bounds the true regret. */
#include "base/error.h"
#include "core/certificate.h"
#include "learners/bandit/rule.h"

struct reduction {
    struct arena arena; /* holds the engine, which is built anew when arms are added */
    struct descent descent;
    double mixing_cost; /* Σ ⟨z, q − w⟩ */
    /* At least the means over the draws of Σ δ_t, of S = Σ ‖z_t‖² and of `mixing_cost`. */
    double mean_stability, mean_squares, mean_mixing_cost;
};

static bool is_ogd(const struct policy *policy) {
    return policy->rule == &bregman_ogd_rule;
}

static bregman_status admit(struct policy *policy, size_t count, bregman_error *error) {
    struct reduction *reduction = policy->state;
    struct descent_plan plan = {euclidean_simplex(count, policy->kernels), .step = policy->step};
    if (!is_ogd(policy)) {
        const bool exp3 = policy->rule == &bregman_exp3_rule;
        const double arms = fmax((double)count, 2);
        plan.geometry.map = exp3 ? &bregman_entropy : &bregman_tsallis;
        plan.update = UPDATE_LAZY;
        if (plan.step.rule == STEP_UNSTATED)
            plan.step = (struct step){STEP_SQRT, exp3 ? sqrt(log(arms) / arms) : 1};
    }
    return bregman_descent_grow(&reduction->descent, &plan, NEWCOMERS_AT_EVEN_SHARE,
                                &reduction->arena, error);
}

static double weigh(struct policy *policy, struct offer offer, double *q) {
    struct reduction *reduction = policy->state;
    const double count = (double)offer.count, round = (double)policy->decisions + 1;
    const double mixing = is_ogd(policy) ? cbrt(fmin(1, count * count / round)) / 2 : 0;
    bregman_decide_on_face(&reduction->descent, offer.arms, offer.count, q);
    mix_evenly(offer.count, 1, q, mixing);
    return mixing;
}

/* At least the mean of Σ_i z_i²/R″(w_i), which is at least 2δ/η. */
static double mean_curvature(const struct policy *policy, const struct draw *draw) {
    const double arms = (double)draw->offer.count;
    if (is_ogd(policy))
        return arms * arms / draw->mixing;
    return policy->rule == &bregman_exp3_rule ? arms : 2 * sqrt(arms);
}

static bregman_status charge(struct policy *policy, const struct draw *draw, double loss,
                             bregman_error *error) {
    struct reduction *reduction = policy->state;
    double *estimate = policy->scratch[0];
    for (size_t i = 0; i < policy->arm_count; i++)
        estimate[i] = loss;
    for (size_t i = 0; i < draw->offer.count; i++)
        estimate[draw->offer.arms[i]] = 0;
    estimate[draw->arm] = loss / draw->probability;
    return bregman_descend(&reduction->descent, 1, estimate, NULL, error);
}

static bregman_status revise(struct policy *policy, const struct draw *draw, double before,
                             double after, bregman_error *error) {
    return charge(policy, draw, before - after, error);
}

static bregman_status learn(struct policy *policy, const struct draw *draw, double reward,
                            bregman_error *error) {
    struct reduction *reduction = policy->state;
    const double loss = 1 - reward;
    TRY(charge(policy, draw, loss, error));

    const double curvature = mean_curvature(policy, draw);
    reduction->mixing_cost += loss - loss / draw->probability * unmixed_weight(draw);
    reduction->mean_stability += curvature / (2 * reduction->descent.totals.inverse_step);
    reduction->mean_squares += curvature;
    reduction->mean_mixing_cost += draw->mixing;
    return BREGMAN_OK;
}

static bregman_figure mean_bound(const struct reduction *reduction) {
    const struct descent *descent = &reduction->descent;
    if (descent->geometry.dim == 1)
        return figure(0);
    if (descent->schedule.growth == LAMBDA_BY_STABILITY)
        return missing_figure("this rule has no closed form under an adaptive step");
    const double engine =
        descent->schedule.growth == LAMBDA_BY_GRADIENTS
            ? descent->geometry.diameter * sqrt(2 * reduction->mean_squares)
            : descent->max_divergence * descent->totals.inverse_step + reduction->mean_stability;
    return figure(engine + reduction->mean_mixing_cost);
}

static bregman_status certify(struct policy *policy, bregman_guarantee *guarantee,
                              bregman_error *error) {
    struct reduction *reduction = policy->state;
    bregman_guarantee engine = {0};
    TRY(bregman_certify(&reduction->descent, policy->scratch[0], &engine, error));
    guarantee->linearized_regret = figure(engine.linearized_regret.value + reduction->mixing_cost);
    guarantee->bound = figure(engine.bound.value + reduction->mixing_cost);
    guarantee->worst_case_bound = mean_bound(reduction);
    return BREGMAN_OK;
}

static void archive_reduction(struct policy *policy, struct archive *archive) {
    struct reduction *reduction = policy->state;
    if (policy->arm_count > 0)
        bregman_descent_archive(&reduction->descent, archive);
    archive_number(archive, &reduction->mixing_cost);
    archive_number(archive, &reduction->mean_stability);
    archive_number(archive, &reduction->mean_squares);
    archive_number(archive, &reduction->mean_mixing_cost);
}

static void close_reduction(struct policy *policy) {
    bregman_arena_clear(&((struct reduction *)policy->state)->arena);
}

#define DESCENT_RULE                                                                               \
    {                                                                                              \
        .state_size = sizeof(struct reduction), .takes_step = true, .admit = admit,                \
        .weigh = weigh, .learn = learn, .revise = revise, .certify = certify,                      \
        .archive = archive_reduction, .close = close_reduction                                     \
    }

const struct bandit_rule bregman_ogd_rule = DESCENT_RULE;
const struct bandit_rule bregman_exp3_rule = DESCENT_RULE;
const struct bandit_rule bregman_tsallis_rule = DESCENT_RULE;
