/* The project: where its files are, what they are called, and which of them count.
 *
 * A path that a compiler recorded is remapped, made absolute, and freed of symbolic links. Paths
 * that then agree are one file. Its *name* is relative to the project's root if it lies there, and
 * patterns are matched against that. */
#ifndef PGO_COVERAGE_RESULT_PROJECT_H
#define PGO_COVERAGE_RESULT_PROJECT_H

#include "coverage/programs.h"
#include "coverage/result/request.h"

/* Texts are normal paths, followed by a NUL. */
typedef struct pgo_project {
    pgo_str root, current; /* directories, without links */
    struct pgo_path_rule {
        pgo_str from, to;
    } * remappings;
    pgo_str *included, *excluded;
    const pgo_cov_request *request;
    pgo_arena arena;
} pgo_project;

/* `request` must outlive it. Free it whatever this returns. */
bool pgo_project_open(pgo_project *project, const pgo_cov_request *request, pgo_failure *err);
void pgo_project_free(pgo_project *project);

/* Each of these gives text in the project's arena, which is empty on failure. */

/* The name of the file at `path`. A relative path counts from `base`, or from the other of the
 * root and the current directory if only that has such a file. */
pgo_str pgo_project_name(pgo_project *project, pgo_str base, pgo_str path, pgo_failure *err);

/* The same for a path that was recorded where the program was built. */
pgo_str pgo_project_recorded_name(pgo_project *project, pgo_str path, pgo_failure *err);

/* The absolute path of the file with that name. */
pgo_str pgo_project_local_path(pgo_project *project, pgo_str name, pgo_failure *err);

/* Replaces the programs' paths by names, and makes their mappings, which are not yet decoded, refer
 * to only one of equal names. */
bool pgo_project_rename_paths(pgo_project *project, pgo_cov_programs *programs, pgo_failure *err);

typedef enum pgo_file_choice {
    PGO_FILE_COUNTS,
    PGO_FILE_FILTERED, /* by the user's patterns */
    PGO_FILE_FOREIGN,  /* the system's, the toolchain's or a registry's */
} pgo_file_choice;

pgo_file_choice pgo_project_choose(const pgo_project *project, pgo_str name);

#endif
