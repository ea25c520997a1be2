/* Listings of source text with its counts, as `llvm-cov show` writes them. */
#ifndef PGO_COVERAGE_SHOW_SHOW_H
#define PGO_COVERAGE_SHOW_SHOW_H

#include "coverage/show/options.h"

/* Writes to `out`, or if there is one to options->directory, for whose index the files need their
 * totals. A source that cannot be read is no failure, but is told to the observer. Failures go to
 * out->err. */
bool pgo_cov_show(pgo_buffer *out, const pgo_coverage *coverage, const pgo_cov_files *files,
                  const pgo_cov_show_options *options);

#endif
