/* The choices in reading and in writing a sample profile. */
#ifndef PGO_SAMPLE_OPTIONS_H
#define PGO_SAMPLE_OPTIONS_H

#include "profile/remap.h"
#include "profile/static_names.h"
#include "sample/format.h"

/* All zero reads a profile as it is. */
typedef struct pgo_sample_read_options {
    uint32_t ignored_discriminator_bits; /* in a flow-sensitive profile */
    bool flow_sensitive;                 /* for text and binary, which cannot say so themselves */
    const pgo_remap *remap;
    pgo_path_map *paths;
    bool sections_only;  /* of extended binary, read only the table of sections */
    bool limits_symbols; /* only the first `max_symbols` of a symbol list are read */
    uint64_t max_symbols;
} pgo_sample_read_options;

/* What a profile may say beyond its counts, a bit for each. Each changes what a compiler does, so
 * it is written wherever the format has room for it. */
enum {
    PGO_SAMPLE_PARTIAL_FLAG = 1,
    PGO_SAMPLE_VTABLE_COUNTS = 2,
    PGO_SAMPLE_UNIQUE_MD5_FLAG = 4, /* without it, a compiler hashes names less their ".__uniq.N" */
    PGO_SAMPLE_PLAIN_ATTRIBUTES = 8, /* of a profile that has no contexts and is not pre-inlined */
    PGO_SAMPLE_PROVENANCE = 16,      /* the one that no compiler reads */
    PGO_SAMPLE_DROPPED_BY_LLVM = 31,
};

/* All zero is extended binary that holds all of the profile. */
typedef struct pgo_sample_write_options {
    pgo_sample_format format;
    unsigned threads;    /* 0: one for each core */
    uint64_t size_limit; /* the coldest functions are left out until it fits; 0: none */
    pgo_sample_grouping grouping;
    bool split; /* sets the functions without inlined callees apart; in text, marks them */

    unsigned gcc_release; /* that is to read the format of GCC; 0: as the profile is numbered */

    /* Extended binary only, like the symbol list. */
    bool use_md5, compress, compress_symbols;
    bool partial, vtables; /* set those flags whatever the profile says */
    unsigned dropped;      /* the bits above that are not taken over from the profile */
} pgo_sample_write_options;

#endif
