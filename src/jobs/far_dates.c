#include "jobs/far_dates.h"

#include "base/error.h"

#include <math.h>

enum { LONG_YEARS = 15, LONG_STEPS = 10 }; /* a leap is longer than both */
enum { DATES_TO_TRUST = 3 };               /* before a leap to judge it, and after to accept it */
static const double YEAR = 365.25 * 86400;

void bregman_watch_date(struct date_watch *watch, double second, size_t index) {
    if (watch->dates > 0 && second <= watch->last)
        return;
    const double step = watch->dates > 0 ? second - watch->last : 0;
    if (watch->beyond > 0) {
        watch->beyond = watch->beyond < DATES_TO_TRUST ? watch->beyond + 1 : 0;
    } else if (watch->dates >= DATES_TO_TRUST && step > LONG_YEARS * YEAR &&
               step > LONG_STEPS * watch->longest) {
        watch->beyond = 1;
        watch->first = index;
    }
    watch->dates++;
    watch->last = second;
    watch->longest = fmax(watch->longest, step);
}

bregman_status bregman_check_far_dates(const struct date_watch *watch, bregman_error *error) {
    if (watch->beyond == 0)
        return BREGMAN_OK;
    return FAIL(error, BREGMAN_BAD_DATA,
                "this date lies more than %d years after those before it: correct its year or, if "
                "the gap is real, send it with at least %d later dates",
                LONG_YEARS, DATES_TO_TRUST);
}
