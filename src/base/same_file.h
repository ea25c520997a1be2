/* Telling whether two names, or two moments, lead to one file. */
#ifndef PGO_BASE_SAME_FILE_H
#define PGO_BASE_SAME_FILE_H

#include "base/failure.h"

#include <sys/stat.h>

static inline bool pgo_is_same_file(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

/* For a file that must not change between two looks at it. */
static inline bool pgo_check_unwritten(const char *path, const struct stat *then,
                                       const struct stat *now, pgo_failure *err)
{
    bool is_same_time = now->st_mtim.tv_sec == then->st_mtim.tv_sec &&
                        now->st_mtim.tv_nsec == then->st_mtim.tv_nsec;
    if (is_same_time && now->st_size == then->st_size)
        return true;
    return pgo_fail_in(err, path, PGO_SYSTEM,
                       "the file changed while it was read; wait for the program that writes it "
                       "to end");
}

#endif
