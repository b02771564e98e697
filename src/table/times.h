/* Times in ISO 8601, put in order. */
#ifndef BREGMAN_TABLE_TIMES_H
#define BREGMAN_TABLE_TIMES_H

#include "base/text.h"

#include <stdbool.h>
#include <stddef.h>

/* A period stands for its first moment. Doubles hold every second exactly. */
struct moment {
    double second;   /* since 1970 began, in UTC if a zone is written */
    double fraction; /* of that second */
    double day;      /* the date as written, counted from 1970-01-01 */
    double clock;    /* the time of day as written, in seconds */
    double days;     /* in the date, week, month or quarter; 0 if a time of day is written */
};

bool bregman_read_time(const char *text, struct moment *moment);

/* Reads a time of day, such as 9:30, 14:05:30 or 2:05 PM, and moves the date in *moment on to it.
 */
bool bregman_read_clock(const char *text, struct moment *moment);

/* In UTC, and as a date alone at midnight. Returns `text`. */
const char *bregman_write_time(char text[WRITTEN_NUMBER_SIZE], double second);

/* The same day and time of another month. A month's last day stays its last. */
struct moment bregman_add_months(const struct moment *time, long months);

/* From 0, for January. */
size_t bregman_month_of_year(const struct moment *time);
/* 12, 3 or 1 if a year, a quarter or a month begins at this date's first moment; else 0. */
size_t bregman_months_begun(const struct moment *time);
/* Cuts time into years, quarters or single `months`. The result lies after the start of the last
 * that `origin` has seen whole, and before the next. */
double bregman_end_of_seen_months(const struct moment *origin, size_t months);

/* The `second` from which origins written like this one have seen the whole of `time`. */
double bregman_when_over(const struct moment *time, const struct moment *origin);

static inline int compare_moments(const struct moment *a, const struct moment *b) {
    if (a->second != b->second)
        return a->second < b->second ? -1 : 1;
    return (a->fraction > b->fraction) - (a->fraction < b->fraction);
}

#endif
