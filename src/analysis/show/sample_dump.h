/* A sample profile as `show` prints it for people. Scripts read these too, so they are LLVM's. */
#ifndef PGO_ANALYSIS_SHOW_SAMPLE_DUMP_H
#define PGO_ANALYSIS_SHOW_SAMPLE_DUMP_H

#include "sample/read.h"

/* Every function, hottest first. */
bool pgo_sample_dump(const pgo_sample_profile *profile, bool demangle, pgo_buffer *out);

/* The function without callers that has this very name, or an empty one. */
void pgo_sample_dump_function(const pgo_sample_profile *profile, pgo_str name, bool demangle,
                              pgo_buffer *out);

/* The symbol list, which must be tidy. */
void pgo_sample_dump_symbols(const pgo_sample_profile *profile, bool demangle, pgo_buffer *out);

void pgo_sample_dump_totals(const pgo_sample_summary *summary, pgo_buffer *out);

/* The table of sections of an extended binary file. */
void pgo_sample_dump_sections(const pgo_sample_file *file, pgo_buffer *out);

#endif
