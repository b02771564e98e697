#include "learners/bandit/silence.h"

#include "base/kernels.h"

enum { FEWEST_REPORTS = 5, GRACE = 50, MANY = 1000 };

/* No click earns nothing. But where a click is reported as a loss of 0, silence is the worst. */
double bregman_silent_value(const struct habits *habits, struct range range,
                            double default_reward) {
    const double nothing = clamped(range, 0);
    if (!isnan(default_reward))
        return default_reward;
    return range.losses && habits->first == nothing ? range.high : nothing;
}

void bregman_note_report(struct habits *habits, double value, size_t delay, struct range range,
                         double default_reward) {
    if (habits->reports == 0)
        habits->first = value;
    if (value == bregman_silent_value(habits, range, default_reward)) {
        habits->failures++;
    } else {
        habits->varied |= habits->reports > habits->failures && value != habits->success;
        habits->success = value;
    }
    habits->reports++;
    habits->squared_delays += (double)delay * (double)delay;
}

void bregman_note_expiry(struct habits *habits, size_t delay) {
    habits->expiries++;
    habits->squared_delays += (double)delay * (double)delay;
}

double bregman_usual_wait(const struct habits *habits) {
    const double ended = (double)(habits->reports + habits->expiries);
    return GRACE + 3 * sqrt(habits->squared_delays / larger(ended, 1));
}

static bool omits_failures(const struct habits *habits) {
    return habits->reports >= FEWEST_REPORTS && habits->failures <= habits->reports / 20;
}

bool bregman_reports_only_clicks(const struct habits *habits) {
    return omits_failures(habits) && !habits->varied;
}

/* Amounts that vary teach something as they are, and the rest may only be slow. They are taken for
 * purchases when many decisions have none: the smaller their share, the more. */
static bool are_many(double open, double reports, bool wary) {
    return open > MANY && open * open > 2 * MANY * reports && open > (wary ? 2 : 0.25) * reports;
}

bool bregman_keeps_quiet(const struct habits *habits, size_t open, bool wary) {
    return omits_failures(habits) && open / 3 > habits->failures + habits->expiries &&
           (!habits->varied || are_many((double)open, (double)habits->reports, wary));
}

void bregman_archive_habits(struct archive *archive, struct habits *habits) {
    bregman_archive_count(archive, &habits->reports);
    bregman_archive_count(archive, &habits->failures);
    bregman_archive_count(archive, &habits->expiries);
    archive_number(archive, &habits->first);
    archive_number(archive, &habits->success);
    bregman_archive_flag(archive, &habits->varied);
    archive_number(archive, &habits->squared_delays);
}
