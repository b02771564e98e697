#include "table/oddities.h"

#include <math.h>
#include <string.h>

enum { STRETCH = 1024, LEAST_STEADY = 4, STEADY_FOR_EACH_ROUGH = 1000 };

/* ---- Far values ---- */

/* Returns whether the value is new among them. */
static bool enter_end(struct extremes *extremes, size_t side, double value) {
    double *ends = extremes->ends[side];
    size_t *cells = extremes->cells[side], place = 0;
    while (place < extremes->distinct && ends[place] > value)
        place++;
    if (place == EXTREMES)
        return false;
    const bool is_new = place == extremes->distinct || ends[place] != value;
    for (size_t i = EXTREMES - 1; is_new && i > place; i--) {
        ends[i] = ends[i - 1];
        cells[i] = cells[i - 1];
    }
    ends[place] = value;
    cells[place] = is_new ? 1 : cells[place] + 1;
    return is_new;
}

static void enter_value(struct extremes *extremes, double value) {
    const bool is_full = extremes->distinct == EXTREMES;
    if (!isfinite(value))
        return;
    extremes->count++;
    if (is_full && -value <= extremes->ends[0][EXTREMES - 1] &&
        value <= extremes->ends[1][EXTREMES - 1])
        return;
    enter_end(extremes, 0, -value);
    extremes->distinct += enter_end(extremes, 1, value) && !is_full;
}

/* Every cell of every table comes by here, so it takes two at a time, and has no branch. */
static bool lie_within(const double *values, size_t count, double centre, double reach) {
    typedef double pair __attribute__((vector_size(16)));
    typedef int64_t bits __attribute__((vector_size(16)));
    bits outside = {0};
#pragma GCC unroll 4
    for (size_t i = 0; i + 1 < count; i += 2) {
        pair two;
        memcpy(&two, values + i, sizeof two);
        outside |= (pair)((bits)(two - centre) & INT64_MAX) > reach;
    }
    return !(outside[0] | outside[1]) && !(fabs(values[count - 1] - centre) > reach);
}

/* Once the range is known, values that come nowhere near being far need no closer look. */
void bregman_widen_extremes(struct extremes *extremes, const double *values, size_t count) {
    for (size_t start = 0; start < count; start += STRETCH) {
        const size_t size = count - start < STRETCH ? count - start : STRETCH;
        const double low = -extremes->ends[0][0], high = extremes->ends[1][0];
        if (extremes->count >= STRETCH / 4 && !extremes->has_far &&
            lie_within(values + start, size, low / 2 + high / 2, high - low))
            continue;
        for (size_t i = start; i < start + size; i++)
            enter_value(extremes, values[i]);
        extremes->has_far = !isnan(bregman_far_value(extremes));
    }
}

/* −99, 999, −9999, 999.9 and the like, by which many programs mean that a value is missing. */
static bool is_nines(double value) {
    const double size = fabs(value), power = pow(10, round(log10(size)));
    return (value <= -99 || value >= 999) && size < 1e15 &&
           (size == power - 1 || size == (10 * power - 1) / 10 || size == (100 * power - 1) / 100);
}

/* With so many of the outermost values set aside at either end. */
static double far_beyond(const struct extremes *extremes, const size_t aside[2]) {
    const double width = extremes->ends[0][aside[0]] + extremes->ends[1][aside[1]];
    const bool is_varied = aside[0] + 1 < extremes->distinct &&
                           -extremes->ends[0][aside[0] + 1] < extremes->ends[1][aside[1]];
    double found = NAN;
    for (size_t side = 0; side < 2; side++) {
        if (aside[side] == 0)
            continue;
        const double *ends = extremes->ends[side] + aside[side] - 1;
        const double value = side ? ends[0] : -ends[0], gap = ends[0] - ends[1];
        const bool is_rare = extremes->cells[side][aside[side] - 1] <= 1 + extremes->count / 20;
        if (!(width > 0 &&
              (is_nines(value) ? gap > 3 * width : is_varied && is_rare && gap > 100 * width)))
            return NAN;
        found = isnan(found) ? value : found;
    }
    return found;
}

double bregman_far_value(const struct extremes *extremes) {
    double found = NAN;
    for (size_t low = 0; extremes->count >= LEAST_TO_JUDGE && low < extremes->distinct; low++)
        for (size_t high = 0; high < extremes->distinct && isnan(found); high++)
            found = far_beyond(extremes, (size_t[]){low, high});
    return found;
}

/* ---- Series ---- */

static bool is_steady(double factor) {
    return factor > 1.0 / 3 && factor < 3;
}

/* After a slip or a change of unit, a series goes straight back to its level or keeps the new one.
 * A price that touches 0 has come down by rough steps, or goes up again by them. */
static bool goes_on_steadily(const double *series, size_t count, size_t jump) {
    for (size_t i = jump + 1; i < count && i <= jump + LEAST_STEADY; i++)
        if (!is_steady(series[i] / series[i - 1]) && !is_steady(series[i] / series[jump - 1]))
            return false;
    return true;
}

static size_t find_jump(const double *series, size_t count) {
    size_t first = BREGMAN_NOWHERE, steady = 0, rough = 0, jumps = 0, calm = LEAST_STEADY;
    double least = INFINITY, most = 0;
    for (size_t i = 1; i < count; i++) {
        const double factor = series[i] / series[i - 1], before = fabs(series[i - 1]);
        least = before < least ? before : least;
        most = before > most ? before : most;
        if (is_steady(factor)) {
            steady++;
            calm++;
            continue;
        }
        const bool is_new = fabs(series[i]) > 10 * most || fabs(series[i]) < least / 10;
        if (first == BREGMAN_NOWHERE && is_jump(factor) && is_new && calm >= LEAST_STEADY &&
            goes_on_steadily(series, count, i))
            first = i;
        jumps += is_jump(factor);
        rough += !is_jump(factor);
        calm = 0;
    }
    if (steady < LEAST_STEADY * ((jumps + 1) / 2) || STEADY_FOR_EACH_ROUGH * rough > steady)
        return BREGMAN_NOWHERE;
    return first;
}

size_t bregman_find_oddity(const double *series, size_t count, double *factor) {
    struct extremes extremes = {0};
    bregman_widen_extremes(&extremes, series, count);
    const double far = bregman_far_value(&extremes);
    const size_t jump = is_nines(far) ? BREGMAN_NOWHERE : find_jump(series, count);
    *factor = jump != BREGMAN_NOWHERE ? series[jump] / series[jump - 1] : NAN;
    for (size_t i = 0; jump == BREGMAN_NOWHERE && !isnan(far) && i < count; i++)
        if (series[i] == far)
            return i;
    return jump;
}

/* Below 1, a forecast may be the chance of a rare event. */
bool bregman_is_odd_beside(double value, double expected, double *factor) {
    *factor = NAN;
    if (is_nines(value) && fabs(value - expected) > 3 * fabs(expected))
        return true;
    *factor = value / expected;
    return is_jump(*factor) && fmin(fabs(value), fabs(expected)) >= 1;
}

/* ---- Warnings ---- */

const char *bregman_place_of_cell(const struct oddities *oddities, const double *cell,
                                  struct arena *arena) {
    char place[512] = "";
    if (cell && oddities->name_cell)
        oddities->name_cell(oddities->user, cell, place, sizeof place);
    return *place ? bregman_copy_text(arena, place) : NULL;
}

void bregman_note_oddity(struct oddities *oddities, struct oddity oddity, const double *cell,
                         struct arena *arena) {
    for (size_t i = 0; i < oddities->count; i++)
        if (strcmp(oddities->found[i].column, oddity.column) == 0)
            return;
    if (oddities->count == MOST_ODDITIES ||
        !(oddity.column = bregman_copy_text(arena, oddity.column)))
        return;
    oddity.time = oddity.time ? bregman_copy_text(arena, oddity.time) : NULL;
    oddity.place = bregman_place_of_cell(oddities, cell, arena);
    oddities->found[oddities->count++] = oddity;
}

void bregman_warn_of_oddity(struct branch *warnings, const struct oddity *oddity) {
    char value[WRITTEN_NUMBER_SIZE];
    bregman_write_shortest(value, oddity->value);
    const char *cell = bregman_format(warnings->arena, "%s%sthe %s in '%.80s'%s%.40s",
                                      oddity->place ? oddity->place : "", oddity->place ? ": " : "",
                                      value, oddity->column, oddity->time ? " at " : "",
                                      oddity->time ? oddity->time : "");
    if (cell && isnan(oddity->factor))
        WARN(warnings,
             "%s lies far from all other values, but was taken as real: correct it or, if it means "
             "missing, give --missing %s",
             cell, value);
    else if (cell)
        WARN(warnings,
             "%s is a jump %s by %.0f times, but was taken as real: check for a slip or a change "
             "of unit",
             cell, oddity->factor > 1 ? "up" : "down", fmax(oddity->factor, 1 / oddity->factor));
}
