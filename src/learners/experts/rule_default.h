/* The state of the default rule, which rule_default.c describes. */
#ifndef BREGMAN_LEARNERS_EXPERTS_RULE_DEFAULT_H
#define BREGMAN_LEARNERS_EXPERTS_RULE_DEFAULT_H

#include "learners/experts/leash.h"
#include "learners/experts/outlier_filter.h"
#include "learners/online/adahedge.h"

/* Least squares costs K² or more a row, and gains little from so many. */
enum { MOST_FITTED_ON_A_ROW = 100, MOST_FITTED = 500 };
enum { PADDED_CANDIDATES = 16 };

/* What the quantile levels share. Its vectors are the size of the lead mixer's. */
struct common {
    bool stopped_fitting;
    size_t updates;
    double local_numbers; /* that the local learners of all levels hold */
    struct leash leash;
    struct base_learners *learners;
    struct hedge blender;
    double blender_regrets[PADDED_CANDIDATES];

    struct active_set solver;
    double shares[PADDED_CANDIDATES], short_vectors[2][PADDED_CANDIDATES], *short_spare[2];
    struct lesson *lessons;
    double *spreads;
    size_t lesson_room, spread_room;
};

struct stack {                      /* of one level */
    struct outlier_filter *filters; /* by series */
    struct base_learners **locals;  /* by place; NULL where there is none */
    size_t filter_count, filter_room, local_count, local_room;
    struct hedge safeguard;
    double *safeguard_regrets; /* the blend's, then the experts' */
    double *extended, *mixed;
    struct common common; /* only the lead's is used */
};

static inline struct common *common_of(const struct mixer *mixer) {
    return &((struct stack *)mixer->lead->state)->common;
}

/* Makes room for so many series and places. False if memory has run out. */
bool bregman_reserve_stack(struct mixer *mixer, size_t series, size_t places);

/* ---- rule_default_archive.c ---- */

void bregman_stack_archive(struct mixer *mixer, struct archive *archive);

#endif
