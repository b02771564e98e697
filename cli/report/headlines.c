#include "headlines.h"

#include "commands/bandit_messages.h"

#include <math.h>
#include <string.h>

static double number(const bregman_value *object, const char *key) {
    return bregman_item(object, key)->number;
}

static double baseline(const bregman_value *summary, const char *key) {
    return number(bregman_item(summary, "baselines"), key);
}

/* Three significant digits; whole thousands are written out, in groups. */
static struct line figure(double value) {
    struct line digits, grouped = {""};
    const bool whole = fabs(value) >= 999.5 && fabs(value) < 1e15;
    snprintf(digits.text, sizeof digits.text, whole ? "%.0f" : "%.3g", value);
    const size_t length = strlen(digits.text);
    for (size_t from = 0, to = 0; whole && from < length; from++) {
        if (from > (size_t)(value < 0) && (length - from) % 3 == 0)
            grouped.text[to++] = ',';
        grouped.text[to++] = digits.text[from];
    }
    return whole ? grouped : digits;
}

static struct line with_noun(double count, const char *noun) {
    struct line words;
    snprintf(words.text, sizeof words.text, "%.24s %s%s", figure(count).text, noun,
             count == 1 ? "" : "s");
    return words;
}

/* Such as "14% lower than". A percentage would mislead unless both are of one sign. */
static struct line compared(double ours, double theirs) {
    const char *side = ours < theirs ? "lower" : "higher";
    const double percent = 100 * fabs(ours / theirs - 1);
    struct line words = {"about the same as"};
    if (ours == theirs || percent < 0.05)
        return words;
    if (!(ours >= 0 && theirs > 0))
        snprintf(words.text, sizeof words.text, "%.24s %s than", figure(fabs(ours - theirs)).text,
                 side);
    else if (percent >= 200)
        snprintf(words.text, sizeof words.text, "%.24s times", figure(ours / theirs).text);
    else
        snprintf(words.text, sizeof words.text, "%.*f%% %s than",
                 percent < 9.95 || (percent > 99 && percent < 100), percent, side);
    return words;
}

void play_headline(FILE *stream, const bregman_value *summary) {
    const bregman_value *certificate = bregman_item(summary, "certificate");
    const double regret = number(certificate, "regret"), bound = number(certificate, "bound");
    const double linearized = number(certificate, "linearized_regret");
    const double on_average = number(certificate, "worst_case_bound"); /* of a rule that draws */
    const char *against = bregman_item(certificate, "against")->text;
    if (number(summary, "lifetime_rounds") == 0) {
        fputs("No round was played.", stream);
        return;
    }
    fprintf(stream, "Over %s the learner ",
            with_noun(number(summary, "lifetime_rounds"), "round").text);
    if (!isnan(regret))
        fprintf(stream, "lost %s %s than %s", figure(fabs(regret)).text,
                regret < 0 ? "less" : "more", against);
    else if (!isnan(linearized))
        fprintf(stream, "had a regret of at most %s against %s", figure(linearized).text, against);
    else if (!isnan(number(summary, "mean_loss")))
        fprintf(stream, "had a mean loss of %s", figure(number(summary, "mean_loss")).text);
    else
        fputs("saw only gradients", stream);
    if (!isnan(bound))
        fprintf(stream, ", where the theory allows a regret of %s.", figure(bound).text);
    else if (!isnan(on_average))
        fprintf(stream, ", where the theory allows a regret of %s on average.",
                figure(on_average).text);
    else
        fputs(", and no bound covers the run.", stream);
}

void combine_headline(FILE *stream, const bregman_value *summary) {
    const double loss = number(summary, "mean_loss"), median = baseline(summary, "median");
    if (isnan(loss))
        fputs("No forecast of this run has met its outcome yet, so there is nothing to judge.",
              stream);
    else if (!isnan(median))
        fprintf(stream,
                "The combined forecast’s loss was %s that of the best single forecaster, %s "
                "that of a plain average, and %s that of the median.",
                compared(loss, baseline(summary, "best_expert")).text,
                compared(loss, baseline(summary, "mean")).text, compared(loss, median).text);
    else
        fprintf(stream,
                "The combined forecast’s loss was %s that of the best single forecaster, and %s "
                "that of a plain average.",
                compared(loss, baseline(summary, "best_expert")).text,
                compared(loss, baseline(summary, "mean")).text);
}

void portfolio_headline(FILE *stream, const bregman_value *summary) {
    const double wealth = number(summary, "wealth"), hold = baseline(summary, "hold");
    const double rounds = number(summary, "lifetime_rounds");
    if (rounds == 0)
        fputs("No round was played.", stream);
    else if (isnan(wealth) || isnan(hold))
        fprintf(stream, "Over %s wealth grew too great to count.", with_noun(rounds, "round").text);
    else
        fprintf(
            stream,
            "Over %s the portfolio turned 1 into %s, which is %s the %s from buying and holding.",
            with_noun(rounds, "round").text, figure(wealth).text, compared(wealth, hold).text,
            figure(hold).text);
}

void learn_headline(FILE *stream, const bregman_value *summary) {
    const double loss = number(summary, "mean_loss"), accuracy = number(summary, "accuracy");
    const double constant = baseline(summary, "constant");
    if (isnan(loss)) {
        fprintf(stream, "Of %s, none had a label to judge the model by.",
                with_noun(number(summary, "rounds"), "row").text);
        return;
    }
    fprintf(stream, "On %s the model", with_noun(number(summary, "labelled"), "row").text);
    if (isnan(accuracy))
        fputs("’s", stream);
    else /* 100% must mean every row */
        fprintf(stream, " was right %.1f%% of the time, and its",
                fmin(100 * accuracy, accuracy < 1 ? 99.9 : 100));
    if (isnan(constant))
        fprintf(stream, " mean loss was %s.", figure(loss).text);
    else
        fprintf(stream, " loss was %s that of a guess without features.",
                compared(loss, constant).text);
}

void bandit_headline(FILE *stream, const bregman_value *summary) {
    const double mean = number(summary, counts_losses(summary) ? "mean_loss" : "mean_reward");
    const double best = baseline(summary, "best_arm");
    if (isnan(mean) || number(summary, "rounds") == 0) {
        fputs("No decision of this run has met its outcome, so there is nothing to judge.", stream);
        return;
    }
    fprintf(stream, "Over %s the bandit’s mean %s was %s that of choosing at random",
            with_noun(number(summary, "rounds"), "round").text, value_word(summary),
            compared(mean, baseline(summary, "uniform")).text);
    if (!isnan(best))
        fprintf(stream, ", and %s that of %s", compared(mean, best).text,
                bregman_item(bregman_item(summary, "certificate"), "against")->text);
    fputc('.', stream);
}

void policy_headline(FILE *stream, const bregman_value *summary) {
    const bregman_value *interval = bregman_item(summary, "interval");
    const char *reason = bregman_item(summary, "reason")->text;
    const double logged = number(summary, "logged");
    if (reason || interval->type == BREGMAN_NULL) {
        fprintf(stream, "This log cannot say what the policy would get: %s.",
                reason ? reason : "it has no rows");
        return;
    }
    const int side = side_of_log(summary);
    fprintf(stream,
            "%s: its mean %s would be about %s (95%% interval %s to %s), against the log’s %s.",
            side > 0   ? "The policy is clearly better than the log"
            : side < 0 ? "The policy is clearly worse than the log"
                       : "The policy is not shown to differ from the log",
            value_word(summary), figure(number(summary, "snips")).text,
            figure(interval->items[0].number).text, figure(interval->items[1].number).text,
            figure(logged).text);
}

/* The lesser of a rule's bounds. NaN if it has neither. */
static double limit_of(const bregman_value *result) {
    return fmin(number(result, "bound"), number(result, "worst_case_bound"));
}

static void judge_bounds(FILE *stream, const bregman_value *results) {
    size_t bounded = 0;
    for (const bregman_value *rule = results->items; rule < results->items + results->count;
         rule++) {
        if (number(rule, "mean_regret") > limit_of(rule) + 1e-9 * (1 + fabs(limit_of(rule)))) {
            fprintf(stream, "; %.80s ended above its bound of %s", rule->key,
                    figure(limit_of(rule)).text);
            return;
        }
        bounded += !isnan(limit_of(rule));
    }
    if (bounded > 0)
        fputs(results->count == 1         ? ", which is within its bound"
              : bounded == results->count ? "; each ended within its bound"
                                          : "; each rule with a bound ended within it",
              stream);
}

void simulate_headline(FILE *stream, const bregman_value *summary) {
    const bregman_value *results = bregman_item(summary, "results");
    const bregman_value *best = results->items, *worst = best;
    for (const bregman_value *rule = best; rule < results->items + results->count; rule++) {
        best = number(rule, "mean_regret") < number(best, "mean_regret") ? rule : best;
        worst = number(rule, "mean_regret") > number(worst, "mean_regret") ? rule : worst;
    }
    const double least = number(best, "mean_regret"), most = number(worst, "mean_regret");
    const double noise = 2 * hypot(number(best, "standard_error"), number(worst, "standard_error"));
    const char *measure =
        strstr(bregman_item(summary, "measure")->text, "regret") ? "regret" : "excess loss";
    const char *mean = number(summary, "runs") > 1 ? "mean " : "";
    fprintf(stream, "After %s, ", with_noun(number(summary, "rounds"), "round").text);
    if (results->count == 1)
        fprintf(stream, "the %s%s of %.80s was %s", mean, measure, best->key, figure(least).text);
    else if (least == most)
        fprintf(stream, "every rule’s %s%s was %s", mean, measure, figure(least).text);
    else if (most - least <= noise)
        fprintf(stream, "no rule was clearly best, the %s%s running from %s to %s", mean, measure,
                figure(least).text, figure(most).text);
    else
        fprintf(stream, "%.80s had the least %s%s (%s) and %.80s the most (%s)", best->key, mean,
                measure, figure(least).text, worst->key, figure(most).text);
    judge_bounds(stream, results);
    fputc('.', stream);
}
