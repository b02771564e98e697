#include "progress.h"

#include "server/stopwatch.h"

#include <math.h>
#include <stdio.h>
#include <unistd.h>

static const double SECONDS_BETWEEN_LINES = 0.25;

struct progress start_progress(bool wanted) {
    return (struct progress){wanted && isatty(STDERR_FILENO), false,
                             monotonic_seconds() + SECONDS_BETWEEN_LINES};
}

void show_progress(struct progress *progress, size_t rows, double share) {
    if (!progress->wanted || monotonic_seconds() < progress->next_time)
        return;
    progress->next_time = monotonic_seconds() + SECONDS_BETWEEN_LINES;
    progress->shown = true;
    if (isnan(share))
        fprintf(stderr, "\r%zu rows\033[K", rows);
    else
        fprintf(stderr, "\r%zu rows, %.0f%%\033[K", rows, 100 * share);
}

void clear_progress(struct progress *progress) {
    if (progress->shown)
        fputs("\r\033[K", stderr);
    progress->shown = false;
}
