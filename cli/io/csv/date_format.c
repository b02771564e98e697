/* strptime is lax: it takes 24 for a whole year, and "Mar 2024" for 20 March of '24. So a date is
 * first cut into fields, and their shape chooses the one format that strptime is given. */
#define _DEFAULT_SOURCE /* for tm_gmtoff */

#include "date_format.h"

#include <bregman/bregman.h>

#include <ctype.h>
#include <limits.h>
#include <stdlib.h>
#include <strings.h>
#include <time.h>

enum { LONGEST_DATE = 63, MOST_FIELDS = 3, UNSET = INT_MIN };

static const char DIGITS[] = "0123456789";

typedef struct {
    char shape[MOST_FIELDS + 1];  /* n: one or two digits, Y: four digits, w: a word */
    char words[LONGEST_DATE + 8]; /* the fields, each followed by one space */
    char joint;                   /* what follows the first field */
    size_t last_length;
} date_fields;

static const struct spelling {
    const char *shape;
    const char *joints;     /* those allowed, or NULL for any */
    const char *formats[3]; /* by date_order; only the first, if the order is not in question */
} spellings[] = {
    {"nnY", "/.-", {"%d %m %Y ", "%m %d %Y "}},
    {"nnn", "/.-", {"%d %m %y ", "%m %d %y ", "%y %m %d "}},
    {"Ynn", "/.-", {"%Y %m %d "}},
    {"nwY", NULL, {"%d %b %Y "}},
    {"nwn", NULL, {"%d %b %y "}},
    {"wnY", NULL, {"%b %d %Y "}},
    {"wnn", NULL, {"%b %d %y "}},
    {"Ywn", NULL, {"%Y %b %d "}},
    {"Ywn", NULL, {"%Y M %m "}},
    {"nY", "/.-", {"%m %Y "}},
    {"Yn", "/-", {"%Y %m "}}, /* 2024.5 is the middle of a year */
    {"wY", NULL, {"%b %Y "}},
    {"Yw", NULL, {"%Y %b "}},
    {"wn", "-", {"%b %y "}}, /* a spreadsheet's Mar-24; with a space it would be a day */
    /* strptime knows no quarters, so the month's place holds one. */
    {"wnY", NULL, {"Q %m %Y "}},
    {"Ywn", NULL, {"%Y Q %m "}},
};

static const struct tm unset = {
    .tm_year = UNSET, .tm_hour = UNSET, .tm_sec = UNSET, .tm_gmtoff = UNSET};

static const char *skip_weekday(const char *text) {
    struct tm ignored = {0};
    const char *rest = isalpha((unsigned char)*text) ? strptime(text, "%a", &ignored) : NULL;
    return rest && !isalpha((unsigned char)*rest) ? rest + strspn(rest, "., ") : text;
}

static const char *skip_ending(const char *text) {
    static const char *const endings[] = {"st", "nd", "rd", "th", "年", "月",
                                          "日", "년", "월", "일", NULL};
    span rest = span_of(text);
    span_take_prefix(&rest, endings);
    return rest.text;
}

/* Returns the text after the field, or NULL if none begins here. */
static const char *take_field(const char *text, date_fields *fields) {
    size_t length = strspn(text, DIGITS);
    const bool word = length == 0;
    while (word && isalpha((unsigned char)text[length]))
        length++;
    if (length == 0 || (!word && length > 2 && length != 4))
        return NULL;

    char *shape = fields->shape + strlen(fields->shape);
    *shape = length == 4 ? 'Y' : 'n';
    if (word)
        *shape = 'w';
    const bool sept = length == 4 && strncasecmp(text, "Sept", 4) == 0; /* strptime wants Sep */
    char *end = fields->words + strlen(fields->words);
    for (size_t i = 0; i < length - sept; i++) /* it matches the Q of a format by case */
        end[i] = (char)toupper((unsigned char)text[i]);
    end[length - sept] = ' ';
    fields->last_length = length;
    return word ? text + length : skip_ending(text + length);
}

static const char *take_fields(const char *text, date_fields *fields) {
    text = take_field(skip_weekday(text), fields);
    if (text) /* 2024年3月9日 is joined by its endings */
        fields->joint = (char)(text[-1] & 0x80 ? '/' : *text);
    for (int count = 1; text && *text && count < MOST_FIELDS; count++)
        text = take_field(text + strspn(text, "/.-, "), fields);
    return text && *text == '.' && fields->joint == '.' ? text + 1 : text; /* 9.3.2024. */
}

static bool fits(const char *format, const date_fields *fields, struct tm *parts) {
    *parts = unset;
    const char *rest = format ? strptime(fields->words, format, parts) : NULL;
    if (!rest || *rest)
        return false;
    /* These keep a version such as 1.2.3, and a number such as 1.5708, from passing for dates. */
    if (strstr(fields->shape, "Y") == NULL)
        return fields->last_length == 2;
    return parts->tm_mday > 0 || (parts->tm_year >= 1700 - 1900 && parts->tm_year < 2200 - 1900);
}

/* Returns the text after the date, or NULL. */
static const char *read_any_spelling(const char *text, date_order order, struct tm *parts,
                                     bool *quarter) {
    date_fields fields = {0};
    const char *rest = take_fields(text, &fields);
    for (size_t i = 0; rest && i < sizeof spellings / sizeof *spellings; i++) {
        const struct spelling *spelling = &spellings[i];
        if (strcmp(spelling->shape, fields.shape) != 0 ||
            (spelling->joints && !strchr(spelling->joints, fields.joint)))
            continue;
        const char *format = spelling->formats[spelling->formats[MONTH_FIRST] ? order : 0];
        if (fits(format, &fields, parts)) {
            *quarter = strchr(format, 'Q') != NULL;
            return rest;
        }
    }
    return NULL;
}

static void append(iso_time *time, span text) {
    char *end = time->text + strlen(time->text);
    memcpy(end, text.text, text.length);
    end[text.length] = '\0';
}

/* Appends two digits, after its punctuation. */
static void append_field(iso_time *time, const char *before, long value) {
    const char field[3] = {(char)('0' + value / 10 % 10), (char)('0' + value % 10)};
    append(time, span_of(before));
    append(time, span_of(field));
}

static void append_date(iso_time *time, const struct tm *parts, bool quarter) {
    const int year = parts->tm_year + 1900;
    append_field(time, "", year / 100);
    append_field(time, "", year % 100);
    if (quarter) {
        const char name[] = {'Q', (char)('1' + parts->tm_mon), '\0'};
        append(time, span_of(name));
        return;
    }
    append_field(time, "-", parts->tm_mon + 1);
    if (parts->tm_mday > 0)
        append_field(time, "-", parts->tm_mday);
}

static const char *read_clock(const char *text, struct tm *parts) {
    static const char *const formats[] = {"%H:%M:%S", "%H:%M", "%H.%M.%S", "%H.%M", "%I %p"};
    text += strspn(text, "T,: ");
    text += strncmp(text, "at ", 3) == 0 ? 3 : 0;
    if (strncmp(text, "24:00", 5) == 0) { /* the day's end, which strptime refuses */
        parts->tm_hour = 24;
        return text + (strncmp(text + 5, ":00", 3) == 0 ? 8 : 5);
    }
    for (size_t i = 0; i < sizeof formats / sizeof *formats; i++) {
        const char *rest = strptime(text, formats[i], parts);
        if (rest)
            return rest;
    }
    return NULL;
}

/* Also GMT+1, and +0000 UTC. */
static bool append_zone(iso_time *time, span zone) {
    static const char *const universal[] = {"UTC", "GMT", NULL};
    const bool named = span_take_prefix(&zone, universal) || span_take_suffix(&zone, universal);
    zone = span_trim(zone);
    if (zone.length == 0) {
        append(time, span_of(named ? "Z" : ""));
        return true;
    }
    append(time, (span){zone.text, 1});
    if (named && (zone.length == 2 || (zone.length > 2 && zone.text[2] == ':')))
        append(time, span_of("0"));
    append(time, span_after(zone, 1));
    return strchr("Z+-", zone.text[0]) != NULL;
}

/* `rest` is what strptime left: a fraction of a second, AM or PM, and a zone, all optional. */
static bool append_clock(iso_time *time, const struct tm *parts, const char *rest) {
    static const char *const morning[] = {"AM", "am", "a.m.", "a. m.", "a.\u00a0m.", NULL};
    static const char *const afternoon[] = {"PM", "pm", "p.m.", "p. m.", "p.\u00a0m.", NULL};
    const span fraction = {rest + 1, *rest == '.' || *rest == ',' ? strspn(rest + 1, DIGITS) : 0};
    span zone = span_trim(span_of(fraction.length ? fraction.text + fraction.length : rest));

    const bool am = span_take_prefix(&zone, morning), pm = span_take_prefix(&zone, afternoon);
    if ((am || pm) && (parts->tm_hour > 12 || am == pm))
        return false;
    append_field(time, " ", am || pm ? parts->tm_hour % 12 + 12 * pm : parts->tm_hour);
    append_field(time, ":", parts->tm_min);
    if (parts->tm_sec != UNSET)
        append_field(time, ":", parts->tm_sec);
    if (fraction.length) {
        append(time, span_of("."));
        append(time, fraction);
    }
    if (parts->tm_gmtoff != UNSET) {
        append_field(time, parts->tm_gmtoff < 0 ? "-" : "+", labs(parts->tm_gmtoff) / 3600);
        append_field(time, ":", labs(parts->tm_gmtoff) / 60 % 60);
    }
    return append_zone(time, span_trim(zone));
}

static bool respell(const char *text, const char *format, date_order order, iso_time *time) {
    struct tm parts = unset;
    bool quarter = false;
    const char *rest =
        format ? strptime(text, format, &parts) : read_any_spelling(text, order, &parts, &quarter);
    if (!rest || parts.tm_year < 1000 - 1900)
        return false;
    time->text[0] = '\0';
    append_date(time, &parts, quarter);
    if (*rest && parts.tm_hour == UNSET)
        rest = isdigit((unsigned char)*rest) ? NULL : read_clock(rest, &parts);
    if (!rest || (parts.tm_hour != UNSET && !append_clock(time, &parts, rest)))
        return false;
    return bregman_is_time(time->text); /* which knows the length of each month */
}

bool date_read(span cell, const char *format, date_order order, iso_time *time) {
    char text[LONGEST_DATE + 1];
    if (cell.length > LONGEST_DATE)
        return false;
    memcpy(text, cell.text, cell.length);
    text[cell.length] = '\0';

    /* A format such as %Y-%d-%m overrules ISO's reading, but changes no text needlessly. */
    const bool respelled = format && respell(text, format, order, time);
    if (bregman_is_time(text) && !(respelled && strncmp(text, time->text, 10) != 0)) {
        memcpy(time->text, text, cell.length + 1);
        return true;
    }
    return format ? respelled : respell(text, NULL, order, time);
}

bool date_format_is_usable(const char *format) {
    const struct tm example = {
        .tm_year = 2024 - 1900, .tm_mon = 2, .tm_mday = 9, .tm_wday = 6, .tm_yday = 68};
    char text[LONGEST_DATE + 1];
    iso_time time;
    /* strptime reads %s in the local zone, and passes over the zone that %Z names. */
    return !strstr(format, "%s") && !strstr(format, "%Z") &&
           strftime(text, sizeof text, format, &example) > 0 &&
           respell(text, format, DAY_FIRST, &time) && strncmp(time.text, "2024-03", 7) == 0;
}
