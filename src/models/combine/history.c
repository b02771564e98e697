#include "models/combine/history.h"

enum { FIRST_PAGE = 1 << 10, LARGEST_PAGE = 1 << 22 }; /* in numbers */

struct page {
    struct page *next;
    size_t experts, rows, room;
    double numbers[];
};

static bool add_page(struct history *history, size_t experts, struct arena *arena) {
    const struct page *last = history->last;
    const size_t used = last ? 8 * last->rows * (ROW_HEAD + last->experts) : 0;
    const size_t numbers = used < FIRST_PAGE     ? FIRST_PAGE
                           : used < LARGEST_PAGE ? used
                                                 : LARGEST_PAGE;
    const size_t room = numbers / (ROW_HEAD + experts) + 1;
    const size_t size = sizeof(struct page) + room * (ROW_HEAD + experts) * sizeof(double);
    struct page *page = bregman_allocate(arena, 1, size);
    if (!page)
        return false;
    bregman_prefer_huge_pages(page, size);
    page->experts = experts;
    page->room = room;
    *(last ? &history->last->next : &history->first) = page;
    history->last = page;
    return true;
}

bool bregman_history_room(struct history *history, size_t experts, size_t *rows,
                          struct arena *arena) {
    const struct page *last = history->last;
    if ((!last || last->rows == last->room || last->experts < experts) &&
        !add_page(history, experts, arena))
        return false;
    const size_t room = history->last->room - history->last->rows;
    *rows = room < *rows ? room : *rows;
    return true;
}

static double *add_row(struct history *history, size_t experts, const double *x, double outcome,
                       double forecast) {
    struct page *page = history->last;
    double *numbers = page->numbers + page->rows++ * (ROW_HEAD + page->experts);
    numbers[ROW_OUTCOME] = outcome;
    numbers[ROW_FORECAST] = forecast;
    numbers[ROW_LIMIT] = INFINITY;
    copy_vector(experts, numbers + ROW_HEAD, x);
    for (size_t k = experts; k < page->experts; k++)
        numbers[ROW_HEAD + k] = NAN;
    history->rows++;
    return numbers;
}

void bregman_keep_rows(struct history *history, size_t rows, const double *x,
                       const double *outcomes, const double *forecasts, size_t learned) {
    const size_t experts = history->last->experts;
    for (size_t t = 0; t < rows; t++)
        add_row(history, experts, x + t * experts, outcomes[t], forecasts[t])[ROW_LEARNED] =
            (double)learned;
}

bool bregman_keep_row(struct history *history, struct forecast *row, struct arena *arena) {
    if (!bregman_history_room(history, row->experts, &(size_t){1}, arena))
        return false;
    double *numbers = add_row(history, row->experts, row->x, row->outcome, row->value);
    numbers[ROW_CENTRE] = row->centre;
    numbers[ROW_LIMIT] = row->wild > 0 ? row->limit : INFINITY;
    numbers[ROW_LEARNED] = INFINITY;
    row->kept = numbers;
    return true;
}

bool bregman_next_past_row(struct past_row *row) {
    if (row->left == 0)
        return false;
    row->left--;
    for (; row->next == row->page->rows; row->next = 0)
        row->page = row->page->next;
    row->experts = row->page->experts;
    row->head = row->page->numbers + row->next++ * (ROW_HEAD + row->experts);
    row->x = row->head + ROW_HEAD;
    return true;
}

bool bregman_tally_misses(struct history *history, size_t experts, struct arena *arena) {
    if (!bregman_grow(arena, &history->misses, &history->miss_room, experts, sizeof(struct pair)))
        return false;
    struct past_row *row = &history->last_tallied;
    if (history->tallied == 0)
        *row = before_first_row(history);
    for (row->left = history->rows - history->tallied; bregman_next_past_row(row);)
        for (size_t k = 0; k < row->experts; k++) {
            const double miss = fabs(row->x[k] - row->head[ROW_OUTCOME]);
            history->misses[k].first += isnan(miss) ? 0 : miss;
            history->misses[k].second += !isnan(miss);
        }
    history->tallied = history->rows;
    return true;
}
