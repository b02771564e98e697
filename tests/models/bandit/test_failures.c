/* Every allocation of a bandit's and a contest's life fails in turn, and every word of their saved
 * states is damaged in turn. */
#include "base/archive.h"
#include "base/error.h"
#include "harness/bandit.h"

#include <bregman/contest.h>

static long countdown; /* to the allocation that fails */

/* The linker's --wrap chooses these names. */
#define WRAP(name, parameters, arguments)                                                          \
    void *__real_##name parameters;                                                                \
    void *__wrap_##name parameters {                                                               \
        return --countdown == 0 ? NULL : __real_##name arguments;                                  \
    }

WRAP(malloc, (size_t size), (size))
WRAP(calloc, (size_t count, size_t size), (count, size))
WRAP(realloc, (void *old, size_t size), (old, size))

struct life {
    const char *rule;
    size_t features;    /* 1 is a number; 2 adds a category, and a feature of the arms */
    size_t later_slots; /* in every other round */
    bregman_model *model, *copy, *judge;
    bregman_contest *contest, *contest_copy;
    const void *bytes; /* the last state that was saved */
    size_t size;
};

static void end_life(struct life *life) {
    bregman_destroy(life->model);
    bregman_destroy(life->copy);
    bregman_destroy(life->judge);
    bregman_contest_destroy(life->contest);
    bregman_contest_destroy(life->contest_copy);
}

static bregman_request request_for(const struct life *life, size_t round) {
    static const bregman_feature contexts[2][2] = {{{"age", "", 30, 0}, {"city", "Oslo", 1, 0}},
                                                   {{"age", "", 40, 0}, {"city", "Rome", 1, 0}}};
    static const bregman_feature price = {"price", "", 2, 0};
    static const bregman_arm priced[] = {{"a", 1, &price}, {"b", 0, NULL}, {"c", 1, &price}};
    return (bregman_request){.arm_count = round == 0 ? 2 : 3,
                             .arms = life->features == 2 ? priced : ARMS,
                             .feature_count = life->features,
                             .context = contexts[round % 2]};
}

/* The first reward never comes, so its window closes; the last decision stays open. */
static bregman_status play_rounds(const struct life *life, bregman_model *model,
                                  bregman_error *error) {
    for (size_t round = 0; round < 5; round++) {
        const bregman_request request = request_for(life, round);
        const bregman_layout layout = {.slots = 1 + (round % 2 ? 0 : life->later_slots)};
        bregman_slate slate;
        TRY(bregman_decide_slate(model, &request, layout, &slate, error));
        if (round % 4 > 1)
            TRY(bregman_reward_slot(model, slate.choices->id, slate.slots - 1, (double)(round % 2),
                                    error));
    }
    TRY(bregman_regret_limit(model, NULL, error));
    return bregman_summary(model, &(const bregman_value *){NULL}, error);
}

static bregman_status raise_bandit(struct life *life, bregman_error *error) {
    const char *const options[] = {life->rule, "window=1", "default-reward=0", NULL};
    TRY(bregman_create("bandit", options, NULL, &life->model, error));
    TRY(play_rounds(life, life->model, error));
    return bregman_to_bytes(life->model, &life->bytes, &life->size, error);
}

static bregman_status reopen_bandit(struct life *life, bregman_error *error) {
    TRY(bregman_from_bytes(life->bytes, life->size, "bandit", NULL, NULL, &life->copy, error));
    return play_rounds(life, life->copy, error);
}

static bregman_status judge_bandit(struct life *life, bregman_error *error) {
    bregman_event event = {.request = request_for(life, 1), .arm = "h", .probability = 0.5};
    event.slots = 1 + life->later_slots;
    event.request.arms = ARMS + 7; /* which the policy does not know */
    TRY(bregman_create("evaluate", NULL, NULL, &life->judge, error));
    TRY(bregman_set_policy(life->judge, life->model, error));
    TRY(bregman_feed_events(life->judge, &event, 1, &(bregman_table){0}, error));
    return bregman_guess(life->judge, &(bregman_table){0}, error);
}

static bregman_status record_rounds(bregman_contest *contest, bregman_error *error) {
    for (size_t round = 0; round < 20; round++) {
        const bregman_request request = {.arm_count = 2, .arms = ARMS + round % 2};
        TRY(bregman_contest_enter(contest, &request, 10, NULL, error));
        TRY(bregman_contest_record(contest, &request, (double[]){0.5, 0.5}, 0, 1, error));
    }
    const bregman_request first = {.arm_count = 2, .arms = ARMS};
    const bregman_outcome late = {&first, (double[]){0.5, 0.5}, 0, 9, 0, 0};
    TRY(bregman_contest_revise(contest, &late, 1, error));
    bregman_contest_verdict(contest);
    return BREGMAN_OK;
}

static bregman_status raise_contest(struct life *life, bregman_error *error) {
    TRY(bregman_contest_create(0, 1, &life->contest, error));
    TRY(record_rounds(life->contest, error));
    return bregman_contest_to_bytes(life->contest, &life->bytes, &life->size, error);
}

static bregman_status reopen_contest(struct life *life, bregman_error *error) {
    TRY(bregman_contest_from_bytes(life->bytes, life->size, &life->contest_copy, error));
    return record_rounds(life->contest_copy, error);
}

static const struct life LIVES[] = {{.rule = NULL}, /* a contest */
                                    {.rule = "rule=exp3"},
                                    {.rule = "rule=auto", .later_slots = 2},
                                    {.rule = "rule=auto", .features = 1, .later_slots = 1},
                                    {.rule = "rule=auto", .features = 1},
                                    {.rule = "rule=auto", .features = 2}};

static bregman_status live(struct life *life, bregman_error *error) {
    TRY((life->rule ? raise_bandit : raise_contest)(life, error));
    TRY((life->rule ? reopen_bandit : reopen_contest)(life, error));
    if (life->rule && life->features < 2)
        TRY(judge_bandit(life, error));
    return life->rule
               ? bregman_to_bytes(life->copy, &life->bytes, &life->size, error)
               : bregman_contest_to_bytes(life->contest_copy, &life->bytes, &life->size, error);
}

static void a_failed_allocation_is_an_error_or_changes_nothing(void **state) {
    (void)state;
    for (size_t i = 0; i < COUNT(LIVES); i++) {
        struct life whole = LIVES[i];
        bregman_error error;
        countdown = 0;
        assert_false(live(&whole, &error));
        for (long failing = -countdown; failing > 0; failing--) {
            struct life life = LIVES[i];
            countdown = failing;
            const bregman_status status = live(&life, &error);
            countdown = 0;
            describe_case("life %zu, allocation %ld", i, failing);
            if (status == BREGMAN_OK)
                expect(life.size == whole.size && memcmp(life.bytes, whole.bytes, life.size) == 0,
                       "another state");
            else
                expect(status == BREGMAN_NO_MEMORY, "%s", error.message);
            end_life(&life);
        }
        end_life(&whole);
    }
}

/* Returns whether the state was refused. One that is not must stand being used. */
static bool is_refused(const struct life *sound, size_t place, uint64_t word) {
    unsigned char *bytes = memcpy(malloc(sound->size), sound->bytes, sound->size);
    struct archive archive = {.target = bytes, .position = place};
    bregman_archive_word(&archive, &word);
    archive.position = sound->size - sizeof word;
    bregman_archive_seal(&archive);
    struct life life = {sound->rule, sound->features, sound->later_slots, .bytes = bytes,
                        .size = sound->size};
    bregman_error error;
    const bregman_status status = (life.rule ? reopen_bandit : reopen_contest)(&life, &error);
    const bool refused = !life.copy && !life.contest_copy;
    describe_case("%zu features, byte %zu", life.features, place);
    expect(!refused || status == BREGMAN_BAD_MODEL || status == BREGMAN_BAD_OPTION, "%s",
           error.message);
    end_life(&life);
    free(bytes);
    return refused;
}

/* Texts have any length, so a count can begin at any byte. Counts are small, and so end in zeros;
 * of a long run of zeros, the start will do. */
static bool may_be_count(const unsigned char *word) {
    static const unsigned char zeros[32];
    return memcmp(word + 3, zeros, 5) == 0 && (word[0] != 0 || memcmp(word - 16, zeros, 16) != 0);
}

static void a_damaged_count_is_refused_or_harmless(void **state) {
    (void)state;
    for (size_t i = 0; i < COUNT(LIVES); i++) {
        struct life life = LIVES[i];
        size_t refusals = 0;
        assert_false((life.rule ? raise_bandit : raise_contest)(&life, NULL));
        const unsigned char *bytes = life.bytes;
        for (size_t place = 16; place + 16 <= life.size; place++)
            if (may_be_count(bytes + place) && (life.features < 2 || place + 500 > life.size))
                refusals += is_refused(&life, place, 0) + is_refused(&life, place, 200) +
                            is_refused(&life, place, UINT64_MAX - 1);
        assert_true(refusals > 10);
        end_life(&life);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_failed_allocation_is_an_error_or_changes_nothing),
        cmocka_unit_test(a_damaged_count_is_refused_or_harmless),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
