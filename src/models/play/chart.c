/* The chart series of `play`: its certificate, and in a plane the path of its first decisions. */
#include "base/error.h"
#include "base/text.h"
#include "models/chart_series.h"
#include "models/play/play.h"

enum { PATH_ROUNDS = 60, MOST_DRAWN = 3 };

struct path {
    size_t steps;
    double decisions[PATH_ROUNDS + 1][MOST_DRAWN], unprojected[PATH_ROUNDS][MOST_DRAWN];
};

static size_t rounds_played(const struct play *play) {
    return play->descent.totals.rounds - play->rounds_before;
}

static bool is_on_simplex(const bregman_model *model) {
    return ((const struct play *)model->state)->descent.geometry.simplex;
}

static bool lies_in_a_plane(const bregman_model *model) {
    const size_t dim = bregman_dim(model);
    return dim == 2 || (dim == 3 && is_on_simplex(model));
}

bool bregman_play_draws_path(const bregman_model *model) {
    return model->chart_series && rounds_played(model->state) < PATH_ROUNDS &&
           lies_in_a_plane(model);
}

void bregman_play_note_step(bregman_model *model, const double *decision,
                            const double *unprojected) {
    const struct play *play = model->state;
    struct path *path = notes_of(model->chart_series, sizeof *path);
    if (!path)
        return;
    copy_vector(play->dim, path->decisions[path->steps], decision);
    copy_vector(play->dim, path->unprojected[path->steps], unprojected);
    copy_vector(play->dim, path->decisions[++path->steps], bregman_decision(model));
}

static bregman_status leave_mark(bregman_model *model, bregman_error *error) {
    static const char *const coordinates[MOST_DRAWN] = {"w1", "w2", "w3"};
    const struct play *play = model->state;
    const double rounds = (double)rounds_played(play), loss = bregman_play_loss(play);
    const double *next = bregman_decision(model);
    bregman_guarantee guarantee;
    TRY(bregman_play_certify(model, &guarantee, error));
    struct mark *mark = bregman_new_mark(model->chart_series, rounds_played(play));
    bregman_note_guarantee(mark, &guarantee);
    bregman_note(mark, "loss", loss / rounds);
    if (play->rounds_before == 0)
        bregman_note(mark, play->comparator ? "comparator" : "best_fixed",
                     (loss - guarantee.regret.value) / rounds);
    for (size_t i = 0; lies_in_a_plane(model) && i < play->dim && i < MOST_DRAWN; i++)
        bregman_note(mark, coordinates[i], next[i]);
    const size_t sharers = is_on_simplex(model) ? play->dim : 0;
    for (size_t i = 0; i < sharers; i++)
        bregman_note_share(mark, i, next[i]);
    return BREGMAN_OK;
}

bregman_status bregman_play_follow(bregman_model *model, bregman_error *error) {
    return is_due(model->chart_series, rounds_played(model->state)) ? leave_mark(model, error)
                                                                    : BREGMAN_OK;
}

static const char *coordinate_name(bregman_model *model, size_t index) {
    const struct names *names = &((struct play *)model->state)->names;
    return names->count > 0 ? names->written[index]
                            : bregman_format(&model->passing, "w%zu", index + 1);
}

static void add_path(const struct path *path, size_t dim, struct branch *root) {
    struct branch object = bregman_add_branch(root, "path", BREGMAN_OBJECT, 2);
    struct branch list = bregman_add_branch(&object, "decisions", BREGMAN_LIST, path->steps + 1);
    for (size_t t = 0; t <= path->steps; t++)
        bregman_add_numbers(&list, NULL, path->decisions[t], dim);
    list = bregman_add_branch(&object, "unprojected", BREGMAN_LIST, path->steps);
    for (size_t t = 0; t < path->steps; t++)
        bregman_add_numbers(&list, NULL, path->unprojected[t], dim);
}

bregman_status bregman_play_chart(bregman_model *model, struct branch *root, bregman_error *error) {
    const struct play *play = model->state;
    if (rounds_played(play) == 0)
        return BREGMAN_OK;
    TRY(leave_mark(model, error));
    if (is_on_simplex(model))
        bregman_add_shares(model, play->dim, coordinate_name, root);
    if (model->chart_series->notes)
        add_path(model->chart_series->notes, play->dim, root);
    return BREGMAN_OK;
}
