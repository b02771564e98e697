/* Files that are replaced whole or not at all, under names and failures that are easy to miss. */
#include "harness/check.h"

#include <bregman/draft.h>

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

static char folder[32];

static int enter_a_folder(void **state) {
    (void)state;
    snprintf(folder, sizeof folder, "drafts-XXXXXX");
    return !mkdtemp(folder) || chdir(folder) != 0;
}

/* It fails if a test has left any file behind. */
static int remove_the_folder(void **state) {
    (void)state;
    return chdir("..") != 0 || rmdir(folder) != 0;
}

static void start(bregman_draft *draft, const char *path, const char *text) {
    bregman_error error;
    expect(bregman_draft_open(draft, path, &error) == BREGMAN_OK, "%s", error.message);
    fputs(text, draft->stream);
}

static void publish(bregman_draft *draft) {
    assert_int_equal(bregman_draft_publish(draft, NULL), BREGMAN_OK);
    bregman_draft_close(draft);
}

static void write_file(const char *path, const char *text) {
    bregman_draft draft;
    start(&draft, path, text);
    publish(&draft);
}

static void expect_and_remove(const char *path, const char *expected) {
    char text[32] = "";
    FILE *stream = fopen(path, "r");
    assert_non_null(stream);
    assert_int_equal(fread(text, 1, sizeof text - 1, stream), strlen(expected));
    fclose(stream);
    assert_string_equal(text, expected);
    assert_int_equal(unlink(path), 0);
}

static void the_longest_name_can_be_written_and_replaced(void **state) {
    (void)state;
    char name[256] = "";
    memset(name, 'n', sizeof name - 1);
    write_file(name, "first");
    write_file(name, "second");
    expect_and_remove(name, "second");
}

static void a_file_is_held_until_its_draft_is_published(void **state) {
    (void)state;
    bregman_draft draft;
    bregman_model *model;
    bregman_error error;
    assert_int_equal(bregman_create("play", NULL, NULL, &model, NULL), BREGMAN_OK);
    start(&draft, "file", "the first");
    assert_int_equal(bregman_draft_finish(&draft, NULL), BREGMAN_OK);
    assert_int_equal(bregman_save(model, "./file", &error), BREGMAN_IO);
    assert_int_equal(errno, EWOULDBLOCK);
    assert_non_null(strstr(error.message, "another run is saving to ./file"));
    publish(&draft);
    expect_and_remove("file", "the first");
    assert_int_equal(bregman_save(model, "file", NULL), BREGMAN_OK);
    assert_int_equal(unlink("file"), 0);
    bregman_destroy(model);
}

static void of_two_models_loaded_from_one_file_only_the_first_may_save_to_it(void **state) {
    (void)state;
    bregman_model *models[3];
    assert_int_equal(bregman_create("play", NULL, NULL, &models[0], NULL), BREGMAN_OK);
    assert_int_equal(bregman_save(models[0], "file", NULL), BREGMAN_OK);
    for (size_t i = 1; i < 3; i++) {
        assert_int_equal(bregman_load("file", NULL, NULL, NULL, &models[i], NULL), BREGMAN_OK);
        assert_int_equal(bregman_update(models[i], 1, i, (double[]){1, 0}, NULL, NULL), BREGMAN_OK);
    }
    assert_int_equal(bregman_save(models[1], "file", NULL), BREGMAN_OK);
    assert_int_equal(bregman_save(models[2], "file", NULL), BREGMAN_IO);
    assert_int_equal(errno, EEXIST);
    assert_int_equal(unlink("file"), 0);
    for (size_t i = 0; i < 3; i++)
        bregman_destroy(models[i]);
}

static void a_link_stays_a_link(void **state) {
    (void)state;
    bregman_draft draft;
    bregman_error error;
    struct stat status;
    assert_int_equal(symlink("file", "link"), 0);
    assert_int_equal(bregman_draft_open(&draft, "link", &error), BREGMAN_IO);
    assert_non_null(strstr(error.message, "leads to no file"));
    write_file("file", "first");
    write_file("link", "second");
    assert_true(lstat("link", &status) == 0 && S_ISLNK(status.st_mode));
    expect_and_remove("file", "second");
    assert_int_equal(unlink("link"), 0);
}

static void a_draft_that_was_cut_short_is_never_published(void **state) {
    (void)state;
    write_file("file", "earlier");
    struct rlimit usual;
    assert_int_equal(getrlimit(RLIMIT_FSIZE, &usual), 0);
    signal(SIGXFSZ, SIG_IGN);
    bregman_draft draft;
    start(&draft, "file", "more than four bytes");
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &(struct rlimit){4, usual.rlim_max}), 0);
    const bregman_status finished = bregman_draft_finish(&draft, NULL);
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &usual), 0);
    assert_int_equal(finished, BREGMAN_IO);
    assert_int_equal(bregman_draft_publish(&draft, NULL), BREGMAN_IO);
    bregman_draft_close(&draft);
    expect_and_remove("file", "earlier");
}

#define IN_A_FOLDER(test) cmocka_unit_test_setup_teardown(test, enter_a_folder, remove_the_folder)

int main(void) {
    const struct CMUnitTest tests[] = {
        IN_A_FOLDER(the_longest_name_can_be_written_and_replaced),
        IN_A_FOLDER(a_file_is_held_until_its_draft_is_published),
        IN_A_FOLDER(of_two_models_loaded_from_one_file_only_the_first_may_save_to_it),
        IN_A_FOLDER(a_link_stays_a_link),
        IN_A_FOLDER(a_draft_that_was_cut_short_is_never_published),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
