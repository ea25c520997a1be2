/* Writing a sample profile. The bytes depend on nothing but the profile and the options. */
#ifndef PGO_SAMPLE_WRITE_H
#define PGO_SAMPLE_WRITE_H

#include "sample/format.h"
#include "sample/summary.h"

/* What a profile may say beyond its counts, a bit for each. Each changes what a compiler does, so
 * it is written wherever the format has room for it. */
enum {
    PGO_SAMPLE_PARTIAL_FLAG = 1,
    PGO_SAMPLE_VTABLE_COUNTS = 2,
    PGO_SAMPLE_UNIQUE_MD5_FLAG = 4, /* without it, a compiler hashes names less their ".__uniq.N" */
    PGO_SAMPLE_PLAIN_ATTRIBUTES = 8, /* of a profile that has no contexts and is not pre-inlined */
    PGO_SAMPLE_DROPPED_BY_LLVM = 15,
};

/* All zero is extended binary that holds all of the profile. */
typedef struct pgo_sample_write_options {
    pgo_sample_format format;
    unsigned threads;    /* 0: one for each core */
    uint64_t size_limit; /* the coldest functions are left out until it fits; 0: none */
    pgo_sample_grouping grouping;
    bool split; /* sets the functions without inlined callees apart; in text, marks them */

    /* Extended binary only, like the symbol list. */
    bool use_md5, compress, compress_symbols;
    bool partial, vtables; /* set those flags whatever the profile says */
    unsigned dropped;      /* the bits above that are not taken over from the profile */
} pgo_sample_write_options;

/* Warns of each thing in the profile that writing it so will lose. */
void pgo_sample_warn_of_losses(const pgo_sample_profile *profile,
                               const pgo_sample_write_options *options,
                               const pgo_observer *observer);

/* Failures go to out->err. The profile's symbol list must be tidy (see list.h). */
bool pgo_sample_write(const pgo_sample_profile *profile, const pgo_sample_write_options *options,
                      pgo_buffer *out);

/* Writes the file at `path` ("-": standard output), whole or not at all. */
bool pgo_sample_save(const pgo_sample_profile *profile, const pgo_sample_write_options *options,
                     const char *path, pgo_failure *err);

#endif
