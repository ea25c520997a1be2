/* `merge --raw`: raw profiles and compact runs, one after another in one ordinary raw file, which
 * the compiler's own llvm-profdata reads as their sum. */
#ifndef PGO_MERGE_INSTR_RAW_ENGINE_H
#define PGO_MERGE_INSTR_RAW_ENGINE_H

#include "merge/job.h"

typedef struct pgo_raw_engine {
    pgo_merge_engine engine;
    pgo_input *inputs; /* borrowed */
    size_t count;
} pgo_raw_engine;

pgo_raw_engine pgo_raw_engine_default(void);

#endif
