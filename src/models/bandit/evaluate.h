/* The model of kind "evaluate": a fixed policy, judged on a log. */
#ifndef BREGMAN_MODELS_BANDIT_EVALUATE_H
#define BREGMAN_MODELS_BANDIT_EVALUATE_H

#include "models/bandit/bandit.h"

enum policy_kind { POLICY_NONE, POLICY_UNIFORM, POLICY_ARM, POLICY_COLUMN, POLICY_MODEL };

struct evaluation {
    struct log_reading log;
    enum policy_kind kind;
    const char *arm;      /* under POLICY_ARM */
    bregman_model *saved; /* under POLICY_MODEL */
    size_t saved_arms;    /* how many arms that model had */

    /* Decides nothing: it numbers the log's arms, and holds the range and the model of rewards. */
    struct bandit witness;
    bool directed;

    size_t not_offered; /* rows that were left out */

    /* The rows that have been weighed, so that no two files count the same ones. */
    struct provenance weighed;
    struct recognition overlap;
    size_t overlapping; /* rows of this file */
};

#define NO_POLICY "say what to evaluate with --policy uniform, arm:NAME, column:COL or model:FILE"

event_taker bregman_evaluate_event;

#endif
