/* Labels of a table that differ only in letter case are one, which is spelled as it first came. */
#include "models/learn/learn.h"

#include "base/category.h"
#include "base/text.h"

/* False if memory has run out. */
static bool respell(struct spellings *spellings, const char **label, struct arena *arena) {
    const size_t count = spellings->keys.count;
    const uint64_t key = category_key(0, *label, strlen(*label));
    const size_t place = bregman_look_up(&spellings->keys, &key, sizeof key);
    if (place != BREGMAN_NOWHERE)
        *label = spellings->first[place];
    return place != BREGMAN_NOWHERE || count > MOST_CLASSES ||
           (bregman_grow(arena, &spellings->first, &spellings->room, count + 1, sizeof(char *)) &&
            (spellings->first[count] = bregman_copy_text(arena, *label)) &&
            bregman_enter(&spellings->keys, &key, sizeof key, arena) != BREGMAN_NOWHERE);
}

bool bregman_respell_label(bregman_model *model, const char **label) {
    struct learn *learn = model->state;
    struct spellings *spellings = &learn->columns.spellings;
    if (model->forms.reading.as_written || is_same_name(*label, learn->sides[0]) ||
        is_same_name(*label, learn->sides[1]))
        return true;
    for (size_t side = 0; side < 2; side++)
        if (learn->sides[side] &&
            !respell(spellings, &(const char *){learn->sides[side]}, &model->lasting))
            return false;
    if (bregman_look_up(&learn->classes, *label, strlen(*label)) != BREGMAN_NOWHERE)
        return true; /* --classes a,A keeps the two apart */
    for (; spellings->classes < learn->classes.count; spellings->classes++)
        if (!respell(spellings, &(const char *){learn->classes.entries[spellings->classes].key},
                     &model->lasting))
            return false;
    return respell(spellings, label, &model->lasting);
}

bool bregman_is_class(const struct learn *learn, const char *label) {
    return is_same_name(label, learn->sides[0]) || is_same_name(label, learn->sides[1]) ||
           bregman_look_up(&learn->classes, label, strlen(label)) != BREGMAN_NOWHERE;
}

bool bregman_has_mark_as_class(const struct learn *learn) {
    for (size_t c = 0; c < 2 + learn->classes.count; c++) {
        const char *name = c < 2 ? learn->sides[c] : learn->classes.entries[c - 2].key;
        if (name && bregman_is_missing(name, strlen(name)))
            return true;
    }
    return false;
}
