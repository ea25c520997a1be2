/* Reading the text of `perf script`: it is cut into blocks between samples, its events are applied
 * in order, and the blocks are parsed side by side. */
#ifndef PGO_PERF_SCRIPT_BLOCKS_H
#define PGO_PERF_SCRIPT_BLOCKS_H

#include "perf/reading.h"

/* With `is_accesses`, the text is that of `perf report -D`. */
bool pgo_read_script(pgo_reading *reading, bool is_accesses, pgo_failure *err);

#endif
