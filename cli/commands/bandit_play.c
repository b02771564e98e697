/* bregman bandit play */
#include "bandit_messages.h"
#include "report/headlines.h"
#include "run.h"

#include <string.h>

static void describe_guarantee(FILE *stream, const bregman_value *summary) {
    const bregman_value *certificate = bregman_item(summary, "certificate");
    const bregman_value *regret = bregman_item(certificate, "regret");
    const char *reason = bregman_item(certificate, "reason")->text;
    fputc('\n', stream);
    print_line(stream, "Certificate, against %s", bregman_item(certificate, "against")->text);
    print_figure(stream, "regret", regret,
                 regret->number < 0 ? "negative: this run did better than that"
                                    : "how much worse this run did, in total");
    print_figure(stream, "its standard error", bregman_item(summary, "regret_standard_error"),
                 NULL);
    print_figure(stream, "regret limit", bregman_item(certificate, "regret_limit"),
                 "holds on 95% of runs");
    print_figure(stream, "linearized regret", bregman_item(certificate, "linearized_regret"),
                 "estimated from the cells that were seen");
    print_figure(stream, "bound", bregman_item(certificate, "bound"),
                 "holds on average over the draws");
    print_figure(stream, "worst-case bound", bregman_item(certificate, "worst_case_bound"),
                 "holds on average, for any table");
    if (reason)
        print_line(stream, "  Some figures are left out: %s.", reason);
}

static void describe(FILE *stream, const bregman_value *summary) {
    const size_t rounds = count_of(summary, "rounds");
    const size_t lifetime = count_of(summary, "lifetime_rounds");
    const size_t runs = count_of(summary, "runs");
    const size_t pending = count_of(summary, "pending");
    const bregman_value *baselines = bregman_item(summary, "baselines");
    print_line(stream, "Played %s on %s by the rule %s.", counted(summary, "rounds", "round").text,
               counted(summary, "arms", "arm").text, setting(summary, "rule"));
    describe_values(stream, summary);
    if (runs > 1)
        print_line(stream,
                   "Figures are means over %zu runs; a log or a saved state is the first's.", runs);
    if (pending > 0)
        print_line(stream, "%zu decision%s still to be learned from.", pending,
                   pending == 1 ? " is" : "s are");
    if (lifetime > rounds)
        print_line(stream, "The arms and the certificate cover all %zu rounds so far.", lifetime);
    if (rounds > 0) {
        fputc('\n', stream);
        print_line(stream, "Mean %s", value_word(summary));
        print_figure(stream, "this run",
                     bregman_item(summary, counts_losses(summary) ? "mean_loss" : "mean_reward"),
                     NULL);
        print_figure(stream, "even chances", bregman_item(baselines, "uniform"), NULL);
        const char *against = bregman_item(bregman_item(summary, "certificate"), "against")->text;
        print_figure(stream,
                     strstr(against, "set of arms") ? "best set of arms" : "best single arm",
                     bregman_item(baselines, "best_arm"), "in hindsight");
    }
    describe_arms(stream, summary);
    describe_guarantee(stream, summary);
}

const struct command bandit_play_command = {
    .name = "bandit play",
    .kind = "bandit",
    .operands = "TABLE...",
    .purpose = "choose one arm each round, and see only what it pays",
    .about = "Plays a bandit on a table with one row a round and one column an arm, of which it "
             "sees only the cells that it chooses. An empty cell is an arm that is not offered. "
             "Say whether the cells are --rewards or --losses. With --target, the arms are that "
             "column's classes, the right one has loss 0 and the others 1, and the other columns "
             "are context. -o writes a log for bandit learn "
             "and bandit evaluate.",
    .example = "bregman bandit play examples/headlines.csv --rewards -o log.csv",
    .flags = COMMON_FLAGS | ONLY(FLAG_REPORT),
    .omitted = (const char *const[]){"window", "default-reward", "log", "arm", "probability",
                                     "reward", "cost", "unseen", NULL},
    .most_files = (size_t)-1,
    .feed = feed_in_batches,
    .describe = describe,
    .headline = bandit_headline,
};
