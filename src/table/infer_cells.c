/* Text that a frame holds, typed as the same cells would be in a file. */
#include "base/error.h"
#include "base/text.h"

#include <bregman/cells.h>
#include <bregman/host.h>
#include <math.h>
#include <string.h>

enum { SAMPLE_SIZE = 1000 };
static const char BLANKS[] = " \t\r\n";

static bool is_missing(const bregman_reading *reading, const char *text, bool among_numbers) {
    text += strspn(text, BLANKS);
    size_t length = strlen(text);
    while (length > 0 && strchr(BLANKS, text[length - 1]))
        length--;
    return bregman_marks_text(reading, text, length, among_numbers);
}

double bregman_truth_in(const char *text, size_t length) {
    char word[sizeof "false"] = "";
    memcpy(word, text, length < sizeof word ? length : 0);
    return bregman_same_word(word, "true") ? 1 : bregman_same_word(word, "false") ? 0 : NAN;
}

/* Infinity is a number, for the model to refuse. Hexadecimal is a code. */
static bool read_number(const char *text, double *number) {
    const char *end = text;
    bregman_read_number(&end, number);
    return end[strspn(end, BLANKS)] == '\0' && !strpbrk(text, "xX");
}

/* One mistyped cell makes pandas read a whole column as text, and must not go unnoticed. */
static bool is_mostly_text(const bregman_reading *reading, const char **text, size_t rows,
                           size_t *sampled) {
    size_t numbers = 0;
    bregman_variety variety = {0};
    for (size_t row = 0; row < rows && *sampled < SAMPLE_SIZE; row++)
        if (text[row] && !is_missing(reading, text[row], true)) {
            ++*sampled;
            const bool is_number = read_number(text[row], &(double){0});
            numbers += is_number;
            bregman_note_cell(&variety, text[row], strlen(text[row]), is_number);
        }
    return *sampled > 0 && 2 * numbers <= *sampled && !bregman_is_numbers_and_mark(&variety);
}

bregman_status bregman_infer_cells(const bregman_reading *reading, const char **text, size_t rows,
                                   bregman_use *use, double *numbers, bregman_error *error) {
    const bool wants_numbers = *use == BREGMAN_USE_NUMBERS;
    size_t sampled = 0;
    if (*use == BREGMAN_USE_ANY || *use == BREGMAN_USE_TIME)
        *use = is_mostly_text(reading, text, rows, &sampled) ? BREGMAN_USE_LABEL
               : sampled > 0                                 ? BREGMAN_USE_NUMBERS
                                                             : *use;
    for (size_t row = 0; *use != BREGMAN_USE_TEXT && row < rows; row++)
        if (text[row] && is_missing(reading, text[row], *use != BREGMAN_USE_LABEL))
            text[row] = NULL;
    for (size_t row = 0; *use != BREGMAN_USE_LABEL && *use != BREGMAN_USE_TEXT && row < rows;
         row++) {
        numbers[row] = NAN;
        if (text[row] && !read_number(text[row], &numbers[row]) &&
            (!wants_numbers ||
             isnan(numbers[row] = bregman_truth_in(text[row], strlen(text[row])))))
            return at_row(error, row,
                          FAIL(error, BREGMAN_BAD_DATA,
                               "row %zu holds '%.80s' among numbers: correct it, name it with "
                               "--missing or, if the column holds categories, give it that type "
                               "or name it with --categorical",
                               row, text[row]));
    }
    return BREGMAN_OK;
}
