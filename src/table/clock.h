/* Remembers the times of the last rounds, and so judges those that may be mistyped.
 *
 * A far date, such as 2204 for 2024, is refused: sorting would put its row last, and a saved state
 * would then wait for that day. A smaller slip cannot be told from a real gap when it comes, but
 * the next row shows which it was, and then the clock goes back. */
#ifndef BREGMAN_TABLE_CLOCK_H
#define BREGMAN_TABLE_CLOCK_H

#include "base/archive.h"
#include "table/times.h"

enum { MOST_OUTLYING_ROUNDS = 10, MOST_STOPS = 64 };

struct clock {    /* all zeros at first */
    size_t times; /* the different ones that it has reached */
    size_t count;
    struct stop { /* the times of one round, or of its part between leaps; in rising order */
        double first, last;
        size_t round;
    } stops[MOST_STOPS];
};

static inline double seconds_of(const struct moment *moment) {
    return moment->second + moment->fraction;
}

/* Moves the clock to a time of that round. Returns how many stops it has left behind, if it had to
 * go back. */
size_t bregman_set_clock(struct clock *clock, double time, size_t round);
/* Whether a time behind the clock goes on from the rounds before the last few, which lie far ahead
 * of it. If not, it is merely late. */
bool bregman_clock_is_on_outlier(const struct clock *clock, double time);
void bregman_clock_archive(struct clock *clock, struct archive *archive);

/* A look at the dates that are to come, before any is played. */
struct date_watch {
    size_t dates;         /* the different ones so far */
    double last, longest; /* the latest, and the longest step to any, in seconds */
    size_t beyond, first; /* how many lie beyond a leap, and the index of the first of them */
};

struct date_watch bregman_start_watch(const struct clock *clock);
/* Takes the dates in their order. One that is no later than the last is passed over. */
void bregman_watch_date(struct date_watch *watch, double second, size_t index);
/* Refuses the date `first` if too few have followed it to show that the gap is real. */
bregman_status bregman_check_far_dates(const struct date_watch *watch, bregman_error *error);

#endif
