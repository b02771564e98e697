#include "models/portfolio/performance.h"

static const double YEAR = 365.25 * 86400; /* seconds */
static const double ROUNDING = 1e-14;      /* returns that differ by less are the same */

void bregman_extend_period(struct period *period, double date, bool was_round) {
    period->dated += was_round && !isnan(date);
    if (was_round && !isnan(date - period->last)) {
        period->steps++;
        period->seconds += date - period->last;
    }
    period->last = date;
}

void bregman_archive_period(struct period *period, struct archive *archive) {
    bregman_archive_count(archive, &period->rounds);
    bregman_archive_count(archive, &period->dated);
    bregman_archive_count(archive, &period->steps);
    archive_number(archive, &period->seconds);
    archive_number(archive, &period->last);
}

void bregman_archive_records(struct track_record *records, size_t count, struct archive *archive) {
    for (struct track_record *record = records; record < records + count; record++) {
        double *const sums[] = {&record->rounds,          &record->mean,
                                &record->squares,         &record->drawdown,
                                &record->traded,          &record->greatest_drawdown,
                                &record->log_wealth_then, &record->trades};
        for (size_t i = 0; i < sizeof sums / sizeof *sums; i++)
            archive_number(archive, sums[i]);
    }
}

static const char *why_not_yearly(const struct period *period) {
    if (period->dated < period->rounds)
        return period->dated == 0 ? "yearly figures need a column of dates"
                                  : "yearly figures need dates, and some rounds had none";
    return period->seconds > 0 ? NULL : "yearly figures need two dates";
}

static double rounds_per_year(const struct period *period) {
    return why_not_yearly(period) ? NAN : (double)period->steps * YEAR / period->seconds;
}

struct branch bregman_add_performance(struct branch *summary, const struct period *period,
                                      size_t investors) {
    struct branch branch =
        bregman_add_branch(summary, "performance", BREGMAN_OBJECT, 4 + investors);
    bregman_add_count(&branch, "rounds", period->rounds);
    bregman_add_number(&branch, "years", (double)period->rounds / rounds_per_year(period));
    bregman_add_number(&branch, "rounds_per_year", rounds_per_year(period));
    bregman_add_text(&branch, "reason", why_not_yearly(period));
    return branch;
}

void bregman_add_track_record(struct branch *performance, const char *key,
                              const struct period *period, const struct track_record *record,
                              double log_wealth) {
    static const struct track_record unknown = {NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN};
    record = record && period->rounds > 0 ? record : &unknown;
    const double per_year = rounds_per_year(period);
    const double log_return = (log_wealth - record->log_wealth_then) / (double)period->rounds;
    const double deviation = sqrt(record->squares / (record->rounds - 1));
    struct branch figures = bregman_add_branch(performance, key, BREGMAN_OBJECT, 5);
    bregman_add_number(&figures, "yearly_return", expm1(log_return * per_year));
    bregman_add_number(&figures, "volatility", deviation * sqrt(per_year));
    bregman_add_number(&figures, "sharpe_ratio",
                       deviation > ROUNDING ? record->mean / deviation * sqrt(per_year) : NAN);
    bregman_add_number(&figures, "max_drawdown", record->greatest_drawdown);
    bregman_add_number(&figures, "turnover", record->traded / record->trades);
}
