/* The library needs only libm, so the flat objects of RFC 8259 are parsed here. */
#include "models/bandit/cells.h"

#include "base/dictionary.h"
#include "base/error.h"

#include <bregman/host.h>

#include <string.h>

static const char BLANKS[] = " \t\r\n";

struct parser {
    const char *at, *cell;
    char *texts; /* where the next string goes; none is longer than it was written */
    bregman_feature *features;
    size_t count, members; /* the latter is at least the number of keys in the cell */
};

bool bregman_opens_object(const char *text) {
    text += strspn(text, BLANKS);
    const char *next = *text == '{' ? text + 1 + strspn(text + 1, BLANKS) : "";
    return *next == '"' || *next == '}';
}

static bool start(struct parser *parser, const char *cell, size_t spare, struct arena *arena) {
    *parser = (struct parser){.at = cell, .cell = cell};
    for (const char *at = cell; *at; at++)
        parser->members += *at == ':';
    parser->texts = bregman_allocate(arena, strlen(cell) + 1, 1);
    parser->features = bregman_allocate(arena, parser->members + spare, sizeof *parser->features);
    return !arena->failed;
}

static bool take(struct parser *parser, const char *word) {
    parser->at += strspn(parser->at, BLANKS);
    const bool found = strncmp(parser->at, word, strlen(word)) == 0;
    parser->at += found ? strlen(word) : 0;
    return found;
}

/* 0 unless \uXXXX stands here. */
static unsigned take_code_unit(struct parser *parser) {
    static const char digits[] = "0123456789abcdefABCDEF";
    unsigned unit = 0;
    if (strncmp(parser->at, "\\u", 2) != 0)
        return 0;
    for (size_t i = 2; i < 6; i++) {
        const char *digit = parser->at[i] ? strchr(digits, parser->at[i]) : NULL;
        if (!digit)
            return 0;
        unit = 16 * unit + (unsigned)(digit - digits < 16 ? digit - digits : digit - digits - 6);
    }
    parser->at += 6;
    return unit;
}

static void put_utf8(struct parser *parser, unsigned code) {
    static const unsigned leads[] = {0, 0xC0, 0xE0, 0xF0};
    unsigned more = code < 0x80 ? 0 : code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
    *parser->texts++ = (char)(leads[more] | code >> 6 * more);
    while (more-- > 0)
        *parser->texts++ = (char)(0x80 | (code >> 6 * more & 0x3F));
}

static bool take_escape(struct parser *parser) {
    static const char letters[] = "\"\\/bfnrt", meanings[] = "\"\\/\b\f\n\r\t";
    const char *letter = parser->at[1] ? strchr(letters, parser->at[1]) : NULL;
    if (letter) {
        *parser->texts++ = meanings[letter - letters];
        parser->at += 2;
        return true;
    }
    unsigned code = take_code_unit(parser);
    if (code >> 10 == 0xD800 >> 10) { /* the first of a surrogate pair */
        const unsigned low = take_code_unit(parser);
        code = low >> 10 == 0xDC00 >> 10 ? 0x10000 + ((code & 0x3FF) << 10 | (low & 0x3FF)) : 0;
    }
    if (code == 0 || code >> 10 == 0xDC00 >> 10)
        return false;
    put_utf8(parser, code);
    return true;
}

static char *take_string(struct parser *parser) {
    char *text = parser->texts;
    if (!take(parser, "\""))
        return NULL;
    while (*parser->at != '"')
        if (*parser->at && *parser->at != '\\')
            *parser->texts++ = *parser->at++;
        else if (!*parser->at || !take_escape(parser))
            return NULL;
    parser->at++;
    *parser->texts++ = '\0';
    return text;
}

typedef bool member_taker(struct parser *, char *key, void *context);

static bool take_object(struct parser *parser, member_taker *take_member, void *context) {
    if (!take(parser, "{"))
        return false;
    if (take(parser, "}"))
        return true;
    do {
        char *key = take_string(parser);
        if (!key || !take(parser, ":") || !take_member(parser, key, context))
            return false;
    } while (take(parser, ","));
    return take(parser, "}");
}

/* NaN is no JSON, but Python writes it for a gap. */
static bool take_feature(struct parser *parser, char *key, void *context) {
    (void)context;
    bregman_feature feature = {bregman_context_name(key), "", 1, 0};
    if (take(parser, "null") || take(parser, "NaN") || take(parser, "\"\""))
        return true;
    if (*parser->at == '"')
        feature.name = take_string(parser);
    else if (*parser->at == 't' || *parser->at == 'f')
        feature.name = take(parser, "true") ? "true" : take(parser, "false") ? "false" : NULL;
    else if (!bregman_read_number(&parser->at, &feature.value))
        return false;
    parser->features[parser->count++] = feature;
    return feature.name != NULL;
}

static bregman_status finish(struct parser *parser, bool sound, const char *example,
                             bregman_error *error) {
    if (sound && !parser->at[strspn(parser->at, BLANKS)])
        return BREGMAN_OK;
    return FAIL(error, BREGMAN_BAD_DATA,
                "the JSON goes wrong near its byte %zu: write features as in %s, each a number, "
                "string, boolean or null",
                (size_t)(parser->at - parser->cell) + 1, example);
}

bregman_status bregman_read_json_features(const char *cell, size_t spare, struct arena *arena,
                                          bregman_feature **features, size_t *count,
                                          bregman_error *error) {
    struct parser parser;
    if (!start(&parser, cell, spare, arena))
        return OUT_OF_MEMORY(error);
    TRY(finish(&parser, take_object(&parser, take_feature, NULL), "{\"age\": 31}", error));
    *features = parser.features;
    *count = parser.count;
    return BREGMAN_OK;
}

struct arm_list {
    bregman_arm *arms;
    size_t count;
};

static bool take_arm(struct parser *parser, char *name, void *context) {
    struct arm_list *list = context;
    const size_t before = parser->count;
    if (!take(parser, "null") && !take_object(parser, take_feature, NULL))
        return false;
    list->arms[list->count++] =
        (bregman_arm){bregman_plain_name(name), parser->count - before, parser->features + before};
    return true;
}

bregman_status bregman_read_json_arms(const char *cell, struct arena *arena,
                                      bregman_request *request, bregman_error *error) {
    struct parser parser;
    start(&parser, cell, 0, arena);
    struct arm_list found = {bregman_allocate(arena, parser.members, sizeof *found.arms), 0};
    bregman_arm *offered = bregman_allocate(arena, request->arm_count, sizeof *offered);
    if (arena->failed)
        return OUT_OF_MEMORY(error);
    TRY(finish(&parser, take_object(&parser, take_arm, &found), "{\"a\": {\"price\": 2.5}}",
               error));
    if (request->arm_count == 0) {
        request->arm_count = found.count;
        request->arms = found.arms;
        return BREGMAN_OK;
    }
    struct dictionary places = {0};
    for (size_t i = 0; i < found.count; i++) {
        const char *name = found.arms[i].name;
        const size_t place = bregman_enter(&places, name, strlen(name), arena);
        if (place != i)
            return place == BREGMAN_NOWHERE
                       ? OUT_OF_MEMORY(error)
                       : FAIL(error, BREGMAN_BAD_DATA, "the arm '%.100s' has features twice", name);
    }
    size_t used = 0;
    for (size_t i = 0; i < request->arm_count; i++) {
        const char *name = request->arms[i].name;
        const size_t place = bregman_look_up(&places, name, strlen(name));
        offered[i] = place == BREGMAN_NOWHERE ? request->arms[i] : found.arms[place];
        used += place != BREGMAN_NOWHERE;
    }
    request->arms = offered;
    return used >= found.count ? BREGMAN_OK
                               : FAIL(error, BREGMAN_BAD_DATA,
                                      "this gives features to an arm that the row does not offer: "
                                      "spell the names as in the list of arms");
}
