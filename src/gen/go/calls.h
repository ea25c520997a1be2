/* Counts of ranges and branches, turned into the weighted call graph that Go's compiler wants.
 *
 * All that `go build -pgo` takes from a profile is a weight for each caller, line and callee. It
 * inlines the heaviest calls, and makes an indirect call direct for its heaviest callee. Go's own
 * profiler can only weigh a call by the time spent in the callee. We count how often it is made,
 * which is what inlining it saves.
 *
 * Calls that are inlined already count too. Otherwise they would turn cold: in a build that had a
 * profile, and in a small function that grows as its own callee is inlined. */
#ifndef PGO_GEN_GO_CALLS_H
#define PGO_GEN_GO_CALLS_H

#include "base/map.h"
#include "gen/counts.h"
#include "gen/program.h"

/* The tables are in an order that depends only on the counts and the binary. */
typedef struct pgo_go_calls {
    pgo_count_table functions; /* a: a pgo_sample_name; count: the line of its `func`, or 0 */
    pgo_count_table edges;     /* owner: the calling function; a: the line; b: the called one */
    /* A function -> how often its first and its hottest instruction ran, in all of its copies. */
    pgo_map entries, turns;
    bool lacks_first_lines; /* of some callers, whose calls are therefore left out */
} pgo_go_calls;

/* Refuses a binary whose profile Go could not use. */
bool pgo_go_check_program(const pgo_program *program, pgo_failure *err);

/* From sorted counts without contexts. Start `calls` at zero, and free it in any case. */
bool pgo_go_count_calls(const pgo_program *program, const pgo_counts *counts,
                        pgo_sample_names *names, pgo_go_calls *calls, pgo_failure *err);
void pgo_go_calls_free(pgo_go_calls *calls);

/* inlining.c: drops the edges whose inlining would cost more than it saves, and adds those that
 * functions will have once their hot callees are inlined. */
bool pgo_go_plan_inlining(pgo_go_calls *calls, pgo_failure *err);

/* As a pprof file, in which each edge is a stack of two frames. */
void pgo_put_go_calls(pgo_buffer *out, const pgo_go_calls *calls, const char *binary);

#endif
