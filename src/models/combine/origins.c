/* When each forecast was made. A back-test that overlooks this sees the future, so whatever a table
 * shows of it is either used or asked about. */
#include "base/error.h"
#include "base/median.h"
#include "base/text.h"
#include "models/combine/combine.h"
#include "table/calendar.h"
#include "table/timeline.h"

#include <stdlib.h>

/* Unlike the usual names of --origin, these count only beside a time that they precede. */
#define ORIGINS                                                                                    \
    "*origin*", "forecast*date", "forecast*time", "issue*", "made*", "created*", "as*of*",         \
        "vintage*", "run*date", "init*", "reference*", "cutoff*"
#define HORIZONS                                                                                   \
    "horizon", "horizon_*", "horizon *", "*_horizon", "* horizon", "lead*time", "*s_ahead",        \
        "*s ahead"

bool bregman_may_tell_origins(const char *folded) {
    return bregman_is_among(NAMES(HORIZONS, "origin", "forecast*date", "issue*date"), folded);
}

/* The first table, before its roles are settled. */
struct sample {
    const struct binding *bound;
    const struct bound_column *time;
    struct moment *times;
    double *grid; /* the different times, in order */
    size_t grid_count;
};

static bool read_cell(const struct bound_column *column, size_t row, struct moment *moment) {
    *moment = (struct moment){.second = column->numbers ? column->numbers[row] : NAN};
    return column->numbers ? isfinite(moment->second)
                           : column->text[row] && bregman_read_time(column->text[row], moment);
}

/* False if memory has run out. A time that cannot be read leaves the grid empty: it is refused
 * later. */
static bool read_times(struct sample *sample, struct arena *arena) {
    const size_t rows = sample->bound->rows;
    if (sample->times)
        return true;
    sample->times = bregman_allocate(arena, rows, sizeof *sample->times);
    if (!sample->times || !(sample->grid = new_vector(arena, rows)))
        return false;
    const struct bound_column *clock = bregman_sole_clock(sample->bound);
    for (size_t row = 0; row < rows; row++) {
        if (!read_cell(sample->time, row, &sample->times[row]))
            return true;
        if (clock && clock->role == ROLE_CLOCK && clock->text[row])
            bregman_read_clock(clock->text[row], &sample->times[row]);
        sample->grid[row] = sample->times[row].second;
    }
    qsort(sample->grid, rows, sizeof *sample->grid, bregman_compare_numbers);
    for (size_t row = 0; row < rows; row++)
        if (row == 0 || sample->grid[row] != sample->grid[sample->grid_count - 1])
            sample->grid[sample->grid_count++] = sample->grid[row];
    return true;
}

/* The first time of the grid after `second`, or infinity. */
static double time_after(const struct sample *sample, double second) {
    size_t low = 0, high = sample->grid_count;
    while (low < high) {
        const size_t middle = (low + high) / 2;
        if (sample->grid[middle] > second)
            high = middle;
        else
            low = middle + 1;
    }
    return low < sample->grid_count ? sample->grid[low] : INFINITY;
}

/* ---- A second column of times ---- */

/* An expert may be named `issued`, but its forecasts are not written as the dates are. */
static bool is_named_as_origin(const struct bound_column *column, const struct bound_column *time) {
    if (column->content != time->content || column->content == HOLDS_TEXT ||
        column->content == HOLDS_NOTHING)
        return false;
    const enum number_form form = bregman_form_of(time, 1);
    return time->text || (form != PLAIN_NUMBERS && form == bregman_form_of(column, 1))
               ? bregman_is_among(NAMES(ORIGINS), column->folded)
               : bregman_is_among(NAMES("origin", "*_origin", "origin_*", "forecast*date"),
                                  column->folded);
}

/* Hubs also forecast the week before, so some times may come first. */
static bool mostly_precedes(const struct bound_column *column, const struct bound_column *time,
                            size_t rows) {
    size_t earlier = 0, later = 0;
    struct moment made, meant;
    for (size_t row = 0; row < rows; row++) {
        if (!read_cell(column, row, &made) || !read_cell(time, row, &meant))
            return false;
        earlier += made.second < meant.second;
        later += made.second > meant.second;
    }
    return earlier > later;
}

/* Whether some row has another's time between its own and this column's. If either were the origin,
 * that outcome would be used too soon. A single time shows no step, so a day stands for one. A date
 * that is always the same and comes last is that of the export. */
static bool spans_an_outcome(const struct sample *sample, const struct bound_column *column,
                             bool by_day) {
    const struct trend trend = bregman_trend_of(column, sample->bound->rows);
    struct moment other;
    for (size_t row = 0; sample->grid_count > 0 && row < sample->bound->rows; row++) {
        const struct moment *time = &sample->times[row];
        if (!read_cell(column, row, &other) ||
            (other.second > time->second && trend.rises + trend.falls == 0))
            continue;
        const bool is_near = fabs(other.day - time->day) <= 1;
        if (sample->grid_count == 1
                ? !is_near
                : !(by_day && is_near) && time_after(sample, fmin(other.second, time->second)) <
                                              fmax(other.second, time->second))
            return true;
    }
    return false;
}

/* ---- A column of horizons ---- */

/* Also "2 wk ahead", and a number that came as text. NaN unless it is a whole number. */
static double horizon_in(const struct bound_column *column, size_t row) {
    const char *text = column->text ? column->text[row] : NULL;
    double horizon = column->numbers ? column->numbers[row] : NAN;
    if (text && !bregman_read_number(&text, &horizon))
        return NAN;
    return horizon == floor(horizon) && fabs(horizon) <= LONGEST_HORIZON ? horizon : NAN;
}

double bregman_own_horizon(const struct binding *bound, size_t row) {
    const struct bound_column *column = bound->of[ROLE_HORIZON];
    if (!column && bound->of[ROLE_ORIGIN])
        column = bregman_column_named(bound, "horizon");
    return column ? horizon_in(column, row) : NAN;
}

struct moment bregman_origin_of(const struct moment *time, double horizon, struct stride stride) {
    if (stride.months > 0)
        return bregman_add_months(time, -(long)(horizon * stride.months));
    struct moment origin = *time;
    origin.second -= horizon * stride.seconds;
    origin.day += floor((time->clock - horizon * stride.seconds) / 86400);
    origin.clock -= horizon * stride.seconds + 86400 * (origin.day - time->day);
    return origin;
}

static struct stride stride_between(const struct sample *sample, const struct moment *from,
                                    const struct moment *to, double steps) {
    const double months = round((to->day - from->day) / 30.44);
    if (sample->time->text && months > 0 && fmod(months, steps) == 0 &&
        bregman_add_months(to, -(long)months).second == from->second &&
        fmod(to->day - from->day, 7 * steps) + (months > 1) != 0)
        return (struct stride){.months = months / steps};
    return (struct stride){.seconds = (to->second - from->second) / steps};
}

/* The seconds for each step from one row to another that is later and looks further, or ∞. */
static double pace_between(const struct sample *sample, const struct bound_column *column,
                           size_t from, size_t to) {
    const double seconds = sample->times[to].second - sample->times[from].second,
                 steps = horizon_in(column, to) - horizon_in(column, from);
    return seconds > 0 && steps > 0 ? seconds / steps : INFINITY;
}

/* The first origin's forecasts show how long a step is. They have the least pace from the first
 * row, but that months differ in length. With one horizon it can only be the step between the
 * times, and the user must have said so. */
static struct stride find_stride(const struct sample *sample, const struct bound_column *column,
                                 bool is_stated) {
    const struct moment *times = sample->times;
    const size_t rows = sample->bound->rows;
    size_t near = 0;
    for (size_t row = 1; row < rows; row++)
        if (times[row].second < times[near].second ||
            (times[row].second == times[near].second &&
             horizon_in(column, row) > horizon_in(column, near)))
            near = row;
    double least = INFINITY;
    for (size_t row = 0; row < rows; row++)
        least = fmin(least, pace_between(sample, column, near, row));
    size_t far = near;
    for (size_t row = 0; row < rows; row++) {
        const double above = horizon_in(column, row) - horizon_in(column, far);
        if (pace_between(sample, column, near, row) < least * 31.5 / 28 &&
            (above > 0 || (above == 0 && times[row].second < times[far].second)))
            far = row;
    }
    if (far != near)
        return stride_between(sample, &times[near], &times[far],
                              horizon_in(column, far) - horizon_in(column, near));
    for (size_t row = 0; is_stated && row < rows; row++)
        if (times[row].second == time_after(sample, times[near].second))
            return stride_between(sample, &times[near], &times[row], 1);
    return (struct stride){0};
}

/* Steps that differ in length, as working days do, would put some origins too late. */
static bool fits_the_grid(const struct sample *sample, const struct bound_column *column,
                          struct stride stride) {
    for (size_t row = 0; row < sample->bound->rows; row++) {
        const double origin =
            bregman_origin_of(&sample->times[row], horizon_in(column, row), stride).second;
        if (origin > sample->grid[0] && origin < sample->grid[sample->grid_count - 1] &&
            time_after(sample, nextafter(origin, -INFINITY)) != origin)
            return false;
    }
    return stride.months > 0 || stride.seconds > 0;
}

/* A fraction shows an expert under such a name. */
static bool looks_beyond_a_step(const struct bound_column *column, size_t rows) {
    bool beyond = false;
    for (size_t row = 0; row < rows; row++) {
        if (column->numbers && column->numbers[row] > floor(column->numbers[row]))
            return false;
        beyond = beyond || horizon_in(column, row) > 1;
    }
    return beyond;
}

/* Whether it climbs one by one, from 1 or less each time. Rows that are sorted by the time that
 * they forecast do so `backwards`. */
static bool climbs_from_one(const struct bound_column *column, size_t rows, bool backwards) {
    size_t climbs = 0, returns = 0, others = 0;
    for (size_t row = 1; row < rows; row++) {
        const double horizon = horizon_in(column, row - backwards),
                     rise = horizon - horizon_in(column, row - !backwards);
        climbs += rise == 1;
        returns += rise <= 0 && horizon <= 1;
        others += rise != 0 && rise != 1 && !(rise < 0 && horizon <= 1);
    }
    /* A single origin's rows never start again, but nor does a `step` that numbers the rows. */
    const bool is_one_climb = !backwards && others == 0 && horizon_in(column, 0) <= 1 &&
                              strncmp(column->folded, "step", 4) != 0;
    return climbs > 0 && (returns > 0 || is_one_climb) && 10 * others <= climbs;
}

static bool is_horizon(const struct bound_column *column, size_t rows) {
    if (bregman_is_among(NAMES(HORIZONS), column->folded))
        return looks_beyond_a_step(column, rows);
    /* These may name an expert, but its forecasts would not climb so. */
    return bregman_is_among(NAMES("h", "fh", "lead", "step", "steps", "ahead", "lag"),
                            column->folded) &&
           looks_beyond_a_step(column, rows) &&
           (climbs_from_one(column, rows, false) || climbs_from_one(column, rows, true));
}

static bregman_status use_horizons(struct combine *combine, const struct sample *sample,
                                   const struct bound_column *column, bool is_stated,
                                   bregman_error *error) {
    bool is_whole = sample->grid_count > 0;
    for (size_t row = 0; is_whole && row < sample->bound->rows; row++)
        is_whole = !isnan(horizon_in(column, row));
    const struct stride stride =
        is_whole ? find_stride(sample, column, is_stated) : (struct stride){0};
    if (!is_whole || !fits_the_grid(sample, column, stride))
        return at_cell(error, BREGMAN_NOWHERE, column->index,
                       FAIL(error, BREGMAN_BAD_DATA,
                            "these forecasts look several steps ahead, but the times do not show "
                            "when each was made: give --origin or --delay%s",
                            is_stated || !is_whole ? "; or --horizon none"
                                                   : ", or --horizon if this column counts the "
                                                     "steps between times; or --horizon none"));
    combine->stride = stride;
    return BREGMAN_OK;
}

bregman_status bregman_derive_origins(const struct combine *combine, struct binding *bound,
                                      struct arena *arena, bregman_error *error) {
    const struct bound_column *horizons = bound->of[ROLE_HORIZON], *time = bound->of[ROLE_TIME];
    if (!horizons || !time || bound->of[ROLE_ORIGIN])
        return BREGMAN_OK;
    struct bound_column *column = bregman_allocate(arena, 1, sizeof *column);
    struct moment *origins = bregman_allocate(arena, bound->rows, sizeof *origins);
    if (!column || !origins)
        return OUT_OF_MEMORY(error);
    for (size_t row = 0; row < bound->rows; row++) {
        if (isnan(horizon_in(horizons, row)))
            return at_cell(error, row, horizons->index,
                           FAIL(error, BREGMAN_BAD_DATA,
                                "every row needs a horizon, a whole number up to %d",
                                LONGEST_HORIZON));
        origins[row] =
            bregman_origin_of(&time->times[row], horizon_in(horizons, row), combine->stride);
        if (time->numbers) /* they have no calendar */
            origins[row] = (struct moment){.second = origins[row].second};
    }
    *column = *time;
    column->times = origins;
    bound->of[ROLE_ORIGIN] = column;
    return BREGMAN_OK;
}

/* ---- Choosing ---- */

void bregman_tell_origin_from_time(struct binding *bound) {
    struct bound_column *dates[2];
    size_t count = 0;
    for (size_t i = 0; i < bound->width; i++)
        if (bound->columns[i].role == ROLE_TIME && count++ < 2)
            dates[count - 1] = &bound->columns[i];
    for (size_t i = 0; count == 2 && i < 2; i++)
        if (is_named_as_origin(dates[i], dates[1 - i]) &&
            mostly_precedes(dates[i], dates[1 - i], bound->rows))
            leave_out(dates[i], FOR_HOLDING_DATES);
}

static const char *name_of(const struct bound_column *column) {
    return bregman_name_in_options(column->folded, column->index);
}

static bregman_status find_named_origin(const struct schema *schema, const struct sample *sample,
                                        const char **name, bregman_error *error) {
    const struct binding *bound = sample->bound;
    /* Origins that count steps are no expert. They are refused until their time is named. */
    const struct bound_column *steps = sample->time ? NULL : bregman_column_named(bound, "origin");
    if (steps && steps->content == HOLDS_NUMBERS && bregman_is_unclaimed(schema, steps) &&
        bregman_labels_rows(bound, steps))
        *name = name_of(steps);
    for (const struct bound_column *column = bound->columns;
         sample->time && column < bound->columns + bound->width; column++) {
        if (!bregman_is_unclaimed(schema, column) || !is_named_as_origin(column, sample->time) ||
            !mostly_precedes(column, sample->time, bound->rows))
            continue;
        if (*name)
            return FAIL(error, BREGMAN_BAD_DATA,
                        "both '%.80s' and '%.80s' could be the origin: choose with --origin", *name,
                        name_of(column));
        *name = name_of(column);
    }
    return BREGMAN_OK;
}

/* --block says that a round's forecasts are made together, so none looks past its end. */
static bregman_status check_block(const struct options *options, const struct sample *sample,
                                  const struct bound_column *horizons, bregman_error *error) {
    double block = (double)bregman_options_count(options, "block", 0);
    for (size_t i = 1; bregman_options_is(options, "block", "day") && i < sample->grid_count; i++)
        block = fmax(block, 86400 / (sample->grid[i] - sample->grid[i - 1]));
    for (size_t row = 0; row < sample->bound->rows; row++)
        if (horizon_in(horizons, row) > fmax(block, 1))
            return at_cell(
                error, row, horizons->index,
                FAIL(error, BREGMAN_BAD_DATA,
                     "this forecast looks further ahead than --block: leave that out, or "
                     "give --origin or --delay; or --horizon none"));
    return BREGMAN_OK;
}

static bregman_status find_horizons(bregman_model *model, struct sample *sample, const char **name,
                                    bregman_error *error) {
    struct combine *combine = model->state;
    const struct binding *bound = sample->bound;
    for (const struct bound_column *column = bound->columns; column < bound->columns + bound->width;
         column++) {
        if (!(bregman_is_unclaimed(&model->schema, column) || column->role == ROLE_SERIES) ||
            !is_horizon(column, bound->rows))
            continue;
        if (sample->time && !read_times(sample, &model->passing))
            return OUT_OF_MEMORY(error);
        if (combine->rounds_chosen)
            return check_block(&model->options, sample, column, error);
        *name = name_of(column);
        return use_horizons(combine, sample, column, false, error);
    }
    return BREGMAN_OK;
}

static bregman_status ask_about_dates(bregman_model *model, struct sample *sample,
                                      bregman_error *error) {
    const struct binding *bound = sample->bound;
    const bool by_day = bregman_options_is(&model->options, "block", "day");
    for (const struct bound_column *column = bound->columns;
         sample->time && sample->time->text && column < bound->columns + bound->width; column++) {
        if (column->content != HOLDS_DATES || !bregman_is_unclaimed(&model->schema, column))
            continue;
        if (!read_times(sample, &model->passing))
            return OUT_OF_MEMORY(error);
        if (spans_an_outcome(sample, column, by_day))
            return at_cell(error, BREGMAN_NOWHERE, column->index,
                           FAIL(error, BREGMAN_BAD_DATA,
                                "if this column or '%.80s' tells when the forecasts were made, "
                                "they would see the future: name that one with --origin and the "
                                "other with --time, or use --origin none",
                                name_of(sample->time)));
    }
    return BREGMAN_OK;
}

bregman_status bregman_find_origins(bregman_model *model, const struct binding *bound,
                                    const struct bound_column *time, const char *names[MOST_ROLES],
                                    bregman_error *error) {
    struct combine *combine = model->state;
    const struct schema *schema = &model->schema;
    struct sample sample = {bound, time, .grid_count = 0};
    combine->assumes_one_step = false;
    if (names[ROLE_ORIGIN] || has_role(combine, ROLE_ORIGIN))
        return BREGMAN_OK;
    if (has_role(combine, ROLE_HORIZON)) {
        const struct bound_column *column =
            bregman_column_named(bound, schema->named[ROLE_HORIZON].folded[0]);
        if (time && !read_times(&sample, &model->passing))
            return OUT_OF_MEMORY(error);
        return column ? use_horizons(combine, &sample, column, true, error) : BREGMAN_OK;
    }
    if (schema->is_set[ROLE_ORIGIN] || bregman_options_given(&model->options, "delay"))
        return BREGMAN_OK;
    if (!combine->rounds_chosen)
        TRY(find_named_origin(schema, &sample, &names[ROLE_ORIGIN], error));
    if (!names[ROLE_ORIGIN] && !schema->is_set[ROLE_HORIZON])
        TRY(find_horizons(model, &sample, &names[ROLE_HORIZON], error));
    if (names[ROLE_ORIGIN] || names[ROLE_HORIZON])
        return BREGMAN_OK;
    combine->assumes_one_step = !combine->rounds_chosen && !schema->is_set[ROLE_HORIZON];
    return ask_about_dates(model, &sample, error);
}

/* A column of numbers that comes later is a new expert, whatever its name. */
static bool looks_ahead(const struct schema *schema, const struct binding *bound,
                        const struct bound_column *column, const struct bound_column *time) {
    if (!bregman_is_unclaimed(schema, column) ||
        (column->role == schema->rest && !holds_text(column)))
        return false;
    return is_horizon(column, bound->rows) ||
           (time && is_named_as_origin(column, time) && mostly_precedes(column, time, bound->rows));
}

bregman_status bregman_check_one_step(const bregman_model *model, const struct binding *bound,
                                      bregman_error *error) {
    const struct combine *combine = model->state;
    const struct schema *schema = &model->schema;
    const struct bound_column *time =
        has_role(combine, ROLE_TIME)
            ? bregman_column_named(bound, schema->named[ROLE_TIME].folded[0])
            : NULL;
    for (const struct bound_column *column = bound->columns;
         combine->assumes_one_step && column < bound->columns + bound->width; column++)
        if (looks_ahead(schema, bound, column, time))
            return at_cell(error, BREGMAN_NOWHERE, column->index,
                           FAIL(error, BREGMAN_BAD_DATA,
                                "these forecasts look further ahead than the earlier ones, so "
                                "their outcomes could be used too soon: start afresh with "
                                "--horizon or --origin, or --ignore this column"));
    return BREGMAN_OK;
}

/* ---- Nothing but the rows ---- */

static bool is_forecast_anew(const struct binding *bound, size_t before, size_t after) {
    for (size_t i = 0; i < bound->rest_count; i++)
        if (fabs(bound->rest[i]->numbers[before] - bound->rest[i]->numbers[after]) > 0)
            return true;
    return false;
}

bregman_status bregman_check_overlaps(bregman_model *model, bregman_combination *combination,
                                      const struct columns *columns, const struct entries *entries,
                                      bregman_error *error) {
    const struct combine *combine = model->state;
    if (has_origins(combine) || combine->rounds_chosen || combine->combiner.rounds > 0 ||
        columns->bound.rest_count < 2 || bregman_options_given(&model->options, "origin") ||
        bregman_options_given(&model->options, "horizon"))
        return BREGMAN_OK;
    const struct entry_row **last =
        bregman_allocate(&model->passing, combine->combiner.series.count + 1, sizeof(void *));
    if (!last)
        return OUT_OF_MEMORY(error);
    const struct entry_row *first = NULL;
    size_t same = 0, others = 0, changes = 0;
    double shared = NAN;
    for (const struct entry_row *entry = entries->rows; entry < entries->rows + entries->count;
         entry++) {
        const struct entry_row *before = last[entry->series];
        if (entry->quantile != entries->rows->quantile || isnan(entry->outcome))
            continue;
        last[entry->series] = entry;
        if (!before || before->table != entry->table || is_before(before->time, entry->time))
            continue;
        others += before->outcome != entry->outcome;
        if (before->outcome == entry->outcome &&
            is_forecast_anew(&columns[entry->table].bound, before->row, entry->row)) {
            first = same++ ? first : entry;
            changes += same > 1 && entry->outcome != shared;
            shared = entry->outcome;
        }
    }
    /* The rows of one time also agree if they are about different events that seldom happen. */
    if (changes <= others || same < 3 + 10 * others)
        return BREGMAN_OK;
    combination->culprit = first->table;
    return at_row(error, first->row,
                  FAIL(error, BREGMAN_BAD_DATA,
                       "an earlier row forecasts this same outcome, so the forecasts seem to look "
                       "several steps ahead: say what was known with --origin, --horizon or "
                       "--delay, or use --origin none"));
}
