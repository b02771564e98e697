/* Whether a column sorts the rows, groups them, or tells their time. */
#include "models/learn/order.h"

#include "base/text.h"
#include "learners/linear/learner.h"
#include "table/timeline.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

enum { FEWEST_SORTED = 30, ROWS_A_READING = 8, ROWS_TO_FIND_CLOCKS = 64 };

/* It may turn a few times, as between one sorted file and the next. */
bool bregman_is_sorted(const struct course *course) {
    return course->rows >= FEWEST_SORTED && course->turns <= 6 + course->changes / 50 &&
           rows_that_stand_out(course) >= 10 * (course->turns + 1);
}

bool bregman_is_grouped(const struct course *course) {
    const size_t rows = rows_that_stand_out(course);
    return rows >= 5 && rows + 3 >= 4 * course->changes;
}

/* ---- Times ---- */

/* Only a name tells day numbers from the numbers of rows, which rise in a sorted file too. */
bool bregman_names_a_time(const char *name) {
    char folded[32] = "";
    for (size_t i = 0; name[i] && i < sizeof folded - 1; i++)
        folded[i] = (char)tolower((unsigned char)name[i]);
    return bregman_is_among(bregman_time_names, folded) ||
           bregman_is_among(bregman_leading_time_names, folded) ||
           bregman_is_among(bregman_period_names, folded) ||
           bregman_is_among(NAMES("t", "ts", "yr", "step", "*_at", "*_timestamp"), folded);
}

/* Returns the first row of the batch whose time is to be read. */
static size_t begin_batch(struct clocks *clocks, bregman_action action, size_t rows) {
    if (clocks->surveying != (action == BREGMAN_SURVEY))
        *clocks = (struct clocks){.surveying = action == BREGMAN_SURVEY};
    if (action != BREGMAN_SURVEY && action != BREGMAN_LEARN)
        return rows;
    clocks->rows += rows;
    return (rows - clocks->rows) % ROWS_A_READING;
}

static struct clock_column *find_clock(struct clocks *clocks, uint64_t key) {
    for (size_t i = 0; i < clocks->count; i++)
        if (clocks->columns[i].key == key)
            return &clocks->columns[i];
    return NULL;
}

static void note_time(struct clocks *clocks, uint64_t key, double time) {
    struct clock_column *clock = find_clock(clocks, key);
    if (clock) {
        clock->latest = fmax(clock->latest, time);
        clock->setback = fmax(clock->setback, clock->latest - time);
    } else if (clocks->count < MOST_CLOCKS && !isnan(time)) {
        clocks->columns[clocks->count++] = (struct clock_column){key, time, time, 0};
    }
}

void bregman_follow_columns(struct clocks *clocks, bregman_action action,
                            const struct binding *table) {
    const size_t first = begin_batch(clocks, action, table->rows);
    for (size_t i = 0; first < table->rows && i < table->width; i++) {
        const struct bound_column *column = &table->columns[i];
        if (column->content != HOLDS_DATES &&
            !(column->content == HOLDS_NUMBERS &&
              (bregman_names_a_time(column->folded) ||
               bregman_form_of(column, table->rows) == YEARS_FIRST)))
            continue;
        const uint64_t key = bregman_feature_key(0, column->folded, strlen(column->folded));
        struct moment moment;
        for (size_t row = first; row < table->rows; row += ROWS_A_READING)
            if (column->content == HOLDS_NUMBERS)
                note_time(clocks, key, column->numbers[row]);
            else if (column->text[row] && bregman_read_time(column->text[row], &moment))
                note_time(clocks, key, moment.second);
    }
}

void bregman_follow_features(struct clocks *clocks, bregman_action action,
                             const bregman_example *examples, const bregman_row *rows,
                             size_t count) {
    for (size_t row = begin_batch(clocks, action, count); row < count; row += ROWS_A_READING) {
        const bool searching = clocks->rows - count + row < ROWS_TO_FIND_CLOCKS;
        if ((clocks->count == 0 && !searching) || (rows && !rows[row].keys))
            return;
        for (size_t i = 0; i < (rows ? rows[row].count : examples[row].count); i++) {
            const bregman_feature feature =
                rows ? bregman_feature_at(&rows[row], i) : examples[row].features[i];
            const uint64_t key = feature.key ? feature.key : bregman_key_of(&feature, false);
            if (find_clock(clocks, key) ||
                (searching && bregman_names_a_time(or_empty(feature.name))))
                note_time(clocks, key, feature.value);
        }
    }
}

/* A log's rows may come a little late. Series that follow each other begin again. */
bool bregman_time_rises(const struct clocks *clocks) {
    for (const struct clock_column *at = clocks->columns; at < clocks->columns + clocks->count;
         at++)
        if (10 * at->setback < at->latest - at->first)
            return true;
    return false;
}
