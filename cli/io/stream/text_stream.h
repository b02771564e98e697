/* Bytes in a named encoding, turned into valid UTF-8. A byte-order mark overrules the name. */
#ifndef BREGMAN_CLI_IO_STREAM_TEXT_STREAM_H
#define BREGMAN_CLI_IO_STREAM_TEXT_STREAM_H

#include "chunk.h"

#include <iconv.h>

/* Start it zeroed, but for the first two. */
typedef struct {
    const char *encoding; /* NULL for UTF-8 */
    struct chunk encoded;
    iconv_t converter;
    bool started;
} text_stream;

bool text_check_encoding(const char *encoding, problem *failure);
void text_close(text_stream *stream);

/* Writes whole characters, up to CHUNK_SIZE bytes. A count of 0 is the end. All the text before a
 * bad byte is delivered before the error, so that the caller knows its line. */
bool text_read(text_stream *stream, char *buffer, size_t *count, problem *failure);

#endif
