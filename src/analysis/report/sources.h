/* The source files that a page quotes, each found and read once. */
#ifndef PGO_REPORT_SOURCES_H
#define PGO_REPORT_SOURCES_H

#include "analysis/report/options.h"
#include "analysis/report/origins.h"
#include "base/index.h"

typedef struct pgo_source_file {
    pgo_str name, base; /* as the debug information spells it */
    pgo_strs lines;     /* by number, so the first is unused; none if it could not be read */
    bool is_newer;      /* than the binary, so its lines may have moved */
} pgo_source_file;

/* Set `options` and leave the rest zero. */
typedef struct pgo_source_files {
    const pgo_render_options *options;
    PGO_VEC(pgo_source_file) files;
    pgo_index by_name;
    pgo_arena arena;
} pgo_source_files;

/* Valid until the next call. NULL if memory ran out; a missing file is no failure. */
const pgo_source_file *pgo_source_file_of(pgo_source_files *files, pgo_origin origin,
                                          pgo_failure *err);

/* Says how many of those asked for were not found, if any. */
void pgo_source_files_warn(const pgo_source_files *files);
void pgo_source_files_free(pgo_source_files *files);

#endif
