#include "table/cell_features.h"

#include <bregman/cells.h>
#include <bregman/feature_key.h>

#include <math.h>
#include <string.h>

void bregman_add_feature(struct cell_features *features, bregman_feature feature) {
    if (bregman_grow(features->arena, &features->items, &features->room, features->count + 1,
                     sizeof feature))
        features->items[features->count++] = feature;
}

struct cell {
    struct cell_features *features;
    const char *space;
    uint64_t within;
};

static void add(struct cell cell, const char *name, double value) {
    bregman_add_feature(cell.features,
                        (bregman_feature){cell.space, name, value,
                                          bregman_feature_key(cell.within, name, strlen(name))});
}

/* ---- Dates ---- */

/* Midnight has no feature, as a frame cannot tell it from a date without a time. */
static void add_hour(struct cell cell, const struct moment *moment) {
    static const char *const hours[] = {
        "hour 1",  "hour 2",  "hour 3",  "hour 4",  "hour 5",  "hour 6",  "hour 7",  "hour 8",
        "hour 9",  "hour 10", "hour 11", "hour 12", "hour 13", "hour 14", "hour 15", "hour 16",
        "hour 17", "hour 18", "hour 19", "hour 20", "hour 21", "hour 22", "hour 23"};
    const size_t hour = (size_t)(moment->clock / 3600) % 24;
    if (hour > 0)
        add(cell, hours[hour - 1], 1);
}

static void add_clock(struct cell cell, const struct moment *moment) {
    add(cell, "", moment->clock / 3600);
    add_hour(cell, moment);
}

/* Databases write "never" as 9999-12-31 or 0001-01-01, beside which no trend could be seen. */
static bool is_placeholder(const struct moment *moment) {
    const double year = 1970 + moment->day / 365.2425;
    return year < 2 || year > 2900;
}

/* The trend is in days. The parts are those of the time as written, whatever its zone. */
static void add_date(struct cell cell, const struct moment *moment) {
    static const char *const weekdays[] = {"weekday thu", "weekday fri", "weekday sat",
                                           "weekday sun", "weekday mon", "weekday tue",
                                           "weekday wed"};
    static const char *const months[] = {"month jan", "month feb", "month mar", "month apr",
                                         "month may", "month jun", "month jul", "month aug",
                                         "month sep", "month oct", "month nov", "month dec"};
    if (is_placeholder(moment)) {
        add(cell, "", NAN);
        add(cell, "(never)", 1);
        return;
    }
    add(cell, "", (moment->second + moment->fraction) / 86400);
    if (moment->days <= 1)
        add(cell, weekdays[((long)moment->day % 7 + 7) % 7], 1);
    add(cell, months[bregman_month_of_year(moment)], 1);
    add_hour(cell, moment);
}

/* ---- Words ---- */

enum character { BETWEEN_WORDS, IN_A_WORD, A_WORD };

/* By UTF-8's first bytes. An ideograph, a kana or an emoji is a word by itself. */
static enum character character_at(const unsigned char *at, size_t *size) {
    for (*size = 1; at[0] >= 0xC0 && (at[*size] & 0xC0) == 0x80;)
        ++*size;
    if (at[0] < 0x80)
        return (at[0] >= 'a' && at[0] <= 'z') || (at[0] >= '0' && at[0] <= '9') || at[0] == '_'
                   ? IN_A_WORD
                   : BETWEEN_WORDS;
    const unsigned block = (unsigned)at[0] << 8 | at[1];
    const bool is_punctuation = at[0] == 0xC2 || block == 0xE280 || block == 0xE281 ||
                                block == 0xE380 || block == 0xEFB8 ||
                                (block == 0xEFBC && at[2] <= 0xA0);
    return is_punctuation                                      ? BETWEEN_WORDS
           : (at[0] >= 0xE2 && at[0] <= 0xE9) || at[0] == 0xF0 ? A_WORD
                                                               : IN_A_WORD;
}

/* Returns its length, which is 0 at the end of the text. */
static size_t find_word(const char **text) {
    size_t size = 0, length = 0;
    enum character first = BETWEEN_WORDS;
    while (**text && (first = character_at((const void *)*text, &size)) == BETWEEN_WORDS)
        *text += size;
    if (first != IN_A_WORD)
        return first == A_WORD ? size : 0;
    while (character_at((const void *)(*text + length), &size) == IN_A_WORD)
        length += size;
    return length;
}

/* Earlier words stay where they are. */
static bool make_room(struct cell_features *features, size_t letters, size_t marks) {
    if (features->letters_used + letters > features->letter_room) {
        const size_t room = 2 * features->letter_room + letters;
        char *more = bregman_allocate(features->arena, room, 1);
        if (!more)
            return false;
        features->letters = more;
        features->letter_room = room;
        features->letters_used = 0;
    }
    return bregman_grow(features->arena, &features->marks, &features->mark_room, marks,
                        sizeof *features->marks);
}

static void add_words(struct cell cell, const char *text) {
    struct cell_features *features = cell.features;
    const size_t size = strlen(text), most = bregman_most_features(AS_WORDS, text);
    size_t marks = 4;
    while (marks < most + most / 2)
        marks *= 2;
    /* The words, each with its NUL, are followed by the folded text that they are taken from. */
    if (!make_room(features, 2 * (size + 1) + most, marks))
        return;
    memset(features->marks, 0, marks * sizeof *features->marks);
    char *next = features->letters + features->letters_used, *folded = next + size + 1 + most;
    folded[bregman_fold_case(memcpy(folded, text, size), size)] = '\0';
    const size_t first = features->count;
    const char *at = folded;
    for (size_t length = 0; (length = find_word(&at)) > 0; at += length) {
        const uint64_t key = bregman_feature_key(cell.within, at, length);
        size_t place = key >> 32 & (marks - 1);
        while (features->marks[place] &&
               features->items[first + features->marks[place] - 1].key != key)
            place = (place + 1) & (marks - 1);
        if (features->marks[place])
            continue;
        bregman_add_feature(features, (bregman_feature){cell.space, next, 1, key});
        features->marks[place] = (uint32_t)(features->count - first);
        memcpy(next, at, length);
        next[length] = '\0';
        next += length + 1;
    }
    features->letters_used = (size_t)(next - features->letters);
}

/* ---- Any cell ---- */

/* Broken UTF-8 can make a word of every byte. */
size_t bregman_most_features(enum feature_kind kind, const char *text) {
    if (kind != AS_WORDS || !text)
        return kind == AS_DATE ? 4 : kind == AS_NUMBER || kind == AS_CLOCK ? 2 : 1;
    size_t size = 0, wide = 0;
    for (; text[size]; size++)
        wide += (unsigned char)text[size] >= 0xC0;
    return size / 2 + wide + 1;
}

bool bregman_add_cell(struct cell_features *features, enum feature_kind kind, const char *space,
                      uint64_t within, const char *text) {
    const struct cell cell = {features, space, within};
    struct moment moment = {0};
    if (kind == AS_WORDS)
        add_words(cell, text);
    else if (kind == AS_DATE && bregman_read_date_cell(text, &moment))
        add_date(cell, &moment);
    else if (kind == AS_CLOCK && bregman_read_clock(text, &moment))
        add_clock(cell, &moment);
    else
        return false;
    return true;
}

void bregman_add_missing(struct cell_features *features, enum feature_kind kind, const char *space,
                         uint64_t within, bool flagged) {
    const struct cell cell = {features, space, within};
    if (kind == AS_NUMBER || kind == AS_DATE || kind == AS_CLOCK)
        add(cell, "", NAN); /* or else it would count as 0 */
    if (flagged)
        add(cell, MISSING_FEATURE, 1);
}
