/* A policy's estimated value, and plain words for when the log cannot tell. */
#include "models/bandit/log.h"

/* Beyond this share of a policy's choices unaccounted for, a single figure would mislead. */
static const double TOLERATED = 0.05;
static const double FEW_ROWS = 30;

/* True probabilities give weights whose mean is 1, or less if the log lacks some of the policy's
 * choices. The excess is measured in standard errors. */
static bool has_excess_weight(const struct estimate *estimate) {
    return (1 - 1 / estimate->mean_weight) * sqrt(estimate->effective_sample_size) > 5;
}

static bool is_contradicted(const struct estimate *estimate) {
    return has_excess_weight(estimate) && estimate->mean_weight > 1 + TOLERATED;
}

static const char *why_no_estimate(const struct tally *tally, const struct bandit *bandit,
                                   const struct estimate *estimate, struct arena *arena) {
    if (estimate->untried > TOLERATED)
        return bregman_format(
            arena,
            "%.3g%% of the policy's choices are of arms that the log never tried, such as '%.100s'",
            100 * estimate->untried, arm_name(bandit, estimate->untried_arm));
    if (is_contradicted(estimate))
        return bregman_format(
            arena,
            "the weights average %.3g, not 1, so the log chose as the policy would more often than "
            "its probabilities allow. Check those, give all the rows in their first order, and "
            "--ignore any column that was not known at the decision",
            estimate->mean_weight);
    if (estimate->mean_weight == 0)
        return "the log never chose what the policy would have";
    if (estimate->unseen > TOLERATED &&
        (double)tally->certain_rows > TOLERATED * (double)tally->rows)
        return "the log's own policy did not choose at random, so it says nothing of the arms that "
               "it passed over";
    return NULL;
}

/* Why the rows that were weighed may include some that the policy had learned; or NULL. */
static const char *why_not_fresh(const struct log_reading *log) {
    if (log->mingled)
        return "some of these rows were learned by the model, but nothing tells them from the "
               "others: give each decision an id of its own, or keep the rows in their first order";
    if (log->unvouched)
        return "the model began in version 1, which kept too little to know its rows again. If "
               "it has seen none of these, say so with --unseen";
    return NULL;
}

static void warn(const struct tally *tally, const struct estimate *estimate,
                 struct branch *warnings) {
    const double decisions = (double)tally->decisions, effective = estimate->effective_sample_size;
    if (tally->whole_slates < (1 - TOLERATED) * decisions)
        bregman_add_text(warnings, NULL,
                         "some slots have fewer rows than others, and the figures count only the "
                         "rows that were weighed; if slot is only context, give --slots 1");
    if (estimate->model_peeked)
        bregman_add_text(warnings, NULL,
                         "there is no doubly robust estimate, as the rows give their own draws "
                         "away: keep them in their first order, and --ignore any column that was "
                         "not known at the decision");
    if (estimate->unseen > TOLERATED || has_excess_weight(estimate))
        WARN(warnings,
             "the weights average %.3g, not 1: the log seldom chose as "
             "the policy would, or its probabilities are wrong, or it "
             "needs a column named arms to say which were on offer",
             estimate->mean_weight);
    if (effective < FEW_ROWS && effective < decisions / 2)
        WARN(warnings,
             "the estimate rests on about %.3g of the %zu %s: go by "
             "the interval",
             effective, tally->decisions, tally->most_slots > 1 ? "decisions" : "rows");
}

void bregman_warn_of_twins(const struct bandit *bandit, struct branch *warnings) {
    struct names names;
    const size_t twin = bregman_fold_arms(bandit, &names, warnings->arena)
                            ? bregman_names_repeated(&names)
                            : BREGMAN_NOWHERE;
    if (twin != BREGMAN_NOWHERE)
        WARN(warnings,
             "the arm '%.100s' differs from another only in its case, "
             "and counts as an arm of its own",
             names.written[twin]);
}

void bregman_add_range(struct branch *summary, struct range range) {
    bregman_add_text(summary, "better", range.losses ? "lower" : "higher");
    bregman_add_numbers(summary, "range", (double[]){range.low, range.high}, 2);
}

#define ASSUMED_WEIGHT                                                                             \
    "no weight could have been larger than the largest seen, as the log does not give each "       \
    "round's least probability"
#define ASSUMED_SLOTS                                                                              \
    "slots do not interact, so what an arm earns in one does not depend on the arms in the others"

static const char *assumptions(const struct tally *tally) {
    if (tally->most_slots > 1)
        return tally->heaviest_assumed ? ASSUMED_SLOTS "; and " ASSUMED_WEIGHT : ASSUMED_SLOTS;
    return tally->heaviest_assumed ? ASSUMED_WEIGHT : NULL;
}

void bregman_add_estimates(struct log_reading *log, const struct bandit *bandit,
                           const char *why_none, struct branch *summary, struct branch *warnings) {
    struct tally *tally = &log->tally;
    const struct range range = bandit->plan.range;
    struct estimate estimate = bregman_estimate(tally, bandit->names.count, range);
    const char *doubt = tally->rows > 0 ? why_not_fresh(log) : NULL;
    const char *reason =
        doubt                 ? doubt
        : tally->rows > 0     ? why_no_estimate(tally, bandit, &estimate, summary->arena)
        : log->trained_on > 0 ? "the model was trained on every row: give it a later log"
                              : why_none;
    bregman_warn_of_twins(bandit, warnings);
    if (log->shuffled)
        bregman_add_text(warnings, NULL,
                         "new rows may have been left out too, as a model of so many rows knows "
                         "its oldest only by their neighbours: keep the rows in their first order");
    if (doubt || is_contradicted(&estimate))
        estimate.interval[0] = NAN;
    if (reason)
        estimate.ips = estimate.snips = estimate.doubly_robust = NAN;
    else
        warn(tally, &estimate, warnings);
    bregman_add_count(summary, "trained_on", log->trained_on);
    bregman_add_number(summary, range.losses ? "mean_loss" : "mean_reward", estimate.snips);
    bregman_add_number(summary, "ips", estimate.ips);
    bregman_add_number(summary, "snips", estimate.snips);
    bregman_add_number(summary, "doubly_robust", estimate.doubly_robust);
    bregman_add_numbers(summary, "interval", isnan(estimate.interval[0]) ? NULL : estimate.interval,
                        2);
    bregman_add_text(summary, "reason", reason);
    bregman_add_number(summary, "logged", estimate.logged);
    bregman_add_number(summary, "effective_sample_size", estimate.effective_sample_size);
    bregman_add_number(summary, "mean_weight", estimate.mean_weight);
    bregman_add_number(summary, "uncovered", estimate.uncovered);
    bregman_add_number(summary, "largest_weight", estimate.heaviest);
    bregman_add_text(summary, "assumed", assumptions(tally));
    if (tally->most_slots > 1)
        bregman_add_count(summary, "slots", tally->most_slots);
}

void bregman_add_context(const struct log_reading *log, struct branch *summary) {
    bregman_add_names(summary, "context",
                      log->loose.names.count > 0 ? &log->loose.names : &log->context->names);
}
