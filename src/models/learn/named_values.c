/* Values that come under a name and without a table, as a dict's do. No column stands behind them,
 * so each is judged by itself, and then has the features that a table's cell would have. */
#include "models/learn/learn.h"

#include "base/error.h"

#include <bregman/rows.h>

/* VW text, or a fraction, may have taught the model that the name is a quantity's. */
static bool is_quantity_here(const struct store *store, uint64_t key) {
    const uint32_t slot = find_slot(store, key);
    return slot != IDLE_SLOT && slot < store->first_shared;
}

bool bregman_linear_is_plain(const bregman_model *model, const char *name, const char *text,
                             uint64_t within) {
    if (model->forms.reading.as_written)
        return true;
    if (text && bregman_kind_of_string(text) != AS_CATEGORY)
        return false;
    return !bregman_names_a_code(name) ||
           is_quantity_here(&((const struct learn *)model->state)->learner.store,
                            bregman_feature_key(within, name, strlen(name)));
}

static void add_code(bregman_model *model, bregman_action action, const bregman_feature *value,
                     struct cell_features *features) {
    struct columns *columns = &((struct learn *)model->state)->columns;
    const char *name = value->space;
    const char *code = bregman_format_label(value->value, value->name, columns->code_name);
    struct code_watch *watch = action == BREGMAN_LEARN
                                   ? bregman_add_code_watch(&columns->codes, name, features->arena)
                                   : bregman_find_code_watch(&columns->codes, name);
    if (watch && action == BREGMAN_LEARN)
        bregman_watch_id(watch, code, bregman_feature_key(0, code, strlen(code)));
    if (!names_the_rows(watch))
        bregman_add_feature(features, (bregman_feature){name, code, 1, 0});
}

bregman_status bregman_linear_expand(bregman_model *model, bregman_action action,
                                     const bregman_feature *value, const bregman_feature **parts,
                                     size_t *count, bregman_error *error) {
    struct cell_features *features = &((struct learn *)model->state)->columns.parts;
    const char *name = value->space, *text = value->name;
    const bool numbers_a_column = name[strspn(name, "0123456789")] == '\0';
    features->arena = &model->lasting;
    features->arena->failed = false;
    clear_features(features);
    if (text) {
        if (!bregman_add_cell(features, bregman_kind_of_string(text), name, 0, text))
            add_code(model, action, value, features);
    } else if (isnan(value->value)) {
        const bool is_number = bregman_linear_is_plain(model, name, NULL, value->key);
        bregman_add_missing(features, is_number ? AS_NUMBER : AS_CODE, name, 0,
                            !model->forms.reading.as_written && !numbers_a_column);
    } else if (value->value == floor(value->value) && isfinite(value->value)) {
        add_code(model, action, value, features);
    } else {
        bregman_add_feature(features, (bregman_feature){name, "", value->value, 0});
    }
    *parts = features->items;
    *count = features->count;
    return features->arena->failed ? OUT_OF_MEMORY(error) : BREGMAN_OK;
}
