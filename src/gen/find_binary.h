/* Finding on this machine the file that a recording mapped. */
#ifndef PGO_GEN_FIND_BINARY_H
#define PGO_GEN_FIND_BINARY_H

#include "gen/binaries.h"
#include "gen/options.h"
#include "perf/samples.h"

typedef struct pgo_found_binary {
    pgo_binary_status status; /* PGO_BINARY_CONVERTED if it can be */
    char *path;               /* owned; NULL unless the build that ran was found */
    bool has_probes;
    bool is_of_system; /* its debug information is from a package of the distribution */
} pgo_found_binary;

/* Tries the recorded path. With a fingerprint to go by, it then tries the file's name in the
 * working directory and beside each recording, and the build id in perf's cache and the debug
 * directories. */
pgo_found_binary pgo_find_binary(const pgo_recording_file *file, const pgo_gen_options *options,
                                 pgo_failure *err);

#endif
