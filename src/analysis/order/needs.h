/* How much each trace needs each function: a row of bytes for each function.
 *
 * A page costs a trace as much as the most needed function in it, because the first call faults it
 * in and it then stays. So functions with like rows should share a page. */
#ifndef PGO_ANALYSIS_ORDER_NEEDS_H
#define PGO_ANALYSIS_ORDER_NEEDS_H

#include "base/kernels/kernels.h"
#include "instr/model.h"

enum {
    PGO_MAX_NEEDS = 512,     /* further traces only tell how early a function runs */
    PGO_NEED_FRACTION = 256, /* a byte of a row counts this many times in the fields below */
    PGO_NEED_SHARDS = 8,
};

typedef struct pgo_needed_function {
    uint64_t md5;
    /* The need of a trace that we have not seen. It may call any function, at the earliest time at
     * which another did; without it, chance likenesses among few traces would decide. */
    int32_t prior;
    int32_t total; /* the sum of the row and `prior` */
    uint8_t *row;
} pgo_needed_function;

typedef struct pgo_need_shard {
    PGO_VEC(pgo_needed_function) functions;
    pgo_arena rows;
} pgo_need_shard;

typedef struct pgo_needs {
    pgo_need_shard shards[PGO_NEED_SHARDS];
    size_t count;    /* of the functions in all */
    uint32_t *ranks; /* their numbers, the least needed first */
    size_t width;    /* of a row: a multiple of PGO_ROW_BLOCK */
    const pgo_kernels *kernels;
} pgo_needs;

static inline const pgo_needed_function *pgo_needed(const pgo_needs *needs, size_t number)
{
    return &needs->shards[number % PGO_NEED_SHARDS].functions.items[number / PGO_NEED_SHARDS];
}

/* Start `needs` at zero, and free it whether or not this succeeds. */
bool pgo_needs_measure(pgo_needs *needs, const pgo_temporal_trace *traces, size_t count,
                       pgo_failure *err);
void pgo_needs_free(pgo_needs *needs);

/* Needs to measure a distance to, such as the mean of some functions'. */
typedef struct pgo_need_target {
    _Alignas(PGO_ROW_BLOCK) uint8_t row[PGO_MAX_NEEDS];
    int32_t prior;
} pgo_need_target;

#endif
