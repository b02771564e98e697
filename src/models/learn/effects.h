/* What each of the user's own columns does to the saved model's score.
 *
 * A column has *parts*: its number, its categories, its words, a date's hour, weekday and month,
 * and its being missing. A part's *curve* is the score at each of its *levels*, less the mean, with
 * the other parts drawn at random: Friedman's (2001) partial dependence. A column's *effect* is the
 * standard deviation of the score as its parts vary and the others stand: the root of Sobol's total
 * variance. So it is in the score's units, whatever the column's.
 *
 * A model holds no rows, so parts are taken as independent, each spread as its counts and quantiles
 * say. parts.c finds them, with the figures of a linear model. Where there are crosses or tiles,
 * probes.c scores made-up rows instead. effects.c ranks the columns. */
#ifndef BREGMAN_MODELS_LEARN_EFFECTS_H
#define BREGMAN_MODELS_LEARN_EFFECTS_H

#include "models/learn/learn.h"

enum { MOST_LEVELS = 24 };

/* A piece of a feature's name. */
struct stem {
    const char *start;
    size_t length;
};

/* Parts and columns are numbered from 1, and features by their tenants' positions. 0 is none. */
struct own_column {
    const char *space;
    struct stem name;
    size_t number, missing; /* its parts of those two kinds */
    size_t leading;         /* the part that varies the score most */
    double variance;
};

/* A number, or a set of flags. */
struct part {
    size_t column, feature; /* further flags follow by `next` */
    struct stem name;
    bool is_number;
    double share;    /* of the rows that hold it; over 1 if they hold several of its flags */
    double variance; /* of the score; under softmax, the mean over the classes */
    double crossed;  /* that of the crosses which it is in */
    double overlap;  /* what the variance is less if no row has two of its flags */
    double *sums;    /* of share·weight over its flags, for each score */
    struct curve *curve;
};

struct curve {
    struct level {
        size_t feature; /* 0 for a row with none of the flags */
        double value, share;
    } levels[MOST_LEVELS + 1];
    size_t count;
    double *scores; /* by level, then by score */
};

struct anatomy {
    const struct learn *learn;
    size_t scores;
    struct own_column *columns;
    struct part *parts;
    size_t column_count, part_count;
    struct counted_feature {
        uint32_t part, next;
        double share, variance;
    } * features;
    struct arena arena;
};

static inline bool has_words(const struct part *part) {
    return part->share > 1.01;
}

static inline const struct tenant *tenant_of(const struct anatomy *anatomy, size_t feature) {
    return &anatomy->learn->learner.store.tenants[feature];
}

static inline const char *name_of(const struct anatomy *anatomy, size_t feature) {
    return anatomy->learn->learner.store.names + tenant_of(anatomy, feature)->second;
}

/* Softmax does not mind what is added to all its scores. */
static inline void centre_on_classes(size_t count, double *scores) {
    double mean = 0;
    for (size_t k = 0; count > 1 && k < count; k++)
        mean += scores[k] / (double)count;
    for (size_t k = 0; k < count; k++)
        scores[k] -= mean;
}

bregman_status bregman_add_effects(const struct learn *learn, struct branch *summary,
                                   bregman_error *error);

/* Each is false if memory has run out. The model's rule is the default one. */
bool bregman_find_parts(struct anatomy *anatomy);
bool bregman_draw_curve(struct anatomy *anatomy, struct part *part);
bool bregman_probe_parts(struct anatomy *anatomy);

/* Sets a number's levels from the tiled model's quantiles, if it has them. */
bool bregman_find_quantiles(const struct anatomy *anatomy, size_t feature, struct curve *curve);

#endif
