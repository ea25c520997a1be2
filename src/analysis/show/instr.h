/* `show` for an instrumented profile, in the words and layout of llvm-profdata. */
#ifndef PGO_ANALYSIS_SHOW_INSTR_H
#define PGO_ANALYSIS_SHOW_INSTR_H

#include "base/buffer.h"
#include "base/source.h"
#include "instr/raw/sharing.h"
#include "profile/summary.h"

typedef struct pgo_instr_show_options {
    /* Which functions are listed. */
    bool all_functions;
    const char *function;   /* those whose names contain this; or NULL */
    bool context_sensitive; /* of an IR profile: only those records, instead of only the others */
    uint64_t value_cutoff;  /* only those with a count at least this large */

    /* What is told of each. */
    bool counts, call_targets, memop_sizes, vtables;

    /* Other views, instead of that. */
    bool as_text, covered, list_below_cutoff;

    /* What follows the summary. */
    uint64_t top;
    bool hot_functions, detailed_summary, build_ids, version, traces;
    pgo_threshold hot;
    const uint32_t *cutoffs; /* ascending; with none, the default ones */
    size_t cutoff_count;

    bool demangle; /* names, which `function` may then be a part of; but not in text */
    pgo_raw_sharing sharing;
    const pgo_observer *observer;
} pgo_instr_show_options;

/* Failures go to out->err. One of reading is prefixed with `path`. */
bool pgo_instr_show(pgo_source *source, const char *path, const pgo_instr_show_options *options,
                    pgo_buffer *out);

#endif
