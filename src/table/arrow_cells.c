/* The layouts are those of "Arrow Columnar Format", and the formats those of "The Arrow C data
 * interface", both at arrow.apache.org/docs/format. */
#include "table/arrow_cells.h"

#include "base/error.h"
#include "base/text.h"
#include "table/times.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

/* Buffers need not be aligned. */
#define ITEM(type, buffer, at)                                                                     \
    (*(type *)memcpy(&(type){0}, (const char *)(buffer) + (at) * sizeof(type), sizeof(type)))

/* ---- Types ---- */

static bool has_runs(const struct ArrowSchema *type) {
    return type->format[0] == '+' && type->format[1] == 'r';
}

const struct ArrowSchema *bregman_arrow_values(const struct ArrowSchema *type) {
    while (type->dictionary || has_runs(type))
        type = type->dictionary ? type->dictionary : type->children[1];
    return type;
}

enum arrow_kind bregman_arrow_kind(const struct ArrowSchema *type) {
    static const enum arrow_kind by_first_letter[128] = {
        ['b'] = ARROW_TRUTH, ['c'] = ARROW_WHOLE,   ['C'] = ARROW_WHOLE,  ['s'] = ARROW_WHOLE,
        ['S'] = ARROW_WHOLE, ['i'] = ARROW_WHOLE,   ['I'] = ARROW_WHOLE,  ['l'] = ARROW_WHOLE,
        ['L'] = ARROW_WHOLE, ['e'] = ARROW_REAL,    ['f'] = ARROW_REAL,   ['g'] = ARROW_REAL,
        ['n'] = ARROW_REAL,  ['d'] = ARROW_DECIMAL, ['u'] = ARROW_STRING, ['U'] = ARROW_STRING};
    type = bregman_arrow_values(type);
    const char first = type->format[0], second = type->format[1];
    for (int64_t i = 0; i < type->n_children; i++)
        if (bregman_arrow_kind(type->children[i]) == ARROW_OTHER)
            return ARROW_OTHER;
    if (first == 't' && (second == 'd' || second == 's' || second == 't'))
        return ARROW_TIME;
    if (strcmp(type->format, "_pli128") == 0) /* polars' own, for its Int128 */
        return ARROW_DECIMAL;
    if (first == '+' && second == 's')
        return ARROW_STRUCT;
    if (first == '+' && (second == 'l' || second == 'L' || second == 'w'))
        return ARROW_LIST;
    return first == 'v' && second == 'u' ? ARROW_STRING : by_first_letter[first & 127];
}

/* ---- Values ---- */

static bool bit_at(const void *bits, int64_t at) {
    return ((const uint8_t *)bits)[at / 8] >> at % 8 & 1;
}

/* Of the format L, the bits. */
static int64_t whole_at(char format, const void *values, int64_t at) {
    switch (format) {
    case 'b':
        return bit_at(values, at);
    case 'c':
        return ITEM(int8_t, values, at);
    case 'C':
        return ITEM(uint8_t, values, at);
    case 's':
        return ITEM(int16_t, values, at);
    case 'S':
        return ITEM(uint16_t, values, at);
    case 'i':
        return ITEM(int32_t, values, at);
    case 'I':
        return ITEM(uint32_t, values, at);
    default:
        return ITEM(int64_t, values, at);
    }
}

/* The first run that ends after `at`. */
static int64_t find_run(char format, const struct ArrowArray *ends, int64_t at) {
    int64_t low = 0;
    for (int64_t high = ends->length - 1; low < high;) {
        const int64_t middle = low + (high - low) / 2;
        if (whole_at(format, ends->buffers[1], ends->offset + middle) > at)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

struct arrow_cell bregman_arrow_cell(const struct ArrowSchema *type, const struct ArrowArray *array,
                                     int64_t row) {
    const int64_t at = array->offset + row;
    if (has_runs(type))
        return bregman_arrow_cell(type->children[1], array->children[1],
                                  find_run(type->children[0]->format[0], array->children[0], at));
    if (type->format[0] == 'n' ||
        (array->null_count != 0 && array->buffers[0] && !bit_at(array->buffers[0], at)))
        return (struct arrow_cell){0};
    if (type->dictionary)
        return bregman_arrow_cell(type->dictionary, array->dictionary,
                                  whole_at(type->format[0], array->buffers[1], at));
    return (struct arrow_cell){type, array, at};
}

/* IEEE 754's binary16: a sign, 5 bits of exponent and 10 of fraction. */
static double from_half(uint16_t bits) {
    const int exponent = bits >> 10 & 31, fraction = bits & 1023;
    const double size = exponent == 31  ? (fraction ? NAN : INFINITY)
                        : exponent == 0 ? ldexp(fraction, -24)
                                        : ldexp(1024 + fraction, exponent - 25);
    return bits >> 15 ? -size : size;
}

double bregman_arrow_number(const struct arrow_cell *cell) {
    if (!cell->array)
        return NAN;
    const char format = cell->type->format[0];
    const void *values = cell->array->buffers[1];
    return format == 'g'   ? ITEM(double, values, cell->at)
           : format == 'f' ? ITEM(float, values, cell->at)
           : format == 'e' ? from_half(ITEM(uint16_t, values, cell->at))
           : format == 'L' ? (double)ITEM(uint64_t, values, cell->at)
                           : (double)whole_at(format, values, cell->at);
}

static const char *string_at(struct arrow_cell cell, size_t *length) {
    enum { VIEW_SIZE = 16, LONGEST_INLINE = 12 };
    const void **buffers = cell.array->buffers;
    if (cell.type->format[0] == 'v') { /* a length, then the text or its start, buffer and offset */
        const char *view = (const char *)buffers[1] + VIEW_SIZE * cell.at;
        *length = ITEM(uint32_t, view, 0);
        return *length <= LONGEST_INLINE
                   ? view + sizeof(uint32_t)
                   : (const char *)buffers[2 + ITEM(int32_t, view, 2)] + ITEM(int32_t, view, 3);
    }
    const char offsets = cell.type->format[0] == 'u' ? 'i' : 'l';
    const int64_t start = whole_at(offsets, buffers[1], cell.at);
    *length = (size_t)(whole_at(offsets, buffers[1], cell.at + 1) - start);
    return *length ? (const char *)buffers[2] + start : "";
}

/* ---- Text ---- */

static void put(struct arrow_writer *out, const char *text, size_t length) {
    if (length && bregman_grow(out->arena, &out->bytes, &out->room, out->size + length, 1)) {
        memcpy(out->bytes + out->size, text, length);
        out->size += length;
    }
}

__attribute__((format(printf, 2, 3))) static void print(struct arrow_writer *out,
                                                        const char *format, ...) {
    char text[96];
    va_list arguments;
    va_start(arguments, format);
    put(out, text, bregman_format_into(text, sizeof text, format, arguments));
    va_end(arguments);
}

/* Divides a number of base 2³² by 10, and returns the remainder. */
static char pop_digit(uint32_t *limbs, size_t count) {
    uint64_t rest = 0;
    while (count-- > 0) {
        rest = rest % 10 << 32 | limbs[count];
        limbs[count] = (uint32_t)(rest / 10);
    }
    return (char)('0' + rest % 10);
}

/* The format is d:PRECISION,SCALE[,BITS], and the value an integer in two's complement ÷ 10^SCALE.
 */
static void write_decimal(struct arrow_writer *out, struct arrow_cell cell) {
    enum { MOST_LIMBS = 8, MOST_DIGITS = 78 };
    const char *comma = strchr(cell.type->format, ',');
    char *rest = NULL, digits[MOST_DIGITS] = "";
    long scale = strtol(comma ? comma + 1 : "0", &rest, 10), count = 0, lowest = 0;
    const size_t width = *rest ? strtoul(rest + 1, NULL, 10) / 32 : 4;
    uint32_t limbs[MOST_LIMBS] = {0};
    memcpy(limbs, (const char *)cell.array->buffers[1] + 4 * width * cell.at, 4 * width);
    const bool negative = limbs[width - 1] >> 31;
    for (size_t i = 0, carry = 1; negative && i < width; i++) {
        limbs[i] = ~limbs[i] + (uint32_t)carry;
        carry = carry && limbs[i] == 0;
    }
    while (memcmp(limbs, (uint32_t[MOST_LIMBS]){0}, sizeof limbs) != 0)
        digits[count++] = pop_digit(limbs, width);
    scale = count ? scale : 0;
    while (lowest < scale && lowest < count && digits[lowest] == '0')
        lowest++;
    put(out, "-", negative);
    for (long i = count > scale ? count - 1 : scale; i >= (scale < 0 ? scale : lowest); i--) {
        put(out, ".", i == scale - 1);
        put(out, i >= 0 && i < count ? &digits[i] : "0", 1);
    }
}

static bregman_status find_offset(const struct arrow_writer *out, const char *zone, int64_t second,
                                  int *ahead, bregman_error *error) {
    char epoch[32] = "1970-01-01T00:00";
    struct moment moment;
    strncat(epoch, strcmp(zone, "UTC") == 0 ? "Z" : zone, sizeof "+01:00");
    if (bregman_read_time(epoch, &moment))
        *ahead = (int)-moment.second;
    else if (!out->zones)
        return FAIL(error, BREGMAN_UNSUPPORTED, "the zone %.80s needs the zones callback", zone);
    else if (out->zones(out->user, zone, second, ahead) != 0)
        return STOPPED_BY(error, "zones");
    return BREGMAN_OK;
}

/* Fills in the pattern's runs of zeros. printf would take longer than playing the row. */
static void put_fields(struct arrow_writer *out, char *pattern, const int *fields, size_t count) {
    const size_t length = strlen(pattern);
    int field = fields[--count];
    for (size_t i = length; i-- > 0;)
        if (pattern[i] == '0') {
            pattern[i] = (char)('0' + field % 10);
            field /= 10;
        } else {
            field = fields[--count];
        }
    put(out, pattern, length);
}

/* The end that NumPy leaves off a time or, if it has a zone, Python. So a time has one name. */
static const char *needless_zeros(const struct tm *t, int64_t nanoseconds, bool zoned) {
    if (nanoseconds % 1000 != 0)
        return "";
    if (nanoseconds != 0)
        return zoned || nanoseconds % 1000000 != 0 ? "000" : "000000";
    if (zoned || t->tm_sec != 0)
        return ".000000000";
    return t->tm_hour != 0 || t->tm_min != 0 ? ":00.000000000" : "T00:00:00.000000000";
}

static int64_t ticks_a_second(char unit) {
    return unit == 'n' ? 1000000000 : unit == 'u' ? 1000000 : unit == 'm' ? 1000 : 1;
}

/* The formats are tts and ttm, of 32 bits, and ttu and ttn. The text is that of Python's times. */
static bregman_status write_clock(struct arrow_writer *out, struct arrow_cell cell,
                                  bregman_error *error) {
    const char unit = cell.type->format[2];
    const int64_t rate = ticks_a_second(unit);
    const int64_t ticks = whole_at(rate <= 1000 ? 'i' : 'l', cell.array->buffers[1], cell.at);
    if (ticks < 0 || ticks >= 86400 * rate)
        return FAIL(error, BREGMAN_BAD_DATA, "a time of day lies outside the day: correct it");
    const int second = (int)(ticks / rate), microseconds = (int)(ticks % rate * 1000000 / rate);
    put_fields(out, (char[]){"00:00:00"}, (int[]){second / 3600, second / 60 % 60, second % 60}, 3);
    if (microseconds != 0)
        print(out, ".%06d", microseconds);
    return BREGMAN_OK;
}

/* The formats are tdD, tdm and tsUNIT:ZONE. */
static bregman_status write_time(struct arrow_writer *out, struct arrow_cell cell,
                                 bregman_error *error) {
    static const int64_t BILLION = 1000000000, YEAR_1 = -62135596800, YEAR_10000 = 253402300800;
    const char unit = cell.type->format[2];
    const char *zone = cell.type->format + (cell.type->format[1] == 's' ? 4 : 3);
    const int64_t rate = ticks_a_second(unit);
    const int64_t ticks = whole_at(unit == 'D' ? 'i' : 'l', cell.array->buffers[1], cell.at);
    const int64_t second = unit == 'D' ? ticks * 86400 : ticks / rate - (ticks % rate < 0);
    const int64_t nanoseconds = (ticks % rate + rate) % rate * (BILLION / rate);
    int ahead = 0;
    struct tm t;
    if (second < YEAR_1 || second >= YEAR_10000)
        return FAIL(error, BREGMAN_BAD_DATA, "a time lies outside the years 1 to 9999: correct it");
    if (*zone)
        TRY(find_offset(out, zone, second, &ahead, error));
    const int minutes = ahead / 60;
    gmtime_r(&(time_t){second + 60L * minutes}, &t);
    const int fields[] = {t.tm_year + 1900, t.tm_mon + 1, t.tm_mday,       t.tm_hour,
                          t.tm_min,         t.tm_sec,     (int)nanoseconds};
    put_fields(out, (char[]){"0000-00-00T00:00:00.000000000"}, fields, 7);
    out->size -= out->arena->failed ? 0 : strlen(needless_zeros(&t, nanoseconds, *zone));
    if (*zone) {
        put(out, minutes < 0 ? "-" : "+", 1);
        put_fields(out, (char[]){"00:00"}, (int[]){abs(minutes) / 60, abs(minutes) % 60}, 2);
    }
    return BREGMAN_OK;
}

static void write_json_string(struct arrow_writer *out, const char *text, size_t length) {
    put(out, "\"", 1);
    for (size_t i = 0; i < length; i++)
        if ((unsigned char)text[i] < ' ' || text[i] == '"' || text[i] == '\\')
            print(out, "\\u%04x", text[i]);
        else
            put(out, &text[i], 1);
    put(out, "\"", 1);
}

static bregman_status write_value(struct arrow_writer *out, struct arrow_cell cell, bool in_json,
                                  bregman_error *error);

static bregman_status write_struct(struct arrow_writer *out, struct arrow_cell cell,
                                   bregman_error *error) {
    put(out, "{", 1);
    for (size_t i = 0; i < (size_t)cell.type->n_children; i++) {
        const char *name = cell.type->children[i]->name;
        put(out, ",", i > 0);
        write_json_string(out, name, name ? strlen(name) : 0);
        put(out, ":", 1);
        TRY(write_value(out, arrow_field(cell, i), true, error));
    }
    put(out, "}", 1);
    return BREGMAN_OK;
}

/* The formats +l and +L have offsets, and +w:LENGTH needs none. */
static int64_t list_start(struct arrow_cell cell, int64_t at) {
    const char *format = cell.type->format;
    return format[1] == 'w' ? at * strtol(format + 3, NULL, 10)
                            : whole_at(format[1] == 'l' ? 'i' : 'l', cell.array->buffers[1], at);
}

static bregman_status write_list(struct arrow_writer *out, struct arrow_cell cell,
                                 bregman_error *error) {
    const int64_t start = list_start(cell, cell.at), end = list_start(cell, cell.at + 1);
    put(out, "[", 1);
    for (int64_t i = start; i < end; i++) {
        put(out, ",", i > start);
        TRY(write_value(out, bregman_arrow_cell(cell.type->children[0], cell.array->children[0], i),
                        true, error));
    }
    put(out, "]", 1);
    return BREGMAN_OK;
}

static bregman_status write_value(struct arrow_writer *out, struct arrow_cell cell, bool in_json,
                                  bregman_error *error) {
    const enum arrow_kind kind = cell.array ? bregman_arrow_kind(cell.type) : ARROW_REAL;
    if (kind == ARROW_REAL && isnan(bregman_arrow_number(&cell))) {
        put(out, "null", in_json ? 4 : 0);
    } else if (kind == ARROW_REAL) {
        char digits[WRITTEN_NUMBER_SIZE];
        put(out, digits, strlen(bregman_write_shortest(digits, bregman_arrow_number(&cell))));
    } else if (kind == ARROW_TRUTH && (in_json || out->truth_in_words)) {
        static const char *const words[][2] = {{"False", "True"}, {"false", "true"}};
        print(out, "%s", words[in_json][bregman_arrow_number(&cell) != 0]);
    } else if (kind == ARROW_TRUTH || kind == ARROW_WHOLE) {
        const char format = cell.type->format[0];
        print(out, format == 'L' ? "%" PRIu64 : "%" PRId64,
              whole_at(format, cell.array->buffers[1], cell.at));
    } else if (kind == ARROW_DECIMAL) {
        write_decimal(out, cell);
    } else if (kind == ARROW_TIME) {
        put(out, "\"", in_json);
        TRY((cell.type->format[1] == 't' ? write_clock : write_time)(out, cell, error));
        put(out, "\"", in_json);
    } else if (kind == ARROW_STRING) {
        size_t length = 0;
        const char *text = string_at(cell, &length);
        if (memchr(text, '\0', length))
            return FAIL(error, BREGMAN_BAD_DATA, "the text holds a NUL character: remove it");
        (in_json ? write_json_string : put)(out, text, length);
    } else {
        return (kind == ARROW_LIST ? write_list : write_struct)(out, cell, error);
    }
    return BREGMAN_OK;
}

bregman_status bregman_arrow_write(struct arrow_writer *out, struct arrow_cell cell,
                                   bregman_error *error) {
    TRY(write_value(out, cell, false, error));
    put(out, "", 1);
    return out->arena->failed ? OUT_OF_MEMORY(error) : BREGMAN_OK;
}
