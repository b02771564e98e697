/* The command line, taken apart, and the help that describes it. */
#ifndef BREGMAN_CLI_ARGUMENTS_H
#define BREGMAN_CLI_ARGUMENTS_H

#include "command.h"
#include "io/problem.h"

enum { MOST_OPTIONS = 64 };

struct arguments {
    const struct command *command;
    const char *flags[FLAG_COUNT]; /* NULL if absent; "" for one that takes no value */
    char *options[MOST_OPTIONS];   /* the model's, as name=value, up to a NULL */
    const char *const *files;      /* at least one if it reads text; "-" is standard input */
    size_t file_count;
    bool names_files; /* if not, standard input is assumed */
};

/* words[0] is the command's name. Free the arguments even after a failure. */
bool read_arguments(struct arguments *arguments, const struct command *command, int count,
                    char **words, problem *failure);
void free_arguments(struct arguments *arguments);

/* The value given for one of the model's options, or NULL. */
const char *model_option(const struct arguments *arguments, const char *name);

/* The flags' descriptions. An empty `accepts` means that it takes no value. */
extern const bregman_option FLAGS[FLAG_COUNT];
/* Whether a model's option is the command's too: not omitted, and not a flag such as --seed. */
bool shows_option(const struct command *command, const char *name);
/* The option's one-letter name, or 0. */
char short_name(const char *name);

void print_command_help(FILE *stream, const struct command *command);

#endif
