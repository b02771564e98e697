/* Plays a bandit in one of the scenarios. */
#include "base/text.h"
#include "models/bandit/bandit.h"
#include "models/simulate/bandit_scenarios.h"
#include "models/simulate/simulate.h"

/* A success on its way to the bandit. */
struct click {
    struct decision *decision;
    size_t due;
};

struct bandit_run {
    const struct scenario *scenario;
    struct bandit *bandit, victim;
    struct scene scene;
    bregman_arm *all, *offered;
    double *row; /* the chances of the offered arms */
    struct click *clicks;
    size_t click_count;
    double regret;
};

static bregman_status set_stage(struct bandit_run *bandit_run, struct arena *arena,
                                bregman_error *error) {
    const struct scenario *scenario = bandit_run->scenario;
    struct scene *scene = &bandit_run->scene;
    const size_t arms = scene->count = scenario->arms;
    scene->offered = bregman_allocate(arena, arms, sizeof *scene->offered);
    scene->chances = new_vector(arena, arms);
    bandit_run->row = new_vector(arena, arms);
    bandit_run->all = bregman_allocate(arena, arms, sizeof(bregman_arm));
    bandit_run->offered = bregman_allocate(arena, arms, sizeof(bregman_arm));
    bandit_run->clicks = bregman_allocate(arena, scenario->success_delay, sizeof(struct click));
    for (size_t arm = 0; arm < arms && !arena->failed; arm++) {
        const double along = scenario->ladder ? (double)arm / (double)(arms - 1) : arm > 0;
        scene->chances[arm] = scenario->first + along * (scenario->last - scenario->first);
        scene->offered[arm] = arm;
        bandit_run->all[arm].name = bregman_format(arena, "%zu", arm);
    }
    return arena->failed ? OUT_OF_MEMORY(error) : BREGMAN_OK;
}

/* The table depends on the victim alone, so for any other rule it is fixed beforehand. */
static bregman_status thwart_victim(struct bandit_run *bandit_run, const bregman_request *request,
                                    bregman_error *error) {
    struct decision *decision = NULL;
    TRY(bregman_bandit_decide(&bandit_run->victim, request, ONE_SLOT, false, &decision, error));
    for (size_t arm = 0; arm < request->arm_count; arm++)
        bandit_run->row[arm] = arm != decision->draw.arm;
    return bregman_bandit_reward(&bandit_run->victim, decision, 0, error);
}

/* Failures say nothing, and get the default reward when their windows close. */
static bregman_status report_clicks(struct bandit_run *bandit_run, struct decision *decision,
                                    bool clicked, bregman_error *error) {
    struct scene *scene = &bandit_run->scene;
    if (clicked)
        bandit_run->clicks[bandit_run->click_count++] = (struct click){
            decision, scene->round + bregman_random_below(&scene->generator,
                                                          bandit_run->scenario->success_delay)};
    for (size_t i = bandit_run->click_count; i-- > 0;) {
        if (bandit_run->clicks[i].due > scene->round)
            continue;
        TRY(bregman_bandit_reward(bandit_run->bandit, bandit_run->clicks[i].decision, 1, error));
        bandit_run->clicks[i] = bandit_run->clicks[--bandit_run->click_count];
    }
    return BREGMAN_OK;
}

static bregman_status play_round(struct bandit_run *bandit_run, bregman_error *error) {
    const struct scenario *scenario = bandit_run->scenario;
    struct scene *scene = &bandit_run->scene;
    struct bandit *bandit = bandit_run->bandit;
    if (scenario->change)
        scenario->change(scene);
    double best = 0;
    for (size_t i = 0; i < scene->count; i++) {
        bandit_run->offered[i] = bandit_run->all[scene->offered[i]];
        bandit_run->row[i] = scene->chances[scene->offered[i]];
        best = bandit_run->row[i] > best ? bandit_run->row[i] : best;
    }
    const bregman_request request = {.arm_count = scene->count, .arms = bandit_run->offered};
    if (scenario->victim)
        TRY(thwart_victim(bandit_run, &request, error));

    struct decision *decision = NULL;
    TRY(bregman_bandit_decide(bandit, &request, ONE_SLOT, false, &decision, error));
    const double chance = bandit_run->row[place_in(bandit->offer, decision->draw.arm)];
    const bool success = random_uniform(&scene->generator) < chance;
    if (!scenario->prize)
        bregman_bandit_show_row(bandit, bandit_run->row, chance);
    bandit_run->regret =
        scenario->victim ? bregman_bandit_regret(bandit).value : bandit_run->regret + best - chance;
    if (scenario->success_delay > 0)
        return report_clicks(bandit_run, decision, success, error);
    const double prize = success && scenario->prize ? scenario->prize(&scene->generator) : success;
    return bregman_bandit_reward(bandit, decision, prize, error);
}

/* The bounds speak of the best single arm. Where the best arm changes, or a success pays less than
 * 1, the scenario's regret is another figure, which they do not cover. */
static bregman_status take_reading(const struct bandit_run *bandit_run, struct reading *reading,
                                   bregman_error *error) {
    bregman_guarantee guarantee;
    TRY(bregman_bandit_certify(bandit_run->bandit, &guarantee, error));
    const double regret = bandit_run->regret;
    const bool covered = regret <= guarantee.regret.value + 1e-6 * (1 + fabs(regret));
    *reading = (struct reading){regret, covered ? guarantee.bound.value : NAN,
                                covered ? guarantee.worst_case_bound.value : NAN};
    return BREGMAN_OK;
}

/* How long a run is, and where its figures go: to `regrets` or to `readings`. */
struct checkpoints {
    size_t rounds, points;
    double *regrets;
    struct reading *readings;
};

static bregman_status play_all(bregman_model *model, struct bandit_run *bandit_run,
                               struct checkpoints checkpoints, bregman_error *error) {
    struct scene *scene = &bandit_run->scene;
    for (size_t point = 0; point < checkpoints.points; point++) {
        const size_t end = round_of_point(checkpoints.rounds, checkpoints.points, point);
        for (; scene->round < end; scene->round++) {
            if (scene->round % 16384 == 0)
                TRY(bregman_report_progress(model, scene->round, checkpoints.rounds, error));
            TRY(play_round(bandit_run, error));
        }
        if (checkpoints.regrets)
            checkpoints.regrets[point] = bandit_run->regret;
        else
            TRY(take_reading(bandit_run, &checkpoints.readings[point], error));
    }
    return BREGMAN_OK;
}

static bregman_status prepare_bandit(struct bandit *bandit, const struct scenario *scenario,
                                     size_t run, bregman_error *error) {
    struct bandit_plan plan = bandit->plan;
    if (bandit->policy.decisions > 0 || plan.range.losses || plan.range.low != 0 ||
        plan.range.high != 1 || plan.window != BREGMAN_NOWHERE)
        return FAIL(
            error, BREGMAN_BAD_OPTION,
            "a scenario needs a new bandit for rewards from 0 to 1, with no window or delay");
    plan.run = run;
    if (scenario->window > 0) {
        plan.window = scenario->window;
        plan.holds_rewards = scenario->success_delay == 0;
        plan.default_reward = 0;
    }
    bregman_bandit_close(bandit);
    return bregman_bandit_open(bandit, &plan, error);
}

static bregman_status play_scenario(bregman_model *model, const char *scenario, size_t run,
                                    struct checkpoints checkpoints, bregman_error *error) {
    TRY(bregman_begin_call(model, &bregman_bandit_job, error));
    const struct bandit_job *job = model->state;
    struct bandit_run bandit_run = {.scenario = bregman_find_scenario(scenario),
                                    .bandit = job->runs};
    if (!bandit_run.scenario)
        return FAIL(error, BREGMAN_BAD_OPTION, "there is no bandit scenario '%.80s'",
                    scenario ? scenario : "");
    if (checkpoints.points == 0 || !(checkpoints.regrets || checkpoints.readings) ||
        job->run_count > 1)
        return FAIL(error, BREGMAN_BAD_OPTION, "a scenario is one run, with at least one point");
    TRY(prepare_bandit(bandit_run.bandit, bandit_run.scenario, run, error));
    TRY(set_stage(&bandit_run, &model->passing, error));
    struct bandit_plan plan = bandit_run.bandit->plan;
    bandit_run.scene.generator = bregman_seed_generator(~plan.seed, run);

    plan.rule = bandit_run.scenario->victim;
    plan.step = (struct step){0};
    bregman_status status =
        plan.rule ? bregman_bandit_open(&bandit_run.victim, &plan, error) : BREGMAN_OK;
    if (status == BREGMAN_OK)
        status = play_all(model, &bandit_run, checkpoints, error);
    bregman_bandit_close(&bandit_run.victim);
    return status;
}

bregman_status bregman_simulate_bandit(bregman_model *model, const char *scenario, size_t rounds,
                                       size_t run, size_t points, double *regrets,
                                       bregman_error *error) {
    return play_scenario(model, scenario, run, (struct checkpoints){rounds, points, regrets, NULL},
                         error);
}

bregman_status bregman_run_bandit(bregman_model *model, const struct simulation *simulation,
                                  size_t run, struct reading *readings, bregman_error *error) {
    const struct checkpoints checkpoints = {simulation->world.rounds, simulation->points, NULL,
                                            readings};
    return play_scenario(model, simulation->world.name, run, checkpoints, error);
}
