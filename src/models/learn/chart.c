/* The chart series of `learn` and `predict`, and how well their probabilities came true. */
#include "base/error.h"
#include "models/chart_series.h"
#include "models/learn/learn.h"
#include "stats/intervals.h"

/* Fine bins, even in log-odds, are joined at the end into groups of about equal weight. So rare
 * events get as many groups as common ones. */
enum { FINE_BINS = 1024, GROUPS = 10 };
static const double WIDEST_LOG_ODDS = 16;

struct bin {
    double rows, mass, squares, predicted, observed;
};

struct notes {
    size_t rounds;    /* labelled rows, over all passes */
    size_t certified; /* the last of them to get a certificate */
    bool predicts;
    struct bin all, bins[FINE_BINS];
};

static void absorb(struct bin *bin, struct bin more) {
    *bin = (struct bin){bin->rows + more.rows, bin->mass + more.mass, bin->squares + more.squares,
                        bin->predicted + more.predicted, bin->observed + more.observed};
}

static void count_forecast(struct notes *notes, double probability, bool came_true, double weight) {
    const double log_odds = log(probability / (1 - probability));
    const double place = fmin(fmax(0.5 + log_odds / (2 * WIDEST_LOG_ODDS), 0), 1);
    const struct bin row = {1, weight, weight * weight, weight * probability, weight * came_true};
    absorb(&notes->bins[(size_t)(place * (FINE_BINS - 1))], row);
    absorb(&notes->all, row);
}

static bregman_status leave_mark(bregman_model *model, struct notes *notes, bool last,
                                 bregman_error *error) {
    struct learn *learn = model->state;
    const struct tally *tally = &learn->tally;
    struct mark *mark = bregman_new_mark(model->chart_series, notes->rounds);
    bregman_note(mark, "scored", (double)tally->labelled);
    bregman_note(mark, "loss", tally->loss / tally->mass);
    bregman_note(mark, "constant", baseline_total(tally) / tally->mass);
    const bool too_soon = bregman_is_slow_to_certify(&learn->learner) &&
                          notes->rounds < notes->certified + notes->certified / 8;
    if (notes->predicts || (too_soon && !last))
        return BREGMAN_OK;
    notes->certified = last ? notes->certified : notes->rounds;
    bregman_guarantee guarantee;
    TRY(bregman_learner_certify(&learn->learner, last, &guarantee, error));
    bregman_note_guarantee(mark, &guarantee);
    return BREGMAN_OK;
}

bregman_status bregman_learn_follow(bregman_model *model, bregman_action action, double label,
                                    double weight, const struct outcome *outcome,
                                    bregman_error *error) {
    const struct learn *learn = model->state;
    const bregman_prediction *prediction = &outcome->prediction;
    struct notes *notes = notes_of(model->chart_series, sizeof *notes);
    if (!notes)
        return BREGMAN_OK;
    notes->predicts = action == BREGMAN_PREDICT;
    const bool counts = action != BREGMAN_RELEARN && weight > 0;
    if (counts && is_binary(learn) && !is_hinge(learn))
        count_forecast(notes, prediction->value, label > 0, weight);
    else if (counts && is_softmax(learn) && prediction->label)
        count_forecast(notes, prediction->value,
                       (size_t)label < prediction->classes &&
                           prediction->label == learn->classes.entries[(size_t)label].key,
                       weight);
    return is_due(model->chart_series, ++notes->rounds) ? leave_mark(model, notes, false, error)
                                                        : BREGMAN_OK;
}

static void add_group(const struct bin *group, struct branch *list) {
    double interval[2];
    bregman_score_interval(group->mass * group->mass / group->squares,
                           group->observed / group->mass, interval);
    struct branch item = bregman_add_branch(list, NULL, BREGMAN_OBJECT, 4);
    bregman_add_count(&item, "rows", (size_t)group->rows);
    bregman_add_number(&item, "predicted", group->predicted / group->mass);
    bregman_add_number(&item, "observed", group->observed / group->mass);
    bregman_add_numbers(&item, "interval", interval, 2);
}

static void add_calibration(const struct notes *notes, struct branch *root) {
    struct branch list = bregman_add_branch(root, "calibration", BREGMAN_LIST, GROUPS);
    struct bin groups[GROUPS] = {0};
    double below = 0;
    for (const struct bin *bin = notes->bins; bin < notes->bins + FINE_BINS; bin++) {
        const double place = GROUPS * (below + bin->mass / 2) / notes->all.mass;
        absorb(&groups[(size_t)fmin(place, GROUPS - 1)], *bin);
        below += bin->mass;
    }
    for (size_t i = 0; i < GROUPS; i++)
        if (groups[i].rows > 0)
            add_group(&groups[i], &list);
}

bregman_status bregman_learn_chart(bregman_model *model, struct branch *root,
                                   bregman_error *error) {
    struct chart_series *chart_series = model->chart_series;
    struct notes *notes = chart_series->notes;
    if (!notes)
        return BREGMAN_OK;
    if (notes->all.mass > 0)
        add_calibration(notes, root);
    /* The first rows may have had few enough features for a regret, but against other models. */
    if (!notes->predicts && !((struct learn *)model->state)->learner.squares)
        for (size_t i = 0; i < chart_series->count; i++)
            bregman_note(&chart_series->marks[i], "regret", NAN);
    return leave_mark(model, notes, true, error);
}
