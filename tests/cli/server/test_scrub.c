/* A pass over a file of several slices, which changes meanwhile. */
#include "harness/check.h"
#include "server/scrub.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool holds_secret(int file) {
    char page[4096];
    for (off_t at = 0; pread(file, page, sizeof page, at) == sizeof page; at += (off_t)sizeof page)
        for (size_t i = 0; i + strlen("secret") <= sizeof page; i++)
            if (memcmp(page + i, "secret", strlen("secret")) == 0)
                return true;
    return false;
}

/* Without secure_delete, a page's last row stays in its middle, as a row that has moved does. */
static void a_copy_that_comes_to_a_finished_page_is_erased(void **state) {
    (void)state;
    char path[] = "/tmp/bregman-test-XXXXXX";
    const int file = mkstemp(path);
    struct store store;
    problem failure;
    static struct scrub scrub;
    assert_true(store_open(&store, path, true, &failure));
    assert_true(store_execute(&store, "INSERT INTO snapshots VALUES (0, '', zeroblob(9e6), '')"));
    assert_true(scrub_slice(&store, &scrub) && scrub.done > 0);
    assert_true(store_execute(&store, "PRAGMA secure_delete = OFF;"
                                      "INSERT INTO history VALUES (0, 1, ''), (0, 2, 'a secret');"
                                      "DELETE FROM history WHERE closed = 2"));
    while (scrub.done > 0)
        assert_true(scrub_slice(&store, &scrub));
    assert_false(holds_secret(file));
    sqlite3_stmt *row = store_query(&store, "PRAGMA integrity_check", "");
    assert_true(store_next(&store, row));
    assert_string_equal(column_text(&store, row, 0), "ok");
    store_close(&store);
    close(file);
    unlink(path);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_copy_that_comes_to_a_finished_page_is_erased),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
