/* How alike two sample profiles are. The measures and the report are those of LLVM. */
#ifndef PGO_ANALYSIS_OVERLAP_SAMPLE_H
#define PGO_ANALYSIS_OVERLAP_SAMPLE_H

#include "sample/read.h"

/* Arrays of two hold the base profile's value and then the test profile's. */
enum { PGO_BASE, PGO_TEST };

/* Of a function or of the whole. A sample is a unit of a line's count. */
typedef struct pgo_sample_likeness {
    uint64_t samples[2];
    uint64_t unique[2]; /* at locations that the other side lacks */
    uint64_t common;    /* the sum of the smaller count at each location */
    uint64_t either;    /* and of the larger */
    double similarity;
} pgo_sample_likeness;

/* How many things each side has, and how many both have. */
typedef struct pgo_sample_tally {
    uint64_t each[2], both;
} pgo_sample_tally;

typedef struct pgo_sample_overlap_row {
    const pgo_sample_context *context; /* in the test profile */
    pgo_sample_likeness likeness;
    size_t place; /* in pgo_sample_list */
} pgo_sample_overlap_row;

typedef struct pgo_sample_overlap {
    const char *paths[2];
    pgo_sample_profile *profiles[2];
    bool made_summary[2]; /* the file has none */
    pgo_sample_likeness whole;
    pgo_sample_tally functions, hot_functions, hot_blocks;
    PGO_VEC(pgo_sample_overlap_row) rows; /* by falling weight in the base profile */
} pgo_sample_overlap;

typedef struct pgo_sample_overlap_options {
    pgo_sample_read_options read;
    pgo_sample_grouping grouping;
    pgo_threshold hot;

    /* A function of the test profile gets a row if any of these holds. */
    uint64_t value_cutoff;      /* its largest count is at least this */
    uint64_t similarity_cutoff; /* both have it, with a similarity below so many millionths */
    const char *function;       /* both have it, and its name or context holds this; or NULL */
} pgo_sample_overlap_options;

/* Compares two open inputs. `overlap` starts with only its paths set, and is freed either way. */
bool pgo_sample_compare(pgo_sample_overlap *overlap, pgo_source *const sources[2],
                        const pgo_sample_overlap_options *options, pgo_failure *err);
void pgo_sample_overlap_free(pgo_sample_overlap *overlap);

void pgo_put_sample_overlap(pgo_buffer *out, const pgo_sample_overlap *overlap, bool demangle);
void pgo_put_sample_overlap_json(pgo_buffer *out, const pgo_sample_overlap *overlap, bool demangle);

#endif
