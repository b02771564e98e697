/* A workbook holds a date as a count of days, and only its display format says that it is one.
 * xlsx2csv marks the dates whose formats it knows. It takes others for numbers, such as those in
 * [$-x-sysdate], and takes a number shown as `0.0\ \m` for a date. Their columns tell. */
#define _DEFAULT_SOURCE /* for timegm */
#include "formats.h"
#include "scratch.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <time.h>

enum { WIDEST_SHEET = 16384, FIRST_DAY = 20000, LAST_DAY = 70000, DAY_OF_1970 = 25569 };

struct sheet_column {
    size_t dates, earliest; /* that are marked; and those before 1904, as small numbers are */
    size_t days, others;    /* the numbers that would be dates from 1954 to 2091, and the rest */
    bool named;             /* as dates are */
};

/* "Order date", "OrderDate" and "date_sold" are, but neither "update" nor "Sales to date". */
static bool names_dates(span name) {
    static const char *const WHOLE[] = {
        "date",   "dates",  "datetime", "timestamp", "time", "ds",   "day",  "week", "month",
        "cutoff", "origin", "datum",    "fecha",     "日付", "日期", "날짜", NULL};
    if (span_is_any_of(name, WHOLE))
        return true;
    if (name.length < 6)
        return false;
    const char *last = name.text + name.length - 4;
    if (strncasecmp(name.text, "date", 4) == 0 && strchr(" _", name.text[4]))
        return true;
    const bool apart = strchr(" _", last[-1]) || (*last == 'D' && islower((unsigned char)last[-1]));
    const size_t before = name.length - 4 - (strchr(" _", last[-1]) != NULL);
    const bool to_date = before > 2 && strncasecmp(name.text + before - 2, "to", 2) == 0;
    return apart && !to_date && strncasecmp(last, "date", 4) == 0;
}

static double number_in(span cell) {
    char *end = NULL;
    const double number =
        isdigit((unsigned char)*cell.text) || *cell.text == '-' ? strtod(cell.text, &end) : NAN;
    return end == cell.text + cell.length ? number : NAN;
}

/* The header is among the text above the values. */
static void note(struct sheet_column *column, span cell) {
    const double number = number_in(cell);
    if (*cell.text == *DATE_MARK) {
        column->dates++;
        column->earliest +=
            strncmp(cell.text + 1, "1900", 4) >= 0 && strncmp(cell.text + 1, "1904", 4) < 0;
    } else if (number >= FIRST_DAY && number < LAST_DAY) {
        column->days++;
    } else if (isfinite(number)) {
        column->others++;
    } else if (cell.length > 0 && column->dates + column->days + column->others == 0) {
        column->named = column->named || names_dates(span_trim(cell));
    }
}

static bool holds_dates(const struct sheet_column *column) {
    return column->others == 0 && (column->named || column->dates >= column->days);
}

/* Days are fractions, so 14:00 can come as 13:59:59.999997. It means milliseconds. */
static void put_moment(FILE *stream, double since_1970) {
    const double milliseconds = round(1000 * since_1970);
    const time_t seconds = (time_t)floor(milliseconds / 1000);
    struct tm date;
    gmtime_r(&seconds, &date);
    char written[64];
    const bool clock_alone = date.tm_year < 0; /* on day 0, which lies in 1899 */
    strftime(written, sizeof written, clock_alone ? "%H:%M:%S" : "%Y-%m-%d %H:%M:%S", &date);
    fputs(written, stream);
    if (milliseconds > 1000 * (double)seconds)
        fprintf(stream, ".%03.0f", milliseconds - 1000 * (double)seconds);
}

static void put(FILE *stream, const struct sheet_column *column, span cell) {
    struct tm date = {0};
    const char *fraction =
        *cell.text == *DATE_MARK ? strptime(cell.text + 1, "%Y-%m-%d %H:%M:%S", &date) : NULL;
    if (fraction)
        put_moment(stream, (double)timegm(&date) + strtod(fraction, NULL));
    else if (holds_dates(column) && isfinite(number_in(cell)))
        put_moment(stream, (number_in(cell) - DAY_OF_1970) * 86400);
    else
        fwrite(cell.text, 1, cell.length, stream);
}

/* Notes each cell or, given a `copy`, writes it there. */
static void visit_cells(const char *at, struct sheet_column *columns, FILE *copy) {
    for (size_t index = 0; *at; at++) {
        span cell = {at, 0};
        for (bool in_quotes = false; *at && (in_quotes || !strchr(",\n", *at)); cell.length++)
            in_quotes ^= *at++ == '"';
        if (copy)
            put(copy, &columns[index], cell);
        else
            note(&columns[index], cell);
        if (!*at)
            return;
        if (copy)
            putc(*at, copy);
        index = *at == ',' ? (index + 1) % WIDEST_SHEET : 0;
    }
}

static bool refuse_false_dates(const struct sheet_column *columns, const char *name,
                               problem *failure) {
    for (size_t i = 0; i < WIDEST_SHEET; i++)
        if (columns[i].earliest > 1 && 2 * columns[i].earliest > columns[i].dates &&
            !columns[i].named)
            return complain_at(
                failure, (place){.file = name},
                "column %zu comes as dates of about 1900, as do numbers shown with a "
                "unit; give it the format General, or save the sheet as CSV",
                i + 1);
    return true;
}

static bool copy_cells(const char *text, FILE *copy, const char *name, problem *failure) {
    struct sheet_column *columns = calloc(WIDEST_SHEET, sizeof *columns);
    if (!columns)
        return out_of_memory(failure);
    visit_cells(text, columns, NULL);
    visit_cells(text, columns, copy);
    const bool sound = refuse_false_dates(columns, name, failure);
    free(columns);
    return sound && scratch_rewind(copy, failure);
}

FILE *write_dates(FILE *rows, const char *name, problem *failure) {
    putc('\0', rows);
    const size_t size = (size_t)ftell(rows);
    if (!scratch_rewind(rows, failure))
        return NULL;
    char *text = mmap(NULL, size, PROT_READ, MAP_PRIVATE, fileno(rows), 0);
    if (text == MAP_FAILED) {
        out_of_memory(failure);
        return NULL;
    }
    FILE *copy = scratch_open(failure);
    const bool done = copy && copy_cells(text, copy, name, failure);
    munmap(text, size);
    if (!done)
        scratch_close(copy);
    return done ? copy : NULL;
}
