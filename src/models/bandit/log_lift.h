/* A log's own lift over one of its arms, for `evaluate`. */
#ifndef BREGMAN_MODELS_BANDIT_LOG_LIFT_H
#define BREGMAN_MODELS_BANDIT_LOG_LIFT_H

#include "base/summary.h"
#include "stats/betting.h"
#include "stats/range.h"

#include <bregman/bandit.h>

enum { CENTRES = 5 };

/* All zeros, but for the control, has no rows. Free `draws`. */
struct log_lift {
    const char *control; /* NULL if lift was not asked for: the calls then do nothing */
    size_t rows, decisions;
    double received;
    bool has_slates;
    struct bets passed[CENTRES]; /* on the rows that chose another arm */
    struct control_draw {
        double least, probability, value;
    } * draws; /* which wait until the range is known */
    size_t draw_count, draw_room;
};

/* Takes a checked row, unless it did not offer the control. */
bregman_status bregman_note_lift(struct log_lift *log, const bregman_event *event,
                                 bregman_error *error);
/* Under the key "lift". Of costs it is what was saved. */
void bregman_add_lift(const struct log_lift *log, struct range range, struct branch *summary);

#endif
