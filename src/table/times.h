/* Times in ISO 8601, put in order. */
#ifndef BREGMAN_TABLE_TIMES_H
#define BREGMAN_TABLE_TIMES_H

#include <stdbool.h>

/* A period stands for its first moment. Doubles hold every second exactly. */
struct moment {
    double second;   /* since 1970 began, in UTC if a zone is written */
    double fraction; /* of that second */
    double day;      /* the date as written, counted from 1970-01-01 */
    double clock;    /* the time of day as written, in seconds */
    double days;     /* in the date, week, month or quarter; 0 if a time of day is written */
};

bool bregman_read_time(const char *text, struct moment *moment);

/* The `second` from which origins written like this one have seen the whole of `time`. */
double bregman_when_over(const struct moment *time, const struct moment *origin);

static inline int compare_moments(const struct moment *a, const struct moment *b) {
    if (a->second != b->second)
        return a->second < b->second ? -1 : 1;
    return (a->fraction > b->fraction) - (a->fraction < b->fraction);
}

#endif
