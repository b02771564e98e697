#include "models/combine/history.h"

enum { FIRST_PAGE = 1 << 13, LARGEST_PAGE = 1 << 23 }; /* in bytes */

struct page {
    struct page *next;
    size_t used, room;
    double start[];
};

static size_t size_of(const struct kept_row *row) {
    const size_t seats = row->is_sparse ? ((size_t)row->count + 1) / 2 : 0;
    return sizeof *row + (row->count + (row->has_wild ? 2 : 0) + seats) * sizeof(double);
}

static bool make_room(struct history *history, size_t bytes, struct arena *arena) {
    const struct page *last = history->last;
    if (last && last->room - last->used >= bytes)
        return true;
    const size_t usual = !last                           ? FIRST_PAGE
                         : last->room < LARGEST_PAGE / 4 ? 4 * last->room
                                                         : LARGEST_PAGE;
    const size_t room = bytes > usual ? bytes : usual;
    struct page *page = bregman_allocate(arena, 1, sizeof *page + room);
    if (!page)
        return false;
    bregman_prefer_huge_pages(page, room);
    page->room = room;
    *(last ? &history->last->next : &history->first) = page;
    history->last = page;
    return true;
}

static struct kept_row *add_row(struct history *history, const struct kept_row *head) {
    struct page *page = history->last;
    struct kept_row *row = (void *)(page->start + page->used / sizeof(double));
    *row = *head;
    page->used += size_of(head);
    history->rows++;
    return row;
}

bool bregman_history_room(struct history *history, size_t experts, size_t *rows,
                          struct arena *arena) {
    const size_t size = size_of(&(struct kept_row){.count = (uint32_t)experts});
    if (!make_room(history, size, arena))
        return false;
    const size_t room = (history->last->room - history->last->used) / size;
    *rows = room < *rows ? room : *rows;
    return true;
}

void bregman_keep_rows(struct history *history, size_t rows, size_t experts, const double *x,
                       const double *outcomes, const double *forecasts, size_t learned) {
    for (size_t t = 0; t < rows; t++) {
        const struct kept_row head = {outcomes[t], forecasts[t], (double)learned,
                                      .count = (uint32_t)experts};
        copy_vector(experts, add_row(history, &head)->numbers, x + t * experts);
    }
}

bool bregman_keep_row(struct history *history, struct forecast *row, struct arena *arena) {
    size_t present = 0;
    for (size_t k = 0; k < row->experts; k++)
        present += !isnan(row->x[k]);
    const bool is_sparse = 2 * present < row->experts;
    const size_t count = is_sparse ? present : row->experts;
    const struct kept_row head = {row->outcome,  row->value, INFINITY, (uint32_t)count,
                                  row->wild > 0, is_sparse,  false};
    if (!make_room(history, size_of(&head), arena))
        return false;
    struct kept_row *kept = add_row(history, &head);
    double *rest = kept->numbers + count;
    if (head.has_wild) {
        *rest++ = row->centre;
        *rest++ = row->limit;
    }
    uint32_t *seats = (void *)rest;
    if (!is_sparse)
        copy_vector(count, kept->numbers, row->x);
    for (size_t k = 0, i = 0; is_sparse && i < count; k++)
        if (!isnan(row->x[k])) {
            kept->numbers[i] = row->x[k];
            seats[i++] = (uint32_t)k;
        }
    row->kept = kept;
    return true;
}

void bregman_recall_row(const struct kept_row *kept, struct forecast *row) {
    const uint32_t *seats = sparse_seats(kept);
    for (size_t k = 0; seats && k < row->experts; k++)
        row->x[k] = NAN;
    row->value = kept->forecast;
    row->outcome = kept->outcome;
    row->wild = kept->has_wild;
    row->centre = kept->has_wild ? kept->numbers[kept->count] : 0;
    row->limit = kept->has_wild ? kept->numbers[kept->count + 1] : INFINITY;
    row->least = INFINITY;
    row->most = -INFINITY;
    for (size_t i = 0; i < kept->count; i++) {
        const double x = row->x[seats ? seats[i] : i] = kept->numbers[i];
        if (fabs(x - row->centre) <= row->limit) {
            row->least = smaller(row->least, x);
            row->most = larger(row->most, x);
        }
    }
}

static bool is_sound(const struct kept_row *kept) {
    const uint32_t *seats = sparse_seats(kept);
    bool any = false;
    for (size_t i = 0; i < kept->count; i++) {
        if (fabs(kept->numbers[i]) > LARGEST_VALUE || (seats && i > 0 && seats[i] <= seats[i - 1]))
            return false;
        any = any || !isnan(kept->numbers[i]);
    }
    return any && fabs(kept->outcome) <= LARGEST_VALUE;
}

void bregman_kept_row_archive(struct kept_row **kept, struct history *history, size_t experts,
                              struct archive *archive) {
    size_t shape = archive->source ? 0
                                   : 4 * (size_t)(*kept)->count + ((*kept)->has_wild ? 2 : 0) +
                                         (*kept)->is_sparse;
    bregman_archive_count(archive, &shape);
    if (archive->source) {
        const struct kept_row head = {.count = (uint32_t)(shape / 4),
                                      .has_wild = (shape & 2) != 0,
                                      .is_sparse = (shape & 1) != 0,
                                      .is_loaded = true};
        archive->damaged |=
            shape / 4 > experts || !make_room(history, size_of(&head), archive->arena);
        if (archive->damaged)
            return;
        *kept = add_row(history, &head);
    }
    struct kept_row *row = *kept;
    archive_number(archive, &row->outcome);
    archive_number(archive, &row->forecast);
    bregman_archive_bytes(archive, row->numbers, size_of(row) - sizeof *row);
    archive->damaged |= archive->source && !(is_sound(row) && seats_of(row) <= experts);
}

bool bregman_next_past_row(struct past_row *row) {
    if (row->left == 0)
        return false;
    row->left--;
    for (; row->offset == row->page->used; row->offset = 0)
        row->page = row->page->next;
    const struct kept_row *kept = (const void *)(row->page->start + row->offset / sizeof(double));
    const double *rest = kept->numbers + kept->count;
    row->offset += size_of(kept);
    row->outcome = kept->outcome;
    row->forecast = kept->forecast;
    row->learned = kept->learned;
    row->centre = kept->has_wild ? *rest++ : 0;
    row->limit = kept->has_wild ? *rest++ : INFINITY;
    row->count = kept->count;
    row->x = kept->numbers;
    row->seats = sparse_seats(kept);
    return true;
}

bool bregman_tally_misses(struct history *history, size_t experts, struct arena *arena) {
    if (!bregman_grow(arena, &history->misses, &history->miss_room, experts, sizeof(struct pair)))
        return false;
    struct past_row *row = &history->last_tallied;
    if (history->tallied == 0)
        *row = before_first_row(history);
    for (row->left = history->rows - history->tallied; bregman_next_past_row(row);)
        for (size_t i = 0; i < row->count; i++) {
            const double miss = fabs(row->x[i] - row->outcome);
            struct pair *sums = &history->misses[seat_at(row, i)];
            sums->first += isnan(miss) ? 0 : miss;
            sums->second += !isnan(miss);
        }
    history->tallied = history->rows;
    return true;
}
