/* Usage: unit_runs RUNS USERS GAP FACTOR SETTINGS
 *
 * Sends returning visitors to the server's own service, without sockets and on a clock of its own.
 * USERS arrive evenly over 23 days. Each makes a geometric number of visits, 50 in the mean, an
 * exponential time of mean GAP seconds apart. A tenth click on half of their visits, and the others
 * on 2%; with arm b, FACTOR times as often as with a. SETTINGS is JSON. A return without a
 * click changes nothing but the log, so it is not sent.
 *
 * It reads `winner` 1,000 times a run, and prints for each run whether it was ever a, and ever b;
 * in how many readings every arm was old enough, and its rewards quick enough, to allow one; and
 * the number of decisions. */
#include "server/service.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { READINGS = 1000, TICK = 2000, MEAN_VISITS = 50, BATCH = 256 };
#define EXPERIMENT "/v1/experiments/e"
#define CHECK(condition) ((condition) ? (void)0 : (fputs(#condition "\n", stderr), exit(1)))

struct user {
    double next, rate; /* the time of the next visit, or infinity; the chance of a click */
    long visits;
};

struct queue {
    struct call calls[BATCH];
    size_t count;
};

static struct service service;
static struct queue visits, others;
static double draws[BATCH]; /* a visit clicks if its arm's factor is above this */
static double gap, factor;

static void add(struct queue *queue, const char *method, const char *path, const char *body) {
    struct call *call = &queue->calls[queue->count];
    char allowed[32];
    *call = (struct call){.body = strdup(body), .size = strlen(body)};
    CHECK(find_route(call, method, path, allowed, sizeof allowed) && check_call(call));
    if (queue->count++ > 0)
        call[-1].next = call;
}

static json_t *take_reply(struct call *call) {
    CHECK(call->reply.status == 200);
    json_t *reply = json_loadb(call->reply.bytes, call->reply.size, 0, NULL);
    free_call(call);
    return reply;
}

static const char *text_in(const json_t *reply, const char *key) {
    const char *text = json_string_value(json_object_get(reply, key));
    return text ? text : "";
}

/* Sends the visits, and then their clicks. Returns the status. */
static json_t *send_visits(void) {
    serve_batch(&service, visits.count > 0 ? visits.calls : NULL);
    for (size_t i = 0; i < visits.count; i++) {
        json_t *reply = take_reply(&visits.calls[i]);
        char body[100];
        snprintf(body, sizeof body, "{\"id\": \"%s\", \"reward\": 1}", text_in(reply, "id"));
        if (draws[i] < (text_in(reply, "arm")[0] == 'b' ? factor : 1))
            add(&others, "POST", EXPERIMENT "/reward", body);
        json_decref(reply);
    }
    add(&others, "GET", EXPERIMENT, "");
    serve_batch(&service, others.calls);
    json_t *last = NULL;
    for (size_t i = 0; i < others.count; i++) {
        json_decref(last);
        last = take_reply(&others.calls[i]);
    }
    visits.count = others.count = 0;
    return last;
}

static void visit(struct user *user, long number) {
    const double draw = drand48() / user->rate;
    if (user->visits++ == 0 || draw < fmax(factor, 1)) {
        char body[100];
        snprintf(body, sizeof body, "{\"arms\": [\"a\", \"b\"], \"unit\": \"%ld\"}", number);
        draws[visits.count] = draw;
        add(&visits, "POST", EXPERIMENT "/decide", body);
    }
    user->next = drand48() < 1.0 / MEAN_VISITS ? INFINITY : user->next - gap * log(1 - drand48());
    if (visits.count == BATCH - 1)
        json_decref(send_visits());
}

static void run(long seed, struct user *users, long count, const char *settings) {
    char path[] = "/dev/shm/bregman-units-XXXXXX";
    problem failure;
    close(mkstemp(path));
    service = (struct service){0};
    hold_stopwatch(&service.stopwatch, INFINITY);
    CHECK(open_service(&service, path, (uint64_t)seed, &failure));
    add(&others, "PUT", EXPERIMENT, settings);
    json_t *status = send_visits();
    for (long i = 0; i < count; i++)
        users[i] = (struct user){(double)i * READINGS * TICK / (double)count,
                                 drand48() < 0.1 ? 0.5 : 0.02, 0};
    bool named[2] = {false, false};
    long allowed = 0;
    for (int reading = 1; reading <= READINGS; reading++) {
        const double now = service.durable_clock = reading * TICK;
        for (long i = 0; i < count; i++)
            while (users[i].next < now)
                visit(&users[i], i);
        json_decref(status);
        status = send_visits();
        if (text_in(status, "winner")[0])
            named[text_in(status, "winner")[0] == 'b'] = true;
        allowed += !strstr(text_in(status, "withheld"), "has been offered");
    }
    printf("%d %d %ld %g\n", named[0], named[1], allowed,
           json_number_value(json_object_get(status, "decisions")));
    json_decref(status);
    close_service(&service);
    unlink(path);
}

int main(int words, char **word) {
    CHECK(words == 6);
    const long count = strtol(word[2], NULL, 10);
    struct user *users = calloc((size_t)count, sizeof *users);
    CHECK(users);
    gap = strtod(word[3], NULL);
    factor = strtod(word[4], NULL);
    srand48(1);
    for (long seed = 0; seed < strtol(word[1], NULL, 10); seed++)
        run(seed, users, count, word[5]);
    free(users);
    return 0;
}
