/* The options of `play`, and the engine that they call for. */
#include "models/play/play.h"

#include "base/error.h"
#include "base/text.h"
#include "models/engine_options.h"
#include "table/timeline.h"

static const size_t MOST_COORDINATES = 10000000;

#define APPEND_FORMS(method, forms) " | " forms
#define LIST_METHOD(method, forms) {forms, &(method)},

const struct option_spec bregman_play_options[] = {
    OPTION("loss", "linear | quadratic | unknown | value", "linear",
           "a row a is the loss <a,w>, the loss |w-a|^2/2, the gradient of any convex loss, or one "
           "number: the loss at the point played",
           PART, FIXED),
    OPTION("set", SET_FORMS, "simplex",
           "where the decisions lie; the ends of a box may be -inf and inf", PART, FIXED),
    OPTION("rule", "descent" EACH_METHOD(APPEND_FORMS), NULL,
           "the learner (default: descent, which is mirror descent; coin for adaptive Euclidean "
           "steps on an unbounded set)",
           CHOICE, FIXED),
    OPTION("map", "euclidean | entropy | tsallis | log-barrier", NULL,
           "the mirror map (default: entropy on either simplex, else euclidean)", PART, FIXED),
    OPTION("update", "active | lazy | active-plain", "active",
           "step from the last decision, from the start, or from the last decision unstabilised",
           CHOICE, FIXED),
    OPTION("step", STEP_FORMS, "adaptive",
           "the step size: needing no tuning, fixed, C/sqrt(t), or set for gradients up to G", PART,
           FIXED),
    OPTION("start", "V1,V2,...", NULL,
           "the starting point (default: where the map is least on the set)", NUMBERS, FIXED),
    OPTION("against", "V1,V2,... | best", NULL,
           "the decision that regret is measured against; also shows the classical theorems, term "
           "by term",
           CHOICE, REPLACEABLE),
    OPTION("hints", "same | next | none", NULL,
           "for --rule optimistic: the second half of each row is a guess at the gradient of the "
           "same round, or of the next",
           CHOICE, REPLACEABLE),
    OPTION("dim", "D", NULL, "the length of a decision (default: the number of columns)", CHOICE,
           FIXED),
    OPTION("ignore", "A,B", NULL, "columns that are not coordinates; * matches anything", TEXT,
           REPLACEABLE),
    SEED_OPTION,
    ORDER_OPTION,
    KERNELS_OPTION,
    END_OF_OPTIONS,
};

/* NULL for `descent`, which is the engine alone. */
static const struct method *chosen_method(const struct options *options) {
    static const struct {
        const char *forms;
        const struct method *method;
    } methods[] = {EACH_METHOD(LIST_METHOD)};
    const struct choice rule = bregman_options_choice(options, "rule");
    for (size_t i = 0, length = strlen(rule.name); i < sizeof methods / sizeof *methods; i++)
        if (strcspn(methods[i].forms, ": ") == length &&
            strncmp(methods[i].forms, rule.name, length) == 0)
            return methods[i].method;
    return NULL;
}

/* In the order of their options' alternatives. The last map is the caller's own. */
static const struct mirror_map *const MAPS[] = {&bregman_euclidean, &bregman_entropy,
                                                &bregman_tsallis, &bregman_log_barrier, NULL};
static const enum update_form UPDATES[] = {UPDATE_ACTIVE, UPDATE_LAZY, UPDATE_PLAIN};
static const enum play_loss PLAY_LOSSES[] = {PLAY_LINEAR, PLAY_QUADRATIC, PLAY_UNKNOWN, PLAY_VALUE,
                                             PLAY_OWN};

struct set bregman_play_set(const bregman_model *model) {
    struct set set = bregman_chosen_set(&model->options);
    set.ends = ((const struct play *)model->state)->ends;
    return set;
}

static struct method_plan plan_engine(const bregman_model *model, size_t dim) {
    const struct options *options = &model->options;
    const struct choice rule = bregman_options_choice(options, "rule");
    const struct mirror_map *map = MAPS[bregman_options_choice(options, "map").place];
    const struct descent_plan engine = {
        {dim, bregman_play_set(model), map, model->kernels, &model->callbacks},
        bregman_chosen_step(options),
        .update = UPDATES[bregman_options_choice(options, "update").place]};
    return (struct method_plan){engine,
                                chosen_method(options),
                                {rule.numbers[0], rule.numbers[1], rule.numbers[2]},
                                !strchr(bregman_options_text(options, "rule"), ':'),
                                bregman_options_count(options, "seed", 0)};
}

static const char *unwanted_option(const struct method *method, const struct descent_plan *plan) {
    if (!(method->takes & TAKES_STEP) && plan->step.rule != STEP_ADAPTIVE)
        return "step";
    if (!(method->takes & TAKES_UPDATE) && plan->update != UPDATE_ACTIVE)
        return "update";
    return !(method->takes & TAKES_START) && plan->start ? "start" : NULL;
}

static bregman_status open_method(const bregman_model *model, struct descent *descent,
                                  const struct method_plan *plan, struct arena *arena,
                                  bregman_error *error) {
    const struct choice rule = bregman_options_choice(&model->options, "rule");
    const struct method *method = plan->method;
    const char *unwanted = method ? unwanted_option(method, &plan->engine) : NULL;
    if (unwanted)
        return FAIL(error, BREGMAN_BAD_OPTION, "--rule %s takes no --%s: leave one of them out",
                    rule.name, unwanted);
    if (method && method->map && method->map != plan->engine.geometry.map)
        return FAIL(error, BREGMAN_BAD_OPTION, "--rule %s needs --map %s", rule.name,
                    method->map->name);
    return bregman_method_init(descent, plan, arena, error);
}

static bregman_status build_engine(const bregman_model *model, struct play *play,
                                   struct arena *arena, bregman_error *error) {
    struct method_plan plan = plan_engine(model, play->dim);
    play->gradient = new_vector(arena, play->dim);
    play->best = new_vector(arena, play->dim);
    play->average = new_vector(arena, play->dim);
    if (model->callbacks.objective) {
        play->last_decision = new_vector(arena, play->dim);
        play->last_gradient = new_vector(arena, play->dim);
    }
    if (arena->failed)
        return OUT_OF_MEMORY(error);
    const size_t starts = bregman_options_numbers(&model->options, "start", NULL);
    if (starts > 0 && starts != play->dim)
        return FAIL(error, BREGMAN_BAD_OPTION, "--start has %zu numbers, but --dim is %zu", starts,
                    play->dim);
    if (play->ends && play->ranges != play->dim)
        return FAIL(error, BREGMAN_BAD_OPTION,
                    "--set box has the ends of %zu coordinates, but a decision has %zu",
                    play->ranges, play->dim);
    if (bregman_options_numbers(&model->options, "start", play->average) > 0)
        plan.engine.start = play->average;
    TRY(open_method(model, &play->descent, &plan, arena, error));
    plan.engine.geometry.map = &bregman_euclidean;
    if (play->loss == PLAY_QUADRATIC || play->loss == PLAY_OWN)
        TRY(bregman_geometry_init(&play->plane, &plan.engine.geometry, arena, error));
    return bregman_play_read_comparator(model, play, arena, error);
}

bregman_status bregman_play_set_dim(bregman_model *model, size_t dim, bregman_error *error) {
    struct play *play = model->state;
    if (play->dim > 0 && dim != play->dim)
        return FAIL(error, BREGMAN_BAD_DATA, "a row has %zu numbers, but a decision has %zu%s", dim,
                    play->dim,
                    dim == 1 && sees_only_values(play)
                        ? ": if it is the loss itself, give --loss value"
                        : "");
    if (play->dim > 0)
        return BREGMAN_OK;
    if (dim == 0 || dim > MOST_COORDINATES)
        return FAIL(error, BREGMAN_BAD_OPTION, "--dim must lie between 1 and %zu, and is %zu",
                    MOST_COORDINATES, dim);
    struct arena arena = {0};
    struct play built = *play;
    built.dim = dim;
    bregman_status status = build_engine(model, &built, &arena, error);
    if (status == BREGMAN_OK) {
        const char *text = bregman_format(&arena, "%zu", dim);
        status = text ? bregman_options_settle(&model->options, "dim", text, error)
                      : OUT_OF_MEMORY(error);
    }
    if (status == BREGMAN_OK) {
        *play = built;
        bregman_arena_adopt(&model->lasting, &arena);
    }
    bregman_arena_clear(&arena);
    return status;
}

bregman_status bregman_play_undo(bregman_model *model, const struct play *before,
                                 bregman_status status) {
    struct play *play = model->state;
    if (status != BREGMAN_OK && play->descent.totals.rounds + play->told == 0) {
        if (before->dim == 0)
            bregman_options_settle(&model->options, "dim", NULL, NULL);
        *play = *before;
    }
    return status;
}

bregman_status bregman_play_rehearse(bregman_model *model, bregman_error *error) {
    const bregman_callbacks *own = &model->callbacks;
    struct method_plan plan = plan_engine(model, 2);
    struct descent descent;
    double *cap = &plan.engine.geometry.set.numbers[0];
    if (plan.engine.geometry.set.kind == &bregman_capped_simplex && *cap > 0)
        *cap = 1;
    if (own->map || own->project || own->extreme)
        return BREGMAN_OK;
    return open_method(model, &descent, &plan, &model->passing, error);
}

static bregman_status read_ends(bregman_model *model, bregman_error *error) {
    struct play *play = model->state;
    const size_t count = bregman_options_numbers(&model->options, "set", NULL);
    if (bregman_chosen_set(&model->options).kind != &bregman_box || count == 2)
        return BREGMAN_OK;
    if (count % 2 != 0)
        return FAIL(error, BREGMAN_BAD_OPTION,
                    "--set takes box:LO,HI, or a LO and a HI for each coordinate, not '%.80s'",
                    bregman_options_text(&model->options, "set"));
    play->ranges = count / 2;
    play->ends = new_vector(&model->lasting, count);
    if (!play->ends)
        return OUT_OF_MEMORY(error);
    bregman_options_numbers(&model->options, "set", play->ends);
    return BREGMAN_OK;
}

static bool has_no_end(const bregman_model *model) {
    const struct play *play = model->state;
    const struct set set = bregman_chosen_set(&model->options);
    return set.kind == &bregman_all_of_space ||
           first_not_finite(play->ends ? 2 * play->ranges : 2,
                            play->ends ? play->ends : set.numbers) != BREGMAN_NOWHERE;
}

static bregman_status settle_rule_and_map(bregman_model *model, bregman_error *error) {
    struct options *options = &model->options;
    const struct set_kind *set = bregman_chosen_set(options).kind;
    const char *map = bregman_options_text(options, "map");
    const bool bets = has_no_end(model) && (!map || strcmp(map, "euclidean") == 0) &&
                      bregman_options_is(options, "step", "adaptive");
    const bool projects = set != &bregman_own_set || model->callbacks.project;
    const char *usual = !projects ? "frank-wolfe" : bets ? "coin" : "descent";
    if (!bregman_options_text(options, "rule"))
        TRY(bregman_options_settle(options, "rule", usual, error));
    const struct choice rule = bregman_options_choice(options, "rule");
    const struct method *method = chosen_method(options);
    const struct play *play = model->state;
    if (!projects &&
        (method != &bregman_frank_wolfe_method || (map && strcmp(map, "euclidean") != 0) ||
         !bregman_options_is(options, "step", "adaptive") ||
         !bregman_options_is(options, "update", "active")))
        return FAIL(error, BREGMAN_BAD_OPTION,
                    "a set without a projection is played by --rule frank-wolfe alone: give the "
                    "project callback, or leave out --rule, --map, --step and --update");
    if (method && method->probes > 0 && play->loss == PLAY_UNKNOWN && !model->callbacks.objective)
        return FAIL(error, BREGMAN_BAD_OPTION,
                    "--rule %s learns from the values of losses, so --loss cannot be unknown",
                    rule.name);
    if (play->loss == PLAY_VALUE && !(method && method->probes > 0))
        return FAIL(
            error, BREGMAN_BAD_OPTION,
            "--loss value gives no gradient, so it needs --rule one-point:T or two-point:T");
    if (has_hints(options) && !(method && method->hint))
        return FAIL(error, BREGMAN_BAD_OPTION, NEEDS_OPTIMISM);
    if (map)
        return BREGMAN_OK;
    map = method && method->map                 ? method->map->name
          : set->separable == bregman_normalise ? "entropy"
                                                : "euclidean";
    return bregman_options_settle(options, "map", map, error);
}

bregman_status bregman_read_play_options(bregman_model *model, bregman_error *error) {
    struct options *options = &model->options;
    const bregman_callbacks *own = &model->callbacks;
    struct play *play = model->state;
    if ((own->inverse && !own->map) || own->loss)
        return FAIL(error, BREGMAN_BAD_OPTION,
                    "the inverse callback needs map, and loss is not play's");
    TRY(bregman_options_own(options, "map", own->map, error));
    TRY(bregman_options_own(options, "set", own->project || own->extreme, error));
    TRY(bregman_options_own(options, "step", own->step, error));
    if (!bregman_options_is(options, "loss", "unknown"))
        TRY(bregman_options_own(options, "loss", own->objective, error));
    play->loss = PLAY_LOSSES[bregman_options_choice(options, "loss").place];
    TRY(read_ends(model, error));
    return settle_rule_and_map(model, error);
}
