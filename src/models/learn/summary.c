/* What a run of `learn` or `predict` came to, and what the model holds. */
#include "models/learn/effects.h"

#include "base/error.h"
#include "base/text.h"
#include "models/learn/nonlinear.h"
#include "table/census.h"

#include <stdlib.h>

enum { HEAVIEST_SHOWN = 20 };

/* ---- Coefficients ---- */

struct candidate {
    bregman_coefficient coefficient;
    uint32_t slot;
    size_t score;
};

static int heaviest_first(const void *first, const void *second) {
    const struct candidate *a = first, *b = second;
    const double x = fabs(a->coefficient.effect), y = fabs(b->coefficient.effect);
    if (x != y)
        return x > y ? -1 : 1;
    if (a->slot != b->slot)
        return a->slot < b->slot ? -1 : 1;
    return a->score < b->score ? -1 : 1;
}

/* Keeps up to twice `most`, and sorts out the lighter half whenever that is full. */
static size_t find_heaviest(const struct learn *learn, size_t most, struct candidate *found,
                            size_t *nonzero) {
    const struct learner *learner = &learn->learner;
    const size_t scores = is_softmax(learn) ? learn->classes.count : 1;
    size_t count = 0;
    double least = 0;
    for (size_t i = 1; i < learner->store.count; i++)
        for (size_t score = 0; score < scores; score++) {
            const uint32_t slot = slot_in_turn(&learner->store, i);
            const double weight = learner->rule->weight(learner, slot, score);
            const double effect = weight * learner->rule->range(learner, slot);
            *nonzero += weight != 0;
            if (weight == 0 || fabs(effect) < least)
                continue;
            found[count++] = (struct candidate){{NULL, NULL, weight, effect}, slot, score};
            if (count > 2 * most) {
                qsort(found, count, sizeof *found, heaviest_first);
                count = most;
                least = fabs(found[most].coefficient.effect);
            }
        }
    qsort(found, count, sizeof *found, heaviest_first);
    return count < most ? count : most;
}

static bregman_coefficient *list_heaviest(bregman_model *model, size_t most, size_t *count,
                                          size_t *nonzero) {
    const struct learn *learn = model->state;
    const struct store *store = &learn->learner.store;
    struct arena *arena = &model->passing;
    const size_t all = store->count * learn->learner.scores, kept = most < all ? most : all;
    struct candidate *found = bregman_allocate(arena, 2 * kept + 1, sizeof *found);
    bregman_coefficient *list = bregman_allocate(arena, kept, sizeof *list);
    const uint32_t *positions = bregman_store_positions(store, arena);
    *count = arena->failed ? 0 : find_heaviest(learn, kept, found, nonzero);
    for (size_t i = 0; i < *count; i++) {
        list[i] = found[i].coefficient;
        list[i].of_class = is_softmax(learn) ? learn->classes.entries[found[i].score].key : NULL;
        list[i].name = bregman_slot_name(learn, positions, found[i].slot, arena);
    }
    return list;
}

bregman_status bregman_linear_coefficients(bregman_model *model, size_t most,
                                           const bregman_coefficient **coefficients, size_t *count,
                                           bregman_error *error) {
    TRY(bregman_begin_call(model, &bregman_learn_job, error));
    size_t found = 0, nonzero = 0;
    const bregman_coefficient *list = list_heaviest(model, most, &found, &nonzero);
    if (model->passing.failed)
        return OUT_OF_MEMORY(error);
    if (coefficients)
        *coefficients = list;
    if (count)
        *count = found;
    return BREGMAN_OK;
}

static void add_model(bregman_model *model, struct branch *summary) {
    const struct learn *learn = model->state;
    const struct store *store = &learn->learner.store;
    size_t count = 0, nonzero = 0;
    const bregman_coefficient *heaviest = list_heaviest(model, HEAVIEST_SHOWN, &count, &nonzero);
    bregman_add_count(summary, "features", store->count - 1);
    bregman_add_count(summary, "nonzero_weights", nonzero);
    bregman_add_number(summary, "slots_taken",
                       ldexp((double)store->shared_taken, -(int)store->bits));
    bregman_add_count(summary, "thin_slots", store->thin.start ? store->shared_taken : 0);
    struct branch list = bregman_add_branch(summary, "heaviest", BREGMAN_LIST, count);
    for (size_t i = 0; i < count; i++) {
        struct branch item = bregman_add_branch(&list, NULL, BREGMAN_OBJECT, 4);
        bregman_add_text(&item, "name", heaviest[i].name);
        if (is_softmax(learn))
            bregman_add_text(&item, "class", heaviest[i].of_class);
        bregman_add_number(&item, "weight", heaviest[i].weight);
        bregman_add_number(&item, "effect", heaviest[i].effect);
    }
    const size_t classes = is_binary(learn) ? 2 : learn->classes.count;
    list = bregman_add_branch(summary, "classes", BREGMAN_LIST, classes);
    for (size_t c = 0; c < classes; c++)
        bregman_add_text(&list, NULL, bregman_linear_class(model, c));
    bregman_add_text(summary, "positive", learn->sides[1]);
}

static void add_columns(const struct columns *columns, struct branch *summary) {
    static const char *const roles[] = {
        [UNUSED] = "ignored", [TARGET] = "target", [ID] = "id", [WEIGHT] = "weight"};
    struct branch object =
        bregman_add_branch(summary, "columns", BREGMAN_OBJECT, columns->names.count);
    for (size_t i = 0; i < columns->names.count; i++)
        bregman_add_text(&object, columns->names.written[i],
                         columns->kinds[i] < UNTYPED
                             ? roles[columns->kinds[i]]
                             : bregman_name_of_kind(feature_kind_of(columns->kinds[i])));
}

/* ---- Warnings ---- */

/* VW text says itself what is a quantity. */
static void warn_of_ids(const struct learn *learn, struct branch *warnings) {
    const struct columns *columns = &learn->columns;
    const struct store *store = &learn->learner.store;
    for (size_t i = 1; columns->names.count == 0 && i < store->count; i++) {
        const struct tenant *tenant = &store->tenants[i];
        const char *name = store->names + (tenant->origin == FROM_NAME ? tenant->second : 0);
        if (tenant->slot < store->first_shared && bregman_names_a_code(name) &&
            learn->learner.rule->range(&learn->learner, tenant->slot) > 1) {
            WARN(warnings,
                 "the feature '%s' is used as a quantity; if it is an identifier, write %s=7 in "
                 "place of %s:7",
                 name, name, name);
            return;
        }
    }
}

static bregman_status warn_of_drift(struct learn *learn, struct branch *warnings,
                                    bregman_error *error) {
    struct trial trial;
    if (learn->learner.rule != &bregman_mix_rule && !learn->sample.spoiled)
        return BREGMAN_OK; /* whose latest weights may lose more under any order */
    TRY(bregman_try_saved_model(learn, &trial, error));
    if (trial.times_worse > 1.5)
        WARN(warnings,
             "the rows drift or are sorted: on a sample of them the saved model loses %.1f times "
             "as much as the predictions made while learning; if their order means nothing, use "
             "--shuffle yes",
             trial.times_worse);
    return BREGMAN_OK;
}

static void warn_of_learning(const bregman_model *model, struct branch *warnings) {
    const struct learn *learn = model->state;
    const char *stranger = bregman_first_left_out(model->schema.census, FOR_COMING_LATE);
    const struct recipe *recipe = &learn->learner.plan.recipe;
    const struct tally *tally = &learn->tally;
    warn_of_ids(learn, warnings);
    for (size_t rule = 0; rule < recipe->rule_count; rule++)
        if (!(tally->crosses_used >> rule & 1)) {
            WARN(warnings, "--quadratic %.80s matched nothing; check its initials or names",
                 learn->crosses[rule]);
            break;
        }
    if (recipe->ngram > 1 && !tally->sequenced)
        WARN(warnings, "--ngram matched nothing, as no namespace held two features in a row");
    if (learn->repeated_source)
        WARN(warnings, "%s has been learned before, so its rows now count twice",
             learn->repeated_source);
    if (learn->columns.measured)
        WARN(warnings,
             "the column '%.80s' holds numbers with a unit, so each is a category of its own: "
             "remove the unit, or name the column with --categorical",
             learn->columns.measured);
    if (stranger)
        WARN(warnings, "the column '%.80s' is not the model's, and was left out", stranger);
    if (is_binary(learn) && learn->sides[1] && learn->class_masses[1] == 0)
        WARN(warnings, "no row has had the positive label '%.80s'", learn->sides[1]);
}

/* ---- The run ---- */

/* The chance that a positive outscores a negative; a bin's ties count half. */
static double area_under_curve(const double *bins) {
    double negatives = 0, positives = 0, wins = 0;
    for (size_t bin = 0; bins && bin < SCORE_BINS; bin++) {
        wins += bins[SCORE_BINS + bin] * (negatives + bins[bin] / 2);
        negatives += bins[bin];
        positives += bins[SCORE_BINS + bin];
    }
    return negatives > 0 && positives > 0 ? wins / negatives / positives : NAN;
}

bregman_status bregman_learn_summarise(bregman_model *model, const bregman_guarantee *guarantee,
                                       struct branch *summary, struct branch *warnings,
                                       bregman_error *error) {
    struct learn *learn = model->state;
    const struct learner *learner = &learn->learner;
    const struct tally *tally = &learn->tally;
    const double mass = tally->mass > 0 ? tally->mass : NAN;
    bregman_add_count(summary, "rounds", tally->rows);
    bregman_add_count(summary, "labelled", tally->labelled);
    if (tally->predicted)
        bregman_add_count(summary, "unseen_categories", tally->unseen);
    bregman_add_count(summary, "lifetime_rounds", learner->rounds);
    bregman_add_number(summary, "mean_loss", tally->loss / mass);
    if (!is_quantity(&learner->plan.loss)) {
        bregman_add_number(summary, "accuracy", tally->right / mass);
        bregman_add_number(summary, "auc", area_under_curve(tally->bins));
    }
    struct branch baselines = bregman_add_branch(summary, "baselines", BREGMAN_OBJECT, 2);
    bregman_add_number(&baselines, "constant", baseline_total(tally) / mass);
    bregman_add_number(&baselines, "best_fixed",
                       learn->mass > 0 && learn->rounds_before == 0
                           ? (issued_loss(learner) - guarantee->regret.value) / learn->mass
                           : NAN);
    bregman_add_text(summary, "loss_chosen_by", learn->guessed_loss ? "labels" : "options");
    add_model(model, summary);
    TRY(bregman_add_effects(learn, summary, error));
    bregman_add_tiles(learner, summary);
    add_columns(&learn->columns, summary);
    bregman_add_options(summary, &model->options);
    if (tally->labelled > 0 && !tally->predicted) {
        TRY(warn_of_drift(learn, warnings, error));
        warn_of_learning(model, warnings);
    }
    if (tally->rows > 0 && tally->labelled == 0 && !tally->predicted)
        WARN(warnings, "no row has a label, so nothing was learned%s",
             learn->has_tags && learn->columns.names.count == 0
                 ? "; a word that touches the | is a tag"
                 : "");
    if (tally->rows > 0 && tally->unknown == tally->rows && tally->predicted)
        WARN(warnings, "the model knows none of these features; was it learned from other data?");
    return BREGMAN_OK;
}
