/* The index of a folder of pages: one table of all files, or a table for each folder of sources. */
#ifndef PGO_COVERAGE_SHOW_INDEX_H
#define PGO_COVERAGE_SHOW_INDEX_H

#include "coverage/show/options.h"

/* Writes it into options->directory, with the style sheet and script of HTML. The files have their
 * totals. */
bool pgo_cov_write_index(const pgo_cov_files *files, const pgo_cov_show_options *options,
                         pgo_failure *err);

#endif
