/* The folder of pages that `llvm-cov show -o` writes:
 *
 *     index.html  style.css  control.js  coverage/PATH/OF/THE/SOURCE.html
 */
#ifndef PGO_COVERAGE_SHOW_FOLDER_H
#define PGO_COVERAGE_SHOW_FOLDER_H

#include "base/output.h"

/* Appends the path, within the folder, of the page for the source `path`. Where ".." would lead out
 * of the folder, it becomes "__". */
void pgo_cov_put_page_path(pgo_buffer *out, pgo_str path, const char *extension);

/* How many folders a path within the folder passes. */
size_t pgo_cov_folders_down(pgo_str page_path);

/* Makes the directory and any that are missing above it. */
bool pgo_cov_make_directory(const char *path, pgo_failure *err);

typedef struct pgo_cov_page {
    pgo_output output; /* write to its buffer */
    char *path;
} pgo_cov_page;

/* Call pgo_cov_page_close whatever this returns. */
bool pgo_cov_page_open(pgo_cov_page *page, const char *directory, pgo_str page_path,
                       pgo_failure *err);
bool pgo_cov_page_close(pgo_cov_page *page);

#endif
