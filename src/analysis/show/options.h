/* What `show` can be asked, and what it finds out before it answers. */
#ifndef PGO_ANALYSIS_SHOW_OPTIONS_H
#define PGO_ANALYSIS_SHOW_OPTIONS_H

#include "analysis/load.h"

typedef enum pgo_show_kind { PGO_SHOW_COUNTERS, PGO_SHOW_SAMPLES, PGO_SHOW_MEMORY } pgo_show_kind;
typedef enum pgo_show_format { PGO_SHOW_TEXT, PGO_SHOW_JSON, PGO_SHOW_YAML } pgo_show_format;

typedef struct pgo_show_options {
    pgo_load_options load; /* those that the profile was loaded with */
    pgo_show_format format;

    /* Which functions are listed. */
    bool all_functions;
    const char *function;   /* those whose names contain this, which is not empty; or NULL */
    bool context_sensitive; /* of an IR profile: only those records, instead of only the others */
    uint64_t value_cutoff;  /* only those with a count at least this large */

    /* What is told of each. */
    bool counts, call_targets, memop_sizes, vtables;

    /* Other listings, instead of that. */
    bool as_text, covered, list_below_cutoff;
    bool sections; /* of an extended binary sample profile, and nothing else */

    /* What the summary adds. */
    uint64_t top;
    bool hot_functions, detailed_summary, build_ids, version, traces, symbol_list;
    pgo_threshold hot;
    const uint32_t *cutoffs; /* ascending; with none, the default ones */
    size_t cutoff_count;
    pgo_sample_grouping grouping;
    pgo_memprof_thresholds thresholds;

    bool demangle; /* names, which `function` may then be a part of; but not in text */
} pgo_show_options;

/* What is known of an open profile, by which a caller can tell that an option would do nothing. */
typedef struct pgo_show_facts {
    bool is_front_end;        /* only found out if `context_sensitive` is asked for */
    bool has_summary;         /* a sample or memory profile stores one */
    bool has_raw_memprof;     /* it is such a file, or the sum has one */
    bool has_symbols;         /* a sample profile has a list of them */
    bool has_sections;        /* it is in the extended binary format */
    pgo_sample_traits traits; /* of a sample profile */
} pgo_show_facts;

typedef struct pgo_show pgo_show;

#endif
