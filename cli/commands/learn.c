/* bregman learn, and bregman predict */
#include "learn.h"

#include "messages.h"
#include "passes.h"
#include "report/headlines.h"

enum { EFFECTS_SHOWN = 5 };

static size_t count_columns(const bregman_value *summary, const char *role) {
    const bregman_value *columns = bregman_item(summary, "columns");
    size_t count = 0;
    for (size_t i = 0; i < columns->count; i++)
        count += strcmp(columns->items[i].text, role) == 0;
    return count;
}

static void describe_task(FILE *stream, const bregman_value *summary) {
    const char *target = setting(summary, "target"), *loss = setting(summary, "loss");
    const char *positive = bregman_item(summary, "positive")->text;
    const bool guessed = strcmp(bregman_item(summary, "loss_chosen_by")->text, "labels") == 0;
    const size_t classes = count_of(summary, "classes");
    if (!loss)
        return;
    print_line(stream, "Loss %s%s, rule %s.", loss, guessed ? " (chosen from the labels)" : "",
               setting(summary, "rule"));
    target = target ? target : "the label";
    if (positive)
        print_line(stream, "It predicts whether %s is %s.", target, positive);
    else if (strcmp(loss, "softmax") == 0)
        print_line(stream, "It predicts %s, among %zu class%s.", target, classes,
                   classes == 1 ? "" : "es");
    else
        print_line(stream, "It predicts %s.", target);
}

static void describe_tiles(FILE *stream, const bregman_value *tiles) {
    if (count_of(tiles, "tilings") == 0)
        print_line(stream, "It is linear so far: curves and tiles need 128 rows, and columns that "
                           "many of them have.");
    else
        print_line(stream, "A model with %s and %s makes %.0f%% of its saved score.",
                   counted(tiles, "curves", "curve").text, counted(tiles, "tilings", "tiling").text,
                   100 * bregman_item(tiles, "share")->number);
}

void describe_linear_model(FILE *stream, const bregman_value *summary) {
    const struct line features = counted(summary, "features", "feature");
    const size_t numbers = count_columns(summary, "number");
    const size_t weights = count_of(summary, "nonzero_weights");
    describe_task(stream, summary);
    struct line line = {""};
    append(&line, "It has %s", features.text);
    if (count_of(summary, "columns") > 0 &&
        count_of(summary, "roles") == 0) { /* no table was read */
        const size_t texts = count_columns(summary, "text");
        const size_t times = count_columns(summary, "date") + count_columns(summary, "time of day");
        append(&line, ", from %zu column%s of numbers", numbers, plural(numbers));
        if (texts > 0)
            append(&line, ", %zu of text", texts);
        if (times > 0)
            append(&line, ", %zu of times", times);
        append(&line, " and %zu of categories", count_columns(summary, "category"));
    }
    print_line(stream, "%s.", line.text);
    if (count_of(summary, "nonlinear") > 0)
        describe_tiles(stream, bregman_item(summary, "nonlinear"));
    if (setting(summary, "l1"))
        print_line(stream, "%zu weight%s not 0.", weights, weights == 1 ? " is" : "s are");
    if (bregman_item(summary, "slots_taken")->number > 0.5)
        print_line(stream, "Many features share their slot: more --bits than %s may help.",
                   setting(summary, "bits"));
}

void describe_effects(FILE *stream, const bregman_value *summary, size_t most) {
    const bregman_value *list = bregman_item(summary, "effects");
    if (list->count == 0)
        return;
    fputc('\n', stream);
    print_line(stream, "Leading columns, by how much each varies the score");
    for (size_t i = 0; i < list->count && i < most; i++)
        print_line(stream, "  %-30s %12.4g", bregman_item(&list->items[i], "column")->text,
                   bregman_item(&list->items[i], "effect")->number);
}

void describe_heaviest(FILE *stream, const bregman_value *summary, size_t most) {
    const bregman_value *list = bregman_item(summary, "heaviest");
    if (list->count == 0)
        return;
    fputc('\n', stream);
    print_line(stream, "%-32s %12s %12s", "Heaviest features", "weight", "effect");
    for (const bregman_value *item = list->items; item < list->items + list->count && most-- > 0;
         item++) {
        const char *of_class = bregman_item(item, "class")->text;
        print_line(stream, "  %-30s %12.4g %12.4g%s%s", bregman_item(item, "name")->text,
                   bregman_item(item, "weight")->number, bregman_item(item, "effect")->number,
                   of_class ? "   for " : "", of_class ? of_class : "");
    }
}

static void describe_losses(FILE *stream, const bregman_value *summary, const char *heading) {
    const bregman_value *baselines = bregman_item(summary, "baselines");
    const size_t rows = count_of(summary, "rounds"), labelled = count_of(summary, "labelled");
    if (labelled < rows)
        print_line(stream, "%zu row%s had no label.", rows - labelled, plural(rows - labelled));
    if (bregman_item(summary, "mean_loss")->type == BREGMAN_NULL)
        return;
    fputc('\n', stream);
    print_line(stream, "%s", heading);
    print_figure(stream, "mean loss", bregman_item(summary, "mean_loss"), NULL);
    print_figure(stream, "without features", bregman_item(baselines, "constant"),
                 "from the earlier labels alone");
    print_figure(stream, "best fixed model", bregman_item(baselines, "best_fixed"), "in hindsight");
    print_figure(stream, "accuracy", bregman_item(summary, "accuracy"), NULL);
    print_figure(stream, "AUC", bregman_item(summary, "auc"), NULL);
}

static void describe_learning(FILE *stream, const bregman_value *summary) {
    const char *order = bregman_item(summary, "order")->text;
    const size_t passes = count_of(summary, "passes");
    describe_linear_model(stream, summary);
    if (strcmp(order, "as read") != 0)
        print_line(stream, "The input was %s; --shuffle no keeps its order.", order);
    if (passes > 1)
        print_line(stream, "It made %zu passes; the mean loss is the first one's.", passes);
    describe_losses(stream, summary, "Each row predicted before it was learned");
    describe_effects(stream, summary, EFFECTS_SHOWN);
    describe_linear_certificate(stream, summary);
}

static void describe_predicting(FILE *stream, const bregman_value *summary) {
    describe_task(stream, summary);
    if (count_of(summary, "unseen_categories") > 0)
        print_line(stream, "Unseen categories: %s, left out.",
                   counted(summary, "unseen_categories", "cell").text);
    describe_losses(stream, summary, "The saved model on these rows");
}

static void describe_regret(FILE *stream, const bregman_value *figures, const char *of_bound) {
    const bregman_value *regret = bregman_item(figures, "regret");
    print_figure(stream, "regret", regret,
                 regret->number < 0 ? "negative: it lost less than that"
                                    : "how much more it lost, in total");
    print_figure(stream, "bound", bregman_item(figures, "bound"), of_bound);
}

static void describe_box(FILE *stream, const bregman_value *box) {
    const bregman_value *level = bregman_item(box, "level");
    const double radius = bregman_item(box, "level_radius")->number;
    print_line(stream,
               "  The box: each feature's effect is up to %zu times the saved model's, or up to "
               "%.4g%s",
               count_of(box, "factor"), bregman_item(box, "least_effect")->number,
               radius > 0 ? ";" : ".");
    if (radius > 0 && level->count == 1)
        print_line(stream, "  the score of a central row is %.4g ± %.4g.", level->items->number,
                   radius);
    else if (radius > 0)
        print_line(stream, "  the scores of a central row are within %.4g of the saved model's.",
                   radius);
}

/* A rule on all of space has fewer figures, and that the others are absent needs no excuse. */
static void describe_on_all_of_space(FILE *stream, const bregman_value *summary) {
    const bregman_value *certificate = bregman_item(summary, "certificate");
    const bregman_value *box = bregman_item(certificate, "box");
    fputc('\n', stream);
    print_line(stream, "Certificate for %s, against %s",
               counted(summary, "lifetime_rounds", "round").text,
               bregman_item(certificate, "against")->text);
    describe_regret(stream, certificate, "the most that the regret can be, given the gradients");
    if (box->type != BREGMAN_NULL)
        describe_box(stream, box);
}

void describe_linear_certificate(FILE *stream, const bregman_value *summary) {
    const bregman_value *certificate = bregman_item(summary, "certificate");
    const bregman_value *rates = bregman_item(certificate, "learning_rates");
    if (bregman_item(certificate, "bound")->type == BREGMAN_NULL ||
        bregman_item(certificate, "linearized_regret")->type != BREGMAN_NULL)
        describe_certificate(stream, summary);
    else
        describe_on_all_of_space(stream, summary);
    if (count_of(certificate, "tiled") > 0) {
        const bregman_value *tiled = bregman_item(certificate, "tiled");
        fputc('\n', stream);
        print_line(stream, "Against %s", bregman_item(tiled, "against")->text);
        print_figure(stream, "bound", bregman_item(tiled, "bound"),
                     "the most that the regret can be, given the gradients");
    }
    if (rates->type == BREGMAN_NULL)
        return;
    fputc('\n', stream);
    print_line(stream, "Against the best of its own learning rates");
    describe_regret(stream, rates, "the theorem, evaluated on this run");
}

const struct command learn_command = {
    .name = "learn",
    .kind = "learn",
    .operands = "[FILE]...",
    .purpose = "learn a linear model from a stream of rows",
    .about = "Learns to predict a label from the other columns of a table, or from VW or LIBSVM "
             "text, in one pass and with nothing to tune. Each row is predicted before it is "
             "learned, so the loss that is reported is an honest one.",
    .example = "bregman learn examples/doctor-visits.csv --target visits --loss poisson --save "
               "visits.model",
    .flags = COMMON_FLAGS | ONLY(FLAG_REPORT) | ONLY(FLAG_FORMAT) | ONLY(FLAG_FIRST_INDEX) |
             ONLY(FLAG_PASSES) | ONLY(FLAG_SHUFFLE),
    .most_files = SIZE_MAX,
    .omitted = (const char *const[]){"width", NULL},
    .instead_of = instead_of_vw_option,
    .feed = learn_in_passes,
    .describe = describe_learning,
    .headline = learn_headline,
};

const struct command predict_command = {
    .name = "predict",
    .kind = "learn",
    .operands = "MODEL [FILE]...",
    .purpose = "predict with a saved linear model",
    .about = "Predicts each row with the model that bregman learn saved, and learns nothing. The "
             "model knows its columns, classes and crosses. Rows that have a label are scored.",
    .example = "bregman learn examples/doctor-visits.csv --target visits --save visits.model\n"
               "  bregman predict visits.model examples/doctor-visits.csv -o predictions.csv",
    .flags = (COMMON_FLAGS | ONLY(FLAG_REPORT) | ONLY(FLAG_FORMAT) | ONLY(FLAG_FIRST_INDEX)) &
             ~(ONLY(FLAG_SAVE) | ONLY(FLAG_LOAD) | ONLY(FLAG_TRACE)),
    .most_files = SIZE_MAX,
    .begins_with_model = true,
    .omitted = (const char *const[]){"target", "ignore",    "categorical", "text",      "weight",
                                     "loss",   "positive",  "classes",     "rule",      "set",
                                     "step",   "l1",        "l2",          "bits",      "quadratic",
                                     "ngram",  "nonlinear", "no-bias",     "hindsight", "width",
                                     NULL},
    .instead_of = instead_of_vw_option,
    .feed = predict_in_passes,
    .describe = describe_predicting,
    .headline = learn_headline,
};
