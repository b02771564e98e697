/* Builds the tree of values that sums up a run. Adding to a NULL parent does nothing, and the
 * arena remembers why, so one check at the end serves for all. */
#ifndef BREGMAN_BASE_SUMMARY_H
#define BREGMAN_BASE_SUMMARY_H

#include "base/options.h"
#include "base/text.h"

/* A list or object that is being filled. */
struct branch {
    struct arena *arena;
    bregman_value *value, *items;
    size_t room;
};

struct branch bregman_summary_root(struct arena *arena, size_t room);
struct branch bregman_add_branch(struct branch *parent, const char *key, bregman_type type,
                                 size_t room);

/* A number that is not finite, and NULL text or numbers, become nulls. Text is borrowed. */
void bregman_add_count(struct branch *parent, const char *key, size_t count);
void bregman_add_number(struct branch *parent, const char *key, double number);
void bregman_add_text(struct branch *parent, const char *key, const char *text);
void bregman_add_numbers(struct branch *parent, const char *key, const double *numbers,
                         size_t count);
void bregman_add_names(struct branch *parent, const char *key, const struct names *names);
void bregman_add_by_name(struct branch *parent, const char *key, const struct names *names,
                         const double *numbers);

/* For bregman_brief_summary. The numbers are borrowed. */
struct packed {
    const double *numbers;
    size_t count;
};

/* As bregman_add_numbers, but a long list stays packed. */
void bregman_add_packed(struct branch *parent, const char *key, const double *numbers,
                        size_t count);
void bregman_add_note(struct branch *parent, const char *key, struct packed note);
void bregman_replace_by_note(const bregman_value *object, const char *key, struct packed note);

#define WARN(warnings, ...)                                                                        \
    bregman_add_text((warnings), NULL, bregman_format((warnings)->arena, __VA_ARGS__))

/* The settings in force, under the key "options". */
void bregman_add_options(struct branch *parent, const struct options *options);

#endif
