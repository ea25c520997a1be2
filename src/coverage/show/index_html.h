/* One page of an index, as HTML. */
#ifndef PGO_COVERAGE_SHOW_INDEX_HTML_H
#define PGO_COVERAGE_SHOW_INDEX_HTML_H

#include "coverage/show/options.h"

/* `rows` are those of `files`. */
void pgo_cov_put_flat_index(pgo_buffer *out, const pgo_cov_show_options *options,
                            const pgo_cov_files *files, const pgo_cov_row *rows);

/* A folder of sources, and the way down to it. */
typedef struct pgo_cov_folder {
    pgo_str path; /* with a slash at its end, or empty */
    const struct pgo_cov_folder *parent;
} pgo_cov_folder;

/* The names of `rows` count from the folder, and end in a slash if they are folders. */
void pgo_cov_put_folder_index(pgo_buffer *out, const pgo_cov_show_options *options,
                              const pgo_cov_folder *folder, size_t folders_down,
                              const pgo_cov_row *rows, size_t count);

/* A page that only leads to another. */
void pgo_cov_put_redirection(pgo_buffer *out, pgo_str page_path);

#endif
