/* A merge under way, and the part of it that depends on the kind of profile: its engine. */
#ifndef PGO_MERGE_JOB_H
#define PGO_MERGE_JOB_H

#include "merge/request.h"
#include "profile/filter.h"
#include "profile/remap.h"
#include "profile/static_names.h"

/* It owns all that it points to. To keep a model, take it and leave NULL. */
typedef struct pgo_merge_result {
    pgo_inputs inputs;  /* each with what became of it */
    unsigned contents;  /* as in pgo_merge_survey */
    bool has_no_inputs; /* the failure is that the names led to no file */

    /* If a model was asked for, one of these is set. */
    pgo_instr_profile *instr;
    pgo_sample_profile *sample;
} pgo_merge_result;

typedef struct pgo_merge_job {
    pgo_merge_request request;
    pgo_merge_result *result;

    /* What the request names, opened. Each may be NULL. */
    pgo_filter *filter;
    pgo_remap *remap;
    pgo_path_map *paths;
    pgo_correlator *correlator;
    struct pgo_consumer *consumer;

    void *sum; /* the engine's */
} pgo_merge_job;

/* The steps come in this order, with only one of the middle two. They may all be taken again. */
typedef struct pgo_merge_engine {
    /* Sums the pending inputs and marks each one's outcome. A bad input is no failure. */
    bool (*read)(pgo_merge_job *job, pgo_failure *err);
    bool (*write)(pgo_merge_job *job, pgo_buffer *out);
    bool (*give_model)(pgo_merge_job *job, pgo_failure *err); /* to the result; NULL if it cannot */
    void (*reset)(pgo_merge_job *job);                        /* frees the sum; may be NULL */
} pgo_merge_engine;

extern const pgo_merge_engine pgo_instr_engine;  /* instr/engine.c */
extern const pgo_merge_engine pgo_sample_engine; /* sample/engine.c */
extern const pgo_merge_engine pgo_raw_engine;    /* instr/raw_engine.c */

#endif
