/* Numbers as people write them: +1.5, −2, 1,5 and 1 234,5. */
#ifndef BREGMAN_CLI_IO_CSV_NUMBER_FORMAT_H
#define BREGMAN_CLI_IO_CSV_NUMBER_FORMAT_H

#include "io/span.h"

#include <stdint.h>

typedef enum { NUMBER_OK, NUMBER_INFINITE, NUMBER_INVALID } number_status;

/* `decimal` is '.' or ','. The other one may mark thousands, as may a space or an apostrophe. */
number_status number_read(span cell, char decimal, double *value);

/* Whether a cell is a finite number with one decimal mark or the other. */
bool number_fits_a_mark(span cell);

/* Whether a cell was meant as a number, even if it cannot be used as one: 12%, $5, (3), inf. */
bool number_is_meant(span cell);

/* Up to 15 digits are exact in a double, and so is a power of ten that small, so one division
 * rounds correctly (Clinger 1990). */
static inline bool read_short_number(span text, bool may_have_point, double *value) {
    static const double tens[] = {1,   1e1, 1e2,  1e3,  1e4,  1e5,  1e6, 1e7,
                                  1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14};
    if (text.length == 1 && text.text[0] >= '0' && text.text[0] <= '9') {
        *value = text.text[0] - '0';
        return true;
    }
    if (text.length < 2 || text.length > 15)
        return false;
    const bool negative = text.text[0] == '-';
    size_t decimals = 0;
    int64_t digits = 0;
    for (size_t i = negative; i < text.length; i++) {
        const unsigned digit = (unsigned char)text.text[i] - (unsigned)'0';
        if (digit < 10)
            digits = 10 * digits + digit;
        else if (text.text[i] == '.' && may_have_point && decimals == 0 && i + 1 < text.length)
            decimals = text.length - 1 - i;
        else
            return false;
    }
    /* Signs come at random, so a branch on them would often be mispredicted. */
    static const double signs[] = {1, -1};
    *value = signs[negative] * (decimals > 0 ? (double)digits / tens[decimals] : (double)digits);
    return true;
}

#endif
