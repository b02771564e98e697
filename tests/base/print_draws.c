/* print_draws SEED RUN COUNT: rows of the generator's draws, for test_generator.py. Between rows
 * the generator is saved and loaded. */
#include "base/generator.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static struct generator reloaded(struct generator generator) {
    unsigned char bytes[sizeof generator];
    struct generator copy = {0};
    bregman_archive_generator(&(struct archive){.target = bytes}, &generator);
    bregman_archive_generator(&(struct archive){.source = bytes, .size = sizeof bytes}, &copy);
    return copy;
}

int main(int count, char **words) {
    if (count != 4)
        return 2;
    struct generator exact =
        bregman_seed_generator(strtoull(words[1], NULL, 10), strtoull(words[2], NULL, 10));
    struct generator other = exact;
    for (size_t left = strtoull(words[3], NULL, 10); left > 0; left--) {
        printf("%" PRIu64, random_bits(&exact));
        printf(" %.17g", random_uniform(&exact));
        printf(" %" PRIu64, bregman_random_below(&other, UINT64_C(3) << 62) >> 62);
        printf(" %.17g", bregman_random_normal(&other));
        printf(" %.17g", bregman_random_beta(&other, 1, 1));
        printf(" %.17g\n", bregman_random_beta(&other, 3, 200));
        exact = reloaded(exact);
    }
    return 0;
}
