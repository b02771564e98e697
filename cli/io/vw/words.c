#include "words.h"

#include "io/plain_number.h"

number_word any_number_at(char *word) {
    const bool minus = strncmp(word, "−", 3) == 0;
    char *start = word + (minus ? 3 : *word == '+');
    const size_t length = strcspn(start, " \t\n|");
    double value = 0;
    if ((start > word && *start == '-') || !plain_number_read(start, length, &value))
        return (number_word){0, NULL};
    return (number_word){minus ? -value : value, start + length};
}
