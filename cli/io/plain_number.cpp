/* The only C++ here: <charconv> is several times faster than strtod, and C has no shortest form. */
#include "plain_number.h"

#include <charconv>
#include <cmath>
#include <cstdlib>
#include <cstring>

/* from_chars does not say which way a number is out of range, and 1e-999 is as good as 0. */
static double out_of_range(const char *text, size_t length) {
    char copy[LONGEST_NUMBER + 1] = "inf";
    if (length <= LONGEST_NUMBER)
        *(static_cast<char *>(std::memcpy(copy, text, length)) + length) = '\0';
    return std::strtod(copy, nullptr);
}

bool plain_number_read(const char *text, size_t length, double *value) {
    double number = 0; /* reading `*value` back would wait for its cache line */
    const auto [end, error] = std::from_chars(text, text + length, number);
    if (error == std::errc::result_out_of_range)
        number = out_of_range(text, length);
    *value = number;
    return error != std::errc::invalid_argument && end == text + length && std::isfinite(number);
}

size_t plain_number_write(double value, char text[PLAIN_NUMBER_SIZE]) {
    /* Left to choose, to_chars would write 100000 as 1e+05. */
    const double size = std::fabs(value);
    const bool ordinary = size == 0 || (size >= 1e-4 && size < 1e16);
    const auto format = ordinary ? std::chars_format::fixed : std::chars_format::scientific;
    char *end = std::to_chars(text, text + PLAIN_NUMBER_SIZE - 1, value, format).ptr;
    *end = '\0';
    return static_cast<size_t>(end - text);
}
