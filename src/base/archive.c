/* Layout: magic, version, contents, checksum. Every count and number is a little-endian word of
 * eight bytes; text is a word holding its size with the final zero (0 for NULL), then its bytes. */
#include "base/archive.h"

#include "base/checksum.h"
#include "base/error.h"
#include "base/text.h"

#include <string.h>

enum { WORD = 8, FORMAT_VERSION = 2 };

/* The first byte is no UTF-8, so that a state is never taken for a table. */
static const unsigned char MAGIC[ARCHIVE_MAGIC_SIZE] = {0x89, 'B', 'R', 'E', 'G', 'M', 'A', 'N'};

static void put(struct archive *archive, const void *bytes, size_t size) {
    if (archive->target)
        memcpy(archive->target + archive->position, bytes, size);
    archive->position += size;
}

static const unsigned char *take(struct archive *archive, size_t size) {
    archive->damaged = archive->damaged || size > archive->size - archive->position;
    if (archive->damaged)
        return NULL;
    archive->position += size;
    return archive->source + archive->position - size;
}

/* The library is built for little-endian processors only, so words are copied as they lie. */
static uint64_t exchange_word(struct archive *archive, uint64_t word) {
    bregman_archive_bytes(archive, &word, WORD);
    return word;
}

bool bregman_archive_has_magic(const void *bytes, size_t size) {
    return bytes && size >= sizeof MAGIC && memcmp(bytes, MAGIC, sizeof MAGIC) == 0;
}

bregman_status bregman_archive_open(struct archive *archive, const void *bytes, size_t size,
                                    bregman_error *error) {
    if (!bregman_archive_has_magic(bytes, size))
        return FAIL(error, BREGMAN_BAD_MODEL, "this is not a saved state of Bregman's");
    *archive = (struct archive){.source = bytes, .size = size - WORD, .position = sizeof MAGIC};
    if (archive->size < archive->position + WORD ||
        read_little_endian(archive->source + archive->size, WORD) !=
            bregman_xxh64(bytes, archive->size, 0))
        return FAIL(error, BREGMAN_BAD_MODEL,
                    "the saved state is damaged or cut short: restore it from a copy");
    archive->version = exchange_word(archive, 0);
    if (archive->version == 0 || archive->version > FORMAT_VERSION)
        return FAIL(error, BREGMAN_BAD_MODEL,
                    "the state was saved by a later version of Bregman: upgrade to open it");
    return BREGMAN_OK;
}

void bregman_archive_begin(struct archive *archive) {
    put(archive, MAGIC, sizeof MAGIC);
    archive->version = exchange_word(archive, FORMAT_VERSION);
}

void bregman_archive_seal(struct archive *archive) {
    exchange_word(archive,
                  archive->target ? bregman_xxh64(archive->target, archive->position, 0) : 0);
}

bool bregman_archive_holds(struct archive *archive, size_t count) {
    if (archive->source && count > (archive->size - archive->position) / WORD)
        archive->damaged = true;
    return !archive->damaged;
}

void bregman_archive_count(struct archive *archive, size_t *count) {
    *count = (size_t)exchange_word(archive, *count);
}

void bregman_archive_word(struct archive *archive, uint64_t *word) {
    *word = exchange_word(archive, *word);
}

void bregman_archive_flag(struct archive *archive, bool *flag) {
    *flag = exchange_word(archive, *flag) != 0;
}

void bregman_archive_words(struct archive *archive, void *words, size_t count) {
    if (count > 0 && (!archive->source || bregman_archive_holds(archive, count)))
        bregman_archive_bytes(archive, words, count * WORD);
}

void bregman_archive_numbers(struct archive *archive, double *numbers, size_t count) {
    bregman_archive_words(archive, numbers, count);
}

void bregman_archive_bytes(struct archive *archive, void *bytes, size_t size) {
    const unsigned char *read = archive->source ? take(archive, size) : NULL;
    if (read)
        memcpy(bytes, read, size);
    else if (archive->source)
        memset(bytes, 0, size);
    else
        put(archive, bytes, size);
}

void bregman_archive_text(struct archive *archive, const char **text) {
    size_t size = !archive->source && *text ? strlen(*text) + 1 : 0;
    bregman_archive_count(archive, &size);
    if (!archive->source) {
        put(archive, *text ? *text : "", size);
        return;
    }
    const char *bytes = size > 0 ? (const char *)take(archive, size) : NULL;
    archive->damaged = archive->damaged || (bytes && strnlen(bytes, size) != size - 1);
    *text = bytes && !archive->damaged ? bregman_copy_text(archive->arena, bytes) : NULL;
}

void bregman_archive_names(struct archive *archive, struct names *names) {
    size_t count = names->count;
    bregman_archive_count(archive, &count);
    if (!bregman_archive_holds(archive, count))
        return;
    const char **written =
        archive->source ? bregman_allocate(archive->arena, count, sizeof *written) : names->written;
    for (size_t i = 0; written && i < count; i++) {
        bregman_archive_text(archive, &written[i]);
        archive->damaged = archive->damaged || !written[i];
    }
    if (archive->source && !archive->damaged)
        archive->damaged = !bregman_names_init(names, written, count, archive->arena);
}
