/* A row as the default rule's kernels take it: its features with full records and those with thin
 * ones, or else a dense row, with a value for every slot. */
#ifndef BREGMAN_LEARNERS_LINEAR_MIX_ROWS_H
#define BREGMAN_LEARNERS_LINEAR_MIX_ROWS_H

#include "learners/linear/mix_thin.h"

struct row_parts {
    struct full_row full;
    struct thin_row thin;
};

INLINE struct places places_in(const struct records *records, const uint32_t *slots) {
    return (struct places){records->start, records->stride, slots};
}

INLINE struct row_parts parts_of(const struct learner *learner, struct sparse_row *row) {
    const struct store *store = &learner->store;
    size_t full = 0;
    if (store->thin.start) {
        full = bregman_mix_put_full_first(learner, row);
    } else {
        bregman_mix_add_absent(learner->state, row);
        full = row->count;
    }
    pad_row(row);
    return (struct row_parts){{places_in(&store->full, row->slots), row->values, full, false},
                              {places_in(&store->thin, row->slots + full), row->values + full,
                               row->count - full, (struct thin_note *)row->notes}};
}

/* ---- Dense rows ---- */

static void settle(struct learner *learner) {
    struct panel *panel = &mix_of(learner)->panel;
    empty_panel(panel, places_in(&learner->store.full, panel->slots), panel->held, learner->scores);
    panel->held = 0;
}

/* A row that has half of all the features is learned as if it had them all. Their records then need
 * not be gathered for the next such row. */
INLINE bool is_dense(const struct store *store, const struct sparse_row *row) {
    return store->shared_taken == 0 && store->count <= 2 * row->count + WIDEST_GROUP / 2;
}

static void hold_all(struct learner *learner) {
    struct panel *panel = &mix_of(learner)->panel;
    settle(learner);
    panel->held = learner->store.count;
    for (size_t i = 0; i < panel->held; i++)
        panel->slots[i] = (uint32_t)(BIAS_SLOT + i);
    memset(panel->slots + panel->held, IDLE_SLOT, GROUP * sizeof *panel->slots);
    fill_panel(panel, places_in(&learner->store.full, panel->slots), panel->held, learner->scores);
}

INLINE struct full_row dense_row(struct learner *learner) {
    const struct panel *panel = &mix_of(learner)->panel;
    struct sparse_row *row = &learner->work.row;
    const size_t count = learner->store.count;
    if (panel->held != count)
        hold_all(learner);
    if (row->in_order == count) {
        pad_values(row);
        return (struct full_row){.values = row->values, count, true};
    }
    double *values = panel->values;
    for (size_t i = 0; i < count; i += GROUP)
        memset(values + i, 0, GROUP * sizeof *values);
    for (size_t i = 0; i < row->count; i++)
        values[row->slots[i] - BIAS_SLOT] = row->values[i];
    return (struct full_row){.values = values, count, true};
}

#endif
