/* Puts rows into rounds, and sees that each round knows only the outcomes that it may.
 *
 * A round stays open until a row of a later one comes. Only then are the outcomes that have fallen
 * due learned, so the rows can be cut anywhere, even by a save and a load, and nothing changes. */
#ifndef BREGMAN_MODELS_COMBINE_COMBINER_H
#define BREGMAN_MODELS_COMBINE_COMBINER_H

#include "base/dictionary.h"
#include "models/combine/evidence.h"
#include "models/combine/history.h"
#include "models/combine/intervals.h"
#include "models/combine/journal.h"
#include "models/combine/pending_rows.h"
#include "stats/undoable_sum.h"
#include "table/clock.h"

enum { MOST_LEVELS = 1000 };
enum { MOST_STEPS = 1000 }; /* later ones count as the last */

struct combiner_plan {
    struct mixer_plan mixer;
    size_t block; /* times in a round; 0 for a day */
    size_t delay, remember;
    size_t wait; /* rounds after which a row without its outcome is given up; 0 for never */
    bool timed, has_origins, has_series, has_quantiles;
    bool probabilities; /* forecasts are kept away from 0 and 1 */
    double coverage;    /* of --interval, or 0 */
    bool calibrated;
    bool compares; /* with the median */
};

static inline bool has_intervals(const struct combiner_plan *plan) {
    return plan->coverage > 0 || plan->calibrated;
}

static inline bool has_steps(const struct combiner_plan *plan) {
    return plan->has_origins || plan->block != 1;
}

struct level { /* of the quantiles; without them there is one */
    struct mixer mixer;
    struct history history;
    struct band band;
};

struct combiner_row {
    struct moment origin, time; /* the same, if there are no origins; unused, if no times */
    size_t series;              /* its number in `series` */
    double quantile, outcome;
    bool has_horizon; /* by its table's own count */
    double horizon;
    size_t count;
    const size_t *names; /* of each value, as numbers in `names` */
    const double *values;
};

/* What has happened since the combiner was made or loaded. */
struct tally {
    size_t rounds, scored;
    double loss, median_loss;
    size_t blank, wild, repeated, revised, too_old, late;
    size_t old_outcomes;  /* that came when their rows could no longer be revised */
    size_t set_back;      /* rows that showed the last times to be outliers */
    size_t by_order;      /* outcomes that had nothing else to tell their row from its repeats */
    bool outcome_expired; /* that table had the outcome of `abandoned` */
    struct undoable_sum losses, median_losses; /* the terms of those two, for revisions */
};

struct combiner {
    struct combiner_plan plan;
    struct arena arena, outcome_arena;
    struct arena learning; /* of the mixers, intervals and evidence, which a revision replaces */
    bregman_status loss_failure;

    struct dictionary names, series, places;
    struct last_place {
        double slot;
        size_t number; /* plus 1, or 0 */
    } * last_places;   /* by series, to spare a search */
    size_t last_place_room;
    struct last_step {
        size_t round, step;
        double origin, time;
    } * last_steps; /* by series */
    size_t last_step_room;
    struct dictionary horizons; /* of each step, if the first row had one */
    size_t *seats; /* by name: 1 + its place in the mixers' vectors, or 0 until it is present */
    size_t experts, seat_room;
    struct level **levels;
    size_t level_count, level_room;

    struct pending_rows pending_rows;
    size_t serial, times, rounds, updates; /* so far */
    struct moment now;                     /* the latest origin */
    /* The longest period, in months, that every time so far begins, and every origin; or 0. */
    size_t time_months, origin_months;
    struct clock clock;          /* of the origins, if rows have times */
    double forgotten[2];         /* the latest origin of any pending row that has expired */
    struct row_key abandoned;    /* the last row that was given up without its outcome */
    struct moment skipped_until; /* the last origin since `now` that had only empty rows */
    size_t skipped;              /* how many such there were; they keep their places in blocks */
    size_t learned_round;        /* the latest from which anything is learned */
    size_t scored;               /* rows with a forecast and an outcome */
    double sorting_loss;         /* what sorting quantiles has added, on the rows learned */
    struct intervals intervals;
    struct evidence evidence;
    struct journal journal;
    struct amendment { /* to a row that this run has scored */
        struct kept_row *row;
        double other_outcome;
    } * amendments;
    size_t amendment_count, amendment_room;

    size_t file;                      /* repeats are counted afresh in each */
    struct dictionary known_outcomes; /* of times and series, from a table of their own */
    double *outcomes, *seated;
    size_t outcome_room, seated_room;
    struct forecast **batch;
    size_t batch_room;
    struct tally tally;
    bool brief; /* its archive is to leave out the places, and the rows that only wait or are
                   learned */
};

/* A combiner must not be moved. */
void bregman_combiner_init(struct combiner *combiner, const struct combiner_plan *plan);
void bregman_combiner_free(struct combiner *combiner);
void bregman_combiner_archive(struct combiner *combiner, struct archive *archive);
void bregman_levels_archive(struct combiner *combiner, struct archive *archive);

/* Each is BREGMAN_NOWHERE if memory has run out. */
size_t bregman_enter_level(struct combiner *combiner, double quantile);
size_t bregman_enter_place(struct combiner *combiner, size_t series, double slot);

/* 0 if the name has never been present. */
static inline size_t seat_of(const struct combiner *combiner, size_t name) {
    return name < combiner->seat_room ? combiner->seats[name] : 0;
}

/* Rows without a series have the number 0. */
static inline size_t series_count(const struct combiner *combiner) {
    return combiner->series.count > 0 ? combiner->series.count : 1;
}

/* The forecast that the caller gets. */
static inline double issued_value(const struct combiner *combiner,
                                  const struct pending_row *pending) {
    return combiner->plan.calibrated && !isnan(pending->lower) ? pending->lower
                                                               : pending->published;
}

static inline struct stretch *stretch_of(const struct combiner *combiner,
                                         const struct pending_row *pending) {
    return &combiner->levels[pending->level]->band.stretches[pending->step];
}

/* For what the evidence and the intervals will learn from the row, so that they cannot fail. */
static inline bool make_room_to_judge(struct combiner *combiner,
                                      const struct pending_row *pending) {
    return bregman_make_room_for_evidence(combiner, pending) &&
           (!has_intervals(&combiner->plan) || bregman_make_room_for_interval(combiner, pending));
}

/* ---- steps.c ---- */

/* For a row that is about to get its first forecast. False if memory has run out. */
bool bregman_find_step(struct combiner *combiner, const struct combiner_row *row,
                       struct pending_row *pending);
/* The table's own, which is NaN for rows that had none; or else its rank, from 1. */
double bregman_horizon_of_step(const struct combiner *combiner, size_t step);
void bregman_steps_archive(struct combiner *combiner, struct archive *archive);

/* ---- ladder.c ---- */

/* Publishes the fresh forecasts of all levels with this key. */
void bregman_finish_ladder(struct combiner *combiner, const struct row_key *key);

/* ---- Rows: combiner_rows.c ---- */

/* Forecasts the row unless it is known, and takes its outcome. *pending is NULL if the row gets
 * no forecast, and lasts until a row with a later origin is given. If a forecast is made, `weights`
 * may receive each name's. */
bregman_status bregman_take_row(struct combiner *combiner, const struct combiner_row *row,
                                struct pending_row **pending, double *weights,
                                bregman_error *error);

/* Plays some of `rows` rows like the first, whose values follow its own, if that can be done
 * faster. It may play none. A call's last row should go the usual way, so that its saved state is
 * the same. */
bregman_status bregman_stream_rows(struct combiner *combiner, const struct combiner_row *first,
                                   size_t rows, const double *outcomes, double *combined,
                                   size_t *played, bregman_error *error);

/* ---- Outcomes: combiner_outcomes.c ---- */

/* Call this on the pending rows of one origin, even after a failure, before their forecasts are
 * read or later rows given. */
bregman_status bregman_finish_rows(struct combiner *combiner, struct pending_row *const *group,
                                   size_t count, bregman_error *error);
/* Leaves the pending row to be finished. An outcome that differs from its last is a revision. */
bregman_status bregman_take_outcome(struct combiner *combiner, struct pending_row *pending,
                                    double outcome, bregman_error *error);
/* Swaps each revised outcome of this run's histories, but for the first `kept`, with the one
 * before: backwards to undo the revisions, and then forwards to restore them. */
void bregman_swap_amendments(struct combiner *combiner, size_t kept, bool backwards);
/* Notes the outcome of every row with this time and series. False if memory has run out. */
bool bregman_know_outcome(struct combiner *combiner, const double time[2], size_t series,
                          double outcome);
void bregman_forget_outcomes(struct combiner *combiner);
/* Sets `brings_outcome` on this row's repeats and levels. */
void bregman_expect_own_outcome(struct combiner *combiner, struct row_key key, bool expects);
/* Gives the noted outcomes to the rows that have come already. */
bregman_status bregman_apply_outcomes(struct combiner *combiner, bregman_error *error);
double bregman_known_outcome(const struct combiner *combiner, const double time[2], size_t series);

/* ---- How long pending rows are kept: combiner_memory.c ---- */

/* Starts the rounds for which a listed row is remembered. */
void bregman_remember(struct combiner *combiner, struct pending_row *pending);
/* Call this when a waiting row has got its outcome. */
void bregman_note_answer(struct combiner *combiner, struct pending_row *pending);
/* Call this when a round has been opened at the origin `now`. */
void bregman_age_pending(struct combiner *combiner, const double now[2]);
/* Refuses another round while the overdue rows fill their limit. */
bregman_status bregman_check_overdue(const struct combiner *combiner, bregman_error *error);

/* ---- relearning.c ---- */

/* A failure changes nothing. */
bregman_status bregman_relearn(struct combiner *combiner, bregman_error *error);

static inline bregman_status learn_revisions(struct combiner *combiner, bregman_error *error) {
    return combiner->journal.is_revised ? bregman_relearn(combiner, error) : BREGMAN_OK;
}

/* ---- Rounds: combiner.c ---- */

/* The pending rows of one update, last first, teach the mixers, intervals and evidence. False if
 * memory has run out. */
bool bregman_learn_update(struct combiner *combiner, void *const *rows, size_t count);

/* Moves the clock to a new row's origin, and opens a round if that calls for one. `due` is that of
 * the pending row, or NULL if there are no origins. */
bregman_status bregman_advance(struct combiner *combiner, const struct moment *origin,
                               const double *due, bregman_error *error);
/* Call this on a row with an origin, before bregman_advance. */
void bregman_note_periods(struct combiner *combiner, const struct combiner_row *row);
/* Notes the origin of a row without experts. The clock stays, as the row may yet be filled in. */
void bregman_skip_origin(struct combiner *combiner, const struct moment *origin);
/* Learns what a forecast of that round may know. */
bregman_status bregman_learn_before(struct combiner *combiner, size_t round, bregman_error *error);
/* Replaces `copy` by one that has learned every outcome, due or not. It has only what the
 * certificate and the next weights need. */
bregman_status bregman_combiner_ahead(struct combiner *combiner, struct combiner *copy,
                                      bregman_error *error);
/* The mixers' figures for the rows learned, summed over the levels. `regret` is left out. With
 * `newcomers` they also hold against experts that are yet to come, who have gained 0. */
void bregman_combiner_certify(struct combiner *combiner, bool newcomers,
                              bregman_guarantee *guarantee);
/* What publishing the pending row's forecast in its sorted place has added to its loss. */
double bregman_sorting_loss(const struct combiner *combiner, const struct pending_row *pending);
/* Refuses what the loss has no value for. NaN is missing, and passes. */
bregman_status bregman_check_value(const struct combiner *combiner, double value, bool is_outcome,
                                   bregman_error *error);

#endif
