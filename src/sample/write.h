/* Writing a sample profile. The bytes depend on nothing but the profile and the options. */
#ifndef PGO_SAMPLE_WRITE_H
#define PGO_SAMPLE_WRITE_H

#include "sample/format.h"
#include "sample/summary.h"

/* All zero is plain extended binary. */
typedef struct pgo_sample_write_options {
    pgo_sample_format format;
    unsigned threads;    /* 0: one for each core */
    uint64_t size_limit; /* the coldest functions are left out until it fits; 0: none */
    pgo_sample_grouping grouping;
    bool split; /* sets the functions without inlined callees apart; in text, marks them */

    /* Extended binary only, like the symbol list. */
    bool use_md5, compress, compress_symbols, partial, vtables;
} pgo_sample_write_options;

/* Failures go to out->err. The profile's symbol list must be tidy (see list.h). */
bool pgo_sample_write(const pgo_sample_profile *profile, const pgo_sample_write_options *options,
                      pgo_buffer *out);

/* Writes the file at `path` ("-": standard output), whole or not at all. */
bool pgo_sample_save(const pgo_sample_profile *profile, const pgo_sample_write_options *options,
                     const char *path, pgo_error *err);

#endif
