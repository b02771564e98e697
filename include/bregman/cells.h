/* What a front end asks about cells, so that they mean the same from every source.
 *
 * UNSTABLE, as <bregman/host.h> is. */
#ifndef BREGMAN_CELLS_H
#define BREGMAN_CELLS_H

#include <bregman/bregman.h>

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Between the levels of a column's name, for a source that has several. */
#define BREGMAN_LEVEL_JOINT " / "

/* Whether a cell, without its outer spaces, is empty or marks a missing value, as NA does. The text
 * need not end with a NUL.
 *
 * A reader knows how its source spells things: separators, decimal marks, and dates such as
 * 13.3.2024, which it turns into ISO 8601. The library knows what they mean, alike for every
 * source: these marks, the roles of columns (bregman_column_use), and which moment a time in ISO
 * 8601 stands for (bregman_is_time). */
BREGMAN_API bool bregman_is_missing(const char *text, size_t length);

enum { BREGMAN_MOST_MARKS = 16, BREGMAN_MARK_SIZE = 48 };

typedef struct {
    char text[BREGMAN_MARK_SIZE];
    double number; /* NaN unless the text is one */
} bregman_mark;

/* How a model wants its cells read. It may be copied. All zeros is the usual way. */
typedef struct {
    /* It began in release 0.1, so its text keeps its letter case and Unicode form, a string in a
     * dict is always a category, and so is a ? among text. */
    bool as_written;
    size_t mark_count;
    bregman_mark marks[BREGMAN_MOST_MARKS]; /* of --missing */
} bregman_reading;

BREGMAN_API const bregman_reading *bregman_reading_of(const bregman_model *model);

/* As bregman_is_missing, with the model's own marks. Among numbers, a lone . is one too. */
BREGMAN_API bool bregman_marks_text(const bregman_reading *reading, const char *text, size_t length,
                                    bool among_numbers);

/* False if the text is none of the usual marks. Every cell of text is asked, and its length or
 * first letter answers for most. */
static inline bool bregman_may_be_mark(const char *text, size_t length) {
    return length <= 1 || (length <= 6 && (*text == 'N' || *text == 'n' || *text == '#' ||
                                           *text == '\\' || *text == '<' || *text == '-'));
}

/* Many different numbers beside a single word, such as - or None, are a column of numbers with a
 * mark that nobody has named, however often the word comes. Start this zeroed. */
typedef struct {
    uint64_t seen, word; /* a bit for each number's hash; the first word's hash */
    unsigned numbers;    /* how many of those bits are set */
    bool has_other_words;
} bregman_variety;

enum { BREGMAN_MANY_NUMBERS = 12 };

static inline void bregman_note_cell(bregman_variety *variety, const char *text, size_t length,
                                     bool is_number) {
    if (variety->has_other_words || (is_number && variety->numbers == BREGMAN_MANY_NUMBERS))
        return;
    uint64_t hash = 1;
    for (size_t i = 0; i < length; i++)
        hash = (hash ^ (hash >> 32) ^ (unsigned char)text[i]) * UINT64_C(0x9E3779B97F4A7C15);
    if (is_number) {
        variety->numbers += !((variety->seen >> (hash >> 58)) & 1);
        variety->seen |= UINT64_C(1) << (hash >> 58);
    } else {
        variety->has_other_words = variety->word != 0 && variety->word != hash;
        variety->word = hash;
    }
}

static inline bool bregman_is_numbers_and_mark(const bregman_variety *variety) {
    return variety->numbers == BREGMAN_MANY_NUMBERS && !variety->has_other_words;
}

static inline bool bregman_marks_number(const bregman_reading *reading, double number) {
    for (size_t i = 0; i < reading->mark_count; i++)
        if (reading->marks[i].number == number)
            return true;
    return false;
}

/* Types a frame's column of text. Unless *use is TEXT, marks for a missing value become NULL. ANY
 * and TIME become NUMBERS if most of the first values are numbers, LABEL if they are not, and stay
 * if there are none. Unless the use is then LABEL or TEXT, `numbers` is filled. */
BREGMAN_API bregman_status bregman_infer_cells(const bregman_reading *reading, const char **text,
                                               size_t rows, bregman_use *use, double *numbers,
                                               bregman_error *error);

/* Has bregman_arrow_convert read text that way. */
struct bregman_arrow;
BREGMAN_API void bregman_arrow_read_as(struct bregman_arrow *reader,
                                       const bregman_reading *reading);

/* Tells how a column's numbers were written: with "%", with a currency, or plain (NULL). The model
 * remembers that, and refuses another form. `name` is NULL if the table has no header. */
BREGMAN_API bregman_status bregman_check_unit(bregman_model *model, const char *name, size_t index,
                                              const char *unit, bregman_error *error);

/* Folds the letter case of a label or a category in place. Returns its length, which never grows.
 */
BREGMAN_API size_t bregman_fold_case(char *text, size_t length);

/* 1 for true and 0 for false, in any letter case, which stand for those where numbers are wanted.
 * NaN for other text. */
BREGMAN_API double bregman_truth_in(const char *text, size_t length);

/* Lets warnings say where a cell lies. `cell` points into the numbers of a table that is being fed,
 * or of a copy. The function writes words such as "a.csv, line 3", or leaves `place` empty. */
typedef void bregman_cell_namer(void *user, const double *cell, char *place, size_t size);
BREGMAN_API void bregman_name_cells(bregman_model *model, bregman_cell_namer *namer, void *user);

/* Shows the model a column that reaches it in no table, so that it can warn of absurd cells. */
BREGMAN_API bregman_status bregman_watch_numbers(bregman_model *model, const char *name,
                                                 const double *numbers, size_t count,
                                                 bregman_error *error);

#ifdef __cplusplus
}
#endif

#endif
