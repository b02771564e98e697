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

/* Each costs O(count). */
struct hedge_kernels {
    /* `weights` is padded; the absent get 0. */
    void (*weigh)(const struct hedge *, const struct hedge_inputs *, double *weights);
    /* Counts an update with the gains r, before the caller adds them to R. `scale` is b: λ = Δ/b.
     */
    void (*learn)(struct hedge *, const struct hedge_inputs *, const double *gains, double scale);
    /* The same for any weights, given as θ = ln w too, which it spoils. w becomes the trial point,
     * in proportion to w · exp(r/λ). */
    void (*tilt)(struct hedge *, const struct kernels *, size_t count, double *theta, double *w,
                 const double *gains, double scale);
};

DECLARE_VARIANTS(const struct hedge_kernels, bregman_hedge_kernels);
#define ADAHEDGE(kernels) CHOOSE_VARIANT(kernels, bregman_hedge_kernels)

/* The bounds against a comparator whose ψ is at most `max_divergence`. */
void bregman_hedge_certify(const struct hedge *hedge, double scale, double max_divergence,
                           bregman_guarantee *guarantee);
void bregman_hedge_archive(struct hedge *hedge, struct archive *archive);

#endif
