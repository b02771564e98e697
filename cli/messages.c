#include "messages.h"

#include <stdarg.h>
#include <string.h>

void append(struct line *line, const char *format, ...) {
    const size_t length = strlen(line->text);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line->text + length, sizeof line->text - length, format, arguments);
    va_end(arguments);
}

/* After table 3-7 of the Unicode standard. */
size_t letter_length(const char *text) {
    const unsigned char *bytes = (const unsigned char *)text, lead = bytes[0];
    if (lead < 0x80)
        return 1;
    const unsigned least = lead == 0xE0 ? 0xA0 : lead == 0xF0 ? 0x90 : 0x80;
    const unsigned most = lead == 0xED ? 0x9F : lead == 0xF4 ? 0x8F : 0xBF;
    if (lead < 0xC2 || lead > 0xF4 || bytes[1] < least || bytes[1] > most)
        return 0;
    const size_t length = lead < 0xE0 ? 2 : lead < 0xF0 ? 3 : 4;
    for (size_t i = 2; i < length; i++)
        if ((bytes[i] & 0xC0) != 0x80)
            return 0;
    return length;
}

void mend_letters(char *text) {
    for (; *text; text += letter_length(text))
        if (letter_length(text) == 0)
            *text = '?';
}

static bool is_control(const unsigned char *letter) {
    return letter[0] < ' ' || letter[0] == 0x7F || (letter[0] == 0xC2 && letter[1] < 0xA0);
}

void print_line(FILE *stream, const char *format, ...) {
    struct line line;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line.text, sizeof line.text, format, arguments);
    va_end(arguments);
    mend_letters(line.text);
    for (char *at = line.text; *at; at += letter_length(at))
        if (is_control((const unsigned char *)at))
            memset(at, '?', letter_length(at));
    fprintf(stream, "%s\n", line.text);
}

void print_figure(FILE *stream, const char *label, const bregman_value *number,
                  const char *remark) {
    if (number->type == BREGMAN_NULL)
        return;
    const int digits = snprintf(NULL, 0, "%.7g", number->number) > 12 ? 6 : 7; /* to fit */
    int width = 20;
    for (const char *byte = label; *byte; byte++) /* printf counts bytes, not letters */
        width += (*byte & 0xC0) == 0x80;
    print_line(stream, "  %-*s %12.*g%s%s", width, label, digits, number->number,
               remark ? "   " : "", remark ? remark : "");
}

struct line counted(const bregman_value *summary, const char *key, const char *noun) {
    struct line line = {""};
    append(&line, "%zu %s%s", count_of(summary, key), noun, plural(count_of(summary, key)));
    return line;
}

struct line listed(const bregman_value *list) {
    struct line line = {""};
    for (size_t i = 0; i < list->count && i < MOST_SHOWN; i++)
        if (list->items[i].text)
            append(&line, "%s%s", i > 0 ? ", " : "", list->items[i].text);
        else
            append(&line, "%s%.6g", i > 0 ? ", " : "", list->items[i].number);
    if (list->count > MOST_SHOWN)
        append(&line, " and %zu more", list->count - MOST_SHOWN);
    return line;
}

void print_numbers(FILE *stream, const char *label, const bregman_value *list) {
    if (list->count > 0)
        print_line(stream, "%s: %s", label, listed(list).text);
}

static bool ranks_above(const bregman_value *a, const bregman_value *b, const char *key) {
    const double x = (key ? bregman_item(a, key) : a)->number;
    const double y = (key ? bregman_item(b, key) : b)->number;
    return x > y || (x == y && a < b);
}

const bregman_value *next_greatest(const bregman_value *object, const char *key,
                                   const bregman_value *last) {
    const bregman_value *next = NULL;
    for (size_t i = 0; i < object->count; i++) {
        const bregman_value *item = &object->items[i];
        if ((!last || ranks_above(last, item, key)) && (!next || ranks_above(item, next, key)))
            next = item;
    }
    return next;
}

void print_greatest(FILE *stream, const char *label, const bregman_value *object) {
    struct line line = {""};
    size_t shown = 0;
    for (const bregman_value *item = NULL;
         shown < MOST_SHOWN && (item = next_greatest(object, NULL, item)) &&
         !(shown > 0 && item->number < 0.0005);
         shown++)
        append(&line, "%s%s %.3f", shown > 0 ? ", " : "", item->key, item->number);
    if (object->count > shown)
        append(&line, " and %zu more", object->count - shown);
    if (shown > 0)
        print_line(stream, "%s: %s", label, line.text);
}

static void describe_skipped(FILE *stream, const struct skipped *skipped) {
    struct line line = {""};
    for (size_t i = 0; i < skipped->count; i++) {
        const struct skipped_line *item = &skipped->lines[i];
        append(&line, "%s%zu", i > 0 ? ", " : "", item->line);
        if (i + 1 == skipped->count || strcmp(item->reason, item[1].reason) != 0)
            append(&line, " (%s)", item->reason);
    }
    if (skipped->unlisted > 0)
        append(&line, " and %zu more", skipped->unlisted);
    if (skipped->count > 0)
        print_line(stream, "Skipped line%s %s.", plural(skipped->count), line.text);
}

void describe_file(FILE *stream, const table_facts *facts) {
    static const struct {
        char mark;
        const char *name;
    } separators[] = {{';', "semicolons"}, {'\t', "tabs"}, {'|', "bars"}, {' ', "spaces"}};
    struct line notes = {""};
    if (facts->format)
        append(&notes, ", %s", facts->format);
    if (facts->compression)
        append(&notes, ", %s", facts->compression);
    for (size_t i = 0; i < sizeof separators / sizeof *separators; i++)
        if (facts->separator == separators[i].mark)
            append(&notes, ", %s", separators[i].name);
    if (facts->decimal == ',')
        append(&notes, ", decimal commas");
    if (facts->date_order)
        append(&notes, ", dates %s", facts->date_order);
    if (facts->percent_columns > 0)
        append(&notes, ", percentages as fractions");
    if (facts->header_line == 0 && facts->rows > 0)
        append(&notes, ", no header");
    if (facts->missing > 0)
        append(&notes, ", %zu value%s missing", facts->missing, plural(facts->missing));
    print_line(stream, "Read %s: %zu row%s%s.", facts->name, facts->rows, plural(facts->rows),
               notes.text);
    describe_skipped(stream, &facts->skipped);
}

/* The first few keys that have the same text as `first`, and then that text. */
static void append_group(struct line *line, const bregman_value *first, const bregman_value *end) {
    size_t count = 0;
    for (const bregman_value *item = first; item < end; item++)
        if (strcmp(item->text, first->text) == 0 && count++ < MOST_SHOWN)
            append(line, "%s%.60s", count > 1 ? ", " : line->text[0] ? "; " : "", item->key);
    if (count > MOST_SHOWN)
        append(line, " and %zu more", count - MOST_SHOWN);
    if (count > 1 || strcmp(first->key, first->text) != 0)
        append(line, " (%s)", first->text);
}

static void print_groups(FILE *stream, const char *label, const bregman_value *object) {
    struct line line = {""};
    for (size_t i = 0; i < object->count; i++) {
        const bregman_value *item = &object->items[i];
        size_t alike = i; /* there are few texts, so one like it is seldom far behind */
        while (alike > 0 && strcmp(object->items[alike - 1].text, item->text) != 0)
            alike--;
        if (alike == 0)
            append_group(&line, item, object->items + object->count);
    }
    if (object->count > 0)
        print_line(stream, "%s: %s.", label, line.text);
}

void describe_columns(FILE *stream, const bregman_value *summary) {
    print_groups(stream, "Columns", bregman_item(summary, "roles"));
    print_groups(stream, "Left out", bregman_item(summary, "left_out"));
}

void describe_certificate(FILE *stream, const bregman_value *summary) {
    const bregman_value *certificate = bregman_item(summary, "certificate");
    const bregman_value *regret = bregman_item(certificate, "regret");
    const bregman_value *gap = bregman_item(certificate, "comparator_gap");
    const char *reason = bregman_item(certificate, "reason")->text;
    fputc('\n', stream);
    print_line(stream, "Certificate, against %s", bregman_item(certificate, "against")->text);
    print_figure(stream, "regret", regret,
                 regret->number < 0 ? "negative: this run lost less than that"
                                    : "how much more this run lost, in total");
    if (gap->number > 1e-6 * (regret->number < 0 ? -regret->number : regret->number))
        print_figure(stream, "comparator gap", gap, "the regret may be up to this much higher");
    print_figure(stream, "linearized regret", bregman_item(certificate, "linearized_regret"),
                 "the most that it can be, given the gradients");
    print_figure(stream, "bound", bregman_item(certificate, "bound"),
                 "the theorem, evaluated on this run");
    print_figure(stream, "worst-case bound", bregman_item(certificate, "worst_case_bound"),
                 "the theorem's closed form");
    if (reason)
        print_line(stream, "  Some figures are left out: %s.", reason);
}
