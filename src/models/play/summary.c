/* The summary of `play`. */
#include "base/error.h"
#include "models/play/play.h"

double bregman_play_loss(const struct play *play) {
    return play->loss == PLAY_LINEAR    ? play->descent.totals.loss
           : play->loss == PLAY_UNKNOWN ? NAN
                                        : play->total_loss - play->loss_before;
}

static void add_theorem(struct branch *list, const struct theorem *theorem) {
    struct branch object = bregman_add_branch(list, NULL, BREGMAN_OBJECT, 6);
    bregman_add_text(&object, "name", theorem->name);
    bregman_add_text(&object, "formula", theorem->formula);
    struct branch terms = bregman_add_branch(&object, "terms", BREGMAN_OBJECT, MOST_TERMS);
    for (const struct term *term = theorem->terms; term->formula; term++)
        bregman_add_number(&terms, term->formula, term->value);
    bregman_add_number(&object, "total", theorem->total.value);
    struct branch symbols = bregman_add_branch(&object, "where", BREGMAN_OBJECT, MOST_SYMBOLS);
    for (const struct term *symbol = theorem->symbols; symbol->formula; symbol++)
        bregman_add_number(&symbols, symbol->formula, symbol->value);
    bregman_add_text(&object, "reason", theorem->total.why_missing);
}

static void add_theorems(struct play *play, struct branch *certificate) {
    struct theorem theorems[MOST_THEOREMS];
    const size_t count = bregman_theorems(&play->descent, &play->gaps, &play->shown, theorems);
    struct branch list = bregman_add_branch(certificate, "theorems", BREGMAN_LIST, count);
    for (size_t i = 0; i < count; i++)
        add_theorem(&list, &theorems[i]);
}

/* The best decision is reported, whichever the comparator. */
static bregman_status certify_best(bregman_model *model, bregman_guarantee *best,
                                   bregman_error *error) {
    struct play *play = model->state;
    const double *const comparator = play->comparator;
    play->comparator = NULL;
    const bregman_status status = bregman_play_certify(model, best, error);
    play->comparator = comparator;
    return status;
}

bregman_status bregman_play_summarise(bregman_model *model, const bregman_guarantee *guarantee,
                                      struct branch *summary, struct branch *warnings,
                                      bregman_error *error) {
    (void)warnings;
    struct play *play = model->state;
    bregman_guarantee best = play->shown = *guarantee;
    if (play->comparator)
        TRY(certify_best(model, &best, error));
    const size_t rounds = play->descent.totals.rounds - play->rounds_before;
    const double loss = bregman_play_loss(play);
    bregman_add_count(summary, "rounds", rounds);
    bregman_add_count(summary, "lifetime_rounds", play->descent.totals.rounds);
    bregman_add_number(summary, "mean_loss", rounds > 0 ? loss / (double)rounds : NAN);
    bregman_add_names(summary, "columns", &play->names);
    const char *keys[] = {"next", "average", "best_fixed", "comparator"};
    const double *vectors[] = {bregman_decision(model), bregman_play_average(play), best.best_fixed,
                               play->comparator};
    for (size_t i = 0; i < (play->comparator ? 4 : 3); i++)
        (model->may_put_off ? bregman_add_packed : bregman_add_numbers)(summary, keys[i],
                                                                        vectors[i], play->dim);
    struct branch baselines = bregman_add_branch(summary, "baselines", BREGMAN_OBJECT, 2);
    const bool whole_life = rounds > 0 && play->rounds_before == 0;
    bregman_add_number(&baselines, "best_fixed",
                       whole_life && best.best_fixed ? (loss - best.regret.value) / (double)rounds
                                                     : NAN);
    if (play->comparator)
        bregman_add_number(&baselines, "comparator",
                           whole_life ? (loss - guarantee->regret.value) / (double)rounds : NAN);
    bregman_add_options(summary, &model->options);
    return BREGMAN_OK;
}

/* Bounds against moving comparators, of which the least at a length counts. Each rises more slowly
 * than the last, so it is worth listing only if it starts below all that follow. */
static void add_path_bounds(const struct play *play, struct branch *certificate) {
    struct path_bound bound;
    size_t count = 0;
    while (!play->not_convex && bregman_path_bound(&play->descent, count, &bound))
        count++;
    if (count == 0)
        return;
    struct branch list = bregman_add_branch(certificate, "path_bounds", BREGMAN_LIST, count);
    double least = INFINITY;
    while (count-- > 0) {
        bregman_path_bound(&play->descent, count, &bound);
        if (!(bound.base < least) || !isfinite(bound.per_length))
            continue;
        least = bound.base;
        struct branch line = bregman_add_branch(&list, NULL, BREGMAN_OBJECT, 2);
        bregman_add_number(&line, "base", bound.base);
        bregman_add_number(&line, "per_length", bound.per_length);
    }
}

void bregman_play_add_to_certificate(bregman_model *model, struct branch *certificate) {
    struct play *play = model->state;
    add_path_bounds(play, certificate);
    if (play->compares)
        add_theorems(play, certificate);
}
