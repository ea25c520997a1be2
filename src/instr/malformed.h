/* The error for a damaged instrumented profile. Scripts look for LLVM's opening words. */
#ifndef PGO_INSTR_MALFORMED_H
#define PGO_INSTR_MALFORMED_H

#include "base/failure.h"

#define pgo_malformed(err, ...)                                                                    \
    pgo_fail_as(err, PGO_MALFORMED, "malformed instrumentation profile data", __VA_ARGS__)

#define pgo_bad_header(err, status, ...)                                                           \
    pgo_fail_as(err, status, "invalid instrumentation profile data (file header is corrupt)",      \
                __VA_ARGS__)

#endif
