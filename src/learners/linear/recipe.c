#include "learners/linear/recipe.h"

#include "base/error.h"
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

/* ---- Which namespaces are crossed ---- */

static bregman_status read_cross(struct side *sides, const char *rule, struct arena *arena,
                                 bregman_error *error) {
    const char *comma = strchr(rule, ',');
    if (!comma && strlen(rule) == 2) {
        sides[0].initial = rule[0];
        sides[1].initial = rule[1];
        return BREGMAN_OK;
    }
    if (!comma || comma == rule || !comma[1] || strchr(comma + 1, ','))
        return FAIL(error, BREGMAN_BAD_OPTION,
                    "--quadratic takes two initials (ab), two names (A,B) or ::, not '%.80s'",
                    rule);
    sides[0].pattern = bregman_fold(arena, rule, (size_t)(comma - rule));
    sides[1].pattern = bregman_fold(arena, comma + 1, strlen(comma + 1));
    return arena->failed ? OUT_OF_MEMORY(error) : BREGMAN_OK;
}

bregman_status bregman_read_crosses(struct recipe *recipe, const char *list, struct arena *arena,
                                    bregman_error *error) {
    for (; list; list = strchr(list, ';') ? strchr(list, ';') + 1 : NULL) {
        if (recipe->rule_count == MOST_CROSS_RULES)
            return FAIL(
                error, BREGMAN_BAD_OPTION,
                "--quadratic takes at most %d rules: join some with * or :", MOST_CROSS_RULES);
        const char *rule = bregman_format(arena, "%.*s", (int)strcspn(list, ";"), list);
        if (!rule)
            return OUT_OF_MEMORY(error);
        TRY(read_cross(&recipe->sides[2 * recipe->rule_count], rule, arena, error));
        recipe->rules[recipe->rule_count++] = rule;
    }
    return BREGMAN_OK;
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
