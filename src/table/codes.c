#include "table/codes.h"

#include "base/text.h"

#include <string.h>

struct code_watch *bregman_find_code_watch(const struct codes *codes, const char *folded) {
    const size_t place = bregman_look_up(&codes->names, folded, strlen(folded));
    return place == BREGMAN_NOWHERE ? NULL : codes->watches[place];
}

struct code_watch *bregman_add_code_watch(struct codes *codes, const char *folded,
                                          struct arena *arena) {
    struct code_watch *watch = bregman_find_code_watch(codes, folded);
    const size_t place = codes->names.count;
    if (watch)
        return watch;
    if (!(watch = bregman_allocate(arena, 1, sizeof *watch)) ||
        !bregman_grow(arena, &codes->watches, &codes->room, place + 1, sizeof(void *)) ||
        bregman_enter(&codes->names, folded, strlen(folded), arena) == BREGMAN_NOWHERE)
        return NULL;
    watch->is_suspect = bregman_same_word(folded, "id");
    return codes->watches[place] = watch;
}

void bregman_watch_code(struct code_watch *watch, uint64_t key) {
    for (size_t i = 0; !watch->repeats && i < watch->count; i++)
        watch->repeats = watch->keys[i] == key;
    if (!watch->repeats && watch->count < WATCHED_CODES)
        watch->keys[watch->count++] = key;
}

void bregman_watch_id(struct code_watch *watch, const char *code, uint64_t key) {
    if (watch->count == 0 && code[strspn(code, "0123456789")])
        watch->is_suspect = false;
    bregman_watch_code(watch, key);
}

/* Shards may each number their rows from 1, so a value that two of them share proves nothing. */
bool bregman_join_codes(struct codes *codes, const struct codes *other, struct arena *arena) {
    for (size_t i = 0; i < other->names.count; i++) {
        struct code_watch *watch =
            bregman_add_code_watch(codes, other->names.entries[i].key, arena);
        if (!watch)
            return false;
        if (!watch->repeats &&
            (other->watches[i]->repeats || other->watches[i]->count > watch->count))
            *watch = *other->watches[i];
    }
    return true;
}

void bregman_archive_codes(struct archive *archive, struct codes *codes) {
    size_t count = codes->names.count;
    bregman_archive_count(archive, &count);
    for (size_t i = 0; i < count && !archive->damaged; i++) {
        const char *name = archive->source ? NULL : codes->names.entries[i].key;
        bregman_archive_text(archive, &name);
        struct code_watch *watch =
            name ? bregman_add_code_watch(codes, name, archive->arena) : NULL;
        if (!watch) {
            archive->damaged = true;
            return;
        }
        bregman_archive_flag(archive, &watch->repeats);
        bregman_archive_flag(archive, &watch->is_suspect);
        bregman_archive_count(archive, &watch->count);
        archive->damaged = archive->damaged || watch->count > WATCHED_CODES;
        if (!archive->damaged)
            bregman_archive_words(archive, watch->keys, watch->count);
    }
}
