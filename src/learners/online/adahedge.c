/* AdaHedge's bounds and its state. adahedge_kernels.c has its round. */
#include "learners/online/adahedge.h"

#include "core/certificate.h"

/* δ ≤ min(g²/(2λ), 2g) + ⟨w, r⟩ gives Δ ≤ √((b + 4) S) + lateness. λ is Δ/b, or more if experts
 * have arrived since it was set, when b was smaller. */
void bregman_hedge_certify(const struct hedge *hedge, double scale, double max_divergence,
                           bregman_guarantee *guarantee) {
    const double penalty = hedge->last_lambda * max_divergence;
    const double most_gaps = sqrt((scale + 4) * hedge->squares) + hedge->lateness;
    const double factor =
        fmax(max_divergence / scale, penalty / hedge->gaps); /* fmax passes over 0/0 */
    guarantee->bound = figure(penalty + hedge->gaps);
    guarantee->worst_case_bound = figure((1 + fmax(factor, 0)) * most_gaps);
}

void bregman_hedge_archive(struct hedge *hedge, struct archive *archive) {
    archive_number(archive, &hedge->lambda);
    archive_number(archive, &hedge->last_lambda);
    archive_number(archive, &hedge->gaps);
    archive_number(archive, &hedge->squares);
    archive_number(archive, &hedge->variance);
    archive_number(archive, &hedge->widest);
    archive_number(archive, &hedge->lateness);
}
