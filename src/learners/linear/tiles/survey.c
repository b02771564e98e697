/* Finds the columns in a sample of rows, whether they came from a table, a matrix or text.
 *
 * Features of one family that are always 1, and of which no row has two, are the categories of a
 * column. Any other feature that enough rows have is a column of numbers, and is 0 where absent.
 * Rare features, such as most words, are left to their linear weights. */
#include "learners/linear/tiles/ranks.h"

#include <math.h>
#include <stdlib.h>

enum { MOST_SURVEYED = 8192, FEWEST_ROWS = 4, RAREST_NUMBER = 32 /* one row in so many */ };

struct family {
    size_t last_row; /* counted from 1 */
    bool overlaps;
    struct ranked_column *column;
};

struct surveyed {
    uint64_t key;
    size_t rows;
    bool is_flag; /* it has always been 1 */
    struct family *families[FAMILIES];
};

struct survey {
    struct key_index keys, family_keys;
    struct surveyed *features;
    struct family *families;
    size_t count, family_count;
};

static struct family *find_family(struct survey *survey, uint32_t key) {
    struct key_entry *entry = entry_for(survey->family_keys, key);
    if (entry->number == 0)
        *entry = (struct key_entry){key, ++survey->family_count};
    return &survey->families[entry->number - 1];
}

/* A feature that is common comes early, so those that find no room are no loss. */
static void count_row(struct survey *survey, const struct sampled_row *row, size_t number) {
    for (size_t i = 0; i < row->features.count; i++) {
        const uint64_t key = row->features.keys[i];
        struct key_entry *entry = entry_for(survey->keys, key);
        if (entry->number == 0 && survey->count == MOST_SURVEYED)
            continue;
        if (entry->number == 0) {
            const uint32_t *families = row->families[i].of;
            survey->features[survey->count] = (struct surveyed){
                key, 0, true, {find_family(survey, families[0]), find_family(survey, families[1])}};
            *entry = (struct key_entry){key, ++survey->count};
        }
        struct surveyed *feature = &survey->features[entry->number - 1];
        feature->rows++;
        feature->is_flag = feature->is_flag && row->features.values[i] == 1;
        for (size_t k = 0; feature->is_flag && k < FAMILIES; k++) {
            feature->families[k]->overlaps |= feature->families[k]->last_row == number;
            feature->families[k]->last_row = number;
        }
    }
}

/* NULL unless the feature is a category. */
static struct family *family_of(const struct surveyed *feature) {
    for (size_t k = 0; feature->is_flag && k < FAMILIES; k++)
        if (!feature->families[k]->overlaps)
            return feature->families[k];
    return NULL;
}

static int commonest_first(const void *first, const void *second) {
    const struct surveyed *a = first, *b = second;
    return a->rows != b->rows ? (a->rows > b->rows ? -1 : 1) : a->key < b->key ? -1 : 1;
}

static void list_columns(struct ranking *ranking, struct survey *survey, size_t rows) {
    qsort(survey->features, survey->count, sizeof *survey->features, commonest_first);
    for (size_t i = 0; i < survey->count && survey->features[i].rows >= FEWEST_ROWS; i++) {
        const struct surveyed *feature = &survey->features[i];
        struct family *family = family_of(feature);
        struct ranked_column *column = family ? family->column : NULL;
        if (!column && ranking->count < MOST_RANKED_COLUMNS &&
            (family ? feature->rows < rows : feature->rows * RAREST_NUMBER >= rows))
            column = &ranking->columns[ranking->count++];
        if (!column || column->key_count == MOST_KNOTS)
            continue;
        column->keys[column->key_count++] = feature->key;
        if (family)
            family->column = column;
        else
            column->knot_count = 1; /* until it has its own */
    }
}

/* Drops the columns that never vary. */
static bool place_all_knots(struct ranking *ranking, const struct reservoir *sample,
                            struct arena *arena) {
    const size_t rows = sample->count;
    double *cells = new_vector(arena, ranking->count * rows);
    if (!cells || !bregman_index_columns(ranking, arena))
        return false;
    for (size_t r = 0; r < rows; r++) {
        const struct keyed_row row = sample->rows[r].features;
        for (size_t i = 0; i < row.count; i++) {
            const size_t number = entry_for(ranking->index, row.keys[i])->number;
            if (number > 0)
                cells[(number - 1) / MOST_KNOTS * rows + r] += row.values[i];
        }
    }
    size_t kept = 0;
    for (size_t c = 0; c < ranking->count; c++) {
        struct ranked_column column = ranking->columns[c];
        double *values = cells + c * rows;
        size_t known = 0;
        for (size_t r = 0; r < rows; r++)
            if (!isnan(values[r]))
                values[known++] = values[r];
        if (column.knot_count > 0)
            bregman_place_knots(&column, values, known);
        if (column.knot_count > 1 || ranking->columns[c].knot_count == 0)
            ranking->columns[kept++] = column;
    }
    ranking->count = kept;
    return true;
}

bool bregman_survey_columns(struct ranking *ranking, const struct reservoir *sample,
                            struct arena *arena) {
    struct arena own = {0};
    size_t most = 0;
    for (size_t r = 0; r < sample->count; r++)
        most = lesser_size(most + sample->rows[r].features.count, MOST_SURVEYED);
    struct survey survey = {.features = bregman_allocate(&own, most, sizeof *survey.features),
                            .families =
                                bregman_allocate(&own, FAMILIES * most, sizeof *survey.families)};
    start_key_index(&survey.keys, most, &own);
    start_key_index(&survey.family_keys, FAMILIES * most, &own);
    for (size_t r = 0; !own.failed && r < sample->count; r++)
        count_row(&survey, &sample->rows[r], r + 1);
    *ranking = (struct ranking){
        .columns = bregman_allocate(arena, lesser_size(survey.count, MOST_RANKED_COLUMNS),
                                    sizeof *ranking->columns)};
    bool made = !own.failed && ranking->columns;
    if (made)
        list_columns(ranking, &survey, sample->count);
    made = made && place_all_knots(ranking, sample, &own) && bregman_index_columns(ranking, arena);
    bregman_arena_clear(&own);
    return made;
}
