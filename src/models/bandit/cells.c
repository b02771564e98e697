#include "models/bandit/cells.h"

#include "learners/bandit/features.h"

#include <bregman/host.h>

#include <math.h>
#include <string.h>

char *bregman_append_digits(char *end, uint64_t number) {
    if (number >= 10)
        end = bregman_append_digits(end, number / 10);
    *end = (char)('0' + number % 10);
    return end + 1;
}

/* A log that was written as CSV has an apostrophe before anything that looks like a formula. */
static const char *unguarded(const char *text) {
    const char *rest = text[0] == '\'' ? text + 1 + strspn(text + 1, " ") : "";
    return rest[0] && strchr("=+-@", rest[0]) ? rest : text;
}

const char *bregman_plain_name(char *name) {
    name += strspn(name, " ");
    for (char *end = name + strlen(name); end > name && end[-1] == ' ';)
        *--end = '\0';
    return unguarded(name);
}

const char *bregman_cell_text(const struct bound_column *column, size_t row,
                              char digits[WRITTEN_NUMBER_SIZE]) {
    if (column->text)
        return column->text[row] && column->text[row][0] ? unguarded(column->text[row]) : NULL;
    const double number = column->numbers[row];
    if (isnan(number))
        return NULL;
    /* Classes are mostly small whole numbers, on which printf would cost as much as the round. */
    if (number >= 0 && number < 1e15 && number == (double)(uint64_t)number)
        *bregman_append_digits(digits, (uint64_t)number) = '\0';
    else
        bregman_write_number(digits, number);
    return digits;
}

#define PREFIX "context_"

const char *bregman_context_name(const char *key) {
    static const char *const renamed[] = {
        PREFIX "id",          PREFIX "time",          PREFIX "timestamp",
        PREFIX "date",        PREFIX "arms",          PREFIX "arm",
        PREFIX "probability", PREFIX "reward",        PREFIX "cost",
        PREFIX "late_reward", PREFIX "probabilities", PREFIX "least_probability",
        PREFIX "arm_features"};
    const char *start = key + strspn(key, " \t");
    const size_t length = strcspn(start, " \t");
    char word[sizeof "least_probability"] = "";
    if (length >= sizeof word || start[length + strspn(start + length, " \t")])
        return key;
    bregman_fold_into(word, start, length);
    for (size_t i = 0; i < sizeof renamed / sizeof *renamed; i++)
        if (word[0] == renamed[i][strlen(PREFIX)] && strcmp(word, renamed[i] + strlen(PREFIX)) == 0)
            return renamed[i];
    return key;
}

uint64_t bregman_space_key(const char *space) {
    return term_key(&(bregman_feature){.space = space}, true);
}

static size_t put(char *buffer, size_t size, size_t length, char letter) {
    if (length + 1 < size)
        buffer[length] = letter;
    return length + 1;
}

size_t bregman_list_arms(const bregman_request *request, char *buffer, size_t size) {
    size_t length = 0;
    for (size_t i = 0; i < request->arm_count; i++) {
        if (i > 0)
            length = put(buffer, size, length, '|');
        for (const char *at = request->arms[i].name; *at; at++) {
            if (*at == '|' || *at == '\\')
                length = put(buffer, size, length, '\\');
            length = put(buffer, size, length, *at);
        }
    }
    if (size > 0)
        buffer[length < size ? length : size - 1] = '\0';
    return length;
}

bregman_arm *bregman_split_arms(const char *list, char separator, size_t *count,
                                struct arena *arena) {
    size_t most = 1;
    for (const char *at = list; *at; at++)
        most += *at == separator;
    bregman_arm *arms = bregman_allocate(arena, most, sizeof *arms);
    char *end = bregman_allocate(arena, strlen(list) + 1, 1);
    if (!arms || !end)
        return NULL;
    *count = 0;
    do {
        char *name = end;
        for (; *list && *list != separator; list++)
            *end++ = *(list[0] == '\\' && list[1] ? ++list : list);
        *end++ = '\0';
        arms[(*count)++].name = bregman_plain_name(name);
    } while (*list++);
    return arms;
}
