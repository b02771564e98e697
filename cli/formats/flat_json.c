#include "flat_json.h"

#include <float.h>

static bool take_letter(span *rest, char letter) {
    while (rest->length > 0 && rest->text[0] == ' ')
        *rest = span_after(*rest, 1);
    const bool found = rest->length > 0 && rest->text[0] == letter;
    *rest = span_after(*rest, found);
    return found;
}

/* From after its opening quote. False if it has an escape. */
static bool take_string(span *rest, span *string) {
    size_t length = 0;
    while (length < rest->length && rest->text[length] != '"' && rest->text[length] != '\\' &&
           (unsigned char)rest->text[length] >= ' ')
        length++;
    *string = (span){rest->text, length};
    *rest = span_after(*rest, length);
    return rest->length > 0 && rest->text[0] == '"' && take_letter(rest, '"');
}

static size_t digits_from(span text, size_t start) {
    size_t end = start;
    while (end < text.length && text.text[end] >= '0' && text.text[end] <= '9')
        end++;
    return end - start;
}

/* 1.50 and 1.5 must be one label. A double keeps 15 digits, so those only lose their last zeros. */
static bool take_number(span *rest, span *number, char room[PLAIN_NUMBER_SIZE]) {
    const char *text = rest->text;
    const size_t sign = text[0] == '-', whole = digits_from(*rest, sign);
    size_t end = sign + whole;
    const size_t decimals =
        end < rest->length && text[end] == '.' ? digits_from(*rest, end + 1) : 0;
    end += decimals + (decimals > 0);
    const bool has_exponent = end < rest->length && (text[end] == 'e' || text[end] == 'E');
    if (has_exponent) {
        end += 1 + (end + 1 < rest->length && (text[end + 1] == '-' || text[end + 1] == '+'));
        end += digits_from(*rest, end);
    }
    *number = (span){text, end};
    *rest = span_after(*rest, end);
    if (whole == 0 || (whole > 1 && text[sign] == '0'))
        return false;
    if (decimals == 0 && !has_exponent)
        return !sign || text[sign] != '0';
    if (has_exponent || whole + decimals > DBL_DIG ||
        (decimals > 4 && memcmp(text + sign, "0.0000", 6) == 0)) {
        double value = 0;
        if (!plain_number_read(text, end, &value))
            return false;
        *number = (span){room, plain_number_write(value, room)};
        return true;
    }
    while (text[number->length - 1] == '0')
        number->length--;
    number->length -= text[number->length - 1] == '.';
    return true;
}

bool flat_key(span *rest, char before, span *key) {
    return take_letter(rest, before) && take_letter(rest, '"') && take_string(rest, key) &&
           take_letter(rest, ':');
}

bool flat_value(span *rest, span *cell, char room[PLAIN_NUMBER_SIZE]) {
    static const char *const nothing[] = {"null", "NaN", NULL};
    static const char *const truths[] = {"true", "false", NULL};
    if (take_letter(rest, '"'))
        return take_string(rest, cell);
    if (rest->length > 0 && rest->text[0] <= '9')
        return take_number(rest, cell, room);
    const span start = *rest;
    *cell = (span){0};
    if (!span_take_prefix(rest, truths))
        return span_take_prefix(rest, nothing);
    *cell = (span){start.text, start.length - rest->length};
    return true;
}

bool flat_ends(span rest) {
    return take_letter(&rest, '}') && rest.length == 0;
}
