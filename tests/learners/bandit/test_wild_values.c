/* No wild value ruins a bandit, and a true change of scale is still followed. */
#include "harness/bandit.h"

enum { ROUNDS = 4000, JUDGED = 1000, CHANGE = 1000 };
static const double WILD = 999999999;

/* Where the age is given: for the dense model, for the hashed one, by name, or for each arm. */
enum place { COLUMN, HASHED_COLUMN, NAMED, OF_ARMS, PLACES };

/* What a request says when the true age is `age`. */
typedef double reporter(size_t t, double age);

/* Arm a is right if its age is over 40 or, if the arms have one each, the greater. Returns how
 * many in 100 of the last choices were right, among those with a true age. */
static double percent_right(enum place place, reporter *report, bool reloads) {
    bregman_model *model = new_bandit("rule=auto");
    struct generator random = bregman_seed_generator(1, place);
    const bregman_feature tag = {"tag", "new", 1, 0};
    double right = 0, judged = 0;
    for (size_t t = 0; t < ROUNDS; t++) {
        const double age = 18 + 44 * random_uniform(&random);
        const double rival = place == OF_ARMS ? 18 + 44 * random_uniform(&random) : 40;
        const bregman_feature ages[] = {{"age", place == NAMED ? "years" : "", report(t, age), 0},
                                        {"age", "", report(t | 1, rival), 0}};
        const bregman_arm arms[] = {
            {"a", place == OF_ARMS || place == HASHED_COLUMN, place == OF_ARMS ? ages : &tag},
            {"b", place == OF_ARMS, ages + 1}};
        model = reloads && t % 500 == 20 ? reloaded(model) : model;
        const bregman_choice choice =
            ask(model, (bregman_request){2, arms, NULL, place != OF_ARMS, ages, NULL});
        const bool is_right = (choice.index == 0) == (age > rival);
        reward(model, choice.id, is_right);
        if (t >= ROUNDS - JUDGED && ages[0].value != WILD) {
            right += is_right;
            judged++;
        }
    }
    bregman_destroy(model);
    return 100 * right / judged;
}

#define REPORTER(name, expression)                                                                 \
    static double name(size_t t, double age) {                                                     \
        (void)t;                                                                                   \
        return expression;                                                                         \
    }

REPORTER(truly, age)
REPORTER(one_wild, t == CHANGE ? WILD : age)
REPORTER(first_wild, t == 0 ? WILD : age)
REPORTER(first_five_wild, t < 5 ? WILD / age : age)
REPORTER(one_negative, t == CHANGE ? -WILD : age)
REPORTER(two_vast, t == 2 || t == CHANGE ? 1e70 : age)
REPORTER(a_burst, t >= CHANGE && t < CHANGE + 50 ? WILD / age : age)
REPORTER(often_unknown, t % 6 == 0 ? WILD : age)
REPORTER(then_in_days, t < CHANGE ? age : age * 365)
REPORTER(first_in_days, t < CHANGE ? age * 365 : age)
REPORTER(heavy_tailed, (age - 18) / (62 - age))

static void expect_near_the_clean_run(reporter *const *reporters, size_t count, double points) {
    for (enum place place = 0; place < PLACES; place++) {
        const double clean = percent_right(place, truly, false);
        expect_at_most(95, clean);
        for (size_t i = 0; i < count; i++) {
            describe_case("place %d, reporter %zu", place, i);
            expect_at_most(clean - points, percent_right(place, reporters[i], false));
        }
    }
}

static void wild_values_cost_at_most_two_points(void **state) {
    (void)state;
    reporter *const reporters[] = {one_wild,     first_wild, first_five_wild,
                                   one_negative, two_vast,   a_burst};
    expect_near_the_clean_run(reporters, COUNT(reporters), 2);
}

static void a_code_for_unknown_in_a_sixth_of_the_requests_spares_the_others(void **state) {
    (void)state;
    expect_near_the_clean_run((reporter *[]){often_unknown}, 1, 4);
}

static void a_lasting_change_of_units_is_followed(void **state) {
    (void)state;
    expect_near_the_clean_run((reporter *[]){then_in_days, first_in_days}, 2, 4);
}

/* Its mean is infinite, and the line between the arms lies at its median. */
static void a_heavy_tailed_feature_is_learned(void **state) {
    (void)state;
    expect_near_the_clean_run((reporter *[]){heavy_tailed}, 1, 4);
}

static void saving_keeps_the_fences(void **state) {
    (void)state;
    for (enum place place = 0; place < PLACES; place++)
        expect_near(percent_right(place, then_in_days, true),
                    percent_right(place, then_in_days, false), 0);
}

/* Arm a is right for the few who have spent anything, or else where the amount is the code. */
static void rare_values_and_codes_keep_their_meaning(void **state) {
    (void)state;
    for (int coded = 0; coded < 2; coded++) {
        bregman_model *model = new_bandit("rule=auto");
        struct generator random = bregman_seed_generator(2, 0);
        size_t right = 0;
        for (size_t t = 0; t < ROUNDS; t++) {
            const bool rare = t % 20 == 7;
            const double amount = 5 + random_uniform(&random);
            const double plain = t == 0 || t == CHANGE ? WILD : rare * amount;
            const bregman_feature spent = {"spent", "", coded ? (rare ? WILD : amount) : plain, 0};
            const bregman_choice choice =
                ask(model, (bregman_request){2, ARMS, NULL, 1, &spent, NULL});
            right += t >= ROUNDS - JUDGED && (choice.index == 0) == rare;
            reward(model, choice.id, (choice.index == 0) == rare);
        }
        assert_in_range(right, 980, JUDGED);
        bregman_destroy(model);
    }
}

/* Arm b is clicked 20% of the time and the others 5%, but one reward is a million. */
static void one_wild_reward_does_not_drown_the_others(void **state) {
    (void)state;
    const bregman_feature age = {"age", "", 30, 0};
    const struct {
        const char *rule;
        size_t first_context;
    } cases[] = {
        {"rule=auto", ROUNDS}, {"rule=tracking", ROUNDS}, {"rule=auto", 0}, {"rule=auto", CHANGE}};
    for (size_t i = 0; i < COUNT(cases); i++) {
        bregman_model *model = new_bandit(cases[i].rule, "range=0,1e6");
        struct generator random = bregman_seed_generator(3, 0);
        size_t best = 0, wild_round = 100;
        for (size_t t = 0; t < ROUNDS; t++) {
            model = t == 200 ? reloaded(model) : model;
            const bregman_choice choice = ask(
                model, (bregman_request){3, ARMS, NULL, t >= cases[i].first_context, &age, NULL});
            const double click = random_uniform(&random) < (choice.index == 1 ? 0.2 : 0.05);
            wild_round += t == wild_round && choice.index == 1;
            reward(model, choice.id, t == wild_round ? 1e6 : click);
            best += t >= ROUNDS - JUDGED && choice.index == 1;
        }
        describe_case("case %zu", i);
        assert_in_range(wild_round, 0, CHANGE - 1);
        expect_at_most(940, (double)best);
        bregman_destroy(model);
    }
}

/* Arm a pays 1 half of the time, and arm b 100 once in ten rounds. */
static void large_rewards_that_come_again_are_believed(void **state) {
    (void)state;
    bregman_model *model = new_bandit("range=0,100");
    struct generator random = bregman_seed_generator(4, 0);
    size_t best = 0;
    for (size_t t = 0; t < ROUNDS; t++) {
        const double row[] = {t % 2 == 0, t > 20 && random_uniform(&random) < 0.1 ? 100 : 0};
        best += play_row(model, 2, row) == 1 && t >= ROUNDS - JUDGED;
    }
    expect_at_most(900, (double)best);
    bregman_destroy(model);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(wild_values_cost_at_most_two_points),
        cmocka_unit_test(a_code_for_unknown_in_a_sixth_of_the_requests_spares_the_others),
        cmocka_unit_test(a_lasting_change_of_units_is_followed),
        cmocka_unit_test(a_heavy_tailed_feature_is_learned),
        cmocka_unit_test(saving_keeps_the_fences),
        cmocka_unit_test(rare_values_and_codes_keep_their_meaning),
        cmocka_unit_test(one_wild_reward_does_not_drown_the_others),
        cmocka_unit_test(large_rewards_that_come_again_are_believed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
