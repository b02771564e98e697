#include "harness/check.h"
#include "table/times.h"

#include <time.h>

static struct moment moment_of(const char *text) {
    struct moment moment = {0};
    describe_case("%s", text);
    expect(bregman_read_time(text, &moment), "it is refused");
    return moment;
}

static void dates_and_weeks_agree_with_the_c_library(void **state) {
    (void)state;
    for (time_t day = -26000; day < 48000; day++) { /* 1898 to 2101 */
        const time_t clock = (day * day) % 86400, second = day * 86400 + clock;
        struct tm parts;
        char text[40];
        gmtime_r(&second, &parts);
        assert_true(strftime(text, sizeof text, "%Y-%m-%dT%H:%M:%S", &parts));
        const struct moment moment = moment_of(text);
        expect_near(moment.second, (double)second, 0);
        expect_near(moment.day, (double)day, 0);
        expect_near(moment.clock, (double)clock, 0);
        assert_true(strftime(text, sizeof text, "%G-W%V-%u", &parts));
        expect_near(moment_of(text).day, (double)day, 0);
    }
}

static void spellings_of_one_moment_are_equal(void **state) {
    (void)state;
    const char *spellings[] = {"2024-04",
                               "2024Q2",
                               "2024-Q2",
                               "2024-W14",
                               "2024-04-01 00:00",
                               "2024-03-31T24:00",
                               "2024-04-01T00:00:00.000Z",
                               "2024-04-01T02:00+02",
                               "2024-04-01T05:30+0530",
                               "2024-03-31T20:30-03:30"};
    const struct moment midnight = moment_of("2024-04-01"),
                        later = moment_of("2024-04-01 00:00:00.25");
    for (size_t i = 0; i < COUNT(spellings); i++) {
        const struct moment moment = moment_of(spellings[i]);
        expect(compare_moments(&moment, &midnight) == 0, "it is another moment");
        expect(compare_moments(&moment, &later) < 0, "fractions do not count");
    }
    expect_near(moment_of("2024-03-31T20:30-03:30").day, midnight.day - 1, 0);
}

static void what_is_no_time_is_refused(void **state) {
    (void)state;
    const char *texts[] = {"",
                           "2024",
                           "2024-",
                           "2024-13",
                           "2023-02-29",
                           "1900-02-29",
                           "2024-04-31",
                           "2024-1-1",
                           "2024Q5",
                           "2024-W53",
                           "2024-W01-8",
                           "2024-04 10:00",
                           "2024-04-01T",
                           "2024-04-01T24:01",
                           "2024-04-01T10:60",
                           "2024-04-01T10:00:00.",
                           "2024-04-01T10:00+",
                           "2024-04-01T10:00Zx",
                           "2024-04-01x"};
    for (size_t i = 0; i < COUNT(texts); i++) {
        describe_case("%s", texts[i]);
        expect(!bregman_read_time(texts[i], &(struct moment){0}), "it is accepted");
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(dates_and_weeks_agree_with_the_c_library),
        cmocka_unit_test(spellings_of_one_moment_are_equal),
        cmocka_unit_test(what_is_no_time_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
