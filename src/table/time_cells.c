/* What a column's cells show of time, even where they cannot be read as times. */
#include "table/timeline.h"

#include "base/text.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_FIELDS = 9, MOST_DIGITS = 14, UNCLEAR = 2 };

static bool is_year(double number) {
    return number >= 1700 && number < 2200;
}

/* ---- Dates written as numbers ---- */

static bool is_day(double month, double day) {
    return month >= 1 && month <= 12 && day >= 1 && day <= 31;
}

static enum number_form form_of(double number) {
    static const double TICKS[] = {1, 1e3, 1e6, 1e9};
    for (size_t i = 0; i < sizeof TICKS / sizeof *TICKS; i++)
        if (number >= 3e8 * TICKS[i] && number < 4e9 * TICKS[i])
            return UNIX_TIMES;
    if (!(number >= 0 && number < 1e8 && number == floor(number)))
        return PLAIN_NUMBERS;
    const double low = fmod(number, 1e4), high = floor(number / 1e4);
    const double first = floor(high / 100), second = fmod(high, 100), last = fmod(low, 100);
    if (is_year(high) && is_day(floor(low / 100), last))
        return YEARS_FIRST;
    if (is_year(low) && (is_day(first, second) || is_day(second, first)))
        return YEARS_LAST;
    if (is_year(floor(number / 100)) && is_day(last, 1))
        return MONTHS;
    return is_year(number) ? YEARS : number >= 2e4 && number < 7e4 ? SERIAL_DATES : PLAIN_NUMBERS;
}

enum number_form bregman_form_of(const struct bound_column *column, size_t rows) {
    const enum number_form form =
        column->numbers && rows > 0 ? form_of(column->numbers[0]) : PLAIN_NUMBERS;
    for (size_t row = 1; form != PLAIN_NUMBERS && row < rows; row++)
        if (form_of(column->numbers[row]) != form)
            return PLAIN_NUMBERS;
    return form;
}

/* ---- Dates written in words ---- */

struct fields {
    size_t count;
    long numbers[MOST_FIELDS], year; /* 0 if there is none */
    uint64_t words;                  /* a hash of all but the digits */
    bool fits;                       /* it has a few numbers */
    bool is_short;                   /* all of them, but for a year */
    bool is_code;                    /* a single digit ends a word, as in A1 */
};

static struct fields split(const char *text) {
    struct fields fields = {.fits = true, .is_short = true};
    for (const char *at = text; *at && fields.fits;) {
        const size_t digits = strspn(at, "0123456789");
        if (digits == 0) {
            fields.words = fields.words * 257 + (unsigned char)*at++;
            continue;
        }
        const long number = strtol(at, NULL, 10);
        const bool is_the_year = digits == 4 && !fields.year && is_year((double)number);
        fields.year = is_the_year ? number : fields.year;
        fields.fits = digits <= MOST_DIGITS && fields.count < MOST_FIELDS;
        fields.is_short &= is_the_year || digits <= 2;
        fields.is_code |= digits == 1 && at > text && (at[-1] | 32) >= 'a' && (at[-1] | 32) <= 'z';
        if (fields.fits)
            fields.numbers[fields.count++] = number;
        at += digits;
    }
    fields.fits = fields.fits && fields.count > 0;
    return fields;
}

static int sign_of(double difference) {
    return (difference > 0) - (difference < 0);
}

/* With a year, the answer is certain. Without, a month's name may differ too: it is only a vote. */
static int compare_fields(const char *before, const char *after) {
    const struct fields a = split(before), b = split(after);
    if (!a.fits || !b.fits)
        return UNCLEAR;
    if (a.year && b.year && a.year != b.year)
        return sign_of((double)(b.year - a.year));
    if (a.count != b.count || ((a.year || a.is_code) && a.words != b.words))
        return UNCLEAR;
    int step = 0;
    for (size_t i = 0; i < a.count; i++)
        if (a.numbers[i] != b.numbers[i])
            step = step ? UNCLEAR : sign_of((double)(b.numbers[i] - a.numbers[i]));
    return step ? step : UNCLEAR;
}

static bool read_number(const char *text, double *number) {
    return bregman_read_number(&text, number) && !*text;
}

static int step_between(const char *before, const char *after) {
    struct moment a, b;
    if (strcmp(before, after) == 0)
        return 0;
    if (bregman_read_time(before, &a) && bregman_read_time(after, &b))
        return compare_moments(&b, &a);
    if (read_number(before, &a.second) && read_number(after, &b.second))
        return sign_of(b.second - a.second);
    return compare_fields(before, after);
}

struct trend bregman_trend_of(const struct bound_column *column, size_t rows) {
    struct trend trend = {0};
    for (size_t last = column->first, row = last + 1; last < rows && row < rows; row++) {
        if (column->numbers ? isnan(column->numbers[row]) : !column->text[row])
            continue;
        const int step = column->numbers ? sign_of(column->numbers[row] - column->numbers[last])
                                         : step_between(column->text[last], column->text[row]);
        trend.rises += step == 1;
        trend.falls += step == -1;
        trend.unclear += step == UNCLEAR;
        last = row;
    }
    return trend;
}

/* Without a year it may as well be "team 7", so only a first column counts, and by its drift. */
bool bregman_hides_order(const struct bound_column *column, size_t rows, bool is_first) {
    size_t cells = 0, dated = 0, numbered = 0, fields_in_all = 0;
    for (size_t row = 0; holds_text(column) && row < rows; row++) {
        if (!column->text[row])
            continue;
        const struct fields fields = split(column->text[row]);
        cells++;
        dated += fields.fits && fields.is_short && fields.year;
        numbered += fields.fits && fields.is_short && !fields.is_code;
        fields_in_all += fields.count;
    }
    const bool has_years = 2 * dated > cells;
    if (!has_years && !(is_first && 2 * numbered > cells))
        return false;
    const struct trend trend = bregman_trend_of(column, rows);
    const size_t steps = trend.rises + trend.falls + trend.unclear;
    if (has_years)
        return steps > 0 && (trend.rises == 0 || trend.falls > 0);
    return steps > 2 && (fields_in_all > cells ? trend.rises <= 3 * trend.falls
                                               : trend.rises == 0 || mostly_falls(trend));
}
