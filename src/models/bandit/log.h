/* Reading a log of decisions: what `bandit learn` and `bandit evaluate` share. */
#ifndef BREGMAN_MODELS_BANDIT_LOG_H
#define BREGMAN_MODELS_BANDIT_LOG_H

#include "models/bandit/agent.h"
#include "models/bandit/context.h"
#include "models/bandit/recognition.h"
#include "models/model.h"
#include "stats/off_policy.h"
#include "table/tables.h"

/* The columns that a log may have. */
enum role {
    ROLE_ARM,
    ROLE_PROBABILITY,
    ROLE_REWARD,
    ROLE_COST,
    ROLE_ARMS,
    ROLE_LEAST,
    ROLE_FEATURES, /* of the arms, as JSON */
    ROLE_ID,
    ROLE_TIME,
    ROLE_POLICY,
    ROLE_SLOT,
    ROLE_SLOTS,
    ROLE_CONTEXT, /* more of it, as JSON */
    ROLE_RECORD,  /* of no use here, but no context either */
    ROLE_REST,
    ROLE_COUNT
};
extern const struct column_role bregman_log_roles[MOST_ROLES];

/* An event that has been checked. */
struct log_row {
    const bregman_event *event;
    struct fingerprint print;
    bool is_known; /* to the policy, which must then leave it out */
};

/* `chance` is the policy's for the logged arm, or NaN if the row is left out or that is not yet
 * known. */
typedef bregman_status event_taker(bregman_model *, const struct log_row *, double *chance,
                                   bregman_error *);

/* The state of both kinds of model begins with this. */
struct log_reading {
    event_taker *take;
    bool lists_checked;
    struct context own_context, *context;
    struct context loose;     /* the columns of a file whose context is partly JSON */
    bregman_request declared; /* by --arms */
    size_t slots;             /* by --slots; or 0 */

    bregman_arm *known; /* for a log that does not say which arms were offered */
    size_t known_count, known_room;
    struct arena arena;
    struct tally tally;
    size_t rows; /* in this run, those left out included */

    const struct provenance *provenance; /* the policy's, or NULL */
    struct recognition learned;
    size_t trained_on;      /* how many of its rows this run has left out */
    bool mingled;           /* whether it has met others, which it could not single out */
    bool shuffled;          /* whether it may have left out new ones with them */
    bool unseen, unvouched; /* --unseen; and whether a row has needed it */
};

#define TEXT_OPTION(name, accepts, help) OPTION(name, accepts, NULL, help, TEXT, REPLACEABLE)
#define RANGE_OPTION                                                                               \
    OPTION("range", "LO,HI", NULL,                                                                 \
           "the least and most possible (default: 0,1, or a log's wider span)", NUMBERS, FIXED)
#define UNSEEN_OPTION                                                                              \
    OPTION("unseen", "", NULL,                                                                     \
           "these rows are new to the model; one saved in version 1 cannot tell", FLAG, UNSAVED)
#define LOG_OPTIONS                                                                                \
    TEXT_OPTION("arm", "COL", "the column of chosen arms (default: arm)"),                         \
        TEXT_OPTION("probability", "COL", "the chance that each had (default: probability)"),      \
        TEXT_OPTION("reward", "COL", "what it earned, if higher is better (default: reward)"),     \
        TEXT_OPTION("cost", "COL", "what it cost, if lower is better (default: cost)"),            \
        TEXT_OPTION("arms", "A,B", "all the arms, if the file lists none (default: those seen)"),  \
        OPTION("slots", "N", NULL, "each decision is a slate of N arms", CHOICE, UNSAVED),         \
        TEXT_OPTION("ignore", "A,B", "columns to leave out; * matches anything"),                  \
        TEXT_OPTION("categorical", "A,B", "columns of context whose numbers are only names"),      \
        TEXT_OPTION("text", "A,B", WORDS_OPTION_HELP), UNSEEN_OPTION, RANGE_OPTION

/* Reads --range, whose ends are 0 and 1 if it is absent. */
bregman_status bregman_read_range(const struct options *options, struct range *range,
                                  bregman_error *error);

bregman_status bregman_open_log(bregman_model *model, event_taker *take, bregman_error *error);
/* Starts a file. The first needs no such call. */
bregman_status bregman_begin_log(bregman_model *model, bregman_error *error);
/* A misspelt --ignore would let a column into the context unnoticed. Only the first file is held to
 * the lists, as later ones may drop columns. */
bregman_status bregman_check_column_lists(bregman_model *model, const struct binding *binding,
                                          bregman_error *error);
void bregman_close_log(struct log_reading *log);

/* Every arm of the bandit, and after them `extra` if that is new or else NULL. */
bregman_status bregman_offer_known(struct log_reading *log, const struct bandit *bandit,
                                   const char *extra, bregman_request *request,
                                   bregman_error *error);

/* What the tally needs of an event alone. */
struct observation bregman_observation_of(const bregman_event *event);

/* Some events, from an array or a table. Each lasts until the next is read. */
struct event_source {
    size_t count;
    bool costs;
    void *state;
    bregman_status (*read)(void *state, size_t row, bregman_event *, bregman_error *);
};

/* Shows a file's first events ahead. A faulty one is refused only when it is taken. */
bregman_status bregman_preview_source(struct log_reading *log, struct event_source source,
                                      bregman_error *error);
/* Checks each event and hands it over. An error has the role at fault as its column. */
bregman_status bregman_feed_source(bregman_model *model, struct event_source source,
                                   bregman_table *results, bregman_error *error);

/* `policy` names the column of a policy's arms, or is NULL. */
bregman_status bregman_open_log_schema(bregman_model *model, const char *policy,
                                       bregman_error *error);
/* Checks the columns, and previews the rows. An empty table passes. */
guesser bregman_guess_log;
feeder bregman_feed_log;

/* The key "context". */
void bregman_add_context(const struct log_reading *log, struct branch *summary);
/* The keys "better" and "range". */
void bregman_add_range(struct branch *summary, struct range range);
/* Of arms whose names differ only in case. */
void bregman_warn_of_twins(const struct bandit *bandit, struct branch *warnings);
/* Adds the estimates and what weakens them. `bandit` has the arms and the range. `why_none` is the
 * reason to give if no row could be used. */
void bregman_add_estimates(struct log_reading *log, const struct bandit *bandit,
                           const char *why_none, struct branch *summary, struct branch *warnings);

/* For a chart series: after each event, and at the end. */
void bregman_log_follow(bregman_model *model, const bregman_event *event);
void bregman_chart_log(bregman_model *model, struct range range, struct branch *root);

#endif
