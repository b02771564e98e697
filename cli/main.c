/* The bregman command: finds the subcommand, and reports how it ended. */
#include "messages.h"
#include "run.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

static const struct command *const COMMANDS[] = {
    &combine_command,         &portfolio_command,    &play_command,
    &learn_command,           &predict_command,      &inspect_command,
    &merge_command,           &bandit_play_command,  &bandit_learn_command,
    &bandit_evaluate_command, &bandit_serve_command, &bandit_export_command,
    &bandit_backup_command,   &simulate_command,     NULL};

static void print_overview(FILE *stream) {
    fputs("Usage: bregman COMMAND [OPTION]... [FILE]...\n\n"
          "Makes decisions round after round, learns from each, and certifies its regret.\n\n"
          "Commands:\n",
          stream);
    for (const struct command *const *command = COMMANDS; *command; command++)
        fprintf(stream, "  %-16s %s\n", (*command)->name, (*command)->purpose);
    fputs("\nOptions:\n"
          "  --help      print this help or, after a command, that command's\n"
          "  --version   print the version\n\n"
          "The exit status is 0 when done, 1 for bad input or a failure, 2 for bad usage.\n\n"
          "Example:\n  bregman combine --help\n",
          stream);
}

static bool start_command(const struct command *command, int count, char **words,
                          problem *failure) {
    struct arguments arguments;
    bool done = read_arguments(&arguments, command, count, words, failure);
    if (done && arguments.flags[FLAG_HELP])
        print_command_help(stdout, command);
    else if (done)
        done = (command->act ? command->act : run_command)(&arguments, failure);
    free_arguments(&arguments);
    return done;
}

static bool asks_for_help(const char *word) {
    return strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0;
}

static bool dispatch(int count, char **words, problem *failure) {
    bool is_family = false; /* such as "bandit", which needs a second word */
    for (const struct command *const *command = COMMANDS; *command; command++) {
        const char *name = (*command)->name;
        const size_t length = strcspn(name, " ");
        if (strncmp(words[0], name, length) != 0 || words[0][length] != '\0')
            continue;
        if (!name[length])
            return start_command(*command, count, words, failure);
        if (count > 1 && strcmp(words[1], name + length + 1) == 0)
            return start_command(*command, count - 1, words + 1, failure);
        is_family = true;
    }
    if (is_family && !(count > 1 && asks_for_help(words[1])))
        return complain(failure, EXIT_BAD_USAGE,
                        "%s must be followed by one of its commands: see bregman --help", words[0]);
    if (is_family || asks_for_help(words[0]))
        print_overview(stdout);
    else if (strcmp(words[0], "--version") == 0)
        puts("bregman " BREGMAN_VERSION);
    else
        return complain(failure, EXIT_BAD_USAGE, "there is no command '%s': see bregman --help",
                        words[0]);
    return true;
}

/* Else a file would be given the number of a closed one, and a warning be written into a state.
 * Each stand-in is open the wrong way, so that using it still fails. */
static void occupy_closed_streams(void) {
    for (int number = STDIN_FILENO; number <= STDERR_FILENO; number++)
        if (fcntl(number, F_GETFD) < 0)
            open("/dev/null", number == STDIN_FILENO ? O_WRONLY : O_RDONLY);
}

int main(int count, char **words) {
    problem failure;
    occupy_closed_streams();
    if (count < 2) {
        print_overview(stderr);
        return EXIT_BAD_USAGE;
    }
    if (dispatch(count - 1, words + 1, &failure) && flush_standard_output(&failure))
        return 0;
    print_line(stderr, "bregman: %s", failure.message);
    return failure.exit_status;
}
