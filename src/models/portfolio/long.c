/* --long: each price has a row of its own. They are spread out, to a column for each asset and a
 * row for each time. */
#include "base/dictionary.h"
#include "base/error.h"
#include "base/text.h"
#include "models/portfolio/portfolio.h"

/* Beyond these the spread table is nearly all gaps, as when --long names the wrong column. */
enum { SMALL_TABLE = 1 << 22, MOST_CELLS_PER_PRICE = 100 };

static const char *label_in(const struct bound_column *column, size_t row,
                            char digits[WRITTEN_NUMBER_SIZE]) {
    return !column                       ? NULL
           : column->text                ? column->text[row]
           : isnan(column->numbers[row]) ? NULL
                                         : bregman_write_number(digits, column->numbers[row]);
}

bregman_status bregman_list_assets(bregman_model *model, const struct binding *bound,
                                   struct sheet *sheet, bregman_error *error) {
    struct arena *arena = &model->passing;
    const struct bound_column *column = bound->of[ROLE_ASSET];
    struct dictionary labels = {0};
    if (!sheet->time)
        return FAIL(error, BREGMAN_BAD_DATA, "--long needs a column of times, such as 'date'");
    if (!(sheet->owners = bregman_allocate(arena, bound->rows, sizeof(size_t))))
        return OUT_OF_MEMORY(error);
    for (size_t row = 0; row < bound->rows; row++) {
        char digits[WRITTEN_NUMBER_SIZE];
        const char *label = label_in(column, row, digits);
        if (!label)
            return at_cell(error, row, column->index,
                           FAIL(error, BREGMAN_BAD_DATA, "the asset's name is missing"));
        if ((sheet->owners[row] = bregman_enter(&labels, label, strlen(label), arena)) ==
            BREGMAN_NOWHERE)
            return OUT_OF_MEMORY(error);
    }
    sheet->count = labels.count;
    sheet->names = bregman_allocate(arena, labels.count, sizeof(char *));
    for (size_t i = 0; sheet->names && i < labels.count; i++)
        sheet->names[i] = labels.entries[i].key;
    return sheet->names ? BREGMAN_OK : OUT_OF_MEMORY(error);
}

/* Under --order file a time has no value, and is known by its spelling. */
static size_t number_time(const struct sheet *sheet, size_t row, struct dictionary *times,
                          struct dictionary *words, struct arena *arena) {
    const struct bound_column *parts[] = {sheet->time, sheet->clock};
    const struct moment *moment = sheet->time->times ? &sheet->time->times[row] : NULL;
    double key[2] = {moment ? moment->second : 0, moment ? moment->fraction : 0};
    for (size_t i = 0; !moment && i < 2; i++) {
        char digits[WRITTEN_NUMBER_SIZE];
        const char *label = label_in(parts[i], row, digits);
        key[i] = label ? (double)bregman_enter(words, label, strlen(label), arena) : -1;
    }
    return bregman_enter(times, key, sizeof key, arena);
}

/* --ignore may name assets as well as columns. */
static bregman_status drop_ignored(bregman_model *model, const struct binding *bound,
                                   struct sheet *sheet, bregman_error *error) {
    const struct patterns *ignored = &model->schema.ignored;
    const bool is_first = ((const struct portfolio *)model->state)->assets.count == 0;
    for (size_t p = 0; p < ignored->count; p++) {
        const size_t count = sheet->count;
        sheet->count = 0;
        for (size_t i = 0; i < count; i++) {
            const char *folded =
                bregman_fold(&model->passing, sheet->names[i], strlen(sheet->names[i]));
            if (!folded)
                return OUT_OF_MEMORY(error);
            sheet->names[sheet->count] = sheet->names[i];
            sheet->assets[sheet->count] = sheet->assets[i];
            sheet->count += !bregman_pattern_matches(ignored->folded[p], folded);
        }
        if (is_first && count > 0 && sheet->count == count)
            TRY(bregman_check_spelling("ignore", &(struct patterns){1, &ignored->folded[p]}, bound,
                                       1, error));
    }
    return BREGMAN_OK;
}

bregman_status bregman_spread_prices(bregman_model *model, const struct binding *bound,
                                     struct sheet *sheet, bregman_error *error) {
    struct arena *arena = &model->passing;
    const struct bound_column *prices = bound->of[ROLE_PRICE];
    struct dictionary times = {0}, words = {0};
    sheet->rounds = bregman_allocate(arena, bound->rows, sizeof(size_t));
    for (size_t i = 0; i < bound->rows && !arena->failed; i++) {
        const struct dated_row dated = sheet->order[i];
        const size_t known = times.count;
        if ((sheet->rounds[dated.row] = number_time(sheet, dated.row, &times, &words, arena)) ==
            known)
            sheet->order[known] = dated;
    }
    const size_t rows = sheet->rows = times.count, cells = rows * sheet->count;
    if (cells > SMALL_TABLE && cells / MOST_CELLS_PER_PRICE > bound->rows)
        return FAIL(error, BREGMAN_BAD_DATA,
                    "the %zu assets share hardly any of the %zu times: see that --long names their "
                    "column first",
                    sheet->count, rows);
    struct bound_column *columns = bregman_allocate(arena, sheet->count, sizeof *columns);
    double *numbers = new_vector(arena, cells);
    bool *is_taken = bregman_allocate(arena, cells, sizeof *is_taken);
    size_t *latest = bregman_allocate(arena, sheet->count, sizeof *latest);
    sheet->assets = bregman_allocate(arena, sheet->count, sizeof(void *));
    if (arena->failed)
        return OUT_OF_MEMORY(error);
    for (size_t i = 0; i < cells; i++)
        numbers[i] = NAN;
    for (size_t i = 0; i < sheet->count; i++) {
        columns[i] = (struct bound_column){sheet->names[i], "", prices->index,
                                           .numbers = numbers + i * rows};
        sheet->assets[i] = &columns[i];
    }
    for (size_t row = 0; row < bound->rows; row++) {
        const size_t asset = sheet->owners[row], round = sheet->rounds[row],
                     place = asset * rows + round;
        if (is_taken[place] || (!sheet->time->times && round < latest[asset]))
            return at_cell(error, row, sheet->time->index,
                           FAIL(error, BREGMAN_BAD_DATA, "%s",
                                is_taken[place]
                                    ? "an earlier row has this asset and time too: keep one"
                                    : "this asset has its times in another order than "
                                      "the others: sort the rows, or use --order time"));
        is_taken[place] = true;
        latest[asset] = round;
        numbers[place] = prices->numbers[row];
    }
    return drop_ignored(model, bound, sheet, error);
}
