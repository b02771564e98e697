/* What is asked of the outcomes before any is played: that they meet forecasts, and are not absurd.
 */
#ifndef BREGMAN_MODELS_COMBINE_OUTCOME_CHECKS_H
#define BREGMAN_MODELS_COMBINE_OUTCOME_CHECKS_H

#include "models/combine/combine.h"

/* Notes the outcomes that are odd in their own series, for a warning. */
bregman_status bregman_watch_outcomes(bregman_model *model, const struct columns *columns,
                                      const struct entries *entries, bregman_error *error);

/* Refuses a table of outcomes whose keys miss the forecasts that wait, be they of this call or of
 * an earlier one. `outcomes` lists its rows that have one, which the combiner must know already. */
bregman_status bregman_check_join(bregman_model *model, const struct columns *columns,
                                  const struct entries *forecasts, const struct entries *outcomes,
                                  bregman_error *error);

#endif
