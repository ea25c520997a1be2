/* All that can be asked of a coverage result, as plain data. All zero is a good start, and pointers
 * are borrowed. */
#ifndef PGO_COVERAGE_RESULT_REQUEST_H
#define PGO_COVERAGE_RESULT_REQUEST_H

#include "merge/request.h"

typedef struct pgo_cov_request {
    pgo_input_names from;  /* programs, profiles and directories of both, in any order */
    bool tolerates_damage; /* leave invalid profiles out, unless all are */
    const char *output;    /* a file that the caller will replace, so no input may be it; or NULL */

    /* The files, and their names. */
    const char *root; /* NULL: the git checkout around the current directory, or else that */
    pgo_string_list remapped;           /* each as "OLD=NEW"; the first that applies counts */
    pgo_string_list included, excluded; /* patterns, as the shell has them */
    bool keeps_foreign;                 /* the system's and the toolchain's */
    bool ignores_markers;

    /* The selection: all lines, or those of one of these two. */
    const char *diff;      /* a path; "-" is standard input */
    pgo_string_list lines; /* each as "FILE", "FILE:N" or "FILE:N-M" */

    bool needs_names, needs_runs;
    pgo_binary_access access;
    unsigned threads; /* 0: all cores */
    const pgo_observer *observer;
} pgo_cov_request;

#endif
