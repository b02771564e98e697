/* What `learn` makes of labels: their names, a census of them, and the loss that they suggest. */
#ifndef BREGMAN_MODELS_LEARN_LABELS_H
#define BREGMAN_MODELS_LEARN_LABELS_H

#include "base/dictionary.h"
#include "models/learn/order.h"

#include <bregman/linear.h>

#include <math.h>

enum { MOST_CLASSES = 10000, LABEL_SIZE = 32 };

/* The one name of a class or a category, so that 3, 3.0 and "3.0" are the same. It is `text` itself
 * or lies in `room`. A NULL text means the number. */
const char *bregman_format_label(double number, const char *text, char room[LABEL_SIZE]);

/* Names are short, and are compared on every row. `other` may be NULL. */
static inline bool is_same_name(const char *name, const char *other) {
    while (other && *name && *name == *other)
        name++, other++;
    return other && *name == *other;
}

static inline bool has_label(const bregman_example *example) {
    return example->label_text || !isnan(example->label);
}

/* Negative if `a` comes first: numbers by value, no before yes, and other text alphabetically. */
int bregman_compare_labels(const char *a, const char *b);
/* 1 for 1, true and yes; −1 for 0, −1, false and no; else 0. */
int bregman_truth_of(const char *name);

/* As bregman_compare_labels, but whatever the letter case: which of two is the positive one. */
int bregman_compare_sides(const char *a, const char *b);

/* Whether a column of text is mostly numbers with one unit, such as 5 kg, and many differ. */
bool bregman_holds_measures(const char *const *text, size_t rows);

/* All zeros is an empty census. */
struct label_census {
    struct dictionary names; /* up to one more than MOST_CLASSES */
    size_t *counts;
    struct course course; /* of their numbers there */
    size_t rows, texts, fractions;
    double low, high; /* of the numbers */
};

/* False if memory has run out. */
bool bregman_census_add(struct label_census *census, const bregman_example *example,
                        const char *name, struct arena *arena);

static inline bool has_fraction(double number) {
    return fabs(number) < 1e18 && number != (double)(int64_t)number;
}

/* As bregman_census_add, for the very label that was added before and got that place. */
static inline void add_again(struct label_census *census, const bregman_example *example,
                             size_t place) {
    census->counts[place]++;
    add_to_course(&census->course, (double)place);
    census->texts += example->label_text != NULL;
    census->fractions += !example->label_text && has_fraction(example->label);
    census->rows++;
}

/* "squared", "logistic" or "softmax"; NULL, with the error worded, if the labels leave doubt. */
const char *bregman_suggest_loss(const struct label_census *census, bregman_error *error);

#endif
