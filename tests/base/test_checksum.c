#include "base/checksum.h"
#include "base/generator.h"
#include "harness/check.h"

#include <xxhash.h>

static void it_agrees_with_libxxhash(void **state) {
    (void)state;
    struct generator generator = bregman_seed_generator(1, 0);
    unsigned char bytes[320];
    for (size_t i = 0; i < sizeof bytes; i++)
        bytes[i] = (unsigned char)random_bits(&generator);
    for (size_t start = 0; start < 8; start++)
        for (size_t size = 0; start + size <= sizeof bytes; size++) {
            const uint64_t seed = start > 0 ? random_bits(&generator) : 0;
            assert_int_equal(bregman_xxh64(bytes + start, size, seed),
                             XXH64(bytes + start, size, seed));
        }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_agrees_with_libxxhash),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
