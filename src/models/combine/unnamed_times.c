/* A column of times under an unusual name has no role. If it should have one, a back-test sees the
 * future, so it must not pass in silence. */
#include "base/error.h"
#include "base/text.h"
#include "models/combine/combine.h"

static bool read_cell(const struct bound_column *column, size_t row, struct moment *moment) {
    return column->text && column->text[row] && bregman_read_time(column->text[row], moment);
}

/* Whether rounds in the order of the rows would not be those that these times call for. */
static bool contradicts_rows(const struct bound_column *column, size_t rows, bool rounds_chosen) {
    struct moment last = {.second = -INFINITY, .day = -INFINITY}, time;
    bool varies = false, shares_days = false;
    for (size_t row = 0; row < rows; row++) {
        if (!read_cell(column, row, &time))
            continue;
        const int order = compare_moments(&time, &last);
        if (order < 0)
            return true;
        varies = varies || (order > 0 && isfinite(last.second));
        shares_days = shares_days || time.day == last.day;
        last = time;
    }
    return varies && shares_days && !rounds_chosen;
}

static bool precedes_times(const struct bound_column *column, const struct bound_column *times,
                           size_t rows) {
    struct moment made, time;
    for (size_t row = 0; row < rows; row++)
        if (read_cell(column, row, &made) && read_cell(times, row, &time) &&
            made.day + 1 < time.day)
            return true;
    return false;
}

static bool looks_further_ahead(const struct bound_column *column, size_t rows) {
    const bool horizons = column->numbers && strcmp(column->folded, "horizon") == 0;
    for (size_t row = 0; horizons && row < rows; row++)
        if (column->numbers[row] > 1)
            return true;
    return false;
}

bregman_status bregman_check_unnamed_times(bregman_model *model, const struct binding *bound,
                                           const struct bound_column *time, bregman_error *error) {
    struct combine *combine = model->state;
    const bool *is_set = model->schema.is_set;
    for (size_t i = 0; i < bound->width; i++) {
        const struct bound_column *column = &bound->columns[i];
        if (column->role != ROLE_EXPERTS && column->role != ROLE_LABELS &&
            column->role != UNUSED_COLUMN)
            continue;
        if (!time && !is_set[ROLE_TIME] &&
            (contradicts_rows(column, bound->rows, combine->rounds_chosen) ||
             bregman_is_falling_period(column, bound->rows)))
            return at_cell(error, BREGMAN_NOWHERE, i,
                           FAIL(error, BREGMAN_BAD_DATA,
                                "by this column, the rows go back in time or share days: name the "
                                "time with --time, or use --time none to play them as they stand"));
        if (time && !is_set[ROLE_ORIGIN] && !bregman_options_given(&model->options, "delay") &&
            precedes_times(column, time, bound->rows))
            combine->likely_origin = bregman_copy_text(&model->lasting, column->name);
        if (!is_set[ROLE_ORIGIN] && !combine->rounds_chosen &&
            looks_further_ahead(column, bound->rows))
            combine->likely_horizon = bregman_copy_text(&model->lasting, column->name);
    }
    return BREGMAN_OK;
}
