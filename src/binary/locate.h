/* Finding an executable by its build id, in directories of debug files or on debuginfod servers. */
#ifndef PGO_BINARY_LOCATE_H
#define PGO_BINARY_LOCATE_H

#include "base/str.h"

typedef struct pgo_build_id_search {
    const char *const *directories; /* which hold .build-id/12/3456.debug; none: /usr/lib/debug */
    size_t directory_count;
    bool uses_debuginfod; /* ask the servers in DEBUGINFOD_URLS for what the directories lack */
} pgo_build_id_search;

/* The path of the file, owned. `build_id` is raw bytes, and not empty. If nobody has the file, the
 * failure is PGO_INCOMPATIBLE. */
char *pgo_locate_by_build_id(const pgo_build_id_search *search, pgo_str build_id, pgo_failure *err);

#endif
