/* Features as JSON, and the one rule by which nested ones are flattened: <bregman/host.h> states
 * it. The library needs only libm, so RFC 8259 is parsed here. */
#include "models/bandit/cells.h"

#include "base/dictionary.h"
#include "base/error.h"

#include <bregman/host.h>

#include <stdlib.h>
#include <string.h>

enum { DEEPEST = 32, LONGEST_PATH = 256 }; /* each value within repeats its path */
static const char BLANKS[] = " \t\r\n";

struct parser {
    const char *at, *cell;
    char *texts; /* where the next string goes; none is longer than it was written */
    bregman_feature *features;
    size_t count, members; /* the latter is at least the number of values in the cell */
    size_t depth;
    bool is_too_deep;
    struct arena *arena;
};

bool bregman_opens_object(const char *text) {
    text += strspn(text, BLANKS);
    if (*text == '[') {
        text += 1 + strspn(text + 1, BLANKS);
        if (*text == ']')
            return true;
    }
    const char *next = *text == '{' ? text + 1 + strspn(text + 1, BLANKS) : "";
    return *next == '"' || *next == '}';
}

static bool start(struct parser *parser, const char *cell, size_t spare, struct arena *arena) {
    *parser = (struct parser){.at = cell, .cell = cell, .arena = arena};
    for (const char *at = cell; *at; at++)
        parser->members += *at == ':' || *at == ',' || *at == '[';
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

static bool take_object(struct parser *parser, member_taker *take_each, void *context) {
    if (!take(parser, "{"))
        return false;
    if (take(parser, "}"))
        return true;
    do {
        char *key = take_string(parser);
        if (!key || !take(parser, ":") || !take_each(parser, key, context))
            return false;
    } while (take(parser, ","));
    return take(parser, "}");
}

/* NaN is no JSON, but Python writes it for a gap. */
static bool take_feature(struct parser *parser, const char *path) {
    bregman_feature feature = {bregman_context_name(path), "", 1, 0};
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

static bool comes_next(struct parser *parser, const char *letters) {
    parser->at += strspn(parser->at, BLANKS);
    return *parser->at && strchr(letters, *parser->at);
}

/* NULL if memory has run out. */
static char *path_within(struct parser *parser, const char *parent, const char *key) {
    const size_t length = strlen(parent), size = strlen(key) + 1;
    char *path = bregman_allocate(parser->arena, length + 1 + size, 1);
    if (path) {
        memcpy(path, parent, length + 1);
        path[length] = '.';
        memcpy(path + length + 1, key, size);
    }
    return path;
}

static bool take_value(struct parser *parser, char *path);
static bool take_features(struct parser *parser);

static bool take_member(struct parser *parser, char *key, void *parent) {
    if (parent)
        return take_value(parser, path_within(parser, parent, key));
    /* Personalizer's logs put a request's lists under these keys. */
    const bool wraps = parser->depth == 0 && (strcmp(key, "FromUrl") == 0 || strcmp(key, "j") == 0);
    if (!wraps || !comes_next(parser, "[") || !bregman_opens_object(parser->at))
        return take_value(parser, key);
    parser->depth = 1;
    const bool is_sound = take_features(parser);
    parser->depth = 0;
    return is_sound;
}

static bool take_list(struct parser *parser, char *path) {
    if (take(parser, "]"))
        return true;
    size_t place = 0;
    do {
        char digits[WRITTEN_NUMBER_SIZE];
        *bregman_append_digits(digits, place++) = '\0';
        if (!(!path ? take(parser, "null") || take_object(parser, take_member, NULL)
                    : take_value(parser, comes_next(parser, "{\"")
                                             ? path
                                             : path_within(parser, path, digits))))
            return false;
    } while (take(parser, ","));
    return take(parser, "]");
}

static bool take_value(struct parser *parser, char *path) {
    if (!path || !comes_next(parser, "{["))
        return path && take_feature(parser, path);
    if (parser->depth == DEEPEST || strlen(path) > LONGEST_PATH) {
        parser->is_too_deep = true;
        return false;
    }
    parser->depth++;
    const bool is_sound =
        take(parser, "[") ? take_list(parser, path) : take_object(parser, take_member, path);
    parser->depth--;
    return is_sound;
}

static bool take_features(struct parser *parser) {
    return take(parser, "[") ? take_list(parser, NULL) : take_object(parser, take_member, NULL);
}

static bregman_status finish(struct parser *parser, bool sound, const char *example,
                             bregman_error *error) {
    if (sound && !parser->at[strspn(parser->at, BLANKS)])
        return BREGMAN_OK;
    if (parser->arena->failed)
        return OUT_OF_MEMORY(error);
    if (parser->is_too_deep)
        return FAIL(error, BREGMAN_BAD_DATA,
                    "features may be nested %d deep, under keys of %d bytes together: flatten them",
                    DEEPEST, LONGEST_PATH);
    return FAIL(error, BREGMAN_BAD_DATA,
                "the JSON goes wrong near its byte %zu: write features as in %s, or as a list of "
                "such objects",
                (size_t)(parser->at - parser->cell) + 1, example);
}

bregman_status bregman_read_json_features(const char *cell, size_t spare, struct arena *arena,
                                          bregman_feature **features, size_t *count,
                                          bregman_error *error) {
    struct parser parser;
    if (!start(&parser, cell, spare, arena))
        return OUT_OF_MEMORY(error);
    TRY(finish(&parser, take_features(&parser), "{\"age\": 31}", error));
    *features = parser.features;
    *count = parser.count;
    return BREGMAN_OK;
}

struct bregman_feature_store {
    struct arena arena;
};

bregman_status bregman_flatten(bregman_feature_store **store, const char *json,
                               const bregman_feature **features, size_t *count,
                               bregman_error *error) {
    bregman_feature *found = NULL;
    if (!*store && !(*store = calloc(1, sizeof **store)))
        return OUT_OF_MEMORY(error);
    TRY(bregman_read_json_features(json, 0, &(*store)->arena, &found, count, error));
    *features = found;
    return BREGMAN_OK;
}

void bregman_free_features(bregman_feature_store *store) {
    if (store)
        bregman_arena_clear(&store->arena);
    free(store);
}

struct arm_list {
    bregman_arm *arms;
    size_t count;
};

static bool take_arm(struct parser *parser, char *name, void *context) {
    struct arm_list *list = context;
    const size_t before = parser->count;
    if (!take(parser, "null") && !take_features(parser))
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
