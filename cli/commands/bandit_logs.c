/* bregman bandit learn, and bregman bandit evaluate */
#include "bandit_input.h"
#include "bandit_messages.h"
#include "report/headlines.h"

#include <string.h>

static bool assumes_largest_weight(const bregman_value *summary) {
    const char *assumed = bregman_item(summary, "assumed")->text;
    return assumed && strstr(assumed, "largest seen");
}

/* The interval takes the certificate's place. */
static void describe_estimates(FILE *stream, const bregman_value *summary, const char *whose) {
    const bregman_value *interval = bregman_item(summary, "interval");
    const char *reason = bregman_item(summary, "reason")->text;
    const char *assumed = bregman_item(summary, "assumed")->text;
    const bool has_slates = count_of(summary, "slots") > 1;
    fputc('\n', stream);
    if (reason)
        print_line(stream, "This log cannot say what the policy would get: %s.", reason);
    if (interval->type == BREGMAN_NULL)
        return;
    print_line(stream, "Mean %s of %s%s", value_word(summary), whose,
               has_slates ? ", summed over a slate's slots" : "");
    print_figure(stream, "self-normalised", bregman_item(summary, "snips"), NULL);
    print_figure(stream, "inverse propensity", bregman_item(summary, "ips"), NULL);
    print_figure(stream, "doubly robust", bregman_item(summary, "doubly_robust"), NULL);
    print_line(stream, "  %-20s %12.4g to %.4g", "95% interval", interval->items[0].number,
               interval->items[1].number);
    print_figure(stream, "the log itself", bregman_item(summary, "logged"), NULL);

    const int side = side_of_log(summary);
    fputc('\n', stream);
    if (side != 0)
        print_line(stream, "That is clearly %s than the log.", side > 0 ? "better" : "worse");
    else
        print_line(stream, "The interval holds the log's own mean, so no difference is shown.");
    print_line(stream, "The %s count as about %.0f of equal weight; the largest %s weight is %.4g.",
               has_slates ? "decisions" : "rows",
               bregman_item(summary, "effective_sample_size")->number,
               assumes_largest_weight(summary) ? "seen" : "possible",
               bregman_item(summary, "largest_weight")->number);
    const double uncovered = bregman_item(summary, "uncovered")->number;
    if (uncovered >= 0.00005)
        print_line(stream,
                   "The log may not cover %.2f%% of the policy's choices; the interval lets those "
                   "earn anything in the range.",
                   100 * uncovered);
    if (assumed)
        print_line(stream, "Assumed: %s.", assumed);
}

static void describe_left_out(FILE *stream, const bregman_value *summary, const char *key,
                              const char *why) {
    if (count_of(summary, key) > 0)
        print_line(stream, "Left out %s that %s.", counted(summary, key, "row").text, why);
}

static void describe_learning(FILE *stream, const bregman_value *summary) {
    print_line(stream, "Learned from %s among %s.", counted(summary, "rounds", "decision").text,
               counted(summary, "arms", "arm").text);
    describe_left_out(stream, summary, "trained_on", "the model had already learned");
    describe_values(stream, summary);
    describe_estimates(stream, summary, "the policy while it learned");
}

static void describe_lift(FILE *stream, const bregman_value *summary) {
    const bregman_value *lift = bregman_item(summary, "lift");
    if (lift->type == BREGMAN_NULL)
        return;
    const char *control = bregman_item(lift, "control")->text;
    const char *reason = bregman_item(lift, "reason")->text;
    const bregman_value *interval = bregman_item(lift, "interval");
    fputc('\n', stream);
    if (reason) {
        print_line(stream, "There is no lift over '%s': %s.", control, reason);
        return;
    }
    print_line(stream, "The log's lift over '%s', per %s, in %s", control,
               bregman_item(lift, "per")->text, counted(lift, "decisions", "decision").text);
    print_figure(stream, "estimate", bregman_item(lift, "estimate"), NULL);
    print_line(stream, "  %-20s %12.4g to %.4g", "always-valid 95%", interval->items[0].number,
               interval->items[1].number);
    if (assumes_largest_weight(summary))
        print_line(
            stream,
            "That interval assumes no largest weight: a column least_probability would narrow it.");
}

static void describe_evaluation(FILE *stream, const bregman_value *summary) {
    print_line(stream, "Evaluated %s on %s among %s.", setting(summary, "policy"),
               counted(summary, "rounds", "decision").text, counted(summary, "arms", "arm").text);
    describe_left_out(stream, summary, "trained_on", "the model was trained on");
    describe_left_out(stream, summary, "not_offered", "did not offer the policy's arm");
    describe_values(stream, summary);
    describe_estimates(stream, summary, "the policy");
    describe_lift(stream, summary);
}

#define ABOUT_LOGS                                                                                 \
    "A log has a row for each decision: the arm chosen, the probability that it had, and its "     \
    "reward or cost. Optional columns are id, time, arms (those offered, with | between them), "   \
    "arm_features (JSON, by arm) and least_probability; any others are context. A slate has a "    \
    "row for each slot, with slot (from 0) and slots. Vowpal Wabbit's "                            \
    "cb and cb_adf text is read "                                                                  \
    "as costs, and Personalizer's dsjson as rewards. -o writes each row's weight."

const struct command bandit_learn_command = {
    .name = "bandit learn",
    .kind = "bandit",
    .operands = "LOG...",
    .purpose = "learn a policy from a log of decisions",
    .about = "Learns a policy from logs, and estimates what it would have earned as it "
             "went. " ABOUT_LOGS,
    .example = "bregman bandit learn examples/visits.csv --save policy.model",
    .flags = (COMMON_FLAGS | ONLY(FLAG_REPORT) | ONLY(FLAG_FORMAT)) & ~ONLY(FLAG_TRACE),
    .omitted = (const char *const[]){"rewards", "losses", "target", "rule", "step", "runs", "delay",
                                     "window", "default-reward", "log", NULL},
    .implied = "log",
    .most_files = (size_t)-1,
    .feed = feed_logs,
    .describe = describe_learning,
    .headline = policy_headline,
};

const struct command bandit_evaluate_command = {
    .name = "bandit evaluate",
    .kind = "evaluate",
    .operands = "LOG...",
    .purpose = "estimate what another policy would have earned on a log",
    .about = "Estimates a policy's mean reward from the logs of another, with a 95% "
             "interval. " ABOUT_LOGS,
    .example = "bregman bandit evaluate examples/visits.csv --policy arm:numbers",
    .flags = (COMMON_FLAGS | ONLY(FLAG_REPORT) | ONLY(FLAG_FORMAT)) &
             ~(ONLY(FLAG_TRACE) | ONLY(FLAG_SAVE) | ONLY(FLAG_LOAD)),
    .most_files = (size_t)-1,
    .feed = feed_logs,
    .describe = describe_evaluation,
    .headline = policy_headline,
};
