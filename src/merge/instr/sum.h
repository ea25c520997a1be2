/* Merging instrumented profiles of any version and encoding into one.
 *
 * Each worker reads an input to its end, checks it, and stages what it adds; only then is that
 * committed to the shared result. So an input is merged whole or not at all, and the result depends
 * only on the inputs and their weights. */
#ifndef PGO_INSTR_MERGE_H
#define PGO_INSTR_MERGE_H

#include "instr/correlate/correlate.h"
#include "instr/release.h"
#include "memprof/memprof.h"
#include "merge/ranks/group.h"
#include "profile/filter.h"
#include "profile/input.h"
#include "profile/remap.h"
#include "profile/static_names.h"

struct pgo_stage;

typedef struct pgo_instr_merge_options {
    unsigned threads; /* 0: all cores */
    const pgo_observer *observer;
    pgo_rank_group *ranks; /* or NULL. Every rank reads; only the leader may finish */

    bool sparse;              /* leave out functions that never ran */
    bool keep_vtable_names;   /* without them, text shows vtables as external symbols */
    const pgo_remap *remap;   /* or NULL */
    pgo_path_map *paths;      /* or NULL */
    const pgo_filter *filter; /* or NULL */
    uint64_t max_traces, max_trace_length;
    pgo_correlator *correlator; /* for raw inputs that leave their records out; or NULL */
    pgo_profiled_binaries profiled_binaries; /* for raw MemProf inputs */
    pgo_binary_access binary_access;

    /* Leave the functions in the order of their memory, which depends on the threads. Passing
     * over them is then several times as quick. */
    bool leaves_unsorted;

    bool as_text;              /* the result will be written as text, which has no version */
    const pgo_release *reader; /* the release that must use the result; NULL: the inputs' own */
    unsigned version;          /* an indexed version to write whatever the inputs are; or 0 */

    /* Only warn, as LLVM's users may rely on, where counters that are laid out differently (entry
     * first, loop entries, entry only) or the MC/DC bitmaps of LLVM 18 and 19 are summed, and where
     * MemProf's default version has no room for some data. */
    bool lenient;

    /* Merge an input only if all of it fits, and fail if a sum overflows. It needs no ranks, filter
     * or remapping. */
    bool lossless;

    /* PGO_SHARED_REPEATED gives LLVM's numbers for raw inputs. Like LLVM, it also passes over
     * counts that no record describes, which otherwise, or with `lossless`, make an input invalid.
     */
    pgo_raw_sharing sharing;

    /* Hears what each wholly sound input adds, on any thread; or NULL. */
    bool (*overhear)(void *context, const struct pgo_stage *stage, pgo_failure *err);
    void *overhear_context;
} pgo_instr_merge_options;

enum { PGO_DEFAULT_MAX_TRACES = 100, PGO_DEFAULT_MAX_TRACE_LENGTH = 10000 };

typedef struct pgo_instr_merge pgo_instr_merge;

/* Reads the inputs that are pending, and marks each one's outcome. A bad input is no failure. Both
 * arguments must outlive the result. */
pgo_instr_merge *pgo_instr_merge_read(pgo_input *inputs, size_t count,
                                      const pgo_instr_merge_options *options, pgo_failure *err);

/* The merged profile, owned by the caller. Fails if the inputs' kinds cannot be merged. Once only.
 */
pgo_instr_profile *pgo_instr_merge_finish(pgo_instr_merge *merge, pgo_failure *err);
void pgo_instr_merge_free(pgo_instr_merge *merge);

/* One profile as a model, with repeated records summed. Fails, naming it, if it is not sound. */
pgo_instr_profile *pgo_instr_load(const pgo_input *input, pgo_raw_sharing sharing,
                                  const pgo_observer *observer, pgo_failure *err);

#endif
