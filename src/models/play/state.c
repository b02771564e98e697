/* The state of `play`, and its table of functions. */
#include "base/error.h"
#include "models/play/play.h"

/* Returns whether the engine's vectors follow, which they do once it has moved. */
static bool exchange_heading(struct play *play, size_t dim, struct archive *archive) {
    bool started = play->descent.totals.rounds > 0 || play->hinted || play->told > 0;
    bregman_archive_names(archive, &play->names);
    bregman_archive_flag(archive, &started);
    if ((play->names.count > 0 && play->names.count != dim) || (started && dim == 0))
        archive->damaged = true;
    return started && bregman_archive_holds(archive, dim);
}

/* Version 1 did not sum δ on a set without a best decision. For a constant step it is ηS/2. */
static void migrate_stability(struct play *play) {
    struct descent *descent = &play->descent;
    if (descent->totals.rounds == 0 || descent->geometry.linear_oracle ||
        (descent->method && descent->method != &bregman_optimistic_method))
        return;
    const double root = root_of_squares(&descent->totals);
    if (descent->geometry.euclidean && descent->schedule.growth == LAMBDA_CONSTANT)
        descent->totals.stability = root * (root / descent->schedule.unit) / 2;
    else
        play->lacks_stability = true;
}

static void exchange_rounds(struct play *play, bool started, struct archive *archive) {
    if (started)
        bregman_descent_archive(&play->descent, archive);
    archive_number(archive, &play->total_loss);
    archive_number(archive, &play->spread);
    if (sees_only_values(play))
        archive_number(archive, &play->probing);
    if (is_version_1(archive)) {
        migrate_stability(play);
        return;
    }
    if (play->loss == PLAY_VALUE) {
        bregman_archive_count(archive, &play->told);
        archive_number(archive, &play->descent.values[0]);
        archive->damaged |= play->told >= play->descent.method->probes;
    }
    bregman_archive_flag(archive, &play->hinted);
    archive->damaged |= play->hinted && !started;
    bregman_archive_flag(archive, &play->lacks_stability);
    bregman_archive_count(archive, &play->gaps.rounds);
    archive_number(archive, &play->gaps.sum);
}

static void write_play(bregman_model *model, struct archive *archive) {
    struct play *play = model->state;
    exchange_rounds(play, exchange_heading(play, play->dim, archive), archive);
}

static bregman_status open_play(bregman_model *model, struct archive *saved, bregman_error *error) {
    struct play *play = model->state;
    model->schema.known = &play->names;
    TRY(bregman_read_play_options(model, error));
    const size_t starts = bregman_options_numbers(&model->options, "start", NULL);
    const size_t dim =
        bregman_options_count(&model->options, "dim", starts ? starts : play->ranges);
    const bool known = dim > 0 || bregman_options_text(&model->options, "dim");
    const bool started = saved && exchange_heading(play, dim, saved);
    if (saved && saved->damaged) /* the caller says so, and no engine is built for a false size */
        return BREGMAN_OK;
    if (!known && play->loss == PLAY_VALUE)
        return FAIL(error, BREGMAN_BAD_OPTION,
                    "--loss value does not show how long a decision is: give --dim");
    TRY(known ? bregman_play_set_dim(model, dim, error) : bregman_play_rehearse(model, error));
    if (saved)
        exchange_rounds(play, started, saved);
    play->rounds_before = play->descent.totals.rounds;
    play->loss_before = play->total_loss;
    return BREGMAN_OK;
}

const struct job bregman_play_job = {
    .kind = "play",
    .options = bregman_play_options,
    .roles = bregman_play_roles,
    .state_size = sizeof(struct play),
    .open = open_play,
    .write = write_play,
    .guess = bregman_play_guess,
    .feed = bregman_play_feed,
    .streams = true,
    .certify = bregman_play_certify,
    .add_to_certificate = bregman_play_add_to_certificate,
    .summarise = bregman_play_summarise,
    .chart = bregman_play_chart,
};
