/* A row's step numbers its horizon. If the table has none, it is the rank of its time among those
 * of its series and round, from 0. With origins, each origin counts afresh. */
#include "models/combine/combiner.h"

static bool widen(struct combiner *combiner, size_t series) {
    return bregman_grow(&combiner->arena, &combiner->last_steps, &combiner->last_step_room, series,
                        sizeof *combiner->last_steps);
}

static bool number_horizon(struct combiner *combiner, const struct combiner_row *row,
                           struct pending_row *pending) {
    struct dictionary *horizons = &combiner->horizons;
    const double horizon = row->has_horizon ? row->horizon + 0 : NAN; /* −0 is 0 */
    const size_t step = horizons->count < MOST_STEPS
                            ? bregman_enter(horizons, &horizon, sizeof horizon, &combiner->arena)
                            : bregman_look_up(horizons, &horizon, sizeof horizon);
    pending->step = (uint16_t)(step < MOST_STEPS ? step : MOST_STEPS - 1);
    return !combiner->arena.failed;
}

double bregman_horizon_of_step(const struct combiner *combiner, size_t step) {
    double horizon = (double)step + 1;
    if (step < combiner->horizons.count)
        memcpy(&horizon, combiner->horizons.entries[step].key, sizeof horizon);
    return horizon;
}

bool bregman_find_step(struct combiner *combiner, const struct combiner_row *row,
                       struct pending_row *pending) {
    if (!has_steps(&combiner->plan))
        return true;
    const bool is_first = combiner->rounds <= 1 && combiner->last_step_room == 0;
    if (combiner->horizons.count > 0 || (is_first && row->has_horizon))
        return number_horizon(combiner, row, pending);
    if (!widen(combiner, pending->key.series + 1))
        return false;
    struct last_step *last = &combiner->last_steps[pending->key.series];
    const double origin =
        combiner->plan.has_origins ? pending->key.origin[0] + pending->key.origin[1] : 0;
    const double time = pending->key.time[0] + pending->key.time[1];
    if (last->round != pending->round || last->origin != origin)
        last->step = 0;
    else if (last->time != time && last->step + 1 < MOST_STEPS)
        last->step++;
    *last = (struct last_step){pending->round, last->step, origin, time};
    pending->step = (uint16_t)last->step;
    return true;
}

static void exchange_horizons(struct combiner *combiner, struct archive *archive) {
    size_t count = combiner->horizons.count;
    bregman_archive_count(archive, &count);
    archive->damaged |= count > MOST_STEPS;
    for (size_t step = 0; step < count && !archive->damaged; step++) {
        double horizon = bregman_horizon_of_step(combiner, step);
        archive_number(archive, &horizon);
        if (archive->source)
            archive->damaged |= bregman_enter(&combiner->horizons, &horizon, sizeof horizon,
                                              &combiner->arena) != step;
    }
}

void bregman_steps_archive(struct combiner *combiner, struct archive *archive) {
    exchange_horizons(combiner, archive);
    size_t count = combiner->brief ? 0 : combiner->last_step_room;
    while (count > 0 && combiner->last_steps[count - 1].round == 0)
        count--;
    bregman_archive_count(archive, &count);
    archive->damaged |= count > series_count(combiner) || !widen(combiner, count);
    for (size_t i = 0; i < count && !archive->damaged; i++) {
        struct last_step *last = &combiner->last_steps[i];
        bregman_archive_count(archive, &last->round);
        bregman_archive_count(archive, &last->step);
        archive_number(archive, &last->origin);
        archive_number(archive, &last->time);
        archive->damaged |= last->step >= MOST_STEPS;
    }
}
