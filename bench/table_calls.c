/* Usage: table_calls WAY SUBJECT [OPTION=VALUE]... < table
 *
 * Prints the least CPU time that a job takes through the library, from making the model to
 * destroying it. The table is the line "ROWS WIDTH", and for each column the line "NAME n" and raw
 * doubles, or "NAME t" and a line for each cell. */
#include "stopwatch.h"

#include <bregman/bandit.h>
#include <bregman/linear.h>
#include <bregman/simulate.h>

#include <math.h>
#include <string.h>

enum { MOST_COLUMNS = 64, PART_ROWS = 2048 }; /* a part fits in a cache */

static bregman_error error;
static const char *subject;
static const char *const *options;
static bregman_table table;

static void check(bregman_status status) {
    require(status == BREGMAN_OK, error.message);
}

/* NULL if it is empty. */
static char *read_line(void) {
    static char line[256];
    require(fgets(line, sizeof line, stdin), "too few lines");
    return line[0] == '\n' ? NULL : strndup(line, strcspn(line, "\n"));
}

static void read_table(void) {
    static bregman_column columns[MOST_COLUMNS];
    char *shape = read_line(), *width = NULL;
    table.rows = strtoul(shape, &width, 10);
    table.width = strtoul(width, NULL, 10);
    free(shape);
    require(table.width <= MOST_COLUMNS, "too many columns");
    table.columns = columns;
    for (size_t i = 0; i < table.width; i++) {
        char *name = read_line(), *kind = strrchr(name, ' ');
        *kind++ = '\0';
        const char **text = *kind == 't' ? calloc(table.rows, sizeof *text) : NULL;
        for (size_t row = 0; text && row < table.rows; row++)
            text[row] = read_line();
        columns[i] = (bregman_column){name, text ? NULL : read_numbers(table.rows), text};
    }
}

static bregman_model *create_with(const char *kind, const bregman_callbacks *callbacks) {
    bregman_model *model = NULL;
    check(bregman_create(kind, options, callbacks, &model, &error));
    return model;
}

static bregman_model *create(const char *kind) {
    return create_with(kind, NULL);
}

static bregman_model *summed_up(bregman_model *model) {
    check(bregman_summary(model, &(const bregman_value *){0}, &error));
    return model;
}

static const bregman_table *part_from(size_t start, size_t most) {
    static bregman_column columns[MOST_COLUMNS];
    static bregman_table part;
    for (size_t i = 0; i < table.width; i++) {
        const bregman_column all = table.columns[i];
        columns[i] = (bregman_column){all.name, all.text ? NULL : all.numbers + start,
                                      all.text ? all.text + start : NULL};
    }
    const size_t left = table.rows - start;
    part = (bregman_table){left < most ? left : most, table.width, columns};
    return &part;
}

/* All columns but the first, which is the label. */
static size_t read_features(size_t row, bregman_feature features[MOST_COLUMNS]) {
    size_t count = 0;
    for (size_t i = 1; i < table.width; i++) {
        const bregman_column *column = &table.columns[i];
        features[count++] = column->text
                                ? (bregman_feature){column->name, column->text[row], 1, 0}
                                : (bregman_feature){column->name, "", column->numbers[row], 0};
    }
    return count;
}

/* ---- The ways. The subject is a kind of model, unless they say otherwise ---- */

static bregman_model *feed_by(size_t rows, bregman_model *model) {
    for (size_t start = 0; start < table.rows; start += rows)
        check(bregman_feed(model, part_from(start, rows), NULL, NULL, &error));
    return summed_up(model);
}

static bregman_model *feed(void) {
    return feed_by(PART_ROWS, create(subject));
}

static bregman_model *feed_each(void) {
    return feed_by(1, create(subject));
}

/* Of the unit ball of the 1-norm. */
static int find_vertex(void *user, size_t dim, const double *z, double *u) {
    (void)user;
    size_t steepest = 0;
    for (size_t i = 1; i < dim; i++)
        steepest = fabs(z[i]) > fabs(z[steepest]) ? i : steepest;
    memset(u, 0, dim * sizeof *u);
    u[steepest] = z[steepest] > 0 ? -1 : 1;
    return 0;
}

static bregman_model *feed_with_oracle(void) {
    const bregman_callbacks own = {sizeof own, .extreme = find_vertex, .diameter = 2};
    return feed_by(PART_ROWS, create_with(subject, &own));
}

/* A row is a gradient, and then the hint for it. */
static bregman_model *hint_each(void) {
    bregman_model *model = create(subject);
    const size_t dim = table.width / 2;
    double cells[MOST_COLUMNS];
    for (size_t row = 0; row < table.rows; row++) {
        for (size_t i = 0; i < table.width; i++)
            cells[i] = table.columns[i].numbers[row];
        check(bregman_hint(model, dim, cells + dim, &error));
        check(bregman_update(model, 1, dim, cells, NULL, &error));
    }
    return model;
}

static bregman_model *tell_each(void) {
    bregman_model *model = create(subject);
    for (size_t row = 0; row < table.rows; row++)
        check(bregman_tell(model, table.columns[0].numbers[row], &error));
    return model;
}

static bregman_model *feed_whole(void) {
    bregman_model *model = create(subject);
    check(bregman_feed(model, &table, &(bregman_table){0}, NULL, &error));
    return summed_up(model);
}

/* The subject is a saved model. */
static bregman_model *predict(void) {
    bregman_model *model = NULL;
    const bregman_example *examples = NULL;
    check(bregman_load(subject, "learn", options, NULL, &model, &error));
    for (size_t start = 0; start < table.rows; start += PART_ROWS) {
        const bregman_table *part = part_from(start, PART_ROWS);
        check(bregman_linear_examples(model, BREGMAN_PREDICT, part, &examples, &error));
        check(bregman_linear_feed(model, BREGMAN_PREDICT, examples, part->rows, &(bregman_table){0},
                                  NULL, &error));
    }
    return model;
}

/* The subject is a scenario. */
static bregman_model *simulate(void) {
    bregman_model *model = create("simulate");
    check(bregman_simulate(model, subject, &(bregman_table){0}, &error));
    return summed_up(model);
}

static bregman_model *learn_each(void) {
    bregman_model *model = create(subject);
    bregman_feature features[MOST_COLUMNS];
    for (size_t row = 0; row < table.rows; row++) {
        const bregman_example example = {features, read_features(row, features),
                                         table.columns[0].numbers[row], .weight = 1};
        check(bregman_linear_learn(model, &example, &(bregman_prediction){0}, &error));
    }
    return model;
}

/* The subject is a number of slots. The first column has the place of the arm that pays. */
static bregman_model *decide_each(void) {
    static const bregman_arm arms[] = {{.name = "0"}, {.name = "1"}, {.name = "2"}, {.name = "3"}};
    const bregman_layout layout = {.slots = strtoul(subject, NULL, 10)};
    bregman_model *model = create("bandit");
    bregman_feature features[MOST_COLUMNS];
    for (size_t row = 0; row < table.rows; row++) {
        const bregman_request request = {sizeof arms / sizeof *arms, arms,
                                         .feature_count = read_features(row, features),
                                         .context = features};
        bregman_slate slate;
        check(bregman_decide_slate(model, &request, layout, &slate, &error));
        for (size_t slot = 0; slot < slate.slots; slot++) {
            const bregman_choice *choice = &slate.choices[slot];
            const bool pays = (double)choice->index == table.columns[0].numbers[row];
            check(bregman_reward_slot(model, choice->id, slot, pays, &error));
        }
    }
    return model;
}

static const struct way {
    const char *name;
    bregman_model *(*run)(void);
} WAYS[] = {{"feed", feed},
            {"feed-each", feed_each},
            {"oracle", feed_with_oracle},
            {"hint-each", hint_each},
            {"tell-each", tell_each},
            {"whole", feed_whole},
            {"predict", predict},
            {"simulate", simulate},
            {"learn-each", learn_each},
            {"decide-each", decide_each},
            {0}};

int main(int count, char **words) {
    const struct way *way = WAYS;
    while (count >= 3 && way->name && strcmp(way->name, words[1]) != 0)
        way++;
    require(count >= 3 && way->name, "usage: table_calls WAY SUBJECT [OPTION=VALUE]...");
    subject = words[2];
    options = (const char *const *)words + 3;
    read_table();
    double best = INFINITY;
    for (int repeat = 0; repeat < 2; repeat++) { /* the first finds every cache cold */
        const clock_t start = clock();
        bregman_destroy(way->run());
        best = fmin(best, (double)(clock() - start) / CLOCKS_PER_SEC);
    }
    printf("%.17g\n", best);
    return 0;
}
