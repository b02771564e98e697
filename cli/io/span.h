/* A stretch of UTF-8 text that lies in someone else's buffer, with no NUL at its end. */
#ifndef BREGMAN_CLI_IO_SPAN_H
#define BREGMAN_CLI_IO_SPAN_H

#include <stdbool.h>
#include <stddef.h>
#include <string.h>

typedef struct {
    const char *text;
    size_t length;
} span;

static inline span span_of(const char *text) {
    return (span){text, strlen(text)};
}

static inline span span_after(span whole, size_t skipped) {
    return (span){whole.text + skipped, whole.length - skipped};
}

static inline bool span_has(span whole, char letter) {
    return memchr(whole.text, letter, whole.length) != NULL;
}

/* Lists of choices end with NULL. Each `take` cuts off the first choice that matches. */
bool span_take_prefix(span *whole, const char *const *choices);
bool span_take_suffix(span *whole, const char *const *choices);
bool span_is_any_of(span whole, const char *const *choices); /* in any letter case */

/* Without the blanks around it, nor the unseen marks of direction and byte order. */
span span_trim(span whole);

/* Text made fit for a message: short, and on one line. */
typedef struct {
    char text[64];
} excerpt;

excerpt excerpt_of(span whole);

#endif
