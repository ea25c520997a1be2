/* A bounded sample of the temporal traces of all inputs.
 *
 * A trace's lot is drawn from its content, and the lowest lots are kept. That is a fair sample and,
 * unlike a reservoir, the same whatever the order of the inputs. */
#ifndef PGO_MERGE_INSTR_TRACES_H
#define PGO_MERGE_INSTR_TRACES_H

#include "base/map.h"
#include "instr/model.h"
#include "merge/ranks/group.h"

/* Zero it, then set the limits. */
typedef struct pgo_trace_reservoir {
    uint64_t max_traces, max_length;

    /* Keep one of each trace, for the leader of the ranks to draw from: the lots of a trace's
     * copies depend on how many there are on all ranks. */
    bool only_collects;

    bool awaits_base; /* which may raise `max_traces`, so nothing can be dropped yet */

    uint64_t seen;
    PGO_VEC(struct pgo_drawn_trace *) drawn;
    pgo_map copies; /* a hash of a trace -> how often it came, so that each copy draws anew */
} pgo_trace_reservoir;

/* Offers the traces of one input. Those of the base are not cut, and the sample stays as large. */
bool pgo_trace_reservoir_add(pgo_trace_reservoir *sample, const pgo_extras *input, bool is_base,
                             pgo_failure *err);

/* Replaces each MD5 that is a key of `renamed` by its value, in the traces offered so far. */
void pgo_trace_reservoir_rename(pgo_trace_reservoir *sample, const pgo_map *renamed);

/* Passes on what was collected, and offers it at another rank. */
void pgo_trace_reservoir_pack(const pgo_trace_reservoir *sample, pgo_buffer *out);
void pgo_trace_reservoir_absorb(pgo_trace_reservoir *sample, pgo_cursor *in);

/* Copies the sample to `arena` and `extras`: by place in their inputs, then by content. */
bool pgo_trace_reservoir_finish(pgo_trace_reservoir *sample, pgo_extras *extras, pgo_arena *arena,
                                pgo_failure *err);
void pgo_trace_reservoir_free(pgo_trace_reservoir *sample);

#endif
