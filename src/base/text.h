/* Text and numbers, converted the same way whatever the host program's locale. */
#ifndef BREGMAN_BASE_TEXT_H
#define BREGMAN_BASE_TEXT_H

#include "base/arena.h"

#include <stdarg.h>

/* As vsnprintf, but a cut never splits a UTF-8 character. Returns the uncut length. */
size_t bregman_format_into(char *buffer, size_t size, const char *format, va_list arguments)
    __attribute__((format(printf, 3, 0)));
char *bregman_format(struct arena *arena, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
char *bregman_copy_text(struct arena *arena, const char *text);

enum { WRITTEN_NUMBER_SIZE = 32 };
/* Writes the number in 15 digits or, if those do not read back exactly, 17. Returns `text`. */
char *bregman_write_number(char text[WRITTEN_NUMBER_SIZE], double number);
/* The same, but with 16 digits if those are enough, as Python writes it. 3.0 is 3. */
char *bregman_write_shortest(char text[WRITTEN_NUMBER_SIZE], double number);

/* Reads the finite number at *text, and moves past it and any spaces. */
bool bregman_read_number(const char **text, double *number);
/* The same, but it may be infinite. */
bool bregman_read_limit(const char **text, double *number);

/* Equal but for the case of A to Z. strcasecmp follows the locale, and in Turkish I is not i. */
bool bregman_same_word(const char *a, const char *b);

/* "true" or "false" for those words in any case, as programs change it on saving; else the text. */
static inline const char *plain_truth(const char *text, size_t length) {
    return length == 4 && bregman_same_word(text, "true")    ? "true"
           : length == 5 && bregman_same_word(text, "false") ? "false"
                                                             : text;
}

/* The first `length` bytes in lower case, without outer spaces: the form in which names match. */
char *bregman_fold(struct arena *arena, const char *text, size_t length);
/* The same, into room for length + 1 bytes. */
char *bregman_fold_into(char *folded, const char *text, size_t length);

/* In a pattern, * stands for any run of characters. */
bool bregman_pattern_matches(const char *pattern, const char *folded);

#endif
