/* The lines of calls that the compiler merged.
 *
 * Where several paths end in the same call, a compiler keeps one copy and gives it no line. A
 * profile then says nothing of those calls, however hot, and the next build inlines none of them.
 * But each path still computes its own arguments, on the line of its call. So we go back from the
 * call along each way into it, to the first instruction that has a line, and share the count among
 * those by how often they ran. */
#ifndef PGO_GEN_SYMBOLIZE_MERGED_CALLS_H
#define PGO_GEN_SYMBOLIZE_MERGED_CALLS_H

#include "gen/counts.h"
#include "gen/symbolize/sources.h"

typedef struct pgo_call_origin {
    pgo_location at; /* in the scope of the call */
    uint64_t count;
} pgo_call_origin;

/* Set the first two fields and start the rest at zero. */
typedef struct pgo_merged_calls {
    pgo_sources *sources;
    const pgo_spans *counted;
    const pgo_function_part *part; /* of the last call, which the next two describe */
    PGO_VEC(struct pgo_placed_instruction) code;
    PGO_VEC(struct pgo_inner_jump) jumps;
    PGO_VEC(pgo_call_origin) origins;
} pgo_merged_calls;

/* Fills `origins` for a call without a line. Their counts add up to at most `count`. */
bool pgo_trace_merged_call(pgo_merged_calls *calls, uint64_t address, uint64_t count,
                           pgo_failure *err);
void pgo_merged_calls_free(pgo_merged_calls *calls);

#endif
