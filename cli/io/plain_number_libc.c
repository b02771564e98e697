/* plain_number.h without C++: for the Python package, and where <charconv> lacks doubles, as before
 * macOS 26. The thread must be in the C locale. */
#include "plain_number.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

bool plain_number_read(const char *text, size_t length, double *value) {
    char copy[LONGEST_NUMBER + 1], *end = NULL;
    if (length == 0 || length > LONGEST_NUMBER || text[0] == '+')
        return false;
    memcpy(copy, text, length);
    copy[length] = '\0';
    if (strspn(copy, "0123456789+-.eE") < length) /* strtod also takes blanks, words and hex */
        return false;
    *value = strtod(copy, &end);
    return end == copy + length && isfinite(*value);
}

/* If fewer than 15 digits will do for a normal number, %.15g gives those and drops the zeros. */
size_t plain_number_write(double value, char text[PLAIN_NUMBER_SIZE]) {
    const double size = fabs(value);
    const bool is_long = size >= 1e15 && size < 1e16; /* and yet is written out */
    const bool is_huge = size >= 1e16 && size < 1e17; /* where %.17g would write no exponent */
    for (int digits = size < DBL_MIN ? 1 : DBL_DIG + is_long;; digits++) {
        const bool is_last = digits == DBL_DECIMAL_DIG;
        const int length = is_huge && is_last
                               ? snprintf(text, PLAIN_NUMBER_SIZE, "%.16e", value)
                               : snprintf(text, PLAIN_NUMBER_SIZE, "%.*g", digits, value);
        if (is_last || strtod(text, NULL) == value)
            return (size_t)length;
    }
}
