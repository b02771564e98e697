#include "table/times.h"

#include <bregman/bregman.h>
#include <math.h>
#include <string.h>
#include <strings.h>
#include <time.h>

enum { SECONDS_A_DAY = 86400 };

static bool skip(const char **text, char letter) {
    const bool found = **text == letter;
    *text += found;
    return found;
}

static bool is_digit(char letter) {
    return letter >= '0' && letter <= '9';
}

/* Reads exactly `digits` digits, whose value must lie in [least, most]. */
static bool read_field(const char **text, int digits, long least, long most, long *value) {
    for (*value = 0; digits > 0; digits--, ++*text) {
        if (!is_digit(**text))
            return false;
        *value = *value * 10 + (**text - '0');
    }
    return *value >= least && *value <= most;
}

/* The day on which a month begins; month 13 is the next January. Counting years from March puts
 * the leap day last, and makes every five months 153 days. */
static long month_start(long year, long month) {
    const long years = month < 3 ? year - 1 : year, months = (month + 9) % 12;
    return 365 * years + years / 4 - years / 100 + years / 400 + (153 * months + 2) / 5 - 719468;
}

/* The Monday of the week that holds 4 January. Day 0 was a Thursday. */
static long first_week_start(long year) {
    const long fourth = month_start(year, 1) + 3;
    return fourth - ((fourth + 3) % 7 + 7) % 7;
}

static bool read_week(const char **text, long year, long *day, long *days) {
    const long weeks = (first_week_start(year + 1) - first_week_start(year)) / 7;
    long week = 0, weekday = 1;
    if (!read_field(text, 2, 1, weeks, &week))
        return false;
    *days = **text == '-' ? 1 : 7;
    if (skip(text, '-') && !read_field(text, 1, 1, 7, &weekday))
        return false;
    *day = first_week_start(year) + 7 * (week - 1) + weekday - 1;
    return true;
}

/* Only a full date may be followed by more text. */
static bool read_date(const char **text, long *day, long *days) {
    long year = 0, part = 0, date = 1;
    if (!read_field(text, 4, 1, 9999, &year))
        return false;
    const bool dash = skip(text, '-');
    if (skip(text, 'Q')) {
        if (!read_field(text, 1, 1, 4, &part))
            return false;
        *day = month_start(year, 3 * part - 2);
        *days = month_start(year, 3 * part + 1) - *day;
        return **text == '\0';
    }
    if (dash && skip(text, 'W'))
        return read_week(text, year, day, days) && **text == '\0';
    if (!dash || !read_field(text, 2, 1, 12, &part))
        return false;
    const long length = month_start(year, part + 1) - month_start(year, part);
    *days = **text == '\0' ? length : 1;
    if (**text != '\0' && !(skip(text, '-') && read_field(text, 2, 1, length, &date)))
        return false;
    *day = month_start(year, part) + date - 1;
    return true;
}

static bool read_fraction(const char **text, double *fraction) {
    const char *start = *text;
    while (is_digit(**text))
        ++*text;
    for (const char *digit = *text; digit > start; digit--)
        *fraction = (*fraction + (digit[-1] - '0')) / 10;
    return *text > start;
}

/* 24:00 is the end of the day, as markets that number hours from 1 write it. */
static bool read_clock(const char **text, long *seconds, double *fraction) {
    long hour = 0, minute = 0, second = 0;
    if (!read_field(text, 2, 0, 24, &hour) || !skip(text, ':') ||
        !read_field(text, 2, 0, 59, &minute))
        return false;
    if (skip(text, ':') && (!read_field(text, 2, 0, 60, &second) ||
                            (skip(text, '.') && !read_fraction(text, fraction))))
        return false;
    *seconds = 3600 * hour + 60 * minute + second;
    return *seconds <= SECONDS_A_DAY;
}

static bool read_zone(const char **text, long *seconds_ahead) {
    if (skip(text, 'Z') || **text == '\0')
        return true;
    const long sign = **text == '-' ? -1 : 1;
    long hours = 0, minutes = 0;
    if (!(skip(text, '+') || skip(text, '-')) || !read_field(text, 2, 0, 23, &hours))
        return false;
    if ((skip(text, ':') || **text != '\0') && !read_field(text, 2, 0, 59, &minutes))
        return false;
    *seconds_ahead = sign * (3600 * hours + 60 * minutes);
    return true;
}

bool bregman_read_time(const char *text, struct moment *moment) {
    long day = 0, days = 0, seconds = 0, seconds_ahead = 0;
    double fraction = 0;
    if (!read_date(&text, &day, &days))
        return false;
    days = *text == '\0' ? days : 0;
    if ((skip(&text, 'T') || skip(&text, ' ')) &&
        !(read_clock(&text, &seconds, &fraction) && read_zone(&text, &seconds_ahead)))
        return false;
    const double second = (double)day * SECONDS_A_DAY + (double)(seconds - seconds_ahead);
    *moment = (struct moment){second, fraction, (double)day, (double)seconds, (double)days};
    return *text == '\0';
}

bool bregman_read_clock(const char *text, struct moment *moment) {
    char padded[40] = "0";
    const size_t length = strlen(text);
    if (length < 4 || length + 2 > sizeof padded)
        return false;
    memcpy(padded + (text[1] == ':'), text, length + 1);
    const char *rest = padded;
    long seconds = 0, seconds_ahead = 0;
    double fraction = 0;
    if (!read_clock(&rest, &seconds, &fraction))
        return false;
    skip(&rest, ' ');
    const bool is_afternoon = strcasecmp(rest, "pm") == 0;
    if (is_afternoon || strcasecmp(rest, "am") == 0) {
        if (seconds >= 13 * 3600L)
            return false;
        seconds = seconds % (12 * 3600L) + 12 * 3600L * is_afternoon;
    } else if (!read_zone(&rest, &seconds_ahead) || *rest) {
        return false;
    }
    *moment = (struct moment){moment->day * SECONDS_A_DAY + (double)(seconds - seconds_ahead),
                              fraction, moment->day, (double)seconds, 0};
    return true;
}

/* ---- Months, counted from January of the year 0 ---- */

static double first_day_of(long month) {
    const long year = month / 12 - (month % 12 < 0);
    return (double)month_start(year, month - 12 * year + 1);
}

static long month_of(double day) {
    long month = (long)(day / 30.436875) + 1970L * 12 + 1;
    while (first_day_of(month) > day)
        month--;
    return month;
}

struct moment bregman_add_months(const struct moment *time, long months) {
    const long from = month_of(time->day), to = from + months;
    const double last = first_day_of(to + 1) - 1;
    struct moment moved = *time;
    moved.day = time->day + 1 == first_day_of(from + 1)
                    ? last
                    : fmin(last, first_day_of(to) + time->day - first_day_of(from));
    moved.second += (moved.day - time->day) * SECONDS_A_DAY;
    return moved;
}

size_t bregman_month_of_year(const struct moment *time) {
    return (size_t)(month_of(time->day) % 12);
}

size_t bregman_months_begun(const struct moment *time) {
    const long month = month_of(time->day);
    if (time->clock != 0 || first_day_of(month) != time->day)
        return 0;
    return month % 12 == 0 ? 12 : month % 3 == 0 ? 3 : 1;
}

double bregman_end_of_seen_months(const struct moment *origin, size_t months) {
    const long month = month_of(origin->day + origin->days);
    /* Half a month back, so that no zone can move a first day across it. */
    return (first_day_of(month - month % (long)months) - 15) * SECONDS_A_DAY;
}

/* An origin that is a period has seen all of itself, so the last one within `time` will do. */
double bregman_when_over(const struct moment *time, const struct moment *origin) {
    const double longest = origin->days > 31 ? 92 : origin->days > 7 ? 31 : origin->days;
    if (time->days <= longest)
        return time->second;
    const double zone = origin->day * SECONDS_A_DAY + origin->clock - origin->second;
    return time->second + (time->days - longest) * SECONDS_A_DAY - zone;
}

bool bregman_is_time(const char *text) {
    struct moment moment;
    return text && bregman_read_time(text, &moment);
}

const char *bregman_write_time(char text[WRITTEN_NUMBER_SIZE], double second) {
    struct tm utc = {0};
    const bool fits = fabs(second) < 1e12 && gmtime_r(&(time_t){(time_t)second}, &utc);
    const size_t length = fits ? strftime(text, WRITTEN_NUMBER_SIZE, "%Y-%m-%d %H:%M:%S", &utc) : 0;
    text[length > 0 && fmod(second, 86400) == 0 ? length - strlen(" 00:00:00") : length] = '\0';
    return text;
}
