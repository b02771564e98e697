/* The one rule for cells that are probably not what they seem. Only the user can know, so they are
 * used as they are, and named in a warning.
 *
 * A cell is *far* if it is rare and lies 100 times further from the other values than those are
 * from one another, or 3 times if it is all nines, as −999 is. It *jumps* if it is some 100 times
 * greater or less than the one before it, in a series that is otherwise steady. */
#ifndef BREGMAN_TABLE_ODDITIES_H
#define BREGMAN_TABLE_ODDITIES_H

#include "base/summary.h"

#include <bregman/cells.h>

enum { MOST_ODDITIES = 4, EXTREMES = 4, LEAST_TO_JUDGE = 8 };

/* The least and the greatest few different values, the outermost first. All zeros has none. */
struct extremes {
    double ends[2][EXTREMES];  /* the low ones negated */
    size_t cells[2][EXTREMES]; /* that hold each */
    size_t distinct, count;
    bool has_far; /* as last judged */
};

struct oddity {
    const char *column, *place, *time; /* the last two may be NULL */
    double value, factor;              /* of a jump; NaN for a far cell */
};

/* At most one for each column. All zeros has none. */
struct oddities {
    struct oddity found[MOST_ODDITIES];
    size_t count;
    bregman_cell_namer *name_cell; /* optional */
    void *user;
};

/* Half of 100, as the series also moves by itself. */
static inline bool is_jump(double factor) {
    return factor >= 50 || (factor > 0 && factor <= 1.0 / 50);
}

/* Takes in more of a column's values, of which NaN is missing. */
void bregman_widen_extremes(struct extremes *extremes, const double *values, size_t count);
/* The value that is far, or NaN. */
double bregman_far_value(const struct extremes *extremes);
/* The place of the first jump or else far value in a series without gaps, or BREGMAN_NOWHERE. */
size_t bregman_find_oddity(const double *series, size_t count, double *factor);
/* For a series too short for that: whether a value is far from, or a jump from, what was expected.
 */
bool bregman_is_odd_beside(double value, double expected, double *factor);

/* `cell` lies in the caller's table, or is NULL. If memory runs out, the arena remembers. */
void bregman_note_oddity(struct oddities *oddities, struct oddity oddity, const double *cell,
                         struct arena *arena);
void bregman_warn_of_oddity(struct branch *warnings, const struct oddity *oddity);
/* The front end's words for where a cell lies, or NULL. */
const char *bregman_place_of_cell(const struct oddities *oddities, const double *cell,
                                  struct arena *arena);

#endif
