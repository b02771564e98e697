#include "table/census.h"

#include "base/error.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

static struct fate fate_of(const struct schema *schema, const struct bound_column *column) {
    if (column->role == IGNORED_COLUMN)
        return (struct fate){.reason = "named in --ignore"};
    if (column->role == UNUSED_COLUMN)
        return (struct fate){.reason = column->remark ? column->remark : "not asked for"};
    const struct column_role *role = &schema->roles[column->role];
    if (role->reason)
        return (struct fate){.reason = role->reason};
    if (column->role == schema->rest && column->content == HOLDS_NOTHING && !column->remark &&
        bregman_type_by_name(schema, column->folded, column->index) != BREGMAN_USE_NUMBERS)
        return (struct fate){.reason = FOR_BEING_EMPTY};
    return (struct fate){.role = column->remark ? column->remark
                                 : role->noun   ? role->noun
                                                : role->option.name};
}

/* NULL if memory has run out. */
static struct fate *enter(struct census *census, const struct binding *binding,
                          const struct bound_column *column) {
    struct arena *arena = census->arena;
    char numbered[2 * WRITTEN_NUMBER_SIZE] = UNNAMED_COLUMN;
    if (!column->folded[0] && (column->index > 0 || !binding->has_names))
        snprintf(numbered, sizeof numbered, "(column %zu)", column->index + 1);
    const char *key = column->folded[0] ? column->folded : numbered;
    const size_t known = census->folded.count;
    if (!bregman_grow(arena, &census->fates, &census->room, known + 1, sizeof *census->fates))
        return NULL;
    const size_t place = bregman_enter(&census->folded, key, strlen(key), arena);
    if (place == BREGMAN_NOWHERE)
        return NULL;
    struct fate *fate = &census->fates[place];
    if (!fate->name)
        fate->name = bregman_copy_text(arena, column->folded[0] ? column->name : numbered);
    return fate->name ? fate : NULL;
}

static bool has_reason(const struct fate *fate, const char *reason) {
    return fate->reason && strcmp(fate->reason, reason) == 0;
}

/* Times, codes and probabilities may lie as far apart as they like. */
static bool holds_quantities(const struct schema *schema, const struct bound_column *column) {
    const bregman_use type = bregman_type_by_name(schema, column->folded, column->index);
    const char *option = schema->roles[column->role].option.name;
    return column->content == HOLDS_NUMBERS && !column->times &&
           !schema->roles[column->role].mixes_scales &&
           (type == BREGMAN_USE_NUMBERS || type == BREGMAN_USE_ANY) &&
           !(option && bregman_is_among(NAMES("probability", "weight"), option));
}

static void watch(struct census *census, struct fate *fate, const double *numbers, size_t rows) {
    const bool had_far = fate->extremes.has_far;
    bregman_widen_extremes(&fate->extremes, numbers, rows);
    const double far = fate->extremes.has_far ? bregman_far_value(&fate->extremes) : NAN;
    if (isnan(far) || (had_far && far == fate->far))
        return;
    size_t row = 0;
    while (row < rows && numbers[row] != far)
        row++;
    fate->far = far;
    fate->place =
        bregman_place_of_cell(&census->oddities, row < rows ? numbers + row : NULL, census->arena);
}

bregman_status bregman_take_census(const struct schema *schema, const struct binding *binding,
                                   bregman_error *error) {
    for (size_t i = 0; i < binding->width; i++) {
        const struct fate found = fate_of(schema, &binding->columns[i]);
        struct fate *fate = enter(schema->census, binding, &binding->columns[i]);
        if (!fate)
            return OUT_OF_MEMORY(error);
        if (found.role && holds_quantities(schema, &binding->columns[i]))
            watch(schema->census, fate, binding->columns[i].numbers, binding->rows);
        if (schema->census->arena->failed)
            return OUT_OF_MEMORY(error);
        /* A batch without values says nothing of a column that others have filled. */
        const bool is_new = !fate->role && !fate->reason;
        if (!is_new && binding->columns[i].content == HOLDS_NOTHING)
            continue;
        if (has_reason(fate, FOR_BEING_EMPTY) || has_reason(fate, FOR_NAMING_ROWS) || found.reason)
            fate->reason = found.reason;
        fate->role = found.role || has_reason(fate, FOR_NAMING_ROWS) ? found.role : fate->role;
    }
    return BREGMAN_OK;
}

const char *bregman_first_left_out(const struct census *census, const char *reason) {
    for (size_t i = 0; i < census->folded.count; i++)
        if (has_reason(&census->fates[i], reason))
            return census->fates[i].name;
    return NULL;
}

void bregman_warn_of_cells(struct branch *warnings, const struct census *census) {
    const struct oddities *oddities = &census->oddities;
    size_t named = 0;
    for (; named < oddities->count; named++)
        bregman_warn_of_oddity(warnings, &oddities->found[named]);
    for (size_t i = 0; i < census->folded.count && named < MOST_ODDITIES; i++) {
        const struct fate *fate = &census->fates[i];
        bool is_new = fate->extremes.has_far;
        for (size_t k = 0; k < oddities->count; k++)
            is_new = is_new && strcmp(oddities->found[k].column, fate->name) != 0;
        if (is_new)
            bregman_warn_of_oddity(warnings,
                                   &(struct oddity){fate->name, fate->place, NULL, fate->far, NAN});
        named += is_new;
    }
}

void bregman_add_census(struct branch *summary, const struct census *census) {
    const size_t count = census->folded.count;
    struct branch roles = bregman_add_branch(summary, "roles", BREGMAN_OBJECT, count);
    struct branch left_out = bregman_add_branch(summary, "left_out", BREGMAN_OBJECT, count);
    for (size_t i = 0; i < count; i++) {
        const struct fate *fate = &census->fates[i];
        if (fate->role)
            bregman_add_text(&roles, fate->name, fate->role);
        if (fate->reason)
            bregman_add_text(&left_out, fate->name, fate->reason);
    }
}
