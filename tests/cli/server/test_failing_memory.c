/* Each allocation of each call fails in turn, SQLite's and jansson's too. A twin service, in which
 * none fails, gives the right replies. */
#include "harness/check.h"
#include "server/service.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static long countdown; /* to the allocation that fails */
static sqlite3_mem_methods usual;

static bool fails_now(void) {
    if (--countdown != 0)
        return false;
    errno = ENOMEM;
    return true;
}

/* The linker's --wrap chooses these names. */
#define WRAP(type, name, parameters, arguments)                                                    \
    type __real_##name parameters;                                                                 \
    type __wrap_##name parameters {                                                                \
        return fails_now() ? NULL : __real_##name arguments;                                       \
    }

WRAP(void *, malloc, (size_t size), (size))
WRAP(void *, calloc, (size_t count, size_t size), (count, size))
WRAP(void *, realloc, (void *old, size_t size), (old, size))
WRAP(char *, strdup, (const char *text), (text))
WRAP(FILE *, open_memstream, (char **text, size_t *size), (text, size))

static void *allocate_for_sqlite(int size) {
    return fails_now() ? NULL : usual.xMalloc(size);
}

struct site {
    char path[64];
    struct service service;
};

static bool open_site(struct site *site, problem *failure) {
    site->service = (struct service){0};
    hold_stopwatch(&site->service.stopwatch, INFINITY); /* or the twins' ages would differ */
    return open_service(&site->service, site->path, 0, failure);
}

static struct site *new_site(void) {
    struct site *site = calloc(1, sizeof *site);
    problem failure;
    snprintf(site->path, sizeof site->path, "/dev/shm/bregman-test-XXXXXX");
    close(mkstemp(site->path));
    assert_true(open_site(site, &failure));
    return site;
}

static void end_site(struct site *site) {
    close_service(&site->service);
    unlink(site->path);
    free(site);
}

struct step {
    const char *method, *path, *body;
    bool varies; /* its reply tells of the time, or of the failures */
};

/* The allocation numbered `failing` fails; 0 is none. */
static struct call ask(struct site *site, struct step step, long failing) {
    const char *body = step.body ? step.body : "";
    struct call call = {.body = strdup(body), .size = strlen(body)};
    char allowed[32];
    assert_true(find_route(&call, step.method, step.path, allowed, sizeof allowed));
    countdown = failing;
    if (check_call(&call))
        serve_batch(&site->service, &call);
    return call;
}

static bool is_same(struct reply a, struct reply b) {
    return a.status == b.status && a.size == b.size && memcmp(a.bytes, b.bytes, a.size) == 0;
}

/* A call that got 503 may have been stored, so the right reply may be that to a retry. */
static void fail_each_allocation(struct site *site, struct site *twin, struct step step) {
    struct call first = ask(twin, step, 0), again = ask(twin, step, 0);
    assert_int_equal(first.reply.status, 200);
    size_t refusals = 0;
    for (long failing = 1, left = 0; left <= 0; failing++) {
        struct call call = ask(site, step, failing);
        const struct reply reply = call.reply;
        left = countdown;
        countdown = 0;
        describe_case("%s %s, allocation %ld", step.method, step.path, failing);
        expect((reply.status == 503 && left <= 0) || (reply.status == 200 && step.varies) ||
                   is_same(reply, first.reply) || is_same(reply, again.reply),
               "%u %.*s", reply.status, (int)reply.size, reply.bytes ? reply.bytes : "");
        expect(!strstr(site->service.store.why, "damaged"), "%s", site->service.store.why);
        refusals += reply.status == 503;
        free_call(&call);
    }
    assert_true(refusals > 0);
    free_call(&first);
    free_call(&again);
}

/* As after a crash, with no snapshot. */
static void fail_each_allocation_of_a_start(struct site *site) {
    for (long failing = 1, left = 0; left <= 0; failing++) {
        problem failure;
        site->service.is_loaded = false;
        close_service(&site->service);
        countdown = failing;
        const bool started = open_site(site, &failure);
        left = countdown;
        countdown = 0;
        expect(started || strstr(site->service.store.why, "memory"), "%s", site->service.store.why);
    }
}

#define E "/v1/experiments/e"

/* Numbers stay short, as jansson 2.14 aborts if memory runs out in the middle of a long one. */
static void a_want_of_memory_gives_503_or_the_right_reply(void **state) {
    (void)state;
    static const struct step writes[] = {
        {"POST", E "/decide",
         .body = "{\"id\": \"1\", \"arms\": [\"a\", \"a name of some length\"]}"},
        {"POST", "/v1/experiments/f/decide",
         .body = "{\"id\": \"1\", \"arms\": [\"a\"], \"context\": {\"x\": 2}}"},
        {"POST", E "/reward", .body = "{\"id\": \"1\", \"reward\": 1}"},
        {"POST", "/v1/experiments/f/decide",
         .body = "{\"id\": \"2\", \"arms\": [\"a\", \"b\"], \"unit\": \"u\", \"slots\": 2}"},
        {"POST", "/v1/experiments/f/decide",
         .body = "{\"id\": \"3\", \"arms\": [\"a\", \"b\", \"c\"], \"unit\": \"u\", \"slots\": 3}"},
        {"POST", "/v1/experiments/f/reward", .body = "{\"id\": \"3\", \"slot\": 1, \"reward\": 1}"},
        {"PUT", E, .body = "{\"window_seconds\": 500, \"retain_days\": 7}"},
    };
    static const struct step reads[] = {
        {"GET", E, .varies = false},
        {"GET", E "/model", .varies = false},
        {"GET", "/v1/experiments/f/model", .varies = false},
        {"GET", "/v1/experiments", .varies = false},
        {"GET", E "/history", .varies = true},
        {"GET", "/metrics", .varies = true},
    };
    struct site *site = new_site(), *twin = new_site();
    for (size_t i = 0; i < COUNT(writes); i++)
        fail_each_allocation(site, twin, writes[i]);
    site->service.durable_clock += 1000; /* the next call closes the windows */
    twin->service.durable_clock += 1000;
    fail_each_allocation(site, twin, writes[0]);
    for (size_t i = 0; i < COUNT(reads); i++)
        fail_each_allocation(site, twin, reads[i]);
    assert_int_equal(site->service.experiments[1]->tally.closed, 2);
    fail_each_allocation_of_a_start(site);
    for (size_t i = 0; i < 3; i++)
        fail_each_allocation(site, twin, reads[i]);
    end_site(site);
    end_site(twin);
}

int main(void) {
    sqlite3_config(SQLITE_CONFIG_GETMALLOC, &usual);
    sqlite3_mem_methods failing = usual;
    failing.xMalloc = allocate_for_sqlite;
    sqlite3_config(SQLITE_CONFIG_MALLOC, &failing);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_want_of_memory_gives_503_or_the_right_reply),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
