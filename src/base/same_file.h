/* Telling whether two names, or two moments, lead to one file. */
#ifndef PGO_BASE_SAME_FILE_H
#define PGO_BASE_SAME_FILE_H

#include <stdbool.h>
#include <sys/stat.h>

static inline bool pgo_is_same_file(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

#endif
