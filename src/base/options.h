/* Options: name=value strings, checked against the one table that also describes them. */
#ifndef BREGMAN_BASE_OPTIONS_H
#define BREGMAN_BASE_OPTIONS_H

#include "base/archive.h"

enum option_type {
    OPTION_CHOICE,  /* one of the alternatives in `accepts`, such as "box:LO,HI | all | N" */
    OPTION_PART,    /* the same, or "own" if a callback supplies it */
    OPTION_NUMBERS, /* a list of finite numbers */
    OPTION_TEXT,
    OPTION_FLAG /* "yes" or "no". `accepts` is empty, as the command takes no value for it */
};

enum option_life {
    OPTION_FIXED,       /* saved; a load may repeat it, but not contradict it */
    OPTION_REPLACEABLE, /* saved; a load may replace it */
    OPTION_UNSAVED
};

struct option_spec {
    bregman_option shown;
    enum option_type type;
    enum option_life life;
};

/* A row of a job's table. `type` and `life` are the names above, without their prefix. */
#define OPTION(name, accepts, preset, help, type, life)                                            \
    { {name, accepts, preset, help}, OPTION_##type, OPTION_##life }
#define END_OF_OPTIONS OPTION(NULL, NULL, NULL, NULL, TEXT, UNSAVED)

enum { MOST_OPTIONS = 32 };

struct options {
    const struct option_spec *specs; /* up to one without a name */
    const char *values[MOST_OPTIONS];
    bool given[MOST_OPTIONS]; /* by the caller, this time */
    struct arena *arena;
    bool loaded;
};

/* A choice, taken apart: "box:-1,1" is the name "box" and two numbers. An alternative in capitals
 * stands for a whole number, 0 or more, and has no name. */
struct choice {
    char name[32];
    double numbers[3];
    size_t place; /* among the alternatives, from 0; "own" comes after the last */
};

/* Takes in a list that ends with NULL. After a load, checks it against the saved values. */
bregman_status bregman_options_apply(struct options *options, const char *const *given,
                                     bregman_error *error);
/* Keeps a value that was worked out rather than given, so that it is saved. NULL takes it back. */
bregman_status bregman_options_settle(struct options *options, const char *name, const char *value,
                                      bregman_error *error);
/* Gives the option the value "own" if a callback supplies it, and refuses any mismatch. */
bregman_status bregman_options_own(struct options *options, const char *name, bool supplied,
                                   bregman_error *error);

/* Whether two values of an option mean the same. */
bool bregman_options_agree(const struct option_spec *spec, const char *a, const char *b,
                           struct arena *arena);
bool bregman_options_given(const struct options *options, const char *name);
/* The value, else the preset, else NULL. */
const char *bregman_options_text(const struct options *options, const char *name);
/* The same, taken apart; all zeros if there is none. */
struct choice bregman_options_choice(const struct options *options, const char *name);
bool bregman_options_is(const struct options *options, const char *name, const char *value);
/* A whole number, or `otherwise` if there is no value. An alternative such as "always" gives 0. */
size_t bregman_options_count(const struct options *options, const char *name, size_t otherwise);
/* Refuses a whole number that is 0, or more than `most`. */
bregman_status bregman_options_limit(const struct options *options, const char *name, size_t most,
                                     bregman_error *error);
/* The one number of a list, NaN if it has several, or `otherwise` if there is no value. */
double bregman_options_number(const struct options *options, const char *name, double otherwise);
/* How many numbers a list or a choice has. They are copied to `numbers`, unless that is NULL. */
size_t bregman_options_numbers(const struct options *options, const char *name, double *numbers);

void bregman_options_archive(struct options *options, struct archive *archive);

#endif
