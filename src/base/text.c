#include "base/text.h"

#include "base/category.h"
#include "base/system.h"

#include <bregman/host.h>

#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>
#include <wctype.h>

/* Switches this thread alone, and returns what `leave_locale` needs. */
static locale_t enter_locale(const char *name) {
    const locale_t locale = newlocale(LC_CTYPE_MASK | LC_NUMERIC_MASK, name, (locale_t)0);
    return locale ? uselocale(locale) : (locale_t)0;
}

static void leave_locale(locale_t earlier) {
    if (earlier)
        freelocale(uselocale(earlier));
}

static bool is_ascii(char byte) {
    return (unsigned char)byte < 0x80;
}

size_t bregman_format_into(char *buffer, size_t size, const char *format, va_list arguments) {
    const locale_t earlier = enter_locale("C");
    const int written = vsnprintf(buffer, size, format, arguments);
    leave_locale(earlier);
    const size_t length = written > 0 ? (size_t)written : 0;
    if (size > 0 && length >= size)
        for (size_t end = size - 1; end > 0 && !is_ascii(buffer[end - 1]); end--)
            buffer[end - 1] = '\0';
    return length;
}

char *bregman_format(struct arena *arena, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const size_t size = bregman_format_into(NULL, 0, format, arguments) + 1;
    va_end(arguments);
    char *text = bregman_allocate(arena, size, 1);
    if (text) {
        va_start(arguments, format);
        bregman_format_into(text, size, format, arguments);
        va_end(arguments);
    }
    return text;
}

char *bregman_copy_text(struct arena *arena, const char *text) {
    const size_t size = strlen(text) + 1;
    char *copy = bregman_allocate(arena, size, 1);
    return copy ? memcpy(copy, text, size) : NULL;
}

/* Adds `step` digits at a time, until the text reads back exactly. */
static char *write_digits(char *text, double number, int digits, int step) {
    const locale_t earlier = enter_locale("C");
    char trial[WRITTEN_NUMBER_SIZE] = "";
    do
        snprintf(trial, sizeof trial, "%.*g", digits, number + 0.0);
    while ((digits += step) <= 17 && strtod(trial, NULL) != number);
    leave_locale(earlier);
    return memcpy(text, trial, sizeof trial);
}

char *bregman_write_number(char text[WRITTEN_NUMBER_SIZE], double number) {
    return write_digits(text, number, 15, 2);
}

char *bregman_write_shortest(char text[WRITTEN_NUMBER_SIZE], double number) {
    const bool has_16_places = fabs(number) >= 1e15 && fabs(number) < 1e16; /* so no exponent */
    return write_digits(text, number, has_16_places ? 16 : 15, 1);
}

bool bregman_read_limit(const char **text, double *number) {
    char *end = NULL;
    const locale_t earlier = enter_locale("C");
    *number = strtod(*text, &end);
    leave_locale(earlier);
    const bool found = end != *text && !isnan(*number);
    *text = end + strspn(end, " ");
    return found;
}

bool bregman_read_number(const char **text, double *number) {
    return bregman_read_limit(text, number) && isfinite(*number);
}

static char lower_ascii(char byte) {
    return (char)(byte >= 'A' && byte <= 'Z' ? byte - 'A' + 'a' : byte);
}

bool bregman_same_word(const char *a, const char *b) {
    for (; *a && lower_ascii(*a) == lower_ascii(*b); a++)
        b++;
    return *a == *b;
}

static locale_t unicode; /* read from the disk, and so only once */

static void load_unicode(void) {
    unicode = newlocale(LC_CTYPE_MASK, UNICODE_LOCALE, (locale_t)0);
}

/* Returns the thread's earlier locale, or 0 if it could not be changed. */
static locale_t enter_unicode(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load_unicode);
    return unicode ? uselocale(unicode) : (locale_t)0;
}

/* Lowers the letters beyond ASCII in place, but for the few whose length would change. */
static void fold_wide_letters(char *text, size_t length) {
    const locale_t earlier = enter_unicode();
    for (size_t i = 0; earlier && i < length; i++) {
        wchar_t letter = 0;
        char lowered[16];
        const size_t size = mbrtowc(&letter, text + i, length - i, &(mbstate_t){0});
        if (size <= length - i &&
            wcrtomb(lowered, (wchar_t)towlower((wint_t)letter), &(mbstate_t){0}) == size)
            memcpy(text + i, lowered, size);
    }
    if (earlier)
        uselocale(earlier);
}

/* The letter at `text`, of `size` bytes, raised and then lowered, which joins ς with σ and ı with
 * i. Returns its new size. One that would grow stays. */
static size_t fold_wide_case(const char *text, size_t length, size_t *size, char folded[16]) {
    wchar_t letter = 0;
    *size = mbrtowc(&letter, text, length, &(mbstate_t){0});
    if (*size <= length) {
        letter = (wchar_t)towlower(towupper((wint_t)letter));
        folded[0] = folded[1] = 's';
        const size_t written = letter == L'ß' ? 2 : wcrtomb(folded, letter, &(mbstate_t){0});
        if (written <= *size)
            return written;
    }
    *size = *size <= length ? *size : 1;
    memcpy(folded, text, *size);
    return *size;
}

size_t bregman_fold_case(char *text, size_t length) {
    const locale_t earlier = enter_unicode();
    size_t end = 0;
    for (size_t i = 0, size = 1; i < length; i += size) {
        char folded[16] = {lower_ascii(text[i])};
        size = 1;
        const size_t written =
            is_ascii(text[i]) || !earlier ? 1 : fold_wide_case(text + i, length - i, &size, folded);
        for (size_t b = 0; b < written; b++)
            text[end++] = folded[b];
    }
    if (earlier)
        uselocale(earlier);
    return end;
}

/* A round must not allocate, so long text is folded a piece at a time. */
uint64_t bregman_key_of_folded(uint64_t within, const char *text, size_t length) {
    char piece[1024];
    for (size_t size = 0; length > 0; text += size, length -= size) {
        size = length < sizeof piece ? length : sizeof piece;
        while (size < length && size > 1 && (text[size] & 0xC0) == 0x80)
            size--;
        within =
            bregman_feature_key(within, piece, bregman_fold_case(memcpy(piece, text, size), size));
    }
    return within;
}

char *bregman_fold_into(char *folded, const char *text, size_t length) {
    for (; length > 0 && (text[0] == ' ' || text[0] == '\t'); length--)
        text++;
    while (length > 0 && (text[length - 1] == ' ' || text[length - 1] == '\t'))
        length--;
    bool ascii = true;
    for (size_t i = 0; i < length; i++) {
        folded[i] = lower_ascii(text[i]);
        ascii = ascii && is_ascii(text[i]);
    }
    folded[length] = '\0';
    if (!ascii)
        fold_wide_letters(folded, length);
    return folded;
}

char *bregman_fold(struct arena *arena, const char *text, size_t length) {
    char *room = bregman_allocate(arena, length + 1, 1);
    return room ? bregman_fold_into(room, text, length) : NULL;
}

/* Only the latest star ever needs to take more, so there is no recursion. */
bool bregman_pattern_matches(const char *pattern, const char *folded) {
    const char *after_star = NULL, *taken = NULL;
    while (*folded) {
        if (*pattern == '*') {
            after_star = ++pattern;
            taken = folded;
        } else if (*pattern == *folded) {
            pattern++;
            folded++;
        } else if (after_star) {
            pattern = after_star;
            folded = ++taken;
        } else {
            return false;
        }
    }
    return pattern[strspn(pattern, "*")] == '\0';
}
