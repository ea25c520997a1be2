/* The formats that other programs read: lcov's tracefile, and llvm-cov's JSON. Both write the
 * totals that the files have, and the names that the instances have. */
#ifndef PGO_COVERAGE_EXPORT_EXPORT_H
#define PGO_COVERAGE_EXPORT_EXPORT_H

#include "coverage/model.h"

typedef struct pgo_cov_export_options {
    bool only_totals, skips_functions;
    unsigned threads;

    /* lcov */
    bool skips_branches;
    bool keeps_instances_apart; /* else branches at one place are one, with their sum */

    /* JSON */
    bool skips_expansions;
    unsigned release; /* of LLVM, whose version and fields are written */
} pgo_cov_export_options;

/* Failures go to out->err. */
bool pgo_cov_put_lcov(pgo_buffer *out, const pgo_cov_files *files,
                      const pgo_cov_export_options *options);
bool pgo_cov_put_json(pgo_buffer *out, const pgo_coverage *coverage, const pgo_cov_files *files,
                      const pgo_cov_export_options *options);

#endif
