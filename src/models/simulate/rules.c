/* What a rule's name means. It is values of the options --rule, --map, --update and --step, joined
 * by +, and then perhaps @ and a dimension: entropy+lazy+sqrt:1@100. */
#include "base/error.h"
#include "base/text.h"
#include "models/simulate/simulate.h"

enum { MOST_RULES = 32 };

static const char *kind_of(const struct simulation *simulation) {
    return simulation->world.game ? "play" : "bandit";
}

/* The value that a scenario gives to a capital of a form such as newton:ALPHA,G; else 0. */
static double constant(const struct simulation *simulation, size_t dim, const char *capital,
                       size_t length) {
    const struct game_scenario *game = simulation->world.game;
    if (!game)
        return 0;
    const double steepest = game->steepest * (game->grows_with_dim ? sqrt((double)dim) : 1);
    const struct {
        const char *capital;
        double value;
    } known[] = {{"T", (double)simulation->world.rounds},
                 {"G", steepest},
                 {"C", game->largest_loss},
                 {"K", (double)game->switches},
                 {"L", game->path},
                 {"MU", game->quadratic},
                 {"ALPHA", game->quadratic && steepest > 0 ? 1 / (steepest * steepest) : 0}};
    for (size_t i = 0; i < sizeof known / sizeof *known; i++)
        if (strlen(known[i].capital) == length && strncmp(known[i].capital, capital, length) == 0)
            return known[i].value;
    return 0;
}

/* The form, which begins with `word`, with numbers for its capitals; NULL if one is unknown. */
static const char *fill_in(const struct simulation *simulation, size_t dim, const char *form,
                           const char *word, struct arena *arena) {
    form += strlen(word);
    while (word && (*form == ':' || *form == ',')) {
        const size_t length = strcspn(form + 1, ", ");
        const double value = constant(simulation, dim, form + 1, length);
        char number[WRITTEN_NUMBER_SIZE];
        word = value > 0 ? bregman_format(arena, "%s%c%s", word, *form,
                                          bregman_write_number(number, value))
                         : NULL;
        form += length + 1;
    }
    return word;
}

/* NULL unless the word is one of the option's values. Of its forms, the last that can be filled in
 * is taken; if none can, the model will say what the word lacks. */
static const char *format_option(const struct simulation *simulation, size_t dim,
                                 const bregman_option *option, const char *word,
                                 struct arena *arena) {
    const size_t length = strcspn(word, ":");
    const char *value = NULL;
    for (const char *form = option->accepts; form; form = strchr(form, '|')) {
        form += strspn(form, "| ");
        if (strcspn(form, ": ") != length || strncmp(form, word, length) != 0)
            continue;
        /* The C of sqrt:C is a step, and no fact of the scenario. */
        const bool is_complete = word[length] || strcmp(word, "sqrt") == 0;
        const char *filled = is_complete ? NULL : fill_in(simulation, dim, form, word, arena);
        value = filled ? filled : value ? value : word;
    }
    return value;
}

static void add_option(struct contestant *contestant, const char *name, const char *value,
                       struct arena *arena) {
    contestant->options[contestant->option_count++] = bregman_format(arena, "%s=%s", name, value);
}

static bregman_status add_word(const struct simulation *simulation, struct contestant *contestant,
                               const char *word, unsigned *taken, struct arena *arena,
                               bregman_error *error) {
    static const char *const names[] = {"rule", "map", "update", "step"};
    const bregman_option *option = NULL;
    for (size_t i = 0; (option = bregman_option_at(kind_of(simulation), i)); i++)
        for (unsigned n = 0; n < 4; n++) {
            const char *value =
                strcmp(option->name, names[n]) == 0
                    ? format_option(simulation, contestant->dim, option, word, arena)
                    : NULL;
            if (!value)
                continue;
            if (*taken & (1U << n))
                return FAIL(error, BREGMAN_BAD_OPTION, "it sets --%s twice", names[n]);
            *taken |= 1U << n;
            add_option(contestant, names[n], value, arena);
            return BREGMAN_OK;
        }
    return FAIL(error, BREGMAN_BAD_OPTION, "'%.80s' is no value of %s: see bregman %s --help", word,
                simulation->world.game ? "--rule, --map, --update or --step" : "--rule or --step",
                simulation->world.game ? "play" : "bandit play");
}

/* The length of the first item. A mark before a digit belongs to a number, as in 1e+3 or 0.5,2. */
static size_t item_length(const char *text, char mark) {
    size_t length = 0;
    while (text[length] &&
           (text[length] != mark || (text[length + 1] && strchr("0123456789.-", text[length + 1]))))
        length++;
    return length;
}

static bregman_status read_dim(const struct simulation *simulation, struct contestant *contestant,
                               bregman_error *error) {
    const struct game_scenario *game = simulation->world.game;
    const char *text = strchr(contestant->name, '@');
    double dim = simulation->dim > 0 ? (double)simulation->dim : game ? (double)game->dim : 1;
    if (!game && (text || simulation->dim > 0))
        return FAIL(error, BREGMAN_BAD_OPTION, "a bandit's scenario has its own number of arms");
    if (text && simulation->dim > 0)
        return FAIL(error, BREGMAN_BAD_OPTION, "with --dim, give --rules that have no @");
    if (text && (text++, !bregman_read_number(&text, &dim) || *text))
        dim = 0;
    if (dim < 1 || dim > MOST_SIMULATED_DIM || dim != floor(dim))
        return FAIL(error, BREGMAN_BAD_OPTION, "a dimension is a whole number from 1 to %d",
                    MOST_SIMULATED_DIM);
    contestant->dim = (size_t)dim;
    return BREGMAN_OK;
}

static bregman_status read_contestant(const struct simulation *simulation,
                                      struct contestant *contestant, struct arena *arena,
                                      bregman_error *error) {
    const struct game_scenario *game = simulation->world.game;
    TRY(read_dim(simulation, contestant, error));
    unsigned taken = 0;
    char *word =
        bregman_format(arena, "%.*s", (int)strcspn(contestant->name, "@"), contestant->name);
    for (bool more = word; more; word += strlen(word) + 1) {
        char *end = word + item_length(word, '+');
        more = *end;
        *end = '\0';
        TRY(add_word(simulation, contestant, word, &taken, arena, error));
    }
    add_option(contestant, "kernels", simulation->kernels, arena);
    if (game) {
        add_option(contestant, "set", game->set, arena);
        add_option(contestant, "loss", game->quadratic ? "quadratic" : "linear", arena);
        contestant->options[contestant->option_count++] =
            bregman_format(arena, "dim=%zu", contestant->dim);
    }
    if (arena->failed)
        return OUT_OF_MEMORY(error);
    return bregman_open_contestant(simulation, contestant, 0, NULL, NULL, error);
}

bregman_status bregman_read_contestants(struct simulation *simulation, struct arena *arena,
                                        bregman_error *error) {
    simulation->contestants = bregman_allocate(arena, MOST_RULES, sizeof *simulation->contestants);
    for (const char *rest = simulation->world.rules; rest; rest = *rest ? rest + 1 : NULL) {
        const size_t length = item_length(rest, ',');
        const char *name = bregman_fold(arena, rest, length);
        rest += length;
        if (arena->failed)
            return OUT_OF_MEMORY(error);
        if (simulation->count == MOST_RULES)
            return FAIL(error, BREGMAN_BAD_OPTION, "--rules takes at most %d", MOST_RULES);
        for (size_t i = 0; i < simulation->count; i++)
            if (strcmp(simulation->contestants[i].name, name) == 0)
                return FAIL(error, BREGMAN_BAD_OPTION, "--rules has '%.80s' twice", name);
        struct contestant *contestant = &simulation->contestants[simulation->count++];
        contestant->name = name;
        bregman_error cause;
        const bregman_status status = read_contestant(simulation, contestant, arena, &cause);
        if (status != BREGMAN_OK)
            return FAIL(error, status, "the rule '%.80s' cannot play %s: %s", name,
                        simulation->world.name, cause.message);
    }
    return BREGMAN_OK;
}

bregman_status bregman_open_contestant(const struct simulation *simulation,
                                       const struct contestant *contestant, size_t run,
                                       const bregman_callbacks *callbacks, bregman_model **model,
                                       bregman_error *error) {
    /* A bandit is told its run later. A game's model has only a seed, of at most 15 digits. */
    struct generator generator = bregman_seed_generator(simulation->seed, run);
    const size_t seed = simulation->world.game ? random_bits(&generator) >> 15 : simulation->seed;
    struct arena arena = {0};
    struct contestant seeded = *contestant;
    seeded.options[seeded.option_count] = bregman_format(&arena, "seed=%zu", seed);
    const bregman_status status =
        arena.failed ? OUT_OF_MEMORY(error)
                     : bregman_create(kind_of(simulation), seeded.options, callbacks, model, error);
    bregman_arena_clear(&arena);
    return status;
}
