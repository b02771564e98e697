#include "learners/bandit/hashed.h"

bool bregman_need_table(double **table, size_t width, struct arena *arena) {
    if (!*table)
        *table = new_vector(arena, width << HASHED_BITS);
    return *table != NULL;
}

/* Only the rows in use are saved: those whose last number is not 0. Each follows its index plus 1.
 */
void bregman_archive_table(struct archive *archive, double **table, size_t width,
                           struct arena *arena) {
    const size_t rows = (size_t)1 << HASHED_BITS;
    size_t mark = 0;
    while (archive->source && (bregman_archive_count(archive, &mark), mark > 0)) {
        archive->damaged = archive->damaged || mark > rows;
        if (archive->damaged || !bregman_need_table(table, width, arena))
            return;
        bregman_archive_numbers(archive, *table + (mark - 1) * width, width);
    }
    for (size_t row = 0; !archive->source && *table && row < rows; row++)
        if ((*table)[(row + 1) * width - 1] != 0) {
            bregman_archive_count(archive, &(size_t){row + 1});
            bregman_archive_numbers(archive, *table + row * width, width);
        }
    if (!archive->source)
        bregman_archive_count(archive, &mark);
}
