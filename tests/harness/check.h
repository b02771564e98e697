/* cmocka, and comparisons of numbers that say which case of a sweep failed. */
#ifndef ENGINE_CHECK_H
#define ENGINE_CHECK_H

#include <setjmp.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))
#define PRINTF_LIKE(pattern, first) __attribute__((format(printf, pattern, first)))

/* Names the case at hand in every failure, until the next call. */
void describe_case(const char *format, ...) PRINTF_LIKE(1, 2);

void fail_case(const char *file, int line, const char *format, ...) PRINTF_LIKE(3, 4);

#define expect(condition, ...) ((condition) ? (void)0 : fail_case(__FILE__, __LINE__, __VA_ARGS__))

/* NaN fails all of these but expect_same, where it stands for a missing figure and matches NaN. */
#define expect_near(actual, expected, tolerance)                                                   \
    check_near(actual, expected, tolerance, #actual, __FILE__, __LINE__)
#define expect_same(actual, expected, tolerance)                                                   \
    check_same(actual, expected, tolerance, #actual, __FILE__, __LINE__)
#define expect_all_near(count, actual, expected, tolerance)                                        \
    check_all_near(count, actual, expected, tolerance, #actual, __FILE__, __LINE__)
#define expect_at_most(small, large)                                                               \
    check_at_most(small, large, #small " <= " #large, __FILE__, __LINE__)

void check_near(double actual, double expected, double tolerance, const char *name,
                const char *file, int line);
void check_same(double actual, double expected, double tolerance, const char *name,
                const char *file, int line);
void check_all_near(size_t count, const double *actual, const double *expected, double tolerance,
                    const char *name, const char *file, int line);
void check_at_most(double small, double large, const char *claim, const char *file, int line);

#endif
