/* `show --memory`, for a raw MemProf file, YAML, or the MemProf section of an indexed profile. */
#ifndef PGO_ANALYSIS_SHOW_MEMORY_H
#define PGO_ANALYSIS_SHOW_MEMORY_H

#include "base/source.h"
#include "memprof/memprof.h"

/* `program` made a raw file, and may be empty for the others. Failures go to out->err. */
bool pgo_show_memory(pgo_source *source, const char *path, pgo_profiled_binaries program,
                     const pgo_memprof_thresholds *thresholds, pgo_buffer *out);

/* Whether it is an indexed profile whose MemProf section stores a summary. */
bool pgo_memory_has_summary(pgo_source *source);

#endif
