#include "models/learn/labels.h"

#include "base/error.h"
#include "base/text.h"

#include <bregman/host.h>
#include <string.h>

/* ---- Names ---- */

static bool as_number(const char *text, double *number) {
    return *text && strchr("+-.0123456789", *text) && bregman_read_number(&text, number) && !*text;
}

static const char *format_number(double number, char *room) {
    if (fabs(number) < 1e18 && number == (double)(int64_t)number) {
        char *start = room + LABEL_SIZE - 1;
        *start = '\0';
        uint64_t digits = (uint64_t)fabs(number);
        do
            *--start = (char)('0' + digits % 10);
        while ((digits /= 10) > 0);
        if (number < 0)
            *--start = '-';
        return start;
    }
    return bregman_write_shortest(room, number);
}

/* Only zeros at the end of a plain decimal go: 007 and 1e5 may well be codes. */
const char *bregman_format_label(double number, const char *text, char room[LABEL_SIZE]) {
    if (!text)
        return format_number(number, room);
    size_t point = text[0] == '-';
    while (text[point] >= '0' && text[point] <= '9')
        point++;
    if (text[point] != '.' || point == (size_t)(text[0] == '-') || point >= LABEL_SIZE ||
        text[point + 1 + strspn(text + point + 1, "0")] != '\0')
        return text;
    memcpy(room, text, point);
    room[point] = '\0';
    return room;
}

int bregman_truth_of(const char *name) {
    static const char *const words[] = {"1", "true", "yes", "0", "false", "no", "-1"};
    for (size_t i = 0; i < sizeof words / sizeof *words; i++)
        if (bregman_same_word(name, words[i]))
            return i < 3 ? 1 : -1;
    return 0;
}

int bregman_compare_labels(const char *a, const char *b) {
    double x = 0, y = 0;
    const bool a_is_number = as_number(a, &x), b_is_number = as_number(b, &y);
    if (a_is_number != b_is_number)
        return a_is_number ? -1 : 1;
    if (a_is_number && x != y)
        return x < y ? -1 : 1;
    const int by_truth = a_is_number ? 0 : bregman_truth_of(a) - bregman_truth_of(b);
    return by_truth != 0 ? by_truth : strcmp(a, b);
}

int bregman_compare_sides(const char *a, const char *b) {
    char folded[2][256] = {"", ""};
    for (size_t i = 0; i < 2; i++) {
        const size_t length = strnlen(i ? b : a, sizeof *folded - 1);
        folded[i][bregman_fold_case(memcpy(folded[i], i ? b : a, length), length)] = '\0';
    }
    const int order = bregman_compare_labels(folded[0], folded[1]);
    return order != 0 ? order : bregman_compare_labels(a, b);
}

/* What follows the number that a cell begins with, if that is a word without digits; else NULL. */
static const char *unit_in(const char *cell) {
    const char *digits = cell + (*cell == '-'), *unit = digits + strspn(digits, "0123456789.,");
    const bool has_number = *digits >= '0' && *digits <= '9';
    unit += *unit == ' ';
    return has_number && *unit && !strpbrk(unit + 1, "01456789 ") ? unit : NULL;
}

bool bregman_holds_measures(const char *const *text, size_t rows) {
    enum { MANY = 12, SAMPLE = 1000 };
    const char *unit = NULL, *distinct[MANY];
    size_t cells = 0, measures = 0, count = 0;
    for (size_t row = 0; row < rows && cells < SAMPLE; row++) {
        const char *its = text[row] ? unit_in(text[row]) : NULL;
        cells += text[row] != NULL;
        unit = unit ? unit : its;
        if (!its || !bregman_same_word(its, unit))
            continue;
        measures++;
        size_t place = 0;
        while (place < count && strcmp(distinct[place], text[row]) != 0)
            place++;
        if (place == count && count < MANY)
            distinct[count++] = text[row];
    }
    return count == MANY && 2 * measures > cells;
}

/* ---- The census ---- */

bool bregman_census_add(struct label_census *census, const bregman_example *example,
                        const char *name, struct arena *arena) {
    if (!census->counts)
        census->counts = bregman_allocate(arena, MOST_CLASSES + 1, sizeof *census->counts);
    if (!census->counts)
        return false;
    if (census->names.count <= MOST_CLASSES) {
        size_t index = 0; /* two labels need no hashing */
        while (index < census->names.count && index < 2 &&
               !is_same_name(name, census->names.entries[index].key))
            index++;
        if (index == census->names.count || index == 2)
            index = bregman_enter(&census->names, name, strlen(name), arena);
        if (index == BREGMAN_NOWHERE)
            return false;
        census->counts[index]++;
        add_to_course(&census->course, (double)index);
    }
    const double number = example->label;
    if (example->label_text) {
        census->texts++;
    } else {
        const bool first = census->rows == census->texts;
        census->fractions += has_fraction(number);
        census->low = first || number < census->low ? number : census->low;
        census->high = first || number > census->high ? number : census->high;
    }
    census->rows++;
    return true;
}

static const char *suggest_for_text(const struct label_census *census, bregman_error *error) {
    const size_t distinct = census->names.count;
    if (distinct == 2 || (distinct == 1 && bregman_truth_of(census->names.entries[0].key)))
        return "logistic";
    if (distinct > 2 && (census->rows < 100 || distinct <= census->rows / 2))
        return "softmax";
    bregman_explain(error, distinct == 1
                               ? "every label so far is the same text: name the classes with "
                                 "--classes A,B, or use --loss softmax"
                               : "most labels are texts that stand only once: check --target, "
                                 "or use --loss softmax if they are classes");
    return NULL;
}

const char *bregman_suggest_loss(const struct label_census *census, bregman_error *error) {
    if (2 * census->texts > census->rows)
        return suggest_for_text(census, error);
    size_t distinct = 0; /* a stray text is left for its own row to refuse */
    for (size_t i = 0; i < census->names.count; i++)
        distinct += as_number(census->names.entries[i].key, &(double){0});
    const bool signs = census->low >= -1 && census->high <= 1;
    const double span = census->high - census->low + 1;
    if (census->fractions > 0 || (distinct == 1 && !signs))
        return "squared";
    if (distinct <= 2 && (signs || census->rows >= 20))
        return "logistic";
    const bool unbroken = distinct <= 100 && span <= 1.25 * (double)distinct;
    const bool few = distinct <= 12 && census->rows >= 10 * distinct;
    if (!unbroken && !few)
        return "squared";
    bregman_explain(error,
                    "the labels are %zu whole numbers from %g to %g, which could be classes or "
                    "quantities: choose --loss softmax, squared or poisson",
                    distinct, census->low, census->high);
    return NULL;
}
