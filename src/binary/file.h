/* A file that holds executable code, whole in memory: mapped, or read. */
#ifndef PGO_BINARY_FILE_H
#define PGO_BINARY_FILE_H

#include "base/str.h"

#include <sys/stat.h>

/* Mapping costs only the pages that are read, but raises SIGBUS if the file shrinks. It is for a
 * program that handles that signal, which a library cannot do for its host. */
typedef enum pgo_binary_access { PGO_BINARY_MAPPED, PGO_BINARY_COPIED } pgo_binary_access;

typedef struct pgo_binary_file {
    char *path;
    pgo_binary_access access;
    pgo_str bytes;      /* empty unless it is a regular file */
    void *copy;         /* the memory that holds them, unless they are mapped */
    struct stat status; /* when it was opened */
} pgo_binary_file;

/* A dSYM bundle stands for the one file inside it. Failures name the file. */
pgo_binary_file *pgo_binary_file_open(const char *path, pgo_binary_access access, pgo_failure *err);
void pgo_binary_file_close(pgo_binary_file *file);

/* Fails if the file was written to since it was opened, which changes what is mapped. Ask after the
 * last read, before trusting a result. A new file under the same name does no harm. */
bool pgo_binary_file_is_unchanged(const pgo_binary_file *file, pgo_failure *err);

/* Lets the pages of a part of the file leave memory. They come back if they are read again. */
void pgo_binary_file_evict(const pgo_binary_file *file, pgo_str part);

#endif
