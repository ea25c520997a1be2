/* The counts of the profiles, kept apart by who wrote them.
 *
 * The merge reads and checks each profile, and hands over what is not zero. That is summed for each
 * *origin*: the build id of a raw module, or all the ids that a merged profile lists. Nothing here
 * knows the programs, so they can be read meanwhile. Each thread has sums of its own. */
#ifndef PGO_COVERAGE_RESULT_PROFILES_H
#define PGO_COVERAGE_RESULT_PROFILES_H

#include "base/map.h"
#include "base/workers.h"
#include "coverage/result/inputs.h"

/* Of a function that ran. */
typedef struct pgo_cov_sum {
    uint64_t md5, hash;
    uint64_t *counters; /* followed by the bitmap */
    uint32_t counter_count, bitmap_size;

    /* The functions of the programs that it was given to; see attribution.h. */
    const uint32_t *functions;
    uint32_t function_count;
} pgo_cov_sum;

typedef struct pgo_cov_origin {
    const pgo_str *build_ids;
    size_t build_id_count;
    bool is_merged;         /* so it may hold the runs of programs without a build id too */
    bool is_llvm_18;        /* whose bitmaps have another order */
    PGO_VEC(uint32_t) sums; /* their indexes */
    pgo_map sum_of_tally;   /* by its address; the index plus 1 */
} pgo_cov_origin;

typedef struct pgo_cov_thread_sums {
    PGO_VEC(pgo_cov_origin) origins;
    PGO_VEC(pgo_cov_sum) sums;
    pgo_map origin_of_hash;          /* the index plus 1 */
    uint64_t flags_set, flags_clear; /* in any profile */
    pgo_buffer packed;               /* scratch */
    pgo_arena arena;
} pgo_cov_thread_sums;

/* What one profile counted. For each function, as LEB128: the index of its sum, the number of its
 * counters that are not zero, and the index and the count of each. */
typedef struct pgo_cov_packed_run {
    const pgo_cov_thread_sums *thread; /* NULL if the profile was left out */
    pgo_str counts;
} pgo_cov_packed_run;

/* Start at zero. */
typedef struct pgo_cov_profiles {
    pgo_cov_thread_sums *threads[PGO_MAX_WORKERS]; /* any may be NULL */
    pgo_cov_packed_run *runs; /* one for each of the inputs' profiles, if they were asked for */
    bool has_only_bits, is_for_pgo;
} pgo_cov_profiles;

/* Free the result whatever this returns. */
bool pgo_cov_read_profiles(pgo_cov_profiles *profiles, const pgo_cov_inputs *inputs,
                           const pgo_cov_request *request, pgo_failure *err);
void pgo_cov_profiles_free(pgo_cov_profiles *profiles);

#endif
