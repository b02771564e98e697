/* A column of times under an unusual name has no role. If it should have one, a back-test sees the
 * future, so it must not pass in silence. */
#include "base/error.h"
#include "base/text.h"
#include "models/combine/combine.h"
#include "table/tables.h"

static bool read_cell(const bregman_column *column, size_t row, struct moment *moment) {
    return column->text && column->text[row] && bregman_read_time(column->text[row], moment);
}

/* Whether rounds in the order of the rows would not be those that these times call for. */
static bool contradicts_rows(const bregman_column *column, size_t rows, bool rounds_chosen) {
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

static bool precedes_times(const bregman_column *column, const bregman_column *times, size_t rows) {
    struct moment made, time;
    for (size_t row = 0; row < rows; row++)
        if (read_cell(column, row, &made) && read_cell(times, row, &time) &&
            made.day + 1 < time.day)
            return true;
    return false;
}

static bool looks_further_ahead(const bregman_column *column, size_t rows) {
    const bool horizons = column->numbers && bregman_same_word(column->name, "horizon");
    for (size_t row = 0; horizons && row < rows; row++)
        if (column->numbers[row] > 1)
            return true;
    return false;
}

bregman_status bregman_check_stray_times(bregman_model *model, const bregman_table *table,
                                         size_t place, size_t time, bregman_error *error) {
    struct combine *combine = model->state;
    const bregman_column *column = &table->columns[place];
    if (time == BREGMAN_NOWHERE && !bregman_options_text(&model->options, "time") &&
        (contradicts_rows(column, table->rows, combine->rounds_chosen) ||
         bregman_is_falling_period(column, table->rows)))
        return at_cell(error, BREGMAN_NOWHERE, place,
                       FAIL(error, BREGMAN_BAD_DATA,
                            "by this column, the rows go back in time or share days: name the "
                            "time with --time, or use --time none to play them as they stand"));
    if (time != BREGMAN_NOWHERE && !bregman_options_text(&model->options, "origin") &&
        !bregman_options_given(&model->options, "delay") &&
        precedes_times(column, &table->columns[time], table->rows))
        combine->likely_origin = bregman_format(&model->lasting, "%s", column->name);
    if (!bregman_options_text(&model->options, "origin") && !combine->rounds_chosen &&
        looks_further_ahead(column, table->rows))
        combine->likely_horizon = bregman_format(&model->lasting, "%s", column->name);
    return BREGMAN_OK;
}
