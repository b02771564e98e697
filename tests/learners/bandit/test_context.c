/* Choosing by features of the context and of the arms. */
#include "harness/bandit.h"

enum { ITEMS = 200, OFFERED = 10, KINDS = 10 };

/* A round offers ten neighbouring items to one of 1,000 users, who likes one kind of item. */
static double catalogue_regret(bool arm_features, size_t rounds) {
    static char names[1000][8];
    for (int i = 0; i < 1000; i++)
        snprintf(names[i], sizeof names[i], "%d", i);
    bregman_model *model = new_bandit("rule=auto");
    struct generator random = bregman_seed_generator(6, 0);
    double regret = 0;
    for (size_t t = 0; t < rounds; t++) {
        const size_t user = bregman_random_below(&random, 1000);
        const size_t first = bregman_random_below(&random, ITEMS);
        const bregman_feature context[] = {{"user", names[user], 1, 0},
                                           {"likes", names[user % KINDS], 1, 0}};
        bregman_feature kinds[OFFERED];
        bregman_arm arms[OFFERED];
        for (size_t i = 0; i < OFFERED; i++) {
            kinds[i] = (bregman_feature){"kind", names[(first + i) % KINDS], 1, 0};
            arms[i] = (bregman_arm){names[(first + i) % ITEMS], arm_features, &kinds[i]};
        }
        const bregman_choice choice =
            ask(model, (bregman_request){OFFERED, arms, NULL, 2, context, NULL});
        const double chance = (first + choice.index) % KINDS == user % KINDS ? 0.08 : 0.02;
        regret += 0.08 - chance;
        reward(model, choice.id, random_uniform(&random) < chance);
    }
    bregman_destroy(model);
    return regret;
}

static void features_of_arms_carry_what_one_teaches_to_the_others(void **state) {
    (void)state;
    const double with = catalogue_regret(true, 100000), without = catalogue_regret(false, 100000);
    print_message("regret %.0f with arm features, %.0f by names alone\n", with, without);
    expect_at_most(with, 1300);
    expect_at_most(2 * with, without);
}

/* The hashed model, with a place of its own for each product of {1, a city} with {an arm, its
 * price}. Prices are divided by the largest so far. */
enum { CITIES = 2, SHOPS = 3 };
struct plain_model {
    double weight[1 + CITIES][SHOPS + 1], precision[1 + CITIES][SHOPS + 1];
};

static double plain_score(const struct plain_model *model, size_t city, size_t shop, double price) {
    const double *all = model->weight[0], *own = model->weight[1 + city];
    return 1 / (1 + exp(-all[shop] - own[shop] - price * (all[SHOPS] + own[SHOPS])));
}

static void plain_learn(struct plain_model *model, size_t city, size_t shop, double price,
                        double click) {
    const double score = plain_score(model, city, shop, price), x[] = {1, 1, price, price};
    const double curvature = fmax(score * (1 - score), 0.01), prior = (2 + 2 * price * price) / 4;
    const size_t rows[] = {0, 1 + city, 0, 1 + city}, columns[] = {shop, shop, SHOPS, SHOPS};
    double u[4], spread = 0;
    for (size_t i = 0; i < 4; i++) {
        u[i] = x[i] / (model->precision[rows[i]][columns[i]] + prior);
        spread += x[i] * u[i];
    }
    for (size_t i = 0; i < 4; i++) {
        model->weight[rows[i]][columns[i]] += (click - score) * u[i] / (1 + curvature * spread);
        model->precision[rows[i]][columns[i]] += curvature * x[i] * x[i] / 2;
    }
}

static void the_hashed_model_follows_its_definition(void **state) {
    (void)state;
    bregman_model *model = new_bandit("rule=auto");
    struct plain_model plain = {0};
    struct generator random = bregman_seed_generator(8, 0);
    double dearest = 0;
    for (size_t t = 1; t <= 300; t++) {
        const size_t city = bregman_random_below(&random, CITIES);
        const bregman_feature context = {"city", ARMS[city].name, 1, 0};
        bregman_feature tags[SHOPS];
        bregman_arm arms[SHOPS];
        double prices[SHOPS], scores[SHOPS], top = 0;
        for (size_t i = 0; i < SHOPS; i++) {
            tags[i] = (bregman_feature){"price", "", 80 * random_uniform(&random), 0};
            arms[i] = (bregman_arm){ARMS[i].name, 1, &tags[i]};
            dearest = fmax(dearest, tags[i].value);
            prices[i] = tags[i].value / dearest;
            top = fmax(top, scores[i] = plain_score(&plain, city, i, prices[i]));
        }
        const bregman_choice choice =
            ask(model, (bregman_request){SHOPS, arms, NULL, 1, &context, NULL});
        for (size_t i = 0; i < SHOPS; i++)
            if (scores[i] < top)
                expect_near(choice.probabilities[i],
                            fmax(1 / (SHOPS + 30 * sqrt(SHOPS * (double)t) * (top - scores[i])),
                                 0.01 / SHOPS),
                            1e-10);
        const double click = random_uniform(&random) < (choice.index == city ? 0.6 : 0.3);
        plain_learn(&plain, city, choice.index, prices[choice.index], click);
        reward(model, choice.id, click);
    }
    bregman_destroy(model);
}

struct visitor {
    bregman_feature features[40];
    size_t count, best;
};

/* The best of three arms depends on a number and, from round `change` on, on a category too. */
static void next_visitor(struct visitor *visitor, size_t t, size_t change, double unit) {
    struct generator random = bregman_seed_generator(7, t);
    const double x = bregman_random_normal(&random);
    const bool mobile = t >= change && random_uniform(&random) < 0.3;
    visitor->features[0] = (bregman_feature){t % 2 ? "Age" : "age", NULL, (x + 5) * unit, 0};
    visitor->features[1] = (bregman_feature){"height", "", t % 5 ? 0 : NAN, 0};
    visitor->features[2] = (bregman_feature){"device", mobile ? "mobile" : "desktop", 1, 0};
    visitor->count = t >= change ? 3 : 2;
    visitor->best = mobile ? 2 : x > 0;
}

static bregman_choice serve(bregman_model *model, const struct visitor *visitor, const char *id) {
    return ask(model, (bregman_request){3, ARMS, id, visitor->count, visitor->features, NULL});
}

static void a_feature_that_comes_late_is_learned_whatever_the_units(void **state) {
    (void)state;
    const double units[] = {1, 1e-9, 1e60};
    for (size_t i = 0; i < COUNT(units); i++) {
        bregman_model *model = new_bandit("range=-1000,1000");
        struct visitor visitor;
        size_t right = 0;
        for (size_t t = 0; t < 3000; t++) {
            next_visitor(&visitor, t, 200, units[i]);
            const bregman_choice choice = serve(model, &visitor, NULL);
            for (size_t arm = 0; arm < 3; arm++)
                expect_at_most(0.01 / 3 - 1e-15, choice.probabilities[arm]);
            right += t >= 2000 && choice.index == visitor.best;
            reward(model, choice.id, choice.index == visitor.best ? 3 : 2);
        }
        expect(right > 900, "%zu of the last 1,000 choices were right", right);
        bregman_destroy(model);
    }
}

static void saving_keeps_the_features_of_decisions_that_wait(void **state) {
    (void)state;
    bregman_model *models[] = {new_bandit("rule=auto"), new_bandit("rule=auto")};
    struct visitor visitor;
    char id[16];
    for (size_t t = 0; t < 60; t++) {
        if (t % 10 == 2)
            models[1] = reloaded(models[1]);
        next_visitor(&visitor, t, 20, 1);
        visitor.count = t < 3 ? 0 : visitor.count; /* the rule decides until features come */
        double chances[2];
        for (size_t i = 0; i < 2; i++) {
            snprintf(id, sizeof id, "%zu", t);
            chances[i] = serve(models[i], &visitor, id).probability;
            snprintf(id, sizeof id, "%zu", t - 4);
            if (t >= 4)
                reward(models[i], id, t % 3 == 0);
        }
        expect_near(chances[1], chances[0], 0);
    }
    assert_int_equal(state_checksum(models[0]), state_checksum(models[1]));
    bregman_destroy(models[0]);
    bregman_destroy(models[1]);
}

static void a_repeated_feature_adds_up(void **state) {
    (void)state;
    bregman_model *summed = new_bandit("rule=auto"), *repeated = new_bandit("rule=auto");
    for (size_t t = 0; t < 50; t++) {
        struct visitor once = {{{"", "word", (double)(1 + t % 40), 0}}, 1, 0},
                       often = {.count = 1 + t % 40};
        for (size_t i = 0; i < often.count; i++)
            often.features[i] = (bregman_feature){"", "word", 1, 0};
        const bregman_choice choice = serve(summed, &once, "x");
        expect_all_near(3, serve(repeated, &often, "x").probabilities, choice.probabilities, 0);
        reward(summed, "x", choice.index == 1);
        reward(repeated, "x", choice.index == 1);
    }
    bregman_destroy(summed);
    bregman_destroy(repeated);
}

/* Only the last column says which arm pays. Past 256 columns, and for arms past the room for
 * covariances, the hashed model stands in. */
static void the_model_learns_beyond_the_limits_of_its_dense_part(void **state) {
    (void)state;
    enum { COLUMNS = 257, IDLE = 500 };
    static char names[IDLE][8];
    static bregman_arm idle[IDLE];
    static bregman_feature context[COLUMNS];
    for (int i = 0; i < IDLE; i++) {
        snprintf(names[i], sizeof names[i], "%d", i);
        idle[i].name = context[i % COLUMNS].space = names[i];
    }
    for (size_t columns = COLUMNS - 1; columns <= COLUMNS; columns++) {
        bregman_model *model = new_bandit("rule=auto");
        ask(model, (bregman_request){IDLE, idle, NULL, columns, context, NULL});
        size_t right = 0;
        for (size_t t = 0; t < 300; t++) {
            context[columns - 1].value = (double)(t % 2);
            const bregman_choice choice =
                ask(model, (bregman_request){2, ARMS, NULL, columns, context, NULL});
            right += choice.index == t % 2;
            reward(model, choice.id, choice.index == t % 2);
        }
        assert_in_range(right, 270, 300);
        const void *bytes = NULL;
        size_t size = 0;
        assert_false(bregman_to_bytes(model, &bytes, &size, NULL));
        assert_in_range(size, 0, IDLE * 1000); /* two covariances alone would be more */
        bregman_destroy(model);
    }
}

static void other_rules_say_that_they_ignore_features(void **state) {
    (void)state;
    bregman_model *model = new_bandit("rule=tracking");
    struct visitor visitor;
    next_visitor(&visitor, 0, 0, 1);
    serve(model, &visitor, NULL);
    assert_non_null(strstr(summary_item(model, "warnings")->items[0].text, "ignored"));
    bregman_destroy(model);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(features_of_arms_carry_what_one_teaches_to_the_others),
        cmocka_unit_test(the_hashed_model_follows_its_definition),
        cmocka_unit_test(a_feature_that_comes_late_is_learned_whatever_the_units),
        cmocka_unit_test(saving_keeps_the_features_of_decisions_that_wait),
        cmocka_unit_test(a_repeated_feature_adds_up),
        cmocka_unit_test(the_model_learns_beyond_the_limits_of_its_dense_part),
        cmocka_unit_test(other_rules_say_that_they_ignore_features),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
