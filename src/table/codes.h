/* A column such as order_id may name each row, and a weight for each would only take slots and
 * steps from the other features. So once its first values have all differed it is left out, until
 * one of them comes again. No later row is looked at, so cutting the input changes nothing. */
#ifndef BREGMAN_TABLE_CODES_H
#define BREGMAN_TABLE_CODES_H

#include "base/dictionary.h"

enum { WATCHED_CODES = 32 };

struct code_watch {
    bool repeats;
    bool is_suspect; /* numbers named plain id, which are left out from the start */
    size_t count;
    uint64_t keys[WATCHED_CODES];
};

struct codes {
    struct dictionary names; /* folded */
    struct code_watch **watches;
    size_t room;
};

/* NULL if the column has none. */
struct code_watch *bregman_find_code_watch(const struct codes *codes, const char *folded);
/* NULL if memory has run out. */
struct code_watch *bregman_add_code_watch(struct codes *codes, const char *folded,
                                          struct arena *arena);
/* For each value that is learned, before it is asked whether the column names the rows. */
void bregman_watch_code(struct code_watch *watch, uint64_t key);
/* The same, where the column may be named plain id. */
void bregman_watch_id(struct code_watch *watch, const char *code, uint64_t key);

static inline bool names_the_rows(const struct code_watch *watch) {
    return watch && !watch->repeats && (watch->is_suspect || watch->count == WATCHED_CODES);
}

bool bregman_join_codes(struct codes *codes, const struct codes *other, struct arena *arena);
void bregman_archive_codes(struct archive *archive, struct codes *codes);

#endif
