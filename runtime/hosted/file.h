/* Changing a file so that a reader finds it whole at every moment, whenever the writer is killed
 * and however many processes write at once.
 *
 * A writer *holds* the file, which locks it, and then does one of two things:
 *   - publishes: writes a file that has no name yet, and gives it the name;
 *   - appends: grows the file by a *cover*, a valid header that tells readers to skip the new
 *     space; fills the space; and overwrites the cover with the real header. A kill cannot divide
 *     a write that lies within one page. */
#ifndef PGO_RT_FILE_H
#define PGO_RT_FILE_H

#include <sys/stat.h>

#include "draft.h"

#pragma GCC visibility push(hidden)

/* Another process got in between: release the file and start again. */
#define PGO_RT_RETRY (-EEXIST)

typedef struct {
    int directory;
    const char *name;
    int fd;             /* -1 while not held, and if there is no such file */
    bool is_stream;     /* a pipe or device, which can only be written from start to end */
    bool in_place;      /* a new file cannot take its name: a symbolic link, say */
    struct stat status; /* when it was locked; size and inode are 0 if there is no such file */
} pgo_rt_file;

typedef struct {
    size_t size;
    uint8_t bytes[128];
} pgo_rt_cover;

extern unsigned pgo_rt_directory_mode;

/* Makes each directory that a slash follows. Returns the first failure that explains anything. */
int pgo_rt_make_directories(char *path);

void pgo_rt_descriptor_path(char path[32], int fd);

/* Opens the directory of `path`, making it if need be. `path` must outlive the file. */
int pgo_rt_open_file(pgo_rt_file *file, char *path);
/* For a descriptor of the program's own, which is never closed, give no name and set `fd`. */
void pgo_rt_init_file(pgo_rt_file *file, int directory, const char *name);
/* Also releases it. Allowed after a failure to open. */
void pgo_rt_close_file(pgo_rt_file *file);

int pgo_rt_hold(pgo_rt_file *file);
void pgo_rt_release(pgo_rt_file *file);

/* The status of what has the name now, and of what is held. */
int pgo_rt_look_up(const pgo_rt_file *file, struct stat *status, int flags);
int pgo_rt_read_status(pgo_rt_file *file);
int pgo_rt_resize(const pgo_rt_file *file, off_t size);

/* Differs after any change to the file. */
uint64_t pgo_rt_identity(const struct stat *status);

/* A private, writable copy of the file from `at`, a multiple of the page size. Unmap it. */
int pgo_rt_load(const pgo_rt_file *file, off_t at, pgo_rt_span *contents);

/* Makes the draft the file's whole contents. The new file is held. */
int pgo_rt_publish(pgo_rt_file *file, const pgo_rt_draft *draft);

/* Where a cover may go: the first multiple of `unit` past the end that has it within one page. */
off_t pgo_rt_next_offset(const pgo_rt_file *file, size_t unit);

/* Grows the file, covered from `cover_at`, to hold the draft at `at`. If both are the same place,
 * the draft's header ends up there. After a failure the file is as it was. */
int pgo_rt_append(pgo_rt_file *file, const pgo_rt_cover *cover, off_t cover_at,
                  const pgo_rt_draft *draft, off_t at);

/* Renames a file that cannot be added to, and says so. Returns PGO_RT_RETRY if that worked. */
int pgo_rt_set_aside(pgo_rt_file *file);

#pragma GCC visibility pop

#endif
