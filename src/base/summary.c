#include "base/summary.h"

#include <math.h>
#include <string.h>

enum { FEWEST_PACKED = 256 };

static bregman_value *add(struct branch *parent, bregman_value value) {
    if (!parent->value || parent->value->count == parent->room) {
        parent->arena->failed = true;
        return NULL;
    }
    bregman_value *item = &parent->items[parent->value->count++];
    *item = value;
    return item;
}

static struct branch grow(struct arena *arena, bregman_value *value, size_t room) {
    bregman_value *items = bregman_allocate(arena, room, sizeof *items);
    if (!value || !items)
        return (struct branch){.arena = arena};
    value->items = items;
    return (struct branch){arena, value, items, room};
}

struct branch bregman_summary_root(struct arena *arena, size_t room) {
    bregman_value *root = bregman_allocate(arena, 1, sizeof *root);
    if (root)
        root->type = BREGMAN_OBJECT;
    return grow(arena, root, room);
}

struct branch bregman_add_branch(struct branch *parent, const char *key, bregman_type type,
                                 size_t room) {
    return grow(parent->arena, add(parent, (bregman_value){.type = type, .key = key}), room);
}

void bregman_add_count(struct branch *parent, const char *key, size_t count) {
    add(parent, (bregman_value){
                    .type = BREGMAN_COUNT, .key = key, .count = count, .number = (double)count});
}

void bregman_add_number(struct branch *parent, const char *key, double number) {
    const bregman_type type = isfinite(number) ? BREGMAN_NUMBER : BREGMAN_NULL;
    /* Adding 0 turns −0 into 0. */
    add(parent, (bregman_value){.type = type, .key = key, .number = type ? number + 0.0 : NAN});
}

void bregman_add_text(struct branch *parent, const char *key, const char *text) {
    const bregman_type type = text ? BREGMAN_TEXT : BREGMAN_NULL;
    add(parent, (bregman_value){.type = type, .key = key, .text = text, .number = NAN});
}

void bregman_add_numbers(struct branch *parent, const char *key, const double *numbers,
                         size_t count) {
    if (!numbers) {
        bregman_add_text(parent, key, NULL);
        return;
    }
    struct branch list = bregman_add_branch(parent, key, BREGMAN_LIST, count);
    for (size_t i = 0; i < count; i++)
        bregman_add_number(&list, NULL, numbers[i]);
}

static bregman_value packed_value(bregman_type type, const char *key, struct packed packed) {
    return (bregman_value){type, key, (const char *)packed.numbers, NAN, packed.count, NULL};
}

void bregman_add_packed(struct branch *parent, const char *key, const double *numbers,
                        size_t count) {
    if (numbers && count >= FEWEST_PACKED)
        add(parent, packed_value(BREGMAN_LIST, key, (struct packed){numbers, count}));
    else
        bregman_add_numbers(parent, key, numbers, count);
}

void bregman_add_note(struct branch *parent, const char *key, struct packed note) {
    add(parent, packed_value(BREGMAN_NULL, key, note));
}

void bregman_replace_by_note(const bregman_value *object, const char *key, struct packed note) {
    bregman_value *items = (bregman_value *)object->items; /* the arena's, so not constant */
    for (size_t i = 0; i < object->count; i++)
        if (strcmp(items[i].key, key) == 0)
            items[i] = packed_value(BREGMAN_NULL, key, note);
}

void bregman_add_names(struct branch *parent, const char *key, const struct names *names) {
    struct branch list = bregman_add_branch(parent, key, BREGMAN_LIST, names->count);
    for (size_t i = 0; i < names->count; i++)
        bregman_add_text(&list, NULL, names->written[i]);
}

void bregman_add_by_name(struct branch *parent, const char *key, const struct names *names,
                         const double *numbers) {
    if (!numbers) {
        bregman_add_text(parent, key, NULL);
        return;
    }
    struct branch object = bregman_add_branch(parent, key, BREGMAN_OBJECT, names->count);
    for (size_t i = 0; i < names->count; i++)
        bregman_add_number(&object, names->written[i], numbers[i]);
}

void bregman_add_options(struct branch *parent, const struct options *options) {
    struct branch object = bregman_add_branch(parent, "options", BREGMAN_OBJECT, MOST_OPTIONS);
    for (const struct option_spec *spec = options->specs; spec->shown.name; spec++) {
        const char *value = bregman_options_text(options, spec->shown.name);
        if (value && spec->life != OPTION_UNSAVED)
            bregman_add_text(&object, spec->shown.name, value);
    }
}

const bregman_value *bregman_item(const bregman_value *object, const char *key) {
    static const bregman_value absent = {.type = BREGMAN_NULL, .number = NAN};
    for (size_t i = 0; object && object->type == BREGMAN_OBJECT && i < object->count; i++)
        if (strcmp(object->items[i].key, key) == 0)
            return &object->items[i];
    return &absent;
}
