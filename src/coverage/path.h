/* Paths of source files, as text. Nothing here looks at the file system. */
#ifndef PGO_COVERAGE_PATH_H
#define PGO_COVERAGE_PATH_H

#include "base/buffer.h"

/* Appends `path` without empty components, "." and "NAME/..", and with no slash at its end. Only a
 * relative path keeps the ".." at its start. */
void pgo_put_normal_path(pgo_buffer *out, pgo_str path);

/* The same for `path` under `directory`, which may be empty. */
void pgo_put_normal_path_under(pgo_buffer *out, pgo_str directory, pgo_str path);

/* The same as pgo_put_normal_path, and a backslash separates components too. */
void pgo_put_portable_path(pgo_buffer *out, pgo_str path);

/* Makes slashes of the backslashes in what was written from `start` on. */
void pgo_turn_backslashes(pgo_buffer *out, size_t start);

static inline bool pgo_ends_in_separator(pgo_str path)
{
    return path.size && (path.data[path.size - 1] == '/' || path.data[path.size - 1] == '\\');
}

/* The size of the whole components that both paths start with, and of the slash after those. */
size_t pgo_shared_components(pgo_str a, pgo_str b);

#endif
