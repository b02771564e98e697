/* GET /metrics, in Prometheus's text format. */
#include "service.h"

#include "io/plain_number.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

struct metric {
    const char *name, *help; /* a counter, if its name ends in _total */
};

static const struct metric OF_EXPERIMENTS[] = {
    {"decisions_total", "Decisions made."},
    {"rewards_total", "Rewards that came within their window."},
    {"late_rewards_total", "Rewards that came after their window."},
    {"default_rewards_total", "Windows that closed without a reward."},
    {"refused_total", "Decisions and rewards that were refused."},
    {"pending_decisions", "Decisions that await a reward."},
    {"leader_confidence", "How surely the leading arm beats every rival."},
    {"alarms_total", "Changes in what pays that the learner has noticed."},
    {"lift", "The mean reward received, less the control's."},
    {"lift_low", "The low end of the lift's interval."},
    {"lift_high", "The high end of the lift's interval."}};

static const struct metric OF_ARMS[] = {
    {"arm_decisions_total", "Closed decisions that chose the arm."},
    {"arm_mean_reward", "The mean of their rewards."},
    {"arm_reward_low", "The low end of the arm's interval."},
    {"arm_reward_high", "The high end of the arm's interval."},
    {"arm_is_winner", "1 if the arm is the winner, else 0."}};

enum {
    EXPERIMENT_METRICS = sizeof OF_EXPERIMENTS / sizeof *OF_EXPERIMENTS,
    ARM_METRICS = sizeof OF_ARMS / sizeof *OF_ARMS,
    FAMILIES = EXPERIMENT_METRICS + ARM_METRICS,
    MOST_ARMS_SHOWN = 10000 /* by all experiments: Prometheus keeps each line as a series */
};

/* The lines of one metric must stand together, so each is gathered in a stream of its own. */
struct family {
    struct metric metric;
    FILE *stream;
    char *text;
    size_t size;
};

static void print_heading(FILE *stream, struct metric metric) {
    fprintf(stream, "# HELP bregman_%s %s\n# TYPE bregman_%s %s\n", metric.name, metric.help,
            metric.name, strstr(metric.name, "_total") ? "counter" : "gauge");
}

/* No name holds a line break. */
static void print_sample(const struct family *family, const char *experiment, const char *arm,
                         double value) {
    if (isnan(value))
        return;
    fprintf(family->stream, "bregman_%s{experiment=\"%s%s", family->metric.name, experiment,
            arm ? "\",arm=\"" : "");
    for (; arm && *arm; arm++) {
        if (*arm == '"' || *arm == '\\')
            fputc('\\', family->stream);
        fputc(*arm, family->stream);
    }
    char digits[PLAIN_NUMBER_SIZE];
    plain_number_write(value, digits);
    fprintf(family->stream, "\"} %s\n", digits);
}

static void print_arm(const struct family *families, const char *experiment,
                      const bregman_standing *arm, const char *winner) {
    const double values[ARM_METRICS] = {(double)arm->decisions, arm->mean, arm->low, arm->high,
                                        winner && strcmp(winner, arm->name) == 0};
    for (size_t i = 0; i < ARM_METRICS; i++)
        print_sample(&families[EXPERIMENT_METRICS + i], experiment, arm->name, values[i]);
}

/* With more arms than its `share`, it shows the most chosen and the winner. */
static void print_arms(const struct family *families, const struct experiment *experiment,
                       const char *winner, size_t share) {
    bregman_standing most[FEW_ARMS], arm;
    const bool shows_all = !bregman_contest_standing(experiment->contest, share, &arm);
    bool lacks_winner = winner != NULL;
    for (size_t i = 0, count = shows_all ? 0 : most_chosen(experiment, most); i < count; i++) {
        print_arm(families, experiment->name, &most[i], winner);
        lacks_winner = lacks_winner && strcmp(winner, most[i].name) != 0;
    }
    for (size_t i = 0;
         (shows_all || lacks_winner) && bregman_contest_standing(experiment->contest, i, &arm); i++)
        if (shows_all || strcmp(winner, arm.name) == 0)
            print_arm(families, experiment->name, &arm, winner);
}

static void print_experiment(const struct family *families, const struct experiment *experiment,
                             size_t share) {
    const struct tally *tally = &experiment->tally;
    const bregman_verdict winner = bregman_contest_verdict(experiment->contest);
    const bregman_lift lift = lift_of(experiment);
    const double values[EXPERIMENT_METRICS] = {(double)tally->decisions,
                                               (double)tally->rewards,
                                               (double)tally->late,
                                               (double)tally->defaulted,
                                               (double)experiment->refused,
                                               (double)pending_in(tally),
                                               winner.confidence,
                                               (double)bregman_alarms(experiment->learner),
                                               lift.estimate,
                                               lift.low,
                                               lift.high};
    for (size_t i = 0; i < EXPERIMENT_METRICS; i++)
        print_sample(&families[i], experiment->name, NULL, values[i]);
    print_arms(families, experiment, winner.winner, share);
}

static bool print_experiments(FILE *stream, const struct service *service) {
    struct family families[FAMILIES] = {0};
    bool sound = true;
    for (size_t i = 0; i < FAMILIES; i++) {
        families[i].metric =
            i < EXPERIMENT_METRICS ? OF_EXPERIMENTS[i] : OF_ARMS[i - EXPERIMENT_METRICS];
        families[i].stream = open_memstream(&families[i].text, &families[i].size);
        sound = sound && families[i].stream;
    }
    for (size_t i = 0; sound && i < service->count; i++) {
        tell_age(service->experiments[i], service->now.clock);
        print_experiment(families, service->experiments[i], MOST_ARMS_SHOWN / service->count);
    }
    for (struct family *family = families; family < families + FAMILIES; family++) {
        sound = family->stream && fclose(family->stream) == 0 && sound;
        print_heading(stream, family->metric);
        if (sound)
            fwrite(family->text, 1, family->size, stream);
        free(family->text);
    }
    return sound;
}

static void print_count(FILE *stream, const char *name, const char *help, size_t count) {
    print_heading(stream, (struct metric){name, help});
    fprintf(stream, "bregman_%s %zu\n", name, count);
}

static void print_server(FILE *stream, const struct service *service) {
    const struct vitals *vitals = &service->vitals;
    print_count(stream, "commits_total", "Transactions put on disk.", service->commits);
    print_count(stream, "failed_commits_total", "Transactions that failed.", service->failures);
    print_count(stream, "connections", "Open connections.", vitals->connections);
    print_heading(stream, (struct metric){"replies_total", "HTTP replies, by status."});
    for (size_t status = 0; status < STATUS_COUNT; status++)
        if (vitals->replies[status] > 0)
            fprintf(stream, "bregman_replies_total{code=\"%zu\"} %zu\n", status,
                    (size_t)vitals->replies[status]);
}

void show_metrics(struct service *service, struct call *call) {
    char *text = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&text, &size);
    bool sound = stream && print_experiments(stream, service);
    if (stream) {
        print_server(stream, service);
        sound = fclose(stream) == 0 && sound;
    }
    reply_with(call, 200, "text/plain; version=0.0.4; charset=utf-8", text, size);
    if (!sound)
        refuse(call, 503, "out of memory");
}
