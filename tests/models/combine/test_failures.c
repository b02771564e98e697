/* Each allocation of a job fails in turn, and so do the calls of its loss. The job must say so,
 * or else give the results that it always does. */
#include "harness/check.h"
#include "harness/sheets.h"

#include <bregman/course.h>

#include <errno.h>
#include <math.h>

static size_t allocations_left, losses_left; /* the one that brings this to 0 fails */

static bool is_next(size_t *left) {
    return *left > 0 && --*left == 0;
}

void *real_malloc(size_t size) __asm__("__real_malloc");
void *real_calloc(size_t count, size_t size) __asm__("__real_calloc");
void *failing_malloc(size_t size) __asm__("__wrap_malloc");
void *failing_calloc(size_t count, size_t size) __asm__("__wrap_calloc");

static void *no_memory(void) {
    errno = ENOMEM;
    return NULL;
}

void *failing_malloc(size_t size) {
    return is_next(&allocations_left) ? no_memory() : real_malloc(size);
}

void *failing_calloc(size_t count, size_t size) {
    return is_next(&allocations_left) ? no_memory() : real_calloc(count, size);
}

static int failing_loss(void *user, double forecast, double outcome, double *value, double *slope) {
    (void)user;
    *value = (forecast - outcome) * (forecast - outcome);
    *slope = 2 * (forecast - outcome);
    return is_next(&losses_left);
}

struct job {
    const char *kind, *rule;
    void (*play)(struct job *);
    struct shape shape;

    const bregman_callbacks *callbacks;
    struct history *history;
    bregman_model *model;
    bregman_status status;
    double digest; /* of all results */
};

#define STEP(job, call) ((job)->status == BREGMAN_OK && ((job)->status = (call)) == BREGMAN_OK)

static void note(struct job *job, double number) {
    job->digest = 0.999 * job->digest + (isfinite(number) ? asinh(number) : 7);
}

static void note_table(struct job *job, const bregman_table *table) {
    for (size_t i = 0; i < table->width; i++)
        for (size_t row = 0; table->columns[i].numbers && row < table->rows; row++)
            note(job, table->columns[i].numbers[row]);
}

static void note_tree(struct job *job, const bregman_value *root) {
    const bregman_value *waiting[4096] = {root};
    for (size_t count = 1; count > 0;) {
        const bregman_value *value = waiting[--count];
        note(job, value->type == BREGMAN_NUMBER ? value->number : (double)value->type);
        const bool has_items = value->type == BREGMAN_LIST || value->type == BREGMAN_OBJECT;
        for (size_t i = 0; has_items && i < value->count; i++)
            waiting[count++] = &value->items[i];
    }
}

static void sum_up(struct job *job) {
    const bregman_value *tree = NULL;
    if (STEP(job, bregman_summary(job->model, &tree, NULL)))
        note_tree(job, tree);
}

static void reload(struct job *job) {
    const void *bytes = NULL;
    size_t size = 0;
    bregman_model *saved = job->model, *loaded = NULL;
    if (!STEP(job, bregman_to_bytes(saved, &bytes, &size, NULL)) ||
        !STEP(job, bregman_from_bytes(bytes, size, NULL, NULL, job->callbacks, &loaded, NULL)))
        return;
    job->model = loaded;
    bregman_destroy(saved);
}

static void combine(struct job *job, const bregman_table *table, const bregman_table *outcomes) {
    bregman_table made[3];
    bregman_combination combination = {1, table, outcomes, &made[0], &made[1], &made[2], 0};
    if (STEP(job, bregman_combine(job->model, &combination, NULL)))
        for (size_t i = 0; i < COUNT(made); i++)
            note_table(job, &made[i]);
}

/* The second table brings outcomes, a row that still waits, and new rows. */
static void play_tables(struct job *job) {
    struct sheet rows, outcomes;
    const size_t day = job->history->rows / TIMES;
    combine(job, fill_sheet(&rows, job->history, 0, 3 * day, 0), NULL);
    combine(job, fill_sheet(&rows, job->history, 2 * day, 5 * day, -1),
            fill_sheet(&outcomes, job->history, 0, 2 * day, 1));
    combine(job, fill_sheet(&rows, job->history, 0, 5 * day, 4), NULL);
}

/* The first days are sent again with other outcomes, before and after a save. */
static void play_revisions(struct job *job) {
    struct sheet rows;
    struct history revised = *job->history;
    const size_t day = revised.rows / TIMES;
    combine(job, fill_sheet(&rows, &revised, 0, 3 * day, TIMES), NULL);
    for (size_t days = 4; days < 6; days++) {
        for (size_t row = 0; row < revised.rows; row++)
            revised.y[row] += 1;
        combine(job, fill_sheet(&rows, &revised, 0, days * day, TIMES), NULL);
        reload(job);
    }
    (void)STEP(job, bregman_keep_course(job->model, NULL));
}

static void play_long_table(struct job *job) {
    const char *models[] = {"a", "b", "a", "b", "c", "b", "c"};
    const bregman_column columns[] = {{"time", (double[]){1, 1, 2, 2, 2, 3, 3}, NULL},
                                      {"m", NULL, models},
                                      {"v", job->history->y, NULL},
                                      {"y", (double[]){20, 20, 21, 21, 21, 19, 19}, NULL}};
    combine(job, &(bregman_table){COUNT(models), COUNT(columns), columns}, NULL);
}

static void play_arrays(struct job *job) {
    enum { ROWS = 5, WIDE = 10 };
    static double x[ROWS * WIDE];
    for (size_t i = 0; i < COUNT(x); i++)
        x[i] = 20 + sin((double)i);
    const size_t experts = 2;
    double combined[ROWS];
    for (size_t more = 0; more < 2; more++)
        if (STEP(job, bregman_combine_rows(job->model, ROWS, more ? WIDE : experts, NULL, x,
                                           job->history->y, combined, NULL)))
            note(job, combined[ROWS - 1]);
    if (STEP(job, bregman_forecast(job->model, NULL, experts, NULL, x, combined, NULL)) &&
        STEP(job, bregman_observe(job->model, NULL, 20, NULL)))
        note(job, combined[0]);
}

static void play_prices(struct job *job) {
    struct sheet sheet;
    bregman_table results, trace;
    if (STEP(job, bregman_feed(job->model, fill_sheet(&sheet, job->history, 0, 6, TIMES), &results,
                               &trace, NULL)))
        note_table(job, &results);
    double weights[2];
    if (STEP(job, bregman_invest(job->model, 1, 2, (const char *[]){"a", "b"}, (double[]){1, 2},
                                 weights, NULL)))
        note(job, weights[0]);
}

static struct job run(struct job job) {
    const char *options[] = {job.rule, job.shape.options[0], job.shape.options[1], NULL};
    const bregman_value *course = NULL;
    if (STEP(&job, bregman_create(job.kind, options, job.callbacks, &job.model, NULL)) &&
        STEP(&job, bregman_keep_course(job.model, NULL)))
        job.play(&job);
    sum_up(&job);
    if (STEP(&job, bregman_course(job.model, &course, NULL)))
        note_tree(&job, course);
    reload(&job);
    bregman_destroy(job.model);
    return job;
}

static void fail_in_turn(struct job job, size_t *left, bregman_status refusal) {
    static struct history history;
    make_history(job.history = &history, &job.shape);
    describe_case("%s", job.rule);
    const struct job clean = run(job);
    assert_int_equal(clean.status, BREGMAN_OK);
    size_t refused = 0;
    for (size_t turn = 1; *left == 0; turn += left == &losses_left && turn > 300 ? 23 : 1) {
        *left = turn;
        const struct job failed = run(job);
        describe_case("%s %s, failure %zu", job.kind, job.rule, turn);
        refused += failed.status != BREGMAN_OK;
        if (failed.status == BREGMAN_OK)
            expect_near(failed.digest, clean.digest, 1e-6);
        else
            expect(failed.status == refusal, "the status is %d", failed.status);
    }
    *left = 0;
    assert_true(refused > 10);
}

static void each_allocation_may_fail(void **state) {
    (void)state;
    const struct job jobs[] = {
        {"combine", "rule=auto", play_tables, {2, 1, 0, 1, 0, {NULL}}, .model = NULL},
        {"combine", "rule=ogd", play_tables, {1, 2, 2, 1, 0, {NULL}}, .model = NULL},
        {"combine", "interval=0.9", play_tables, {2, 1, 2, 1, 0, {NULL}}, .model = NULL},
        {"combine", "calibrate=yes", play_tables, {1, 2, 2, 1, 0, {NULL}}, .model = NULL},
        {"combine", "interval=0.9", play_revisions, {2, 1, 2, 1, 0, {NULL}}, .model = NULL},
        {"combine", "rule=ogd", play_revisions, {1, 2, 0, 1, 0, {NULL}}, .model = NULL},
        {"combine", "rule=boa", play_long_table, {1, 1, 0, 1, 0, {"long=m,v"}}, .model = NULL},
        {"combine", "rule=mlpol", play_arrays, {1, 1, 0, 1, 0, {NULL}}, .model = NULL},
        {"combine",
         "rule=fixed-share",
         play_arrays,
         {1, 1, 0, 1, 0, {"loss=absolute"}},
         .model = NULL},
        {"portfolio", "rule=ons", play_prices, {1, 1, 0, 1, 0, {NULL}}, .model = NULL},
        {"portfolio", "rule=eg:0.1", play_prices, {1, 1, 0, 1, 0, {"ignore=y"}}, .model = NULL},
    };
    for (size_t i = 0; i < COUNT(jobs); i++)
        fail_in_turn(jobs[i], &allocations_left, BREGMAN_NO_MEMORY);
}

static void each_call_of_the_loss_may_stop_the_job(void **state) {
    (void)state;
    const bregman_callbacks own = {sizeof own, .loss = failing_loss};
    const struct job jobs[] = {
        {"combine", "rule=auto", play_tables, {1, 1, 0, 1, 0, {NULL}}, .callbacks = &own},
        {"combine", "rule=auto", play_revisions, {1, 1, 0, 1, 0, {NULL}}, .callbacks = &own},
        {"combine", "rule=mean", play_tables, {1, 1, 2, 1, 0, {NULL}}, .callbacks = &own},
        {"combine", "rule=auto", play_arrays, {1, 1, 0, 1, 0, {NULL}}, .callbacks = &own},
    };
    for (size_t i = 0; i < COUNT(jobs); i++)
        fail_in_turn(jobs[i], &losses_left, BREGMAN_STOPPED);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_allocation_may_fail),
        cmocka_unit_test(each_call_of_the_loss_may_stop_the_job),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
