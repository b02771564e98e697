#include "check.h"

#include <math.h>
#include <stdio.h>

static char current_case[1024];

void describe_case(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(current_case, sizeof current_case, format, arguments);
    va_end(arguments);
}

void fail_case(const char *file, int line, const char *format, ...) {
    char cause[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    print_error("%s\n    in the case: %s\n", cause, current_case);
    _fail(file, line);
}

void check_near(double actual, double expected, double tolerance, const char *name,
                const char *file, int line) {
    if (!isfinite(tolerance) || !(fabs(actual - expected) <= tolerance))
        fail_case(file, line, "%s is %.17g, not within %.3g of %.17g", name, actual, tolerance,
                  expected);
}

void check_same(double actual, double expected, double tolerance, const char *name,
                const char *file, int line) {
    if (!isnan(actual) || !isnan(expected))
        check_near(actual, expected, tolerance, name, file, line);
}

void check_all_near(size_t count, const double *actual, const double *expected, double tolerance,
                    const char *name, const char *file, int line) {
    for (size_t i = 0; i < count; i++)
        if (!isfinite(tolerance) || !(fabs(actual[i] - expected[i]) <= tolerance))
            fail_case(file, line, "item %zu of %s is %.17g, not within %.3g of %.17g", i, name,
                      actual[i], tolerance, expected[i]);
}

void check_at_most(double small, double large, const char *claim, const char *file, int line) {
    if (!isfinite(large) || !(small <= large))
        fail_case(file, line, "%s does not hold: %.17g against %.17g", claim, small, large);
}
