#include "stopwatch.h"

#include <math.h>
#include <time.h>

static const double LONGEST_STEP = 2.5 * TICK_SECONDS;

static double seconds_on(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

double monotonic_seconds(void) {
    return seconds_on(CLOCK_MONOTONIC);
}

double seconds_since_1970(void) {
    return seconds_on(CLOCK_REALTIME);
}

void set_stopwatch(struct stopwatch *watch, double seconds) {
    watch->seconds = seconds;
    watch->read_at = monotonic_seconds();
}

void hold_stopwatch(struct stopwatch *watch, double seconds) {
    watch->held_until = monotonic_seconds() + seconds;
}

/* A stall counts for nothing, as it may have begun at once. Each further one in a row counts a
 * little, or on a slow disk no window would ever close. */
double read_stopwatch(struct stopwatch *watch) {
    const double now = monotonic_seconds(), step = now - watch->read_at;
    const bool is_stall = step > LONGEST_STEP;
    if (now >= watch->held_until && (!is_stall || watch->has_stalled))
        watch->seconds += fmin(step, LONGEST_STEP);
    watch->read_at = now;
    watch->has_stalled = is_stall;
    return watch->seconds;
}
