#include "learners/linear/records.h"

#include "base/arena.h"

#include <stdlib.h>

enum { LINE = 64, QUAD = 16, HUGE_PAGE = 2 << 20 };

/* With small pages nearly every visit at random would miss the TLB. But with huge ones a few
 * features take the whole table's memory, so it must not be larger than this. */
static const size_t LARGEST_ON_HUGE_PAGES = 300e6;

struct records bregman_new_records(struct layout layout, size_t slots, size_t pieces,
                                   bool reached_at_random) {
    const size_t stride = (record_size(layout, pieces) + QUAD - 1) / QUAD * QUAD;
    const bool huge = reached_at_random && pieces == 1 && slots * stride >= HUGE_PAGE &&
                      slots * stride <= LARGEST_ON_HUGE_PAGES;
    /* Room to begin and end on whole lines, or on whole huge pages. */
    const size_t unit = huge ? HUGE_PAGE : LINE;
    unsigned char *block = calloc(slots + 2 * unit / stride + 1, stride);
    if (!block)
        return (struct records){0};
    unsigned char *start = block + -(uintptr_t)block % unit;
    if (huge)
        bregman_prefer_huge_pages(start, slots * stride + unit - 1);
    return (struct records){start, block, layout, stride};
}
