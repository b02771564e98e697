#include "table/clock.h"

#include "base/error.h"

#include <math.h>
#include <string.h>

static const double LEAP_STEPS = 10;   /* a gap of fewer usual steps is a holiday */
static const double OUTLIER_STEPS = 4; /* a row that is nearer than that is merely late */
enum { FAR_YEARS = 15 };
enum { DATES_TO_TRUST = 3 }; /* before a far date to judge it, and after to accept it */
static const double YEAR = 365.25 * 86400;

/* From round to round, up to that stop. NaN if it belongs to the first round. */
static double usual_step(const struct clock *clock, const struct stop *stop) {
    const struct stop *first = clock->stops;
    return stop->round > first->round
               ? (stop->last - first->first) / (double)(stop->round - first->round)
               : NAN;
}

/* ---- Slips ---- */

size_t bregman_set_clock(struct clock *clock, double time, size_t round) {
    size_t left = 0;
    for (; clock->count > 0 && clock->stops[clock->count - 1].first > time; left++)
        clock->count--;
    clock->times++;
    struct stop *stop = clock->count > 0 ? &clock->stops[clock->count - 1] : NULL;
    if (stop && stop->round == round &&
        time - stop->last <=
            LEAP_STEPS * fmin(usual_step(clock, stop), stop->last - clock->stops->first)) {
        stop->last = time;
        return left;
    }
    if (clock->count == MOST_STOPS) { /* half at a time, so that few rounds pay for it */
        clock->count /= 2;
        memcpy(clock->stops, clock->stops + clock->count, clock->count * sizeof *clock->stops);
    }
    clock->stops[clock->count++] = (struct stop){time, time, round};
    return left;
}

bool bregman_clock_is_on_outlier(const struct clock *clock, double time) {
    size_t next = clock->count;
    while (next > 0 && clock->stops[next - 1].first > time)
        next--;
    if (next == 0 || next == clock->count)
        return false;
    const struct stop *before = &clock->stops[next - 1], *after = before + 1;
    const double step = usual_step(clock, before), since = time - before->last;
    return since > 0 &&
           clock->stops[clock->count - 1].round - after->round < MOST_OUTLYING_ROUNDS &&
           after->first - before->last > LEAP_STEPS * (isnan(step) ? since : step) &&
           after->first - time > OUTLIER_STEPS * since;
}

void bregman_clock_archive(struct clock *clock, struct archive *archive) {
    bregman_archive_count(archive, &clock->times);
    bregman_archive_count(archive, &clock->count);
    if (clock->count > MOST_STOPS) {
        archive->damaged = true;
        clock->count = 0;
    }
    for (struct stop *stop = clock->stops; stop < clock->stops + clock->count; stop++) {
        archive_number(archive, &stop->first);
        archive_number(archive, &stop->last);
        bregman_archive_count(archive, &stop->round);
    }
}

/* ---- Far dates ---- */

struct date_watch bregman_start_watch(const struct clock *clock) {
    if (clock->count == 0)
        return (struct date_watch){0};
    const struct stop *now = &clock->stops[clock->count - 1];
    return (struct date_watch){clock->times, now->last, fmax(usual_step(clock, now), 0), 0, 0};
}

void bregman_watch_date(struct date_watch *watch, double second, size_t index) {
    if (watch->dates > 0 && second <= watch->last)
        return;
    const double step = watch->dates > 0 ? second - watch->last : 0;
    if (watch->beyond > 0) {
        watch->beyond = watch->beyond < DATES_TO_TRUST ? watch->beyond + 1 : 0;
    } else if (watch->dates >= DATES_TO_TRUST && step > FAR_YEARS * YEAR &&
               step > LEAP_STEPS * watch->longest) {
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
                FAR_YEARS, DATES_TO_TRUST);
}
