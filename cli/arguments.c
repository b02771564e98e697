#include "arguments.h"

#include <getopt.h>
#include <stdlib.h>
#include <string.h>

const bregman_option FLAGS[FLAG_COUNT] = {
    [FLAG_OUTPUT] = {"output", "FILE", NULL,
                     "write each round's result as CSV; - is standard output"},
    [FLAG_WEIGHTS_OUT] = {"weights-out", "FILE", NULL, "write each expert's weight on each row"},
    [FLAG_TRACE] = {"trace", "FILE", NULL, "write the certificate round by round"},
    [FLAG_REPORT] = {"report", "FILE.html", NULL, "write one self-contained page of charts"},
    [FLAG_SAVE] = {"save", "FILE", NULL, "save the learner's whole state"},
    [FLAG_LOAD] = {"load", "FILE", NULL, "go on from a saved state; it may be the --save file"},
    [FLAG_OUTCOMES] = {"outcomes", "FILE", NULL, "take the target from here, by time and series"},
    [FLAG_DB] = {"db", "FILE", NULL, "the server's database"},
    [FLAG_EXPERIMENT] = {"experiment", "NAME", NULL, "whose decisions to write"},
    [FLAG_LISTEN] = {"listen", "ADDRESS:PORT", "127.0.0.1:8080",
                     "where to listen; port 0 takes any that is free"},
    [FLAG_TOKEN_FILE] = {"token-file", "FILE", NULL,
                         "a file with the bearer token that requests must send"},
    [FLAG_FORMAT] = {"format", "vw | libsvm | csv | jsonl", NULL,
                     "the input's format (default: from its name, else its content)"},
    [FLAG_FIRST_INDEX] =
        {"first-index", "0 | 1", NULL,
         "the LIBSVM index of the first column of the model's matrix, if in doubt"},
    [FLAG_PASSES] = {"passes", "N", "1", "how many times to learn the input"},
    [FLAG_SHUFFLE] = {"shuffle", "yes | no", NULL,
                      "learn the rows in a random order (default: if their own spoils the model)"},
    [FLAG_SHEET] = {"sheet", "NAME", NULL,
                    "which sheet of a workbook to read, by name or by number"},
    [FLAG_SEPARATOR] = {"separator", "comma | semicolon | tab | space | MARK", NULL,
                        "what lies between cells, if in doubt"},
    [FLAG_DECIMAL] = {"decimal", "point | comma", NULL, "the decimal mark, if in doubt"},
    [FLAG_DATE_FORMAT] = {"date-format", "FORMAT", NULL,
                          "how dates are written, such as %d/%m/%Y, if in doubt"},
    [FLAG_HEADER] = {"header", "yes | no", NULL, "whether the first row holds names, if in doubt"},
    [FLAG_ENCODING] = {"encoding", "NAME", "UTF-8", "the text's encoding, such as windows-1252"},
    [FLAG_JSON] = {"json", "", NULL, "print the summary as one JSON object"},
    [FLAG_QUIET] = {"quiet", "", NULL, "print no summary in words, and no progress"},
    [FLAG_STRICT] = {"strict", "", NULL, "make warnings errors"},
    [FLAG_SEED] = {"seed", "N", "0", "the seed of any random choices"},
    [FLAG_THREADS] = {"threads", "N", NULL, "the most threads to use; results do not depend on it"},
    [FLAG_HELP] = {"help", "", NULL, "print this help"},
};

bool shows_option(const struct command *command, const char *name) {
    for (size_t flag = 0; flag < FLAG_COUNT; flag++)
        if ((command->flags & ONLY(flag)) && strcmp(FLAGS[flag].name, name) == 0)
            return false;
    for (const char *const *omitted = command->omitted; omitted && *omitted; omitted++)
        if (strcmp(*omitted, name) == 0)
            return false;
    return true;
}

char short_name(const char *name) {
    static const char *const shortened[] = {"output", "help", "bits", "quadratic"};
    for (size_t i = 0; i < sizeof shortened / sizeof *shortened; i++)
        if (strcmp(name, shortened[i]) == 0)
            return name[0];
    return 0;
}

/* What getopt_long needs. It gives back FIRST_CODE + a flag, or FIRST_CODE + FLAG_COUNT + the
 * index of a model's option. */
enum { FIRST_CODE = 256 };
struct grammar {
    struct option words[FLAG_COUNT + MOST_OPTIONS];
    char letters[32];
    size_t count;
};

static void add_word(struct grammar *grammar, const bregman_option *option, size_t code) {
    const bool takes_value = option->accepts[0];
    grammar->words[grammar->count++] = (struct option){
        option->name, takes_value ? required_argument : no_argument, NULL, FIRST_CODE + (int)code};
    if (short_name(option->name)) {
        char *end = strchr(grammar->letters, '\0');
        end[0] = short_name(option->name);
        end[1] = takes_value ? ':' : '\0';
    }
}

static const struct option *find_word(const struct grammar *grammar, int code) {
    for (const struct option *word = grammar->words; word->name; word++)
        if (word->val == code || (code != 0 && short_name(word->name) == code))
            return word;
    return NULL;
}

/* getopt_long would take "--se" for "--set", which the next new option could break. */
static bool is_spelled_out(const char *typed, const char *name) {
    return typed[1] != '-' || strcspn(typed + 2, "=") == strlen(name);
}

const char *model_option(const struct arguments *arguments, const char *name) {
    const size_t length = strlen(name);
    for (char *const *option = arguments->options; *option; option++)
        if (strncmp(*option, name, length) == 0 && (*option)[length] == '=')
            return *option + length + 1;
    return NULL;
}

static bool add_model_option(struct arguments *arguments, const char *name, const char *value,
                             problem *failure) {
    const char *earlier = model_option(arguments, name);
    const bool adds_up = strcmp(name, "quadratic") == 0 || strcmp(name, "ngram") == 0;
    const bool is_list = strcmp(name, "missing") == 0;
    if (earlier && !adds_up && !is_list)
        return complain(failure, EXIT_BAD_USAGE, "--%s is given twice: keep one", name);
    char **option = arguments->options;
    while (*option && !(earlier && *option == earlier - strlen(name) - 1))
        option++;
    const char *start = *option ? *option : name;
    const size_t size = strlen(start) + strlen(value) + 2;
    char *joined = malloc(size);
    if (!joined)
        return out_of_memory(failure);
    snprintf(joined, size, "%s%c%s", start, !earlier ? '=' : is_list ? ',' : ';', value);
    free(*option);
    *option = joined;
    return true;
}

static bool check_whole_number(const char *name, const char *value, bool positive,
                               problem *failure) {
    const size_t digits = strspn(value, "0123456789");
    if (digits > 0 && digits <= 15 && !value[digits] &&
        !(positive && value[strspn(value, "0")] == 0))
        return true;
    return complain(failure, EXIT_BAD_USAGE,
                    "--%s takes a %swhole number of up to 15 digits, not '%s'", name,
                    positive ? "positive " : "", value);
}

static bool take_option(struct arguments *arguments, const struct option *word, const char *value,
                        problem *failure) {
    const int flag = word->val - FIRST_CODE;
    if (flag >= FLAG_COUNT)
        return add_model_option(arguments, word->name, value ? value : "yes", failure);
    if (value && arguments->flags[flag])
        return complain(failure, EXIT_BAD_USAGE, "--%s is given twice: keep one", word->name);
    if (value && !value[0])
        return complain(failure, EXIT_BAD_USAGE, "--%s needs a value", word->name);
    arguments->flags[flag] = value ? value : "";
    return (flag != FLAG_SEED && flag != FLAG_THREADS && flag != FLAG_PASSES) ||
           check_whole_number(word->name, arguments->flags[flag], flag != FLAG_SEED, failure);
}

static bool refuse_option(const struct command *command, const char *typed, problem *failure) {
    const size_t length = strcspn(typed, "=");
    const char *instead = command->instead_of ? command->instead_of(typed, length) : NULL;
    if (instead)
        return complain(failure, EXIT_BAD_USAGE, "%.*s is Vowpal Wabbit's option: %s", (int)length,
                        typed, instead);
    return complain(failure, EXIT_BAD_USAGE, "%s has no option %.*s: see bregman %s --help",
                    command->name, (int)length, typed, command->name);
}

static bool read_options(struct arguments *arguments, const struct grammar *grammar, int count,
                         char **words, problem *failure) {
    for (int code = 0;
         (code = getopt_long(count, words, grammar->letters, grammar->words, NULL)) != -1;) {
        const char *typed = words[optind - (optarg && optarg == words[optind - 1] ? 2 : 1)];
        const struct option *word = find_word(grammar, code == ':' || code == '?' ? optopt : code);
        if (!word && optopt)
            return refuse_option(arguments->command, (char[]){'-', (char)optopt, '\0'}, failure);
        if (!word || (code != word->name[0] && !is_spelled_out(typed, word->name)))
            return refuse_option(arguments->command, typed, failure);
        if (code == ':' || code == '?')
            return complain(failure, EXIT_BAD_USAGE, "--%s %s", word->name,
                            code == ':' ? "needs a value" : "takes no value");
        if (!take_option(arguments, word, optarg, failure))
            return false;
    }
    return true;
}

/* Every command takes the flag, but only some models have a use for it. */
static bool pass_on(struct arguments *arguments, enum flag flag, problem *failure) {
    const char *kind = arguments->command->kind, *name = FLAGS[flag].name;
    for (size_t i = 0; arguments->flags[flag] && bregman_option_at(kind, i); i++)
        if (strcmp(bregman_option_at(kind, i)->name, name) == 0)
            return add_model_option(arguments, name, arguments->flags[flag], failure);
    return true;
}

/* For a command that takes all that it needs from its options. */
static bool check_needs(const struct arguments *arguments, problem *failure) {
    const struct command *command = arguments->command;
    if (arguments->file_count > 0)
        return complain(failure, EXIT_BAD_USAGE, "'%s' follows no option: write bregman %s %s",
                        arguments->files[0], command->name, command->operands);
    for (size_t flag = 0; flag < FLAG_COUNT && !arguments->flags[FLAG_HELP]; flag++)
        if ((command->needed & ONLY(flag)) && !arguments->flags[flag])
            return complain(failure, EXIT_BAD_USAGE, "--%s is missing: write bregman %s %s",
                            FLAGS[flag].name, command->name, command->operands);
    return true;
}

bool read_arguments(struct arguments *arguments, const struct command *command, int count,
                    char **words, problem *failure) {
    static const char *const standard_input[] = {"-"};
    *arguments = (struct arguments){.command = command, .files = standard_input, .file_count = 1};
    struct grammar grammar = {.letters = ":"};
    for (size_t flag = 0; flag < FLAG_COUNT; flag++)
        if (command->flags & ONLY(flag))
            add_word(&grammar, &FLAGS[flag], flag);
    for (size_t i = 0; bregman_option_at(command->kind, i); i++)
        if (shows_option(command, bregman_option_at(command->kind, i)->name))
            add_word(&grammar, bregman_option_at(command->kind, i), FLAG_COUNT + i);
    if (!read_options(arguments, &grammar, count, words, failure) ||
        !pass_on(arguments, FLAG_SEED, failure) || !pass_on(arguments, FLAG_THREADS, failure))
        return false;
    if (command->implied && !add_model_option(arguments, command->implied, "yes", failure))
        return false;
    if (command->begins_with_model && optind < count)
        arguments->flags[FLAG_LOAD] = words[optind++];
    else if (command->begins_with_model && !arguments->flags[FLAG_HELP])
        return complain(failure, EXIT_BAD_USAGE, "%s needs a saved model: see bregman %s --help",
                        command->name, command->name);
    if (optind < count || !(command->flags & ONLY(FLAG_ENCODING))) { /* it reads no text */
        arguments->files = (const char *const *)words + optind;
        arguments->file_count = (size_t)(count - optind);
        arguments->names_files = true;
    }
    if (command->act)
        return check_needs(arguments, failure);
    if (arguments->file_count > command->most_files)
        return complain(failure, EXIT_BAD_USAGE, "%s reads one file, but '%s' is a second",
                        command->name, arguments->files[command->most_files]);
    return true;
}

void free_arguments(struct arguments *arguments) {
    for (char **option = arguments->options; *option; option++)
        free(*option);
}
