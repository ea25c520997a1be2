/* Finding the file into which a binary's debug information was split off, where debuggers look. */
#ifndef PGO_BINARY_DEBUG_FILE_H
#define PGO_BINARY_DEBUG_FILE_H

#include "binary/binary.h"

#define PGO_SYSTEM_DEBUG_DIRECTORY "/usr/lib/debug"

typedef struct pgo_debug_directories {
    const char *const *items; /* searched before the system's */
    size_t count;
} pgo_debug_directories;

/* Number `i`, where `count` is the system's. */
static inline const char *pgo_debug_directory(pgo_debug_directories directories, size_t i)
{
    return i < directories.count ? directories.items[i] : PGO_SYSTEM_DEBUG_DIRECTORY;
}

/* DIRECTORY/.build-id/12/3456 and the suffix; owned. `build_id` is raw bytes, and not empty. */
char *pgo_build_id_path(const char *directory, pgo_str build_id, const char *suffix,
                        pgo_failure *err);

bool pgo_binary_has_debug_info(const pgo_binary *binary);

/* Opens the file that the binary's .gnu_debuglink names, beside it, in .debug beside it or under a
 * directory; or else the one that a directory holds under its build id. A file of another build is
 * passed over. NULL, with `err` still clear, if there is none. */
pgo_binary *pgo_open_debug_file(const pgo_binary *binary, pgo_debug_directories directories,
                                pgo_binary_access access, pgo_failure *err);

/* Opens a file that may well be absent or no binary, and frees `path`, which may be NULL. Only a
 * lack of memory is a failure. */
pgo_binary *pgo_binary_try(char *path, pgo_binary_access access, pgo_failure *err);

#endif
