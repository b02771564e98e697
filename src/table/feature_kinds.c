#include "table/feature_kinds.h"

#include "base/category.h"
#include "base/error.h"

#include <bregman/cells.h>

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { SAMPLE_SIZE = 1000, FEW_VALUES = 20 };

bool bregman_read_kind_rules(struct kind_rules *rules, const struct options *options,
                             struct arena *arena) {
    return bregman_patterns_init(&rules->categorical, bregman_options_text(options, "categorical"),
                                 arena) &&
           bregman_patterns_init(&rules->text, bregman_options_text(options, "text"), arena);
}

bregman_status bregman_check_kind_rules(const struct kind_rules *rules,
                                        const struct binding *binding, bregman_error *error) {
    for (size_t i = 0; i < rules->text.count; i++)
        if (bregman_patterns_name(&rules->categorical, rules->text.folded[i]))
            return FAIL(error, BREGMAN_BAD_OPTION,
                        "both --text and --categorical name '%.80s': leave it out of one",
                        rules->text.folded[i]);
    TRY(bregman_check_spelling("categorical", &rules->categorical, binding, 1, error));
    return bregman_check_spelling("text", &rules->text, binding, 1, error);
}

/* A name in full overrules the other option's pattern. */
enum feature_kind bregman_kind_by_options(const struct kind_rules *rules, const char *folded) {
    if (bregman_patterns_match(&rules->text, folded) &&
        !bregman_patterns_name(&rules->categorical, folded))
        return AS_WORDS;
    return bregman_patterns_match(&rules->categorical, folded) ? AS_CATEGORY : AS_UNSETTLED;
}

/* A reader asks about dates such as 01/02/2024 only if they are no mere labels. */
bregman_use bregman_use_of_kind(enum feature_kind kind) {
    return kind == AS_NUMBER                         ? BREGMAN_USE_NUMBERS
           : kind == AS_UNSETTLED || kind == AS_DATE ? BREGMAN_USE_ANY
                                                     : BREGMAN_USE_LABEL;
}

const char *bregman_name_of_kind(enum feature_kind kind) {
    static const char *const names[] = {
        [AS_UNSETTLED] = "empty",  [AS_NUMBER] = "number", [AS_CATEGORY] = "category",
        [AS_CODE] = "category",    [AS_WORDS] = "text",    [AS_DATE] = "date",
        [AS_CLOCK] = "time of day"};
    return names[kind];
}

/* ---- Names of codes ---- */

static bool is_upper(char letter) {
    return letter >= 'A' && letter <= 'Z';
}

static bool is_lower(char letter) {
    return letter >= 'a' && letter <= 'z';
}

static bool is_letter(char letter) {
    return is_upper(letter) || is_lower(letter) || letter & 0x80;
}

enum { WORD_SIZE = 16 };

/* Copies the next word of a name in lower case; one that is too long is cut. False at the end. */
static bool next_word(const char **name, char word[WORD_SIZE]) {
    const char *at = *name;
    size_t length = 0;
    while (*at && !is_letter(*at))
        at++;
    for (; is_letter(*at) && !(length > 0 && is_upper(*at) && is_lower(at[-1])); at++)
        if (length + 1 < WORD_SIZE)
            word[length++] = (char)(is_upper(*at) ? *at - 'A' + 'a' : *at);
    word[length] = '\0';
    *name = at;
    return length > 0;
}

/* Many words end in "id", so it must stand apart, or follow a word that is known. */
static bool is_code_word(char *word) {
    const size_t length = strlen(word);
    if (length <= 2 || strcmp(word + length - 2, "id") != 0)
        return bregman_is_among(NAMES("id", "zip", "zipcode", "postcode", "postalcode", "plz",
                                      "fips", "sku", "upc", "ean", "gtin", "isbn", "barcode"),
                                word);
    word[length - 2] = '\0';
    return bregman_is_among(NAMES("u", "uu", "gu", "user", "customer", "client", "account", "item",
                                  "product", "store", "shop", "order", "session", "movie", "row"),
                            word);
}

/* Every key of a stream of dicts is asked, and two letters answer for most. */
static bool may_name_a_code(const char *name) {
    const char *end = name + strlen(name);
    while (end > name && !is_letter(end[-1]))
        end--;
    if (end - name < 2)
        return false;
    bool found = (name[0] | ' ') == 'i' && (name[1] | ' ') == 'd';
    for (const char *pair = "iddeiplzpskupcaninbn"; *pair; pair += 2)
        found |= (pair[0] == (end[-2] | ' ')) & (pair[1] == (end[-1] | ' '));
    return found;
}

/* The last word says what a column holds: zip_income and id_count are quantities. */
bool bregman_names_a_code(const char *name) {
    if (!may_name_a_code(name))
        return false;
    char first[WORD_SIZE] = "", before[WORD_SIZE] = "", last[WORD_SIZE] = "", word[WORD_SIZE];
    for (size_t count = 0; next_word(&name, word); count++) {
        memcpy(before, last, WORD_SIZE);
        memcpy(last, word, WORD_SIZE);
        if (count == 0)
            memcpy(first, word, WORD_SIZE);
    }
    if (strcmp(before, "per") == 0 || strcmp(before, "by") == 0)
        return false;
    if (strcmp(last, "code") == 0)
        return strcmp(before, "of") != 0;
    if (strcmp(first, "id") == 0) /* id_cliente */
        return !bregman_is_among(NAMES("count", "length", "age"), last);
    return is_code_word(last);
}

bregman_status bregman_undo_labels(struct bound_column *column, size_t rows, struct arena *arena,
                                   bregman_error *error) {
    const char **text = bregman_allocate(arena, rows, sizeof *text);
    double *numbers = new_vector(arena, rows);
    if (arena->failed)
        return OUT_OF_MEMORY(error);
    memcpy(text, column->text, rows * sizeof *text);
    if (bregman_infer_cells(&(bregman_reading){0}, text, rows, &(bregman_use){BREGMAN_USE_NUMBERS},
                            numbers, NULL) == BREGMAN_OK) {
        column->content = HOLDS_NUMBERS;
        column->numbers = numbers;
        column->text = NULL;
    }
    return BREGMAN_OK;
}

static bool has_fractions(const struct bound_column *column, size_t rows) {
    for (size_t row = 0, seen = 0; column->numbers && row < rows && seen < SAMPLE_SIZE; row++) {
        const double number = column->numbers[row];
        seen += !isnan(number);
        if (!isnan(number) && number != floor(number))
            return true;
    }
    return false;
}

/* ---- Dates written as numbers ---- */

bool bregman_read_date_cell(const char *text, struct moment *moment) {
    if (strspn(text, "0123456789") != 8 || text[8])
        return bregman_read_time(text, moment);
    const char iso[] = {text[0], text[1], text[2], text[3], '-', text[4],
                        text[5], '-',     text[6], text[7], '\0'};
    return bregman_read_time(iso, moment);
}

/* Only under a name that says so, since later amounts would be refused. */
static bool holds_dates_as_numbers(const struct bound_column *column, size_t rows) {
    if (!strstr(column->folded, "date") &&
        !bregman_is_among(NAMES("day", "dt", "ds", "datum"), column->folded))
        return false;
    char digits[WRITTEN_NUMBER_SIZE];
    struct moment moment = {0};
    for (size_t row = 0, seen = 0; row < rows && seen < SAMPLE_SIZE; row++) {
        const double number = column->numbers[row];
        if (isnan(number))
            continue;
        seen++;
        if (number < 19000000 ||
            !bregman_read_date_cell(bregman_write_number(digits, number), &moment))
            return false;
    }
    return true;
}

/* ---- Text ---- */

/* Only spaces and the marks of a list part them here, so that an address or a key is one word, and
 * 5 kg is too. Chinese and Japanese have no spaces, and about three characters to a word. */
static double count_words(const char *text) {
    double words = 0;
    bool counted = false;
    for (const unsigned char *at = (const unsigned char *)text; *at; at++)
        if (*at >= 0xE3 && *at <= 0xE9) {
            words += 1.0 / 3;
            counted = true;
        } else if (*at <= ' ' || *at == ';' || *at == '|' || *at == ',') {
            counted = false;
        } else if (!counted && is_letter((char)*at)) {
            words++;
            counted = true;
        }
    return words;
}

enum feature_kind bregman_kind_of_string(const char *text) {
    return bregman_is_time(text) ? AS_DATE : count_words(text) >= 3 ? AS_WORDS : AS_CATEGORY;
}

struct sampled {
    uint64_t key;
    double words;
};

static int by_key(const void *first, const void *second) {
    const struct sampled *a = first, *b = second;
    return (a->key > b->key) - (a->key < b->key);
}

/* Each value counts once, so that a common "no comment" hides no text. The share of values that
 * repeat grows with the sample, and so does the share allowed: in any sample of 250 or more, the
 * line lies near 700 different values. A few cells show no repeats, so they need more words. */
static bool is_free_text(struct sampled *sample, size_t count) {
    size_t single = 0, repeated = 0;
    double words = 0;
    qsort(sample, count, sizeof *sample, by_key);
    for (size_t i = 0, end = 0; i < count; i = end) {
        while (end < count && sample[end].key == sample[i].key)
            end++;
        ++*(end - i > 1 ? &repeated : &single);
        words += sample[i].words;
    }
    const double mean = words / (double)(single + repeated);
    if (mean >= 4 && single + repeated >= 100) /* so many sentences are no list of categories */
        return true;
    return mean >= (count < FEW_VALUES ? 3 : 1.75) &&
           repeated * SAMPLE_SIZE <= single * (count > 250 ? count : 250);
}

static enum feature_kind kind_of_text(const char *const *text, size_t rows) {
    struct sampled sample[SAMPLE_SIZE];
    struct moment moment = {0};
    size_t count = 0, dates = 0, clocks = 0;
    for (size_t row = 0; row < rows && count < SAMPLE_SIZE; row++) {
        if (!text[row])
            continue;
        dates += bregman_is_time(text[row]);
        clocks += bregman_read_clock(text[row], &moment);
        sample[count++] =
            (struct sampled){category_key(0, text[row], strlen(text[row])), count_words(text[row])};
    }
    return 2 * dates > count             ? AS_DATE
           : clocks == count             ? AS_CLOCK
           : is_free_text(sample, count) ? AS_WORDS
                                         : AS_CATEGORY;
}

bregman_status bregman_settle_kind(const struct kind_rules *rules, struct bound_column *column,
                                   size_t rows, enum feature_kind *kind, struct arena *arena,
                                   bregman_error *error) {
    if (*kind != AS_UNSETTLED || column->content == HOLDS_NOTHING)
        return BREGMAN_OK;
    const bool names_code = bregman_names_a_code(column->name);
    struct bound_column plain = *column;
    if (names_code && column->text)
        TRY(bregman_undo_labels(&plain, rows, arena, error));
    if (names_code && !rules->is_plain && !has_fractions(&plain, rows)) {
        *kind = plain.text && kind_of_text(plain.text, rows) == AS_WORDS ? AS_WORDS : AS_CODE;
        return BREGMAN_OK;
    }
    *column = plain;
    if (column->text)
        *kind = rules->is_plain ? AS_CATEGORY : kind_of_text(column->text, rows);
    else
        *kind = !rules->is_plain && holds_dates_as_numbers(column, rows) ? AS_DATE : AS_NUMBER;
    return BREGMAN_OK;
}

bregman_status bregman_refuse_date(const struct bound_column *column, size_t row,
                                   bregman_error *error) {
    char digits[WRITTEN_NUMBER_SIZE];
    return at_cell(error, row, column->index,
                   FAIL(error, BREGMAN_BAD_DATA,
                        "'%.80s' is no date, in a column of dates: write it as 2024-03-09 14:05, "
                        "give it as --missing, or name the column with --categorical",
                        column->text ? column->text[row]
                                     : bregman_write_number(digits, column->numbers[row])));
}
