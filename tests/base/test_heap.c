#include "base/generator.h"
#include "base/heap.h"
#include "harness/check.h"

enum { KEYS = 50 };

static bool is_less(const void *a, const void *b) {
    return (const size_t *)a < (const size_t *)b;
}

static void the_least_comes_out_first(void **state) {
    (void)state;
    struct generator generator = bregman_seed_generator(1, 0);
    struct arena arena = {0};
    struct heap heap = {.precedes = is_less};
    size_t copies[KEYS] = {0}; /* each item points to the count of its own copies */
    for (size_t step = 0; step < 5000 || heap.count > 0; step++) {
        if (step < 5000 && (heap.count == 0 || random_uniform(&generator) < 0.55)) {
            size_t *item = &copies[bregman_random_below(&generator, KEYS)];
            assert_true(bregman_heap_reserve(&heap, heap.count + 1, &arena));
            bregman_heap_push(&heap, item);
            ++*item;
            continue;
        }
        size_t least = 0;
        while (least + 1 < KEYS && copies[least] == 0)
            least++;
        assert_ptr_equal(bregman_heap_pop(&heap), &copies[least]);
        copies[least]--;
    }
    assert_memory_equal(copies, (size_t[KEYS]){0}, sizeof copies);
    bregman_arena_clear(&arena);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_least_comes_out_first),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
