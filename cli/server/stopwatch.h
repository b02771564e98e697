/* The service's own clock, by which windows close and events grow old. It counts only the time in
 * which a reward could be taken, and knows nothing of the date. */
#ifndef BREGMAN_CLI_SERVER_STOPWATCH_H
#define BREGMAN_CLI_SERVER_STOPWATCH_H

#include <stdbool.h>

/* Read it this often: a much longer gap is taken for a stall of the process or its disk. */
#define TICK_SECONDS 0.1

struct stopwatch {
    double seconds;
    double read_at, held_until; /* by the system's monotonic clock */
    bool has_stalled;           /* before the last reading */
};

double monotonic_seconds(void);
double seconds_since_1970(void);

void set_stopwatch(struct stopwatch *watch, double seconds);
void hold_stopwatch(struct stopwatch *watch, double seconds);
double read_stopwatch(struct stopwatch *watch);

#endif
