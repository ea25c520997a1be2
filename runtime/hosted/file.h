/* Changing a file so that a reader finds it whole at every moment, whenever the writer is killed
 * and however many processes write at once.
 *
 * A writer locks the file, and then does one of two things:
 *   - publishes: writes a file that has no name yet, and gives it the name;
 *   - appends: grows the file by a *gap*, a valid header that tells readers to skip the new
 *     space; fills the space; and overwrites the gap's header with the real one. A kill cannot
 *     divide a write that lies within one page. */
#ifndef PGO_RT_FILE_H
#define PGO_RT_FILE_H

#include <sys/stat.h>

#include "draft.h"

#pragma GCC visibility push(hidden)

enum { PGO_RT_SMALLEST_PAGE = 4096 };

/* How much of a file a writer locks. The bytes past that stand for slots: see slots.h. */
#define PGO_RT_LOCKED_BYTES ((off_t)1 << 62)

typedef struct {
    int directory;
    const char *name;
    int fd; /* -1 while not locked, and if there is no such file */
    bool exists;
    bool is_stream;     /* a pipe or device, which can only be written from start to end */
    bool in_place;      /* a new file cannot take its name: a symbolic link, say */
    struct stat status; /* when it was locked; size and inode are 0 if there is no such file */
} pgo_rt_file;

typedef struct {
    size_t size;
    uint8_t bytes[8 * PGO_RT_WORDS];
} pgo_rt_gap;

extern unsigned pgo_rt_directory_mode;

/* Makes each directory that a slash follows. Returns the first failure that explains anything. */
int pgo_rt_make_directories(char *path);

/* What follows the last slash. */
char *pgo_rt_base_name(char *path);

/* The name of a descriptor under /proc/`task`. */
enum { PGO_RT_DESCRIPTOR_PATH_SIZE = 40 };
void pgo_rt_descriptor_path(char path[PGO_RT_DESCRIPTOR_PATH_SIZE], const char *task, int fd);

/* Opens the directory of `path`, making it if need be. `path` must outlive the file. */
int pgo_rt_open_file(pgo_rt_file *file, char *path);
/* For a descriptor of the program's own, which is never closed, give no name and set `fd`. */
void pgo_rt_init_file(pgo_rt_file *file, int directory, const char *name);
/* Also unlocks it. Allowed after a failure to open. */
void pgo_rt_close_file(pgo_rt_file *file);

/* Opens it too. PGO_RT_BUSY if that takes more than a second. */
int pgo_rt_lock(pgo_rt_file *file);
void pgo_rt_unlock(pgo_rt_file *file);
/* Does not wait: -EAGAIN if another has the bytes. */
int pgo_rt_lock_range(const pgo_rt_file *file, off_t start, off_t size, short type);

/* The status of what has the name now, and of what is locked. */
int pgo_rt_look_up(const pgo_rt_file *file, struct stat *status, int flags);
int pgo_rt_read_status(pgo_rt_file *file);
int pgo_rt_resize(const pgo_rt_file *file, off_t size);

/* A private, writable copy of the file. Unmap it. */
int pgo_rt_load(const pgo_rt_file *file, pgo_rt_span *contents);

/* Makes the draft the file's whole contents. The new file is locked.
 * PGO_RT_IRREPLACEABLE: nothing was done, as it could not be done at a stroke. */
int pgo_rt_publish(pgo_rt_file *file, const pgo_rt_draft *draft);

/* Where a gap may begin: the first multiple of `unit` past the end that has its header in one page.
 */
off_t pgo_rt_next_offset(const pgo_rt_file *file, size_t unit);

/* Grows the file, by a gap from `gap_at`, to hold the draft at `at`. If both are the same place,
 * the draft's header ends up there. After a failure the file is as it was. */
int pgo_rt_append(pgo_rt_file *file, const pgo_rt_gap *gap, off_t gap_at, const pgo_rt_draft *draft,
                  off_t at);

/* Renames a file that cannot be added to, and says so. Returns PGO_RT_RETRY if that worked. */
int pgo_rt_set_aside(pgo_rt_file *file);

#pragma GCC visibility pop

#endif
