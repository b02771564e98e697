/* What it means when a decision hears nothing, judged by what the caller has reported of others. */
#ifndef BREGMAN_LEARNERS_BANDIT_SILENCE_H
#define BREGMAN_LEARNERS_BANDIT_SILENCE_H

#include "base/archive.h"
#include "stats/range.h"

/* All zeros has heard nothing. */
struct habits {
    size_t reports, expiries;
    size_t failures;       /* reports of just what silence would mean */
    double first, success; /* the first report, and the latest that was no failure */
    bool varied;           /* whether the successes differ */
    double squared_delays; /* their sum over reports and expiries, in decisions */
};

/* What a decision that is never heard of has earned. `default_reward` may be NaN. */
double bregman_silent_value(const struct habits *habits, struct range range, double default_reward);

void bregman_note_report(struct habits *habits, double value, size_t delay, struct range range,
                         double default_reward);

void bregman_note_expiry(struct habits *habits, size_t delay);

/* How many decisions may follow one before word of it is overdue. */
double bregman_usual_wait(const struct habits *habits);

/* Whether it reports only clicks, all alike, so that only silence can tell the arms apart. */
bool bregman_reports_only_clicks(const struct habits *habits);

/* Whether an overdue decision, of so many that are `open`, counts as silent. Not for a caller who
 * reports failures too. If amounts vary, a fifth of the decisions must be open or,
 * to be `wary`, two thirds. */
bool bregman_keeps_quiet(const struct habits *habits, size_t open, bool wary);

void bregman_archive_habits(struct archive *archive, struct habits *habits);

#endif
