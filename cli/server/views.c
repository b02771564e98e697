/* The calls that only read. They run after the commit, so they show nothing that is not on disk. */
#include "service.h"

#include <stdlib.h>
#include <string.h>

void show_experiments(struct service *service, struct call *call) {
    json_t *names = json_array();
    for (size_t i = 0; i < service->count; i++)
        json_array_append_new(names, json_string(service->experiments[i]->name));
    reply_json(call, 200, json_pack("{so}", "experiments", names));
}

void show_status(struct service *service, struct call *call) {
    const struct experiment *experiment = need_experiment(service, call);
    if (experiment)
        reply_json(call, 200, status_json(experiment, service->now.clock));
}

void show_history(struct service *service, struct call *call) {
    const struct experiment *experiment = need_experiment(service, call);
    if (!experiment)
        return;
    json_t *points = json_array();
    sqlite3_stmt *row =
        store_query(&service->store,
                    "SELECT point FROM history WHERE experiment = ? AND closed < ? ORDER BY closed",
                    "ii", experiment->number, (int64_t)experiment->tally.closed);
    while (store_next(&service->store, row))
        json_array_append_new(points, column_json_with_integers(&service->store, row, 0));
    tell_age(experiment, service->now.clock);
    if (experiment->tally.closed > 0)
        json_array_append_new(points, point_json(experiment));
    reply_json(call, 200, json_pack("{so}", "points", points));
}

void show_model(struct service *service, struct call *call) {
    const struct experiment *experiment = need_experiment(service, call);
    const void *bytes = NULL;
    size_t size = 0;
    if (!experiment)
        return;
    char *copy = bregman_to_bytes(experiment->learner, &bytes, &size, NULL) == BREGMAN_OK
                     ? malloc(size)
                     : NULL;
    reply_with(call, 200, MODEL_TYPE, copy ? memcpy(copy, bytes, size) : NULL, size);
}
