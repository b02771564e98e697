/* What the timed programs share. */
#ifndef BREGMAN_BENCH_STOPWATCH_H
#define BREGMAN_BENCH_STOPWATCH_H

#include <bregman/bregman.h>

#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <time.h>

enum { REPEATS = 5 };

static inline double seconds(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static inline void require(bool condition, const char *otherwise) {
    if (!condition) {
        fprintf(stderr, "%s\n", otherwise);
        exit(1);
    }
}

/* From standard input, into huge pages where there are any, as NumPy asks for its large arrays. */
static inline double *read_numbers(size_t count) {
    const size_t page = 2 << 20, size = (count * sizeof(double) / page + 1) * page;
    double *numbers = aligned_alloc(page, size);
#ifdef MADV_HUGEPAGE
    madvise(numbers, size, MADV_HUGEPAGE);
#endif
    require(numbers && fread(numbers, sizeof *numbers, count, stdin) == count, "too few numbers");
    return numbers;
}

#endif
