/* SQLite's "Database File Format" gives the layout of pages. Only bytes that mean
 * nothing change, so neither a reader nor a torn write can come to harm. */
#include "scrub.h"

#include <string.h>

enum { SLICE_BYTES = 4 * 1024 * 1024, LARGEST_PAGE = 65536 };
enum { FILE_HEADER = 100, WAL_HEADER = 32, FRAME_HEADER = 24 };
enum { INDEX_BRANCH = 2, TABLE_BRANCH = 5, INDEX_LEAF = 10, TABLE_LEAF = 13 };

struct layout {
    sqlite3_file *file;
    int64_t page_size, pages;
    int64_t map_period; /* of the pointer maps that auto_vacuum adds, or 0 */
};

static int64_t big_endian(const unsigned char *bytes, int count) {
    int64_t number = 0;
    for (int i = 0; i < count; i++)
        number = number << 8 | bytes[i];
    return number;
}

static bool did(struct store *store, int code) {
    return code == SQLITE_OK || store_fail(store, sqlite3_errstr(code));
}

static bool read_layout(struct store *store, struct layout *layout) {
    unsigned char header[FILE_HEADER];
    if (!did(store,
             sqlite3_file_control(store->db, "main", SQLITE_FCNTL_FILE_POINTER, &layout->file)) ||
        !did(store, layout->file->pMethods->xRead(layout->file, header, sizeof header, 0)))
        return false;
    const int64_t size = big_endian(header + 16, 2);
    layout->page_size = size < 512 ? LARGEST_PAGE : size;
    layout->pages = big_endian(header + 28, 4);
    layout->map_period = big_endian(header + 52, 4) ? (layout->page_size - header[20]) / 5 + 1 : 0;
    return true;
}

/* Pages of overflow and of the free list begin with a page's number. Below 2^25 pages, that cannot
 * be taken for a tree's first byte; above, a page that might be either is left alone. */
static bool is_of_tree(const struct layout *layout, int64_t number, const unsigned char *page) {
    const bool is_map = layout->map_period && (number - 2) % layout->map_period == 0;
    return !is_map && big_endian(page, 4) > layout->pages &&
           (page[0] == INDEX_BRANCH || page[0] == TABLE_BRANCH || page[0] == INDEX_LEAF ||
            page[0] == TABLE_LEAF);
}

/* Zeroes what lies between the cells' pointers and the cells. Returns whether anything changed. */
static bool clear_middle(unsigned char *page, int64_t page_size) {
    const int64_t start = (page[0] < INDEX_LEAF ? 12 : 8) + 2 * big_endian(page + 3, 2);
    const int64_t end = big_endian(page + 5, 2) ? big_endian(page + 5, 2) : LARGEST_PAGE;
    if (start >= end || end > page_size)
        return false;
    const size_t size = (size_t)(end - start);
    const bool was_clear = !page[start] && memcmp(page + start, page + start + 1, size - 1) == 0;
    memset(page + start, 0, size);
    return !was_clear;
}

static bool scrub_page(struct store *store, const struct layout *layout, int64_t number) {
    unsigned char page[LARGEST_PAGE];
    sqlite3_file *file = layout->file;
    const int size = (int)layout->page_size;
    const int64_t at = (number - 1) * size;
    if (number <= 1 || number > layout->pages) /* the first holds only the schema */
        return true;
    return did(store, file->pMethods->xRead(file, page, size, at)) &&
           (!is_of_tree(layout, number, page) || !clear_middle(page, size) ||
            did(store, file->pMethods->xWrite(file, page, size, at)));
}

/* A split can swap whole pages, and so carry a copy to one that is done. */
static bool note_changed_pages(struct store *store, struct scrub *scrub) {
    struct layout layout;
    sqlite3_file *wal = NULL;
    sqlite3_int64 size = 0;
    if (!read_layout(store, &layout) ||
        !did(store, sqlite3_file_control(store->db, "main", SQLITE_FCNTL_JOURNAL_POINTER, &wal)) ||
        !did(store, wal->pMethods->xFileSize(wal, &size)))
        return false;
    const int64_t frame = FRAME_HEADER + layout.page_size;
    if (scrub->changed_count + size / frame > MOST_CHANGED_PAGES) { /* begin again */
        scrub->done = scrub->changed_count = 0;
        return true;
    }
    for (int64_t at = WAL_HEADER; at + frame <= size; at += frame) {
        unsigned char number[4];
        if (!did(store, wal->pMethods->xRead(wal, number, sizeof number, at)))
            return false;
        if (big_endian(number, 4) <= scrub->done)
            scrub->changed[scrub->changed_count++] = (uint32_t)big_endian(number, 4);
    }
    return true;
}

static bool scrub_pages(struct store *store, struct scrub *scrub) {
    struct layout layout;
    if (!read_layout(store, &layout))
        return false;
    const int64_t last = scrub->done + SLICE_BYTES / layout.page_size;
    for (int64_t i = 0; i < scrub->changed_count; i++)
        if (!scrub_page(store, &layout, scrub->changed[i]))
            return false;
    for (int64_t number = scrub->done + 1; number <= last; number++)
        if (!scrub_page(store, &layout, number))
            return false;
    /* Even if all was clear, as a try that failed may have cleared it only in memory. */
    if (!did(store, layout.file->pMethods->xSync(layout.file, SQLITE_SYNC_FULL)))
        return false;
    scrub->done = last < layout.pages ? last : 0;
    scrub->changed_count = 0;
    return true;
}

bool scrub_slice(struct store *store, struct scrub *scrub) {
    const bool is_done = (scrub->done == 0 || note_changed_pages(store, scrub)) &&
                         store_hold_still(store) && scrub_pages(store, scrub);
    store_commit(store);
    sqlite3_db_release_memory(store->db); /* or its cache would write the copies back */
    return is_done;
}
