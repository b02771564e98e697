/* The model of kind "bandit": typed rounds, tables of rewards, and logs. */
#ifndef BREGMAN_MODELS_BANDIT_BANDIT_H
#define BREGMAN_MODELS_BANDIT_BANDIT_H

#include "models/bandit/log.h"

struct bandit_job {
    struct log_reading log; /* tables use its context and --arms too */
    bool reads_logs;
    bool has_target; /* whose classes are the arms */

    /* One for each run. The first is the model: it alone is saved, logged and given typed calls. */
    struct bandit *runs;
    size_t run_count;
    struct provenance provenance;

    bool directed; /* whether anyone has said that the values are rewards, or losses */
    size_t slots;  /* in which tables are played. A log's own --slots is not saved */

    size_t rounds_before; /* at the start of this run */
    size_t table_rounds;  /* in this run */
    size_t table_slots;   /* that those filled */
    double uniform_total; /* what even chances would have got in those */
};

extern const struct option_spec bregman_bandit_options[];
extern const struct column_role bregman_bandit_roles[MOST_ROLES]; /* of a table of rounds */
/* Prepares the job, and the plan with which each of its runs is to be opened. */
bregman_status bregman_read_bandit_options(bregman_model *model, struct bandit_plan *plan,
                                           bregman_error *error);
/* Checks the options against a state that may have been loaded. */
bregman_status bregman_settle_bandit_options(bregman_model *model, const struct bandit_plan *plan,
                                             bregman_error *error);

struct label {
    const char *id; /* or NULL */
    bool is_made;   /* by the model, so that a log may well have other ids */
};

/* Has the first run decide, and keeps the decision's marks under the id that its log will show. */
bregman_status bregman_job_decide(struct bandit_job *job, const bregman_request *request,
                                  bregman_layout layout, struct label label, bool true_chances,
                                  struct decision **decision, bregman_error *error);

/* Refuses to turn a model of rewards into one of losses, or the reverse. */
bregman_status bregman_bandit_direct(struct bandit_job *job, bool losses, bregman_error *error);

/* The id that a decision gets if the caller gives none. Seeds differ in their ids, so that the logs
 * of two runs are not taken for one. */
enum { MADE_ID_SIZE = 48 };
void bregman_make_id(const struct bandit *bandit, size_t number, char id[MADE_ID_SIZE]);

/* Means over the runs, for the summary and the chart series. */
struct bandit_means {
    double ours, uniform, best_arm;
};
struct arm_means {
    double decisions, rewards, mean;
};
struct bandit_means bregman_bandit_means(const struct bandit_job *job, double regret);
struct arm_means bregman_arm_means(bregman_model *model, size_t arm);
/* Leaves a mark in the chart series, for the table's latest round. */
bregman_status bregman_mark_bandit(bregman_model *model, bregman_error *error);

/* The entries of bregman_bandit_job that other files hold, and their parts. */
certifier bregman_bandit_job_certify;
bregman_status bregman_bandit_job_limit(const bregman_model *model, bregman_figure *limit,
                                        bregman_error *error);
summariser bregman_bandit_summarise;
charter bregman_bandit_chart;
bregman_status bregman_open_table_schema(bregman_model *model, bregman_error *error);
guesser bregman_bandit_guess;
feeder bregman_bandit_feed;
event_taker bregman_bandit_learn_event;

#endif
