#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "file.h"
#include "os.h"

#ifndef RENAME_EXCHANGE /* the kernel's, which musl's headers lack */
#define RENAME_EXCHANGE 2
#endif

unsigned pgo_rt_directory_mode = 0755;

static int keep_unless(int error, int fd)
{
    if (!error)
        return fd;
    pgo_rt_close(fd);
    return error;
}

char *pgo_rt_base_name(char *path)
{
    char *name = path;
    while (*path)
        if (*path++ == '/')
            name = path;
    return name;
}

/* A umask that denies the owner would shut every later run out. Others' bits are the user's choice.
 */
static void admit_owner_to_file(int fd)
{
    struct stat status;
    if (!pgo_rt_stat(fd, "", &status, AT_EMPTY_PATH) && ~status.st_mode & 0600)
        PGO_RT_CALL(fchmod, fd, (status.st_mode & 0777) | 0600);
}

static void admit_owner_to_directory(const char *path)
{
    struct stat status;
    unsigned wanted = pgo_rt_directory_mode & 0700;
    if (!pgo_rt_stat(AT_FDCWD, path, &status, AT_SYMLINK_NOFOLLOW) && ~status.st_mode & wanted)
        PGO_RT_CALL(fchmodat, AT_FDCWD, path, (status.st_mode & 07777) | wanted);
}

static bool has_directory(char *path)
{
    struct stat status;
    char *name = pgo_rt_base_name(path), first = *name;
    if (name == path)
        return true;
    *name = 0;
    int error = pgo_rt_stat(AT_FDCWD, path, &status, 0);
    *name = first;
    return !error;
}

int pgo_rt_make_directories(char *path)
{
    if (has_directory(path))
        return 0;
    int first_error = 0;
    for (char *end = path; *end; end++) {
        if (*end != '/')
            continue;
        *end = 0;
        int error = PGO_RT_CALL(mkdirat, AT_FDCWD, path, pgo_rt_directory_mode);
        if (!error)
            admit_owner_to_directory(path);
        *end = '/';
        if (!first_error && error != -EEXIST && error != -ENOENT)
            first_error = error;
    }
    return first_error;
}

void pgo_rt_init_file(pgo_rt_file *file, int directory, const char *name)
{
    file->directory = directory;
    file->name = name;
    file->fd = -1;
    file->in_place = true;
    file->exists = file->is_stream = false;
}

int pgo_rt_open_file(pgo_rt_file *file, char *path)
{
    char *name = pgo_rt_base_name(path);
    pgo_rt_init_file(file, AT_FDCWD, name);
    char first = *name;
    if (name != path) {
        *name = 0;
        file->directory = pgo_rt_open(AT_FDCWD, path, O_PATH);
        if (file->directory == -ENOENT) {
            int cause = pgo_rt_make_directories(path);
            file->directory = pgo_rt_open(AT_FDCWD, path, O_PATH);
            if (file->directory < 0 && cause)
                file->directory = cause;
        }
        *name = first;
        if (file->directory < 0)
            return file->directory;
    }
    if (first)
        return 0;
    return name == path ? -ENOENT : -EISDIR;
}

/* A lock of the open file also keeps out the other modules and threads of this process. But the
 * program's own descriptor may be shared with its children, so there the process takes the lock. */
static int set_lock(const pgo_rt_file *file, int fd, off_t start, off_t size, short type)
{
    struct flock range = {.l_type = type, .l_start = start, .l_len = size};
    int error = PGO_RT_WIDE_CALL(fcntl, fcntl, fd, file->name ? F_OFD_SETLK : F_SETLK, &range);
    return error == -EACCES ? -EAGAIN : error;
}

int pgo_rt_lock_range(const pgo_rt_file *file, off_t start, off_t size, short type)
{
    return set_lock(file, file->fd, start, size, type);
}

/* No system call waits for a lock with a time limit, so this tries at growing intervals. Where the
 * file system has no locks, writing without one loses less than not writing. */
static int await_lock(const pgo_rt_file *file)
{
    enum { FIRST_PAUSE = 25, LONGEST_PAUSE = 3200, PATIENCE = 1000000 }; /* microseconds */
    long pause = FIRST_PAUSE;
    for (long waited = 0; waited < PATIENCE; waited += pause) {
        if (pgo_rt_lock_range(file, 0, PGO_RT_LOCKED_BYTES, F_WRLCK) != -EAGAIN)
            return 0;
        pgo_rt_sleep(pause);
        if (pause < LONGEST_PAUSE)
            pause *= 2;
    }
    return PGO_RT_BUSY;
}

void pgo_rt_unlock(pgo_rt_file *file)
{
    if (file->fd < 0)
        return;
    /* Closing is not enough, since a mapping or a forked child keeps the file open. */
    pgo_rt_lock_range(file, 0, PGO_RT_LOCKED_BYTES, F_UNLCK);
    if (file->name)
        pgo_rt_close(file->fd);
    file->fd = -1;
}

void pgo_rt_close_file(pgo_rt_file *file)
{
    pgo_rt_unlock(file);
    pgo_rt_close(file->directory);
    file->directory = -1;
}

int pgo_rt_look_up(const pgo_rt_file *file, struct stat *status, int flags)
{
    return pgo_rt_stat(file->directory, file->name, status, flags);
}

int pgo_rt_read_status(pgo_rt_file *file)
{
    return pgo_rt_stat(file->fd, "", &file->status, AT_EMPTY_PATH);
}

static int open_stream(const pgo_rt_file *file)
{
    int fd = pgo_rt_open(file->directory, file->name, O_WRONLY | O_NONBLOCK);
    if (fd != -ENXIO || !S_ISFIFO(file->status.st_mode))
        return fd;
    pgo_rt_sleep(10000); /* the pipe has no reader yet */
    return PGO_RT_BUSY;
}

/* An empty file is harmless, and can be locked. */
static int create_empty(const pgo_rt_file *file)
{
    int fd = pgo_rt_open(file->directory, file->name, O_RDWR | O_CREAT);
    if (fd >= 0)
        admit_owner_to_file(fd);
    return fd;
}

static int open_existing(pgo_rt_file *file)
{
    struct stat *status = &file->status;
    int error = pgo_rt_look_up(file, status, AT_SYMLINK_NOFOLLOW);
    file->exists = !error;
    file->in_place = file->exists && !S_ISREG(status->st_mode);
    file->is_stream = false;
    if (error)
        return error;
    if (file->in_place) {
        if (pgo_rt_look_up(file, status, 0))
            return create_empty(file); /* a link to nothing yet */
        file->is_stream = !S_ISREG(status->st_mode);
    }
    return file->is_stream ? open_stream(file) : pgo_rt_open(file->directory, file->name, O_RDWR);
}

int pgo_rt_lock(pgo_rt_file *file)
{
    if (file->name) {
        int fd = open_existing(file);
        file->status.st_size = 0;
        file->status.st_ino = 0;
        if (fd < 0)
            return fd == -ENOENT && !file->in_place ? 0 : fd;
        file->fd = fd;
    }
    int error = await_lock(file);
    if (!error)
        error = pgo_rt_read_status(file);
    if (error || file->in_place)
        return error;
    /* The previous holder of the lock may have given the name to a new file. */
    struct stat named;
    if (pgo_rt_look_up(file, &named, 0) || named.st_ino != file->status.st_ino)
        return PGO_RT_RETRY;
    return 0;
}

int pgo_rt_resize(const pgo_rt_file *file, off_t size)
{
    return PGO_RT_WIDE_CALL(ftruncate, ftruncate, file->fd, size);
}

int pgo_rt_load(const pgo_rt_file *file, pgo_rt_span *contents)
{
    size_t size = (size_t)file->status.st_size;
    *contents = (pgo_rt_span){NULL, size};
    if (!size)
        return 0;
    if (!getenv("LLVM_PROFILE_NO_MMAP"))
        contents->at = pgo_rt_map_file(NULL, size, MAP_PRIVATE, file->fd, 0);
    if (contents->at)
        return 0;
    if (getenv("LLVM_PROFILE_VERBOSE"))
        pgo_rt_say("Note: could not use mmap; using fread instead", NULL, NULL);
    contents->at = pgo_rt_map(size);
    if (!contents->at)
        return -ENOMEM;
    return pgo_rt_read_at(file->fd, contents->at, size, 0);
}

/* Whether to give up, and not try another way of writing the same bytes. */
static bool is_final(int error)
{
    if (error == -EMFILE)
        return !pgo_rt_owns_descriptors;
    return error == -ENOSPC || error == -EDQUOT || error == -EFBIG || error == -EIO ||
           error == -ENOMEM || error == PGO_RT_RETRY;
}

void pgo_rt_descriptor_path(char path[PGO_RT_DESCRIPTOR_PATH_SIZE], const char *task, int fd)
{
    pgo_rt_text text = pgo_rt_open_text(path, PGO_RT_DESCRIPTOR_PATH_SIZE);
    pgo_rt_add_string(&text, "/proc/");
    pgo_rt_add_string(&text, task);
    pgo_rt_add_string(&text, "/fd/");
    pgo_rt_add_decimal(&text, (unsigned)fd);
}

/* Writes the draft to a new file called `name`, which has that name only once it is whole, or
 * with `flags` from the start. Returns it open and locked. */
static int stage(const pgo_rt_file *file, const pgo_rt_draft *draft, const char *name, int flags)
{
    int fd = pgo_rt_open(file->directory, flags ? name : ".", O_RDWR | (flags ? flags : O_TMPFILE));
    if (fd < 0)
        return fd;
    set_lock(file, fd, 0, PGO_RT_LOCKED_BYTES, F_WRLCK);
    /* Or one user's run would lock the others out. Only the superuser can keep the owner. */
    if (file->fd >= 0) {
        if (PGO_RT_WIDE_CALL(fchown, fchown, fd, file->status.st_uid, file->status.st_gid))
            PGO_RT_WIDE_CALL(fchown, fchown, fd, (uid_t)-1, file->status.st_gid);
        PGO_RT_CALL(fchmod, fd, file->status.st_mode & 0777);
    } else {
        admit_owner_to_file(fd);
    }
    int error = pgo_rt_write_draft(draft, 0, draft->sink.size, fd, 0);
    /* The first way is quicker, but before Linux 6.10 only for the superuser. */
    if (!error && !flags && PGO_RT_CALL(linkat, fd, "", file->directory, name, AT_EMPTY_PATH)) {
        char path[PGO_RT_DESCRIPTOR_PATH_SIZE];
        pgo_rt_descriptor_path(path, "thread-self", fd);
        error = PGO_RT_CALL(linkat, AT_FDCWD, path, file->directory, name, AT_SYMLINK_FOLLOW);
    }
    return keep_unless(error, fd);
}

static int create(pgo_rt_file *file, const pgo_rt_draft *draft)
{
    int fd = stage(file, draft, file->name, 0);
    if (fd >= 0 || is_final(fd))
        return fd;
    fd = create_empty(file); /* the file system has no nameless files */
    pgo_rt_close(fd);
    return fd < 0 ? fd : PGO_RT_RETRY;
}

static int rename_in(int directory, const char *from, const char *to, unsigned flags)
{
    return PGO_RT_CALL(renameat2, directory, from, directory, to, flags);
}

/* Only the lock's holder uses the temporary name, so whatever has it was left by a killed process.
 * Then this attempt fails and clears the way for the next. */
static int replace(pgo_rt_file *file, const pgo_rt_draft *draft)
{
    char temporary[32];
    pgo_rt_text text = pgo_rt_open_text(temporary, sizeof temporary);
    pgo_rt_add_string(&text, ".pgokit-tmp-");
    pgo_rt_add_hex(&text, pgo_rt_hash_string(0, file->name), 16);
    int fd = stage(file, draft, temporary, 0);
    if (fd < 0 && !is_final(fd))
        fd = stage(file, draft, temporary, O_CREAT | O_EXCL);
    /* Renaming over a file makes ext4 start writing to the disk; an exchange does not. */
    int error = fd < 0 ? fd : rename_in(file->directory, temporary, file->name, RENAME_EXCHANGE);
    if (error && fd >= 0)
        error = rename_in(file->directory, temporary, file->name, 0);
    if (PGO_RT_CALL(unlinkat, file->directory, temporary, 0) && error == PGO_RT_RETRY)
        error = -EPERM;
    return keep_unless(error, fd);
}

/* Whether a write cannot be divided by a kill. */
static bool is_within_page(off_t at, size_t size)
{
    return (size_t)(at % PGO_RT_SMALLEST_PAGE) + size <= PGO_RT_SMALLEST_PAGE;
}

int pgo_rt_publish(pgo_rt_file *file, const pgo_rt_draft *draft)
{
    size_t size = draft->sink.size;
    if (file->is_stream)
        return pgo_rt_write_draft(draft, 0, size, file->fd, PGO_RT_STREAM);
    /* Much cheaper than a new file. */
    if (file->status.st_size == (off_t)size && is_within_page(0, size))
        return pgo_rt_write_draft(draft, 0, size, file->fd, 0);
    if (file->in_place)
        return PGO_RT_IRREPLACEABLE;
    int fd = file->fd < 0 ? create(file, draft) : replace(file, draft);
    if (fd < 0) /* the directory may be read-only, or the file mounted on its own */
        return file->fd < 0 || is_final(fd) ? fd : PGO_RT_IRREPLACEABLE;
    pgo_rt_unlock(file);
    file->fd = fd;
    return 0;
}

off_t pgo_rt_next_offset(const pgo_rt_file *file, size_t unit)
{
    off_t at = file->status.st_size + (off_t)pgo_rt_padding((size_t)file->status.st_size, unit);
    if (!is_within_page(at, sizeof((pgo_rt_gap *)0)->bytes))
        at += (off_t)pgo_rt_padding((size_t)at, PGO_RT_SMALLEST_PAGE);
    return at;
}

static int append_under_gap(pgo_rt_file *file, const pgo_rt_gap *gap, off_t gap_at,
                            const pgo_rt_draft *draft, off_t at)
{
    size_t size = draft->sink.size, head = at == gap_at ? gap->size : 0;
    int error = pgo_rt_resize(file, at + (off_t)size);
    if (!error)
        error = pgo_rt_write_at(file->fd, gap->bytes, gap->size, gap_at);
    if (!error)
        error = pgo_rt_write_draft(draft, head, size, file->fd, at);
    if (!error)
        error = pgo_rt_write_draft(draft, 0, head, file->fd, at);
    return error;
}

int pgo_rt_append(pgo_rt_file *file, const pgo_rt_gap *gap, off_t gap_at, const pgo_rt_draft *draft,
                  off_t at)
{
    int error;
    if (at == gap_at && is_within_page(at, draft->sink.size))
        error = pgo_rt_write_draft(draft, 0, draft->sink.size, file->fd, at);
    else
        error = append_under_gap(file, gap, gap_at, draft, at);
    if (error)
        pgo_rt_resize(file, file->status.st_size);
    return error;
}

/* Differs from file to file, so that one that is set aside replaces no other. */
static uint64_t identity(const struct stat *status)
{
    uint64_t changed = (uint64_t)status->st_mtim.tv_sec << 32 | (uint64_t)status->st_mtim.tv_nsec;
    return pgo_rt_mix(pgo_rt_mix(status->st_ino, (uint64_t)status->st_size << 32), changed);
}

int pgo_rt_set_aside(pgo_rt_file *file)
{
    if (file->in_place)
        return -EBADMSG;
    static char aside[NAME_MAX + 1];
    pgo_rt_text text = pgo_rt_open_text(aside, sizeof aside);
    pgo_rt_add_string(&text, file->name);
    pgo_rt_add_char(&text, '.');
    pgo_rt_add_hex(&text, identity(&file->status), 8);
    pgo_rt_add_string(&text, ".damaged");
    if (text.overflowed || rename_in(file->directory, file->name, aside, 0))
        return -EBADMSG;
    pgo_rt_say("Warning: @ is damaged or another program's; it is now @", file->name, aside);
    return PGO_RT_RETRY;
}
