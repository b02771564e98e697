/* The summary of `play`. */
#include "models/play/play.h"

double bregman_play_loss(const struct play *play) {
    return play->loss == PLAY_LINEAR    ? play->descent.totals.loss
           : play->loss == PLAY_UNKNOWN ? NAN
                                        : play->total_loss - play->loss_before;
}

bregman_status bregman_play_summarise(bregman_model *model, const bregman_guarantee *guarantee,
                                      struct branch *summary, struct branch *warnings,
                                      bregman_error *error) {
    (void)warnings, (void)error;
    struct play *play = model->state;
    const size_t rounds = play->descent.totals.rounds - play->rounds_before;
    const double loss = bregman_play_loss(play);
    bregman_add_count(summary, "rounds", rounds);
    bregman_add_count(summary, "lifetime_rounds", play->descent.totals.rounds);
    bregman_add_number(summary, "mean_loss", rounds > 0 ? loss / (double)rounds : NAN);
    bregman_add_names(summary, "columns", &play->names);
    const char *keys[] = {"next", "average", "best_fixed"};
    const double *vectors[] = {bregman_decision(model), bregman_play_average(play),
                               guarantee->best_fixed};
    for (size_t i = 0; i < sizeof keys / sizeof *keys; i++)
        (model->may_put_off ? bregman_add_packed : bregman_add_numbers)(summary, keys[i],
                                                                        vectors[i], play->dim);
    struct branch baselines = bregman_add_branch(summary, "baselines", BREGMAN_OBJECT, 1);
    const bool whole_life = rounds > 0 && play->rounds_before == 0 && guarantee->best_fixed;
    bregman_add_number(&baselines, "best_fixed",
                       whole_life ? (loss - guarantee->regret.value) / (double)rounds : NAN);
    bregman_add_options(summary, &model->options);
    return BREGMAN_OK;
}

/* Bounds against moving comparators, of which the least at a length counts. Each rises more slowly
 * than the last, so it is worth listing only if it starts below all that follow. */
void bregman_play_add_to_certificate(bregman_model *model, struct branch *certificate) {
    const struct play *play = model->state;
    struct path_bound bound;
    size_t count = 0;
    while (!play->not_convex && bregman_path_bound(&play->descent, count, &bound))
        count++;
    if (count == 0)
        return;
    struct branch list = bregman_add_branch(certificate, "path_bounds", BREGMAN_LIST, count);
    for (double least = INFINITY; count-- > 0; least = fmin(least, bound.base)) {
        bregman_path_bound(&play->descent, count, &bound);
        if (!(bound.base < least) || !isfinite(bound.per_length))
            continue;
        struct branch line = bregman_add_branch(&list, NULL, BREGMAN_OBJECT, 2);
        bregman_add_number(&line, "base", bound.base);
        bregman_add_number(&line, "per_length", bound.per_length);
    }
}
