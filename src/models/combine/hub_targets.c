/* Which of a hub's targets an outcome belongs to, if the target data do not say.
 *
 * A target is ruled out if nearly all its forecasts are of another size than the outcomes, as a
 * proportion's are beside counts. That must leave at most one target for each location. */
#include "base/error.h"
#include "base/text.h"
#include "models/combine/combine.h"

static const double FAR = 5, NEARLY_ALL = 0.9;

struct matching {
    struct combine *combine;
    struct arena *arena;
    const struct patterns *series;
    size_t place;                   /* of the task id that the outcomes lack */
    struct dictionary targets;      /* its values */
    struct dictionary sites;        /* the other task ids, joined */
    struct dictionary pairs, dated; /* of a site and a target; of a site and a time */
    double *outcomes;               /* by `dated` */
    struct sizes {
        double compared, far;
    } * sizes; /* by target */
    size_t size_room;
    bool has_met; /* some forecast its outcome */
};

struct pairing {
    size_t site, target;
};

struct labels {
    const char *text[MOST_SERIES_COLUMNS];
    size_t length[MOST_SERIES_COLUMNS];
};

static const bregman_column *column_named(const bregman_table *table, const char *name) {
    for (size_t i = 0; name && i < table->width; i++)
        if (strcmp(table->columns[i].name, name) == 0)
            return &table->columns[i];
    return NULL;
}

static struct labels labels_of_row(const struct matching *matching, const bregman_table *table,
                                   size_t row) {
    struct labels labels;
    for (size_t i = 0; i < matching->series->count; i++) {
        const char *text = column_named(table, matching->series->folded[i])->text[row];
        labels.text[i] = text ? text : "";
        labels.length[i] = strlen(labels.text[i]);
    }
    return labels;
}

static struct labels labels_of_series(const struct matching *matching, size_t series) {
    const char *key = matching->combine->combiner.series.entries[series].key;
    struct labels labels;
    for (size_t i = 0; i < matching->series->count; i++) {
        labels.text[i] = key;
        labels.length[i] = strcspn(key, (const char[]){SERIES_JOINT, '\0'});
        key += labels.length[i] + (key[labels.length[i]] != '\0');
    }
    return labels;
}

/* A site's key is the numbers of its labels, which `sites` holds too. */
static size_t enter_site(struct matching *matching, const struct labels *labels) {
    size_t key[MOST_SERIES_COLUMNS] = {0};
    for (size_t i = 0; i < matching->series->count; i++)
        if (i != matching->place)
            key[i] = bregman_enter(&matching->sites, labels->text[i], labels->length[i],
                                   matching->arena);
    return bregman_enter(&matching->sites, key, matching->series->count * sizeof *key,
                         matching->arena);
}

static struct pairing enter_pair(struct matching *matching, struct labels labels) {
    const struct pairing pair = {enter_site(matching, &labels),
                                 bregman_enter(&matching->targets, labels.text[matching->place],
                                               labels.length[matching->place], matching->arena)};
    bregman_enter(&matching->pairs, &pair, sizeof pair, matching->arena);
    bregman_grow(matching->arena, &matching->sizes, &matching->size_room, matching->targets.count,
                 sizeof *matching->sizes);
    return pair;
}

static double second_of(const char *text) {
    struct moment moment;
    return text && bregman_read_time(text, &moment) ? moment.second : NAN;
}

static double outcome_at(const struct matching *matching, size_t site, double second) {
    const double key[] = {(double)site, second};
    const size_t found = bregman_look_up(&matching->dated, key, sizeof key);
    return found == BREGMAN_NOWHERE ? NAN : matching->outcomes[found];
}

static void compare(struct matching *matching, size_t target, double forecast, double outcome) {
    matching->has_met |= !isnan(forecast + outcome);
    if (matching->arena->failed || isnan(forecast + outcome) || outcome == 0)
        return;
    matching->sizes[target].compared++;
    matching->sizes[target].far += !(forecast / outcome < FAR && forecast / outcome > 1 / FAR);
}

static void compare_table(struct matching *matching, const bregman_table *forecasts) {
    const struct patterns *named = matching->combine->schema->named;
    const bregman_column *times = column_named(forecasts, named[ROLE_TIME].folded[0]);
    const bregman_column *levels = has_role(matching->combine, ROLE_QUANTILE)
                                       ? column_named(forecasts, named[ROLE_QUANTILE].folded[0])
                                       : NULL;
    const bregman_column *own = column_named(forecasts, named[ROLE_TARGET].folded[0]);
    for (size_t row = 0; row < forecasts->rows; row++) {
        const struct pairing pair = enter_pair(matching, labels_of_row(matching, forecasts, row));
        const double outcome = outcome_at(matching, pair.site, second_of(times->text[row]));
        for (const bregman_column *column = forecasts->columns;
             column < forecasts->columns + forecasts->width; column++)
            if (column->numbers && column != levels && column != own)
                compare(matching, pair.target, column->numbers[row], outcome);
    }
}

static void compare_state(struct matching *matching) {
    const struct combiner *combiner = &matching->combine->combiner;
    for (size_t series = 0; series < combiner->series.count; series++)
        enter_pair(matching, labels_of_series(matching, series));
    struct pending_walk walk = {0};
    for (const struct pending_row *row;
         combiner->series.count > 0 &&
         (row = bregman_next_pending(&combiner->pending_rows, &walk));) {
        const struct pairing pair =
            enter_pair(matching, labels_of_series(matching, row->key.series));
        compare(matching, pair.target, row->published,
                outcome_at(matching, pair.site, row->key.time[0]));
    }
}

/* Gives each site its target, or NULL. Returns one of them, or NULL if there is doubt. While
 * no outcome meets a forecast, as in a hub's first week, any will do. */
static const char *choose(const struct matching *matching, const char **by_site) {
    const char *chosen = NULL;
    for (size_t i = 0; i < matching->pairs.count; i++) {
        struct pairing pair;
        memcpy(&pair, matching->pairs.entries[i].key, sizeof pair);
        const struct sizes *sizes = &matching->sizes[pair.target];
        if (sizes->compared > 0 && sizes->far >= NEARLY_ALL * sizes->compared)
            continue;
        if (by_site[pair.site] && matching->has_met)
            return NULL;
        chosen = by_site[pair.site] = matching->targets.entries[pair.target].key;
    }
    return chosen;
}

const char *bregman_match_targets(bregman_model *model, const bregman_table *forecasts,
                                  const bregman_table *outcomes, size_t place, const char **cells) {
    struct arena *arena = &model->passing;
    struct matching matching = {model->state, arena, &model->schema.named[ROLE_SERIES], place,
                                .outcomes = new_vector(arena, outcomes->rows)};
    size_t *sites = bregman_allocate(arena, outcomes->rows, sizeof *sites);
    for (size_t row = 0; row < outcomes->rows && !arena->failed; row++) {
        const struct labels labels = labels_of_row(&matching, outcomes, row);
        sites[row] = enter_site(&matching, &labels);
        const double key[] = {(double)sites[row], second_of(outcomes->columns[0].text[row])};
        const size_t entry = bregman_enter(&matching.dated, key, sizeof key, arena);
        if (entry != BREGMAN_NOWHERE)
            matching.outcomes[entry] = outcomes->columns[1].numbers[row];
    }
    compare_table(&matching, forecasts);
    compare_state(&matching);
    const char **by_site = bregman_allocate(arena, matching.sites.count, sizeof *by_site);
    const char *chosen = arena->failed ? NULL : choose(&matching, by_site);
    const char *taken = chosen;
    for (size_t row = 0; chosen && row < outcomes->rows; row++) {
        cells[row] = by_site[sites[row]] ? by_site[sites[row]] : chosen;
        taken = cells[row] == chosen ? taken : "each location's own";
    }
    return taken && !matching.has_met ? "" : taken;
}
