/* Our losses beside those of the experts' median, over all the rows ever learned. */
#ifndef BREGMAN_MODELS_COMBINE_EVIDENCE_H
#define BREGMAN_MODELS_COMBINE_EVIDENCE_H

#include "models/combine/pending_rows.h"
#include "stats/batch_means.h"

struct combiner;

struct duel {
    double rows, loss, median_loss;
};

struct duels {
    struct duel *each;
    size_t room;
};

struct evidence {
    struct duels by_series, by_step;
    struct batch_means test;
    size_t round;   /* the latest that has been learned from */
    size_t overlap; /* the most rounds by which an outcome has been due after its forecast */
};

/* The median of all the row's experts, even the wild, as --rule median has it. */
double bregman_median_of_row(const struct forecast *row);
/* What that lost, if our loss was `ours`. */
double bregman_median_loss(const struct pending_row *pending, double issued, double ours);

/* False if memory has run out. */
bool bregman_make_room_for_evidence(struct combiner *combiner, const struct pending_row *pending);
/* One update. */
void bregman_weigh_evidence(struct combiner *combiner, void *const *rows, size_t count);
void bregman_evidence_archive(struct combiner *combiner, struct archive *archive);

#endif
