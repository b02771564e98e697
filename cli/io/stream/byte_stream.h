/* The bytes of a file or pipe, decompressed if they begin as gzip or zstd does. */
#ifndef BREGMAN_CLI_IO_STREAM_BYTE_STREAM_H
#define BREGMAN_CLI_IO_STREAM_BYTE_STREAM_H

#include "chunk.h"
#include "io/span.h"

typedef struct byte_stream byte_stream;

/* "-" is standard input. Reads nothing yet. NULL on failure. */
byte_stream *bytes_open(const char *path, problem *failure);
/* The same for the bytes that `read` takes from `source`. */
byte_stream *bytes_from(chunk_source *read, void *source, problem *failure);
void bytes_close(byte_stream *stream);

chunk_source bytes_read;
chunk_source bytes_read_stored; /* instead: still compressed */

/* Sets the compression to "gzip", "zstd" or NULL. Returns the share read, or NaN if unknown. */
double bytes_progress(const byte_stream *stream, const char **compression);

/* Cuts off an ending that promises compression, such as ".gz". */
bool take_compressed_ending(span *name);

#endif
