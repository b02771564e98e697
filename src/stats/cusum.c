#include "stats/cusum.h"

#include <math.h>

static const double WARM_UP = 200, THRESHOLD = 10;
static const double FALL = 0.08; /* the size of fall that is looked for, in deviations */

bool bregman_cusum_detects(struct cusum *cusum, double reward) {
    cusum->count++;
    cusum->mean += (reward - cusum->mean) / cusum->count;
    const double shortfall = cusum->mean - reward;
    cusum->variance += (shortfall * shortfall - cusum->variance) / cusum->count;
    if (cusum->count > WARM_UP && cusum->variance > 0)
        cusum->evidence =
            fmax(0, cusum->evidence + FALL * (shortfall / sqrt(cusum->variance) - FALL / 2));
    return cusum->evidence > THRESHOLD &&
           cusum->evidence > THRESHOLD * exp2((double)cusum->false_alarms);
}

void bregman_cusum_revise(struct cusum *cusum, double change) {
    if (cusum->count == 0 || change == 0)
        return;
    cusum->mean += change / cusum->count;
    cusum->variance += change * change / cusum->count;
    if (cusum->count > WARM_UP && cusum->variance > 0)
        cusum->evidence = fmax(0, cusum->evidence - FALL * change / sqrt(cusum->variance));
}

void bregman_cusum_reset(struct cusum *cusum, size_t leader) {
    *cusum =
        (struct cusum){.false_alarms = cusum->leader == leader + 1 ? cusum->false_alarms + 1 : 0,
                       .leader = leader + 1};
}

void bregman_archive_cusum(struct archive *archive, struct cusum *cusum) {
    archive_number(archive, &cusum->count);
    archive_number(archive, &cusum->mean);
    archive_number(archive, &cusum->variance);
    archive_number(archive, &cusum->evidence);
    bregman_archive_count(archive, &cusum->false_alarms);
    bregman_archive_count(archive, &cusum->leader);
}
