/* Slates: their chances, their certificate, and their life as decisions. */
#include "harness/bandit.h"
#include "learners/bandit/rule.h"
#include "learners/online/tsallis_inf.h"

#include <bregman/host.h>

enum { N = MOST_TEST_ARMS };

static const bregman_feature SEGMENTS[] = {{"segment", "x", 1, 0}, {"segment", "y", 1, 0}};

static bregman_request offer_of(size_t count, const char *id, const bregman_feature *context) {
    return (bregman_request){.arm_count = count,
                             .arms = ARMS,
                             .id = id,
                             .feature_count = context != NULL,
                             .context = context};
}

/* A slate that outlasts the next call. */
struct page {
    size_t slots, places[N];
    const char *arms[N];
    double chances[N][N]; /* by slot, and then by arm */
};

static struct page page_of(bregman_slate slate, bregman_request request) {
    struct page page = {.slots = slate.slots};
    for (size_t j = 0; j < slate.slots; j++) {
        const bregman_choice choice = slate.choices[j];
        page.places[j] = choice.index;
        page.arms[j] = request.arms[choice.index].name;
        assert_string_equal(choice.arm, page.arms[j]);
        expect_near(choice.probability, choice.probabilities[choice.index], 0);
        double sum = 0;
        for (size_t i = 0; i < request.arm_count; i++)
            sum += page.chances[j][i] = choice.probabilities[i];
        expect_near(sum, 1, 1e-9);
        for (size_t earlier = 0; earlier < j; earlier++)
            assert_int_not_equal(page.places[earlier], choice.index);
    }
    return page;
}

static struct page show(bregman_model *model, bregman_request request, bregman_layout layout) {
    bregman_slate slate;
    bregman_error error;
    expect(!bregman_decide_slate(model, &request, layout, &slate, &error), "%s", error.message);
    return page_of(slate, request);
}

static void pay(bregman_model *model, const char *id, size_t slot, double value) {
    bregman_error error;
    expect(!bregman_reward_slot(model, id, slot, value, &error), "%s", error.message);
}

/* Later arms are better, but for segment y; each slot has half the clicks of the one before. */
static double click(struct generator *luck, const bregman_feature *context, size_t arm,
                    size_t slot) {
    const size_t merit = context == SEGMENTS + 1 ? 6 - arm : 1 + arm;
    return random_uniform(luck) < 0.15 * (double)merit / (double)(1 << slot);
}

static bregman_model *trained(const char *rule, bool by_context, bool says_failures,
                              size_t rounds) {
    bregman_model *model = seeded_bandit(rule, 1);
    struct generator luck = bregman_seed_generator(2, 0);
    for (size_t t = 0; t < rounds; t++) {
        char id[32];
        snprintf(id, sizeof id, "t%zu", t);
        const bregman_feature *context = by_context ? SEGMENTS + t % 2 : NULL;
        const struct page page =
            show(model, offer_of(6, id, context), (bregman_layout){.slots = 3});
        for (size_t j = 0; j < 3; j++) {
            const double value = click(&luck, context, page.places[j], j);
            if (value > 0 || says_failures)
                pay(model, id, j, value);
        }
    }
    return model;
}

static void the_capped_leader_meets_its_conditions(void **state) {
    (void)state;
    struct generator random = bregman_seed_generator(1, 0);
    for (size_t run = 0; run < 3000; run++) {
        const size_t dim = 2 + run % 9, leaders = 1 + bregman_random_below(&random, dim);
        const struct tsallis_barrier map = {(double)(run % 4), 0.5};
        double gain[N], p[N], a[N], b[N], sum = 0;
        for (size_t i = 0; i < dim; i++)
            gain[i] = round(pow(10, (double)(run % 7)) * bregman_random_normal(&random));
        describe_case("run %zu", run);
        const double level =
            bregman_follow_leaders(map, dim, leaders, gain, 0, p, (double *[]){a, b});
        for (size_t i = 0; i < dim; i++) {
            const double slack = (gain[i] + pull_of(map, p[i]) - level) / pull_of(map, p[i]);
            expect(p[i] > 0 && p[i] <= 1 && slack > -1e-6 && (slack < 1e-6 || p[i] == 1),
                   "p is %g, with slack %g", p[i], slack);
            sum += p[i];
        }
        expect_near(sum, (double)leaders, 1e-10);
    }
}

static void logged_chances_match_the_frequencies_drawn(void **state) {
    (void)state;
    const double floors[6] = {0.12, 0.01, 0.01, 0.01, 0.01, 0.01}, high[6] = {0.5};
    for (size_t kind = 0; kind < 8; kind++) {
        const bregman_request request = offer_of(6, NULL, kind % 2 ? SEGMENTS : NULL);
        const bregman_layout layout = {.slots = 3, .unordered = kind / 2 == 1};
        const double *least = kind / 2 == 2 ? floors : kind / 2 == 3 ? high : NULL;
        bregman_model *model = trained("rule=auto", kind % 2, true, 1500);
        double surplus[3][6] = {0}, variance[3][6] = {0};
        describe_case("kind %zu", kind);
        for (size_t t = 0; t < 20000; t++) {
            bregman_slate slate;
            const bregman_pending_bytes *pending = NULL;
            assert_false(bregman_decide_slate_to_bytes(model, &request, layout, least, &slate,
                                                       &pending, NULL));
            const struct page page = page_of(slate, request);
            for (size_t j = 0; j < 3; j++)
                for (size_t i = 0; i < 6; i++) {
                    const double q = page.chances[j][i];
                    surplus[j][i] += (page.places[j] == i) - q;
                    variance[j][i] += q * (1 - q);
                    expect(q > 0 && (!least || q >= fmin(least[i], 1.0 / 3) - 1e-12), "%g", q);
                }
        }
        for (size_t j = 0; j < 3; j++)
            for (size_t i = 0; i < 6; i++)
                expect_at_most(fabs(surplus[j][i]), 4 * sqrt(variance[j][i]) + 1);
        bregman_destroy(model);
    }
}

static void the_best_arms_come_to_fill_the_best_slots(void **state) {
    (void)state;
    for (size_t kind = 0; kind < 6; kind++) {
        const bool by_context = kind / 2 == 2;
        bregman_model *model =
            trained(kind / 2 == 1 ? "rule=tracking" : "rule=auto", by_context, kind % 2, 12000);
        describe_case("kind %zu", kind);
        for (size_t segment = 0; segment <= by_context; segment++) {
            const struct page page =
                show(model, offer_of(6, NULL, by_context ? SEGMENTS + segment : NULL),
                     (bregman_layout){.slots = 3});
            for (size_t j = 0; j < 3; j++)
                expect_at_most(0.6, page.chances[j][segment ? j : 5 - j]);
        }
        bregman_destroy(model);
    }
}

/* The hostile rewards look at the chances, but not at the draw. */
static double reward_of(size_t kind, size_t t, size_t arm, double shown, struct generator *random) {
    const double noise = random_uniform(random), merit = (double)(arm % 5) / 5;
    switch (kind) {
    case 0:
        return noise < merit;
    case 1:
        return noise < (t < 150 ? merit : 1 - merit);
    case 2:
        return shown < 0.3;
    case 3:
        return shown > 0.3 ? t % 50 > 0 : t % 50 == 0;
    case 4:
        return 0.001 * noise * merit + (t % 170 == 169 ? 0.9 : 0);
    default:
        return noise * merit * (double)t / 400;
    }
}

static void unordered_slates_keep_their_bound(void **state) {
    (void)state;
    for (size_t kind = 0; kind < 6; kind++) {
        double surplus = 0, squares = 0;
        for (size_t run = 0; run < 40; run++) {
            const size_t arms = 3 + run % 8, slots = 2 + run / 3 % (arms - 1);
            bregman_model *model = seeded_bandit("rule=auto", run);
            struct generator random = bregman_seed_generator(run, 1 + kind);
            double totals[N] = {0}, regret = 0, estimate = 0;
            for (size_t t = 0; t < 400; t++) {
                const struct page page = show(model, offer_of(arms, "id", NULL),
                                              (bregman_layout){.slots = slots, .unordered = true});
                double row[N];
                for (size_t i = 0; i < arms; i++)
                    totals[i] += row[i] =
                        reward_of(kind, t, i, (double)slots * page.chances[0][i], &random);
                for (size_t j = slots; j-- > 0;) {
                    regret -= row[page.places[j]];
                    pay(model, "id", j, row[page.places[j]]);
                }
                const bregman_guarantee figures = certificate(model);
                describe_case("kind %zu, run %zu, round %zu", kind, run, t);
                expect_at_most(estimate = figures.linearized_regret.value,
                               figures.bound.value + 1e-9);
            }
            regret += take_largest(arms, totals, slots);
            surplus += regret - estimate;
            squares += (regret - estimate) * (regret - estimate);
            bregman_destroy(model);
        }
        expect_at_most(surplus, 2 * sqrt(squares)); /* on average the estimate covers the regret */
    }
}

static void only_unordered_slates_of_one_length_are_certified(void **state) {
    (void)state;
    const struct {
        bregman_layout first, second;
        const char *words;
    } cases[] = {{{.slots = 2}, {.slots = 2, .unordered = true}, "whose order matters"},
                 {{.slots = 1}, {.slots = 2, .unordered = true}, "same number of slots"},
                 {{.slots = 2, .unordered = true}, {.slots = 1}, "same number of slots"}};
    for (size_t i = 0; i < COUNT(cases); i++) {
        bregman_model *model = new_bandit(NULL);
        for (size_t t = 0; t < 2; t++)
            for (size_t j =
                     show(model, offer_of(4, "id", NULL), t ? cases[i].second : cases[i].first)
                         .slots;
                 j-- > 0;)
                pay(model, "id", j, (double)j);
        model = reloaded(model);
        assert_non_null(strstr(certificate(model).bound.why_missing, cases[i].words));
        assert_true(isnan(regret_limit(model)));
        bregman_destroy(model);
    }
}

static void one_slot_is_a_plain_decision(void **state) {
    (void)state;
    for (size_t rule = 0; rule < RULE_COUNT; rule++) {
        bregman_model *plain = seeded_bandit(RULES[rule], 3),
                      *slate = seeded_bandit(RULES[rule], 3);
        for (size_t t = 0; t < 100; t++) {
            const size_t place = decide(plain, 4, "id").index;
            assert_int_equal(
                show(slate, offer_of(4, "id", NULL), (bregman_layout){.slots = 1}).places[0],
                place);
            reward(plain, "id", (double)(t * place % 3) / 2);
            pay(slate, "id", 0, (double)(t * place % 3) / 2);
        }
        assert_int_equal(state_checksum(plain), state_checksum(slate));
        bregman_destroy(plain);
        bregman_destroy(slate);
    }
}

/* Arms come and go, slots vary and may outnumber them, and context begins midway. A slot's reward
 * comes at once, late or never, and some slates are expired. */
static struct page busy_round(bregman_model **model, size_t t, bool reloads,
                              const char *const *replay) {
    char id[32];
    snprintf(id, sizeof id, "%zu", t);
    bregman_request request = offer_of(2 + t % 5, id, t > 150 ? SEGMENTS + t % 2 : NULL);
    request.arms += t / 50;
    const struct page page = show(*model, request, (bregman_layout){1 + t % 4, t % 7 == 0, replay});
    assert_int_equal(page.slots, 1 + t % 4 < 2 + t % 5 ? 1 + t % 4 : 2 + t % 5);
    for (size_t slot = 0; slot < 3 && 2 * slot <= t; slot++) {
        const size_t old = t - 2 * slot;
        *model = reloads ? reloaded(*model) : *model;
        snprintf(id, sizeof id, "%zu", old);
        if (slot <= old % 4 && slot < 2 + old % 5)
            pay(*model, id, slot, (double)(t * t % (3 + slot)) / 5);
        if (slot == 2 && t % 3 == 0 && bregman_is_awaited(*model, id))
            assert_false(bregman_expire(*model, id, NULL));
    }
    return page;
}

static void saving_and_replaying_change_no_slate(void **state) {
    (void)state;
    const char *const options[][3] = {
        {"rule=auto"}, {"rule=tracking"}, {"window=4", "default-reward=0"}};
    for (size_t i = 0; i < COUNT(options); i++) {
        bregman_model *steady = new_model("bandit", options[i]),
                      *saved = new_model("bandit", options[i]);
        bregman_model *replayed = new_model("bandit", options[i]);
        for (size_t t = 0; t < 170; t++) {
            describe_case("%s, round %zu", options[i][0], t);
            const struct page first = busy_round(&steady, t, false, NULL);
            const struct page second = busy_round(&saved, t, true, NULL);
            busy_round(&replayed, t, false, first.arms);
            assert_memory_equal(&first, &second, sizeof first);
        }
        assert_int_equal(summary_item(saved, "lifetime_rounds")->count, 170);
        assert_int_equal(state_checksum(saved), state_checksum(steady));
        assert_int_equal(state_checksum(replayed), state_checksum(steady));
        bregman_destroy(steady);
        bregman_destroy(saved);
        bregman_destroy(replayed);
    }
}

static void a_replay_overrules_the_draw(void **state) {
    (void)state;
    bregman_model *model = new_bandit(NULL);
    const struct page page = show(model, offer_of(N, NULL, NULL),
                                  (bregman_layout){3, false, (const char *[]){"j", "a", "i"}});
    assert_memory_equal(page.places, ((size_t[]){9, 0, 8}), 3 * sizeof(size_t));
    bregman_destroy(model);
}

static void a_window_counts_slates_and_expiry_closes_every_slot(void **state) {
    (void)state;
    bregman_model *model = new_bandit("window=2", "default-reward=0");
    const char *const ids[] = {"p", "q", "r", "s"};
    for (size_t t = 0; t < 4; t++) {
        assert_int_equal(bregman_is_awaited(model, "p"), t > 0);
        show(model, offer_of(5, ids[t], NULL), (bregman_layout){.slots = 4});
    }
    assert_false(bregman_is_awaited(model, "p"));
    pay(model, "q", 2, 1);
    assert_false(bregman_expire(model, "q", NULL));
    assert_false(bregman_is_awaited(model, "q"));
    assert_int_equal(summary_item(model, "pending")->count, 8);
    expect_near(summary_item(model, "mean_reward")->number, 0.5, 1e-12);
    bregman_destroy(model);
}

/* One model hears each reward whole. The other hears a failure, and then a revision. */
static void slots_that_are_kept_as_bytes_teach_alike(void **state) {
    (void)state;
    for (size_t kind = 0; kind < 3; kind++) {
        bregman_model *model = seeded_bandit("rule=auto", 1);
        struct generator luck = bregman_seed_generator(2, 0);
        const bregman_request request = offer_of(6, NULL, NULL);
        struct page page = {0};
        for (size_t t = 0; t < 6000; t++) {
            bregman_slate slate;
            const bregman_pending_bytes *pending = NULL;
            char kept[3][512];
            assert_false(bregman_decide_slate_to_bytes(
                model, &request, (bregman_layout){.slots = 3}, NULL, &slate, &pending, NULL));
            page = page_of(slate, request);
            const size_t size = pending->size;
            for (size_t j = 0; j < 3; j++)
                memcpy(kept[j], pending[j].bytes, size);
            for (size_t j = 0; j < 3; j++) {
                const double value = (kind == 2 ? 4 : 1) * click(&luck, NULL, page.places[j], j);
                const bregman_pending_bytes bytes = {kept[j], size};
                assert_false(bregman_reward_bytes(model, bytes, kind ? 0 : value, 0, 1, NULL));
                if (kind > 0 && value > 0)
                    assert_false(bregman_revise_bytes(model, bytes, 0, value, 0, 1, NULL));
            }
        }
        describe_case("kind %zu", kind);
        for (size_t j = 0; j < 3; j++)
            expect_at_most(0.6, page.chances[j][5 - j]);
        bregman_destroy(model);
    }
}

static void expect_refusal(bregman_status status, const bregman_error *error, const char *words) {
    expect(status != BREGMAN_OK && strstr(error->message, words), "no refusal with '%s'", words);
}

static void a_refused_slate_changes_nothing(void **state) {
    (void)state;
    bregman_model *model = new_bandit(NULL);
    bregman_error error;
    show(model, offer_of(4, "open", NULL), (bregman_layout){.slots = 3});
    pay(model, "open", 0, 1);
    const uint64_t before = state_checksum(model);
    const bregman_layout three = {.slots = 3};
    const struct {
        bregman_request request;
        bregman_layout layout;
        const char *words;
    } cases[] = {
        {offer_of(5, NULL, NULL), {.slots = 0}, "between 1 and 100"},
        {offer_of(5, NULL, NULL), {.slots = SIZE_MAX}, "between 1 and 100"},
        {offer_of(100000, NULL, NULL), {.slots = 100}, "slots times the arms"},
        {offer_of(5, "open", NULL), three, "still open"},
        {{.arm_count = 5, .arms = ARMS, .replay = "a"}, three, "by its layout"},
        {offer_of(5, NULL, NULL), {2, false, (const char *[]){"a", "a"}}, "two slots"},
        {offer_of(5, NULL, NULL), {2, false, (const char *[]){"a", NULL}}, "not among"},
    };
    for (size_t i = 0; i < COUNT(cases); i++)
        expect_refusal(
            bregman_decide_slate(model, &cases[i].request, cases[i].layout, NULL, &error), &error,
            cases[i].words);
    expect_refusal(bregman_reward(model, "open", 1, &error), &error, "which slot");
    expect_refusal(bregman_reward_slot(model, "open", 0, 1, &error), &error, "already has");
    expect_refusal(bregman_reward_slot(model, "open", 3, 1, &error), &error, "last slot");
    expect_refusal(bregman_reward_slot(model, "open", SIZE_MAX, 1, &error), &error, "last slot");
    expect_refusal(bregman_reward_slot(model, "open", 1, 2, &error), &error, "outside the range");
    expect_refusal(bregman_reward_slot(model, "other", 1, 1, &error), &error, "no decision");
    assert_int_equal(state_checksum(model), before);
    bregman_destroy(model);

    model = new_bandit("rule=thompson");
    expect_refusal(bregman_decide_slate(model, &cases->request, three, NULL, &error), &error,
                   "auto or tracking");
    bregman_destroy(model);
    model = new_bandit("slots=3");
    expect_refusal(bregman_decide(model, &cases->request, NULL, &error), &error, "for tables");
    bregman_destroy(model);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_capped_leader_meets_its_conditions),
        cmocka_unit_test(logged_chances_match_the_frequencies_drawn),
        cmocka_unit_test(the_best_arms_come_to_fill_the_best_slots),
        cmocka_unit_test(unordered_slates_keep_their_bound),
        cmocka_unit_test(only_unordered_slates_of_one_length_are_certified),
        cmocka_unit_test(one_slot_is_a_plain_decision),
        cmocka_unit_test(saving_and_replaying_change_no_slate),
        cmocka_unit_test(a_replay_overrules_the_draw),
        cmocka_unit_test(a_window_counts_slates_and_expiry_closes_every_slot),
        cmocka_unit_test(slots_that_are_kept_as_bytes_teach_alike),
        cmocka_unit_test(a_refused_slate_changes_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
