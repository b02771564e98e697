#include "models/combine/outcome_checks.h"

#include "base/error.h"
#include "base/text.h"
#include "table/census.h"

/* ---- Oddities ---- */

static void note(bregman_model *model, const struct columns *columns, const struct entry_row *entry,
                 double factor) {
    const struct bound_column *const *of = columns[entry->table].bound.of;
    const char *time =
        of[ROLE_TIME] && of[ROLE_TIME]->text ? of[ROLE_TIME]->text[entry->row] : NULL;
    bregman_note_oddity(&model->schema.census->oddities,
                        (struct oddity){of[ROLE_TARGET]->name, NULL, time, entry->outcome, factor},
                        &of[ROLE_TARGET]->numbers[entry->row], &model->lasting);
}

/* Whether every forecast on the outcome's row makes it odd. */
static bool belies_row(const struct binding *bound, const struct entry_row *entry, double *factor) {
    size_t odd = 0;
    for (size_t i = 0; i < bound->rest_count; i++) {
        const double forecast = bound->rest[i]->numbers[entry->row];
        if (isnan(forecast))
            continue;
        if (!bregman_is_odd_beside(entry->outcome, forecast, factor))
            return false;
        odd++;
    }
    return odd > 0;
}

struct series_list {
    size_t *ends; /* of each series' stretch */
    const struct entry_row **rows;
    double *outcomes;
};

/* Each series' outcomes, once for each time, by a counting sort. */
static bool list_series(const struct combine *combine, const struct entries *entries,
                        struct series_list *list, size_t *starts, struct arena *arena) {
    const size_t count = combine->combiner.series.count + 1;
    const struct entry_row *const end = entries->rows + entries->count;
    *list = (struct series_list){bregman_allocate(arena, count, sizeof(size_t)),
                                 bregman_allocate(arena, entries->count, sizeof(void *)),
                                 new_vector(arena, entries->count)};
    if (arena->failed)
        return false;
    for (const struct entry_row *entry = entries->rows; entry < end; entry++)
        starts[entry->series + 1]++;
    for (size_t s = 1; s < count; s++)
        list->ends[s] = starts[s] += starts[s - 1];
    for (const struct entry_row *entry = entries->rows; entry < end; entry++) {
        size_t *next = &list->ends[entry->series];
        if (isnan(entry->outcome) ||
            (*next > starts[entry->series] && has_role(combine, ROLE_TIME) &&
             !is_before(list->rows[*next - 1]->time, entry->time)))
            continue;
        list->rows[*next] = entry;
        list->outcomes[(*next)++] = entry->outcome;
    }
    return true;
}

bregman_status bregman_watch_outcomes(bregman_model *model, const struct columns *columns,
                                      const struct entries *entries, bregman_error *error) {
    const struct combine *combine = model->state;
    const size_t count = combine->combiner.series.count + 1;
    double factor = NAN;
    if (entries->count < LEAST_TO_JUDGE) { /* in a time that does not grow with the series */
        for (const struct entry_row *entry = entries->rows; entry < entries->rows + entries->count;
             entry++)
            if (belies_row(&columns[entry->table].bound, entry, &factor))
                note(model, columns, entry, factor);
        return model->lasting.failed ? OUT_OF_MEMORY(error) : BREGMAN_OK;
    }
    size_t *starts = bregman_allocate(&model->passing, count + 1, sizeof *starts);
    struct series_list list;
    if (!starts || !list_series(combine, entries, &list, starts, &model->passing))
        return OUT_OF_MEMORY(error);
    for (size_t s = 0; s < count; s++) {
        const size_t length = list.ends[s] - starts[s];
        const struct entry_row **rows = list.rows + starts[s];
        size_t odd = bregman_find_oddity(list.outcomes + starts[s], length, &factor);
        for (size_t i = 0; length < LEAST_TO_JUDGE && i < length && odd == BREGMAN_NOWHERE; i++)
            odd = belies_row(&columns[rows[i]->table].bound, rows[i], &factor) ? i : odd;
        if (odd != BREGMAN_NOWHERE)
            note(model, columns, rows[odd], factor);
    }
    return model->lasting.failed ? OUT_OF_MEMORY(error) : BREGMAN_OK;
}

/* ---- Outcomes that meet no forecast ---- */

enum { LONGEST_COMPARED = 128 };

static bool is_digit(char letter) {
    return letter >= '0' && letter <= '9';
}

/* Without what programs and people change in a key: case, leading zeros, spaces and punctuation. */
static size_t bare_key(const char *key, char bare[LONGEST_COMPARED]) {
    size_t length = 0;
    for (; *key && length < LONGEST_COMPARED; key++) {
        const bool leads = *key == '0' && !(length > 0 && is_digit(bare[length - 1]));
        if (key[0] == '.' && key[1] == '0' && !is_digit(key[2]))
            key++;
        else if (!leads && !strchr(" _-.'", *key))
            bare[length++] = *key;
    }
    return bregman_fold_case(bare, length);
}

/* Levenshtein's, between the bare keys. */
static size_t distance_between(const char *first, const char *second) {
    char a[LONGEST_COMPARED], b[LONGEST_COMPARED];
    const size_t rows = bare_key(first, a), columns = bare_key(second, b);
    size_t edits[LONGEST_COMPARED + 1];
    for (size_t j = 0; j <= columns; j++)
        edits[j] = j;
    for (size_t i = 0; i < rows; i++)
        for (size_t j = 1, diagonal = edits[0]++; j <= columns; j++) {
            const size_t replaced = diagonal + (a[i] != b[j - 1]);
            diagonal = edits[j];
            edits[j] = 1 + (edits[j] < edits[j - 1] ? edits[j] : edits[j - 1]);
            edits[j] = replaced < edits[j] ? replaced : edits[j];
        }
    return edits[columns];
}

struct standing { /* of one series */
    bool has_forecasts, has_outcomes, waits;
    double time;      /* of a row that waits */
    const char *text; /* of that time, if this call's tables have it */
};

struct join {
    const struct combiner *combiner;
    struct standing *series;
    double latest; /* of the outcomes */
    size_t met;
};

static void meet(struct join *join, const double time[2], size_t series, bool lacks,
                 const char *text) {
    struct standing *standing = &join->series[series];
    const bool met = !isnan(bregman_known_outcome(join->combiner, time, series));
    standing->has_forecasts = true;
    join->met += met;
    if (lacks && !met && time[0] <= join->latest && !standing->waits)
        *standing = (struct standing){true, standing->has_outcomes, true, time[0], text};
}

static const char *name_of(const struct combiner *combiner, size_t series) {
    return combiner->series.count > 0 ? combiner->series.entries[series].key : "";
}

static const char *time_text(const struct columns *columns, const struct entry_row *entry) {
    const struct bound_column *time = columns[entry->table].bound.of[ROLE_TIME];
    return time && time->text ? time->text[entry->row] : NULL;
}

static const char *describe(bregman_model *model, size_t series, const char *text, double time) {
    const struct combine *combine = model->state;
    char written[WRITTEN_NUMBER_SIZE];
    if (!text)
        text = combine->time_kind == TIMES_ARE_DATES ? bregman_write_time(written, time)
                                                     : bregman_write_number(written, time);
    char *key = has_role(combine, ROLE_SERIES)
                    ? bregman_format(&model->passing, "'%.80s' at %.40s",
                                     name_of(&combine->combiner, series), text)
                    : bregman_format(&model->passing, "%.40s", text);
    for (char *joint = key; joint && (joint = strchr(joint, SERIES_JOINT));)
        *joint = ',';
    return key ? key : "";
}

static bregman_status refuse(bregman_model *model, const struct join *join,
                             const struct columns *columns, const struct entry_row *outcome,
                             size_t nearest, bregman_error *error) {
    const struct standing *waiting = &join->series[nearest];
    return at_row(
        error, outcome->row,
        FAIL(error, BREGMAN_BAD_DATA,
             "the outcome for %s matches no forecast, and the nearest that waits for one is for "
             "%s: write the time and the series the same way in both",
             describe(model, outcome->series, time_text(columns, outcome), outcome->time[0]),
             describe(model, nearest, waiting->text, waiting->time)));
}

/* A table of outcomes may well hold more than was forecast. So it is refused only while a forecast
 * waits in vain: if no row meets any, or if a series that has none is spelled almost like that one.
 */
static bregman_status judge(bregman_model *model, const struct join *join,
                            const struct columns *columns, const struct entries *outcomes,
                            bregman_error *error) {
    const struct combiner *combiner = join->combiner;
    const size_t count = combiner->series.count > 0 ? combiner->series.count : 1;
    struct dictionary unanswered = {0};
    size_t *owners = bregman_allocate(&model->passing, count, sizeof *owners);
    size_t nearest = BREGMAN_NOWHERE, least = SIZE_MAX;
    char bare[LONGEST_COMPARED];
    for (size_t s = 0; owners && s < count; s++) {
        if (!join->series[s].waits)
            continue;
        const char *name = name_of(combiner, s);
        const size_t distance =
            join->met > 0 ? SIZE_MAX
                          : distance_between(name_of(combiner, outcomes->rows->series), name);
        nearest = distance < least ? s : nearest;
        least = distance < least ? distance : least;
        const size_t place =
            join->series[s].has_outcomes
                ? BREGMAN_NOWHERE
                : bregman_enter(&unanswered, bare, bare_key(name, bare), &model->passing);
        if (place != BREGMAN_NOWHERE)
            owners[place] = s;
    }
    if (model->passing.failed)
        return OUT_OF_MEMORY(error);
    for (size_t i = 0; unanswered.count > 0 && i < outcomes->count; i++) {
        const struct entry_row *outcome = &outcomes->rows[i];
        const size_t twin =
            join->series[outcome->series].has_forecasts
                ? BREGMAN_NOWHERE
                : bregman_look_up(&unanswered, bare,
                                  bare_key(name_of(combiner, outcome->series), bare));
        if (twin != BREGMAN_NOWHERE)
            return refuse(model, join, columns, outcome, owners[twin], error);
    }
    return nearest == BREGMAN_NOWHERE
               ? BREGMAN_OK
               : refuse(model, join, columns, outcomes->rows, nearest, error);
}

/* An outcome for a row of an earlier call is judged beside the forecast that was published. */
static void watch_beside(bregman_model *model, const struct columns *columns,
                         const struct entries *outcomes, const struct pending_row *pending) {
    const struct combiner *combiner = &((const struct combine *)model->state)->combiner;
    const double outcome = bregman_known_outcome(combiner, pending->key.time, pending->key.series);
    double factor = NAN;
    if (model->schema.census->oddities.count > 0 || !lacks_outcome(pending) ||
        combiner->plan.has_quantiles ||
        !bregman_is_odd_beside(outcome, pending->published, &factor))
        return;
    for (size_t i = 0; i < outcomes->count; i++)
        if (outcomes->rows[i].series == pending->key.series &&
            outcomes->rows[i].time[0] == pending->key.time[0])
            note(model, columns, &outcomes->rows[i], factor);
}

bregman_status bregman_check_join(bregman_model *model, const struct columns *columns,
                                  const struct entries *forecasts, const struct entries *outcomes,
                                  bregman_error *error) {
    const struct combiner *combiner = &((const struct combine *)model->state)->combiner;
    struct join join = {
        combiner,
        bregman_allocate(&model->passing, combiner->series.count + 1, sizeof *join.series),
        -INFINITY, 0};
    if (!join.series)
        return OUT_OF_MEMORY(error);
    for (size_t i = 0; i < outcomes->count; i++) {
        join.series[outcomes->rows[i].series].has_outcomes = true;
        join.latest = fmax(join.latest, outcomes->rows[i].time[0]);
    }
    for (size_t i = 0; i < forecasts->count; i++) {
        const struct entry_row *entry = &forecasts->rows[i];
        meet(&join, entry->time, entry->series, isnan(entry->outcome), time_text(columns, entry));
    }
    struct pending_walk walk = {0};
    for (const struct pending_row *pending = NULL;
         (pending = bregman_next_pending(&combiner->pending_rows, &walk));) {
        meet(&join, pending->key.time, pending->key.series, lacks_outcome(pending), NULL);
        watch_beside(model, columns, outcomes, pending);
    }
    return outcomes->count > 0 ? judge(model, &join, columns, outcomes, error) : BREGMAN_OK;
}
