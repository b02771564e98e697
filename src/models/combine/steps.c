/* A row's step is the rank of its time among those of its series and round, from 0: its horizon, or
 * its hour. With origins, each origin counts afresh. */
#include "models/combine/combiner.h"

static bool widen(struct combiner *combiner, size_t series) {
    return bregman_grow(&combiner->arena, &combiner->last_steps, &combiner->last_step_room, series,
                        sizeof *combiner->last_steps);
}

bool bregman_find_step(struct combiner *combiner, struct pending_row *pending) {
    if (!has_steps(&combiner->plan))
        return true;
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

void bregman_steps_archive(struct combiner *combiner, struct archive *archive) {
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
