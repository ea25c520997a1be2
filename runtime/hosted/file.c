#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "file.h"
#include "os.h"

enum { SMALLEST_PAGE = 4096 };

unsigned pgo_rt_directory_mode = 0755;

static void close_fd(int fd)
{
    if (fd >= 0)
        PGO_RT_CALL(close, fd);
}

static int keep_unless(int error, int fd)
{
    if (!error)
        return fd;
    close_fd(fd);
    return error;
}

/* If the program has closed a standard stream, what is printed there must not reach a profile. */
static int open_at(int directory, const char *name, int flags)
{
    int fd = PGO_RT_CALL(openat, directory, name, flags | O_CLOEXEC | O_LARGEFILE | O_NOCTTY, 0666);
    if (fd < 0 || fd > STDERR_FILENO)
        return fd;
    int higher = PGO_RT_CALL(fcntl, fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1L);
    close_fd(fd);
    return higher;
}

int pgo_rt_make_directories(char *path)
{
    int first_error = 0;
    for (char *end = path; *end; end++)
        if (*end == '/') {
            *end = 0;
            int error = PGO_RT_CALL(mkdirat, AT_FDCWD, path, pgo_rt_directory_mode);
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
    file->is_stream = false;
}

int pgo_rt_open_file(pgo_rt_file *file, char *path)
{
    char *name = path;
    for (char *next = path; *next;)
        if (*next++ == '/')
            name = next;
    pgo_rt_init_file(file, AT_FDCWD, name);
    char first = *name;
    if (name != path) {
        *name = 0;
        file->directory = open_at(AT_FDCWD, path, O_PATH);
        if (file->directory == -ENOENT) {
            int cause = pgo_rt_make_directories(path);
            file->directory = open_at(AT_FDCWD, path, O_PATH);
            if (file->directory < 0 && cause)
                file->directory = cause;
        }
        *name = first;
        if (file->directory < 0)
            return file->directory;
    }
    return first ? 0 : name == path ? -ENOENT : -EISDIR;
}

/* A lock of the open file also keeps out the other modules and threads of this process. But the
 * program's own descriptor may be shared with its children, so there the process takes the lock.
 * Where the file system has no locks, writing without one loses less than not writing. */
static void set_lock(const pgo_rt_file *file, int fd, short type)
{
    struct flock whole = {.l_type = type};
    PGO_RT_WIDE_CALL(fcntl, fcntl, fd, file->name ? F_OFD_SETLKW : F_SETLKW, &whole);
}

void pgo_rt_release(pgo_rt_file *file)
{
    if (file->fd < 0)
        return;
    /* Closing is not enough, since a mapping or a forked child keeps the file open. */
    set_lock(file, file->fd, F_UNLCK);
    if (file->name)
        close_fd(file->fd);
    file->fd = -1;
}

void pgo_rt_close_file(pgo_rt_file *file)
{
    pgo_rt_release(file);
    close_fd(file->directory);
    file->directory = -1;
}

int pgo_rt_look_up(const pgo_rt_file *file, struct stat *status, int flags)
{
    return PGO_RT_WIDE_CALL(newfstatat, fstatat, file->directory, file->name, status, flags);
}

int pgo_rt_read_status(pgo_rt_file *file)
{
    return PGO_RT_WIDE_CALL(newfstatat, fstatat, file->fd, "", &file->status, AT_EMPTY_PATH);
}

static int open_existing(pgo_rt_file *file)
{
    struct stat *status = &file->status;
    int error = pgo_rt_look_up(file, status, AT_SYMLINK_NOFOLLOW);
    file->in_place = !error && !S_ISREG(status->st_mode);
    file->is_stream =
        file->in_place && !pgo_rt_look_up(file, status, 0) && !S_ISREG(status->st_mode);
    int flags = file->is_stream ? O_WRONLY : file->in_place ? O_RDWR | O_CREAT : O_RDWR;
    return error ? error : open_at(file->directory, file->name, flags);
}

int pgo_rt_hold(pgo_rt_file *file)
{
    if (file->name) {
        int fd = open_existing(file);
        file->status.st_size = 0;
        file->status.st_ino = 0;
        if (fd < 0)
            return fd == -ENOENT && !file->in_place ? 0 : fd;
        file->fd = fd;
    }
    set_lock(file, file->fd, F_WRLCK);
    int error = pgo_rt_read_status(file);
    if (error || file->in_place)
        return error;
    /* The previous holder may have given the name to a new file. */
    struct stat named;
    return pgo_rt_look_up(file, &named, 0) || named.st_ino != file->status.st_ino ? PGO_RT_RETRY
                                                                                  : 0;
}

int pgo_rt_resize(const pgo_rt_file *file, off_t size)
{
    return PGO_RT_WIDE_CALL(ftruncate, ftruncate, file->fd, size);
}

uint64_t pgo_rt_identity(const struct stat *status)
{
    uint64_t changed = (uint64_t)status->st_mtim.tv_sec << 32 | (uint64_t)status->st_mtim.tv_nsec;
    return pgo_rt_mix(pgo_rt_mix(status->st_ino, (uint64_t)status->st_size << 32), changed);
}

int pgo_rt_load(const pgo_rt_file *file, off_t at, pgo_rt_span *contents)
{
    size_t size = (size_t)(file->status.st_size - at);
    *contents = (pgo_rt_span){NULL, size};
    if (!getenv("LLVM_PROFILE_NO_MMAP"))
        contents->at = pgo_rt_map_file(NULL, size, MAP_PRIVATE, file->fd, (uint64_t)at);
    if (contents->at)
        return 0;
    if (getenv("LLVM_PROFILE_VERBOSE"))
        pgo_rt_say("Note: could not use mmap; using fread instead", NULL, NULL);
    if (!(contents->at = pgo_rt_map(size)))
        return -ENOMEM;
    for (size_t done = 0; done < size;) {
        int got =
            PGO_RT_WIDE_CALL(pread64, pread, file->fd, contents->at + done, size - done, at + done);
        if (got <= 0)
            return got ? got : -EIO;
        done += (size_t)got;
    }
    return 0;
}

/* The part that needs new space goes first, so a full disk leaves the old contents as they were. */
static int overwrite(pgo_rt_file *file, const pgo_rt_draft *draft)
{
    size_t size = draft->sink.size;
    size_t kept = file->status.st_size < (off_t)size ? (size_t)file->status.st_size : size;
    int error = pgo_rt_write_draft(draft, kept, size, file->fd, 0);
    if (!error)
        error = pgo_rt_write_draft(draft, 0, kept, file->fd, 0);
    if (error)
        pgo_rt_resize(file, file->status.st_size);
    return error || file->status.st_size <= (off_t)size ? error : pgo_rt_resize(file, (off_t)size);
}

/* Whether another way of writing the same bytes would fail too. */
static bool is_final(int error)
{
    return error == -ENOSPC || error == -EDQUOT || error == -EFBIG || error == -EIO ||
           error == -ENOMEM || error == PGO_RT_RETRY;
}

void pgo_rt_descriptor_path(char path[32], int fd)
{
    pgo_rt_text text = pgo_rt_open_text(path, 32);
    pgo_rt_add_string(&text, "/proc/self/fd/");
    pgo_rt_add_decimal(&text, (unsigned)fd);
}

/* Writes the draft to a new file called `name`, which has that name only once it is whole, or
 * with `flags` from the start. Returns it open and locked. */
static int stage(const pgo_rt_file *file, const pgo_rt_draft *draft, const char *name, int flags)
{
    int fd = open_at(file->directory, flags ? name : ".", O_RDWR | (flags ? flags : O_TMPFILE));
    if (fd < 0)
        return fd;
    set_lock(file, fd, F_WRLCK);
    /* Or one user's run would lock the others out. Only the superuser can keep the owner. */
    if (file->fd >= 0) {
        if (PGO_RT_WIDE_CALL(fchown, fchown, fd, file->status.st_uid, file->status.st_gid))
            PGO_RT_WIDE_CALL(fchown, fchown, fd, (uid_t)-1, file->status.st_gid);
        PGO_RT_CALL(fchmod, fd, file->status.st_mode & 0777);
    }
    int error = pgo_rt_write_draft(draft, 0, draft->sink.size, fd, 0);
    /* The first way is quicker, but before Linux 6.10 only for the superuser. */
    if (!error && !flags && PGO_RT_CALL(linkat, fd, "", file->directory, name, AT_EMPTY_PATH)) {
        char path[32];
        pgo_rt_descriptor_path(path, fd);
        error = PGO_RT_CALL(linkat, AT_FDCWD, path, file->directory, name, AT_SYMLINK_FOLLOW);
    }
    return keep_unless(error, fd);
}

static int create(pgo_rt_file *file, const pgo_rt_draft *draft)
{
    int fd = stage(file, draft, file->name, 0);
    if (fd >= 0 || is_final(fd))
        return fd;
    /* No nameless files here. An empty one is harmless, and can be locked and replaced. */
    fd = open_at(file->directory, file->name, O_RDWR | O_CREAT);
    close_fd(fd);
    return fd < 0 ? fd : PGO_RT_RETRY;
}

static int rename_in(int directory, const char *from, const char *to, unsigned flags)
{
    return PGO_RT_CALL(renameat2, directory, from, directory, to, flags);
}

/* Only the holder uses the spare name, so whatever has it was left by a killed process. Then this
 * attempt fails and clears the way for the next. */
static int replace(pgo_rt_file *file, const pgo_rt_draft *draft)
{
    char spare[32];
    pgo_rt_text text = pgo_rt_open_text(spare, sizeof spare);
    pgo_rt_add_string(&text, ".pgokit-tmp-");
    pgo_rt_add_hex(&text, pgo_rt_hash_string(0, file->name), 16);
    int fd = stage(file, draft, spare, 0);
    if (fd < 0 && !is_final(fd))
        fd = stage(file, draft, spare, O_CREAT | O_EXCL);
    /* Renaming over a file makes ext4 start writing to the disk; an exchange does not. */
    int error = fd < 0 ? fd : rename_in(file->directory, spare, file->name, RENAME_EXCHANGE);
    if (error && fd >= 0)
        error = rename_in(file->directory, spare, file->name, 0);
    if (PGO_RT_CALL(unlinkat, file->directory, spare, 0) && error == PGO_RT_RETRY)
        error = -EPERM;
    return keep_unless(error, fd);
}

int pgo_rt_publish(pgo_rt_file *file, const pgo_rt_draft *draft)
{
    if (file->is_stream)
        return pgo_rt_write_draft(draft, 0, draft->sink.size, file->fd, PGO_RT_STREAM);
    /* One page is rewritten at a stroke, which is much cheaper than a new file. But within one
     * tick of the file system's clock it would not show that the file has changed. */
    if (file->in_place ||
        (file->status.st_size == (off_t)draft->sink.size && draft->sink.size <= SMALLEST_PAGE)) {
        uint64_t before = pgo_rt_identity(&file->status);
        int error = overwrite(file, draft);
        if (error || file->in_place || pgo_rt_read_status(file) ||
            pgo_rt_identity(&file->status) != before)
            return error;
    }
    int fd = file->fd < 0 ? create(file, draft) : replace(file, draft);
    if (fd < 0) /* the directory may be read-only, or the file mounted on its own */
        return file->fd < 0 || is_final(fd) ? fd : overwrite(file, draft);
    pgo_rt_release(file);
    file->fd = fd;
    return 0;
}

off_t pgo_rt_next_offset(const pgo_rt_file *file, size_t unit)
{
    off_t at = file->status.st_size + (off_t)pgo_rt_padding((size_t)file->status.st_size, unit);
    size_t rest_of_page = pgo_rt_padding((size_t)at, SMALLEST_PAGE);
    return rest_of_page < sizeof((pgo_rt_cover *)0)->bytes ? at + (off_t)rest_of_page : at;
}

int pgo_rt_append(pgo_rt_file *file, const pgo_rt_cover *cover, off_t cover_at,
                  const pgo_rt_draft *draft, off_t at)
{
    size_t size = draft->sink.size, head = at == cover_at ? cover->size : 0;
    int error = pgo_rt_resize(file, at + (off_t)size);
    if (!error)
        error = pgo_rt_write_at(file->fd, cover->bytes, cover->size, cover_at);
    if (!error)
        error = pgo_rt_write_draft(draft, head, size, file->fd, at);
    if (!error)
        error = pgo_rt_write_draft(draft, 0, head, file->fd, at);
    if (error)
        pgo_rt_resize(file, file->status.st_size);
    return error;
}

int pgo_rt_set_aside(pgo_rt_file *file)
{
    if (file->in_place)
        return -EBADMSG;
    char aside[NAME_MAX + 1];
    pgo_rt_text text = pgo_rt_open_text(aside, sizeof aside);
    pgo_rt_add_string(&text, file->name);
    pgo_rt_add_char(&text, '.');
    pgo_rt_add_hex(&text, pgo_rt_identity(&file->status), 8);
    pgo_rt_add_string(&text, ".damaged");
    if (text.overflowed || rename_in(file->directory, file->name, aside, 0))
        return -EBADMSG;
    pgo_rt_say("Warning: @ is damaged or another program's; it is now @", file->name, aside);
    return PGO_RT_RETRY;
}
