/* Bytes in a named encoding, turned into valid UTF-8. A byte-order mark overrules the name. */
#ifndef BREGMAN_CLI_IO_STREAM_TEXT_STREAM_H
#define BREGMAN_CLI_IO_STREAM_TEXT_STREAM_H

#include "byte_stream.h"
#include "chunk.h"

typedef struct text_stream text_stream;

bool text_check_encoding(const char *encoding, problem *failure);

/* Borrows both arguments. A NULL encoding is UTF-8. NULL on failure. */
text_stream *text_open(byte_stream *bytes, const char *encoding, problem *failure);
void text_close(text_stream *stream);

/* Writes whole characters, up to CHUNK_SIZE bytes. A count of 0 is the end. All the text before a
 * bad byte is delivered before the error, so that the caller knows its line. */
bool text_read(text_stream *stream, char *buffer, size_t *count, problem *failure);

#endif
