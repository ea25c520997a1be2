/* The merge engine of instrumented profiles. */
#ifndef PGO_MERGE_INSTR_ENGINE_H
#define PGO_MERGE_INSTR_ENGINE_H

#include "memprof/memprof.h"
#include "merge/instr/sum.h"
#include "merge/instr/supplement.h"
#include "merge/job.h"

typedef struct pgo_instr_engine {
    pgo_merge_engine engine;
    pgo_instr_merge_options options;
    pgo_memprof_options memprof;
    pgo_supplement_options supplement; /* if it has a path */
    pgo_instr_merge *merge;
} pgo_instr_engine;

/* With default options, for the caller to adjust. */
pgo_instr_engine pgo_instr_engine_default(void);

#endif
