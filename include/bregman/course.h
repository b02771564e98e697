/* The course of a run, for charts: a few hundred of its rounds, however long it is. */
#ifndef BREGMAN_COURSE_H
#define BREGMAN_COURSE_H

#include <bregman/bregman.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Call this before the run's first round. It follows the rounds that come as tables, examples or
 * events, and changes no decision, result or saved state. */
BREGMAN_API bregman_status bregman_keep_course(bregman_model *model, bregman_error *error);

/* The course so far, with those of these keys that apply:
 *
 *     figures                lists of equal length: round, the certificate's figures, and the mean
 *                            loss and baselines so far
 *     shares                 names, a list in values for each, and the number of others. It has the
 *                            nine greatest; where one is not among a round's 32, it joins the rest
 *     path                   decisions and unprojected
 *     experts, expert_count  the best, each with name and loss
 *     calibration            ten groups, each with rows, predicted, observed and Wilson's interval
 *     arms, arm_count        the most chosen, each with name, decisions, mean and interval. That
 *                            holds at every round at once; from a log, rows weigh 1/probability
 *     rules                  name, and lists of mean_regret, standard_error, bound and
 *                            worst_case_bound */
BREGMAN_API bregman_status bregman_course(bregman_model *model, const bregman_value **course,
                                          bregman_error *error);

#ifdef __cplusplus
}
#endif

#endif
