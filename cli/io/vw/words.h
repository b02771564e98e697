/* The words and numbers of VW and LIBSVM text. Every line ends in \n, and padding follows the last,
 * so nothing here needs to know where the text ends. */
#ifndef BREGMAN_CLI_IO_VW_WORDS_H
#define BREGMAN_CLI_IO_VW_WORDS_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

static inline bool is_blank(char letter) {
    return letter == ' ' || letter == '\t';
}

static inline char *skip_blanks(char *text) {
    while (is_blank(*text))
        text++;
    return text;
}

static inline bool ends_word(char letter) {
    return is_blank(letter) || letter == '\n' || letter == '|';
}

static inline unsigned digit_at(const char *text) {
    return (unsigned char)*text - (unsigned)'0';
}

/* A number, and where its text ends; there NULL means that the word is no finite number. */
typedef struct {
    double value;
    char *end;
} number_word;

number_word any_number_at(char *word);

/* Up to eight digits at once: they are paired, the pairs paired, and so on, within one word. */
static inline size_t read_eight_digits(const char *text, uint64_t *number) {
    uint64_t word = 0;
    memcpy(&word, text, sizeof word);
    word ^= 0x3030303030303030U;
    const uint64_t others = (word | (word + 0x0606060606060606U)) & 0xF0F0F0F0F0F0F0F0U;
    const size_t count = others ? (size_t)__builtin_ctzll(others) / 8 : 8;
    word = word << (32 - 4 * count) << (32 - 4 * count);
    word = (word * (1 + (10 << 8)) >> 8) & 0x00FF00FF00FF00FFU;
    word = (word * (1 + (100 << 16)) >> 16) & 0x0000FFFF0000FFFFU;
    *number = word * (1 + ((uint64_t)10000 << 32)) >> 32;
    return count;
}

static const double POWERS_OF_TEN[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                       1e8,  1e9,  1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
                                       1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};

/* Up to 15 digits and a power of ten up to 10²² are both exact, so their product or quotient is
 * correctly rounded (Clinger 1990). Other numbers are left to any_number_at. */
static inline __attribute__((always_inline)) number_word number_at(char *word) {
    static const uint64_t whole_powers[] = {1,      10,      100,      1000,     10000,
                                            100000, 1000000, 10000000, 100000000};
    const bool negative = *word == '-';
    char *start = word + negative, *at = start + 1;
    uint64_t whole = digit_at(start);
    if (whole > 9)
        return any_number_at(word);
    if (digit_at(at) <= 9)
        at = start + read_eight_digits(start, &whole);
    if (*at == ' ')
        return (number_word){negative ? -(double)(int64_t)whole : (double)(int64_t)whole, at};
    int64_t power = 0;
    if (*at == '.') {
        uint64_t fraction = 0;
        const size_t count = read_eight_digits(at + 1, &fraction);
        whole = whole * whole_powers[count] + fraction;
        power = -(int64_t)count;
        at += 1 + count;
    }
    const bool too_long = at - start > 16;
    if ((*at | 32) == 'e' && (at[1] == '-' || at[1] == '+') && digit_at(at + 2) <= 9 &&
        digit_at(at + 3) <= 9) {
        const int64_t exponent = 10 * digit_at(at + 2) + digit_at(at + 3);
        power += at[1] == '-' ? -exponent : exponent;
        at += 4;
    }
    if (!(*at == ' ' || ends_word(*at)) || too_long || power < -22 || power > 22)
        return any_number_at(word);
    const double digits = (double)(int64_t)whole;
    const double size = power < 0 ? digits / POWERS_OF_TEN[-power] : digits * POWERS_OF_TEN[power];
    return (number_word){negative ? -size : size, at};
}

/* Moves past the word if it is a finite number. */
static inline __attribute__((always_inline)) bool take_number(char **text, double *value) {
    const number_word number = number_at(*text);
    *value = number.value;
    *text = number.end ? number.end : *text;
    return number.end;
}

#endif
