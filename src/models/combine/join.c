/* Joins tables that hold other experts for the same rows, as with one file for each model. A row
 * that adds nothing to the first of its key has been sent again, and is played as such. */
#include "base/error.h"
#include "models/combine/combine.h"

struct key {
    double origin[2], time[2], quantile;
    size_t series, repeat; /* how many rows of its table have had the rest of this key */
};

/* The rows of one key, from several tables, as a list of their places among the entries. */
struct group {
    size_t first, last;
    size_t table, repeats; /* the last table to have the key, and how often it has come again */
    bool is_repeat;
};

struct joining {
    bregman_combination *combination;
    const struct columns *columns;
    struct entries *entries;
    struct dictionary keys;
    struct group *groups;
    size_t *next; /* in its group, or 0 */

    /* The group in hand. An expert's place in it counts if its stamp is the group's. */
    struct joined_row row;
    size_t *places, *stamps, stamp;
};

static bool find_groups(struct joining *joining, struct arena *arena) {
    for (size_t i = 0; i < joining->entries->count; i++) {
        const struct entry_row *entry = &joining->entries->rows[i];
        struct key key = {{entry->origin[0], entry->origin[1]},
                          {entry->time[0], entry->time[1]},
                          entry->quantile,
                          entry->series,
                          0};
        const size_t known = joining->keys.count;
        size_t place = bregman_enter(&joining->keys, &key, sizeof key, arena);
        if (place < known) {
            struct group *group = &joining->groups[place];
            key.repeat = group->repeats = group->table == entry->table ? group->repeats + 1 : 0;
            group->table = entry->table;
            place = key.repeat > 0 ? bregman_enter(&joining->keys, &key, sizeof key, arena) : place;
        }
        if (place == BREGMAN_NOWHERE)
            return false;
        struct group *group = &joining->groups[place];
        if (place == known)
            *group = (struct group){i, i, entry->table, .is_repeat = key.repeat > 0};
        else
            group->last = joining->next[group->last] = i;
    }
    return true;
}

static bregman_status refuse(const struct joining *joining, const struct entry_row *entry,
                             const struct bound_column *column, const char *message,
                             bregman_error *error) {
    joining->combination->culprit = entry->table;
    return at_cell(error, entry->row, column->index, FAIL(error, BREGMAN_BAD_DATA, "%s", message));
}

static bool differ(double a, double b) {
    return a < b || a > b;
}

/* Adds an entry's forecasts to the row in hand. Sets *adds if any is new to it. */
static bregman_status take_forecasts(struct joining *joining, const struct entry_row *entry,
                                     bool *adds, bregman_error *error) {
    const struct columns *columns = &joining->columns[entry->table];
    struct joined_row *row = &joining->row;
    for (size_t i = 0; i < columns->bound.rest_count; i++) {
        const size_t name = columns->names[i];
        const double value = columns->bound.rest[i]->numbers[entry->row];
        if (joining->stamps[name] != joining->stamp) {
            joining->stamps[name] = joining->stamp;
            joining->places[name] = row->count;
            row->names[row->count] = name;
            row->values[row->count++] = NAN;
            *adds = true;
        }
        double *known = &row->values[joining->places[name]];
        if (differ(*known, value))
            return refuse(
                joining, entry, columns->bound.rest[i],
                "another file has this expert and time, with another value: give each "
                "model a name of its own, or tell the rows apart with --series or --origin",
                error);
        *adds = *adds || (isnan(*known) && !isnan(value));
        *known = isnan(value) ? *known : value;
    }
    return BREGMAN_OK;
}

static bregman_status join_group(struct joining *joining, const struct group *group,
                                 bregman_error *error) {
    struct entry_row *rows = joining->entries->rows, *head = &rows[group->first];
    double outcome = head->outcome;
    bool adds = false;
    joining->stamp++;
    joining->row.count = 0;
    TRY(take_forecasts(joining, head, &(bool){false}, error));
    for (size_t i = joining->next[group->first]; i > 0; i = joining->next[i]) {
        const struct bound_column *const *of = joining->columns[rows[i].table].bound.of;
        TRY(take_forecasts(joining, &rows[i], &adds, error));
        if (differ(outcome, rows[i].outcome))
            return refuse(joining, &rows[i], of[ROLE_TARGET],
                          "another file has this time, with another outcome: correct one, or tell "
                          "the rows apart with --series",
                          error);
        if (adds && group->is_repeat)
            return refuse(joining, &rows[i], of[ROLE_TIME],
                          "this time has several rows in each file, so the files cannot be joined: "
                          "name the columns that tell the rows apart with --series",
                          error);
        outcome = isnan(outcome) ? rows[i].outcome : outcome;
    }
    if (!adds)
        return BREGMAN_OK;
    struct joined_row *row = &joining->row;
    joining->entries->joined[head->result] = *row;
    *row = (struct joined_row){0, row->names + row->count, row->values + row->count};
    head->outcome = outcome;
    for (size_t i = joining->next[group->first]; i > 0; i = joining->next[i])
        rows[i].result = BREGMAN_NOWHERE;
    return BREGMAN_OK;
}

/* Drops the entries that others stand for, and numbers the results of the rest afresh. */
static void close_up(struct entries *entries, size_t *results) {
    size_t kept = 0;
    memset(results, 0, entries->count * sizeof *results);
    for (size_t i = 0; i < entries->count; i++)
        if (entries->rows[i].result != BREGMAN_NOWHERE) {
            results[entries->rows[i].result] = 1;
            entries->rows[kept++] = entries->rows[i];
        }
    entries->results = 0;
    for (size_t i = 0; i < entries->count; i++)
        if (results[i]) {
            entries->joined[entries->results] = entries->joined[i];
            results[i] = entries->results++;
        }
    entries->count = kept;
    for (size_t i = 0; i < kept; i++)
        entries->rows[i].result = results[entries->rows[i].result];
}

/* Without times, the files are played one after the other, which files by model are not meant to.
 */
static bregman_status check_untimed(struct joining *joining, bregman_error *error) {
    for (size_t t = 0; t < joining->combination->count; t++) {
        const struct columns *columns = &joining->columns[t];
        bool shares = t == 0 || columns->bound.rest_count == 0;
        for (size_t i = 0; i < columns->bound.rest_count; i++)
            shares = joining->stamps[columns->names[i]]++ > 0 || shares;
        joining->combination->culprit = t;
        if (!shares)
            return FAIL(error, BREGMAN_BAD_DATA,
                        "this file has none of the others' experts, and no times to join them on: "
                        "name those with --time, without --order file; or play one file after "
                        "another with --time none");
    }
    return BREGMAN_OK;
}

bregman_status bregman_join_tables(bregman_model *model, bregman_combination *combination,
                                   const struct columns *columns, struct entries *entries,
                                   bregman_error *error) {
    const struct combine *combine = model->state;
    struct arena *arena = &model->passing;
    if (combination->count < 2 || has_role(combine, ROLE_MODEL))
        return BREGMAN_OK;
    size_t cells = 0;
    for (size_t t = 0; t < combination->count; t++)
        cells += columns[t].bound.rows * columns[t].bound.rest_count;
    struct joining joining = {
        combination,
        columns,
        entries,
        .groups = bregman_allocate(arena, entries->count, sizeof(struct group)),
        .next = bregman_allocate(arena, entries->count, sizeof(size_t)),
        .row = {0, bregman_allocate(arena, cells, sizeof(size_t)), new_vector(arena, cells)},
        .places = bregman_allocate(arena, combine->combiner.names.count, sizeof(size_t)),
        .stamps = bregman_allocate(arena, combine->combiner.names.count, sizeof(size_t))};
    entries->joined = bregman_allocate(arena, entries->count, sizeof *entries->joined);
    if (arena->failed)
        return OUT_OF_MEMORY(error);
    if (!has_role(combine, ROLE_TIME) || model->schema.order == ORDER_OF_FILE)
        return bregman_options_given(&model->options, "time") && !has_role(combine, ROLE_TIME)
                   ? BREGMAN_OK
                   : check_untimed(&joining, error);
    if (!find_groups(&joining, arena))
        return OUT_OF_MEMORY(error);
    for (size_t g = 0; g < joining.keys.count; g++)
        if (joining.groups[g].last != joining.groups[g].first)
            TRY(join_group(&joining, &joining.groups[g], error));
    close_up(entries, joining.next);
    return BREGMAN_OK;
}
