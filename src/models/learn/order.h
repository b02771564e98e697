/* What the order of a run's rows means: a stream's must be kept, and a sorted table's must not. */
#ifndef BREGMAN_MODELS_LEARN_ORDER_H
#define BREGMAN_MODELS_LEARN_ORDER_H

#include "table/schema.h"

#include <bregman/rows.h>

enum { KEPT_ROWS = 2048, KEPT_OF_STREAM = 256, ROWS_A_BLOCK = 32, MOST_CLOCKS = 4 };

/* ---- course.c: how one column runs down the rows ---- */

/* All zeros before its first value. A class counts as its number. */
struct course {
    size_t rows, changes, turns;   /* a turn is a change of direction */
    size_t firsts, seconds, zeros; /* rows that hold the first value, the first other one, and 0 */
    double first, second, last;
    bool rising;
};

static inline void add_to_course(struct course *course, double value) {
    if (course->rows++ == 0)
        course->first = course->last = value;
    if (course->changes == 0)
        course->second = value;
    const bool changed = value != course->last, rose = value > course->last;
    const bool turned = changed & (rose != course->rising);
    course->turns += turned & (course->changes > 0);
    course->rising ^= turned;
    course->changes += changed;
    course->firsts += value == course->first;
    course->seconds += (value == course->second) & (course->changes > 0);
    course->zeros += value == 0;
    course->last = value;
}

/* In a random order, about every such row brings a change and a turn. */
static inline size_t rows_that_stand_out(const struct course *course) {
    const size_t most = course->firsts > course->seconds ? course->firsts : course->seconds;
    return course->rows - (most > course->zeros ? most : course->zeros);
}

bool bregman_is_sorted(const struct course *course);
bool bregman_is_grouped(const struct course *course);

/* A column or a feature that may hold times. */
struct clock_column {
    uint64_t key;
    double first, latest, setback; /* how far it has ever been behind its latest time */
};

/* All zeros before a pass. */
struct clocks {
    struct clock_column columns[MOST_CLOCKS];
    size_t count, rows;
    bool surveying;
};

bool bregman_names_a_time(const char *name);
/* Give a batch to one of these: its table, if it has one. */
void bregman_follow_columns(struct clocks *clocks, bregman_action action,
                            const struct binding *table);
void bregman_follow_features(struct clocks *clocks, bregman_action action,
                             const bregman_example *examples, const bregman_row *rows,
                             size_t count);
bool bregman_time_rises(const struct clocks *clocks);

/* ---- order.c ---- */

struct kept_row {
    bregman_row given; /* with keys; its values begin a block of `size` bytes */
    size_t size;
    double initial, label, weight; /* the weight is 0 until the row has been learned */
    double loss;                   /* of the prediction made before that */
};

/* Blocks of neighbouring rows, evenly spread over the run, in order. All zeros is empty. */
struct row_sample {
    struct kept_row rows[KEPT_ROWS];
    size_t count, offered;
    bool of_stream; /* which is never shuffled, so a few rows will do to warn of drift */
    bool spoiled;   /* the weights of a rule that cannot wipe them */
    size_t skipped; /* a row is left out if its number has any of these bits */
};

/* Counts a row. If this is true, give it to bregman_sample_row. */
static inline bool wants_row(struct row_sample *sample) {
    return !(sample->offered++ & sample->skipped);
}

struct learn;
/* Sets `kept` if the example joins the sample. Its label, weight and loss are then to be filled. */
bregman_status bregman_sample_row(struct learn *learn, const bregman_example *example,
                                  const bregman_row *given, struct kept_row **kept,
                                  bregman_error *error);
void bregman_sample_free(struct row_sample *sample);

/* How the saved weights do on the sample. */
struct trial {
    bool correlated;    /* neighbouring rows' misses are */
    double times_worse; /* than the predictions made while learning; 1 unless that is sure */
};

bregman_status bregman_try_saved_model(struct learn *learn, struct trial *trial,
                                       bregman_error *error);

#endif
