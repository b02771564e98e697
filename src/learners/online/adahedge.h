/* AdaHedge (de Rooij, van Erven, Grünwald and Koolen 2014) for inputs that come and go.
 *
 * It is the engine's lazy update with entropy and adaptive steps, w ∝ prior · exp(R/λ), played each
 * time on the face of the simplex that the inputs present span. With priors that sum to 1, the
 * potential λ ln Σ prior · exp(R/λ) rises by at most δ = λ ln Σ w exp(r/λ) in an update, and falls
 * as λ grows. So R_k ≤ λ ln(1/prior_k) + Σ δ, whatever the absences and delays. */
#ifndef BREGMAN_LEARNERS_ONLINE_ADAHEDGE_H
#define BREGMAN_LEARNERS_ONLINE_ADAHEDGE_H

#include "base/archive.h"
#include "base/kernels.h"

struct hedge {
    double lambda, last_lambda; /* for the next update, and of the last */
    double gaps;                /* Δ = Σ δ */
    double squares;             /* S = Σ (max r − min r)²/4 */
    double variance, widest;    /* Σ ⟨w, r²⟩, and the greatest max r − min r */
    double lateness;            /* Σ max(⟨w, r⟩, 0): only late outcomes make it more than 0 */
};

struct hedge_inputs {
    size_t count;
    const double *regrets;
    const double *present; /* NaN for the absent */
    double favour;         /* ln of how many times greater the first prior is than each other */
    double *const *spare;  /* two padded vectors */
    const struct kernels *kernels;
};

/* `weights` is padded; the absent get 0. */
void bregman_hedge_weigh(const struct hedge *hedge, const struct hedge_inputs *inputs,
                         double *weights);
/* Counts an update with the gains r, before the caller adds them to R. `scale` is b: λ = Δ/b. */
void bregman_hedge_learn(struct hedge *hedge, const struct hedge_inputs *inputs,
                         const double *gains, double scale);

/* The same for any weights, given as θ = ln w too, which it spoils. w becomes the trial point, in
 * proportion to w · exp(r/λ). */
void bregman_hedge_tilt(struct hedge *hedge, const struct kernels *kernels, size_t count,
                        double *theta, double *w, const double *gains, double scale);
/* The bounds against a comparator whose ψ is at most `max_divergence`. */
void bregman_hedge_certify(const struct hedge *hedge, double scale, double max_divergence,
                           bregman_guarantee *guarantee);
void bregman_hedge_archive(struct hedge *hedge, struct archive *archive);

/* ---- Its loops ---- */

struct gain_moments {
    double least, most, mean, square; /* of r; then ⟨w, r⟩ and ⟨w, r²⟩ */
};

struct hedge_kernels {
    /* θ = step · (R − the greatest R) where present, else −∞. The first gets `favour` on top. */
    void (*temper)(size_t dim, const double *regrets, const double *present, double step,
                   double favour, double *theta);
    /* What the gains r come to under the weights w, over the inputs whose θ is not −∞. */
    struct gain_moments (*moments)(size_t dim, const double *theta, const double *w,
                                   const double *r);
    /* θ += step · min(r − most, 0). Returns the greatest θ. */
    double (*reward)(size_t dim, const double *r, double most, double step, double *theta);
};

DECLARE_VARIANTS(const struct hedge_kernels, bregman_hedge_kernels);

#endif
