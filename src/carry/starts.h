/* Where each function of some binaries began, and what a diff does to its file. */
#ifndef PGO_CARRY_STARTS_H
#define PGO_CARRY_STARTS_H

#include "base/map.h"
#include "binary/binary.h"
#include "coverage/diff.h"

typedef struct pgo_function_start {
    uint32_t line, file;
    uint32_t nearest; /* the offset of the line that told the file; a body may include others */
} pgo_function_start;

typedef struct pgo_started_file {
    pgo_str path;
    const pgo_diff_file *changes; /* or NULL */
} pgo_started_file;

/* All zero is empty. */
typedef struct pgo_function_starts {
    pgo_map ids; /* by the MD5 of a function's name */
    PGO_VEC(pgo_function_start) functions;
    pgo_map file_ids;
    PGO_VEC(pgo_started_file) files;
    pgo_arena arena;
} pgo_function_starts;

bool pgo_add_function_starts(pgo_function_starts *starts, const pgo_binary *binary,
                             const pgo_observer *observer, pgo_failure *err);

/* Each file of the diff goes to the shortest path that ends in its own. Gives how many did. */
size_t pgo_assign_changes(pgo_function_starts *starts, const pgo_diff_files *diff,
                          pgo_failure *err);

/* NULL if it is not known. */
const pgo_function_start *pgo_function_start_of(const pgo_function_starts *starts, uint64_t md5);

void pgo_function_starts_free(pgo_function_starts *starts);

#endif
