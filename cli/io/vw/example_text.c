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
#include "words.h"

#include <math.h>
#include <stdlib.h>

struct parser {
    char *line, *at;
    bregman_feature *next; /* there is room for every feature that the text could hold */
    place where;
    problem *failure;
    struct batch *made_names;
};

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

/* A tab that touches the bar shows that tabs merely stand for spaces. */
static char *skip_remark(char *head, const char *bar) {
    char *tab = memchr(head, '\t', (size_t)(bar - head));
    return tab && bar[-1] != '\t' ? skip_blanks(tab) : head;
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

/* Rewrites name:word as name=word. Returns its end, or NULL if the word is a broken number. */
static char *join_category(const struct parser *parser, const char *name, char *colon) {
    if (colon == name || is_broken_number(colon + 1)) {
        refuse(parser, name,
               "is not a name with a finite number; correct it, or write a category as name=value");
        return NULL;
    }
    *colon = '=';
    return colon + strcspn(colon, " \t|\n");
}

static bool add_unnamed(const struct parser *parser, const char *space, uint64_t within,
                        size_t number, double value, bregman_feature *feature) {
    char digits[PLAIN_NUMBER_SIZE];
    const size_t length = plain_number_write((double)number, digits);
    const char *name = batch_copy_text(parser->made_names, (span){digits, length});
    *feature = (bregman_feature){space, name, value, bregman_feature_key(within, digits, length)};
    return name || out_of_memory(parser->failure);
}

/* From after a bar to after the next one, or to the line's end. Returns which it was, or else 0. */
static __attribute__((noinline)) char take_namespace(struct parser *parser) {
    struct breaks breaks = breaks_from(parser->at);
    char *space = parser->at, *end = next_break(&breaks);
    char *last = *end == ':' ? next_break(&breaks) : end;
    const uint64_t within = bregman_feature_key(0, space, (size_t)(end - space));
    const number_word scale = last > end ? any_number_at(end + 1) : (number_word){1, end};
    if (!scale.end)
        return refuse(parser, space, "has a scale that is not a finite number; correct it");
    bregman_feature *next = parser->next;
    char separator = *last;
    size_t unnamed = 0;
    for (*end = '\0'; is_blank(separator); separator = *last, *end = '\0') {
        char *name = last + 1;
        double value = scale.value;
        last = end = next_break(&breaks);
        if (*end == ':') {
            const number_word number = number_at(end + 1);
            last = next_break(&breaks);
            if (number.end) {
                value *= number.value;
                if (end == name && !add_unnamed(parser, space, within, unnamed++, value, next++))
                    return '\0';
            } else {
                last = end = join_category(parser, name, end);
                if (!end)
                    return '\0';
                breaks = breaks_from(end + 1);
            }
        }
        if (end > name)
            *next++ = (bregman_feature){space, name, value,
                                        bregman_feature_key(within, name, (size_t)(end - name))};
    }
    parser->next = next;
    parser->at = last + 1;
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
        *parser->next++ = (bregman_feature){
            "", index, value, bregman_feature_key(within, index, (size_t)(end - index))};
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

bool examples_reserve(struct example_batch *batch, size_t features) {
    if (batch->line_count > batch->room) {
        batch->room = 2 * batch->line_count;
        free(batch->examples);
        free(batch->lines);
        batch->examples = malloc(batch->room * sizeof *batch->examples);
        batch->lines = malloc(batch->room * sizeof *batch->lines);
    }
    if (features >= batch->feature_room) {
        batch->feature_room = features + features / 8 + 1;
        free(batch->features);
        batch->features = malloc(batch->feature_room * sizeof *batch->features);
    }
    return batch->examples && batch->lines && batch->features;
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

bool examples_parse(struct example_batch *batch, example_grammar grammar, const char *file,
                    problem *failure) {
    batch->count = 0;
    if (batch->line_count > 0 && !examples_reserve(batch, most_features(batch)))
        return out_of_memory(failure);
    batch_clear(&batch->made_names);
    struct parser parser = {NULL,           batch->text, batch->features,
                            {.file = file}, failure,     &batch->made_names};
    for (size_t i = 0; i < batch->line_count; i++) {
        bregman_example example = {.features = parser.next, .label = NAN, .weight = 1};
        parser.where.line = batch->first_line + i;
        if (strncmp(parser.at, "\ufeff", 3) == 0) /* where Windows' files were joined */
            parser.at += 3;
        parser.line = parser.at;
        parser.at = skip_blanks(parser.at);
        const char first = *parser.at;
        if (first == '\n' || first == '#')
            parser.at = strchr(parser.at, '\n') + 1;
        else if (grammar.format == FORMAT_VW ? !take_vw_line(&parser, grammar.raw_labels, &example)
                                             : !take_libsvm_line(&parser, &example))
            return false;
        if (first == '#' || (first == '\n' && !grammar.raw_labels))
            continue;
        example.count = (size_t)(parser.next - example.features);
        batch->lines[batch->count] = parser.where.line;
        batch->examples[batch->count++] = example;
    }
    return true;
}

void examples_free(void *slot) {
    struct example_batch *batch = slot;
    free(batch->text);
    free(batch->examples);
    free(batch->lines);
    free(batch->features);
    batch_free(&batch->made_names);
    *batch = (struct example_batch){0};
}
