/* Finds a date with a mistyped year, such as 2204 for 2024. Sorting would put its row last, and a
 * saved state would then wait for that day. */
#ifndef BREGMAN_JOBS_FAR_DATES_H
#define BREGMAN_JOBS_FAR_DATES_H

#include <bregman/bregman.h>

/* All zeros at first, or filled in from a saved state as far as `longest`. */
struct date_watch {
    size_t dates;         /* the different ones so far */
    double last, longest; /* the latest, and the longest step to any, in seconds */
    size_t beyond, first; /* how many lie beyond a leap, and the index of the first of them */
};

/* Takes the dates in their order. One that is no later than the last is passed over. */
void bregman_watch_date(struct date_watch *watch, double second, size_t index);
/* Refuses the date `first` if too few have followed it to show that the gap is real. */
bregman_status bregman_check_far_dates(const struct date_watch *watch, bregman_error *error);

#endif
