/* The options of `combine`, and the combiner that they call for. */
#include "models/combine/combine.h"

#include "base/error.h"
#include "models/engine_options.h"
#include "table/timeline.h"

enum { MOST_SWITCHES = 1000 };
static const double LEAST_COVERAGE = 0.01, MOST_COVERAGE = 0.9999;

const struct option_spec bregman_combine_options[] = {
    OPTION(
        "experts", "A,B", NULL,
        "the forecasts; * matches anything (default: every other column of numbers, but for year, "
        "month, week, day, hour, horizon, id and index)",
        TEXT, REPLACEABLE),
    OPTION("ignore", "A,B", NULL, "columns, or models, to leave out", TEXT, REPLACEABLE),
    OPTION("long", "MODEL,VALUE", NULL,
           "read one row for each expert, with its name and forecast in these columns", TEXT,
           FIXED),
    OPTION("output-type", "quantile | median | mean | none", NULL,
           "which of a hub's rows to combine, or none if it is no hub (default: quantile)", CHOICE,
           FIXED),
    OPTION("round", "DATE | last", NULL, "give a hub's results for one round, as a submission",
           TEXT, UNSAVED),
    OPTION("loss", COMBINE_LOSSES, NULL,
           "what to make small (default: squared or, with quantiles, pinball at each row's level)",
           PART, FIXED),
    OPTION("rule", "auto | mean | median | ogd | adahedge | mlpol | boa | fixed-share", "auto",
           "how to weigh the experts", CHOICE, FIXED),
    OPTION("switches", "N", "1", "for fixed-share: how often the best expert may change", CHOICE,
           FIXED),
    OPTION("interval", "P", NULL,
           "add lower and upper, which hold this share of the outcomes, such as 0.9", NUMBERS,
           REPLACEABLE),
    OPTION("calibrate", "", NULL,
           "stretch quantile forecasts until they hold their shares of the outcomes", FLAG,
           REPLACEABLE),
    OPTION("block", "N | day", "1", "make one round of N times, or of each date", CHOICE, FIXED),
    OPTION("delay", "N", "0", "outcomes arrive N rounds late", CHOICE, FIXED),
    ORDER_OPTION,
    OPTION("remember", "N", "100", "for how many rounds a row can be sent again, or revised",
           CHOICE, FIXED),
    OPTION("wait", "N | always", "always", "give up a row whose outcome has not come in N rounds",
           CHOICE, REPLACEABLE),
    KERNELS_OPTION,
    END_OF_OPTIONS,
};

static bregman_status check_numbers(const struct options *options, bregman_error *error) {
    TRY(bregman_check_loss_option(options, error));
    const size_t remember = bregman_options_count(options, "remember", 0);
    if (remember == 0 || (bregman_options_count(options, "block", 0) == 0 &&
                          !bregman_options_is(options, "block", "day")))
        return FAIL(error, BREGMAN_BAD_OPTION, "--block and --remember must be at least 1");
    if (bregman_options_count(options, "wait", 0) < remember &&
        !bregman_options_is(options, "wait", "always"))
        return FAIL(error, BREGMAN_BAD_OPTION, "--wait must be at least --remember, which is %zu",
                    remember);
    const double coverage = bregman_options_number(options, "interval", 0.5);
    if (!(coverage >= LEAST_COVERAGE && coverage <= MOST_COVERAGE))
        return FAIL(error, BREGMAN_BAD_OPTION,
                    "--interval takes one share from %g to %g, such as 0.9 for 90%%",
                    LEAST_COVERAGE, MOST_COVERAGE);
    if (bregman_options_count(options, "switches", 0) > MOST_SWITCHES)
        return FAIL(error, BREGMAN_BAD_OPTION, "--switches is at most %d", MOST_SWITCHES);
    if (bregman_options_given(options, "switches") &&
        !bregman_options_is(options, "rule", "fixed-share"))
        return FAIL(error, BREGMAN_BAD_OPTION, "--switches needs --rule fixed-share");
    return BREGMAN_OK;
}

/* In the order of --rule's alternatives. */
static const struct mixing_rule *const RULES[] = {
    &bregman_mix_by_default, &bregman_mix_by_mean,       &bregman_mix_by_median,
    &bregman_mix_by_ogd,     &bregman_mix_by_adahedge,   &bregman_mix_by_mlpol,
    &bregman_mix_by_boa,     &bregman_mix_by_fixed_share};

static struct combiner_plan plan_combiner(const bregman_model *model) {
    const struct combine *combine = model->state;
    const struct options *options = &model->options;
    const struct choice loss = bregman_options_choice(options, "loss");
    const struct loss_kind *kind = bregman_find_loss(loss.name[0] ? loss.name : "squared");
    const struct mixing_rule *rule = RULES[bregman_options_choice(options, "rule").place];
    /* A median would cost a rule that streams its rows as much as all the rest. */
    const bool streams = rule->stream && !has_role(combine, ROLE_TIME);
    return (struct combiner_plan){.mixer = {rule,
                                            {kind, {loss.numbers[0]}, &model->callbacks, NULL},
                                            bregman_options_count(options, "switches", 0),
                                            model->kernels},
                                  .block = bregman_options_count(options, "block", 0),
                                  .delay = bregman_options_count(options, "delay", 0),
                                  .remember = bregman_options_count(options, "remember", 0),
                                  .wait = bregman_options_count(options, "wait", 0),
                                  .timed = has_role(combine, ROLE_TIME),
                                  .has_origins = has_origins(combine),
                                  .has_series = has_role(combine, ROLE_SERIES),
                                  .has_quantiles = has_role(combine, ROLE_QUANTILE),
                                  .probabilities = kind->outcomes == PROBABILITIES,
                                  .coverage = bregman_options_number(options, "interval", 0),
                                  .calibrated = bregman_options_is(options, "calibrate", "yes"),
                                  .compares = !streams};
}

bregman_status bregman_read_combine_options(bregman_model *model, bregman_error *error) {
    struct combine *combine = model->state;
    const bregman_callbacks *own = &model->callbacks;
    if (own->map || own->inverse || own->project || own->extreme || own->step || own->objective)
        return FAIL(error, BREGMAN_BAD_OPTION,
                    "combine takes only the loss and progress callbacks");
    TRY(bregman_options_own(&model->options, "loss", own->loss, error));
    TRY(check_numbers(&model->options, error));
    TRY(bregman_amend_schema(model, error));
    const struct combiner_plan plan = plan_combiner(model);
    bregman_combiner_init(&combine->combiner, &plan);
    return BREGMAN_OK;
}

static bregman_status check_intervals(const struct combiner_plan *plan, bool has_quantiles,
                                      bregman_error *error) {
    if (plan->coverage > 0 && has_quantiles)
        return FAIL(
            error, BREGMAN_BAD_OPTION,
            "--interval is for point forecasts, but these are quantiles: use --calibrate instead");
    if (plan->calibrated && !has_quantiles)
        return FAIL(error, BREGMAN_BAD_OPTION,
                    "--calibrate needs quantile levels: name their column with --quantile or, for "
                    "point forecasts, use --interval 0.9");
    return BREGMAN_OK;
}

/* They may be turned on, but what they have learned and issued is for one setting. */
bregman_status bregman_check_loaded_intervals(const bregman_model *model, bregman_error *error) {
    const struct combine *combine = model->state;
    const struct combiner_plan *plan = &combine->combiner.plan;
    const struct intervals *intervals = &combine->combiner.intervals;
    if (intervals->saved_coverage != 0 && intervals->saved_coverage != plan->coverage)
        return FAIL(error, BREGMAN_BAD_OPTION,
                    "--interval %g contradicts the saved state, which has %g: leave the option "
                    "out, or start afresh",
                    plan->coverage, intervals->saved_coverage);
    if (intervals->saved_calibrated && !plan->calibrated)
        return FAIL(error, BREGMAN_BAD_OPTION,
                    "the saved state has --calibrate: leave it on, or start afresh");
    return combine->settled ? check_intervals(plan, plan->has_quantiles, error) : BREGMAN_OK;
}

/* Whether the options suit the columns that there are. */
static bregman_status check_roles(const bregman_model *model, const char *const found[MOST_ROLES],
                                  bregman_error *error) {
    const char *loss = bregman_options_text(&model->options, "loss"), *names[MOST_ROLES];
    for (unsigned role = 0; role < MOST_ROLES; role++)
        names[role] =
            has_role(model->state, role) ? model->schema.named[role].folded[0] : found[role];
    const bool by_day = bregman_options_is(&model->options, "block", "day");
    const char *needs_time = by_day ? "block day" : NULL;
    for (size_t role = ROLE_MODEL; role > ROLE_TIME; role--)
        needs_time = names[role] ? bregman_combine_roles[role].option.name : needs_time;
    if (needs_time && !names[ROLE_TIME])
        return FAIL(error, BREGMAN_BAD_OPTION, "--%s needs a column of times: name it with --time",
                    needs_time);
    if (loss && names[ROLE_QUANTILE] && strcmp(loss, "pinball") != 0)
        return FAIL(
            error, BREGMAN_BAD_OPTION,
            "the column '%.80s' holds quantile levels, so the loss is pinball at each: leave out "
            "--loss, or use --quantile none",
            names[ROLE_QUANTILE]);
    if (loss && !names[ROLE_QUANTILE] && strcmp(loss, "pinball") == 0)
        return FAIL(error, BREGMAN_BAD_OPTION,
                    "--loss pinball needs a level: use pinball:TAU or --quantile");
    const struct combine *combine = model->state;
    return check_intervals(&combine->combiner.plan, names[ROLE_QUANTILE], error);
}

bregman_status bregman_settle_roles(bregman_model *model, const char *const names[MOST_ROLES],
                                    bregman_error *error) {
    struct combine *combine = model->state;
    struct options *options = &model->options;
    const bool first = !combine->settled;
    if (first)
        TRY(check_roles(model, names, error));
    for (size_t role = 0; role < MOST_ROLES; role++) {
        const bregman_option *option = &bregman_combine_roles[role].option;
        if (names[role] || (option->help && !model->schema.is_set[role] && role != ROLE_TARGET))
            TRY(bregman_options_settle(options, option->name, names[role] ? names[role] : "none",
                                       error));
    }
    TRY(bregman_read_roles(model, error));
    TRY(bregman_amend_schema(model, error));
    if (!bregman_options_text(options, "loss"))
        TRY(bregman_options_settle(
            options, "loss", has_role(combine, ROLE_QUANTILE) ? "pinball" : "squared", error));
    if (first) {
        const struct combiner_plan plan = plan_combiner(model);
        bregman_combiner_init(&combine->combiner, &plan);
    }
    combine->settled = true;
    return BREGMAN_OK;
}

bregman_status bregman_check_time_kind(struct combine *combine, enum time_kind kind,
                                       bregman_error *error) {
    if (kind == TIMES_ARE_NUMBERS && combine->combiner.plan.block == 0)
        return FAIL(
            error, BREGMAN_BAD_DATA,
            "--block day needs dates, but the times are numbers: use --block N or --date-format");
    if (combine->time_kind != TIMES_UNSEEN && combine->time_kind != kind)
        return FAIL(
            error, BREGMAN_BAD_DATA, "%s",
            kind == TIMES_ARE_COUNTED || combine->time_kind == TIMES_ARE_COUNTED
                ? "--order file must hold for all of a state's rows, or for none: start afresh"
                : "some times are dates and some are numbers: write them all one way");
    combine->time_kind = kind;
    return BREGMAN_OK;
}

/* To guess that each hour's outcome is known before the next forecast could let a back-test see the
 * future. */
bregman_status bregman_check_rounds(const struct combine *combine, const struct moment *before,
                                    const struct moment *time, bregman_error *error) {
    if (combine->rounds_chosen || has_origins(combine) || combine->time_kind == TIMES_ARE_NUMBERS ||
        before->day != time->day || compare_moments(before, time) == 0)
        return BREGMAN_OK;
    return FAIL(
        error, BREGMAN_BAD_DATA,
        "a day has several times. Were its forecasts made together? If so, use --block day; "
        "if each outcome was known before the next forecast, use --block 1");
}
