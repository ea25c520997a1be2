/* What `report` can be asked to write. */
#ifndef PGO_ANALYSIS_REPORT_OPTIONS_H
#define PGO_ANALYSIS_REPORT_OPTIONS_H

#include "base/failure.h"

typedef enum pgo_render_format {
    PGO_RENDER_HTML,
    PGO_RENDER_PPROF,
    PGO_RENDER_FOLDED,
    PGO_RENDER_CSV,
    PGO_RENDER_JSON,
} pgo_render_format;

typedef struct pgo_render_options {
    pgo_render_format format;
    uint64_t max_functions; /* 0: all. Stacks (pprof and folded) are always whole. */
    unsigned threads;       /* 0: all cores */
    const char *binary;     /* whose debug information says where functions are; or NULL */
    const char *const *source_dirs;
    size_t source_dir_count;
    const pgo_observer *observer;
    const char *output; /* the path that is being written, which no source may have */
} pgo_render_options;

#endif
