#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "file.h"
#include "name.h"

/* A profile comes in many small pieces, and each write is a call of the host. A stack is only
 * 64 KiB, so the buffer is static. */
static struct {
    int fd;
    size_t used;
    char bytes[16 * 1024];
} out;

static int flush(void)
{
    for (size_t done = 0; done < out.used;) {
        ssize_t written = write(out.fd, out.bytes + done, out.used - done);
        if (written <= 0)
            return written ? errno : EIO;
        done += (size_t)written;
    }
    out.used = 0;
    return 0;
}

static int put(void *unused, const void *bytes, size_t size)
{
    (void)unused;
    int error = 0;
    for (size_t done = 0, step; done < size && !error; done += step) {
        size_t room = sizeof out.bytes - out.used;
        step = size - done < room ? size - done : room;
        memcpy(out.bytes + out.used, (const char *)bytes + done, step);
        out.used += step;
        if (step == room)
            error = flush();
    }
    return error;
}

static int copy_from(const char *path)
{
    int fd = open(path, O_RDONLY), error = 0;
    if (fd < 0)
        return errno;
    for (ssize_t got; !error && (got = read(fd, out.bytes, sizeof out.bytes));) {
        out.used = (size_t)got;
        error = got < 0 ? errno : flush();
    }
    close(fd);
    return error;
}

/* Appends to `path` the file `earlier`, unless that is NULL, and then the profile. */
static int write_to(const char *path, const char *earlier)
{
    out.fd = open(path, O_WRONLY | O_CREAT | O_APPEND, 0666);
    out.used = 0;
    if (out.fd < 0)
        return errno;
    int error = earlier ? copy_from(earlier) : 0;
    if (!error)
        error = pgo_rt_write_profile(put, NULL);
    if (!error)
        error = flush();
    if (close(out.fd) && !error)
        error = errno;
    return error;
}

/* The slash after the innermost directory of the path that exists; else the path. Those above the
 * one that the host gave seem absent, and could be made in another place. */
static char *end_of_existing(char *path)
{
    for (char *slash = path + strlen(path); slash > path; slash--) {
        if (*slash != '/')
            continue;
        struct stat status;
        *slash = 0;
        bool exists = stat(path, &status) == 0;
        *slash = '/';
        if (exists)
            return slash;
    }
    return path;
}

/* Only opening the file tells whether this was enough. */
static void make_directories(char *path)
{
    for (char *slash = end_of_existing(path); *slash && (slash = strchr(slash + 1, '/'));) {
        *slash = 0;
        mkdir(path, 0755);
        *slash = '/';
    }
}

int pgo_rt_add_to_file(char *path)
{
    static char temporary[PATH_MAX];
    struct stat status;
    bool exists = lstat(path, &status) == 0;
    if (exists && !S_ISREG(status.st_mode))
        return write_to(path, NULL);
    if (!exists)
        make_directories(path);
    int error = pgo_rt_temporary_name(path, temporary);
    if (error)
        return error;
    error = write_to(temporary, exists ? path : NULL);
    if (!error && rename(temporary, path))
        error = errno;
    if (error)
        unlink(temporary);
    return error;
}

int pgo_rt_empty_file(const char *path)
{
    struct stat status;
    if (stat(path, &status) || !S_ISREG(status.st_mode))
        return 0;
    int fd = open(path, O_WRONLY | O_TRUNC);
    if (fd < 0)
        return errno;
    close(fd);
    return 0;
}
