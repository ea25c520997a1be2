/* Walking source text with its counts, and with what is shown under its lines (see style.h). */
#ifndef PGO_COVERAGE_SHOW_VIEW_H
#define PGO_COVERAGE_SHOW_VIEW_H

#include "coverage/show/source.h"
#include "coverage/show/style.h"

/* One thread's. Set the first three fields, and zero the rest. */
typedef struct pgo_cov_viewer {
    const pgo_cov_style *style;
    pgo_cov_sources *sources;
    pgo_cov_pen pen;

    PGO_VEC(struct pgo_cov_view *) views; /* scratch for each level of nesting */
    pgo_map macro_sources;                /* by path; they stay in memory for later pages */
    pgo_buffer name;
} pgo_cov_viewer;

/* Each gets a view ready for pgo_cov_put_view, and returns whether it has anything to show.
 * Failures go to the pen's buffer. */
bool pgo_cov_prepare_file(pgo_cov_viewer *viewer, const pgo_cov_file *file,
                          const pgo_cov_source *source);
bool pgo_cov_prepare_instance(pgo_cov_viewer *viewer, const pgo_cov_instance *instance,
                              const pgo_cov_source *source);

/* `name` has NULL data for none. */
void pgo_cov_put_view(pgo_cov_viewer *viewer, pgo_str name);

void pgo_cov_viewer_free(pgo_cov_viewer *viewer);

#endif
