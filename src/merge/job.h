/* A whole merge, whatever the kind of profile: gathering the inputs, judging what was skipped,
 * replacing the output, and giving an account. The summing itself is an engine's. */
#ifndef PGO_MERGE_JOB_H
#define PGO_MERGE_JOB_H

#include "merge/ranks/group.h"
#include "profile/inputs.h"

typedef enum pgo_failure_mode {
    PGO_FAIL_IF_ANY_INVALID,
    PGO_FAIL_IF_ALL_INVALID,
    PGO_ONLY_WARN,
} pgo_failure_mode;

/* All strings are borrowed. */
typedef struct pgo_merge_job_options {
    const char *const *paths, *const *weighted_paths; /* the latter as "WEIGHT,PATH" */
    size_t path_count, weighted_path_count;
    const char *list; /* or NULL */

    const char *output; /* "-": standard output */
    pgo_buffer *memory; /* if not NULL, gets the result in place of `output` */
    const char *report; /* or NULL */
    bool consume;       /* add to the output, and then delete the inputs */

    pgo_failure_mode failure_mode;
    enum { PGO_SKIP_ANY, PGO_SKIP_COUNT, PGO_SKIP_PERCENT } skip_limit;
    double max_skipped;
    bool allows_empty; /* with nothing merged, warn and write an empty profile instead of failing */

    unsigned threads; /* 0: all cores */
    const pgo_observer *observer;

    /* With a ranks, every rank runs the job, and the engine must have that ranks too. The leader
     * judges, writes and reports. It cannot consume. */
    pgo_rank_group *ranks;
    bool is_local; /* each rank gathers its own inputs, instead of a part of the leader's */
} pgo_merge_job_options;

/* What a kind of profile provides. `read` may be called again after `reset`. */
typedef struct pgo_merge_engine {
    /* Sums the pending inputs and marks each one's outcome. A bad input is no failure. */
    bool (*read)(struct pgo_merge_engine *engine, pgo_input *inputs, size_t count,
                 pgo_failure *err);
    bool (*write)(struct pgo_merge_engine *engine, pgo_buffer *out);
    void (*reset)(struct pgo_merge_engine *engine); /* frees what `read` made */
} pgo_merge_engine;

typedef struct pgo_merge_job {
    const pgo_merge_job_options *options;
    pgo_inputs inputs;
    unsigned contents;             /* bit (1 << pgo_content) for each sort of input */
    struct pgo_consumer *consumer; /* or NULL */
    bool may_report;
} pgo_merge_job;

/* Gathers the inputs. */
bool pgo_merge_job_open(pgo_merge_job *job, const pgo_merge_job_options *options, pgo_failure *err);

/* Sets `contents`, from which the caller chooses the engine. */
bool pgo_merge_job_classify(pgo_merge_job *job, pgo_failure *err);
bool pgo_merge_job_run(pgo_merge_job *job, pgo_merge_engine *engine, pgo_failure *err);

/* Writes the report, which tells of a failure in `err` too. Call it after every pgo_merge_job_open.
 */
bool pgo_merge_job_close(pgo_merge_job *job, pgo_failure *err);

#endif
