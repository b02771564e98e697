/*     VW       label [weight [initial]] [tag]|namespace[:scale] name[:value] ... |namespace ...
 *     LIBSVM   label [qid:N] index:value ... [# comment]
 *
 * A tag touches the bar or starts with '. A space after the bar means the default namespace. A
 * value that is a word is a category: x:foo is read as x=foo. Values without a name are numbered
 * from 0 after each bar. What precedes a tab before the label is not read. */
#include "example_text.h"

#include "io/csv/cell_kind.h"
#include "io/csv/number_format.h"
#include "io/grow.h"
#include "io/plain_number.h"
#include "word_kernels.h"
#include "words.h"

#include <math.h>
#include <stdlib.h>

struct parser {
    const char *line;
    char *at;
    struct entries entries; /* with room for every feature that the text could hold */
    size_t count;           /* including the words that wait */
    place where;
    problem *failure;
    struct batch *made_names;
    const char *last_unnamed; /* the namespace that has `unnamed` values without a name so far */
    size_t unnamed;

    const struct example_batch *batch;
    const struct word_kernels *kernels;
    struct words words;
};

static inline void put_entry(struct entries entries, size_t at, bregman_name name, size_t length,
                             uint64_t within, double value) {
    entries.keys[at] = bregman_feature_key(within, name.name, length);
    entries.values[at] = value;
    entries.names[at] = name;
}

static bool refuse(const struct parser *parser, const char *start, const char *cause) {
    place where = parser->where;
    where.column = 1;
    for (const char *byte = parser->line; byte < start; byte++)
        where.column += (*byte & 0xC0) != 0x80;
    const span word = {start, strcspn(start, " \t|\n")};
    return complain_at(parser->failure, where, "\"%s\" %s", excerpt_of(word).text, cause);
}

/* Whether a word that is no number was meant as one, and so is not to be taken for a name. */
static bool is_broken_number(const char *word) {
    const int letter = word[0] | 32;
    if (letter >= 'a' && letter <= 'z' && letter != 'i' && letter != 'n')
        return false;
    const span whole = {word, strcspn(word, " \t|\n")};
    return whole.length == 0 || strchr("+-.0123456789", word[0]) || number_is_meant(whole) ||
           cell_is_missing(whole);
}

static bool take_label(struct parser *parser, bregman_example *example) {
    char *word = parser->at;
    if (take_number(&parser->at, &example->label))
        return true;
    example->label = NAN;
    parser->at += strcspn(word, " \t|\n");
    if (is_broken_number(word) || memchr(word, ':', (size_t)(parser->at - word)))
        return refuse(parser, word,
                      "is not a label, which is one finite number or a class's name; correct it, "
                      "or leave it out");
    example->label_text = word;
    return true;
}

/* ---- VW ---- */

/* At `end` or beyond if there is none. */
static inline char *find_colon(char *word, const char *end) {
    for (; word < end; word += sizeof(uint64_t)) {
        const uint64_t others = bregman_key_word(word, 8) ^ 0x3A3A3A3A3A3A3A3AU;
        const uint64_t colons = (others - 0x0101010101010101U) & ~others & 0x8080808080808080U;
        if (colons)
            return word + __builtin_ctzll(colons) / 8;
    }
    return word;
}

/* A tab that touches the bar shows that tabs merely stand for spaces. */
static char *skip_remark(char *head, const char *bar) {
    char *tab = head;
    while (tab < bar && *tab != '\t')
        tab++;
    return tab < bar && bar[-1] != '\t' ? skip_blanks(tab) : head;
}

/* Ends the head at its tag, if it has one. Returns where the head then ends. */
static char *cut_tag(const char *head, char *bar, bregman_example *example) {
    char *end = bar, *start = NULL;
    while (end > head && is_blank(end[-1]))
        end--;
    for (start = end; start > head && !is_blank(start[-1]);)
        start--;
    if (start == end || (*start != '\'' && (end < bar || *bar != '|')))
        return end;
    example->tag = start + (*start == '\'');
    *end = '\0';
    while (start > head && is_blank(start[-1]))
        start--;
    return start;
}

static bool take_head(struct parser *parser, const char *end, bregman_example *example) {
    if (parser->at < end && !take_label(parser, example))
        return false;
    char *label_end = parser->at;
    double *numbers[] = {&example->weight, &example->initial};
    for (size_t i = 0; parser->at < end; i++) {
        const char *word = parser->at = skip_blanks(parser->at);
        if (i == 2 || !take_number(&parser->at, numbers[i]))
            return refuse(parser, word,
                          "is not a weight or an initial score, which alone may follow the label; "
                          "start a tag with ', and put features after the |");
    }
    if (example->label_text)
        *label_end = '\0';
    return true;
}

static bool take_unnamed(struct parser *parser, size_t at) {
    bregman_name *name = &parser->entries.names[at];
    char digits[PLAIN_NUMBER_SIZE];
    parser->unnamed = parser->last_unnamed == name->space ? parser->unnamed : 0;
    parser->last_unnamed = name->space;
    const size_t length = plain_number_write((double)parser->unnamed++, digits);
    name->name = batch_copy_text(parser->made_names, (span){digits, length});
    parser->entries.keys[at] = bregman_feature_key(parser->entries.keys[at], digits, length);
    return name->name || out_of_memory(parser->failure);
}

/* The word may be on a line that has been left. */
static bool refuse_word(struct parser *parser, const char *word) {
    const struct example_batch *batch = parser->batch;
    for (size_t row = batch->count; word < parser->line; parser->where.line = batch->lines[row])
        parser->line = batch->starts[--row];
    return refuse(
        parser, word,
        "is not a name with a finite number; correct it, or write a category as name=value");
}

/* Completes the entry `at` from any word. */
static bool take_word(struct parser *parser, char *name, char *end, size_t at) {
    char *colon = find_colon(name, end);
    if (colon < end) {
        const number_word number = number_at(colon + 1);
        if (!number.end && (colon == name || is_broken_number(colon + 1)))
            return refuse_word(parser, name);
        *colon = '=';
        parser->entries.values[at] *= number.end ? number.value : 1;
        end = number.end ? colon : end;
    }
    if (end == name)
        return take_unnamed(parser, at);
    parser->entries.keys[at] =
        bregman_feature_key(parser->entries.keys[at], name, (size_t)(end - name));
    *end = '\0';
    return true;
}

/* Words are read a few hundred at a time, whatever their lines. */
static bool read_words(struct parser *parser) {
    struct words *words = &parser->words;
    const size_t first = parser->count - words->count;
    uint8_t others[WORD_ROOM];
    const size_t count = words->count > 0 ? parser->kernels->read(words, others) : 0;
    words->count = 0;
    for (size_t i = 0; i < count; i++) {
        const uint32_t *edges = words->edges + 2 * (size_t)others[i];
        if (!take_word(parser, words->text + edges[0], words->text + edges[1], first + others[i]))
            return false;
    }
    const struct entries all = parser->entries;
    words->to = (struct entries){all.values + parser->count, all.keys + parser->count,
                                 all.names + parser->count};
    return true;
}

/* From after a bar to after the next one, or to the line's end. Returns which it was, or else 0. */
static char take_namespace(struct parser *parser) {
    char *name = parser->at, *end = name;
    while (!ends_word(*end) && *end != ':')
        end++;
    const number_word scale = *end == ':' ? any_number_at(end + 1) : (number_word){1, end};
    if (!scale.end)
        return refuse(parser, name, "has a scale that is not a finite number; correct it");
    const struct space space = {name, bregman_feature_key(0, name, (size_t)(end - name)),
                                scale.value};
    struct words *words = &parser->words;
    size_t last = (size_t)(scale.end - words->text);
    char separator = *scale.end;
    for (*end = '\0'; is_blank(separator);) {
        const size_t before = words->count;
        last = parser->kernels->split(words, last + 1, &space);
        separator = words->text[last];
        parser->count += words->count - before;
        if (words->count >= WORDS_AT_ONCE && !read_words(parser))
            return '\0';
    }
    parser->at = words->text + last + 1;
    return separator;
}

static bool take_vw_line(struct parser *parser, bool raw_labels, bregman_example *example) {
    char *head = parser->at, *bar = head;
    while (*bar != '|' && *bar != '\n')
        bar++;
    char last = *bar;
    if (last != '|' && !raw_labels)
        return refuse(parser, head,
                      "begins a line that has no |; put one before the features, or give the "
                      "file's --format");
    parser->at = head = skip_remark(head, bar);
    char *end = cut_tag(head, bar, example);
    if (raw_labels) {
        example->label_text = end > head ? head : "";
        if (end > head)
            *end = '\0';
    } else if (!take_head(parser, end, example)) {
        return false;
    }
    for (parser->at = bar + 1; last == '|';)
        last = take_namespace(parser);
    return last == '\n';
}

/* ---- LIBSVM ---- */

static bool take_libsvm_line(struct parser *parser, bregman_example *example) {
    if (parser->at[strcspn(parser->at, " \t\n:")] != ':' && !take_label(parser, example))
        return false;
    char *label_end = parser->at, *at = skip_blanks(parser->at);
    const uint64_t within = bregman_feature_key(0, "", 0);
    if (strncmp(at, "qid:", 4) == 0)
        at = skip_blanks(at + strcspn(at, " \t\n"));
    for (; *at != '\n' && *at != '#'; at = skip_blanks(at)) {
        const char *word = at;
        while (at[0] == '0' && digit_at(at + 1) <= 9)
            at++;
        char *index = at;
        while (digit_at(at) <= 9)
            at++;
        char *end = at++;
        double value = 0;
        if (end == index || *end != ':' || !take_number(&at, &value))
            return refuse(parser, word,
                          "is not an index, a colon and a finite number; correct it, or give the "
                          "file's --format");
        put_entry(parser->entries, parser->count++, (bregman_name){"", index},
                  (size_t)(end - index), within, value);
        *end = '\0';
    }
    parser->at = strchr(at, '\n') + 1;
    if (example->label_text)
        *label_end = '\0';
    return true;
}

/* ---- Batches ---- */

char *examples_extend(struct example_batch *batch, size_t size) {
    if (!grow(&batch->text, &batch->capacity, batch->size + size + STRETCH, 1))
        return NULL;
    batch->size += size;
    return batch->text + batch->size - size;
}

static void free_entries(const struct entries *entries) {
    free(entries->values);
    free(entries->keys);
    free(entries->names);
}

bool examples_reserve(struct example_batch *batch, size_t features) {
    if (batch->line_count > batch->room) {
        batch->room = 2 * batch->line_count;
        free(batch->examples);
        free(batch->rows);
        free(batch->lines);
        free(batch->starts);
        batch->starts = malloc(batch->room * sizeof *batch->starts);
        batch->rows = malloc(batch->room * sizeof *batch->rows);
        batch->examples = malloc(batch->room * sizeof *batch->examples);
        batch->lines = malloc(batch->room * sizeof *batch->lines);
    }
    struct entries *entries = &batch->entries;
    if (features >= batch->entry_room) {
        batch->entry_room = features + features / 8 + 1;
        free_entries(entries);
        *entries = (struct entries){malloc(batch->entry_room * sizeof *entries->values),
                                    malloc(batch->entry_room * sizeof *entries->keys),
                                    malloc(batch->entry_room * sizeof *entries->names)};
    }
    return batch->examples && batch->rows && batch->lines && batch->starts && entries->values &&
           entries->keys && entries->names;
}

static bool spell_out(struct example_batch *batch, size_t features) {
    if (!grow(&batch->features, &batch->feature_room, features + 1, sizeof *batch->features))
        return false;
    bregman_feature *next = batch->features;
    for (size_t i = 0; i < batch->count; i++)
        next = bregman_spell_out(&batch->rows[i], &batch->examples[i], next);
    return true;
}

/* A feature takes at least two bytes, and follows a blank unless it is the first on its line. Pages
 * that are never reached cost nothing but addresses, so only a large text is worth counting. */
static size_t most_features(const struct example_batch *batch) {
    if (batch->size < LARGE_TEXT)
        return batch->size / 2;
    size_t count = batch->line_count;
    for (size_t i = 1; i < batch->size; i++)
        count += is_blank(batch->text[i - 1]) && !is_blank(batch->text[i]);
    return count;
}

static bool take_lines(struct parser *parser, struct example_batch *batch,
                       example_grammar grammar) {
    for (size_t i = 0; i < batch->line_count; i++) {
        bregman_example *example = &batch->examples[batch->count];
        const size_t start = parser->count;
        *example = (bregman_example){.label = NAN, .weight = 1};
        parser->where.line = batch->first_line + i;
        if (strncmp(parser->at, "\ufeff", 3) == 0) /* where Windows' files were joined */
            parser->at += 3;
        parser->line = parser->at;
        parser->at = skip_blanks(parser->at);
        const char first = *parser->at;
        if (first == '\n' || first == '#')
            parser->at = strchr(parser->at, '\n') + 1;
        else if (grammar.format == FORMAT_VW ? !take_vw_line(parser, grammar.raw_labels, example)
                                             : !take_libsvm_line(parser, example))
            return false;
        if (first == '#' || (first == '\n' && !grammar.raw_labels))
            continue;
        batch->lines[batch->count] = parser->where.line;
        batch->starts[batch->count] = parser->line;
        batch->rows[batch->count++] = row_among(&parser->entries, start, parser->count);
    }
    return true;
}

bool examples_parse(struct example_batch *batch, example_grammar grammar, const char *file,
                    problem *failure) {
    batch->count = 0;
    if (batch->line_count > 0 && !examples_reserve(batch, most_features(batch) + SPARE_WORDS))
        return out_of_memory(failure);
    batch_clear(&batch->made_names);
    const struct word_kernels *kernels[3];
    const size_t fastest = list_word_kernels(kernels) - 1;
    struct parser parser = {.at = batch->text,
                            batch->entries,
                            .where.file = file,
                            .failure = failure,
                            &batch->made_names,
                            .batch = batch,
                            kernels[fastest],
                            {batch->text, batch->entries}};
    const bool taken = take_lines(&parser, batch, grammar);
    /* A fault among the words that wait is the earlier one. */
    return (grammar.format != FORMAT_VW || batch->line_count == 0 || read_words(&parser)) &&
           taken &&
           (!grammar.raw_labels || spell_out(batch, parser.count) || out_of_memory(failure));
}

void examples_free(void *slot) {
    struct example_batch *batch = slot;
    free(batch->text);
    free(batch->examples);
    free(batch->lines);
    free(batch->starts);
    free(batch->rows);
    free_entries(&batch->entries);
    free(batch->features);
    batch_free(&batch->made_names);
    *batch = (struct example_batch){0};
}
