/* How features are named, and which of them are crossed. */
#ifndef BREGMAN_LEARNERS_LINEAR_RECIPE_H
#define BREGMAN_LEARNERS_LINEAR_RECIPE_H

#include <bregman/linear.h>

#include <stdbool.h>

enum { MOST_CROSS_RULES = 32 };

/* One side of a cross: namespaces that begin with a letter, or whose name fits a pattern. */
struct side {
    char initial; /* ':' for all, or 0 if there is a pattern */
    const char *pattern;
};

struct sparse_row;
struct store;
struct stretch;

/* Adds all the crosses of two stretches, where no slot need be looked up. */
typedef void crosser(struct sparse_row *, const struct store *, const struct stretch *,
                     const struct stretch *);

/* What is added to an example's own features. */
struct recipe {
    struct side sides[2 * MOST_CROSS_RULES]; /* rule r crosses sides 2r and 2r + 1 */
    size_t rule_count, ngram;                /* the longest n-gram of any namespace */
    uint8_t ngrams[256];                     /* the same, by a namespace's first byte */
    crosser *cross_thin;                     /* set by a rule that has thin records */
    bool bias;
    bool folds_spaces; /* they are a table's columns, which match whatever their case */
    bool folds_names;  /* and so do its categories */
};

/* A bit for each side on which the namespace stands. */
uint64_t bregman_find_sides(const struct recipe *recipe, const char *space);

size_t bregman_longest_ngram(const struct recipe *recipe, const char *space);

/* The key under which a store knows the feature. */
uint64_t bregman_key_of(const bregman_feature *feature, bool fold_space);
/* The same under a recipe, from the feature's own key where that is sure to be right. */
uint64_t bregman_key_under(const struct recipe *recipe, const bregman_feature *feature);

static inline const char *or_empty(const char *text) {
    return text ? text : "";
}

#endif
