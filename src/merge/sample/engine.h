/* The merge engine of sample profiles. */
#ifndef PGO_MERGE_SAMPLE_ENGINE_H
#define PGO_MERGE_SAMPLE_ENGINE_H

#include "merge/job.h"
#include "merge/sample/finish.h"
#include "merge/sample/sum.h"
#include "sample/write.h"

typedef struct pgo_sample_engine {
    pgo_merge_engine engine;
    pgo_sample_merge_options merge;
    pgo_sample_finishing finishing;
    pgo_sample_write_options write;

    /* May refuse the options once the kind of the inputs is known; or NULL. */
    bool (*check)(const void *context, pgo_sample_traits traits, pgo_failure *err);
    const void *context;

    pgo_sample_profile *profile;
} pgo_sample_engine;

/* With default options, for the caller to adjust. */
pgo_sample_engine pgo_sample_engine_default(void);

#endif
