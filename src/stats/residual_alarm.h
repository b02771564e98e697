/* Two gamblers bet that outcomes in [0, 1] run above, and below, what a model predicts:
 *
 *     W± ← max(W±, 1) · (1 ± (y − s)/2)
 *
 * This is Page's CUSUM on their log-wealths. While the model is right each bet is fair, so a wealth
 * of e¹² takes at least that many outcomes on average (Lorden 1971). */
#ifndef BREGMAN_STATS_RESIDUAL_ALARM_H
#define BREGMAN_STATS_RESIDUAL_ALARM_H

#include <stdbool.h>

/* All zeros has seen nothing. */
struct residual_alarm {
    double above, below;
};

/* Bets on the miss y − s, in place of a `former` one of the same case, which is 0 for a new case.
 */
static inline bool alarm_rings(struct residual_alarm *alarm, double former, double miss) {
    const double enough = 162754.79; /* e¹² */
    alarm->above = (alarm->above > 1 ? alarm->above : 1) * (2 + miss) / (2 + former);
    alarm->below = (alarm->below > 1 ? alarm->below : 1) * (2 - miss) / (2 - former);
    return alarm->above > enough || alarm->below > enough;
}

#endif
