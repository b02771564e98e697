/* Mirror maps that are sums over coordinates, R(w) = Σ r(w_i), each given by one coordinate. */
#ifndef BREGMAN_CORE_MAPS_H
#define BREGMAN_CORE_MAPS_H

struct mirror_map {
    const char *name;
    double (*dual)(double w);       /* θ = r′(w) */
    double (*primal)(double theta); /* its inverse; infinite where no w has that θ */
    /* D(a, b), from θ = r′(b), which is still exact when b has underflowed to 0. */
    double (*divergence)(double a, double theta);
    double (*inverse_convexity)(double w); /* 1/r″(w) */
};

extern const struct mirror_map bregman_euclidean, bregman_entropy, bregman_tsallis,
    bregman_log_barrier;

#endif
