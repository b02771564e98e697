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

bool bregman_creeps_through_years(const struct bound_column *column, size_t rows) {
    size_t rises = 0, falls = 0;
    for (size_t row = 0; column->numbers && row < rows; row++) {
        const double year = floor(column->numbers[row]);
        const double step = row > 0 ? year - floor(column->numbers[row - 1]) : 0;
        if (!is_year(year) || fabs(step) > 1)
            return false;
        rises += step > 0;
        falls += step < 0;
    }
    return column->numbers && (rises == 0 || falls == 0);
}

/* ---- Dates written in words ---- */

/* How the months begin in the languages of western Europe. They only show which way rows run. */
static const char *const MONTH_NAMES[12][8] = {{"jan", "jän", "ene", "gen"},
                                               {"feb", "fev", "fév"},
                                               {"mar", "mär", "maa", "mrt", "mrz"},
                                               {"apr", "abr", "avr"},
                                               {"may", "mai", "maj", "mag", "mei"},
                                               {"jun", "juin", "giu"},
                                               {"jul", "juil", "lug"},
                                               {"aug", "ago", "aou", "aoû"},
                                               {"sep", "set"},
                                               {"oct", "okt", "ott", "out"},
                                               {"nov"},
                                               {"dec", "dez", "déc", "des", "dic"}};

static bool is_letter(char byte) {
    return ((byte | 32) >= 'a' && (byte | 32) <= 'z') || byte & 0x80;
}

/* From 1, or 0. Bit 5 is the case of an accented Latin letter too. */
static int month_at(const char *word) {
    for (int month = 0; month < 12; month++)
        for (const char *const *name = MONTH_NAMES[month]; *name; name++) {
            size_t i = 0;
            while ((*name)[i] && (word[i] | 32) == ((*name)[i] | 32))
                i++;
            if (!(*name)[i])
                return month + 1;
        }
    return 0;
}

struct fields {
    size_t count;
    long numbers[MOST_FIELDS], year; /* 0 if there is none */
    int month;                       /* the last that is named, as "mardi" may lead; or 0 */
    uint64_t words;                  /* a hash of all but the digits */
    bool fits;                       /* it has a month, or a few numbers */
    bool is_short;                   /* all of them, but for a year */
    bool is_code;                    /* a single digit ends a word, as in A1 */
};

static struct fields split(const char *text) {
    struct fields fields = {.fits = true, .is_short = true};
    for (const char *at = text; *at && fields.fits;) {
        const size_t digits = strspn(at, "0123456789");
        if (digits == 0) {
            const int month = at == text || !is_letter(at[-1]) ? month_at(at) : 0;
            fields.month = month ? month : fields.month;
            fields.words = fields.words * 257 + (unsigned char)*at++;
            continue;
        }
        const long number = strtol(at, NULL, 10);
        const bool is_the_year = digits == 4 && !fields.year && is_year((double)number);
        fields.year = is_the_year ? number : fields.year;
        fields.fits = digits <= MOST_DIGITS && fields.count < MOST_FIELDS;
        fields.is_short &= is_the_year || digits <= 2;
        fields.is_code |= digits == 1 && at > text && is_letter(at[-1]) && !(at[-1] & 0x80);
        if (fields.fits)
            fields.numbers[fields.count++] = number;
        at += digits;
    }
    fields.fits = fields.fits && (fields.count > 0 || fields.month);
    return fields;
}

static int sign_of(double difference) {
    return (difference > 0) - (difference < 0);
}

/* Round the year, if they are at most a quarter apart. */
static int turn_between(int before, int after) {
    const int ahead = (after - before + 12) % 12;
    return ahead <= 3 ? 1 : ahead >= 9 ? -1 : UNCLEAR;
}

/* With a year, the answer is certain. Without, it is only a vote. */
static int compare_fields(const char *before, const char *after) {
    const struct fields a = split(before), b = split(after);
    if (!a.fits || !b.fits)
        return UNCLEAR;
    if (a.year && b.year && a.year != b.year)
        return sign_of((double)(b.year - a.year));
    const bool has_months = a.month && b.month;
    if (has_months && a.month != b.month)
        return a.year ? sign_of(b.month - a.month) : turn_between(a.month, b.month);
    if (a.count != b.count || (!has_months && (a.year || a.is_code) && a.words != b.words))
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

/* Twelve words that come round in turn may be the months of any language. */
static bool turns_like_months(const struct bound_column *column, size_t rows) {
    for (size_t row = 0; row < rows; row++) {
        if (!column->text[row])
            return false;
        for (size_t back = 1; back <= row && back <= 12; back++)
            if ((strcmp(column->text[row], column->text[row - back]) == 0) != (back == 12))
                return false;
    }
    return rows > 12;
}

/* Without a year it may as well be "team 7", so only a first column counts, and by its drift. */
bool bregman_hides_order(const struct bound_column *column, size_t rows, bool is_first) {
    if (!holds_text(column))
        return false;
    size_t cells = 0, dated = 0, numbered = 0, months = 0, fields_in_all = 0;
    for (size_t row = 0; row < rows; row++) {
        if (!column->text[row])
            continue;
        const struct fields fields = split(column->text[row]);
        cells++;
        dated += fields.fits && fields.is_short && fields.year;
        numbered += fields.fits && fields.is_short && !fields.is_code && fields.count > 0;
        months += fields.month && fields.count == 0;
        fields_in_all += fields.count;
    }
    const bool has_years = 2 * dated > cells, is_months = 10 * months > 9 * cells;
    if (!has_years && !is_months && !(is_first && 2 * numbered > cells))
        return is_first && turns_like_months(column, rows);
    const struct trend trend = bregman_trend_of(column, rows);
    const size_t steps = trend.rises + trend.falls + trend.unclear;
    if (has_years)
        return steps > 0 && (trend.rises == 0 || trend.falls > 0);
    if (is_months)
        return steps > 1 && 4 * trend.rises <= 3 * steps;
    return steps > 2 && (fields_in_all > cells ? trend.rises <= 3 * trend.falls
                                               : trend.rises == 0 || mostly_falls(trend));
}
