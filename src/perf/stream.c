#include "perf/stream.h"

#include "base/os.h"
#include "base/source.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAX_FETCHED = 64 << 20, PIPE_SIZE = 1 << 20 };

static int open_input(const char *path, FILE *copy)
{
    if (copy) {
        rewind(copy);
        return fcntl(fileno(copy), F_DUPFD_CLOEXEC, 0);
    }
    if (strcmp(path, "-") == 0)
        return fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0);
    return open(path, O_RDONLY | O_CLOEXEC);
}

bool pgo_stream_open(pgo_stream *stream, const char *path, FILE *copy, pgo_failure *err)
{
    *stream = (pgo_stream){.fd = open_input(path, copy)};
    struct stat status;
    if (stream->fd < 0 || fstat(stream->fd, &status) != 0)
        return pgo_fail_errno(err, "Error read input perf script file");
    stream->is_file = S_ISREG(status.st_mode);
    stream->is_directory = S_ISDIR(status.st_mode);
    if (stream->is_file) {
        stream->origin = pgo_min((uint64_t)lseek(stream->fd, 0, SEEK_CUR), status.st_size);
        stream->size = (uint64_t)status.st_size - stream->origin;
    } else {
        pgo_os_set_pipe_size(stream->fd, PIPE_SIZE);
    }
    return true;
}

void pgo_stream_close(pgo_stream *stream)
{
    if (stream->fd >= 0)
        close(stream->fd);
    free(stream->held.items);
}

/* Reads at least `least` bytes from `offset` and at most `most`, unless the input ends. In a pipe,
 * that must be where the last read stopped. */
static size_t read_between(const pgo_stream *stream, uint64_t offset, char *to, size_t least,
                           size_t most, pgo_failure *err)
{
    size_t done = 0;
    while (done < least && pgo_ok(err)) {
        off_t at = (off_t)(stream->origin + offset + done);
        ssize_t got = stream->is_file ? pread(stream->fd, to + done, most - done, at)
                                      : read(stream->fd, to + done, most - done);
        if (got == 0) {
            if (offset + done < stream->size)
                pgo_failure_set(err, PGO_TRUNCATED,
                                "the file shrank from %" PRIu64
                                " bytes while it was read; wait for "
                                "the program that writes it to end",
                                stream->origin + stream->size);
            break;
        }
        if (got > 0)
            done += (size_t)got;
        else if (errno != EINTR)
            pgo_failure_set_errno(err, "cannot read");
    }
    return done;
}

pgo_str pgo_stream_refill(pgo_stream *stream, size_t size, pgo_failure *err)
{
    size_t left = stream->held.count - stream->at, room = pgo_max(size, PGO_WINDOW_SIZE);
    if (size == 0 || !PGO_RESERVE(&stream->held, room, err))
        return (pgo_str){"", 0};
    char *start = memmove(stream->held.items, stream->held.items + stream->at, left);
    stream->at = 0;
    stream->held.count = left + read_between(stream, stream->offset + left, start + left,
                                             size - left, room - left, err);
    return (pgo_str){start, pgo_min(size, stream->held.count)};
}

bool pgo_stream_skip(pgo_stream *stream, uint64_t size, pgo_failure *err)
{
    while (size && pgo_stream_peek(stream, 1, err).size) {
        size_t step = pgo_min(size, stream->held.count - stream->at);
        stream->at += step;
        stream->offset += step;
        size -= step;
    }
    return size == 0;
}

size_t pgo_stream_read(pgo_stream *stream, char *to, size_t size, pgo_failure *err)
{
    size_t done = pgo_min(size, stream->held.count - stream->at);
    if (done)
        memcpy(to, stream->held.items + stream->at, done);
    stream->at += done;
    done += read_between(stream, stream->offset + done, to + done, size - done, size - done, err);
    stream->offset += done;
    return done;
}

size_t pgo_stream_read_at(const pgo_stream *stream, uint64_t offset, char *to, size_t size,
                          pgo_failure *err)
{
    return read_between(stream, offset, to, size, size, err);
}

uint8_t *pgo_stream_fetch(pgo_stream *stream, uint64_t offset, uint64_t size, const char *what,
                          pgo_failure *err)
{
    uint64_t end = pgo_add_saturating(offset, size);
    if ((stream->is_file ? size : end) > MAX_FETCHED) {
        pgo_failure_set(err, PGO_UNSUPPORTED, "%s: %" PRIu64 " bytes at byte %" PRIu64 " are %s",
                        what, size, offset,
                        stream->is_file ? "more than the limit of 64 MiB"
                                        : "too far ahead in a pipe; name the file instead");
        return NULL;
    }
    pgo_source source = {.fd = stream->fd, .is_file = true, .size = stream->origin + stream->size};
    if (!stream->is_file) {
        pgo_str head = pgo_stream_peek(stream, end, err);
        source = (pgo_source){0};
        pgo_source_borrow(&source, head.data, head.size);
    }
    const uint8_t *part =
        pgo_source_view(&source, pgo_add_saturating(stream->origin, offset), size, what, err);
    uint8_t *copy = part ? PGO_NEW(uint8_t, size, err) : NULL;
    if (copy)
        memcpy(copy, part, size);
    free(source.storage.items);
    return copy;
}

static FILE *open_temporary(const char *directory, pgo_failure *err)
{
    char *path = pgo_format(err, "%s/pgokit-XXXXXX", directory);
    int fd = path ? mkostemp(path, O_CLOEXEC) : -1;
    FILE *file = fd >= 0 && unlink(path) == 0 ? fdopen(fd, "w+") : NULL;
    if (!file)
        pgo_failure_set_errno(err, "cannot make a copy in %s", directory);
    if (!file && fd >= 0)
        close(fd);
    free(path);
    return file;
}

static FILE *copy_rest(pgo_stream *stream, pgo_failure *err)
{
    const char *directory = getenv("TMPDIR");
    if (!directory || !*directory)
        directory = P_tmpdir;
    FILE *copy = open_temporary(directory, err);
    for (pgo_str part;
         copy && pgo_ok(err) && (part = pgo_stream_peek(stream, PIPE_SIZE, err)).size;) {
        if (fwrite(part.data, part.size, 1, copy) != 1 || fflush(copy) != 0)
            pgo_failure_set_errno(err, "cannot make a copy in %s", directory);
        pgo_stream_skip(stream, part.size, err);
    }
    if (pgo_ok(err))
        return copy;
    pgo_failure_advise(err, "set TMPDIR to a directory with room, or give a single --binary");
    if (copy)
        fclose(copy);
    return NULL;
}

FILE *pgo_stream_spool(const char *path, pgo_failure *err)
{
    pgo_stream stream;
    FILE *copy = NULL;
    if (pgo_stream_open(&stream, path, NULL, err) && !stream.is_file && !stream.is_directory)
        copy = copy_rest(&stream, err);
    pgo_stream_close(&stream);
    return copy;
}
