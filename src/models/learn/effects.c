/* The summary's `effects`: the leading columns, the first few with a curve. */
#include "models/learn/effects.h"

#include "base/error.h"
#include "base/text.h"
#include "learners/linear/mix.h"

enum { MOST_LISTED = 20, MOST_CURVES = 6, MOST_CLASSES_DRAWN = 8 };

static void add_up_columns(struct anatomy *anatomy) {
    for (size_t i = 1; i <= anatomy->part_count; i++) {
        const struct part *part = &anatomy->parts[i];
        struct own_column *column = &anatomy->columns[part->column];
        column->variance += part->variance + part->crossed;
        if (column->leading == 0 || part->variance > anatomy->parts[column->leading].variance)
            column->leading = i;
    }
}

/* Keeps the `most` greatest in order, in arrays with room for one more. */
static void rank(size_t number, double merit, size_t most, size_t *numbers, double *merits,
                 size_t *count) {
    size_t at = *count;
    for (; at > 0 && merits[at - 1] < merit; at--) {
        merits[at] = merits[at - 1];
        numbers[at] = numbers[at - 1];
    }
    merits[at] = merit;
    numbers[at] = number;
    *count += *count < most;
}

static const char *column_name(const struct own_column *column, struct arena *arena) {
    if (!*column->space && column->name.length == 0)
        return "(unnamed)"; /* shared slots that have kept no name */
    return bregman_format(arena, "%s%s%.*s", column->space,
                          *column->space && column->name.length > 0 ? "^" : "",
                          (int)column->name.length, column->name.start);
}

static void add_lines(const struct anatomy *anatomy, const struct curve *curve,
                      struct branch *object) {
    const struct learn *learn = anatomy->learn;
    size_t scores[MOST_CLASSES_DRAWN + 1], count = 0;
    double variances[MOST_CLASSES_DRAWN + 1];
    for (size_t k = 0; k < anatomy->scores; k++) {
        double variance = 0;
        for (size_t i = 0; i < curve->count; i++)
            variance += curve->levels[i].share * pow(curve->scores[i * anatomy->scores + k], 2);
        rank(k, variance, MOST_CLASSES_DRAWN, scores, variances, &count);
    }
    struct branch lines = bregman_add_branch(object, "lines", BREGMAN_LIST, count);
    for (size_t n = 0; n < count; n++) {
        struct branch line = bregman_add_branch(&lines, NULL, BREGMAN_OBJECT, 2);
        bregman_add_text(&line, "class",
                         is_softmax(learn) ? learn->classes.entries[scores[n]].key : NULL);
        struct branch list = bregman_add_branch(&line, "scores", BREGMAN_LIST, curve->count);
        for (size_t i = 0; i < curve->count; i++)
            bregman_add_number(&list, NULL, curve->scores[i * anatomy->scores + scores[n]]);
    }
}

static void add_curve(const struct anatomy *anatomy, const struct part *part, struct branch *item) {
    const struct curve *curve = part->curve;
    struct branch object = bregman_add_branch(item, "curve", BREGMAN_OBJECT, 4);
    bregman_add_text(&object, "of",
                     part->is_number   ? "number"
                     : has_words(part) ? "words"
                                       : "categories");
    struct branch values = bregman_add_branch(&object, "values", BREGMAN_LIST, curve->count);
    for (const struct level *level = curve->levels; level < curve->levels + curve->count; level++)
        if (part->is_number)
            bregman_add_number(&values, NULL, level->value);
        else
            bregman_add_text(
                &values, NULL,
                level->feature ? bregman_format(item->arena, "%s", name_of(anatomy, level->feature))
                               : NULL);
    struct branch shares = bregman_add_branch(&object, "shares", BREGMAN_LIST, curve->count);
    for (size_t i = 0; i < curve->count; i++)
        bregman_add_number(&shares, NULL, curve->levels[i].share);
    add_lines(anatomy, curve, &object);
}

/* Its first few ids keep the weights that they got before it was left out. */
static bool is_left_out(const struct columns *columns, const char *space) {
    for (size_t i = 0; bregman_names_a_code(space) && i < columns->names.count; i++)
        if (strcmp(columns->names.written[i], space) == 0)
            return names_the_rows(
                bregman_find_code_watch(&columns->codes, columns->names.folded[i]));
    return false;
}

static bool list_columns(struct anatomy *anatomy, struct branch *list) {
    size_t columns[MOST_LISTED + 1], count = 0;
    double variances[MOST_LISTED + 1];
    add_up_columns(anatomy);
    for (size_t c = 1; c <= anatomy->column_count; c++)
        if (anatomy->columns[c].variance > 0 &&
            !is_left_out(&anatomy->learn->columns, anatomy->columns[c].space))
            rank(c, anatomy->columns[c].variance, MOST_LISTED, columns, variances, &count);
    for (size_t n = 0; n < count; n++) {
        const struct own_column *column = &anatomy->columns[columns[n]];
        struct part *part = &anatomy->parts[column->leading];
        struct branch item = bregman_add_branch(list, NULL, BREGMAN_OBJECT, 3);
        bregman_add_text(&item, "column", column_name(column, list->arena));
        bregman_add_number(&item, "effect", sqrt(column->variance));
        if (n >= MOST_CURVES)
            bregman_add_text(&item, "curve", NULL);
        else if (bregman_draw_curve(anatomy, part))
            add_curve(anatomy, part, &item);
        else
            return false;
    }
    return true;
}

bregman_status bregman_add_effects(const struct learn *learn, struct branch *summary,
                                   bregman_error *error) {
    struct anatomy anatomy = {learn, .scores = is_softmax(learn) ? learn->classes.count : 1};
    struct branch list = bregman_add_branch(summary, "effects", BREGMAN_LIST, MOST_LISTED);
    if (learn->learner.rule != &bregman_mix_rule || anatomy.scores == 0 ||
        !(mix_of(&learn->learner)->epoch.mass > 0))
        return BREGMAN_OK; /* other rules keep no counts */
    const bool listed = bregman_find_parts(&anatomy) && bregman_probe_parts(&anatomy) &&
                        list_columns(&anatomy, &list);
    bregman_arena_clear(&anatomy.arena);
    return listed ? BREGMAN_OK : OUT_OF_MEMORY(error);
}
