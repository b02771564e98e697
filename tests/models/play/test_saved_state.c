/* Cutting the input changes nothing, and a saved state is restored exactly or refused. */
#include "harness/game.h"
#include "harness/parts.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { DIM = 5, ROUNDS = 12 };

static const double row[] = {0.5, -1, 0.25};

static void expect_twins(bregman_model *model, bregman_model *twin) {
    struct snapshot state;
    take_snapshot(twin, &state);
    expect(has_state(model, &state), "the saved bytes differ");
    expect_all_near(bregman_dim(twin), bregman_decision(model), bregman_decision(twin), 0);
    expect_same_figures(certify(model, NULL), certify(twin, NULL), 0);
}

static bregman_model *save_and_load(bregman_model *model, const bregman_callbacks *callbacks) {
    struct snapshot state;
    take_snapshot(model, &state);
    bregman_destroy(model);
    return restore(&state, callbacks);
}

static void expect_any_cut_the_same(const char *options, const bregman_callbacks *callbacks,
                                    uint64_t seed) {
    describe_case("%s", options);
    double rows[ROUNDS * DIM] = {0}, decisions[ROUNDS * DIM];
    for (size_t i = DIM; i < COUNT(rows); i++)
        rows[i] = uniform(&seed, -1, 1);
    bregman_model *batch = create(options, callbacks), *singly = create(options, callbacks);
    bregman_model *reloaded = create(options, callbacks);
    update(batch, ROUNDS, rows, decisions);
    for (size_t t = 0; t < ROUNDS; t++) {
        reloaded = save_and_load(reloaded, callbacks);
        expect_all_near(DIM, bregman_decision(singly), decisions + t * DIM, 0);
        expect_all_near(DIM, bregman_decision(reloaded), decisions + t * DIM, 0);
        update(singly, 1, rows + t * DIM, NULL);
        update(reloaded, 1, rows + t * DIM, NULL);
        certify(singly, NULL); /* asking must not disturb it either */
    }
    reloaded = save_and_load(reloaded, callbacks);
    expect_twins(singly, batch);
    expect_twins(reloaded, batch);
    bregman_destroy(batch);
    bregman_destroy(singly);
    bregman_destroy(reloaded);
}

static void a_batch_single_rows_and_reloading_give_the_same_bytes(void **state) {
    (void)state;
    const char *const losses[] = {"loss=linear", "loss=quadratic", "loss=unknown"};
    struct setting setting;
    uint64_t seed = 1;
    double start[DIM];
    for (size_t index = 0; setting_at(index, DIM, &setting); index++)
        for (size_t variant = 0; variant < 2 * COUNT(losses); variant++) {
            random_start(&setting.k, &seed, start);
            setting.start = variant % 2 ? start : NULL;
            setting.extra = losses[variant / 2];
            expect_any_cut_the_same(spell(&setting, WITH_ALL), NULL, seed);
        }
}

static void so_they_do_with_own_parts(void **state) {
    (void)state;
    struct parts parts = {
        .setting = {.k = {ENTROPY, {SIMPLEX, 0, 0.4}, DIM}, .rule = SQRT, .step = 1}};
    for (int own = 1; own <= WITH_ALL; own++) {
        bregman_callbacks callbacks = own_parts(&parts, own);
        expect_any_cut_the_same(spell(&parts.setting, WITH_ALL & ~own), &callbacks, 2);
    }
}

static void a_table_plays_as_its_rows_do(void **state) {
    (void)state;
    describe_case("a table");
    const double a[] = {1, 0, 0.5}, b[] = {0, 2, 0.25}, rows[] = {1, 0, 0, 2, 0.5, 0.25};
    const bregman_column columns[] = {{.name = "a", .numbers = a}, {.name = "b", .numbers = b}};
    bregman_model *by_table = create("", NULL), *by_rows = create("dim=2", NULL);
    double decisions[6];
    update(by_rows, 3, rows, decisions);
    bregman_table results = {0};
    bregman_error error = {0};
    expect_ok(bregman_feed(by_table, &(bregman_table){3, 2, columns}, &results, NULL, &error),
              &error);
    assert_int_equal(results.rows, 3);
    assert_int_equal(results.width, 2);
    for (size_t i = 0; i < COUNT(decisions); i++)
        expect_near(results.columns[i % 2].numbers[i / 2], decisions[i], 0);
    expect_same_figures(certify(by_table, NULL), certify(by_rows, NULL), 0);
    bregman_destroy(by_table);
    bregman_destroy(by_rows);
}

static void save_example(struct snapshot *saved) {
    bregman_model *model = create("dim=3 set=box:0,2 map=tsallis update=lazy step=sqrt:0.5", NULL);
    update(model, 1, row, NULL);
    take_snapshot(model, saved);
    bregman_destroy(model);
}

/* The copy has no room to spare, so that the address sanitizer sees any read past its end. */
static void expect_damage_found(const unsigned char *bytes, size_t size) {
    unsigned char *copy = malloc(size ? size : 1);
    if (copy)
        memcpy(copy, bytes, size);
    bregman_model *model = NULL;
    bregman_error error = {0};
    bregman_status status = try_restore(copy, size, "", NULL, &model, &error);
    free(copy);
    expect_error(status, BREGMAN_BAD_MODEL, &error, "");
    assert_null(model);
}

static void every_truncation_and_any_addition_is_refused(void **state) {
    (void)state;
    struct snapshot saved = {0};
    save_example(&saved);
    for (size_t size = 0; size <= saved.size + 16; size++) {
        describe_case("%zu bytes of %zu", size, saved.size);
        if (size != saved.size)
            expect_damage_found(saved.bytes, size);
    }
}

static void every_flipped_bit_and_byte_is_refused(void **state) {
    (void)state;
    const unsigned char masks[] = {1, 2, 4, 8, 16, 32, 64, 128, 255};
    struct snapshot saved;
    save_example(&saved);
    for (size_t i = 0; i < saved.size; i++)
        for (size_t m = 0; m < COUNT(masks); m++) {
            describe_case("byte %zu flipped by %d", i, masks[m]);
            saved.bytes[i] ^= masks[m];
            expect_damage_found(saved.bytes, saved.size);
            saved.bytes[i] ^= masks[m];
        }
}

static void an_option_that_contradicts_the_saved_one_is_refused(void **state) {
    (void)state;
    const char *const contradictions[][2] = {
        {"dim=4", "--dim"},          {"set=box:0,3", "--set"},      {"set=simplex", "--set"},
        {"map=entropy", "--map"},    {"update=active", "--update"}, {"step=sqrt:1", "--step"},
        {"step=adaptive", "--step"}, {"loss=quadratic", "--loss"},  {"start=1,1,1", "--start"}};
    struct snapshot saved;
    save_example(&saved);
    for (size_t i = 0; i < COUNT(contradictions); i++) {
        bregman_model *model = NULL;
        bregman_error error = {0};
        describe_case("%s", contradictions[i][0]);
        expect_error(
            try_restore(saved.bytes, saved.size, contradictions[i][0], NULL, &model, &error),
            BREGMAN_BAD_OPTION, &error, contradictions[i][1]);
        assert_null(model);
    }
}

static void an_option_that_agrees_is_accepted_however_it_is_spelled(void **state) {
    (void)state;
    const char *const agreements[] = {"dim=3 map=tsallis update=lazy", "loss=linear",
                                      "set=box:0.0,2e0 step=sqrt:.50"};
    struct snapshot saved;
    save_example(&saved);
    for (size_t i = 0; i < COUNT(agreements); i++) {
        bregman_model *model = NULL;
        bregman_error error = {0};
        describe_case("%s", agreements[i]);
        expect_ok(try_restore(saved.bytes, saved.size, agreements[i], NULL, &model, &error),
                  &error);
        expect(has_state(model, &saved), "the state has changed");
        bregman_destroy(model);
    }
}

/* The kernels belong to the machine, not to the model. */
static void a_saved_model_may_go_on_with_other_kernels(void **state) {
    (void)state;
    describe_case("other kernels");
    bregman_model *model = create("dim=3 kernels=auto", NULL), *moved = NULL;
    update(model, 1, row, NULL);
    struct snapshot saved;
    take_snapshot(model, &saved);
    bregman_error error = {0};
    expect_ok(try_restore(saved.bytes, saved.size, "kernels=portable", NULL, &moved, &error),
              &error);
    update(model, 1, row, NULL);
    update(moved, 1, row, NULL);
    expect_all_near(3, bregman_decision(moved), bregman_decision(model), 1e-14);
    bregman_destroy(model);
    bregman_destroy(moved);
}

static void loading_needs_the_same_callbacks(void **state) {
    (void)state;
    struct parts parts = {.setting = {.k = {ENTROPY, {SIMPLEX, 0, 1}, 3}, .rule = SQRT, .step = 1}};
    for (int own = 0; own <= WITH_ALL; own++) {
        bregman_callbacks callbacks = own_parts(&parts, own);
        bregman_model *model = create(spell(&parts.setting, WITH_ALL & ~own), &callbacks);
        struct snapshot saved;
        take_snapshot(model, &saved);
        bregman_destroy(model);
        for (int changed = 1; changed < WITH_ALL; changed *= 2) {
            describe_case("saved with own parts %d, loaded with %d", own, own ^ changed);
            callbacks = own_parts(&parts, own ^ changed);
            bregman_error error = {0};
            expect_error(try_restore(saved.bytes, saved.size, "", &callbacks, &model, &error),
                         BREGMAN_BAD_OPTION, &error, "");
        }
    }
}

static void a_file_holds_the_same_state(void **state) {
    (void)state;
    char folder[] = "saved-state-XXXXXX", path[64];
    assert_non_null(mkdtemp(folder));
    snprintf(path, sizeof path, "%s/model", folder);
    describe_case("%s", path);
    struct snapshot saved;
    save_example(&saved);
    bregman_model *model = restore(&saved, NULL), *loaded = NULL;
    bregman_error error = {0};
    expect_error(bregman_load(path, NULL, NULL, NULL, &loaded, &error), BREGMAN_IO, &error, path);
    expect_ok(bregman_save(model, path, &error), &error);
    expect_ok(bregman_load(path, NULL, NULL, NULL, &loaded, &error), &error);
    assert_string_equal(bregman_kind(loaded), "play");
    expect_twins(model, loaded);
    bregman_destroy(loaded);

    /* The folder can be removed only if saving left no other file in it. */
    assert_int_equal(unlink(path), 0);
    assert_int_equal(rmdir(folder), 0);
    expect_error(bregman_save(model, path, &error), BREGMAN_IO, &error, path);
    bregman_destroy(model);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_batch_single_rows_and_reloading_give_the_same_bytes),
        cmocka_unit_test(so_they_do_with_own_parts),
        cmocka_unit_test(a_table_plays_as_its_rows_do),
        cmocka_unit_test(every_truncation_and_any_addition_is_refused),
        cmocka_unit_test(every_flipped_bit_and_byte_is_refused),
        cmocka_unit_test(an_option_that_contradicts_the_saved_one_is_refused),
        cmocka_unit_test(an_option_that_agrees_is_accepted_however_it_is_spelled),
        cmocka_unit_test(a_saved_model_may_go_on_with_other_kernels),
        cmocka_unit_test(loading_needs_the_same_callbacks),
        cmocka_unit_test(a_file_holds_the_same_state),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
