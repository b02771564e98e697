#include "stats/cusum.h"

#include <math.h>

static const double WARM_UP = 200, THRESHOLD = 10;
static const double FALL = 0.08; /* the size of fall that is looked for, in deviations */

bool bregman_alarm_rings(struct alarm *alarm, double reward) {
    alarm->count++;
    alarm->mean += (reward - alarm->mean) / alarm->count;
    const double shortfall = alarm->mean - reward;
    alarm->variance += (shortfall * shortfall - alarm->variance) / alarm->count;
    if (alarm->count > WARM_UP && alarm->variance > 0)
        alarm->evidence =
            fmax(0, alarm->evidence + FALL * (shortfall / sqrt(alarm->variance) - FALL / 2));
    return alarm->evidence > THRESHOLD &&
           alarm->evidence > THRESHOLD * exp2((double)alarm->false_alarms);
}

void bregman_alarm_revise(struct alarm *alarm, double change) {
    if (alarm->count == 0 || change == 0)
        return;
    alarm->mean += change / alarm->count;
    alarm->variance += change * change / alarm->count;
    if (alarm->count > WARM_UP && alarm->variance > 0)
        alarm->evidence = fmax(0, alarm->evidence - FALL * change / sqrt(alarm->variance));
}

void bregman_alarm_reset(struct alarm *alarm, size_t leader) {
    *alarm =
        (struct alarm){.false_alarms = alarm->leader == leader + 1 ? alarm->false_alarms + 1 : 0,
                       .leader = leader + 1};
}

void bregman_archive_alarm(struct archive *archive, struct alarm *alarm) {
    archive_number(archive, &alarm->count);
    archive_number(archive, &alarm->mean);
    archive_number(archive, &alarm->variance);
    archive_number(archive, &alarm->evidence);
    bregman_archive_count(archive, &alarm->false_alarms);
    bregman_archive_count(archive, &alarm->leader);
}
