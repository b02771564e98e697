/* The public handle, and the table of functions through which it reaches each kind of model. */
#ifndef BREGMAN_MODELS_MODEL_H
#define BREGMAN_MODELS_MODEL_H

#include "base/files.h"
#include "base/kernels.h"
#include "base/options.h"
#include "base/summary.h"
#include "core/regret_check.h"
#include "models/forms.h"
#include "table/schema.h"

struct bregman_model {
    const struct job *job;
    void *state; /* the job's own, `state_size` bytes that start as zeros */
    struct options options;
    struct schema schema; /* a job that reads tables opens it */
    struct forms forms;
    bregman_callbacks callbacks;
    const struct kernels *kernels;
    struct chart_series *chart_series; /* NULL unless it is kept */
    struct known_files files;
    bool may_put_off;     /* while a brief summary is made */
    struct packed note;   /* then left by a certifier that has put off the regret */
    struct arena lasting; /* as long as the model */
    struct arena passing; /* until its next call */
};

/* The types of a job's entries, by which its header declares them. */
typedef bregman_status guesser(bregman_model *, const bregman_table *sample, bregman_error *);
typedef bregman_status feeder(bregman_model *, const bregman_table *, bregman_table *results,
                              bregman_table *trace, bregman_error *);
typedef bregman_status certifier(bregman_model *, bregman_guarantee *, bregman_error *);
typedef bregman_status summariser(bregman_model *, const bregman_guarantee *,
                                  struct branch *summary, struct branch *warnings, bregman_error *);
typedef bregman_status finisher(bregman_model *, struct packed note, struct branch *values,
                                bregman_error *);
typedef bregman_status charter(bregman_model *, struct branch *root, bregman_error *);

enum { MOST_PUT_OFF = 8 };

/* Entries marked "optional" may be NULL. Tables have been checked for shape before they arrive. */
struct job {
    const char *kind;
    const struct option_spec *options;
    /* Optional: MOST_ROLES rows, the spare ones empty. The schema is open before `open` is called,
     * and the options that the rows declare come before the others. */
    const struct column_role *roles;
    const struct column_role *log_roles; /* the same, but the job opens the schema on these */
    size_t state_size;

    /* Builds the state from the options and, after a load, from `saved`, which is else NULL. */
    bregman_status (*open)(bregman_model *, struct archive *saved, bregman_error *);
    void (*write)(bregman_model *, struct archive *); /* optional */
    void (*close)(bregman_model *); /* optional: frees what no arena of the model's holds */

    /* Optional: true if it has set *use, in place of the schema. `folded` may be NULL. */
    bool (*column_use)(const bregman_model *, const char *folded, bregman_use *use);

    /* A job that reads no tables has neither of these. */
    guesser *guess;
    feeder *feed;
    bool streams; /* it plays rows as they come, so they reach it through bregman_feed_in_order */
    bregman_status (*trace_open_round)(bregman_model *, bregman_table *,
                                       bregman_error *); /* optional */

    certifier *certify;
    /* Optional: for a learner that draws at random, a limit that holds on 95% of runs. */
    bregman_status (*regret_limit)(const bregman_model *, bregman_figure *, bregman_error *);
    /* Optional: adds up to two keys of its own to the summary's certificate. */
    void (*add_to_certificate)(bregman_model *, struct branch *certificate);
    /* Adds all but the certificate, which has just been worked out. */
    summariser *summarise;
    /* Optional: adds the values that it put off with this note, at most MOST_PUT_OFF. */
    finisher *finish_summary;
    /* Optional: brings the chart series's marks up to now, and adds all but their figures. */
    charter *chart;
};

extern const struct job bregman_play_job, bregman_combine_job, bregman_portfolio_job;
extern const struct job bregman_bandit_job, bregman_evaluate_job;
extern const struct job bregman_learn_job, bregman_simulate_job;

static inline enum promise promise_of(const bregman_model *model) {
    return model->job->regret_limit ? ON_AVERAGE : ON_EVERY_RUN;
}

/* The option that every job has. */
#define KERNELS_OPTION                                                                             \
    OPTION("kernels", "auto | portable | avx2 | avx512", "auto", "the vector instructions to use", \
           CHOICE, UNSAVED)

/* For a job that draws random numbers, and one that uses threads. The command passes on its own. */
#define SEED_OPTION OPTION("seed", "N", "0", "the seed of any random choices", CHOICE, FIXED)
#define THREADS_OPTION                                                                             \
    OPTION("threads", "N", NULL, "the most threads to use; results do not depend on it", CHOICE,   \
           UNSAVED)

/* Ends the last call's results. With a job, it also checks that the model is of that kind. */
bregman_status bregman_begin_call(bregman_model *model, const struct job *job,
                                  bregman_error *error);
/* Opens the schema on the job's roles and the options as they stand. */
bregman_status bregman_read_roles(bregman_model *model, bregman_error *error);
feeder bregman_feed_in_order;
bregman_status bregman_check_shape(const bregman_table *table, bregman_error *error);
bregman_status bregman_report_progress(bregman_model *model, size_t done, size_t total,
                                       bregman_error *error);

#endif
