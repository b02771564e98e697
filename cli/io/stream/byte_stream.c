/* The decompressors are fed straight from read(2). zlib's own gzread would wait for a full buffer,
 * and would take a file that was cut short for a whole one. */
#include "byte_stream.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <poll.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>
#include <zstd.h>
#include <zstd_errors.h>

struct byte_stream {
    int descriptor;
    bool owns_descriptor, started;
    double size, taken; /* of the file as it is stored */
    const char *compression;
    z_stream gzip;
    ZSTD_DStream *zstd;
    bool inside_frame; /* a file may hold many frames, but may end only between them */
    struct chunk stored;
};

static const char GZIP[] = "gzip", ZSTD[] = "zstd";

bool bytes_read_stored(void *source, char *buffer, size_t capacity, size_t *count,
                       problem *failure) {
    byte_stream *stream = source;
    ssize_t result = 0;
    /* Whoever shares a pipe or a terminal can make it non-blocking. */
    while ((result = read(stream->descriptor, buffer, capacity)) < 0 && errno == EAGAIN)
        poll(&(struct pollfd){stream->descriptor, POLLIN, 0}, 1, -1);
    if (result < 0)
        return complain(failure, EXIT_BAD_INPUT, "cannot read it: %s", strerror(errno));
    *count = (size_t)result;
    stream->taken += (double)result;
    return true;
}

static bool open_file(byte_stream *stream, const char *path, problem *failure) {
    const bool named = strcmp(path, "-") != 0;
    stream->descriptor = named ? open(path, O_RDONLY | O_CLOEXEC) : STDIN_FILENO;
    stream->owns_descriptor = named && stream->descriptor >= 0;
    struct stat status;
    if (stream->descriptor < 0 || fstat(stream->descriptor, &status) != 0)
        return complain(failure, EXIT_BAD_INPUT, "cannot open it: %s", strerror(errno));
    if (S_ISDIR(status.st_mode))
        return complain(failure, EXIT_BAD_INPUT, "this is a directory; name a file in it");
    stream->size = S_ISREG(status.st_mode) && status.st_size > 0 ? (double)status.st_size : NAN;
    return true;
}

byte_stream *bytes_from(chunk_source *read, void *source, problem *failure) {
    byte_stream *stream = calloc(1, sizeof *stream);
    if (!stream) {
        out_of_memory(failure);
        return NULL;
    }
    stream->size = NAN;
    stream->stored.read = read;
    stream->stored.source = source ? source : stream;
    return stream;
}

byte_stream *bytes_open(const char *path, problem *failure) {
    byte_stream *stream = bytes_from(bytes_read_stored, NULL, failure);
    if (!stream || open_file(stream, path, failure))
        return stream;
    bytes_close(stream);
    return NULL;
}

void bytes_close(byte_stream *stream) {
    if (!stream)
        return;
    if (stream->owns_descriptor)
        close(stream->descriptor);
    if (stream->compression == GZIP)
        inflateEnd(&stream->gzip);
    ZSTD_freeDStream(stream->zstd);
    free(stream);
}

/* A zstd file may begin with a frame that holds no data, as those of pzstd do. */
static bool start(byte_stream *stream, problem *failure) {
    enum { GZIP_MAGIC = 0x8b1f, GZIP_WRAPPER = 16 };
    uint32_t magic = 0; /* little-endian, as the processor is */
    char first[MAGIC_SIZE];
    if (!chunk_peek(&stream->stored, first, failure))
        return false;
    memcpy(&magic, first, sizeof magic);
    stream->started = true;
    if ((uint16_t)magic == GZIP_MAGIC) {
        stream->compression = GZIP;
        return inflateInit2(&stream->gzip, GZIP_WRAPPER + MAX_WBITS) == Z_OK ||
               out_of_memory(failure);
    }
    if (magic == ZSTD_MAGICNUMBER ||
        (magic & ZSTD_MAGIC_SKIPPABLE_MASK) == ZSTD_MAGIC_SKIPPABLE_START) {
        stream->compression = ZSTD;
        stream->zstd = ZSTD_createDStream();
        return stream->zstd || out_of_memory(failure);
    }
    return true;
}

static bool damaged(const byte_stream *stream, const char *cause, problem *failure) {
    return complain(failure, EXIT_BAD_INPUT,
                    "the %s data is damaged (%s); fetch or compress the file again",
                    stream->compression, cause);
}

static bool step_gzip(byte_stream *stream, void *buffer, size_t capacity, size_t *count,
                      problem *failure) {
    struct chunk *stored = &stream->stored;
    z_stream *gzip = &stream->gzip;
    /* Tapes and some uploaders fill their last block with zeros. */
    while (!stream->inside_frame && chunk_length(stored) > 0 && !stored->bytes[stored->start])
        stored->start++;
    if (!stream->inside_frame && chunk_length(stored) == 0)
        return true;
    if (!stream->inside_frame)
        inflateReset(gzip);
    gzip->next_in = (Bytef *)stored->bytes + stored->start;
    gzip->avail_in = (uInt)chunk_length(stored);
    gzip->next_out = buffer;
    gzip->avail_out = (uInt)capacity;
    const int status = inflate(gzip, Z_SYNC_FLUSH);
    if (status == Z_MEM_ERROR)
        return out_of_memory(failure);
    if (status != Z_OK && status != Z_STREAM_END && status != Z_BUF_ERROR)
        return damaged(stream, gzip->msg ? gzip->msg : zError(status), failure);
    stored->start = stored->end - gzip->avail_in;
    *count = capacity - gzip->avail_out;
    stream->inside_frame = status != Z_STREAM_END;
    return true;
}

static bool refuse_zstd(const byte_stream *stream, size_t error, problem *failure) {
    if (ZSTD_getErrorCode(error) == ZSTD_error_memory_allocation)
        return out_of_memory(failure);
    if (ZSTD_getErrorCode(error) == ZSTD_error_frameParameter_windowTooLarge)
        return complain(failure, EXIT_BAD_INPUT,
                        "the zstd data needs a window above the limit of 128 MiB; pipe it through "
                        "zstd -dc --long=31");
    return damaged(stream, ZSTD_getErrorName(error), failure);
}

static bool step_zstd(byte_stream *stream, void *buffer, size_t capacity, size_t *count,
                      problem *failure) {
    struct chunk *stored = &stream->stored;
    ZSTD_inBuffer input = {stored->bytes, stored->end, stored->start};
    ZSTD_outBuffer output = {buffer, capacity, 0};
    const size_t wanted = ZSTD_decompressStream(stream->zstd, &output, &input);
    if (ZSTD_isError(wanted))
        return refuse_zstd(stream, wanted, failure);
    stored->start = input.pos;
    *count = output.pos;
    stream->inside_frame = wanted != 0;
    return true;
}

static bool read_compressed(byte_stream *stream, char *buffer, size_t capacity, size_t *count,
                            problem *failure) {
    struct chunk *stored = &stream->stored;
    for (;;) {
        /* Inside a frame there may be output waiting, even when all input is used. */
        if ((stream->inside_frame || chunk_length(stored) > 0) &&
            !(stream->zstd ? step_zstd : step_gzip)(stream, buffer, capacity, count, failure))
            return false;
        if (*count > 0)
            return true;
        if (chunk_length(stored) > 0)
            continue;
        if (stored->exhausted)
            return !stream->inside_frame || damaged(stream, "it is cut short", failure);
        if (!chunk_refill(stored, failure))
            return false;
    }
}

bool bytes_read(void *source, char *buffer, size_t capacity, size_t *count, problem *failure) {
    byte_stream *stream = source;
    struct chunk *stored = &stream->stored;
    *count = 0;
    if (!stream->started && !start(stream, failure))
        return false;
    if (stream->compression)
        return read_compressed(stream, buffer, capacity, count, failure);
    if (chunk_length(stored) == 0)
        return stored->exhausted || stored->read(stored->source, buffer, capacity, count, failure);
    *count = chunk_length(stored) < capacity ? chunk_length(stored) : capacity;
    memcpy(buffer, stored->bytes + stored->start, *count);
    stored->start += *count;
    return true;
}

double bytes_progress(const byte_stream *stream, const char **compression) {
    *compression = stream->compression;
    const double share = stream->taken / stream->size;
    return share > 1 ? 1 : share; /* a file can grow while it is read */
}

bool take_compressed_ending(span *name) {
    return span_take_suffix(name, (const char *const[]){".gz", ".zst", ".zstd", NULL});
}
