/* A file or pipe that is read once from front to back, in memory that does not grow with it.
 * Messages do not carry the path. */
#ifndef PGO_PERF_STREAM_H
#define PGO_PERF_STREAM_H

#include "base/alloc.h"
#include "base/str.h"

#include <stdio.h>

typedef struct pgo_stream {
    int fd;
    bool is_file; /* so it has a size, and any part of it can be fetched */
    bool is_directory;
    uint64_t size;   /* of a file; 0 for a pipe */
    uint64_t origin; /* where the stream starts in an inherited file */
    uint64_t offset; /* of the next byte to be taken */
    PGO_VEC(char) held;
    size_t at; /* of that byte in `held` */
} pgo_stream;

/* "-" is standard input. If `copy` is not NULL, it is read instead, from its start. Close the
 * stream whether or not this succeeds. */
bool pgo_stream_open(pgo_stream *stream, const char *path, FILE *copy, pgo_failure *err);

/* For an input that can be read only once: a copy in a file of $TMPDIR that has no name. For any
 * other, NULL with `err` still clear. */
FILE *pgo_stream_spool(const char *path, pgo_failure *err);

void pgo_stream_close(pgo_stream *stream);

pgo_str pgo_stream_refill(pgo_stream *stream, size_t size, pgo_failure *err);

/* The next `size` bytes, or fewer at the end, without taking them. Valid until the next peek. */
static inline pgo_str pgo_stream_peek(pgo_stream *stream, size_t size, pgo_failure *err)
{
    if (size == 0 || size > stream->held.count - stream->at)
        return pgo_stream_refill(stream, size, err);
    return (pgo_str){stream->held.items + stream->at, size};
}

/* Passes `size` bytes; false, with `err` still clear, if there are fewer. */
bool pgo_stream_skip(pgo_stream *stream, uint64_t size, pgo_failure *err);

/* Takes `size` bytes, or fewer at the end, and returns their number. */
size_t pgo_stream_read(pgo_stream *stream, char *to, size_t size, pgo_failure *err);

/* Likewise from anywhere in a file, taking nothing. Many threads may do this at once. */
size_t pgo_stream_read_at(const pgo_stream *stream, uint64_t offset, char *to, size_t size,
                          pgo_failure *err);

/* An owned copy of a part of a stream from which nothing has been taken yet. */
uint8_t *pgo_stream_fetch(pgo_stream *stream, uint64_t offset, uint64_t size, const char *what,
                          pgo_failure *err);

#endif
