#include "learners/linear/recipe.h"

#include "base/category.h"
#include "base/text.h"

#include <string.h>

enum { FOLDED_SIZE = 1024 };

/* A round must not allocate, so a name that does not fit is taken as it is written. */
static const char *fold(char room[FOLDED_SIZE], const char *name) {
    const size_t length = strlen(name);
    return length < FOLDED_SIZE ? bregman_fold_into(room, name, length) : name;
}

uint64_t bregman_key_of(const bregman_feature *feature, bool fold_space) {
    char room[FOLDED_SIZE];
    const char *name = or_empty(feature->name), *space = or_empty(feature->space);
    space = fold_space ? fold(room, space) : space;
    return bregman_feature_key(bregman_feature_key(0, space, strlen(space)), name, strlen(name));
}

uint64_t bregman_key_under(const struct recipe *recipe, const bregman_feature *feature) {
    if (!recipe->folds_names || !*or_empty(feature->name))
        return feature->key ? feature->key : bregman_key_of(feature, recipe->folds_spaces);
    char room[FOLDED_SIZE];
    const char *space = fold(room, or_empty(feature->space));
    return category_key(bregman_feature_key(0, space, strlen(space)), feature->name,
                        strlen(feature->name));
}

uint64_t bregman_find_sides(const struct recipe *recipe, const char *space) {
    char room[FOLDED_SIZE];
    const char *name = NULL;
    const int case_bit = recipe->folds_spaces ? 32 : 0;
    uint64_t sides = 0;
    for (size_t i = 0; i < 2 * recipe->rule_count; i++) {
        const struct side *side = &recipe->sides[i];
        if (side->pattern && !name)
            name = fold(room, space);
        const bool fits = side->pattern
                              ? bregman_pattern_matches(side->pattern, name)
                              : side->initial == ':' || (side->initial | case_bit) ==
                                                            ((*space ? *space : ' ') | case_bit);
        sides |= (uint64_t)fits << i;
    }
    return sides;
}

size_t bregman_longest_ngram(const struct recipe *recipe, const char *space) {
    const unsigned char initial = (unsigned char)(*space ? *space : ' ');
    const bool letter = (initial | 32) >= 'a' && (initial | 32) <= 'z';
    const size_t own = recipe->ngrams[initial];
    const size_t other_case = recipe->folds_spaces && letter ? recipe->ngrams[initial ^ 32] : 0;
    return own > other_case ? own : other_case;
}
