/* The summary's `evidence` and `intervals`. Like the certificate, they cover earlier runs too, and
 * are read from combine->ahead, which must be up to date. */
#ifndef BREGMAN_MODELS_COMBINE_EVIDENCE_SUMMARY_H
#define BREGMAN_MODELS_COMBINE_EVIDENCE_SUMMARY_H

#include "models/combine/combine.h"

/* Its labels, with commas between. NULL if memory has run out. */
const char *bregman_series_name(const struct combiner *combiner, size_t series,
                                struct arena *arena);
void bregman_add_evidence(const struct combine *combine, struct branch *summary);
void bregman_add_intervals(const struct combine *combine, struct branch *summary,
                           struct branch *warnings);
/* For a chart: the series that did best and worst against the median. */
void bregman_add_extreme_series(const struct combine *combine, struct branch *root);

#endif
