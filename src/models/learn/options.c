/* The options of `learn`, and the learner's plan that they come to. */
#include "models/learn/learn.h"

#include "base/error.h"
#include "base/text.h"
#include "models/engine_options.h"

enum { MOST_BITS = 28, LONGEST_NGRAM = 8 };

const struct option_spec bregman_learn_options[] = {
    OPTION("target", "COL", NULL,
           "the column to predict (default: y, target, label, class, actual, observed or outcome)",
           TEXT, FIXED),
    OPTION("id", "COL", NULL, "a column that names each row in the results", TEXT, REPLACEABLE),
    OPTION("ignore", "A,B", NULL, "columns that are not features; * matches anything", TEXT,
           REPLACEABLE),
    OPTION("categorical", "A,B", NULL, "columns whose numbers, dates or phrases are categories",
           TEXT, FIXED),
    OPTION("text", "A,B", NULL, WORDS_OPTION_HELP, TEXT, FIXED),
    OPTION("weight", "COL", NULL, "a column with each row's importance", TEXT, FIXED),
    OPTION("loss", LEARN_LOSSES, NULL,
           "what a miss costs (default: squared, logistic or softmax, as the labels suggest)",
           CHOICE, FIXED),
    OPTION("positive", "LABEL", NULL,
           "the label whose probability is predicted (default: the greater number, true or yes)",
           TEXT, FIXED),
    OPTION("classes", "A,B", NULL, "all the classes (default: those that come)", TEXT, FIXED),
    OPTION("rule", "auto | ogd | adagrad | ftrl", NULL,
           "how to learn (default: auto, which needs no tuning; ftrl with --l1 or --l2)", CHOICE,
           FIXED),
    OPTION("set", GROWING_SET_FORMS, NULL, "where the weights lie, under ogd or adagrad", CHOICE,
           FIXED),
    OPTION("step", STEP_FORMS, NULL,
           "the step size of ogd (default: adaptive); adagrad and ftrl take sqrt:C", CHOICE, FIXED),
    OPTION("l1", "L", NULL, "add L times each weight's size to the total loss, for a sparse model",
           NUMBERS, FIXED),
    OPTION("l2", "L", NULL, "add L times half each weight's square to the total loss", NUMBERS,
           FIXED),
    OPTION("bits", "N", "18",
           "hash crosses, and features past the first few thousand, into 2^N slots", CHOICE, FIXED),
    OPTION("quadratic", "ab | A,B | ::", NULL,
           "cross namespaces by their initials, namespaces or columns by name, or all pairs; "
           "repeat it, or join several with ;",
           TEXT, FIXED),
    OPTION("ngram", "N | aN", "1",
           "add each run of up to N neighbouring features in a namespace, or in those whose "
           "initial is a; may be repeated",
           TEXT, FIXED),
    OPTION("nonlinear", "", "no",
           "also learn curves and interactions of the columns, as boosted trees would", FLAG,
           FIXED),
    OPTION("no-bias", "", "no", "learn no intercept", FLAG, FIXED),
    OPTION("hindsight", "", "no",
           "keep the rows in memory, to find the best fixed model where running sums cannot", FLAG,
           UNSAVED),
    OPTION("width", "N", NULL, "a program's note of how many columns its matrices must have",
           CHOICE, REPLACEABLE),
    KERNELS_OPTION,
    END_OF_OPTIONS,
};

/* ---- The learner's plan ---- */

static bregman_status read_penalty(const struct options *options, const char *name, double *penalty,
                                   bregman_error *error) {
    *penalty = bregman_options_number(options, name, 0);
    if (!(*penalty >= 0))
        return FAIL(error, BREGMAN_BAD_OPTION, "--%s takes one number, 0 or more", name);
    if (bregman_options_text(options, name) && !bregman_options_is(options, "rule", "ftrl"))
        return FAIL(error, BREGMAN_BAD_OPTION, "--%s needs --rule ftrl: leave --rule %s out", name,
                    bregman_options_text(options, "rule"));
    return BREGMAN_OK;
}

static bregman_status read_cross(struct side *sides, const char *rule, struct arena *arena,
                                 bregman_error *error) {
    const char *comma = strchr(rule, ',');
    if (!comma && strlen(rule) == 2) {
        sides[0].initial = rule[0];
        sides[1].initial = rule[1];
        return BREGMAN_OK;
    }
    if (!comma || comma == rule || !comma[1] || strchr(comma + 1, ','))
        return FAIL(error, BREGMAN_BAD_OPTION,
                    "--quadratic takes two initials (ab), two names (A,B) or ::, not '%.80s'",
                    rule);
    sides[0].pattern = bregman_fold(arena, rule, (size_t)(comma - rule));
    sides[1].pattern = bregman_fold(arena, comma + 1, strlen(comma + 1));
    return arena->failed ? OUT_OF_MEMORY(error) : BREGMAN_OK;
}

/* A list such as "ab;age,city;::", which may be NULL. */
static bregman_status read_crosses(struct recipe *recipe, const char **written, const char *list,
                                   struct arena *arena, bregman_error *error) {
    for (; list; list = strchr(list, ';') ? strchr(list, ';') + 1 : NULL) {
        if (recipe->rule_count == MOST_CROSS_RULES)
            return FAIL(
                error, BREGMAN_BAD_OPTION,
                "--quadratic takes at most %d rules: join some with * or :", MOST_CROSS_RULES);
        const char *rule = bregman_format(arena, "%.*s", (int)strcspn(list, ";"), list);
        if (!rule)
            return OUT_OF_MEMORY(error);
        TRY(read_cross(&recipe->sides[2 * recipe->rule_count], rule, arena, error));
        written[recipe->rule_count++] = rule;
    }
    return BREGMAN_OK;
}

/* A list such as "2;f3", whose later items overrule the earlier. */
static bregman_status read_ngrams(struct recipe *recipe, const char *list, bregman_error *error) {
    for (const char *at = list;; at++) {
        const unsigned char initial = *at >= '0' && *at <= '9' ? 0 : (unsigned char)*at;
        at += initial != 0;
        double length = 0;
        if (!bregman_read_number(&at, &length) || !strchr(";,", *at) || length < 1 ||
            length > LONGEST_NGRAM || length != (int)length || initial == '-')
            return FAIL(error, BREGMAN_BAD_OPTION,
                        "--ngram must lie between 1 and %d, alone or after a namespace's initial "
                        "as in f2, not '%.80s'",
                        LONGEST_NGRAM, list);
        memset(recipe->ngrams + initial, (int)length, initial ? 1 : sizeof recipe->ngrams);
        recipe->ngram = (size_t)length > recipe->ngram ? (size_t)length : recipe->ngram;
        if (!*at)
            return BREGMAN_OK;
    }
}

/* In the order of --rule's alternatives. */
static const struct linear_rule *const RULES[] = {&bregman_mix_rule, &bregman_descent_rule,
                                                  &bregman_adagrad_rule, &bregman_ftrl_rule};

/* Each rule takes only some sets and steps. */
static bregman_status choose_rule(const struct options *options, struct learner_plan *plan,
                                  bregman_error *error) {
    const struct choice set = bregman_options_choice(options, "set");
    const struct choice step = bregman_options_choice(options, "step");
    const bool box = strcmp(set.name, "box") == 0;
    const bool stepped = step.name[0] && strcmp(step.name, "adaptive") != 0;
    plan->rule = RULES[bregman_options_choice(options, "rule").place];
    plan->bounded = set.name[0] && strcmp(set.name, "all") != 0;
    plan->scale = strcmp(step.name, "sqrt") == 0 ? step.numbers[0] : 0;
    if (plan->rule == &bregman_mix_rule && (set.name[0] || step.name[0]))
        return FAIL(error, BREGMAN_BAD_OPTION,
                    "--rule auto finds its own steps, and has no --%s: leave it out, or use "
                    "--rule ogd or adagrad",
                    set.name[0] ? "set" : "step");
    if (plan->rule != &bregman_mix_rule && plan->nonlinear)
        return FAIL(error, BREGMAN_BAD_OPTION,
                    "--nonlinear needs --rule auto: leave --rule, --l1 and --l2 out");
    if (plan->rule == &bregman_descent_rule && !set.name[0])
        return FAIL(error, BREGMAN_BAD_OPTION,
                    "--rule ogd needs a set for its weights, such as --set ball:10");
    if (plan->rule == &bregman_adagrad_rule && plan->bounded && !box)
        return FAIL(error, BREGMAN_BAD_OPTION,
                    "--rule adagrad takes --set box:LO,HI or all; for %s, use --rule ogd",
                    set.name);
    if (plan->rule == &bregman_adagrad_rule && stepped && (box || plan->scale <= 0))
        return FAIL(error, BREGMAN_BAD_OPTION,
                    "--rule adagrad takes no --step on a box, and sqrt:C with C above 0 elsewhere");
    if (plan->rule == &bregman_ftrl_rule && plan->bounded)
        return FAIL(error, BREGMAN_BAD_OPTION,
                    "--rule ftrl has no --set: keep its weights small with --l1 or --l2");
    if (plan->rule == &bregman_ftrl_rule && stepped && plan->scale <= 0)
        return FAIL(error, BREGMAN_BAD_OPTION, "--rule ftrl takes --step sqrt:C, with C above 0");
    return BREGMAN_OK;
}

bregman_status bregman_plan_learner(bregman_model *model, struct learner_plan *plan,
                                    bregman_error *error) {
    struct options *options = &model->options;
    const bool penalised =
        bregman_options_text(options, "l1") || bregman_options_text(options, "l2");
    if (!bregman_options_text(options, "rule"))
        TRY(bregman_options_settle(options, "rule", penalised ? "ftrl" : "auto", error));
    TRY(bregman_options_limit(options, "bits", MOST_BITS, error));
    *plan = (struct learner_plan){.loss.kind = &bregman_squared_loss,
                                  .recipe = {.bias = bregman_options_is(options, "no-bias", "no")},
                                  .bits = (unsigned)bregman_options_count(options, "bits", 0),
                                  .set = bregman_chosen_set(options),
                                  .step = bregman_chosen_step(options),
                                  .keeps_history = bregman_options_is(options, "hindsight", "yes"),
                                  .kernels = model->kernels};
    plan->nonlinear = bregman_options_is(options, "nonlinear", "yes");
    const double *ends = plan->set.numbers;
    if (plan->set.kind == &bregman_box && !(ends[0] <= 0 && ends[1] >= 0 && ends[0] < ends[1]))
        return FAIL(error, BREGMAN_BAD_OPTION,
                    "--set box:LO,HI must hold 0, the weight of a feature not yet seen");
    TRY(read_penalty(options, "l1", &plan->l1, error));
    TRY(read_penalty(options, "l2", &plan->l2, error));
    TRY(read_ngrams(&plan->recipe, bregman_options_text(options, "ngram"), error));
    TRY(read_crosses(&plan->recipe, ((struct learn *)model->state)->crosses,
                     bregman_options_text(options, "quadratic"), &model->lasting, error));
    return choose_rule(options, plan, error);
}

bregman_status bregman_take_loss(bregman_model *model, bregman_error *error) {
    struct learn *learn = model->state;
    const struct choice choice = bregman_options_choice(&model->options, "loss");
    TRY(bregman_check_loss_option(&model->options, error));
    learn->learner.plan.loss =
        (struct loss){bregman_find_loss(choice.name), .parameter = choice.numbers[0]};
    learn->has_loss = true;
    if (bregman_options_text(&model->options, "positive") && !is_binary(learn))
        return FAIL(error, BREGMAN_BAD_OPTION, "--positive needs --loss logistic or hinge");
    if (bregman_options_text(&model->options, "classes") && is_quantity(loss_of(learn)))
        return FAIL(error, BREGMAN_BAD_OPTION, "--classes needs --loss softmax, logistic or hinge");
    return BREGMAN_OK;
}

/* ---- Classes that the options name ---- */

static const char *class_name(const char *text, size_t length, struct arena *arena) {
    char room[LABEL_SIZE];
    const size_t skipped = strspn(text, " ") + (text[0] == '+' && text[1] >= '0' && text[1] <= '9');
    while (length > skipped && text[length - 1] == ' ')
        length--;
    const char *copy = bregman_format(arena, "%.*s", (int)(length - skipped), text + skipped);
    return copy ? bregman_format(arena, "%s", bregman_format_label(NAN, copy, room)) : NULL;
}

static bregman_status list_classes(bregman_model *model, struct dictionary *classes,
                                   bregman_error *error) {
    const char *list = bregman_options_text(&model->options, "classes");
    for (; list; list = strchr(list, ',') ? strchr(list, ',') + 1 : NULL) {
        const char *name = class_name(list, strcspn(list, ","), &model->lasting);
        const size_t count = classes->count;
        if (!name || bregman_enter(classes, name, strlen(name), &model->lasting) == BREGMAN_NOWHERE)
            return OUT_OF_MEMORY(error);
        if (!*name || classes->count == count || count == MOST_CLASSES ||
            (count == 0 && !strchr(list, ',')))
            return FAIL(error, BREGMAN_BAD_OPTION,
                        "--classes takes from 2 to %d different names, such as A,B", MOST_CLASSES);
    }
    return BREGMAN_OK;
}

static bregman_status take_sides(bregman_model *model, const struct dictionary *classes,
                                 bregman_error *error) {
    struct learn *learn = model->state;
    const char *positive = bregman_options_text(&model->options, "positive");
    if (positive)
        learn->sides[1] = class_name(positive, strlen(positive), &model->lasting);
    if (classes->count == 0 || model->lasting.failed)
        return BREGMAN_OK;
    const char *first = classes->entries[0].key, *second = classes->entries[1].key;
    const bool first_is_positive =
        positive ? strcmp(first, learn->sides[1]) == 0 : bregman_compare_sides(first, second) > 0;
    if (classes->count > 2 ||
        (positive && !first_is_positive && strcmp(second, learn->sides[1]) != 0))
        return FAIL(error, BREGMAN_BAD_OPTION,
                    "a binary loss needs two --classes, and --positive must be one of them");
    learn->sides[first_is_positive] = first;
    learn->sides[!first_is_positive] = second;
    return BREGMAN_OK;
}

bregman_status bregman_take_classes(bregman_model *model, bregman_error *error) {
    struct learn *learn = model->state;
    struct options *options = &model->options;
    struct dictionary classes = {0};
    TRY(list_classes(model, &classes, error));
    if (!bregman_options_text(options, "loss") &&
        (classes.count > 0 || bregman_options_text(options, "positive")))
        TRY(bregman_options_settle(options, "loss", classes.count > 2 ? "softmax" : "logistic",
                                   error));
    if (!bregman_options_text(options, "loss"))
        return BREGMAN_OK;
    TRY(bregman_take_loss(model, error));
    if (!is_softmax(learn))
        return take_sides(model, &classes, error);
    learn->classes = classes;
    learn->closed = classes.count > 0;
    TRY(bregman_learner_prepare(&learn->learner, &(bregman_example){0}, classes.count, error));
    while (learn->learner.scores < classes.count)
        bregman_learner_add_score(&learn->learner);
    return BREGMAN_OK;
}

bregman_status bregman_settle_loss(bregman_model *model, bregman_error *error) {
    struct learn *learn = model->state;
    const struct dictionary *seen = &learn->scanned.names;
    if (!learn->has_loss && learn->scanned.rows > 0) {
        const char *loss = bregman_suggest_loss(&learn->scanned, error);
        if (!loss)
            return BREGMAN_BAD_OPTION;
        TRY(bregman_options_settle(&model->options, "loss", loss, error));
        TRY(bregman_take_loss(model, error));
        learn->guessed_loss = true;
    }
    if (is_binary(learn) && !learn->sides[0] && !learn->sides[1] && seen->count >= 2) {
        /* The two commonest, so that a stray label is refused on its own row. */
        const size_t *counts = learn->scanned.counts;
        size_t most = counts[1] > counts[0], next = 1 - most;
        for (size_t i = 2; i < seen->count; i++)
            if (counts[i] > counts[next]) {
                next = counts[i] > counts[most] ? most : i;
                most = counts[i] > counts[most] ? i : most;
            }
        const bool side =
            bregman_compare_sides(seen->entries[most].key, seen->entries[next].key) > 0;
        learn->sides[side] = seen->entries[most].key;
        learn->sides[!side] = seen->entries[next].key;
    }
    return BREGMAN_OK;
}
