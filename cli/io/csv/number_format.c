/* A cell is copied into plain spelling, piece by piece, and then converted like any other. */
#include "number_format.h"

#include "io/plain_number.h"

#include <math.h>
#include <stdlib.h>

typedef struct {
    span rest;
    char plain[LONGEST_NUMBER + 1]; /* never longer than the cell */
    size_t length;
} respelling;

static bool starts_with(const respelling *number, char letter) {
    return number->rest.length > 0 && number->rest.text[0] == letter;
}

static bool replace_letter(respelling *number, char letter, char plain) {
    if (!starts_with(number, letter))
        return false;
    number->rest = span_after(number->rest, 1);
    number->plain[number->length++] = plain;
    return true;
}

static size_t copy_digits(respelling *number) {
    const span rest = number->rest;
    char *copy = number->plain + number->length;
    size_t count = 0;
    for (; count < rest.length && rest.text[count] >= '0' && rest.text[count] <= '9'; count++)
        copy[count] = rest.text[count];
    number->rest = span_after(rest, count);
    number->length += count;
    return count;
}

static void copy_sign(respelling *number) {
    static const char *const minus[] = {"-", "\u2212", "\u2013", NULL};
    if (span_take_prefix(&number->rest, minus))
        number->plain[number->length++] = '-';
    else if (starts_with(number, '+'))
        number->rest = span_after(number->rest, 1);
}

static bool skip_thousands_mark(respelling *number, char decimal) {
    static const char *const marks[] = {" ", "'", "\u00a0", "\u202f", "\u2009", "\u2019", NULL};
    if (number->rest.length == 0 || starts_with(number, decimal))
        return false;
    if (!starts_with(number, decimal == '.' ? ',' : '.'))
        return span_take_prefix(&number->rest, marks);
    number->rest = span_after(number->rest, 1);
    return true;
}

/* Groups must be regular, as that is all that tells 1,5 from fifteen. Before the last group there
 * may be pairs, as in India's 12,34,567. */
static bool copy_whole_part(respelling *number, char decimal) {
    const bool leading_zero = starts_with(number, '0');
    size_t group = copy_digits(number);
    if (!skip_thousands_mark(number, decimal))
        return true;
    if (leading_zero || group < 1 || group > 3)
        return false;
    for (;;) {
        group = copy_digits(number);
        const bool indian = group == 2 && starts_with(number, ',');
        if (!skip_thousands_mark(number, decimal))
            return group == 3;
        if (group != 3 && !indian)
            return false;
    }
}

static bool respell(respelling *number, char decimal) {
    copy_sign(number);
    const size_t start = number->length;
    if (!copy_whole_part(number, decimal))
        return false;
    const bool whole_digits = number->length > start;
    if (replace_letter(number, decimal, '.')) {
        /* Programs write "5." for five, but "5," is a stray separator. */
        if (copy_digits(number) == 0 && !(whole_digits && decimal == '.'))
            return false;
    } else if (!whole_digits) {
        return false;
    }
    if (replace_letter(number, 'e', 'e') || replace_letter(number, 'E', 'e')) {
        copy_sign(number);
        if (copy_digits(number) == 0)
            return false;
    }
    number->plain[number->length] = '\0';
    return number->rest.length == 0;
}

static bool names_infinity(span cell) {
    static const char *const signs[] = {"-", "+", "\u2212", NULL};
    static const char *const names[] = {"inf", "infinity", "\u221e", NULL};
    span_take_prefix(&cell, signs);
    return span_is_any_of(cell, names);
}

number_status number_read(span cell, char decimal, double *value) {
    if (read_short_number(cell, decimal == '.', value) ||
        (decimal == '.' && plain_number_read(cell.text, cell.length, value)))
        return NUMBER_OK;
    respelling number;
    number.rest = cell;
    number.length = 0;
    if (cell.length > LONGEST_NUMBER || !respell(&number, decimal))
        return names_infinity(cell) ? NUMBER_INFINITE : NUMBER_INVALID;
    return plain_number_read(number.plain, number.length, value) ? NUMBER_OK : NUMBER_INFINITE;
}

bool number_fits_a_mark(span cell) {
    double value = 0;
    return number_read(cell, '.', &value) == NUMBER_OK ||
           number_read(cell, ',', &value) == NUMBER_OK;
}

bool number_is_meant(span cell) {
    static const char *const before[] = {"$", "€", "£", "¥", "₹", "R$", "US$", "(",
                                         "-", "−", "<", ">", "~", "'",  NULL};
    static const char *const after[] = {"%", "‰", "$", "€", "£", "¥", "₹", ")", "-", NULL};
    static const char *const failed_formulas[] = {"#DIV/0!", "#VALUE!", "#REF!", "#NUM!",
                                                  "#NAME?",  "#NULL!",  NULL};
    if (span_is_any_of(cell, failed_formulas))
        return true;
    while (span_take_prefix(&cell, before) || span_take_suffix(&cell, after))
        cell = span_trim(cell);
    double value = 0;
    return number_read(cell, '.', &value) != NUMBER_INVALID ||
           number_read(cell, ',', &value) != NUMBER_INVALID;
}
