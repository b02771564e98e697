#include "commands/combine_messages.h"

#include <math.h>
#include <string.h>

/* Our loss over the median's, such as "-12%". It is null if the median lost nothing. */
static struct line change(const bregman_value *ratio) {
    struct line words = {""};
    const double percent = 100 * (ratio->number - 1);
    if (ratio->type == BREGMAN_NULL)
        append(&words, "above its 0");
    else if (percent >= 900)
        append(&words, "%.3g times", ratio->number);
    else
        append(&words, "%+.*f%%", fabs(percent) < 9.95 || percent <= -99.5, percent);
    return words;
}

static const char *in_words(const bregman_value *evidence) {
    const char *verdict = bregman_item(evidence, "verdict")->text;
    const double ratio = bregman_item(evidence, "ratio")->number;
    if (strcmp(verdict, "undecided") != 0)
        return ratio < 1 ? "a gain beyond chance in the usual round"
                         : "worse beyond chance in the usual round";
    return ratio == 1  ? "no difference"
           : ratio < 1 ? "a gain that could still be chance"
                       : "worse, but that could be chance";
}

static void describe_series(FILE *stream, const bregman_value *evidence) {
    const bregman_value *table = bregman_item(evidence, "by_series");
    const bregman_value *names = bregman_item(table, "series"),
                        *ratios = bregman_item(table, "ratio");
    const size_t count = names->count;
    if (count > 1)
        print_line(stream, "  by series   lower in %zu of %zu, from %s (%.40s) to %s (%.40s)",
                   count_of(evidence, "better_series"), count, change(ratios->items).text,
                   names->items->text, change(&ratios->items[count - 1]).text,
                   names->items[count - 1].text);
    if (bregman_item(evidence, "series_p_value")->number <= 0.05)
        print_line(stream, "              so %s is beyond chance, if the series are independent",
                   count_of(evidence, "better_series") > count_of(evidence, "worse_series")
                       ? "many"
                       : "few");
}

static const char *ordinal_ending(size_t rank) {
    static const char *const endings[] = {"th", "st", "nd", "rd"};
    return endings[rank % 10 < 4 && rank % 100 / 10 != 1 ? rank % 10 : 0];
}

/* Of many, a few are shown. */
static void describe_horizons(FILE *stream, const bregman_value *evidence) {
    const bregman_value *table = bregman_item(evidence, "by_horizon");
    const bregman_value *steps = bregman_item(table, "horizon"),
                        *ratios = bregman_item(table, "ratio");
    const size_t shown = steps->count < MOST_SHOWN ? steps->count : MOST_SHOWN;
    if (shown < 2)
        return;
    const bool are_ranks = strcmp(bregman_item(evidence, "horizons")->text, "ranks") == 0;
    struct line list = {""};
    for (size_t i = 0; i < shown; i++) {
        const size_t at = i * (steps->count - 1) / (shown - 1);
        const bregman_value *step = &steps->items[at];
        append(&list, "%s", i > 0 ? ", " : "");
        if (step->type == BREGMAN_NULL)
            append(&list, "none:");
        else
            append(&list, "%.0f%s", step->number,
                   are_ranks ? ordinal_ending((size_t)step->number) : ":");
        append(&list, " %s", change(&ratios->items[at]).text);
    }
    print_line(stream, "  by horizon  %s", list.text);
}

void describe_evidence(FILE *stream, const bregman_value *summary) {
    const bregman_value *evidence = bregman_item(summary, "evidence");
    if (evidence->type == BREGMAN_NULL || strcmp(setting(summary, "rule"), "median") == 0)
        return;
    print_line(stream, "Loss against the median, over %s: %s, %s.",
               counted(evidence, "rounds", "round").text,
               change(bregman_item(evidence, "ratio")).text, in_words(evidence));
    describe_series(stream, evidence);
    describe_horizons(stream, evidence);
    fputc('\n', stream);
}

static void describe_band(FILE *stream, const bregman_value *band) {
    const double coverage = bregman_item(band, "coverage")->number;
    const double by_update = bregman_item(band, "coverage_by_update")->number;
    struct line line = {""};
    append(&line, "%g%% intervals ", 100 * bregman_item(band, "nominal")->number);
    if (count_of(band, "rows") == 0) {
        print_line(stream, "%shave met no outcome yet.", line.text);
        return;
    }
    append(&line, "held %.1f%% of %s", 100 * coverage, counted(band, "rows", "outcome").text);
    if (fabs(by_update - coverage) >= 0.0005)
        append(&line, ", or %.1f%% by update", 100 * by_update);
    print_line(stream, "%s; the bound is %.1f%%.", line.text,
               100 * bregman_item(band, "bound")->number);
}

/* Of many, the widest are shown. */
void describe_intervals(FILE *stream, const bregman_value *summary) {
    const bregman_value *bands = bregman_item(summary, "intervals");
    for (size_t i = bands->count > MOST_SHOWN ? bands->count - MOST_SHOWN : 0; i < bands->count;
         i++)
        describe_band(stream, &bands->items[i]);
    if (bands->count > 0)
        fputc('\n', stream);
}
